//! The NMOS 6502, with the undocumented instructions that behave the same on every chip.

use crate::Cpu;
use crate::places::Places;
pub use crate::places::{MEMORY, PC, STACK};
use crate::table::Rows;

pub const A: Places = 1 << 0;
pub const X: Places = 1 << 1;
pub const Y: Places = 1 << 2;
/// The stack pointer.
pub const S: Places = 1 << 3;
pub const FLAG_C: Places = 1 << 4;
pub const FLAG_Z: Places = 1 << 5;
pub const FLAG_I: Places = 1 << 6;
pub const FLAG_D: Places = 1 << 7;
pub const FLAG_V: Places = 1 << 8;
pub const FLAG_N: Places = 1 << 9;

pub const FLAGS: Places = FLAG_C | FLAG_Z | FLAG_I | FLAG_D | FLAG_V | FLAG_N;

const NZ: Places = FLAG_N | FLAG_Z;
const NZC: Places = NZ | FLAG_C;
const SUM_READS: Places = A | FLAG_C | FLAG_D;
const SUM_WRITES: Places = A | NZC | FLAG_V;

/// A way to name a byte in memory.
#[derive(Clone, Copy)]
struct Mode {
    operand: &'static str,
    /// What the mode adds to an operation's base opcode.
    code: u8,
    /// What the address is computed from.
    reads: Places,
    /// The time to load, when no page is crossed.
    cycles: u8,
    /// Whether the index can carry into the high byte. That costs a load one cycle; a store always pays it.
    carries: bool,
}

const IND_X: Mode = Mode { operand: "({zp},x)", code: 0x00, reads: X | MEMORY, cycles: 6, carries: false };
const ZP: Mode = Mode { operand: "{zp}", code: 0x04, reads: 0, cycles: 3, carries: false };
const ABS: Mode = Mode { operand: "{abs}", code: 0x0c, reads: 0, cycles: 4, carries: false };
const IND_Y: Mode = Mode { operand: "({zp}),y", code: 0x10, reads: Y | MEMORY, cycles: 5, carries: true };
const ZP_X: Mode = Mode { operand: "{zp},x", code: 0x14, reads: X, cycles: 4, carries: false };
const ABS_Y: Mode = Mode { operand: "{abs},y", code: 0x18, reads: Y, cycles: 4, carries: true };
const ABS_X: Mode = Mode { operand: "{abs},x", code: 0x1c, reads: X, cycles: 4, carries: true };
// Operations on X itself index by Y, with the codes that otherwise mean X.
const ZP_Y: Mode = Mode { operand: "{zp},y", reads: Y, ..ZP_X };
const ABS_Y_FOR_X: Mode = Mode { code: ABS_X.code, ..ABS_Y };

const EVERY_MODE: &[Mode] = &[ZP, ZP_X, ABS, ABS_X, ABS_Y, IND_X, IND_Y];
const X_MODES: &[Mode] = &[ZP, ZP_X, ABS, ABS_X];

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Load,
    Store,
    Modify,
}

/// Mnemonic, base opcode, modes, access, and the registers and flags read and written.
type MemoryOperation = (&'static str, u8, &'static [Mode], Access, Places, Places);

