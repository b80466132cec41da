//! Saves the accumulator across the long jumps of a function that has no room for branch islands.
//!
//! An edge that may be long, and that the accumulator is live on, gets a store at its start and a
//! load just before its target. Distances are taken as if every block grew as much as it can, so
//! the edges that are left are sure to be short, and relaxation needs no island.

use index_vec::{IndexVec, index_vec};

use super::flow::live_places;
use super::relax::{LONGEST_NEAR, jump_destroys};
use crate::backend::{Backend, JumpSpill};
use crate::code::{Block, Code, Exit, Label, Line, size_of};

/// Returns the order of the blocks, old and new.
pub fn spill_long_edges(
    code: &mut Code,
    order: &[Label],
    backend: &dyn Backend,
    spill: JumpSpill,
) -> Vec<Label> {
    let live = live_places(code, backend, 0);
    let jump = backend.facts().jump;
    let long = jump.far.map_or(0, |form| form.size);
    // A load, a branch over a long jump, a second long jump, and a store with a jump for each side.
    let growth = spill.load.size + jump.shortest().size + 2 * long + 2 * (spill.store.size + long);
    let mut extents = index_vec![[0; 2]; code.blocks.len()];
    let mut offset = 0;
    for &label in order {
        let start = offset;
        offset += size_of(&code.blocks[label].lines) as i32 + i32::from(growth);
        extents[label] = [start, offset];
    }
    let may_be_long = |from: Label, to: Label| {
        extents[from][1].max(extents[to][1]) - extents[from][0].min(extents[to][0]) > LONGEST_NEAR
    };

    let mut loads: IndexVec<Label, Option<Label>> = index_vec![None; code.blocks.len()];
    let mut stores: IndexVec<Label, Vec<Label>> = index_vec![Vec::new(); code.blocks.len()];
    for &from in order {
        let Block { mut exit, weight, location, .. } = code.blocks[from];
        let mut add = |form, to| {
            let lines = vec![Line { location, ..Line::new(form, &[]) }];
            code.blocks.push(Block { lines, exit: Exit::Jump(to), known_condition: None, weight, location })
        };
        exit.retarget(|to| {
            if !may_be_long(from, to) || live[to] & jump_destroys(backend) == 0 {
                return to;
            }
            let load = *loads[to].get_or_insert_with(|| add(spill.load, to));
            *stores[from].push_mut(add(spill.store, load))
        });
        code.blocks[from].exit = exit;
    }
    let with_spills = |&label: &Label| loads[label].into_iter().chain([label]).chain(stores[label].clone());
    order.iter().flat_map(with_spills).collect()
}
