//! Unrolls a loop in full, with one copy for each value of a counter. What the counter indexes then has a
//! fixed address, and a table that it indexes is read when compiling.
//!
//! The trips need not be known: if the counter has few values, a switch on the first one enters the copies.

use std::collections::BTreeMap;

use ply8_ir::analysis::{Fact, LoopId};
use ply8_ir::{
    BinaryOp, Block, BlockId, Count, Edge, Element, Function, Inst, Op, Operand, Terminator, Ty, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Nest;
use super::offers::{Kind, LoopOffer, View};
use crate::edit;
use crate::local::simplest_switch;

const MOST_COPIES: usize = 34;
/// What an operand saves by being a constant.
const IMMEDIATE_TIME: u32 = 1;

pub(super) struct Specialisation {
    counter: Value,
    step: u32,
    /// The first values, each with how often it is.
    firsts: BTreeMap<u32, f64>,
    /// Every value that gets a copy.
    values: Vec<u32>,
    /// For each block and edge of a branch, the share of the copies in which it is sure to be taken.
    decided: BTreeMap<(BlockId, usize), f64>,
}

pub(super) fn offers(view: View) -> Vec<LoopOffer> {
    let params = &view.function.blocks[view.shape().header].params;
    let mut offers = Vec::new();
    for (place, &counter) in params.iter().enumerate() {
        let Some(step) = step_of(view, place) else { continue };
        let Some(firsts) = first_values(view, place) else { continue };
        offers.extend(offer(
            view,
            Specialisation { counter, step, firsts, values: Vec::new(), decided: BTreeMap::new() },
        ));
    }
    offers
}

/// The constant that every trip adds to a parameter of the header.
fn step_of(view: View, place: usize) -> Option<u32> {
    let View { function, nest, .. } = view;
    let header = view.shape().header;
    let counter = Operand::from(function.blocks[header].params[place]);
    let edges = view.shape().latches.iter().flat_map(|&latch| function.blocks[latch].terminator.edges());
    let mut steps = edges.filter(|edge| edge.block == header).map(|edge| {
        let next = edge.args[place].as_value()?;
        match function.blocks[nest.homes[next]].insts.iter().find(|inst| inst.results[..] == [next])?.op {
            Op::Binary(BinaryOp::Add, from, Operand::Const(_, step)) if from == counter => Some(step),
            _ => None,
        }
    });
    let first = steps.next()??;
    steps.all(|step| step == Some(first)).then_some(first)
}

fn first_values(view: View, place: usize) -> Option<BTreeMap<u32, f64>> {
    let View { function, nest, facts, worth, id, .. } = view;
    let mut firsts = BTreeMap::new();
    for (from, edge) in nest.entries(function, id) {
        let block = &function.blocks[from];
        let arg = block.terminator.edges().nth(edge)?.args[place];
        let (all, runs) =
            (facts.on_edge(from, &block.terminator, edge, arg), worth.edge_frequency(from, edge));
        let possible = values_of(view, function.blocks[view.shape().header].params[place], all)?;
        possible.iter().for_each(|&value| _ = firsts.entry(value).or_insert(0.0));
        // Where several ways have come together, each has values of its own.
        let mut ways = Vec::new();
        if let Some(param) = block.params.iter().position(|&param| arg == param.into()) {
            for &source in nest.cfg.predecessors(from) {
                let terminator = &function.blocks[source].terminator;
                for (number, way) in terminator.edges().enumerate().filter(|(_, way)| way.block == from) {
                    let fact = facts.on_edge(source, terminator, number, way.args[param]);
                    ways.push((fact.intersection(all), runs * worth.share(source, number, from)));
                }
            }
        }
        for (fact, runs) in if ways.is_empty() { vec![(all, runs)] } else { ways } {
            let values: Vec<u32> = possible.iter().copied().filter(|&value| fact.contains(value)).collect();
            values.iter().for_each(|&value| *firsts.entry(value).or_default() += runs / values.len() as f64);
        }
    }
    Some(firsts)
}

/// Those on which a trip can start without breaking a promise, if they are few.
fn values_of(view: View, counter: Value, fact: Fact) -> Option<Vec<u32>> {
    (fact.max.saturating_sub(fact.min) < 256).then_some(())?;
    let is_possible = |&value: &u32| {
        let known = FxHashMap::from_iter([(counter, value)]);
        fact.contains(value) && !Trial { known, ..Trial::new(view) }.breaks_promise()
    };
    let values: Vec<u32> = (fact.min..=fact.max).filter(is_possible).take(MOST_COPIES + 1).collect();
    (values.len() <= MOST_COPIES).then_some(values)
}

/// Follows the counter from each first value, and tries the loop on each value that it takes.
fn offer(view: View, mut plan: Specialisation) -> Option<LoopOffer> {
    let View { function, nest, facts, id, .. } = view;
    let (header, range) = (&function.blocks[view.shape().header], facts.of(plan.counter.into()));
    let mut trial = Trial::new(view);
    // With one first value, the other parameters may be known on each trip too.
    let mut carried: Vec<Option<u32>> = Vec::new();
    if let (&[(from, edge)], 1) = (&nest.entries(function, id)[..], plan.firsts.len()) {
        carried.extend(
            function.blocks[from].terminator.edges().nth(edge)?.args.iter().map(|arg| arg.as_const()),
        );
    }
    for &first in plan.firsts.keys() {
        let (mut value, seen) = (first, plan.values.len());
        while range.contains(value) && !plan.values[..seen].contains(&value) {
            if plan.values.len() == MOST_COPIES || plan.values.contains(&value) {
                return None;
            }
            trial.known = header
                .params
                .iter()
                .zip(&carried)
                .filter_map(|(&param, &bits)| Some((param, bits?)))
                .collect();
            trial.known.insert(plan.counter, value);
            if trial.breaks_promise() {
                break;
            }
            plan.values.push(value);
            let Some(next) = trial.run() else { break };
            carried = if carried.is_empty() { carried } else { next };
            value = BinaryOp::Add.apply(range.ty, value, plan.step);
        }
    }
    plan.firsts.retain(|first, _| plan.values.contains(first));
    let copies = Some(plan.values.len() as f64).filter(|&copies| copies > 0.0)?;
    plan.decided = trial.decided.into_iter().map(|(edge, count)| (edge, f64::from(count) / copies)).collect();
    let (branch, cases) = (view.context.costs.branch[range.ty as usize], plan.firsts.len() as u32);
    let time =
        trial.time / copies - view.entry_frequency() * f64::from(branch) * bits_to_tell(plan.firsts.values());
    let before: u32 = view.shape().blocks.iter().map(|&block| view.bytes(block)).sum();
    let bytes = (trial.bytes + branch * cases.saturating_sub(1)).saturating_sub(before);
    // A delay loop does nothing, and is meant to take its time.
    let works =
        view.shape().blocks.iter().map(|&block| function.blocks[block].insts.len()).sum::<usize>() > 1;
    works.then(|| view.offer(Kind::Specialise(plan), time, bytes))
}

/// The mean number of tests that tell cases of these frequencies apart.
fn bits_to_tell<'f>(frequencies: impl Iterator<Item = &'f f64> + Clone) -> f64 {
    let total = frequencies.clone().sum::<f64>();
    let tests =
        |&runs: &f64| f64::from(((total / runs).round() as u32).clamp(1, 64).next_power_of_two().ilog2());
    frequencies.filter(|&&runs| runs > 0.0).map(|runs| runs / total * tests(runs)).sum()
}

