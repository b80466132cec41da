//! The parsers' input and faults, and the parsers of single tokens and of lists.
//!
//! One token of lookahead decides every choice. So a parser that does not fit its first token gives
//! nom's `Error`, which `opt` and `alt` recover from, and any later fault is a `Failure`. Nothing is
//! read twice, so a parser notes each node as soon as it has read it, and gives no value.

use std::cell::RefCell;

use nom::combinator::{cut, opt};
use nom::error::{ErrorKind, ParseError};
use nom::{IResult, Parser};
use ply8_source::Diagnostic;

use super::advice::advise;
use super::lexer::Token;
use super::tree::{Extent, Kind};
use crate::{limits, stack};

#[derive(Default)]
pub struct Output {
    pub extents: RefCell<Vec<Extent>>,
    pub errors: RefCell<Vec<Diagnostic>>,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    tokens: &'a [Token<'a>],
    output: &'a Output,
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

pub type Parsed<'a, T = ()> = IResult<Input<'a>, T, Fault<'a>>;

impl<'a> ParseError<Input<'a>> for Fault<'a> {
    fn from_error_kind(at: Input<'a>, _: ErrorKind) -> Self {
        Fault { at, cause: Cause::Expected("something else") }
    }

    fn append(_: Input<'a>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> Input<'a> {
    pub fn new(tokens: &'a [Token<'a>], output: &'a Output) -> Self {
        Input { tokens, output, position: 0, depth: 0, height: 0, structs_allowed: true }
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

    /// Makes a node of all that has been read since `start`.
    pub fn finish(self, start: Input, kind: Kind) -> Parsed<'a> {
        self.output.extents.borrow_mut().push(Extent { kind, start: start.position, end: self.position });
        Ok((self, ()))
    }

    /// Makes an error node of all since `start`. Recovery may go on before the fault, so nodes past here go.
    pub fn finish_error(self, start: Input) -> Self {
        let mut extents = self.output.extents.borrow_mut();
        while extents.pop_if(|extent| extent.end > self.position).is_some() {}
        extents.push(Extent { kind: Kind::Error, start: start.position, end: self.position });
        self
    }

    pub fn expected<T>(self, what: &'static str) -> Parsed<'a, T> {
        Err(nom::Err::Error(Fault { at: self, cause: Cause::Expected(what) }))
    }

    pub fn fail<T>(self, error: Diagnostic) -> Parsed<'a, T> {
        Err(nom::Err::Failure(Fault { at: self, cause: Cause::Other(Box::new(error)) }))
    }

    /// Accounts for a new node above all that the innermost construct has so far, as in `a + b + c`.
    pub fn grow(self) -> Parsed<'a> {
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
        let mut reported = self.output.errors.borrow_mut();
        if reported.last().is_none_or(|last| last.span() != error.span()) {
            reported.push(error);
        }
    }

    pub fn has_given_up(self) -> bool {
        self.output.errors.borrow().len() > limits::DIAGNOSTICS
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
            Kind::String => "a string".to_owned(),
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

pub fn token<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a> + Copy {
    move |input| match input.at(text) {
        true => Ok((input.advance(), ())),
        false => Err(nom::Err::Error(Fault { at: input, cause: Cause::Missing(text) })),
    }
}

pub fn name(input: Input) -> Parsed {
    if input.peek().kind == Kind::Name { Ok((input.advance(), ())) } else { input.expected("a name") }
}

pub fn label(input: Input) -> Parsed {
    if input.peek().kind == Kind::Label { Ok((input.advance(), ())) } else { input.expected("a label") }
}

/// Makes a node of what a parser reads.
pub fn node<'a>(
    kind: Kind,
    mut parser: impl Parser<Input<'a>, Error = Fault<'a>>,
) -> impl Parser<Input<'a>, Output = (), Error = Fault<'a>> {
    move |start| parser.parse(start)?.0.finish(start, kind)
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

/// A node of elements between commas, in brackets.
pub fn list<'a>(
    kind: Kind,
    opener: &'static str,
    closer: &'static str,
    element: fn(Input<'a>) -> Parsed<'a>,
) -> impl Parser<Input<'a>, Output = (), Error = Fault<'a>> {
    node(kind, (token(opener), move |input| list_until(input, closer, element)))
}

/// Elements between commas, up to and with the closing bracket.
pub fn list_until<'a>(
    mut input: Input<'a>,
    closer: &'static str,
    element: fn(Input<'a>) -> Parsed<'a>,
) -> Parsed<'a> {
    while !input.at(closer) {
        (input, ()) = separator(cut(element).parse(input)?.0, closer)?;
    }
    Ok((input.advance(), ()))
}

pub fn separator<'a>(input: Input<'a>, closer: &'static str) -> Parsed<'a> {
    let what = match closer {
        _ if input.at(",") => return Ok((input.advance(), ())),
        _ if input.at(closer) => return Ok((input, ())),
        ")" => "`,` or `)`",
        "]" => "`,` or `]`",
        _ => "`,` or `}`",
    };
    Err(nom::Err::Failure(Fault { at: input, cause: Cause::Expected(what) }))
}
