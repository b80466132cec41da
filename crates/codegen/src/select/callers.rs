//! What a function's convention costs its callers. They are compiled later, so this is a guess: a
//! value that is made just before the call, or used just after it, is best in a register.

use ply8_ir::FunctionId;
use rustc_hash::FxHashMap;

use super::Context;
use super::registers::Reg;
use super::state::{Entry, State};
use crate::mir::{Inst, Op, Var, members};
use crate::weights::Cost;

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
    pub fn of(context: &Context, callee: FunctionId) -> Self {
        let (facts, liveness) = (context.backend.facts(), context.liveness);
        let mut callers = Callers {
            entry: FxHashMap::default(),
            exit: FxHashMap::default(),
            accumulator: facts.registers[0],
        };
        for (caller, function) in context.program.functions.iter_enumerated() {
            for (id, block) in function.blocks.iter_enumerated() {
                for (position, _) in
                    block.insts.iter().enumerate().filter(|(_, inst)| inst.op == Op::Call(callee))
                {
                    let weight = context.weights.block(caller, id);
                    let (access, copy) = (
                        weight.cost(facts.access.0, facts.access.1),
                        weight.cost(facts.copy.0, facts.copy.1),
                    );
                    let note = |traffic: &mut Traffic, fresh: bool| match fresh {
                        true => (traffic.fresh, traffic.copy) = (traffic.fresh + access, traffic.copy + copy),
                        false => traffic.settled += access,
                    };
                    let is_plain = |inst: &&Inst| inst.op.callee().is_none();
                    for var in members(&liveness.entry[callee][crate::mir::ENTRY]) {
                        let made = block.insts[..position]
                            .iter()
                            .rev()
                            .take_while(is_plain)
                            .any(|inst| inst.op.writes(var));
                        note(callers.entry.entry(var).or_default(), made);
                    }
                    let after = &block.insts[position + 1..];
                    for var in
                        members(&(&liveness.after_each(caller, block)[position] & &liveness.exit[callee]))
                    {
                        let mut used = after.iter().take_while(is_plain).any(|inst| inst.op.uses(var));
                        block
                            .exit
                            .each_use(|read| used |= read == var && after.iter().all(|inst| is_plain(&inst)));
                        note(callers.exit.entry(var).or_default(), used);
                    }
                }
            }
        }
        callers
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
