//! Setting the flags for a branch. Loads set none, and the only comparisons are with a constant
//! or with memory.

use super::forms::TABLE;
use super::memory::{Operand, scratchpad_number};
use super::{A, F8};
use crate::backend::Probe;
use crate::mir::{Condition, Flag, Src, Test};
use crate::select::{Emitter, Try};

pub fn probes() -> Vec<Probe> {
    fn flags(result: u8, carry: Option<bool>) -> [Option<bool>; 4] {
        [Some(result == 0), carry, Some(result >= 0x80), None]
    }
    let probe = |syntax, flags| Probe { insn: TABLE.get(syntax), flags };
    vec![
        probe("sl 1", |a, _| flags(a << 1, None)),
        probe("sl 4", |a, _| flags(a << 4, None)),
        probe("sr 1", |a, _| flags(a >> 1, None)),
        probe("sr 4", |a, _| flags(a >> 4, None)),
        probe("com", |a, _| flags(!a, None)),
        probe("inc", |a, _| flags(a.wrapping_add(1), None)),
        probe("ci {n}", |a, n| flags(n.wrapping_sub(a), Some(a <= n))),
        probe("ai {n}", |a, n| flags(a.wrapping_add(n), Some(a.checked_add(n).is_none()))),
        probe("ni {n}", |a, n| flags(a & n, None)),
    ]
}

impl F8 {
    pub(super) fn set_flags(&self, m: &mut Emitter, test: &Test) -> Try<Condition> {
        let forms = &self.forms;
        match test {
            Test::Equal(src, Src::Const(0)) => self.signs(m, *src).map(|()| Flag::Zero.is(true)),
            Test::Equal(left, right) => self.equal(m, *left, *right).map(|()| Flag::Zero.is(true)),
            Test::Negative(src) if m.maybe() => {
                m.take(A, *src).and_then(|()| m.emit(forms.com)).map(|()| Flag::Negative.is(false))
            }
            Test::Negative(src) => self.signs(m, *src).map(|()| Flag::Negative.is(true)),
            Test::Disjoint(left, right) => self.disjoint(m, *left, *right),
            Test::Below(left, right) => self.below(m, left[0], right[0]),
            Test::Probe { src, probe, operand, condition } => {
                m.probe(&self.probes[*probe], *src, *operand).map(|()| *condition)
            }
            Test::Flag(condition) => Some(*condition),
            Test::Less(..) | Test::Table { .. } => None,
        }
    }

    /// Leaves the byte in A, with the zero and sign flags describing it.
    fn signs(&self, m: &mut Emitter, src: Src) -> Try {
        let forms = &self.forms;
        let Src::Var(var) = src else {
            return m
                .load(A, src)
                .and_then(|()| self.keeping_a(m, |m| m.emit_with(forms.or_immediate, &[0])));
        };
        if !m.holds(A, src) && !m.maybe() {
            let operand = self.accumulate(m, Src::Const(0), src)?;
            self.apply(m, &forms.xor, operand)?;
            m.signs_follow(A);
            return m.cache(A, var);
        }
        m.load(A, src)?;
        if m.maybe() {
            return self.keeping_a(m, |m| m.emit_with(forms.or_immediate, &[0]));
        }
        let operand = m.keeping(A, |m| self.operand(m, src))?;
        self.keeping_a(m, |m| self.apply(m, &forms.and, operand))
    }

    /// Runs an instruction that writes A with the value that it has.
    fn keeping_a(&self, m: &mut Emitter, instruction: impl FnOnce(&mut Emitter) -> Try) -> Try {
        m.rewriting(A, instruction)?;
        m.signs_follow(A);
        Some(())
    }

    fn in_memory(m: &Emitter, src: Src) -> bool {
        src.var().is_some_and(|var| m.regs_of(src).is_empty() && scratchpad_number(m.home(var)).is_none())
    }

    /// Sets the flags of `right` less `left`, which stays in A.
    fn compare(&self, m: &mut Emitter, left: Src, right: Src) -> Try {
        m.load(A, left)?;
        match m.keeping(A, |m| {
            right.var().map_or(right.constant().map(Operand::Immediate), |_| self.operand(m, right))
        })? {
            Operand::Immediate(value) => {
                m.emit_with(self.forms.compare_immediate, &[value.into()])?;
                m.compared(left, right, true, None);
                value
                    .checked_add(1)
                    .into_iter()
                    .for_each(|limit| m.compared(left, Src::Const(limit), false, Some(true)));
            }
            Operand::AtDc(var) => {
                self.through_dc(m, self.forms.compare_memory, var)?;
                m.compared(right, left, true, Some(false));
            }
            _ => return None,
        }
        Some(())
    }

    fn equal(&self, m: &mut Emitter, left: Src, right: Src) -> Try {
        let forms = &self.forms;
        if right == Src::Const(0xff) && m.maybe() {
            return m.take(A, left).and_then(|()| m.emit(forms.com));
        }
        let (left, right) = m.either_order(left, right);
        if right.constant().is_some() || Self::in_memory(m, right) {
            return self.compare(m, left, right);
        }
        let operand = self.accumulate(m, left, right)?;
        self.apply(m, &forms.xor, operand)?;
        m.signs_follow(A);
        m.compared(left, right, true, None);
        Some(())
    }

    fn disjoint(&self, m: &mut Emitter, left: Src, right: Src) -> Try<Condition> {
        let forms = &self.forms;
        // A one-byte shift can stand for some masks.
        let shift = match right.constant() {
            Some(0x7f) => Some((forms.shift_left[0], Flag::Zero.is(true))),
            Some(0x0f) => Some((forms.shift_left[1], Flag::Zero.is(true))),
            Some(0xfe) => Some((forms.shift_right[0], Flag::Zero.is(true))),
            Some(0xf0) => Some((forms.shift_right[1], Flag::Zero.is(true))),
            Some(0x40) => Some((forms.shift_left[0], Flag::Negative.is(false))),
            Some(0x08) => Some((forms.shift_left[1], Flag::Negative.is(false))),
            _ => None,
        };
        if let Some((insn, condition)) = shift.filter(|_| !m.maybe()) {
            return m.take(A, left).and_then(|()| m.emit(insn)).map(|()| condition);
        }
        let (left, right) = m.either_order(left, right);
        let operand = self.accumulate(m, left, right)?;
        self.apply(m, &forms.and, operand)?;
        m.signs_follow(A);
        Some(Flag::Zero.is(true))
    }

    fn below(&self, m: &mut Emitter, left: Src, right: Src) -> Try<Condition> {
        if let Src::Const(limit @ 1..) = right {
            return self.compare(m, left, Src::Const(limit - 1)).map(|()| Flag::Carry.is(true));
        }
        if Self::in_memory(m, left) && !m.maybe() {
            return self.compare(m, right, left).map(|()| Flag::Carry.is(false));
        }
        // !left + right carries just if left is below right.
        m.take(A, left)?;
        m.emit(self.forms.com)?;
        let operand = m.keeping(A, |m| self.operand(m, right))?;
        self.apply(m, &self.forms.add, operand)?;
        m.compared(left, right, false, Some(true));
        Some(Flag::Carry.is(true))
    }
}
