//! What a strict machine stops on.

use std::ops::RangeBounds;

use thiserror::Error;

#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("{kind}, by the instruction at ${pc:04X}")]
pub struct Fault {
    pub kind: FaultKind,
    /// The address of the instruction at fault.
    pub pc: u16,
    pub cycle: u64,
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum FaultKind {
    #[error("a write to ROM at ${0:04X}")]
    RomWrite(u16),
    #[error("a read of unmapped address ${0:04X}")]
    UnmappedRead(u16),
    #[error("a write to unmapped address ${0:04X}")]
    UnmappedWrite(u16),
    #[error("an access to unmapped address ${0:05X}, outside the program's segment")]
    UnmappedFar(u32),
    #[error("a jump to ${0:04X}, where there is no memory")]
    WildJump(u16),
    #[error("a read of unconnected port ${0:02X}")]
    UnmappedInput(u8),
    #[error("a write to unconnected port ${0:02X}")]
    UnmappedOutput(u8),
    #[error("the undefined or undocumented opcode ${0:02X}")]
    UndefinedOpcode(u8),
    #[error("the opcode ${0:02X}, which jams the CPU or differs from chip to chip")]
    UnstableOpcode(u8),
    #[error("{access} ${address:04X}, which needs {rom}: ply8 has no vendor's ROM or system")]
    VendorRom { access: &'static str, address: u16, rom: &'static str },
    #[error("a HALT that no interrupt will end")]
    Halt,
    #[error("a push to ${address:04X}, outside the proved stack ${first:04X}-${last:04X}")]
    StackOverflow { address: u16, first: u16, last: u16 },
    /// A rule of one board, in words that fit before ", by the instruction at".
    #[error("{0}")]
    Board(String),
}

impl Fault {
    /// Says what the program has missed, if it has reached for `rom` at one of `addresses`.
    pub(crate) fn with_vendor_rom(self, rom: &'static str, addresses: impl RangeBounds<u16>) -> Self {
        let (access, address) = match self.kind {
            FaultKind::WildJump(address) => ("a jump to", address),
            FaultKind::UnmappedRead(address) => ("a read of", address),
            _ => return self,
        };
        if addresses.contains(&address) {
            Self { kind: FaultKind::VendorRom { access, address, rom }, ..self }
        } else {
            self
        }
    }
}

impl FaultKind {
    pub(crate) fn not_emulated(what: &str) -> Self {
        Self::Board(format!("the use of {what}, which is not emulated"))
    }
}
