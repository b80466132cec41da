//! `ply8 tune`.

use crate::folder::Folder;

/// mychess's moves, with a score that is as wrong as its weights. It reads them from a table, through a table that is
/// made when compiling, as an operand, and in a recursive call.
const ENGINE: &str = "
    pub use mychess::engine::*;
    use chess::{self, Kind};
    use weights::*;

    const DOUBLED: [i16; 7] = {
        var doubled: [i16; 7];
        for kind in 0..7 { doubled[kind] = 2 * HALF_WORTH[kind]; }
        doubled
    };

    #[max_depth(65)]
    fn balance(index: u8) -> i16 {
        if index == 64 { return 0; }
        let square = chess::square_at(index);
        let worth = if kind_at(square) == Kind::Rook { ROOK as i16 << 2 } else { DOUBLED[kind_at(square)] };
        let own = if side_at(square) == side_to_move() { worth } else { -worth };
        balance(index + 1) + own
    }

    pub fn static_evaluation() -> i16 { balance(0) }
";
const WEIGHTS: &str = "// In fiftieths of a pawn.\npub const HALF_WORTH: [i16; 7] = [0, 50, 30, 150, 0, 450, 0];\n\
    pub const ROOK: u8 = 40;\n";

#[test]
fn wrong_weights_move_towards_the_right_ones() {
    let folder = Folder::with(&[("mine/engine.ply", ENGINE), ("mine/weights.ply", WEIGHTS)]);
    let tuned =
        folder.run("tune mine --games 300 --nodes 100 --pgn games.pgn").exits(0).tells(&["fitted to"]).stdout;
    assert!(
        tuned.starts_with("// In fiftieths of a pawn.\npub const HALF_WORTH: [i16; 7] = [0, "),
        "{tuned}"
    );
    let numbers: Vec<i32> =
        tuned.split(['[', ']', ',', ';', '=']).filter_map(|it| it.trim().parse().ok()).collect();
    let [7, 0, _, knight, _, 0, _, 0, rook] = numbers[..] else { panic!("{tuned}") };
    assert!(knight > 30 && rook > 50, "{tuned}");

    folder.run("tune mine --from games.pgn --out mine/weights.ply").exits(0);
    assert_eq!(folder.read("mine/weights.ply"), tuned.as_bytes());

    // No 500 games in a row have ten results.
    let games = String::from_utf8(folder.read("games.pgn")).unwrap();
    let unfinished = "[Result \"*\"]\n\n1. e4 *\n\n".repeat(99);
    let sparse = games.split("[Event ").skip(1).take(30).map(|game| format!("[Event {game}{unfinished}"));
    folder.write("sparse.pgn", sparse.collect::<String>());
    folder.run("tune mine --from sparse.pgn").exits(0).tells(&["fitted to"]);
}

#[test]
fn what_cannot_be_tuned_is_refused_with_its_cause() {
    let folder = Folder::with(&[
        ("mine/engine.ply", ENGINE),
        ("mine/weights.ply", WEIGHTS),
        ("idle.ply", WEIGHTS),
        ("few.pgn", "1. e4 e5 1-0\n"),
    ]);
    folder.run("tune").exits(2).tells(&["name the engine"]);
    folder.run("tune mine --weights none.ply").exits(1).tells(&["cannot read", "none.ply"]);
    folder.run("tune mine --weights idle.ply").exits(1).tells(&["no number in the constants of"]);
    folder.run("tune mine --from few.pgn").exits(1).tells(&["at least 10 games"]);
    folder.run("new starter").exits(0);
    folder.run("tune starter --weights starter/score.ply").exits(1).tells(&["no `static_evaluation`"]);
}
