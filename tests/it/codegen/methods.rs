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
