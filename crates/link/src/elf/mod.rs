//! Objects and programs as ELF files. docs/assembler.md describes the format; this module holds its numbers.

mod read;
mod write;

use ply8_isa::{Cpu, FieldKind};

use crate::RelocationKind;

/// The version of the format, kept in each file's note. A change that an older reader would misread raises it.
pub const FORMAT_VERSION: u8 = 1;

const NOTE_SECTION: &str = ".note.ply8";
/// A note's header: a name of 5 bytes, a description of 4, the type `NT_VERSION`, and the padded name.
const NOTE_HEADER: &[u8; 20] = b"\x05\0\0\0\x04\0\0\0\x01\0\0\0ply8\0\0\0\0";

// Section flags, from the bits that ELF leaves to systems and processors.
const SHF_KEEP: u64 = 0x0800_0000;
const SHF_FIXED: u64 = 0x1000_0000;
const SHF_WITHIN_PAGE: u64 = 0x2000_0000;
const SHF_ZERO_PAGE: u64 = 0x4000_0000;

/// The numbers of the relocations. Those below 32 are the ones that GNU binutils has for the Z80.
const RELOCATIONS: [(RelocationKind, u32); 12] = [
    (RelocationKind::BYTE, 1),
    (RelocationKind::Field(FieldKind::Displacement), 2),
    (RelocationKind::RELATIVE, 3),
    (RelocationKind::WORD, 4),
    (RelocationKind::Low, 7),
    (RelocationKind::High, 8),
    (RelocationKind::Field(FieldKind::ZeroPage), 32),
    (RelocationKind::JumpPointer, 33),
    (RelocationKind::Field(FieldKind::InPage), 34),
    (RelocationKind::Field(FieldKind::InBank), 35),
    (RelocationKind::Field(FieldKind::SignedByte), 36),
    (RelocationKind::Field(FieldKind::Relative16), 37),
];

/// Whether a file begins as ELF files do.
pub fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x7fELF")
}

/// ELF counts a distance from the field itself, so its addend is less by this much than ours.
fn addend_bias(cpu: Cpu, kind: RelocationKind) -> i32 {
    match kind {
        RelocationKind::Field(field) => field.base_offset(cpu).into(),
        RelocationKind::Low | RelocationKind::High | RelocationKind::JumpPointer => 0,
    }
}