/// Runs trips on what is known, and adds up what their copies would save and take.
struct Trial<'a> {
    view: View<'a>,
    known: FxHashMap<Value, u32>,
    /// In each call, if all trips were like the ones that were run, and times their number.
    time: f64,
    bytes: u32,
    decided: BTreeMap<(BlockId, usize), u32>,
}

impl<'a> Trial<'a> {
    fn new(view: View<'a>) -> Self {
        Trial { view, known: FxHashMap::default(), time: 0.0, bytes: 0, decided: BTreeMap::new() }
    }

    fn constant(&self, operand: Operand) -> Option<u32> {
        operand.as_const().or_else(|| self.known.get(&operand.as_value()?).copied())
    }

    fn fact(&self, operand: Operand) -> Fact {
        let fact = self.view.facts.of(operand);
        self.constant(operand).map_or(fact, |bits| Fact::exactly(fact.ty, bits))
    }

    /// Whether a trip that starts like this is sure to reach outside an array.
    fn breaks_promise(&mut self) -> bool {
        let (View { function, context, nest, id, .. }, mut at) = (self.view, self.view.shape().header);
        loop {
            let block = &function.blocks[at];
            for inst in &block.insts {
                let is_outside = |element: &Element| {
                    let number =
                        self.constant(element.index).map(|index| index.wrapping_add_signed(element.offset));
                    number.is_some_and(|number| number >= context.objects[element.object].len)
                };
                if inst.op.callee().is_some() || inst.op.element().is_some_and(is_outside) {
                    return inst.op.callee().is_none();
                }
                self.inst(inst);
            }
            let is_jump = matches!(block.terminator, Terminator::Jump(_));
            let edge = self.edge_taken(&block.terminator).or(is_jump.then_some(0));
            match edge.and_then(|edge| block.terminator.successors().nth(edge)) {
                Some(next)
                    if nest.loops.contains(id, next) && nest.cfg.position(next) > nest.cfg.position(at) =>
                {
                    at = next
                }
                _ => return false,
            }
        }
    }

