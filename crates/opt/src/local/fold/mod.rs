//! Rewrites each instruction and test to its simplest form, with the help of known bits and ranges.
//!
//! A rule looks at one operation and at the definitions of its operands, and gives an equal operand,
//! which it may build with [`Folder::emit`]. What is emitted is folded first, so each rule must lead
//! to something simpler. What falls out of use is left for `dead`.

mod arithmetic;
mod conditions;
mod elements;

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::{Cfg, Fact, ValueFacts};
use ply8_ir::{
    BinaryOp, BlockId, Fault, Function, Inst, Location, Op, Operand, Terminator, Ty, UnaryOp, Value,
};

use self::conditions::Test;
use super::reuse::equal_loads;
use super::{Context, simplest_switch};
use crate::edit::{self, Substitution};

pub fn fold(function: &mut Function, context: &Context) -> bool {
    let changed = edit::sort_blocks(function);
    let cfg = Cfg::new(function);
    let mut notes: IndexVec<Value, Note> = index_vec![Note::default(); function.types.len()];
    function.operands().filter_map(Operand::as_value).for_each(|value| notes[value].uses += 1);
    let index_of = |inst: &Inst| match inst.op {
        Op::Check(Fault::Index, _, index, _) => index.as_value(),
        _ => inst.op.element()?.index.as_value(),
    };
    for index in function.insts().filter_map(index_of) {
        notes[index].uses_as_index += 1;
    }
    // Scalars are loaded again and again, but what is learnt of one load holds for its equals.
    let equals = equal_loads(function, context);
    let mut merged = function.clone();
    merged.operands_mut().for_each(|operand| *operand = first_equal(&equals, *operand));
    let mut folder = Folder {
        facts: context.facts(&merged, &cfg),
        equals,
        function,
        context,
        notes,
        substitution: Substitution::default(),
        block: Function::ENTRY,
        index: 0,
        stretch: 0,
        location: Location::NONE,
        changed,
    };
    folder.function.blocks.indices().for_each(|id| folder.block(id));
    let changed = folder.changed;
    folder.substitution.apply(function);
    edit::sort_blocks(function) | changed
}

fn first_equal(equals: &IndexVec<Value, Operand>, operand: Operand) -> Operand {
    operand.as_value().map_or(operand, |value| equals[value])
}

#[derive(Clone, Default)]
struct Note {
    op: Option<Op>,
    stretch: u32,
    uses: u32,
    uses_as_index: u32,
    /// Only for a value that is newer than the analysis.
    fact: Option<Fact>,
}

struct Folder<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    facts: ValueFacts<'a>,
    equals: IndexVec<Value, Operand>,
    notes: IndexVec<Value, Note>,
    substitution: Substitution,
    block: BlockId,
    /// The place in the block as it was analysed.
    index: usize,
    /// Counts the runs of instructions without a label or a call.
    stretch: u32,
    location: Location,
    changed: bool,
}

