//! A program that speaks version 2 of XBoard's protocol.

use std::time::Duration;

use ply8_chess::{Game, Move, Position};
use ply8_drive::tournament::{Cancelled, Limit, Player};

use super::{Process, begins_with, move_in, require_option, thinking_time};

/// The protocol has no search without a clock, so one by depth is given this many seconds.
const AMPLE_TIME: u64 = 10_000;
/// The protocol has a command of its own for what UCI calls this.
const HASH: &str = "Hash";

pub struct XboardPlayer {
    process: Process,
    /// Each as `NAME=VALUE`.
    features: Vec<String>,
    /// What the next request begins with.
    unsent: String,
    /// What is said before each `go`.
    clock: String,
    time: Duration,
    /// How many of the game's moves it knows, once it has been told the start.
    known: Option<usize>,
}

impl XboardPlayer {
    pub fn start(
        mut process: Process,
        options: &[(String, String)],
        limit: Limit,
        cancelled: Cancelled,
    ) -> Result<Self, String> {
        let (seconds, depth) = match limit {
            Limit::Milliseconds(time) if time % 1000 == 0 => (time / 1000, String::new()),
            Limit::Depth(depth) => (AMPLE_TIME, format!("sd {depth}\n")),
            _ => return Err("its protocol has only limits of whole seconds, or `,depth=N`".into()),
        };
        let mut features = Vec::new();
        process.ask("xboard\nprotover 2", "feature done=1", Duration::ZERO, cancelled, |line| {
            features.extend(line.strip_prefix("feature ").and_then(shlex::split).unwrap_or_default());
            features.iter().any(|feature| feature == "done=1")
        })?;

        let (mut unsent, mut offered) = (String::new(), Vec::new());
        for (name, value) in features.iter().filter_map(|feature| feature.split_once('=')) {
            unsent +=
                &format!("{} {name}\n", if (name, value) == ("san", "1") { "rejected" } else { "accepted" });
            match (name, value) {
                ("memory", "1") => offered.push(HASH.to_owned()),
                ("option", _) => offered.extend(value.split_once(" -").map(|(name, _)| name.to_owned())),
                _ => {}
            }
        }
        for (name, value) in options {
            require_option(&offered, name)?;
            unsent +=
                &if name == HASH { format!("memory {value}\n") } else { format!("option {name}={value}\n") };
        }
        unsent += &format!("new\neasy\nforce\nst {seconds}\n{depth}");
        let clock = format!("time {}\n", seconds.saturating_mul(100));
        Ok(Self { process, features, unsent, clock, time: thinking_time(limit), known: None })
    }

    fn has(&self, feature: &str) -> bool {
        self.features.contains(&format!("{feature}=1"))
    }
}

impl Player for XboardPlayer {
    fn choose(&mut self, game: &Game, cancelled: Cancelled) -> Result<Move, String> {
        let mut lines = std::mem::replace(&mut self.unsent, "force\n".into());
        if self.known.is_none() && *game.start() != Position::start() {
            if !self.has("setboard") {
                return Err("it has no `setboard`, so its openings must be moves from the start".into());
            }
            lines += &format!("setboard {}\n", game.start().to_fen());
        }
        let prefix = if self.has("usermove") { "usermove " } else { "" };
        let news = &game.moves()[self.known.replace(game.moves().len() + 1).unwrap_or(0)..];
        lines.extend(news.iter().map(|played| format!("{prefix}{played}\n")));
        lines += &format!("{}go", self.clock);
        let is_answer = |line: &str| ["move", "resign", "Illegal"].iter().any(|word| begins_with(line, word));
        move_in(&self.process.ask(&lines, "move", self.time, cancelled, is_answer)?)
    }
}
