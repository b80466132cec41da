//! The second layer: the engine in its harness, against the referee and the interpreter.

use std::ops::Range;

use ply8_chess::{Ending, Game, Move, Piece, Position, Rank, Square, epd};
use ply8_drive::harness::{Cost, Harness, Nodes, SearchResult, Until};

use super::{CheckError, TargetBuilds, Verdict, describe, games, in_position, require};

/// After each move, the engine has the referee's position and verdict. Where the game has illegal
/// moves to try, every other illegal move of a man is tried too.
pub fn follows(builds: &TargetBuilds, seed: u64, game: &Game) -> Verdict {
    let mut engine = builds.start_engine(seed)?;
    let mut referee = Game::new(game.start().clone());
    in_position(engine.set_up(game.start()), game.start(), "setting it up")?;
    for (ply, &played) in game.moves().iter().enumerate() {
        let position = &game.positions()[ply];
        if !games::to_refuse(game, ply).is_empty() {
            for tried in attempts(position).filter(|&tried| !position.is_legal(tried)) {
                in_position(refuses(&mut engine, tried), position, format_args!("the illegal move {tried}"))?;
            }
            in_position(engine.expect_position(position), position, "trying illegal moves")?;
        }
        in_position(plays(&mut engine, &mut referee, played), position, describe(position, played))?;
    }
    Ok(())
}

/// Every man of the side to move, to every other square.
fn attempts(position: &Position) -> impl Iterator<Item = Move> {
    position.board().colors(position.side_to_move()).into_iter().flat_map(move |from| {
        let is_pawn = position.board().piece_on(from) == Some(Piece::Pawn);
        let promotes =
            move |to: Square| is_pawn && to.rank() == Rank::Eighth.relative_to(position.side_to_move());
        let targets = Square::ALL.into_iter().filter(move |&to| to != from);
        targets.map(move |to| Move { from, to, promotion: promotes(to).then_some(Piece::Queen) })
    })
}

fn refuses(engine: &mut Harness, tried: Move) -> Verdict {
    require!(!engine.play(tried)?, "the engine accepts an illegal move");
    Ok(())
}

fn plays(engine: &mut Harness, referee: &mut Game, played: Move) -> Verdict {
    referee.play(played).map_err(|error| format!("the move {error}"))?;
    require!(engine.play(played)?, "the engine refuses a legal move");
    engine.expect_position(referee.position())?;

    let (in_check, ending) = engine.status()?;
    let words = |in_check| if in_check { "check" } else { "no check" };
    let expected = referee.position().in_check();
    require!(
        in_check == expected,
        "the engine sees {} after the move; expected {}",
        words(in_check),
        words(expected)
    );

    let is_final = |ending: &Ending| matches!(ending, Ending::Checkmate | Ending::Stalemate);
    let expected = referee.ending().filter(|ending| engine.capabilities.knows_draws || is_final(ending));
    // Two draws by rule can hold at once.
    let is_another_draw = ending.zip(expected).is_some_and(|(ending, _)| referee.endings().contains(&ending));
    let words =
        |ending: Option<Ending>| ending.map_or("that the game goes on".into(), |ending| ending.to_string());
    require!(
        ending == expected || is_another_draw,
        "the engine announces {}; expected {}",
        words(ending),
        words(expected)
    );
    Ok(())
}

/// Each move can be taken back, leaving the position as it was.
pub fn takes_back(builds: &TargetBuilds, seed: u64, games: &[Game]) -> Verdict {
    let mut engine = builds.start_engine(seed)?;
    for game in games {
        engine.set_up(game.start())?;
        for (position, &played) in game.positions().iter().zip(game.moves()) {
            let mut there_and_back = || {
                require!(
                    engine.play(played)? && engine.take_back()?,
                    "the engine does not take the move back"
                );
                engine.expect_position(position)?;
                require!(engine.play(played)?, "the engine refuses the move after taking it back");
                Ok(())
            };
            in_position(
                there_and_back(),
                position,
                format_args!("taking back {}", describe(position, played)),
            )?;
        }
    }
    Ok(())
}

pub fn perft(builds: &TargetBuilds, seed: u64, position: &Position, counts: &[(u32, u64)]) -> Verdict {
    let mut engine = builds.start_engine(seed)?;
    in_position(engine.set_up(position), position, "setting it up")?;
    for &(depth, expected) in counts {
        let deepest = engine.capabilities.max_depth;
        let Some(depth) = u8::try_from(depth).ok().filter(|&depth| depth <= deepest) else {
            return Err(CheckError::Skipped(format!("the engine counts to depth {deepest}, not {depth}")));
        };
        let counted =
            in_position(count(&mut engine, depth, expected), position, format_args!("perft {depth}"))?;
        if counted != expected {
            let cause =
                trace_miscount(&mut engine, Game::new(position.clone()), depth).unwrap_or_else(|fault| fault);
            let failure =
                format!("the engine counts {counted} lines; expected {expected}\ncause:    {cause}");
            return in_position(Err(failure), position, format_args!("perft {depth}"));
        }
        in_position(engine.expect_position(position), position, format_args!("the end of perft {depth}"))?;
    }
    Ok(())
}

fn count(engine: &mut Harness, depth: u8, expected: u64) -> Result<u64, String> {
    engine.perft(depth, expected.saturating_mul(4).saturating_add(10_000))
}

