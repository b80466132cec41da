//! What a back end can do by itself.

use crate::{BinaryOp, Ty};

/// The operations on `I8` and `I16` that a CPU has instructions for. Legalising replaces the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Legality {
    pub multiplies: bool,
    /// Unsigned, with a remainder.
    pub divides: bool,
    pub shifts_by_variable: bool,
}

impl Legality {
    /// Sums, logic and shifts by a constant, which every CPU has.
    pub const BASIC: Legality = Legality { multiplies: false, divides: false, shifts_by_variable: false };

    /// Whether the operation is legal with any operands.
    pub fn allows(self, op: BinaryOp, ty: Ty) -> bool {
        ty != Ty::I32
            && match op {
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => true,
                BinaryOp::Mul => self.multiplies,
                BinaryOp::UDiv | BinaryOp::URem => self.divides,
                BinaryOp::SDiv | BinaryOp::SRem => false,
                BinaryOp::Shl | BinaryOp::UShr | BinaryOp::SShr => self.shifts_by_variable,
            }
    }
}
