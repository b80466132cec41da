//! One row of an instruction table.

use std::fmt::{Display, Write};
use std::ops::Deref;

use crate::{Cpu, Field, FieldKind, Places, RangeError};

/// The bytes in the longest form of any CPU.
pub const MAX_SIZE: usize = 6;

/// An instruction that is concrete in its registers and addressing mode, and open only in its numbers.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub cpu: Cpu,
    /// Lower case, with a placeholder in braces for each field: `ld (iy+{d}),{n}`.
    pub syntax: String,
    /// The encoding with every field zero; the first `size` bytes count.
    pub template: [u8; MAX_SIZE],
    /// The fields in the order of their placeholders.
    pub fields: Vec<Field>,
    pub size: u8,
    /// T-states (Z80), cycles (6502), clocks (F8, 8086) or machine cycles (8048), with no branch taken.
    pub cycles: u8,
    /// The time when a conditional branch is taken or a block instruction repeats; otherwise `cycles`.
    /// On the 8086 also the longest time where that depends on the operands, and the time with a count of 1 in CL or CX,
    /// where `cycles` has a count of 0.
    pub cycles_taken: u8,
    /// Whether indexing or branching across a page boundary costs one cycle more (6502).
    pub page_penalty: bool,
    /// Whether the maker's manual lists it.
    pub documented: bool,
    /// What the outcome can depend on: `xor a` reads nothing.
    pub reads: Places,
    /// What can change: `or a` writes only flags.
    pub writes: Places,
}

/// The bytes of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded {
    bytes: [u8; MAX_SIZE],
    size: u8,
}

impl Deref for Encoded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.size)]
    }
}

/// An instruction read from bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub form: &'static Form,
    /// One value for each of the form's fields.
    pub operands: Vec<i64>,
}

impl Form {
    /// The first word of the syntax.
    pub fn mnemonic(&self) -> &str {
        self.syntax.split_once(' ').map_or(&self.syntax, |(mnemonic, _)| mnemonic)
    }

    /// The bytes with every field zero, for the linker to fill in.
    pub fn blank(&self) -> Encoded {
        Encoded { bytes: self.template, size: self.size }
    }

    /// The bytes of the instruction at `address`, given one value for each field.
    pub fn encode(&self, address: u16, operands: &[i64]) -> Result<Encoded, RangeError> {
        assert_eq!(operands.len(), self.fields.len(), "operands of `{}`", self.syntax);
        let mut encoded = self.blank();
        for (field, &value) in self.fields.iter().zip(operands) {
            let bytes = &mut encoded.bytes[usize::from(field.offset)..];
            field.kind.write(self.cpu, address.wrapping_add(field.offset.into()), value, bytes)?;
        }
        Ok(encoded)
    }

    /// The syntax with one text in place of each placeholder. An index offset of `-3` gives `(ix-3)`.
    pub fn display(&self, operands: &[impl Display]) -> String {
        assert_eq!(operands.len(), self.fields.len(), "operands of `{}`", self.syntax);
        let mut text = String::new();
        let mut operands = operands.iter();
        for (index, piece) in self.syntax.split(['{', '}']).enumerate() {
            if index % 2 == 0 {
                text.push_str(piece);
            } else if let Some(operand) = operands.next() {
                let _ = write!(text, "{operand}");
            }
        }
        text.replacen("+-", "-", 1)
    }

    /// Whether its syntax assembles to it, and not to another encoding of the same instruction.
    pub fn is_preferred(&self) -> bool {
        self.cpu.form(&self.syntax).is_some_and(|form| form.template == self.template)
    }

    pub(crate) fn decode(&'static self, address: u16, bytes: &[u8]) -> Option<Decoded> {
        let bytes = bytes.get(..usize::from(self.size))?;
        let mut pattern = bytes.iter().zip(self.opcode_mask()).zip(self.template);
        if !pattern.all(|((byte, mask), expected)| byte & mask == expected) {
            return None;
        }
        let read = |field: &Field| {
            let address = address.wrapping_add(field.offset.into());
            field.kind.read(self.cpu, address, &bytes[usize::from(field.offset)..])
        };
        Some(Decoded { form: self, operands: self.fields.iter().map(read).collect() })
    }

    /// The bits of the encoding that belong to no field.
    pub(crate) fn opcode_mask(&self) -> [u8; MAX_SIZE] {
        let mut mask = [0xff; MAX_SIZE];
        for field in &self.fields {
            let offset = usize::from(field.offset);
            mask[offset..offset + field.kind.size()].fill(0);
            if field.kind == FieldKind::InBank {
                mask[offset] = 0x1f;
            }
        }
        mask
    }
}
