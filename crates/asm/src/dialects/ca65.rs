//! ca65's reading, followed by ld65's layout.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;

use super::rules::*;
use super::zilog;
use crate::directives::Directive;
use crate::syntax::quotes;
use crate::value::{Binary, Unary};

pub const RULES: Rules = Rules {
    name: "ca65",
    is_mark: |line| line.word.starts_with('.') && line.is_any(&MARKS),
    directives: &[(".org", Directive::Phase)],
    words: Words {
        name_bytes: name_bytes(b"@$"),
        has_block_comments: true,
        quoted,
        has_escaped_names: false,
        own_number: |_| None,
        unquote: |token| quotes::contents(token, false),
        leading_zero_radix: 10,
        margin: Margin::EitherUnlessDotted,
    },
    expressions: Expressions {
        own_operator: |_| None,
        has_word_operators: true,
        longest_string: 2,
        precedence,
        reach: |operator, _| if operator == Unary::Not { 1 } else { TIGHTEST },
        truth: 1,
        is_unsigned: false,
        ignores_hash: false,
        packs_high_first: false,
        here_is_item: true,
        has_loose_lists: false,
    },
    symbols: SymbolRules {
        joins_locals: false,
        locality: zilog::locality,
        sees_lone_locals: false,
        outlive_pass: false,
        hold_strings: false,
        constants_end_locals: true,
        have_sizes: true,
    },
    macros: MacroStyle::Ca65,
    layout: Layout::Ld65,
    addressing: Addressing {
        forward: Forward::Long,
        wraps_zero_page: false,
        wraps_offsets: false,
        prefers_symbols: false,
    },
    gap_fill: 0,
};

const MARKS: [&str; 27] = [
    "addr", "asciiz", "bss", "code", "data", "define", "enum", "export", "exportzp", "feature", "global",
    "globalzp", "import", "importzp", "include", "macpack", "macro", "p02", "proc", "repeat", "res",
    "rodata", "scope", "segment", "setcpu", "struct", "zeropage",
];

fn precedence(operator: Binary) -> Option<u8> {
    use Binary::*;
    Some(match operator {
        Multiply | Divide | Remainder | ShiftLeft | ShiftRight | BitAnd | BitXor => 10,
        Add | Subtract | BitOr => 8,
        Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual => 7,
        And | Xor => 3,
        Or => 2,
        _ => return None,
    })
}

fn quoted(text: &str) -> Option<usize> {
    quotes::length(alt((quotes::plain('"'), tag("'''"), quotes::doubling('\''))).parse(text))
}
