//! Pure expressions over bit vectors of up to 32 bits, and a notation for building them.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Sub};

/// The number that a [`Builder`] has given to a value.
pub type Id = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Constant(u32),
    /// As many bits as the result has, from bit `low` upwards.
    Extract {
        from: Id,
        low: u8,
    },
    Concat {
        low: Id,
        high: Id,
    },
    /// The operands have one width. So has the result, unless it is a comparison's single bit.
    Binary(Operator, Id, Id),
    Select {
        condition: Id,
        then: Id,
        otherwise: Id,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Equal,
    /// Unsigned.
    Below,
    ShiftLeft,
    ShiftRight {
        signed: bool,
    },
    Mul,
    Quotient {
        signed: bool,
    },
    Remainder {
        signed: bool,
    },
}

/// The number with this many low bits set.
pub fn ones(bits: u8) -> u32 {
    u32::MAX >> (32 - bits)
}

impl Expr {
    pub fn operands(self) -> impl Iterator<Item = Id> {
        let all = match self {
            Expr::Constant(_) => [None; 3],
            Expr::Extract { from, .. } => [Some(from), None, None],
            Expr::Concat { low: one, high: other } | Expr::Binary(_, one, other) => {
                [Some(one), Some(other), None]
            }
            Expr::Select { condition, then, otherwise } => [condition, then, otherwise].map(Some),
        };
        all.into_iter().flatten()
    }

    pub fn map(self, map: impl Fn(Id) -> Id) -> Expr {
        match self {
            Expr::Constant(_) => self,
            Expr::Extract { from, low } => Expr::Extract { from: map(from), low },
            Expr::Concat { low, high } => Expr::Concat { low: map(low), high: map(high) },
            Expr::Binary(operator, left, right) => Expr::Binary(operator, map(left), map(right)),
            Expr::Select { condition, then, otherwise } => {
                Expr::Select { condition: map(condition), then: map(then), otherwise: map(otherwise) }
            }
        }
    }

    /// The result, of `bits` bits. `operand` gives a value and its width, or `None` if it is not known.
    pub fn evaluate(self, bits: u8, operand: impl Fn(Id) -> Option<(u32, u8)>) -> Option<u32> {
        let value = match self {
            Expr::Constant(value) => value,
            Expr::Extract { from, low } => operand(from)?.0 >> low,
            Expr::Concat { low, high } => {
                let (low, width) = operand(low)?;
                operand(high)?.0 << width | low
            }
            Expr::Binary(operator, left, right) => {
                let (left, width) = operand(left)?;
                operator.apply(left, operand(right)?.0, width)?
            }
            Expr::Select { condition, then, otherwise } => {
                operand(if operand(condition)?.0 == 1 { then } else { otherwise })?.0
            }
        };
        Some(value & ones(bits))
    }
}

impl Operator {
    pub fn commutes(self) -> bool {
        use Operator::*;
        matches!(self, Add | And | Or | Xor | Equal | Mul)
    }

    fn apply(self, left: u32, right: u32, bits: u8) -> Option<u32> {
        let widen = |value: u32, signed: bool| match signed {
            true => i64::from((value << (32 - bits)).cast_signed() >> (32 - bits)),
            false => i64::from(value),
        };
        Some(match self {
            Operator::Add => left.wrapping_add(right),
            Operator::Sub => left.wrapping_sub(right),
            Operator::And => left & right,
            Operator::Or => left | right,
            Operator::Xor => left ^ right,
            Operator::Equal => (left == right).into(),
            Operator::Below => (left < right).into(),
            Operator::ShiftLeft => left.unbounded_shl(right),
            Operator::ShiftRight { signed } => widen(left, signed).unbounded_shr(right) as u32,
            Operator::Mul => left.wrapping_mul(right),
            Operator::Quotient { signed } => widen(left, signed).checked_div(widen(right, signed))? as u32,
            Operator::Remainder { signed } => widen(left, signed).checked_rem(widen(right, signed))? as u32,
        })
    }
}

/// Keeps expressions, and numbers them.
pub trait Builder {
    fn build(&self, bits: u8, expr: Expr) -> Id;
}

/// An expression that more can be built on.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub builder: &'a dyn Builder,
    pub id: Id,
    pub bits: u8,
}

/// The same expression; two that differ may still be equal in value.
impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// A value, or a number that takes the width of the value that it meets.
pub trait Operand<'a> {
    fn like(self, other: Value<'a>) -> Value<'a>;
}

impl<'a> Operand<'a> for Value<'a> {
    fn like(self, other: Value<'a>) -> Value<'a> {
        debug_assert_eq!(self.bits, other.bits);
        self
    }
}

impl<'a> Operand<'a> for u32 {
    fn like(self, other: Value<'a>) -> Value<'a> {
        Value::constant(other.builder, other.bits, self)
    }
}

impl<'a> Value<'a> {
    pub fn constant(builder: &'a dyn Builder, bits: u8, value: u32) -> Self {
        Value { builder, id: builder.build(bits, Expr::Constant(value & ones(bits))), bits }
    }

