//! nasm's reading of words and expressions. Its statements are in `assembler/nasm`, and its `%` directives
//! in `preprocessor/nasm`.

use nom::Parser;
use nom::branch::alt;
use nom::character::complete::{char, none_of};
use nom::combinator::recognize;
use nom::multi::many0_count;

use super::rules::*;
use super::zilog;
use crate::syntax::{Kind, Line, Locality, digits, quotes};
use crate::value::Binary;

pub const RULES: Rules = Rules {
    name: "nasm",
    lexer: LexerRules {
        name_bytes: name_bytes(b"$@.?"),
        quoted,
        has_escaped_names: true,
        own_number,
        unquote,
        ..zilog::RULES.lexer
    },
    expressions: Expressions {
        own_operator,
        precedence,
        reach: |_, _| TIGHTEST,
        has_word_operators: false,
        has_choice: true,
        truth: 1,
        is_unsigned: false,
        longest_string: 8,
        ..zilog::RULES.expressions
    },
    symbols: SymbolRules {
        locality: |_| Locality::Scope,
        joins_locals: true,
        sees_lone_locals: false,
        hold_strings: false,
        ..zilog::RULES.symbols
    },
    macros: MacroStyle::Nasm,
    layout: Layout::InOrder,
    ..zilog::RULES
};

/// Each letter for a radix may follow the digits or a leading 0.
fn own_number(text: &str) -> Option<u32> {
    let radix = |letter: u8| match letter.to_ascii_lowercase() {
        b'h' | b'x' => Some(16),
        b'd' | b't' => Some(10),
        b'o' | b'q' => Some(8),
        b'b' | b'y' => Some(2),
        _ => None,
    };
    match *text.as_bytes() {
        [b'0', first, .., last] if radix(first) > radix(last) => digits(&text[2..], radix(first)?),
        [.., last] => digits(&text[..text.len() - 1], radix(last)?),
        [] => None,
    }
}

/// A doubled sign, or a third `>`, makes an operator signed.
fn own_operator(line: &Line) -> Option<(Binary, usize)> {
    let next = if line.touches_next(0) { line.peek_at(1) } else { Kind::End };
    Some(match (line.peek(), next) {
        (Kind::Mark(b'/'), Kind::Mark(b'/')) => (Binary::Divide, 2),
        (Kind::Mark(b'/'), _) => (Binary::UnsignedDivide, 1),
        (Kind::Mark(b'%'), Kind::Mark(b'%')) => (Binary::Remainder, 2),
        (Kind::Mark(b'%'), _) => (Binary::UnsignedRemainder, 1),
        (Kind::Pair(b'>', b'>'), Kind::Mark(b'>')) => (Binary::ShiftRight, 2),
        (Kind::Pair(b'>', b'>'), _) => (Binary::UnsignedShiftRight, 1),
        (Kind::Pair(b'<', b'<'), Kind::Mark(b'<')) => (Binary::ShiftLeft, 2),
        (Kind::Mark(b'^'), Kind::Mark(b'^')) => (Binary::Xor, 2),
        _ => return None,
    })
}

fn precedence(operator: Binary) -> Option<u8> {
    use Binary::*;
    Some(match operator {
        Multiply | Divide | Remainder | UnsignedDivide | UnsignedRemainder => 10,
        Add | Subtract => 9,
        ShiftLeft | ShiftRight | UnsignedShiftRight => 8,
        BitAnd => 7,
        BitXor => 6,
        BitOr => 5,
        Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual => 4,
        And => 3,
        Xor => 2,
        Or => 1,
        _ => return None,
    })
}

fn quoted(text: &str) -> Option<usize> {
    let piece = alt((recognize((char('\\'), none_of("\r\n"))), recognize(none_of("`\r\n"))));
    let with_escapes = recognize((char('`'), many0_count(piece), char('`')));
    quotes::length(alt((quotes::plain('"'), quotes::plain('\''), with_escapes)).parse(text))
}

/// Only a string in back quotes has escapes. They are C's, and `\e`.
fn unquote(token: &[u8]) -> Vec<u8> {
    let mut body = &token[1..token.len() - 1];
    let mut bytes = Vec::with_capacity(body.len());
    while let [first, rest @ ..] = body {
        body = match (token[0], first, rest) {
            (b'`', b'\\', [letter @ (b'u' | b'U'), digits @ ..]) => {
                let (code, rest) = quotes::code(digits, 16, if *letter == b'u' { 4 } else { 8 });
                let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
                bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                rest
            }
            (b'`', b'\\', [letter, after @ ..]) => {
                let (byte, rest) = match letter {
                    b'b' => (8, after),
                    b'v' => (11, after),
                    b'f' => (12, after),
                    b'e' => (27, after),
                    _ => quotes::c_escape(rest),
                };
                bytes.push(byte);
                rest
            }
            _ => {
                bytes.push(*first);
                rest
            }
        };
    }
    bytes
}
