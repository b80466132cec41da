//! Splits PGN into the few things that matter to a main line.

use ply8_source::{Diagnostic, FileId, Span};

use crate::san::looks_like_move;

pub enum Token<'a> {
    Tag(&'a str, String),
    /// `1.`, which may begin a new game.
    FirstMoveNumber,
    Move(&'a str),
    Result(&'static str),
}

pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
    file: FileId,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, file: FileId) -> Self {
        Self { text, at: heading_length(text), file }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn line(&self) -> &'a str {
        self.rest().lines().next().unwrap_or("")
    }

    fn error(&self, start: usize, message: &str) -> Diagnostic {
        Diagnostic::error(message).at(Span::new(self.file, start..start + 1))
    }

    /// Reads one item, which is `None` if it is only a note.
    fn item(&mut self, first: char) -> Result<Option<Token<'a>>, Diagnostic> {
        let start = self.at;
        match first {
            '[' => return self.tag().map(Some),
            '{' => self.comment()?,
            '(' => self.variation()?,
            ';' => self.at += self.line().len(),
            '%' if self.text[..start].ends_with('\n') || start == 0 => self.at += self.line().len(),
            ')' | '}' => {
                self.at += 1;
                return Err(self.error(start, &format!("this `{first}` closes nothing")));
            }
            _ if is_space(first) || first == '.' || first == '…' => self.at += first.len_utf8(),
            _ => return Ok(self.word()),
        }
        Ok(None)
    }

    fn tag(&mut self) -> Result<Token<'a>, Diagnostic> {
        let (start, line) = (self.at, self.line());
        let tag = split_tag(line);
        self.at += tag.as_ref().map_or(line.len(), |(.., length)| *length);
        let (name, value, _) = tag.ok_or_else(|| self.error(start, "a tag is written `[Name \"value\"]`"))?;
        Ok(Token::Tag(name, value))
    }

    fn comment(&mut self) -> Result<(), Diagnostic> {
        let start = self.at;
        let length = self.rest().find('}');
        self.at = length.map_or(self.text.len(), |length| start + length + 1);
        length.map(drop).ok_or_else(|| self.error(start, "this comment is never closed by `}`"))
    }

    fn variation(&mut self) -> Result<(), Diagnostic> {
        let (start, mut depth) = (self.at, 0usize);
        // A tag means that the next game has begun.
        while let Some(next) = self.rest().chars().next().filter(|_| !self.rest().starts_with("\n[Event")) {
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
        Err(self.error(start, "this variation is never closed by `)`"))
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
            // A pass has no meaning in a main line, so it must not go by as a note.
            None if word == "--" => Some(Token::Move(word)),
            None => (!is_note).then_some(Token::Move(text)),
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Result<(Token<'a>, Span), Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (start, first) = (self.at, self.rest().chars().next()?);
            if let Some(token) = self.item(first).transpose() {
                return Some(token.map(|token| (token, Span::new(self.file, start..self.at))));
            }
        }
    }
}

/// The length of a title or a mail header before the first tag.
fn heading_length(text: &str) -> usize {
    let first_tag = text.find("\n[").filter(|_| !text.trim_start().starts_with(['[', '{']));
    let has_moves = |heading: &str| heading.split(|c| is_space(c) || c == '.').any(looks_like_move);
    first_tag.filter(|&length| !has_moves(&text[..length])).unwrap_or(0)
}

/// Joined files have byte-order marks in the middle.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}'
}

fn is_assessment(c: char) -> bool {
    "+#!?-−/=~±∓⩲⩱∞□‼⁉⁈⁇".contains(c)
}

fn word_length(text: &str) -> usize {
    let mut ends = text.char_indices().skip(1).filter(|&(_, c)| is_space(c) || "{}();[$*".contains(c));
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
