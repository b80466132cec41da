//! All that assemblers disagree on.

use super::{Dialect, Glance};
use crate::directives::Directive;
use crate::syntax::{Line, Locality};
use crate::value::{Binary, Unary};

/// The precedence of an operator that takes only the nearest operand.
pub const TIGHTEST: u8 = 20;

pub struct Rules {
    pub name: &'static str,
    /// Whether a line shows its source to be written for this dialect.
    pub is_mark: fn(&Glance) -> bool,
    /// Other modes of the same assembler, which a source may choose by their marks.
    pub variants: &'static [Dialect],
    /// Readings that are warned of even when the dialect is given.
    pub rivals: &'static [Rival],
    /// Spellings that add to the common ones, or override them.
    pub directives: &'static [(&'static str, Directive)],
    pub lexer: LexerRules,
    pub expressions: Expressions,
    pub symbols: SymbolRules,
    pub macros: MacroStyle,
    pub layout: Layout,
    pub addressing: Addressing,
    /// The byte in the gap that `org` leaves.
    pub gap_fill: u8,
    /// Whether `ds` without a fill leaves a gap, as `org` does, and writes nothing.
    pub reserves_by_skipping: bool,
    /// Whether the Z80 has Intel's and TDL's mnemonics too.
    pub has_intel_mnemonics: bool,
    /// What an included file's name gets if it has none.
    pub include_extension: Option<&'static str>,
}

/// Another assembler's reading of the same text.
pub struct Rival {
    pub assembler: &'static str,
    pub rules: &'static Rules,
    /// The one operator that is in doubt, if not all are.
    pub only: Option<Binary>,
}

/// How a line is cut into tokens, and its label found.
#[derive(Clone, Copy)]
pub struct LexerRules {
    /// For each byte, whether it continues a name; see [`name_bytes`].
    pub name_bytes: [bool; 256],
    /// `/* */`
    pub has_block_comments: bool,
    /// The length of the string or character that the text begins with, if it is closed.
    pub quoted: fn(&str) -> Option<usize>,
    /// Whether `$add` is the name `add`, so that a number after `$` must begin with a digit.
    pub has_escaped_names: bool,
    /// The value of a word that begins with a digit and is in none of the common notations.
    pub own_number: fn(&str) -> Option<u32>,
    /// The bytes that a quoted token stands for.
    pub unquote: fn(&[u8]) -> Vec<u8>,
    /// The radix of `010`.
    pub leading_zero_radix: u32,
    pub margin: Margin,
    /// What stands between two statements on a line.
    pub separator: Option<u8>,
    /// Whether a backslash at the end of a line joins the next one to it.
    pub joins_lines: bool,
    /// Whether `$FCB` and `1ST` may be names, and a register may have a prime.
    pub has_loose_names: bool,
    /// Whether `.or.` and its kin are operators, even inside a word.
    pub has_dotted_operators: bool,
    /// Tokens of two marks, beyond the common ones.
    pub pairs: &'static [[u8; 2]],
    /// The bracket of the 6502's indirect operands.
    pub indirect: u8,
}

/// What an operation's name is at the margin, without a colon.
#[derive(Clone, Copy, PartialEq)]
pub enum Margin {
    /// What follows it decides.
    Either,
    /// Likewise, but a word with a dot is always a directive.
    EitherUnlessDotted,
    /// Likewise, but a label whenever an operation follows.
    LabelBeforeOperation,
    /// A label, unless it has operands or ends a block.
    Label,
}

pub struct Expressions {
    /// The binary operator that a line begins with, and its tokens, where it differs from the common ones.
    pub own_operator: fn(&Line) -> Option<(Binary, usize)>,
    /// Whether `and`, `low` and the like are operators.
    pub has_word_operators: bool,
    /// The most bytes in a string that is a number.
    pub longest_string: usize,
    /// Higher numbers bind tighter. `None` for an operator that the dialect lacks.
    pub precedence: fn(Binary) -> Option<u8>,
    /// Spellings that have another meaning or precedence than the common ones.
    pub own_operators: &'static [(&'static str, Binary, u8)],
    /// `a ? b : c`
    pub has_choice: bool,
    /// The loosest binary operator that a unary one reaches over. The flag tells `low` from `<`.
    pub reach: fn(Unary, bool) -> u8,
    /// The value of a comparison that holds.
    pub truth: i64,
    /// Whether comparisons, division and right shifts take -1 as $FFFF.
    pub is_unsigned: bool,
    /// Whether `#` may stand before any value, and means nothing.
    pub ignores_hash: bool,
    /// Whether such a string's first byte is the highest, and not the lowest.
    pub packs_high_first: bool,
    /// Whether `$` in a data list is the item's address, and not the statement's.
    pub here_is_item: bool,
    /// Whether a list of words takes strings, and `[n]d`, and may be empty or end in a comma.
    pub has_loose_lists: bool,
    /// Whether a list takes `3 dup (1,2)` and `?`, and a list of words takes `"text"`.
    pub has_dup: bool,
}

