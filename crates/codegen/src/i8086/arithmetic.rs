//! Sums, logic and shifts, in any register or in memory.

use super::forms::Mnemonic;
use super::operands::{Operand, as_signed_byte};
use super::{CL, I8086, SPLIT_WORDS, registers};
use crate::mir::{Alu, Place, Shift, Src, Var, Width};
use crate::select::{Emitter, Reg, Regs, Try};

/// What a shift by CL takes for each bit.
const CLOCKS_FOR_A_BIT: u8 = 4;

/// Which flags an operation has left describing its result.
#[derive(Clone, Copy, PartialEq)]
enum Flags {
    None,
    Signs,
    SignsAndCarry,
}

fn shifter(shift: Shift) -> Mnemonic {
    match shift {
        Shift::Left | Shift::LeftIntoCarry => Mnemonic::Shl,
        Shift::Right | Shift::RightIntoCarry => Mnemonic::Shr,
        Shift::Signed => Mnemonic::Sar,
    }
}

fn define(m: &mut Emitter, dst: Var, reg: Reg, flags: Flags) -> Try {
    if flags == Flags::None {
        return m.define(dst, reg);
    }
    m.signs_follow(reg);
    m.define_in(dst, Regs::SIGNS | reg, true)
}

impl I8086 {
    pub(super) fn binary(&self, m: &mut Emitter, alu: Alu, dst: Place, left: Src, right: Src) -> Try {
        let dst = match dst {
            Place::Var(var) => var,
            Place::Element(element) => {
                m.consume(left);
                let target = self.address(m, element)?;
                return self.change_memory(m, alu, target, right).map(|_| ());
            }
        };
        if alu == Alu::Sub && left.is_zero() {
            let reg = self.take_for(m, dst, right)?;
            self.apply_unary(m, Mnemonic::Neg, Operand::Register(reg))?;
            return define(m, dst, reg, Flags::Signs);
        }
        let (left, right) = if alu.commutes() { self.best_order(m, dst, left, right) } else { (left, right) };
        if self.works_at_home(m, dst, left) {
            let flags = self.change_memory(m, alu, Operand::home(m, dst), right)?;
            return m.changed_in_place(dst, left, flags != Flags::None);
        }
        let element = match right {
            Src::Element(element) => Some(self.address(m, element)?),
            _ => None,
        };
        let reg = m.keeping(element.map_or(Regs::NONE, Operand::regs), |m| self.bring_for(m, dst, left))?;
        let operand = match (element, right.value()) {
            (Some(element), _) => element,
            (_, Some(value)) if m.regs_of(right).is_empty() || alu == Alu::Add => {
                Operand::Immediate(reg.width(), value)
            }
            _ => self.beside(m, Operand::Register(reg), right)?,
        };
        m.keeping(operand.regs(), |m| m.vacate(reg))?;
        let flags = self.combine(m, alu, Operand::Register(reg), operand)?;
        define(m, dst, reg, flags)?;
        if flags == Flags::SignsAndCarry {
            m.note_carry(alu, dst, [left, right]);
        }
        Some(())
    }

    /// The operands of a commutative operation, with the one that is best overwritten first.
    fn best_order(&self, m: &mut Emitter, dst: Var, left: Src, right: Src) -> (Src, Src) {
        let rank = |src: Src| match src {
            Src::Var(var) if m.goal(dst).is_some_and(|goal| m.holds(goal, src)) && m.dies(var) => 0,
            Src::Var(var) if !m.regs_of(src).is_empty() && m.dies(var) => 1,
            Src::Var(var) if m.home(var) == m.home(dst) => 2,
            Src::Var(_) => 3,
            Src::Element(_) => 4,
            _ => 5,
        };
        let swapped = rank(right) < rank(left);
        if swapped != (right.value().is_none() && m.maybe()) { (right, left) } else { (left, right) }
    }

    fn works_at_home(&self, m: &mut Emitter, dst: Var, src: Src) -> bool {
        let is_wanted = m.site.soon.contains(dst.index()) || m.goal(dst).is_some();
        m.in_place(Place::Var(dst), src).is_some() && (m.regs_of(src).is_empty() && !is_wanted) != m.maybe()
    }

    /// Gets the source into a register that suits `dst`, and consumes it.
    fn bring_for(&self, m: &mut Emitter, dst: Var, src: Src) -> Try<Reg> {
        let reg = m.workplace(Some(dst), src, registers(m.width(src)))?;
        self.bring(m, reg, src)?;
        m.release(src);
        Some(reg)
    }

    /// The same, in a register that may be overwritten.
    fn take_for(&self, m: &mut Emitter, dst: Var, src: Src) -> Try<Reg> {
        let reg = self.bring_for(m, dst, src)?;
        m.vacate(reg).map(|()| reg)
    }

