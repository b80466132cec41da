//! The referee: a game that holds only legal moves, and knows when it is over.

use std::fmt;

use cozy_chess::Color;

use crate::{Move, MoveError, Position};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    /// PGN tags, in the order written.
    pub tags: Vec<(String, String)>,
    moves: Vec<Move>,
    /// One more than the moves: each move is played in the position of the same index.
    positions: Vec<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Checkmate,
    Stalemate,
    InsufficientMaterial,
    /// A draw that may be claimed, but play can go on.
    FiftyMoves,
    /// Likewise.
    Repetition,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Ending::Checkmate => "checkmate",
            Ending::Stalemate => "stalemate",
            Ending::InsufficientMaterial => "insufficient material",
            Ending::FiftyMoves => "fifty moves",
            Ending::Repetition => "threefold repetition",
        })
    }
}

impl Default for Game {
    fn default() -> Self {
        Self::new(Position::start())
    }
}

impl Game {
    pub fn new(start: Position) -> Self {
        Self { tags: Vec::new(), moves: Vec::new(), positions: vec![start] }
    }

    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().find(|(tag, _)| tag.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn start(&self) -> &Position {
        &self.positions[0]
    }

    /// The position after the last move.
    pub fn position(&self) -> &Position {
        &self.positions[self.moves.len()]
    }

    /// Every position, from the start to the present one.
    pub fn positions(&self) -> &[Position] {
        &self.positions
    }

    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    pub fn play(&mut self, played: Move) -> Result<(), MoveError> {
        self.positions.push(self.position().after(played).ok_or(MoveError::Illegal)?);
        self.moves.push(played);
        Ok(())
    }

    pub fn take_back(&mut self) -> Option<Move> {
        let last = self.moves.pop()?;
        self.positions.pop();
        Some(last)
    }

    pub fn ending(&self) -> Option<Ending> {
        self.endings().first().copied()
    }

    /// Several draws by rule can hold at once.
    pub fn endings(&self) -> Vec<Ending> {
        let now = self.position();
        if now.legal_moves().is_empty() {
            return vec![if now.in_check() { Ending::Checkmate } else { Ending::Stalemate }];
        }
        let reversible = self.positions.iter().rev().take((now.halfmove_clock() as usize).saturating_add(1));
        let draws = [
            (Ending::InsufficientMaterial, now.has_insufficient_material()),
            (Ending::FiftyMoves, now.halfmove_clock() >= 100),
            (Ending::Repetition, reversible.filter(|earlier| earlier.repeats(now)).count() >= 3),
        ];
        draws.into_iter().filter_map(|(draw, holds)| holds.then_some(draw)).collect()
    }

    /// Sets the `Result` tag, for a game that is adjudicated or forfeited. `None` is a draw.
    pub fn set_winner(&mut self, winner: Option<Color>) {
        let result = winner.map_or("1/2-1/2", |side| ["1-0", "0-1"][side as usize]);
        self.tags.retain(|(name, _)| !name.eq_ignore_ascii_case("Result"));
        self.tags.push(("Result".to_owned(), result.to_owned()));
    }

    /// The result as PGN writes it: the `Result` tag's, or else the referee's.
    pub fn result(&self) -> &str {
        match (self.tag("Result"), self.ending(), self.position().side_to_move()) {
            (Some(result @ ("1-0" | "0-1" | "1/2-1/2")), ..) => result,
            (_, Some(Ending::Checkmate), Color::White) => "0-1",
            (_, Some(Ending::Checkmate), Color::Black) => "1-0",
            (_, Some(_), _) => "1/2-1/2",
            (_, None, _) => "*",
        }
    }
}
