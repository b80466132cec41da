//! Play in a terminal.

use std::io::{self, Write};
use std::sync::atomic::Ordering;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::style::{Color, Colors, Print, ResetColor, SetColors};
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue, terminal};

use super::Play;
use super::layout::{self, Row};
use super::playback::Playback;
use crate::failure::{Failure, Outcome};

pub fn run(play: &mut Play) -> Outcome {
    let mut playback = Playback::start(play)?;
    converse(&mut playback).map_err(|error| Failure::input(format!("cannot use the terminal: {error}")))?
}

/// Draws the view and edits the line, until the player leaves or the machine breaks.
fn converse(playback: &mut Playback) -> io::Result<Outcome> {
    let is_signalled = crate::terminal::ending_signal()?;
    let mut screen = Screen::open()?;
    let mut line = String::new();
    while !is_signalled.load(Ordering::Relaxed) {
        let pause = match playback.tick() {
            Ok(Some(pause)) => pause,
            end => return Ok(end.map(drop)),
        };
        let (width, height) = terminal::size()?;
        screen.draw(layout::window(&playback.view, &line, width.into(), height.into()))?;
        if !event::poll(pause)? {
            continue;
        }
        match event::read()? {
            Event::Key(KeyEvent { code, modifiers, kind, .. }) if kind != KeyEventKind::Release => {
                match (code, modifiers.contains(KeyModifiers::CONTROL)) {
                    (KeyCode::Char('c' | 'd'), true) => break,
                    (KeyCode::Char('u'), true) | (KeyCode::Esc, _) => line.clear(),
                    (KeyCode::Char('h'), true) | (KeyCode::Backspace, _) => drop(line.pop()),
                    (KeyCode::Char('j'), true) | (KeyCode::Enter, _) if !line.trim().is_empty() => {
                        playback.typed.push_back(std::mem::take(&mut line))
                    }
                    (KeyCode::Up, _) => playback.press("up"),
                    (KeyCode::Down, _) => playback.press("down"),
                    (KeyCode::Left, _) => playback.press("left"),
                    (KeyCode::Right, _) => playback.press("right"),
                    (KeyCode::Enter | KeyCode::Char(' '), false) if line.is_empty() => {
                        playback.press("select")
                    }
                    (KeyCode::Char(character), false) => line.push(character),
                    _ => {}
                }
            }
            Event::Resize(..) => screen.forget(),
            _ => {}
        }
    }
    Ok(Ok(()))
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

fn rgb([r, g, b]: [u8; 3]) -> Color {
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
