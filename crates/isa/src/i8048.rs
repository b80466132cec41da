//! The Intel 8048. Times are in machine cycles.
//!
//! No code is generated for this CPU, so its places are coarse: all of internal RAM is one.

use crate::Cpu;
use crate::places::Places;
pub use crate::places::{MEMORY, PC, PORTS};
use crate::table::Rows;

pub const A: Places = 1 << 0;
/// Internal RAM, with both register banks and the stack. [`MEMORY`] is external data and the program.
pub const RAM: Places = 1 << 1;
pub const SP: Places = 1 << 2;
pub const REGISTER_BANK: Places = 1 << 3;
pub const MEMORY_BANK: Places = 1 << 4;
/// The timer's count, mode and flag.
pub const TIMER: Places = 1 << 5;
/// Both interrupt enables, and whether a handler is running.
pub const INTERRUPTS: Places = 1 << 6;
pub const FLAG_C: Places = 1 << 7;
pub const FLAG_AC: Places = 1 << 8;
pub const FLAG_F0: Places = 1 << 9;
pub const FLAG_F1: Places = 1 << 10;

pub const PSW: Places = FLAG_C | FLAG_AC | FLAG_F0 | REGISTER_BANK | SP;

const CARRIES: Places = FLAG_C | FLAG_AC;
/// What reading `Rr` or `@Ri` depends on.
const REGISTER: Places = RAM | REGISTER_BANK;

