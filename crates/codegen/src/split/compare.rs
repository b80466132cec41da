//! Comparisons of words become those of bytes, with any constant on the right.

use super::{Splitter, constant_bytes, constant_of};
use crate::mir::{Alu, BlockId, Exit, Parts, Src, Test};

impl Splitter<'_> {
    /// Ends the current block with a branch, and adds blocks if one test is not enough.
    pub fn test(&mut self, test: &Test, yes: BlockId, no: BlockId) {
        let sides: Parts<Parts<Src>> = test.sources().into_iter().map(|src| self.split(src)).collect();
        match test {
            Test::Equal(..) => self.equal(&sides[0], &sides[1], yes, no),
            Test::Below(..) => self.below(&sides[0], &sides[1], yes, no),
            Test::Less(..) => self.less(&sides[0], &sides[1], yes, no),
            Test::Table { split, .. } => self.out.branch(
                Test::Table { address: sides.into_iter().flatten().collect(), split: *split },
                yes,
                no,
            ),
            Test::Negative(_) | Test::Disjoint(..) | Test::Probe { .. } | Test::Flag(_) => {
                let (mut test, mut bytes) = (test.clone(), sides.into_iter().flatten());
                test.each_source_mut(|src| *src = bytes.next().expect("these tests come on bytes"));
                self.out.branch(test, yes, no);
            }
        }
    }

    fn decided(&mut self, holds: bool, yes: BlockId, no: BlockId) {
        self.out.finish(Exit::Jump(if holds { yes } else { no }));
    }

    fn equal(&mut self, left: &[Src], right: &[Src], yes: BlockId, no: BlockId) {
        match (left, right) {
            ([Src::Const(left)], [Src::Const(right)]) => self.decided(left == right, yes, no),
            ([Src::Const(_)], _) => self.equal(right, left, yes, no),
            (&[left], &[right]) => self.out.branch(Test::Equal(left, right), yes, no),
            (&[low, high], [Src::Const(0), Src::Const(0)]) if self.facts.subtracts => {
                let either = self.byte_op(Alu::Or, high, low);
                self.equal(&[either], &right[..1], yes, no);
            }
            _ => {
                let high = self.out.new_block();
                self.out.set_odds(high, self.out.odds(yes));
                self.equal(&left[..1], &right[..1], high, no);
                self.out.current = high;
                self.equal(&left[1..], &right[1..], yes, no);
            }
        }
    }

    fn below(&mut self, left: &[Src], right: &[Src], yes: BlockId, no: BlockId) {
        let width = left.len();
        match (constant_of(left), constant_of(right)) {
            (Some(left), Some(right)) => self.decided(left < right, yes, no),
            (Some(limit), None) if limit + 1 == 1 << (8 * width) => self.decided(false, yes, no),
            (Some(limit), None) => self.below(right, &constant_bytes(limit + 1, width), no, yes),
            (_, Some(0)) => self.decided(false, yes, no),
            (_, Some(1)) => self.equal(left, &constant_bytes(0, width), yes, no),
            (_, Some(0x80)) if width == 1 => self.out.branch(Test::Negative(left[0]), no, yes),
            _ if width == 1 => self.out.branch(Test::Below(left.into(), right.into()), yes, no),
            _ if right[0] == Src::Const(0) => self.below(&left[1..], &right[1..], yes, no),
            _ if left[1] == right[1] => self.below(&left[..1], &right[..1], yes, no),
            _ if self.facts.subtracts => self.out.branch(Test::Below(left.into(), right.into()), yes, no),
            _ => {
                let (not_below, low) = (self.out.new_block(), self.out.new_block());
                // The high bytes are taken to be equal half of the time.
                let [below, above] = [yes, no].map(|side| self.out.odds(side));
                self.out.set_odds(not_below, below.zip(above).map(|(below, above)| below + 2.0 * above));
                self.out.set_odds(low, below.zip(above).map(|(below, above)| below + above));
                self.below(&left[1..], &right[1..], yes, not_below);
                self.out.current = not_below;
                self.equal(&left[1..], &right[1..], low, no);
                self.out.current = low;
                self.below(&left[..1], &right[..1], yes, no);
            }
        }
    }

    fn less(&mut self, left: &[Src], right: &[Src], yes: BlockId, no: BlockId) {
        let top = left.len() - 1;
        let all_ones = (1 << (8 * left.len())) - 1;
        match (constant_of(left), constant_of(right)) {
            (None, Some(0)) if left[top].constant().is_none() => {
                self.out.branch(Test::Negative(left[top]), yes, no)
            }
            (Some(value), None) if value == all_ones => {
                self.less(right, &constant_bytes(0, left.len()), no, yes)
            }
            _ if self.facts.subtracts && [left, right].iter().all(|side| side[top].constant().is_none()) => {
                self.out.branch(Test::Less(left.into(), right.into()), yes, no);
            }
            _ => {
                let (left, right) = (self.biased(left), self.biased(right));
                self.below(&left, &right, yes, no);
            }
        }
    }

    /// With the sign bit turned over, signed values are in unsigned order.
    fn biased(&mut self, value: &[Src]) -> Parts<Src> {
        let mut biased: Parts<Src> = value.into();
        biased[value.len() - 1] = self.byte_op(Alu::Xor, value[value.len() - 1], Src::Const(0x80));
        biased
    }
}
