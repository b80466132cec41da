//! Meeting a contract: the state that all ways into a block, a call or a return have agreed on.

use smallvec::SmallVec;

use super::emitter::Emitter;
use super::moves::Candidates;
use super::registers::{Reg, Regs};
use super::state::{Entry, State};
use super::{Convention, Try};
use crate::backend::Insn;
use crate::code::{Arg, Line};
use crate::mir::{Src, Test, Var, VarSet};

/// A pair of registers that waits on the stack, and what was in it.
struct Pushed {
    pop: Insn,
    pair: Reg,
    entries: Candidates<Entry>,
}

impl Emitter<'_> {
    /// Puts the machine into the state `contract`. The variables of `present` that it does not keep
    /// stale end up in their homes. Returns the registers that it has settled.
    pub fn conform(&mut self, contract: &State, present: &VarSet) -> Try<Regs> {
        self.conform_after(&[], contract, present)
    }

    /// The same as if these copies had been made, which the contract must keep in registers alone.
    pub fn conform_after(&mut self, copies: &[(Var, Src)], contract: &State, present: &VarSet) -> Try<Regs> {
        let backend = self.site.context.backend;
        let value = |var: Var| copies.iter().find(|copy| copy.0 == var).map_or(Src::Var(var), |copy| copy.1);
        let mut wanted: SmallVec<[(Reg, Src); 8]> = SmallVec::new();
        for entry in contract.entries() {
            wanted.extend(entry.registers().map(|reg| (reg, value(entry.var()))));
        }
        for reg in contract.constant_regs().iter() {
            wanted.extend(contract.constant(reg).map(|value| (reg, Src::Const(value))));
        }
        self.pending_uses.extend(contract.entries().iter().filter_map(|entry| value(entry.var()).var()));
        backend.shuffle(self, &wanted)?;
        self.flush(|var| present.contains(var.index()) && !contract.entry(var).is_some_and(Entry::is_stale))?;

        let before = self.locked;
        let accumulator = self.accumulator();
        let mut settled = Regs::NONE;
        while !wanted.is_empty() {
            // Others may have to pass through the accumulator, so it comes last.
            let rank = |&(reg, src): &(Reg, Src)| match self.holds(reg, src) {
                _ if reg == accumulator || !self.site.facts.registers.contains(&reg) => {
                    3 + u8::from(reg != accumulator)
                }
                true => 0,
                false => 2 - u8::from(self.is_free(reg)),
            };
            let next = (0..wanted.len()).min_by_key(|&n| rank(&wanted[n]))?;
            let (reg, src) = wanted.remove(next);
            self.load(reg, src)?;
            self.locked |= reg;
            settled |= reg;
        }
        for entry in contract.occupants(Regs::SIGNS) {
            if !self.has_signs(Src::Var(entry.var())) {
                self.test(&Test::Equal(Src::Var(entry.var()), Src::number(entry.width(), 0)))?;
                self.pending_uses.push(entry.var());
            }
        }
        if let Some(carry) = contract.carry.filter(|_| self.state.carry != contract.carry) {
            backend.set_carry(self, carry)?;
        }
        self.locked = before;
        let signs_hold = contract.occupants(Regs::SIGNS).all(|entry| self.has_signs(Src::Var(entry.var())));
        let pointers_hold = contract
            .pointers
            .iter()
            .zip(self.state.pointers)
            .all(|(wanted, found)| wanted.is_none() || *wanted == found);
        (signs_hold && pointers_hold).then_some(settled)
    }

    /// Stores the stale variables that `wanted` names, those in the accumulator first.
    pub fn flush(&mut self, wanted: impl Fn(Var) -> bool) -> Try {
        let mut stale: Candidates<Entry> = self
            .state
            .entries()
            .iter()
            .copied()
            .filter(|entry| entry.is_stale() && wanted(entry.var()))
            .collect();
        stale.sort_by_key(|entry| (entry.regs().first().map(Reg::index), self.home(entry.var())));
        stale.iter().try_for_each(|entry| self.store(entry.var()))
    }

    pub fn call(&mut self, callee: ply8_ir::FunctionId, convention: &Convention) -> Try {
        let context = self.site.context;
        let writes = &context.liveness.summaries[callee].writes;
        let passed = self
            .state
            .entries()
            .iter()
            .map(|entry| entry.var())
            .filter(|var| convention.reads.contains(var.index()));
        self.pending_uses.extend(passed.collect::<Candidates<Var>>());
        let overwritten =
            self.state.entries().iter().map(|entry| entry.var()).filter(|var| writes.contains(var.index()));
        self.pending_definitions.extend(overwritten.collect::<Candidates<Var>>());

        let pushed = self.push_for_call(convention, writes);
        let settled = self.conform(&convention.entry, &convention.reads)?;
        self.pending_uses.clear();
        self.pending_definitions.extend(
            convention
                .entry
                .entries()
                .iter()
                .map(|entry| entry.var())
                .filter(|var| writes.contains(var.index())),
        );
        self.keeping(settled, |m| m.vacate(convention.clobbers & Regs::UNITS))?;
        self.clobber(convention.clobbers)?;
        self.record(Line::new(context.backend.facts().call.form, &[Arg::Function(callee)]));

        self.state.retain(|var| !writes.contains(var.index()));
        self.state.patchable = false;
        self.pending_definitions.clear();
        let exit = &convention.exit;
        exit.entries().iter().try_for_each(|&entry| self.state.put(entry))?;
        for reg in exit.constant_regs().iter() {
            self.state.set_constant(reg, exit.constant(reg));
        }
        self.state.carry = exit.carry.or(self.state.carry);
        let Some(Pushed { pop, pair, entries }) = pushed else { return Some(()) };
        self.pending_definitions.extend(entries.iter().map(|entry| entry.var()));
        self.emit(pop)?;
        self.pending_definitions.clear();
        entries.iter().try_for_each(|entry| self.state.put(entry.with_places(entry.regs() & pair)))
    }

    /// Perhaps pushes a pair whose values the call would overwrite. Until the pop, nothing else has to save them.
    fn push_for_call(&mut self, convention: &Convention, writes: &VarSet) -> Option<Pushed> {
        (self.plan().pushes_round_calls && !convention.fixed).then_some(())?;
        let outlives = |entry: &Entry| {
            self.site.live.contains(entry.var().index()) && !writes.contains(entry.var().index())
        };
        let is_lost = |entry: Entry| outlives(&entry) && (entry.regs() - convention.clobbers).is_empty();
        let is_worth_it = |&pair: &Reg| {
            !convention.exit.occupied_regs().meets(pair) && self.state.occupants(pair).any(is_lost)
        };
        let pairs = self.site.facts.pairs.iter().copied().filter(is_worth_it);
        let ways: Candidates<Option<Reg>> = [None].into_iter().chain(pairs.map(Some)).collect();
        let way = self.choices.choose(ways.len());
        let pair = ways[way]?;
        let outlives = |entry: &Entry| {
            self.site.live.contains(entry.var().index()) && !writes.contains(entry.var().index())
        };
        let entries: Candidates<Entry> = self.state.occupants(pair).filter(outlives).collect();
        let [push, pop] = self.site.context.backend.push_and_pop(pair)?;
        self.record(Line::new(push.form, &[]));
        self.pending_definitions.extend(entries.iter().map(|entry| entry.var()));
        Some(Pushed { pop, pair, entries })
    }
}
