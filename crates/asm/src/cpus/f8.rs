//! The F8, as dasm writes it.

use super::operand::register_at;
use super::{DisassemblyStyle, OperandSyntax, Register, Shape};
use crate::Dialect;
use crate::syntax::{Kind, Line, Names};

pub struct F8;

impl OperandSyntax for F8 {
    fn names(&self) -> &'static [&'static str] {
        &["f8", "3850", "3870", "mk3870"]
    }

    fn dialect(&self, _: &str) -> Dialect {
        Dialect::Dasm
    }

    fn shape(&self, operand: Line, names: &Names) -> Shape {
        if operand.peek() != Kind::Mark(b'(') || register_at(operand, 1, names) != Some(Register::ISAR) {
            return Shape::Number;
        }
        match (operand.peek_at(2), operand.peek_at(3), operand.peek_at(4)) {
            (Kind::Mark(b')'), Kind::End, _) => Shape::Register(Register::SCRATCHPAD[0]),
            (Kind::Mark(b')'), Kind::Mark(b'+'), Kind::End) => Shape::Register(Register::SCRATCHPAD[1]),
            (Kind::Mark(b')'), Kind::Mark(b'-'), Kind::End) => Shape::Register(Register::SCRATCHPAD[2]),
            _ => Shape::Number,
        }
    }

    fn other_registers(&self) -> &'static [(&'static str, &'static str)] {
        &[("dc0", "dc"), ("pc0", "p0"), ("pc1", "p")]
    }

    fn other_operands(&self, mnemonic: &str, operands: &str) -> Option<String> {
        match (mnemonic, operands) {
            ("lr", "w,j") => Some("w,9".to_owned()),
            ("lr", "j,w") => Some("9,w".to_owned()),
            ("lr" | "ds" | "as" | "asd" | "xs" | "ns", _) => other_scratchpad_operand(operands),
            _ => None,
        }
    }

    fn disassembly_style(&self) -> DisassemblyStyle {
        DisassemblyStyle { preamble: "        processor f8\n", ..DisassemblyStyle::USUAL }
    }
}

/// Three F8 registers also have names, and the three ways through ISAR also have numbers.
fn other_scratchpad_operand(operands: &str) -> Option<String> {
    const OTHERS: [(&str, &str); 6] =
        [("9", "j"), ("10", "hu"), ("11", "hl"), ("s", "12"), ("i", "13"), ("d", "14")];
    let &(usual, other) =
        OTHERS.iter().find(|(usual, _)| operands.split(',').any(|operand| operand == *usual))?;
    Some(operands.replace(usual, other))
}