pub struct SymbolRules {
    /// Whether `.name` is short for `label.name`, after the last label without a dot.
    pub joins_locals: bool,
    pub locality: fn(&str) -> Locality,
    /// Whether a local name that is defined only once is seen from anywhere.
    pub sees_lone_locals: bool,
    /// Whether symbols and macros outlive the pass that defined them. `ifnconst` guards rely on that.
    pub outlive_pass: bool,
    /// Whether `name equ "text"` stands for the text in a data list.
    pub hold_strings: bool,
    /// Whether a constant ends the range of local labels, as a label does.
    pub constants_end_locals: bool,
    /// Whether `.sizeof` knows a label's data.
    pub have_sizes: bool,
    /// What two spellings of one name have in common. `None` if they must be the same.
    pub canonical: Option<fn(&str) -> String>,
    /// The sign that defines a variable, and not a constant.
    pub variable_sign: Option<&'static str>,
    /// `count += 2` and `count++`
    pub have_updates: bool,
    /// Whether `name equ bc` names a register.
    pub alias_registers: bool,
    /// Whether a label may be defined again at the same address.
    pub labels_may_repeat: bool,
    /// The values of names that the source does not define, in lower case.
    pub predefined: &'static [(&'static str, i64)],
}

#[derive(Clone, Copy, PartialEq)]
pub enum MacroStyle {
    /// Named parameters, `&` to paste and `<x,y>` to group.
    Intel,
    /// Likewise, but on text and not on tokens, with `%value`, `?local` and `#name`. `end` ends only its own file.
    Zmac {
        /// Whether parameters are found inside longer words too.
        inside_words: bool,
    },
    /// Parameters are found between any marks, in strings too. Labels are local, and strings have functions.
    As,
    /// Named parameters, `{x,y}` to group, and functions on tokens.
    Ca65,
    /// `{1}`. Names ignore case, and `end` ends only its own file.
    Dasm,
    /// `%macro` and `%1`, with a preprocessor and statements of their own.
    Nasm,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// `org` moves the output, which starts at 0.
    Absolute,
    /// Likewise, and a RAM segment takes instructions and data for their size alone.
    AbsoluteWithDummies,
    /// Segments go where ld65 puts them, and `.org` moves only the labels.
    Ld65,
    /// Sections follow one another from the program's one origin.
    InOrder,
}

/// How an address becomes an operand.
pub struct Addressing {
    pub forward: Forward,
    /// Whether -1 to -255 are zero-page addresses.
    pub wraps_zero_page: bool,
    /// Whether $FF80 to $FFFF are negative index offsets.
    pub wraps_offsets: bool,
    /// Whether `asl a` means a symbol `a`, if there is one.
    pub prefers_symbols: bool,
    /// Whether an 8048 jump to the other bank gets a `sel mb`.
    pub selects_banks: bool,
}

/// The size of an address that is defined further down.
#[derive(Clone, Copy, PartialEq)]
pub enum Forward {
    Long,
    /// Short if it fits, starting from the long form.
    Shrinks,
    /// Likewise, but code in the zero page starts from the short form.
    Nearest,
}

/// Letters, digits, `_` and `marks`.
pub const fn name_bytes(marks: &[u8]) -> [bool; 256] {
    let (mut table, mut index) = ([false; 256], 0);
    while index < table.len() {
        table[index] = (index as u8).is_ascii_alphanumeric() || index as u8 == b'_';
        index += 1;
    }
    index = 0;
    while index < marks.len() {
        table[marks[index] as usize] = true;
        index += 1;
    }
    table
}
