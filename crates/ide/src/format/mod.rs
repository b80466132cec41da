//! The standard layout of Ply.
//!
//! [`layout`] walks the tree and says where lines may break, [`writer`] takes the tokens and comments in their
//! order and so can lose none, and [`printer`] chooses the breaks. Only white space and the commas that end lists
//! change. Of the author's layout there stay empty lines, the lines that comments are on, and the rows of tables.

mod layout;
mod printer;
mod table;
mod writer;

use ply8_lang::syntax::{Kind, parse};
use ply8_source::{Diagnostic, FileId};

/// A break beside a comment makes it one that ends or begins a line, and those are laid out differently. So the
/// result is laid out again until it stays.
const MOST_PASSES: usize = 8;

/// Refuses a text with a syntax error. Lines end as the text's first does.
pub fn format(file: FileId, text: &str) -> Result<String, Vec<Diagnostic>> {
    let mut text = text.to_owned();
    for _ in 0..MOST_PASSES {
        let next = pass(file, &text)?;
        if next == text {
            break;
        }
        text = next;
    }
    Ok(text)
}

fn pass(file: FileId, text: &str) -> Result<String, Vec<Diagnostic>> {
    let (tree, errors) = parse(file, text);
    if !errors.is_empty() {
        return Err(errors);
    }
    let first_end = &text[text.find(ply8_source::is_line_end).unwrap_or(0)..];
    let line_end = ["\r\n", "\r"].into_iter().find(|end| first_end.starts_with(end)).unwrap_or("\n");
    let padding = tree.last_token().filter(|token| token.kind() == Kind::Padding);
    let printed = printer::print(&layout::file(&tree, text), line_end);
    Ok(printed + padding.as_ref().map_or("", |padding| padding.text()))
}
