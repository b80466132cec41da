//! The dull checker of the storage plan: no two things that may be live together overlap.

use super::{OVERFLOW, Plan};
use crate::mir::interference::Interference;
use crate::mir::{Program, Var};

pub fn check(program: &Program, graph: &Interference, plan: &Plan) -> Result<(), String> {
    let range = |var: Var| plan.homes[var]..plan.homes[var] + program.vars[var].size();
    let overlap = |one: &std::ops::Range<u32>, other: &std::ops::Range<u32>| {
        one.start < other.end && other.start < one.end && !one.is_empty() && !other.is_empty()
    };
    let placed: Vec<Var> = program
        .vars
        .indices()
        .filter(|&var| program.vars[var].is_ram() && plan.homes[var] < OVERFLOW)
        .collect();
    for (position, &one) in placed.iter().enumerate() {
        let variable = &program.vars[one];
        if overlap(&range(one), &plan.stack) || overlap(&range(one), &plan.reserved) {
            return Err(format!("`{}` lies in the stack or the back end's own bytes", variable.name));
        }
        for &other in &placed[..position] {
            let rival = &program.vars[other];
            let users_choice =
                [variable, rival].iter().all(|each| each.pin.is_some() && each.array().is_some());
            let apart = graph.between(one, other) || variable.exclusive || rival.exclusive;
            if apart && !users_choice && overlap(&range(one), &range(other)) {
                return Err(format!("`{}` overlaps `{}`", variable.name, rival.name));
            }
        }
    }
    Ok(())
}
