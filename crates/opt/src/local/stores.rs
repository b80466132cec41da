//! Removes stores to scalars that are overwritten before anything can read them, and makes values
//! of the scalars that a function uses only as its own temporaries.

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use ply8_ir::{BlockId, Function, ObjectId, Op, Operand, Terminator};
use rustc_hash::FxHashMap;

use super::Context;
use crate::edit::{self, Substitution};

pub fn stores(function: &mut Function, context: &Context) -> bool {
    edit::sort_blocks(function) | promote(function, context) | drop_dead_stores(function, context)
}

/// Which scalars may be read before they are next written.
struct ScalarLiveness<'a> {
    context: &'a Context<'a>,
    /// Those that other functions, and other runs of this one, may read.
    public: FixedBitSet,
    live_in: IndexVec<BlockId, FixedBitSet>,
}

impl<'a> ScalarLiveness<'a> {
    fn new(function: &Function, context: &'a Context<'a>, public: FixedBitSet) -> Self {
        let live_in = index_vec![FixedBitSet::with_capacity(context.objects.len()); function.blocks.len()];
        let mut liveness = ScalarLiveness { context, public, live_in };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, block) in function.blocks.iter_enumerated().rev() {
                let mut live = liveness.at_end(&block.terminator);
                block.insts.iter().rev().for_each(|inst| liveness.step_back(&inst.op, &mut live));
                changed |= live != liveness.live_in[id];
                liveness.live_in[id] = live;
            }
        }
        liveness
    }

    fn at_end(&self, terminator: &Terminator) -> FixedBitSet {
        let mut live = self.public.clone();
        if !matches!(terminator, Terminator::Return(_)) {
            live.clear();
            terminator.successors().for_each(|successor| live.union_with(&self.live_in[successor]));
        }
        live
    }

    fn step_back(&self, op: &Op, live: &mut FixedBitSet) {
        match *op {
            Op::Load(element) => live.insert(element.object.index()),
            Op::Call(callee, _) => live.extend(self.context.effects[callee].read.intersection(&self.public)),
            Op::Forget(object) => live.remove(object.index()),
            Op::Store(element, _) if self.context.objects[element.object].len == 1 => {
                live.remove(element.object.index())
            }
            _ => {}
        }
    }
}

fn drop_dead_stores(function: &mut Function, context: &Context) -> bool {
    let liveness = ScalarLiveness::new(function, context, (0..context.objects.len()).collect());
    let mut changed = false;
    for block in &mut function.blocks {
        let mut live = liveness.at_end(&block.terminator);
        for index in (0..block.insts.len()).rev() {
            match block.insts[index].op {
                Op::Store(element, _)
                    if context.is_scratch(element.object) && !live.contains(element.object.index()) =>
                {
                    block.insts.remove(index);
                    changed = true;
                }
                ref op => liveness.step_back(op, &mut live),
            }
        }
    }
    changed
}

/// A scalar can be a value if only this function names it, and each load gets what the same run of
/// the function stored.
fn promote(function: &mut Function, context: &Context) -> bool {
    let is_candidate = |id: ObjectId| {
        context.owners[id] == Some(context.id) && context.is_scratch(id) && context.objects[id].len == 1
    };
    let named = function.insts().filter_map(|inst| inst.op.object());
    let mut chosen = FixedBitSet::with_capacity(context.objects.len());
    chosen.extend(named.filter(|&id| is_candidate(id)).map(|id| id.index()));
    if chosen.is_clear() {
        return false;
    }
    let liveness = ScalarLiveness::new(function, context, FixedBitSet::with_capacity(context.objects.len()));
    chosen.difference_with(&liveness.live_in[Function::ENTRY]);
    for block in &function.blocks {
        let mut live = liveness.at_end(&block.terminator);
        for inst in block.insts.iter().rev() {
            if let Op::Call(callee, _) = inst.op {
                live.intersection(&context.effects[callee].written).for_each(|object| chosen.remove(object));
            }
            liveness.step_back(&inst.op, &mut live);
        }
    }

    let arriving = |block: BlockId| liveness.live_in[block].intersection(&chosen).map(ObjectId::new);
    let mut substitution = Substitution::default();
    for id in function.blocks.indices() {
        let mut held: FxHashMap<ObjectId, Operand> = arriving(id)
            .map(|object| (object, function.add_param(id, context.objects[object].element).into()))
            .collect();
        let block = &mut function.blocks[id];
        block.insts.retain(|inst| {
            let Some(object) = inst.op.object().filter(|object| chosen.contains(object.index())) else {
                return true;
            };
            match inst.op {
                Op::Load(_) => substitution.replace(inst.results[0], held[&object]),
                Op::Store(_, value) => drop(held.insert(object, value)),
                _ => drop(held.insert(object, Operand::Const(context.objects[object].element, 0))),
            }
            false
        });
        block
            .terminator
            .edges_mut()
            .for_each(|edge| edge.args.extend(arriving(edge.block).map(|object| held[&object])));
    }
    substitution.apply(function);
    !chosen.is_clear()
}
