//! How each CPU's instructions are written. A CPU is one file here, and one arm in [`syntax_of`].

mod f8;
mod i8048;
mod i8080;
mod i8086;
mod mos6502;
mod operand;
mod set;
mod z80;

use ply8_isa::{Cpu, Decoded, FieldKind, Form};
use ply8_link::RelocationKind;

pub use self::i8080::Maker;
pub use self::operand::{Operand, Shape};
pub use self::set::{Candidate, InstructionSet, MAX_OPERANDS, Mnemonic, Register, Slot, Width};
use crate::dialects::Rival;
use crate::emitter::Emitter;
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::syntax::{Line, Names};
use crate::{Dialect, Result};

pub fn syntax_of(cpu: Cpu) -> &'static dyn OperandSyntax {
    match cpu {
        Cpu::Z80 => &z80::Z80,
        Cpu::Mos6502 => &mos6502::Mos6502,
        Cpu::F8 => &f8::F8,
        Cpu::I8048 => &i8048::I8048,
        Cpu::I8086 => &i8086::I8086,
    }
}

/// What sources for one CPU write, beyond the syntax in its table. A default adds nothing to the table.
pub trait OperandSyntax: Sync {
    /// What `processor` and the like may call it, in lower case.
    fn names(&self) -> &'static [&'static str];

    /// The dialect of a source that is given none.
    fn dialect(&self, text: &str) -> Dialect;

    /// Those that a source may turn out to be written in, if that one fails.
    fn other_dialects(&self) -> &'static [Dialect] {
        &[]
    }

    /// The other readings of a source that shows no dialect.
    fn rivals(&self) -> &'static [Rival] {
        &[]
    }

    /// Writes an instruction. The default looks the shapes of its operands up in the table.
    fn assemble(
        &self,
        emitter: &mut Emitter,
        eval: &mut Evaluator,
        mnemonic: Mnemonic,
        statement: &Statement,
    ) -> Result<()> {
        emitter.instruction(eval, mnemonic, statement).map(drop)
    }

    /// Whether the default `assemble` is to find this form.
    fn is_indexed(&self, _form: &Form) -> bool {
        true
    }

    /// Why a word in lower case is no instruction, if a relative of this CPU has it.
    fn refusal(&self, _word: &str) -> Option<String> {
        None
    }

    /// The shape of an operand that is more than one word.
    fn shape(&self, operand: Line, names: &Names) -> Shape;

    /// Each other spelling of a mnemonic, with the table's.
    fn other_mnemonics(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn other_registers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// A second way to write a form's operands, in the table's syntax.
    fn other_operands(&self, _mnemonic: &str, _operands: &str) -> Option<String> {
        None
    }

    /// Further whole spellings of a form, in the table's syntax.
    fn other_spellings(&self, _form: &Form) -> Vec<String> {
        Vec::new()
    }

    /// The number that a mnemonic stands for in an expression.
    fn opcode(&self, _mnemonic: &str, _forms: &[&'static Form]) -> Option<i64> {
        None
    }

    /// How many of `bytes`, which begin with no form, the CPU takes as one instruction.
    fn undefined_length(&self, _bytes: &[u8]) -> usize {
        1
    }

    /// Takes a suffix such as `.w` off a mnemonic.
    fn split_suffix<'a>(&self, word: &'a str) -> (&'a str, Option<Width>) {
        (word, None)
    }

    /// Whether `(1+2)` is just a number where the instruction cannot read memory.
    fn brackets_may_group(&self) -> bool {
        false
    }

    /// Whether `#1f` is a number.
    fn hash_is_hex(&self) -> bool {
        false
    }

    /// Whether the register may be left out, so that a symbol of its name can be meant.
    fn is_optional(&self, _register: Register) -> bool {
        false
    }

    fn relocation(&self, _form: &Form, field: FieldKind) -> RelocationKind {
        field.into()
    }

    /// The way out when a branch does not reach.
    fn far_branch_help(&self) -> &'static str {
        "branch on the opposite condition around a `jmp`"
    }

    fn disassembly_style(&self) -> DisassemblyStyle {
        DisassemblyStyle::USUAL
    }

    /// Source that gives this very encoding, from the texts of its operands. `None` if there is none.
    /// The flag says whether it jumps to a label.
    fn spell(&self, decoded: &Decoded, operands: &[String], _is_label: bool) -> Option<String> {
        Some(decoded.form.display(operands))
    }
}

/// What earlier lines have said about how instructions are read.
#[derive(Default)]
pub struct Modes {
    pub mnemonics: i8080::Mnemonics,
    pub banks: i8048::Banks,
    /// Whether a relative jump that does not reach becomes an absolute one.
    pub promotes_jumps: bool,
}

impl Modes {
    pub fn new(is_8080: bool) -> Modes {
        Modes { mnemonics: i8080::Mnemonics::new(is_8080), ..Modes::default() }
    }
}

/// The directives that the disassembler writes.
pub struct DisassemblyStyle {
    pub preamble: &'static str,
    /// The line that goes on at an address, for the first time or not.
    pub origin: fn(&str, bool) -> String,
    pub bytes: &'static str,
    pub equals: &'static str,
    pub hex: &'static str,
}

impl DisassemblyStyle {
    pub const USUAL: DisassemblyStyle = DisassemblyStyle {
        preamble: "",
        origin: |address, _| format!("org {address}"),
        bytes: "db",
        equals: "=",
        hex: "$",
    };
}
