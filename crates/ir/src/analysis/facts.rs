//! Known bits and ranges for the values of a function.
//!
//! The analysis is optimistic: every fact starts empty and grows until nothing changes, and an edge
//! whose test cannot pass adds nothing. A value has one fact at its definition. *Guards* narrow it
//! further on: a branch in the blocks that its edge dominates, a check or an array access from the
//! next instruction on.

use index_vec::{IndexVec, index_vec};

use super::{Cfg, Fact, Summary};
use crate::{
    BinaryOp, BlockId, Cond, Element, Function, FunctionId, Inst, Op, Operand, Terminator, Ty, UnaryOp, Value,
};

/// `value cond other` holds from an instruction on, and in all blocks that its block dominates.
#[derive(Clone, Copy, Debug)]
struct Guard {
    block: BlockId,
    from: usize,
    cond: Cond,
    other: Operand,
    /// The test is of these bits of the value only.
    mask: Option<u32>,
}

/// How a value was made from another, so that a test of it tells something about that one too.
#[derive(Clone, Copy, Debug)]
enum Source {
    Masked(Value, u32),
    Extended(Value),
}

#[derive(Clone, Debug)]
pub struct Facts<'c> {
    cfg: &'c Cfg,
    facts: IndexVec<Value, Fact>,
    guards: IndexVec<Value, Vec<Guard>>,
    sources: IndexVec<Value, Option<Source>>,
    reached: IndexVec<BlockId, bool>,
}

