//! Another program as a player.

mod process;
mod uci;
mod xboard;

use std::time::Duration;

use ply8_chess::Move;
use ply8_drive::tournament::{Cancelled, Limit, Player};

use self::process::Process;

#[derive(Clone, Copy)]
pub enum Protocol {
    Uci,
    Xboard,
}

pub struct Outsider {
    pub protocol: Protocol,
    /// The program and its arguments.
    pub words: Vec<String>,
    /// Names and values.
    pub options: Vec<(String, String)>,
}

impl Outsider {
    pub fn start(
        &self,
        limit: Limit,
        timeout: Duration,
        cancelled: Cancelled,
    ) -> Result<Box<dyn Player>, String> {
        let process = |farewell| Process::start(&self.words, farewell, timeout);
        Ok(match self.protocol {
            Protocol::Uci => {
                Box::new(uci::UciPlayer::start(process("stop\nquit")?, &self.options, limit, cancelled)?)
            }
            Protocol::Xboard => {
                Box::new(xboard::XboardPlayer::start(process("quit")?, &self.options, limit, cancelled)?)
            }
        })
    }
}

/// How long a move may take by the clock on the wall.
fn thinking_time(limit: Limit) -> Duration {
    if let Limit::Milliseconds(time) = limit { Duration::from_millis(time) } else { Duration::ZERO }
}

/// The move in a line that is one word and then the move.
fn move_in(line: &str) -> Result<Move, String> {
    let word = line.split_whitespace().nth(1).unwrap_or_default();
    word.to_ascii_lowercase().parse().map_err(|_| format!("it answers `{line:.60}`"))
}

fn begins_with(line: &str, word: &str) -> bool {
    line.split_whitespace().next() == Some(word)
}

/// A mistyped option would spoil a match in silence.
fn require_option(offered: &[String], name: &str) -> Result<(), String> {
    match offered.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        true => Ok(()),
        false => Err(format!("it has no option `{name}`, but these: {}", offered.join(", "))),
    }
}
