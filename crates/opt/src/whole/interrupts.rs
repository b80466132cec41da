//! Gives each interrupt handler its own copy of the functions that it shares with other code, and of
//! their local arrays, since an interrupt may come while they are running.

use ply8_ir::analysis::CallGraph;
use ply8_ir::{Function, FunctionId, Linkage, Object, ObjectId, Op, Program, Storage};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn separate_interrupts(program: &mut Program) -> bool {
    let before = (program.functions.len(), program.objects.len());
    for id in program.functions.indices() {
        if program.functions[id].linkage == Linkage::Interrupt {
            separate(program, id);
        }
    }
    before != (program.functions.len(), program.objects.len())
}

fn separate(program: &mut Program, handler: FunctionId) {
    let calls = CallGraph::new(program);
    let inside = calls.reachable([handler]);
    let outside = calls.reachable(
        program.functions.indices().filter(|&id| id != handler && program.functions[id].is_root()),
    );
    let others = program.functions.iter_enumerated().filter(|&(id, _)| outside[id]);
    let contested: FxHashSet<ObjectId> =
        others.flat_map(|(_, function)| function.insts()).filter_map(|inst| inst.op.object()).collect();
    let suffix = program.functions[handler].name.clone();

    let mut own: FxHashMap<FunctionId, FunctionId> = FxHashMap::default();
    let members: Vec<FunctionId> = program.functions.indices().filter(|&id| inside[id]).collect();
    for &id in &members {
        let function = &program.functions[id];
        if outside[id] && id != handler && !function.is_extern() {
            let name = format!("{}.{suffix}", function.name);
            own.insert(
                id,
                program.functions.push(Function { name, linkage: Linkage::Internal, ..function.clone() }),
            );
        }
    }
    let mut own_objects: FxHashMap<ObjectId, ObjectId> = FxHashMap::default();
    for id in members {
        for inst in program.functions[*own.get(&id).unwrap_or(&id)].insts_mut() {
            if let Op::Call(callee, _) = &mut inst.op {
                *callee = *own.get(callee).unwrap_or(callee);
            } else if let Some(id) = inst.op.object_mut().filter(|id| contested.contains(id)) {
                // The only plain variables that a handler may touch are local ones.
                let object = program.objects[*id].clone();
                if object.storage == Storage::Ram && !object.is_pinned() {
                    let name = format!("{}.{suffix}", object.name);
                    *id = *own_objects
                        .entry(*id)
                        .or_insert_with(|| program.objects.push(Object { name, ..object }));
                }
            }
        }
    }
}
