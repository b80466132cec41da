//! Results go to standard output; diagnostics and progress to standard error.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use indicatif::{ProgressBar, ProgressStyle};
use ply8_build::Report;
use serde::Serialize;

use crate::failure::{Failure, Outcome};

/// Prints a result. A reader that has stopped listening, such as `head`, is no error.
pub fn print(text: impl Display) -> Outcome {
    match write!(io::stdout(), "{text}").and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Outcome {
    print(serde_json::to_string_pretty(value).map_err(Failure::input)? + "\n")
}

/// Prints a line on standard error.
pub fn remark(text: impl Display) {
    // There is nowhere left to report a failure of standard error itself.
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints the lines of `debug_print` on standard error.
pub fn debug_printer() -> ply8_drive::Printer {
    Arc::new(|line| remark(line))
}

/// Prints errors or warnings, if there are any.
pub fn tell(report: &Report) {
    if !report.is_empty() {
        let is_coloured = io::stderr().is_terminal() && allows_colour();
        remark(if is_coloured { report.coloured() } else { report.to_string() }.trim_end());
    }
}

/// Prints those that differ from all before them.
pub fn tell_distinct(reports: impl Iterator<Item = impl Borrow<Report>>) {
    let mut seen = BTreeSet::new();
    reports
        .filter(|report| seen.insert(report.borrow().to_string()))
        .for_each(|report| tell(report.borrow()));
}

pub fn allows_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none()
}

/// A path for a command that is printed to be typed.
pub fn for_shell(path: &Path) -> String {
    let text = path.display().to_string();
    if text.contains(' ') { format!("\"{text}\"") } else { text }
}

/// Outside a terminal, one line says what begins.
pub fn progress_bar(doing: &'static str, length: usize, thing: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:20}] {pos}/{len} {elapsed} {wide_msg}");
    let bar = ProgressBar::new(length as u64).with_prefix(doing);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "));
    if bar.is_hidden() {
        remark(format!("{doing} {length} {thing}{}", if length == 1 { "" } else { "s" }));
    }
    bar
}

#[cfg(unix)]
const ENDING_SIGNALS: &[i32] = {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    &[SIGHUP, SIGINT, SIGQUIT, SIGTERM]
};
#[cfg(not(unix))]
const ENDING_SIGNALS: &[i32] = signal_hook::consts::TERM_SIGNALS;

/// From now on, Ctrl-C and its like set this flag and do not end the process.
pub fn ending_signal() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    ENDING_SIGNALS
        .iter()
        .try_for_each(|&signal| signal_hook::flag::register(signal, flag.clone()).map(drop))?;
    Ok(flag)
}

/// Lines up rows in columns. `alignment` has a `<` or a `>` for each column.
pub fn table(alignment: &str, rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<_> = (0..alignment.len()).map(|column| width(column).unwrap_or(0)).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).zip(alignment.chars()).map(|((cell, width), side)| match side {
            '>' => format!("{cell:>width$}"),
            _ => format!("{cell:width$}"),
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// A row of a [`table`].
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;
