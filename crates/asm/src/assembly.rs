//! The result: the final pass as an object.

use ply8_link::{
    ADDRESS_SPACE, Definition, ENTRY_SYMBOL, FILL_SYMBOL, Object, Placement, Relocation, Section,
    SectionKind, Symbol, SymbolKind, Term, formula_name,
};
use ply8_source::Diagnostic;
use rustc_hash::FxHashMap;

use crate::evaluator::Evaluator;
use crate::listing::Entry;
use crate::symbols::{Key, Role};
use crate::value::{Base, Part, Target, Value};
use crate::{Options, emitter, listing};

#[derive(Clone, Debug)]
pub struct Assembly {
    pub object: Object,
    pub warnings: Vec<Diagnostic>,
    /// What the source printed with `echo` or `.out`.
    pub messages: Vec<String>,
    /// Empty unless it was asked for. In an object, addresses count from the start of a floating section.
    pub listing: String,
    /// For each of the object's sections, the byte that fills the gap below it.
    gap_fills: Vec<u8>,
}

impl Assembly {
    /// The bytes of the fixed sections from the lowest address to the highest, with the gaps filled as the
    /// source asked. For a whole program that is all of it.
    pub fn binary(&self) -> Vec<u8> {
        let fixed = self.object.sections.iter().zip(&self.gap_fills).filter_map(|(section, &fill)| {
            match section.placement {
                Placement::Fixed(address) if !section.bytes.is_empty() => {
                    Some((usize::from(address), &section.bytes, fill))
                }
                _ => None,
            }
        });
        let mut fixed: Vec<_> = fixed.collect();
        fixed.sort_by_key(|&(address, ..)| address);
        let mut binary = Vec::new();
        for &(address, bytes, fill) in &fixed {
            binary.resize(address - fixed[0].0, fill);
            binary.extend_from_slice(bytes);
        }
        binary
    }
}

/// Where one of the pass's sections lies in the object: an index and an offset.
type Home = Option<(usize, u32)>;

pub struct FinalPass<'a> {
    pub options: &'a Options,
    pub eval: Evaluator,
    pub entry: Option<Value>,
}

