//! MOS's syntax, with dasm's suffixes.

use ply8_isa::{FieldKind, Form};
use ply8_link::RelocationKind;

use super::operand::{enclosed_shape, register_at};
use super::{DisassemblyStyle, OperandSyntax, Register, Shape, Width};
use crate::Dialect;
use crate::dialects::{Expressions, Rival, Rules, TIGHTEST, ca65, dasm};
use crate::syntax::{Kind, Line, Names};
use crate::value::Unary;

pub struct Mos6502;

/// `>table+1` is the high byte of the sum.
const TASS: Rules = Rules {
    expressions: Expressions {
        reach: |operator, _| if matches!(operator, Unary::Low | Unary::High) { 1 } else { TIGHTEST },
        ..dasm::RULES.expressions
    },
    ..dasm::RULES
};

impl OperandSyntax for Mos6502 {
    fn names(&self) -> &'static [&'static str] {
        &["6502", "6502x", "6507", "6510", "p02"]
    }

    fn dialect(&self, text: &str) -> Dialect {
        Dialect::first_marked(&[Dialect::Dasm, Dialect::Ca65], text).unwrap_or(Dialect::Zilog)
    }

    fn rivals(&self) -> &'static [Rival] {
        &[
            Rival { assembler: "ca65", rules: &ca65::RULES, only: None },
            Rival { assembler: "64tass", rules: &TASS, only: None },
        ]
    }

    /// The low five bits of an opcode give its addressing mode, whatever the rest is.
    fn undefined_length(&self, bytes: &[u8]) -> usize {
        match bytes[0] & 0x1f {
            0x02 if bytes[0] < 0x80 => 1,
            0x08 | 0x0a | 0x12 | 0x18 | 0x1a => 1,
            0x0c..=0x0f | 0x19 | 0x1b..=0x1f => 3,
            _ => 2,
        }
    }

    fn shape(&self, operand: Line, names: &Names) -> Shape {
        let count = operand.tokens.len();
        match operand.peek() {
            Kind::Mark(b'#') => Shape::Immediate,
            _ if operand.inside(names.lexer_rules.indirect).is_none() => Shape::Number,
            _ if count > 4
                && operand.peek_at(count - 3) == Kind::Mark(b',')
                && register_at(operand, count - 2, names) == Some(Register::X) =>
            {
                Shape::MemoryX
            }
            _ => enclosed_shape(operand, names),
        }
    }

    fn other_mnemonics(&self) -> &'static [(&'static str, &'static str)] {
        &[("isb", "isc"), ("asr", "alr"), ("sbx", "axs")]
    }

    fn other_operands(&self, _: &str, operands: &str) -> Option<String> {
        (operands == "a").then(String::new)
    }

    fn split_suffix<'a>(&self, word: &'a str) -> (&'a str, Option<Width>) {
        match word.split_once('.') {
            Some((word, "w" | "a" | "e" | "wx" | "wy" | "ax" | "ay")) => (word, Some(Width::Absolute)),
            Some((word, "b" | "z" | "d" | "bx" | "by" | "zx" | "zy")) => (word, Some(Width::ZeroPage)),
            Some((word, "in" | "ix" | "iy")) => (word, Some(Width::Indirect)),
            Some((word, "i" | "r")) => (word, None),
            _ => (word, None),
        }
    }

    fn is_optional(&self, register: Register) -> bool {
        register == Register::A
    }

    fn relocation(&self, form: &Form, field: FieldKind) -> RelocationKind {
        if form.syntax == "jmp ({abs})" { RelocationKind::JumpPointer } else { field.into() }
    }

    fn disassembly_style(&self) -> DisassemblyStyle {
        DisassemblyStyle {
            origin: |address, _| format!(".org {address}"),
            bytes: ".byte",
            ..DisassemblyStyle::USUAL
        }
    }
}
