//! The target `native`, through the commands.

use crate::engines::FAILS_TO_THINK;
use crate::folder::Folder;
use crate::matches::games;

#[test]
fn it_plays_the_games_of_the_interpreter_and_of_the_machine_that_it_is_like() {
    let folder = Folder::with(&[("start.pgn", "1. e4 *")]);
    let moves = |first: &str, second: &str| {
        folder.run(&format!("match {first} {second} --openings start.pgn --pgn out.pgn")).exits(0);
        games(&folder, "out.pgn").iter().map(|game| game.moves().to_vec()).collect::<Vec<_>>()
    };
    let timed = |target| format!("{target},like=videopac,movetime=100");
    let native = moves("native,like=microchess,nodes=40", &timed("native"));
    assert_eq!(native, moves("microchess,nodes=40", &timed("interp")));
}

#[test]
fn it_searches_as_the_interpreter_does() {
    let folder = Folder::with(&[]);
    folder.run("verify --target native --engine mychess --filter search").exits(0);
    let search = |target| {
        let ran = folder
            .run_with_input(&format!("uci --target {target} --engine gambiet"), "go depth 3\n")
            .exits(0);
        ran.stdout
            .lines()
            .filter(|line| line.starts_with("info depth"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let found = search("native");
    assert!(found.len() >= 3 && found == search("interp"), "{found:?}");
}

#[test]
fn its_faults_are_the_interpreters() {
    let program = "var cells: [u8; 4];
        fn cell(at: u8) -> u8 { cells[at] }
        #[max_depth(3)]
        fn dive(left: u8) -> u8 { if left == 0 { 0 } else { dive(left - 1) + 1 } }
        fn main(input: u8) -> u16 { debug_print(input); assert(input != 5); (cell(input) + dive(input)) as u16 }
        #[test]
        fn too_deep() { cells[0] = dive(9); }";
    let folder = Folder::with(&[("faulty.ply", program), ("crash.ply", FAILS_TO_THINK)]);
    for (command, status) in [
        ("run faulty.ply --input 2 --target TARGET", 0),
        ("run faulty.ply --input 3 --target TARGET", 1),
        ("run faulty.ply --input 4 --target TARGET", 1),
        ("run faulty.ply --input 5 --target TARGET", 1),
        ("test faulty.ply --target TARGET", 1),
        ("match TARGET:crash.ply f8:micro,opt=size --nodes 1 --pairs 1", 1),
    ] {
        let [native, interpreted] = ["native", "interp"].map(|target| {
            let ran = folder.run(&command.replace("TARGET", target)).exits(status);
            (ran.stdout + &ran.stderr).replace(target, "TARGET")
        });
        assert_eq!(native, interpreted);
    }
}

/// Faults of the selective search, such as a list that a null move spoils, show only in whole games.
#[test]
fn no_engine_plays_an_illegal_move_with_all_its_pruning() {
    let games = "match native:gambiet,like=c64 native:mychess,like=c64 --nodes 3000 --pairs 20 --json";
    assert_eq!(Folder::with(&[]).run(games).exits(0).json()["faults"], 0);
}
