//! Turns laid-out code and placed data into an object for the linker, and a listing.

use index_vec::IndexVec;
use ply8_ir::{FunctionId, Linkage, Location};
use ply8_isa::Form;
use ply8_link::{
    Definition, Object, Placement, Relocation, RelocationKind, Section, SectionKind, Symbol, SymbolKind,
};
use rustc_hash::FxHashMap;

use super::accesses::accesses;
use super::{Finished, Item};
use crate::backend::RESTART_BYTES;
use crate::code::{Arg, Label};
use crate::mir::names::Names;
use crate::mir::{Memory, SCRATCHPAD, Var, VarSet};
use crate::select::Context;
use crate::{FunctionCode, Line};

/// The name of the subroutines that outlining has made. One at a restart address has that after a dot.
/// The symbol of the outlined runs. Those at restart addresses have it as their prefix.
pub const SHARED: &str = "ply_shared";

/// Where an instruction is taken to be while it is encoded; only distances matter.
const NOMINAL_ADDRESS: i64 = 0x100;

struct Encoder<'a> {
    context: &'a Context<'a>,
    finished: &'a Finished,
    object: Object,
    /// The symbol of each function.
    symbols: IndexVec<FunctionId, usize>,
    shared: usize,
}

/// `used` holds the variables whose storage the code reaches.
pub fn encode(context: &Context, finished: &Finished, used: &VarSet) -> (Object, Vec<FunctionCode>) {
    let program = context.program;
    let mut object = Object::new(context.backend.facts().cpu, "the Ply program");
    let symbols = program
        .functions
        .iter_enumerated()
        .filter(|(id, _)| *id != program.root)
        .map(|(_, function)| object.add_symbol(Symbol::import(&function.name)))
        .collect();
    let shared = if finished.shared.is_empty() { 0 } else { object.add_symbol(Symbol::import(SHARED)) };
    let mut encoder = Encoder { context, finished, object, symbols, shared };
    let mut listings = Vec::new();
    listings.extend(
        (!finished.shared.is_empty())
            .then(|| encoder.function(shared, false, &finished.shared, &Names::default())),
    );
    for (at, items) in context.plan.restarts.clone().step_by(RESTART_BYTES as usize).zip(&finished.restarts) {
        let symbol = encoder.object.add_symbol(Symbol::import(format!("{SHARED}.{at}")));
        listings.push(encoder.function(symbol, false, items, &Names::default()));
        let section = encoder.object.sections.last_mut().expect("the function has been added");
        (section.placement, section.keep) = (Placement::Fixed(at as u16), true);
    }
    for (id, items) in finished.functions.iter_enumerated().filter(|(id, _)| program.is_emitted(*id)) {
        listings.push(encoder.function(
            encoder.symbols[id],
            program.functions[id].linkage != Linkage::Internal,
            items,
            &program.functions[id].names,
        ));
    }
    encoder.data(used);
    (encoder.object, listings)
}