impl<'c> Facts<'c> {
    pub fn new(id: FunctionId, function: &Function, cfg: &'c Cfg, summary: &Summary) -> Facts<'c> {
        let mut facts = Facts {
            cfg,
            facts: function.types.iter().map(|&ty| Fact::empty(ty)).collect(),
            guards: index_vec![Vec::new(); function.types.len()],
            sources: index_vec![None; function.types.len()],
            reached: index_vec![false; function.blocks.len()],
        };
        facts.find_guards(function, summary);
        facts.reached[Function::ENTRY] = true;
        for (&param, &fact) in function.params().iter().zip(&summary.params[id]) {
            facts.facts[param] = fact;
        }
        while facts.sweep(function, summary) {}
        facts
    }

    /// What holds wherever the operand is used.
    pub fn of(&self, operand: Operand) -> Fact {
        match operand {
            Operand::Value(value) => self.facts[value],
            Operand::Const(ty, bits) => Fact::exactly(ty, bits),
        }
    }

    /// What holds before an instruction of a block.
    pub fn before(&self, block: BlockId, index: usize, operand: Operand) -> Fact {
        let mut fact = self.of(operand);
        for &guard in operand.as_value().map_or(&[][..], |value| &self.guards[value]) {
            if if guard.block == block { guard.from <= index } else { self.cfg.dominates(guard.block, block) }
            {
                fact = self.narrow(fact, guard);
            }
        }
        fact
    }

    /// What holds at the terminator of a block.
    pub fn at_end(&self, block: BlockId, operand: Operand) -> Fact {
        self.before(block, usize::MAX, operand)
    }

    /// What holds along an edge, numbered as by [`Terminator::edges`].
    pub fn on_edge(&self, block: BlockId, terminator: &Terminator, edge: usize, operand: Operand) -> Fact {
        let fact = self.at_end(block, operand);
        match *terminator {
            Terminator::Branch { cond, left, right, .. } => {
                let cond = if edge == 0 { cond } else { cond.negated() };
                if operand == left {
                    fact.assuming(cond, self.at_end(block, right))
                } else if operand == right {
                    fact.assuming(cond.swapped(), self.at_end(block, left))
                } else {
                    fact
                }
            }
            Terminator::Switch { value, ref arms, .. } if value == operand => {
                let exactly = |&case: &u32| Fact::exactly(fact.ty, case);
                match arms.get(edge) {
                    Some((cases, _)) => {
                        let cases = cases.iter().filter(|&&case| fact.contains(case));
                        cases.map(exactly).fold(Fact::empty(fact.ty), Fact::union)
                    }
                    None => {
                        let cases = arms.iter().flat_map(|(cases, _)| cases);
                        cases.map(exactly).fold(fact, |rest, case| rest.assuming(Cond::Ne, case))
                    }
                }
            }
            _ => fact,
        }
    }

    /// Whether the terminator's test may choose this edge.
    pub fn may_take(&self, block: BlockId, terminator: &Terminator, edge: usize) -> bool {
        match *terminator {
            Terminator::Branch { left: tested, .. } | Terminator::Switch { value: tested, .. } => {
                !self.on_edge(block, terminator, edge, tested).is_empty()
            }
            _ => true,
        }
    }

    pub fn may_run(&self, block: BlockId) -> bool {
        self.reached[block]
    }

    fn narrow(&self, fact: Fact, guard: Guard) -> Fact {
        let other = self.of(guard.other);
        let Some(mask) = guard.mask else { return fact.assuming(guard.cond, other) };
        let masked = fact.binary(BinaryOp::And, Fact::exactly(fact.ty, mask)).assuming(guard.cond, other);
        let any = Fact::any(fact.ty);
        fact.intersection(Fact { maybe: (masked.maybe | !mask) & any.maybe, ones: masked.ones, ..any })
    }

    fn find_guards(&mut self, function: &Function, summary: &Summary) {
        for &id in self.cfg.reverse_postorder() {
            let block = &function.blocks[id];
            for (index, inst) in block.insts.iter().enumerate() {
                match inst.op {
                    Op::Check(_, cond, left, right) => self.add_guards(id, index + 1, cond, left, right),
                    Op::Load(element) | Op::Store(element, _) => {
                        self.add_bounds(id, index + 1, element, summary)
                    }
                    Op::Binary(BinaryOp::And, Operand::Value(value), Operand::Const(_, mask)) => {
                        self.sources[inst.results[0]] = Some(Source::Masked(value, mask));
                    }
                    Op::Unary(UnaryOp::Resize, Operand::Value(value))
                        if function.types[value] < function.types[inst.results[0]] =>
                    {
                        self.sources[inst.results[0]] = Some(Source::Extended(value));
                    }
                    _ => {}
                }
            }
            let only_way_in = |block| self.cfg.predecessors(block).len() == 1;
            match block.terminator {
                Terminator::Branch { cond, left, right, ref then, ref otherwise } => {
                    for (cond, edge) in [(cond, then), (cond.negated(), otherwise)] {
                        if self.cfg.predecessors(edge.block).len() == 1 {
                            self.add_guards(edge.block, 0, cond, left, right);
                        }
                    }
                }
                Terminator::Switch { value, ref arms, .. } => {
                    let ty = function.type_of(value);
                    let arms: Vec<_> = arms.iter().filter(|(_, edge)| only_way_in(edge.block)).collect();
                    for (cases, edge) in arms {
                        for (cond, bound) in
                            [(Cond::UGe, cases.iter().min()), (Cond::ULe, cases.iter().max())]
                        {
                            let bound = Operand::Const(ty, bound.copied().unwrap_or(0));
                            self.add_guards(edge.block, 0, cond, value, bound);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// An access that did not stop the program was inside its object.
    fn add_bounds(&mut self, block: BlockId, from: usize, element: Element, summary: &Summary) {
        let Operand::Value(index) = element.index else { return };
        let ty = self.facts[index].ty;
        let last = i64::from(summary.lengths[element.object]) - 1 - i64::from(element.offset);
        if (0..i64::from(ty.mask())).contains(&last) {
            self.add_guards(block, from, Cond::ULe, element.index, Operand::Const(ty, last as u32));
        }
    }

    fn add_guards(&mut self, block: BlockId, from: usize, cond: Cond, left: Operand, right: Operand) {
        for (cond, tested, other) in [(cond, left, right), (cond.swapped(), right, left)] {
            let Operand::Value(value) = tested else { continue };
            let guard = Guard { block, from, cond, other, mask: None };
            self.guards[value].push(guard);
            match (self.sources[value], other) {
                (Some(Source::Masked(source, mask)), _) => {
                    self.guards[source].push(Guard { mask: Some(mask), ..guard })
                }
                (Some(Source::Extended(source)), Operand::Const(_, bits)) if !cond.is_signed() => {
                    let ty = self.facts[source].ty;
                    if bits <= ty.mask() {
                        self.guards[source].push(Guard { other: Operand::Const(ty, bits), ..guard });
                    }
                }
                _ => {}
            }
        }
    }

    /// Visits each block once. Returns whether a block that was already passed has to be seen again.
    fn sweep(&mut self, function: &Function, summary: &Summary) -> bool {
        let mut again = false;
        for &id in self.cfg.reverse_postorder() {
            if !self.reached[id] {
                continue;
            }
            let block = &function.blocks[id];
            for (index, inst) in block.insts.iter().enumerate() {
                for (number, &result) in inst.results.iter().enumerate() {
                    self.facts[result] = self.result(id, index, inst, number, summary);
                }
            }
            for (number, edge) in block.terminator.edges().enumerate() {
                if !self.may_take(id, &block.terminator, number) {
                    continue;
                }
                let goes_back = self.cfg.position(edge.block) <= self.cfg.position(id);
                let mut changed = !std::mem::replace(&mut self.reached[edge.block], true);
                for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                    let old = self.facts[param];
                    let mut new = old.union(self.on_edge(id, &block.terminator, number, arg));
                    if goes_back && new != old {
                        new = old.widened(new, &self.stops(param, arg, &block.terminator));
                    }
                    changed |= new != old;
                    self.facts[param] = new;
                }
                again |= changed && goes_back;
            }
        }
        again
    }

    /// Likely bounds of a loop variable: around what it and its next value are compared with.
    fn stops(&self, param: Value, next: Operand, latch: &Terminator) -> Vec<u32> {
        let values = [Some(param), next.as_value()].into_iter().flatten();
        let guards = values.flat_map(|value| &self.guards[value]).map(|guard| guard.other);
        let limits = guards.chain(latch.own_operands()).filter_map(Operand::as_const);
        limits.flat_map(|limit| [limit.wrapping_sub(1), limit, limit.wrapping_add(1)]).collect()
    }

    fn result(&self, block: BlockId, index: usize, inst: &Inst, number: usize, summary: &Summary) -> Fact {
        let fact = |operand| self.before(block, index, operand);
        let ty = self.facts[inst.results[number]].ty;
        match inst.op {
            Op::Unary(op, operand) => fact(operand).unary(op, ty),
            Op::Binary(op, left, right) => fact(left).binary(op, fact(right)),
            Op::Compare(cond, left, right) => match fact(left).decide(cond, fact(right)) {
                Some(holds) => Fact::exactly(Ty::I8, holds.into()),
                None => Fact::between(Ty::I8, 0, 1),
            },
            Op::Load(element) => summary.loaded(element, fact(element.index)),
            Op::Call(callee, _) => summary.results[callee][number],
            _ => Fact::any(ty),
        }
    }
}
