//! Arithmetic, logic and shifts.

use super::operand::{Operand, Operands};
use super::*;

/// In the order of their numbers in an encoding, with the flag that each takes in.
const BINARY: [(&str, Places); 8] =
    [("add", 0), ("or", 0), ("adc", FLAG_C), ("sbb", FLAG_C), ("and", 0), ("sub", 0), ("xor", 0), ("cmp", 0)];

/// Mnemonic, number, and the flags read and written.
const SHIFTS: [(&str, u8, Places, Places); 7] = [
    ("rol", 0, 0, FLAG_C | FLAG_O),
    ("ror", 1, 0, FLAG_C | FLAG_O),
    ("rcl", 2, FLAG_C, FLAG_C | FLAG_O),
    ("rcr", 3, FLAG_C, FLAG_C | FLAG_O),
    ("shl", 4, 0, FLAGS),
    ("shr", 5, 0, FLAGS),
    ("sar", 7, 0, FLAGS),
];

/// Mnemonic, number, and the least and most clocks with a byte and with a word in a register.
const PRODUCTS: [(&str, u8, [[u8; 2]; 2]); 4] = [
    ("mul", 4, [[70, 78], [118, 134]]),
    ("imul", 5, [[80, 101], [128, 157]]),
    ("div", 6, [[80, 90], [144, 162]]),
    ("idiv", 7, [[100, 114], [164, 186]]),
];

const SINGLES: &[Single] = &[
    ("cbw", 0x98, 2, AL, AH),
    ("daa", 0x27, 4, AL | FLAG_A | FLAG_C, AL | FLAGS),
    ("das", 0x2f, 4, AL | FLAG_A | FLAG_C, AL | FLAGS),
    ("cmc", 0xf5, 2, FLAG_C, FLAG_C),
    ("clc", 0xf8, 2, 0, FLAG_C),
    ("stc", 0xf9, 2, 0, FLAG_C),
    ("cld", 0xfc, 2, 0, FLAG_D),
    ("std", 0xfd, 2, 0, FLAG_D),
];

pub fn add(rows: &mut Rows, operands: &[Operands; 2]) {
    add_singles(rows, SINGLES);
    rows.add("cwd", &[0x99], 5).taken(6).reads(AH).writes(DX);
    for (syntax, encoding, [least, most], reads) in [
        ("aaa", &[0x37][..], [8, 9], AX | FLAG_A),
        ("aas", &[0x3f], [8, 9], AX | FLAG_A),
        ("aam", &[0xd4, 10], [77, 83], AL),
        ("aam {n}", &[0xd4], [77, 87], AL),
        ("aad", &[0xd5, 10], [61, 61], AX),
        ("aad {n}", &[0xd5], [59, 67], AX),
    ] {
        rows.add(syntax, encoding, least).taken(most).reads(reads).writes(AX | FLAGS);
    }
    for operands in operands {
        for (number, (name, carry)) in (0..).zip(BINARY) {
            with_register(rows, operands, number, name, carry);
            with_immediate(rows, operands, number, name, carry);
        }
        tests(rows, operands);
        unary(rows, operands);
        shifts(rows, operands);
        products(rows, operands);
    }
}

fn with_register(rows: &mut Rows, operands: &Operands, number: u8, name: &str, carry: Places) {
    for direction in [0, 2] {
        for (operand, register) in operands.with_registers() {
            let (to, from) = if direction == 0 { (operand, register) } else { (register, operand) };
            let (inputs, output) = match (name, to.place == from.place) {
                ("xor" | "sub" | "sbb", true) => (0, to.place),
                ("cmp", true) => (0, 0),
                ("and" | "or", true) | ("cmp", false) => (to.value() | from.value(), 0),
                _ => (to.value() | from.value(), to.place),
            };
            let clocks = if output == MEMORY { operand.clocks(3, 16, 2) } else { operand.clocks(3, 9, 1) };
            let encoding = [number << 3 | direction | operands.w, operand.modrm(register.number())];
            let row = rows.add([name, " ", &to.text, ",", &from.text].concat(), &encoding, clocks);
            // What `sbb r,r` takes from the carry it gives back.
            let kept = if name == "sbb" && inputs == 0 { FLAG_C } else { 0 };
            row.reads(inputs | carry).writes(output | FLAGS & !kept);
        }
    }
}

