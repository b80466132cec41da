//! Unrolling.

use ply8_ir::{BlockId, Edge, Function, Terminator};

use super::{Counted, Nest, branch_towards};
use crate::edit;

/// Makes each trip do the work of `factor` trips, a number that must divide that of all trips.
pub fn unroll(function: &mut Function, nest: &Nest, counted: &Counted, factor: u32) {
    nest.close(function, counted.id);
    let blocks = &nest.loops.loops[counted.id].blocks;
    let latch = blocks.iter().position(|&block| block == counted.latch).unwrap_or(0);
    let mut bodies: Vec<Vec<BlockId>> = vec![blocks.clone()];
    bodies.extend((1..factor).map(|_| edit::copy_region(function, blocks)));
    for pair in bodies.windows(2) {
        let terminator = &mut function.blocks[pair[0][latch]].terminator;
        if let Some((_, back, _)) = branch_towards(terminator, counted.header) {
            *terminator = Terminator::Jump(Edge { block: pair[1][0], args: back.args.clone() });
        }
    }
}
