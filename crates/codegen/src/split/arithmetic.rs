//! Arithmetic on lists of bytes. Constant bytes are folded as they appear.

use super::{Splitter, constant_bytes, constant_of};
use crate::mir::{Alu, Exit, Op, Parts, Place, Shift, Src, Test};

impl Splitter<'_> {
    pub fn binary(&mut self, alu: Alu, left: &[Src], right: &[Src]) -> Parts<Src> {
        match alu {
            Alu::Add | Alu::Sub => self.sum(alu, left, right),
            Alu::Xor if right.iter().all(|&byte| byte == Src::Const(0xff)) => self.complement(left.into()),
            Alu::And | Alu::Or | Alu::Xor => self.bytewise(alu, left, right),
        }
    }

    fn bytewise(&mut self, alu: Alu, left: &[Src], right: &[Src]) -> Parts<Src> {
        left.iter().zip(right).map(|(&left, &right)| self.byte_op(alu, left, right)).collect()
    }

    /// A sum ends with its high byte and begins with its low one, so the high byte goes first here.
    fn complement(&mut self, mut value: Parts<Src>) -> Parts<Src> {
        value.iter_mut().rev().for_each(|byte| *byte = self.byte_op(Alu::Xor, *byte, Src::Const(0xff)));
        value
    }

    pub fn sign_extend(&mut self, byte: Src) -> Parts<Src> {
        let word = [byte, self.byte_shift(Shift::Signed, byte, 7)];
        self.extended.extend(byte.var().map(|_| word));
        word.into()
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
                self.out.push(Op::binary(alu, Place::Var(dst), left, right));
                Src::Var(dst)
            }
        }
    }

    fn sum(&mut self, alu: Alu, left: &[Src], right: &[Src]) -> Parts<Src> {
        let no_carry =
            left.len() == 1 || right[0] == Src::Const(0) || alu == Alu::Add && left[0] == Src::Const(0);
        if no_carry {
            return self.bytewise(alu, left, right);
        }
        let constants = |bytes: &[Src]| bytes.iter().filter(|src| src.constant().is_some()).count();
        let is_signed_byte = |word: &[Src]| self.facts.pairs.is_empty() && self.extended.contains(word);
        match (alu, constant_of(right)) {
            (Alu::Add, _) if is_signed_byte(right) && left[1].var().is_some() => {
                self.add_signed_byte(left, right[0])
            }
            (Alu::Add, _) if is_signed_byte(left) && right[1].var().is_some() => {
                self.add_signed_byte(right, left[0])
            }
            (Alu::Sub, Some(value)) => self.sum(Alu::Add, left, &constant_bytes(value.wrapping_neg(), 2)),
            (Alu::Sub, _) if !self.facts.subtracts => match constant_of(left) {
                Some(value) => {
                    let negated = self.complement(right.into());
                    self.sum(Alu::Add, &negated, &constant_bytes(value + 1, 2))
                }
                None => {
                    let negated = self.complement(left.into());
                    let sum = self.sum(Alu::Add, &negated, right);
                    self.complement(sum)
                }
            },
            (Alu::Add, _) if constants(left) > constants(right) => self.sum(alu, right, left),
            (Alu::Add, _) if left == right && self.facts.shifts_words => self.shift(Shift::Left, left, 1),
            _ => {
                let dst = self.fresh(2);
                let places = dst.iter().copied().map(Place::Var).collect();
                self.out.push(Op::Binary { alu, dst: places, left: left.into(), right: right.into() });
                dst.into_iter().map(Src::Var).collect()
            }
        }
    }

    /// Without word registers, a branch on the sign is cheaper than making a high byte of it.
    fn add_signed_byte(&mut self, word: &[Src], byte: Src) -> Parts<Src> {
        let high = self.fresh(1)[0];
        self.assign(&[high], &word[1..]);
        let (negative, rest) = (self.out.new_block(), self.out.new_block());
        self.out.branch(Test::Negative(byte), negative, rest);
        self.out.current = negative;
        self.out.push(Op::binary(Alu::Add, Place::Var(high), Src::Var(high), Src::Const(0xff)));
        self.out.finish(Exit::Jump(rest));
        self.out.current = rest;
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

    fn whole_shift(&mut self, shift: Shift, src: &[Src], count: u8) -> Parts<Src> {
        let dst = self.fresh(src.len());
        self.out.push(Op::Shift { shift, dst: dst.clone(), src: src.into(), count });
        dst.into_iter().map(Src::Var).collect()
    }

    pub fn shift(&mut self, shift: Shift, value: &[Src], count: u8) -> Parts<Src> {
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
        let shifts_words = self.facts.shifts_words;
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
