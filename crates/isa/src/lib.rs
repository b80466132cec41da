//! ply8's CPUs: the facts about each, in a [`CpuInfo`], and its instruction table.
//!
//! Each instruction is said once, as a [`Form`]: its syntax, encoding, cycles and effects. The
//! assembler, the disassembler and the code generator's cost model all draw on these rows.
//!
//! Internal to ply8: this API may change in any release.

mod cpu;
pub mod f8;
mod field;
mod form;
pub mod i8048;
pub mod i8086;
mod info;
pub mod mos6502;
pub mod places;
pub mod semantics;
mod table;
pub mod z80;

pub use cpu::{Cpu, UnknownCpu};
pub use field::{Field, FieldKind, RangeError};
pub use form::{Decoded, Encoded, Form, MAX_SIZE};
pub use info::{BranchBase, ByteOrder, CpuInfo};
pub use places::Places;
