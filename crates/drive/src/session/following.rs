//! Playing with a machine's own keys or cursor. Nobody then tells the session what has been done, so it follows the display.

use ply8_chess::{Color, Game, Move, Piece, Position};

use super::{Session, SessionError, refuse};
use crate::operator::{Activity, CursorKey, Glance, Men, men_of};

/// Reading a screen is dear, so the session looks no more often than this.
const GLANCE_SECONDS: f64 = 0.25;
/// Long enough for a machine to show what a key has done.
const SETTLING_SECONDS: f64 = 1.0;
/// A board that no move explains is believed once it has stood so long, which is longer than any blink.
const STEADY_SECONDS: f64 = 0.9;

/// While the player works the machine without the operator.
#[derive(Clone, Copy, Default)]
pub(super) struct Following {
    next_glance: f64,
    has_seen_set_up: bool,
    /// Whether the number of players has been shown since the last key, which may have changed it.
    pub knows_players: bool,
    pub activity: Option<Activity>,
    men: Option<Men>,
    steady_since: f64,
}

impl Session {
    pub fn press_cursor_key(&mut self, key: CursorKey) -> Result<(), SessionError> {
        self.operate(|operator, _| operator.press_cursor_key(key))?;
        self.following.get_or_insert_default();
        Ok(())
    }

    /// What the player's own keys have left the machine doing.
    pub fn activity(&self) -> Option<Activity> {
        self.following?.activity
    }

    /// As the player has put them, which in a set-up is not yet as in the game.
    pub fn men(&self) -> Men {
        let placed = self.following.filter(|following| following.has_seen_set_up).and_then(|it| it.men);
        placed.unwrap_or_else(|| men_of(self.game.position().board()))
    }

    /// Runs for about `seconds`, or until the display shows a move or the end of a search.
    pub(super) fn advance_following(&mut self, seconds: f64) -> Result<Option<Move>, SessionError> {
        let end = self.seconds() + seconds;
        loop {
            let step = GLANCE_SECONDS.min(end - self.seconds());
            self.pass(step)?;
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
        let seen = self.follow()?;
        self.pass(SETTLING_SECONDS)?;
        Ok(self.follow()?.or(seen))
    }

    /// Gives up a move that is half made, so that the operator finds the machine waiting.
    pub(super) fn take_over(&mut self) -> Result<(), SessionError> {
        self.catch_up()?;
        match self.following {
            Some(_) if self.is_thinking => Ok(()),
            Some(Following { has_seen_set_up: true, .. }) => refuse("the machine's set-up is still open"),
            Some(Following { knows_players, .. }) => {
                self.operate(|operator, _| operator.cancel())?;
                // What a question has hidden may show now.
                self.follow()?;
                self.following = None;
                let two_players = self.two_players;
                self.operate(
                    |operator, _| if knows_players { Ok(()) } else { operator.set_two_players(two_players) },
                )
            }
            None => Ok(()),
        }
    }

    pub(super) fn follow(&mut self) -> Result<Option<Move>, SessionError> {
        let Glance { activity, men, two_players, level } = self.operate(|operator, _| operator.glance())?;
        let (before, now) = (self.following.unwrap_or_default(), self.seconds());
        let was_in_set_up = before.has_seen_set_up;
        let is_steady = (before.activity, before.men) == (Some(activity), men);
        let steady_since = if is_steady { before.steady_since } else { now };
        self.following = Some(Following {
            next_glance: now + GLANCE_SECONDS,
            has_seen_set_up: activity == Activity::SettingUp || was_in_set_up && activity == Activity::Asking,
            knows_players: before.knows_players || two_players.is_some(),
            activity: Some(activity),
            men,
            steady_since,
        });
        self.two_players = two_players.unwrap_or(self.two_players);
        self.level = level.unwrap_or(self.level);
        let was_thinking = std::mem::replace(&mut self.is_thinking, activity == Activity::Thinking);
        let side = match activity {
            Activity::Waiting(side) => side,
            Activity::Thinking => None,
            Activity::SettingUp | Activity::Verifying | Activity::Asking => return Ok(None),
        };
        let Some(men) = men else { return Ok(None) };
        let has_stand_ins = self.operator.has_stand_ins() && !was_in_set_up;
        let is_shown = |position: &Position| {
            let fits = |(shown, real): (&Option<_>, Option<_>)| match (*shown, real) {
                (Some((side, Piece::Pawn)), Some((owner, Piece::Queen))) if has_stand_ins => side == owner,
                (shown, real) => shown == real,
            };
            men.iter().zip(men_of(position.board())).all(fits)
                && side.is_none_or(|side| side == position.side_to_move())
        };
        if is_shown(self.game.position()) {
            return Ok(None);
        }
        let as_shown = || position_of(&men, side).filter(|_| activity != Activity::Thinking);
        if was_in_set_up {
            as_shown().into_iter().for_each(|start| self.begin(start));
            return Ok(None);
        }
        let mut positions = self.game.positions().iter().rev().take(3);
        if let Some(plies) = positions.position(is_shown) {
            (0..plies).for_each(|_| self.undone.extend(self.game.take_back()));
        } else if let Some(moves) = moves_to(self.game.position(), is_shown) {
            for (ply, &played) in moves.iter().enumerate() {
                let mover = self.game.position().side_to_move();
                self.machine_has_played[mover as usize] |=
                    if moves.len() == 1 { was_thinking } else { ply > 0 && !self.two_players };
                self.record(played)?;
            }
            return Ok(moves.last().copied());
        } else if let Some(castling) = castling_in_place_of_last(&self.game, is_shown) {
            self.game.take_back();
            self.record(castling)?;
        } else if is_shown(Game::default().position()) {
            self.begin(Position::start());
        } else if now - steady_since >= STEADY_SECONDS {
            as_shown().into_iter().for_each(|start| self.begin(start));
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

/// An arm may move the rook first, which is then taken for the whole move.
fn castling_in_place_of_last(game: &Game, is_shown: impl Fn(&Position) -> bool) -> Option<Move> {
    let before = game.positions().iter().nth_back(1)?;
    let mut castlings = before.legal_moves().into_iter().filter(|&played| before.is_castling(played));
    castlings.find(|&played| before.after(played).is_some_and(|after| is_shown(&after)))
}

/// Where the side to move is not shown, only one must be possible, as after a check.
fn position_of(men: &Men, side: Option<Color>) -> Option<Position> {
    let with_move = |side| {
        let mut builder = cozy_chess::BoardBuilder::empty();
        builder.board = men.map(|man| man.map(|(side, piece)| (piece, side)));
        builder.side_to_move = side;
        Some(Position::from_fen(&builder.build().ok()?.to_string()).ok()?.as_set_up())
    };
    let sides = Color::ALL.into_iter().filter(|&it| side.is_none_or(|side| side == it));
    let [only]: [Position; 1] = sides.filter_map(with_move).collect::<Vec<_>>().try_into().ok()?;
    Some(only)
}