    /// What the next trip gets, if there may be one.
    fn run(&mut self) -> Option<Vec<Option<u32>>> {
        let View { function, context, worth, .. } = self.view;
        let header = self.view.shape().header;
        let (mut reached, mut next) = (FxHashSet::from_iter([header]), None::<Vec<Option<u32>>>);
        for &id in &self.view.shape().blocks {
            if !reached.contains(&id) {
                continue;
            }
            let block = &function.blocks[id];
            let mut saved: u32 = block.insts.iter().map(|inst| self.inst(inst)).sum();
            let mut time = saved + self.immediates(block);
            let taken = self.edge_taken(&block.terminator);
            if let Some(edge) = taken {
                *self.decided.entry((id, edge)).or_default() += 1;
                saved += context.costs.of_terminator(function, &block.terminator);
                time += context.costs.of_terminator(function, &block.terminator);
            }
            self.time += worth.frequency(id) * f64::from(time);
            self.bytes += self.view.bytes(id).saturating_sub(saved);
            let edges = block.terminator.edges().enumerate();
            for (_, edge) in edges.filter(|&(number, _)| taken.is_none_or(|taken| taken == number)) {
                reached.insert(edge.block);
                if edge.block == header {
                    let args: Vec<_> = edge.args.iter().map(|&arg| self.constant(arg)).collect();
                    let next = next.get_or_insert_with(|| args.clone());
                    next.iter_mut()
                        .zip(args)
                        .for_each(|(known, arg)| _ = known.take_if(|bits| Some(*bits) != arg));
                }
            }
        }
        next
    }

    /// The bytes that its copy saves.
    fn inst(&mut self, inst: &Inst) -> u32 {
        let View { function, context, .. } = self.view;
        if !inst
            .op
            .operands()
            .any(|operand| operand.as_value().is_some_and(|value| self.known.contains_key(&value)))
        {
            return 0;
        }
        let fact = match inst.op {
            Op::Unary(op, operand) => self.fact(operand).unary(op, function.types[inst.results[0]]),
            Op::Binary(op, left, right) => self.fact(left).binary(op, self.fact(right)),
            Op::Load(element) if !context.has_effect(&inst.op) => {
                context.summary.loaded(element, self.fact(element.index))
            }
            _ => Fact::any(Ty::I8),
        };
        if let Some(bits) = fact.as_const() {
            self.known.insert(inst.results[0], bits);
            return context.costs.of_inst(function, inst);
        }
        let index = inst.op.element().map(|element| element.index);
        index
            .filter(|&index| index.as_const().is_none() && self.constant(index).is_some())
            .map_or(0, |index| context.costs.index[function.type_of(index) as usize])
    }

