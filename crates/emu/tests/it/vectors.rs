//! Single instructions from random states, against results recorded from other emulators.

use std::fmt::Debug;
use std::fs::File;
use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;
use ply8_emu::{Core, F8, Last, Mos6502, Z80};
use serde_json::Value;

use crate::flat::{Flat, Transfer};

pub fn number<T: TryFrom<u64, Error: Debug>>(value: &Value) -> T {
    value.as_u64().expect("a number").try_into().expect("a number in range")
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

pub fn transfers(value: &Value) -> Vec<Transfer> {
    let transfer = |row: &Value| (number(&row[0]), number(&row[1]), if row[2] == "r" { 'r' } else { 'w' });
    list(value).iter().map(transfer).collect()
}

pub fn cases(file: &str) -> impl Iterator<Item = Value> {
    let path = format!("{}/../../../shared/cpu/{file}.jsonl.gz", env!("CARGO_MANIFEST_DIR"));
    let lines = BufReader::new(GzDecoder::new(File::open(&path).expect(&path))).lines();
    lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap())
}

/// `load` makes a core from a case and one of its two states.
fn check<C: Core + PartialEq + Debug>(file: &str, count: usize, load: impl Fn(&Value, &str) -> C) {
    let mut bus = Flat::new(&[]);
    let mut passed = 0;
    for case in cases(file) {
        let name = &case["name"];
        for cell in list(&case["initial"]["ram"]) {
            bus.memory[number::<usize>(&cell[0])] = number(&cell[1]);
        }
        let ports = transfers(&case["ports"]);
        bus.inputs = ports.iter().filter(|port| port.2 == 'r').map(|port| port.1).collect();
        bus.ports.clear();
        bus.accesses.clear();

        let mut cpu = load(&case, "initial");
        bus.step(&mut cpu);

        let mut expected = load(&case, "final");
        expected.stall(number(&case["cycles"]));
        assert_eq!(cpu, expected, "{name}");
        assert_eq!(bus.ports, ports, "{name}");
        let cells = list(&case["final"]["ram"]);
        for cell in cells {
            assert_eq!(bus.memory[number::<usize>(&cell[0])], number::<u8>(&cell[1]), "{name}: {cell}");
        }
        for (address, _, _) in bus.accesses.iter().filter(|access| access.2 == 'w') {
            assert!(cells.iter().any(|cell| cell[0] == *address), "{name} wrote to {address}");
        }
        if let Some(accesses) = case.get("bus") {
            assert_eq!(bus.accesses, transfers(accesses), "{name}");
        }
        passed += 1;
    }
    assert_eq!(passed, count);
}

fn z80(case: &Value, when: &str) -> Z80 {
    let state = &case[when];
    let [a, f, b, c, d, e, h, l, i, r, q] =
        ["a", "f", "b", "c", "d", "e", "h", "l", "i", "r", "q"].map(|name| number(&state[name]));
    let [pc, sp, ix, iy, wz] = ["pc", "sp", "ix", "iy", "wz"].map(|name| number(&state[name]));
    let halts =
        ["76 ", "DD 76 ", "FD 76 "].iter().any(|halt| case["name"].as_str().unwrap().starts_with(halt));
    let last = match () {
        () if halts && when == "final" => Last::Halt,
        () if state["ei"] == 1 => Last::Ei,
        () if state["p"] == 1 => Last::ReadIff2,
        () => Last::Other,
    };
    let alternates = ["af_", "bc_", "de_", "hl_"].map(|name| number(&state[name]));
    let (interrupt_mode, iff1, iff2) = (number(&state["im"]), state["iff1"] == 1, state["iff2"] == 1);
    #[rustfmt::skip]
    let cpu = Z80 {
        pc, sp, a, f, b, c, d, e, h, l, ix, iy, alternates, i, r, interrupt_mode, iff1, iff2, wz, q, last,
        ..Z80::default()
    };
    cpu
}

fn mos6502(case: &Value, when: &str) -> Mos6502 {
    let state = &case[when];
    let [s, a, x, y, p] = ["s", "a", "x", "y", "p"].map(|name| number(&state[name]));
    let delays_mask =
        ["28 ", "58 ", "78 "].iter().any(|late| case["name"].as_str().unwrap().starts_with(late));
    let mask_changed = (p ^ number::<u8>(&case["initial"]["p"])) & 4 != 0;
    let mask_changed_at = (delays_mask && mask_changed).then(|| number(&case["cycles"]));
    Mos6502 { pc: number(&state["pc"]), s, a, x, y, p, mask_changed_at, ..Mos6502::default() }
}

fn f8(case: &Value, when: &str) -> F8 {
    let state = &case[when];
    let [a, w, isar] = ["a", "w", "isar"].map(|name| number(&state[name]));
    let [pc0, pc1, dc0, dc1] = ["pc0", "pc1", "dc0", "dc1"].map(|name| number(&state[name]));
    let scratchpad = std::array::from_fn(|index| number(&state["r"][index]));
    let interrupt = case.get("irq_vector").map(number).filter(|&vector| when == "initial" || pc0 != vector);
    F8 { a, w, isar, pc0, pc1, dc0, dc1, scratchpad, interrupt, cycles: 0 }
}

#[test]
#[ignore = "needs ../shared"]
fn the_z80_passes_its_vectors() {
    check("z80", 40_435, z80);
}

#[test]
#[ignore = "needs ../shared"]
fn the_6502_passes_its_vectors() {
    check("m6502", 8_455, mos6502);
    check("m6502-undocumented", 2_125, mos6502);
}

#[test]
#[ignore = "needs ../shared"]
fn the_f8_passes_its_vectors() {
    check("f8", 8_816, f8);
    check("f8-irq", 968, f8);
}
