//! Inlining.

use index_vec::IndexVec;
use ply8_ir::analysis::CallGraph;
use ply8_ir::{
    Block, BlockId, Edge, Function, FunctionId, Inline, Inst, Linkage, Op, Operand, Program, Terminator,
};

use crate::cost;

/// Inlined functions that call each other can double with each level. None is copied beyond this.
const MOST_BYTES: u32 = 1 << 14;

/// Inlines what asks for it, what has one call site, and what is no bigger than its calls.
pub fn inline_for_size(program: &mut Program) -> bool {
    let calls = CallGraph::new(program);
    let mut sites: IndexVec<FunctionId, u32> =
        program.functions.indices().map(|id| calls.callers(id).len() as u32).collect();
    let mut changed = false;
    for id in calls.callees_first() {
        if sites[id] == 0 || !can_inline(program, &calls, id) {
            continue;
        }
        let callee = &program.functions[id];
        let is_kept = callee.linkage != Linkage::Internal;
        let (call, size) = (call_bytes(callee), cost::of_function(callee));
        let shrinks = sites[id].saturating_mul(size.saturating_sub(1))
            <= sites[id] * call + if is_kept { 0 } else { size };
        if !(shrinks || (callee.inline == Inline::Always && sites[id].saturating_mul(size) <= MOST_BYTES)) {
            continue;
        }
        let callee = callee.clone();
        for inner in callee.insts().filter_map(|inst| inst.op.callee()) {
            sites[inner] += sites[id] - u32::from(!is_kept);
        }
        for caller in &mut program.functions {
            while let Some((block, index)) = find_call(caller, id) {
                inline_call(caller, block, index, &callee);
            }
        }
        changed = true;
    }
    changed
}

/// The bytes of one call.
pub(super) fn call_bytes(callee: &Function) -> u32 {
    let params: Vec<Operand> = callee.params().iter().map(|&param| param.into()).collect();
    3 + cost::of_moves(callee, &params) + callee.results.iter().map(|ty| ty.bytes()).sum::<u32>()
}

pub(super) fn can_inline(program: &Program, calls: &CallGraph, id: FunctionId) -> bool {
    let function = &program.functions[id];
    let bounds_a_cycle = function.max_depth.is_some() && calls.is_recursive(id);
    !function.is_extern() && function.inline != Inline::Never && !bounds_a_cycle
}

fn find_call(caller: &Function, callee: FunctionId) -> Option<(BlockId, usize)> {
    let index = |block: &Block| block.insts.iter().position(|inst| inst.op.callee() == Some(callee));
    caller.blocks.iter_enumerated().find_map(|(id, block)| Some((id, index(block)?)))
}

/// Puts a copy of the callee in the place of a call. What follows the call moves to a new block.
pub(super) fn inline_call(caller: &mut Function, id: BlockId, index: usize, callee: &Function) {
    let (first_block, first_value) = (caller.blocks.len(), caller.types.len());
    let rest = BlockId::new(first_block + callee.blocks.len());
    let block = &mut caller.blocks[id];
    let insts = block.insts.split_off(index + 1);
    let Some(Inst { results, op: Op::Call(_, args), span }) = block.insts.pop() else {
        unreachable!("the instruction was found to be a call");
    };
    let terminator =
        std::mem::replace(&mut block.terminator, Terminator::Jump(Edge { block: first_block.into(), args }));
    let after =
        Block { params: results.to_vec(), insts, terminator, span: std::mem::replace(&mut block.span, span) };

    caller.types.extend(callee.types.iter().copied());
    for mut block in callee.blocks.iter().cloned() {
        block.definitions_mut().for_each(|value| *value += first_value);
        block.terminator.edges_mut().for_each(|edge| edge.block += first_block);
        for operand in block.operands_mut() {
            if let Operand::Value(value) = operand {
                *value += first_value;
            }
        }
        if let Terminator::Return(args) = block.terminator {
            block.terminator = Terminator::Jump(Edge { block: rest, args });
        }
        caller.blocks.push(block);
    }
    caller.blocks.push(after);
}
