//! Removes block parameters that always get the same operand, and merges those that always agree.
//!
//! Each parameter is assumed to equal its first argument until another edge disagrees, so that a
//! value which is only handed round a loop is found out too.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{BlockId, Edge, Function, Operand, Value};

use super::Context;
use crate::edit::{self, Substitution};

pub fn params(function: &mut Function, _: &Context) -> bool {
    let pruned = edit::sort_blocks(function);
    let mut incoming: IndexVec<BlockId, Vec<&Edge>> = index_vec![Vec::new(); function.blocks.len()];
    for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
        incoming[edge.block].push(edge);
    }
    let joins = || function.blocks.iter_enumerated().skip(1);

    // What each value stands for; `None` while nothing has been seen to reach it.
    let mut meaning: IndexVec<Value, Option<Operand>> =
        function.types.indices().map(|v| Some(v.into())).collect();
    joins().flat_map(|(_, block)| &block.params).for_each(|&param| meaning[param] = None);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, block) in joins() {
            for (place, &param) in block.params.iter().enumerate() {
                let meanings = |place: usize| {
                    let meaning = &meaning;
                    incoming[id].iter().map(move |edge| match edge.args[place] {
                        Operand::Value(value) => meaning[value],
                        constant => Some(constant),
                    })
                };
                let first = meanings(place).flatten().next();
                let is_twin = |&other: &usize| {
                    meaning[block.params[other]] == Some(block.params[other].into())
                        && meanings(other).eq(meanings(place))
                };
                let new = if meanings(place).flatten().all(|each| Some(each) == first) {
                    first
                } else {
                    Some(block.params[(0..place).find(is_twin).unwrap_or(place)].into())
                };
                changed |= std::mem::replace(&mut meaning[param], new) != new;
            }
        }
    }

    let mut substitution = Substitution::default();
    for (value, operand) in meaning.iter_enumerated() {
        if let Some(operand) = operand.filter(|&operand| operand != value.into()) {
            substitution.replace(value, operand);
        }
    }
    edit::retain_params(function, |param| substitution.resolve(param.into()) == param.into());
    substitution.apply(function) | pruned
}
