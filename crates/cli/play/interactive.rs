//! Play in a terminal.

use std::io;
use std::sync::atomic::Ordering;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::terminal;

use super::Play;
use super::layout;
use super::playback::Playback;
use crate::failure::Outcome;
use crate::screen::{self, Screen};

pub fn run(play: &mut Play) -> Outcome {
    let mut playback = Playback::start(play)?;
    converse(&mut playback).map_err(screen::failure)?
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
