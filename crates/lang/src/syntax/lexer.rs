//! Cuts text into tokens, and reads the values of literals.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while_m_n, take_while1};
use nom::character::complete::{anychar, char, multispace0, one_of, satisfy};
use nom::combinator::{consumed, not, opt, recognize};
use nom::sequence::preceded;
use nom::{IResult, Parser};
use ply8_source::{Diagnostic, FileId, Span, is_line_end, without_padding};

use super::ast::{Letter, Text};
use super::tree::Kind;
use crate::types::Int;
use crate::{advice, limits};

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    pub in_first_column: bool,
}

/// `param`, `device`, `export` and `type` are keywords only at the start of an item.
pub const KEYWORDS: [&str; 23] = [
    "as", "break", "const", "continue", "else", "enum", "extern", "false", "fn", "for", "if", "in", "let",
    "loop", "match", "mut", "pub", "return", "struct", "true", "use", "var", "while",
];

/// Each comes before those that it begins with.
const LONG_SYMBOLS: [&str; 23] = [
    "<<=", ">>=", "..=", "<<", ">>", "..", "::", "->", "=>", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=",
];

type Lexed<'a, T> = IResult<&'a str, T, ()>;

/// What a token is, or what is wrong with it.
type Reading = Result<Kind, Diagnostic>;

/// Together the tokens spell the whole text.
pub fn tokenise<'a>(file: FileId, text: &'a str, errors: &mut Vec<Diagnostic>) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut add = |kind, range: std::ops::Range<usize>| {
        let in_first_column = range.start == 0 || text[..range.start].ends_with(is_line_end);
        tokens.push(Token {
            kind,
            text: &text[range.clone()],
            span: Span::new(file, range),
            in_first_column,
        });
    };
    let (mut start, end) = (0, without_padding(text).len());
    while let Ok((_, (written, reading))) = consumed(alt((trivia, token))).parse(&text[start..end]) {
        let kind = reading.unwrap_or_else(|error| {
            let first_line = written.split(is_line_end).next().unwrap_or(written);
            errors.push(error.at(Span::new(file, start..start + first_line.len())));
            Kind::Faulty
        });
        add(kind, start..start + written.len());
        start += written.len();
        // After a zero byte, nothing is likely to be text.
        if errors.len() > limits::DIAGNOSTICS || written == "\0" {
            break;
        }
    }
    if start < text.len() {
        add(Kind::Padding, start..text.len());
    }
    tokens
}

/// What the parser sees: no trivia, and a last token of [`Kind::End`].
pub fn significant<'a>(file: FileId, all: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut tokens: Vec<Token> = all.iter().filter(|token| !token.kind.is_trivia()).copied().collect();
    let end = tokens.last().map_or(0, |token| token.span.end as usize);
    tokens.push(Token { kind: Kind::End, text: "", span: Span::new(file, end..end), in_first_column: true });
    tokens
}

fn trivia(input: &str) -> Lexed<'_, Reading> {
    let blank = take_while1(|c: char| c.is_whitespace() || c == '\u{feff}');
    let comment = alt((preceded(tag("//"), take_till(is_line_end)), block_comment));
    alt((blank.map(|_| Ok(Kind::Whitespace)), comment.map(|_| Ok(Kind::Comment)))).parse(input)
}

fn block_comment(input: &str) -> Lexed<'_, &str> {
    let (mut rest, opener) = tag("/*")(input)?;
    let mut depth = 1;
    while depth > 0 {
        let change;
        (rest, change) =
            alt((tag("/*").map(|_| 1), tag("*/").map(|_| -1), anychar.map(|_| 0))).parse(rest)?;
        depth += change;
    }
    Ok((rest, opener))
}

fn token(input: &str) -> Lexed<'_, Reading> {
    let open_comment = (tag("/*"), nom::combinator::rest).map(|_| {
        Err(Diagnostic::error("this comment is never closed").help("comments nest: each `/*` needs a `*/`"))
    });
    let label = (char('\''), word, not(char('\''))).map(|_| Ok(Kind::Label));
    let word = word.map(|word| match word {
        _ if word.starts_with(|c: char| c.is_ascii_digit()) => number(word).map(|_| Kind::Number),
        _ if KEYWORDS.contains(&word) => Ok(Kind::Keyword),
        _ => Ok(Kind::Name),
    });
    let stray = anychar.map(|c| {
        let error = Diagnostic::error(format!("`{}` is not part of Ply", c.escape_debug()));
        Err(match c {
            '\0' => error.note("the file is not text, or is UTF-16 without a byte-order mark"),
            '?' => error.help(advice::CHOICE),
            '~' => error.help("`!` inverts the bits of an integer"),
            '$' => error.help("a hexadecimal number is written as in `0x2A`"),
            _ if c.is_ascii() => error,
            _ => error.note("outside comments and strings, only ASCII is"),
        })
    });
    let quoted = quoted.map(|reading| reading.map(|(kind, _)| kind));
    alt((open_comment, label, quoted, word, symbol.map(|_| Ok(Kind::Symbol)), stray)).parse(input)
}

