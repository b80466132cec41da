//! How each CPU's instructions are written. A CPU is one file here, and one arm in [`syntax_of`].

mod f8;
mod i8048;
mod i8086;
mod mos6502;
mod operand;
mod set;
mod z80;

use ply8_isa::{Cpu, Decoded, FieldKind, Form};
use ply8_link::RelocationKind;

pub use self::operand::{Operand, Shape};
pub use self::set::{Candidate, InstructionSet, MAX_OPERANDS, Mnemonic, Register, Slot, Width};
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

    /// Writes an instruction. The default looks the shapes of its operands up in the table.
    fn assemble(
        &self,
        emitter: &mut Emitter,
        eval: &mut Evaluator,
        mnemonic: Mnemonic,
        statement: &Statement,
    ) -> Result<()> {
        emitter.instruction(eval, mnemonic, statement)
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
