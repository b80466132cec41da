//! From bytes to source that assembles to the same bytes.
//!
//! It sweeps each section from its start. What is no instruction, has no spelling of its own, or would run
//! over a symbol is written as data.

use std::collections::BTreeMap;
use std::fmt::Write;

use ply8_isa::{Cpu, Decoded, FieldKind, Form, places};
use ply8_link::{Linked, PlacedSection, SectionKind};
use rustc_hash::FxHashSet;

use crate::Dialect;
use crate::cpus::{DisassemblyStyle, InstructionSet, syntax_of};
use crate::syntax::Names;

const BYTES_PER_DATA_LINE: usize = 8;

/// Source for a whole program, in the CPU's default dialect, with the program's symbols as labels.
pub fn disassemble(program: &Linked) -> String {
    let mut labels = Labels::of(program);
    let sections = program.sections.iter().filter(|section| !section.bytes.is_empty());
    let items: Vec<_> = sections.flat_map(|section| sweep(program.cpu, section, &labels)).collect();
    let starts: FxHashSet<u16> = items.iter().map(|item| item.address).collect();
    let targets = items.iter().filter_map(|item| jump_target(item.instruction.as_ref()?));
    for target in targets.filter(|target| starts.contains(target)) {
        if !labels.by_address.contains_key(&target) {
            labels.add(target, format!("L{target:04X}"));
        }
    }

    let syntax = syntax_of(program.cpu);
    let DisassemblyStyle { preamble, origin, bytes: data, equals, hex } = syntax.disassembly_style();
    let mut text = preamble.to_owned();
    for (address, names) in labels.by_address.iter().filter(|(address, _)| !starts.contains(address)) {
        text.extend(names.iter().map(|name| format!("{name} {equals} {hex}{address:04X}\n")));
    }

    let mut next = None;
    for Item { address, bytes, instruction } in items {
        let expected = next.replace(usize::from(address) + bytes.len());
        if expected != Some(address.into()) {
            let _ = writeln!(text, "        {}", origin(&format!("{hex}{address:04X}"), expected.is_none()));
        }
        for name in labels.by_address.get(&address).into_iter().flatten() {
            let _ = writeln!(text, "{name}:");
        }
        let as_data = || format!("{data} {}", join(bytes, ",", |byte| format!("{hex}{byte:02X}")));
        let (statement, remark) = match &instruction {
            Some(decoded) => {
                let operands = labels.operands(decoded, hex);
                let is_label = jump_target(decoded).is_some_and(|target| starts.contains(&target));
                match syntax.spell(decoded, &operands, is_label) {
                    Some(statement) => (statement, join(bytes, " ", |byte| format!("{byte:02X}"))),
                    None => (as_data(), decoded.form.display(&operands)),
                }
            }
            None => {
                let shown =
                    |byte: u8| char::from(if matches!(byte, b' '..=b'~') { byte } else { b'.' }).to_string();
                (as_data(), join(bytes, "", shown))
            }
        };
        let _ = writeln!(text, "        {statement:<23} ; {address:04X}  {}", remark.trim_end());
    }
    text
}

fn join(bytes: &[u8], separator: &str, show: impl Fn(u8) -> String) -> String {
    bytes.iter().copied().map(show).collect::<Vec<_>>().join(separator)
}

/// One line: an instruction, or some bytes of data.
struct Item<'a> {
    address: u16,
    bytes: &'a [u8],
    instruction: Option<Decoded>,
}

fn sweep<'a>(cpu: Cpu, section: &'a PlacedSection, labels: &Labels) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    let mut offset = 0;
    while offset < section.bytes.len() {
        let address = section.address + offset as u16;
        let next_label = labels.by_address.range(address..).map(|(&at, _)| at).find(|&at| at > address);
        let end =
            next_label.map_or(usize::MAX, |at| usize::from(at - section.address)).min(section.bytes.len());
        let rest = &section.bytes[offset..end];
        let (instruction, size) = match cpu.decode(address, rest) {
            _ if section.kind == SectionKind::Data => (None, rest.len().min(BYTES_PER_DATA_LINE)),
            Some(decoded @ Decoded { form, .. }) => (Some(decoded), form.size.into()),
            None => (None, syntax_of(cpu).undefined_length(rest).min(rest.len())),
        };
        items.push(Item { address, bytes: &rest[..size], instruction });
        offset += size;
    }
    items
}

fn jump_target(decoded: &Decoded) -> Option<u16> {
    let form = decoded.form;
    let is_direct_jump = form.writes & places::PC != 0
        && form.reads & (places::MEMORY | places::STACK) == 0
        && form.fields.len() == 1;
    decoded.operands.first().filter(|_| is_direct_jump).map(|&target| target as u16)
}

/// Names that are distinct and mean nothing else to the assembler.
struct Labels {
    by_address: BTreeMap<u16, Vec<String>>,
    taken: FxHashSet<String>,
    vocabulary: Names,
    /// If so, the size of a 6502 instruction can decide whether its own operand is below $100, and must be stated.
    starts_in_zero_page: bool,
}

impl Labels {
    fn of(program: &Linked) -> Labels {
        let vocabulary =
            Names::new(InstructionSet::of(program.cpu), Dialect::detect(program.cpu, "").rules(), 0);
        let starts_in_zero_page = program.segments.first().is_some_and(|segment| segment.address < 256);
        let mut labels = Labels {
            starts_in_zero_page,
            by_address: BTreeMap::new(),
            taken: FxHashSet::default(),
            vocabulary,
        };
        for symbol in &program.symbols {
            if let Some(address) = symbol.address() {
                labels.add(address, symbol.plain_name());
            }
        }
        labels
    }

    fn add(&mut self, address: u16, mut name: String) {
        let word = self.vocabulary.intern(&name);
        let word = &self.vocabulary[word];
        if word.operation.is_some() || word.register.is_some() || word.operator.is_some() {
            name.push('_');
        }
        while !self.taken.insert(name.clone()) {
            let _ = write!(name, "_{}", self.taken.len());
        }
        self.by_address.entry(address).or_default().push(name);
    }

    fn operands(&self, decoded: &Decoded, hex: &str) -> Vec<String> {
        let form = decoded.form;
        let operand = |(kind, &value): (FieldKind, &i64)| {
            let label = self.by_address.get(&(value as u16)).map(|names| names[0].clone());
            let (label, digits) = match kind {
                FieldKind::Displacement | FieldKind::SignedByte => return value.to_string(),
                FieldKind::Byte => (None, 2),
                FieldKind::ZeroPage => (label, 2),
                // A small constant is seldom the address of the code that happens to lie there.
                FieldKind::Word if value < 256 && jump_target(decoded).is_none() => (None, 4),
                _ => (label, 4),
            };
            let may_move = label.is_some() && self.starts_in_zero_page;
            let size = match kind {
                FieldKind::Word if (value < 256 || may_move) && has_twin(form, "{abs}", "{zp}") => "a:",
                FieldKind::ZeroPage if may_move && has_twin(form, "{zp}", "{abs}") => "z:",
                _ => "",
            };
            format!("{size}{}", label.unwrap_or_else(|| format!("{hex}{value:0digits$X}")))
        };
        form.fields.iter().map(|field| field.kind).zip(&decoded.operands).map(operand).collect()
    }
}

/// Whether a 6502 instruction also exists with the `other` size of address.
fn has_twin(form: &Form, own: &str, other: &str) -> bool {
    form.syntax.contains(own) && form.cpu.form(&form.syntax.replace(own, other)).is_some()
}
