//! One game of a match, between any two players. The caller schedules the games and keeps the score.

use ply8_chess::{Color, Game, Move};

use crate::harness::{Cost, Harness, HarnessImage, SearchControl, SearchResult};
use crate::uci::{Budget, Go};

/// Balanced lines of 8 plies, as PGN. `tools/openings.py` makes them.
pub const OPENINGS: &str = include_str!("../data/openings.pgn");

/// How long each move may take.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Milliseconds(u64),
    Nodes(u64),
    /// Nodes that stand for a time, so the book is used.
    NodesForTime(u64),
    /// In plies.
    Depth(u64),
}

/// True once the game is no longer wanted.
pub type Cancelled<'a> = &'a dyn Fn() -> bool;

/// One side of one game.
pub trait Player {
    /// A move in the game's last position, legal or not. An error is a crash or a hang. Once the game has been
    /// cancelled, any answer will do.
    fn choose(&mut self, game: &Game, cancelled: Cancelled) -> Result<Move, String>;
}

/// A harness build, which plays as it does under UCI.
pub struct HarnessPlayer<'a> {
    engine: Harness<'a>,
    limit: Limit,
    seed: u64,
}

impl<'a> HarnessPlayer<'a> {
    pub fn start(image: &'a HarnessImage, limit: Limit, seed: u64) -> Result<Self, String> {
        Ok(Self { engine: image.start(seed)?, limit, seed })
    }
}

impl Player for HarnessPlayer<'_> {
    fn choose(&mut self, game: &Game, cancelled: Cancelled) -> Result<Move, String> {
        let go = match self.limit {
            Limit::Milliseconds(time) => Go { move_time: Some(time), ..Go::default() },
            Limit::Nodes(nodes) | Limit::NodesForTime(nodes) => Go { nodes: Some(nodes), ..Go::default() },
            Limit::Depth(depth) => Go { depth: Some(depth), ..Go::default() },
        };
        let budget = Budget::of(&go, game.position().side_to_move());
        self.engine.load(game)?;
        if matches!(self.limit, Limit::Milliseconds(_) | Limit::NodesForTime(_))
            && let Some(recalled) = self.engine.recall(game.position(), self.seed)?
        {
            return Ok(recalled.best());
        }
        Ok(self.engine.think(&mut Limited { budget, cancelled })?.0.best())
    }
}

struct Limited<'a> {
    budget: Budget,
    cancelled: Cancelled<'a>,
}

impl SearchControl for Limited<'_> {
    fn allowance(&mut self, spent: Cost) -> Cost {
        if (self.cancelled)() { Cost::default() } else { self.budget.allowance(spent, 0.0) }
    }

    fn deepen(&mut self, result: &SearchResult, spent: Cost) -> bool {
        self.budget.wants_more(result, spent.seconds)
    }

    fn may_prune(&self) -> bool {
        self.budget.may_prune()
    }
}

pub struct FinishedGame {
    /// With its `Result` and `Termination`.
    pub game: Game,
    pub winner: Option<Color>,
    /// Why the loser forfeited it.
    pub fault: Option<String>,
}

/// Plays on from an opening until the referee ends the game; a draw that may be claimed is. `players` are White and
/// Black, or why they did not start. `None` if the game was cancelled.
pub fn play_game(
    opening: &Game,
    mut players: [Result<Box<dyn Player + '_>, String>; Color::NUM],
    cancelled: Cancelled,
) -> Option<FinishedGame> {
    let (mut game, mut fault) = (opening.clone(), None);
    game.tags.clear();
    while game.ending().is_none() && fault.is_none() {
        let player = players[game.position().side_to_move() as usize].as_mut();
        let chosen = player.map_err(|cause| cause.clone()).and_then(|player| player.choose(&game, cancelled));
        if cancelled() {
            return None;
        }
        let mut play = |chosen| game.play(chosen).map_err(|_| format!("it plays the illegal move {chosen}"));
        fault = chosen.and_then(&mut play).err();
    }
    let is_lost = fault.is_some() || game.position().is_checkmate();
    let winner = is_lost.then(|| !game.position().side_to_move());
    let termination = if fault.is_some() { "rules infraction" } else { "normal" };
    game.set_winner(winner);
    game.tags.push(("Termination".into(), termination.into()));
    Some(FinishedGame { game, winner, fault })
}
