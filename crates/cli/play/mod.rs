//! Playing against an emulated machine: typed commands for a [`Session`], and what it shows in the terminal,
//! as text, or in a PNG.

mod command;
pub mod interactive;
mod layout;
mod men;
pub mod paint;
mod playback;
mod robot;
pub mod script;

use std::path::Path;

use ply8_build::Report;
use ply8_chess::{Game, MoveError, pgn};
use ply8_drive::session::{Session, SessionError};
use ply8_source::Sources;

use self::command::Command;
use crate::disk;
use crate::failure::{Failure, Outcome};

pub struct Play {
    pub session: Session,
    /// The machine's.
    pub title: String,
    /// Whether it keeps to the machine's true speed.
    pub is_paced: bool,
    /// A game that has yet to be entered, once the machine is on.
    pub resumed: Option<Game>,
}

/// What there is to tell the player.
enum Message {
    None,
    Result(String),
    Warning(String),
}

impl Play {
    fn start(&mut self) -> Result<Message, SessionError> {
        self.session.start()?;
        let Some(game) = self.resumed.clone() else { return Ok(Message::None) };
        let broken = |cause| SessionError::Broken(format!("cannot resume the game: {cause}"));
        let message = self.resume(&game).map_err(SessionError::into_cause).map_err(broken)?;
        self.resumed = None;
        Ok(message)
    }

    fn resume(&mut self, game: &Game) -> Result<Message, SessionError> {
        Ok(self.session.resume(game, |_| {})?.map_or_else(|| self.last_move(), Message::Warning))
    }

    /// Runs the machine, and gives its move if it makes one in that time.
    fn advance(&mut self, seconds: f64) -> Result<Message, SessionError> {
        Ok(self.session.advance(seconds)?.map_or(Message::None, |_| self.last_move()))
    }

    /// Gives the move that the machine's cursor has made, if any.
    fn catch_up(&mut self) -> Result<Message, SessionError> {
        Ok(self.session.catch_up()?.map_or(Message::None, |_| self.last_move()))
    }

    fn obey(&mut self, command: Command) -> Result<Message, SessionError> {
        if !command.suits_a_search() {
            self.session.catch_up()?;
        }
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
            Command::Redo => {
                session.redo()?;
                return Ok(self.last_move());
            }
            Command::Turn => {
                if !session.turn()? {
                    return Ok(Message::Warning("this machine cannot turn its own board".to_owned()));
                }
            }
            Command::Fen => return Ok(Message::Result(position.to_fen())),
            Command::Cursor(keys) => keys.into_iter().try_for_each(|key| session.press_cursor_key(key))?,
            Command::Load(path) => return self.resume(&read_game(&path).map_err(refusal)?),
            Command::SetUp(position) => {
                return Ok(session.set_up(&position)?.map_or(Message::None, Message::Warning));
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

/// The first game of a PGN file.
pub fn read_game(path: &Path) -> Outcome<Game> {
    let mut sources = Sources::new();
    let file = disk::read_text(&mut sources, path)?;
    pgn::first(&sources, file).map_err(|problem| Report::new(&sources, vec![problem]).into())
}

fn saved(outcome: Outcome, path: &Path) -> Result<Message, SessionError> {
    outcome.map(|()| Message::Result(format!("saved {}", path.display()))).map_err(refusal)
}

fn refusal(failure: Failure) -> SessionError {
    SessionError::Refused(match failure {
        Failure::Input(report) | Failure::Usage(report) => report.headline(),
        Failure::Told => String::new(),
    })
}
