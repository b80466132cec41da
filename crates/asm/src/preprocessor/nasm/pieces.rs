//! Text as nasm's preprocessor cuts it. It replaces pieces and joins them again as text, so whatever ends
//! up side by side becomes one word.

use crate::dialects::Dialect;

#[derive(Clone, Copy, PartialEq)]
pub enum Piece {
    Blank,
    Name,
    Number,
    Quoted,
    /// One character.
    Other,
}

pub fn is_name_character(c: char) -> bool {
    !c.is_ascii() || Dialect::Nasm.rules().lexer.name_bytes[c as usize]
}

/// The kind of the first piece of `text`, that piece, and the rest.
pub fn first(text: &str) -> Option<(Piece, &str, &str)> {
    let run = |belongs: fn(char) -> bool| text.find(|c| !belongs(c)).unwrap_or(text.len());
    let (kind, length) = match text.chars().next()? {
        c if c.is_whitespace() => (Piece::Blank, run(char::is_whitespace)),
        '0'..='9' => (Piece::Number, run(is_name_character)),
        '"' | '\'' | '`' if let Some(length) = (Dialect::Nasm.rules().lexer.quoted)(text) => {
            (Piece::Quoted, length)
        }
        c if is_name_character(c) => (Piece::Name, run(is_name_character)),
        _ => (Piece::Other, 1),
    };
    Some((kind, &text[..length], &text[length..]))
}

pub fn all(mut text: &str) -> impl Iterator<Item = (Piece, &str)> {
    std::iter::from_fn(move || {
        let (kind, piece, rest) = first(text)?;
        text = rest;
        Some((kind, piece))
    })
}

pub fn without_blanks(text: &str) -> impl Iterator<Item = (Piece, &str)> {
    all(text).filter(|(kind, _)| *kind != Piece::Blank)
}

/// The name that `text` begins with, after any blanks, and the rest.
pub fn name(text: &str) -> Option<(&str, &str)> {
    first(text.trim_start()).filter(|(kind, ..)| *kind == Piece::Name).map(|(_, name, rest)| (name, rest))
}

/// The text before the first of `ends` that lies outside strings and `brackets`, and that after it.
pub fn split_at<'a>(
    text: &'a str,
    ends: &[&str],
    brackets: &[(&str, &str)],
) -> Option<(&'a str, &'a str, &'a str)> {
    let (mut depth, mut position) = (0_usize, 0);
    for (_, piece) in all(text) {
        if depth == 0 && ends.contains(&piece) {
            return Some((&text[..position], piece, &text[position + piece.len()..]));
        }
        depth += usize::from(brackets.iter().any(|(open, _)| *open == piece));
        depth = depth.saturating_sub(brackets.iter().any(|(_, close)| *close == piece).into());
        position += piece.len();
    }
    None
}

pub const BRACES: (&str, &str) = ("{", "}");

/// The arguments of a macro, of which the `most`-th takes all the rest. Only braces keep a comma in one.
pub fn arguments(mut text: &str, most: usize) -> Vec<String> {
    let mut arguments = Vec::new();
    if text.trim().is_empty() {
        return arguments;
    }
    while let Some((argument, _, rest)) =
        split_at(text, &[","], &[BRACES]).filter(|_| arguments.len() + 1 < most)
    {
        arguments.push(without_braces(argument).to_owned());
        text = rest;
    }
    arguments.push(without_braces(text).to_owned());
    arguments
}

pub fn without_braces(argument: &str) -> &str {
    let argument = argument.trim();
    match argument.strip_prefix('{').and_then(|inside| split_at(inside, &["}"], &[BRACES])) {
        Some((inside, _, "")) => inside,
        _ => argument,
    }
}

/// A string that stands for these bytes.
pub fn quote(bytes: &[u8]) -> String {
    format!("`{}`", bytes.escape_ascii().to_string().replace('`', "\\`"))
}
