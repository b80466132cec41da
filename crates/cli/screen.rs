//! The whole terminal as a display, for both ways to `play`.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crossterm::style::{Color, Colors, Print, ResetColor, SetColors};
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue, terminal};
use ply8_drive::Transcript;
use ply8_machine::Cell;

use crate::failure::Failure;

/// The real time between two drawings.
pub const TICK: Duration = Duration::from_millis(30);
/// A host that has fallen further behind than this does not try to catch up.
pub const GREATEST_LAG: Duration = Duration::from_millis(250);

pub type Rgb = [u8; 3];

/// A character, in the terminal's own colours unless it has others.
#[derive(Clone, Copy, PartialEq)]
pub struct Spot {
    pub character: char,
    pub ink: Option<Rgb>,
    pub paper: Option<Rgb>,
}

pub type Row = Vec<Spot>;

pub fn spots(text: &str, ink: Option<Rgb>, paper: Option<Rgb>) -> Row {
    let printable = text.chars().map(|character| if character.is_control() { ' ' } else { character });
    printable.map(|character| Spot { character, ink, paper }).collect()
}

pub fn plain(text: &str) -> Row {
    spots(text, None, None)
}

/// A machine's screen, in its own colours.
pub fn coloured(cells: &[Vec<Cell>]) -> Vec<Row> {
    let spot = |cell: &Cell| Spot { character: cell.character, ink: Some(cell.ink), paper: Some(cell.paper) };
    cells.iter().map(|row| row.iter().map(spot).collect()).collect()
}

/// What does not fit goes from the top and from the right.
pub fn cropped(mut rows: Vec<Row>, width: usize, height: usize) -> Vec<Row> {
    rows.drain(..rows.len().saturating_sub(height));
    rows.iter_mut().for_each(|row| row.truncate(width));
    rows
}

/// As minutes and seconds.
pub fn clock(seconds: f64) -> String {
    format!("{}:{:02}", seconds as u64 / 60, seconds as u64 % 60)
}

/// Passes the lines of `debug_print` on to standard error. If that is this terminal, only the latest is kept, in `shown`.
pub fn pass_on_prints(transcript: &Transcript, shown: &mut String) {
    for line in transcript.take() {
        match io::stderr().is_terminal() {
            true => *shown = line,
            false => crate::terminal::remark(line),
        }
    }
}

pub fn failure(error: io::Error) -> Failure {
    Failure::input(format!("cannot use the terminal: {error}"))
}

/// The terminal in raw mode, on its second screen. Dropping it restores both, and so does a panic.
pub struct Screen {
    shown: Vec<Row>,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore_terminal();
            report_panic(panic);
        }));
        let screen = Self { shown: Vec::new() };
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, terminal::DisableLineWrap)?;
        Ok(screen)
    }

    /// Has the next drawing write every row.
    pub fn forget(&mut self) {
        self.shown.clear();
    }

    /// Writes the rows that have changed, and leaves the cursor at the end of the last.
    pub fn draw(&mut self, rows: Vec<Row>) -> io::Result<()> {
        if rows == self.shown {
            return Ok(());
        }
        let mut out = Vec::new();
        queue!(out, cursor::Hide)?;
        for (y, row) in rows.iter().enumerate() {
            if self.shown.get(y) != Some(row) || y + 1 == rows.len() {
                queue!(out, cursor::MoveTo(0, y as u16), Clear(ClearType::CurrentLine))?;
                for run in row.chunk_by(|a, b| (a.ink, a.paper) == (b.ink, b.paper)) {
                    let [ink, paper] = [run[0].ink, run[0].paper].map(|it| it.map_or(Color::Reset, rgb));
                    let text: String = run.iter().map(|spot| spot.character).collect();
                    queue!(out, SetColors(Colors::new(ink, paper)), Print(text), ResetColor)?;
                }
            }
        }
        queue!(out, Clear(ClearType::FromCursorDown), cursor::Show)?;
        self.shown = rows;
        io::stdout().write_all(&out).and_then(|()| io::stdout().flush())
    }
}

fn rgb([r, g, b]: Rgb) -> Color {
    Color::Rgb { r, g, b }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore_terminal();
    }
}

/// A terminal that has gone away cannot be restored, and need not be.
fn restore_terminal() {
    let _ = execute!(io::stdout(), ResetColor, cursor::Show, terminal::EnableLineWrap, LeaveAlternateScreen);
    let _ = terminal::disable_raw_mode();
}
