//! The parts of a machine's state that an instruction reads or writes.
//!
//! The places here exist on every CPU. Each CPU's module adds its registers and flags.

/// A set of places, one bit each.
pub type Places = u64;

/// Memory at an address that the instruction names or computes.
pub const MEMORY: Places = 1 << 63;
/// Memory reached through the stack pointer.
pub const STACK: Places = 1 << 62;
/// Input and output ports and pins.
pub const PORTS: Places = 1 << 61;
/// The program counter. It counts as written when the next instruction may be elsewhere, and never as read.
pub const PC: Places = 1 << 60;
