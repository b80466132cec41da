//! The parsers' input and faults, and the parsers of single tokens and of lists.
//!
//! One token of lookahead decides every choice. So a parser that does not fit its first token gives
//! nom's `Error`, which `opt` and `alt` recover from, and any later fault is a `Failure`.

use std::cell::RefCell;

use nom::combinator::{cut, opt};
use nom::error::{ErrorKind, ParseError};
use nom::{IResult, Parser};
use ply8_source::{Diagnostic, Span};

use super::advice::advise;
use super::ast::Name;
use super::lexer::{Kind, Token};
use crate::{limits, stack};

#[derive(Clone, Copy)]
pub struct Input<'a> {
    tokens: &'a [Token<'a>],
    reported: &'a RefCell<Vec<Diagnostic>>,
    pub position: usize,
    /// How many constructs are open.
    depth: u32,
    /// A bound on the depth of the tree so far in the innermost one.
    height: u32,
    /// Off before the block of an `if`, `while`, `for` or `match`, where `name {` is seldom a struct.
    pub structs_allowed: bool,
}

pub struct Fault<'a> {
    at: Input<'a>,
    cause: Cause,
}

enum Cause {
    Missing(&'static str),
    Expected(&'static str),
    Other(Box<Diagnostic>),
}

pub type Parsed<'a, T> = IResult<Input<'a>, T, Fault<'a>>;

impl<'a> ParseError<Input<'a>> for Fault<'a> {
    fn from_error_kind(at: Input<'a>, _: ErrorKind) -> Self {
        Fault { at, cause: Cause::Expected("something else") }
    }

    fn append(_: Input<'a>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> Input<'a> {
    pub fn new(tokens: &'a [Token<'a>], reported: &'a RefCell<Vec<Diagnostic>>) -> Self {
        Input { tokens, reported, position: 0, depth: 0, height: 0, structs_allowed: true }
    }

    pub fn allowing_structs(self, structs_allowed: bool) -> Self {
        Input { structs_allowed, ..self }
    }

    pub fn peek(self) -> &'a Token<'a> {
        &self.tokens[self.position]
    }

    pub fn at(self, text: &str) -> bool {
        self.peek().text == text
    }

    pub fn at_end(self) -> bool {
        self.peek().kind == Kind::End
    }

    pub fn advance(self) -> Self {
        Input { position: self.position + usize::from(!self.at_end()), ..self }
    }

    /// From the first token of `start` to the last one read.
    pub fn span_from(self, start: Input) -> Span {
        start.peek().span.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    pub fn expected<T>(self, what: &'static str) -> Parsed<'a, T> {
        Err(nom::Err::Error(Fault { at: self, cause: Cause::Expected(what) }))
    }

    pub fn fail<T>(self, error: Diagnostic) -> Parsed<'a, T> {
        Err(nom::Err::Failure(Fault { at: self, cause: Cause::Other(Box::new(error)) }))
    }

    /// Accounts for a new node above all that the innermost construct has so far, as in `a + b + c`.
    pub fn grow(self) -> Parsed<'a, ()> {
        if self.height >= limits::NESTING {
            let error = Diagnostic::error("this is nested too deeply")
                .at(self.peek().span)
                .note(format!("the limit is {} levels", limits::NESTING))
                .help("give parts of it names, with `let` or `fn`");
            return self.fail(error);
        }
        Ok((Input { height: self.height + 1, ..self }, ()))
    }

    pub fn report(self, error: Diagnostic) {
        let mut reported = self.reported.borrow_mut();
        if reported.last().is_none_or(|last| last.span() != error.span()) {
            reported.push(error);
        }
    }

    pub fn has_given_up(self) -> bool {
        self.reported.borrow().len() > limits::DIAGNOSTICS
    }

    /// Reports a fault in the statement or item that starts here, and moves to its place.
    pub fn recover(self, fault: nom::Err<Fault<'a>>) -> Self {
        let (nom::Err::Error(fault) | nom::Err::Failure(fault)) = fault else { return self };
        if fault.at.peek().kind != Kind::Faulty {
            self.report(fault.at.describe(fault.cause, self.position));
        }
        Input { position: fault.at.position, ..self }
    }

    fn describe(self, cause: Cause, start: usize) -> Diagnostic {
        let token = self.peek();
        let wanted = match cause {
            Cause::Missing(symbol) => format!("expected `{symbol}`"),
            Cause::Expected(what) => format!("expected {what}"),
            Cause::Other(error) => return *error,
        };
        let found = match token.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::Keyword => format!("the keyword `{}`", token.text),
            Kind::String(_) => "a string".to_owned(),
            _ => format!("`{:.40}`", token.text),
        };
        let error = Diagnostic::error(format!("{wanted}, found {found}"));
        let previous = &self.tokens[self.position.saturating_sub(1)];
        let missing = if let Cause::Missing(symbol) = cause { Some(symbol) } else { None };
        match advise(&self.tokens[start..], self.position - start, missing) {
            Some(advice) => error.label(token.span, wanted).help(advice),
            None if missing == Some(";") => error.label(previous.span, "add `;` after this"),
            None => error.label(token.span, wanted),
        }
    }
}

pub fn token<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, Span> + Copy {
    move |input| match input.at(text) {
        true => Ok((input.advance(), input.peek().span)),
        false => Err(nom::Err::Error(Fault { at: input, cause: Cause::Missing(text) })),
    }
}

fn named<'a>(input: Input<'a>, kind: Kind, what: &'static str) -> Parsed<'a, Name> {
    let token = input.peek();
    if token.kind != kind {
        return input.expected(what);
    }
    Ok((input.advance(), Name { text: token.text.to_owned(), span: token.span }))
}

pub fn name(input: Input) -> Parsed<Name> {
    named(input, Kind::Name, "a name")
}

pub fn label(input: Input) -> Parsed<Name> {
    named(input, Kind::Label, "a label")
}

/// If the token is there, what must follow it.
pub fn after<'a, T>(
    text: &'static str,
    parser: fn(Input<'a>) -> Parsed<'a, T>,
) -> impl Parser<Input<'a>, Output = Option<T>, Error = Fault<'a>> {
    opt(nom::sequence::preceded(token(text), cut(parser)))
}

/// Parses a part of a tree. All recursion passes through here, which bounds it.
pub fn nested<'a, T>(outer: Input<'a>, parser: impl FnOnce(Input<'a>) -> Parsed<'a, T>) -> Parsed<'a, T> {
    let (inner, ()) = Input { depth: outer.depth + 1, height: outer.depth, ..outer }.grow()?;
    let (rest, parsed) = stack::ensure(|| parser(inner))?;
    Ok((Input { position: rest.position, height: outer.height.max(rest.height), ..outer }, parsed))
}

/// Elements between commas, up to and with the closing bracket. The opening one has been read.
pub fn list_until<'a, T>(
    closer: &'static str,
    element: impl Fn(Input<'a>) -> Parsed<'a, T>,
) -> impl Fn(Input<'a>) -> Parsed<'a, Vec<T>> {
    move |mut input| {
        let mut elements = Vec::new();
        while !input.at(closer) {
            let (rest, parsed) = cut(&element).parse(input)?;
            elements.push(parsed);
            (input, ()) = separator(rest, closer)?;
        }
        Ok((input.advance(), elements))
    }
}

pub fn separator<'a>(input: Input<'a>, closer: &'static str) -> Parsed<'a, ()> {
    let what = match closer {
        _ if input.at(",") => return Ok((input.advance(), ())),
        _ if input.at(closer) => return Ok((input, ())),
        ")" => "`,` or `)`",
        "]" => "`,` or `]`",
        _ => "`,` or `}`",
    };
    Err(nom::Err::Failure(Fault { at: input, cause: Cause::Expected(what) }))
}
