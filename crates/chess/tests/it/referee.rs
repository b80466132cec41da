use ply8_chess::{Ending, Position};

use crate::game;

#[test]
fn castling_and_en_passant_have_all_their_conditions() {
    for (fen, tried, is_legal) in [
        ("1k2r3/8/8/8/8/8/8/R3K2R w KQ -", "e1g1", false),
        ("k4r2/8/8/8/8/8/8/1R2K2R w K -", "e1g1", false),
        ("k5r1/8/8/8/8/8/8/1R2K2R w K -", "e1g1", false),
        ("k6r/8/8/8/8/8/8/1R2K2R w K -", "e1g1", true),
        ("1r5k/8/8/8/8/8/8/R3K3 w Q -", "e1c1", true),
        ("k7/8/8/8/8/8/8/4K2R w K -", "e1h1", false),
        ("k7/8/8/K2pP2r/8/8/8/8 w - d6", "e5d6", false),
        ("k7/8/8/3pP3/4K3/8/8/8 w - d6", "e5d6", true),
    ] {
        assert_eq!(Position::from_fen(fen).unwrap().is_legal(tried.parse().unwrap()), is_legal, "{fen}");
    }
}

#[test]
fn endings() {
    let from = |fen, moves| format!("[FEN \"{fen}\"] {moves}");
    for (text, expected) in [
        ("f3 e5 g4 Qh4".into(), Some(Ending::Checkmate)),
        ("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1".into(), None),
        ("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8".into(), Some(Ending::Repetition)),
        // An en passant square makes a position different only if a pawn can take there.
        ("e4 Nf6 Nf3 Ng8 Ng1 Nf6 Nf3 Ng8 Ng1".into(), Some(Ending::Repetition)),
        ("e4 a6 e5 d5 Nf3 Nc6 Ng1 Nb8 Nf3 Nc6 Ng1 Nb8".into(), None),
        (from("k7/8/1K6/8/8/8/8/2Q5 w - -", "Qc7"), Some(Ending::Stalemate)),
        (from("k7/8/1K6/8/8/8/8/2Q5 w - - 98 80", "Qc2"), None),
        (from("k7/8/1K6/8/8/8/8/2Q5 w - - 99 80", "Qc2"), Some(Ending::FiftyMoves)),
        (from("k7/8/1K6/8/8/8/8/2Q5 w - - 99 80", "Qc8"), Some(Ending::Checkmate)),
        (from("kb6/8/8/8/8/8/8/K1B5 w - -", "Kb1"), Some(Ending::InsufficientMaterial)),
        (from("k1b5/8/8/8/8/8/8/K1B5 w - -", "Kb1"), None),
        (from("k7/8/8/8/8/8/8/K1N5 w - -", "Kb1"), Some(Ending::InsufficientMaterial)),
        (from("kn6/8/8/8/8/8/8/K1N5 w - -", "Kb1"), None),
    ] {
        assert_eq!(game(&text).ending(), expected, "{text}");
    }
}
