//! Sums and logic, on bytes and on words.

use super::forms::Family;
use super::memory::Operand;
use super::{A, HL, PAIRS, REGISTERS, Z80};
use crate::mir::{Alu, Flag, Place, Src, Var};
use crate::select::{Emitter, Regs, Try};

impl Z80 {
    fn family(&self, alu: Alu) -> &Family {
        match alu {
            Alu::Add => &self.forms.add,
            Alu::Sub => &self.forms.sub,
            Alu::And => &self.forms.and,
            Alu::Or => &self.forms.or,
            Alu::Xor => &self.forms.xor,
        }
    }

    /// Gets `left` into A and makes `right` an operand. Both are consumed. If the instruction
    /// `overwrites` A, what else is there has been saved.
    pub(super) fn accumulate(
        &self,
        m: &mut Emitter,
        left: Src,
        right: Src,
        overwrites: bool,
    ) -> Try<Operand> {
        let addressed = match right {
            Src::Element(element) => Some(self.element_operand(m, element)?),
            _ => None,
        };
        m.keeping(addressed.map_or(Regs::NONE, Operand::regs), |m| m.load(A, left))?;
        m.release(left);
        let operand = match addressed {
            Some(operand) => operand,
            None => m.keeping(A, |m| self.operand(m, right))?,
        };
        if overwrites {
            m.keeping(operand.regs(), |m| m.vacate(A))?;
        }
        Some(operand)
    }

    /// The instruction that does this to any register or byte of memory, and how often it takes.
    fn single_operand(&self, alu: Alu, right: Src) -> Option<(&Family, u8)> {
        let forms = &self.forms;
        match (alu, right.constant()?) {
            (Alu::Add, step @ 1..=3) => Some((&forms.inc, step)),
            (Alu::Add, step @ 0xfd..) => Some((&forms.dec, step.wrapping_neg())),
            (Alu::Or, mask) if mask.count_ones() == 1 => {
                Some((&forms.set[mask.trailing_zeros() as usize], 1))
            }
            (Alu::And, mask) if mask.count_zeros() == 1 => {
                Some((&forms.res[mask.trailing_ones() as usize], 1))
            }
            _ => None,
        }
    }

    pub(super) fn byte_binary(&self, m: &mut Emitter, alu: Alu, dst: Place, left: Src, right: Src) -> Try {
        let single = self.single_operand(alu, right);
        let dst = match dst {
            Place::Var(var) => var,
            Place::Element(element) => {
                m.consume(left);
                let operand = self.element_operand(m, element)?;
                if let Some((family, times)) = single {
                    return (0..times).try_for_each(|_| self.apply(m, family, operand));
                }
                m.keeping(operand.regs(), |m| m.take(A, right))?;
                self.apply(m, self.family(alu), operand)?;
                return self.store(m, operand, Operand::Register(A));
            }
        };
        if let Some((family, times)) = single
            && !m.maybe()
        {
            return self.modify(m, family, times, dst, left, alu == Alu::Add);
        }
        match (alu, left, right) {
            (Alu::Xor, _, Src::Const(0xff)) => {
                m.take(A, left)?;
                m.emit(self.forms.cpl)?;
                return m.define(dst, A);
            }
            (Alu::Sub, Src::Const(from), _)
                if m.holds(A, right) || right.element().is_some() && m.maybe() =>
            {
                m.take(A, right)?;
                if from == 0 {
                    m.emit(self.forms.neg)?;
                } else {
                    m.emit(self.forms.cpl)?;
                    self.apply(m, &self.forms.add, Operand::Immediate(from.wrapping_add(1)))?;
                }
            }
            _ => {
                let (left, right) = if alu.commutes() { m.either_order(left, right) } else { (left, right) };
                let operand = self.accumulate(m, left, right, true)?;
                self.apply(m, self.family(alu), operand)?;
                m.signs_follow(A);
                m.define(dst, A)?;
                m.note_carry(alu, dst, [left, right]);
                m.state.carry = (!matches!(alu, Alu::Add | Alu::Sub)).then_some(false);
                return Some(());
            }
        }
        m.signs_follow(A);
        m.define(dst, A)
    }

    /// Applies an instruction with one operand `times` times, in a register or at home.
    pub(super) fn modify(
        &self,
        m: &mut Emitter,
        family: &Family,
        times: u8,
        dst: Var,
        src: Src,
        signs: bool,
    ) -> Try {
        if let Some(var) =
            m.in_place(Place::Var(dst), src).filter(|_| m.regs_of(src).is_empty() && !m.maybe())
        {
            let operand = self.home_operand(m, var)?;
            (0..times).try_for_each(|_| self.apply(m, family, operand))?;
            return m.changed_in_place(dst, src, signs);
        }
        let reg = m.workplace(Some(dst), src, &REGISTERS)?;
        m.take(reg, src)?;
        (0..times).try_for_each(|_| self.apply(m, family, Operand::Register(reg)))?;
        if signs {
            m.signs_follow(reg);
        }
        m.define(dst, reg)
    }

