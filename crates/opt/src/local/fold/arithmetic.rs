//! Rules for unary and binary operations.

use ply8_ir::BinaryOp::{self, Add, And, Mul, Or, SDiv, SRem, SShr, Shl, Sub, UDiv, URem, UShr, Xor};
use ply8_ir::Operand::{self, Const};
use ply8_ir::UnaryOp::{self, Neg, Not, Resize, SignExtend};
use ply8_ir::{Op, Ty};

use super::{Folder, splits_bytes};

impl Folder<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, ty: Ty, x: Operand) -> Option<Operand> {
        let from = self.function.type_of(x);
        let converts = matches!(op, Resize | SignExtend);
        match x {
            Const(_, bits) => return Some(Const(ty, op.apply(from, ty, bits))),
            _ if converts && from == ty => return Some(x),
            _ if op == SignExtend && self.fact(x).is_non_negative() => return Some(self.resize(ty, x)),
            _ => {}
        }
        if converts && let Some(Op::Unary(inner @ (Resize | SignExtend), y)) = self.source(x) {
            let (first, fact) = (self.function.type_of(y), self.fact(y));
            let same = match (op, inner) {
                _ if first < from && ty < from => Some(if ty <= first { Resize } else { inner }),
                (Resize, Resize) if first < from || ty < from => Some(Resize),
                (SignExtend, SignExtend) => Some(SignExtend),
                // Widening again what was cut from a value that fits.
                (Resize, Resize) if fact.fits_unsigned(from) && !self.is_computed(y) => Some(Resize),
                _ => None,
            };
            return same.map(|same| self.emit(ty, Op::Unary(same, y)));
        }
        Some(match (op, self.sole_source(x)?) {
            (Neg, Op::Unary(Neg, y)) | (Not, Op::Unary(Not, y)) => y,
            (Neg, Op::Binary(Sub, a, b)) => self.operate(Sub, b, a),
            (Neg, Op::Binary(Add, y, Const(_, k))) => {
                self.operate(Sub, Operand::int(ty, k.wrapping_neg()), y)
            }
            (Not, Op::Binary(Xor, y, Const(_, k))) => self.immediate(Xor, y, !k),
            _ => return None,
        })
    }

    /// Whether `narrow` may yet do the work that gives a value in fewer bits.
    fn is_computed(&self, operand: Operand) -> bool {
        !matches!(self.source(operand), Some(Op::Load(_))) || !self.is_near(operand)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, ty: Ty, x: Operand, y: Operand) -> Option<Operand> {
        let (left, right) = (self.fact(x), self.fact(y));
        Some(match (op, x, y) {
            (_, Const(_, a), Const(_, b)) => Const(ty, op.apply(ty, a, b)),
            (_, Const(..), _) if op.is_commutative() => self.operate(op, y, x),
            (And, ..) if x == y || left.maybe & !right.ones == 0 => x,
            (And, ..) if right.maybe & !left.ones == 0 => y,
            (Or, ..) if x == y || right.maybe & !left.ones == 0 => x,
            (Or, ..) if left.maybe & !right.ones == 0 => y,
            (Sub | Xor, ..) if x == y => Const(ty, 0),
            (Add, ..) if x == y => self.immediate(Shl, x, 1),
            (SShr, ..) if left.is_non_negative() => self.operate(UShr, x, y),
            (SDiv, ..) if left.is_non_negative() && right.is_non_negative() => self.operate(UDiv, x, y),
            (SRem, ..) if left.is_non_negative() && right.is_non_negative() => self.operate(URem, x, y),
            (URem, ..) if left.max < right.min => x,
            (Sub, Const(_, 0), _) => self.emit(ty, Op::Unary(Neg, y)),
            // Nothing is borrowed from a run of ones.
            (Sub, Const(_, k), _) if right.maybe & !k == 0 => self.immediate(Xor, y, k),
            (_, _, Const(_, k)) => return self.with_constant(op, ty, x, k),
            _ => return self.with_values(op, ty, x, y),
        })
    }

    fn with_constant(&mut self, op: BinaryOp, ty: Ty, x: Operand, k: u32) -> Option<Operand> {
        Some(match (op, k) {
            (Add | Sub | Xor | Shl | UShr | SShr, 0) | (Mul | UDiv | SDiv, 1) => x,
            // Without a carry, the high byte is left alone.
            (Add, _) if ty != Ty::I8 && self.fact(x).maybe & k == 0 && k < 256 => self.immediate(Or, x, k),
            (Sub, _) => self.immediate(Add, x, k.wrapping_neg()),
            (Xor, _) if k == ty.mask() => self.emit(ty, Op::Unary(Not, x)),
            (Mul | SDiv, _) if k == ty.mask() => self.emit(ty, Op::Unary(Neg, x)),
            (Mul, _) if k.is_power_of_two() => self.immediate(Shl, x, k.ilog2()),
            (UDiv, _) if k.is_power_of_two() => self.immediate(UShr, x, k.ilog2()),
            (URem, _) if k.is_power_of_two() => self.immediate(And, x, k - 1),
            (Shl | UShr, _) if k >= ty.bits() => Const(ty, 0),
            (SShr, _) if k >= ty.bits() => self.immediate(SShr, x, ty.bits() - 1),
            _ => return self.with_two_constants(op, ty, x, k),
        })
    }

    /// `(y inner j) op k`.
    fn with_two_constants(&mut self, op: BinaryOp, ty: Ty, x: Operand, k: u32) -> Option<Operand> {
        if let (Add | Xor, Some(Op::Binary(inner, y, Const(_, j)))) = (op, self.cheap_source(x))
            && inner == op
            && op.apply(ty, j, k) == 0
        {
            return Some(y);
        }
        let (inner, y, j) = match (op, self.sole_source(x)?) {
            (Xor, Op::Compare(cond, a, b)) if k == 1 => {
                return Some(self.emit(ty, Op::Compare(cond.negated(), a, b)));
            }
            (Xor, Op::Unary(Not, y)) => return Some(self.immediate(Xor, y, !k)),
            (Add, Op::Unary(Neg, y)) => return Some(self.operate(Sub, Const(ty, k), y)),
            (Add, Op::Binary(Sub, Const(_, j), y)) => {
                return Some(self.operate(Sub, Const(ty, Add.apply(ty, j, k)), y));
            }
            (_, Op::Binary(inner, y, Const(_, j))) => (inner, y, j),
            _ => return None,
        };
        Some(match (inner, op) {
            _ if inner == op && op.is_commutative() => self.immediate(op, y, op.apply(ty, j, k)),
            _ if inner == op && op.is_shift() => self.immediate(op, y, (j + k).min(ty.bits())),
            (Shl, Mul) => self.immediate(Mul, y, Shl.apply(ty, k, j)),
            (Mul, Shl) => self.immediate(Mul, y, Shl.apply(ty, j, k)),
            // Shifts cost by the bit, so two that undo each other give way to one and a mask.
            (Shl, UShr) | (UShr, Shl) if ty == Ty::I8 || (splits_bytes(j) && splits_bytes(k)) || j == k => {
                let shifted = self.immediate(if j > k { inner } else { op }, y, j.abs_diff(k));
                self.immediate(And, shifted, op.apply(ty, inner.apply(ty, ty.mask(), j), k))
            }
            // Bring a shift through a mask to another shift, and a mask through a shift to another mask.
            (And, Shl | UShr)
                if matches!(self.sole_source(y), Some(Op::Binary(Shl | UShr, _, Const(..)))) =>
            {
                let shifted = self.immediate(op, y, k);
                self.immediate(And, shifted, op.apply(ty, j, k))
            }
            _ => return None,
        })
    }

    /// The sum or difference of two widened bytes, if that is a widened byte too.
    fn byte_sum(&mut self, op: BinaryOp, x: Operand, y: Operand) -> Option<Operand> {
        let byte = |operand| match self.sole_source(operand)? {
            Op::Unary(Resize | SignExtend, byte) if self.function.type_of(byte) == Ty::I8 => Some(byte),
            _ => None,
        };
        let (a, b, sum) = (byte(x)?, byte(y)?, self.fact(x).binary(op, self.fact(y)));
        let widen =
            if sum.fits_unsigned(Ty::I8) { Resize } else { sum.fits_signed(Ty::I8).then_some(SignExtend)? };
        let narrow = self.operate(op, a, b);
        Some(self.emit(sum.ty, Op::Unary(widen, narrow)))
    }

    fn with_values(&mut self, op: BinaryOp, ty: Ty, x: Operand, y: Operand) -> Option<Operand> {
        match (op, self.cheap_source(x), self.cheap_source(y)) {
            (Sub, Some(Op::Binary(Add, a, b)), _) | (Xor, Some(Op::Binary(Xor, a, b)), _)
                if a == y || b == y =>
            {
                return Some(if a == y { b } else { a });
            }
            (Xor, _, Some(Op::Binary(Xor, a, b))) if a == x || b == x => {
                return Some(if a == x { b } else { a });
            }
            (Add, Some(Op::Binary(Sub, a, b)), _) if b == y => return Some(a),
            _ => {}
        }
        Some(match (op, x, self.sole_source(x), self.sole_source(y)) {
            (Add, _, _, Some(Op::Unary(Neg, b))) => self.operate(Sub, x, b),
            (Add, _, Some(Op::Unary(Neg, a)), _) => self.operate(Sub, y, a),
            (Sub, _, _, Some(Op::Unary(Neg, b))) => self.operate(Add, x, b),
            // No CPU here subtracts better than it adds.
            (Sub, _, Some(Op::Unary(Neg, a)), _) => {
                let sum = self.operate(Add, a, y);
                self.emit(ty, Op::Unary(Neg, sum))
            }
            // Two bytes that go into one wide sum are better added first.
            (Add | Sub, _, Some(Op::Binary(inner @ (Add | Sub), a, b)), _)
                if self.is_near(x)
                    && let Some(both) = self.byte_sum(if inner == op { Add } else { Sub }, b, y) =>
            {
                self.operate(inner, a, both)
            }
            (Sub, Const(_, k), _, Some(Op::Binary(Add, b, Const(_, j)))) => {
                self.operate(Sub, Const(ty, Sub.apply(ty, k, j)), b)
            }
            // Constants move outwards, where they meet others or become the offset of an element.
            (Add | Sub, _, Some(Op::Binary(Add, a, Const(_, k))), _) if self.is_near(x) => {
                let sum = self.operate(op, a, y);
                self.immediate(Add, sum, k)
            }
            (Add | Sub, _, _, Some(Op::Binary(Add, b, Const(_, k)))) if self.is_near(y) => {
                let sum = self.operate(op, x, b);
                self.immediate(op, sum, k)
            }
            _ => return None,
        })
    }
}
