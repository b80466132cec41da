//! pasmo's reading, but with ordinary unary minus.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, none_of, satisfy};
use nom::combinator::{not, recognize};
use nom::multi::many0_count;

use super::rules::*;
use crate::directives::Directive;
use crate::syntax::{Locality, quotes};
use crate::value::{Binary, Unary};

pub const RULES: Rules = Rules {
    name: "zilog",
    is_mark: |_| false,
    variants: &[],
    rivals: &[],
    directives: &[("dc", Directive::Contested)],
    lexer: LexerRules {
        name_bytes: name_bytes(b"@$.?"),
        has_block_comments: false,
        quoted,
        has_escaped_names: false,
        own_number: |_| None,
        unquote,
        leading_zero_radix: 10,
        margin: Margin::Either,
        separator: None,
        joins_lines: false,
        has_loose_names: false,
        has_dotted_operators: false,
        pairs: &[],
        indirect: b'(',
    },
    expressions: Expressions {
        own_operator: |_| None,
        has_word_operators: true,
        longest_string: 2,
        precedence,
        own_operators: &[],
        has_choice: true,
        reach,
        truth: -1,
        is_unsigned: true,
        ignores_hash: false,
        packs_high_first: false,
        here_is_item: false,
        has_loose_lists: false,
        has_dup: false,
    },
    symbols: SymbolRules {
        joins_locals: false,
        locality,
        // pasmo has no such locals, so its sources use `.name` and `@name` from anywhere.
        sees_lone_locals: true,
        outlive_pass: false,
        hold_strings: true,
        constants_end_locals: false,
        have_sizes: false,
        canonical: None,
        variable_sign: None,
        have_updates: false,
        alias_registers: false,
        labels_may_repeat: false,
        predefined: &[],
    },
    macros: MacroStyle::Intel,
    layout: Layout::Absolute,
    addressing: Addressing {
        forward: Forward::Nearest,
        wraps_zero_page: false,
        wraps_offsets: true,
        prefers_symbols: false,
        selects_banks: false,
    },
    gap_fill: 0,
    reserves_by_skipping: false,
    has_intel_mnemonics: false,
    include_extension: None,
};

fn locality(name: &str) -> Locality {
    if name.starts_with(['.', '@']) { Locality::Label } else { Locality::Scope }
}

fn precedence(operator: Binary) -> Option<u8> {
    use Binary::*;
    Some(match operator {
        Multiply | Divide | Remainder | ShiftLeft | ShiftRight => 10,
        Add | Subtract => 8,
        Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual => 7,
        BitAnd => 5,
        BitXor | BitOr => 4,
        And | Xor => 3,
        Or => 2,
        _ => return None,
    })
}

fn reach(operator: Unary, is_word: bool) -> u8 {
    match operator {
        Unary::Low | Unary::High if is_word => 1,
        Unary::Invert | Unary::Not => 6,
        // `-4/2` is the same either way, but division in this dialect has no sign.
        Unary::Negate => 9,
        _ => TIGHTEST,
    }
}

fn quoted(text: &str) -> Option<usize> {
    let piece = alt((recognize((char('\\'), none_of("\r\n"))), tag("\"\""), recognize(none_of("\"\r\n"))));
    let string = recognize((char('"'), many0_count(piece), char('"')));
    let escaped_quote = recognize((tag(r"'\''"), not(satisfy(|c| c == '\'' || c.is_alphanumeric()))));
    quotes::length(alt((string, escaped_quote, quotes::doubling('\''), tag("'''"))).parse(text))
}

/// Between single quotes a backslash is plain, unless the whole is one escape such as '\r'.
fn unquote(token: &[u8]) -> Vec<u8> {
    let has_escapes =
        matches!(token, [b'"', ..] | [_, b'\\', b'n' | b'r' | b't' | b'0' | b'\\' | b'\'' | b'"', _]);
    quotes::contents(token, has_escapes.then_some(quotes::c_escape))
}
