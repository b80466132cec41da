//! What a front end offers only where its target has room, each done through the keys and the display.

use ply8_chess::{Color, Move, Position, Square};
use ply8_drive::operator::{Extra, OperatorError};

use super::features::{ENDLESS, Exercise, FIFTEEN_SECONDS, FIXED, MIDDLEGAME, PATIENCE, expect_any_mate};
use super::tester::Tester;
use super::{CheckError, Verdict, games};

pub const EXERCISES: [(&str, Extra, Exercise); 9] = [
    ("standard notation", Extra::Notation, notation),
    ("expected line", Extra::Line, expected_line),
    ("turn the board", Extra::Turn, turn),
    ("redo", Extra::Redo, redo),
    ("clocks", Extra::Clocks, clocks),
    ("load", Extra::Load, super::saving::load),
    ("solve mate", Extra::MateSolver, solve_mate),
    ("best move", Extra::BestMove, best_move),
    ("show moves", Extra::ShowMoves, show_moves),
];

/// The depth at which an engine sees the mate below.
pub const MATE_DEPTH: u8 = 4;
/// By a quiet move, which a shallower search has no reason to make.
const MATE_IN_TWO: &str = "8/8/8/8/8/5k2/7K/r7 b - -";

/// The operators compare the notation of every move with the referee's. These moves have rivals on the file, on the
/// rank, on both and pinned, and are too long for two to a row.
fn notation(tester: &mut Tester) -> Verdict {
    let start = "[FEN \"6k1/1P6/8/1b3p2/Q6Q/2N3N1/3r4/4K2Q w - -\"]";
    let moves = "Qh4e4 fxe4 Qaxe4 Be2 Ncxe2 Kf7 b8=Q Rxe2+ Nxe2 Kf6 Qhh4+ Kg7 Qeh7#";
    tester.replay(&games::opening(&format!("{start} {moves}")))?;
    tester.new_game()?;
    tester.open_with("e4 e5 Nc3 Bb4 d3 Nf6 Ne2 O-O")?;
    tester.go(PATIENCE).map(drop)
}

fn expected_line(tester: &mut Tester) -> Verdict {
    tester.open_with(MIDDLEGAME)?;
    tester.set_level(FIXED)?;
    let mut position = tester.game.position().clone();
    let played = tester.go(PATIENCE)?;
    let doing = "reading the expected line";
    let line = tester.act(doing, |operator, _| operator.expected_line())?;
    let is_spelled =
        |position: &Position, played, word: &str| position.san(played).eq_ignore_ascii_case(word);
    let starts_well = line.first().is_some_and(|word| is_spelled(&position, played, word));
    tester.expect(starts_well, format_args!("the line {line:?} does not start with {played}"), doing)?;
    for word in &line {
        let named = position.legal_moves().into_iter().find(|&played| is_spelled(&position, played, word));
        let next = named.and_then(|played| position.after(played));
        tester.expect(next.is_some(), format_args!("{word} is no legal move in the line {line:?}"), doing)?;
        position = next.unwrap_or(position);
    }
    Ok(())
}

fn turn(tester: &mut Tester) -> Verdict {
    tester.set_two_players(true)?;
    for (&played, expected) in games::opening("e4 c5").moves().iter().zip([Color::Black, Color::White]) {
        let doing = "turning the board";
        let below = tester.act(doing, |operator, _| operator.turn())?;
        tester.expect(below == expected, format_args!("{below:?} is still at the bottom"), doing)?;
        tester.enter(played)?;
        tester.expect_men()?;
    }
    Ok(())
}

/// En passant, a promotion and castling come back, until another move is made.
fn redo(tester: &mut Tester) -> Verdict {
    let game = games::opening("e4 Nf6 e5 d5 exd6 g6 dxc7 Bg7 cxb8=R O-O");
    tester.replay(&game)?;
    (0..6).try_for_each(|_| tester.take_back())?;
    for &played in &game.moves()[4..] {
        let is_redone = try_redo(tester)?;
        tester.expect(is_redone, "the machine does not step forward", format_args!("redoing {played}"))?;
        tester.game.play(played).map_err(|error| error.to_string())?;
    }
    tester.expect_men()?;
    let goes_past_the_end = try_redo(tester)?;
    (0..2).try_for_each(|_| tester.take_back())?;
    tester.enter(Move { from: Square::A2, to: Square::A3, promotion: None })?;
    let goes_on_from_another_move = try_redo(tester)?;
    let is_right = !goes_past_the_end && !goes_on_from_another_move;
    tester.expect(is_right, "the machine redoes a move that has not been taken back", "redoing")?;
    tester.expect_men()
}

fn try_redo(tester: &mut Tester) -> Result<bool, CheckError> {
    tester.act("redoing", |operator, position| match operator.redo(position.board()) {
        Err(OperatorError::Refused(_)) => Ok(false),
        done => done.map(|()| true),
    })
}

