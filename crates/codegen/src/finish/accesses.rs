//! Says which source variables a final instruction reads and writes.

use ply8_ir::{Access, Space};

use crate::code::{Holder, Line};
use crate::mir::names::Names;
use crate::mir::{Memory, SCRATCHPAD, Var, places_of_home};
use crate::output::{Residence, VariableAccess};
use crate::select::{Context, Reg};

/// `names` are those of the instruction's function. Code that several places share has no accesses.
pub fn accesses(context: &Context, names: &Names, line: &Line) -> Vec<VariableAccess> {
    let vars = &context.program.vars;
    let mut found = Vec::new();
    for (name, &holder) in names.at(line.location).iter().zip(&line.holders.0) {
        let width = vars[name.var].width;
        let residence = match holder {
            Holder::None => continue,
            Holder::Home => home(context, name.var),
            Holder::Register(unit) => Residence::Register(
                context.backend.facts().tracked.places(Reg::unit(unit).resized(width).into()),
            ),
        };
        found.extend(name.part.map(|part| VariableAccess {
            access: name.access,
            part,
            bytes: width.bytes() as u8,
            residence,
        }));
    }
    if let Some(array) = line.about.filter(|&var| vars[var].array().is_some() && !line.location.is_shared)
        && let Some(part) = vars[array].source
    {
        let (bytes, residence) = (vars[array].width.bytes() as u8, home(context, array));
        for (access, places) in [(Access::Read, line.form.reads), (Access::Write, line.form.writes)] {
            let reaches = places & places_of_home(context.plan.homes[array]) != 0;
            found.extend(reaches.then_some(VariableAccess { access, part, bytes, residence }));
        }
    }
    found
}

pub fn home(context: &Context, var: Var) -> Residence {
    let address = context.plan.homes[var];
    match context.program.vars[var].array().map(|array| &array.memory) {
        Some(Memory::Device(Space::Port)) => Residence::Port(address as u16),
        _ if address >= SCRATCHPAD => Residence::Scratchpad((address - SCRATCHPAD) as u8),
        _ => Residence::Memory(address as u16),
    }
}
