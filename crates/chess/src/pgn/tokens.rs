//! Splits PGN into the few things that matter to a main line.

use ply8_source::{FileId, Span, is_line_end, without_padding};

use crate::parsed::is_blank;
use crate::san::looks_like_move;

pub enum Token<'a> {
    Tag(&'a str, String),
    /// `1.`, which may begin a new game.
    FirstMoveNumber,
    Move(&'a str),
    Result(&'static str),
    /// Why some text is none of these.
    Malformed(&'static str),
}

pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
    file: FileId,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, file: FileId) -> Self {
        let text = without_padding(text);
        Self { text, at: heading_length(text), file }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn line(&self) -> &'a str {
        self.rest().split(is_line_end).next().unwrap_or("")
    }

    fn is_at_line_start(&self) -> bool {
        self.at == 0 || self.text[..self.at].ends_with(is_line_end)
    }

    /// The next character of a comment or a variation. One that is left open ends with its game.
    fn next_in_game(&self) -> Option<char> {
        let is_tag = || self.is_at_line_start() && split_tag(self.line()).is_some();
        self.rest().chars().next().filter(|&next| next != '[' || !is_tag())
    }

    /// Reads one item, which is `None` if it is only a note.
    fn item(&mut self, first: char) -> Result<Option<Token<'a>>, &'static str> {
        match first {
            '[' => return self.tag().map(Some),
            '{' => self.comment()?,
            '(' => self.variation()?,
            ';' => self.at += self.line().len(),
            '%' if self.is_at_line_start() => self.at += self.line().len(),
            ')' | '}' => {
                self.at += 1;
                return Err(if first == ')' { "this `)` closes nothing" } else { "this `}` closes nothing" });
            }
            _ if is_blank(first) || first == '.' || first == '…' => self.at += first.len_utf8(),
            _ => return Ok(self.word()),
        }
        Ok(None)
    }

    fn tag(&mut self) -> Result<Token<'a>, &'static str> {
        let line = self.line();
        let tag = split_tag(line);
        self.at += tag.as_ref().map_or(line.len(), |(.., length)| *length);
        let (name, value, _) = tag.ok_or("a tag is written `[Name \"value\"]`")?;
        Ok(Token::Tag(name, value))
    }

    fn comment(&mut self) -> Result<(), &'static str> {
        // A comment may quote tags, if it is closed before another is opened.
        let inside = &self.rest()[1..];
        if let Some(length) = inside.find(['{', '}']).filter(|&length| inside[length..].starts_with('}')) {
            self.at += length + 2;
            return Ok(());
        }
        while let Some(next) = self.next_in_game() {
            self.at += next.len_utf8();
            if next == '}' {
                return Ok(());
            }
        }
        Err("this comment is never closed by `}`")
    }

    fn variation(&mut self) -> Result<(), &'static str> {
        let mut depth = 0usize;
        while let Some(next) = self.next_in_game() {
            match next {
                '{' => self.comment()?,
                ';' => self.at += self.line().len(),
                _ => self.at += next.len_utf8(),
            }
            depth = depth + usize::from(next == '(') - usize::from(next == ')');
            if depth == 0 {
                return Ok(());
            }
        }
        Err("this variation is never closed by `)`")
    }

    fn word(&mut self) -> Option<Token<'a>> {
        let rest = self.rest();
        let word = &rest[..word_length(rest)];
        let after_digits = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &word[..word.len() - after_digits.len()];
        let result = result(word);
        if result.is_none() && !digits.is_empty() && !digits.starts_with('0') {
            self.at += digits.len();
            let after_dot = self.rest().trim_start_matches(' ').strip_prefix('.');
            let is_whites =
                after_dot.is_some_and(|after| !after.trim_start_matches(' ').starts_with(['.', '…']));
            return (digits == "1" && is_whites).then_some(Token::FirstMoveNumber);
        }
        self.at += word.len();
        let text = word.trim_end_matches(|c| is_assessment(c) || c == ',');
        let is_note =
            text.is_empty() || word.starts_with('$') || ["e.p.", "e.p", "ep", "N", "mate"].contains(&text);
        match result {
            Some(result) => Some(Token::Result(result)),
            None if is_null_move(word) => Some(Token::Move(word)),
            None => (!is_note).then_some(Token::Move(text)),
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (Token<'a>, Span);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (start, first) = (self.at, self.rest().chars().next()?);
            match self.item(first) {
                Ok(Some(token)) => return Some((token, Span::new(self.file, start..self.at))),
                Ok(None) => {}
                Err(cause) => return Some((Token::Malformed(cause), Span::new(self.file, start..start + 1))),
            }
        }
    }
}

/// The length of a title or a mail header before the first tag.
fn heading_length(text: &str) -> usize {
    let mut brackets = text.match_indices('[').map(|(at, _)| at);
    let first_tag = brackets.find(|&at| text[..at].ends_with(is_line_end));
    let has_moves = |heading: &str| heading.split(|c| is_blank(c) || c == '.').any(looks_like_move);
    let is_titled = !text.trim_start_matches(is_blank).starts_with(['[', '{']);
    first_tag.filter(|&length| is_titled && !has_moves(&text[..length])).unwrap_or(0)
}

/// A pass, as analysis programs write it.
pub fn is_null_move(word: &str) -> bool {
    ["--", "Z0", "0000", "@@@@", "<>", "null", "pass"].contains(&word.trim_end_matches(['+', '!', '?']))
}

fn is_assessment(c: char) -> bool {
    "+#!?-−/=~±∓⩲⩱∞□‼⁉⁈⁇".contains(c)
}

fn word_length(text: &str) -> usize {
    let mut ends = text.char_indices().skip(1).filter(|&(_, c)| is_blank(c) || "{}();[$*".contains(c));
    let end = ends.next().map_or(text.len(), |(at, _)| at);
    let is_promotion =
        matches!(text.as_bytes()[end - 1..], [b'1' | b'8', b'(', b'Q' | b'R' | b'B' | b'N', b')', ..]);
    end + if is_promotion { 3 } else { 0 }
}

fn result(word: &str) -> Option<&'static str> {
    if word.len() > 12 {
        return None;
    }
    match word.replace(['–', '—', '−', '‑', ':'], "-").replace('½', "1/2").replace("0.5", "1/2").as_str()
    {
        "1-0" | "1-O" => Some("1-0"),
        "0-1" | "O-1" => Some("0-1"),
        "1/2-1/2" | "1/2" => Some("1/2-1/2"),
        "*" => Some("*"),
        _ => None,
    }
}

/// A tag's name, value and length. Many writers do not escape quotes, so the value ends only at a
/// quote that a `]` follows.
fn split_tag(line: &str) -> Option<(&str, String, usize)> {
    let (name, rest) = line[1..].split_once(['"', '“'])?;
    let name = name.trim();
    let closes =
        |at: usize, quote: &str| Some((at, rest[at + quote.len()..].trim_start().strip_prefix(']')?));
    let mut ends = rest.match_indices(['"', '”']).filter_map(|(at, quote)| closes(at, quote)).peekable();
    let first = *ends.peek()?;
    let is_escaped = |at: usize| (at - rest[..at].trim_end_matches('\\').len()) % 2 == 1;
    let (end, after) = ends.find(|&(at, _)| !is_escaped(at)).unwrap_or(first);
    let parts: Vec<_> = rest[..end].split("\\\\").map(|part| part.replace("\\\"", "\"")).collect();
    let is_name = !name.is_empty() && !name.contains([' ', '[', ']']);
    is_name.then(|| (name, parts.join("\\"), line.len() - after.len()))
}
