//! What is known of one integer: some of its bits, an unsigned range and a signed range.
//!
//! The three views describe one set, their intersection. Each operation works out every view as
//! well as it simply can, and `tightened` then lets each view improve the others.

use crate::{BinaryOp, Cond, Ty, UnaryOp};

/// A set that holds every value the integer can have. It is empty in code that never runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    pub ty: Ty,
    /// Bits that may be 1. The others are known to be 0.
    pub maybe: u32,
    /// Bits that are known to be 1.
    pub ones: u32,
    pub min: u32,
    pub max: u32,
    pub signed_min: i32,
    pub signed_max: i32,
}

/// An inclusive range that has not yet been wrapped to a type.
type Wide = (i64, i64);

impl Fact {
    pub fn any(ty: Ty) -> Fact {
        let (signed_min, signed_max) = (ty.signed(ty.sign_bit()), (ty.sign_bit() - 1) as i32);
        Fact { ty, maybe: ty.mask(), ones: 0, min: 0, max: ty.mask(), signed_min, signed_max }
    }

    pub fn empty(ty: Ty) -> Fact {
        Fact {
            ty,
            maybe: 0,
            ones: ty.mask(),
            min: ty.mask(),
            max: 0,
            signed_min: i32::MAX,
            signed_max: i32::MIN,
        }
    }

    pub fn exactly(ty: Ty, bits: u32) -> Fact {
        let signed = ty.signed(bits);
        Fact { ty, maybe: bits, ones: bits, min: bits, max: bits, signed_min: signed, signed_max: signed }
    }

    pub fn between(ty: Ty, min: u32, max: u32) -> Fact {
        Fact { min, max, ..Fact::any(ty) }.tightened()
    }

    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub fn as_const(self) -> Option<u32> {
        (self.min == self.max).then_some(self.min)
    }

    /// Bits that are known to be 0.
    pub fn zeros(self) -> u32 {
        !self.maybe & self.ty.mask()
    }

    pub fn contains(self, bits: u32) -> bool {
        (self.min..=self.max).contains(&bits)
            && (self.signed_min..=self.signed_max).contains(&self.ty.signed(bits))
            && bits & !self.maybe == 0
            && !bits & self.ones == 0
    }

    pub fn is_non_negative(self) -> bool {
        self.signed_min >= 0
    }

    /// Cutting the value to the type and adding zeros gives it back.
    pub fn fits_unsigned(self, ty: Ty) -> bool {
        self.max <= ty.mask()
    }

    /// Cutting the value to the type and extending its sign gives it back.
    pub fn fits_signed(self, ty: Ty) -> bool {
        let any = Fact::any(ty);
        self.signed_min >= any.signed_min && self.signed_max <= any.signed_max
    }

    pub fn union(self, other: Fact) -> Fact {
        Fact {
            ty: self.ty,
            maybe: self.maybe | other.maybe,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            signed_min: self.signed_min.min(other.signed_min),
            signed_max: self.signed_max.max(other.signed_max),
        }
    }

    pub fn intersection(self, other: Fact) -> Fact {
        let both = Fact {
            ty: self.ty,
            maybe: self.maybe & other.maybe,
            ones: self.ones | other.ones,
            min: self.min.max(other.min),
            max: self.max.min(other.max),
            signed_min: self.signed_min.max(other.signed_min),
            signed_max: self.signed_max.min(other.signed_max),
        };
        if both == self { self } else { both.tightened() }
    }

