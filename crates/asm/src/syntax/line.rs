//! A cursor over the tokens of one line, or of a part of it.

use std::ops::Range;

use ply8_source::{Diagnostic, Span, is_line_end};

use super::text::LineInfo;
use super::{Kind, Name, Text, Token};
use crate::Result;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    text: &'a Text,
    info: &'a LineInfo,
    /// The tokens not yet read.
    pub tokens: &'a [Token],
}

impl<'a> Line<'a> {
    pub fn new(text: &'a Text, info: &'a LineInfo, tokens: &'a [Token]) -> Line<'a> {
        Line { text, info, tokens }
    }

    /// The place of the whole statement in the user's files.
    pub fn origin(&self) -> Span {
        self.info.origin
    }

    pub fn is_expanded(&self) -> bool {
        self.text.block.is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    pub fn peek(&self) -> Kind {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> Kind {
        self.tokens.get(ahead).map_or(Kind::End, |token| token.kind)
    }

    /// Whether the next token is the first character of the line.
    pub fn at_margin(&self) -> bool {
        self.tokens.first().is_some_and(|token| token.start == self.info.start) && self.info.has_margin
    }

    /// Whether no space lies between the token `ahead` and the one after it.
    pub fn touches_next(&self, ahead: usize) -> bool {
        matches!(self.tokens.get(ahead..ahead + 2), Some([first, second]) if first.end == second.start)
    }

    /// Reads up to `count` tokens and gives them as a line of their own.
    pub fn take(&mut self, count: usize) -> Line<'a> {
        let (taken, rest) = self.tokens.split_at(count.min(self.tokens.len()));
        self.tokens = rest;
        Line { tokens: taken, ..*self }
    }

    pub fn take_rest(&mut self) -> Line<'a> {
        self.take(usize::MAX)
    }

    pub fn part(&self, range: Range<usize>) -> Line<'a> {
        Line { tokens: &self.tokens[range], ..*self }
    }

    /// The next token, if there is one, as a line of its own.
    pub fn first(&self) -> Line<'a> {
        self.part(0..self.tokens.len().min(1))
    }

    /// What lies between the brackets, if the line begins with `open` and ends with its partner.
    pub fn inside(&self, open: u8) -> Option<Line<'a>> {
        let last = self.tokens.len().checked_sub(1)?;
        (self.peek() == Kind::Mark(open) && self.closing_bracket(0) == Some(last)).then(|| self.part(1..last))
    }

    /// Reads the next token if it is this mark.
    pub fn eat(&mut self, mark: u8) -> bool {
        let found = self.peek() == Kind::Mark(mark);
        self.take(found.into());
        found
    }

    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(mark)))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    pub fn name(&mut self) -> Result<Name> {
        let Kind::Name(name) = self.peek() else { return Err(self.expected("a name")) };
        self.take(1);
        Ok(name)
    }

    /// Reads up to the next comma outside brackets.
    pub fn take_operand(&mut self) -> Line<'a> {
        let mut depth = 0;
        let ends_operand = |token: &Token| {
            depth += bracket_step(token.kind);
            depth <= 0 && matches!(token.kind, Kind::Mark(b','))
        };
        self.take(self.tokens.iter().position(ends_operand).unwrap_or(usize::MAX))
    }

    /// The position of the bracket that closes the one at `open`.
    pub fn closing_bracket(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        let closes = |token: &Token| {
            depth += bracket_step(token.kind);
            depth <= 0
        };
        self.tokens[open..]
            .iter()
            .position(closes)
            .filter(|&distance| distance > 0)
            .map(|distance| open + distance)
    }

    /// The text from the first unread token to the last.
    pub fn text(&self) -> &'a str {
        match (self.tokens.first(), self.tokens.last()) {
            (Some(first), Some(last)) => &self.text.source[first.start as usize..last.end as usize],
            _ => "",
        }
    }

    pub fn text_of(&self, token: &Token) -> &'a str {
        &self.text.source[token.start as usize..token.end as usize]
    }

    /// The whole line, with its indentation and comment.
    pub fn whole_text(&self) -> &'a str {
        self.text.source[self.info.start as usize..].split(is_line_end).next().unwrap_or("")
    }

    /// The place of the unread tokens.
    pub fn span(&self) -> Span {
        match (&self.text.block, self.tokens.first(), self.tokens.last()) {
            (Some(block), Some(first), Some(last)) => {
                Span { start: block.start + first.start, end: block.start + last.end, ..self.origin() }
            }
            _ => self.origin(),
        }
    }

    /// The tokens that were read since `earlier`.
    pub fn since(&self, earlier: Line<'a>) -> Line<'a> {
        earlier.part(0..earlier.tokens.len() - self.tokens.len())
    }

    /// An error at the unread tokens.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span())
    }

    /// The error for finding the next token in place of `wanted`.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        let found = self.first();
        let text = &found.text()[..found.text().floor_char_boundary(40)];
        found.error(match self.peek() {
            Kind::End => format!("expected {wanted}, found nothing"),
            Kind::BadNumber => format!("`{text}` is not a number of at most 32 bits"),
            Kind::OpenQuote => "this quote is never closed".to_owned(),
            Kind::StrayCharacter => format!("stray character `{}`", text.escape_debug()),
            _ => format!("expected {wanted}, found `{text}`"),
        })
    }
}

fn bracket_step(kind: Kind) -> i32 {
    match kind {
        Kind::Mark(b'(' | b'[' | b'{') => 1,
        Kind::Mark(b')' | b']' | b'}') => -1,
        _ => 0,
    }
}
