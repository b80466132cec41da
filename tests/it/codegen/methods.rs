//! Methods that only some programs call for. Each is seen in the listing, and run on every byte.

use super::{ply8, result};

/// A program that sums `step(byte, other)` over all bytes, for some values of `other`.
fn summed(items: &str) -> String {
    format!(
        "{items}
        fn main(input: u8) -> u16 {{
            var sum: u16 = 0;
            for round in 0..8 {{ for byte in 0..=255 {{ sum = (sum << 1 | sum >> 15) + step(byte, input + round * 37) as u16; }} }}
            sum
        }}"
    )
}

fn assert_uses(source: &str, target: &str, opt: &str, texts: &[&str]) {
    let (ran, _) = ply8("run", source, &format!("--target {target} --opt {opt} --emit asm"));
    let ran = ran.exits(0);
    let listing = ran.stdout + &ran.stderr;
    assert!(
        texts.iter().any(|text| listing.contains(text)),
        "none of {texts:?} on {target} at {opt}:\n{listing}"
    );
    for input in [0, 201] {
        assert_eq!(
            result(source, target, opt, input),
            result(source, "interp", "none", input),
            "{target} at {opt}"
        );
    }
}

#[test]
fn a_dense_match_jumps_through_a_table() {
    let arm = |case: u8| {
        format!("{} => other {} {},", case + 40, ["+", "^", "&"][usize::from(case % 3)], 7 * case + 3)
    };
    let arms: String = (0..30).map(arm).collect();
    let source = summed(&format!(
        "#[inline(never)] fn step(byte: u8, other: u8) -> u8 {{ match byte {{ {arms} _ => other }} }}"
    ));
    assert_uses(&source, "z80", "size", &["jp (hl)"]);
    assert_uses(&source, "6502", "size", &["jmp ("]);
    assert_uses(&source, "8086", "size", &["jmp ax", "jmp cx", "jmp dx", "jmp si", "jmp di"]);
}

#[test]
fn a_steady_subtrahend_is_held_in_a_pointer_on_the_6502() {
    let entries: String = (0..256u32).map(|index| format!("{},", index * index / 7 % 251)).collect();
    let source = summed(&format!(
        "const RELATION: [u8; 256] = [{entries}];
        var men: [u8; 200];
        #[inline(never)] fn step(byte: u8, other: u8) -> u8 {{
            men[byte & 127] += other;
            var count = 0;
            for man in 0..200 {{ if RELATION[men[man] - byte] & 0x11 != 0 {{ count += 1; }} }}
            count
        }}"
    ));
    assert_uses(&source, "6502", "speed", &["),y"]);
    assert_eq!(result(&source, "z80", "speed", 5), result(&source, "interp", "none", 5));
}

#[test]
fn the_z80_calls_shared_code_by_restarts_unless_there_is_assembly_of_the_users() {
    let uses: String = (0..40).map(|n| format!("cells[(other + {n}) & 63] += mix(byte, {n});")).collect();
    let source = summed(&format!(
        "var cells: [u8; 64];
        #[inline(never)] fn mix(byte: u8, key: u8) -> u8 {{ cells[byte & 63] ^ key }}
        fn step(byte: u8, other: u8) -> u8 {{ {uses} cells[other & 63] }}"
    ));
    assert_uses(&source, "z80", "size", &["rst "]);
    let folder = super::Folder::with(&[("main.ply", &source), ("own.asm", "    nop\n")]);
    let ran = folder.run("run main.ply --asm own.asm --target z80 --opt size --emit asm").exits(0);
    assert!(!(ran.stdout + &ran.stderr).contains("rst "));
}

/// A search over short arrays that `level` indexes. Between searches it also goes beyond them, and
/// wraps. `ballast` leaves the arrays too few pages for one each.
fn levels_program(seed: u64) -> String {
    let mut dice = fastrand::Rng::with_seed(seed);
    let arrays: String = (0..20).map(|n| format!("var a{n}: [u8; {}];", dice.u8(8..=40))).collect();
    let mut statements = |count| -> String {
        let statement = |_| {
            let mut element = || format!("a{}[level + {}]", dice.u8(0..20), dice.u8(0..2));
            let (to, one, other) = (element(), element(), element());
            match dice.u8(0..6) {
                0 => format!("{to} += 1;"),
                1 => format!("{to} ^= byte;"),
                2 => format!("if {one} < {other} {{ {to} = {}; }}", dice.u8(..)),
                3 => format!("if {one} & 4 != 0 {{ {to} |= 16; }}"),
                4 => format!("a{}[byte & 7] = {one};", dice.u8(0..20)),
                _ => format!("{to} = {one} + {other} - byte;"),
            }
        };
        (0..count).map(statement).collect()
    };
    let (before, after) = (statements(40), statements(40));
    summed(&format!(
        "{arrays} var level: u8 = {}; var ballast: [u8; 22000];
        #[max_depth(8)] fn visit(byte: u8) -> u8 {{
            {before}
            if level < 4 && byte & 3 != 0 {{ level += 1; ballast[byte as u16 * 80] ^= visit(byte >> 2); level -= 1; }}
            {after}
            a0[level] + a7[level] + a19[level] + ballast[byte as u16 * 80]
        }}
        #[inline(never)] fn shift_level(by: u8) {{ level += by; }}
        fn step(byte: u8, other: u8) -> u8 {{ shift_level(other); shift_level(0 - other); visit(byte) }}",
        seed % 3
    ))
}

#[test]
fn ix_follows_an_index_unless_there_is_assembly_of_the_users() {
    for (seed, opt) in (0..6).zip(["size", "speed"].into_iter().cycle()) {
        assert_uses(&levels_program(seed), "z80", opt, &["(ix"]);
    }
    let folder = super::Folder::with(&[("main.ply", &levels_program(0)), ("own.asm", "    nop\n")]);
    let ran = folder.run("run main.ply --asm own.asm --target z80 --opt size --emit asm").exits(0);
    assert!(!(ran.stdout + &ran.stderr).contains("(ix"));
}
