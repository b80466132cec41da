//! The tokens of a text, line by line. The first byte of a token picks the parser that finds its end.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while1};
use nom::character::complete::{char, none_of, one_of, satisfy};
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

pub struct Lexer<'a> {
    source: &'a str,
    pub position: usize,
    names: &'a mut Names,
    /// Whether a `/*` is still open.
    pub in_comment: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str, in_comment: bool, names: &'a mut Names) -> Lexer<'a> {
        Lexer { source, position: 0, names, in_comment }
    }

    /// Adds the tokens of the next line, and moves past its end.
    pub fn line(&mut self, tokens: &mut Vec<Token>) {
        if self.in_comment {
            self.skip_comment();
        }
        loop {
            let mut rest = &self.source.as_bytes()[self.position..];
            while let [b' ' | b'\t', after @ ..] = rest {
                rest = after;
            }
            let start = self.source.len() - rest.len();
            self.position = start;
            let (length, kind) = match *rest {
                [] | [b'\n', ..] => return self.position += 1,
                [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.begun_by_letter(rest),
                [mark @ (b',' | b'(' | b')' | b'+' | b'-'), ..] => (1, Kind::Mark(mark)),
                [b';', ..] => (rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len()), Kind::End),
                [b'/', b'*', ..] if self.names.dialect != Dialect::Zilog => {
                    self.position += 2;
                    self.skip_comment();
                    continue;
                }
                _ => self.token(rest),
            };
            self.position += length;
            if !matches!(kind, Kind::End) {
                tokens.push(Token { kind, start: start as u32, end: self.position as u32 });
            }
        }
    }

    fn rest_of_line(&self) -> &'a str {
        let rest = &self.source[self.position..];
        &rest[..rest.find('\n').unwrap_or(rest.len())]
    }

    fn skip_comment(&mut self) {
        let rest = &self.source.as_bytes()[self.position..];
        let end = (0..rest.len())
            .find(|&at| rest[at] == b'\n' || rest[at..].starts_with(b"*/"))
            .unwrap_or(rest.len());
        self.in_comment = rest.get(end) != Some(&b'*');
        self.position += if self.in_comment { end } else { end + 2 };
    }

    fn begun_by_letter(&mut self, rest: &[u8]) -> (usize, Kind) {
        let length = run(rest, self.names.dialect);
        match rest.get(length) {
            Some(b'\'') if rest[..length].eq_ignore_ascii_case(b"af") => self.word(length + 1),
            Some(b'\'') if let Ok((_, text)) = fairchild_number(rest) => self.number(text.len()),
            Some(0..0x80) if let Some(name) = self.names.find_short(rest, length) => {
                (length, Kind::Name(name))
            }
            _ => self.word(length),
        }
    }

    /// The length and kind of any other token that `rest` begins with; `End` for a blank.
    #[inline(never)]
    fn token(&mut self, rest: &[u8]) -> (usize, Kind) {
        let dialect = self.names.dialect;
        match *rest {
            [b'0'..=b'9', ..] => self.number(run(rest, Dialect::Ca65)),
            [b'$', digit, ..] if digit.is_ascii_hexdigit() => self.number(run(rest, Dialect::Ca65)),
            [b'.' | b'@' | b'$', next, ..] if continues_name(next, dialect) => self.word(run(rest, dialect)),
            [b'?', next, ..] if dialect == Dialect::Zilog && continues_name(next, dialect) => {
                self.word(run(rest, dialect))
            }
            [b'"' | b'\'', ..] => match quoted(&self.source[self.position..], dialect) {
                Ok((_, text)) => (text.len(), Kind::Quoted),
                Err(_) => (self.rest_of_line().len(), Kind::OpenQuote),
            },
            [first, second, ..] if is_pair(first, second) => (2, Kind::Pair(first, second)),
            [first, ..] if first.is_ascii_punctuation() => (1, Kind::Mark(first)),
            _ => match self.source[self.position..].chars().next() {
                Some(blank) if blank.is_whitespace() => (blank.len_utf8(), Kind::End),
                Some(letter) if letter.is_alphabetic() => self.word(0),
                other => (other.map_or(1, char::len_utf8), Kind::StrayCharacter),
            },
        }
    }

    /// The name whose first `length` bytes are known. Letters beyond ASCII may carry it on.
    fn word(&mut self, mut length: usize) -> (usize, Kind) {
        let rest = &self.source[self.position..];
        if rest.as_bytes().get(length).is_some_and(|byte| !byte.is_ascii()) {
            let ends_name = |c: char| !c.is_alphanumeric() && c != '_';
            length += rest[length..].find(ends_name).unwrap_or(rest.len() - length);
        }
        (length, Kind::Name(self.names.intern(&rest[..length])))
    }

    /// All that clings to a number is part of it, right or wrong. In dasm, `1$` is a label.
    fn number(&mut self, length: usize) -> (usize, Kind) {
        let text = &self.source[self.position..][..length];
        if self.names.dialect == Dialect::Dasm && text.ends_with('$') {
            return self.word(length);
        }
        (length, number(text, self.names.dialect).map_or(Kind::BadNumber, Kind::Number))
    }
}