    fn change_memory(&self, m: &mut Emitter, alu: Alu, target: Operand, right: Src) -> Try<Flags> {
        let operand = match right.value() {
            Some(value) => Operand::Immediate(target.width(), value),
            None => self.beside(m, target, right)?,
        };
        self.combine(m, alu, target, operand)
    }

    /// The shortest instructions that apply `operand` to `target`.
    fn combine(&self, m: &mut Emitter, alu: Alu, target: Operand, operand: Operand) -> Try<Flags> {
        let mnemonic = match alu {
            Alu::Add => Mnemonic::Add,
            Alu::Sub => Mnemonic::Sub,
            Alu::And => Mnemonic::And,
            Alu::Or => Mnemonic::Or,
            Alu::Xor => Mnemonic::Xor,
        };
        let Operand::Immediate(width, value) = operand else {
            return self.apply(m, mnemonic, target, operand).map(|()| Flags::SignsAndCarry);
        };
        let ones = Src::number(width, u32::MAX).value()?;
        let signed = if width == Width::Byte { Some(value as i8) } else { as_signed_byte(value) };
        let step = signed.and_then(|step| match alu {
            Alu::Add => Some(step),
            Alu::Sub => step.checked_neg(),
            Alu::And | Alu::Or | Alu::Xor => None,
        });
        let identity = if alu == Alu::And { 0xff } else { 0 };
        let idle_half = (0..2).find(|&half| width == Width::Word && value.to_le_bytes()[half] == identity);
        // A carry would go from the low half to the high one.
        let busy_half = idle_half.filter(|&idle| idle == 0 || !matches!(alu, Alu::Add | Alu::Sub));
        let halves = busy_half.and_then(|idle| target.half(1 - idle).zip(operand.half(1 - idle)));
        match (step, halves) {
            (Some(step @ (1 | -1)), _) => self.step(m, target, step),
            (Some(step @ (2 | -2)), _) if width == Width::Word && !target.is_memory() => {
                self.step(m, target, step).and_then(|_| self.step(m, target, step))
            }
            _ if alu == Alu::Xor && value == ones => {
                self.apply_unary(m, Mnemonic::Not, target).map(|()| Flags::None)
            }
            (_, Some((half, byte))) if !m.maybe() => self.combine(m, alu, half, byte).map(|_| Flags::None),
            _ if alu == Alu::And && value == 0 => {
                self.apply(m, Mnemonic::Mov, target, operand).map(|()| Flags::None)
            }
            _ => self.apply(m, mnemonic, target, operand).map(|()| Flags::SignsAndCarry),
        }
    }

    /// Counts up or down by one. That takes a byte less on a word, if its high half can be spared.
    fn step(&self, m: &mut Emitter, target: Operand, step: i8) -> Try<Flags> {
        let mnemonic = if step > 0 { Mnemonic::Inc } else { Mnemonic::Dec };
        let widens = |word: &Reg| {
            matches!(target, Operand::Register(reg) if reg == word.low()) && m.is_free(word.high())
        };
        match SPLIT_WORDS.into_iter().find(widens) {
            Some(word) if m.maybe() => {
                self.apply_unary(m, mnemonic, Operand::Register(word)).map(|()| Flags::None)
            }
            _ => self.apply_unary(m, mnemonic, target).map(|()| Flags::Signs),
        }
    }

    pub(super) fn shift(&self, m: &mut Emitter, shift: Shift, dst: Var, src: Src, count: u8) -> Try {
        let mnemonic = shifter(shift);
        if count == 1 && self.works_at_home(m, dst, src) {
            self.apply_unary(m, mnemonic, Operand::home(m, dst))?;
            return m.changed_in_place(dst, src, true);
        }
        let spreads_sign = shift == Shift::Signed && count == 7 && m.width(src) == Width::Byte;
        if count > 1 && !spreads_sign && (count > 3) != m.maybe() {
            m.charge(count * CLOCKS_FOR_A_BIT);
            return self.shift_by_cl(m, shift, dst, src, Src::Const(count));
        }
        let reg = self.take_for(m, dst, src)?;
        let operand = Operand::Register(reg);
        if spreads_sign {
            self.apply_unary(m, Mnemonic::Shl, operand)?;
            self.apply(m, Mnemonic::Sbb, operand, operand)?;
        } else {
            (0..count).try_for_each(|_| self.apply_unary(m, mnemonic, operand))?;
        }
        define(m, dst, reg, Flags::Signs)
    }

    /// A count of zero leaves the flags alone, so they tell nothing, and nothing may disturb them.
    pub(super) fn shift_by_cl(&self, m: &mut Emitter, shift: Shift, dst: Var, src: Src, count: Src) -> Try {
        let reg = m.keeping(Regs::SIGNS | Regs::CARRY, |m| {
            self.bring(m, CL, count)?;
            m.consume(count);
            m.keeping(CL, |m| self.take_for(m, dst, src))
        })?;
        self.apply(m, shifter(shift), Operand::Register(reg), Operand::Register(CL))?;
        m.define(dst, reg)
    }
}
