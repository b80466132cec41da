//! The items of a file, from its syntax alone.

use std::ops::Range;

use ply8_lang::SymbolKind;
use ply8_lang::syntax::{Kind, Node, leaves};

use crate::tree_of;

#[derive(Debug)]
pub struct Heading {
    pub name: String,
    pub kind: SymbolKind,
    /// With its attributes.
    pub range: Range<usize>,
    pub name_range: Range<usize>,
    /// Fields or variants.
    pub members: Vec<Heading>,
}

pub fn outline(text: &str) -> Vec<Heading> {
    tree_of(text).children().filter_map(heading).collect()
}

fn heading(node: Node) -> Option<Heading> {
    let words: Vec<_> =
        leaves(&node).filter(|leaf| matches!(leaf.kind(), Kind::Name | Kind::Keyword)).collect();
    let [keywords @ .., name] = &words[..] else { return None };
    let kind = match node.kind() {
        Kind::Function => SymbolKind::Function,
        Kind::Data if matches!(keywords.last()?.text(), "const" | "param") => SymbolKind::Constant,
        Kind::Data => SymbolKind::Variable,
        Kind::Struct => SymbolKind::Struct,
        Kind::Enum => SymbolKind::Enum,
        Kind::Alias => SymbolKind::Alias,
        Kind::Field => SymbolKind::Field,
        Kind::Variant => SymbolKind::Variant,
        _ => return None,
    };
    let lists = node.children().filter(|child| matches!(child.kind(), Kind::Fields | Kind::Variants));
    Some(Heading {
        name: name.text().to_owned(),
        kind,
        range: node.text_range().into(),
        name_range: name.text_range().into(),
        members: lists.flat_map(|list| list.children()).filter_map(heading).collect(),
    })
}
