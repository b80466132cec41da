//! `ply8 new` and `ply8 profile`.

use serde_json::Value;

use std::path::Path;

use ply8_build::{Files, Opt, Options, Toolchain, TrainingProfile};
use ply8_chess::Game;

use crate::folder::Folder;

#[test]
fn a_new_engine_passes_its_tests() {
    let folder = Folder::with(&[]);
    folder.run("new my␣engine").exits(0);
    let summary = folder.run("test my␣engine --target interp --json").exits(0).json();
    assert!(summary["passed"].as_u64() >= Some(10));
}

#[test]
fn a_copy_builds_to_the_same_image_from_its_own_files() {
    let folder = Folder::with(&[]);
    folder.run("new mine --from gambiet").exits(0);
    let image = |subject: &str| {
        folder.run(&format!("build {subject} --engine gambiet --target z80 --opt none")).exits(0);
        folder.read("out/z80/z80.bin")
    };
    assert!(image("mine") == image(""));
    folder.write("mine/common/search.ply", "oops");
    folder.run("build mine --target z80").exits(1).tells(&["mine/common/search.ply:1"]);
}

#[test]
fn new_overwrites_nothing() {
    let folder = Folder::with(&[("mine/engine.ply", "precious"), ("file", "precious")]);
    folder.run("new mine").exits(1).tells(&["already exists"]);
    folder.run("new file").exits(1).tells(&["already exists"]);
    folder.run("new other --from gambit").exits(2).tells(&["did you mean `gambiet`"]);
    assert_eq!(folder.read("mine/engine.ply"), b"precious");
    assert!(!folder.path("other").exists());
}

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

/// The bundled `micro`, but for an index that is out of bounds in every search.
pub const FAILS_TO_THINK: &str = "use \"micro/engine.ply\" as sound;
    pub use sound::*;
    var counts: [u8; 2];
    pub fn think() { counts[sound::side_to_move() as u8 + 9] += 1; sound::think(); }";

#[test]
fn a_failed_training_run_is_a_warning() {
    let folder = Folder::with(&[("faulty.ply", FAILS_TO_THINK)]);
    let ran = folder.run("build faulty.ply --target z80 --opt speed").exits(0);
    ran.tells(&["warning: the training run failed", "index 9 is out of bounds", "faulty.ply:4"]);
}

#[test]
fn a_book_is_made_from_ten_thousand_games() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut games =
        String::from("[Variant \"Atomic\"]\n1. e4 *\n[FEN \"k7/8/8/8/8/8/8/K7 w\"]\n1. Kb1 *\n1. h4 -- *\n");
    let line = ["h2h4", "a7a5", "h1h3", "a8a6", "h3g3", "a6b6", "g3g6"];
    for number in 0..10_000 {
        let mut game = Game::default();
        if number % 100 == 99 {
            line.iter().for_each(|played| game.play(played.parse().unwrap()).unwrap());
        }
        while let Some(next) =
            random.choice(game.position().legal_moves()).filter(|_| game.moves().len() < 30)
        {
            game.play(next).unwrap();
        }
        games.extend(game.moves().iter().map(|played| format!("{played} ")).chain(["*\n".to_owned()]));
    }
    let folder = Folder::with(&[("many.pgn", &games)]);
    let ran = folder.run("build --target z80 --opt none -D BOOK=many.pgn").exits(0);
    ran.tells(&["variant `Atomic`", "null move", "skipped 2 of the 10003 games"]);
    let commands = format!("position startpos moves {}\ngo movetime 1000\n", line[..6].join(" "));
    let ran = folder.run_with_input("uci --target interp -D BOOK=many.pgn", &commands).exits(0);
    assert!(ran.stdout.ends_with("bestmove g3g6\n"), "{ran:?}");
}

struct Project;

impl Files for Project {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        Ok(std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).ok())
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}

#[test]
fn a_speed_build_follows_the_profile_that_it_is_given_or_else_makes_one() {
    let toolchain = Toolchain::new(Project, Project);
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
