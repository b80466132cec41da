//! Operations and their operands.

use crate::{FunctionId, ObjectId, Value};

/// A width. Signedness belongs to operations; a truth value is an `I8` that is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ty {
    I8,
    I16,
    I32,
}

impl Ty {
    pub fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes()
    }

    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operand {
    Value(Value),
    /// Bits above the type's width are zero.
    Const(Ty, u32),
}

/// Element number `index + offset` of an object. The index is an unsigned `I8` or `I16`, and the
/// sum does not wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    pub object: ObjectId,
    pub index: Operand,
    pub offset: i32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Unary(UnaryOp, Operand),
    Binary(BinaryOp, Operand, Operand),
    Compare(Cond, Operand, Operand),
    Load(Element),
    Store(Element, Operand),
    /// What the object holds is never read again, so its bytes are free until the next store.
    Forget(ObjectId),
    /// The address of a pinned object, as an `I16`.
    AddressOf(ObjectId),
    Call(FunctionId, Vec<Operand>),
    /// The program promises that the comparison holds. The interpreter stops if it does not.
    Check(Fault, Cond, Operand, Operand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
    /// Changes the width to that of the result: cuts off high bits, or adds zeros.
    Resize,
    /// Widens to the width of the result with copies of the sign.
    SignExtend,
}

/// Both operands have the result's type, but a shift count is an unsigned `I8`.
///
/// Everything wraps. A shift by the width or more leaves zero, or copies of the sign. Dividing by
/// zero gives all ones, and leaves the dividend as the remainder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    UShr,
    SShr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    ULt,
    ULe,
    UGt,
    UGe,
    SLt,
    SLe,
    SGt,
    SGe,
}

/// The promise that a failed [`Op::Check`] has broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    Index,
    EnumValue,
    Assertion,
}
