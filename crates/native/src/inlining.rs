//! Chooses the functions that are translated in place of their calls.

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::CallGraph;
use ply8_ir::{FunctionId, Program};

/// In instructions and blocks, with what is inlined in it.
const SMALL: usize = 30;
/// The same, for a function that has one call.
const MODERATE: usize = 400;
/// Bounds the translator's own recursion.
const MOST_LEVELS: usize = 8;

pub fn choose(program: &Program, graph: &CallGraph) -> IndexVec<FunctionId, bool> {
    let callees = |id: FunctionId| program.functions[id].insts().filter_map(|inst| inst.op.callee());
    let mut calls = index_vec![0; program.functions.len()];
    program.functions.indices().flat_map(callees).for_each(|callee| calls[callee] += 1);

    // Both stay 0 for a function that is not inlined.
    let mut sizes: IndexVec<FunctionId, usize> = index_vec![0; calls.len()];
    let mut levels = sizes.clone();
    for id in graph.callees_first().filter(|&id| !graph.is_recursive(id)) {
        let function = &program.functions[id];
        let size =
            function.blocks.len() + function.insts().count() + callees(id).map(|it| sizes[it]).sum::<usize>();
        let level = 1 + callees(id).map(|it| levels[it]).max().unwrap_or(0);
        if size <= if calls[id] == 1 { MODERATE } else { SMALL }
            && level <= MOST_LEVELS
            && !function.is_extern()
        {
            (sizes[id], levels[id]) = (size, level);
        }
    }
    sizes.iter().map(|&size| size > 0).collect()
}
