//! Play in a terminal. The machine runs on a thread of its own, so the terminal answers whatever it does.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::style::{Color, Colors, Print, ResetColor, SetColors};
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue, terminal};

use super::Session;
use super::command::Command;
use super::layout::{self, Row};
use super::session::{News, Setback};
use super::stage::{FRAME, Stage};
use crate::failure::{Failure, Outcome};

pub fn run(session: &mut Session) -> Outcome {
    let stage = session.stage.clone();
    let (lines, typed) = mpsc::channel();
    thread::scope(|scope| {
        let machine = scope.spawn(move || serve(session, &typed));
        let shown = converse(&stage, &lines, || machine.is_finished());
        // Whatever the operator is in the middle of, it now ends at once.
        stage.view().is_paced = false;
        drop(lines);
        let served = machine.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        served.and(shown.map_err(|error| Failure::input(format!("cannot use the terminal: {error}"))))
    })
}

/// Runs the machine and carries out the typed lines, until there can be no more.
fn serve(session: &mut Session, typed: &mpsc::Receiver<String>) -> Outcome {
    let mut news: News = session.start().map(|_| Some("Type a move, or `help`.".to_owned()));
    loop {
        match news {
            Ok(None) => {}
            Ok(Some(message)) | Err(Setback::Refused(message)) => session.stage.view().message = message,
            Err(Setback::Broken(trouble)) => return Err(session.failure(trouble)),
        }
        news = match typed.try_recv().map(|line| line.parse()) {
            Ok(Ok(Command::Quit)) | Err(mpsc::TryRecvError::Disconnected) => return Ok(()),
            Ok(Ok(command)) => session.obey(command).map(|news| Some(news.unwrap_or_default())),
            Ok(Err(problem)) => Err(Setback::Refused(problem)),
            Err(mpsc::TryRecvError::Empty) => {
                let start = Instant::now();
                let news = session.run(FRAME.as_secs_f64());
                // Even flat out, a machine that waits for the player has no reason to hurry.
                if !session.is_thinking() {
                    thread::sleep(FRAME.saturating_sub(start.elapsed()));
                }
                news
            }
        };
    }
}

/// Draws the stage and edits the line, until the player leaves or `is_over`.
fn converse(stage: &Stage, lines: &mpsc::Sender<String>, is_over: impl Fn() -> bool) -> io::Result<()> {
    let is_signalled = Arc::new(AtomicBool::new(false));
    for &signal in ENDING_SIGNALS {
        signal_hook::flag::register(signal, is_signalled.clone())?;
    }
    let mut screen = Screen::open()?;
    let mut line = String::new();
    while !is_over() && !is_signalled.load(Ordering::Relaxed) {
        let (width, height) = terminal::size()?;
        let rows = layout::window(&stage.view(), &line, width.into(), height.into());
        screen.draw(rows)?;
        if !event::poll(FRAME * 2)? {
            continue;
        }
        match event::read()? {
            Event::Key(KeyEvent { code, modifiers, kind, .. }) if kind != KeyEventKind::Release => {
                match (code, modifiers.contains(KeyModifiers::CONTROL)) {
                    (KeyCode::Char('c' | 'd'), true) => break,
                    (KeyCode::Char('u'), true) | (KeyCode::Esc, _) => line.clear(),
                    (KeyCode::Char('h'), true) | (KeyCode::Backspace, _) => drop(line.pop()),
                    (KeyCode::Char('j'), true) | (KeyCode::Enter, _) if !line.trim().is_empty() => {
                        // A machine that has stopped takes no more lines, and `is_over` will say so.
                        let _ = lines.send(std::mem::take(&mut line));
                    }
                    (KeyCode::Char(character), false) => line.push(character),
                    _ => {}
                }
            }
            Event::Resize(..) => screen.shown.clear(),
            _ => {}
        }
    }
    Ok(())
}

#[cfg(unix)]
const ENDING_SIGNALS: &[i32] = {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    &[SIGHUP, SIGINT, SIGQUIT, SIGTERM]
};
#[cfg(not(unix))]
const ENDING_SIGNALS: &[i32] = signal_hook::consts::TERM_SIGNALS;

/// The terminal in raw mode, on its second screen. Dropping it restores both, and so does a panic.
struct Screen {
    shown: Vec<Row>,
}

impl Screen {
    fn open() -> io::Result<Self> {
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

    /// Writes the rows that have changed, and leaves the cursor at the end of the last.
    fn draw(&mut self, rows: Vec<Row>) -> io::Result<()> {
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
