//! The Z80, and so the NSC800.
//!
//! Effects leave out flag bits 3 and 5, and the counting of R. The forms that use HL, H, L or (HL) are
//! written once and generated for IX and IY too, as the prefix bytes do on the chip.

use crate::Cpu;
use crate::places::Places;
pub use crate::places::{MEMORY, PC, PORTS, STACK};
use crate::table::{Row, Rows};

pub const A: Places = 1 << 0;
pub const B: Places = 1 << 1;
pub const C: Places = 1 << 2;
pub const D: Places = 1 << 3;
pub const E: Places = 1 << 4;
pub const H: Places = 1 << 5;
pub const L: Places = 1 << 6;
pub const IXH: Places = 1 << 7;
pub const IXL: Places = 1 << 8;
pub const IYH: Places = 1 << 9;
pub const IYL: Places = 1 << 10;
pub const SP: Places = 1 << 11;
pub const I: Places = 1 << 12;
pub const R: Places = 1 << 13;
/// AF'.
pub const SHADOW_AF: Places = 1 << 14;
/// BC', DE' and HL'.
pub const SHADOW_PAIRS: Places = 1 << 15;
/// The interrupt mode and both enable flip-flops.
pub const INTERRUPTS: Places = 1 << 16;
pub const FLAG_C: Places = 1 << 17;
pub const FLAG_N: Places = 1 << 18;
pub const FLAG_PV: Places = 1 << 19;
pub const FLAG_H: Places = 1 << 20;
pub const FLAG_Z: Places = 1 << 21;
pub const FLAG_S: Places = 1 << 22;

pub const BC: Places = B | C;
pub const DE: Places = D | E;
pub const HL: Places = H | L;
pub const IX: Places = IXH | IXL;
pub const IY: Places = IYH | IYL;
pub const FLAGS: Places = FLAG_C | FLAG_N | FLAG_PV | FLAG_H | FLAG_Z | FLAG_S;

const FLAGS_BUT_C: Places = FLAGS & !FLAG_C;
const FLAGS_HNC: Places = FLAG_H | FLAG_N | FLAG_C;

const CONDITIONS: [(&str, Places); 8] = [
    ("nz", FLAG_Z),
    ("z", FLAG_Z),
    ("nc", FLAG_C),
    ("c", FLAG_C),
    ("po", FLAG_PV),
    ("pe", FLAG_PV),
    ("p", FLAG_S),
    ("m", FLAG_S),
];

/// HL, or the index register that a prefix puts in its place.
struct Pointer {
    prefix: Option<u8>,
    name: &'static str,
    halves: [(&'static str, Places); 2],
    memory: &'static str,
}

const PLAIN: Pointer = Pointer { prefix: None, name: "hl", halves: [("h", H), ("l", L)], memory: "(hl)" };
const INDEXED: [Pointer; 2] = [
    Pointer { prefix: Some(0xdd), name: "ix", halves: [("ixh", IXH), ("ixl", IXL)], memory: "(ix+{d})" },
    Pointer { prefix: Some(0xfd), name: "iy", halves: [("iyh", IYH), ("iyl", IYL)], memory: "(iy+{d})" },
];

/// A register with the number that opcodes know it by.
type Register = (u8, &'static str, Places);

impl Pointer {
    fn places(&self) -> Places {
        self.halves[0].1 | self.halves[1].1
    }

    fn registers(&self) -> [Register; 7] {
        let [(h, high), (l, low)] = self.halves;
        [(0, "b", B), (1, "c", C), (2, "d", D), (3, "e", E), (4, h, high), (5, l, low), (7, "a", A)]
    }

    fn pairs(&self) -> [Register; 4] {
        [(0, "bc", BC), (1, "de", DE), (2, self.name, self.places()), (3, "sp", SP)]
    }

    /// Whether a form that names these registers exists under this prefix.
    fn affects(&self, places: Places) -> bool {
        self.prefix.is_none() || places & self.places() != 0
    }

    /// Adds a form, given its opcode and time without a prefix.
    fn add<'a>(&self, rows: &'a mut Rows, syntax: String, opcode: u8, cycles: u8) -> Row<'a> {
        match self.prefix {
            None => rows.add(syntax, &[opcode], cycles),
            Some(prefix) => rows.add(syntax, &[prefix, opcode], cycles + 4),
        }
    }

    /// Adds a form on byte registers. Those on half an index register are undocumented.
    fn add_byte<'a>(&self, rows: &'a mut Rows, syntax: String, opcode: u8, cycles: u8) -> Row<'a> {
        self.add(rows, syntax, opcode, cycles).documented(self.prefix.is_none())
    }

    /// Adds a form on the byte pointed at, given its time with (HL) and with (IX+d).
    fn add_memory<'a>(&self, rows: &'a mut Rows, syntax: String, opcode: u8, cycles: [u8; 2]) -> Row<'a> {
        let cycles = if self.prefix.is_none() { cycles[0] } else { cycles[1] - 4 };
        self.add(rows, syntax, opcode, cycles).reads(self.places())
    }
}

