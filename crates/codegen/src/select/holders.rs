//! Finds the instructions of a step that read and write its named variables, and where those are then.
//!
//! An operand is followed forwards from the state before the step, until its register or home is
//! overwritten, and a result backwards from the state after it. Copies in between have no name.

use ply8_ir::Access;

use super::beam::Step;
use super::emitter::Site;
use super::registers::Regs;
use super::state::State;
use crate::code::{Holder, Line, MOST_NAMES};
use crate::mir::names::Name;
use crate::mir::{Var, places_of_home};

pub fn note(lines: &mut [Line], names: &[Name], site: &Site, step: &Step, [before, after]: [&State; 2]) {
    for (slot, &Name { var, access, .. }) in names.iter().take(MOST_NAMES).enumerate() {
        match access {
            Access::Read if step.reads.contains(&var) => {
                follow(lines.iter_mut(), slot, var, access, before, site)
            }
            Access::Write if step.writes.contains(&var) && site.live.contains(var.index()) => {
                follow(lines.iter_mut().rev(), slot, var, access, after, site)
            }
            _ => {}
        }
    }
}

fn follow<'l>(
    lines: impl Iterator<Item = &'l mut Line>,
    slot: usize,
    var: Var,
    access: Access,
    state: &State,
    site: &Site,
) {
    let (vars, homes, tracked) = (&site.context.program.vars, &site.context.plan.homes, &site.facts.tracked);
    let (entry, width, home) = (state.entry(var), vars[var].width, places_of_home(homes[var]));
    let mut regs = entry.map_or(Regs::NONE, |entry| entry.regs());
    let mut is_at_home = entry.is_none_or(|entry| !entry.is_stale());
    let overlaps = |other: Var| {
        homes[other] < homes[var] + vars[var].size() && homes[var] < homes[other] + vars[other].size()
    };
    for line in lines {
        let places = if access == Access::Read { line.form.reads } else { line.form.writes };
        let mut reached = line.about.into_iter().chain(line.also);
        if is_at_home && places & home != 0 && reached.clone().any(|other| other == var) {
            line.holders.0[slot] = Holder::Home;
        } else if let Some(reg) = regs.registers(width).find(|&reg| tracked.places(reg.into()) & places != 0)
        {
            line.holders.0[slot] = Holder::Register(reg.index() as u8);
        }
        if !regs.is_empty() {
            regs = regs - tracked.overlapping(line.form.writes).rounded_up(width);
        }
        is_at_home &= !(line.form.writes & home != 0 && reached.any(overlaps));
    }
}
