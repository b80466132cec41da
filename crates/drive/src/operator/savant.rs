//! A person at the Savant, who touches squares and keys and watches the LCD.
//!
//! "Your Move" (after a mate, "Winner") goes out with every press, and comes on again once the rest of the
//! display is up to date.

use cozy_chess::{Board, Color, Move, Piece, Rank, Square};
use ply8_machine::{Controls, InputError, Light, Panel};

use super::{
    Activity, Extra, Extras, Feature, Glance, Men, NO_TAKE_BACK, Operator, OperatorError, Solution, Status,
    as_played, letter, man,
};

/// Emulated seconds that anything but a search may take.
const PATIENCE: f64 = 10.0;
const TOUCH: f64 = 0.1;
const GLANCE: f64 = 0.05;
/// Long enough to see both phases of a blink.
const BLINK_GLANCES: usize = 10;

/// In the order of `Piece`.
const PIECE_KEYS: [&str; Piece::NUM] = ["Pawn", "Knight", "Bishop", "Rook", "Queen", "Promote"];

pub struct SavantOperator {
    machine: Box<dyn Controls>,
    extras: Extras,
}

impl SavantOperator {
    pub fn new(machine: Box<dyn Controls>) -> Self {
        Self { machine, extras: Extras::default() }
    }

    pub fn with(self, extras: Extras) -> Self {
        Self { extras, ..self }
    }

    fn lit(&self) -> Vec<&'static str> {
        self.machine
            .panel()
            .lamps()
            .iter()
            .filter(|lamp| lamp.light != Light::Off)
            .map(|lamp| lamp.name)
            .collect()
    }

    fn shows(&self, indicator: &str) -> bool {
        self.lit().contains(&indicator)
    }

    /// What the LCD has on each square, from a1. White stays at the bottom, as nobody turns the board.
    fn glass(&self) -> Vec<char> {
        let ranks = self.machine.panel().screen_text().unwrap_or_default();
        ranks.iter().rev().flat_map(|rank| rank.chars()).collect()
    }

    /// Whether one of the indicators comes on within `seconds`. It looks twice, since they are not all
    /// switched at the same moment.
    fn wait(&mut self, seconds: f64, indicators: &[&str]) -> Result<bool, OperatorError> {
        let end = self.machine.seconds() + seconds;
        loop {
            let is_lit = self.lit().iter().any(|name| indicators.contains(name));
            if !is_lit && self.machine.seconds() >= end {
                return Ok(false);
            }
            self.machine.run_seconds(GLANCE)?;
            if is_lit {
                return Ok(true);
            }
        }
    }

    fn await_turn(&mut self, seconds: f64) -> Result<bool, OperatorError> {
        self.wait(seconds, &["Your Move", "Winner"])
    }

    fn stroke(
        &mut self,
        set: impl Fn(&mut dyn Panel, bool) -> Result<(), InputError>,
    ) -> Result<(), OperatorError> {
        for down in [true, false] {
            set(self.machine.panel_mut(), down)?;
            self.machine.run_seconds(TOUCH)?;
        }
        if self.wait(PATIENCE, &["Your Move", "Winner", "Computing"])? {
            return Ok(());
        }
        Err(self.unexpected("the machine to wait or to think"))
    }

    fn press(&mut self, key: &str) -> Result<(), OperatorError> {
        self.stroke(|panel, down| panel.set_key(key, down))
    }

    /// The square that blinks, and what it shows by turns.
    fn blink(&mut self) -> Result<Option<(Square, [char; 2])>, OperatorError> {
        let before = self.glass();
        for _ in 0..BLINK_GLANCES {
            self.machine.run_seconds(GLANCE)?;
            let now = self.glass();
            if let Some(index) = now.iter().zip(&before).position(|(now, then)| now != then) {
                return Ok(Some((Square::index(index), [before[index], now[index]])));
            }
        }
        Ok(None)
    }

    fn blinking_square(&mut self) -> Result<Square, OperatorError> {
        self.blink()?.map(|(square, _)| square).ok_or_else(|| self.unexpected("a square to blink"))
    }

    fn expect_blinking_man(&mut self, side: Color, piece: Piece) -> Result<(), OperatorError> {
        let letter = letter((side, piece));
        match self.blink()? {
            Some((_, phases)) if phases.contains(&letter) && phases.contains(&'.') => Ok(()),
            _ => Err(self.unexpected(&format!("{letter} to blink on an empty square"))),
        }
    }

    /// Starts a search by its key, and stops it after `seconds`.
    fn search(&mut self, key: &str, seconds: f64) -> Result<(), OperatorError> {
        self.press(key)?;
        if !self.await_turn(seconds)? {
            self.move_now()?;
        }
        self.wait_until_ready()
    }

    /// Reads the two squares of a move that is offered, and passes over it.
    fn read_advice(&mut self, position: &Board) -> Result<Move, OperatorError> {
        let from = self.blinking_square()?;
        self.press("Hint")?;
        let to = self.blinking_square()?;
        self.press("Return")?;
        Ok(as_played(position, from, to, None))
    }

    fn choose_colour(&mut self, side: Color) -> Result<(), OperatorError> {
        if self.shows("White") == (side == Color::White) { Ok(()) } else { self.press("Change Color") }
    }

    fn unexpected(&self, expected: &str) -> OperatorError {
        let ranks = self.machine.panel().screen_text().unwrap_or_default().join("/");
        OperatorError::Unexpected(format!(
            "expected {expected}, but the LCD shows {ranks} and {:?}",
            self.lit()
        ))
    }
}

