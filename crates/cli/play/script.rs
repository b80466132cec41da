//! Play from a pipe or a file. The machine runs only as the commands need, so the same lines give the
//! same game. A line waits for the machine's reply unless it ends in `&`.

use std::io::{self, BufRead, Read};

use ply8_source::{decode, with_line_feeds};

use super::Session;
use super::command::{Command, HELP};
use super::session::{News, Setback};
use crate::failure::{Failure, Outcome};
use crate::terminal::{self, row};

const LONGEST_LINE: u64 = 4096;
/// In emulated seconds. One level thinks until it is stopped, and a script must not hang on that.
const PATIENCE: f64 = 300.0;

pub fn run(session: &mut Session) -> Outcome {
    let mut script = Script { session, line_number: 0, has_failed: false };
    script.tell(Session::start)?;
    let mut input = io::stdin().lock();
    'script: while let Some(text) = read_line(&mut input)? {
        // Lines that end in a lone carriage return come all at once.
        for line in text.lines() {
            script.line_number += 1;
            if !script.follow(line)? {
                break 'script;
            }
        }
    }
    script.show()?;
    if script.has_failed { Err(Failure::Told) } else { Ok(()) }
}

fn read_line(input: &mut impl BufRead) -> Outcome<Option<String>> {
    let mut line = Vec::new();
    let read = input.take(LONGEST_LINE).read_until(b'\n', &mut line);
    match read.map_err(|error| Failure::input(format!("cannot read standard input: {error}")))? as u64 {
        0 => Ok(None),
        LONGEST_LINE => {
            Err(Failure::input(format!("a line is longer than the limit of {LONGEST_LINE} bytes")))
        }
        _ => Ok(Some(with_line_feeds(&decode(&line)).into_owned())),
    }
}

struct Script<'s, 'a> {
    session: &'s mut Session<'a>,
    line_number: usize,
    has_failed: bool,
}

impl<'a> Script<'_, 'a> {
    /// False if the line ends the script.
    fn follow(&mut self, line: &str) -> Outcome<bool> {
        let line = line.trim();
        let (line, leaves_thinking) = line.strip_suffix('&').map_or((line, false), |rest| (rest, true));
        if line.is_empty() || line.starts_with('#') {
            return Ok(true);
        }
        match line.parse() {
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
                let asks_for_reply = !command.suits_a_search() || matches!(command, Command::Now);
                self.tell(|session| session.obey(command))?;
                if asks_for_reply && !leaves_thinking {
                    self.await_reply()?;
                }
            }
            Err(problem) => self.tell(|_| Err(Setback::Refused(problem)))?,
        }
        Ok(true)
    }

    fn await_reply(&mut self) -> Outcome {
        for is_out_of_patience in [false, true] {
            if self.session.is_thinking() && is_out_of_patience {
                self.tell(|session| session.obey(Command::Now))?;
            }
            if self.session.is_thinking() {
                self.tell(|session| session.run(PATIENCE))?;
            }
        }
        if self.session.is_thinking() { Err(Failure::input("the machine does not move")) } else { Ok(()) }
    }

    fn tell(&mut self, action: impl FnOnce(&mut Session<'a>) -> News) -> Outcome {
        match action(self.session) {
            Ok(news) => news.map_or(Ok(()), |news| terminal::print(news + "\n")),
            Err(Setback::Refused(reason)) => {
                terminal::remark(format!("error: line {}: {reason}", self.line_number));
                self.has_failed = true;
                Ok(())
            }
            Err(Setback::Broken(trouble)) => Err(self.session.failure(trouble)),
        }
    }

    fn show(&mut self) -> Outcome {
        let lines = self.session.display_text();
        terminal::print(lines.iter().map(|line| line.trim_end().to_owned() + "\n").collect::<String>())
    }
}
