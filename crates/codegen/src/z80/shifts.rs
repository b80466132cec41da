//! Shifts by a constant.

use super::forms::Family;
use super::memory::Operand;
use super::{A, HL, REGISTERS, Z80};
use crate::mir::{Shift, Src, Var};
use crate::select::{Emitter, Reg, Regs, Try};

impl Z80 {
    fn shifter(&self, shift: Shift) -> &Family {
        match shift {
            Shift::Left | Shift::LeftIntoCarry => &self.forms.sla,
            Shift::Right | Shift::RightIntoCarry => &self.forms.srl,
            Shift::Signed => &self.forms.sra,
        }
    }

    /// Rotates A to the right, by the shorter way.
    fn rotate(&self, m: &mut Emitter, count: u8) -> Try {
        let (insn, times) = if count <= 4 { (self.forms.rrca, count) } else { (self.forms.rlca, 8 - count) };
        (0..times).try_for_each(|_| m.emit(insn))
    }

    pub(super) fn byte_shift(&self, m: &mut Emitter, shift: Shift, dst: Var, src: Src, count: u8) -> Try {
        let forms = &self.forms;
        let through_a = match shift {
            Shift::Left | Shift::LeftIntoCarry => count > 2 || !m.maybe(),
            Shift::Right | Shift::RightIntoCarry => count > 2 || count == 2 && !m.maybe(),
            Shift::Signed => count > 3,
        };
        if !through_a {
            return self.modify(m, self.shifter(shift), count, dst, src, true);
        }
        m.take(A, src)?;
        match shift {
            Shift::Left | Shift::LeftIntoCarry if count <= 5 => {
                (0..count).try_for_each(|_| self.apply(m, &forms.add, Operand::Register(A)))?
            }
            Shift::Left | Shift::LeftIntoCarry => {
                self.rotate(m, 8 - count)?;
                self.apply(m, &forms.and, Operand::Immediate(0xff << count))?;
            }
            Shift::Signed if count == 7 => {
                m.emit(forms.rla.ignoring(Regs::CARRY))?;
                self.apply(m, &forms.sbc, Operand::Register(A))?;
            }
            Shift::Right | Shift::RightIntoCarry | Shift::Signed => {
                self.rotate(m, count)?;
                self.apply(m, &forms.and, Operand::Immediate(0xff >> count))?;
                if shift == Shift::Signed {
                    self.apply(m, &forms.xor, Operand::Immediate(0x80 >> count))?;
                    self.apply(m, &forms.sub, Operand::Immediate(0x80 >> count))?;
                }
            }
        }
        m.signs_follow(A);
        m.define(dst, A)
    }

    pub(super) fn word_shift(
        &self,
        m: &mut Emitter,
        shift: Shift,
        dst: &[Var],
        src: &[Src],
        count: u8,
    ) -> Try {
        let forms = &self.forms;
        let left = matches!(shift, Shift::Left | Shift::LeftIntoCarry);
        let regs = if left && !m.maybe() {
            self.take_pair(m, HL, [src[0], src[1]])?;
            (0..count).try_for_each(|_| m.emit(forms.pair(HL).add))?;
            HL.halves()
        } else if dst.len() == 1 && count > 1 && !m.maybe() {
            return self.middle_byte(m, dst[0], src, count);
        } else {
            let regs = self.take_halves(m, dst, src)?;
            for _ in 0..count {
                let (first, then) = if left { (regs[0], regs[1]) } else { (regs[1], regs[0]) };
                self.apply(
                    m,
                    if left && first == A { &forms.add } else { self.shifter(shift) },
                    Operand::Register(first),
                )?;
                match (then == A, left) {
                    (true, _) => m.emit(if left { forms.rla } else { forms.rra })?,
                    (false, _) => {
                        self.apply(m, if left { &forms.rl } else { &forms.rr }, Operand::Register(then))?
                    }
                }
            }
            regs
        };
        dst.iter().zip(regs).try_for_each(|(&var, reg)| m.define(var, reg))
    }

    fn take_halves(&self, m: &mut Emitter, dst: &[Var], src: &[Src]) -> Try<[Reg; 2]> {
        let low = m.workplace(Some(dst[0]), src[0], &REGISTERS)?;
        m.take(low, src[0])?;
        m.keeping(low, |m| {
            let high = m.workplace(dst.get(1).copied(), src[1], &REGISTERS)?;
            m.take(high, src[1]).map(|()| [low, high])
        })
    }

    /// The low byte of a word shifted right: takes the bits that are wanted from each half, and
    /// rotates them into place.
    fn middle_byte(&self, m: &mut Emitter, dst: Var, src: &[Src], count: u8) -> Try {
        let high = self.accumulate(m, src[0], src[1], true)?;
        (high.regs() != A.into()).then_some(())?;
        self.apply(m, &self.forms.xor, high)?;
        self.apply(m, &self.forms.and, Operand::Immediate(0xff << count))?;
        self.apply(m, &self.forms.xor, high)?;
        self.rotate(m, count)?;
        m.define(dst, A)
    }
}
