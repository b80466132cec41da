//! Random programs, and those that once found a fault.

use ply8_fuzz::{INPUTS, Length, Subject, Verdict, compare, generate, shrink};
use rayon::prelude::*;

fn check_seeds(seeds: std::ops::Range<u64>, length: Length, subjects: &[Subject]) {
    seeds.into_par_iter().for_each(|seed| {
        let verdict = compare(&generate(seed, length).to_string(), &INPUTS, subjects);
        assert_eq!(
            verdict,
            Verdict::Same,
            "to shrink it: cargo run -p ply8-fuzz --example fuzz -- --from {seed} --count 1 --length {length}"
        );
    });
}

#[test]
fn random_programs_mean_the_same_when_optimised() {
    check_seeds(
        0..30,
        Length::Long,
        &Subject::all().filter(|subject| subject.target == "interp").collect::<Vec<_>>(),
    );
}

#[test]
fn random_programs_mean_the_same_on_every_cpu() {
    let subjects: Vec<_> = Subject::all().collect();
    // This one has a crowd of variables, an interrupt handler and assembly.
    check_seeds(0..1, Length::Long, &subjects);
    check_seeds(100..130, Length::Short, &subjects);
}

#[test]
fn past_finds_stay_mended() {
    let finds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/finds")).unwrap();
    finds.par_bridge().map(|entry| entry.unwrap().path()).for_each(|path| {
        let verdict =
            compare(&std::fs::read_to_string(&path).unwrap(), &INPUTS, &Subject::all().collect::<Vec<_>>());
        assert_eq!(verdict, Verdict::Same, "{}", path.display());
    });
}

#[test]
fn a_difference_is_noticed() {
    // The 6502 is given another address than the interpreter.
    let source = "param DEVICE: u16 = 0xE000; fn main(input: u8) -> u16 { DEVICE }";
    let verdict = compare(source, &[0], &Subject::all().collect::<Vec<_>>());
    assert!(matches!(verdict, Verdict::Differs(Subject { target: "6502", .. }, _)), "{verdict:?}");
}

#[test]
fn long_programs_are_long_and_have_every_feature() {
    let programs: Vec<String> = (0..90).map(|seed| generate(seed, Length::Long).to_string()).collect();
    assert!(programs.iter().all(|program| program.lines().count() >= 150));
    let count = |text: &str| programs.iter().filter(|program| program.contains(text)).count();
    assert_eq!(count("fn churn("), 30);
    for feature in ["let held = records[", "match case +", "start_timer();", "relay(", "mix("] {
        assert!(count(feature) >= 10, "{feature}");
    }
    assert!(programs.iter().any(|program| program.matches(" sum += ").count() >= 256));
}

#[test]
fn interrupts_come_while_the_program_runs() {
    let source = "use sys; #[shared] var is_busy: bool; #[shared] var idling: u16;
        fn on_tick(phase: u8) -> u16 { is_busy as u16 }
        fn main(input: u8) -> u16 {
            start_timer();
            is_busy = true;
            for i: u16 in 0..1000 { idling = i; }
            is_busy = false;
            print_ticks();
            0
        }";
    for subject in Subject::all() {
        let is_noticed =
            matches!(compare(source, &[0], &[subject]), Verdict::Differs(_, why) if why.starts_with("wrong"));
        assert_eq!(is_noticed, ["z80", "6502", "8086"].contains(&subject.target), "{subject:?}");
    }
}

#[test]
fn assembly_agrees_with_its_reference() {
    let source = "export fn callback(word: u16, byte: u8) -> u16 { word + byte as u16 + mailbox as u16 }
        fn main(input: u8) -> u16 { mailbox = 9; relay(input, mix(0x1234, input) + mix(0x5678, 3)) }";
    assert_eq!(compare(source, &INPUTS, &Subject::all().collect::<Vec<_>>()), Verdict::Same);
}

#[test]
fn shrinking_leaves_little_but_the_fault() {
    let is_faulty = |source: &str| source.contains(" / ") && compare(source, &[0], &[]) == Verdict::Same;
    let program = (0..)
        .map(|seed| generate(seed, Length::Long))
        .find(|program| is_faulty(&program.to_string()))
        .unwrap();
    let small = shrink(program, is_faulty).to_string();
    assert!(is_faulty(&small) && small.lines().count() < 16, "{small}");
}