/// Follows a wrong count down to the move that the engine has wrong.
fn trace_miscount(engine: &mut Harness, mut line: Game, depth: u8) -> Result<String, String> {
    let load =
        |engine: &mut Harness, line: &Game| engine.set_up(line.start()).and_then(|()| engine.follow(line, 0));
    let position = line.position().clone();
    let moves: Vec<_> = line.moves().iter().map(Move::to_string).collect();
    let place = if moves.is_empty() {
        "in this position".into()
    } else {
        format!("after {} ({})", moves.join(" "), position.to_fen())
    };

    load(engine, &line)?;
    engine.expect_position(&position).map_err(|difference| format!("{place}, {difference}"))?;
    let (counted, expected) =
        (count(engine, depth, position.perft(depth.into()))?, position.perft(depth.into()));
    if counted == expected {
        return Ok(format!("the referee counts {expected} too, so the expected figure is wrong"));
    }
    for tried in attempts(&position) {
        match (engine.play(tried)?, position.is_legal(tried)) {
            (true, false) => return Ok(format!("{place}, it allows the illegal move {tried}")),
            (false, true) => return Ok(format!("{place}, it misses the move {tried}")),
            (true, true) => load(engine, &line)?,
            (false, false) => {}
        }
    }
    for next in position.legal_moves().into_iter().filter(|_| depth > 1) {
        line.play(next).map_err(|error| error.to_string())?;
        load(engine, &line)?;
        let expected = line.position().perft((depth - 1).into());
        if count(engine, depth - 1, expected)? != expected {
            return trace_miscount(engine, line, depth - 1);
        }
        line.take_back();
    }
    Ok(format!(
        "{place}, it counts {counted} lines for {expected} at depth {depth}, though it judges each move rightly"
    ))
}

/// Searched by depth, the engine finds a key, and says that it mates.
pub fn mates(builds: &TargetBuilds, seed: u64, record: &epd::Record, moves: u32) -> Verdict {
    let mut engine = builds.start_engine(seed)?;
    let deepest = engine.capabilities.max_depth;
    if 2 * moves > deepest.into() {
        return Err(CheckError::Skipped(format!(
            "a mate in {moves} needs depth {}, and the engine searches {deepest}",
            2 * moves
        )));
    }
    let sees_it =
        |result: &SearchResult| result.mate_in().is_some_and(|found| (1..=moves as i32).contains(&found));
    let mut solve = || {
        engine.set_up(&record.position)?;
        let (result, _) = engine.think(&mut Until(|result: &SearchResult| {
            sees_it(result) || u32::from(result.depth) >= 2 * moves
        }))?;
        let best = result.best();
        let is_key = record.best_moves.contains(&best)
            || (record.best_moves.is_empty() && record.position.forces_mate(best, moves));
        let keys: Vec<_> = record.best_moves.iter().map(Move::to_string).collect();
        let keys = if keys.is_empty() { "a move that forces mate".into() } else { keys.join(" or ") };
        require!(is_key, "the engine plays {best}; expected {keys}");
        require!(
            sees_it(&result),
            "the engine plays the key {best}, but scores it {}; expected a mate",
            result.score
        );
        Ok(())
    };
    in_position(solve(), &record.position, format_args!("the search for a mate in {moves}"))
}

type Search<'a> = dyn Fn(&mut Harness) -> Result<(SearchResult, Cost), String> + 'a;

/// For the search by nodes that goes with a shallow search by depth, and with a deeper one.
const SELECTIVE_NODES: [u64; 2] = [150, 1200];

/// In some positions of a game, the machine and the interpreter agree on move, score and node count: in a search by
/// depth, and in one by nodes, which may prune.
pub fn agrees(
    builds: &TargetBuilds,
    seed: u64,
    game: &Game,
    plies: Range<usize>,
    step: usize,
    depth: u8,
) -> Verdict {
    let mut machine = builds.start_engine(seed)?;
    let reference = builds
        .reference
        .as_ref()
        .ok_or_else(|| CheckError::Skipped("there is no machine to compare".into()))?;
    let mut interpreter = reference.start(seed)?;
    machine.set_up(game.start())?;
    interpreter.set_up(game.start())?;
    for (ply, position) in game.positions().iter().enumerate().take(plies.end) {
        let mut compare = |search: &Search| {
            let (result, spent) = search(&mut machine)?;
            let (expected, reference) = search(&mut interpreter)?;
            let words = |result: &SearchResult, nodes| {
                format!(
                    "{} with score {} at depth {} after {nodes} nodes",
                    result.best(),
                    result.score,
                    result.depth
                )
            };
            let (found, wanted) = (words(&result, spent.nodes), words(&expected, reference.nodes));
            require!(found == wanted, "the machine finds {found}; the interpreter finds {wanted}");
            require!(
                position.is_legal(result.best()),
                "the engine chooses the illegal move {}",
                result.best()
            );
            Ok(machine.expect_position(position)?)
        };
        if ply >= plies.start
            && (ply - plies.start).is_multiple_of(step)
            && !position.legal_moves().is_empty()
        {
            let exact = compare(&|engine| engine.think_to_depth(depth));
            in_position(exact, position, format_args!("a search to depth {depth}"))?;
            let nodes = SELECTIVE_NODES[usize::from(depth > 2)];
            let selective = compare(&|engine| engine.think(&mut Nodes(nodes)));
            in_position(selective, position, format_args!("a search of {nodes} nodes"))?;
        }
        if let Some(&played) = game.moves().get(ply) {
            let accepted =
                machine.play(played).and_then(|accepted| Ok(accepted && interpreter.play(played)?));
            let verdict = accepted.and_then(|accepted| {
                accepted.then_some(()).ok_or("the engine refuses a legal move".to_owned())
            });
            in_position(verdict, position, describe(position, played))?;
        }
    }
    Ok(())
}