    /// A superset of both, in which a bound that moved has jumped on to the next of the stops or to
    /// the end of the type. So a growing fact settles in a few steps.
    pub(super) fn widened(self, next: Fact, stops: &[u32]) -> Fact {
        let (ty, any, mut wide) = (self.ty, Fact::any(self.ty), self.union(next));
        if self.is_empty() || wide == self {
            return wide;
        }
        let ends = [0, ty.sign_bit() - 1, ty.sign_bit(), ty.mask()];
        let unsigned = || stops.iter().chain(&ends).map(|stop| stop & ty.mask());
        let signed = || unsigned().map(|stop| ty.signed(stop));
        if wide.min < self.min {
            wide.min = unsigned().filter(|&stop| stop <= wide.min).max().unwrap_or(any.min);
        }
        if wide.max > self.max {
            wide.max = unsigned().filter(|&stop| stop >= wide.max).min().unwrap_or(any.max);
        }
        if wide.signed_min < self.signed_min {
            wide.signed_min =
                signed().filter(|&stop| stop <= wide.signed_min).max().unwrap_or(any.signed_min);
        }
        if wide.signed_max > self.signed_max {
            wide.signed_max =
                signed().filter(|&stop| stop >= wide.signed_max).min().unwrap_or(any.signed_max);
        }
        // A count would spoil one more bit in each step, so give up all above the lowest spoilt one.
        let spoilt = (wide.maybe ^ self.maybe) | (wide.ones ^ self.ones);
        let lost = (spoilt | spoilt.wrapping_neg()) & ty.mask();
        Fact { maybe: wide.maybe | lost, ones: wide.ones & !lost, ..wide }.tightened().union(self).union(next)
    }

    fn tightened(mut self) -> Fact {
        let (ty, sign) = (self.ty, self.ty.sign_bit());
        let (mut min, mut max) = (self.min.max(self.ones), self.max.min(self.maybe));
        // Known low bits round the bounds inwards.
        let low = 1u32.unbounded_shl((self.maybe ^ self.ones).trailing_zeros()).wrapping_sub(1) & ty.mask();
        min = min.saturating_add(self.ones.wrapping_sub(min) & low);
        max = max.saturating_sub(max.wrapping_sub(self.ones) & low);
        // The set has a part without the sign bit, and a part with it. Both orders agree on each.
        let part = |start: u32, first: i32, last: i32| {
            let (first, last) = (self.signed_min.max(first), self.signed_max.min(last));
            let (from, to) = (min.max(first as u32 & ty.mask()), max.min(last as u32 & ty.mask()));
            let allowed = start & !self.maybe == 0 && !start & self.ones & sign == 0;
            (allowed && first <= last && from <= to).then_some((from, to))
        };
        let (positive, negative) = (part(0, 0, (sign - 1) as i32), part(sign, ty.signed(sign), -1));
        let (Some(lower), Some(upper)) = (positive.or(negative), negative.or(positive)) else {
            return Fact::empty(ty);
        };
        (self.min, self.max) = (lower.0, upper.1);
        (self.signed_min, self.signed_max) = (ty.signed(upper.0), ty.signed(lower.1));
        let varying = u32::MAX.unbounded_shr((self.min ^ self.max).leading_zeros());
        self.maybe &= self.min | varying;
        self.ones |= self.min & !varying;
        if self.ones & !self.maybe == 0 { self } else { Fact::empty(ty) }
    }

    fn unsigned(self) -> Wide {
        (self.min.into(), self.max.into())
    }

    fn signed(self) -> Wide {
        (self.signed_min.into(), self.signed_max.into())
    }

    /// The values of a range after wrapping.
    fn wrapping(ty: Ty, (from, to): Wide) -> Fact {
        let mut fact = Fact::any(ty);
        if to.saturating_sub(from) <= ty.mask().into() {
            let (from, to) = (from as u32 & ty.mask(), to as u32 & ty.mask());
            if from <= to {
                (fact.min, fact.max) = (from, to);
            }
            if ty.signed(from) <= ty.signed(to) {
                (fact.signed_min, fact.signed_max) = (ty.signed(from), ty.signed(to));
            }
        }
        fact
    }

    /// The values that lie in both ranges after wrapping, and have these bits.
    fn from_views(ty: Ty, first: Wide, second: Wide, maybe: u32, ones: u32) -> Fact {
        let (a, b) = (Fact::wrapping(ty, first), Fact::wrapping(ty, second));
        Fact {
            ty,
            maybe: maybe & ty.mask(),
            ones: ones & ty.mask(),
            min: a.min.max(b.min),
            max: a.max.min(b.max),
            signed_min: a.signed_min.max(b.signed_min),
            signed_max: a.signed_max.min(b.signed_max),
        }
        .tightened()
    }

