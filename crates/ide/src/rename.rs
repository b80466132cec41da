//! Gives a symbol another name, or says why that is not safe.

use std::collections::{BTreeMap, BTreeSet};

use ply8_lang::syntax::{KEYWORDS, Kind};
use ply8_lang::{Analysis, SymbolKind};
use ply8_source::{Diagnostic, FileId, Span};

use crate::navigation::{Place, family, occurrences, symbol_at};
use crate::{tokens, tree_of};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub place: Place,
    pub text: String,
}

/// The name at an offset, and its symbol, if it can be renamed.
pub fn renamed_word(analysis: &Analysis, file: FileId, offset: u32) -> Result<(Span, Span), String> {
    let (at, declared) = symbol_at(analysis, file, offset).ok_or("there is no name of the program's here")?;
    let (word, symbol) = (analysis.sources.snippet(at), &analysis.index.symbols[&declared]);
    match symbol.kind {
        SymbolKind::Module => Err(format!("`{word}` is a module, which has the name of its file")),
        _ if symbol.is_external && word == symbol.name => Err(known_outside(word)),
        _ => Ok((at, declared)),
    }
}

fn known_outside(word: &str) -> String {
    format!("assembly or the target knows `{word}` by its name, and would not follow")
}

/// The edits, in order, that change `old` to `new` wherever it means the symbol. So a name that `as` gives is
/// renamed apart from the item's own. Check the result with [`keeps_meaning`].
pub fn rename(
    analyses: &[Analysis],
    declared: &Place,
    old: &str,
    new: &str,
) -> Result<BTreeSet<Edit>, String> {
    let is_word = new.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_word
        || new.starts_with(|c: char| c.is_ascii_digit())
        || ["", "_"].contains(&new)
        || KEYWORDS.contains(&new)
    {
        return Err(format!("`{new}` cannot be a name"));
    }
    let (family, mut edits) = (family(analyses, declared), BTreeSet::new());
    for analysis in analyses {
        let found = occurrences(analysis, &family);
        let Some(&(_, first)) = found.first() else { continue };
        require_resolved(analysis, old, analysis.index.symbols[&first].scope)?;
        let is_field = |declared: &Span| analysis.index.symbols[declared].kind == SymbolKind::Field;
        for (at, declared) in found.into_iter().filter(|&(at, _)| analysis.sources.snippet(at) == old) {
            if at == declared && analysis.index.symbols[&declared].is_external {
                return Err(known_outside(old));
            }
            let uses = &analysis.index.uses;
            let is_shorthand =
                uses.get(uses.partition_point(|it| it.0 < at) + 1).is_some_and(|next| next.0 == at);
            let text = match (is_shorthand, is_field(&declared)) {
                (false, _) => new.to_owned(),
                (true, true) => format!("{new}: {old}"),
                (true, false) => format!("{old}: {new}"),
            };
            edits.insert(Edit { place: Place::of(analysis, at), text });
        }
    }
    Ok(edits)
}

/// In a faulty program, a word that could not be resolved may be a use that the edits would miss.
fn require_resolved(analysis: &Analysis, word: &str, scope: Option<Span>) -> Result<(), String> {
    if !analysis.diagnostics.iter().any(Diagnostic::is_error) {
        return Ok(());
    }
    let resolved: BTreeSet<Span> = analysis.index.occurrences().map(|(at, _)| at).collect();
    for &file in analysis.index.globals.keys().filter(|&&file| analysis.sources.text(file).contains(word)) {
        let names = tokens(&tree_of(analysis.sources.text(file))).filter(|token| token.kind() == Kind::Name);
        let mut places =
            names.filter(|name| name.text() == word).map(|name| Span::new(file, name.text_range().into()));
        let is_doubtful = |at: &Span| !resolved.contains(at) && scope.is_none_or(|scope| scope.contains(*at));
        if let Some(place) = places.find(is_doubtful).and_then(|at| analysis.sources.locate(at)) {
            return Err(format!("an error hides what `{word}` means at {place}; mend that first"));
        }
    }
    Ok(())
}

/// Whether a program has no new error after a renaming, and each of its names still means the same.
pub fn keeps_meaning(before: &Analysis, after: &Analysis) -> bool {
    let errors = |analysis: &Analysis| analysis.diagnostics.iter().filter(|it| it.is_error()).count();
    // A name that another captures moves a use from one symbol to the other.
    let uses = |analysis: &Analysis| {
        let mut counts = BTreeMap::<Span, usize>::new();
        analysis.index.occurrences().for_each(|(_, declared)| *counts.entry(declared).or_default() += 1);
        counts.into_values().collect::<Vec<_>>()
    };
    errors(after) <= errors(before) && uses(after) == uses(before)
}
