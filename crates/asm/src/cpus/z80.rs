//! Zilog's syntax.

use super::operand::enclosed_shape;
use super::{OperandSyntax, Shape};
use crate::Dialect;
use crate::dialects::{Rival, zmac};
use crate::syntax::{Line, Names};

pub struct Z80;

impl OperandSyntax for Z80 {
    fn names(&self) -> &'static [&'static str] {
        &["z80", "z80undoc", "nsc800"]
    }

    fn dialect(&self, _: &str) -> Dialect {
        Dialect::Zilog
    }

    fn other_dialects(&self) -> &'static [Dialect] {
        &[Dialect::Zmac, Dialect::Mras, Dialect::As]
    }

    fn rivals(&self) -> &'static [Rival] {
        &[Rival { assembler: "zmac", rules: &zmac::RULES, only: None }, zmac::MRAS_SHIFT]
    }

    fn undefined_length(&self, bytes: &[u8]) -> usize {
        match bytes {
            // `ld (nn),hl` and `ld hl,(nn)` again, and `bit` with any register's code.
            [0xed, 0x63 | 0x6b, ..] | [0xdd | 0xfd, 0xcb, ..] => 4,
            [0xed, ..] => 2,
            // A prefix that changes nothing is an item of its own.
            _ => 1,
        }
    }

    fn shape(&self, operand: Line, names: &Names) -> Shape {
        if operand.inside(b'(').or_else(|| operand.inside(b'[')).is_some() {
            enclosed_shape(operand, names)
        } else {
            Shape::Number
        }
    }

    fn other_mnemonics(&self) -> &'static [(&'static str, &'static str)] {
        &[("sli", "sll"), ("sl1", "sll")]
    }

    fn other_operands(&self, mnemonic: &str, operands: &str) -> Option<String> {
        let other = match (mnemonic, operands) {
            ("sub" | "and" | "xor" | "or" | "cp", _) => return Some(format!("a,{operands}")),
            ("add" | "adc" | "sbc", _) => operands.strip_prefix("a,")?,
            ("jp", "(hl)" | "(ix)" | "(iy)") => operands.trim_matches(['(', ')']),
            ("ex", "de,hl") => "hl,de",
            ("ex", "af,af'") => "af,af",
            ("in", "f,(c)") => "(c)",
            _ => return None,
        };
        Some(other.to_owned())
    }

    fn brackets_may_group(&self) -> bool {
        true
    }

    fn hash_is_hex(&self) -> bool {
        true
    }

    fn far_branch_help(&self) -> &'static str {
        "`jp` reaches any address"
    }
}
