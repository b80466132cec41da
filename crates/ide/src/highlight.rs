//! What each token is, for colouring it.

use std::collections::BTreeMap;
use std::ops::Range;

use ply8_lang::syntax::{Kind, Leaf, leaves};
use ply8_lang::{Analysis, SymbolKind};
use ply8_source::FileId;

use crate::{tokens, tree_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Comment,
    Keyword,
    Number,
    String,
    Label,
    Attribute,
    Symbol(SymbolKind),
}

impl Class {
    /// The names that editors and their themes know.
    pub const NAMES: [&str; 11] = [
        "comment",
        "keyword",
        "number",
        "string",
        "macro",
        "namespace",
        "function",
        "enumMember",
        "variable",
        "type",
        "property",
    ];

    /// Its number in [`Class::NAMES`].
    pub fn number(self) -> u32 {
        match self {
            Class::Comment => 0,
            Class::Keyword | Class::Label => 1,
            Class::Number => 2,
            Class::String => 3,
            Class::Attribute => 4,
            Class::Symbol(SymbolKind::Module) => 5,
            Class::Symbol(SymbolKind::Function) => 6,
            Class::Symbol(SymbolKind::Constant | SymbolKind::Variant) => 7,
            Class::Symbol(SymbolKind::Variable | SymbolKind::Local) => 8,
            Class::Symbol(SymbolKind::Struct | SymbolKind::Enum | SymbolKind::Alias) => 9,
            Class::Symbol(SymbolKind::Field) => 10,
        }
    }
}

/// In order, without punctuation. With an analysis of this very text, names are told by what they mean, and
/// otherwise by where they stand.
pub fn highlight(text: &str, analysed: Option<(&Analysis, FileId)>) -> Vec<(Range<usize>, Class)> {
    let mut meanings = BTreeMap::new();
    if let Some((Analysis { index, .. }, file)) = analysed {
        let here = index.occurrences().filter(|(at, _)| at.file == file);
        meanings.extend(here.map(|(at, declared)| (at.start, index.symbols[&declared].kind)));
    }
    let classify = |token: Leaf| {
        let class = match token.kind() {
            Kind::Comment => Class::Comment,
            Kind::Keyword => Class::Keyword,
            Kind::Number => Class::Number,
            Kind::Char | Kind::String => Class::String,
            Kind::Label => Class::Label,
            Kind::Name if let Some(&kind) = meanings.get(&token.text_range().start().into()) => {
                Class::Symbol(kind)
            }
            Kind::Name => by_position(&token)?,
            _ => return None,
        };
        Some((token.text_range().into(), class))
    };
    tokens(&tree_of(text)).filter_map(classify).collect()
}

fn by_position(name: &Leaf) -> Option<Class> {
    let parent = name.parent()?;
    let is_last = leaves(&parent).filter(|leaf| leaf.kind() == Kind::Name).last().as_ref() == Some(name);
    let owner = parent.parent().map(|owner| owner.kind());
    Some(Class::Symbol(match (parent.kind(), owner) {
        (Kind::Attribute, _) => return Some(Class::Attribute),
        (Kind::Data | Kind::Function | Kind::Alias, _) if !is_last => return Some(Class::Keyword),
        (Kind::Function | Kind::MethodCall, _) => SymbolKind::Function,
        (Kind::Path, Some(Kind::Call)) if is_last => SymbolKind::Function,
        (Kind::Path, Some(Kind::NamedType | Kind::StructLiteral)) if is_last => SymbolKind::Alias,
        (Kind::Struct | Kind::Enum | Kind::Alias, _) => SymbolKind::Alias,
        (Kind::Field | Kind::FieldAccess | Kind::FieldValue, _) => SymbolKind::Field,
        _ if name.text().chars().all(|c| !c.is_lowercase()) && name.text() != "_" => SymbolKind::Constant,
        _ => return None,
    }))
}
