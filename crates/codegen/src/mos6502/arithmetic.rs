//! Sums, logic and shifts.

use super::forms::Family;
use super::memory::Operand;
use super::{A, Mos6502, REGISTERS, X, Y};
use crate::backend::Backend;
use crate::mir::{Alu, Flag, Place, Shift, Src, Var};
use crate::select::{Emitter, Regs, Try};

impl Mos6502 {
    pub(super) fn byte_binary(&self, m: &mut Emitter, alu: Alu, dst: Place, left: Src, right: Src) -> Try {
        let forms = &self.forms;
        let step =
            right.constant().map(u8::cast_signed).filter(|step| alu == Alu::Add && step.unsigned_abs() <= 3);
        let stepper = |step: i8| if step > 0 { &forms.inc } else { &forms.dec };
        let dst = match dst {
            Place::Var(var) => var,
            Place::Element(_) => {
                m.consume(left);
                let operand = self.operand(m, left, &[X])?;
                return self.apply(m, stepper(step?), operand);
            }
        };
        if let Some(step) = step {
            let at_home = m.in_place(Place::Var(dst), left).is_some();
            match m.choose(2 + usize::from(at_home)) + usize::from(!at_home) {
                0 => {
                    (0..step.abs()).try_for_each(|_| self.apply(m, stepper(step), Operand::home(m, dst)))?;
                    return m.changed_in_place(dst, left, true);
                }
                1 => {
                    let reg = m.workplace(Some(dst), left, &[X, Y])?;
                    m.take(reg, left)?;
                    (0..step.abs()).try_for_each(|_| m.emit(forms.step(reg, step > 0)))?;
                    m.signs_follow(reg);
                    return m.define(dst, reg);
                }
                _ => {}
            }
        }
        match alu {
            Alu::Add | Alu::Sub => self.begin_sum(m, alu, left, right)?,
            Alu::And | Alu::Or | Alu::Xor => {
                let (left, right) = m.either_order(left, right);
                let operand = self.pair_up(m, A, left, right, true)?;
                self.apply(
                    m,
                    [&forms.and, &forms.ora, &forms.eor][alu as usize - Alu::And as usize],
                    operand,
                )?;
            }
        }
        m.signs_follow(A);
        m.define(dst, A)?;
        m.note_carry(alu, dst, [left, right]);
        Some(())
    }

    /// The low byte of a sum or difference, in A, with the carry ready for the next.
    fn begin_sum(&self, m: &mut Emitter, alu: Alu, left: Src, right: Src) -> Try {
        let forms = &self.forms;
        // With the right side in A, a difference is its complement, plus one, plus the left.
        if alu == Alu::Sub && (m.holds(A, right) && right.var().is_some()) != m.maybe() {
            let operand = self.pair_up(m, A, right, left, true)?;
            self.apply(m, &forms.eor, Operand::Immediate(0xff))?;
            return match operand {
                Operand::Immediate(value @ ..=0xfe) if m.carry() == Some(false) => {
                    self.apply(m, &forms.adc, Operand::Immediate(value + 1))
                }
                _ => self.set_carry(m, true).and_then(|()| self.apply(m, &forms.adc, operand)),
            };
        }
        let (left, right) = if alu == Alu::Add { m.either_order(left, right) } else { (left, right) };
        match self.pair_up(m, A, left, right, true)? {
            Operand::Immediate(value @ 1..) if alu == Alu::Add && m.carry() == Some(true) => {
                self.apply(m, &forms.adc, Operand::Immediate(value - 1))
            }
            operand => {
                self.set_carry(m, alu == Alu::Sub)?;
                self.apply(m, if alu == Alu::Add { &forms.adc } else { &forms.sbc }, operand)
            }
        }
    }

    pub(super) fn word_sum(
        &self,
        m: &mut Emitter,
        alu: Alu,
        dst: [Var; 2],
        left: &[Src],
        right: &[Src],
    ) -> Try {
        let forms = &self.forms;
        let at_home = |m: &Emitter, half: usize| m.in_place(Place::Var(dst[half]), left[half]).is_some();
        if alu == Alu::Add
            && right == [Src::Const(1), Src::Const(0)]
            && at_home(m, 0)
            && at_home(m, 1)
            && !m.maybe()
        {
            self.apply(m, &forms.inc, Operand::home(m, dst[0]))?;
            m.skipping(forms.branch(Flag::Zero.is(false)), |m| {
                self.apply(m, &forms.inc, Operand::home(m, dst[1]))
            })?;
            return (0..2).try_for_each(|half| m.changed_in_place(dst[half], left[half], false));
        }
        self.begin_sum(m, alu, left[0], right[0])?;
        m.define(dst[0], A)?;
        // If the right side's high byte is all zeros or all ones, the left's changes by at most one.
        let up = match (alu, right[1]) {
            (Alu::Add, Src::Const(0)) => Some(true),
            (Alu::Add, Src::Const(0xff)) | (Alu::Sub, Src::Const(0)) => Some(false),
            _ => None,
        };
        if let Some(up) = up.filter(|_| left[1].element().is_none() && at_home(m, 1) != m.maybe()) {
            let unchanged = forms.branch(Flag::Carry.is(!up));
            if at_home(m, 1) {
                m.skipping(unchanged, |m| {
                    self.apply(m, if up { &forms.inc } else { &forms.dec }, Operand::home(m, dst[1]))
                })?;
                return m.changed_in_place(dst[1], left[1], false);
            }
            let reg = m.workplace(Some(dst[1]), left[1], &[X, Y])?;
            m.keeping(Regs::CARRY, |m| m.take(reg, left[1]))?;
            m.skipping(unchanged, |m| m.emit(forms.step(reg, up)))?;
            return m.define(dst[1], reg);
        }
        let (first, second) =
            if alu == Alu::Add { m.either_order(left[1], right[1]) } else { (left[1], right[1]) };
        let operand = m.keeping(Regs::CARRY, |m| self.pair_up(m, A, first, second, true))?;
        self.apply(m, if alu == Alu::Add { &forms.adc } else { &forms.sbc }, operand)?;
        m.signs_follow(A);
        m.define(dst[1], A)
    }

