//! The tokens of a text, line by line. The first byte of a token picks the parser that finds its end.

use nom::bytes::complete::take_while1;
use nom::character::complete::{char, one_of};
use nom::combinator::recognize;
use nom::{IResult, Parser};
use ply8_source::is_line_end;

use super::literals::number;
use super::raw_bytes::is_stand_in;
use super::{Locality, Name, Names};
use crate::dialects::name_bytes;

const NUMBER_BYTES: [bool; 256] = name_bytes(b"@$");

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
        let first = tokens.len();
        loop {
            let mut rest = &self.source.as_bytes()[self.position..];
            while let [b' ' | b'\t', after @ ..] = rest {
                rest = after;
            }
            let start = self.source.len() - rest.len();
            self.position = start;
            let (length, kind) = match *rest {
                [b'\r', b'\n', ..] => return self.position += 2,
                [] | [b'\n' | b'\r', ..] => return self.position += 1,
                [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.begun_by_letter(rest),
                [mark @ (b',' | b'(' | b')' | b'+' | b'-'), ..] => (1, Kind::Mark(mark)),
                [b';', ..] => {
                    (rest.iter().position(|&byte| is_line_end(byte.into())).unwrap_or(rest.len()), Kind::End)
                }
                [b'/', b'*', ..] if self.names.lexer_rules.has_block_comments => {
                    self.position += 2;
                    self.skip_comment();
                    continue;
                }
                [b'\\', ..]
                    if let Some(length) = line_join(rest).filter(|_| self.names.lexer_rules.joins_lines) =>
                {
                    (length, Kind::End)
                }
                // A comment that begins with a star may hold anything.
                [mark, ..]
                    if Some(mark) == self.names.lexer_rules.separator
                        && !rest.starts_with(b"!=")
                        && tokens.get(first).is_none_or(|token| token.kind != Kind::Mark(b'*')) =>
                {
                    return self.position += 1;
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
        &rest[..rest.find(is_line_end).unwrap_or(rest.len())]
    }

    fn skip_comment(&mut self) {
        let rest = &self.source.as_bytes()[self.position..];
        let end = (0..rest.len())
            .find(|&at| is_line_end(rest[at].into()) || rest[at..].starts_with(b"*/"))
            .unwrap_or(rest.len());
        self.in_comment = rest.get(end) != Some(&b'*');
        self.position += if self.in_comment { end } else { end + 2 };
    }

    fn begun_by_letter(&mut self, rest: &[u8]) -> (usize, Kind) {
        let length = self.name_length(rest);
        match rest.get(length) {
            Some(b'\'') if rest[..length].eq_ignore_ascii_case(b"af") => self.word(length + 1),
            Some(b'\'') if let Ok((_, text)) = fairchild_number(rest) => self.number(text.len()),
            Some(b'\'') if self.names.lexer_rules.has_loose_names && length <= 2 => match self.word(length) {
                (_, Kind::Name(name)) if self.names[name].register.is_some() => {
                    (length + 1, Kind::Name(name))
                }
                word => word,
            },
            Some(0..0x80) if let Some(name) = self.names.find_short(rest, length) => {
                (length, Kind::Name(name))
            }
            _ => self.word(length),
        }
    }

    /// The length and kind of any other token that `rest` begins with; `End` for a blank.
    #[inline(never)]
    fn token(&mut self, rest: &[u8]) -> (usize, Kind) {
        let rules = &self.names.lexer_rules;
        let in_names = &rules.name_bytes;
        match *rest {
            [b'.', ..] if let Some(length) = dotted_operator(rest).filter(|_| rules.has_dotted_operators) => {
                self.word(length)
            }
            [b'$', next, ..]
                if rules.has_loose_names && in_names[usize::from(next)] && self.name_length(rest) > 1 =>
            {
                self.word(self.name_length(rest))
            }
            [b'0'..=b'9', ..] => self.number(run(rest, &NUMBER_BYTES)),
            [b'$', b'a'..=b'z' | b'A'..=b'Z', ..] if self.names.lexer_rules.has_escaped_names => {
                self.word(run(rest, in_names))
            }
            [b'$', digit, ..] if digit.is_ascii_hexdigit() => self.number(run(rest, &NUMBER_BYTES)),
            [first, next, ..]
                if (first == b'.' || in_names[usize::from(first)])
                    && in_names[usize::from(next)]
                    && self.name_length(rest) > 1 =>
            {
                self.word(self.name_length(rest))
            }
            [b'`', ..]
                if let Some(length) = (self.names.lexer_rules.quoted)(&self.source[self.position..]) =>
            {
                (length, Kind::Quoted)
            }
            [b'"' | b'\'', ..] => match (self.names.lexer_rules.quoted)(&self.source[self.position..]) {
                Some(length) => (length, Kind::Quoted),
                None => (self.rest_of_line().len(), Kind::OpenQuote),
            },
            [first, second, ..] if is_pair(first, second) || rules.pairs.contains(&[first, second]) => {
                (2, Kind::Pair(first, second))
            }
            [first, ..] if first.is_ascii_punctuation() => (1, Kind::Mark(first)),
            _ => match self.source[self.position..].chars().next() {
                Some(blank) if self.is_blank(blank) => (blank.len_utf8(), Kind::End),
                Some(letter) if letter.is_alphabetic() || is_stand_in(letter) => self.word(0),
                other => (other.map_or(1, char::len_utf8), Kind::StrayCharacter),
            },
        }
    }

    fn name_length(&self, rest: &[u8]) -> usize {
        let length = run(rest, &self.names.lexer_rules.name_bytes);
        if !self.names.lexer_rules.has_dotted_operators {
            return length;
        }
        (1..length).find(|&at| dotted_operator(&rest[at..]).is_some()).unwrap_or(length)
    }

    /// Latin-1's no-break space is one too, and so is the mark of a file that was joined on.
    fn is_blank(&self, c: char) -> bool {
        c.is_whitespace() || c == '\u{feff}' || self.names.raw_bytes.sequence(c) == Some(&[0xa0])
    }

    /// The name whose first `length` bytes are known. Letters beyond ASCII may carry it on.
    fn word(&mut self, mut length: usize) -> (usize, Kind) {
        let rest = &self.source[self.position..];
        if rest.as_bytes().get(length).is_some_and(|byte| !byte.is_ascii()) {
            let ends_name =
                |c: char| !(c.is_alphanumeric() || c == '_' || is_stand_in(c) && !self.is_blank(c));
            length += rest[length..].find(ends_name).unwrap_or(rest.len() - length);
        }
        (length, Kind::Name(self.names.intern(&rest[..length])))
    }

    /// All that clings to a number is part of it, right or wrong. In dasm, `1$` is a label.
    fn number(&mut self, length: usize) -> (usize, Kind) {
        let text = &self.source[self.position..][..length];
        if text.ends_with('$') && (self.names.rules.symbols.locality)(text) == Locality::Label {
            return self.word(length);
        }
        match number(text, self.names.lexer_rules.leading_zero_radix)
            .or_else(|| (self.names.lexer_rules.own_number)(text))
        {
            Some(number) => (length, Kind::Number(number)),
            None if self.names.lexer_rules.has_loose_names
                && !text.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                self.word(length)
            }
            None => (length, Kind::BadNumber),
        }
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

/// `H'1F'` and its kin.
fn fairchild_number(input: &[u8]) -> IResult<&[u8], &[u8], ()> {
    let digits = take_while1(|byte: u8| byte.is_ascii_hexdigit());
    recognize((one_of("hHxXbBoOdD"), char('\''), digits, char('\''))).parse(input)
}

/// The length of the first byte and all after it that are `allowed`.
fn run(input: &[u8], allowed: &[bool; 256]) -> usize {
    input[1..].iter().position(|&byte| !allowed[usize::from(byte)]).map_or(input.len(), |tail| 1 + tail)
}

/// The length of a backslash that ends its line, with the line's end.
fn line_join(input: &[u8]) -> Option<usize> {
    let blanks = input[1..].iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
    match input[1 + blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 3),
        [b'\r' | b'\n', ..] => Some(blanks + 2),
        _ => None,
    }
}

/// The length of the operator of MRAS's that `input` begins with.
pub fn dotted_operator(input: &[u8]) -> Option<usize> {
    const WORDS: [&str; 15] =
        ["and", "eq", "ge", "gt", "high", "le", "low", "lt", "mod", "ne", "not", "or", "shl", "shr", "xor"];
    let rest = input.strip_prefix(b".")?;
    let word = &rest[..rest.iter().take(5).position(|&byte| byte == b'.')?];
    WORDS.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word)).then_some(word.len() + 2)
}