pub(crate) fn rows() -> Rows {
    let mut rows = Rows::new(Cpu::Z80);
    for pointer in [&PLAIN, &INDEXED[0], &INDEXED[1]] {
        byte_loads(&mut rows, pointer);
        byte_arithmetic(&mut rows, pointer);
        words(&mut rows, pointer);
    }
    accumulator(&mut rows);
    bits(&mut rows);
    jumps(&mut rows);
    control(&mut rows);
    ports(&mut rows);
    blocks(&mut rows);
    rows
}

fn byte_loads(rows: &mut Rows, p: &Pointer) {
    let memory = p.memory;
    for (to_code, to, target) in p.registers() {
        for (from_code, from, source) in p.registers() {
            if p.affects(target | source) {
                let row = p.add_byte(rows, format!("ld {to},{from}"), 0x40 + to_code * 8 + from_code, 4);
                row.reads(source & !target).writes(target & !source);
            }
        }
        if p.affects(target) {
            p.add_byte(rows, format!("ld {to},{{n}}"), 0x06 + to_code * 8, 7).writes(target);
        }
    }
    for (code, r, place) in PLAIN.registers() {
        p.add_memory(rows, format!("ld {r},{memory}"), 0x46 + code * 8, [7, 19]).reads(MEMORY).writes(place);
        p.add_memory(rows, format!("ld {memory},{r}"), 0x70 + code, [7, 19]).reads(place).writes(MEMORY);
    }
    p.add_memory(rows, format!("ld {memory},{{n}}"), 0x36, [10, 19]).writes(MEMORY);
}

fn byte_arithmetic(rows: &mut Rows, p: &Pointer) {
    // The last two columns are the effects when the operand is A itself.
    let operations = [
        ("add a,", 0x80, A, A, A, A | FLAGS),
        ("adc a,", 0x88, A | FLAG_C, A, A | FLAG_C, A | FLAGS),
        ("sub ", 0x90, A, A, 0, A | FLAGS),
        ("sbc a,", 0x98, A | FLAG_C, A, FLAG_C, A | FLAGS_BUT_C),
        ("and ", 0xa0, A, A, A, FLAGS),
        ("xor ", 0xa8, A, A, 0, A | FLAGS),
        ("or ", 0xb0, A, A, A, FLAGS),
        ("cp ", 0xb8, A, 0, 0, FLAGS),
    ];
    let registers = || p.registers().into_iter().filter(|&(_, _, place)| p.affects(place));
    for (operation, opcode, reads, writes, self_reads, self_writes) in operations {
        for (code, r, place) in registers() {
            let (reads, writes) =
                if place == A { (self_reads, self_writes) } else { (reads | place, writes | FLAGS) };
            p.add_byte(rows, format!("{operation}{r}"), opcode + code, 4).reads(reads).writes(writes);
        }
        let row = p.add_memory(rows, format!("{operation}{}", p.memory), opcode + 6, [7, 19]);
        row.reads(reads | MEMORY).writes(writes | FLAGS);
        if p.prefix.is_none() {
            rows.add(format!("{operation}{{n}}"), &[opcode + 0x46], 7).reads(reads).writes(writes | FLAGS);
        }
    }
    for (step, opcode) in [("inc", 0x04), ("dec", 0x05)] {
        for (code, r, place) in registers() {
            p.add_byte(rows, format!("{step} {r}"), opcode + code * 8, 4).updates(place).writes(FLAGS_BUT_C);
        }
        let row = p.add_memory(rows, format!("{step} {}", p.memory), opcode + 0x30, [11, 23]);
        row.updates(MEMORY).writes(FLAGS_BUT_C);
    }
}

