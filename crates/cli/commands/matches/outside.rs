//! Another program as a player, by UCI.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use ply8_chess::{Game, Move, Position};
use ply8_drive::tournament::{Cancelled, Limit, Player};

use crate::commands::uci::read_lines;

/// How often a wait looks whether it is still wanted.
const GLANCE: Duration = Duration::from_millis(50);
/// How long the program may take to end after `quit`.
const GRACE: Duration = Duration::from_millis(500);

pub struct OutsidePlayer {
    child: Child,
    input: ChildStdin,
    output: Receiver<String>,
    limit: Limit,
    /// For any answer, beyond the time of a move.
    timeout: Duration,
}

impl OutsidePlayer {
    /// `words` are the program and its arguments.
    pub fn start(
        words: &[String],
        limit: Limit,
        timeout: Duration,
        cancelled: Cancelled,
    ) -> Result<Self, String> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
        // Ctrl-C must not reach it, or its end would count as a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().map_err(|error| format!("cannot start `{}`: {error}", words[0]))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let mut player = Self { child, input, output: read_lines(BufReader::new(output)), limit, timeout };
        player.ask("uci", "uciok", timeout, cancelled)?;
        player.ask("ucinewgame\nisready", "readyok", timeout, cancelled)?;
        Ok(player)
    }

    /// Sends lines, and gives the word after `answer` in the first line that begins with it.
    fn ask(
        &mut self,
        lines: &str,
        answer: &str,
        time: Duration,
        cancelled: Cancelled,
    ) -> Result<String, String> {
        let (start, ended) = (Instant::now(), || format!("it ended before `{answer}`"));
        self.input.write_all(format!("{lines}\n").as_bytes()).map_err(|_| ended())?;
        while start.elapsed() < time && !cancelled() {
            match self.output.recv_timeout(GLANCE) {
                Ok(line) if line.split_whitespace().next() == Some(answer) => {
                    return Ok(line.split_whitespace().nth(1).unwrap_or_default().to_owned());
                }
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(ended()),
            }
        }
        Err(format!("it sent no `{answer}` in {} s", time.as_secs()))
    }
}

impl Player for OutsidePlayer {
    fn choose(&mut self, game: &Game, cancelled: Cancelled) -> Result<Move, String> {
        let mut position = match game.start() {
            start if *start == Position::start() => "position startpos".to_owned(),
            start => format!("position fen {}", start.to_fen()),
        };
        position.extend(game.moves().first().map(|_| " moves"));
        position.extend(game.moves().iter().map(|played| format!(" {played}")));
        let (limit, time) = match self.limit {
            Limit::Milliseconds(time) => (format!("movetime {time}"), Duration::from_millis(time)),
            Limit::Nodes(nodes) | Limit::NodesForTime(nodes) => (format!("nodes {nodes}"), Duration::ZERO),
            Limit::Depth(depth) => (format!("depth {depth}"), Duration::ZERO),
        };
        let time = time.saturating_add(self.timeout);
        let word = self.ask(&format!("{position}\ngo {limit}"), "bestmove", time, cancelled)?;
        word.to_ascii_lowercase().parse().map_err(|_| format!("it answers `bestmove {word:.40}`"))
    }
}

impl Drop for OutsidePlayer {
    fn drop(&mut self) {
        // A program that has already ended takes neither the line nor the signal.
        let _ = self.input.write_all(b"stop\nquit\n");
        let start = Instant::now();
        while self.output.recv_timeout(GLANCE) != Err(RecvTimeoutError::Disconnected)
            && start.elapsed() < GRACE
        {}
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