    pub fn unary(self, op: UnaryOp, to: Ty) -> Fact {
        let extend = |bits| self.ty.signed(bits) as u32;
        match op {
            _ if self.is_empty() => Fact::empty(to),
            UnaryOp::Neg => Fact::exactly(to, 0).binary(BinaryOp::Sub, self),
            UnaryOp::Not => Fact::exactly(to, to.mask()).binary(BinaryOp::Sub, self),
            UnaryOp::Resize => {
                let second = if to <= self.ty { self.signed() } else { self.unsigned() };
                Fact::from_views(to, self.unsigned(), second, self.maybe, self.ones)
            }
            UnaryOp::SignExtend => {
                Fact::from_views(to, self.signed(), self.signed(), extend(self.maybe), extend(self.ones))
            }
        }
    }

    pub fn binary(self, op: BinaryOp, other: Fact) -> Fact {
        let (a, b, ty) = (self, other, self.ty);
        if a.is_empty() || b.is_empty() {
            return Fact::empty(ty);
        }
        if let (Some(left), Some(right)) = (a.as_const(), b.as_const()) {
            return Fact::exactly(ty, op.apply(ty, left, right));
        }
        let all = Fact::any(ty).unsigned();
        let range = |range: Wide| Fact::from_views(ty, range, range, !0, 0);
        let arithmetic = |apply: fn(i64, i64) -> i64, maybe, ones| {
            let (unsigned, signed) =
                (corners(a.unsigned(), b.unsigned(), apply), corners(a.signed(), b.signed(), apply));
            Fact::from_views(ty, unsigned, signed, maybe, ones)
        };
        match op {
            BinaryOp::Add => {
                let (maybe, ones) = add_bits((a.maybe, a.ones), (b.maybe, b.ones), 0);
                arithmetic(|a, b| a + b, maybe, ones)
            }
            BinaryOp::Sub => {
                let (maybe, ones) = add_bits((a.maybe, a.ones), (!b.ones, !b.maybe), 1);
                arithmetic(|a, b| a - b, maybe, ones)
            }
            BinaryOp::Mul => {
                let maybe = u32::MAX.unbounded_shl(a.maybe.trailing_zeros() + b.maybe.trailing_zeros());
                arithmetic(i64::saturating_mul, maybe, 0)
            }
            BinaryOp::UDiv if b.min > 0 => range(corners(a.unsigned(), b.unsigned(), |a, b| a / b)),
            BinaryOp::SDiv if b.signed_min > 0 => range(corners(a.signed(), b.signed(), |a, b| a / b)),
            BinaryOp::UDiv | BinaryOp::SDiv => Fact::any(ty),
            BinaryOp::URem => range((0, if b.min > 0 { a.max.min(b.max - 1) } else { a.max }.into())),
            BinaryOp::SRem => {
                let limit = if b.signed_min > 0 { b.signed().1 - 1 } else { i64::MAX };
                range((a.signed().0.clamp(-limit, 0), a.signed().1.clamp(0, limit)))
            }
            BinaryOp::And => {
                Fact::from_views(ty, (0, a.max.min(b.max).into()), all, a.maybe & b.maybe, a.ones & b.ones)
            }
            BinaryOp::Or => {
                let range = (a.min.max(b.min).into(), all.1.min(a.unsigned().1 + b.unsigned().1));
                Fact::from_views(ty, range, all, a.maybe | b.maybe, a.ones | b.ones)
            }
            BinaryOp::Xor => {
                let (unknown, bits) = ((a.maybe ^ a.ones) | (b.maybe ^ b.ones), a.ones ^ b.ones);
                Fact::from_views(ty, all, all, bits | unknown, bits & !unknown)
            }
            BinaryOp::Shl | BinaryOp::UShr | BinaryOp::SShr => (b.min.min(ty.bits())..=b.max.min(ty.bits()))
                .fold(Fact::empty(ty), |all, count| all.union(a.shifted(op, count))),
        }
    }

