//! Formats Ply, and answers an editor's questions about it.
//!
//! It reads no file and speaks no protocol. What needs only syntax takes text; the rest takes a
//! [`ply8_lang::Analysis`], which exists however faulty the program is. Offsets count bytes.
//!
//! Internal to ply8: this API may change in any release.

mod completion;
mod format;
mod highlight;
mod hover;
mod lines;
mod navigation;
mod outline;
mod problems;
mod rename;

use ply8_lang::syntax::{Leaf, Node, parse};
use ply8_source::FileId;

pub use completion::{Completion, complete};
pub use format::format;
pub use highlight::{Class, highlight};
pub use hover::{Hover, hover};
pub use lines::{Lines, Position};
pub use navigation::{Place, Reference, definition, file_named, references, symbol_at};
pub use outline::{Heading, outline};
pub use problems::{Problem, problem};
pub use rename::{Edit, keeps_meaning, rename, renamed_word};

fn tree_of(text: &str) -> Node {
    parse(FileId(0), text).0
}

/// Every token under a node, in order.
fn tokens(node: &Node) -> impl Iterator<Item = Leaf> + use<> {
    node.descendants_with_tokens().filter_map(|element| element.into_token())
}

/// The token that holds the byte at an offset.
fn token_at(tree: &Node, offset: u32) -> Option<Leaf> {
    let is_inside = offset < tree.text_range().end().into();
    is_inside.then(|| tree.token_at_offset(offset.into()).right_biased())?
}

/// CR LF counts once.
fn line_breaks(text: &str) -> usize {
    text.matches(ply8_source::is_line_end).count() - text.matches("\r\n").count()
}
