//! Moves, the stack, ports and strings.

use super::operand::{Operand, Operands};
use super::*;

const LOW_FLAGS: Places = FLAGS & !FLAG_O;

const SINGLES: &[Single] = &[
    ("nop", 0x90, 3, 0, 0),
    ("xlatb", 0xd7, 11, AL | BX | DS | MEMORY, AL),
    ("lahf", 0x9f, 2, LOW_FLAGS, AH),
    ("sahf", 0x9e, 4, AH, LOW_FLAGS),
    ("pushf", 0x9c, 14, ALL_FLAGS | STACK_POINTER, SP | STACK),
    ("popf", 0x9d, 12, STACK_POINTER | STACK, SP | ALL_FLAGS),
];

pub fn add(rows: &mut Rows, operands: &[Operands; 2]) {
    add_singles(rows, SINGLES);
    for operands in operands {
        moves(rows, operands);
        exchanges(rows, operands);
        ports(rows, operands);
        strings(rows, operands);
    }
    segments(rows, &operands[1]);
    addresses(rows, &operands[1]);
    stack(rows, &operands[1]);
    // These come after the repeated string instructions, which begin with the same bytes.
    add_singles(rows, &[("rep", 0xf3, 2, 0, 0), ("repne", 0xf2, 2, 0, 0), ("lock", 0xf0, 2, 0, 0)]);
}

fn are_one_register(a: &Operand, b: &Operand) -> bool {
    a.place == b.place
}

fn moves(rows: &mut Rows, operands: &Operands) {
    let (w, immediate, accumulator) = (operands.w, operands.immediate, operands.accumulator());
    let (name, clocks) = (&accumulator.text, 10 + operands.transfer_clocks);
    rows.add(format!("mov {name},[{{nn}}]"), &[0xa0 | w], clocks)
        .reads(MEMORY | DS)
        .writes(accumulator.place);
    rows.add(format!("mov [{{nn}}],{name}"), &[0xa2 | w], clocks)
        .reads(accumulator.place | DS)
        .writes(MEMORY);
    for register in operands.registers() {
        let opcode = 0xb0 | w << 3 | register.number();
        rows.add(format!("mov {},{immediate}", register.text), &[opcode], 4).writes(register.place);
    }
    for (opcode, in_memory) in [(0x88, 9), (0x8a, 8)] {
        for (operand, register) in operands.with_registers() {
            let (to, from) = if opcode == 0x88 { (operand, register) } else { (register, operand) };
            let encoding = [opcode | w, operand.modrm(register.number())];
            let row = rows.add(
                ["mov ", &to.text, ",", &from.text].concat(),
                &encoding,
                operand.clocks(2, in_memory, 1),
            );
            if !are_one_register(to, from) {
                row.reads(from.value() | to.address).writes(to.place);
            }
        }
    }
    for to in &operands.all {
        let syntax = format!("mov {},{immediate}", to.sized);
        rows.add(syntax, &[0xc6 | w, to.modrm(0)], to.clocks(4, 10, 1)).reads(to.address).writes(to.place);
    }
}

fn exchanges(rows: &mut Rows, operands: &Operands) {
    let mut add = |first: &Operand, second: &Operand, encoding: &[u8], clocks| {
        let row = rows.add(["xchg ", &first.text, ",", &second.text].concat(), encoding, clocks);
        if !are_one_register(first, second) {
            row.reads(first.address | second.address).updates(first.place | second.place);
        }
    };
    if operands.w == 1 {
        for register in operands.registers() {
            add(operands.accumulator(), register, &[0x90 | register.number()], 3);
        }
        for register in &operands.registers()[1..] {
            add(register, operands.accumulator(), &[0x90 | register.number()], 3);
        }
    }
    for (operand, register) in operands.with_registers() {
        let (encoding, clocks) =
            ([0x86 | operands.w, operand.modrm(register.number())], operand.clocks(4, 17, 2));
        add(register, operand, &encoding, clocks);
        if operand.is_memory() {
            add(operand, register, &encoding, clocks);
        }
    }
}

fn ports(rows: &mut Rows, operands: &Operands) {
    let (name, data) = (&operands.accumulator().text, operands.accumulator().place);
    for (port, opcode, clocks, address) in [("{n}", 0xe4, 10, 0), ("dx", 0xec, 8, DX)] {
        let (opcode, clocks) = (opcode | operands.w, clocks + operands.transfer_clocks);
        rows.add(format!("in {name},{port}"), &[opcode], clocks).reads(address | PORTS).writes(data);
        rows.add(format!("out {port},{name}"), &[opcode | 2], clocks).reads(address | data).writes(PORTS);
    }
}

