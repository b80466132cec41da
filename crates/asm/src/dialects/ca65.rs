//! ca65's reading, followed by ld65's layout.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;

use super::rules::*;
use super::{dasm, zilog};
use crate::directives::Directive;
use crate::syntax::{Locality, quotes};
use crate::value::{Binary, Unary};

pub const RULES: Rules = Rules {
    name: "ca65",
    is_mark: |line| line.word.starts_with('.') && line.is_any(&MARKS),
    directives: &[(".org", Directive::Phase), (".null", Directive::StandardSegment)],
    lexer: LexerRules {
        name_bytes: name_bytes(b"@$?"),
        has_block_comments: true,
        quoted,
        unquote: |token| quotes::contents(token, None),
        margin: Margin::EitherUnlessDotted,
        joins_lines: true,
        ..zilog::RULES.lexer
    },
    expressions: Expressions {
        precedence,
        has_choice: false,
        reach: |operator, _| if operator == Unary::Not { 1 } else { TIGHTEST },
        truth: 1,
        is_unsigned: false,
        here_is_item: true,
        ..zilog::RULES.expressions
    },
    symbols: SymbolRules {
        locality: |name| if name.starts_with(['.', '@', '?']) { Locality::Label } else { Locality::Scope },
        sees_lone_locals: false,
        hold_strings: false,
        constants_end_locals: true,
        have_sizes: true,
        // As ca65 2.19 has them for the NMOS 6502.
        predefined: &[(".cpu", 2), (".version", 0x320), (".asize", 8), (".isize", 8)],
        ..zilog::RULES.symbols
    },
    macros: MacroStyle::Ca65,
    layout: Layout::Ld65,
    addressing: Addressing { forward: Forward::Long, wraps_offsets: false, ..zilog::RULES.addressing },
    ..zilog::RULES
};

/// Changes `lexer` as a `.feature` asks, and tells whether it is one that does.
pub fn set_feature(lexer: &mut LexerRules, feature: &str, is_on: bool) -> bool {
    let source = match feature {
        "bracket_as_indirect" => {
            lexer.indirect = if is_on { b'[' } else { RULES.lexer.indirect };
            return true;
        }
        "string_escapes" | "missing_char_term" if !is_on => &RULES.lexer,
        "string_escapes" => &WITH_ESCAPES,
        "missing_char_term" => &dasm::RULES.lexer,
        _ => return false,
    };
    (lexer.quoted, lexer.unquote) = (source.quoted, source.unquote);
    true
}

const WITH_ESCAPES: LexerRules = LexerRules {
    quoted: quotes::length_with_escapes,
    unquote: |token| quotes::contents(token, Some(quotes::c_escape)),
    ..RULES.lexer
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
