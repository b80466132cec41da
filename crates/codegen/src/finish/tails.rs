//! Blocks that end in the same instructions and go to the same place share one copy of them.

use super::flow::simplify;
use crate::backend::Backend;
use crate::code::{Block, Code, Exit, Label, Line, size_of};
use crate::weights::{BYTE, Cost};

pub fn share(code: &mut Code, backend: &dyn Backend) {
    while let Some((_, one, other, length)) = best_pair(code, backend) {
        let block = &mut code.blocks[one];
        let tail = Block { lines: block.lines.split_off(block.lines.len() - length), ..*block };
        let weight = crate::weights::Weight(tail.weight.0 + code.blocks[other].weight.0);
        let sure = tail.sure.filter(|_| tail.sure == code.blocks[other].sure);
        let shared = code.blocks.push(Block { weight, sure, ..tail });
        let kept = code.blocks[other].lines.len() - length;
        code.blocks[other].lines.truncate(kept);
        for label in [one, other] {
            (code.blocks[label].exit, code.blocks[label].sure) = (Exit::Jump(shared), None);
        }
        simplify(code);
    }
}

/// The gain, the two blocks, and how many lines they have in common.
fn best_pair(code: &Code, backend: &dyn Backend) -> Option<(Cost, Label, Label, usize)> {
    let destination = |block: &Block| match block.exit {
        Exit::Jump(to) => (0, to.index(), 0),
        Exit::Branch { condition, then, otherwise, .. } if condition.set => {
            (2 + condition.flag as usize, then.index(), otherwise.index())
        }
        Exit::Branch { condition, then, otherwise, .. } => {
            (2 + condition.flag as usize, otherwise.index(), then.index())
        }
        Exit::Stop => (1, 0, 0),
    };
    let mut labels: Vec<Label> = code.blocks.indices().collect();
    labels.sort_by_key(|&label| destination(&code.blocks[label]));
    let jump = backend.facts().jump.shortest();
    let mut best: Option<(Cost, Label, Label, usize)> = None;
    for alike in
        labels.chunk_by(|&one, &other| destination(&code.blocks[one]) == destination(&code.blocks[other]))
    {
        for (position, &one) in alike.iter().enumerate() {
            for &other in &alike[..position] {
                let blocks = [&code.blocks[one], &code.blocks[other]];
                let length = common_tail(&blocks[0].lines, &blocks[1].lines);
                let tail = &blocks[0].lines[blocks[0].lines.len() - length..];
                let whole = blocks.iter().any(|block| block.lines.len() == length);
                let cooler =
                    if blocks[0].weight < blocks[1].weight { blocks[0].weight } else { blocks[1].weight };
                let (exit_bytes, jump_cost) = match blocks[0].exit {
                    // One of the two needed a jump anyway.
                    Exit::Jump(_) => (0, if whole { 0 } else { cooler.cost(0, jump.cycles) + BYTE / 2 }),
                    Exit::Branch { .. } => (2 * jump.size, cooler.cost(jump.size, jump.cycles) + BYTE / 2),
                    Exit::Stop => (0, if whole { 0 } else { cooler.cost(jump.size, jump.cycles) }),
                };
                let gain = Cost::from(size_of(tail) + u32::from(exit_bytes)) * BYTE - jump_cost;
                if length > 0 && gain > best.map_or(0, |(gain, ..)| gain) {
                    best = Some((gain, one, other, length));
                }
            }
        }
    }
    best
}

fn common_tail(one: &[Line], other: &[Line]) -> usize {
    let equal =
        one.iter().rev().zip(other.iter().rev()).take_while(|(one, other)| one.key() == other.key()).count();
    (1..=equal).rev().find(|&length| !one[one.len() - length].glued).unwrap_or(0)
}
