//! The pieces from which each dialect reads its strings.

use nom::branch::alt;
use nom::bytes::complete::take_till;
use nom::character::complete::{char, satisfy};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::{IResult, Parser};
use ply8_source::is_line_end;

pub fn length(parsed: IResult<&str, &str, ()>) -> Option<usize> {
    parsed.ok().map(|(_, token)| token.len())
}

/// The length of a string in either kind of quotes, in which a backslash hides the next character.
pub fn length_with_escapes(text: &str) -> Option<usize> {
    length(alt((escaping('"'), escaping('\''))).parse(text))
}

/// A string that ends at the next quote.
pub fn plain<'a>(quote: char) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    recognize((char(quote), take_till(move |c| c == quote || is_line_end(c)), char(quote)))
}

/// A string in which two quotes stand for one.
pub fn doubling<'a>(quote: char) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    let piece = alt((
        recognize((char(quote), char(quote))),
        recognize(satisfy(move |c| c != quote && !is_line_end(c))),
    ));
    recognize((char(quote), many0_count(piece), char(quote)))
}

fn escaping<'a>(quote: char) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    let hidden = recognize((char('\\'), satisfy(|c| !is_line_end(c))));
    let piece = alt((hidden, recognize(satisfy(move |c| c != quote && !is_line_end(c)))));
    recognize((char(quote), many0_count(piece), char(quote)))
}

/// The byte that the text after a backslash stands for, and what follows.
pub type Escape = fn(&[u8]) -> (u8, &[u8]);

/// The bytes between a token's quotes.
pub fn contents(token: &[u8], escape: Option<Escape>) -> Vec<u8> {
    let (quote, mut body) = (token[0], &token[1..token.len() - 1]);
    let mut bytes = Vec::with_capacity(body.len());
    while let [first, rest @ ..] = body {
        let (byte, rest) = match rest {
            [_, ..] if let (Some(escape), b'\\') = (escape, first) => escape(rest),
            [second, rest @ ..] if *first == quote && *second == quote => (quote, rest),
            _ => (*first, rest),
        };
        bytes.push(byte);
        body = rest;
    }
    bytes
}

/// The number that up to `longest` digits make, and what follows them.
pub fn code(text: &[u8], radix: u32, longest: usize) -> (u32, &[u8]) {
    let digits = text.iter().take(longest).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    (value, &text[count..])
}

/// An [`Escape`] with most of C's meanings.
pub fn c_escape(text: &[u8]) -> (u8, &[u8]) {
    let as_byte = |(value, rest)| (value as u8, rest);
    match text[0] {
        b'n' => (b'\n', &text[1..]),
        b'r' => (b'\r', &text[1..]),
        b't' => (b'\t', &text[1..]),
        b'a' => (7, &text[1..]),
        b'x' | b'X' => as_byte(code(&text[1..], 16, 2)),
        b'0'..=b'7' => as_byte(code(text, 8, 3)),
        other => (other, &text[1..]),
    }
}