fn is_pair(first: u8, second: u8) -> bool {
    match second {
        b'=' => matches!(first, b'<' | b'>' | b'!' | b'=' | b':'),
        b'>' => matches!(first, b'<' | b'>'),
        b'<' | b'&' | b'|' | b':' | b'#' => first == second,
        _ => false,
    }
}

fn continues_name(byte: u8, dialect: Dialect) -> bool {
    /// For each byte, a bit for each dialect that allows it.
    static ALLOWED: [u8; 256] = {
        let (mut table, mut byte) = ([0; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'@' | b'$' => !0,
                b'.' => !(1 << Dialect::Ca65 as u8),
                b'?' => 1 << Dialect::Zilog as u8,
                _ => 0,
            };
            byte += 1;
        }
        table
    };
    ALLOWED[usize::from(byte)] & (1 << dialect as u8) != 0
}

/// The length of the first byte and all after it that could continue a name.
fn run(input: &[u8], dialect: Dialect) -> usize {
    input[1..].iter().position(|&byte| !continues_name(byte, dialect)).map_or(input.len(), |tail| 1 + tail)
}

/// `H'1F'` and its kin.
fn fairchild_number(input: &[u8]) -> IResult<&[u8], &[u8], ()> {
    let digits = take_while1(|byte: u8| byte.is_ascii_hexdigit());
    recognize((one_of("hHxXbBoOdD"), char('\''), digits, char('\''))).parse(input)
}

#[inline(never)]
fn quoted(input: &str, dialect: Dialect) -> IResult<&str, &str, ()> {
    let plain_string = || recognize((char('"'), take_till(|c| c == '"' || c == '\n'), char('"')));
    let with_doubled_quotes =
        || recognize((char('\''), many0_count(alt((tag("''"), recognize(none_of("'\n"))))), char('\'')));
    match dialect {
        Dialect::Zilog => {
            let piece =
                alt((recognize((char('\\'), none_of("\n"))), tag("\"\""), recognize(none_of("\"\n"))));
            let escaped_quote = recognize((tag(r"'\''"), not(satisfy(|c| c == '\'' || c.is_alphanumeric()))));
            let string = recognize((char('"'), many0_count(piece), char('"')));
            alt((string, escaped_quote, with_doubled_quotes(), tag("'''"))).parse(input)
        }
        Dialect::Ca65 => alt((plain_string(), tag("'''"), with_doubled_quotes())).parse(input),
        Dialect::Dasm => {
            let character =
                recognize((char('\''), none_of("\n"), not(satisfy(char::is_alphanumeric)), opt(char('\''))));
            alt((plain_string(), character, with_doubled_quotes())).parse(input)
        }
    }
}
