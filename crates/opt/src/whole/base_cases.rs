//! Moves the base case of a recursive function into its callers. Most calls in a tree end there, and
//! they then save and restore nothing.
//!
//! The function is cut at its first branch. The head, with the side that does not recurse, is marked
//! to be inlined, and calls the other side as a function of its own.

use ply8_ir::analysis::{CallGraph, Cfg, Liveness};
use ply8_ir::{
    Builder, Edge, Function, FunctionId, Inline, Linkage, Location, Operand, Program, Terminator, Ty, Value,
};

use crate::heat::Heat;
use crate::{Options, edit};

/// What a call that is not made saves, with its frame.
const CALL_TIME: f64 = 16.0;

pub fn split_base_cases(program: &mut Program, options: &Options) -> bool {
    let (costs, calls) = (&options.costs, CallGraph::new(program));
    let heat = Heat::new(program, &calls, options);
    let mut changed = false;
    for id in program.functions.indices().filter(|&id| calls.is_recursive(id)) {
        let (function, next) = (&program.functions[id], program.functions.next_idx());
        if function.linkage != Linkage::Internal
            || function.inline == Inline::Never
            || function.max_depth.is_none()
        {
            continue;
        }
        let recurses = |callee: FunctionId| callee != next && calls.is_recursive_call(id, callee);
        let is_base = |(head, _): &(Function, Function)| {
            !head.insts().filter_map(|inst| inst.op.callee()).any(recurses)
        };
        let Some((head, mut rest)) = (0..2).filter_map(|side| cut(function, side, next)).find(is_base) else {
            continue;
        };
        let copies = costs.of_function(&head) * calls.callers(id).len() as u32;
        let bytes = (copies + costs.of_function(&rest)).saturating_sub(costs.of_function(function));
        let recursing =
            rest.calls.get().zip(function.calls.get()).map_or(0.5, |(rest, all)| rest / all.max(1.0));
        if f64::from(bytes) <= heat.worth(id, function).bytes((1.0 - recursing) * CALL_TIME) {
            // The name stays with the bulk of the code.
            rest.name = function.name.clone();
            program.functions[id] = head;
            program.functions.push(rest);
            changed = true;
        }
    }
    changed
}

/// The head, and the rest from one edge of the first branch on, which will have the id `rest_id`.
fn cut(function: &Function, side: usize, rest_id: FunctionId) -> Option<(Function, Function)> {
    let Terminator::Branch { then, otherwise, .. } = &function.blocks[Function::ENTRY].terminator else {
        return None;
    };
    let edge = [then, otherwise][side];
    let live = &Liveness::new(function, &Cfg::new(function)).live_in[edge.block];
    let mut params: Vec<Value> =
        live.ones().map(Value::new).chain(edge.args.iter().filter_map(|arg| arg.as_value())).collect();
    params.sort_unstable();
    params.dedup();
    let bytes =
        |values: &[Value]| values.iter().map(|&value| function.types[value]).map(Ty::bytes).sum::<u32>();
    if bytes(&params) > bytes(function.params()) + 1 {
        return None;
    }

    let name = format!("{}.head", function.name);
    let mut head = Function { name, max_depth: None, inline: Inline::Always, ..function.clone() };
    let block = head.add_block(&[]);
    edit::edge_mut(&mut head, Function::ENTRY, side).redirect(Edge::to(block));
    // The call is none of the source's, so it has no place in a chain of calls.
    let mut builder = Builder { location: Location::NONE, ..Builder::new(&mut head, block) };
    let results =
        builder.call(rest_id, params.iter().copied().map(Operand::Value).collect(), &function.results);
    builder.terminate(Terminator::Return(results.into_iter().map(Operand::Value).collect()));

    let chance = function.blocks[Function::ENTRY].terminator.chances().map_or(1.0, |chances| chances[side]);
    let mut rest = Function { calls: function.calls.map(|calls| calls * chance), ..function.clone() };
    let entry = &mut rest.blocks[Function::ENTRY];
    (entry.params, entry.insts, entry.terminator) = (params, Vec::new(), Terminator::Jump(edge.clone()));
    edit::sort_blocks(&mut head);
    edit::sort_blocks(&mut rest);
    Some((head, rest))
}
