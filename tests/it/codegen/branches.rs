//! Functions whose branches are long and many. The F8's long jump destroys the accumulator.

use std::fmt::Write;

use super::{ply8, result};

/// If the arms use `input`, it is in the accumulator at every one of them.
fn large_match(arms: usize, uses_input: bool) -> String {
    let index = if uses_input { "input" } else { "t[9]" };
    let mut source = String::from("var t: [u8; 256];\nfn main(input: u8) -> u16 {\nmatch input {\n");
    for arm in 0..arms {
        let pattern = if arm + 1 == arms { "_".into() } else { arm.to_string() };
        let (stored, added) = ((arm + 1) % 256, (arm + 2) % 256);
        writeln!(source, "{pattern} => {{ t[{arm}] = {stored}; t[{index}] += {added}; }}").unwrap();
    }
    source + "}\nt[input] as u16 + t[0] as u16\n}\n"
}

fn f8_bytes(source: &str, opt: &str) -> u64 {
    let (ran, _) = ply8("run", source, &format!("--target f8 --opt {opt} --json"));
    ran.exits(0).json()["bytes"].as_u64().unwrap()
}

fn assert_agrees(source: &str, target: &str, opt: &str, inputs: &[u8]) {
    for &input in inputs {
        let expected = result(source, "interp", "none", input);
        assert_eq!(result(source, target, opt, input), expected, "{target} at {opt}, with {input}");
    }
}

#[test]
fn a_match_of_80_arms_runs() {
    for target in super::CPUS {
        assert_eq!(result(&large_match(80, true), target, "size", 7), 17);
    }
}

#[test]
fn a_match_grows_in_step_with_its_arms() {
    for (uses_input, opt) in [(true, "none"), (true, "size"), (true, "speed"), (false, "size")] {
        let [small, large] = [32, 256].map(|arms| large_match(arms, uses_input));
        let [few, many] = [&small, &large].map(|source| f8_bytes(source, opt));
        assert!(many <= 9 * few, "{few} bytes for 32 arms, {many} for 256, at {opt}");
        assert_agrees(&large, "f8", opt, &[201]);
    }
}

#[test]
fn a_function_of_2000_branching_statements_runs() {
    let mut source = String::from("fn main(input: u8) -> u16 {\nvar x = input;\n");
    for n in 0..2000 {
        writeln!(source, "if x < {} {{ x += {}; }}", n * 37 % 255 + 1, n * 11 % 250 + 3).unwrap();
    }
    assert_agrees(&(source + "x as u16\n}\n"), "f8", "none", &[5]);
}

/// Every level jumps over all that it holds, with a value in the accumulator: too many for islands.
#[test]
fn deeply_nested_branches_run() {
    let mut source = String::from("fn main(input: u8) -> u16 {\nvar x = input;\n");
    let filler = |level: u32, factors: [u32; 2]| -> String {
        let step = |n: u32| {
            format!("x = (x ^ {}) + {};", (level * factors[0] + n) % 256, (level + n * factors[1]) % 250 + 1)
        };
        (0..2).map(step).collect()
    };
    for level in 0..200 {
        writeln!(
            source,
            "x = (x ^ {}) + 77; {} if x > {} {{",
            level + 20,
            filler(level, [7, 3]),
            level % 5 + 2
        )
        .unwrap();
    }
    for level in 0..200 {
        let after = filler(level, [5, 9]);
        writeln!(source, "}} else {{ x = (x + {}) ^ 41; }} x = (x + {}) ^ 43; {after}", level + 3, level + 5)
            .unwrap();
    }
    source += "x as u16\n}\n";
    assert_agrees(&source, "f8", "size", &[0, 65, 200]);
    let (listing, _) = ply8("build", &source, "--target f8 --opt size --emit asm");
    assert!(listing.stdout.contains("lr 9,a"), "the accumulator is spilled");
}
