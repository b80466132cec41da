//! The numbers inside an instruction. Each kind knows its own range and encoding.

use std::ops::RangeInclusive;

use crate::{BranchBase, ByteOrder, Cpu};

/// A number in an instruction's encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub kind: FieldKind,
    /// The position of its first byte in the instruction.
    pub offset: u8,
}

/// What a field holds. The value of a jump's field is always the address jumped to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldKind {
    /// `{n}`: a byte, signed or unsigned.
    Byte,
    /// `{nn}` or `{abs}`: 16 bits in the CPU's order, signed or unsigned.
    Word,
    /// `{sn}`: a byte that the 8086 extends by its sign to a word. $FFFF is as good as -1.
    SignedByte,
    /// `{zp}`: a 6502 address below $100.
    ZeroPage,
    /// `{d}`: the signed offset from an index register.
    Displacement,
    /// `{rel}`: a signed distance from the next instruction or, on the F8, from the field itself.
    Relative,
    /// `{rel16}`: a distance of 16 bits, which reaches any address since it wraps.
    Relative16,
    /// `{near}`: an 8048 address in the field's own page.
    InPage,
    /// `{far}`: an 8048 address. Bits 10 to 8 go in the opcode, where the field starts; `sel mb` gives bit 11.
    InBank,
}

/// A value that its field cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.explain())]
pub struct RangeError {
    pub kind: FieldKind,
    /// The value found; for a relative jump, the distance.
    pub value: i64,
    pub allowed: RangeInclusive<i64>,
}

impl RangeError {
    fn explain(&self) -> String {
        let (value, min, max) = (self.value, self.allowed.start(), self.allowed.end());
        let address = if value < 0 { value.to_string() } else { format!("${value:04X}") };
        match self.kind {
            FieldKind::Byte => format!("{value} does not fit in a byte ({min} to {max})"),
            FieldKind::Word => format!("{value} does not fit in 16 bits ({min} to {max})"),
            FieldKind::SignedByte => format!("{value} does not fit in a signed byte ({min} to {max})"),
            FieldKind::Relative16 => format!("{address} is outside the segment (${min:04X} to ${max:04X})"),
            FieldKind::ZeroPage => format!("{address} is not in the zero page ($00 to $FF)"),
            FieldKind::Displacement => format!("index offset {value:+} is out of range ({min} to {max:+})"),
            FieldKind::Relative => format!("branch distance {value:+} is out of reach ({min} to {max:+})"),
            FieldKind::InPage => format!("{address} is outside this jump's page (${min:04X} to ${max:04X})"),
            FieldKind::InBank => format!("{address} is outside program memory (${min:04X} to ${max:04X})"),
        }
    }
}

impl FieldKind {
    /// The kind that a placeholder such as `nn` stands for.
    pub fn from_placeholder(name: &str) -> Option<FieldKind> {
        Some(match name {
            "n" => FieldKind::Byte,
            "nn" | "abs" => FieldKind::Word,
            "sn" => FieldKind::SignedByte,
            "zp" => FieldKind::ZeroPage,
            "d" => FieldKind::Displacement,
            "rel" => FieldKind::Relative,
            "rel16" => FieldKind::Relative16,
            "near" => FieldKind::InPage,
            "far" => FieldKind::InBank,
            _ => return None,
        })
    }

    /// How many bytes the field touches.
    pub fn size(self) -> usize {
        if matches!(self, FieldKind::Word | FieldKind::Relative16 | FieldKind::InBank) { 2 } else { 1 }
    }

    /// Whether it holds a distance, and so stays the same when a jump moves along with its target.
    pub fn is_relative(self) -> bool {
        matches!(self, FieldKind::Relative | FieldKind::Relative16)
    }

    /// How far past the start of a relative field its distance is counted from. 0 for other fields.
    pub fn base_offset(self, cpu: Cpu) -> u16 {
        match cpu.info().branch_base {
            BranchBase::NextInstruction if self.is_relative() => self.size() as u16,
            BranchBase::NextInstruction | BranchBase::Field => 0,
        }
    }

    /// Stores `value` in the field that begins `bytes` and lies at `address`.
    pub fn write(self, cpu: Cpu, address: u16, value: i64, bytes: &mut [u8]) -> Result<(), RangeError> {
        let base = address.wrapping_add(self.base_offset(cpu));
        let page = i64::from(address & 0xff00);
        let (value, allowed) = match self {
            FieldKind::Byte => (value, -128..=255),
            FieldKind::Word => (value, -32768..=65535),
            FieldKind::ZeroPage => (value, 0..=255),
            FieldKind::SignedByte if (0xff80..=0xffff).contains(&value) => (value - 0x1_0000, -128..=127),
            FieldKind::SignedByte | FieldKind::Displacement => (value, -128..=127),
            FieldKind::Relative16 => (value, 0..=0xffff),
            FieldKind::Relative => (distance(base, value), -128..=127),
            FieldKind::InPage => (value, page..=page + 255),
            FieldKind::InBank => (value, 0..=0xfff),
        };
        if !allowed.contains(&value) {
            return Err(RangeError { kind: self, value, allowed });
        }
        match self {
            FieldKind::Word => bytes[..2].copy_from_slice(&cpu.word_bytes(value as u16)),
            FieldKind::Relative16 => {
                bytes[..2].copy_from_slice(&cpu.word_bytes((value as u16).wrapping_sub(base)))
            }
            FieldKind::InBank => {
                bytes[0] = (bytes[0] & 0x1f) | ((value >> 3) as u8 & 0xe0);
                bytes[1] = value as u8;
            }
            _ => bytes[0] = value as u8,
        }
        Ok(())
    }

    /// The value of the field that begins `bytes` and lies at `address`.
    pub fn read(self, cpu: Cpu, address: u16, bytes: &[u8]) -> i64 {
        let (first, base) = (bytes[0], address.wrapping_add(self.base_offset(cpu)));
        let word = || match cpu.info().byte_order {
            ByteOrder::LowFirst => u16::from_le_bytes([first, bytes[1]]),
            ByteOrder::HighFirst => u16::from_be_bytes([first, bytes[1]]),
        };
        match self {
            FieldKind::Byte | FieldKind::ZeroPage => first.into(),
            FieldKind::Word => word().into(),
            FieldKind::Relative16 => base.wrapping_add(word()).into(),
            FieldKind::SignedByte | FieldKind::Displacement => (first as i8).into(),
            FieldKind::Relative => base.wrapping_add_signed((first as i8).into()).into(),
            FieldKind::InPage => ((address & 0xff00) | u16::from(first)).into(),
            FieldKind::InBank => ((address & 0x800) | u16::from_be_bytes([first >> 5, bytes[1]])).into(),
        }
    }
}

/// The program counter wraps, so a branch near one end of memory reaches the other end.
fn distance(base: u16, target: i64) -> i64 {
    let wrapped = u16::try_from(target).ok().and_then(|to| i8::try_from(to.wrapping_sub(base) as i16).ok());
    wrapped.map_or(target.saturating_sub(base.into()), i64::from)
}
