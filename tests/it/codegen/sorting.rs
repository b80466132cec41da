//! A `match` over an enum becomes one instruction and a run of branches, where its values allow.

use super::{CPUS, ply8, result};

/// The values of each arm.
type Arms = &'static [&'static [u8]];

/// Empty, border, the kings, the other black men and the other white men.
const PIECES: Arms =
    &[&[0x00], &[0xc0], &[0x6f, 0xef], &[0x89, 0x85, 0x83, 0xb3, 0x91], &[0x09, 0x05, 0x03, 0x33, 0x11]];
const TOP_BITS: Arms = &[&[0x00, 0x80], &[0x81, 0x95, 0xa3], &[0x42, 0x57, 0xc9], &[0x01, 0x18, 0x3c]];
const LOW_BIT: Arms = &[&[0x00], &[0x03, 0x21, 0x47, 0x8b], &[0x02, 0x24, 0x46, 0x90]];
const MIDDLE_BIT: Arms = &[&[0x00, 0x10, 0x60], &[0x08, 0x1a, 0x6c], &[0x01, 0x12, 0x65]];

/// `sort` does something different for each arm, and `main` checks it on every value.
fn program(arms: Arms) -> String {
    let name = |value: &u8| format!("V{value}");
    let all = || arms.iter().copied().flatten();
    let variants: Vec<_> = all().map(|value| format!("{} = {value}", name(value))).collect();
    let pattern =
        |arm: &[u8]| arm.iter().map(|value| format!("Code::{}", name(value))).collect::<Vec<_>>().join(" | ");
    let cases: String = arms
        .iter()
        .enumerate()
        .map(|(n, arm)| format!("{} => {{ seen[{n}] += 1; }}\n", pattern(arm)))
        .collect();
    let values: Vec<_> = all().map(|value| format!("Code::{}", name(value))).collect();
    format!(
        "enum Code: u8 {{ {} }}
        const CODES: [Code; _] = [{}];
        var seen: [u8; 8];
        #[inline(never)] fn sort(code: Code) {{ match code {{ {cases} }} }}
        fn main(input: u8) -> u16 {{
            var right: u16 = 0;
            for i in input..CODES.len() {{
                sort(CODES[i]);
                for arm in 0..8 {{ if seen[arm] == 1 && arm == ARMS[i] {{ right += 1; }} seen[arm] = 0; }}
            }}
            right
        }}
        const ARMS: [u8; _] = {:?};",
        variants.join(", "),
        values.join(", "),
        arms.iter().enumerate().flat_map(|(n, arm)| arm.iter().map(move |_| n)).collect::<Vec<_>>(),
    )
}

/// The size and text of each instruction of `sort`.
fn listing(arms: Arms, cpu: &str, opt: &str) -> Vec<(u32, String)> {
    let (ran, _) = ply8("run", &program(arms), &format!("--target {cpu} --opt {opt} --emit asm"));
    let text = ran.stdout + &ran.stderr;
    let lines = text.lines().skip_while(|line| line.trim() != "sort:").take_while(|line| !line.is_empty());
    let instruction = |line: &str| {
        let mut words = line.split(';').next()?.split_whitespace().skip(1);
        Some((words.next()?.parse().ok()?, words.skip(1).collect::<Vec<_>>().join(" ")))
    };
    lines.filter_map(instruction).collect()
}

fn is_branch(text: &str) -> bool {
    let conditional = ["jr ", "jp "].iter().any(|jump| text.starts_with(jump) && text.contains(','));
    conditional || text.starts_with('b') && !text.starts_with("br ") && !text.starts_with("bit")
}

#[test]
fn every_value_goes_to_its_arm() {
    for arms in [PIECES, TOP_BITS, LOW_BIT, MIDDLE_BIT] {
        let count = arms.iter().map(|arm| arm.len() as u64).sum::<u64>();
        for (cpu, opt) in CPUS.into_iter().flat_map(|cpu| ["none", "size", "speed"].map(|opt| (cpu, opt))) {
            assert_eq!(result(&program(arms), cpu, opt, 0), count, "{arms:x?} on {cpu} at {opt}");
        }
    }
}

#[test]
fn the_z80_sorts_a_square_five_ways_with_one_shift_and_four_jumps() {
    for opt in ["size", "speed"] {
        let code = listing(PIECES, "z80", opt);
        let first = code.iter().position(|line| is_branch(&line.1)).unwrap();
        assert_eq!(code[..first], [(2, "sla a".to_owned())], "{code:?}");
        assert_eq!(code.iter().filter(|line| is_branch(&line.1)).count(), 4, "{code:?}");
        assert!(!code.iter().any(|line| line.1.starts_with("cp ")), "{code:?}");
    }
}

#[test]
fn other_enums_and_cpus_need_one_branch_for_each_arm() {
    for (arms, cpus) in [(TOP_BITS, &CPUS[..2]), (LOW_BIT, &CPUS[..2]), (MIDDLE_BIT, &CPUS[2..3])] {
        for cpu in cpus {
            let [plain, sorted] = ["none", "size"]
                .map(|opt| listing(arms, cpu, opt).iter().filter(|line| is_branch(&line.1)).count());
            assert!(
                sorted == arms.len() - 1 && sorted < plain,
                "{arms:x?} on {cpu}: {sorted} branches, against {plain}"
            );
        }
    }
}
