//! Moves costly work that is the same on every trip out of a loop. Cheap work stays, since its result
//! would have to be fetched from memory anyway.
//!
//! A call that is seldom made may stand in the way, by what it writes or by leading into a recursion. Then the
//! rare paths are taken out of the loop: they get a copy of the rest of the trip, and come back by way of the
//! hoisted work.

use index_vec::IndexVec;
use ply8_ir::analysis::LoopId;
use ply8_ir::{BlockId, Builder, Function, Object, ObjectId, Operand, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Nest;
use super::invariants::Invariants;
use super::offers::{Kind, LoopOffer, View};
use crate::edit::{self, Substitution};

/// A path is rare if it is taken on at most this share of the trips.
const RARE: f64 = 0.125;
/// A rare path without a call is taken out too if it is this long, to keep it from being unrolled.
const LONG_PATH: u32 = 16;

pub(super) fn offers(view: View) -> Vec<LoopOffer> {
    let whole = Plan::new(view, &view.shape().blocks);
    let mut offers = Vec::from_iter(
        (whole.time > 0.0).then(|| view.offer(Kind::Hoist { rare: Vec::new() }, whole.time, whole.bytes)),
    );
    let rare = rare_paths(view);
    if !rare.is_empty() {
        let is_kept = |&block: &BlockId| !rare.iter().any(|&root| view.nest.cfg.dominates(root, block));
        let kept: Vec<BlockId> = view.shape().blocks.iter().copied().filter(is_kept).collect();
        let plan = Plan::new(view, &kept);
        let again =
            rare.iter().map(|&root| view.worth.frequency(root)).sum::<f64>() * f64::from(plan.entry_time);
        let copied = rest_of_trip(view.function, view.nest, view.id, &rare).into_iter().filter(is_kept);
        let bytes = plan.bytes + copied.map(|block| view.bytes(block)).sum::<u32>();
        // The other offer is better in bytes, and would be taken first.
        if plan.time - again > 1.5 * whole.time {
            offers.push(view.offer(Kind::Hoist { rare }, plan.time - again, bytes));
        }
    }
    offers
}

#[derive(Default)]
pub(super) struct Plan {
    invariants: Invariants,
    chosen: Vec<Value>,
    /// What it saves in each call, and what it adds to each entry.
    time: f64,
    entry_time: u32,
    bytes: u32,
}

impl Plan {
    /// As if the loop had only these blocks.
    pub fn new(view: View, blocks: &[BlockId]) -> Plan {
        let View { function, context, worth, .. } = view;
        let code = || blocks.iter().map(|&block| &function.blocks[block]);
        if code().flat_map(|block| &block.insts).any(|inst| context.is_deep_call(&inst.op)) {
            return Plan::default();
        }
        let invariants = Invariants::new(view, blocks);
        // Only whole expressions are worth holding: those that something else uses.
        let mut used: FxHashSet<Operand> = code().flat_map(|block| block.terminator.operands()).collect();
        let others = code()
            .flat_map(|block| &block.insts)
            .filter(|inst| inst.results.first().is_none_or(|result| !invariants.all.contains_key(result)));
        used.extend(others.flat_map(|inst| inst.op.operands()));
        let holding = |value: Value| context.costs.hold * function.types[value].bytes();
        let mut saved: FxHashMap<Value, f64> = FxHashMap::default();
        for value in invariants.order.iter().filter(|&&value| used.contains(&value.into())) {
            let each = &invariants.all[value];
            let time = worth.frequency(each.block) * (f64::from(each.cost) - f64::from(holding(*value)));
            *saved.entry(each.first).or_default() += time;
        }
        let (mut plan, entries) = (Plan::default(), view.entry_frequency());
        for value in &invariants.order {
            let entry_time = invariants.all[value].cost + holding(*value);
            let time = saved.get(value).map_or(0.0, |time| time - entries * f64::from(entry_time));
            if time > 0.0 {
                plan.chosen.push(*value);
                plan.time += time;
                plan.entry_time += entry_time;
                plan.bytes += 2 * holding(*value);
            }
        }
        Plan { invariants, ..plan }
    }

    pub fn apply(
        mut self,
        function: &mut Function,
        objects: &mut IndexVec<ObjectId, Object>,
        nest: &Nest,
        id: LoopId,
    ) -> bool {
        let preheader = nest.add_preheader(function, id);
        let (mut builder, mut substitution) = (Builder::new(function, preheader), Substitution::default());
        for value in self.invariants.order.clone() {
            if self.chosen.contains(&self.invariants.all[&value].first) {
                substitution.replace(value, self.invariants.build(&mut builder, objects, value.into()));
            }
        }
        substitution.apply(function)
    }
}

/// The first blocks of the rare paths that are worth taking out, if one of them has a call.
fn rare_paths(view: View) -> Vec<BlockId> {
    let View { function, nest, worth, id, .. } = view;
    let (blocks, most) = (&view.shape().blocks, RARE * worth.frequency(view.shape().header));
    let (mut roots, mut has_call) = (Vec::<BlockId>::new(), false);
    for &root in blocks.iter().filter(|&&block| nest.loops.innermost(block) == Some(id)) {
        if worth.frequency(root) > most || roots.iter().any(|&other| nest.cfg.dominates(other, root)) {
            continue;
        }
        let path = || blocks.iter().copied().filter(|&block| nest.cfg.dominates(root, block));
        let calls =
            path().flat_map(|block| &function.blocks[block].insts).any(|inst| inst.op.callee().is_some());
        if calls || path().map(|block| view.bytes(block)).sum::<u32>() >= LONG_PATH {
            roots.push(root);
            has_call |= calls;
        }
    }
    let trips_left =
        view.shape().latches.iter().any(|&latch| !roots.iter().any(|&root| nest.cfg.dominates(root, latch)));
    if has_call && trips_left { roots } else { Vec::new() }
}

/// The blocks of the loop that a trip can reach from these on, in reverse postorder.
fn rest_of_trip(function: &Function, nest: &Nest, id: LoopId, roots: &[BlockId]) -> Vec<BlockId> {
    let mut reached: FxHashSet<BlockId> = roots.iter().copied().collect();
    let mut rest = nest.loops.loops[id].blocks[1..].to_vec();
    rest.retain(|block| {
        let is_reached = reached.contains(block);
        reached.extend(function.blocks[*block].terminator.successors().filter(|_| is_reached));
        is_reached
    });
    rest
}

/// Makes an outer loop of the trips that pass through the `rare` blocks.
pub(super) fn take_out(function: &mut Function, header: BlockId, rare: &[BlockId]) {
    let nest = Nest::new(function);
    let Some(id) = nest.headed_by(header) else { return };
    let rest = rest_of_trip(function, &nest, id, rare);
    let members: FxHashSet<BlockId> = rest.iter().copied().collect();
    edit::close_regions(function, &nest.cfg, |block| members.contains(&block).then_some(block.index()));
    let outer_header = nest.add_preheader(function, id);
    for (&block, copy) in rest.iter().zip(edit::copy_blocks(function, &rest)) {
        edit::retarget(function, copy, header, outer_header);
        if rare.contains(&block) {
            nest.cfg.predecessors(block).iter().for_each(|&from| edit::retarget(function, from, block, copy));
        }
    }
}
