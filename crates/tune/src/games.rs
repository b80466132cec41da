//! The games that are fitted to, and those of their positions that a static score can judge.

use ply8_chess::{Game, Position};
use ply8_drive::harness::{Harness, Nodes};

/// Random moves after the opening make the games differ, and bring in the bad squares and uneven material that a
/// search meets and good play does not.
const RANDOM_PLIES: std::ops::RangeInclusive<u8> = 1..=3;
/// A side that is so far ahead for so many plies has won.
const DECISIVE_SCORE: i16 = 800;
const DECISIVE_PLIES: u32 = 4;
/// After so many plies without a capture or a pawn's move, the game is drawn.
const LONGEST_SHUFFLE: u32 = 40;

/// The engine plays both sides. The same seed gives the same game.
pub fn self_play(engine: &mut Harness, opening: &Game, nodes: u64, seed: u64) -> Result<Game, String> {
    let (mut game, mut dice) = (opening.clone(), fastrand::Rng::with_seed(seed));
    game.tags.clear();
    let (random_until, mut decisive) = (game.moves().len() + usize::from(dice.u8(RANDOM_PLIES)), 0);
    let winner = loop {
        let side = game.position().side_to_move();
        if game.ending().is_some() || game.position().halfmove_clock() >= LONGEST_SHUFFLE {
            break game.position().is_checkmate().then_some(!side);
        }
        let chosen = if game.moves().len() < random_until {
            dice.choice(game.position().legal_moves()).expect("the game has not ended")
        } else {
            engine.load(&game)?;
            let (result, _) = engine.think(&mut Nodes(nodes))?;
            decisive = if result.score.unsigned_abs() >= DECISIVE_SCORE as u16 { decisive + 1 } else { 0 };
            if decisive == DECISIVE_PLIES {
                break Some(if result.score > 0 { side } else { !side });
            }
            result.best()
        };
        let fen = |game: &Game| game.position().to_fen();
        game.play(chosen)
            .map_err(|_| format!("the engine plays the illegal move {chosen} in {}", fen(&game)))?;
    };
    game.set_winner(winner);
    game.tags.push((UNCHOSEN_PLIES.into(), random_until.to_string()));
    Ok(game)
}

/// The tag that says how many of a game's first plies no player chose.
const UNCHOSEN_PLIES: &str = "BookPlies";

/// White's share of the point, if the game has a result.
pub fn points(game: &Game) -> Option<f32> {
    [("1-0", 1.0), ("1/2-1/2", 0.5), ("0-1", 0.0)].into_iter().find(|it| it.0 == game.result()).map(|it| it.1)
}

/// Those without a check, in which the player saw nothing to take or to promote.
pub fn quiet_positions(game: &Game) -> impl Iterator<Item = &Position> {
    let unchosen = game.tag(UNCHOSEN_PLIES).and_then(|plies| plies.parse().ok()).unwrap_or(0);
    let turns = game.positions().iter().zip(game.moves()).skip(unchosen);
    turns
        .filter(|&(position, &played)| {
            !position.in_check() && !position.is_capture(played) && played.promotion.is_none()
        })
        .map(|(position, _)| position)
}