impl Encoder<'_> {
    fn function(&mut self, symbol: usize, global: bool, items: &[Item], names: &Names) -> FunctionCode {
        let name = self.object.symbols[symbol].name.clone();
        let (labels, size) = (label_offsets(items), items.iter().map(Item::size).sum::<u32>());
        let target = |label: Label| labels[&label];
        let mut is_target = vec![false; size as usize + 1];
        for item in items {
            if let Item::Jump { to, .. } = *item {
                is_target[target(to) as usize] = true;
            }
        }
        let own_tables = self.finished.jump_tables.values().filter(|table| self.symbols[table.0] == symbol);
        own_tables.flat_map(|table| &table.1).for_each(|&to| is_target[target(to) as usize] = true);

        let mut section =
            Section::new(format!(".text.{name}"), SectionKind::Code, Vec::new(), Placement::ANYWHERE);
        let mut lines = Vec::new();
        for item in items {
            let offset = section.bytes.len() as u32;
            let (form, operands, about, location): (_, Vec<Operand>, _, Location) = match *item {
                Item::Label(_) => continue,
                Item::Jump { form, to, location } => {
                    (form, vec![Operand::Own(target(to), true)], None, location)
                }
                Item::Line(line) => {
                    let operand = |arg: &Arg| match *arg {
                        Arg::Number(value) => Operand::Number(value),
                        Arg::Here(distance) => {
                            Operand::Own(offset.wrapping_add_signed(distance.into()), false)
                        }
                        Arg::Function(callee) => Operand::Symbol(self.symbols[callee], 0),
                        Arg::Shared(offset) => Operand::Symbol(self.shared, offset.into()),
                        Arg::Restart(_) => unreachable!("a restart has no field"),
                    };
                    (
                        line.form,
                        line.args[..line.form.fields.len()].iter().map(operand).collect(),
                        line.about,
                        line.location,
                    )
                }
            };
            instruction(&mut section, symbol, form, &operands);
            let label = is_target[offset as usize].then(|| format!(".l{offset}"));
            lines.push(Line {
                offset,
                size: form.size,
                cycles: form.cycles,
                label,
                text: self.text(form, &operands, offset, about),
                location,
                accesses: if let Item::Line(line) = item {
                    accesses(self.context, names, line)
                } else {
                    Vec::new()
                },
            });
        }
        (section.size, section.keep) = (size, global);
        let definition = Definition::InSection { section: self.object.add_section(section), offset: 0 };
        self.object.symbols[symbol] =
            Symbol { global, ..Symbol::global(&name, definition, size, SymbolKind::Function) };
        FunctionCode { name, bytes: size, lines, arrivals: Vec::new() }
    }

    fn text(&self, form: &Form, operands: &[Operand], offset: u32, about: Option<Var>) -> String {
        let program = self.context.program;
        let text = |operand: &Operand| match *operand {
            Operand::Number(value @ ..10) => value.to_string(),
            Operand::Number(value) => format!("${value:02x}"),
            Operand::Own(target, true) => format!(".l{target}"),
            Operand::Own(target, false) => format!("*{:+}", target as i32 - offset as i32),
            Operand::Symbol(symbol, 0) => self.object.symbols[symbol].name.clone(),
            Operand::Symbol(symbol, addend) => format!("{}+{addend}", self.object.symbols[symbol].name),
        };
        let instruction = form.display(&operands.iter().map(text).collect::<Vec<_>>());
        match about.map(|var| &program.vars[var]).filter(|variable| variable.global) {
            Some(variable) => format!("{instruction:<18} ; {}", variable.name),
            None => instruction,
        }
    }

    /// The low or the high bytes of a jump table.
    fn entries(&self, table: u32, half: u8) -> Vec<Relocation> {
        let Some((function, labels)) = self.finished.jump_tables.get(&table) else { return Vec::new() };
        let (offsets, symbol) = (label_offsets(&self.finished.functions[*function]), self.symbols[*function]);
        let kind = [RelocationKind::Low, RelocationKind::High][usize::from(half)];
        (0..)
            .zip(labels)
            .map(|(offset, label)| Relocation { offset, kind, symbol, addend: offsets[label] as i32 })
            .collect()
    }

    fn data(&mut self, used: &VarSet) {
        let Context { program, plan, .. } = *self.context;
        let mut ram = vec![plan.stack.clone(), plan.reserved.clone()];
        for (var, variable) in program.vars.iter_enumerated().filter(|(var, _)| used.contains(var.index())) {
            let (home, size) = (plan.homes[var], variable.size());
            if variable.is_ram() {
                ram.push(home..home + size);
            }
            let definition = match variable.array().map(|array| &array.memory) {
                Some(Memory::Rom(bytes)) => {
                    let align = variable.array().and_then(|array| array.align).unwrap_or(1) as u16;
                    let placement =
                        u16::try_from(home).map_or(Placement::Floating { align }, Placement::Fixed);
                    let name = format!(".rodata.{}", variable.name);
                    let relocations =
                        variable.jump_table.map_or(Vec::new(), |(table, half)| self.entries(table, half));
                    let section = Section {
                        keep: true,
                        relocations,
                        ..Section::new(name, SectionKind::Data, bytes.clone(), placement)
                    };
                    Definition::InSection { section: self.object.add_section(section), offset: 0 }
                }
                _ if variable.global && home < SCRATCHPAD => Definition::Absolute(home as i32),
                _ => continue,
            };
            let global = variable.array().is_some_and(|array| array.public);
            self.object.add_symbol(Symbol {
                global,
                ..Symbol::global(&variable.name, definition, size, SymbolKind::Data)
            });
        }
        for range in crate::storage::Space::new(&ram).ranges().iter().filter(|range| range.start < SCRATCHPAD)
        {
            self.object.add_section(Section::ram(
                format!(".bss.{:04x}", range.start),
                range.end - range.start,
                Placement::Fixed(range.start as u16),
            ));
        }
        for (name, address) in [("ply_stack_bottom", plan.stack.start), ("ply_stack_top", plan.stack.end)] {
            self.object.add_symbol(Symbol::global(
                name,
                Definition::Absolute(address as i32 & 0xffff),
                0,
                SymbolKind::Constant,
            ));
        }
    }
}

fn label_offsets(items: &[Item]) -> FxHashMap<Label, u32> {
    let offsets = crate::code::offsets(items.iter().map(Item::size));
    items.iter().zip(offsets).filter_map(|(item, offset)| Some((item.label()?, offset))).collect()
}

#[derive(Clone, Copy)]
enum Operand {
    Number(i32),
    /// An offset in this function, and whether the listing has a label there.
    Own(u32, bool),
    Symbol(usize, u32),
}

/// Adds an instruction to the section of the function `own`.
fn instruction(section: &mut Section, own: usize, form: &Form, operands: &[Operand]) {
    let offset = section.bytes.len() as u32;
    let mut values = Vec::new();
    for (field, operand) in form.fields.iter().zip(operands) {
        let mut relocate = |symbol: usize, addend: u32| {
            let offset = offset + u32::from(field.offset);
            section.relocations.push(Relocation {
                offset,
                kind: field.kind.into(),
                symbol,
                addend: addend as i32,
            });
            0
        };
        values.push(match *operand {
            Operand::Number(value) => value.into(),
            Operand::Own(target, _) if field.kind.is_relative() => {
                (NOMINAL_ADDRESS + i64::from(target) - i64::from(offset)) & 0xffff
            }
            Operand::Own(target, _) => relocate(own, target),
            Operand::Symbol(symbol, addend) => relocate(symbol, addend),
        });
    }
    let encoded = form
        .encode(NOMINAL_ADDRESS as u16, &values)
        .unwrap_or_else(|error| panic!("`{}`: {error}", form.syntax));
    section.bytes.extend_from_slice(&encoded);
}
