//! The Fairchild F8 and the Mostek 3870 family. Times are in clock periods.

use crate::Cpu;
use crate::places::Places;
pub use crate::places::{MEMORY, PC, PORTS};
use crate::table::Rows;

/// One of the scratchpad bytes r0 to r15, which instructions can name.
pub const fn register(number: u8) -> Places {
    assert!(number < 16);
    1 << number
}

pub const J: Places = register(9);
pub const H: Places = register(10) | register(11);
pub const K: Places = register(12) | register(13);
pub const Q: Places = register(14) | register(15);
/// The scratchpad byte that ISAR points at, which may be one of r0 to r15.
pub const SCRATCHPAD: Places = 1 << 16;
pub const A: Places = 1 << 17;
/// ISAR's low octal digit.
pub const ISAR_LOW: Places = 1 << 18;
/// ISAR's high octal digit.
pub const ISAR_HIGH: Places = 1 << 19;
pub const DC0: Places = 1 << 20;
pub const DC1: Places = 1 << 21;
pub const PC1: Places = 1 << 22;
pub const FLAG_S: Places = 1 << 23;
pub const FLAG_C: Places = 1 << 24;
pub const FLAG_Z: Places = 1 << 25;
pub const FLAG_O: Places = 1 << 26;
/// The interrupt control bit.
pub const ICB: Places = 1 << 27;

pub const ISAR: Places = ISAR_LOW | ISAR_HIGH;
pub const FLAGS: Places = FLAG_S | FLAG_C | FLAG_Z | FLAG_O;
pub const W: Places = FLAGS | ICB;

/// Syntax, opcode, clocks, reads and writes.
const SINGLES: &[(&str, u8, u8, Places, Places)] = &[
    ("lr k,p", 0x08, 16, PC1, K),
    ("lr p,k", 0x09, 16, K, PC1),
    ("lr a,is", 0x0a, 4, ISAR, A),
    ("lr is,a", 0x0b, 4, A, ISAR),
    ("pk", 0x0c, 16, K, PC1 | PC),
    ("lr p0,q", 0x0d, 16, Q, PC),
    ("lr q,dc", 0x0e, 16, DC0, Q),
    ("lr dc,q", 0x0f, 16, Q, DC0),
    ("lr dc,h", 0x10, 16, H, DC0),
    ("lr h,dc", 0x11, 16, DC0, H),
    ("sr 1", 0x12, 4, A, A | FLAGS),
    ("sl 1", 0x13, 4, A, A | FLAGS),
    ("sr 4", 0x14, 4, A, A | FLAGS),
    ("sl 4", 0x15, 4, A, A | FLAGS),
    ("lm", 0x16, 10, DC0 | MEMORY, DC0 | A),
    ("st", 0x17, 10, DC0 | A, DC0 | MEMORY),
    ("com", 0x18, 4, A, A | FLAGS),
    ("lnk", 0x19, 4, A | FLAG_C, A | FLAGS),
    ("di", 0x1a, 8, 0, ICB),
    ("ei", 0x1b, 8, 0, ICB),
    ("pop", 0x1c, 8, PC1, PC),
    ("lr w,j", 0x1d, 8, J, W),
    ("lr j,w", 0x1e, 4, W, J),
    ("inc", 0x1f, 4, A, A | FLAGS),
    ("li {n}", 0x20, 10, 0, A),
    ("ni {n}", 0x21, 10, A, A | FLAGS),
    ("oi {n}", 0x22, 10, A, A | FLAGS),
    ("xi {n}", 0x23, 10, A, A | FLAGS),
    ("ai {n}", 0x24, 10, A, A | FLAGS),
    ("ci {n}", 0x25, 10, A, FLAGS),
    ("in {n}", 0x26, 16, PORTS, A | FLAGS),
    ("out {n}", 0x27, 16, A, PORTS),
    ("pi {nn}", 0x28, 26, 0, A | PC1 | PC),
    ("jmp {nn}", 0x29, 22, 0, A | PC),
    ("dci {nn}", 0x2a, 24, 0, DC0),
    ("nop", 0x2b, 4, 0, 0),
    ("xdc", 0x2c, 8, DC0 | DC1, DC0 | DC1),
    ("clr", 0x70, 4, 0, A),
    ("am", 0x88, 10, A | DC0 | MEMORY, A | DC0 | FLAGS),
    ("amd", 0x89, 10, A | DC0 | MEMORY, A | DC0 | FLAGS),
    ("nm", 0x8a, 10, A | DC0 | MEMORY, A | DC0 | FLAGS),
    ("om", 0x8b, 10, A | DC0 | MEMORY, A | DC0 | FLAGS),
    ("xm", 0x8c, 10, A | DC0 | MEMORY, A | DC0 | FLAGS),
    ("cm", 0x8d, 10, A | DC0 | MEMORY, DC0 | FLAGS),
    ("adc", 0x8e, 10, A | DC0, DC0),
];

