//! Contracts, in the terms of the instruction table, for the checker to prove.

use super::registers::Regs;
use super::state::State;
use crate::backend::Facts;
use crate::check::{Claim, Invariant};
use crate::mir::Width;

pub fn invariant(contract: &State, facts: &Facts) -> Invariant {
    let places = |parts: Regs| facts.tracked.places(parts);
    let mut claims = Vec::new();
    for unit in contract.constant_regs().iter() {
        // The table has no names for the halves of some registers.
        let whole = facts.tracked.aliases(unit.into()).registers(Width::Word).next().unwrap_or(unit);
        let places = places(whole.into());
        let half =
            contract.constant(unit).map(|byte| Claim::Half { places, is_high: unit != whole.low(), byte });
        claims.extend(contract.value(whole).map(|value| Claim::constant(places, value)).or(half));
    }
    claims.extend(contract.carry.map(|carry| Claim::constant(places(Regs::CARRY), carry.into())));
    for entry in contract.entries() {
        claims
            .extend(entry.registers().map(|reg| Claim::Var { places: places(reg.into()), var: entry.var() }));
    }
    claims.extend(contract.occupants(Regs::SIGNS).map(|entry| Claim::Signs(entry.var())));
    for (pointer, part) in contract.pointers.into_iter().zip(Regs::POINTERS) {
        claims.extend(pointer.map(|to| Claim::Sum { places: places(part), base: to.base, index: to.index }));
    }
    let stale = contract.entries().iter().filter(|entry| entry.is_stale()).map(|entry| entry.var()).collect();
    Invariant { claims, stale }
}
