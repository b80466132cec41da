//! Setting the flags for a branch.

use super::forms::TABLE;
use super::memory::Operand;
use super::{A, REGISTERS, Z80};
use crate::backend::Probe;
use crate::mir::{Condition, Flag, Src, Test};
use crate::select::{Emitter, Regs, Try};

pub fn probes() -> Vec<Probe> {
    fn logic(result: u8, carry: bool) -> [Option<bool>; 4] {
        [result == 0, carry, result >= 0x80, result.count_ones().is_multiple_of(2)].map(Some)
    }
    fn sum((result, carry): (u8, bool), overflow: bool) -> [Option<bool>; 4] {
        [result == 0, carry, result >= 0x80, overflow].map(Some)
    }
    let probe = |syntax, flags| Probe { insn: TABLE.get(syntax), flags };
    vec![
        probe("or a", |a, _| logic(a, false)),
        probe("add a,a", |a, _| sum(a.overflowing_add(a), (a as i8).checked_mul(2).is_none())),
        probe("dec a", |a, _| [Some(a == 1), None, Some(a.wrapping_sub(1) >= 0x80), Some(a == 0x80)]),
        probe("inc a", |a, _| [Some(a == 0xff), None, Some(a.wrapping_add(1) >= 0x80), Some(a == 0x7f)]),
        probe("cp {n}", |a, n| sum(a.overflowing_sub(n), (a as i8).checked_sub(n as i8).is_none())),
        probe("sla a", |a, _| logic(a << 1, a >= 0x80)),
        probe("srl a", |a, _| logic(a >> 1, a & 1 == 1)),
        probe("rlc a", |a, _| logic(a.rotate_left(1), a >= 0x80)),
        probe("and {n}", |a, n| logic(a & n, false)),
    ]
}

impl Z80 {
    pub(super) fn set_flags(&self, m: &mut Emitter, test: &Test) -> Try<Condition> {
        match test {
            Test::Equal(src, Src::Const(0)) => self.signs(m, *src).map(|()| Flag::Zero.is(true)),
            Test::Equal(left, right) => self.equal(m, *left, *right).map(|()| Flag::Zero.is(true)),
            Test::Negative(src) => self.negative(m, *src),
            Test::Disjoint(left, right) => self.disjoint(m, *left, *right),
            Test::Below(left, right) => self.below(m, left, right),
            Test::Less(left, right) => {
                self.subtract(m, left, right, true)?;
                let no_overflow = self.forms.conditional(Flag::Overflow.is(false)).jump.shortest();
                m.skipping(no_overflow, |m| self.apply(m, &self.forms.xor, Operand::Immediate(0x80)))?;
                Some(Flag::Negative.is(true))
            }
            Test::Probe { src, probe, operand, condition } => {
                m.probe(&self.probes[*probe], *src, *operand).map(|()| *condition)
            }
            Test::Flag(condition) => Some(*condition),
            Test::Table { .. } => None,
        }
    }

    /// Makes the zero and sign flags describe the byte.
    fn signs(&self, m: &mut Emitter, src: Src) -> Try {
        let forms = &self.forms;
        if let Some(reg) = m.regs_of(src).first().filter(|&reg| reg != A && m.maybe()) {
            m.rewriting(reg, |m| {
                [&forms.inc, &forms.dec]
                    .into_iter()
                    .try_for_each(|family| self.apply(m, family, Operand::Register(reg)))
            })?;
            m.signs_follow(reg);
            return Some(());
        }
        if m.holds(A, Src::Const(0)) && !m.holds(A, src) {
            let operand = self.accumulate(m, Src::Const(0), src, true)?;
            self.apply(m, &forms.or, operand)?;
            src.var().into_iter().try_for_each(|var| m.cache(A, var))?;
        } else {
            m.load(A, src)?;
            self.apply(m, &forms.or, Operand::Register(A))?;
        }
        m.signs_follow(A);
        m.state.carry = Some(false);
        Some(())
    }

