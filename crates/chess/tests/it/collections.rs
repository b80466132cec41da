//! One unusable game or line takes no other with it.

use ply8_chess::{Parsed, epd, pgn};
use ply8_source::FileId;

/// What is used of an item, and its problem.
fn summary<T>(item: Parsed<T>, describe: impl Fn(&T) -> String) -> String {
    match item {
        Parsed::Whole(value) => describe(&value),
        Parsed::Partial(value, problem) => format!("{}; {}", describe(&value), problem.message),
        Parsed::Unusable(problem) => format!("{:?} {}", problem.severity, problem.message),
    }
}

#[test]
fn the_games_around_an_unusable_one_are_read() {
    let shuffled = "[FEN \"rkrbbqnn/pppppppp/8/8/8/8/PPPPPPPP/RKRBBQNN w KQkq - 0 1\"]";
    for (middle, expected) in [
        ("1. c4 e5 2. -- Nf6 3. g3 *", "2 plies; game 2, move 2. `--` is a null move"),
        ("1. c4 Z0 2. g3", "1 plies; game 2, move 1... `Z0` is a null move"),
        ("[Variant \"Standard\"]\n1. e4 (1. -- e5) *", "1 plies"),
        (
            &format!("{shuffled}\n[Variant \"Chess960\"]\n1. e4 *"),
            "Warning game 2: it is of the variant `Chess960`",
        ),
        ("[Variant \"Crazyhouse\"]\n1. P@e4 Ke3 *", "Warning game 2: it is of the variant `Crazyhouse`"),
        (&format!("{shuffled}\n1. e4 *"), "Warning game 2: the castling right `K` needs"),
        ("1. e4 {open", "Warning game 2: this comment is never closed"),
        ("1. e4 {closed\n[Event \"quoted\"]\n} *", "1 plies"),
        ("1. e4 (1. d4", "Warning game 2: this variation is never closed"),
        ("[White nobody]\n[Black \"b\"]\n1. e4 *", "Warning game 2: a tag is written"),
        ("}", "Warning game 2: this `}` closes nothing"),
        ("1. Sf3 Sf6 *", "Warning game 2, move 1. `Sf3` is not a move"),
        ("1. Ke2 e5 2. e4", "Error game 2, move 1. `Ke2` is illegal"),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            let text =
                format!("1. d4 ; note\n*\n\n{middle}\n\n[Event \"c\"]\n1. e4 {{a}} e5 2. f4 *\0\n\x1a d4");
            let text = text.replace('\n', line_end);
            let plies = |game: &ply8_chess::Game| format!("{} plies", game.moves().len());
            let games: Vec<_> = pgn::games(&text, FileId(0)).map(|game| summary(game, plies)).collect();
            assert!(games.len() == 3 && games[1].starts_with(expected), "{text:?}: {games:?}");
            assert_eq!([&games[0], &games[2]], ["1 plies", "3 plies"]);
        }
    }
}

#[test]
fn the_records_around_an_unusable_one_are_read() {
    let operations = ["bm #1; 00:00;", "0 1; D1 20\0", "bm #-2;", "D1 x", "bm Ra8;", "dm 2;\0\0D1 3"];
    let text = operations.map(|it| format!("6k1/5ppp/8/8/8/8/5PPP/3R2K1 w - - {it}\r\n")).concat() + "\0\x1a";
    let claims = |record: &epd::Record| format!("{:?} {:?}", record.mate_in, record.perft);
    assert_eq!(
        epd::records(&text, FileId(0)).map(|record| summary(record, claims)).collect::<Vec<_>>(),
        [
            "Some(1) []",
            "None [(1, 20)]",
            "Warning line 3: `#-2` says that the side to move is mated",
            "Warning line 4: `D1` takes a number, not `x`",
            "Error line 5: the best move `Ra8` is illegal",
            "Some(2) [(1, 3)]",
        ]
    );
}