    pub(super) fn word_sum(
        &self,
        m: &mut Emitter,
        alu: Alu,
        dst: [Var; 2],
        left: &[Src],
        right: &[Src],
    ) -> Try {
        let (mut left, mut right) = ([left[0], left[1]], [right[0], right[1]]);
        let step = match right {
            [Src::Const(low), Src::Const(high)] => Some(i16::from_le_bytes([low, high]))
                .filter(|step| alu == Alu::Add && step.unsigned_abs() <= 3),
            _ => None,
        };
        let adds_byte = alu == Alu::Add && right[1] == Src::Const(0) && left[1].var().is_some();
        let negates = alu == Alu::Sub && left[1] == Src::Const(0);
        let pair = match (step, m.choose(2 + usize::from(adds_byte))) {
            (Some(step), 0) => {
                let pair = self.pair_for(m, Some(dst[0]), Some(left), &PAIRS)?;
                self.take_pair(m, pair, left)?;
                let forms = self.forms.pair(pair);
                (0..step.abs()).try_for_each(|_| m.emit(if step > 0 { forms.inc } else { forms.dec }))?;
                pair
            }
            (_, 2) => return self.add_byte(m, dst, left, right[0]),
            (_, way) if (way == 0) == negates => return self.bytewise_sum(m, alu, dst, left, right),
            _ if alu == Alu::Add => {
                if m.holds(HL.low(), right[0]) != m.maybe() {
                    (left, right) = (right, left);
                }
                self.add_pairs(m, left, right).map(|()| HL)?
            }
            _ => self.subtract_pairs(m, left, right).map(|()| HL)?,
        };
        (0..2).try_for_each(|half| m.define(dst[half], pair.halves()[half]))
    }

    pub(super) fn subtract_pairs(&self, m: &mut Emitter, left: [Src; 2], right: [Src; 2]) -> Try {
        let other = self.with_two_pairs(m, left, right)?;
        if m.carry() != Some(false) {
            m.emit(self.forms.or.register[A.index()].ignoring(A))?;
        }
        m.emit(self.forms.pair(other).sbc)
    }

    fn bytewise_sum(&self, m: &mut Emitter, alu: Alu, dst: [Var; 2], left: [Src; 2], right: [Src; 2]) -> Try {
        let forms = &self.forms;
        let order = |m: &Emitter, half: usize| match alu == Alu::Add && m.holds(A, right[half]) {
            true => (right[half], left[half]),
            false => (left[half], right[half]),
        };
        let (first, second) = order(m, 0);
        let operand = self.accumulate(m, first, second, true)?;
        self.apply(m, self.family(alu), operand)?;
        m.define(dst[0], A)?;
        if alu == Alu::Sub && left[1] == Src::Const(0) {
            m.keeping(Regs::CARRY, |m| m.vacate(A))?;
            self.apply(m, &forms.sbc, Operand::Register(A))?;
            if right[1] != Src::Const(0) {
                let operand = m.keeping(A, |m| self.operand(m, right[1]))?;
                self.apply(m, &forms.sub, operand)?;
            }
        } else {
            let (first, second) = order(m, 1);
            let operand = m.keeping(Regs::CARRY, |m| self.accumulate(m, first, second, true))?;
            self.apply(m, if alu == Alu::Add { &forms.adc } else { &forms.sbc }, operand)?;
        }
        m.signs_follow(A);
        m.define(dst[1], A)
    }

    /// Adds to the low byte, and counts the high one up if that carries.
    fn add_byte(&self, m: &mut Emitter, dst: [Var; 2], left: [Src; 2], byte: Src) -> Try {
        let (first, second) = if m.holds(A, byte) { (byte, left[0]) } else { (left[0], byte) };
        let operand = self.accumulate(m, first, second, true)?;
        self.apply(m, &self.forms.add, operand)?;
        m.define(dst[0], A)?;
        let no_carry = self.forms.conditional(Flag::Carry.is(false)).jump.shortest();
        if m.regs_of(left[1]).is_empty() && m.in_place(Place::Var(dst[1]), left[1]).is_some() {
            let operand = m.keeping(Regs::CARRY, |m| self.home_operand(m, dst[1]))?;
            m.skipping(no_carry, |m| self.apply(m, &self.forms.inc, operand))?;
            return m.changed_in_place(dst[1], left[1], false);
        }
        let reg = m.workplace(Some(dst[1]), left[1], &REGISTERS[1..])?;
        m.keeping(Regs::CARRY, |m| m.take(reg, left[1]))?;
        m.skipping(no_carry, |m| self.apply(m, &self.forms.inc, Operand::Register(reg)))?;
        m.define(dst[1], reg)
    }
}
