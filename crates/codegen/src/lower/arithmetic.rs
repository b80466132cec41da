//! Arithmetic on lists of bytes. Constant bytes are folded as they appear.

use ply8_ir::{BinaryOp, UnaryOp};

use super::function::{Lowering, constant_bytes, constant_of};
use crate::mir::{Alu, Bytes, Exit, Op, Place, Shift, Src, Test};

impl Lowering<'_> {
    pub fn unary(&mut self, op: UnaryOp, mut value: Bytes<Src>, width: usize) -> Bytes<Src> {
        match op {
            UnaryOp::Neg => self.sum(Alu::Sub, &constant_bytes(0, width), &value),
            UnaryOp::Not => {
                // A sum ends with its high byte and begins with its low one, so this order suits both.
                value
                    .iter_mut()
                    .rev()
                    .for_each(|byte| *byte = self.byte_op(Alu::Xor, *byte, Src::Const(0xff)));
                value
            }
            UnaryOp::Resize => {
                value.resize(width, Src::Const(0));
                value
            }
            UnaryOp::SignExtend if value.len() == width => value,
            UnaryOp::SignExtend => {
                let word = [value[0], self.byte_shift(Shift::Signed, value[0], 7)];
                self.widened.extend(word[0].var().map(|_| word));
                word.into()
            }
        }
    }

    pub fn binary(&mut self, op: BinaryOp, left: &[Src], right: &[Src]) -> Bytes<Src> {
        let mut bitwise =
            |alu| left.iter().zip(right).map(|(&left, &right)| self.byte_op(alu, left, right)).collect();
        let count = || right[0].constant().expect("legalising leaves only constant shifts");
        match op {
            BinaryOp::And => bitwise(Alu::And),
            BinaryOp::Or => bitwise(Alu::Or),
            BinaryOp::Xor => bitwise(Alu::Xor),
            BinaryOp::Add => self.sum(Alu::Add, left, right),
            BinaryOp::Sub => self.sum(Alu::Sub, left, right),
            BinaryOp::Shl => self.shift(Shift::Left, left, count()),
            BinaryOp::UShr => self.shift(Shift::Right, left, count()),
            BinaryOp::SShr => self.shift(Shift::Signed, left, count()),
            _ => unreachable!("legalising removes {op:?}"),
        }
    }

    pub fn byte_op(&mut self, alu: Alu, left: Src, right: Src) -> Src {
        match (alu, left, right) {
            (_, Src::Const(left), Src::Const(right)) => Src::Const(alu.apply(left, right)),
            (_, Src::Const(_), _) if alu.commutes() => self.byte_op(alu, right, left),
            (Alu::Sub, _, Src::Const(value)) => {
                self.byte_op(Alu::Add, left, Src::Const(value.wrapping_neg()))
            }
            (Alu::Add | Alu::Or | Alu::Xor, _, Src::Const(0)) | (Alu::And, _, Src::Const(0xff)) => left,
            (Alu::And, _, Src::Const(0)) | (Alu::Or, _, Src::Const(0xff)) => right,
            (Alu::And | Alu::Or, ..) if left == right => left,
            (Alu::Xor | Alu::Sub, ..) if left == right => Src::Const(0),
            (Alu::Add, ..) if left == right => self.byte_shift(Shift::Left, left, 1),
            _ => {
                let dst = self.fresh(1)[0];
                self.push(Op::binary(alu, Place::Var(dst), left, right));
                Src::Var(dst)
            }
        }
    }

    fn sum(&mut self, alu: Alu, left: &[Src], right: &[Src]) -> Bytes<Src> {
        let no_carry =
            left.len() == 1 || right[0] == Src::Const(0) || alu == Alu::Add && left[0] == Src::Const(0);
        if no_carry {
            return left.iter().zip(right).map(|(&left, &right)| self.byte_op(alu, left, right)).collect();
        }
        let constants = |bytes: &[Src]| bytes.iter().filter(|src| src.constant().is_some()).count();
        let is_signed_byte = |word: &[Src]| {
            self.backend.facts().pairs.is_empty() && self.widened.iter().any(|widened| widened == word)
        };
        match (alu, constant_of(right)) {
            (Alu::Add, _) if is_signed_byte(right) && left[1].var().is_some() => {
                self.add_signed_byte(left, right[0])
            }
            (Alu::Add, _) if is_signed_byte(left) && right[1].var().is_some() => {
                self.add_signed_byte(right, left[0])
            }
            (Alu::Sub, Some(value)) => self.sum(Alu::Add, left, &constant_bytes(value.wrapping_neg(), 2)),
            (Alu::Sub, _) if !self.backend.facts().subtracts => match constant_of(left) {
                Some(value) => {
                    let negated = self.unary(UnaryOp::Not, right.into(), 2);
                    self.sum(Alu::Add, &negated, &constant_bytes(value + 1, 2))
                }
                None => {
                    let negated = self.unary(UnaryOp::Not, left.into(), 2);
                    let sum = self.sum(Alu::Add, &negated, right);
                    self.unary(UnaryOp::Not, sum, 2)
                }
            },
            (Alu::Add, _) if constants(left) > constants(right) => self.sum(alu, right, left),
            (Alu::Add, _) if left == right && self.backend.facts().shifts_words => {
                self.shift(Shift::Left, left, 1)
            }
            _ => {
                let dst = self.fresh(2);
                let places = dst.iter().copied().map(Place::Var).collect();
                self.push(Op::Binary { alu, dst: places, left: left.into(), right: right.into() });
                dst.into_iter().map(Src::Var).collect()
            }
        }
    }

    /// Without word registers, a branch on the sign is cheaper than making a high byte of it.
    fn add_signed_byte(&mut self, word: &[Src], byte: Src) -> Bytes<Src> {
        let high = self.fresh(1)[0];
        self.assign(&[high], &word[1..]);
        let (negative, rest) = (self.new_block(), self.new_block());
        self.branch(Test::Negative(byte), negative, rest);
        self.current = negative;
        self.push(Op::binary(Alu::Add, Place::Var(high), Src::Var(high), Src::Const(0xff)));
        self.finish(Exit::Jump(rest));
        self.current = rest;
        self.sum(Alu::Add, &[word[0], Src::Var(high)], &[byte, Src::Const(0)])
    }

    fn byte_shift(&mut self, shift: Shift, src: Src, count: u8) -> Src {
        match (shift, src) {
            _ if count == 0 => src,
            (Shift::Left, Src::Const(value)) => Src::Const(value << count),
            (Shift::Right, Src::Const(value)) => Src::Const(value >> count),
            (Shift::Signed, Src::Const(value)) => Src::Const((value as i8 >> count) as u8),
            _ => self.whole_shift(shift, &[src], count)[0],
        }
    }

    fn whole_shift(&mut self, shift: Shift, src: &[Src], count: u8) -> Bytes<Src> {
        let dst = self.fresh(src.len());
        self.push(Op::Shift { shift, dst: dst.clone(), src: src.into(), count });
        dst.into_iter().map(Src::Var).collect()
    }

    fn shift(&mut self, shift: Shift, value: &[Src], count: u8) -> Bytes<Src> {
        let &[low, high] = value else {
            return [self.byte_shift(shift, value[0], count)].into_iter().collect();
        };
        let left = shift == Shift::Left;
        if count == 0 {
            return value.into();
        }
        if count >= 8 {
            let moved = self.byte_shift(shift, if left { low } else { high }, count - 8);
            let filling =
                if shift == Shift::Signed { self.byte_shift(shift, high, 7) } else { Src::Const(0) };
            return if left { [filling, moved] } else { [moved, filling] }.into();
        }
        let shifts_words = self.backend.facts().shifts_words;
        if left && count == 1 && !shifts_words {
            return self.sum(Alu::Add, value, value);
        }
        let half_known = if left {
            low.constant().is_some() || high.constant().is_some() && count > 2
        } else {
            high.constant().is_some()
        };
        if shifts_words && count < 6 && !half_known {
            return self.whole_shift(shift, value, count);
        }
        // The two parts of the mixed byte have no bit in common, so any of or, xor and add joins them.
        if left {
            let (crossing, staying) =
                (self.byte_shift(Shift::Right, low, 8 - count), self.byte_shift(shift, high, count));
            let high = self.byte_op(Alu::Xor, staying, crossing);
            [self.byte_shift(shift, low, count), high].into()
        } else {
            let (crossing, staying) =
                (self.byte_shift(Shift::Left, high, 8 - count), self.byte_shift(Shift::Right, low, count));
            [self.byte_op(Alu::Xor, staying, crossing), self.byte_shift(shift, high, count)].into()
        }
    }
}
