//! What may be written at a position. The text there is mostly faulty, so the tokens before it decide what is wanted.

use std::collections::BTreeMap;

use ply8_lang::syntax::{KEYWORDS, Kind, Leaf};
use ply8_lang::{Analysis, BUILT_IN_FUNCTIONS, INTEGER_METHODS, Index, Member, Receiver, SymbolKind};
use ply8_source::{FileId, Span};

use crate::{token_at, tree_of};

const INTEGERS: [&str; 5] = ["u8", "i8", "u16", "i16", "u32"];

#[derive(Debug)]
pub struct Completion {
    pub name: String,
    /// `None` for a keyword.
    pub kind: Option<SymbolKind>,
    /// Empty for what the language itself provides.
    pub signature: String,
}

/// All that fits there, whatever part of a word has been typed. Choosing among them is the editor's job.
pub fn complete(analysis: &Analysis, file: FileId, offset: u32) -> Vec<Completion> {
    let (index, tree) = (&analysis.index, tree_of(analysis.sources.text(file)));
    let last = offset.checked_sub(1).and_then(|offset| token_at(&tree, offset));
    let before = match last.as_ref().map(Leaf::kind) {
        Some(Kind::Comment | Kind::String | Kind::Char | Kind::Faulty | Kind::Number) => return Vec::new(),
        Some(Kind::Name | Kind::Keyword) => last.and_then(|word| word.prev_token()),
        _ => last,
    };
    let before = std::iter::successors(before, Leaf::prev_token).filter(|token| !token.kind().is_trivia());
    // Nearest first, and back to the start of the statement.
    let before: Vec<Leaf> = before.take_while(|token| token.text() != ";").collect();
    let words: Vec<&str> = before.iter().map(Leaf::text).collect();
    match words[..] {
        [".", ..] => before.get(1).map_or(Vec::new(), |receiver| after_dot(index, file, receiver)),
        ["::", ..] => after_path(index, file, &words),
        ["{" | ",", ..] if words.contains(&"use") => after_path(
            index,
            file,
            &words[words.iter().position(|&word| word == "{").map_or(0, |brace| brace + 1)..],
        ),
        ["{" | ",", ..] if let Some(fields) = fields_of_literal(index, file, &before[0]) => {
            declared(index, fields)
        }
        [":", ..] if u32::from(before[0].text_range().end()) == offset => Vec::new(),
        _ => in_scope(index, Span { file, start: offset, end: offset }),
    }
}

fn declared<'a>(index: &Index, members: impl IntoIterator<Item = &'a Member>) -> Vec<Completion> {
    let completion = |(name, declared): &Member| {
        let symbol = index.symbols.get(declared)?;
        Some(Completion { name: name.clone(), kind: Some(symbol.kind), signature: symbol.signature.clone() })
    };
    members.into_iter().filter_map(completion).collect()
}

fn built_in(names: &[&str], kind: impl Into<Option<SymbolKind>>) -> Vec<Completion> {
    let kind = kind.into();
    names.iter().map(|&name| Completion { name: name.to_owned(), kind, signature: String::new() }).collect()
}

fn after_dot(index: &Index, file: FileId, last: &Leaf) -> Vec<Completion> {
    let ends_there =
        index.receivers.iter().filter(|(at, _)| at.file == file && at.end == last.text_range().end().into());
    match ends_there.max_by_key(|(at, _)| at.start).map(|&(_, receiver)| receiver) {
        Some(Receiver::Struct(owner)) => {
            declared(index, index.symbols.get(&owner).iter().flat_map(|it| &it.members))
        }
        Some(Receiver::Integer) => built_in(&INTEGER_METHODS, SymbolKind::Function),
        Some(Receiver::Array) => built_in(&["len", "rev"], SymbolKind::Function),
        None if last.text() == ")" => built_in(&["rev", "step_by"], SymbolKind::Function),
        None => Vec::new(),
    }
}

/// `words` run backwards from a `::`.
fn after_path(index: &Index, file: FileId, words: &[&str]) -> Vec<Completion> {
    let path: Vec<&str> =
        words.chunks_exact(2).map_while(|pair| (pair[0] == "::").then_some(pair[1])).collect();
    let step = |members: &[Member], name: &str| {
        let named = members
            .iter()
            .filter(|member| member.0 == name)
            .filter_map(|member| index.symbols.get(&member.1));
        named.min_by_key(|symbol| symbol.kind != SymbolKind::Module).map(|symbol| symbol.members.clone())
    };
    let Some((&first, rest)) = path.split_last().map(|(first, rest)| (first, rest.iter().rev())) else {
        return Vec::new();
    };
    // A `use` with a fault imports nothing, but another file may have loaded its module.
    let module =
        |name: &str| index.symbols.values().find(|it| it.kind == SymbolKind::Module && it.name == name);
    let start = index.globals.get(&file).and_then(|globals| step(globals, first));
    let start = start.or_else(|| Some(module(first)?.members.clone()));
    match rest.fold(start, |at, name| {
        at.and_then(|at| step(&at, name)).or_else(|| Some(module(name)?.members.clone()))
    }) {
        Some(members) => declared(index, &members),
        None if INTEGERS.contains(&first) => built_in(&["MIN", "MAX", "BITS"], SymbolKind::Constant),
        None => Vec::new(),
    }
}

/// If the `{` or `,` is that of a struct as it is written, the struct's fields.
fn fields_of_literal<'a>(index: &'a Index, file: FileId, mark: &Leaf) -> Option<&'a [Member]> {
    let path = mark.parent().filter(|list| list.kind() == Kind::FieldValues)?.prev_sibling()?;
    let name = Span::new(file, path.last_token()?.text_range().into());
    Some(&index.symbols[&index.uses.iter().find(|(at, _)| *at == name)?.1].members)
}

fn in_scope(index: &Index, at: Span) -> Vec<Completion> {
    let locals =
        index.symbols.iter().filter(|(_, symbol)| symbol.scope.is_some_and(|scope| scope.contains(at)));
    // They come in the order of the text, so one that shadows another replaces it.
    let locals: BTreeMap<String, Span> =
        locals.map(|(&declared, symbol)| (symbol.name.clone(), declared)).collect();
    let globals =
        index.globals.get(&at.file).into_iter().flatten().filter(|(name, _)| !locals.contains_key(name));
    let mut all = declared(index, Vec::from_iter(locals.clone()).iter().chain(globals));
    let provided = [
        built_in(&BUILT_IN_FUNCTIONS, SymbolKind::Function),
        built_in(&INTEGERS, SymbolKind::Alias),
        built_in(&["bool", "str"], SymbolKind::Alias),
        built_in(&KEYWORDS, None),
        built_in(&["device", "export", "param", "type"], None),
    ];
    let unhidden: Vec<_> =
        provided.into_iter().flatten().filter(|it| all.iter().all(|own| own.name != it.name)).collect();
    all.extend(unhidden);
    all
}
