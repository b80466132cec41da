//! Passes over loops, and the shapes that they look for.

mod counters;
mod hoist;
mod invariants;
mod offers;
mod rotate;
mod specialise;
mod unroll;
mod unswitch;

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::{Cfg, LoopId, Loops, ValueFacts};
use ply8_ir::{BinaryOp, BlockId, Cond, Edge, Function, Op, Operand, Terminator, Ty, Value};

pub use self::counters::counters;
pub use self::offers::{LoopChange, LoopOffer, loop_offers};
pub use self::rotate::rotate;
use super::Context;
use crate::edit;
use crate::heat::Worth;

/// The loops of a function, and the analyses that go with them.
pub struct Nest {
    pub cfg: Cfg,
    pub loops: Loops,
    homes: IndexVec<Value, BlockId>,
}

/// A loop with one way in and one way round, which tests a counter after stepping it.
#[derive(Clone, Copy)]
pub struct Counted {
    pub id: LoopId,
    pub header: BlockId,
    /// The block, and the number of its edge.
    entry: (BlockId, usize),
    latch: BlockId,
    /// The place of the counter among the header's parameters.
    place: usize,
    ty: Ty,
    counter: Value,
    first: Operand,
    step: u32,
    next: Value,
    /// The loop goes on while `next cond limit`.
    cond: Cond,
    limit: Operand,
}

/// A function as it was at the start of a round. What it says of a loop stays true while loops that
/// do not touch that one are changed.
struct Survey<'a> {
    nest: &'a Nest,
    facts: ValueFacts<'a>,
    uses: IndexVec<Value, u32>,
    worth: Worth,
}

enum Outcome {
    Unchanged,
    Changed,
    /// Each way into the loop is to get a copy of the header. That renames values in other loops, so it
    /// waits for the end of the round.
    PeelHeader,
}

impl From<bool> for Outcome {
    fn from(changed: bool) -> Outcome {
        if changed { Outcome::Changed } else { Outcome::Unchanged }
    }
}

/// Offers each loop to `change` once, inner loops first. A loop that touches a changed one waits for
/// the next round, and for a fresh survey.
fn change_loops(
    function: &mut Function,
    context: &Context,
    mut change: impl FnMut(&mut Function, &Survey, LoopId) -> Outcome,
) -> bool {
    let mut changed = edit::sort_blocks(function);
    let mut nest = Nest::new(function);
    let mut waiting: Vec<BlockId> = nest.loops.loops.iter().rev().map(|each| each.header).collect();
    while !waiting.is_empty() {
        let survey = Survey {
            nest: &nest,
            facts: context.facts(function, &nest.cfg),
            uses: edit::use_counts(function),
            worth: context.worth(function),
        };
        let mut touched: IndexVec<BlockId, bool> = index_vec![false; function.blocks.len()];
        let mut holds_waiting: IndexVec<LoopId, bool> = index_vec![false; nest.loops.loops.len()];
        let mut peeled = BTreeMap::new();
        waiting.retain(|&header| {
            let Some(id) = nest.headed_by(header) else {
                return false;
            };
            let each = &nest.loops.loops[id];
            let extent = each.blocks.iter().chain(nest.cfg.predecessors(header));
            if holds_waiting[id] || extent.clone().any(|&block| touched[block]) {
                each.parent.into_iter().for_each(|parent| holds_waiting[parent] = true);
                return true;
            }
            match change(function, &survey, id) {
                Outcome::Unchanged => return false,
                Outcome::Changed => {}
                Outcome::PeelHeader => drop(peeled.insert(header, nest.entries(function, id))),
            }
            extent.for_each(|&block| touched[block] = true);
            changed = true;
            false
        });
        peel_headers(function, &peeled);
        if !waiting.is_empty() {
            nest = Nest::new(function);
        }
    }
    if changed {
        edit::sort_blocks(function);
    }
    changed
}

/// Gives each of the edges into each header a copy of it.
fn peel_headers(function: &mut Function, entries: &BTreeMap<BlockId, Vec<(BlockId, usize)>>) {
    if entries.is_empty() {
        return;
    }
    let cfg = Cfg::new(function);
    edit::close_regions(function, &cfg, |block| entries.contains_key(&block).then_some(block.index()));
    for (&header, edges) in entries {
        for &(from, edge) in edges {
            edit::edge_mut(function, from, edge).block = edit::copy_region(function, &[header])[0];
        }
    }
}

impl Nest {
    pub fn new(function: &Function) -> Nest {
        let cfg = Cfg::new(function);
        Nest { loops: Loops::new(function, &cfg), cfg, homes: edit::homes(function) }
    }

    fn is_invariant(&self, id: LoopId, operand: Operand) -> bool {
        operand.as_value().is_none_or(|value| !self.loops.contains(id, self.homes[value]))
    }

