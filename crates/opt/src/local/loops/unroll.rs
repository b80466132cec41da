//! Unrolls a counted loop in part, which saves tests of its counter.

use ply8_ir::analysis::LoopId;
use ply8_ir::{BlockId, Edge, Function, Terminator};

use super::offers::{Kind, LoopOffer, View};
use super::{Nest, branch_towards};
use crate::edit;

const LOOP_TIME: u32 = 4;
const MOST_COPIES: u32 = 8;

/// For an innermost loop without calls, by the least factor of its trips. It may be unrolled again later.
pub(super) fn offer(view: View) -> Option<LoopOffer> {
    let View { function, nest, id, .. } = view;
    let blocks = &view.shape().blocks;
    let trips = nest.counted(function, id)?.trips()?;
    let factor = (2..=MOST_COPIES).find(|&factor| trips.is_multiple_of(factor))?;
    let is_innermost = blocks.iter().all(|&block| nest.loops.innermost(block) == Some(id));
    // A delay loop does nothing, and is meant to take its time.
    let insts = || blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    (is_innermost && insts().count() > 1 && insts().all(|inst| inst.op.callee().is_none())).then_some(())?;
    let body: u32 = blocks.iter().map(|&block| view.bytes(block)).sum();
    let time = view.worth.frequency(blocks[0]) * f64::from(LOOP_TIME) * (1.0 - 1.0 / f64::from(factor));
    Some(view.offer(Kind::Unroll { factor }, time, (factor - 1) * body.saturating_sub(LOOP_TIME)))
}

/// Makes each trip do the work of `factor` trips, a number that must divide that of all trips.
pub(super) fn unroll(function: &mut Function, nest: &Nest, id: LoopId, factor: u32) -> bool {
    let Some(counted) = nest.counted(function, id) else { return false };
    nest.close(function, id);
    let blocks = &nest.loops.loops[id].blocks;
    let latch = blocks.iter().position(|&block| block == counted.latch).unwrap_or(0);
    let terminator = &mut function.blocks[counted.latch].terminator;
    let runs: f64 = terminator.edges().filter_map(|edge| edge.count.get()).sum();
    for back in terminator.edges_mut().filter(|edge| edge.block == counted.header) {
        back.count = back.count.map(|count| (count - runs * (1.0 - 1.0 / f64::from(factor))).max(0.0));
    }
    let mut bodies: Vec<Vec<BlockId>> = vec![blocks.clone()];
    bodies.extend((1..factor).map(|_| edit::copy_region(function, blocks)));
    for pair in bodies.windows(2) {
        let terminator = &mut function.blocks[pair[0][latch]].terminator;
        if let Some((_, back, _)) = branch_towards(terminator, counted.header) {
            *terminator = Terminator::Jump(Edge::new(pair[1][0], back.args.clone()));
        }
    }
    true
}