    fn immediates(&self, block: &Block) -> u32 {
        let is_left = |inst: &&Inst| inst.op.is_pure() && !self.known.contains_key(&inst.results[0]);
        let operands = block.insts.iter().filter(is_left).flat_map(|inst| inst.op.operands());
        operands.filter_map(Operand::as_value).filter(|value| self.known.contains_key(value)).count() as u32
            * IMMEDIATE_TIME
    }

    fn edge_taken(&self, terminator: &Terminator) -> Option<usize> {
        match terminator {
            Terminator::Branch { cond, left, right, .. } => {
                self.fact(*left).decide(*cond, self.fact(*right)).map(|holds| usize::from(!holds))
            }
            Terminator::Switch { value, arms, .. } => {
                let bits = self.constant(*value)?;
                Some(arms.iter().position(|(cases, _)| cases.contains(&bits)).unwrap_or(arms.len()))
            }
            _ => None,
        }
    }
}

impl Specialisation {
    pub fn apply(self, function: &mut Function, nest: &Nest, id: LoopId) -> bool {
        let (blocks, ty) = (&nest.loops.loops[id].blocks, function.types[self.counter]);
        let Some(place) = function.blocks[blocks[0]].params.iter().position(|&param| param == self.counter)
        else {
            return false;
        };
        nest.close(function, id);
        blocks.iter().for_each(|&block| self.correct_odds(block, &mut function.blocks[block].terminator));
        let copies: BTreeMap<u32, Vec<BlockId>> =
            self.values.iter().map(|&value| (value, edit::copy_region(function, blocks))).collect();
        let never = function.add_block(&[]);
        let enter = |edge: &mut Edge, value: u32| match copies.get(&value) {
            Some(copy) => (edge.block, edge.args[place]) = (copy[0], Operand::Const(ty, value)),
            None => drop(edge.redirect(Edge::to(never))),
        };
        for (&value, copy) in &copies {
            for &block in copy {
                let back =
                    function.blocks[block].terminator.edges_mut().filter(|edge| edge.block == blocks[0]);
                back.for_each(|edge| enter(edge, BinaryOp::Add.apply(ty, value, self.step)));
            }
        }
        // The old header is left to choose the first copy.
        let header = &mut function.blocks[blocks[0]];
        let runs = header.terminator.edges().fold(Count::new(0.0), |sum, edge| sum.plus(edge.count));
        let total = self.firsts.values().sum::<f64>().max(f64::MIN_POSITIVE);
        let arm = |(&value, &share): (&u32, &f64)| {
            let args = header.params.iter().map(|&param| param.into()).collect();
            let mut edge = Edge { block: never, args, count: runs.map(|runs| runs * share / total) };
            enter(&mut edge, value);
            (vec![value], edge)
        };
        header.terminator = simplest_switch(self.counter.into(), ty, self.firsts.iter().map(arm), None);
        header.insts.clear();
        true
    }

    /// The copies in which a branch is left get the odds that the decided ones do not account for.
    fn correct_odds(&self, block: BlockId, terminator: &mut Terminator) {
        let runs: f64 = terminator.edges().filter_map(|edge| edge.count.get()).sum();
        for (number, edge) in terminator.edges_mut().enumerate() {
            let decided = self.decided.get(&(block, number)).map_or(0.0, |share| share * runs);
            edge.count = edge.count.map(|count| (count - decided).max(count / 16.0));
        }
    }
}
