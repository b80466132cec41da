//! Compares one program in a process of its own, so that a compiler that hangs or aborts is a finding.
//!
//! The worker reads the program from standard input. It prints a line as it starts on each subject, and then
//! what went wrong, if anything did.

use std::io::{self, Write};
use std::process::{Command, Stdio, exit};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use cpu_time::ProcessTime;
use ply8_fuzz::{INPUTS, Reference, Subject, Verdict};

const NEXT_SUBJECT: &str = "next\n";

/// `patience` is in seconds of processor time for each subject.
pub fn compare(source: &str, subjects: &[Subject], patience: u64) -> io::Result<Verdict> {
    let numbers = Subject::all().enumerate().filter(|(_, subject)| subjects.contains(subject));
    let mut child = Command::new(std::env::current_exe()?)
        .arg(format!("--patience={patience}"))
        .args(numbers.map(|(number, _)| format!("--worker={number}")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    child.stdin.take().expect("it is piped").write_all(source.as_bytes())?;
    let output = child.wait_with_output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let message = text.trim_start_matches(NEXT_SUBJECT);
    let started = (text.len() - message.len()) / NEXT_SUBJECT.len();
    let message = if message.is_empty() { format!("crash: {}", output.status) } else { message.to_owned() };
    Ok(match started.checked_sub(1) {
        _ if output.status.success() => Verdict::Same,
        Some(last) => Verdict::Differs(subjects[last], message),
        None => Verdict::Unfit(message),
    })
}

/// The worker's `main`. `numbers` count in [`Subject::all`].
pub fn serve(numbers: &[usize], patience: u64) -> io::Result<()> {
    let source = io::read_to_string(io::stdin())?;
    let (progress, watched) = mpsc::channel();
    std::thread::spawn(move || watch(&watched, patience));
    let reference = Reference::new(&source, &INPUTS).unwrap_or_else(|reason| fail(&reason));
    for subject in numbers.iter().filter_map(|&number| Subject::all().nth(number)) {
        print!("{NEXT_SUBJECT}");
        progress.send(()).map_err(io::Error::other)?;
        reference.check(subject).unwrap_or_else(|difference| fail(&difference));
    }
    Ok(())
}

/// Ends the process if it works for too long without progress. A busy host does not count.
fn watch(progress: &mpsc::Receiver<()>, patience: u64) {
    let mut since = ProcessTime::now();
    while since.elapsed().as_secs() < patience {
        match progress.recv_timeout(Duration::from_millis(200)) {
            Ok(()) => since = ProcessTime::now(),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
    fail(&format!("hang: no end after {patience} s of processor time"));
}

fn fail(message: &str) -> ! {
    println!("{message}");
    exit(1)
}
