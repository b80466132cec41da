//! From objects to a program.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::formula::{self, Term};
use crate::place::place;
use crate::resolve::{Exports, LiveSection};
use crate::{
    ADDRESS_SPACE, Definition, FILL_SYMBOL, LinkError, Linked, LinkedSymbol, Object, PlacedSection, Symbol,
};

/// The addresses that a program may use. An address in both lists goes to code first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// For code and constants.
    pub rom: Vec<Range<u32>>,
    /// For variables.
    pub ram: Vec<Range<u32>>,
}

impl Layout {
    /// Every address, for code and variables alike.
    pub fn all_memory() -> Layout {
        let all = 0..ADDRESS_SPACE;
        Layout { rom: vec![all.clone()], ram: vec![all] }
    }
}

/// Links `objects` into a program that lies within `layout`.
pub fn link(objects: &[Object], layout: &Layout) -> Result<Linked, Vec<LinkError>> {
    check_all(objects)?;
    let first = &objects[0];
    let exports = Exports::collect(objects)?;
    let live = exports.live_sections()?;
    let addresses = place(first.cpu, &live, layout)?;

    let mut placed: Vec<_> = live.into_iter().zip(addresses).collect();
    placed.sort_by_key(|&(_, address)| address);
    let homes = placed
        .iter()
        .enumerate()
        .map(|(index, (live, address))| ((live.object_index, live.section_index), (index, *address)));
    let program = Program { exports, homes: homes.collect() };

    let mut errors = Vec::new();
    let sections =
        placed.iter().map(|(live, address)| program.relocate(live, *address, &mut errors)).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    Ok(Linked::new(first.cpu, layout.clone(), sections, program.symbols(objects)))
}

pub(crate) fn check_all(objects: &[Object]) -> Result<(), Vec<LinkError>> {
    let first = objects.first().ok_or_else(|| vec![LinkError::NoObjects])?;
    let faults: Vec<_> = objects.iter().filter_map(|object| check(object, first).err()).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

fn check(object: &Object, first: &Object) -> Result<(), LinkError> {
    if object.cpu != first.cpu {
        let (cpu, expected) = (object.cpu, first.cpu);
        return Err(LinkError::MixedCpus {
            object: object.name.clone(),
            cpu,
            first: first.name.clone(),
            expected,
        });
    }
    object.check()
}

/// Objects whose sections have their addresses.
pub(crate) struct Program<'a> {
    pub exports: Exports<'a>,
    /// From the indices of an object and its section to the index and address in the linked program.
    pub homes: FxHashMap<(usize, usize), (usize, u16)>,
}

impl Program<'_> {
    /// A symbol's value and the linked section that holds it. `None` for imports and in dropped sections.
    fn locate(&self, object: usize, symbol: &Symbol) -> Option<(i32, Option<usize>)> {
        match symbol.definition {
            Definition::InSection { section, offset } => {
                let &(index, address) = self.homes.get(&(object, section))?;
                Some((offset.saturating_add(address.into()), Some(index)))
            }
            Definition::Absolute(value) => Some((value, None)),
            Definition::Undefined => None,
        }
    }

    /// The value of a symbol that a live section uses.
    fn value(&self, object: usize, symbol: &Symbol) -> Option<i64> {
        let address_of = |term: Term| match term {
            Term::Import(name) => self
                .exports
                .find(name)
                .and_then(|(owner, symbol)| self.locate(owner, symbol))
                .map(|(value, _)| value.into()),
            Term::Section(section) => self.homes.get(&(object, section)).map(|&(_, address)| address.into()),
            _ => None,
        };
        match (symbol.definition, formula::terms(&symbol.name)) {
            (Definition::Undefined, Some(terms)) => formula::evaluate(terms, address_of),
            (Definition::Undefined, None) => address_of(Term::Import(&symbol.name)),
            _ => self.locate(object, symbol).map(|(value, _)| value.into()),
        }
    }

    pub fn symbols(&self, objects: &[Object]) -> Vec<LinkedSymbol> {
        let all = objects
            .iter()
            .enumerate()
            .flat_map(|(index, object)| object.symbols.iter().map(move |symbol| (index, symbol)));
        let named = all.filter(|(_, symbol)| !symbol.name.is_empty() && symbol.name != FILL_SYMBOL);
        named.filter_map(|(index, symbol)| self.settle(index, symbol)).collect()
    }

    fn settle(&self, object: usize, symbol: &Symbol) -> Option<LinkedSymbol> {
        let (value, section) = self.locate(object, symbol)?;
        let Symbol { size, global, kind, .. } = *symbol;
        Some(LinkedSymbol { name: symbol.name.clone(), value, size, kind, global, section })
    }

    pub fn relocate(&self, live: &LiveSection, address: u16, errors: &mut Vec<LinkError>) -> PlacedSection {
        let section = live.section;
        let mut bytes = section.bytes.clone();
        for relocation in &section.relocations {
            let symbol = &live.object.symbols[relocation.symbol];
            let Some(value) = self.value(live.object_index, symbol) else {
                let reason = format!(
                    "section `{}` has a formula that overflows, divides by zero or is damaged",
                    section.name
                );
                errors.push(LinkError::BadObject { object: live.object.name.clone(), reason });
                continue;
            };
            let value = value.saturating_add(relocation.addend.into());
            let address = address.wrapping_add(relocation.offset as u16);
            let field = &mut bytes[relocation.offset as usize..];
            if let Err(error) = relocation.kind.write(live.object.cpu, address, value, field) {
                let symbol = symbol.name.clone();
                errors.push(LinkError::Relocation { section: live.describe(), address, symbol, error });
            }
        }
        let (name, object) = (section.name.clone(), live.object.name.clone());
        PlacedSection { name, object, kind: section.kind, address, size: section.size, bytes }
    }
}
