//! Code at the edges of the functions that are entered from outside, and the clearing of RAM.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Linkage};
use ply8_isa::Places;

use crate::code::{Codes, START};
use crate::mir::{Address, ENTRY, Memory};
use crate::select::{Context, Regs};
use crate::storage::OVERFLOW;

pub fn add_frames(context: &Context, codes: &mut Codes) {
    let Context { program, backend, plan, .. } = *context;
    let touched = touched(context, codes);
    let plain_return = backend.return_form(None);
    for (id, code) in codes.iter_mut_enumerated().filter(|(id, _)| program.is_emitted(*id)) {
        let linkage = program.functions[id].linkage;
        if linkage == Linkage::Internal {
            continue;
        }
        let [entry, exit] = backend.frame(plan, touched[id], linkage == Linkage::Interrupt);
        code.blocks[START].lines.splice(0..0, entry);
        for block in code.blocks.iter_mut().filter(|_| !exit.is_empty()) {
            if block.lines.pop_if(|line| line.is(plain_return)).is_some() {
                block.lines.extend(&exit);
            }
        }
    }
    codes[program.init].blocks[START].lines.splice(0..0, backend.clear(&to_clear(context)));
}

/// All that each function and its callees read or write. Assembly may write any register.
fn touched(context: &Context, codes: &Codes) -> IndexVec<FunctionId, Places> {
    let any_register = context.backend.facts().tracked.places(Regs::ALL);
    let mut touched: IndexVec<FunctionId, Places> = index_vec![0; codes.len()];
    for group in &context.program.groups {
        let lines = group.functions.iter().flat_map(|&id| codes[id].lines());
        let own = lines.fold(0, |all, line| {
            all | line.form.reads | line.form.writes | line.callee().map_or(0, |callee| touched[callee])
        });
        for &id in &group.functions {
            touched[id] = if context.program.functions[id].is_extern() { any_register } else { own };
        }
    }
    touched
}

/// The addresses that may be read before they are written. Neighbours are joined across any gap
/// that holds only other variables.
fn to_clear(context: &Context) -> Vec<Range<Address>> {
    let Context { program, plan, liveness, .. } = *context;
    let (mut wanted, mut spared): (Vec<Range<Address>>, Vec<Range<Address>>) =
        (Vec::new(), vec![plan.stack.clone()]);
    for (var, variable) in program.vars.iter_enumerated() {
        let range = plan.homes[var]..plan.homes[var] + variable.size();
        if !variable.is_ram() || variable.array().is_some_and(|array| array.memory == Memory::Battery) {
            spared.push(range);
        } else if range.start < OVERFLOW
            && (variable.exclusive && variable.global
                || liveness.entry[program.root][ENTRY].contains(var.index()))
        {
            wanted.push(range);
        }
    }
    wanted.sort_by_key(|range| range.start);
    wanted.dedup_by(|next, kept| {
        let gap = kept.end..next.start;
        let is_ram = context.ram.iter().any(|region| region.start <= gap.start && gap.end <= region.end);
        let joins = gap.is_empty()
            || is_ram
                && gap.len() < 1024
                && !spared.iter().any(|spared| spared.start < gap.end && gap.start < spared.end);
        kept.end = if joins { kept.end.max(next.end) } else { kept.end };
        joins
    });
    wanted
}
