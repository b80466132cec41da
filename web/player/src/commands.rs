//! What the page's controls do to a game.

use ply8_chess::{Game, Square, pgn};
use ply8_drive::operator::{Feature, LEVELS};
use ply8_drive::session::{Answer, Session, SessionError};
use ply8_source::Sources;
use ply8_web_bridge::progress;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::Key;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Command {
    /// In any notation.
    Move {
        text: String,
    },
    Key {
        key: Key,
        picked: Option<usize>,
    },
    Touch {
        square: usize,
    },
    Go,
    MoveNow,
    TakeBack,
    Hint,
    Turn,
    NewGame,
    Level {
        level: u8,
    },
    Players {
        two: bool,
    },
    Load {
        name: String,
        bytes: ByteBuf,
    },
}

/// All that it takes to go on with a game after a reload.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Saved {
    pub pgn: String,
    /// Counted from 0.
    pub level: u8,
    pub two_players: bool,
    pub is_turned: bool,
    pub is_thinking: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub answer: Answer,
    pub notice: Option<String>,
}

impl Command {
    pub fn obey(self, session: &mut Session) -> Result<Outcome, SessionError> {
        let mut outcome = Outcome::default();
        match self {
            Command::Move { text } => {
                session.catch_up()?;
                let parsed = session.game().position().parse_move(text.trim());
                session
                    .enter(parsed.map_err(|cause| SessionError::Refused(format!("`{text:.40}` {cause}")))?)?;
            }
            Command::Key { key, picked } => {
                if let Some(action) = key.action(&session.keys()) {
                    outcome.answer = session.strike(&action, picked.and_then(Square::try_index))?;
                }
            }
            Command::Touch { square } => Square::try_index(square).map_or(Ok(()), |it| session.touch(it))?,
            Command::MoveNow if session.is_thinking() => session.move_now()?,
            // It has moved, and the page has yet to show that.
            Command::MoveNow => {}
            Command::Go => session.go()?,
            Command::TakeBack => take_back(session)?,
            Command::Hint => outcome.answer = Answer::Advice(session.hint()?),
            Command::Turn => drop(session.turn()?),
            Command::NewGame => session.finish_thinking().and_then(|()| session.new_game())?,
            Command::Level { level } => {
                session.finish_thinking()?;
                session.set_level(level.min(LEVELS - 1))?;
            }
            Command::Players { two } => {
                session.finish_thinking().and_then(|()| session.set_two_players(two))?
            }
            Command::Load { name, bytes } => {
                let game = read_game(&name, &bytes)?;
                session.finish_thinking()?;
                outcome.notice = resume(session, &game)?;
            }
        }
        Ok(outcome)
    }
}

impl Saved {
    /// On a machine that has just been switched on.
    pub fn restore(&self, session: &mut Session) -> Result<(), SessionError> {
        let game = read_game("the saved game", self.pgn.as_bytes())?;
        if game.positions() != session.game().positions() {
            resume(session, &game)?;
        }
        if self.level != session.level() {
            session.set_level(self.level.min(LEVELS - 1))?;
        }
        session.set_two_players(self.two_players)?;
        if self.is_turned {
            session.turn()?;
        }
        if self.is_thinking { session.go() } else { Ok(()) }
    }
}

/// Back to the player's last move: against the machine that is two plies.
fn take_back(session: &mut Session) -> Result<(), SessionError> {
    session.finish_thinking()?;
    let mut wanted = session.game().clone();
    let has_replied = !session.has_two_players() && session.has_played(!wanted.position().side_to_move());
    if wanted.take_back().is_none() {
        return session.take_back().map(drop);
    }
    if has_replied {
        wanted.take_back();
    }
    while session.offers(Feature::TakeBack) && session.game().moves().len() > wanted.moves().len() {
        match session.take_back() {
            Err(SessionError::Refused(_)) => break,
            taken => drop(taken?),
        }
    }
    if session.game().moves() == wanted.moves() {
        return Ok(());
    }
    // The machine does not remember so far, and is given the shorter game afresh.
    let two_players = session.has_two_players();
    wanted.tags = session.tagged_game().tags;
    resume(session, &wanted).and_then(|_| session.set_two_players(two_players))
}

fn resume(session: &mut Session, game: &Game) -> Result<Option<String>, SessionError> {
    // Nobody wants to watch a whole game being entered.
    session.set_recording(None);
    progress(&[0, game.moves().len()]);
    session.resume(game, |entered| progress(&[entered, game.moves().len()]))
}

fn read_game(name: &str, bytes: &[u8]) -> Result<Game, SessionError> {
    let mut sources = Sources::new();
    let game = sources.add(name, bytes).and_then(|file| pgn::first(&sources, file));
    game.map_err(|problem| {
        let line = sources.locate(problem.span()).map(|place| format!("{name}, line {}: ", place.line));
        SessionError::Refused(line.unwrap_or_default() + &problem.message)
    })
}
