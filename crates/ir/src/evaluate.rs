//! What each operation gives for constants: the one definition of arithmetic.

use crate::{BinaryOp, Cond, Ty, UnaryOp};

impl Ty {
    pub fn sign_bit(self) -> u32 {
        1 << (self.bits() - 1)
    }

    /// The bits, read as two's complement.
    #[inline]
    pub fn signed(self, bits: u32) -> i32 {
        let spare = 32 - self.bits();
        (bits << spare) as i32 >> spare
    }
}

impl UnaryOp {
    #[inline]
    pub fn apply(self, from: Ty, to: Ty, operand: u32) -> u32 {
        let result = match self {
            UnaryOp::Neg => operand.wrapping_neg(),
            UnaryOp::Not => !operand,
            UnaryOp::Resize => operand,
            UnaryOp::SignExtend => from.signed(operand) as u32,
        };
        result & to.mask()
    }
}

impl BinaryOp {
    #[inline]
    pub fn apply(self, ty: Ty, left: u32, right: u32) -> u32 {
        let result = match self {
            BinaryOp::Add => left.wrapping_add(right),
            BinaryOp::Sub => left.wrapping_sub(right),
            BinaryOp::Mul => left.wrapping_mul(right),
            BinaryOp::UDiv | BinaryOp::SDiv if right == 0 => u32::MAX,
            BinaryOp::URem | BinaryOp::SRem if right == 0 => left,
            BinaryOp::UDiv => left / right,
            BinaryOp::SDiv => ty.signed(left).wrapping_div(ty.signed(right)) as u32,
            BinaryOp::URem => left % right,
            BinaryOp::SRem => ty.signed(left).wrapping_rem(ty.signed(right)) as u32,
            BinaryOp::And => left & right,
            BinaryOp::Or => left | right,
            BinaryOp::Xor => left ^ right,
            BinaryOp::Shl => left.unbounded_shl(right),
            BinaryOp::UShr => left.unbounded_shr(right),
            BinaryOp::SShr => ty.signed(left).unbounded_shr(right) as u32,
        };
        result & ty.mask()
    }

    /// These are associative too.
    pub fn is_commutative(self) -> bool {
        matches!(self, BinaryOp::Add | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::UShr | BinaryOp::SShr)
    }
}

impl Cond {
    #[inline]
    pub fn holds(self, ty: Ty, left: u32, right: u32) -> bool {
        match self {
            Cond::Eq => left == right,
            Cond::Ne => left != right,
            Cond::ULt => left < right,
            Cond::ULe => left <= right,
            Cond::UGt => left > right,
            Cond::UGe => left >= right,
            Cond::SLt => ty.signed(left) < ty.signed(right),
            Cond::SLe => ty.signed(left) <= ty.signed(right),
            Cond::SGt => ty.signed(left) > ty.signed(right),
            Cond::SGe => ty.signed(left) >= ty.signed(right),
        }
    }

    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Cond {
        match self {
            Cond::Eq => Cond::Ne,
            Cond::Ne => Cond::Eq,
            Cond::ULt => Cond::UGe,
            Cond::ULe => Cond::UGt,
            Cond::UGt => Cond::ULe,
            Cond::UGe => Cond::ULt,
            Cond::SLt => Cond::SGe,
            Cond::SLe => Cond::SGt,
            Cond::SGt => Cond::SLe,
            Cond::SGe => Cond::SLt,
        }
    }

    /// The same test, for exchanged operands.
    pub fn swapped(self) -> Cond {
        match self {
            Cond::Eq | Cond::Ne => self,
            Cond::ULt => Cond::UGt,
            Cond::ULe => Cond::UGe,
            Cond::UGt => Cond::ULt,
            Cond::UGe => Cond::ULe,
            Cond::SLt => Cond::SGt,
            Cond::SLe => Cond::SGe,
            Cond::SGt => Cond::SLt,
            Cond::SGe => Cond::SLe,
        }
    }

    /// The same order, for unsigned operands.
    pub fn unsigned(self) -> Cond {
        match self {
            Cond::SLt => Cond::ULt,
            Cond::SLe => Cond::ULe,
            Cond::SGt => Cond::UGt,
            Cond::SGe => Cond::UGe,
            _ => self,
        }
    }

    pub fn is_signed(self) -> bool {
        self != self.unsigned()
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Cond::Eq | Cond::Ne)
    }
}
