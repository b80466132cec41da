//! Jumps, calls and interrupts.

use super::operand::Operands;
use super::*;

/// The names of each pair of opposite conditions, the usual one first, and the flags that it tests.
const CONDITIONS: [([&[&str]; 2], Places); 8] = [
    ([&["o"], &["no"]], FLAG_O),
    ([&["b", "c", "nae"], &["ae", "nc", "nb"]], FLAG_C),
    ([&["z", "e"], &["nz", "ne"]], FLAG_Z),
    ([&["be", "na"], &["a", "nbe"]], FLAG_C | FLAG_Z),
    ([&["s"], &["ns"]], FLAG_S),
    ([&["p", "pe"], &["np", "po"]], FLAG_P),
    ([&["l", "nge"], &["ge", "nl"]], FLAG_S | FLAG_O),
    ([&["le", "ng"], &["g", "nle"]], FLAG_S | FLAG_O | FLAG_Z),
];

const POPS: Places = STACK_POINTER | STACK;
const CALLS: Places = SP | STACK | PC;
const INTERRUPT_READS: Places = ALL_FLAGS | CS | STACK_POINTER | MEMORY;
const INTERRUPT_WRITES: Places = FLAG_I | FLAG_T | CS | CALLS;

const SINGLES: &[Single] = &[
    ("jmp short {rel}", 0xeb, 15, 0, PC),
    ("jmp {rel16}", 0xe9, 15, 0, PC),
    ("call {rel16}", 0xe8, 21, STACK_POINTER, CALLS),
    ("ret", 0xc3, 20, POPS, SP | PC),
    ("ret {nn}", 0xc2, 24, POPS, SP | PC),
    ("retf", 0xcb, 34, POPS, SP | CS | PC),
    ("retf {nn}", 0xca, 35, POPS, SP | CS | PC),
    ("int {n}", 0xcd, 69, INTERRUPT_READS, INTERRUPT_WRITES),
    ("int3", 0xcc, 71, INTERRUPT_READS, INTERRUPT_WRITES),
    ("iret", 0xcf, 44, POPS, ALL_FLAGS | SP | CS | PC),
    ("cli", 0xfa, 2, 0, FLAG_I),
    ("sti", 0xfb, 2, 0, FLAG_I),
    ("hlt", 0xf4, 2, 0, 0),
    ("wait", 0x9b, 3, 0, 0),
];

pub fn add(rows: &mut Rows, words: &Operands) {
    add_singles(rows, SINGLES);
    rows.add("into", &[0xce], 4).taken(72).reads(INTERRUPT_READS).writes(INTERRUPT_WRITES);
    rows.add("jmp {nn}:{nn}", &[0xea], 15).last_field_first().writes(CS | PC);
    rows.add("call {nn}:{nn}", &[0x9a], 36).last_field_first().reads(CS | STACK_POINTER).writes(CS | CALLS);
    for (pair, (conditions, flags)) in (0..).zip(CONDITIONS) {
        for (opcode, names) in (0x70 + 2 * pair..).zip(conditions) {
            for name in names {
                rows.add(format!("j{name} {{rel}}"), &[opcode], 4).taken(16).reads(flags).writes(PC);
            }
        }
    }
    for (name, opcode, clocks, taken, flag) in [
        ("loop", 0xe2, 5, 17, 0),
        ("loopz", 0xe1, 6, 18, FLAG_Z),
        ("loope", 0xe1, 6, 18, FLAG_Z),
        ("loopnz", 0xe0, 6, 18, FLAG_Z),
        ("loopne", 0xe0, 6, 18, FLAG_Z),
    ] {
        rows.add(format!("{name} {{rel}}"), &[opcode], clocks)
            .taken(taken)
            .reads(flag)
            .updates(CX)
            .writes(PC);
    }
    rows.add("jcxz {rel}", &[0xe3], 6).taken(18).reads(CX).writes(PC);
    for to in &words.all {
        let row = rows.add(format!("call {}", to.sized), &[0xff, to.modrm(2)], to.clocks(20, 21, 2));
        row.reads(to.value() | STACK_POINTER).writes(CALLS);
        let row = rows.add(format!("jmp {}", to.sized), &[0xff, to.modrm(4)], to.clocks(11, 16, 1));
        row.reads(to.value()).writes(PC);
    }
    for to in words.memory() {
        let row = rows.add(format!("call far {}", to.text), &[0xff, to.modrm(3)], to.clocks(0, 37, 4));
        row.reads(to.value() | CS | STACK_POINTER).writes(CS | CALLS);
        let row = rows.add(format!("jmp far {}", to.text), &[0xff, to.modrm(5)], to.clocks(0, 23, 2));
        row.reads(to.value()).writes(CS | PC);
    }
}
