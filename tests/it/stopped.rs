//! A search that is stopped before it begins still finds every mate in one, and claims no other.

use cozy_chess::{Board, BoardBuilder, Color, Piece, Rank, Square};
use fastrand::Rng;
use ply8_chess::Position;

use crate::folder::Folder;

/// Mates that need a special move, and checks that only a special move answers.
const SPECIAL: [&str; 11] = [
    "8/8/8/8/4p1p1/4pkp1/8/2N1K2R w K -",
    "r3k1n1/8/2PKP3/2P1P3/8/8/8/8 b q -",
    "8/8/8/8/4p1p1/4pkp1/8/2N1K2R w - -",
    "8/8/8/8/4p1p1/4pkpb/8/2N1K2R w K -",
    "rnbq1b1r/ppppk2p/4p2n/4PppQ/4N3/8/PPPP1PPP/R1B1KBNR w - f6",
    "6nb/5Ppk/7p/7K/8/8/8/8 w - -",
    "8/8/6pp/6pk/5p2/7K/6P1/8 w - -",
    "8/8/6pp/6pk/8/7K/6P1/8 w - -",
    "8/5p2/p7/k7/p7/8/8/1R2K2R w - -",
    "8/5p2/p4N2/k7/p7/8/8/1R2K2R w - -",
    "kr6/1p6/8/N7/8/8/8/RK6 w - -",
];

fn random_position(random: &mut Rng) -> Option<Position> {
    let mut builder = BoardBuilder::empty();
    builder.side_to_move = if random.bool() { Color::White } else { Color::Black };
    for side in Color::ALL {
        let others = (0..random.u8(4..16)).map(|_| Piece::ALL[random.usize(..5)]).collect::<Vec<_>>();
        for piece in others.into_iter().chain([Piece::King]) {
            let square = Square::index(random.usize(..Square::NUM));
            if piece != Piece::Pawn || !matches!(square.rank(), Rank::First | Rank::Eighth) {
                *builder.square_mut(square) = Some((piece, side));
            }
        }
    }
    let board: Board = builder.build().ok()?;
    Position::from_fen(&board.to_string()).ok().filter(|position| !position.legal_moves().is_empty())
}

#[track_caller]
fn finds_just_the_mates(folder: &Folder, engine: &str) {
    let mut random = Rng::with_seed(1);
    let mut positions: Vec<Position> = SPECIAL.map(|fen| Position::from_fen(fen).unwrap()).into();
    positions.extend(std::iter::repeat_with(|| random_position(&mut random)).flatten().take(600));
    let go = |position: &Position| format!("position fen {}\ngo nodes 1\n", position.to_fen());
    // So slow a machine gives the search no grace.
    let arguments = format!("uci --target interp -D MACHINE_SPEED=1 {engine}");
    let ran = folder.run_with_input(&arguments, &positions.iter().map(go).collect::<String>()).exits(0);
    let lines: Vec<&str> = ran.stdout.lines().collect();
    let answers: Vec<_> = lines.windows(2).filter(|pair| pair[1].starts_with("bestmove")).collect();
    assert_eq!(answers.len(), positions.len());

    let mut mates = 0;
    for (position, answer) in positions.iter().zip(answers) {
        let played = answer[1].split(' ').nth(1).unwrap().parse().unwrap();
        let can_mate = position.legal_moves().into_iter().any(|key| position.forces_mate(key, 1));
        let found = [position.forces_mate(played, 1), answer[0].contains("mate 1 ")];
        assert!(position.is_legal(played) && found == [can_mate; 2], "{}: {answer:?}", position.to_fen());
        mates += usize::from(can_mate);
    }
    assert!(mates >= 10, "{mates}");
}

#[test]
fn by_the_engines_own_search() {
    for engine in ["micro -D USES_MATE_FINDER=false", "gambiet", "mychess"] {
        finds_just_the_mates(&Folder::with(&[]), &format!("--engine {engine}"));
    }
}

#[test]
fn by_the_mate_finder() {
    let folder = Folder::with(&[]);
    folder.run("new starter").exits(0);
    for engine in ["starter/engine.ply", "--engine micro", "--engine mychess -D USES_MATE_FINDER=true"] {
        finds_just_the_mates(&folder, engine);
    }
}
