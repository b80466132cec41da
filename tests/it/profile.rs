//! `ply8 profile`, and the training run of a build for speed.

use ply8_build::{Opt, Options, Toolchain, TrainingProfile};
use serde_json::Value;

use crate::engines::FAILS_TO_THINK;
use crate::folder::{Folder, Repository};

const PROGRAM: &str = "\
var sum: u16;
#[inline(never)] fn leaf(n: u8) { for i in 0..n { sum = sum * 3 + i as u16; } }
#[inline(never)] #[max_depth(4)]
fn nest(depth: u8, n: u8) { if depth > 0 { nest(depth - 1, n); leaf(n); } sum ^= 1; }
fn main(input: u8) -> u16 { nest(3, input); leaf(input); sum }
";

fn total(entries: &Value, key: &str) -> u64 {
    entries.as_array().unwrap().iter().map(|entry| entry[key].as_u64().unwrap()).sum()
}

#[test]
fn a_profile_accounts_for_every_cycle_of_a_run() {
    let folder = Folder::with(&[("a.ply", PROGRAM)]);
    for cpu in ["z80", "6502", "f8"] {
        let arguments = format!("a.ply --target {cpu} --input 100 --json");
        let cycles = folder.run(&format!("run {arguments}")).exits(0).json()["cycles"].as_u64().unwrap();
        let profile = folder.run(&format!("profile {arguments} --folded a.folded")).exits(0).json();
        assert_eq!(profile["cycles"], cycles);
        assert_eq!(total(&profile["functions"], "cycles"), cycles);
        assert_eq!(profile["lines"][0]["line"], 2, "{profile}");

        let folded = String::from_utf8(folder.read("a.folded")).unwrap();
        let within = |chain: &str| -> u64 {
            let stacks = folded.lines().map(|line| line.split_once(' ').unwrap());
            stacks
                .filter(|stack| stack.0.starts_with(chain))
                .map(|stack| stack.1.parse::<u64>().unwrap())
                .sum()
        };
        assert_eq!(within("main"), cycles);
        // A branch on the data may cost a few cycles more or less.
        assert!(within("main;nest;leaf").abs_diff(3 * within("main;leaf")) < cycles / 50, "{folded}");
        assert!(within("main;leaf") > cycles / 5, "{folded}");
    }
}

#[test]
fn an_engine_is_profiled_on_its_machine() {
    let folder = Folder::with(&[("a.ply", PROGRAM)]);
    let command = "profile --engine micro --target microchess --depth 2";
    let profile = folder.run(&format!("{command} --json")).exits(0).json();
    assert_eq!(profile["cycles"], total(&profile["functions"], "cycles"));
    assert!(profile["lines"][0]["file"].as_str().unwrap().contains("engine-src"), "{profile}");

    folder.run(&format!("{command} --max-cycles 100000")).exits(1).tells(&["limit of 100000 cycles"]);
    folder.run(&format!("{command} --fen 7k/5Q2/6K1/8/8/8/8/8␣b")).exits(2).tells(&["no legal move"]);
}

#[test]
fn a_failed_training_run_is_a_warning() {
    let folder = Folder::with(&[("faulty.ply", FAILS_TO_THINK)]);
    let ran = folder.run("build faulty.ply --target z80 --opt speed").exits(0);
    ran.tells(&["warning: the training run failed", "index 9 is out of bounds", "faulty.ply:4"]);
}

#[test]
fn a_speed_build_follows_the_profile_that_it_is_given_or_else_makes_one() {
    let toolchain = Toolchain::new(Repository, Repository);
    let (target, mut options) = (toolchain.target("6502").unwrap(), Options::default());
    options.opt = Some(Opt::Speed);
    let trained = toolchain.train(&target, &options).unwrap();
    let [by_default, given, guessed] =
        [None, Some(trained), Some(TrainingProfile::default())].map(|profile| {
            options.profile = profile;
            toolchain.build(&target, &options).unwrap().images().to_vec()
        });
    assert!(by_default == given && given != guessed);
}
