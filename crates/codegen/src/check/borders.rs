//! Assuming and proving the invariant of a join, a call or a return.

use ply8_isa::Places;
use ply8_isa::semantics::Value;
use rustc_hash::FxHashMap;

use super::effects::home;
use super::executor::{Executor, Location};
use super::invariant::{Claim, Invariant};
use super::meaning::{Variables, bits};
use super::terms::Terms;
use crate::mir::{Address, Var, VarSet, members};
use crate::select::Context;

pub struct Border<'a, 'b> {
    pub context: &'a Context<'a>,
    pub terms: &'a Terms,
    /// Claims that hold throughout the program.
    pub standing: &'b [Claim],
    pub invariant: &'b Invariant,
    /// Nothing is claimed of any other variable.
    pub live: &'b VarSet,
}

impl<'a> Border<'a, '_> {
    /// Gives the live variables new values, which lie where the invariant says.
    pub fn assume(&self, executor: &mut Executor<'a>, variables: &mut Variables<'a>) {
        let mut by_home: FxHashMap<Address, Value> = FxHashMap::default();
        for claim in self.claims() {
            let mut value_of = |var: Var| {
                // What a register holds already, it goes on holding.
                let first = || match claim {
                    Claim::Var { places, .. } => executor.registers(places),
                    _ => self.terms.unknown(bits(self.context, var)),
                };
                *by_home.entry(self.context.plan.homes[var]).or_insert_with(first)
            };
            for (place, value) in self.contents(claim, claim.var().map(&mut value_of), executor) {
                let held = *executor.contents.locations.entry(Location::Register(place)).or_insert(value);
                if held != value {
                    executor.prover.assume(held.equals(value));
                }
            }
        }
        for var in self.scalars() {
            let home = home(self.context, var);
            let value =
                *by_home.entry(home.start).or_insert_with(|| self.terms.unknown(bits(self.context, var)));
            variables.values.insert(var, value);
            if !self.invariant.stale.contains(&var) {
                executor.contents.locations.extend(home.map(Location::Cell).zip(value.bytes()));
            }
        }
    }

    pub fn prove(&self, executor: &mut Executor<'a>, variables: &Variables<'a>) -> Result<(), String> {
        let name = |var: Var| format!("`{}` (%{})", self.context.program.vars[var].name, var.index());
        let value_of = |var: Var| {
            variables.values.get(&var).copied().ok_or_else(|| format!("{} has no value", name(var)))
        };
        for claim in self.claims() {
            for (place, value) in self.contents(claim, claim.var().map(value_of).transpose()?, executor) {
                let held = executor.read(Location::Register(place), value.bits);
                if !executor.prover.equal(held, value) {
                    let wanted = claim.var().map_or("a constant".into(), name);
                    return Err(format!("a register or flag does not hold what is claimed, from {wanted}"));
                }
            }
        }
        let homes = &self.context.plan.homes;
        for var in self.scalars() {
            let value = value_of(var)?;
            let mut bytes = home(self.context, var).zip(value.bytes());
            let is_there = |(cell, byte)| {
                let held = executor.read(Location::Cell(cell), 8);
                executor.prover.equal(held, byte)
            };
            if !self.invariant.stale.contains(&var) && !bytes.all(is_there) {
                return Err(format!("{} is not in its home", name(var)));
            }
            for &other in self
                .invariant
                .stale
                .iter()
                .filter(|&&other| homes[other] == homes[var] && self.is_live(other))
            {
                if !executor.prover.equal(value, value_of(other)?) {
                    return Err(format!("{} and {} share a home, but differ", name(var), name(other)));
                }
            }
        }
        Ok(())
    }

    fn is_live(&self, var: Var) -> bool {
        self.live.contains(var.index())
    }

    fn scalars(&self) -> impl Iterator<Item = Var> {
        members(self.live).filter(|&var| self.context.program.vars[var].array().is_none())
    }

    fn claims(&self) -> impl Iterator<Item = Claim> {
        let all = self.standing.iter().chain(&self.invariant.claims).copied();
        all.filter(|claim| claim.var().is_none_or(|var| self.is_live(var)))
    }

    /// What each register of a claim holds, given the value of the claim's variable.
    fn contents(
        &self,
        claim: Claim,
        value: Option<Value<'a>>,
        executor: &mut Executor<'a>,
    ) -> smallvec::SmallVec<[(Places, Value<'a>); 2]> {
        let value = value.unwrap_or_else(|| self.terms.constant(16, 0));
        match claim {
            Claim::Sum { places, base, .. } => {
                executor.model.split(places, value.resize(16) + u32::from(base)).collect()
            }
            Claim::Half { places, is_high, byte } => {
                let (held, byte) = (executor.registers(places), self.terms.constant(8, byte.into()));
                let word =
                    if is_high { held.extract(0, 8).concat(byte) } else { byte.concat(held.extract(8, 8)) };
                executor.model.split(places, word).collect()
            }
            Claim::Var { places, .. } => executor.model.split(places, value).collect(),
            Claim::Signs(_) => executor.model.signs(value).into(),
        }
    }
}