    fn equal(&self, m: &mut Emitter, left: Src, right: Src) -> Try {
        if let (Src::Const(value @ (1 | 0xff)), true) = (right, left.var().is_none_or(|var| m.dies(var)))
            && !m.maybe()
        {
            let reg = m.workplace(None, left, &REGISTERS)?;
            m.take(reg, left)?;
            return self.apply(
                m,
                if value == 1 { &self.forms.dec } else { &self.forms.inc },
                Operand::Register(reg),
            );
        }
        let (left, right) = m.either_order(left, right);
        self.compare(m, left, right)
    }

    fn compare(&self, m: &mut Emitter, left: Src, right: Src) -> Try {
        let operand = self.accumulate(m, left, right, false)?;
        self.apply(m, &self.forms.cp, operand)?;
        m.compared(left, right, true, Some(true));
        Some(())
    }

    /// The byte as the operand of an instruction that leaves A alone.
    fn lone_operand(&self, m: &mut Emitter, src: Src) -> Try<Operand> {
        match src {
            Src::Element(element) => self.element_operand(m, element),
            _ => self.operand(m, src),
        }
    }

    fn negative(&self, m: &mut Emitter, src: Src) -> Try<Condition> {
        match m.choose(3) {
            0 => {
                let operand = self.lone_operand(m, src)?;
                self.apply(m, &self.forms.bit[7], operand).map(|()| Flag::Zero.is(false))
            }
            1 => m
                .take(A, src)
                .and_then(|()| m.emit(self.forms.rla.ignoring(Regs::CARRY)))
                .map(|()| Flag::Carry.is(true)),
            _ => self.signs(m, src).map(|()| Flag::Negative.is(true)),
        }
    }

    fn disjoint(&self, m: &mut Emitter, left: Src, right: Src) -> Try<Condition> {
        let bit = right.constant().filter(|mask| mask.count_ones() == 1).map(u8::trailing_zeros);
        match bit {
            Some(0) if m.maybe() => {
                return m
                    .take(A, left)
                    .and_then(|()| m.emit(self.forms.rra.ignoring(Regs::CARRY)))
                    .map(|()| Flag::Carry.is(false));
            }
            Some(bit) if !m.maybe() => {
                let operand = self.lone_operand(m, left)?;
                self.apply(m, &self.forms.bit[bit as usize], operand)?;
            }
            _ => {
                let (left, right) = m.either_order(left, right);
                let operand = self.accumulate(m, left, right, true)?;
                self.apply(m, &self.forms.and, operand)?;
                m.signs_follow(A);
                m.state.carry = Some(false);
            }
        }
        Some(Flag::Zero.is(true))
    }

    fn below(&self, m: &mut Emitter, left: &[Src], right: &[Src]) -> Try<Condition> {
        match (left, right) {
            // With the right side in A, "not above or equal" is a subtraction with a borrow.
            (&[left], &[right]) if (m.holds(A, right) || left.element().is_some()) && m.maybe() => {
                if let Src::Const(limit @ 1..) = right {
                    let operand = self.accumulate(m, Src::Const(limit - 1), left, false)?;
                    return self.apply(m, &self.forms.cp, operand).map(|()| Flag::Carry.is(false));
                }
                let operand = self.accumulate(m, right, left, true)?;
                m.emit(self.forms.scf)?;
                return self.apply(m, &self.forms.sbc, operand).map(|()| Flag::Carry.is(false));
            }
            (&[left], &[right]) => self.compare(m, left, right)?,
            _ => self.subtract(m, left, right, false)?,
        }
        Some(Flag::Carry.is(true))
    }

    /// Leaves the flags of the difference, and if `top_in_a`, its top byte in A.
    fn subtract(&self, m: &mut Emitter, left: &[Src], right: &[Src], top_in_a: bool) -> Try {
        let forms = &self.forms;
        if left.len() == 2 && !top_in_a && m.maybe() {
            return self.subtract_pairs(m, [left[0], left[1]], [right[0], right[1]]);
        }
        let only = left.len() == 1;
        let operand = self.accumulate(m, left[0], right[0], only)?;
        self.apply(m, if only { &forms.sub } else { &forms.cp }, operand)?;
        if !only {
            let operand = m.keeping(Regs::CARRY, |m| self.accumulate(m, left[1], right[1], true))?;
            self.apply(m, &forms.sbc, operand)?;
        }
        Some(())
    }
}