impl FinalPass<'_> {
    pub fn finish(
        mut self,
        name: String,
        mut sections: Vec<emitter::Section>,
        lines: &[Entry],
    ) -> Result<Assembly, Vec<Diagnostic>> {
        // Under a configuration it is the linker that makes the files, and banks may share addresses.
        let is_configured = self.options.config.is_some();
        let placed = if is_configured { Ok(()) } else { self.fix_addresses(&mut sections) };
        let mut errors = std::mem::take(&mut self.eval.reports.errors);
        errors.extend(placed.err().filter(|_| errors.is_empty()));
        if !errors.is_empty() {
            errors.sort_by_key(Diagnostic::span);
            return Err(errors);
        }
        let listing = listing::render(lines, &sections);
        let (merged, homes) = merge_overlapping(sections, !is_configured);
        let mut object = Object::new(self.options.cpu, name);
        let mut targets = self.add_symbols(&mut object, &merged, &homes)?;
        let gap_fills = merged.iter().map(|section| section.gap_fill).collect();
        for section in merged {
            for range in &section.reserved {
                let definition =
                    Definition::InSection { section: object.sections.len(), offset: range.start as i32 };
                object.add_symbol(Symbol {
                    global: false,
                    ..Symbol::global(FILL_SYMBOL, definition, range.len() as u32, SymbolKind::Data)
                });
            }
            let mut relocations = Vec::new();
            for fixup in section.fixups {
                let symbol = *targets.entry(fixup.target).or_insert_with(|| {
                    if let Some(Target::Formula(number)) = fixup.target {
                        return object.add_symbol(self.formula_symbol(number, &homes));
                    }
                    let definition =
                        fixup.target.and_then(|target| locate(Value::relative_to(target, 0), &homes));
                    let base = Symbol::global(
                        "",
                        definition.unwrap_or(Definition::Absolute(0)),
                        0,
                        SymbolKind::Label,
                    );
                    object.add_symbol(Symbol { global: false, ..base })
                });
                relocations.push(Relocation {
                    offset: fixup.offset,
                    kind: fixup.kind,
                    symbol,
                    addend: fixup.addend as i32,
                });
            }
            let emitter::Section { name, kind, bytes, size, placement, keep, .. } = section;
            object.add_section(Section { name, kind, bytes, size, placement, keep, relocations });
        }
        let (warnings, messages) = (self.eval.reports.warnings, self.eval.reports.messages);
        Ok(Assembly { object, warnings, messages, listing, gap_fills })
    }

    fn formula_symbol(&self, number: u32, homes: &[Home]) -> Symbol {
        let leaf = |target| match target {
            Target::Import(id)
                if let Key::InScope(_, name) | Key::AfterLabel(_, name) | Key::InBlock(_, name) =
                    self.eval.symbols[id].key =>
            {
                (Term::Import(self.eval.names.text(name)), 0)
            }
            Target::Section(number) if let Some(&Some((index, offset))) = homes.get(number as usize) => {
                (Term::Section(index), offset.into())
            }
            _ => (Term::Number(0), 0),
        };
        let mut terms = Vec::new();
        self.eval.link_time.spell(number, &leaf, &mut terms);
        Symbol::import(formula_name(terms))
    }

    /// Makes each section with a known address a fixed one.
    fn fix_addresses(&self, sections: &mut [emitter::Section]) -> Result<(), Diagnostic> {
        // ca65's `.org` moves no byte. But code that starts with one is meant to be loaded there.
        let stored = || sections.iter().filter(|section| !section.bytes.is_empty());
        let end = stored().filter_map(|section| Some(section.address? + section.size)).max().unwrap_or(0);
        let first = stored().min_by_key(|section| section.address);
        let shift = first.and_then(|first| {
            let (start, wanted) = (i64::from(first.address?), first.declared_origin?);
            Some((i64::from(wanted) - start).min(i64::from(ADDRESS_SPACE) - i64::from(end)).max(-start))
        });
        for section in sections {
            let is_stored = section.kind != SectionKind::Ram;
            let address = match (section.address, section.declared_origin) {
                (Some(address), _) => i64::from(address) + shift.filter(|_| is_stored).unwrap_or(0),
                (None, Some(origin)) => origin.into(),
                (None, None) if section.placement == Placement::WithinPage && section.size > 256 => 0,
                (None, None) => continue,
            };
            let limit = match section.placement {
                Placement::ZeroPage => 256,
                Placement::WithinPage => (address & !0xff) + 256,
                _ => ADDRESS_SPACE.into(),
            };
            let excess = address + i64::from(section.size) - limit;
            if excess > 0 && section.size > 0 {
                let message = format!(
                    "section `{}` has {} bytes, which is {excess} more than fit",
                    section.name, section.size
                );
                return Err(Diagnostic::error(message));
            }
            section.placement = Placement::Fixed(address.clamp(0, 0xffff) as u16);
        }
        Ok(())
    }

    /// Adds the named symbols, and gives the index of each import.
    fn add_symbols(
        &self,
        object: &mut Object,
        sections: &[emitter::Section],
        homes: &[Home],
    ) -> Result<FxHashMap<Option<Target>, usize>, Diagnostic> {
        let mut imports = FxHashMap::default();
        for (id, symbol) in self.eval.symbols.iter() {
            let (Key::InScope(_, name) | Key::AfterLabel(_, name) | Key::InBlock(_, name)) = symbol.key
            else {
                continue;
            };
            let Some(defined) = symbol.definition else { continue };
            if !(self.options.private_symbols || symbol.exported || defined.role == Role::Import) {
                continue;
            }
            let own_name = self.eval.names.text(name);
            if defined.role == Role::Import {
                imports.insert(Some(Target::Import(id)), object.add_symbol(Symbol::import(own_name)));
                continue;
            }
            let in_fixed_section = |section: u32| {
                let (index, _) = homes[section as usize]?;
                let Placement::Fixed(address) = sections[index].placement else { return None };
                let offset = defined.value.as_constant()? - i64::from(address);
                Some(Definition::InSection { section: index, offset: offset as i32 })
            };
            let definition = match defined.role {
                Role::Label(section) => in_fixed_section(section).or_else(|| locate(defined.value, homes)),
                _ => locate(defined.value, homes),
            };
            let Some(definition) = definition else {
                if symbol.exported {
                    let message = format!(
                        "`{own_name}` cannot be exported: it is neither a constant nor an address in this file"
                    );
                    return Err(Diagnostic::error(message).at(defined.span));
                }
                continue;
            };
            let is_number =
                matches!(definition, Definition::Absolute(_)) && !matches!(defined.role, Role::Label(_));
            let kind = if is_number { SymbolKind::Constant } else { SymbolKind::Label };
            let name = if symbol.exported {
                own_name.to_owned()
            } else {
                self.eval.symbols.full_name(id, &self.eval.names)
            };
            object.add_symbol(Symbol { name, definition, size: 0, global: symbol.exported, kind });
        }
        let entry = self.entry.and_then(|entry| locate(entry, homes));
        if let Some(definition) =
            entry.filter(|_| object.symbols.iter().all(|symbol| symbol.name != ENTRY_SYMBOL))
        {
            object.add_symbol(Symbol::global(ENTRY_SYMBOL, definition, 0, SymbolKind::Label));
        }
        Ok(imports)
    }
}