const ON_MEMORY: &[MemoryOperation] = &[
    ("ora", 0x01, EVERY_MODE, Access::Load, A, A | NZ),
    ("and", 0x21, EVERY_MODE, Access::Load, A, A | NZ),
    ("eor", 0x41, EVERY_MODE, Access::Load, A, A | NZ),
    ("adc", 0x61, EVERY_MODE, Access::Load, SUM_READS, SUM_WRITES),
    ("sta", 0x81, EVERY_MODE, Access::Store, A, 0),
    ("lda", 0xa1, EVERY_MODE, Access::Load, 0, A | NZ),
    ("cmp", 0xc1, EVERY_MODE, Access::Load, A, NZC),
    ("sbc", 0xe1, EVERY_MODE, Access::Load, SUM_READS, SUM_WRITES),
    ("asl", 0x02, X_MODES, Access::Modify, 0, NZC),
    ("rol", 0x22, X_MODES, Access::Modify, FLAG_C, NZC),
    ("lsr", 0x42, X_MODES, Access::Modify, 0, NZC),
    ("ror", 0x62, X_MODES, Access::Modify, FLAG_C, NZC),
    ("stx", 0x82, &[ZP, ZP_Y, ABS], Access::Store, X, 0),
    ("ldx", 0xa2, &[ZP, ZP_Y, ABS, ABS_Y_FOR_X], Access::Load, 0, X | NZ),
    ("dec", 0xc2, X_MODES, Access::Modify, 0, NZ),
    ("inc", 0xe2, X_MODES, Access::Modify, 0, NZ),
    ("bit", 0x20, &[ZP, ABS], Access::Load, A, NZ | FLAG_V),
    ("sty", 0x80, &[ZP, ZP_X, ABS], Access::Store, Y, 0),
    ("ldy", 0xa0, X_MODES, Access::Load, 0, Y | NZ),
    ("cpy", 0xc0, &[ZP, ABS], Access::Load, Y, NZC),
    ("cpx", 0xe0, &[ZP, ABS], Access::Load, X, NZC),
];

const UNDOCUMENTED_ON_MEMORY: &[MemoryOperation] = &[
    ("slo", 0x03, EVERY_MODE, Access::Modify, A, A | NZC),
    ("rla", 0x23, EVERY_MODE, Access::Modify, A | FLAG_C, A | NZC),
    ("sre", 0x43, EVERY_MODE, Access::Modify, A, A | NZC),
    ("rra", 0x63, EVERY_MODE, Access::Modify, SUM_READS, SUM_WRITES),
    ("sax", 0x83, &[ZP, ZP_Y, ABS, IND_X], Access::Store, A | X, 0),
    ("lax", 0xa3, &[ZP, ZP_Y, ABS, ABS_Y_FOR_X, IND_X, IND_Y], Access::Load, 0, A | X | NZ),
    ("dcp", 0xc3, EVERY_MODE, Access::Modify, A, NZC),
    ("isc", 0xe3, EVERY_MODE, Access::Modify, SUM_READS, SUM_WRITES),
    ("nop", 0x00, X_MODES, Access::Load, 0, 0),
];

