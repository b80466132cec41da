//! Matches imports with exports, and finds the sections that the program can reach.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::formula::{self, Term};
use crate::{Definition, ENTRY_SYMBOL, LinkError, Object, Placement, Section, Symbol};

/// A section that stays in the program.
#[derive(Clone, Copy)]
pub(crate) struct LiveSection<'a> {
    pub object_index: usize,
    pub section_index: usize,
    pub object: &'a Object,
    pub section: &'a Section,
}

impl LiveSection<'_> {
    pub fn all(objects: &[Object]) -> impl Iterator<Item = LiveSection<'_>> {
        objects.iter().enumerate().flat_map(|(object_index, object)| {
            object.sections.iter().enumerate().map(move |(section_index, section)| LiveSection {
                object_index,
                section_index,
                object,
                section,
            })
        })
    }

    pub fn describe(&self) -> String {
        format!("`{}` of {}", self.section.name, self.object.name)
    }
}

/// Every exported symbol, with the index of its object.
pub(crate) struct Exports<'a> {
    objects: &'a [Object],
    by_name: FxHashMap<&'a str, (usize, &'a Symbol)>,
}

impl<'a> Exports<'a> {
    pub fn collect(objects: &'a [Object]) -> Result<Exports<'a>, Vec<LinkError>> {
        let mut by_name = FxHashMap::default();
        let mut errors = Vec::new();
        for (index, object) in objects.iter().enumerate() {
            for symbol in object.symbols.iter().filter(|s| s.global && s.definition != Definition::Undefined)
            {
                if let Some((earlier, _)) = by_name.insert(symbol.name.as_str(), (index, symbol)) {
                    let (first, second) = (objects[earlier].name.clone(), object.name.clone());
                    errors.push(LinkError::Duplicate { name: symbol.name.clone(), first, second });
                }
            }
        }
        if errors.is_empty() { Ok(Exports { objects, by_name }) } else { Err(errors) }
    }

    pub fn find(&self, name: &str) -> Option<(usize, &'a Symbol)> {
        self.by_name.get(name).copied()
    }

    /// The sections and imports that a section's relocations depend on.
    fn needs(&self, object: usize, section: &'a Section) -> impl Iterator<Item = Term<'a>> {
        let symbols = &self.objects[object].symbols;
        section.relocations.iter().flat_map(|relocation| {
            let symbol = &symbols[relocation.symbol];
            let (formula, single) = match symbol.definition {
                Definition::InSection { section, .. } => (None, Some(Term::Section(section))),
                Definition::Absolute(_) => (None, None),
                Definition::Undefined if let Some(terms) = formula::terms(&symbol.name) => {
                    (Some(terms), None)
                }
                Definition::Undefined => (None, Some(Term::Import(&symbol.name))),
            };
            formula.into_iter().flatten().chain(single)
        })
    }

    /// The fixed, kept and entry sections and all that they refer to, in order. Only their imports must exist.
    pub fn live_sections(&self) -> Result<Vec<LiveSection<'a>>, Vec<LinkError>> {
        let mut pending = Vec::new();
        for (index, object) in self.objects.iter().enumerate() {
            let is_root =
                |section: &Section| section.keep || matches!(section.placement, Placement::Fixed(_));
            let roots = object.sections.iter().enumerate().filter(|(_, section)| is_root(section));
            pending.extend(roots.map(|(section, _)| (index, section)));
        }
        if let Some(&(object, Symbol { definition: Definition::InSection { section, .. }, .. })) =
            self.by_name.get(ENTRY_SYMBOL)
        {
            pending.push((object, *section));
        }
        let mut live = BTreeSet::new();

        while let Some((object, section)) = pending.pop() {
            if !live.insert((object, section)) {
                continue;
            }
            let sections = &self.objects[object].sections;
            for term in self.needs(object, &sections[section]) {
                match term {
                    Term::Section(section) if section < sections.len() => pending.push((object, section)),
                    Term::Import(name)
                        if let Some((
                            owner,
                            &Symbol { definition: Definition::InSection { section, .. }, .. },
                        )) = self.find(name) =>
                    {
                        pending.push((owner, section))
                    }
                    _ => {}
                }
            }
        }
        let sections: Vec<_> = LiveSection::all(self.objects)
            .filter(|it| live.contains(&(it.object_index, it.section_index)))
            .collect();
        self.check_imports(&sections).map(|()| sections)
    }

    /// Whether all that the sections use is defined.
    pub fn check_imports(&self, sections: &[LiveSection<'a>]) -> Result<(), Vec<LinkError>> {
        let used = sections.iter().flat_map(|live| {
            self.needs(live.object_index, live.section).map(|term| (live.object_index, term))
        });
        let missing = used.filter_map(|(object, term)| match term {
            Term::Import(name) if self.find(name).is_none() => Some((object, name)),
            _ => None,
        });
        let missing: BTreeSet<_> = missing.collect();
        let errors: Vec<_> = missing.into_iter().map(|(object, name)| self.undefined(object, name)).collect();
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    fn undefined(&self, object: usize, name: &str) -> LinkError {
        let object = &self.objects[object];
        let name = name.to_owned();
        let defines = |symbol: &Symbol| symbol.name == name && symbol.definition != Definition::Undefined;
        let local_in = self.objects.iter().find(|other| other.symbols.iter().any(defines));
        LinkError::Undefined { object: object.name.clone(), local_in: local_in.map(|o| o.name.clone()), name }
    }
}
