//! Blocks that end in the same instructions and go to the same place share one copy of them.
//!
//! Each round merges the best pairs that have no block in common. Sorted by their lines from the
//! end, blocks with long common tails are neighbours, so only those are paired.

use std::cmp::Reverse;

use index_vec::index_vec;

use super::flow::simplify;
use crate::backend::Backend;
use crate::code::{Block, Code, Exit, Label, Line, size_of};
use crate::weights::{BYTE, Cost, Weight};

/// How many of its neighbours a block is paired with, on either side.
const NEIGHBOURS: usize = 8;
/// Each round halves a set of equal tails, or gets one block further up a pair of equal paths.
const MOST_ROUNDS: usize = 64;

struct Pair {
    gain: Cost,
    labels: [Label; 2],
    /// How many lines they have in common.
    length: usize,
}

pub fn share(code: &mut Code, backend: &dyn Backend) {
    for _ in 0..MOST_ROUNDS {
        let pairs = pairs(code, backend);
        if pairs.is_empty() {
            return;
        }
        let mut merged = index_vec![false; code.blocks.len()];
        for pair in pairs {
            if pair.labels.iter().all(|&label| !merged[label]) {
                pair.labels.iter().for_each(|&label| merged[label] = true);
                merge(code, &pair);
            }
        }
        simplify(code);
    }
}

fn merge(code: &mut Code, &Pair { labels: [one, other], length, .. }: &Pair) {
    let block = &mut code.blocks[one];
    let mut tail = Block { lines: block.lines.split_off(block.lines.len() - length), ..*block };
    let weight = Weight(tail.weight.0 + code.blocks[other].weight.0);
    let known_condition =
        tail.known_condition.filter(|_| tail.known_condition == code.blocks[other].known_condition);
    let kept = code.blocks[other].lines.len() - length;
    for (line, twin) in tail.lines.iter_mut().zip(code.blocks[other].lines.drain(kept..)) {
        line.share_with(&twin);
    }
    tail.location = tail.location.merged(code.blocks[other].location);
    let shared = code.blocks.push(Block { weight, known_condition, ..tail });
    for label in [one, other] {
        (code.blocks[label].exit, code.blocks[label].known_condition) = (Exit::Jump(shared), None);
    }
}

/// The pairs that are worth merging, best first.
fn pairs(code: &Code, backend: &dyn Backend) -> Vec<Pair> {
    let destination = |label: Label| match code.blocks[label].exit {
        Exit::Jump(to) => (0, to.index(), 0),
        Exit::Branch { condition, then, otherwise, .. } if condition.set => {
            (2 + condition.flag as usize, then.index(), otherwise.index())
        }
        Exit::Branch { condition, then, otherwise, .. } => {
            (2 + condition.flag as usize, otherwise.index(), then.index())
        }
        Exit::Stop => (1, 0, 0),
        // The jump stays with its table.
        Exit::Table { .. } => (1, 1, label.index()),
    };
    // The address of a form may differ from run to run; its encoding does not.
    let backwards =
        |label: Label| code.blocks[label].lines.iter().rev().map(|line| (line.form.template, line.args));
    let mut labels: Vec<Label> = code.blocks.indices().collect();
    labels.sort_by(|&one, &other| {
        destination(one).cmp(&destination(other)).then_with(|| backwards(one).cmp(backwards(other)))
    });
    let mut pairs = Vec::new();
    for alike in labels.chunk_by(|&one, &other| destination(one) == destination(other)) {
        for (position, &one) in alike.iter().enumerate() {
            let neighbours = alike[..position].iter().rev().take(NEIGHBOURS);
            pairs.extend(
                neighbours.filter_map(|&other| pair(code, [one.max(other), one.min(other)], backend)),
            );
        }
    }
    pairs.sort_by_key(|pair| (Reverse(pair.gain), pair.labels));
    pairs
}

fn pair(code: &Code, labels: [Label; 2], backend: &dyn Backend) -> Option<Pair> {
    let (blocks, jump) = (labels.map(|label| &code.blocks[label]), backend.facts().jump.shortest());
    let length = common_tail(&blocks[0].lines, &blocks[1].lines);
    let tail = &blocks[0].lines[blocks[0].lines.len() - length..];
    let whole = blocks.iter().any(|block| block.lines.len() == length);
    let cooler = if blocks[0].weight < blocks[1].weight { blocks[0].weight } else { blocks[1].weight };
    let (exit_bytes, jump_cost) = match blocks[0].exit {
        // One of the two needed a jump anyway.
        Exit::Jump(_) => (0, if whole { 0 } else { cooler.cost(0, jump.cycles) + BYTE / 2 }),
        Exit::Branch { .. } => (2 * jump.size, cooler.cost(jump.size, jump.cycles) + BYTE / 2),
        Exit::Stop | Exit::Table { .. } => (0, if whole { 0 } else { cooler.cost(jump.size, jump.cycles) }),
    };
    let gain = Cost::from(size_of(tail) + u32::from(exit_bytes)) * BYTE - jump_cost;
    (length > 0 && gain > 0).then_some(Pair { gain, labels, length })
}

fn common_tail(one: &[Line], other: &[Line]) -> usize {
    let equal =
        one.iter().rev().zip(other.iter().rev()).take_while(|(one, other)| one.key() == other.key()).count();
    (1..=equal).rev().find(|&length| !one[one.len() - length].glued).unwrap_or(0)
}
