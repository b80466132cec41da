//! Finds the scalars that a function leaves as it found them, as in `depth += 1; search(); depth -= 1`.
//!
//! Each scalar is followed through the function as its value at the entry, with a constant added or
//! with some bits flipped. The analysis is optimistic: a recursive call is first taken never to return.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::{CallGraph, Effect};
use crate::{
    BinaryOp, BlockId, Function, FunctionId, ObjectId, Op, Operand, Program, Storage, Terminator, Value,
};

/// A value, in terms of what the scalar held at the entry.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    /// No path leads here.
    Unreached,
    None,
    By(BinaryOp, Operand),
    Unknown,
}

impl Change {
    fn meet(self, other: Change) -> Change {
        match (self, other) {
            (Change::Unreached, any) | (any, Change::Unreached) => any,
            _ if self == other => self,
            _ => Change::Unknown,
        }
    }

    fn then(self, next: Change) -> Change {
        match (self, next) {
            (Change::Unreached, _) | (_, Change::Unreached) => Change::Unreached,
            (Change::None, any) | (any, Change::None) => any,
            (Change::By(op, Operand::Const(ty, a)), Change::By(other, Operand::Const(_, b)))
                if op == other =>
            {
                match op.apply(ty, a, b) {
                    0 => Change::None,
                    both => Change::By(op, Operand::Const(ty, both)),
                }
            }
            _ => Change::Unknown,
        }
    }
}

/// Takes what each function restores out of [`Effect::changed`]. Only recursions and what they call are
/// looked at: that is where it matters, and the time stays in proportion to them.
pub(super) fn find(program: &Program, calls: &CallGraph, effects: &mut IndexVec<FunctionId, Effect>) {
    let is_wanted = calls.reachable(program.functions.indices().filter(|&id| calls.is_recursive(id)));
    let mut summaries: FxHashMap<(FunctionId, ObjectId), Change> = FxHashMap::default();
    let stepped = stepped_scalars(program, &is_wanted);
    for members in calls.components.iter().filter(|members| is_wanted[members[0]]) {
        let is_compiled = !program.functions[members[0]].is_extern();
        let written = stepped.iter().filter(|&&object| is_compiled && effects[members[0]].writes(object));
        for object in written.copied().collect::<Vec<_>>() {
            summaries.extend(members.iter().map(|&id| ((id, object), Change::Unreached)));
            let mut changed = true;
            while std::mem::take(&mut changed) {
                for &id in members {
                    let of_call = |callee| match effects[callee as FunctionId].writes(object) {
                        true => summaries.get(&(callee, object)).copied().unwrap_or(Change::Unknown),
                        false => Change::None,
                    };
                    let new =
                        summaries[&(id, object)].meet(on_return(&program.functions[id], object, of_call));
                    changed |= summaries.insert((id, object), new) != Some(new);
                }
            }
            for &id in members.iter().filter(|&&id| summaries[&(id, object)] == Change::None) {
                effects[id].changed.remove(object.index());
            }
        }
    }
}

/// The plain scalars that are stepped by a constant in two places or more, or flipped.
fn stepped_scalars(program: &Program, is_wanted: &IndexVec<FunctionId, bool>) -> Vec<ObjectId> {
    let mut steps: IndexVec<ObjectId, u32> = index_vec![0; program.objects.len()];
    for (_, function) in program.functions.iter_enumerated().filter(|&(id, _)| is_wanted[id]) {
        let mut worth: IndexVec<Value, u32> = index_vec![0; function.types.len()];
        for inst in function.insts() {
            match inst.op {
                Op::Binary(BinaryOp::Add, _, Operand::Const(..)) => worth[inst.results[0]] = 1,
                Op::Binary(BinaryOp::Xor, _, Operand::Const(..)) => worth[inst.results[0]] = 2,
                Op::Store(element, Operand::Value(value)) => steps[element.object] += worth[value],
                _ => {}
            }
        }
    }
    let is_plain_scalar = |id: ObjectId| {
        let object = &program.objects[id];
        object.len == 1 && object.storage == Storage::Ram && !object.is_pinned()
    };
    steps.indices().filter(|&id| steps[id] >= 2 && is_plain_scalar(id)).collect()
}

fn on_return(function: &Function, object: ObjectId, of_call: impl Fn(FunctionId) -> Change) -> Change {
    let order = function.reverse_postorder();
    let mut at_start: IndexVec<BlockId, Change> = index_vec![Change::Unreached; function.blocks.len()];
    at_start[Function::ENTRY] = Change::None;
    let mut values: IndexVec<Value, Change> = index_vec![Change::Unknown; function.types.len()];
    let (mut returned, mut is_stale) = (Change::Unreached, true);
    while std::mem::take(&mut is_stale) {
        let mut is_visited: IndexVec<BlockId, bool> = index_vec![false; function.blocks.len()];
        for &id in &order {
            is_visited[id] = true;
            let (block, mut held) = (&function.blocks[id], at_start[id]);
            for inst in &block.insts {
                match inst.op {
                    Op::Load(element) if element.object == object => values[inst.results[0]] = held,
                    Op::Binary(
                        op @ (BinaryOp::Add | BinaryOp::Xor),
                        Operand::Value(x),
                        k @ Operand::Const(..),
                    ) => {
                        values[inst.results[0]] = values[x].then(Change::By(op, k));
                    }
                    Op::Call(callee, _) => held = held.then(of_call(callee)),
                    _ if held == Change::Unreached || inst.op.object() != Some(object) => {}
                    Op::Store(_, Operand::Value(value)) => held = values[value],
                    _ => held = Change::Unknown,
                }
            }
            if let Terminator::Return(_) = block.terminator {
                returned = returned.meet(held);
            }
            for to in block.terminator.successors() {
                let met = at_start[to].meet(held);
                is_stale |= std::mem::replace(&mut at_start[to], met) != met && is_visited[to];
            }
        }
    }
    returned
}
