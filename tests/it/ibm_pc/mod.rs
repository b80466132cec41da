//! The IBM PC's program: what it offers beyond the checks of `verify`, and how it fares in other people's emulators.

mod outside;
mod qemu;

use std::path::PathBuf;
use std::sync::LazyLock;

use ply8_drive::operator::{Operator, ScreenOperator};
use ply8_machine::{Disk, Machine, Setup, Stop};

use crate::folder::Folder;
use crate::home::{build, image, play_a_little, read_pgn, screen_operator};

static SHIPPED: LazyLock<PathBuf> = LazyLock::new(|| build("ibm-pc", "--target ibm-pc"));

/// The bits of a seed that choose the MDA and DOS 2, in the worst case.
const MDA: u64 = 2;
const DOS_2: u64 = 4;

fn switch_on(file: &str, seed: u64) -> Box<dyn Machine> {
    let setup =
        Setup { files: vec![image(&SHIPPED, "ibm-pc", file)], seed, is_worst_case: true, ..Setup::default() };
    ply8_machine::boot("ibm-pc", &setup).unwrap()
}

fn operator(file: &str, seed: u64) -> ScreenOperator {
    let mut operator = screen_operator("ibm-pc", switch_on(file, seed));
    operator.wait_until_ready().unwrap();
    operator
}

/// Types, waits, and gives how the wait ended and what the screen shows, in capitals.
fn after(operator: &mut ScreenOperator, keys: &str) -> (Stop, String) {
    let machine = operator.machine();
    machine.panel_mut().type_text(keys).unwrap();
    let stop = machine.run_seconds(4.0).unwrap();
    (stop, machine.panel().screen_text().unwrap().join("\n").to_uppercase())
}

#[test]
fn both_files_play_on_both_adapters() {
    for (file, seed) in [("chess.com", 0), ("chess.com", MDA), ("chess.img", 0), ("chess.img", MDA)] {
        play_a_little(&mut screen_operator("ibm-pc", switch_on(file, seed)));
    }
}

#[test]
fn the_arrow_keys_move_a_man() {
    let mut operator = operator("chess.com", 0);
    for key in ["P", "UP", "SPACE", "UP", "UP", "ENTER"] {
        operator.machine().panel_mut().set_key(key, true).unwrap();
    }
    assert!(after(&mut operator, "").1.contains(" 1 E4"));
}

#[test]
fn the_cursor_reaches_the_other_page_of_the_menu_and_the_mate_solver_on_it() {
    let mut operator = operator("chess.com", 0);
    operator.set_up(&"4r1k1/4r3/8/8/8/8/5PPP/R5K1 b - - 0 1".parse().unwrap()).unwrap();
    // The first stroke shows the cursor, on e2.
    for key in "UP RIGHT RIGHT RIGHT RIGHT RIGHT UP UP UP UP SPACE".split(' ') {
        operator.machine().panel_mut().set_key(key, true).unwrap();
    }
    after(&mut operator, "");
    let screen = after(&mut operator, "").1;
    assert!(["K SOLVE MATE", "MATE IN 2", "KEY RE1+"].iter().all(|text| screen.contains(text)), "{screen}");
    assert_eq!(operator.expected_line().unwrap(), ["Re1+", "Rxe1", "Rxe1#"]);
}

#[test]
fn a_game_is_saved_after_a_disk_error_under_either_dos() {
    for seed in [0, DOS_2] {
        let mut operator = operator("chess.com", seed);
        after(&mut operator, "e2e4");
        for is_write_protected in [true, false] {
            operator
                .machine()
                .panel_mut()
                .insert_disk(Disk { is_write_protected, ..Disk::default() })
                .unwrap();
            assert_eq!(operator.save(), Ok(!is_write_protected));
        }
        let file = operator.machine().panel().disk().unwrap().file("GAME.PGN").unwrap();
        let game = read_pgn(str::from_utf8(&file.bytes).unwrap());
        assert_eq!((game.moves().len(), game.tag("Black")), (2, Some("ply8")));
    }
}

#[test]
fn quitting_asks_first_even_in_a_search_and_gives_back_a_clear_text_screen() {
    for seed in [0, MDA] {
        let mut operator = operator("chess.com", seed);
        operator.set_level(6).unwrap();
        assert!(after(&mut operator, "a2a3").1.contains("THINKING"));
        assert!(after(&mut operator, "q").1.contains("SURE? Q AGAIN"));
        assert_eq!(after(&mut operator, "q"), (Stop::Exit, vec![" ".repeat(80); 25].join("\n")));
    }
}

#[test]
fn without_dos_there_is_no_saving_or_quitting() {
    let (stop, screen) = after(&mut operator("chess.img", 0), "wqq");
    assert!(
        stop == Stop::Elapsed && !screen.contains("QUIT") && screen.contains("WHITE TO MOVE"),
        "{screen}"
    );
}

#[test]
fn too_little_memory_is_said_and_ends_the_program() {
    let target = r#"name = "large"
        board = "ibm-pc"
        image = [{ file = "large.com", format = "com" }]
        [[program]]
        cpu = "8086"
        clock = 4_772_727
        rom = [[0x100, 0xFFF]]
        ram = [[0x1000, 0x1FFF]]
        asm = ["ibm-pc/start.asm"]
        params = { MEMORY_END = 0x30000 }"#;
    let folder = Folder::with(&[("main.ply", "fn main() { loop {} }"), ("target.toml", target)]);
    folder.run("build main.ply --target target.toml").exits(0);
    let files = vec![image(&folder.path("out"), "large", "large.com")];
    let setup = Setup { files, is_worst_case: true, ..Setup::default() };
    let mut machine = ply8_machine::boot("ibm-pc", &setup).unwrap();
    assert_eq!(machine.run_seconds(1.0), Ok(Stop::Exit));
    assert!(machine.panel().screen_text().unwrap()[0].contains("needs more memory"));
}
