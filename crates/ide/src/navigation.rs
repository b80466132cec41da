//! From a name to its declaration, and from that to all its uses.
//!
//! A module may be part of several programs, which number their files differently. So across analyses, a symbol is
//! known by the name of its file.

use std::collections::BTreeSet;

use ply8_lang::{Analysis, SymbolKind};
use ply8_source::{FileId, Span};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub place: Place,
    pub is_declaration: bool,
}

impl Place {
    pub fn of(analysis: &Analysis, span: Span) -> Place {
        Place { file: analysis.sources.name(span.file).to_owned(), start: span.start, end: span.end }
    }

    pub fn span_in(&self, analysis: &Analysis) -> Option<Span> {
        Some(Span { file: file_named(analysis, &self.file)?, start: self.start, end: self.end })
    }
}

pub fn file_named(analysis: &Analysis, name: &str) -> Option<FileId> {
    analysis.sources.files().find(|&file| analysis.sources.name(file) == name)
}

/// The name at or just before an offset, and its symbol. In `Move { to }` that is the local, not the field.
pub fn symbol_at(analysis: &Analysis, file: FileId, offset: u32) -> Option<(Span, Span)> {
    let here =
        analysis.index.occurrences().filter(|(at, _)| at.contains(Span { file, start: offset, end: offset }));
    here.min_by_key(|(_, declared)| analysis.index.symbols[declared].kind == SymbolKind::Field)
}

/// From an item of an interface, it leads to the bound module's.
pub fn definition(analysis: &Analysis, file: FileId, offset: u32) -> Option<Span> {
    let (_, declared) = symbol_at(analysis, file, offset)?;
    let implementation = analysis.index.implementations.iter().find(|pair| pair.0 == declared);
    Some(implementation.map_or(declared, |pair| pair.1))
}

/// A symbol, with the items of interfaces that it implements, and what implements those in any of the programs.
pub(crate) fn family(analyses: &[Analysis], declared: &Place) -> BTreeSet<Place> {
    let links = analyses.iter().flat_map(|analysis| {
        analysis
            .index
            .implementations
            .iter()
            .map(|&(one, other)| [one, other].map(|it| Place::of(analysis, it)))
    });
    let (links, mut family) = (Vec::from_iter(links), BTreeSet::from([declared.clone()]));
    while let Some(link) = links.iter().find(|[one, other]| family.contains(one) != family.contains(other)) {
        family.extend(link.clone());
    }
    family
}

/// Each name in one program that means one of a family, and which.
pub(crate) fn occurrences(analysis: &Analysis, family: &BTreeSet<Place>) -> Vec<(Span, Span)> {
    let own: Vec<Span> = family.iter().filter_map(|place| place.span_in(analysis)).collect();
    analysis.index.occurrences().filter(|(_, declared)| own.contains(declared)).collect()
}

pub fn references(analyses: &[Analysis], declared: &Place) -> BTreeSet<Reference> {
    let family = family(analyses, declared);
    let in_one = |analysis| {
        let reference = move |(at, declared)| Reference {
            place: Place::of(analysis, at),
            is_declaration: at == declared,
        };
        occurrences(analysis, &family).into_iter().map(reference)
    };
    analyses.iter().flat_map(in_one).collect()
}
