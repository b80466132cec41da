//! MOS's syntax, with dasm's suffixes.

use ply8_isa::{FieldKind, Form};
use ply8_link::RelocationKind;

use super::operand::{enclosed_shape, is_enclosed, register_at};
use super::{DisassemblyStyle, OperandSyntax, Register, Shape, Width};
use crate::Dialect;
use crate::syntax::{Kind, Line, Names};

pub struct Mos6502;

impl OperandSyntax for Mos6502 {
    fn names(&self) -> &'static [&'static str] {
        &["6502", "6502x", "6507", "6510", "p02"]
    }

    fn dialect(&self, text: &str) -> Dialect {
        Dialect::first_marked(&[Dialect::Dasm, Dialect::Ca65], text).unwrap_or(Dialect::Zilog)
    }

    fn shape(&self, operand: Line, names: &Names) -> Shape {
        let count = operand.tokens.len();
        match operand.peek() {
            Kind::Mark(b'#') => Shape::Immediate,
            _ if !is_enclosed(operand, b'(') => Shape::Number,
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
            Some((word, "i" | "in" | "ix" | "iy" | "r")) => (word, None),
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
