//! Setting the flags for a branch.

use super::forms::TABLE;
use super::memory::Operand;
use super::{A, Mos6502, REGISTERS, X, Y};
use crate::backend::{Backend, Probe};
use crate::mir::{Condition, Flag, Src, Test};
use crate::select::{Emitter, Regs, Try};

pub fn probes() -> Vec<Probe> {
    fn flags(result: u8, carry: Option<bool>) -> [Option<bool>; 4] {
        [Some(result == 0), carry, Some(result >= 0x80), None]
    }
    let probe = |syntax, flags| Probe { insn: TABLE.get(syntax), flags };
    vec![
        probe("asl a", |a, _| flags(a << 1, Some(a >= 0x80))),
        probe("lsr a", |a, _| flags(a >> 1, Some(a & 1 == 1))),
        probe("cmp #{n}", |a, n| flags(a.wrapping_sub(n), Some(a >= n))),
        probe("and #{n}", |a, n| flags(a & n, None)),
    ]
}

impl Mos6502 {
    pub(super) fn set_flags(&self, m: &mut Emitter, test: &Test) -> Try<Condition> {
        match test {
            Test::Equal(src, Src::Const(0)) => self.signs(m, *src).map(|()| Flag::Zero.is(true)),
            Test::Negative(Src::Var(var)) if !m.is_stale(*var) && m.maybe() => {
                self.apply(m, &self.forms.bit, Operand::home(m, *var)).map(|()| Flag::Negative.is(true))
            }
            Test::Negative(src) => self.signs(m, *src).map(|()| Flag::Negative.is(true)),
            Test::Equal(left, right) => self.equal(m, *left, *right).map(|()| Flag::Zero.is(true)),
            Test::Disjoint(left, right) => self.disjoint(m, *left, *right),
            Test::Below(left, right) => self.below(m, left, right),
            Test::Less(left, right) => {
                self.subtract(m, left, right)?;
                m.skipping(self.forms.branch(Flag::Overflow.is(false)), |m| {
                    self.apply(m, &self.forms.eor, Operand::Immediate(0x80))
                })?;
                Some(Flag::Negative.is(true))
            }
            Test::Probe { src, probe, operand, condition } => {
                m.probe(&self.probes[*probe], *src, *operand).map(|()| *condition)
            }
            Test::Flag(condition) => Some(*condition),
            Test::Table { .. } => None,
        }
    }

    /// Makes the zero and sign flags describe the byte: by loading or copying it, or by comparing.
    fn signs(&self, m: &mut Emitter, src: Src) -> Try {
        let holders = m.regs_of(src);
        let Some(holder) = holders.first() else {
            let reg = m.workplace(src.var(), src, &REGISTERS)?;
            return m.load(reg, src).and_then(|()| m.expect_signs(reg));
        };
        let mut spares = self.spares(holder).iter().copied();
        match spares.clone().find(|&reg| holders.meets(reg)).or_else(|| spares.find(|&reg| m.is_free(reg))) {
            Some(spare) if !m.maybe() => {
                m.vacate(spare)?;
                m.copy(spare, holder)
            }
            _ => {
                self.apply(m, &self.forms.compare[holder.index()], Operand::Immediate(0))?;
                m.signs_follow(holder);
                m.state.carry = Some(true);
                Some(())
            }
        }
    }

    fn equal(&self, m: &mut Emitter, left: Src, right: Src) -> Try {
        if let (Src::Var(var), Src::Const(value @ (1 | 0xff))) = (left, right)
            && m.dies(var)
            && m.maybe()
        {
            let reg = m.workplace(None, left, &[X, Y])?;
            m.take(reg, left)?;
            return m.emit(self.forms.step(reg, value == 0xff));
        }
        let (left, right) = m.either_order(left, right);
        self.compare(m, left, right)?;
        m.compared(left, right, true, Some(false));
        Some(())
    }

    fn compare(&self, m: &mut Emitter, left: Src, right: Src) -> Try {
        let indexed = right.element().is_some_and(|element| element.index != crate::mir::Index::None);
        let reg = if indexed {
            A
        } else {
            m.regs_of(left).first().or_else(|| m.workplace(left.var(), left, &REGISTERS))?
        };
        let operand = self.pair_up(m, reg, left, right, false)?;
        self.apply(m, &self.forms.compare[reg.index()], operand)
    }

    fn disjoint(&self, m: &mut Emitter, left: Src, right: Src) -> Try<Condition> {
        let forms = &self.forms;
        match (left, right) {
            (_, Src::Const(1)) if m.maybe() => {
                m.take(A, left)?;
                return self.apply(m, &forms.lsr, Operand::Accumulator).map(|()| Flag::Carry.is(false));
            }
            (Src::Var(var), Src::Const(0x40)) if !m.is_stale(var) && !m.maybe() => {
                return self.apply(m, &forms.bit, Operand::home(m, var)).map(|()| Flag::Overflow.is(false));
            }
            _ => {}
        }
        let (left, right) = m.either_order(left, right);
        // `bit` leaves A alone, but has no index and no constant.
        let keeps_a = right.var().is_some() && m.maybe();
        let operand = self.pair_up(m, A, left, right, !keeps_a)?;
        self.apply(m, if keeps_a { &forms.bit } else { &forms.and }, operand)?;
        if !keeps_a {
            m.signs_follow(A);
        }
        Some(Flag::Zero.is(true))
    }

    fn below(&self, m: &mut Emitter, left: &[Src], right: &[Src]) -> Try<Condition> {
        match (left, right) {
            // With the right side in A, subtracting one more than the left borrows unless it is below.
            (&[left], &[right @ Src::Var(_)]) if m.holds(A, right) && m.maybe() => {
                let operand = self.pair_up(m, A, right, left, true)?;
                self.set_carry(m, false)?;
                return self.apply(m, &self.forms.sbc, operand).map(|()| Flag::Carry.is(true));
            }
            (&[left], &[right]) => {
                self.compare(m, left, right)?;
                m.compared(left, right, true, Some(false));
            }
            _ => self.subtract(m, left, right)?,
        }
        Some(Flag::Carry.is(false))
    }

    /// Leaves the flags and the top byte of the difference.
    fn subtract(&self, m: &mut Emitter, left: &[Src], right: &[Src]) -> Try {
        let top = left.len() - 1;
        if top == 0 { self.set_carry(m, true) } else { self.compare(m, left[0], right[0]) }?;
        let operand = m.keeping(Regs::CARRY, |m| self.pair_up(m, A, left[top], right[top], true))?;
        self.apply(m, &self.forms.sbc, operand)
    }
}