/// Syntax, opcode, cycles, reads and writes.
type Single = (&'static str, u8, u8, Places, Places);

const SINGLES: &[Single] = &[
    ("ora #{n}", 0x09, 2, A, A | NZ),
    ("and #{n}", 0x29, 2, A, A | NZ),
    ("eor #{n}", 0x49, 2, A, A | NZ),
    ("adc #{n}", 0x69, 2, SUM_READS, SUM_WRITES),
    ("sbc #{n}", 0xe9, 2, SUM_READS, SUM_WRITES),
    ("lda #{n}", 0xa9, 2, 0, A | NZ),
    ("ldx #{n}", 0xa2, 2, 0, X | NZ),
    ("ldy #{n}", 0xa0, 2, 0, Y | NZ),
    ("cmp #{n}", 0xc9, 2, A, NZC),
    ("cpx #{n}", 0xe0, 2, X, NZC),
    ("cpy #{n}", 0xc0, 2, Y, NZC),
    ("asl a", 0x0a, 2, A, A | NZC),
    ("rol a", 0x2a, 2, A | FLAG_C, A | NZC),
    ("lsr a", 0x4a, 2, A, A | NZC),
    ("ror a", 0x6a, 2, A | FLAG_C, A | NZC),
    ("tax", 0xaa, 2, A, X | NZ),
    ("tay", 0xa8, 2, A, Y | NZ),
    ("txa", 0x8a, 2, X, A | NZ),
    ("tya", 0x98, 2, Y, A | NZ),
    ("tsx", 0xba, 2, S, X | NZ),
    ("txs", 0x9a, 2, X, S),
    ("inx", 0xe8, 2, X, X | NZ),
    ("iny", 0xc8, 2, Y, Y | NZ),
    ("dex", 0xca, 2, X, X | NZ),
    ("dey", 0x88, 2, Y, Y | NZ),
    ("clc", 0x18, 2, 0, FLAG_C),
    ("sec", 0x38, 2, 0, FLAG_C),
    ("cli", 0x58, 2, 0, FLAG_I),
    ("sei", 0x78, 2, 0, FLAG_I),
    ("clv", 0xb8, 2, 0, FLAG_V),
    ("cld", 0xd8, 2, 0, FLAG_D),
    ("sed", 0xf8, 2, 0, FLAG_D),
    ("nop", 0xea, 2, 0, 0),
    ("pha", 0x48, 3, S | A, S | STACK),
    ("php", 0x08, 3, S | FLAGS, S | STACK),
    ("pla", 0x68, 4, S | STACK, S | A | NZ),
    ("plp", 0x28, 4, S | STACK, S | FLAGS),
    ("jmp {abs}", 0x4c, 3, 0, PC),
    ("jmp ({abs})", 0x6c, 5, MEMORY, PC),
    ("jsr {abs}", 0x20, 6, S, S | STACK | PC),
    ("rts", 0x60, 6, S | STACK, S | PC),
    ("rti", 0x40, 6, S | STACK, S | FLAGS | PC),
    ("brk", 0x00, 7, S | FLAGS | MEMORY, S | STACK | FLAG_I | PC),
];

const UNDOCUMENTED_SINGLES: &[Single] = &[
    ("anc #{n}", 0x0b, 2, A, A | NZC),
    ("alr #{n}", 0x4b, 2, A, A | NZC),
    ("arr #{n}", 0x6b, 2, SUM_READS, SUM_WRITES),
    ("axs #{n}", 0xcb, 2, A | X, X | NZC),
    ("nop #{n}", 0x80, 2, 0, 0),
];

const BRANCHES: [(&str, u8, Places); 8] = [
    ("bpl", 0x10, FLAG_N),
    ("bmi", 0x30, FLAG_N),
    ("bvc", 0x50, FLAG_V),
    ("bvs", 0x70, FLAG_V),
    ("bcc", 0x90, FLAG_C),
    ("bcs", 0xb0, FLAG_C),
    ("bne", 0xd0, FLAG_Z),
    ("beq", 0xf0, FLAG_Z),
];

pub(crate) fn rows() -> Rows {
    let mut rows = Rows::new(Cpu::Mos6502);
    for (name, opcode, flag) in BRANCHES {
        rows.add(format!("{name} {{rel}}"), &[opcode], 2).taken(3).page_penalty(true).reads(flag).writes(PC);
    }
    for (singles, documented) in [(SINGLES, true), (UNDOCUMENTED_SINGLES, false)] {
        for &(syntax, opcode, cycles, reads, writes) in singles {
            rows.add(syntax, &[opcode], cycles).reads(reads).writes(writes).documented(documented);
        }
    }
    for (operations, documented) in [(ON_MEMORY, true), (UNDOCUMENTED_ON_MEMORY, false)] {
        for &operation in operations {
            memory_operation(&mut rows, operation, documented);
        }
    }
    rows
}

fn memory_operation(rows: &mut Rows, operation: MemoryOperation, documented: bool) {
    let (name, base, modes, access, reads, writes) = operation;
    for mode in modes {
        let (extra_cycles, loaded, stored) = match access {
            Access::Load => (0, MEMORY, 0),
            Access::Store => (u8::from(mode.carries), 0, MEMORY),
            Access::Modify => (u8::from(mode.carries) + 2, MEMORY, MEMORY),
        };
        rows.add(format!("{name} {}", mode.operand), &[base + mode.code], mode.cycles + extra_cycles)
            .page_penalty(mode.carries && access == Access::Load)
            .reads(reads | mode.reads | loaded)
            .writes(writes | stored)
            .documented(documented);
    }
}
