//! The dull checker of the storage plan: no two things that may be live together overlap.

use super::{OVERFLOW, Plan};
use crate::mir::interference::Interference;
use crate::mir::{Program, Var, VarSet, members};

pub fn check(program: &Program, graph: &Interference, plan: &Plan) -> Result<(), String> {
    let range = |var: Var| plan.homes[var]..plan.homes[var] + program.vars[var].size();
    let overlap = |one: &std::ops::Range<u32>, other: &std::ops::Range<u32>| {
        one.start < other.end && other.start < one.end && !one.is_empty() && !other.is_empty()
    };
    let mut placed: Vec<Var> = program
        .vars
        .indices()
        .filter(|&var| program.vars[var].is_ram() && plan.homes[var] < OVERFLOW)
        .collect();
    placed.sort_by_key(|&var| plan.homes[var]);
    // Those that have begun and not ended at the home of the next.
    let (mut open, mut open_at) = (VarSet::default(), 0);
    let mut open_exclusive = VarSet::default();
    for &one in placed.iter().filter(|&&var| !range(var).is_empty()) {
        if std::mem::replace(&mut open_at, plan.homes[one]) != plan.homes[one] {
            open = members(&open).filter(|&var| range(var).end > open_at).map(Var::index).collect();
            open_exclusive = &open_exclusive & &open;
        }
        let variable = &program.vars[one];
        if overlap(&range(one), &plan.stack) || overlap(&range(one), &plan.reserved) {
            return Err(format!("`{}` lies in the stack or the back end's own bytes", variable.name));
        }
        let apart = if variable.exclusive {
            open.clone()
        } else {
            &(&open & graph.neighbours(one)) | &open_exclusive
        };
        for rival in members(&apart).map(|other| &program.vars[other]) {
            let users_choice =
                [variable, rival].iter().all(|each| each.pin.is_some() && each.array().is_some());
            if !users_choice {
                return Err(format!("`{}` overlaps `{}`", variable.name, rival.name));
            }
        }
        open.insert(one.index());
        open_exclusive.set(one.index(), variable.exclusive);
    }
    Ok(())
}
