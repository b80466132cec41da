use ply8_chess::{Game, Position, epd, pgn};
use ply8_source::FileId;

use crate::{game, read_pgn};

/// White can castle both ways, take en passant, promote, and move two knights to one square.
const RICH: &str = "r3k3/1P6/8/3pP3/8/1N3N2/8/R3K2R w KQ d6 0 1";

#[test]
fn every_spelling_of_a_move() {
    for (meant, spellings) in [
        ("e1g1", "O-O 0-0 o-o OO 0–0 O-O+ 0-0!? e1g1 Ke1-g1"),
        ("e1c1", "O-O-O 0-0-0 0-0-0# OOO E1C1"),
        ("e5d6", "exd6 exd6e.p. exd6ep ed6 ed e5xd6 e5:d6 Pe5xd6"),
        ("b7b8q", "b8=Q b8Q b8(Q) b8/Q b8=Q+ b7b8q b7-b8=Q b8q b8=♕ B7B8Q"),
        ("b7a8b", "bxa8=B bxa8B b7a8b ba8(B)"),
        ("f3d4", "Nfd4 Nf3d4 Nf3-d4 ♘fd4 nfd4 Nfd4?? Nfd4± Nfd4$1 Nfd4+-"),
    ] {
        for spelling in spellings.split(' ') {
            let game = game(&format!("[FEN \"{RICH}\"] 1.{spelling} *"));
            assert_eq!(game.moves(), [meant.parse().unwrap()], "{spelling}");
        }
    }
}

#[test]
fn notes_and_layout_change_nothing() {
    let plain = game("1. e4 e5 2. Nf3 Nc6");
    for text in [
        "e4 e5 Nf3 Nc6",
        "1.e4 1...e5 2 Nf3 2. ... Nc6 1/2-1/2",
        "1. e4 {a (note} e5 $1 (1... c5 {)} (1... e6)) 2. Nf3 ! += N ; (rest\n2… Nc6*",
        "1. e4 1. ... e5\n\n2.\u{a0}Nf3\tNc6 ½-½",
        "% escaped\nMy games\n\n[White \"a \"b\" c\"] [Site \"C:\\\"]\n1. e2-e4, e7-e5 2. Ng1-f3 Nb8-c6",
    ] {
        assert_eq!(game(text).moves(), plain.moves(), "{text}");
    }
}

#[test]
fn games_are_told_apart() {
    for text in
        ["e4 e5 1-0 d4 *", "1. e4 e5\n\n1. d4", "[Event \"a\"] e4 e5\n\u{feff}[Event \"b\"] d4 0-1 {end}"]
    {
        let lengths: Vec<_> =
            read_pgn(text.as_bytes()).unwrap().iter().map(|game| game.moves().len()).collect();
        assert_eq!(lengths, [2, 1], "{text}");
    }
}

#[test]
fn errors_name_line_game_and_move() {
    let rich = |moves| format!("e4 *\n[FEN \"{RICH}\"]\n{moves}");
    for (text, expected) in [
        (rich("Nd4"), "3: game 2, move 1. `Nd4` is ambiguous: it could be Nbd4 or Nfd4"),
        (rich("b8"), "3: game 2, move 1. `b8` is ambiguous: it could be b8=N or b8=B or b8=R+ or b8=Q+"),
        (rich("d6"), "3: game 2, move 1. `d6` is illegal"),
        (rich("Kg1"), "3: game 2, move 1. `Kg1` is illegal"),
        (rich("e6\n0-0-0"), "4: game 2, move 1... `0-0-0` is illegal"),
        (rich("Sf3"), "3: game 2, move 1. `Sf3` is not a move"),
        (rich("e6 {"), "3: game 2: this comment is never closed by `}`"),
        (rich("e6 (Kd2"), "3: game 2: this variation is never closed by `)`"),
        ("[FEN \"8/8/8/8/8/8/8/K7 w - -\"]".into(), "1: game 1: Black has 0 kings"),
    ] {
        assert_eq!(read_pgn(text.as_bytes()).unwrap_err(), expected);
    }
}

