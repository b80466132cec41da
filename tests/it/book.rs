//! An opening book from the user's own games.

use ply8_chess::Game;

use crate::folder::Folder;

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
