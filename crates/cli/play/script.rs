//! Play from a pipe or a file. The machine runs only as the commands need, so the same lines give the
//! same game. A line waits for the machine's reply unless it ends in `&`.

use std::io;
use std::time::{Duration, Instant};

use ply8_drive::session::SessionError;

use super::command::{Command, HELP};
use super::{Message, Play};
use crate::failure::{Failure, Outcome};
use crate::lines;
use crate::terminal::{self, row};

const LONGEST_LINE: usize = 4096;
/// In emulated seconds. One level thinks until it is stopped, and a script must not hang on that.
const PATIENCE: f64 = 300.0;

pub fn run(play: &mut Play) -> Outcome {
    let mut script = Script { play, line_number: 0, has_failed: false };
    script.tell(Play::start)?;
    let mut input = io::stdin().lock();
    while let Some(line) = lines::read(&mut input)
        .map_err(|error| Failure::input(format!("cannot read standard input: {error}")))?
    {
        // Lines that end in a lone carriage return come all at once.
        for line in ply8_source::decode(&line).trim_end_matches(['\r', '\n']).split('\r') {
            script.line_number += 1;
            if !script.follow(line)? {
                return script.finish();
            }
        }
    }
    script.finish()
}

struct Script<'a> {
    play: &'a mut Play,
    line_number: usize,
    has_failed: bool,
}

impl Script<'_> {
    /// False if the line ends the script.
    fn follow(&mut self, line: &str) -> Outcome<bool> {
        let line = line.trim_matches(|c: char| c.is_whitespace() || c.is_control());
        let (line, leaves_thinking) = line.strip_suffix('&').map_or((line, false), |rest| (rest, true));
        if line.is_empty() || line.starts_with('#') {
            return Ok(true);
        }
        let too_long = || Err(format!("it is longer than the limit of {LONGEST_LINE} bytes"));
        match if line.len() > LONGEST_LINE { too_long() } else { line.parse() } {
            Ok(Command::Quit) => return Ok(false),
            Ok(Command::Show) => self.show()?,
            Ok(Command::Help) => {
                let rows: Vec<_> = HELP.iter().map(|(usage, purpose)| row![usage, purpose]).collect();
                terminal::print(terminal::table("<<", &rows))?;
            }
            Ok(command) => {
                if !command.suits_a_search() {
                    self.await_reply()?;
                }
                let uses_cursor = matches!(command, Command::Cursor(_));
                let asks_for_reply =
                    !command.suits_a_search() || uses_cursor || matches!(command, Command::Now);
                self.tell(|play| play.obey(command))?;
                if uses_cursor {
                    self.tell(Play::catch_up)?;
                }
                if asks_for_reply && !leaves_thinking {
                    self.await_reply()?;
                }
            }
            Err(problem) => self.tell(|_| Err(SessionError::Refused(problem)))?,
        }
        Ok(true)
    }

    fn await_reply(&mut self) -> Outcome {
        for is_out_of_patience in [false, true] {
            if self.play.session.is_thinking() && is_out_of_patience {
                self.tell(|play| play.obey(Command::Now))?;
            }
            if self.play.session.is_thinking() {
                self.tell(|play| play.advance(PATIENCE))?;
            }
        }
        if self.play.session.is_thinking() {
            Err(Failure::input("the machine does not move"))
        } else {
            Ok(())
        }
    }

    fn tell(&mut self, action: impl FnOnce(&mut Play) -> Result<Message, SessionError>) -> Outcome {
        let (start, emulated_start) = (Instant::now(), self.play.session.seconds());
        let result = action(self.play);
        self.play.session.transcript.take().into_iter().for_each(terminal::remark);
        if self.play.is_paced {
            let taken = Duration::from_secs_f64(self.play.session.seconds() - emulated_start);
            std::thread::sleep(taken.saturating_sub(start.elapsed()));
        }
        match result {
            Ok(Message::None) => {}
            Ok(Message::Result(text)) => terminal::print(text + "\n")?,
            Ok(Message::Warning(text)) => {
                terminal::remark(format!("warning: line {}: {text}", self.line_number))
            }
            Err(SessionError::Refused(reason)) => {
                terminal::remark(format!("error: line {}: {reason}", self.line_number));
                self.has_failed = true;
            }
            Err(SessionError::Broken(cause)) => return Err(Failure::input(cause)),
        }
        Ok(())
    }

    fn finish(mut self) -> Outcome {
        self.show()?;
        if self.has_failed { Err(Failure::Told) } else { Ok(()) }
    }

    fn show(&mut self) -> Outcome {
        let lines = self.play.session.scene().text(self.play.session.game().position());
        terminal::print(lines.iter().map(|line| line.trim_end().to_owned() + "\n").collect::<String>())
    }
}
