//! A result that callers only test for zero need not be 0 or 1. So a function that ends by testing a byte for zero
//! returns the byte. If it says "yes" for zero, its sense is first turned round, with its callers' tests.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{
    Block, BlockId, Cond, Edge, Function, FunctionId, Linkage, Operand, Program, Terminator, Ty, Value,
};
use rustc_hash::FxHashMap;

use crate::edit;

pub fn predicates(program: &mut Program) -> bool {
    let is_candidate =
        |function: &Function| function.linkage == Linkage::Internal && function.results == [Ty::I8];
    let mut is_only_tested: IndexVec<FunctionId, bool> = program.functions.iter().map(is_candidate).collect();
    for function in &program.functions {
        let mut other_uses = edit::use_counts(function);
        function.blocks.iter().filter_map(tested).for_each(|(value, ..)| other_uses[value] -= 1);
        results(function).for_each(|(value, callee)| is_only_tested[callee] &= other_uses[value] == 0);
    }
    // For each function that has changed, whether its sense has.
    let mut is_inverted: IndexVec<FunctionId, Option<bool>> = index_vec![None; program.functions.len()];
    for (id, function) in program.functions.iter_mut_enumerated().filter(|(id, _)| is_only_tested[*id]) {
        is_inverted[id] = return_tested_bytes(function, &is_only_tested);
    }
    for function in &mut program.functions {
        let changed: FxHashMap<Value, bool> =
            results(function).filter_map(|(value, callee)| Some((value, is_inverted[callee]?))).collect();
        function.mentions.update(|mention| (!changed.contains_key(&mention.value)).then_some(mention));
        for block in &mut function.blocks {
            if tested(block).is_some_and(|(value, ..)| changed.get(&value) == Some(&true))
                && let Terminator::Branch { cond, .. } = &mut block.terminator
            {
                *cond = cond.negated();
            }
        }
    }
    is_inverted.iter().any(Option::is_some)
}

/// The first result of each call, and the callee.
fn results(function: &Function) -> impl Iterator<Item = (Value, FunctionId)> {
    function.insts().filter_map(|inst| Some((*inst.results.first()?, inst.op.callee()?)))
}

/// The byte that the block tests, its edge for zero, and the other.
fn tested(block: &Block) -> Option<(Value, &Edge, &Edge)> {
    match &block.terminator {
        Terminator::Branch {
            cond: cond @ (Cond::Eq | Cond::Ne),
            left: Operand::Value(value),
            right: Operand::Const(Ty::I8, 0),
            then,
            otherwise,
        } => Some(if *cond == Cond::Eq { (*value, then, otherwise) } else { (*value, otherwise, then) }),
        _ => None,
    }
}

/// Whether the edge leads straight to the return of a constant other than zero.
fn returned(function: &Function, edge: &Edge) -> Option<bool> {
    let Block { params, insts, terminator: Terminator::Return(values), .. } = &function.blocks[edge.block]
    else {
        return None;
    };
    let passed = params.iter().position(|&param| values[0] == param.into()).map(|place| edge.args[place]);
    Some(passed.unwrap_or(values[0]).as_const().filter(|_| insts.is_empty())? != 0)
}

/// Gives whether it has turned the sense round, or `None` if it has changed nothing.
fn return_tested_bytes(function: &mut Function, is_only_tested: &IndexVec<FunctionId, bool>) -> Option<bool> {
    // A call's result must stay tested while its callee may rely on that.
    let is_own =
        |value: Value| results(function).all(|(result, callee)| result != value || !is_only_tested[callee]);
    let fork = |(id, block): (BlockId, &Block)| {
        let (value, zero, other) = tested(block)?;
        let for_zero = returned(function, zero)?;
        (returned(function, other)? != for_zero && is_own(value)).then_some((id, value, for_zero))
    };
    let mut forks: Vec<(BlockId, Value, bool)> = function.blocks.iter_enumerated().filter_map(fork).collect();
    let inverts =
        2 * forks.iter().filter(|fork| fork.2).count() > forks.len() && returns_only_constants(function);
    forks.retain(|fork| fork.2 == inverts);
    forks.first()?;
    if inverts {
        invert_constants(function);
    }
    for (block, value, _) in forks {
        function.blocks[block].terminator = Terminator::Return(vec![value.into()]);
    }
    Some(inverts)
}

fn returns_only_constants(function: &Function) -> bool {
    function.blocks.iter_enumerated().all(|(id, block)| match &block.terminator {
        Terminator::Return(values) if values[0].as_const().is_none() => {
            let mut edges = function.blocks.iter().flat_map(|block| block.terminator.edges());
            id != Function::ENTRY && edges.all(|edge| edge.block != id || returned(function, edge).is_some())
        }
        _ => true,
    })
}

fn invert_constants(function: &mut Function) {
    let invert =
        |operand: &mut Operand| *operand = Operand::Const(Ty::I8, u32::from(operand.as_const() == Some(0)));
    let mut places: IndexVec<BlockId, Option<usize>> = index_vec![None; function.blocks.len()];
    for (id, block) in function.blocks.iter_mut_enumerated() {
        if let Terminator::Return(values) = &mut block.terminator {
            places[id] = block.params.iter().position(|&param| values[0] == param.into());
            values.iter_mut().filter(|_| places[id].is_none()).for_each(invert);
        }
    }
    function
        .edges_mut()
        .for_each(|edge| places[edge.block].into_iter().for_each(|place| invert(&mut edge.args[place])));
    let inverted: Vec<Value> = places
        .iter_enumerated()
        .filter_map(|(id, place)| Some(function.blocks[id].params[(*place)?]))
        .collect();
    function.mentions.update(|mention| (!inverted.contains(&mention.value)).then_some(mention));
}