fn locate(value: Value, homes: &[Home]) -> Option<Definition> {
    match value.base {
        Base::Constant => Some(Definition::Absolute(value.number as i32)),
        Base::Relocatable(Target::Section(number), Part::Whole) => {
            let (section, offset) = (*homes.get(number as usize)?)?;
            Some(Definition::InSection { section, offset: (value.number + i64::from(offset)) as i32 })
        }
        _ => None,
    }
}

/// Drops unused sections, and joins fixed ones that share addresses so that the later bytes win.
fn merge_overlapping(sections: Vec<emitter::Section>, joins: bool) -> (Vec<emitter::Section>, Vec<Home>) {
    let mut homes = vec![None; sections.len()];
    let start = |section: &emitter::Section| match section.placement {
        Placement::Fixed(address) if joins && !section.bytes.is_empty() => Some(u32::from(address)),
        _ => None,
    };

    let mut sections: Vec<_> =
        sections.into_iter().enumerate().filter(|(_, section)| section.is_used()).collect();
    sections.sort_by_key(|(_, section)| start(section));

    let mut groups: Vec<Vec<(usize, emitter::Section)>> = Vec::new();
    let mut end = 0;
    for (number, section) in sections {
        let overlaps = start(&section).is_some_and(|start| start < end);
        end = end.max(start(&section).map_or(0, |start| start + section.size));
        match groups.last_mut() {
            Some(group) if overlaps => group.push((number, section)),
            _ => groups.push(vec![(number, section)]),
        }
    }
    let merge = |(index, mut group): (usize, Vec<(usize, emitter::Section)>)| {
        let base = start(&group[0].1);
        let mut whole = emitter::Section {
            bytes: Vec::new(),
            fixups: Vec::new(),
            name: group[0].1.name.clone(),
            reserved: Vec::new(),
            ..group[0].1
        };
        group.sort_by_key(|&(number, _)| number);
        for (number, part) in group {
            let offset = start(&part).unwrap_or(0) - base.unwrap_or(0);
            homes[number] = Some((index, offset));
            whole.overwrite(offset, part);
        }
        whole
    };
    let merged = groups.into_iter().enumerate().map(merge).collect();
    (merged, homes)
}

impl emitter::Section {
    fn overwrite(&mut self, offset: u32, part: emitter::Section) {
        let (start, end) = (offset as usize, offset as usize + part.bytes.len());
        self.size = self.size.max(offset + part.size);
        self.reserved.extend(part.reserved.iter().map(|range| offset + range.start..offset + range.end));
        self.bytes.resize(self.bytes.len().max(end), 0);
        self.bytes[start..end].copy_from_slice(&part.bytes);
        self.fixups.retain(|fixup| {
            fixup.offset as usize >= end || fixup.offset as usize + fixup.kind.size() <= start
        });
        self.fixups.extend(
            part.fixups.into_iter().map(|fixup| emitter::Fixup { offset: fixup.offset + offset, ..fixup }),
        );
    }
}