fn strings(rows: &mut Rows, operands: &Operands) {
    const SOURCE: Places = SI | DS | MEMORY;
    const DESTINATION: Places = DI | ES;
    let (data, suffix) = (operands.accumulator().place, ["b", "w"][usize::from(operands.w)]);
    for (name, opcode, once, each, transfers, reads, writes) in [
        ("movs", 0xa4, 18, 17, 2, SOURCE | DESTINATION, SI | DI | MEMORY),
        ("cmps", 0xa6, 22, 22, 2, SOURCE | DESTINATION, SI | DI | FLAGS),
        ("stos", 0xaa, 11, 10, 1, data | DESTINATION, DI | MEMORY),
        ("lods", 0xac, 12, 13, 1, SOURCE, SI | data),
        ("scas", 0xae, 15, 15, 1, data | DESTINATION | MEMORY, DI | FLAGS),
    ] {
        let (opcode, more, reads) =
            (opcode | operands.w, transfers * operands.transfer_clocks, reads | FLAG_D);
        rows.add(format!("{name}{suffix}"), &[opcode], once + more).reads(reads).writes(writes);
        let prefixes: &[_] =
            if writes & FLAGS == 0 { &[("rep", 0xf3)] } else { &[("repe", 0xf3), ("repne", 0xf2)] };
        for &(prefix, byte) in prefixes {
            // With a count of 0 the registers and flags keep their values, so they are read too.
            let row =
                rows.add(format!("{prefix} {name}{suffix}"), &[byte, opcode], 9).taken(11 + each + more);
            row.reads(reads | writes & !MEMORY).writes(writes).updates(CX);
        }
    }
}

fn segments(rows: &mut Rows, words: &Operands) {
    for (number, (name, segment)) in (0..).zip(SEGMENT_REGISTERS) {
        rows.add(name, &[0x26 | number << 3], 2).reads(segment);
        rows.add(format!("push {name}"), &[0x06 | number << 3], 14)
            .reads(segment | STACK_POINTER)
            .writes(SP | STACK);
        for to in &words.all {
            let row =
                rows.add(format!("mov {},{name}", to.text), &[0x8c, to.modrm(number)], to.clocks(2, 8, 1));
            row.reads(segment | to.address).writes(to.place);
        }
        if segment == CS {
            continue;
        }
        rows.add(format!("pop {name}"), &[0x07 | number << 3], 12)
            .reads(STACK_POINTER | STACK)
            .writes(SP | segment);
        for from in &words.all {
            let syntax = format!("mov {name},{}", from.text);
            rows.add(syntax, &[0x8e, from.modrm(number)], from.clocks(2, 8, 1))
                .reads(from.value())
                .writes(segment);
        }
    }
}

fn addresses(rows: &mut Rows, words: &Operands) {
    for (from, to) in words.with_registers().filter(|(from, _)| from.is_memory()) {
        let (modrm, operands) = (from.modrm(to.number()), [&to.text, ",", &from.text].concat());
        let row = rows.add(format!("lea {operands}"), &[0x8d, modrm], 2 + from.address_clocks);
        if from.text.trim_matches(['[', ']']) != to.text {
            row.reads(from.address & !(DS | SS)).writes(to.place);
        }
        for (name, opcode, segment) in [("les", 0xc4, ES), ("lds", 0xc5, DS)] {
            let row = rows.add(format!("{name} {operands}"), &[opcode, modrm], from.clocks(0, 16, 2));
            row.reads(from.value()).writes(to.place | segment);
        }
    }
}

fn stack(rows: &mut Rows, words: &Operands) {
    let mut add = |operand: &Operand, push: &[u8], pop: &[u8], [push_clocks, pop_clocks]: [u8; 2]| {
        let row = rows.add(format!("push {}", operand.sized), push, push_clocks);
        row.reads(operand.value() | STACK_POINTER).writes(SP | STACK);
        let row = rows.add(format!("pop {}", operand.sized), pop, pop_clocks);
        row.reads(operand.address | STACK_POINTER | STACK).writes(SP | operand.place);
    };
    for register in words.registers() {
        add(register, &[0x50 | register.number()], &[0x58 | register.number()], [14, 12]);
    }
    for operand in &words.all {
        let clocks = [operand.clocks(15, 16, 2), operand.clocks(14, 17, 2)];
        add(operand, &[0xff, operand.modrm(6)], &[0x8f, operand.modrm(0)], clocks);
    }
}
