//! The operator of the Novag boards that have real men and LEDs.

mod hands;
mod lamps;

use cozy_chess::{BitBoard, Board, Color, Move, Piece, Square};
use ply8_machine::Controls;

use super::{
    Activity, Extra, Extras, Feature, Glance, LEVELS, Men, NO_SUCH_KEY, NO_TAKE_BACK, Operator,
    OperatorError, Solution, Status, as_played, is_named, men_of,
};
use crate::raw::keys::Action;
use hands::Hands;
use lamps::Lamps;

/// How long a search may take to stop, or to give a hint.
const SHORT_SEARCH_SECONDS: f64 = 20.0;

const EXTRA_KEYS: [(Extra, &str); 3] =
    [(Extra::MateSolver, "Solve Mate"), (Extra::BestMove, "Best Move"), (Extra::ShowMoves, "Show Moves")];

pub struct SensoryOperator {
    hands: Hands,
    features: Vec<Feature>,
    two_players: bool,
    awaits_reply: bool,
    /// The player's own keys have brought up the level, which the lamps do not tell from other numbers.
    shows_level: bool,
    /// Where the player has put the men, since opening a set-up with the keys.
    men_set_up: Option<Men>,
}

impl SensoryOperator {
    /// `parameter` gives what the build set a `bool` parameter of the front end to, if anything.
    pub fn new(machine: Box<dyn Controls>, parameter: impl Fn(&str) -> Option<bool>) -> Self {
        let optional = [
            (Feature::TakeBack, "HAS_TAKE_BACK", true),
            (Feature::Hint, "HAS_HINT", true),
            (Feature::SetUp, "HAS_SET_UP", true),
            (Feature::ReadPosition, "HAS_VERIFY", true),
            (Feature::Battery, "HAS_BATTERY", false),
        ];
        let built = optional.into_iter().filter(|&(_, name, default)| parameter(name).unwrap_or(default));
        let features = built.map(|(feature, ..)| feature).chain([Feature::MoveNow, Feature::Sound]).collect();
        let mut operator = Self {
            hands: Hands { machine },
            features,
            two_players: false,
            awaits_reply: false,
            shows_level: false,
            men_set_up: None,
        };
        let extras = Extras::of(parameter);
        for (extra, key) in EXTRA_KEYS {
            if extras.has(extra) && operator.has_key(key) {
                operator.features.push(Feature::Extra(extra));
            }
        }
        operator
    }

    fn require(&self, feature: Feature) -> Result<(), OperatorError> {
        if self.offers(feature) { Ok(()) } else { Err(OperatorError::Unsupported(feature)) }
    }

    /// Presses the one of these keys that this model has.
    fn any_key(&mut self, names: &[&str]) -> Result<Lamps, OperatorError> {
        self.hands.key(names.iter().find(|name| self.has_key(name)).unwrap_or(&names[0]))
    }

    fn has_key(&self, name: &str) -> bool {
        self.hands.machine.panel().keys().iter().any(|label| is_named(label, name))
    }

    fn piece_key(&mut self, piece: Piece) -> Result<Lamps, OperatorError> {
        self.hands.key(["Pawn", "Knight", "Bishop", "Rook", "Queen", "King"][piece as usize])
    }

    fn square_shown(&self, lamps: &Lamps) -> Result<Square, OperatorError> {
        lamps.square().ok_or_else(|| self.hands.surprise("a square"))
    }

    fn watch_for_square(&mut self, seconds: f64) -> Result<Option<Square>, OperatorError> {
        Ok(self.hands.watch(seconds, |lamps| lamps.square().is_some())?.and_then(|lamps| lamps.square()))
    }

    fn await_short_search(&mut self) -> Result<Square, OperatorError> {
        let square = self.watch_for_square(SHORT_SEARCH_SECONDS)?;
        square.ok_or_else(|| self.hands.surprise(&format!("a move within {SHORT_SEARCH_SECONDS} s")))
    }