fn word(input: &str) -> Lexed<'_, &str> {
    take_while1(|c: char| c.is_ascii_alphanumeric() || c == '_')(input)
}

fn symbol(input: &str) -> Lexed<'_, &str> {
    match LONG_SYMBOLS.into_iter().find(|symbol| input.starts_with(symbol)) {
        Some(symbol) => tag(symbol)(input),
        None => recognize(one_of("+-*/%&|^!<>=.,;:#()[]{}")).parse(input),
    }
}

pub fn number(word: &str) -> Result<(u32, Option<Int>), Diagnostic> {
    let suffix = Int::ALL.into_iter().find(|int| word.ends_with(int.name()));
    let body = &word[..word.len() - suffix.map_or(0, |int| int.name().len())];
    let (radix, digits) = match body.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, body),
    };
    match u32::from_str_radix(&digits.replace('_', ""), radix) {
        Ok(value) => Ok((value, suffix)),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err(Diagnostic::error("this number is too large").note(format!("the largest is {}", u32::MAX)))
        }
        Err(_) => Err(Diagnostic::error("this is not a number")
            .help("numbers are written as `42`, `0x2A`, `0b101010` or `42u16`")),
    }
}

/// The value of a token of [`Kind::Char`] or [`Kind::String`].
pub fn text(token: &str) -> Option<Text> {
    Some(quoted(token).ok()?.1.ok()?.1)
}

fn quoted(input: &str) -> Lexed<'_, Result<(Kind, Text), Diagnostic>> {
    let (mut rest, (prefix, quote)) = (opt(char('b')), one_of("'\"")).parse(input)?;
    let mut text = Text { letters: Vec::new(), ascii: prefix.is_some() };
    let mut fault = None;
    loop {
        if let (after, Some(_)) = opt(char(quote)).parse(rest)? {
            rest = after;
            break;
        } else if let (after, Some(_)) = opt((char('\\'), satisfy(is_line_end), multispace0)).parse(rest)? {
            rest = after;
        } else if let (after, Some(letter)) = opt(letter).parse(rest)? {
            rest = after;
            match letter {
                Ok(letter) => text.letters.push(letter),
                Err(error) => fault = fault.or(Some(error)),
            }
        } else {
            let error = Diagnostic::error(format!("the closing `{quote}` is missing from this line"));
            return Ok((rest, Err(error)));
        }
    }
    let reading = match (fault, quote) {
        (Some(error), _) => Err(error),
        (None, '"') => Ok((Kind::String, text)),
        (None, _) if text.letters.len() == 1 => Ok((Kind::Char, text)),
        (None, _) => Err(Diagnostic::error("single quotes hold exactly one character")
            .help("a string is written in double quotes")),
    };
    Ok((rest, reading))
}

fn letter(input: &str) -> Lexed<'_, Result<Letter, Diagnostic>> {
    let hex = preceded(char('x'), take_while_m_n(2, 2, |c: char| c.is_ascii_hexdigit()))
        .map_opt(|digits| u8::from_str_radix(digits, 16).ok().map(|byte| Ok(Letter::Raw(byte))));
    let named = satisfy(|c| !is_line_end(c)).map(|c| match c {
        'n' => Ok(Letter::Char('\n')),
        'r' => Ok(Letter::Char('\r')),
        't' => Ok(Letter::Char('\t')),
        '\\' | '\'' | '"' => Ok(Letter::Char(c)),
        '0' => Ok(Letter::Raw(0)),
        _ => Err(Diagnostic::error(format!("`\\{c}` is not an escape"))
            .help(r#"the escapes are \n \r \t \\ \' \" \0, and \x with two hexadecimal digits"#)),
    });
    let escape = preceded(char('\\'), alt((hex, named)));
    let plain = satisfy(|c| !is_line_end(c)).map(|c| match c {
        char::REPLACEMENT_CHARACTER => Err(Diagnostic::error("this text holds a byte that is not UTF-8")
            .help(r"save the file as UTF-8, or write the byte as \x with two hexadecimal digits")),
        _ => Ok(Letter::Char(c)),
    });
    alt((escape, plain)).parse(input)
}