fn words(rows: &mut Rows, p: &Pointer) {
    let (hl, pointer) = (p.name, p.places());
    p.add(rows, format!("ld {hl},({{nn}})"), 0x2a, 16).reads(MEMORY).writes(pointer);
    p.add(rows, format!("ld ({{nn}}),{hl}"), 0x22, 16).reads(pointer).writes(MEMORY);
    p.add(rows, format!("ld sp,{hl}"), 0xf9, 6).reads(pointer).writes(SP);
    p.add(rows, format!("ex (sp),{hl}"), 0xe3, 19).reads(SP).updates(pointer | STACK);
    p.add(rows, format!("jp ({hl})"), 0xe9, 4).reads(pointer).writes(PC);
    for (code, rr, pair) in p.pairs() {
        let code = code * 16;
        p.add(rows, format!("add {hl},{rr}"), 0x09 + code, 11).reads(pair).updates(pointer).writes(FLAGS_HNC);
        if !p.affects(pair) {
            continue;
        }
        p.add(rows, format!("ld {rr},{{nn}}"), 0x01 + code, 10).writes(pair);
        p.add(rows, format!("inc {rr}"), 0x03 + code, 6).updates(pair);
        p.add(rows, format!("dec {rr}"), 0x0b + code, 6).updates(pair);
        let (qq, stacked) = if pair == SP { ("af", A | FLAGS) } else { (rr, pair) };
        p.add(rows, format!("push {qq}"), 0xc5 + code, 11).reads(stacked).updates(SP).writes(STACK);
        p.add(rows, format!("pop {qq}"), 0xc1 + code, 10).reads(STACK).updates(SP).writes(stacked);
        if p.prefix.is_some() {
            continue;
        }
        let (subtracted, flags) = if pair == HL { (0, FLAGS_BUT_C) } else { (HL | pair, FLAGS) };
        rows.add(format!("sbc hl,{rr}"), &[0xed, 0x42 + code], 15)
            .reads(subtracted | FLAG_C)
            .writes(HL | flags);
        rows.add(format!("adc hl,{rr}"), &[0xed, 0x4a + code], 15)
            .reads(HL | pair | FLAG_C)
            .writes(HL | FLAGS);
        if pair != HL {
            rows.add(format!("ld ({{nn}}),{rr}"), &[0xed, 0x43 + code], 20).reads(pair).writes(MEMORY);
            rows.add(format!("ld {rr},({{nn}})"), &[0xed, 0x4b + code], 20).reads(MEMORY).writes(pair);
        }
    }
}

