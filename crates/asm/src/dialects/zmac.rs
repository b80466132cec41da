//! zmac's reading of Macro-80's sources, and its modes for MRAS and for Digital Research's assemblers.

use nom::Parser;
use nom::branch::alt;

use super::rules::*;
use super::{Dialect, Glance, dasm, zilog};
use crate::directives::Directive;
use crate::emitter::Unit;
use crate::evaluator::{Assignment, Linkage};
use crate::preprocessor::{Inclusion, Test};
use crate::syntax::{Locality, digits, dotted_operator, quotes};
use crate::value::Binary;

pub const RULES: Rules = Rules {
    name: "zmac",
    is_mark,
    variants: &[Dialect::Mras, Dialect::Dri],
    rivals: &[MRAS_SHIFT],
    directives: DIRECTIVES,
    lexer: LexerRules {
        quoted: |text| quotes::length(alt((quotes::doubling('"'), quotes::doubling('\''))).parse(text)),
        unquote: |token| quotes::contents(token, None),
        margin: Margin::LabelBeforeOperation,
        separator: Some(b'\\'),
        has_loose_names: true,
        ..zilog::RULES.lexer
    },
    expressions: Expressions {
        precedence,
        reach: |_, _| TIGHTEST,
        truth: 1,
        is_unsigned: false,
        here_is_item: true,
        ..zilog::RULES.expressions
    },
    symbols: SymbolRules {
        locality: |_| Locality::Scope,
        hold_strings: false,
        canonical: Some(str::to_ascii_lowercase),
        variable_sign: Some("="),
        have_updates: true,
        alias_registers: true,
        predefined: PREDEFINED,
        ..zilog::RULES.symbols
    },
    macros: MacroStyle::Zmac { inside_words: false },
    addressing: Addressing { wraps_offsets: false, ..zilog::RULES.addressing },
    reserves_by_skipping: true,
    has_intel_mnemonics: true,
    include_extension: Some("asm"),
    ..zilog::RULES
};

/// `zmac --mras`
pub const MRAS: Rules = Rules {
    name: "mras",
    is_mark: is_mras_mark,
    variants: &[],
    rivals: &[],
    lexer: LexerRules { has_dotted_operators: true, ..RULES.lexer },
    expressions: MRAS_EXPRESSIONS,
    symbols: SymbolRules {
        locality: |name| if name.contains('?') { Locality::Subroutine } else { Locality::Scope },
        ..RULES.symbols
    },
    macros: MacroStyle::Zmac { inside_words: true },
    ..RULES
};

/// `zmac --dri`
pub const DRI: Rules = Rules {
    name: "dri",
    is_mark: |line| line.code.contains(['!', '$']),
    variants: &[],
    lexer: LexerRules { separator: Some(b'!'), ..RULES.lexer },
    symbols: SymbolRules {
        canonical: Some(|name| {
            name.char_indices()
                .filter(|&(at, c)| c != '$' || at == 0)
                .map(|(_, c)| c.to_ascii_lowercase())
                .collect()
        }),
        ..RULES.symbols
    },
    ..RULES
};

/// From left to right, but for the operators that MRAS itself lacks.
const MRAS_EXPRESSIONS: Expressions = Expressions {
    precedence: |operator| match operator {
        Binary::And | Binary::Or => precedence(operator),
        _ => precedence(operator).map(|_| 10),
    },
    own_operators: &[
        ("!", Binary::BitOr, 10),
        ("<", Binary::Shift, 10),
        ("=", Binary::Equal, 6),
        ("==", Binary::Equal, 6),
        ("and", Binary::BitAnd, 5),
        ("xor", Binary::BitXor, 4),
        ("or", Binary::BitOr, 3),
    ],
    reach: |_, _| TIGHTEST,
    truth: -1,
    is_unsigned: false,
    here_is_item: true,
    ..zilog::RULES.expressions
};

/// Nothing else marks many of the sources in which `<` is a shift.
pub const MRAS_SHIFT: Rival = Rival {
    assembler: "MRAS",
    rules: &Rules { expressions: MRAS_EXPRESSIONS, ..zilog::RULES },
    only: Some(Binary::Less),
};

/// What zmac's `-P` sets, and the codes of the 8080's registers, from which macros build opcodes.
#[rustfmt::skip]
const PREDEFINED: &[(&str, i64)] = &[
    ("@@0", 0), ("@@1", 0), ("@@2", 0), ("@@3", 0), ("@@4", 0), ("@@5", 0), ("@@6", 0), ("@@7", 0), ("@@8", 0), ("@@9", 0),
    ("b", 0), ("c", 1), ("d", 2), ("e", 3), ("h", 4), ("l", 5), ("m", 6), ("a", 7), ("sp", 6), ("psw", 6),
];