/// The move after which the board looks like `men`. The king's squares stand for castling.
fn move_between(position: &Board, men: &Men) -> Option<Move> {
    let side = position.side_to_move();
    let owned =
        |square: Square| men[square as usize].filter(|(owner, _)| *owner == side).map(|(_, piece)| piece);
    let left = position.colors(side).into_iter().filter(|&square| owned(square).is_none());
    let reached = (!position.colors(side)).into_iter().filter(|&square| owned(square).is_some());
    let from = left.max_by_key(|&square| position.piece_on(square))?;
    let to = reached.max_by_key(|&square| owned(square))?;
    Some(as_played(position, from, to, owned(to)))
}

impl Operator for SavantOperator {
    fn machine(&mut self) -> &mut dyn Controls {
        self.machine.as_mut()
    }

    fn offers(&self, feature: Feature) -> bool {
        match feature {
            Feature::Save | Feature::Cursor => false,
            Feature::Extra(
                extra @ (Extra::MateSolver | Extra::BestMove | Extra::ShowMoves | Extra::ChosenMan),
            ) => self.extras.has(extra),
            Feature::Extra(_) => false,
            _ => true,
        }
    }

    fn wait_until_ready(&mut self) -> Result<(), OperatorError> {
        if self.await_turn(PATIENCE)? { Ok(()) } else { Err(self.unexpected("Your Move")) }
    }

    fn new_game(&mut self) -> Result<(), OperatorError> {
        self.press("New Game")?;
        self.wait_until_ready()
    }

    fn set_level(&mut self, level: u8) -> Result<(), OperatorError> {
        for _ in Rank::ALL {
            self.press("Set Level")?;
            if self.read_position()?.iter().flatten().count() == usize::from(level) + 1 {
                return self.press("Return");
            }
        }
        Err(self.unexpected(&format!("{} pawns for the level", level + 1)))
    }

    fn set_two_players(&mut self, on: bool) -> Result<(), OperatorError> {
        // Any other notice hides that of the players, until the next press.
        self.press("Return")?;
        if self.shows("Player") == on { Ok(()) } else { self.press("Classic Game") }
    }

    fn enter_move(
        &mut self,
        position: &Board,
        Move { from, to, promotion }: Move,
    ) -> Result<bool, OperatorError> {
        self.touch(from)?;
        self.touch(to)?;
        if let Some(piece) = as_played(position, from, to, promotion).promotion {
            self.press(PIECE_KEYS[piece as usize])?;
        }
        Ok(!self.shows("Error"))
    }

    fn go(&mut self) -> Result<(), OperatorError> {
        self.press("Go")
    }

    fn read_reply(&mut self, position: &Board, seconds: f64) -> Result<Option<Move>, OperatorError> {
        if !self.await_turn(seconds)? {
            return Ok(None);
        }
        move_between(position, &self.read_position()?).map(Some).ok_or_else(|| self.unexpected("a move"))
    }