fn accumulator(rows: &mut Rows) {
    rows.add("ld (bc),a", &[0x02], 7).reads(A | BC).writes(MEMORY);
    rows.add("ld (de),a", &[0x12], 7).reads(A | DE).writes(MEMORY);
    rows.add("ld ({nn}),a", &[0x32], 13).reads(A).writes(MEMORY);
    rows.add("ld a,(bc)", &[0x0a], 7).reads(BC | MEMORY).writes(A);
    rows.add("ld a,(de)", &[0x1a], 7).reads(DE | MEMORY).writes(A);
    rows.add("ld a,({nn})", &[0x3a], 13).reads(MEMORY).writes(A);
    rows.add("rlca", &[0x07], 4).updates(A).writes(FLAGS_HNC);
    rows.add("rrca", &[0x0f], 4).updates(A).writes(FLAGS_HNC);
    rows.add("rla", &[0x17], 4).updates(A | FLAG_C).writes(FLAGS_HNC);
    rows.add("rra", &[0x1f], 4).updates(A | FLAG_C).writes(FLAGS_HNC);
    rows.add("daa", &[0x27], 4).reads(A | FLAGS_HNC).writes(A | (FLAGS & !FLAG_N));
    rows.add("cpl", &[0x2f], 4).updates(A).writes(FLAG_H | FLAG_N);
    rows.add("scf", &[0x37], 4).writes(FLAGS_HNC);
    rows.add("ccf", &[0x3f], 4).reads(FLAG_C).writes(FLAGS_HNC);
    rows.add("neg", &[0xed, 0x44], 8).updates(A).writes(FLAGS);
    rows.add("rrd", &[0xed, 0x67], 18).reads(HL).updates(A | MEMORY).writes(FLAGS_BUT_C);
    rows.add("rld", &[0xed, 0x6f], 18).reads(HL).updates(A | MEMORY).writes(FLAGS_BUT_C);
}

fn bits(rows: &mut Rows) {
    for (index, shift) in (0..).zip(["rlc ", "rrc ", "rl ", "rr ", "sla ", "sra ", "sll ", "srl "]) {
        let carry = if matches!(shift, "rl " | "rr ") { FLAG_C } else { 0 };
        bit_operation(rows, shift, index * 8, carry, FLAGS);
    }
    for bit in 0..8 {
        bit_operation(rows, &format!("bit {bit},"), 0x40 + bit * 8, 0, FLAGS_BUT_C);
        bit_operation(rows, &format!("res {bit},"), 0x80 + bit * 8, 0, 0);
        bit_operation(rows, &format!("set {bit},"), 0xc0 + bit * 8, 0, 0);
    }
}

/// One operation of the CB page, on every operand.
fn bit_operation(rows: &mut Rows, operation: &str, opcode: u8, reads: Places, flags: Places) {
    let documented = operation != "sll ";
    let tests_only = operation.starts_with("bit");
    let written = |operand: Places| if tests_only { flags } else { flags | operand };
    let (plain_cycles, indexed_cycles) = if tests_only { (12, 20) } else { (15, 23) };
    for (code, r, place) in PLAIN.registers() {
        let row = rows.add([operation, r].concat(), &[0xcb, opcode + code], 8);
        row.reads(reads | place).writes(written(place)).documented(documented);
    }
    let row = rows.add([operation, "(hl)"].concat(), &[0xcb, opcode + 6], plain_cycles);
    row.reads(reads | HL | MEMORY).writes(written(MEMORY)).documented(documented);
    for (p, prefix) in INDEXED.iter().zip([0xdd, 0xfd]) {
        let reads = reads | p.places() | MEMORY;
        let row = rows.add([operation, p.memory].concat(), &[prefix, 0xcb, opcode + 6], indexed_cycles);
        row.opcode_last().reads(reads).writes(written(MEMORY)).documented(documented);
        // The other seven opcodes also copy the result to a register.
        for (code, r, place) in PLAIN.registers().into_iter().filter(|_| !tests_only) {
            let row = rows.add([operation, p.memory, ",", r].concat(), &[prefix, 0xcb, opcode + code], 23);
            row.opcode_last().reads(reads).writes(written(MEMORY | place)).documented(false);
        }
    }
}