    pub(super) fn byte_shift(&self, m: &mut Emitter, shift: Shift, dst: Var, src: Src, count: u8) -> Try {
        let forms = &self.forms;
        let repeat = |m: &mut Emitter, family: &Family, operand, times: u8| {
            (0..times).try_for_each(|_| self.apply(m, family, operand))
        };
        let plain =
            if matches!(shift, Shift::Right | Shift::RightIntoCarry) { &forms.lsr } else { &forms.asl };
        if shift != Shift::Signed && count <= 2 && m.in_place(Place::Var(dst), src).is_some() && m.maybe() {
            repeat(m, plain, Operand::home(m, dst), count)?;
            return m.changed_in_place(dst, src, true);
        }
        m.take(A, src)?;
        let a = Operand::Accumulator;
        match shift {
            Shift::Signed if count == 7 => {
                self.apply(m, &forms.ora, Operand::Immediate(0x7f))?;
                m.skipping(forms.branch(Flag::Negative.is(true)), |m| {
                    self.apply(m, &forms.load[0], Operand::Immediate(0))
                })?;
            }
            Shift::Signed if count <= 2 => (0..count).try_for_each(|_| self.halve_signed(m))?,
            Shift::Signed => {
                repeat(m, &forms.lsr, a, count)?;
                self.apply(m, &forms.eor, Operand::Immediate(0x80 >> count))?;
                self.set_carry(m, true)?;
                self.apply(m, &forms.sbc, Operand::Immediate(0x80 >> count))?;
            }
            // Through the carry, the other way round is shorter.
            Shift::Left | Shift::Right if count >= 6 => {
                let (other_way, mask) = if shift == Shift::Left {
                    (&forms.ror, 0xff << count)
                } else {
                    (&forms.rol, 0xff >> count)
                };
                repeat(m, other_way, a, 9 - count)?;
                self.apply(m, &forms.and, Operand::Immediate(mask))?;
            }
            _ => repeat(m, plain, a, count)?,
        }
        m.signs_follow(A);
        m.define(dst, A)
    }

    fn halve_signed(&self, m: &mut Emitter) -> Try {
        self.apply(m, &self.forms.compare[0], Operand::Immediate(0x80))?;
        self.apply(m, &self.forms.ror, Operand::Accumulator)
    }

    /// At most one half is shifted in A, and the rest in memory.
    pub(super) fn word_shift(
        &self,
        m: &mut Emitter,
        shift: Shift,
        dst: &[Var],
        src: &[Src],
        count: u8,
    ) -> Try {
        let forms = &self.forms;
        let in_a = match shift {
            Shift::Signed => Some(1),
            _ if m.holds(A, src[1]) && dst.len() == 2 => m.pick(&[Some(1), Some(0), None])?,
            _ => m.pick(&[Some(0), Some(1), None])?,
        };
        let mut operands = [Operand::Accumulator; 2];
        for half in (0..2).filter(|&half| Some(half) != in_a) {
            let (own, byte) = (dst.get(half).copied(), src[half]);
            operands[half] = own.map_or(Operand::scratch(m, 0), |var| Operand::home(m, var));
            if own.is_none_or(|var| m.in_place(Place::Var(var), byte).is_none()) {
                let reg = m.regs_of(byte).first().or_else(|| m.workplace(None, byte, &REGISTERS))?;
                m.load(reg, byte)?;
                self.apply(m, &forms.store[reg.index()], operands[half])?;
            }
            m.consume(byte);
            own.into_iter().try_for_each(|var| m.define_in(var, Regs::NONE, false))?;
        }
        in_a.into_iter().try_for_each(|half| m.take(A, src[half]))?;
        let [low, high] = operands;
        for _ in 0..count {
            match shift {
                Shift::Left | Shift::LeftIntoCarry => {
                    self.apply(m, &forms.asl, low).and_then(|()| self.apply(m, &forms.rol, high))?
                }
                Shift::Right | Shift::RightIntoCarry => {
                    self.apply(m, &forms.lsr, high).and_then(|()| self.apply(m, &forms.ror, low))?
                }
                Shift::Signed => self.halve_signed(m).and_then(|()| self.apply(m, &forms.ror, low))?,
            }
        }
        in_a.and_then(|half| dst.get(half)).into_iter().try_for_each(|&var| m.define(var, A))
    }
}
