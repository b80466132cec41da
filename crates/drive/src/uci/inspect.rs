//! `d`, `eval` and `go perft`, in the forms that scripts for Stockfish expect. The emulated engine gives the answers.

use ply8_chess::{Color, Game, Position, Square};

use super::Link;
use super::command::{Command, Inspection};
use crate::harness::Harness;

const RULE: &str = " +---+---+---+---+---+---+---+---+";

pub fn answer(
    inspection: Inspection,
    engine: &mut Harness,
    game: &Game,
    link: &mut Link,
) -> Result<(), String> {
    engine.load(game)?;
    match inspection {
        Inspection::Display => display(engine, game.position(), link),
        Inspection::Evaluate => evaluate(engine, game.position(), link),
        Inspection::Perft(depth) => perft(engine, game, depth, link),
    }
}

fn display(engine: &mut Harness, position: &Position, link: &mut Link) -> Result<(), String> {
    let shown = engine.shown_position()?;
    let mut lines = vec![String::new(), RULE.to_owned()];
    for (rank, men) in shown[..Square::NUM].chunks(8).enumerate().rev() {
        let letter = |&man: &u8| char::from(*b" PNBRQK??pnbrqk".get(usize::from(man)).unwrap_or(&b'?'));
        let squares: String = men.iter().map(|man| format!(" | {}", letter(man))).collect();
        lines.extend([format!("{squares} | {}", rank + 1), RULE.to_owned()]);
    }
    let checkers: String =
        position.board().checkers().into_iter().map(|square| format!("{square} ")).collect();
    lines.extend([
        "   a   b   c   d   e   f   g   h".to_owned(),
        String::new(),
        format!("Fen: {}", position.to_fen()),
        format!("Key: {:016X}", position.board().hash()),
        format!("Checkers: {checkers}"),
    ]);
    lines.iter().for_each(|line| link.gui.send(line));
    if let Some(difference) = ply8_protocol::difference(&shown, position, engine.capabilities.knows_draws) {
        link.inform(&difference);
    }
    Ok(())
}

fn evaluate(engine: &mut Harness, position: &Position, link: &mut Link) -> Result<(), String> {
    let line = match engine.status()? {
        (true, _) => "Final evaluation: none (in check)".to_owned(),
        _ if let Some(score) = engine.evaluate()? => {
            let for_white = if position.side_to_move() == Color::White { score } else { -score };
            format!("Final evaluation       {:+.2} (white side)", f64::from(for_white) / 100.0)
        }
        _ => "Final evaluation: none (the engine has no `static_evaluation`)".to_owned(),
    };
    link.pass_on_prints();
    link.gui.send(&line);
    Ok(())
}

/// The engine counts the lines after each legal move. `stop` takes effect between those.
fn perft(engine: &mut Harness, game: &Game, depth: u64, link: &mut Link) -> Result<(), String> {
    let deepest = engine.capabilities.max_depth;
    let Some(depth) = u8::try_from(depth).ok().filter(|&depth| depth <= deepest) else {
        link.inform(&format!("this engine's deepest perft is {deepest}"));
        return Ok(());
    };
    let (position, mut total) = (game.position(), 0);
    let (own_count, moves) = (engine.perft(1, u64::MAX)?, position.legal_moves());
    if own_count != moves.len() as u64 {
        link.inform(&format!("the engine finds {own_count} moves here, and there are {}", moves.len()));
    }
    for played in moves {
        engine.set_up(position)?;
        let count = match engine.play(played)? {
            false => 0,
            true if depth == 1 => 1,
            true => engine.perft(depth - 1, u64::MAX)?,
        };
        total += count;
        link.pass_on_prints();
        link.gui.send(&format!("{played}: {count}"));
        // A script's later commands wait, and a `stop` after those is not meant for this.
        match link.waiting.is_empty().then(|| link.receive(false)).flatten() {
            Some(Command::Stop) => {
                link.inform("perft was stopped");
                return Ok(());
            }
            Some(Command::Nothing) | None => {}
            Some(later) => link.waiting.push_back(later),
        }
    }
    ["", &format!("Nodes searched: {total}"), ""].into_iter().for_each(|line| link.gui.send(line));
    Ok(())
}
