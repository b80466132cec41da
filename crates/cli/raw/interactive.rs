//! A machine in the terminal, with each key passed on as it is pressed.

use std::io;
use std::sync::atomic::Ordering;
use std::time::Instant;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::terminal;
use ply8_drive::raw::keys::{Action, Keys};
use ply8_drive::raw::{Ending, RawRun};
use ply8_drive::session::scene::Scene;

use crate::failure::Outcome;
use crate::screen::{self, GREATEST_LAG, Row, Screen, TICK, clock, coloured, cropped, plain};
use crate::terminal::allows_colour;

const STEP_SECONDS: f64 = 0.01;

struct Window<'a> {
    run: &'a mut RawRun,
    title: &'a str,
    /// Whether the arrows and the space bar work a joystick.
    is_joystick: bool,
    /// Keys that are being written out, as for `--keys`.
    line: Option<String>,
    message: String,
    ending: Option<Ending>,
}

pub fn run(run: &mut RawRun, title: &str, is_paced: bool) -> Outcome {
    run.limit = run.limit.or(Some(f64::INFINITY));
    let mut window =
        Window { run, title, is_joystick: false, line: None, message: String::new(), ending: None };
    let outcome = window.converse(is_paced).map_err(screen::failure)?;
    Ok(outcome.map_err(|cause| run.report(cause))?)
}

impl Window<'_> {
    /// Goes on until the user leaves, the time is up or the machine breaks.
    fn converse(&mut self, is_paced: bool) -> io::Result<Result<(), String>> {
        let is_signalled = crate::terminal::ending_signal()?;
        let mut screen = Screen::open()?;
        let (mut last_tick, mut due) = (Instant::now(), 0.0);
        while !is_signalled.load(Ordering::Relaxed) && self.ending != Some(Ending::TimeUp) {
            let elapsed = std::mem::replace(&mut last_tick, Instant::now()).elapsed();
            due = self.run.seconds().min(due) + elapsed.min(GREATEST_LAG).as_secs_f64();
            while self.ending.is_none()
                && (self.run.seconds() < due || !is_paced)
                && last_tick.elapsed() < TICK
            {
                match self.run.advance(STEP_SECONDS) {
                    Ok(ending) => self.ending = ending,
                    Err(cause) => return Ok(Err(cause)),
                }
                self.run.refusal.take().into_iter().for_each(|refusal| self.message = refusal.to_string());
            }
            screen::pass_on_prints(&self.run.transcript, &mut self.message);
            let (width, height) = terminal::size()?;
            screen.draw(self.rows(width.into(), height.into()))?;
            while event::poll(TICK.saturating_sub(last_tick.elapsed()))? {
                match event::read()? {
                    Event::Key(KeyEvent { code, modifiers, kind, .. }) if kind != KeyEventKind::Release => {
                        match (code, modifiers.contains(KeyModifiers::CONTROL)) {
                            (KeyCode::Char('c'), true) => return Ok(Ok(())),
                            (code, is_control) => {
                                self.message = self.obey(code, is_control).err().unwrap_or_default()
                            }
                        }
                    }
                    Event::Resize(..) => screen.forget(),
                    _ => {}
                }
            }
        }
        Ok(Ok(()))
    }

    fn obey(&mut self, code: KeyCode, is_control: bool) -> Result<(), String> {
        match (&mut self.line, code, is_control) {
            (None, KeyCode::Char('k'), true) => self.line = Some(String::new()),
            (None, KeyCode::Char('t'), true) => self.is_joystick ^= true,
            (None, ..) => return self.pass_on(code, is_control),
            (Some(line), KeyCode::Char(character), false) => line.push(character),
            (Some(line), KeyCode::Backspace, _) => drop(line.pop()),
            (Some(_), KeyCode::Enter, _) => return self.pass_on_line(),
            (Some(_), ..) => self.line = None,
        }
        Ok(())
    }

    fn pass_on_line(&mut self) -> Result<(), String> {
        let keys = self.line.take().unwrap_or_default().parse()?;
        self.run.queue(keys)
    }

    fn pass_on(&mut self, code: KeyCode, is_control: bool) -> Result<(), String> {
        let name = match code {
            KeyCode::Char(letter) if is_control => char::from(letter as u8 & 0x1f).into(),
            KeyCode::Char(character) => character.into(),
            KeyCode::Up | KeyCode::Down | KeyCode::Left | KeyCode::Right => format!("Arrow{code:?}"),
            KeyCode::F(number) => format!("F{number}"),
            KeyCode::Esc => "Escape".to_owned(),
            other => format!("{other:?}"),
        };
        let Some(action) = Action::of_host_key(&name, &self.run.panel().keys(), self.is_joystick) else {
            return Ok(());
        };
        // A key that the terminal repeats must not pile up.
        if matches!(action, Action::Press { .. }) && !matches!(code, KeyCode::Char(_)) && self.run.is_typing()
        {
            return Ok(());
        }
        self.run.queue(Keys(vec![action]))
    }

    fn rows(&self, width: usize, height: usize) -> Vec<Row> {
        let mut rows = match self.run.scene() {
            Scene::Screen { cells, .. } if allows_colour() => coloured(&cells),
            Scene::Paper(lines) => lines.iter().map(|line| plain(line)).collect(),
            _ => self.run.screen().iter().map(|line| plain(line)).collect(),
        };
        let state = match self.ending {
            Some(ending) => ending.to_string(),
            None if self.message.is_empty() => {
                format!(
                    "Ctrl-K keys by name, Ctrl-T {}",
                    if self.is_joystick { "keyboard" } else { "joystick" }
                )
            }
            None => self.message.clone(),
        };
        rows.push(plain(&match &self.line {
            Some(line) => format!("{{LABEL}} or text> {line}"),
            None => format!("{} {}  Ctrl-C quit, {state}", self.title, clock(self.run.seconds())),
        }));
        cropped(rows, width, height)
    }
}
