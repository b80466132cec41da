//! The quality of generated code, and the code generator's own errors.

mod branches;
#[path = "../../../benches/codegen/engines.rs"]
mod engines;
#[path = "../../../benches/codegen/kernels.rs"]
mod kernels;
mod large;
mod methods;
mod sorting;
mod variables;

use kernels::{CPUS, INPUTS, KERNELS, geometric_mean};

use crate::folder::{Folder, Ran};

/// Runs a command of ply8 on a program in a folder of its own.
fn ply8(command: &str, source: &str, arguments: &str) -> (Ran, Folder) {
    let folder = Folder::with(&[("main.ply", source)]);
    (folder.run(&format!("{command} main.ply {arguments}")), folder)
}

fn refusal(source: &str, target: &str) -> String {
    let (ran, folder) = ply8("build", source, &format!("--target {target}"));
    assert!(!folder.path("out").exists(), "nothing is written");
    ran.exits(1).stderr
}

fn result(source: &str, target: &str, opt: &str, input: u8) -> u64 {
    let (ran, _) = ply8("run", source, &format!("--target {target} --opt {opt} --input {input} --json"));
    assert_eq!(ran.status, 0, "{target} at {opt}: {}", ran.stderr);
    ran.json()["result"].as_u64().unwrap()
}

fn assert_everywhere(source: &str, input: u8, expected: u64) {
    for target in ["interp"].into_iter().chain(CPUS) {
        for opt in ["none", "size", "speed"] {
            assert_eq!(result(source, target, opt, input), expected, "{target} at {opt}");
        }
    }
}

#[test]
fn kernels_give_their_checksums_in_the_interpreter() {
    for kernel in &KERNELS {
        (0..INPUTS.len()).for_each(|input| _ = kernel.run("interp", "none", input));
    }
}

/// One row for each CPU. `cargo bench --bench codegen` has them all.
#[test]
#[ignore = "needs ../shared"]
fn released_engines_keep_their_nodes_and_their_speed() {
    for (engine, target, most) in
        [("mychess", "constellation", 0.80), ("gambiet", "z80", 0.70), ("micro", "microchess", 0.86)]
    {
        let row = engines::ROWS.iter().find(|row| (row.engine, row.target) == (engine, target)).unwrap();
        let share = row.cycles_a_node() / row.released_cycles_a_node();
        assert!(share <= most, "{engine} on {target} takes {share:.3} of the release's cycles");
    }
}

/// Every run checks its checksum. `limits` are for the means of bytes and of cycles.
fn check_kernels(cpu: usize, limits: [f64; 2], worst: f64) {
    let mut ratios = [Vec::new(), Vec::new()];
    for kernel in &KERNELS {
        let [_, size, speed] = ["none", "size", "speed"].map(|opt| {
            (1..INPUTS.len()).for_each(|input| _ = kernel.run(CPUS[cpu], opt, input));
            kernel.run(CPUS[cpu], opt, 0)
        });
        assert!(
            speed.bytes <= 2 * size.bytes + 2000,
            "{}: {} bytes for speed, {} for size",
            kernel.name,
            speed.bytes,
            size.bytes
        );
        for (measure, peer) in kernel.peers[cpu].into_iter().flatten().enumerate() {
            let ratio = [size.bytes, speed.cycles][measure] as f64 / peer as f64;
            assert!(ratio <= worst, "{} is at {ratio:.2} of its peer", kernel.name);
            ratios[measure].push(ratio);
        }
    }
    let means = ratios.map(|ratios| geometric_mean(&ratios));
    assert!(means[0] <= limits[0] && means[1] <= limits[1], "the means are {means:.2?}");
}

#[test]
fn z80_kernels_are_right_and_beat_sdcc() {
    check_kernels(0, [0.64, 0.47], 1.05);
}

#[test]
fn mos6502_kernels_are_right_and_beat_oscar64() {
    check_kernels(1, [0.82, 0.67], 1.05);
}

#[test]
fn f8_kernels_are_right_and_near_assembly() {
    check_kernels(2, [1.15, 0.94], 1.6);
}

#[test]
fn i8086_kernels_are_right_and_beat_open_watcom() {
    check_kernels(3, [0.85, 0.80], 1.05);
}

#[test]
fn too_many_variables_give_the_overflow_and_the_largest() {
    let source = "var big: [u8; 150]; var small: [u8; 9];
        #[port(4)] device lamp: u8;
        fn main() { loop { big[lamp] = lamp; small[lamp] = big[lamp]; lamp = small[lamp]; } }";
    let message = refusal(source, "microchess");
    assert!(
        message.contains("does not fit in RAM: it needs") && message.contains("big (150), small (9)"),
        "{message}"
    );
}

