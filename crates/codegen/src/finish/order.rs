//! The order of blocks: chains are joined greedily along the edges where falling through saves most.

use index_vec::{IndexVec, index_vec};

use crate::backend::Backend;
use crate::code::{Code, Exit, Label, START};
use crate::weights::Cost;

pub fn order(code: &Code, backend: &dyn Backend) -> Vec<Label> {
    let jump = backend.facts().jump.shortest();
    let entrances = super::flow::entrances(code);
    let mut edges: Vec<(Cost, Label, Label)> = Vec::new();
    for (from, block) in code.blocks.iter_enumerated() {
        match block.exit {
            Exit::Jump(to) => edges.push((block.weight.cost(jump.size, jump.cycles), from, to)),
            // One side of a branch must fall through to spare a jump. A side that has no other way
            // in can always do so, and then the other side's claim is weak.
            Exit::Branch { condition, then, otherwise, chance } => {
                let form = backend.branch(condition).shortest();
                for (to, other, share) in [(then, otherwise, chance), (otherwise, then, 1.0 - chance)] {
                    let saved = block.weight.times(share).cost(0, (form.cycles_taken - form.cycles).max(1));
                    let spare_jump = block.weight.times(share.min(1.0 - share)).cost(jump.size, jump.cycles);
                    let claim = if entrances[other] == 1 { spare_jump / 4 } else { spare_jump * 7 / 8 };
                    edges.push((saved + if entrances[to] == 1 { spare_jump / 4 } else { claim }, from, to));
                }
            }
            Exit::Stop => {}
        }
    }
    edges.sort_by_key(|&(saved, from, to)| (std::cmp::Reverse(saved), from, to));

    let mut next: IndexVec<Label, Option<Label>> = index_vec![None; code.blocks.len()];
    let mut head: IndexVec<Label, Label> = code.blocks.indices().collect();
    for (_, from, to) in edges {
        if next[from].is_none() && head[to] == to && head[from] != to && to != START {
            next[from] = Some(to);
            std::iter::successors(Some(to), |&label| next[label]).for_each(|label| head[label] = head[from]);
        }
    }
    // Each chain goes where it has most to do with the blocks just placed, so that branches stay short.
    let mut order: Vec<Label> = Vec::new();
    let mut waiting: Vec<Vec<Label>> = code
        .blocks
        .indices()
        .filter(|&label| head[label] == label)
        .map(|first| std::iter::successors(Some(first), |&label| next[label]).collect())
        .collect();
    let mut position: IndexVec<Label, Option<usize>> = index_vec![None; code.blocks.len()];
    while !waiting.is_empty() {
        let mut pull: IndexVec<Label, usize> = index_vec![0; code.blocks.len()];
        for (from, block) in code.blocks.iter_enumerated() {
            for to in block.exit.successors() {
                for (placed, other) in [(from, to), (to, from)] {
                    pull[head[other]] += position[placed].map_or(0, |at| 1 + 1000 / (4 + order.len() - at));
                }
            }
        }
        let merit = |chain: &Vec<Label>| (chain[0] == START, pull[chain[0]] * 16 / (chain.len() + 2));
        let best =
            (0..waiting.len()).rev().max_by_key(|&chain| merit(&waiting[chain])).expect("a chain is waiting");
        for label in waiting.remove(best) {
            position[label] = Some(order.len());
            order.push(label);
        }
    }
    order
}
