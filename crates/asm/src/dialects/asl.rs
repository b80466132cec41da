//! The reading of Alfred Arnold's AS (`asl`), followed by `p2bin -l 0`.

use super::rules::*;
use super::{Glance, zilog};
use crate::directives::Directive;
use crate::emitter::Unit;
use crate::evaluator::Assignment;
use crate::preprocessor::Test;
use crate::syntax::{Locality, quotes};
use crate::value::{Binary, Unary};

pub const RULES: Rules = Rules {
    name: "as",
    is_mark,
    directives: DIRECTIVES,
    lexer: LexerRules {
        name_bytes: name_bytes(b"@$."),
        quoted: quotes::length_with_escapes,
        unquote: |token| quotes::contents(token, Some(escape)),
        margin: Margin::Label,
        joins_lines: true,
        pairs: &[*b"~~", *b"!!", *b"><"],
        ..zilog::RULES.lexer
    },
    expressions: Expressions {
        precedence,
        own_operators: &[
            ("><", Binary::Mirror, 14),
            ("!", Binary::BitXor, 11),
            ("^", Binary::Power, 10),
            ("#", Binary::Remainder, 9),
            ("!!", Binary::Xor, 3),
        ],
        has_choice: false,
        reach: |operator, _| if operator == Unary::Negate { 9 } else { TIGHTEST },
        truth: 1,
        is_unsigned: false,
        packs_high_first: true,
        longest_string: 4,
        has_dup: true,
        ..zilog::RULES.expressions
    },
    symbols: SymbolRules {
        locality: |name| {
            if name.starts_with('.') || name.starts_with("$$") { Locality::Label } else { Locality::Scope }
        },
        sees_lone_locals: false,
        constants_end_locals: true,
        canonical: Some(str::to_ascii_lowercase),
        variable_sign: Some(":="),
        alias_registers: true,
        // Only the last pass counts here, and sources ask for the first to print or to declare something once.
        predefined: &[
            ("true", 1),
            ("false", 0),
            ("mompass", 1),
            ("casesensitive", 0),
            ("version", 0x142f),
            ("momcpu", 0x8048),
        ],
        ..zilog::RULES.symbols
    },
    macros: MacroStyle::As,
    addressing: Addressing { wraps_offsets: false, selects_banks: true, ..zilog::RULES.addressing },
    reserves_by_skipping: true,
    include_extension: Some("inc"),
    ..zilog::RULES
};

const DIRECTIVES: &[(&str, Directive)] = &[
    ("dw defw", Directive::Data(Unit::LowFirstWord)),
    ("dd", Directive::Data(Unit::LowFirstLong)),
    ("rorg", Directive::Skip),
    ("segment", Directive::AddressSpace),
    ("assume", Directive::AssumeBank),
    ("label reg port", Directive::Assign(Assignment::Constant)),
    ("eval", Directive::Assign(Assignment::Variable)),
    ("enum", Directive::Enumerate { restarts: true }),
    ("nextenum", Directive::Enumerate { restarts: false }),
    ("function", Directive::Function),
    ("section", Directive::Scope),
    ("endsection", Directive::EndSection),
    ("public", Directive::Publish { is_qualified: false }),
    ("global", Directive::Publish { is_qualified: true }),
    ("charset", Directive::CharacterSet),
    ("codepage", Directive::CodePage),
    ("save", Directive::PushCharacterMap),
    ("restore", Directive::PopCharacterMap),
    ("ifb", Directive::If(Test::Blank(true))),
    ("ifnb", Directive::If(Test::Blank(false))),
    ("ifused", Directive::If(Test::Used(true))),
    ("ifnused", Directive::If(Test::Used(false))),
    ("ifexist", Directive::If(Test::FileExists(true))),
    ("ifnexist", Directive::If(Test::FileExists(false))),
    ("switch", Directive::If(Test::Switch)),
    ("case", Directive::Case),
    ("elsecase", Directive::Else),
    ("endcase", Directive::EndIf),
    ("while", Directive::While),
    ("binclude", Directive::IncludeBinary),
    ("message", Directive::Print),
    ("fatal", Directive::Error),
    (
        "struct struc union pushv popv shift irpn radix outradix enumconf intsyntax read dn dq dt",
        Directive::Unsupported,
    ),
    (
        "listing macexp macexp_dft macexp_ovr newpage prtinit prtexit shared forward nestmax",
        Directive::Ignored,
    ),
];

/// The functions of AS's `bitfuncs.inc`, for a source that includes it where AS is not installed.
pub const BIT_FUNCTIONS: &str = "\
lo function v,v&0ffh
hi function v,lo(v>>8)
loword function v,v&0ffffh
hiword function v,loword(v>>16)
getbit function v,at,v>>at&1
odd function v,getbit(v,0)
even function v,1-odd(v)
mask function at,count,(2^count-1)<<at
invmask function at,count,-1-mask(at,count)
cutout function v,at,count,mask(at,count)&v
";

fn is_mark(line: &Glance) -> bool {
    line.operates(&[
        "cpu",
        "endsection",
        "charset",
        "codepage",
        "macexp",
        "listing",
        "binclude",
        "function",
        "endcase",
    ])
}

fn precedence(operator: Binary) -> Option<u8> {
    use Binary::*;
    Some(match operator {
        ShiftLeft | ShiftRight => 15,
        BitAnd => 13,
        BitOr => 12,
        BitXor => 11,
        Multiply | Divide | Remainder => 9,
        Add | Subtract => 8,
        And => 5,
        Or => 4,
        Xor => 3,
        Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual => 2,
        _ => return None,
    })
}

fn escape(text: &[u8]) -> (u8, &[u8]) {
    let as_byte = |(value, rest)| (value as u8, rest);
    let byte = match text[0].to_ascii_lowercase() {
        b'0' => return as_byte(quotes::code(text, 8, 4)),
        b'1'..=b'9' => return as_byte(quotes::code(text, 10, 3)),
        b'x' => return as_byte(quotes::code(&text[1..], 16, 2)),
        b'b' => 8,
        b'e' => 27,
        b'h' => b'\'',
        b'i' => b'"',
        letter @ (b'a' | b'n' | b'r' | b't') => quotes::c_escape(&[letter]).0,
        _ => text[0],
    };
    (byte, &text[1..])
}
