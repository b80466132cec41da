//! Removes the blocks, functions and objects that nothing reaches.

use index_vec::{Idx, IndexVec};
use ply8_ir::analysis::CallGraph;
use ply8_ir::{ObjectId, Op, Program};

use crate::edit;

pub fn prune(program: &mut Program) -> bool {
    for function in &mut program.functions {
        edit::sort_blocks(function);
        edit::renumber_values(function);
    }
    let roots = program.functions.indices().filter(|&id| program.functions[id].is_root());
    let called = CallGraph::new(program).reachable(roots);
    let function_numbers = compact(&mut program.functions, &called);

    let mut named: IndexVec<ObjectId, bool> =
        program.objects.iter().map(|object| object.is_pinned()).collect();
    let insts = program.functions.iter().flat_map(|function| function.insts());
    insts.filter_map(|inst| inst.op.object()).for_each(|object| named[object] = true);
    let object_numbers = compact(&mut program.objects, &named);

    for inst in program.functions.iter_mut().flat_map(|function| function.insts_mut()) {
        if let Op::Call(callee, _) = &mut inst.op {
            *callee = function_numbers[*callee];
        } else if let Some(object) = inst.op.object_mut() {
            *object = object_numbers[*object];
        }
    }
    called.iter().chain(&named).any(|&kept| !kept)
}

/// Keeps the flagged items, and gives their new numbers.
fn compact<I: Idx, T>(items: &mut IndexVec<I, T>, keep: &IndexVec<I, bool>) -> IndexVec<I, I> {
    edit::retain_flagged(&mut items.raw, &keep.raw);
    let mut next = 0;
    let number = |&kept: &bool| {
        next += usize::from(kept);
        I::from_usize(next - usize::from(kept))
    };
    keep.iter().map(number).collect()
}

/// Compiled code trusts the program's promises.
pub fn drop_checks(program: &mut Program) -> bool {
    let mut changed = false;
    for block in program.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        changed |= block.insts.extract_if(.., |inst| matches!(inst.op, Op::Check(..))).count() > 0;
    }
    changed
}