#[test]
fn frames_that_outgrow_the_6502s_stack_go_to_an_array() {
    let from_one_place =
        "#[max_depth(200)] fn sum(n: u8) -> u16 { if n == 0 { return 0; } sum(n - 1) * 3 ^ n as u16 }
        fn main(input: u8) -> u16 { sum(input) }";
    let expected = (1..=199_u16).fold(0_u16, |sum, n| sum.wrapping_mul(3) ^ n);
    assert_everywhere(from_one_place, 199, expected.into());

    fn mix(n: u8, seed: u16) -> u16 {
        let kept = seed.wrapping_mul(5) ^ u16::from(n);
        match n {
            0 => seed,
            _ if n.is_multiple_of(2) => mix(n - 1, kept).wrapping_sub(seed) ^ kept,
            _ => (mix(n - 1, !seed) ^ seed).wrapping_add(kept),
        }
    }
    let from_two_places = |depth: u8| {
        format!(
            "#[max_depth({depth})] fn mix(n: u8, seed: u16) -> u16 {{
                let kept = seed * 5 ^ n as u16;
                if n == 0 {{ seed }} else if n & 1 == 0 {{ mix(n - 1, kept) - seed ^ kept }} else {{ (mix(n - 1, !seed) ^ seed) + kept }}
            }}
            fn main(input: u8) -> u16 {{ mix(input, 1000) }}"
        )
    };
    assert_everywhere(&from_two_places(100), 99, mix(99, 1000).into());
    // The return addresses alone are too many.
    assert!(refusal(&from_two_places(200), "6502").contains("no place can hold its stack"));
}

#[test]
fn what_a_cpu_lacks_is_refused_with_its_place() {
    let ports = "#[port(4)] device keys: [u8; 4];\nfn main(input: u8) -> u16 { keys[input] as u16 }";
    for (target, cause) in [("6502", "has no ports"), ("f8", "only by a constant number")] {
        let message = refusal(ports, target);
        assert!(message.contains(cause) && message.contains("main.ply:2:"), "{message}");
    }
    let handler = "#[interrupt] fn tick() {}\nfn main(input: u8) -> u16 { input as u16 }";
    assert!(refusal(handler, "f8").contains("destroys the return address"));
}

#[test]
fn a_global_that_is_the_result_starts_as_zero() {
    let source = "var flag: u8; fn main(input: u8) -> u16 { for i in 0..input { if i == 9 { flag = 1; } } flag as u16 }";
    assert_everywhere(source, 5, 0);
    assert_everywhere(source, 10, 1);
}

#[test]
fn a_one_element_array_keeps_what_is_put_in_it() {
    let source = "#[inline(never)] fn first(bytes: &[u8; 1]) -> u8 { bytes[0] }
        #[inline(never)] fn wrap(byte: u8) -> u8 { let one = [byte]; first(&one) + 1 }
        fn main(input: u8) -> u16 { wrap(input) as u16 }";
    assert_everywhere(source, 5, 6);
}

/// More scalars than the Z80's index register reaches, zero page holds or the scratchpad has.
#[test]
fn hundreds_of_scalars_keep_their_values() {
    let names = || (0..330_u16).map(|n| (n, format!("v{n}")));
    let declarations: String = names().map(|(_, name)| format!("var {name}: u8;\n")).collect();
    let writes: String = names().map(|(n, name)| format!("{name} += seed ^ {};\n", n % 256)).collect();
    let reads: String =
        names().map(|(_, name)| format!("sum = (sum << 1 | sum >> 15) + {name} as u16;\n")).collect();
    let source = format!(
        "{declarations} #[inline(never)] fn fill(seed: u8) {{ {writes} }}
        fn main(input: u8) -> u16 {{ fill(input); fill(3); var sum: u16 = 0; {reads} sum }}"
    );
    let expected = names().fold(0_u16, |sum, (n, _)| {
        sum.rotate_left(1).wrapping_add((90 ^ n as u8).wrapping_add(3 ^ n as u8).into())
    });
    CPUS.into_iter()
        .for_each(|cpu| assert_eq!(result(&source, cpu, "size", 90), u64::from(expected), "{cpu}"));
}

#[test]
fn aligned_arrays_leave_the_6502_its_stack() {
    let source = "#[align(256)] var one: [u8; 256]; #[align(256)] var other: [u8; 256];
        fn main(input: u8) -> u16 { one[input] = 3; other[input] = 4; (one[input] + other[input] + one[0]) as u16 }";
    assert_everywhere(source, 9, 7);
}

#[test]
fn a_persistent_array_may_end_at_the_top_of_memory() {
    let source =
        "#[persistent] var kept: [u8; 70]; fn main(input: u8) -> u16 { kept[input] = 5; kept[input] as u16 }";
    assert_everywhere(source, 69, 5);
}

#[test]
fn loops_that_fill_and_copy_become_string_instructions_on_the_8086() {
    let source = "var bytes: [u8; 128]; var copy: [u8; 128]; var words: [u16; 300]; var kept: [u16; 300];
        fn main(input: u8) -> u16 {
            for i in 3..128 { bytes[i] = input; }
            for i: u16 in 0..299 { words[i] = 0x1234; }
            bytes[input] = 1;
            words[input as u16] = 2;
            copy = bytes;
            kept = words;
            var sum: u16 = 0;
            for i in 0..128 { sum = sum * 3 + copy[i] as u16; }
            for i: u16 in 0..300 { sum = sum * 3 + kept[i]; }
            sum
        }";
    let bytes = (0..128).map(|i| if i == 9 { 1 } else { 9 * u16::from(i >= 3) });
    let words = (0..300).map(|i| if i == 9 { 2 } else { 0x1234 * u16::from(i < 299) });
    let expected = bytes.chain(words).fold(0_u16, |sum, value| sum.wrapping_mul(3).wrapping_add(value));
    assert_everywhere(source, 9, expected.into());
    let (ran, _) = ply8("build", source, "--target 8086 --opt speed --emit asm");
    let listing = ran.stdout + &ran.stderr;
    let main = listing.split("ply_init:").next().unwrap();
    for instruction in ["rep stosb", "rep stosw", "rep movsb", "rep movsw"] {
        assert!(main.contains(instruction), "no `{instruction}` in\n{main}");
    }
}
