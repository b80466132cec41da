//! What a call may change. Registers are read off the callee's instructions; each of its stores is
//! held to the cells when it is checked.

use std::ops::Range;
use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use ply8_ir::FunctionId;
use ply8_isa::Places;
use rustc_hash::FxHashSet;

use super::Claim;
use crate::code::Codes;
use crate::mir::{Address, Var};
use crate::select::Context;

#[derive(Default)]
pub struct Effects {
    pub registers: Places,
    /// The homes of the scalars that it or its callees write.
    pub cells: FxHashSet<Address>,
}

/// The addresses of a variable's bytes.
pub fn home(context: &Context, var: Var) -> Range<Address> {
    context.plan.homes[var]..context.plan.homes[var] + context.program.vars[var].size()
}

pub fn of_each_function(context: &Context, codes: &Codes) -> IndexVec<FunctionId, Rc<Effects>> {
    let (program, facts) = (context.program, context.backend.facts());
    // Finishing may add these two to any function.
    let added = facts.call.form.writes | facts.jump.far.map_or(0, |jump| jump.writes);
    // Assembly must keep these.
    let kept = context.backend.fixed_registers(context.plan).iter().fold(0, |all, claim| match claim {
        Claim::Sum { places, index: Some(_), .. } => all | places,
        _ => all,
    });
    let mut all = index_vec![Rc::<Effects>::default(); codes.len()];
    for group in &program.groups {
        let (mut effects, mut callees) =
            (Effects { registers: added, ..Effects::default() }, FxHashSet::default());
        for &id in &group.functions {
            let function = &program.functions[id];
            let own = if function.is_extern() { !kept } else { 0 };
            effects.registers |= codes[id].lines().fold(own, |all, line| all | line.form.writes);
            let written = function.ops().flat_map(|op| op.places()).filter_map(|place| place.var());
            let scalars = written.filter(|&var| program.vars[var].array().is_none());
            effects.cells.extend(scalars.flat_map(|var| home(context, var)));
            for callee in function.callees().filter(|&callee| callees.insert(callee)) {
                effects.registers |= all[callee].registers;
                effects.cells.extend(&all[callee].cells);
            }
        }
        let effects = Rc::new(effects);
        group.functions.iter().for_each(|&id| all[id] = effects.clone());
    }
    all
}