impl Folder<'_> {
    fn block(&mut self, id: BlockId) {
        (self.block, self.index) = (id, 0);
        self.stretch += 1;
        let insts = std::mem::take(&mut self.function.blocks[id].insts);
        if !self.facts.may_run(id) {
            self.changed |= !insts.is_empty();
            self.function.blocks[id].terminator = Terminator::Unreachable;
            return;
        }
        self.function.blocks[id].params.clone().into_iter().for_each(|param| self.replace_if_known(param));
        for inst in insts {
            self.inst(inst);
            self.index += 1;
        }
        self.location = self.function.blocks[id].location;
        let old = self.function.blocks[id].terminator.clone();
        let new = self.terminator(old.clone());
        self.changed |= new != old;
        self.function.blocks[id].terminator = new;
    }

    fn replace_if_known(&mut self, value: Value) {
        let fact = self.facts.of(value.into());
        if let Some(bits) = fact.as_const().filter(|_| self.notes[value].uses > 0) {
            self.replace(value, Operand::Const(fact.ty, bits));
        }
    }

    fn replace(&mut self, value: Value, with: Operand) {
        if let Operand::Value(heir) = with {
            self.notes[heir].uses += self.notes[value].uses;
            self.notes[heir].uses_as_index += self.notes[value].uses_as_index;
        }
        self.substitution.replace(value, with);
        self.changed = true;
    }

    fn inst(&mut self, mut inst: Inst) {
        self.location = inst.location;
        self.substitution.update(inst.op.operands_mut());
        if let Some(element) = inst.op.element_mut() {
            while let Some(simpler) = self.element(*element) {
                *element = simpler;
                self.changed = true;
            }
        }
        if self.context.has_effect(&inst.op) {
            inst.results.iter().for_each(|&result| self.replace_if_known(result));
        } else {
            let (result, fact) = (inst.results[0], self.fact(inst.results[0].into()));
            let known = fact.as_const().map(|bits| Operand::Const(fact.ty, bits));
            if let Some(simpler) = known.or_else(|| self.simplify(fact.ty, &inst.op)) {
                return self.replace(result, simpler);
            }
        }
        self.append(inst);
    }

    fn append(&mut self, inst: Inst) {
        if inst.op.callee().is_some() {
            self.stretch += 1;
        } else if let [result] = inst.results[..] {
            (self.notes[result].op, self.notes[result].stretch) = (Some(inst.op.clone()), self.stretch);
        }
        self.function.blocks[self.block].insts.push(inst);
    }

    fn simplify(&mut self, ty: Ty, op: &Op) -> Option<Operand> {
        match *op {
            Op::Unary(op, operand) => self.unary(op, ty, operand),
            Op::Binary(op, left, right) => self.binary(op, ty, left, right),
            Op::Compare(cond, left, right) => self.compare(Test { cond, left, right }),
            _ => None,
        }
    }

    fn terminator(&mut self, mut terminator: Terminator) -> Terminator {
        let mut merged = terminator.clone();
        merged.operands_mut().for_each(|operand| *operand = first_equal(&self.equals, *operand));
        let edges = 0..merged.edges().count();
        let taken: Vec<bool> = edges.map(|edge| self.facts.may_take(self.block, &merged, edge)).collect();
        self.substitution.update(terminator.operands_mut());
        match terminator {
            Terminator::Branch { .. } if taken == [false, false] => Terminator::Unreachable,
            Terminator::Branch { then, .. } if !taken[1] => Terminator::Jump(then),
            Terminator::Branch { otherwise, .. } if !taken[0] => Terminator::Jump(otherwise),
            Terminator::Branch { cond, left, right, then, otherwise } => {
                match self.settle(Test { cond, left, right }) {
                    Ok(test) if let Some(edge) = self.without_test(test, &then, &otherwise) => {
                        Terminator::Jump(edge)
                    }
                    Ok(Test { cond, left, right }) => {
                        Terminator::Branch { cond, left, right, then, otherwise }
                    }
                    Err(holds) => Terminator::Jump(if holds { then } else { otherwise }),
                }
            }
            Terminator::Switch { value, mut arms, mut default } => {
                let fact = self.fact(value);
                default = default.filter(|_| taken[arms.len()]);
                edit::retain_flagged(&mut arms, &taken);
                arms.iter_mut().for_each(|(cases, _)| cases.retain(|&case| fact.contains(case)));
                let ty = self.narrowest(fact);
                simplest_switch(self.resize(ty, value), ty, arms.into_iter(), default)
            }
            _ => terminator,
        }
    }

    fn fact(&self, operand: Operand) -> Fact {
        let new = operand.as_value().and_then(|value| self.notes[value].fact);
        new.unwrap_or_else(|| self.facts.before(self.block, self.index, first_equal(&self.equals, operand)))
    }

    fn narrowest(&self, fact: Fact) -> Ty {
        [Ty::I8, Ty::I16].into_iter().find(|&ty| fact.fits_unsigned(ty)).unwrap_or(Ty::I32)
    }

    fn is_near(&self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| self.notes[value].stretch == self.stretch)
    }

    /// The operation that gives an operand.
    fn source(&self, operand: Operand) -> Option<Op> {
        self.notes[operand.as_value()?].op.clone()
    }

    /// The same, if to use its operands here keeps no more alive than to use its result: it is close
    /// by, or it has no other use and its operands are no bigger.
    fn cheap_source(&self, operand: Operand) -> Option<Op> {
        let op = self.source(operand)?;
        let values = op.operands().filter(|each| each.as_value().is_some());
        let bytes: u32 = values.map(|each| self.function.type_of(each).bytes()).sum();
        let is_small = bytes <= self.function.type_of(operand).bytes();
        (self.is_near(operand) || (is_small && self.has_one_use(operand))).then_some(op)
    }

    /// The same, if the operation goes away with this use.
    fn sole_source(&self, operand: Operand) -> Option<Op> {
        self.cheap_source(operand).filter(|_| self.has_one_use(operand))
    }

    fn has_one_use(&self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| self.notes[value].uses <= 1)
    }

    /// Appends a pure operation, or something simpler that is equal.
    fn emit(&mut self, ty: Ty, op: Op) -> Operand {
        let fact = match op {
            Op::Unary(op, operand) => self.fact(operand).unary(op, ty),
            Op::Binary(op, left, right) => self.fact(left).binary(op, self.fact(right)),
            _ => Fact::between(ty, 0, 1),
        };
        let known = fact.as_const().map(|bits| Operand::Const(ty, bits));
        known.or_else(|| self.simplify(ty, &op)).unwrap_or_else(|| {
            op.operands().filter_map(Operand::as_value).for_each(|value| self.notes[value].uses += 1);
            let result = self.function.types.push(ty);
            self.notes.push(Note { fact: Some(fact), ..Note::default() });
            self.append(Inst { results: [result].into_iter().collect(), op, location: self.location });
            result.into()
        })
    }

    fn resize(&mut self, ty: Ty, operand: Operand) -> Operand {
        self.emit(ty, Op::Unary(UnaryOp::Resize, operand))
    }

    fn operate(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        self.emit(self.function.type_of(left), Op::Binary(op, left, right))
    }

    fn immediate(&mut self, op: BinaryOp, left: Operand, right: u32) -> Operand {
        let ty = if op.is_shift() { Ty::I8 } else { self.function.type_of(left) };
        self.operate(op, left, Operand::int(ty, right))
    }
}

/// A shift by whole bytes only renames them, and is not worth trading for a mask.
fn splits_bytes(count: u32) -> bool {
    !count.is_multiple_of(8)
}
