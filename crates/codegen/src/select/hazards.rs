//! Keeps a pattern from relying on anything that a spill has changed behind its back.
//!
//! Loading, storing and vacating may spill, and a spill may move an address register, change a flag
//! or pass through the accumulator. Whatever such a move writes, apart from the register that was
//! asked for, is *disturbed* until the pattern writes it, loads it or asks what it holds. The emitter
//! refuses any instruction that reads a disturbed part, going by the instruction table. So a pattern
//! that acts on old knowledge finds no way, and needs no care to be safe.

use std::cell::Cell;

use super::Try;
use super::emitter::Emitter;
use super::registers::{Reg, Regs};
use super::state::Pointer;
use crate::mir::{Condition, Flag};

/// A move is a pattern too, and has hazards of its own while it runs.
#[derive(Default)]
pub struct Hazards {
    written: Regs,
    disturbed: Cell<Regs>,
}

impl Hazards {
    pub fn note_write(&mut self, parts: Regs) {
        self.written |= parts;
        self.note_look(parts);
    }

    pub fn note_look(&self, parts: impl Into<Regs>) {
        self.disturbed.set(self.disturbed.get() - parts);
    }

    pub fn check_read(&self, parts: Regs) -> Try {
        (!self.disturbed.get().meets(parts)).then_some(())
    }
}

impl Emitter<'_> {
    /// Runs a move that the pattern has asked for, for the sake of `target`.
    pub(super) fn moving(&mut self, target: Regs, work: impl FnOnce(&mut Self) -> Try) -> Try {
        let outer = std::mem::take(&mut self.hazards);
        let result = work(self);
        let written = self.hazards.written;
        let disturbed = (outer.disturbed.get() | written) - target;
        self.hazards = Hazards { written: outer.written | written, disturbed: disturbed.into() };
        result
    }

    pub fn pointer(&self, which: usize) -> Option<Pointer> {
        let pointer = self.state.pointers[which]?;
        self.hazards.note_look(self.site.facts.tracked.aliases(Regs::POINTERS[which]));
        Some(pointer)
    }

    pub fn carry(&self) -> Option<bool> {
        self.state.carry.inspect(|_| self.hazards.note_look(Regs::CARRY))
    }

    /// Succeeds if a move has left the zero and sign flags describing the register.
    pub fn expect_signs(&self, reg: Reg) -> Try {
        self.state.signed.meets(reg).then(|| self.hazards.note_look(Regs::SIGNS))
    }

    /// Succeeds if the flags behind the condition are as the pattern left them.
    pub(super) fn check_condition(&self, condition: Condition) -> Try {
        self.hazards.check_read(flags_behind(condition))
    }
}

pub fn flags_behind(condition: Condition) -> Regs {
    match condition.flag {
        Flag::Carry => Regs::CARRY,
        Flag::Zero | Flag::Negative => Regs::SIGNS,
        Flag::Overflow | Flag::CarryOrZero | Flag::Less | Flag::LessOrZero => Regs::SIGNS | Regs::CARRY,
    }
}