    /// Starts a search by its key, and stops it after `seconds`. It ends with a square, or with Error.
    fn search(&mut self, key: &str, seconds: f64) -> Result<Lamps, OperatorError> {
        let is_answer = |lamps: &Lamps| lamps.square().is_some() || lamps.shows("Error");
        self.hands.key(key)?;
        if self.hands.watch(seconds, is_answer)?.is_none() {
            self.move_now()?;
        }
        let answer = self.hands.watch(SHORT_SEARCH_SECONDS, is_answer)?;
        answer.ok_or_else(|| self.hands.surprise(&format!("an answer to {key}")))
    }

    /// Reads the two squares of a move that is offered, and passes over it.
    fn read_advice(&mut self, position: &Board) -> Result<Move, OperatorError> {
        let from = self.await_short_search()?;
        let lamps = self.any_key(&["Hint", "Go"])?;
        let to = self.square_shown(&lamps)?;
        self.any_key(&["Hint", "Go"])?;
        Ok(as_played(position, from, to, None))
    }

    fn choose_colour(&mut self, side: Color) -> Result<(), OperatorError> {
        let mut lamps = self.hands.look()?;
        if lamps.side() != Some(side) {
            lamps = self.any_key(&["Change Color", "B/W"])?;
        }
        self.hands.expect(lamps.side() == Some(side), &format!("the lamp of {side:?}"))
    }

    /// In verify mode, steps through the men of each kind until one comes round again.
    fn men_by_piece_keys(&mut self) -> Result<Men, OperatorError> {
        let mut men = [None; Square::NUM];
        for piece in Piece::ALL {
            loop {
                let lamps = self.piece_key(piece)?;
                match lamps.square().zip(lamps.side()) {
                    Some((square, side)) if men[square as usize].is_none() => {
                        men[square as usize] = Some((side, piece))
                    }
                    _ => break,
                }
            }
        }
        Ok(men)
    }
}

impl Operator for SensoryOperator {
    fn machine(&mut self) -> &mut dyn Controls {
        self.hands.machine.as_mut()
    }