    /// The edges into the loop: each a block, and the number of its edge.
    fn entries(&self, function: &Function, id: LoopId) -> Vec<(BlockId, usize)> {
        let header = self.loops.loops[id].header;
        let mut sources = self.cfg.predecessors(header).to_vec();
        sources.dedup();
        let edges = |from: BlockId| {
            let targets = function.blocks[from].terminator.successors().enumerate();
            targets.filter(move |&(_, to)| to == header).map(move |(number, _)| (from, number))
        };
        sources.into_iter().filter(|&from| !self.loops.contains(id, from)).flat_map(edges).collect()
    }

    fn can_leave(&self, function: &Function, id: LoopId, block: BlockId) -> bool {
        function.blocks[block].terminator.successors().any(|to| !self.loops.contains(id, to))
    }

    pub fn counted(&self, function: &Function, id: LoopId) -> Option<Counted> {
        let header = self.loops.loops[id].header;
        let (&[entry], &[latch]) = (&self.entries(function, id)[..], &self.loops.loops[id].latches[..])
        else {
            return None;
        };
        let (test, back, exit) = branch_towards(&function.blocks[latch].terminator, header)?;
        let (cond, left, right) = test;
        let (cond, next, limit) =
            if self.is_invariant(id, right) { test } else { (cond.swapped(), right, left) };
        let next = next
            .as_value()
            .filter(|_| self.is_invariant(id, limit) && !self.loops.contains(id, exit.block))?;
        let stepping =
            function.blocks[self.homes[next]].insts.iter().find(|inst| inst.results[..] == [next])?;
        let Op::Binary(BinaryOp::Add, Operand::Value(counter), Operand::Const(ty, step)) = stepping.op else {
            return None;
        };
        let place = function.blocks[header].params.iter().position(|&param| param == counter)?;
        let first = function.blocks[entry.0].terminator.edges().nth(entry.1)?.args[place];
        let counted =
            Counted { id, header, entry, latch, place, ty, counter, first, step, next, cond, limit };
        (back.args[place] == next.into()).then_some(counted)
    }

    /// The loop whose header a block is.
    fn headed_by(&self, header: BlockId) -> Option<LoopId> {
        self.loops.innermost(header).filter(|_| self.loops.is_header(header))
    }

    /// Sends all ways into the loop to a new block, which has the header's parameters and jumps there.
    fn add_preheader(&self, function: &mut Function, id: LoopId) -> BlockId {
        let header = self.loops.loops[id].header;
        let types: Vec<Ty> =
            function.blocks[header].params.iter().map(|&param| function.types[param]).collect();
        let block = function.add_block(&types);
        for (from, edge) in self.entries(function, id) {
            edit::edge_mut(function, from, edge).block = block;
        }
        let args = function.blocks[block].params.iter().map(|&param| param.into()).collect();
        (function.blocks[block].terminator, function.blocks[block].location) =
            (Terminator::Jump(Edge::new(header, args)), function.blocks[header].location);
        block
    }

    /// Closes the loop as a region, so that it can be copied.
    fn close(&self, function: &mut Function, id: LoopId) {
        edit::close_regions(function, &self.cfg, |block| self.loops.contains(id, block).then_some(0));
    }
}

type Test = (Cond, Operand, Operand);

/// The test under which a branch goes to a block, its edge there, and its other edge.
fn branch_towards(terminator: &Terminator, block: BlockId) -> Option<(Test, &Edge, &Edge)> {
    let Terminator::Branch { cond, left, right, then, otherwise } = terminator else { return None };
    match (then.block == block, otherwise.block == block) {
        (true, false) => Some(((*cond, *left, *right), then, otherwise)),
        (false, true) => Some(((cond.negated(), *left, *right), otherwise, then)),
        _ => None,
    }
}

/// Makes a branch go to a block under another test.
fn set_test(terminator: &mut Terminator, towards: BlockId, test: Test) {
    if let Terminator::Branch { cond, left, right, then, .. } = terminator {
        (*cond, *left, *right) =
            (if then.block == towards { test.0 } else { test.0.negated() }, test.1, test.2);
    }
}

/// A block at whose end code runs only on the way along an edge.
pub(super) fn block_on_edge(function: &mut Function, (from, number): (BlockId, usize)) -> BlockId {
    if matches!(function.blocks[from].terminator, Terminator::Jump(_)) {
        return from;
    }
    let block = function.add_block(&[]);
    let edge = edit::edge_mut(function, from, number).redirect(Edge::to(block));
    (function.blocks[block].terminator, function.blocks[block].location) =
        (Terminator::Jump(edge), function.blocks[from].location);
    block
}

impl Counted {
    /// How often the body runs, unless another exit is taken.
    pub fn trips(&self) -> Option<u32> {
        let (first, limit) = (self.first.as_const()?, self.limit.as_const()?);
        let after = |trips: u32| first.wrapping_add(trips.wrapping_mul(self.step)) & self.ty.mask();
        (1..=self.ty.mask().min(Ty::I16.mask()) + 1)
            .find(|&trips| !self.cond.holds(self.ty, after(trips), limit))
    }
}
