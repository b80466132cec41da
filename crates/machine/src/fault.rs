//! What a strict machine stops on.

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
    #[error("a HALT that no interrupt will end")]
    Halt,
    #[error("a push to ${address:04X}, outside the proved stack ${first:04X}-${last:04X}")]
    StackOverflow { address: u16, first: u16, last: u16 },
    /// A rule of one board, in words that fit before ", by the instruction at".
    #[error("{0}")]
    Board(String),
}
