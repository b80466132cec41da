//! The expressions of a loop that are the same on every trip, and that may be worked out before it.

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;
use ply8_ir::analysis::Fact;
use ply8_ir::{BlockId, Builder, Element, Inst, Object, ObjectId, Op, Operand, Storage, Value};
use rustc_hash::FxHashMap;

use super::offers::View;

/// A table may get so many more elements, so that it can be read before its index is known to be good.
const MOST_PADDING: u32 = 24;

#[derive(Clone)]
pub struct Invariant {
    pub inst: Inst,
    pub block: BlockId,
    /// The first value with an equal expression.
    pub first: Value,
    /// Of the whole expression, beside its loads of scalars.
    pub cost: u32,
    /// What holds for it before the loop, where no test in the loop helps.
    fact: Fact,
}

#[derive(Clone, Default)]
pub struct Invariants {
    pub all: FxHashMap<Value, Invariant>,
    /// Their values, each after those that it uses.
    pub order: Vec<Value>,
    /// For each load, what holds for its index before the loop.
    indices: FxHashMap<Value, Fact>,
    /// What has been worked out before the loop, by [`Invariant::first`].
    made: FxHashMap<Value, Operand>,
}

impl Invariants {
    /// As if the loop had only these blocks, which are in reverse postorder.
    pub fn new(view: View, blocks: &[BlockId]) -> Invariants {
        let View { function, context, nest, facts, id, .. } = view;
        let mut written = FixedBitSet::new();
        let insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        insts.for_each(|inst| context.add_writes(&inst.op, &mut written));
        let before = nest.cfg.immediate_dominator(blocks[0]).unwrap_or(blocks[0]);
        let (mut found, mut firsts) = (Invariants::default(), FxHashMap::<_, Value>::default());
        for &block in blocks {
            let mut is_certain = block == blocks[0];
            for inst in &function.blocks[block].insts {
                is_certain &= inst.op.callee().is_none();
                let inner = |operand: Operand| found.all.get(&operand.as_value()?);
                if context.has_effect(&inst.op)
                    || !inst.op.operands().all(|each| nest.is_invariant(id, each) || inner(each).is_some())
                {
                    continue;
                }
                let (result, ty) = (inst.results[0], function.types[inst.results[0]]);
                let fact_of =
                    |each| inner(each).map_or_else(|| facts.at_end(before, each), |inner| inner.fact);
                let (mut cost, mut key) = (context.costs.of_inst(function, inst), inst.op.clone());
                let fact = match inst.op {
                    Op::Load(element) => {
                        let (object, index) = (&context.objects[element.object], fact_of(element.index));
                        let is_safe = is_certain || padding(object, element, index).is_some();
                        if !is_safe
                            || !context.is_stable(element.object)
                            || written.contains(element.object.index())
                        {
                            continue;
                        }
                        cost *= u32::from(element.number().is_none());
                        // Padding is zeros.
                        let zero = if padding(object, element, index) == Some(0) {
                            Fact::empty(ty)
                        } else {
                            Fact::exactly(ty, 0)
                        };
                        context.summary.loaded(element, index).union(zero)
                    }
                    Op::Unary(op, operand) => fact_of(operand).unary(op, ty),
                    Op::Binary(op, left, right) => fact_of(left).binary(op, fact_of(right)),
                    _ => Fact::any(ty),
                };
                cost = inst
                    .op
                    .operands()
                    .filter_map(inner)
                    .fold(cost, |sum, each| sum + each.cost)
                    .min(u16::MAX.into());
                let index = inst.op.element().map(|element| (result, fact_of(element.index)));
                found.indices.extend(index);
                key.operands_mut().for_each(|operand| *operand = found.canonical(*operand));
                let first = *firsts.entry((key, ty)).or_insert(result);
                found.all.insert(result, Invariant { inst: inst.clone(), block, first, cost, fact });
                found.order.push(result);
            }
        }
        found
    }

    pub fn get(&self, operand: Operand) -> Option<&Invariant> {
        self.all.get(&operand.as_value()?)
    }

    /// The same for equal operands.
    pub fn canonical(&self, operand: Operand) -> Operand {
        self.get(operand).map_or(operand, |invariant| invariant.first.into())
    }

    /// Appends the expression, unless that has been done, and pads the tables that it reads.
    pub fn build(
        &mut self,
        builder: &mut Builder,
        objects: &mut IndexVec<ObjectId, Object>,
        operand: Operand,
    ) -> Operand {
        let Some(first) = self.get(operand).map(|invariant| invariant.first) else { return operand };
        if let Some(&made) = self.made.get(&first) {
            return made;
        }
        let Inst { mut op, location, .. } = self.all[&first].inst.clone();
        if let Op::Load(element) = op {
            let object = &mut objects[element.object];
            object.len += padding(object, element, self.indices[&first]).unwrap_or(0);
        }
        op.operands_mut().for_each(|operand| *operand = self.build(builder, objects, *operand));
        builder.location = location;
        let made = builder.value(builder.function.types[first], op);
        self.made.insert(first, made);
        made
    }
}

/// How many more elements the object needs for every such index to be inside it, if it can have them.
fn padding(object: &Object, element: Element, index: Fact) -> Option<u32> {
    index.min.checked_add_signed(element.offset)?;
    let missing = index.max.checked_add_signed(element.offset)?.saturating_add(1).saturating_sub(object.len);
    let can_grow = object.storage == Storage::Rom && !object.is_pinned() && missing <= MOST_PADDING;
    (missing == 0 || can_grow).then_some(missing)
}
