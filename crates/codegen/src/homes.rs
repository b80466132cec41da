//! Where a debugger finds the globals, and what it can rely on when a function begins.

use ply8_ir::analysis::{CallGraph, Effects};
use ply8_ir::{self as ir, Access, VariablePart};

use crate::check::Claim;
use crate::code::Codes;
use crate::finish::home;
use crate::mir::{Var, VarSet, members};
use crate::output::{FunctionCode, Home, Residence, VariableAccess};
use crate::select::Context;

pub fn homes(context: &Context, used: &VarSet) -> Vec<Home> {
    let (vars, addresses) = (&context.program.vars, &context.plan.homes);
    let in_ram: Vec<Var> = members(used).filter(|&var| vars[var].is_ram()).collect();
    let overlap = |one: Var, other: Var| {
        addresses[one] < addresses[other] + vars[other].size()
            && addresses[other] < addresses[one] + vars[one].size()
    };
    let describe = |&var: &Var| {
        Some(Home {
            part: vars[var].source?,
            bytes: vars[var].width.bytes() as u8,
            residence: home(context, var),
            is_its_own: vars[var].array().is_some()
                && !in_ram.iter().any(|&other| other != var && overlap(var, other)),
        })
    };
    in_ram.iter().filter_map(describe).collect()
}

/// Fills in [`FunctionCode::arrivals`].
pub fn note_arrivals(source: &ir::Program, context: &Context, codes: &Codes, listings: &mut [FunctionCode]) {
    let program = context.program;
    let effects = Effects::new(source, &CallGraph::new(source));
    let merged = merged_objects(source, context);
    let mut listings: rustc_hash::FxHashMap<String, &mut FunctionCode> =
        listings.iter_mut().map(|listing| (listing.name.clone(), listing)).collect();
    for (id, function) in source.functions.iter_enumerated() {
        let Some(listing) = listings.get_mut(&function.name) else { continue };
        let (entry, params) = (codes[id].invariants.entry(), &program.functions[id].params);
        let reads = &context.liveness.summaries[id].reads;
        let arrival = |(var, part): (Var, Option<VariablePart>)| {
            let in_register = entry.claims.iter().find_map(|claim| match *claim {
                Claim::Var { places, var: held } if held == var => Some(Residence::Register(places)),
                _ => None,
            });
            let residence = in_register.or((!entry.stale.contains(&var)).then(|| home(context, var)))?;
            let (part, bytes) =
                (part.filter(|_| reads.contains(var.index()))?, program.vars[var].width.bytes() as u8);
            Some(VariableAccess { access: Access::Read, part, bytes, residence })
        };
        // A scalar's variable may stand in for a parameter, or for a global that has none of its own.
        let are_scalars_sure = !merged.iter().any(|&object| effects[id].reads(object));
        let is_sure = |&var: &Var| {
            program.vars[var].is_ram()
                && (program.vars[var].array().is_some() || are_scalars_sure && !params.contains(&var))
        };
        let globals = members(reads).filter(is_sure).map(|var| (var, program.vars[var].source));
        let mut bytes = parameter_bytes(function);
        let params = params.iter().map(|&var| {
            let first = bytes.next().flatten();
            bytes.by_ref().take(program.vars[var].width.bytes() as usize - 1).for_each(drop);
            (var, first)
        });
        listing.arrivals = params.chain(globals).filter_map(arrival).collect();
    }
}

/// What each byte of the parameters is in the source.
fn parameter_bytes(function: &ir::Function) -> impl Iterator<Item = Option<VariablePart>> {
    function.params().iter().flat_map(|&param| {
        let mut mentions = function.mentions.of(param).iter();
        let part = mentions.find(|it| it.location == Some(function.span.into())).map(|mention| mention.part);
        (0..function.types[param].bytes() as u8).map(move |byte| part.map(|part| part.after(byte)))
    })
}

/// The scalars of which coalescing has left some byte without a variable.
fn merged_objects(source: &ir::Program, context: &Context) -> Vec<ir::ObjectId> {
    let mut bytes = rustc_hash::FxHashMap::<&str, u32>::default();
    for (part, var) in context.program.vars.iter().filter_map(|var| Some((var.source?, var))) {
        *bytes.entry(&context.program.debug.variables[part.variable].name).or_default() += var.width.bytes();
    }
    let is_merged = |object: &ir::Object| bytes.get(object.name.as_str()) != Some(&object.element.bytes());
    source
        .objects
        .indices()
        .filter(|&id| source.objects[id].len <= 1 && is_merged(&source.objects[id]))
        .collect()
}