const DIRECTIVES: &[(&str, Directive)] = &[
    ("dc bytes", Directive::TextOrRun),
    ("def3 d3", Directive::Data(Unit::Triple)),
    ("defd dword", Directive::Data(Unit::Long)),
    ("block rmem", Directive::Space(Unit::Byte)),
    ("pfix", Directive::Prefix(0xdd)),
    ("pfiy", Directive::Prefix(0xfd)),
    ("aset", Directive::Assign(Assignment::Variable)),
    ("min", Directive::Assign(Assignment::Least)),
    ("max", Directive::Assign(Assignment::Greatest)),
    ("ext", Directive::Link(Linkage::Import, false)),
    ("entry", Directive::Link(Linkage::Export, false)),
    ("aseg cseg dseg common", Directive::RelocatableSegment),
    ("cond ift", Directive::If(Test::True)),
    ("ife iff", Directive::If(Test::Zero)),
    ("if1 if2", Directive::If(Test::Always(true))),
    ("ifeq", Directive::If(Test::Compare(Binary::Equal))),
    ("ifne", Directive::If(Test::Compare(Binary::NotEqual))),
    ("iflt", Directive::If(Test::Compare(Binary::Less))),
    ("ifgt", Directive::If(Test::Compare(Binary::Greater))),
    ("ifb", Directive::If(Test::Blank(true))),
    ("ifnb", Directive::If(Test::Blank(false))),
    ("ifidn", Directive::If(Test::Identical(true))),
    ("ifdif", Directive::If(Test::Identical(false))),
    ("endc", Directive::EndIf),
    ("read", Directive::Include(Inclusion::Plain)),
    ("import", Directive::Include(Inclusion::Once)),
    ("maclib", Directive::Include(Inclusion::Library)),
    ("comment", Directive::Comment),
    ("printx", Directive::PrintDelimited),
    (".8080 .z180", Directive::Processor),
    ("jrpromote", Directive::PromoteJumps),
    ("rsym wsym .radix .request", Directive::Unsupported),
    (
        "jperror sett tstate setocf name pragma space .space elist flist glist mlist lall sall xall",
        Directive::Ignored,
    ),
    (".xlist .lfcond .sfcond .tfcond .cref .xcref", Directive::Ignored),
];

fn is_mark(line: &Glance) -> bool {
    let is_own =
        |&(names, _): &(&str, _)| names.split(' ').any(|name| line.operates(&[name.trim_start_matches('.')]));
    let is_dollar_label =
        line.first.strip_prefix('$').is_some_and(|name| digits(name, 16).is_none() || !line.is_indented());
    DIRECTIVES.iter().any(is_own)
        || line
            .operates(&["z80", "mov", "mvi", "lxi", "lda", "sta", "lhld", "shld", "inx", "jmp", "xra", "ora"])
        || (line.operates(&["macro"]) && line.code.contains(['#', '?']))
        || is_dollar_label
        || line.code.contains("@@")
}

fn is_mras_mark(line: &Glance) -> bool {
    let code = line.code.as_bytes();
    let is_binary_or =
        |three: &[u8]| three[1] == b'!' && three[0].is_ascii_alphanumeric() && three[2].is_ascii_digit();
    mras_command(line.code).is_some()
        || (0..code.len()).any(|at| dotted_operator(&code[at..]).is_some())
        || code.windows(3).any(is_binary_or)
}

/// MRAS's commands begin with a star at the margin, as other assemblers' comments do.
pub fn mras_command(line: &str) -> Option<Directive> {
    let mut words = line.strip_prefix('*')?.split([' ', '\t']);
    let command = words.next()?.to_ascii_lowercase();
    match (command.as_str(), words.filter(|word| !word.is_empty()).count()) {
        ("get" | "include", 1) => Some(Directive::Include(Inclusion::Plain)),
        ("list", 1) => Some(Directive::Ignored),
        ("mod", 0) => Some(Directive::Subroutine),
        ("search" | "radix", 1) => Some(Directive::Unsupported),
        _ => None,
    }
}

/// C's, as in dasm.
fn precedence(operator: Binary) -> Option<u8> {
    (dasm::RULES.expressions.precedence)(operator).filter(|_| operator != Binary::Guard)
}