#[test]
fn bad_positions_say_why() {
    for (fen, cause) in [
        ("k7/8/8/8/8/8/K7 w - -", "has 7"),
        ("k8/8/8/8/8/8/8/K7 w - -", "rank 8 (`k8`) has 9 squares"),
        ("k7/8/8/8/8/8/8/K7", "side to move"),
        ("k7/8/8/8/8/8/8/K6R w K -", "needs the king on e1"),
        ("k7/8/8/8/8/8/8/K7 w - e6", "passed over e6"),
        ("k7/8/8/8/8/8/8/K6P w - -", "a pawn stands on h1"),
        ("k7/R7/8/8/8/8/8/K7 w - -", "is in check"),
        ("kK6/8/8/8/8/8/8/8 w - -", "side by side"),
    ] {
        let error = Position::from_fen(fen).expect_err(fen);
        assert!(error.contains(cause), "{fen}: {error}");
    }
}

#[test]
fn what_is_stale_in_a_fen_can_be_dropped() {
    for (given, meant, dropped) in [
        ("w KQkq d6 3 9", "w KQq d6 3 9", "k"),
        ("w HAha e6 -1 x more", "w KQq - 0 1", "h e6 -1 x"),
        ("b", "b - - 0 1", ""),
    ] {
        let men = RICH.split(' ').next().unwrap();
        let (position, parts) = Position::from_stale_fen(&format!("{men} {given}")).unwrap();
        assert_eq!((position.to_fen(), parts.join(" ").as_str()), (format!("{men} {meant}"), dropped));
    }
}

#[test]
fn epd_records() {
    let text = format!("# note\n{RICH} ;D1 5; D2 6\n\nk7/8/1K6/8/8/8/8/7R w – – dm 1; bm Rh8#; id “a; b”;");
    let records = epd::read(&text, FileId(0)).unwrap();
    assert_eq!((records[0].position.to_fen().as_str(), &records[0].perft[..]), (RICH, &[(1, 5), (2, 6)][..]));
    assert_eq!((records[1].mate_in, records[1].id.as_deref()), (Some(1), Some("a; b")));
    assert!(records[1].position.forces_mate(records[1].best_moves[0], 1));
}

fn random_game(random: &mut fastrand::Rng) -> Game {
    let mut game =
        Game::new(if random.bool() { Position::start() } else { Position::from_fen(RICH).unwrap() });
    while let Some(next) = random.choice(game.position().legal_moves()).filter(|_| game.moves().len() < 150) {
        game.play(next).unwrap();
    }
    game
}

#[test]
fn written_games_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let mut written = random_game(&mut random);
        written.tags.push(("White".into(), "a \"] [b\\".into()));
        let read = game(&pgn::write(&written));
        assert_eq!((read.positions(), read.tag("White")), (written.positions(), written.tag("White")));
    }
}

#[test]
fn damaged_files_are_read_or_refused_with_a_place() {
    let mut random = fastrand::Rng::with_seed(2);
    let samples = [
        pgn::write(&random_game(&mut random)),
        format!("[FEN \"{RICH}\"]\n1. O-O {{a}} (1. Rb1 $2) O-O-O; b\n2. Rab1!? 1/2-1/2\n\n1. e2-e4 e7e5 *"),
        format!("{RICH} bm O-O; D1 3; dm 2; id \"x\";"),
        RICH.to_owned(),
    ];
    let noise: Vec<char> = "[]{}()\"\\;%$*.-/0123689 \nabehKkQqPpRrwxO=+#½…♘é".chars().collect();
    for _ in 0..std::env::var("PLY8_MUTATIONS").map_or(3000, |rounds| rounds.parse().unwrap()) {
        let mut text: Vec<char> = samples[random.usize(..samples.len())].chars().take(400).collect();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..text.len());
            text.splice(at..at + random.usize(..2), random.choice(noise.iter().copied()));
        }
        let text = String::from_iter(text);
        let errors = pgn::games(&text, FileId(0)).filter_map(|game| game.whole().err());
        for error in errors.chain(epd::records(&text, FileId(0)).filter_map(|record| record.whole().err())) {
            assert!(text.get(error.span().range()).is_some(), "{text}");
        }
        if let Ok(position) = Position::from_fen(&text) {
            assert_eq!(Position::from_fen(&position.to_fen()), Ok(position), "{text}");
        }
    }
}
