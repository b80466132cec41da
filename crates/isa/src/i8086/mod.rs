//! The Intel 8086, with the clocks of the 8088. The syntax is nasm's.
//!
//! There is a row for each choice of registers and addressing mode. Where two rows have one syntax, the
//! one that nasm chooses comes first. A segment override is a row of its own, as it is an instruction of
//! its own to the chip: the row after it reads that segment in place of the one that it lists.
//!
//! Clocks are those of the execution unit when it never waits for code, with the effective address and
//! 4 more for each transfer of a word. Where Intel's manual differs from the microcode, they follow the
//! microcode. Fetching takes 4 clocks a byte at the same time, and usually lasts longer.
//! Flags that Intel leaves undefined count as written.

mod arithmetic;
mod control;
mod moves;
mod operand;

use crate::Cpu;
use crate::places::Places;
pub use crate::places::{MEMORY, PC, PORTS, STACK};
use crate::table::Rows;

pub const AL: Places = 1 << 0;
pub const AH: Places = 1 << 1;
pub const BL: Places = 1 << 2;
pub const BH: Places = 1 << 3;
pub const CL: Places = 1 << 4;
pub const CH: Places = 1 << 5;
pub const DL: Places = 1 << 6;
pub const DH: Places = 1 << 7;
pub const SI: Places = 1 << 8;
pub const DI: Places = 1 << 9;
pub const BP: Places = 1 << 10;
pub const SP: Places = 1 << 11;
pub const ES: Places = 1 << 12;
pub const CS: Places = 1 << 13;
pub const SS: Places = 1 << 14;
pub const DS: Places = 1 << 15;
pub const FLAG_C: Places = 1 << 16;
pub const FLAG_P: Places = 1 << 17;
pub const FLAG_A: Places = 1 << 18;
pub const FLAG_Z: Places = 1 << 19;
pub const FLAG_S: Places = 1 << 20;
pub const FLAG_O: Places = 1 << 21;
pub const FLAG_T: Places = 1 << 22;
pub const FLAG_I: Places = 1 << 23;
pub const FLAG_D: Places = 1 << 24;

pub const AX: Places = AL | AH;
pub const BX: Places = BL | BH;
pub const CX: Places = CL | CH;
pub const DX: Places = DL | DH;
/// The flags that arithmetic sets.
pub const FLAGS: Places = FLAG_C | FLAG_P | FLAG_A | FLAG_Z | FLAG_S | FLAG_O;
pub const ALL_FLAGS: Places = FLAGS | FLAG_T | FLAG_I | FLAG_D;

/// The registers, in the order of their numbers in an encoding.
pub const BYTE_REGISTERS: [(&str, Places); 8] =
    [("al", AL), ("cl", CL), ("dl", DL), ("bl", BL), ("ah", AH), ("ch", CH), ("dh", DH), ("bh", BH)];
pub const WORD_REGISTERS: [(&str, Places); 8] =
    [("ax", AX), ("cx", CX), ("dx", DX), ("bx", BX), ("sp", SP), ("bp", BP), ("si", SI), ("di", DI)];
pub const SEGMENT_REGISTERS: [(&str, Places); 4] = [("es", ES), ("cs", CS), ("ss", SS), ("ds", DS)];

/// What finds the top of the stack.
const STACK_POINTER: Places = SP | SS;

/// Syntax, opcode, clocks, reads and writes.
type Single = (&'static str, u8, u8, Places, Places);

fn add_singles(rows: &mut Rows, singles: &[Single]) {
    for &(syntax, opcode, clocks, reads, writes) in singles {
        rows.add(syntax, &[opcode], clocks).reads(reads).writes(writes);
    }
}

pub(crate) fn rows() -> Rows {
    let mut rows = Rows::new(Cpu::I8086);
    let operands = operand::Operands::both();
    moves::add(&mut rows, &operands);
    arithmetic::add(&mut rows, &operands);
    control::add(&mut rows, &operands[1]);
    rows
}
