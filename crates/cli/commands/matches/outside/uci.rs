//! A program that speaks UCI.

use std::time::Duration;

use ply8_chess::{Game, Move, Position};
use ply8_drive::tournament::{Cancelled, Limit, Player};

use super::{Process, begins_with, move_in, require_option, thinking_time};

pub struct UciPlayer {
    process: Process,
    limit: Limit,
}

impl UciPlayer {
    pub fn start(
        mut process: Process,
        options: &[(String, String)],
        limit: Limit,
        cancelled: Cancelled,
    ) -> Result<Self, String> {
        let mut offered = Vec::new();
        process.ask("uci", "uciok", Duration::ZERO, cancelled, |line| {
            let name = line.strip_prefix("option name ").and_then(|rest| rest.split_once(" type "));
            offered.extend(name.map(|(name, _)| name.to_owned()));
            begins_with(line, "uciok")
        })?;
        let mut lines = String::new();
        for (name, value) in options {
            require_option(&offered, name)?;
            lines += &format!("setoption name {name} value {value}\n");
        }
        lines += "ucinewgame\nisready";
        process.ask(&lines, "readyok", Duration::ZERO, cancelled, |line| begins_with(line, "readyok"))?;
        Ok(Self { process, limit })
    }
}

impl Player for UciPlayer {
    fn choose(&mut self, game: &Game, cancelled: Cancelled) -> Result<Move, String> {
        let mut lines = match game.start() {
            start if *start == Position::start() => "position startpos".to_owned(),
            start => format!("position fen {}", start.to_fen()),
        };
        lines.extend(game.moves().first().map(|_| " moves"));
        lines.extend(game.moves().iter().map(|played| format!(" {played}")));
        lines += &match self.limit {
            Limit::Milliseconds(time) => format!("\ngo movetime {time}"),
            Limit::Nodes(nodes) | Limit::NodesForTime(nodes) => format!("\ngo nodes {nodes}"),
            Limit::Depth(depth) => format!("\ngo depth {depth}"),
        };
        let is_answer = |line: &str| begins_with(line, "bestmove");
        move_in(&self.process.ask(&lines, "bestmove", thinking_time(self.limit), cancelled, is_answer)?)
    }
}
