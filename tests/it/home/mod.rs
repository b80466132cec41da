//! The CP/M, TRS-80 and C64 programs: what their front ends offer beyond the checks of `verify`, and how they
//! fare in other people's emulators.

mod console;
mod outside;
mod rules;
mod screen;

use std::path::{Path, PathBuf};
use std::process::Command;

use cozy_chess::{Board, Move, Square};
use ply8_drive::operator::{Men, Operator, ScreenOperator};
use ply8_machine::{Controls, ImageFile, Machine, Setup};

pub use self::console::read_pgn;
use crate::folder::Folder;

/// Runs `ply8 build` with `arguments`, and gives the output folder, which is called `name`.
pub fn build(name: &str, arguments: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home").join(name);
    let _ = std::fs::remove_dir_all(&folder);
    let output = folder.display().to_string().replace(' ', "␣");
    Folder::with(&[]).run(&format!("build {arguments} -o {output}")).exits(0);
    folder
}

pub fn image(folder: &Path, target: &str, name: &str) -> ImageFile {
    ImageFile { name: name.into(), bytes: std::fs::read(folder.join(target).join(name)).unwrap() }
}

fn switch_on(board: &str, image: ImageFile) -> Box<dyn Machine> {
    ply8_machine::boot(board, &Setup { files: vec![image], seed: 1, ..Setup::default() }).unwrap()
}

/// At the screen that a bundled target describes.
pub fn screen_operator(target: &str, machine: Box<dyn Controls>) -> ScreenOperator {
    let path = format!("{}/targets/{target}/target.toml", env!("CARGO_MANIFEST_DIR"));
    let target = ply8_target::Target::parse(&std::fs::read_to_string(path).unwrap()).unwrap();
    ScreenOperator::new(machine, &target.screens).unwrap()
}

pub fn men(position: &Board) -> Men {
    Square::ALL.map(|square| position.color_on(square).zip(position.piece_on(square)))
}

/// Makes a move, given as a person would say it, on the referee's board.
#[track_caller]
fn play(position: &mut Board, chess_move: Move) {
    let internal = cozy_chess::util::parse_uci_move(position, &chess_move.to_string()).unwrap();
    assert!(position.try_play(internal).is_ok(), "{chess_move} is illegal in {position}");
}

/// Plays a few moves against a machine that was just switched on, and compares its board with the referee's.
pub fn play_a_little(operator: &mut dyn Operator) {
    let mut position = Board::default();
    operator.wait_until_ready().unwrap();
    operator.set_level(0).unwrap();
    assert!(!operator.enter_move(&position, "e2e5".parse().unwrap()).unwrap());
    for own in ["a2a3", "h2h3", "g1f3"].map(|text| text.parse().unwrap()) {
        assert!(operator.enter_move(&position, own).unwrap());
        play(&mut position, own);
        let reply = operator.read_reply(&position, 30.0).unwrap().expect("a reply");
        play(&mut position, reply);
        assert_eq!(operator.read_position().unwrap(), men(&position));
    }
}

/// Runs a tool in `folder`, and gives what it printed.
pub fn tool(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(folder).output().expect(program);
    assert!(output.status.success(), "{program}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}