    fn shifted(self, op: BinaryOp, count: u32) -> Fact {
        let ty = self.ty;
        let left = |(from, to): Wide| (from << count.min(31), to << count.min(31));
        let right = |(from, to): Wide| (from >> count, to >> count);
        let (first, second) = match op {
            BinaryOp::Shl if count == ty.bits() => ((0, 0), (0, 0)),
            BinaryOp::Shl => (left(self.unsigned()), left(self.signed())),
            BinaryOp::UShr => (right(self.unsigned()), right(self.unsigned())),
            _ => (right(self.signed()), right(self.signed())),
        };
        Fact::from_views(ty, first, second, op.apply(ty, self.maybe, count), op.apply(ty, self.ones, count))
    }

    /// What is left of the set where `self cond other` holds.
    pub fn assuming(self, cond: Cond, other: Fact) -> Fact {
        let any = Fact::any(self.ty);
        let allowed = match cond {
            _ if other.is_empty() => None,
            Cond::Eq => Some(other),
            Cond::Ne => return other.as_const().map_or(self, |bits| self.without(bits)),
            Cond::ULt => other.max.checked_sub(1).map(|max| Fact { max, ..any }),
            Cond::ULe => Some(Fact { max: other.max, ..any }),
            Cond::UGt => other.min.checked_add(1).map(|min| Fact { min, ..any }),
            Cond::UGe => Some(Fact { min: other.min, ..any }),
            Cond::SLt => other.signed_max.checked_sub(1).map(|signed_max| Fact { signed_max, ..any }),
            Cond::SLe => Some(Fact { signed_max: other.signed_max, ..any }),
            Cond::SGt => other.signed_min.checked_add(1).map(|signed_min| Fact { signed_min, ..any }),
            Cond::SGe => Some(Fact { signed_min: other.signed_min, ..any }),
        };
        allowed.map_or(Fact::empty(self.ty), |allowed| self.intersection(allowed))
    }

    fn without(mut self, bits: u32) -> Fact {
        if !self.contains(bits) {
            return self;
        }
        if self.as_const().is_some() {
            return Fact::empty(self.ty);
        }
        let signed = self.ty.signed(bits);
        self.min = self.min.saturating_add((self.min == bits).into());
        self.max = self.max.saturating_sub((self.max == bits).into());
        self.signed_min = self.signed_min.saturating_add((self.signed_min == signed).into());
        self.signed_max = self.signed_max.saturating_sub((self.signed_max == signed).into());
        self.tightened()
    }

    /// The outcome of `self cond other`, if it is always the same.
    pub fn decide(self, cond: Cond, other: Fact) -> Option<bool> {
        let never = |cond| self.assuming(cond, other).is_empty();
        if never(cond) { Some(false) } else { never(cond.negated()).then_some(true) }
    }
}

/// The range of an operation that is monotonic in each operand.
fn corners(a: Wide, b: Wide, apply: fn(i64, i64) -> i64) -> Wide {
    let all = [apply(a.0, b.0), apply(a.0, b.1), apply(a.1, b.0), apply(a.1, b.1)];
    let range = all.iter().fold((i64::MAX, i64::MIN), |(min, max), &each| (min.min(each), max.max(each)));
    if range.1 == i64::MAX { (0, i64::MAX) } else { range }
}

/// The `(maybe, ones)` of a sum. A carry is known where the least and the greatest sum agree on it.
fn add_bits(a: (u32, u32), b: (u32, u32), carry: u32) -> (u32, u32) {
    let greatest = a.0.wrapping_add(b.0).wrapping_add(carry);
    let least = a.1.wrapping_add(b.1).wrapping_add(carry);
    let unknown = (a.0 ^ a.1) | (b.0 ^ b.1) | (greatest ^ least);
    (least | unknown, least & !unknown)
}
