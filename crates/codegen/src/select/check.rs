//! The dull checker of register allocation: every way into a border must leave each live variable
//! where the border's contract, and so the code after it, will look for it.

use super::registers::Regs;
use super::solver::Solver;
use super::state::State;
use super::tuner::Trees;
use crate::mir::VarSet;

pub fn check(solver: &Solver, trees: &Trees) -> Result<(), String> {
    let mut faults = Vec::new();
    for tree in trees.iter().flatten() {
        tree.each_border(&mut |border, _, met, _| {
            if !fulfils(met, solver.contract(border), solver.live_at(border)) {
                faults.push(border.index());
            }
        });
    }
    if faults.is_empty() {
        Ok(())
    } else {
        Err(format!("`{}` breaks the contracts of {faults:?}", solver.function.name))
    }
}

fn fulfils(state: &State, contract: &State, live: &VarSet) -> bool {
    let cached = contract.entries().iter().all(|wanted| {
        state.entry(wanted.var()).is_some_and(|found| (wanted.regs() - found.regs()).is_empty())
    });
    let stale = state.entries().iter().filter(|entry| entry.is_stale() && live.contains(entry.var().index()));
    let at_home =
        stale.into_iter().all(|entry| contract.entry(entry.var()).is_some_and(|wanted| wanted.is_stale()));
    let constants = Regs::UNITS
        .iter()
        .all(|reg| contract.constant(reg).is_none_or(|value| state.constant(reg) == Some(value)));
    cached && at_home && constants && contract.carry.is_none_or(|carry| state.carry == Some(carry))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::Var;
    use crate::select::Reg;
    use crate::select::state::Entry;

    fn holding(reg: u8, stale: bool) -> State {
        let mut state = State::default();
        state.put(Entry::held_in(Var::new(0), Reg::unit(reg), stale)).unwrap();
        state
    }

    #[test]
    fn a_value_must_be_where_the_contract_says() {
        let live = VarSet::from_iter([0]);
        assert!(fulfils(&holding(1, false), &holding(1, true), &live));
        assert!(!fulfils(&holding(2, true), &holding(1, true), &live), "in another register");
        assert!(!fulfils(&holding(1, true), &holding(1, false), &live), "not at home too");
        assert!(!fulfils(&holding(1, true), &State::default(), &live), "not at home");
    }
}