const NAMED_BRANCHES: [(&str, u8); 8] = [
    ("bp", 0x81),
    ("bc", 0x82),
    ("bz", 0x84),
    ("br", 0x90),
    ("bm", 0x91),
    ("bnc", 0x92),
    ("bnz", 0x94),
    ("bno", 0x98),
];

pub(crate) fn rows() -> Rows {
    let mut rows = Rows::new(Cpu::F8);
    for &(syntax, opcode, clocks, reads, writes) in SINGLES {
        rows.add(syntax, &[opcode], clocks).reads(reads).writes(writes);
    }
    for (code, half) in (0..).zip(["ku", "kl", "qu", "ql"]) {
        rows.add(format!("lr a,{half}"), &[code], 4).reads(register(12 + code)).writes(A);
        rows.add(format!("lr {half},a"), &[0x04 + code], 4).reads(A).writes(register(12 + code));
    }
    for code in 0..12 {
        scratchpad(&mut rows, &code.to_string(), code, register(code), 0, 0);
    }
    scratchpad(&mut rows, "s", 12, SCRATCHPAD, ISAR, 0);
    scratchpad(&mut rows, "i", 13, SCRATCHPAD, ISAR, ISAR_LOW);
    scratchpad(&mut rows, "d", 14, SCRATCHPAD, ISAR, ISAR_LOW);
    for digit in 0..8 {
        rows.add(format!("lisu {digit}"), &[0x60 + digit], 4).writes(ISAR_HIGH);
        rows.add(format!("lisl {digit}"), &[0x68 + digit], 4).writes(ISAR_LOW);
    }
    for n in 0..16 {
        rows.add(format!("lis {n}"), &[0x70 + n], 4).writes(A);
        // Ports 0 and 1 are on the CPU itself. No chip has ports 2 and 3, but assemblers take them.
        let (clocks, exists) = (if n < 2 { 8 } else { 16 }, !matches!(n, 2 | 3));
        rows.add(format!("ins {n}"), &[0xa0 + n], clocks).reads(PORTS).writes(A | FLAGS).documented(exists);
        rows.add(format!("outs {n}"), &[0xb0 + n], clocks).reads(A).writes(PORTS).documented(exists);
    }
    rows.add("br7 {rel}", &[0x8f], 8).taken(10).reads(ISAR_LOW).writes(PC);
    for (name, opcode) in NAMED_BRANCHES {
        branch(&mut rows, format!("{name} {{rel}}"), opcode);
    }
    for mask in 0..8 {
        branch(&mut rows, format!("bt {mask},{{rel}}"), 0x80 + mask);
    }
    for mask in 0..16 {
        branch(&mut rows, format!("bf {mask},{{rel}}"), 0x90 + mask);
    }
    rows
}

/// The instructions on scratchpad operand `r`, which is found through `pointer` and may step a part of it.
fn scratchpad(rows: &mut Rows, r: &str, code: u8, byte: Places, pointer: Places, stepped: Places) {
    let operations = [
        (format!("ds {r}"), 0x30, 6, byte, byte | FLAGS),
        (format!("lr a,{r}"), 0x40, 4, byte, A),
        (format!("lr {r},a"), 0x50, 4, A, byte),
        (format!("as {r}"), 0xc0, 4, A | byte, A | FLAGS),
        (format!("asd {r}"), 0xd0, 8, A | byte, A | FLAGS),
        (format!("xs {r}"), 0xe0, 4, A | byte, A | FLAGS),
        (format!("ns {r}"), 0xf0, 4, A | byte, A | FLAGS),
    ];
    for (syntax, opcode, clocks, reads, writes) in operations {
        rows.add(syntax, &[opcode + code], clocks).reads(reads | pointer).writes(writes | stepped);
    }
}

/// A branch on the flags that the opcode's low digit selects.
fn branch(rows: &mut Rows, syntax: String, opcode: u8) {
    let tested = Places::from(opcode & 15) * FLAG_S;
    match opcode {
        0x80 => rows.add(syntax, &[opcode], 12),
        0x90 => rows.add(syntax, &[opcode], 14).writes(PC),
        _ => rows.add(syntax, &[opcode], 12).taken(14).reads(tested).writes(PC),
    };
}
