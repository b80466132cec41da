//! Removes instructions and block parameters on which no effect depends.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{Function, Operand, Value};
use smallvec::SmallVec;

use super::Context;
use crate::edit;

pub fn dead(function: &mut Function, context: &Context) -> bool {
    let mut inputs: IndexVec<Value, SmallVec<[Operand; 2]>> =
        index_vec![SmallVec::new(); function.types.len()];
    let mut pending: Vec<Operand> = Vec::new();
    for block in &function.blocks {
        for inst in &block.insts {
            match context.has_effect(&inst.op) {
                true => pending.extend(inst.op.operands()),
                false => inputs[inst.results[0]].extend(inst.op.operands()),
            }
        }
        pending.extend(block.terminator.own_operands());
        for edge in block.terminator.edges() {
            let params = &function.blocks[edge.block].params;
            params.iter().zip(&edge.args).for_each(|(&param, &arg)| inputs[param].push(arg));
        }
    }
    let mut live: IndexVec<Value, bool> = index_vec![false; function.types.len()];
    while let Some(operand) = pending.pop() {
        if let Operand::Value(value) = operand {
            live[value] = true;
            pending.extend(std::mem::take(&mut inputs[value]));
        }
    }

    let before = function.insts().count();
    for block in &mut function.blocks {
        block.insts.retain(|inst| context.has_effect(&inst.op) || live[inst.results[0]]);
    }
    edit::retain_params(function, |param| live[param]) | (function.insts().count() < before)
}
