//! What a function's convention costs its callers. They are compiled later, so this is a guess: a
//! value that is made just before the call, or used just after it, is best in a register.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use ply8_ir::FunctionId;

use super::Context;
use super::registers::{Reg, Regs};
use super::state::{Entry, State};
use crate::mir::{Block, ENTRY, Exit, Inst, Src, Test, Var, VarSet, members};
use crate::weights::{Cost, Weight};

/// What the place of one variable costs, summed over the calls.
#[derive(Clone, Copy, Default)]
struct Traffic {
    /// The loads that a register would save at an exit, or add at an entry.
    loads: Cost,
    /// The stores that a stale home would save at an entry, or add at an exit.
    stores: Cost,
    /// The copies from or to the accumulator that any other register would add.
    copies: Cost,
    /// The tests that a result would save by being in the flags too.
    tests: Cost,
}

pub struct Callers {
    entry: BTreeMap<Var, Traffic>,
    exit: BTreeMap<Var, Traffic>,
    accumulator: Reg,
}

impl Callers {
    pub fn of_each(context: &Context) -> IndexVec<FunctionId, Self> {
        let (program, accumulator) = (context.program, context.backend.facts().registers[0]);
        let none = |_| Callers { entry: BTreeMap::default(), exit: BTreeMap::default(), accumulator };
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
        let copy = weight.cost(facts.copy.0, facts.copy.1);
        let access = |var: Var| {
            (weight.cost(facts.access.0, facts.access.1) as f64 * context.access_factor(var)) as Cost
        };
        // Where any register can be loaded, a value is often made in the right one.
        let copies = if facts.loads_through_accumulator { copy } else { copy / 2 };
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
        // What may be in a register anyway, or may have to be stored anyway, counts for a part only.
        let mostly = |cost: Cost| cost * 3 / 4;
        let is_scalar = |&var: &Var| context.program.vars[var].array().is_none();
        for var in members(&liveness.entry[callee][ENTRY]).filter(is_scalar) {
            let traffic = self.entry.entry(var).or_default();
            let outlives =
                live.contains(var.index()) && !liveness.summaries[callee].writes.contains(var.index());
            let is_made = made.contains(var.index());
            if is_made && !outlives {
                traffic.stores += access(var);
            } else if is_made {
                traffic.stores += access(var) / 2;
            } else if outlives || context.program.vars[var].global {
                traffic.loads += mostly(access(var));
            }
            traffic.copies += if is_made || facts.loads_through_accumulator { copies } else { 0 };
        }
        let tested = match &block.exit {
            Exit::Branch { test: Test::Equal(src, Src::Const(0)) | Test::Negative(src), .. }
                if after.is_empty() =>
            {
                src.var()
            }
            _ => None,
        };
        for var in members(&(live & &liveness.exit[callee])).filter(is_scalar) {
            let (traffic, is_used) = (self.exit.entry(var).or_default(), used.contains(var.index()));
            if is_used {
                traffic.loads += access(var);
                traffic.copies += copies;
            }
            if context.program.vars[var].global || !is_used {
                traffic.stores += mostly(access(var));
            }
            if tested == Some(var) {
                traffic.tests += if facts.loads_through_accumulator { 2 * copy } else { copy };
            }
        }
    }

    /// The variables that callers would rather pass in a register, the best first.
    pub fn arguments(&self) -> Vec<Var> {
        let gain = |(&var, traffic): (&Var, &Traffic)| (traffic.loads - traffic.stores, var);
        let mut gains: Vec<(Cost, Var)> = self.entry.iter().map(gain).filter(|gain| gain.0 < 0).collect();
        gains.sort_unstable();
        gains.into_iter().map(|gain| gain.1).collect()
    }

    /// Whether some caller branches on the result at once.
    pub fn test(&self, result: Var) -> bool {
        self.exit.get(&result).is_some_and(|traffic| traffic.tests > 0)
    }

    /// The cost against a convention that has everything at home.
    pub fn price(&self, entry: &State, exit: &State) -> Cost {
        let traffic = |side: &BTreeMap<Var, Traffic>, kept: &Entry| {
            let all = side.get(&kept.var()).copied().unwrap_or_default();
            Traffic {
                loads: all.loads,
                stores: if kept.is_stale() { all.stores } else { 0 },
                copies: if kept.regs().meets(self.accumulator) { 0 } else { all.copies },
                tests: if kept.places().meets(Regs::SIGNS) { all.tests } else { 0 },
            }
        };
        let passing = entry.entries().iter().map(|kept| traffic(&self.entry, kept));
        let returning = exit.entries().iter().map(|kept| traffic(&self.exit, kept));
        passing.map(|it| it.copies + it.loads - it.stores).sum::<Cost>()
            + returning.map(|it| it.copies + it.stores - it.loads - it.tests).sum::<Cost>()
    }
}
