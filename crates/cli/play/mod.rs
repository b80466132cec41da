//! Playing against an emulated machine: typed commands for a [`Session`], and what it shows in the terminal,
//! as text, or in a PNG.

mod command;
pub mod interactive;
mod layout;
mod men;
mod paint;
mod playback;
pub mod script;

use std::path::Path;

use ply8_chess::{MoveError, pgn};
use ply8_drive::session::{Session, SessionError};

use self::command::Command;
use crate::disk;
use crate::failure::{Failure, Outcome};

pub struct Play {
    pub session: Session,
    /// The machine's.
    pub title: String,
    /// Whether it keeps to the machine's true speed.
    pub is_paced: bool,
}

/// What there is to tell the player.
enum Message {
    None,
    Result(String),
    Warning(String),
}

impl Play {
    /// Runs the machine, and gives its move if it makes one in that time.
    fn advance(&mut self, seconds: f64) -> Result<Message, SessionError> {
        Ok(self.session.advance(seconds)?.map_or(Message::None, |_| self.last_move()))
    }

    fn obey(&mut self, command: Command) -> Result<Message, SessionError> {
        let (position, session) = (self.session.game().position().clone(), &mut self.session);
        match command {
            Command::Move(text) => {
                session.enter(position.parse_move(&text).map_err(|error| {
                    SessionError::Refused(match error {
                        MoveError::Unreadable => {
                            format!("`{text}` is neither a move nor a command; `help` lists them")
                        }
                        _ => format!("`{text}` {error}"),
                    })
                })?)?;
                return Ok(self.last_move());
            }
            Command::Wait(seconds) => return self.advance(seconds),
            Command::Hint => return Ok(Message::Result(format!("hint: {}", position.san(session.hint()?)))),
            Command::Undo => {
                let last = session.take_back()?;
                return Ok(Message::Result(format!("took back {}", session.game().position().san(last))));
            }
            Command::SetUp(position) => {
                let warning = |untold| Message::Warning(format!("the machine cannot be told {untold}"));
                return Ok(session.set_up(&position)?.map_or(Message::None, warning));
            }
            Command::Pgn(path) => return saved(self.save_game(&path), &path),
            Command::Png(path) => return saved(self.save_picture(&path), &path),
            Command::Go => session.go()?,
            Command::Now => session.move_now()?,
            Command::New => session.new_game()?,
            Command::Level(level) => session.set_level(level)?,
            Command::TwoPlayers(on) => session.set_two_players(on)?,
            Command::Press(label) => session.press(&label)?,
            Command::Paced(on) => self.is_paced = on,
            // These are the terminal's or the script's to carry out.
            Command::Show | Command::Help | Command::Quit => {}
        }
        Ok(Message::None)
    }

    fn last_move(&self) -> Message {
        let game = self.session.game();
        let Some((&played, before)) = game.moves().iter().zip(game.positions()).next_back() else {
            return Message::None;
        };
        let ending = game.ending().map(|ending| format!(" {} ({ending})", game.result()));
        Message::Result(format!(
            "{} {}{}",
            before.numbering(),
            before.san(played),
            ending.unwrap_or_default()
        ))
    }

    pub fn save_game(&self, path: &Path) -> Outcome {
        disk::write(path, pgn::write(&self.session.tagged_game()).as_bytes())
    }

    pub fn save_picture(&mut self, path: &Path) -> Outcome {
        let picture = match self.session.picture() {
            Some(screen) => paint::enlarged(screen),
            None => paint::scene(&self.title, &self.session.scene(), self.session.game().position()),
        };
        disk::write(path, &paint::png(&picture).map_err(Failure::input)?)
    }
}

fn saved(outcome: Outcome, path: &Path) -> Result<Message, SessionError> {
    match outcome {
        Ok(()) => Ok(Message::Result(format!("saved {}", path.display()))),
        Err(Failure::Input(report) | Failure::Usage(report)) => Err(SessionError::Refused(report.headline())),
        Err(Failure::Told) => Err(SessionError::Refused(String::new())),
    }
}
