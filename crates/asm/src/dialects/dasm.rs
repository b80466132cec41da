//! dasm's reading.

use nom::Parser;
use nom::branch::alt;
use nom::character::complete::{char, none_of, satisfy};
use nom::combinator::{not, opt, recognize};

use super::rules::*;
use super::{Glance, zilog};
use crate::directives::Directive;
use crate::emitter::Unit;
use crate::evaluator::Assignment;
use crate::syntax::{Locality, quotes};
use crate::value::Binary;

pub const RULES: Rules = Rules {
    name: "dasm",
    is_mark,
    directives: &[
        ("dc.z dc.d byte.b", Directive::Data(Unit::Byte)),
        ("dc.e dc.a word.w", Directive::Data(Unit::Word)),
        ("ds.z ds.d", Directive::Space(Unit::Byte)),
        ("ds.e ds.a", Directive::Space(Unit::Word)),
        ("ds.s", Directive::Space(Unit::SwappedWord)),
        ("dv dv.b", Directive::MappedData(Unit::Byte)),
        ("dv.w", Directive::MappedData(Unit::Word)),
        ("dv.l", Directive::MappedData(Unit::Long)),
        ("setstr", Directive::Assign(Assignment::Text)),
    ],
    lexer: LexerRules {
        name_bytes: name_bytes(b"@$."),
        has_block_comments: true,
        quoted,
        unquote,
        leading_zero_radix: 8,
        margin: Margin::Label,
        ..zilog::RULES.lexer
    },
    expressions: Expressions {
        longest_string: usize::MAX,
        precedence,
        has_choice: false,
        reach: |_, _| TIGHTEST,
        truth: 1,
        is_unsigned: false,
        ignores_hash: true,
        packs_high_first: true,
        has_loose_lists: true,
        ..zilog::RULES.expressions
    },
    symbols: SymbolRules {
        locality,
        sees_lone_locals: false,
        outlive_pass: true,
        labels_may_repeat: true,
        ..zilog::RULES.symbols
    },
    macros: MacroStyle::Dasm,
    layout: Layout::AbsoluteWithDummies,
    addressing: Addressing {
        forward: Forward::Shrinks,
        wraps_zero_page: true,
        wraps_offsets: false,
        prefers_symbols: true,
        selects_banks: false,
    },
    gap_fill: 0xff,
    ..zilog::RULES
};

fn is_mark(line: &Glance) -> bool {
    line.is_any(&["processor"]) || (line.is_indented() && line.is_any(&["seg", "seg.u", "subroutine", "mac"]))
}

fn locality(name: &str) -> Locality {
    match name.as_bytes() {
        [b'.', ..] => Locality::Subroutine,
        [b'@', ..] | [.., b'$'] => Locality::Label,
        _ => Locality::Scope,
    }
}

fn precedence(operator: Binary) -> Option<u8> {
    use Binary::*;
    Some(match operator {
        Multiply | Divide | Remainder => 10,
        Add | Subtract => 9,
        ShiftLeft | ShiftRight => 8,
        Less | LessOrEqual | Greater | GreaterOrEqual => 7,
        Equal | NotEqual => 6,
        BitAnd => 5,
        BitXor => 4,
        BitOr => 3,
        And | Xor => 2,
        Or => 1,
        Guard => 0,
        _ => return None,
    })
}

fn quoted(text: &str) -> Option<usize> {
    let character =
        recognize((char('\''), none_of("\r\n"), not(satisfy(char::is_alphanumeric)), opt(char('\''))));
    quotes::length(alt((quotes::plain('"'), character, quotes::doubling('\''))).parse(text))
}

/// A character needs no closing quote.
fn unquote(token: &[u8]) -> Vec<u8> {
    let is_open = token.len() == 2 && token[0] == b'\'' || token.last() != token.first();
    if is_open { token[1..].to_vec() } else { quotes::contents(token, None) }
}
