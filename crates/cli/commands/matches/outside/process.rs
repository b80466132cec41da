//! A child process that is spoken to in lines.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use ply8_drive::tournament::Cancelled;

use crate::lines;

/// How often a wait looks whether it is still wanted.
const GLANCE: Duration = Duration::from_millis(50);
/// How long the program may take to end after `quit`.
const GRACE: Duration = Duration::from_millis(500);

pub struct Process {
    child: Child,
    input: ChildStdin,
    output: Receiver<String>,
    /// The lines that ask it to end.
    farewell: &'static str,
    /// For any answer, beyond the time of a move.
    timeout: Duration,
}

impl Process {
    /// `words` are the program and its arguments.
    pub fn start(words: &[String], farewell: &'static str, timeout: Duration) -> Result<Self, String> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
        // Ctrl-C must not reach it, or its end would count as a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().map_err(|error| format!("cannot start `{}`: {error}", words[0]))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Self { child, input, output: lines::in_background(BufReader::new(output)), farewell, timeout })
    }

    /// Sends lines, and gives the first that comes back and `is_answer`. Errors call that one `answer`.
    pub fn ask(
        &mut self,
        lines: &str,
        answer: &str,
        thinking_time: Duration,
        cancelled: Cancelled,
        mut is_answer: impl FnMut(&str) -> bool,
    ) -> Result<String, String> {
        let (start, ended) = (Instant::now(), || format!("it ended before `{answer}`"));
        let time = thinking_time.saturating_add(self.timeout);
        self.input.write_all(format!("{lines}\n").as_bytes()).map_err(|_| ended())?;
        while start.elapsed() < time && !cancelled() {
            match self.output.recv_timeout(GLANCE) {
                Ok(line) if is_answer(line.trim()) => return Ok(line.trim().to_owned()),
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(ended()),
            }
        }
        Err(format!("it sent no `{answer}` in {} s", time.as_secs()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // A program that has already ended takes neither the line nor the signal.
        let _ = self.input.write_all(format!("{}\n", self.farewell).as_bytes());
        let start = Instant::now();
        while self.output.recv_timeout(GLANCE) != Err(RecvTimeoutError::Disconnected)
            && start.elapsed() < GRACE
        {}
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
