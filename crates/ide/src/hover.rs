//! What a name is: its declaration with types and values worked out, and the comment on that.

use ply8_lang::syntax::{Kind, Leaf, Node};
use ply8_lang::{Analysis, SymbolKind};
use ply8_source::{FileId, Span};

use crate::navigation::symbol_at;
use crate::{line_breaks, token_at, tokens, tree_of};

/// Of a struct or an enum.
const MEMBERS_SHOWN: usize = 24;

#[derive(Debug)]
pub struct Hover {
    pub name: Span,
    pub declared: Span,
    /// In Ply.
    pub signature: String,
    /// Plain text, without the marks of a comment. It may be empty.
    pub comment: String,
}

pub fn hover(analysis: &Analysis, file: FileId, offset: u32) -> Option<Hover> {
    let (name, declared) = symbol_at(analysis, file, offset)?;
    let (index, symbol) = (&analysis.index, &analysis.index.symbols[&declared]);
    let mut signature = symbol.signature.clone();
    if matches!(symbol.kind, SymbolKind::Struct | SymbolKind::Enum) {
        let line = |(_, member): &(String, Span)| {
            let member = &index.symbols[member].signature;
            format!("    {},\n", member.rsplit("::").next().unwrap_or(member))
        };
        let more = (symbol.members.len() > MEMBERS_SHOWN).then(|| "    // ...\n".to_owned());
        let lines: String = symbol.members.iter().take(MEMBERS_SHOWN).map(line).chain(more).collect();
        signature += &format!(" {{\n{lines}}}");
    }
    // What a bound module leaves unsaid, its interface may say.
    let interface = index.implementations.iter().filter(|pair| pair.1 == declared).map(|pair| pair.0);
    let comment = std::iter::once(declared).chain(interface).find_map(|declared| {
        let tree = tree_of(analysis.sources.text(declared.file));
        let comments =
            if symbol.kind == SymbolKind::Module { heading(&tree) } else { comments_on(&tree, declared)? };
        Some(prose(&comments)).filter(|text| !text.is_empty())
    });
    Some(Hover { name, declared, signature, comment: comment.unwrap_or_default() })
}

fn is_gap(token: &Leaf, most_breaks: usize) -> bool {
    token.kind() == Kind::Whitespace && line_breaks(token.text()) <= most_breaks
}

/// The comments with which a file begins, up to an empty line.
fn heading(tree: &Node) -> Vec<Leaf> {
    tokens(tree).filter(|token| !is_gap(token, 1)).take_while(|token| token.kind() == Kind::Comment).collect()
}

/// Those on the lines just above a declaration, or else the one after it on its line.
fn comments_on(tree: &Node, declared: Span) -> Option<Vec<Leaf>> {
    let node = token_at(tree, declared.start)?.parent()?;
    let before = |token: &Leaf| std::iter::successors(token.prev_token(), Leaf::prev_token);
    let begins_line =
        |token: &Leaf| before(token).find(|it| !is_gap(it, 0)).is_none_or(|it| it.kind() == Kind::Whitespace);
    let above = before(&node.first_token()?).filter(|token| !is_gap(token, 1));
    let mut comments: Vec<_> =
        above.take_while(|token| token.kind() == Kind::Comment && begins_line(token)).collect();
    comments.reverse();
    if comments.is_empty() {
        let mut after = std::iter::successors(node.last_token()?.next_token(), Leaf::next_token);
        let next = after.find(|token| !is_gap(token, 0) && !matches!(token.text(), "," | ";"));
        comments.extend(next.filter(|token| token.kind() == Kind::Comment));
    }
    Some(comments)
}

fn prose(comments: &[Leaf]) -> String {
    let lines = comments.iter().flat_map(|comment| {
        let text = comment.text();
        let inner = text.strip_prefix("/*").and_then(|text| text.strip_suffix("*/"));
        inner.unwrap_or(text.trim_start_matches('/')).split('\n').map(str::trim)
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
