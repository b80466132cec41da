//! Removes block parameters that always get the same operand, and merges those that always agree.
//!
//! Repeating this until nothing changes leaves minimal SSA, if each loop has one entry (Aycock and
//! Horspool).

use index_vec::{IndexVec, index_vec};
use ply8_ir::{BlockId, Edge, Function, Operand};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Context;
use crate::edit::{self, Substitution};

pub fn params(function: &mut Function, _: &Context) -> bool {
    edit::sort_blocks(function) | drop_needless_params(function)
}

/// Blocks keep their numbers. Those that are not reached must have no edges.
pub(super) fn drop_needless_params(function: &mut Function) -> bool {
    let mut incoming: IndexVec<BlockId, Vec<&Edge>> = index_vec![Vec::new(); function.blocks.len()];
    for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
        incoming[edge.block].push(edge);
    }

    let mut substitution = Substitution::default();
    let mut twins = FxHashMap::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, block) in function.blocks.iter_enumerated().skip(1) {
            twins.clear();
            for (place, &param) in block.params.iter().enumerate() {
                let own = Operand::from(param);
                if substitution.resolve(own) != own {
                    continue;
                }
                // What each edge passes, or `None` where it hands the parameter back.
                let passed =
                    |edge: &&Edge| Some(substitution.resolve(edge.args[place])).filter(|&arg| arg != own);
                let args: SmallVec<[Option<Operand>; 4]> = incoming[id].iter().map(passed).collect();
                let mut given = args.iter().copied().flatten();
                let only = given.next().filter(|&first| given.all(|arg| arg == first));
                let equal = only.unwrap_or_else(|| *twins.entry(args).or_insert(own));
                if equal != own {
                    substitution.replace(param, equal);
                    changed = true;
                }
            }
        }
    }
    edit::retain_params(function, |param| substitution.resolve(param.into()) == param.into());
    substitution.apply(function)
}