    fn status(&mut self) -> Result<Status, OperatorError> {
        if self.shows("Error") {
            self.press("Return")?;
        }
        Ok(Status::of_lamps(|word| self.shows(word)))
    }

    fn move_now(&mut self) -> Result<(), OperatorError> {
        if self.shows("Computing") { self.press("Go") } else { Ok(()) }
    }

    fn take_back(&mut self, position: &Board, _chess_move: Move) -> Result<(), OperatorError> {
        self.press("Trace Back")?;
        if self.shows("White") == (position.side_to_move() == Color::White) {
            Ok(())
        } else {
            Err(NO_TAKE_BACK)
        }
    }

    fn hint(&mut self, position: &Board) -> Result<Move, OperatorError> {
        self.press("Hint")?;
        self.wait_until_ready()?;
        self.read_advice(position)
    }

    fn set_up(&mut self, position: &Board) -> Result<(), OperatorError> {
        self.press("Set Up")?;
        self.press("Clear Board")?;
        for side in Color::ALL {
            self.choose_colour(side)?;
            for piece in
                Piece::ALL.into_iter().filter(|&piece| !position.colored_pieces(side, piece).is_empty())
            {
                self.press(PIECE_KEYS[piece as usize])?;
                if self.extras.has(Extra::ChosenMan) {
                    self.expect_blinking_man(side, piece)?;
                }
                position.colored_pieces(side, piece).into_iter().try_for_each(|square| self.touch(square))?;
            }
        }
        self.choose_colour(position.side_to_move())?;
        self.press("Return")?;
        if self.shows("Set Up") { Err(self.unexpected("the set-up to end")) } else { Ok(()) }
    }

    fn read_position(&mut self) -> Result<Men, OperatorError> {
        let content = |letter: char| (man(letter).is_some() || ".*".contains(letter)).then(|| man(letter));
        let men: Option<Vec<_>> = self.glass().into_iter().map(content).collect();
        men.and_then(|men| men.try_into().ok())
            .ok_or_else(|| self.unexpected("a man or nothing on every square"))
    }

    fn touch(&mut self, square: Square) -> Result<(), OperatorError> {
        self.stroke(|panel, down| panel.set_square(square as u8, down))
    }

    fn glance(&mut self) -> Result<Glance, OperatorError> {
        let men = self.read_position().ok();
        // Pawns alone are the level.
        let standing: Vec<_> = men.iter().flatten().flatten().collect();
        let is_level = !self.shows("Set Up") && standing.iter().all(|(_, piece)| *piece == Piece::Pawn);
        let level = (standing.len() as u8).checked_sub(1).filter(|_| is_level);
        let activity = if self.shows("Set Up") {
            Activity::SettingUp
        } else if self.shows("Computing") {
            Activity::Thinking
        } else if !is_level && (self.shows("Your Move") || self.shows("Winner")) {
            Activity::Waiting(Some(if self.shows("White") { Color::White } else { Color::Black }))
        } else {
            Activity::Asking
        };
        Ok(Glance { activity, men, two_players: self.shows("Player").then_some(true), level })
    }

    fn cancel(&mut self) -> Result<(), OperatorError> {
        self.press("Return")
    }

    fn solve_mate(&mut self, position: &Board, seconds: f64) -> Result<Option<Solution>, OperatorError> {
        self.search("Solve Mate", seconds)?;
        if self.shows("Error") {
            return Ok(None);
        }
        Ok(self.read_reply(position, PATIENCE)?.map(|key| Solution { key, moves: None }))
    }

    fn best_move(&mut self, position: &Board, seconds: f64) -> Result<Move, OperatorError> {
        self.search("Best Move", seconds)?;
        self.read_advice(position)
    }

    /// The key and the man may come in either order, and both are tried.
    fn show_moves(&mut self, from: Square) -> Result<Vec<Square>, OperatorError> {
        if (from as u8).is_multiple_of(4) {
            self.press("Show Moves")?;
            self.touch(from)?;
        } else {
            self.touch(from)?;
            self.press("Show Moves")?;
        }
        let mut squares = Vec::new();
        while let Some((square, _)) = self.blink()?.filter(|_| squares.len() < Square::NUM) {
            squares.push(square);
            self.press("Show Moves")?;
        }
        Ok(squares)
    }
}
