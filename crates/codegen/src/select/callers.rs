//! What a function's convention costs its callers. They are compiled later, so this is a guess: a
//! value that is made just before the call, or used just after it, is best in a register.

use index_vec::IndexVec;
use ply8_ir::FunctionId;
use rustc_hash::FxHashMap;

use super::Context;
use super::registers::Reg;
use super::state::{Entry, State};
use crate::mir::{Block, ENTRY, Inst, Var, VarSet, members};
use crate::weights::{Cost, Weight};

/// The cost of one access to a variable's home, summed over the calls of each kind.
#[derive(Clone, Copy, Default)]
struct Traffic {
    /// Calls where the value is in a register, or wanted in one.
    fresh: Cost,
    /// Calls where it is at home, or wanted there.
    settled: Cost,
    /// What a copy from the accumulator costs at the fresh calls.
    copy: Cost,
}

pub struct Callers {
    entry: FxHashMap<Var, Traffic>,
    exit: FxHashMap<Var, Traffic>,
    accumulator: Reg,
}

impl Callers {
    pub fn of_each(context: &Context) -> IndexVec<FunctionId, Self> {
        let (program, accumulator) = (context.program, context.backend.facts().registers[0]);
        let none = |_| Callers { entry: FxHashMap::default(), exit: FxHashMap::default(), accumulator };
        let mut all: IndexVec<FunctionId, Self> = program.functions.indices().map(none).collect();
        for (caller, function) in program.functions.iter_enumerated() {
            for (id, block) in function.blocks.iter_enumerated() {
                let mut live = context.liveness.at_end(caller, block);
                for (position, inst) in block.insts.iter().enumerate().rev() {
                    if let Some(callee) = inst.op.callee() {
                        let weight = context.weights.block(caller, id);
                        all[callee].add_call(context, callee, (block, position), weight, &live);
                    }
                    context.liveness.step_back(&inst.op, &mut live);
                }
            }
        }
        all
    }

    /// `live` is what is live after the call.
    fn add_call(
        &mut self,
        context: &Context,
        callee: FunctionId,
        (block, position): (&Block, usize),
        weight: Weight,
        live: &VarSet,
    ) {
        let (facts, liveness) = (context.backend.facts(), context.liveness);
        let (access, copy) =
            (weight.cost(facts.access.0, facts.access.1), weight.cost(facts.copy.0, facts.copy.1));
        let note = |traffic: &mut Traffic, fresh: bool| match fresh {
            true => (traffic.fresh, traffic.copy) = (traffic.fresh + access, traffic.copy + copy),
            false => traffic.settled += access,
        };
        let is_plain = |inst: &&Inst| inst.op.callee().is_none();
        let (before, after) = (&block.insts[..position], &block.insts[position + 1..]);
        let (mut made, mut used) = (VarSet::default(), VarSet::default());
        before
            .iter()
            .rev()
            .take_while(is_plain)
            .for_each(|inst| inst.op.each_write(|var| made.insert(var.index())));
        after.iter().take_while(is_plain).for_each(|inst| inst.op.each_use(|var| used.insert(var.index())));
        if after.iter().all(|inst| is_plain(&inst)) {
            block.exit.each_use(|var| used.insert(var.index()));
        }
        for var in members(&liveness.entry[callee][ENTRY]) {
            note(self.entry.entry(var).or_default(), made.contains(var.index()));
        }
        for var in members(&(live & &liveness.exit[callee])) {
            note(self.exit.entry(var).or_default(), used.contains(var.index()));
        }
    }

    /// The cost against a convention that has everything at home.
    pub fn price(&self, entry: &State, exit: &State) -> Cost {
        let traffic = |side: &FxHashMap<Var, Traffic>, kept: &Entry| {
            let traffic = side.get(&kept.var()).copied().unwrap_or_default();
            (traffic, if kept.regs().meets(self.accumulator) { 0 } else { traffic.copy / 2 })
        };
        let passing = entry.entries().iter().map(|kept| {
            let (traffic, copy) = traffic(&self.entry, kept);
            traffic.settled * 3 / 4 + copy - if kept.is_stale() { traffic.fresh } else { 0 }
        });
        let returning = exit.entries().iter().map(|kept| {
            let (traffic, copy) = traffic(&self.exit, kept);
            copy - traffic.fresh + if kept.is_stale() { traffic.settled } else { 0 }
        });
        passing.chain(returning).sum()
    }
}