    fn then(self, bits: u8, expr: Expr) -> Self {
        Value { id: self.builder.build(bits, expr), bits, ..self }
    }

    pub fn extract(self, low: u8, bits: u8) -> Self {
        debug_assert!(low + bits <= self.bits);
        if bits == self.bits { self } else { self.then(bits, Expr::Extract { from: self.id, low }) }
    }

    pub fn bit(self, number: u8) -> Self {
        self.extract(number, 1)
    }

    pub fn sign(self) -> Self {
        self.bit(self.bits - 1)
    }

    /// Low first.
    pub fn bytes(self) -> impl DoubleEndedIterator<Item = Self> {
        (0..self.bits / 8).map(move |byte| self.extract(8 * byte, 8))
    }

    /// This value, with `high` above it.
    pub fn concat(self, high: Self) -> Self {
        self.then(self.bits + high.bits, Expr::Concat { low: self.id, high: high.id })
    }

    /// The low bits, or the value with zeros above it.
    pub fn resize(self, bits: u8) -> Self {
        self.extend(bits, false)
    }

    /// The low bits, or the value with zeros or copies of its sign above it.
    pub fn extend(self, bits: u8, signed: bool) -> Self {
        if bits <= self.bits {
            return self.extract(0, bits);
        }
        let zeros = Value::constant(self.builder, bits - self.bits, 0);
        self.concat(if signed { self.sign().select(!zeros, zeros) } else { zeros })
    }

    pub fn shift_left(self, count: u8) -> Self {
        match count {
            0 => self,
            _ if count >= self.bits => 0.like(self),
            _ => Value::constant(self.builder, count, 0).concat(self.extract(0, self.bits - count)),
        }
    }

    pub fn shift_right(self, count: u8, signed: bool) -> Self {
        if count >= self.bits && !signed {
            return 0.like(self);
        }
        let count = count.min(self.bits - 1);
        self.extract(count, self.bits - count).extend(self.bits, signed)
    }

    pub fn binary(self, operator: Operator, right: impl Operand<'a>) -> Self {
        let bits = if matches!(operator, Operator::Equal | Operator::Below) { 1 } else { self.bits };
        self.then(bits, Expr::Binary(operator, self.id, right.like(self).id))
    }

    pub fn equals(self, right: impl Operand<'a>) -> Self {
        self.binary(Operator::Equal, right)
    }

    pub fn below(self, right: impl Operand<'a>) -> Self {
        self.binary(Operator::Below, right)
    }

    /// Signed.
    pub fn less(self, right: Self) -> Self {
        let sign: u32 = 1 << (self.bits - 1);
        (self ^ sign).below(right ^ sign)
    }

    /// `then` if this bit is set.
    pub fn select(self, then: Self, otherwise: impl Operand<'a>) -> Self {
        self.then(
            then.bits,
            Expr::Select { condition: self.id, then: then.id, otherwise: otherwise.like(then).id },
        )
    }

    /// Whether an even number of the low eight bits are set.
    pub fn even_parity(self) -> Self {
        ![4, 2, 1].into_iter().fold(self, |value, half| value.extract(0, half) ^ value.extract(half, half))
    }

    /// Adds `right` and the bit `carry`.
    pub fn sum(self, right: Self, carry: Option<Self>) -> Arithmetic<'a> {
        let (result, carry) = match carry {
            None => (self + right, (!self).below(right)),
            Some(carry) => (
                self + right + carry.resize(self.bits),
                carry.select(!right.below(!self), (!self).below(right)),
            ),
        };
        Arithmetic { result, carry, overflow: self.sign() ^ right.sign() ^ result.sign() ^ carry }
    }

    /// Subtracts `right` and the bit `borrow`. The carry is the borrow.
    pub fn difference(self, right: Self, borrow: Option<Self>) -> Arithmetic<'a> {
        let (result, carry) = match borrow {
            None => (self - right, self.below(right)),
            Some(borrow) => (
                self - right - borrow.resize(self.bits),
                borrow.select(!right.below(self), self.below(right)),
            ),
        };
        Arithmetic { result, carry, overflow: self.sign() ^ right.sign() ^ result.sign() ^ carry }
    }

    /// Moves by one bit, with `fill` coming in. Gives the bit that falls out too.
    pub fn shift_in(self, left: bool, fill: Self) -> (Self, Self) {
        match left {
            true => (fill.concat(self.extract(0, self.bits - 1)), self.sign()),
            false => (self.extract(1, self.bits - 1).concat(fill), self.bit(0)),
        }
    }
}

pub struct Arithmetic<'a> {
    pub result: Value<'a>,
    pub carry: Value<'a>,
    pub overflow: Value<'a>,
}

macro_rules! operators {
    ($($trait:ident $method:ident $operator:ident),*) => {$(
        impl<'a, T: Operand<'a>> $trait<T> for Value<'a> {
            type Output = Self;

            fn $method(self, right: T) -> Self {
                self.binary(Operator::$operator, right)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ u32::MAX
    }
}
