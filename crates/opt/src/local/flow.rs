//! Cleans up control flow: skips empty blocks, joins straight lines, and drops needless tests.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{Block, BlockId, Cond, Edge, Function, Operand, Terminator, Ty};
use rustc_hash::FxHashMap;

use super::Context;
use crate::edit::{self, Substitution};

pub fn flow(function: &mut Function, _: &Context) -> bool {
    let mut changed = edit::sort_blocks(function);
    while skip_empty_blocks(function)
        | drop_tests(function)
        | edit::sort_blocks(function)
        | join_lines(function)
    {
        changed = true;
    }
    changed
}

/// The terminator of an empty block, as it would be for one edge into the block.
fn seen_through(block: &Block, edge: &Edge) -> Terminator {
    let mut terminator = block.terminator.clone();
    for operand in terminator.operands_mut() {
        if let Some(place) = block.params.iter().position(|&param| *operand == param.into()) {
            *operand = edge.args[place];
        }
    }
    terminator
}

fn skip_empty_blocks(function: &mut Function) -> bool {
    let uses = edit::use_counts(function);
    let is_skippable = |block: &Block| {
        let own_uses = |param| block.terminator.operands().filter(|&operand| operand == param).count();
        block.insts.is_empty()
            && block.params.iter().all(|&param| uses[param] as usize == own_uses(param.into()))
    };
    let skippable: IndexVec<BlockId, bool> = function.blocks.iter().map(is_skippable).collect();
    let mut changed = false;
    // Going backwards, a chain of empty blocks shrinks in one sweep.
    for id in function.blocks.indices().rev() {
        let mut terminator = function.blocks[id].terminator.clone();
        for edge in terminator.edges_mut().filter(|edge| skippable[edge.block]) {
            // Only a jump forwards is followed, or an empty endless loop would be followed for ever.
            if let Terminator::Jump(next) = seen_through(&function.blocks[edge.block], edge)
                && (next.block > edge.block || !is_empty_jump(&function.blocks[next.block]))
            {
                edge.redirect(next);
            }
        }
        if let Terminator::Jump(edge) = &terminator
            && skippable[edge.block]
            && function.blocks[edge.block].terminator.edges().next().is_none()
            && !(skippable[id] && id != Function::ENTRY)
        {
            terminator = seen_through(&function.blocks[edge.block], edge);
        }
        changed |= terminator != function.blocks[id].terminator;
        function.blocks[id].terminator = terminator;
    }
    changed
}

fn is_empty_jump(block: &Block) -> bool {
    block.insts.is_empty() && matches!(block.terminator, Terminator::Jump(_))
}

fn drop_tests(function: &mut Function) -> bool {
    let mut changed = false;
    for id in function.blocks.indices() {
        let is_taken = |edge: &Edge| {
            let target = &function.blocks[edge.block];
            !target.insts.is_empty() || target.terminator != Terminator::Unreachable
        };
        let old = &function.blocks[id].terminator;
        let new = match old {
            Terminator::Branch { then, otherwise, .. } if then == otherwise || !is_taken(otherwise) => {
                Terminator::Jump(then.clone())
            }
            Terminator::Branch { then, otherwise, .. } if !is_taken(then) => {
                Terminator::Jump(otherwise.clone())
            }
            Terminator::Switch { value, arms, default } => {
                let arms = arms.iter().filter(|(_, edge)| is_taken(edge)).cloned();
                simplest_switch(*value, function.type_of(*value), arms, default.clone().filter(is_taken))
            }
            _ => continue,
        };
        changed |= new != *old;
        function.blocks[id].terminator = new;
    }
    changed
}

/// A switch with one arm for each edge, or a jump or a branch if that does the same.
pub fn simplest_switch(
    value: Operand,
    ty: Ty,
    given: impl Iterator<Item = (Vec<u32>, Edge)>,
    mut default: Option<Edge>,
) -> Terminator {
    let mut arms: Vec<(Vec<u32>, Edge)> = Vec::new();
    let mut numbers = FxHashMap::default();
    for (cases, edge) in given.filter(|(cases, _)| !cases.is_empty()) {
        if let Some(default) = default.as_mut().filter(|default| **default == edge) {
            default.count = default.count.plus(edge.count);
            continue;
        }
        let number = *numbers.entry(edge.clone()).or_insert(arms.len());
        match arms.get_mut(number) {
            Some((others, first)) => {
                others.extend(cases);
                first.count = first.count.plus(edge.count);
            }
            None => arms.push((cases, edge)),
        }
    }
    arms.iter_mut().for_each(|(cases, _)| cases.sort_unstable());
    let branch = |cond, bits, then: &Edge, otherwise: &Edge| Terminator::Branch {
        cond,
        left: value,
        right: Operand::Const(ty, bits),
        then: then.clone(),
        otherwise: otherwise.clone(),
    };
    match (&arms[..], &default) {
        ([], None) => return Terminator::Unreachable,
        ([], Some(edge)) | ([(_, edge)], None) => return Terminator::Jump(edge.clone()),
        ([(cases, then)], Some(otherwise)) => match cases[..] {
            [only] => return branch(Cond::Eq, only, then, otherwise),
            [0, .., last] if last as usize == cases.len() - 1 => {
                return branch(Cond::ULe, last, then, otherwise);
            }
            [first, ..] if (ty.mask() - first) as usize == cases.len() - 1 => {
                return branch(Cond::UGe, first, then, otherwise);
            }
            _ => {}
        },
        ([a, b], None) => {
            for ((cases, then), (_, otherwise)) in [(a, b), (b, a)] {
                if let [only] = cases[..] {
                    return branch(Cond::Eq, only, then, otherwise);
                }
            }
            for ((lower, then), (upper, otherwise)) in [(a, b), (b, a)] {
                if lower.last() < upper.first() {
                    return branch(Cond::ULt, upper[0], then, otherwise);
                }
            }
        }
        _ => {}
    }
    Terminator::Switch { value, arms, default }
}

/// Appends each block to the only one that leads to it, if that one leads nowhere else.
fn join_lines(function: &mut Function) -> bool {
    let mut entries: IndexVec<BlockId, u32> = index_vec![0; function.blocks.len()];
    function.edges_mut().for_each(|edge| entries[edge.block] += 1);
    let mut substitution = Substitution::default();
    let mut changed = false;
    for id in function.blocks.indices() {
        while let Terminator::Jump(edge) = &function.blocks[id].terminator
            && entries[edge.block] == 1
        {
            let edge = edge.clone();
            let next = &mut function.blocks[edge.block];
            next.params.drain(..).zip(edge.args).for_each(|(param, arg)| substitution.replace(param, arg));
            let (insts, location) = (std::mem::take(&mut next.insts), next.location);
            let terminator = std::mem::replace(&mut next.terminator, Terminator::Unreachable);
            let block = &mut function.blocks[id];
            block.insts.extend(insts);
            (block.terminator, block.location) = (terminator, location);
            changed = true;
        }
    }
    substitution.apply(function);
    changed
}
