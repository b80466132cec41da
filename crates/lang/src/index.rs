//! What each name in a program means. A symbol is known by the place where its name is declared, and a
//! module by the start of its file.

use std::collections::BTreeMap;

use ply8_source::{FileId, Span};

#[derive(Clone, Debug, Default)]
pub struct Index {
    pub symbols: BTreeMap<Span, Symbol>,
    /// Each name that could be resolved, and its symbol, in order. In `Move { to }`, one name has two.
    pub uses: Vec<(Span, Span)>,
    /// Each item of an interface that the bound module defines, and that definition.
    pub implementations: Vec<(Span, Span)>,
    /// What can be named anywhere in a file.
    pub globals: BTreeMap<FileId, Vec<Member>>,
    /// The expressions that a `.` could follow.
    pub receivers: Vec<(Span, Receiver)>,
}

/// A name, and the symbol that it stands for.
pub type Member = (String, Span);

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    /// Its declaration on one line, with the type and the value as they were worked out.
    pub signature: String,
    /// A struct's fields, or what may follow the `::` of an enum or a module.
    pub members: Vec<Member>,
    /// For a local or a parameter, the text in which it can be named.
    pub scope: Option<Span>,
    /// Assembly, a target or the build knows it by its name.
    pub is_external: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Module,
    Function,
    Constant,
    Variable,
    Struct,
    Enum,
    Alias,
    Field,
    Variant,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    Struct(Span),
    Array,
    Integer,
}

impl Symbol {
    pub(crate) fn new(name: &str, kind: SymbolKind, signature: String) -> Symbol {
        Symbol {
            name: name.to_owned(),
            kind,
            signature,
            members: Vec::new(),
            scope: None,
            is_external: false,
        }
    }
}

impl Index {
    /// Each declaration and each use of a name, with its symbol.
    pub fn occurrences(&self) -> impl Iterator<Item = (Span, Span)> {
        let named = self.symbols.iter().filter(|(_, symbol)| symbol.kind != SymbolKind::Module);
        named.map(|(&declared, _)| (declared, declared)).chain(self.uses.iter().copied())
    }
}