fn jumps(rows: &mut Rows) {
    rows.add("jp {nn}", &[0xc3], 10).writes(PC);
    rows.add("jr {rel}", &[0x18], 12).writes(PC);
    rows.add("djnz {rel}", &[0x10], 8).taken(13).updates(B).writes(PC);
    rows.add("call {nn}", &[0xcd], 17).updates(SP).writes(STACK | PC);
    rows.add("ret", &[0xc9], 10).reads(STACK).updates(SP).writes(PC);
    rows.add("reti", &[0xed, 0x4d], 14).reads(STACK).updates(SP | INTERRUPTS).writes(PC);
    rows.add("retn", &[0xed, 0x45], 14).reads(STACK).updates(SP | INTERRUPTS).writes(PC);
    for (index, (cc, flag)) in (0..).zip(CONDITIONS) {
        let code = index * 8;
        rows.add(format!("jp {cc},{{nn}}"), &[0xc2 + code], 10).reads(flag).writes(PC);
        let call = rows.add(format!("call {cc},{{nn}}"), &[0xc4 + code], 10).taken(17);
        call.reads(flag).updates(SP).writes(STACK | PC);
        rows.add(format!("ret {cc}"), &[0xc0 + code], 5).taken(11).reads(flag | STACK).updates(SP).writes(PC);
        rows.add(format!("rst {code}"), &[0xc7 + code], 11).updates(SP).writes(STACK | PC);
        if index < 4 {
            rows.add(format!("jr {cc},{{rel}}"), &[0x20 + code], 7).taken(12).reads(flag).writes(PC);
        }
    }
}

fn control(rows: &mut Rows) {
    rows.add("nop", &[0x00], 4);
    rows.add("halt", &[0x76], 4);
    rows.add("ex de,hl", &[0xeb], 4).updates(DE | HL);
    rows.add("ex af,af'", &[0x08], 4).updates(A | FLAGS | SHADOW_AF);
    rows.add("exx", &[0xd9], 4).updates(BC | DE | HL | SHADOW_PAIRS);
    rows.add("di", &[0xf3], 4).updates(INTERRUPTS);
    rows.add("ei", &[0xfb], 4).updates(INTERRUPTS);
    for (mode, opcode) in [(0, 0x46), (1, 0x56), (2, 0x5e)] {
        rows.add(format!("im {mode}"), &[0xed, opcode], 8).updates(INTERRUPTS);
    }
    rows.add("ld i,a", &[0xed, 0x47], 9).reads(A).writes(I);
    rows.add("ld r,a", &[0xed, 0x4f], 9).reads(A).writes(R);
    rows.add("ld a,i", &[0xed, 0x57], 9).reads(I | INTERRUPTS).writes(A | FLAGS_BUT_C);
    rows.add("ld a,r", &[0xed, 0x5f], 9).reads(R | INTERRUPTS).writes(A | FLAGS_BUT_C);
}

/// A or B goes on the high half of the address bus, so it counts as read.
fn ports(rows: &mut Rows) {
    rows.add("in a,({n})", &[0xdb], 11).reads(PORTS).updates(A);
    rows.add("out ({n}),a", &[0xd3], 11).reads(A).writes(PORTS);
    for (code, r, place) in PLAIN.registers() {
        let code = code * 8;
        rows.add(format!("in {r},(c)"), &[0xed, 0x40 + code], 12)
            .reads(BC | PORTS)
            .writes(place | FLAGS_BUT_C);
        rows.add(format!("out (c),{r}"), &[0xed, 0x41 + code], 12).reads(BC | place).writes(PORTS);
    }
    rows.add("in f,(c)", &[0xed, 0x70], 12).reads(BC | PORTS).writes(FLAGS_BUT_C).documented(false);
    rows.add("out (c),0", &[0xed, 0x71], 12).reads(BC).writes(PORTS).documented(false);
}

fn blocks(rows: &mut Rows) {
    let families = [
        (["ldi", "ldd", "ldir", "lddr"], DE | MEMORY, BC | DE | MEMORY | FLAG_H | FLAG_N | FLAG_PV),
        (["cpi", "cpd", "cpir", "cpdr"], A | MEMORY, BC | FLAGS_BUT_C),
        (["ini", "ind", "inir", "indr"], PORTS, B | MEMORY | FLAGS),
        (["outi", "outd", "otir", "otdr"], MEMORY, B | PORTS | FLAGS),
    ];
    for (family, (names, reads, writes)) in (0..).zip(families) {
        for (variant, name) in (0..).zip(names) {
            let row = rows.add(name, &[0xed, 0xa0 + variant * 8 + family], 16);
            let row = row.reads(reads | BC).updates(HL).writes(writes);
            if variant >= 2 {
                row.taken(21).writes(PC);
            }
        }
    }
}