/// Only the clock of the side to move runs, whether a person thinks or the machine.
fn clocks(tester: &mut Tester) -> Verdict {
    const SECONDS: u32 = 8;
    let watch = |tester: &mut Tester, running: Option<Color>, doing: &str| {
        let (before, after) = tester.act(doing, |operator, _| {
            let before = operator.clocks()?;
            operator.machine().run_seconds(SECONDS.into())?;
            Ok((before, operator.clocks()?))
        })?;
        let is_right =
            Color::ALL.into_iter().all(|side| match (before[side as usize], after[side as usize]) {
                (before, after) if Some(side) == running => after.abs_diff(before + SECONDS) <= 1,
                (before, after) => before == after,
            });
        tester.expect(
            is_right,
            format_args!("in {SECONDS} s the clocks go from {before:?} to {after:?}"),
            doing,
        )
    };
    tester.open_with("a3 h6")?;
    watch(tester, Some(Color::White), "waiting for White's move")?;
    tester.set_level(ENDLESS)?;
    tester.enter(Move { from: Square::H2, to: Square::H3, promotion: None })?;
    watch(tester, Some(Color::Black), "a search for Black's move")?;
    tester.new_game()?;
    let shown = tester.act("a new game", |operator, _| operator.clocks())?;
    tester.expect(shown == [0; 2], format_args!("the clocks stand at {shown:?}"), "a new game")?;
    watch(tester, None, "waiting for the first move")
}

fn solve_mate(tester: &mut Tester) -> Verdict {
    let doing = "solving a mate";
    let solve = |tester: &mut Tester, seconds| {
        tester.act(doing, |operator, position| operator.solve_mate(position.board(), seconds))
    };
    let found = solve(tester, 2.0)?;
    tester.expect(found.is_none(), "the machine claims a mate from the start", doing)?;
    tester.expect_men()?;

    tester.set_up(&Position::from_fen(MATE_IN_TWO)?)?;
    let found = solve(tester, PATIENCE)?;
    let is_right =
        |key, moves: Option<u32>| tester.game.position().forces_mate(key, 2) && moves.unwrap_or(2) == 2;
    let Some(solution) = found.filter(|solution| is_right(solution.key, solution.moves)) else {
        return tester.expect(
            false,
            format_args!("the machine finds {found:?}; expected a mate in two"),
            doing,
        );
    };
    if solution.moves.is_none() {
        tester.game.play(solution.key).map_err(|error| error.to_string())?;
        tester.enter(tester.game.position().legal_moves()[0])?;
        expect_any_mate(tester, |tester| tester.reply(PATIENCE))?;
    }
    tester.expect_men()
}

/// Unlike a hint it has the level's time, and it is not played.
fn best_move(tester: &mut Tester) -> Verdict {
    const SECONDS: f64 = 6.0;
    let doing = "asking for the best move";
    tester.open_with(MIDDLEGAME)?;
    tester.set_level(ENDLESS)?;
    let start = tester.seconds();
    let best = tester.act(doing, |operator, position| operator.best_move(position.board(), SECONDS))?;
    let has_waited = tester.seconds() - start >= SECONDS;
    tester.expect(has_waited, "the machine answers unasked at the endless level", doing)?;
    tester.set_two_players(true)?;
    tester.enter(best)?;

    tester.set_level(FIFTEEN_SECONDS)?;
    tester.set_up(&Position::from_fen(MATE_IN_TWO)?)?;
    let best = tester.act(doing, |operator, position| operator.best_move(position.board(), PATIENCE))?;
    let mates = tester.game.position().forces_mate(best, 2);
    tester.expect(mates, format_args!("the best move is {best}; expected a mate in two"), doing)
}

/// Of a pawn that may take en passant, a pinned knight, a free one, and a king that may castle.
fn show_moves(tester: &mut Tester) -> Verdict {
    tester.replay(&games::opening("e4 e6 e5 Bb4 Nc3 a6 d3 a5 Nf3 a4 Be2 d5"))?;
    for from in [Square::E5, Square::C3, Square::F3, Square::E1] {
        let doing = format!("asking for the moves from {from}");
        let mut shown = tester.act(&doing, |operator, _| operator.show_moves(from))?;
        let moves = tester.game.position().legal_moves().into_iter();
        let mut legal: Vec<_> = moves.filter(|played| played.from == from).map(|played| played.to).collect();
        shown.sort();
        legal.sort();
        tester.expect(
            shown == legal,
            format_args!("the machine shows {shown:?}; expected {legal:?}"),
            &doing,
        )?;
    }
    tester.enter(Move { from: Square::E5, to: Square::D6, promotion: None })
}
