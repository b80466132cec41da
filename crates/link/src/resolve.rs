//! Matches imports with exports, and finds the sections that the program can reach.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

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

    /// The object and the symbol that define symbol number `symbol` of object number `object`.
    pub fn definition(&self, object: usize, symbol: usize) -> Option<(usize, &'a Symbol)> {
        let symbol = &self.objects[object].symbols[symbol];
        match symbol.definition {
            Definition::Undefined => self.by_name.get(symbol.name.as_str()).copied(),
            _ => Some((object, symbol)),
        }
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
            for relocation in &self.objects[object].sections[section].relocations {
                if let Some((owner, &Symbol { definition: Definition::InSection { section, .. }, .. })) =
                    self.definition(object, relocation.symbol)
                {
                    pending.push((owner, section));
                }
            }
        }
        let sections: Vec<_> = LiveSection::all(self.objects)
            .filter(|it| live.contains(&(it.object_index, it.section_index)))
            .collect();
        self.check_imports(&sections).map(|()| sections)
    }

    /// Whether all that the sections use is defined.
    pub fn check_imports(&self, sections: &[LiveSection]) -> Result<(), Vec<LinkError>> {
        let used = sections
            .iter()
            .flat_map(|live| live.section.relocations.iter().map(|it| (live.object_index, it.symbol)));
        let missing: BTreeSet<_> =
            used.filter(|&(object, symbol)| self.definition(object, symbol).is_none()).collect();
        let errors: Vec<_> =
            missing.into_iter().map(|(object, symbol)| self.undefined(object, symbol)).collect();
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    fn undefined(&self, object: usize, symbol: usize) -> LinkError {
        let object = &self.objects[object];
        let name = object.symbols[symbol].name.clone();
        let defines = |symbol: &Symbol| symbol.name == name && symbol.definition != Definition::Undefined;
        let local_in = self.objects.iter().find(|other| other.symbols.iter().any(defines));
        LinkError::Undefined { object: object.name.clone(), local_in: local_in.map(|o| o.name.clone()), name }
    }
}
