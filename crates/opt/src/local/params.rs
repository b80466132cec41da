//! Removes block parameters that always get the same operand, and merges those that always agree.
//!
//! Repeating this until nothing changes leaves minimal SSA, if each loop has one entry (Aycock and
//! Horspool).

use index_vec::{IndexVec, index_vec};
use ply8_ir::{BlockId, Edge, Function, Operand};

use super::Context;
use crate::edit::{self, Substitution};

pub fn params(function: &mut Function, _: &Context) -> bool {
    let pruned = edit::sort_blocks(function);
    let mut incoming: IndexVec<BlockId, Vec<&Edge>> = index_vec![Vec::new(); function.blocks.len()];
    for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
        incoming[edge.block].push(edge);
    }

    let mut substitution = Substitution::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, block) in function.blocks.iter_enumerated().skip(1) {
            for (place, &param) in block.params.iter().enumerate() {
                let stays = |place: usize| {
                    substitution.resolve(block.params[place].into()) == block.params[place].into()
                };
                // What each edge passes, or `None` where it hands the parameter back.
                let args = |place: usize| {
                    let (own, substitution) = (Operand::from(block.params[place]), &substitution);
                    incoming[id].iter().map(move |edge| {
                        Some(substitution.resolve(edge.args[place])).filter(|&arg| arg != own)
                    })
                };
                if !stays(place) {
                    continue;
                }
                let only = args(place)
                    .flatten()
                    .next()
                    .filter(|&first| args(place).flatten().all(|arg| arg == first));
                let twin = || (0..place).find(|&other| stays(other) && args(other).eq(args(place)));
                if let Some(equal) = only.or_else(|| Some(block.params[twin()?].into())) {
                    substitution.replace(param, equal);
                    changed = true;
                }
            }
        }
    }
    edit::retain_params(function, |param| substitution.resolve(param.into()) == param.into());
    substitution.apply(function) | pruned
}
