//! Rules for comparisons. The cheapest tests are for zero and for the sign, then for equality.

use ply8_ir::BinaryOp::{Add, And, Shl, Sub, UShr, Xor};
use ply8_ir::Cond::{self, Eq, Ne, SGe, SGt, SLe, SLt, UGe, UGt, ULe, ULt};
use ply8_ir::Operand::{self, Const};
use ply8_ir::UnaryOp::{Neg, Not, Resize, SignExtend};
use ply8_ir::analysis::Fact;
use ply8_ir::{Edge, Op, Ty};

use super::{Folder, splits_bytes};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Test {
    pub cond: Cond,
    pub left: Operand,
    pub right: Operand,
}

impl Test {
    fn swapped(self) -> Test {
        Test { cond: self.cond.swapped(), left: self.right, right: self.left }
    }
}

impl Folder<'_> {
    /// The value of a comparison, if there is a simpler way to it.
    pub(super) fn compare(&mut self, test: Test) -> Option<Operand> {
        let simplest = match self.settle(test) {
            Ok(simplest) => simplest,
            Err(holds) => return Some(Const(Ty::I8, holds.into())),
        };
        let Test { cond, left, right } = simplest;
        if cond.is_equality() && right.as_const() == Some(0) && self.fact(left).max == 1 {
            let bit = self.resize(Ty::I8, left);
            return Some(self.immediate(Xor, bit, (cond == Eq).into()));
        }
        (simplest != test).then(|| self.emit(Ty::I8, Op::Compare(cond, left, right)))
    }

    /// The simplest form of a test, or its outcome if that is known.
    pub(super) fn settle(&mut self, mut test: Test) -> Result<Test, bool> {
        loop {
            if test.left == test.right {
                return Err(test.cond.holds(Ty::I8, 0, 0));
            }
            if let Some(holds) = self.fact(test.left).decide(test.cond, self.fact(test.right)) {
                return Err(holds);
            }
            if let Some(holds) = self.against_own_sum(test).or_else(|| self.against_own_sum(test.swapped())) {
                return Err(holds);
            }
            match self.simpler_test(test) {
                Some(simpler) => test = simpler,
                None => return Ok(test),
            }
        }
    }

    /// One edge in place of two that only pass on what was tested: `if x != 0 { 1 } else { 0 }`.
    pub(super) fn without_test(
        &self,
        Test { cond, left, right }: Test,
        then: &Edge,
        otherwise: &Edge,
    ) -> Option<Edge> {
        let outcome = |cond| {
            let fact = self.fact(left).assuming(cond, self.fact(right));
            fact.as_const().map(|bits| Const(fact.ty, bits))
        };
        let is_tested = |arg: Operand, cond| arg == left || Some(arg) == outcome(cond);
        let same = |(&a, &b): (&Operand, &Operand)| {
            if a == b {
                Some(a)
            } else {
                (is_tested(a, cond) && is_tested(b, cond.negated())).then_some(left)
            }
        };
        let pairs = (then.block == otherwise.block).then(|| then.args.iter().zip(&otherwise.args))?;
        Some(Edge::new(then.block, pairs.map(same).collect::<Option<_>>()?))
    }

    /// The outcome of `x cond x + k`, if the sum does not wrap.
    fn against_own_sum(&self, Test { cond, left, right }: Test) -> Option<bool> {
        let Op::Binary(Add, base, Const(ty, k @ 1..)) = self.source(right)? else { return None };
        let fact = self.fact(left);
        let (max, limit) = if cond.is_signed() {
            (fact.signed_max.into(), ty.sign_bit() - 1)
        } else {
            (i64::from(fact.max), ty.mask())
        };
        (base == left && max + i64::from(k) <= limit.into()).then(|| cond.holds(ty, 0, 1))
    }

    fn simpler_test(&mut self, test: Test) -> Option<Test> {
        let Test { cond, left, right } = test;
        if left.as_const().is_some() {
            return Some(test.swapped());
        }
        let both = self.fact(left).union(self.fact(right));
        if cond.is_signed() && (both.is_non_negative() || both.signed_max < 0) {
            return Some(Test { cond: cond.unsigned(), ..test });
        }
        for ty in [Ty::I8, Ty::I16].into_iter().filter(|&ty| ty < both.ty) {
            // Extending the sign keeps both orders.
            if both.fits_unsigned(ty) || both.fits_signed(ty) {
                return Some(Test { cond, left: self.resize(ty, left), right: self.resize(ty, right) });
            }
        }
        let k = right.as_const()?;
        let against = |(cond, bits)| Test { cond, left, right: Operand::int(both.ty, bits) };
        simpler_bound(cond, self.fact(left), k)
            .map(against)
            .or_else(|| self.through_source(cond, both.ty, left, k))
    }

    /// Tests the operands of the operation that gives `x`, in place of `x cond k`.
    fn through_source(&mut self, cond: Cond, ty: Ty, x: Operand, k: u32) -> Option<Test> {
        let test = |cond, left, bits| Test { cond, left, right: Operand::int(ty, bits) };
        let is_set = |when_set: Cond| if cond == Ne { when_set } else { when_set.negated() };
        if !cond.is_equality() {
            return match (cond, self.sole_source(x)?) {
                (ULt | UGe, Op::Binary(UShr, y, Const(_, j))) if splits_bytes(j) => {
                    Some(test(cond, y, Shl.apply(ty, k, j)))
                }
                _ => None,
            };
        }
        if let (Some(Op::Compare(inner, left, right)), 0) = (self.cheap_source(x), k) {
            return Some(Test { cond: is_set(inner), left, right });
        }
        Some(match (self.sole_source(x)?, k) {
            (Op::Binary(Sub | Xor, left, right), 0) => Test { cond, left, right },
            (Op::Binary(Add, y, Const(_, j)), _) => test(cond, y, k.wrapping_sub(j)),
            (Op::Binary(Xor, y, Const(_, j)), _) => test(cond, y, k ^ j),
            (Op::Unary(Neg, y), _) => test(cond, y, k.wrapping_neg()),
            (Op::Unary(Not, y), _) => test(cond, y, !k),
            (Op::Unary(op @ (Resize | SignExtend), y), 0)
                if op == SignExtend || self.function.type_of(y) < ty =>
            {
                Test { cond, left: y, right: Const(self.function.type_of(y), 0) }
            }
            (Op::Binary(And, y, Const(_, mask)), 0) if mask == ty.sign_bit() => test(is_set(SLt), y, 0),
            // Bits are tested where they lie, without a shift.
            (Op::Binary(op @ (Shl | UShr), y, Const(_, j)), _) if ty == Ty::I8 || splits_bytes(j) => {
                let back = if op == Shl { UShr } else { Shl };
                test(cond, self.immediate(And, y, back.apply(ty, ty.mask(), j)), back.apply(ty, k, j))
            }
            (Op::Binary(And, shifted, Const(_, mask)), _) => match self.sole_source(shifted)? {
                Op::Binary(UShr, y, Const(_, j)) if ty == Ty::I8 || splits_bytes(j) => {
                    test(cond, self.immediate(And, y, Shl.apply(ty, mask, j)), Shl.apply(ty, k, j))
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// A simpler condition and constant for a test of `fact cond k` that can go either way.
fn simpler_bound(cond: Cond, fact: Fact, k: u32) -> Option<(Cond, u32)> {
    let ty = fact.ty;
    // The one value for which a condition holds.
    let only =
        |cond: Cond| fact.assuming(cond, Fact::exactly(ty, k)).as_const().filter(|&x| cond.holds(ty, x, k));
    let simpler = match (cond, only(cond), only(cond.negated())) {
        (Eq | Ne | SLt | SGe, ..) if k == 0 => return None,
        (_, Some(0), _) => (Eq, 0),
        (_, _, Some(0)) => (Ne, 0),
        (Eq | Ne, ..) if fact.assuming(SLt, Fact::exactly(ty, 0)).as_const() == Some(k) => {
            (if cond == Eq { SLt } else { SGe }, 0)
        }
        (Eq | Ne, ..) => return None,
        (ULe, ..) => (ULt, k + 1),
        (UGt, ..) => (UGe, k + 1),
        (SLe, ..) => (SLt, k.wrapping_add(1)),
        (SGt, ..) => (SGe, k.wrapping_add(1)),
        (ULt, ..) if k == ty.sign_bit() => (SGe, 0),
        (UGe, ..) if k == ty.sign_bit() => (SLt, 0),
        (_, Some(x), _) => (Eq, x),
        (_, _, Some(x)) => (Ne, x),
        _ => return None,
    };
    Some(simpler)
}
