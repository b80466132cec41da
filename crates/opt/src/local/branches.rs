//! Merges two tests of one byte that share a target, as in `x & 1 != 0 || x & 4 != 0` or
//! `x >= 5 && x < 9`.
//!
//! Both tests are tried on every value that the byte can have. If the values that go one way are a
//! range, or all that have some pattern of bits, then one test tells them from the rest.

use index_vec::IndexVec;
use ply8_ir::analysis::{Cfg, ValueFacts};
use ply8_ir::{BinaryOp, Block, BlockId, Builder, Cond, Edge, Function, Op, Operand, Terminator, Ty, Value};
use rustc_hash::FxHashSet;

use super::Context;
use crate::edit;
use crate::heat::Worth;

/// `(subject op k) cond bound`, or without the operation.
#[derive(Clone, Copy)]
struct Test {
    subject: Operand,
    change: Option<(BinaryOp, u32)>,
    cond: Cond,
    bound: u32,
}

impl Test {
    fn holds(self, byte: u32) -> bool {
        self.cond.holds(Ty::I8, self.change.map_or(byte, |(op, k)| op.apply(Ty::I8, byte, k)), self.bound)
    }

    /// A comparison with zero is free after an operation.
    fn bytes(self) -> u32 {
        if self.change.is_some() && self.bound != 0 { 6 } else { 4 }
    }

    /// The test that ends a block, and its two edges.
    fn of<'b>(block: &'b Block, uses: &IndexVec<Value, u32>) -> Option<(Test, [&'b Edge; 2])> {
        let Terminator::Branch { cond, left, right: Operand::Const(Ty::I8, bound), ref then, ref otherwise } =
            block.terminator
        else {
            return None;
        };
        let tested = left.as_value()?;
        let (subject, change) =
            match block.insts.iter().find(|inst| inst.results[..] == [tested]).map(|inst| &inst.op) {
                Some(&Op::Binary(op, subject, Operand::Const(_, k))) if uses[tested] == 1 => {
                    (subject, Some((op, k)))
                }
                _ => (left, None),
            };
        Some((Test { subject, change, cond, bound }, [then, otherwise]))
    }
}

pub fn branches(function: &mut Function, context: &Context) -> bool {
    let pruned = edit::sort_blocks(function);
    let (cfg, uses) = (Cfg::new(function), edit::use_counts(function));
    let facts = context.facts(function, &cfg);
    let merger =
        Merger { function, context, cfg: &cfg, uses: &uses, facts: &facts, worth: context.worth(function) };
    let merges: Vec<_> =
        function.blocks.indices().filter_map(|second| Some((second, merger.merge(second)?))).collect();
    let mut gone = FxHashSet::default();
    for (second, (first, test, [then, otherwise])) in merges {
        // A longer chain shrinks further in the next round.
        if !gone.contains(&first) {
            gone.insert(second);
            let mut builder =
                Builder { location: function.blocks[first].location, ..Builder::new(function, first) };
            let left = test.change.map_or(test.subject, |(op, k)| builder.immediate(op, test.subject, k));
            builder.branch(test.cond, left, Operand::Const(Ty::I8, test.bound), then, otherwise);
        }
    }
    pruned || !gone.is_empty()
}

struct Merger<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    cfg: &'a Cfg,
    uses: &'a IndexVec<Value, u32>,
    facts: &'a ValueFacts<'a>,
    worth: Worth,
}

impl Merger<'_> {
    /// The block before `second`, with a test and edges that do the work of both.
    fn merge(&self, second: BlockId) -> Option<(BlockId, Test, [Edge; 2])> {
        let &[first] = self.cfg.predecessors(second) else { return None };
        let [above, below] = [first, second].map(|id| &self.function.blocks[id]);
        let ((one, early), (two, late)) = (Test::of(above, self.uses)?, Test::of(below, self.uses)?);
        let exit = usize::from(early[0].block == second);
        let shared = late.iter().position(|&edge| edge == early[exit])?;
        let reloads = two.subject != one.subject;
        let is_bare = below.params.is_empty()
            && below.insts.len() == usize::from(reloads) + usize::from(two.change.is_some());
        if !is_bare || (reloads && !self.is_reload(above, one.subject, below, two.subject)) {
            return None;
        }

        let fact = self.facts.at_end(first, one.subject);
        let goes_to_shared = |&byte: &u32| one.holds(byte) == (exit == 0) || two.holds(byte) == (shared == 0);
        let (taken, others): (Vec<u32>, Vec<u32>) =
            (0..256).filter(|&byte| fact.contains(byte)).partition(goes_to_shared);
        // For speed, the first test must not become dearer, since it may be the only one that runs.
        let allowed = one.bytes() + (two.bytes() - 2).saturating_sub(self.worth.bytes_for(first, 1.0));
        let sides = [(&taken, &others, shared), (&others, &taken, 1 - shared)];
        let tests = sides.into_iter().flat_map(|(inside, outside, edge)| {
            let separates = move |test: &Test| {
                inside.iter().all(|&byte| test.holds(byte)) && !outside.iter().any(|&byte| test.holds(byte))
            };
            candidates(one.subject, inside)
                .into_iter()
                .flatten()
                .filter(separates)
                .map(move |test| (test, edge))
        });
        let (test, edge) =
            tests.min_by_key(|(test, _)| test.bytes()).filter(|(test, _)| test.bytes() <= allowed)?;
        let mut edges = late.map(Edge::clone);
        if let Some((before, after)) = above.terminator.chances().zip(below.terminator.chances()) {
            let (runs, other) = (early[0].count.plus(early[1].count), before[1 - exit] * after[1 - shared]);
            edges[shared].count = runs.map(|runs| runs * (1.0 - other));
            edges[1 - shared].count = runs.map(|runs| runs * other);
        }
        edges.swap(0, edge);
        Some((first, test, edges))
    }

    /// Whether the second block loads, just for its test, the scalar that the first one tested.
    fn is_reload(&self, above: &Block, first: Operand, below: &Block, second: Operand) -> bool {
        let load = &below.insts[0];
        let Op::Load(element) = load.op else { return false };
        let earlier =
            above.insts.iter().position(|inst| inst.op == load.op && first == inst.results[0].into());
        second == load.results[0].into()
            && self.uses[load.results[0]] == 1
            && self.context.is_stable(element.object)
            && earlier.is_some_and(|index| {
                !self.context.written(&above.insts[index..]).contains(element.object.index())
            })
    }
}

/// The narrowest tests of each kind that hold for all of these bytes, which are in order.
fn candidates(subject: Operand, bytes: &[u32]) -> Option<[Test; 5]> {
    let (first, last) = (*bytes.first()?, *bytes.last()?);
    let agreed = !bytes.iter().fold(0, |differing, byte| differing | (byte ^ first)) & 0xff;
    let test = |change, cond, bound| Test { subject, change, cond, bound };
    Some([
        test(None, Cond::ULe, last),
        test(None, Cond::Eq, first),
        test(Some((BinaryOp::And, agreed & !first)), Cond::Eq, 0),
        test(Some((BinaryOp::And, agreed)), Cond::Eq, agreed & first),
        test(Some((BinaryOp::Sub, first)), Cond::ULe, last - first),
    ])
}
