//! Known bits and ranges for the values of a function.
//!
//! The analysis is optimistic: every fact starts empty and grows until nothing changes, and an edge
//! whose test cannot pass adds nothing. A value has one fact at its definition, and [`Guards`]
//! narrow it further on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use index_vec::{IndexVec, index_vec};

use super::guards::{GuardId, Guards};
use super::{Cfg, Fact, Summary};
use crate::{BinaryOp, BlockId, Cond, Function, FunctionId, Inst, Op, Operand, Terminator, Ty, Value};

/// A loop variable that has been widened this often tries no more likely bounds, since each costs a sweep.
const MOST_WIDENINGS: u8 = 24;

#[derive(Clone, Debug)]
pub struct ValueFacts<'c> {
    cfg: &'c Cfg,
    facts: IndexVec<Value, Fact>,
    guards: Guards,
    /// What each guard, with those around it, leaves of its value.
    guarded: IndexVec<GuardId, Fact>,
    widenings: IndexVec<Value, u8>,
    reached: IndexVec<BlockId, bool>,
}

/// The blocks to visit, by sweep and then by their place in reverse postorder. It may hold one twice.
type Worklist = BinaryHeap<Reverse<(u32, usize)>>;

impl<'c> ValueFacts<'c> {
    pub fn new(id: FunctionId, function: &Function, cfg: &'c Cfg, summary: &Summary) -> ValueFacts<'c> {
        let guards = Guards::new(function, cfg, summary);
        let mut facts = ValueFacts {
            cfg,
            facts: function.types.iter().map(|&ty| Fact::empty(ty)).collect(),
            guarded: guards.all.iter().map(|guard| Fact::empty(function.types[guard.value])).collect(),
            guards,
            widenings: index_vec![0; function.types.len()],
            reached: index_vec![false; function.blocks.len()],
        };
        facts.reached[Function::ENTRY] = true;
        for (&param, &fact) in function.params().iter().zip(&summary.params[id]) {
            facts.facts[param] = fact;
        }
        let (mut worklist, mut last) = (Worklist::from([Reverse((0, 0))]), None);
        while let Some(Reverse(next @ (sweep, position))) = worklist.pop() {
            if last.replace(next) != Some(next) {
                let block = cfg.reverse_postorder()[position];
                // All that a block reads comes from its parameters and its dominators.
                let children = cfg.children(block).filter(|&child| facts.reached[child]);
                worklist.extend(children.map(|child| Reverse((sweep, cfg.position(child)))));
                facts.visit(function, summary, block);
                facts.leave(function, block, sweep, &mut worklist);
            }
        }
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
        let guard = operand.as_value().and_then(|value| self.guards.innermost(self.cfg, block, index, value));
        guard.map_or_else(|| self.of(operand), |guard| self.guarded[guard])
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

    fn narrowed(&self, id: GuardId) -> Fact {
        let guard = &self.guards.all[id];
        let fact = guard.outer.map_or(self.facts[guard.value], |outer| self.guarded[outer]);
        let other = self.of(guard.other);
        let Some(mask) = guard.mask else { return fact.assuming(guard.cond, other) };
        let masked = fact.binary(BinaryOp::And, Fact::exactly(fact.ty, mask)).assuming(guard.cond, other);
        let any = Fact::any(fact.ty);
        fact.intersection(Fact { maybe: (masked.maybe | !mask) & any.maybe, ones: masked.ones, ..any })
    }

    fn visit(&mut self, function: &Function, summary: &Summary, id: BlockId) {
        let insts = &function.blocks[id].insts;
        let mut guards = self.guards.in_block(id).peekable();
        for index in 0..=insts.len() {
            while let Some(guard) = guards.next_if(|&guard| self.guards.all[guard].from == index) {
                self.guarded[guard] = self.narrowed(guard);
            }
            let Some(inst) = insts.get(index) else { break };
            for (number, &result) in inst.results.iter().enumerate() {
                self.facts[result] = self.result(id, index, inst, number, summary);
            }
        }
    }

    /// Passes the arguments along each edge that may be taken.
    fn leave(&mut self, function: &Function, id: BlockId, sweep: u32, worklist: &mut Worklist) {
        let terminator = &function.blocks[id].terminator;
        for (number, edge) in terminator.edges().enumerate() {
            if !self.may_take(id, terminator, number) {
                continue;
            }
            let goes_back = self.cfg.position(edge.block) <= self.cfg.position(id);
            let mut changed = !std::mem::replace(&mut self.reached[edge.block], true);
            for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                let old = self.facts[param];
                let mut new = old.union(self.on_edge(id, terminator, number, arg));
                if goes_back && new != old {
                    self.widenings[param] = self.widenings[param].saturating_add(1);
                    let is_early = self.widenings[param] <= MOST_WIDENINGS;
                    new = old.widened(
                        new,
                        &if is_early { self.stops(param, arg, terminator) } else { Vec::new() },
                    );
                }
                changed |= new != old;
                self.facts[param] = new;
            }
            if changed {
                worklist.push(Reverse((sweep + u32::from(goes_back), self.cfg.position(edge.block))));
            }
        }
    }

    /// Likely bounds of a loop variable: around what it and its next value are compared with.
    fn stops(&self, param: Value, next: Operand, latch: &Terminator) -> Vec<u32> {
        let values = [Some(param), next.as_value()].into_iter().flatten();
        let guards = values.flat_map(|value| self.guards.of(value)).map(|guard| guard.other);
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
