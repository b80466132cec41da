//! Playing with a machine's own cursor. Nobody then tells the session what has been done, so it follows the display.

use ply8_chess::{Game, Move, Position, Square};

use super::{Session, SessionError, refuse};
use crate::operator::{Activity, CursorKey, Glance, Men};

/// Reading a screen is dear, so the session looks no more often than this.
const GLANCE_SECONDS: f64 = 0.25;
/// Long enough for a machine to show what a key has done.
const SETTLING_SECONDS: f64 = 1.0;

/// While the cursor is in use.
#[derive(Clone, Copy, Default)]
pub(super) struct Following {
    next_glance: f64,
    has_seen_set_up: bool,
}

impl Session {
    pub fn press_cursor_key(&mut self, key: CursorKey) -> Result<(), SessionError> {
        self.operate(|operator, _| operator.press_cursor_key(key))?;
        self.following.get_or_insert_default();
        Ok(())
    }

    /// Runs for about `seconds`, or until the display shows a move or the end of a search.
    pub(super) fn advance_following(&mut self, seconds: f64) -> Result<Option<Move>, SessionError> {
        let end = self.seconds() + seconds;
        loop {
            let step = GLANCE_SECONDS.min(end - self.seconds());
            self.operate(|operator, _| Ok(operator.machine().run_seconds(step)?))?;
            let now = self.seconds();
            let was_thinking = self.is_thinking;
            let is_due = self.following.is_some_and(|following| now >= following.next_glance);
            let seen = if is_due { self.follow()? } else { None };
            if seen.is_some() || was_thinking && !self.is_thinking || step < GLANCE_SECONDS {
                return Ok(seen);
            }
        }
    }

    /// Lets the machine show what the last key has done, and gives the move that it made, if any.
    pub fn catch_up(&mut self) -> Result<Option<Move>, SessionError> {
        if self.following.is_none() {
            return Ok(None);
        }
        self.operate(|operator, _| Ok(operator.machine().run_seconds(SETTLING_SECONDS)?))?;
        self.follow()
    }

    /// Gives up a move that is half made, so that the operator finds the machine waiting.
    pub(super) fn leave_cursor(&mut self) -> Result<(), SessionError> {
        self.catch_up()?;
        match self.following {
            Some(_) if self.is_thinking => Ok(()),
            Some(Following { has_seen_set_up: true, .. }) => refuse("the machine's set-up is still open"),
            Some(_) => {
                self.following = None;
                self.operate(|operator, _| operator.cancel())
            }
            None => Ok(()),
        }
    }

    fn follow(&mut self) -> Result<Option<Move>, SessionError> {
        let Glance { activity, men, two_players } = self.operate(|operator, _| operator.glance())?;
        let was_in_set_up = self.following.is_some_and(|following| following.has_seen_set_up);
        let next_glance = self.seconds() + GLANCE_SECONDS;
        let has_seen_set_up =
            activity == Activity::SettingUp || was_in_set_up && activity == Activity::Asking;
        self.following = Some(Following { next_glance, has_seen_set_up });
        self.two_players = two_players.unwrap_or(self.two_players);
        let was_thinking = std::mem::replace(&mut self.is_thinking, activity == Activity::Thinking);
        let side = match activity {
            Activity::Waiting(side) => Some(side),
            Activity::Thinking => None,
            Activity::SettingUp | Activity::Asking => return Ok(None),
        };
        let Some(men) = men else { return Ok(None) };
        let is_shown = |position: &Position| {
            Square::ALL.map(|square| position.piece_on(square)) == men
                && side.is_none_or(|side| side == position.side_to_move())
        };
        if is_shown(self.game.position()) {
            return Ok(None);
        }
        if was_in_set_up {
            side.and_then(|side| position_of(&men, side)).into_iter().for_each(|start| self.begin(start));
            return Ok(None);
        }
        let mut positions = self.game.positions().iter().rev().take(3);
        if let Some(plies) = positions.position(is_shown) {
            (0..plies).for_each(|_| self.undone.extend(self.game.take_back()));
        } else if let Some(moves) = moves_to(self.game.position(), is_shown) {
            for (ply, &played) in moves.iter().enumerate() {
                let mover = self.game.position().side_to_move();
                self.machine_has_played[mover as usize] |= was_thinking || ply > 0 && !self.two_players;
                self.record(played)?;
            }
            return Ok(moves.last().copied());
        } else if is_shown(Game::default().position()) {
            self.begin(Position::start());
        }
        Ok(None)
    }
}

/// One move, or a move and the reply that has come from the book before anyone could look.
fn moves_to(position: &Position, is_shown: impl Fn(&Position) -> bool) -> Option<Vec<Move>> {
    let next = |position: &Position| {
        let moves = position.legal_moves().into_iter();
        moves.filter_map(|played| Some((played, position.after(played)?))).collect::<Vec<_>>()
    };
    let reaching = |position| next(position).into_iter().find(|(_, after)| is_shown(after)).map(|it| it.0);
    let firsts = next(position);
    let one = reaching(position).map(|only| vec![only]);
    one.or_else(|| firsts.iter().find_map(|(first, after)| Some(vec![*first, reaching(after)?])))
}

fn position_of(men: &Men, side: ply8_chess::Color) -> Option<Position> {
    let mut builder = cozy_chess::BoardBuilder::empty();
    builder.board = men.map(|man| man.map(|(side, piece)| (piece, side)));
    builder.side_to_move = side;
    Some(Position::from_fen(&builder.build().ok()?.to_string()).ok()?.as_set_up())
}
