//! Moves costly work that is the same on every trip out of a loop. Cheap work stays, since its result
//! would have to be fetched from memory anyway.

use fixedbitset::FixedBitSet;
use ply8_ir::analysis::LoopId;
use ply8_ir::{Function, Inst, Op, Operand, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Outcome, Survey, block_on_edge, change_loops};
use crate::local::Context;

/// What an expression must cost for each byte of its result, beside its loads of scalars.
const LEAST_COST: u32 = 4;

pub fn hoist(function: &mut Function, context: &Context) -> bool {
    change_loops(function, context, |function, survey, id| {
        let nest = survey.nest;
        let &[entry] = &nest.entries(function, id)[..] else { return Outcome::Unchanged };
        let chosen = choose(function, context, survey, id);
        if chosen.is_empty() || !context.is_hot(&function.blocks[nest.loops.loops[id].header]) {
            return Outcome::Unchanged;
        }
        let before = block_on_edge(function, entry);
        for &block in &nest.loops.loops[id].blocks {
            let is_chosen = |inst: &mut Inst| inst.results.iter().any(|result| chosen.contains(result));
            let moved: Vec<Inst> = function.blocks[block].insts.extract_if(.., is_chosen).collect();
            function.blocks[before].insts.extend(moved);
        }
        Outcome::Changed
    })
}

fn choose(function: &Function, context: &Context, survey: &Survey, id: LoopId) -> FxHashSet<Value> {
    let Survey { nest, facts, .. } = survey;
    let each = &nest.loops.loops[id];
    let mut written = FixedBitSet::new();
    for inst in each.blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
        if context.is_deep_call(&inst.op) {
            return FxHashSet::default();
        }
        context.add_writes(&inst.op, &mut written);
    }

    // Each invariant value, with its operation and the cost of its whole expression.
    let mut invariants: FxHashMap<Value, (&Op, u32)> = FxHashMap::default();
    let mut pending = Vec::new();
    for &block in each
        .blocks
        .iter()
        .filter(|&&block| each.latches.iter().any(|&latch| nest.cfg.dominates(block, latch)))
    {
        for inst in &function.blocks[block].insts {
            let own_cost = match inst.op {
                // The loop may end before the load, so the index must be good in any case.
                Op::Load(element)
                    if context.is_stable(element.object) && !written.contains(element.object.index()) =>
                {
                    let index = facts.at_end(nest.entries(function, id)[0].0, element.index);
                    let is_inside = |index: u32| {
                        index
                            .checked_add_signed(element.offset)
                            .is_some_and(|number| number < context.objects[element.object].len)
                    };
                    if !(nest.is_invariant(id, element.index) && is_inside(index.min) && is_inside(index.max))
                    {
                        continue;
                    }
                    if element.number().is_some() { 0 } else { context.costs.of_inst(function, inst) }
                }
                _ if inst.op.is_pure() => context.costs.of_inst(function, inst),
                _ => continue,
            };
            let cost_of = |operand: Operand| match nest.is_invariant(id, operand) {
                true => Some(0),
                false => Some(invariants.get(&operand.as_value()?)?.1),
            };
            if let Some(inputs) = inst.op.operands().map(cost_of).sum::<Option<u32>>() {
                let (result, cost) = (inst.results[0], own_cost.saturating_add(inputs).min(u16::MAX.into()));
                invariants.insert(result, (&inst.op, cost));
                pending.extend((cost >= LEAST_COST * function.types[result].bytes()).then_some(result));
            }
        }
    }
    let mut chosen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if let Some((op, _)) = invariants.get(&value).filter(|_| chosen.insert(value)) {
            pending.extend(op.operands().filter_map(Operand::as_value));
        }
    }
    chosen
}
