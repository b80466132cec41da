//! What version 0.1.0 stored still opens, and the engines that it gave users still build and verify.

use ply8_chess::{Game, Square, pgn};
use ply8_drive::operator::{Operator, SavantOperator, SensoryOperator};
use ply8_machine::Machine;
use ply8_source::FileId;

use crate::folder::{Folder, shared};
use crate::novag;

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn folder_with(names: &[&str]) -> Folder {
    let folder = Folder::with(&[]);
    names.iter().for_each(|name| folder.write(name, stored(name)));
    folder
}

#[test]
fn an_object_links_to_the_same_bytes() {
    let folder = folder_with(&["double.o"]);
    folder.write("main.asm", " import double_plus\n export bias\n org 0\n call double_plus\nbias: db 3\n");
    folder.run("asm main.asm --cpu z80 --format elf -o main.o").exits(0);
    folder.run("link main.o double.o --ram 0x8000-0x80ff -o whole.bin").exits(0);
    let expected = b"\xcd\x04\0\x03\x32\0\x80\x21\x14\0\x87\x86\x21\x03\0\x86\x18\x01\x76\xc9\x07";
    assert_eq!(folder.read("whole.bin"), expected);
}

#[test]
fn a_size_baseline_gives_all_its_figures() {
    let folder = folder_with(&["sizes.json"]);
    folder.write("empty.ply", "fn main(input: u8) -> u16 { 0 }");
    let now = folder.run("size empty.ply --baseline sizes.json --json").exits(0).json();
    let then: Vec<serde_json::Value> = serde_json::from_slice(&stored("sizes.json")).unwrap();
    assert_eq!(then.len(), 3);
    for column in then {
        let same_cpu = now.as_array().unwrap().iter().find(|it| it["cpu"] == column["cpu"]).unwrap();
        for (field, value) in column.as_object().unwrap() {
            assert_eq!(&same_cpu["baseline"][field], value);
        }
    }
}

#[test]
fn saved_games_replay_to_their_ends() {
    for (name, end) in [
        ("play.pgn", "1r2k3/8/8/8/8/4p3/8/R4RK1 w - - 0 4".to_owned()),
        ("cpm.pgn", interrupted().position().to_fen()),
    ] {
        let games = pgn::read(&ply8_source::decode(&stored(name)), FileId(0)).unwrap();
        assert_eq!(games.iter().map(|game| game.position().to_fen()).collect::<Vec<_>>(), [end]);
        let summary = folder_with(&[name])
            .run(&format!("verify --target interp --games {name} --json"))
            .exits(0)
            .json();
        assert_eq!([&summary["passed"], &summary["skipped"]], [1, 0]);
    }
}

/// The game in `cpm.pgn` and in each battery's RAM. White may take en passant, but no longer castle.
fn interrupted() -> Game {
    pgn::read("e4 a6 Bc4 a5 Nf3 a4 Rg1 h6 Rh1 h5 e5 d5", FileId(0)).unwrap().remove(0)
}

fn operator(target: &str, machine: Box<dyn Machine>) -> Box<dyn Operator> {
    match target {
        "savant" => Box::new(SavantOperator::new(machine)),
        _ => Box::new(SensoryOperator::new(machine, |_| None)),
    }
}

#[test]
fn battery_ram_keeps_its_position_and_level() {
    for target in ["savant", "super-constellation", "super-sensor-iv"] {
        let battery = Some(stored(&format!("{target}.battery")));
        let mut operator =
            operator(target, novag::switch_on_with(target, &novag::build(target).path("."), battery));
        let mut game = interrupted();
        operator.wait_until_ready().unwrap();
        assert_eq!(
            operator.read_position().unwrap(),
            Square::ALL.map(|at| game.position().piece_on(at)),
            "{target}"
        );
        let [castling, en_passant] = ["e1g1", "e5d6"].map(|text| text.parse().unwrap());
        assert!(!operator.enter_move(game.position().board(), castling).unwrap(), "{target}");
        assert!(operator.enter_move(game.position().board(), en_passant).unwrap(), "{target}");
        game.play(en_passant).unwrap();
        // It was left at the endless level. At power-on's, it would move within 5 seconds.
        assert_eq!(operator.read_reply(game.position().board(), 10.0), Ok(None), "{target}");
    }
}

/// `too_small` are the machines that had no room for it.
fn still_verifies(engine: &str, too_small: &[&str]) {
    let machines =
        "c64 constellation cpm microchess savant super-constellation super-sensor-iv trs80 videopac";
    let targets = machines.split(' ').filter(|target| !too_small.contains(target));
    let targets: String = targets.map(|target| format!(" --target {target}")).collect();
    let (folder, file) = (Folder::with(&[]), shared(&format!("released/ee7c0ea/from-{engine}/engine.ply")));
    folder.run(&format!("verify {file} --engine {engine}{targets}")).exits(0);
    let tests = folder.run(&format!("test {file} --engine {engine} --target interp --json")).exits(0).json();
    assert!(tests["passed"].as_u64() > Some(0));
}

#[test]
#[ignore = "needs ../shared"]
fn a_copy_of_micro_still_verifies() {
    still_verifies("micro", &[]);
}

#[test]
#[ignore = "needs ../shared"]
fn a_copy_of_gambiet_still_verifies() {
    still_verifies("gambiet", &["microchess", "super-sensor-iv"]);
}

#[test]
#[ignore = "needs ../shared"]
fn a_copy_of_mychess_still_verifies() {
    still_verifies("mychess", &["microchess", "trs80", "videopac"]);
}
