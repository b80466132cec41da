//! Unswitching: a test that comes out the same on every trip is made once, before two copies of the loop.

use index_vec::IndexVec;
use ply8_ir::analysis::LoopId;
use ply8_ir::{BlockId, Builder, Count, Edge, Function, Object, ObjectId, Terminator};
use rustc_hash::FxHashSet;

use super::invariants::Invariants;
use super::offers::{Kind, LoopOffer, View};
use super::{Nest, Test};
use crate::edit;

pub(super) fn offers(view: View) -> Vec<LoopOffer> {
    let invariants = Invariants::new(view, &view.shape().blocks);
    let mut seen = FxHashSet::default();
    let offer = |&block: &BlockId| {
        let test = test_of(view, &invariants, block).filter(|_| !seen.contains(&block))?;
        let branches = branches_on(view, &invariants, test);
        seen.extend(branches.iter().map(|&(block, _)| block));
        let time = invariants.get(test.1).map_or(0, |invariant| invariant.cost)
            + view.context.costs.of_terminator(view.function, &view.function.blocks[block].terminator)
            + view.context.costs.access[0];
        let runs: f64 = branches.iter().map(|&(block, _)| view.worth.frequency(block)).sum();
        let both: u32 = [true, false].map(|holds| bytes_if(view, &branches, holds)).iter().sum();
        let bytes =
            (both + time).saturating_sub(view.shape().blocks.iter().map(|&block| view.bytes(block)).sum());
        Some(view.offer(Kind::Unswitch { block }, (runs - view.entry_frequency()) * f64::from(time), bytes))
    };
    view.shape().blocks.iter().filter_map(offer).collect()
}

/// The test that ends a block, if it is invariant, in one spelling for all that are equal.
fn test_of(view: View, invariants: &Invariants, block: BlockId) -> Option<Test> {
    let Terminator::Branch { cond, left, right, .. } = view.function.blocks[block].terminator else {
        return None;
    };
    let is_invariant =
        |operand| view.nest.is_invariant(view.id, operand) || invariants.get(operand).is_some();
    (is_invariant(left) && is_invariant(right))
        .then(|| (cond, invariants.canonical(left), invariants.canonical(right)))
}

/// The blocks that branch on the test, each with the edge that it takes if the test holds.
fn branches_on(view: View, invariants: &Invariants, (cond, left, right): Test) -> Vec<(BlockId, usize)> {
    let edge = |&block: &BlockId| {
        let own = test_of(view, invariants, block)?;
        Some((block, [cond, cond.negated()].iter().position(|&cond| own == (cond, left, right))?))
    };
    view.shape().blocks.iter().filter_map(edge).collect()
}

/// The bytes of the copy for one outcome.
fn bytes_if(view: View, branches: &[(BlockId, usize)], holds: bool) -> u32 {
    let (mut reached, mut bytes) = (FxHashSet::from_iter([view.shape().header]), 0);
    for &block in &view.shape().blocks {
        if reached.contains(&block) {
            let terminator = &view.function.blocks[block].terminator;
            let taken =
                branches.iter().find(|branch| branch.0 == block).map(|branch| branch.1 ^ usize::from(!holds));
            let edges = terminator.successors().enumerate();
            reached
                .extend(edges.filter(|&(edge, _)| taken.is_none_or(|taken| taken == edge)).map(|(_, to)| to));
            bytes += view.bytes(block)
                - taken.map_or(0, |_| view.context.costs.of_terminator(view.function, terminator));
        }
    }
    bytes
}

pub(super) struct Plan {
    invariants: Invariants,
    test: Test,
    branches: Vec<(BlockId, usize)>,
}

impl Plan {
    pub fn new(view: View, block: BlockId) -> Option<Plan> {
        let invariants = Invariants::new(view, &view.shape().blocks);
        let test = test_of(view, &invariants, block)?;
        Some(Plan { branches: branches_on(view, &invariants, test), invariants, test })
    }

    pub fn apply(
        mut self,
        function: &mut Function,
        objects: &mut IndexVec<ObjectId, Object>,
        nest: &Nest,
        id: LoopId,
    ) -> bool {
        nest.close(function, id);
        let (blocks, preheader) = (&nest.loops.loops[id].blocks, nest.add_preheader(function, id));
        let copies = edit::copy_region(function, blocks);
        copies.iter().for_each(|&copy| edit::retarget(function, copy, blocks[0], copies[0]));
        let mut counts = [Count::new(0.0); 2];
        for (&block, &copy) in blocks.iter().zip(&copies) {
            let Some(&(_, edge)) = self.branches.iter().find(|branch| branch.0 == block) else { continue };
            for (side, block) in [block, copy].into_iter().enumerate() {
                let taken = edit::edge_mut(function, block, edge ^ side).clone();
                counts[side] = counts[side].plus(taken.count);
                function.blocks[block].terminator = Terminator::Jump(taken);
            }
        }
        let (mut builder, (cond, left, right)) = (Builder::new(function, preheader), self.test);
        let [left, right] =
            [left, right].map(|operand| self.invariants.build(&mut builder, objects, operand));
        let args = edit::edge_mut(builder.function, preheader, 0).args.clone();
        let edge = |side: usize| Edge {
            block: [blocks[0], copies[0]][side],
            args: args.clone(),
            count: counts[side],
        };
        builder.location = builder.function.blocks[self.branches[0].0].location;
        builder.branch(cond, left, right, edge(0), edge(1));
        true
    }
}