/// Syntax, opcode, cycles, reads and writes.
type Operation = (&'static str, u8, u8, Places, Places);

const SINGLES: &[Operation] = &[
    ("mov a,#{n}", 0x23, 2, 0, A),
    ("add a,#{n}", 0x03, 2, A, A | CARRIES),
    ("addc a,#{n}", 0x13, 2, A | FLAG_C, A | CARRIES),
    ("anl a,#{n}", 0x53, 2, A, A),
    ("orl a,#{n}", 0x43, 2, A, A),
    ("xrl a,#{n}", 0xd3, 2, A, A),
    ("dec a", 0x07, 1, A, A),
    ("inc a", 0x17, 1, A, A),
    ("clr a", 0x27, 1, 0, A),
    ("cpl a", 0x37, 1, A, A),
    ("swap a", 0x47, 1, A, A),
    ("da a", 0x57, 1, A | CARRIES, A | FLAG_C),
    ("rrc a", 0x67, 1, A | FLAG_C, A | FLAG_C),
    ("rr a", 0x77, 1, A, A),
    ("rl a", 0xe7, 1, A, A),
    ("rlc a", 0xf7, 1, A | FLAG_C, A | FLAG_C),
    ("clr c", 0x97, 1, 0, FLAG_C),
    ("cpl c", 0xa7, 1, FLAG_C, FLAG_C),
    ("clr f0", 0x85, 1, 0, FLAG_F0),
    ("cpl f0", 0x95, 1, FLAG_F0, FLAG_F0),
    ("clr f1", 0xa5, 1, 0, FLAG_F1),
    ("cpl f1", 0xb5, 1, FLAG_F1, FLAG_F1),
    ("mov a,psw", 0xc7, 1, PSW, A),
    ("mov psw,a", 0xd7, 1, A, PSW),
    ("sel rb0", 0xc5, 1, 0, REGISTER_BANK),
    ("sel rb1", 0xd5, 1, 0, REGISTER_BANK),
    ("sel mb0", 0xe5, 1, 0, MEMORY_BANK),
    ("sel mb1", 0xf5, 1, 0, MEMORY_BANK),
    ("movp a,@a", 0xa3, 2, A | MEMORY, A),
    ("movp3 a,@a", 0xe3, 2, A | MEMORY, A),
    ("jmpp @a", 0xb3, 2, A | MEMORY, PC),
    ("jmp {far}", 0x04, 2, MEMORY_BANK | INTERRUPTS, PC),
    ("call {far}", 0x14, 2, MEMORY_BANK | INTERRUPTS | PSW, RAM | SP | PC),
    ("ret", 0x83, 2, RAM | SP | INTERRUPTS, SP | PC),
    ("retr", 0x93, 2, RAM | SP | INTERRUPTS, PSW | INTERRUPTS | PC),
    ("jc {near}", 0xf6, 2, FLAG_C, PC),
    ("jnc {near}", 0xe6, 2, FLAG_C, PC),
    ("jz {near}", 0xc6, 2, A, PC),
    ("jnz {near}", 0x96, 2, A, PC),
    ("jf0 {near}", 0xb6, 2, FLAG_F0, PC),
    ("jf1 {near}", 0x76, 2, FLAG_F1, PC),
    ("jt0 {near}", 0x36, 2, PORTS, PC),
    ("jnt0 {near}", 0x26, 2, PORTS, PC),
    ("jt1 {near}", 0x56, 2, PORTS, PC),
    ("jnt1 {near}", 0x46, 2, PORTS, PC),
    ("jni {near}", 0x86, 2, PORTS, PC),
    ("jtf {near}", 0x16, 2, TIMER, TIMER | PC),
    ("mov a,t", 0x42, 1, TIMER, A),
    ("mov t,a", 0x62, 1, A | TIMER, TIMER),
    ("strt t", 0x55, 1, TIMER, TIMER),
    ("strt cnt", 0x45, 1, TIMER, TIMER),
    ("stop tcnt", 0x65, 1, TIMER, TIMER),
    ("nop", 0x00, 1, 0, 0),
    ("en i", 0x05, 1, INTERRUPTS, INTERRUPTS),
    ("dis i", 0x15, 1, INTERRUPTS, INTERRUPTS),
    ("en tcnti", 0x25, 1, INTERRUPTS, INTERRUPTS),
    ("dis tcnti", 0x35, 1, INTERRUPTS, INTERRUPTS),
    ("ent0 clk", 0x75, 1, 0, 0),
    ("ins a,bus", 0x08, 2, PORTS, A),
    ("outl bus,a", 0x02, 2, A, PORTS),
    ("orl bus,#{n}", 0x88, 2, PORTS, PORTS),
    ("anl bus,#{n}", 0x98, 2, PORTS, PORTS),
];

// In the families below, `_` stands for the operand that the low bits of the opcode select.

const ON_REGISTER_OR_POINTER: &[Operation] = &[
    ("mov a,_", 0xf0, 1, REGISTER, A),
    ("mov _,a", 0xa0, 1, REGISTER | A, RAM),
    ("mov _,#{n}", 0xb0, 2, REGISTER, RAM),
    ("add a,_", 0x60, 1, REGISTER | A, A | CARRIES),
    ("addc a,_", 0x70, 1, REGISTER | A | FLAG_C, A | CARRIES),
    ("anl a,_", 0x50, 1, REGISTER | A, A),
    ("orl a,_", 0x40, 1, REGISTER | A, A),
    ("xrl a,_", 0xd0, 1, REGISTER | A, A),
    ("xch a,_", 0x20, 1, REGISTER | A, RAM | A),
    ("inc _", 0x10, 1, REGISTER, RAM),
];

const ON_REGISTER: &[Operation] =
    &[("dec _", 0xc0, 1, REGISTER, RAM), ("djnz _,{near}", 0xe0, 2, REGISTER, RAM | PC)];

const ON_POINTER: &[Operation] = &[
    ("xchd a,_", 0x30, 1, REGISTER | A, RAM | A),
    ("movx a,_", 0x80, 2, REGISTER | MEMORY, A),
    ("movx _,a", 0x90, 2, REGISTER | A, MEMORY),
];

const ON_PORT: &[Operation] = &[
    ("in a,_", 0x08, 2, PORTS, A),
    ("outl _,a", 0x38, 2, A, PORTS),
    ("orl _,#{n}", 0x88, 2, PORTS, PORTS),
    ("anl _,#{n}", 0x98, 2, PORTS, PORTS),
];

const ON_EXPANDER_PORT: &[Operation] = &[
    ("movd a,_", 0x08, 2, PORTS, A),
    ("movd _,a", 0x38, 2, A, PORTS),
    ("orld _,a", 0x88, 2, A | PORTS, PORTS),
    ("anld _,a", 0x98, 2, A | PORTS, PORTS),
];

pub(crate) fn rows() -> Rows {
    let mut rows = Rows::new(Cpu::I8048);
    let mut add = |operations: &[Operation], operand: &str, code: u8| {
        for &(syntax, opcode, cycles, reads, writes) in operations {
            rows.add(syntax.replace('_', operand), &[opcode + code], cycles).reads(reads).writes(writes);
        }
    };
    add(SINGLES, "", 0);
    for n in 0..8 {
        add(ON_REGISTER_OR_POINTER, &format!("r{n}"), 8 + n);
        add(ON_REGISTER, &format!("r{n}"), 8 + n);
        add(&[("jb_ {near}", 0x12, 2, A, PC)], &n.to_string(), n * 0x20);
    }
    for n in 0..2 {
        add(ON_REGISTER_OR_POINTER, &format!("@r{n}"), n);
        add(ON_POINTER, &format!("@r{n}"), n);
        add(ON_PORT, &format!("p{}", n + 1), n + 1);
    }
    for n in 4..8 {
        add(ON_EXPANDER_PORT, &format!("p{n}"), n);
    }
    rows
}
