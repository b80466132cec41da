//! A short game, the same on every machine.

use ply8_chess::{Position, Square};
use ply8_drive::operator::Operator;

/// The machine refuses an illegal move, answers nine legal ones, and on Go makes a tenth move for the other
/// side. Gives the position reached.
pub fn play_ten_moves(operator: &mut dyn Operator) -> Position {
    operator.wait_until_ready().unwrap();
    operator.set_level(0).unwrap();

    let mut position = Position::start();
    assert!(!operator.enter_move(position.board(), "e2e5".parse().unwrap()).unwrap());
    for turn in 0..10 {
        if turn < 9 {
            let own = safe_move(&position);
            assert!(operator.enter_move(position.board(), own).unwrap(), "{own} was refused");
            position = position.after(own).unwrap();
        } else {
            operator.go().unwrap();
        }
        let reply = operator.read_reply(position.board(), 20.0).unwrap().expect("a reply within 20 s");
        position =
            position.after(reply).unwrap_or_else(|| panic!("{reply} is illegal in {}", position.board()));
    }
    position
}

/// The same on a machine that shows its board, which must then be the referee's.
pub fn play_and_compare(operator: &mut dyn Operator) {
    let position = play_ten_moves(operator);
    assert_eq!(operator.read_position().unwrap(), Square::ALL.map(|square| position.piece_on(square)));
}

/// A move that does not promote, and after which the machine has no quick mate.
fn safe_move(position: &Position) -> ply8_chess::Move {
    let is_safe = |next: Position| next.legal_moves().into_iter().all(|key| !next.forces_mate(key, 2));
    let mut moves = position.legal_moves().into_iter().filter(|own| own.promotion.is_none());
    moves.find(|&own| position.after(own).is_some_and(is_safe)).expect("a move that does not lose at once")
}