fn with_immediate(rows: &mut Rows, operands: &Operands, number: u8, name: &str, carry: Places) {
    let (w, compares) = (operands.w, name == "cmp");
    let mut add = |to: &Operand, immediate: &str, encoding: &[u8]| {
        let clocks = if compares { to.clocks(4, 11, 1) } else { to.clocks(4, 17, 2) };
        let row = rows.add(format!("{name} {},{immediate}", to.sized), encoding, clocks);
        row.reads(to.value() | carry).writes(if compares { FLAGS } else { to.place | FLAGS });
    };
    add(operands.accumulator(), operands.immediate, &[number << 3 | 4 | w]);
    for to in &operands.all {
        add(to, operands.immediate, &[0x80 | w, to.modrm(number)]);
        if w == 1 {
            add(to, "byte {sn}", &[0x83, to.modrm(number)]);
        }
    }
}

fn tests(rows: &mut Rows, operands: &Operands) {
    let (w, immediate, accumulator) = (operands.w, operands.immediate, operands.accumulator());
    let mut add = |left: &str, right: &str, encoding: &[u8], clocks, reads| {
        rows.add(["test ", left, ",", right].concat(), encoding, clocks).reads(reads).writes(FLAGS);
    };
    add(&accumulator.text, immediate, &[0xa8 | w], 4, accumulator.place);
    for operand in &operands.all {
        add(
            &operand.sized,
            immediate,
            &[0xf6 | w, operand.modrm(0)],
            operand.clocks(5, 11, 1),
            operand.value(),
        );
    }
    for (operand, register) in operands.with_registers() {
        let (encoding, reads) =
            ([0x84 | w, operand.modrm(register.number())], operand.value() | register.place);
        add(&operand.text, &register.text, &encoding, operand.clocks(3, 9, 1), reads);
        if operand.is_memory() {
            add(&register.text, &operand.text, &encoding, operand.clocks(3, 9, 1), reads);
        }
    }
}

fn unary(rows: &mut Rows, operands: &Operands) {
    const STEP_FLAGS: Places = FLAGS & !FLAG_C;
    if operands.w == 1 {
        for register in operands.registers() {
            for (name, opcode) in [("inc", 0x40), ("dec", 0x48)] {
                let row = rows.add(format!("{name} {}", register.text), &[opcode | register.number()], 2);
                row.updates(register.place).writes(STEP_FLAGS);
            }
        }
    }
    for (name, opcode, number, flags) in [
        ("inc", 0xfe, 0, STEP_FLAGS),
        ("dec", 0xfe, 1, STEP_FLAGS),
        ("not", 0xf6, 2, 0),
        ("neg", 0xf6, 3, FLAGS),
    ] {
        for operand in &operands.all {
            let encoding = [opcode | operands.w, operand.modrm(number)];
            let row = rows.add(format!("{name} {}", operand.sized), &encoding, operand.clocks(3, 15, 2));
            row.reads(operand.value()).writes(operand.place | flags);
        }
    }
}

fn shifts(rows: &mut Rows, operands: &Operands) {
    for (name, number, carry, flags) in SHIFTS {
        for operand in &operands.all {
            let (modrm, reads, writes) =
                (operand.modrm(number), operand.value() | carry, operand.place | flags);
            let (syntax, clocks) = (format!("{name} {},1", operand.sized), operand.clocks(2, 15, 2));
            rows.add(syntax, &[0xd0 | operands.w, modrm], clocks).reads(reads).writes(writes);
            // With a count of 0 the flags keep their values, so they are read too.
            let (syntax, clocks) = (format!("{name} {},cl", operand.sized), operand.clocks(8, 20, 2));
            let row = rows.add(syntax, &[0xd2 | operands.w, modrm], clocks).taken(clocks + 4);
            row.reads(reads | CL | flags).writes(writes);
        }
    }
}

/// A division that overflows calls a handler. The rows give the effects of one that does not.
fn products(rows: &mut Rows, operands: &Operands) {
    let double = if operands.w == 0 { AX } else { AX | DX };
    for (name, number, clocks) in PRODUCTS {
        let input = if name.ends_with("div") { double } else { operands.accumulator().place };
        for operand in &operands.all {
            let [least, most] =
                clocks[usize::from(operands.w)].map(|clocks| operand.clocks(clocks, clocks + 5, 1));
            let row = rows.add(
                format!("{name} {}", operand.sized),
                &[0xf6 | operands.w, operand.modrm(number)],
                least,
            );
            row.taken(most).reads(input | operand.value()).writes(double | FLAGS);
        }
    }
}
