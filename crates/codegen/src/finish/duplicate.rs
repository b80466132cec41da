//! A hot jump to a short block is replaced by a copy of that block. Above all, this turns a loop
//! that tests at the top into one that tests at the bottom.

use super::order;
use crate::backend::Backend;
use crate::code::{Code, Exit, Label, size_of};
use crate::weights::{BYTE, Cost};

/// Each try takes time for the whole function, so only the hottest jumps get one.
const MOST_TRIES: usize = 24;

/// Returns the order of the blocks, old and new.
pub fn duplicate_and_order(code: &mut Code, backend: &dyn Backend) -> Vec<Label> {
    let mut best = order::best(code, backend);
    let jump = backend.facts().jump.shortest();
    let growth = |code: &Code, to: Label| Cost::from(size_of(&code.blocks[to].lines)) * BYTE;
    let mut jumps: Vec<(Cost, Label, Label)> = Vec::new();
    for (position, &from) in best.blocks.iter().enumerate() {
        if let Exit::Jump(to) = code.blocks[from].exit
            && to != from
            && best.blocks.get(position + 1) != Some(&to)
        {
            jumps.push((code.blocks[from].weight.cost(0, jump.cycles) / 2 - growth(code, to), from, to));
        }
    }
    jumps.retain(|jump| jump.0 > 0);
    jumps.sort_by_key(|&(gain, from, _)| (std::cmp::Reverse(gain), from));
    let mut entrances = super::flow::entrances(code);
    for (_, from, to) in jumps.into_iter().take(MOST_TRIES) {
        if entrances[to] == 1 {
            continue;
        }
        let (before, copy) = ([from, to].map(|label| code.blocks[label].clone()), code.blocks[to].clone());
        let block = &mut code.blocks[from];
        block.lines.extend(copy.lines);
        (block.exit, block.location, block.known_condition) =
            (copy.exit, copy.location, copy.known_condition);
        code.blocks[to].weight.0 = f64::max(copy.weight.0 - before[0].weight.0, 0.0);
        let found = order::adjust(code, backend, &best, [from, to]);
        if found.cost + growth(code, to) < best.cost {
            best = found;
            entrances = super::flow::entrances(code);
        } else {
            [code.blocks[from], code.blocks[to]] = before;
        }
    }
    best.blocks
}
