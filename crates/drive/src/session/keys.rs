//! The machine's own keys, pressed by the player.
//!
//! A screen shows the game, so its keys are passed on and the session follows the display. A Novag board shows too
//! little, and some of its keys start an exchange of presses. For those the operator presses the key and sees it through.

use ply8_chess::{Move, Piece, Square};
use ply8_machine::PanelKind;

use super::{Session, SessionError, refuse};
use crate::operator::{Activity, Extra, Feature, is_named};
use crate::raw::keys::Action;

/// Best Move and Solve Mate are stopped after this.
const SEARCH_SECONDS: f64 = 30.0;

/// What a machine has pointed at with its lamps or its arm.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Answer {
    #[default]
    None,
    Advice(Move),
    Squares(Vec<Square>),
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    NewGame,
    Go,
    Players,
    TakeBack,
    Redo,
    ShowMoves,
    Hint,
    BestMove,
    SolveMate,
}

/// The names on the keys of each, and what the program must have for them to do anything.
const MEANINGS: [(Meaning, &[&str], Option<Feature>); 9] = [
    (Meaning::NewGame, &["New Game"], None),
    (Meaning::Go, &["Go", "Change Color"], None),
    (Meaning::Players, &["Player-Player", "Accessory", "B/W", "Classic Game"], None),
    (Meaning::TakeBack, &["Take Back", "Trace Back"], Some(Feature::TakeBack)),
    (Meaning::Redo, &["Trace Forward"], Some(Feature::Extra(Extra::Redo))),
    (Meaning::ShowMoves, &["Show Moves"], Some(Feature::Extra(Extra::ShowMoves))),
    (Meaning::Hint, &["Hint"], Some(Feature::Hint)),
    (Meaning::BestMove, &["Best Move"], Some(Feature::Extra(Extra::BestMove))),
    (Meaning::SolveMate, &["Solve Mate"], Some(Feature::Extra(Extra::MateSolver))),
];

impl Session {
    /// `picked` is the square of a man that the player has in hand.
    pub fn strike(&mut self, action: &Action, picked: Option<Square>) -> Result<Answer, SessionError> {
        if self.kind == PanelKind::Chessboard {
            let label = match action {
                Action::Press { label, .. } if self.keys().contains(&label.as_str()) => label,
                _ => return refuse("this machine has no such key"),
            };
            let meaning = self.meaning(label, picked.is_some());
            let names_a_man = Piece::ALL.iter().any(|piece| is_named(label, &format!("{piece:?}")));
            match (self.activity(), meaning) {
                _ if self.is_thinking && meaning != Some(Meaning::NewGame) => {
                    return self.move_now().map(|()| Answer::None);
                }
                (Some(Activity::SettingUp | Activity::Asking), _) | (_, None) => {}
                (Some(Activity::Verifying), _) if names_a_man || label == "Go" => {}
                (_, Some(meaning)) => return self.carry_out(meaning, label, picked),
            }
        }
        self.operate(|operator, position| operator.strike(position.board(), action))?;
        self.following.get_or_insert_default().knows_players = false;
        self.follow().map(|_| Answer::None)
    }

    /// Whether the squares are asked for one at a time, and not as moves.
    fn takes_touches(&self) -> bool {
        matches!(self.activity(), Some(Activity::SettingUp | Activity::Verifying))
    }

    pub fn touch(&mut self, square: Square) -> Result<(), SessionError> {
        if !self.takes_touches() {
            return refuse("the machine waits for a whole move");
        }
        self.operate(|operator, _| operator.touch(square))?;
        self.follow().map(drop)
    }

    fn meaning(&self, label: &str, has_picked: bool) -> Option<Meaning> {
        // The Constellations have one key for these two.
        let is_hint = is_named(label, "Hint") && !has_picked;
        let fits = |(meaning, names, feature): &(Meaning, &[&str], Option<Feature>)| {
            names.iter().any(|name| is_named(label, name))
                && feature.is_none_or(|feature| self.offers(feature))
                && !(*meaning == Meaning::ShowMoves && is_hint)
        };
        MEANINGS.into_iter().find(fits).map(|(meaning, ..)| meaning)
    }

    fn carry_out(
        &mut self,
        meaning: Meaning,
        label: &str,
        picked: Option<Square>,
    ) -> Result<Answer, SessionError> {
        match meaning {
            Meaning::NewGame => self.finish_thinking().and_then(|()| self.new_game())?,
            Meaning::Go => {
                self.go()?;
                self.is_turned ^= label == "Change Color";
            }
            Meaning::Players => self.set_two_players(!self.two_players)?,
            Meaning::TakeBack => drop(self.take_back()?),
            Meaning::Redo => {
                let Some(&next) = self.undone.last() else { return refuse("there is no move to play again") };
                self.when_idle(|operator, position| operator.redo(position.board()))?;
                self.record(next)?;
            }
            Meaning::ShowMoves => {
                let Some(from) = picked else { return refuse("pick a man first, and then press Show Moves") };
                return self.when_idle(|operator, _| operator.show_moves(from)).map(Answer::Squares);
            }
            Meaning::Hint => return self.hint().map(Answer::Advice),
            Meaning::BestMove => {
                self.expect_moves()?;
                let best =
                    self.when_idle(|operator, position| operator.best_move(position.board(), SEARCH_SECONDS));
                return best.map(Answer::Advice);
            }
            Meaning::SolveMate => {
                self.expect_moves()?;
                let found = self
                    .when_idle(|operator, position| operator.solve_mate(position.board(), SEARCH_SECONDS))?;
                let Some(solution) = found else { return refuse("the machine has found no forced mate") };
                self.machine_has_played[self.game.position().side_to_move() as usize] = true;
                self.record(solution.key)?;
            }
        }
        Ok(Answer::None)
    }
}
