//! The tokens of one line.

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_till, take_while, take_while1};
use nom::character::complete::{anychar, char, none_of, one_of, satisfy};
use nom::combinator::{not, opt, recognize};
use nom::multi::many0_count;
use nom::{IResult, Parser};

use super::literals::number;
use super::{Name, Names};
use crate::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name(Name),
    Number(u32),
    /// A string or a character, with its quotes.
    Quoted,
    /// One character of punctuation.
    Mark(u8),
    /// Two that belong together, such as `<<`.
    Pair(u8, u8),
    BadNumber,
    OpenQuote,
    StrayCharacter,
    /// Never stored: what reading past the last token gives.
    End,
}

/// `start` and `end` are byte offsets in the whole text.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

type Lexed<'a, T = &'a str> = IResult<&'a str, T, ()>;

pub struct Lexer<'a> {
    pub names: &'a mut Names,
    /// Whether a `/*` is still open.
    pub in_comment: bool,
}

impl Lexer<'_> {
    /// Adds the tokens of `line`, which starts at `offset` in its text.
    pub fn line(&mut self, line: &str, offset: usize, tokens: &mut Vec<Token>) {
        let position = |rest: &str| (offset + line.len() - rest.len()) as u32;
        let mut rest = self.skip_blanks(line);
        while !rest.is_empty() && !rest.starts_with(';') {
            let (after, kind) = self.token(rest);
            tokens.push(Token { kind, start: position(rest), end: position(after) });
            rest = self.skip_blanks(after);
        }
    }

    fn skip_blanks<'t>(&mut self, mut rest: &'t str) -> &'t str {
        loop {
            if self.in_comment {
                let Some((_, after)) = rest.split_once("*/") else { return "" };
                (rest, self.in_comment) = (after, false);
            }
            rest = rest.trim_start();
            match rest.strip_prefix("/*") {
                Some(after) if self.names.dialect != Dialect::Zilog => {
                    (rest, self.in_comment) = (after, true)
                }
                _ => return rest,
            }
        }
    }

    fn token<'t>(&mut self, input: &'t str) -> (&'t str, Kind) {
        let dialect = self.names.dialect;
        if let Ok((rest, text)) = number_like(input) {
            let kind = if dialect == Dialect::Dasm && text.ends_with('$') {
                Kind::Name(self.names.intern(text))
            } else {
                number(text, dialect).map_or(Kind::BadNumber, Kind::Number)
            };
            return (rest, kind);
        }
        if let Ok((rest, text)) = name(input, dialect) {
            return (rest, Kind::Name(self.names.intern(text)));
        }
        match *input.as_bytes() {
            [b'"' | b'\'', ..] => {
                quoted(input, dialect).map_or(("", Kind::OpenQuote), |(rest, _)| (rest, Kind::Quoted))
            }
            [first, second, ..] if is_pair(first, second) => (&input[2..], Kind::Pair(first, second)),
            [first, ..] if first.is_ascii_punctuation() => (&input[1..], Kind::Mark(first)),
            _ => (&input[input.ceil_char_boundary(1)..], Kind::StrayCharacter),
        }
    }
}

fn is_pair(first: u8, second: u8) -> bool {
    matches!(
        &[first, second],
        b"<<" | b">>" | b"<=" | b">=" | b"<>" | b"!=" | b"==" | b"&&" | b"||" | b"::" | b":=" | b"##"
    )
}

/// All that belongs to a number, right or wrong: `$1f`, `0ffh`, `12x`, `H'1F'`.
fn number_like(input: &str) -> Lexed<'_> {
    let tail = || take_while(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$');
    match input.as_bytes() {
        [b'0'..=b'9', ..] => tail().parse(input),
        [b'$', ..] => recognize((char('$'), satisfy(|c| c.is_ascii_hexdigit()), tail())).parse(input),
        [_, b'\'', ..] => {
            let digits = take_while1(|c: char| c.is_ascii_hexdigit());
            recognize((one_of("hHxXbBoOdD"), char('\''), digits, char('\''))).parse(input)
        }
        _ => Err(nom::Err::Error(())),
    }
}

fn name(input: &str, dialect: Dialect) -> Lexed<'_> {
    let inside = move |c: char| match c {
        '.' => dialect != Dialect::Ca65,
        '?' => dialect == Dialect::Zilog,
        _ => c.is_alphanumeric() || matches!(c, '_' | '@' | '$'),
    };
    let plain = recognize((satisfy(|c| c.is_alphabetic() || c == '_'), take_while(inside)));
    let prefixed = recognize((satisfy(move |c| c == '.' || (c != '$' && inside(c))), take_while1(inside)));
    let system = recognize((char('$'), satisfy(|c| c.is_ascii_alphabetic()), take_while(inside)));
    alt((tag_no_case("af'"), plain, prefixed, system)).parse(input)
}

fn quoted(input: &str, dialect: Dialect) -> Lexed<'_> {
    let plain_string = || recognize((char('"'), take_till(|c| c == '"'), char('"')));
    let with_doubled_quotes =
        || recognize((char('\''), many0_count(alt((tag("''"), recognize(none_of("'"))))), char('\'')));
    match dialect {
        Dialect::Zilog => {
            let piece = alt((recognize((char('\\'), anychar)), tag("\"\""), recognize(none_of("\""))));
            let escaped_quote = recognize((tag(r"'\''"), not(satisfy(|c| c == '\'' || c.is_alphanumeric()))));
            let string = recognize((char('"'), many0_count(piece), char('"')));
            alt((string, escaped_quote, with_doubled_quotes(), tag("'''"))).parse(input)
        }
        Dialect::Ca65 => alt((plain_string(), tag("'''"), with_doubled_quotes())).parse(input),
        Dialect::Dasm => {
            let character =
                recognize((char('\''), anychar, not(satisfy(char::is_alphanumeric)), opt(char('\''))));
            alt((plain_string(), character, with_doubled_quotes())).parse(input)
        }
    }
}