    fn offers(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn wait_until_ready(&mut self) -> Result<(), OperatorError> {
        self.hands.look().map(drop)
    }

    fn new_game(&mut self) -> Result<(), OperatorError> {
        if std::mem::take(&mut self.awaits_reply) {
            self.move_now()?;
            self.await_short_search()?;
        }
        self.two_players = false;
        let lamps = self.hands.key("New Game")?;
        self.hands.expect(lamps.to_string() == "White", "White alone after New Game")
    }

    fn set_level(&mut self, level: u8) -> Result<(), OperatorError> {
        for _ in 0..LEVELS {
            if self.any_key(&["Level", "Set Level"])?.number() == Some(level) {
                return self.hands.key("Go").map(drop);
            }
        }
        Err(self.hands.surprise(&format!("level {} to come round", level + 1)))
    }

    fn set_two_players(&mut self, on: bool) -> Result<(), OperatorError> {
        if std::mem::replace(&mut self.two_players, on) == on {
            return Ok(());
        }
        let lamps = self.any_key(&["Player-Player", "Accessory", "B/W"])?;
        let is_over = matches!(lamps.status(), Status::Mate | Status::Draw);
        self.hands.expect(is_over || lamps.shows_two_players() == on, "rank 2 to be lit only for two players")
    }

    fn enter_move(&mut self, position: &Board, chess_move: Move) -> Result<bool, OperatorError> {
        let Move { from, to, promotion } = chess_move;
        let mover = position.side_to_move();
        if self.hands.square(from)?.square() != Some(from) {
            // After castling or en passant, a square without a man to move is passed over.
            self.hands
                .expect(position.color_on(from) != Some(mover), &format!("{from} after pressing it"))?;
            return Ok(false);
        }
        let mut lamps = self.hands.square(to)?;
        if as_played(position, from, to, None).promotion.is_some() && from != to {
            self.hands.expect(lamps.square() == Some(to), &format!("{to} until a piece is chosen"))?;
            lamps = self.piece_key(promotion.unwrap_or(Piece::Queen))?;
        }
        if lamps.shows("Error") || from == to {
            return Ok(false);
        }
        self.hands.expect(lamps.shows_side(!mover), "Error, or the other side's lamp")?;
        self.awaits_reply = !self.two_players && matches!(lamps.status(), Status::Playing | Status::Check);
        Ok(true)
    }

    fn go(&mut self) -> Result<(), OperatorError> {
        self.awaits_reply = true;
        self.hands.key("Go").map(drop)
    }

    fn read_reply(&mut self, position: &Board, seconds: f64) -> Result<Option<Move>, OperatorError> {
        let Some(from) = self.watch_for_square(seconds)? else { return Ok(None) };
        self.awaits_reply = false;
        let lamps = self.hands.square(from)?;
        let to = self.square_shown(&lamps)?;
        let named = self.hands.square(to)?.piece();
        if named.is_some() {
            self.hands.square(to)?;
        }
        Ok(Some(as_played(position, from, to, named)))
    }

    fn status(&mut self) -> Result<Status, OperatorError> {
        let mut lamps = self.hands.look()?;
        if lamps.shows("Error") {
            // Error stands in place of Mate and Draw. A move that is begun and cancelled clears it.
            self.hands.square(Square::A1)?;
            lamps = self.hands.square(Square::A1)?;
        }
        Ok(lamps.status())
    }

    fn move_now(&mut self) -> Result<(), OperatorError> {
        self.hands.key("Go").map(drop)
    }

    fn take_back(&mut self, position: &Board, chess_move: Move) -> Result<(), OperatorError> {
        self.require(Feature::TakeBack)?;
        let mut lamps = self.hands.key("Take Back")?;
        if lamps.square().is_none() && !lamps.shows_side(position.side_to_move()) {
            return Err(NO_TAKE_BACK);
        }
        let mut touched = BitBoard::EMPTY;
        // Castling takes the most presses: two squares to leave and two to return to.
        for _ in 0..4 {
            let Some(square) = lamps.square() else { break };
            touched |= square.bitboard();
            lamps = self.hands.square(square)?;
            if let Some(named) = lamps.piece() {
                self.hands.expect(
                    position.piece_on(square) == Some(named),
                    &format!("the man taken on {square}"),
                )?;
                lamps = self.hands.square(square)?;
            }
        }
        let is_retraced =
            touched.has(chess_move.from) && touched.has(chess_move.to) && lamps.square().is_none();
        self.hands.expect(is_retraced, &format!("to be led back through {chess_move}"))?;
        self.hands.expect(lamps.side() == Some(position.side_to_move()), "the mover's lamp")
    }

    fn hint(&mut self, position: &Board) -> Result<Move, OperatorError> {
        self.require(Feature::Hint)?;
        if !self.has_key("Hint") {
            self.hands.square(position.king(position.side_to_move()))?;
        }
        self.any_key(&["Hint", "Go"])?;
        self.read_advice(position)
    }

    fn set_up(&mut self, position: &Board) -> Result<(), OperatorError> {
        self.require(Feature::SetUp)?;
        let mut lamps = self.hands.key("Set Up")?;
        if lamps.shows("Verify") {
            lamps = self.hands.key("Set Up")?;
        }
        self.hands.expect(lamps.shows("Set Up"), "Set Up")?;
        if self.has_key("Clear Board") {
            self.hands.key("Clear Board")?;
        } else {
            // Until a man is chosen, a press empties its square.
            for square in Square::ALL {
                self.hands.square(square)?;
            }
        }
        for side in Color::ALL {
            self.choose_colour(side)?;
            for piece in Piece::ALL {
                let named = self.piece_key(piece)?.piece();
                self.hands.expect(named == Some(piece), &format!("the lamp of the {piece:?}"))?;
                for square in position.colored_pieces(side, piece) {
                    self.hands.square(square)?;
                }
            }
        }
        self.choose_colour(position.side_to_move())?;
        let lamps = self.hands.key("Go")?;
        self.hands.expect(!lamps.shows("Set Up"), "Go to end the set-up")
    }

    /// Asks in both ways that the machine offers, which must agree.
    fn read_position(&mut self) -> Result<Men, OperatorError> {
        self.require(Feature::ReadPosition)?;
        let lamps = self.hands.key("Verify")?;
        self.hands.expect(lamps.shows("Verify"), "Verify")?;
        let men = self.men_by_piece_keys()?;
        for square in Square::ALL {
            let lamps = self.hands.square(square)?;
            let agrees = lamps.side().zip(lamps.piece()) == men[square as usize];
            self.hands
                .expect(agrees, &format!("{:?} on {square}, as the piece keys said", men[square as usize]))?;
        }
        self.hands.key("Go")?;
        Ok(men)
    }

    fn strike(&mut self, position: &Board, action: &Action) -> Result<(), OperatorError> {
        let Action::Press { label, .. } = action else {
            return Err(NO_SUCH_KEY);
        };
        let was_setting_up = self.hands.look()?.shows("Set Up");
        let lamps = self.hands.key(label)?;
        let is_in_mode = lamps.shows("Set Up") || lamps.shows("Verify");
        self.shows_level = !is_in_mode && (is_named(label, "Level") || is_named(label, "Set Level"));
        if lamps.shows("Set Up") {
            let men = self.men_set_up.get_or_insert_with(|| men_of(position));
            if label == "Clear Board" && was_setting_up {
                *men = [None; Square::NUM];
            }
        } else if was_setting_up && label == "New Game" {
            (self.men_set_up, self.two_players) = (Some(men_of(&Board::default())), false);
        }
        Ok(())
    }

    fn touch(&mut self, square: Square) -> Result<(), OperatorError> {
        let lamps = self.hands.square(square)?;
        if let Some(men) = self.men_set_up.as_mut().filter(|_| lamps.shows("Set Up")) {
            let (chosen, there) = (lamps.side().zip(lamps.piece()), &mut men[square as usize]);
            *there = chosen.filter(|_| *there != chosen);
        }
        Ok(())
    }

    fn glance(&mut self) -> Result<Glance, OperatorError> {
        let lamps = self.hands.glance();
        let activity = match lamps.side() {
            _ if lamps.shows("Set Up") => Activity::SettingUp,
            _ if lamps.shows("Verify") => Activity::Verifying,
            Some(side) if !self.shows_level => Activity::Waiting(Some(side)),
            _ => Activity::Asking,
        };
        let level = lamps.number().filter(|_| self.shows_level);
        Ok(Glance { activity, men: self.men_set_up, two_players: Some(self.two_players), level })
    }

    fn cancel(&mut self) -> Result<(), OperatorError> {
        self.men_set_up = None;
        if std::mem::take(&mut self.shows_level) || self.hands.look()?.shows("Verify") {
            self.hands.key("Go")?;
        }
        Ok(())
    }

    fn solve_mate(&mut self, position: &Board, seconds: f64) -> Result<Option<Solution>, OperatorError> {
        if self.search("Solve Mate", seconds)?.shows("Error") {
            return Ok(None);
        }
        Ok(self.read_reply(position, SHORT_SEARCH_SECONDS)?.map(|key| Solution { key, moves: None }))
    }

    fn best_move(&mut self, position: &Board, seconds: f64) -> Result<Move, OperatorError> {
        self.search("Best Move", seconds)?;
        self.read_advice(position)
    }

    fn show_moves(&mut self, from: Square) -> Result<Vec<Square>, OperatorError> {
        self.hands.square(from)?;
        let mut squares = Vec::new();
        while let Some(square) =
            self.hands.key("Show Moves")?.square().filter(|_| squares.len() < Square::NUM)
        {
            squares.push(square);
        }
        Ok(squares)
    }
}
