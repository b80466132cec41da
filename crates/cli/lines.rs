//! Lines from a pipe, of which none can fill the memory.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;

/// Room for a game of a hundred thousand plies.
const MAX_BYTES: usize = 1 << 20;

/// The next line with its end, or `None` at the end of input. What is past [`MAX_BYTES`] is dropped.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    input.take(MAX_BYTES as u64).read_until(b'\n', &mut line)?;
    if is_cut(&line) {
        input.skip_until(b'\n')?;
    }
    Ok((!line.is_empty()).then_some(line))
}

fn is_cut(line: &[u8]) -> bool {
    line.len() == MAX_BYTES && !line.ends_with(b"\n")
}

/// Reads them on a thread of its own, so that one can look without waiting.
pub fn in_background(mut input: impl BufRead + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::sync_channel(256);
    thread::spawn(move || {
        while let Ok(Some(mut line)) = read(&mut input) {
            if is_cut(&line) {
                // The command stays, so that a `go` is answered and a `position` leaves no earlier one in force.
                let command =
                    line.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
                line = [&command[..command.len().min(16)], b" (a_line_of_over_1_MiB)"].concat();
            }
            if sender.send(String::from_utf8_lossy(&line).into_owned()).is_err() {
                break;
            }
        }
    });
    receiver
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_leaves_the_next_alone() {
        let line = |bytes: usize| format!("go{}\n", " ".repeat(bytes - 3));
        for (sent, received) in
            [(line(MAX_BYTES), line(MAX_BYTES)), (line(MAX_BYTES + 1), "go (a_line_of_over_1_MiB)".into())]
        {
            let lines: Vec<_> = in_background(io::Cursor::new(sent + "stop\n")).iter().collect();
            assert!(lines == [received, "stop\n".into()]);
        }
    }
}
