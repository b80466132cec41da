//! Keeps a session to real time.
//!
//! A command runs the machine ahead at once. The view then follows through the recorded frames, and only when it
//! has caught up is the command's result shown and the next line taken.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use ply8_drive::session::{Detail, FRAME_SECONDS, SessionError};

use super::command::Command;
use super::layout::View;
use super::{Message, Play};
use crate::failure::{Failure, Outcome};
use crate::screen::{self, GREATEST_LAG, TICK};

const KEYS_AHEAD: usize = 8;

pub struct Playback<'a> {
    play: &'a mut Play,
    pub view: View,
    /// Lines that have yet to be obeyed.
    pub typed: VecDeque<String>,
    /// To be shown once the view has caught up.
    message: Option<String>,
    /// When a `wait` is over, in the machine's time.
    waits_until: f64,
    last_tick: Instant,
}

impl<'a> Playback<'a> {
    pub fn start(play: &'a mut Play) -> Outcome<Self> {
        let view = View {
            title: play.title.clone(),
            scene: play.session.scene(),
            game: play.session.game().clone(),
            seconds: 0.0,
            is_paced: play.is_paced,
            is_thinking: false,
            is_turned: false,
            shows_help: false,
            message: String::new(),
            printed: String::new(),
        };
        let resumes = play.resumed.is_some();
        play.session.set_recording((play.is_paced && !resumes).then_some(Detail::Cells));
        let started = play.start().map(|message| match message {
            Message::None => Message::Result("Type a move, or `help`.".to_owned()),
            told => told,
        });
        let (typed, last_tick) = (VecDeque::new(), Instant::now());
        let mut playback = Self { play, view, typed, message: None, waits_until: 0.0, last_tick };
        playback.note(started)?;
        if resumes {
            playback.skip_to_now();
        }
        Ok(playback)
    }

    /// Brings the view up to now. Gives how long to pause, or `None` after `quit`.
    pub fn tick(&mut self) -> Outcome<Option<Duration>> {
        let elapsed = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed();
        let due = self.view.seconds + elapsed.min(GREATEST_LAG).as_secs_f64();
        while (self.is_hurrying() || self.play.session.seconds() <= due) && self.last_tick.elapsed() < TICK {
            self.show_results();
            if !self.step()? {
                return Ok(None);
            }
        }
        let session = &mut self.play.session;
        if self.play.is_paced {
            self.view.seconds = due.min(session.seconds());
            session.frame_at(due).into_iter().for_each(|frame| self.view.scene = frame.scene);
        } else {
            (self.view.seconds, self.view.scene) = (session.seconds(), session.scene());
            self.show_results();
        }
        Ok(Some(if self.is_hurrying() {
            Duration::ZERO
        } else {
            TICK.saturating_sub(self.last_tick.elapsed())
        }))
    }

    /// A key that is held repeats faster than the machine takes it, and must not pile up.
    pub fn press(&mut self, cursor_key: &str) {
        if self.typed.len() < KEYS_AHEAD {
            self.typed.push_back(format!("cursor {cursor_key}"));
        }
    }

    /// Even flat out, a machine that waits for the player has no reason to hurry.
    fn is_hurrying(&mut self) -> bool {
        !self.play.is_paced
            && (self.play.session.is_thinking() || self.is_waiting() || !self.typed.is_empty())
    }

    fn is_waiting(&mut self) -> bool {
        self.play.session.seconds() < self.waits_until
    }

    /// Obeys a line, or runs the machine for a frame. False after `quit`.
    fn step(&mut self) -> Outcome<bool> {
        let line = if self.is_waiting() { None } else { self.typed.pop_front() };
        if let Some(line) = &line {
            self.message = Some(String::new());
            self.view.shows_help = matches!(line.parse(), Ok(Command::Help));
        }
        let result = match line.map(|line| line.parse()) {
            None => self.play.advance(FRAME_SECONDS),
            Some(Ok(Command::Quit)) => return Ok(false),
            Some(Ok(Command::Wait(seconds))) => {
                self.waits_until = self.play.session.seconds() + seconds;
                Ok(Message::None)
            }
            Some(Ok(command @ Command::Load(_))) => {
                self.play.session.set_recording(None);
                let loaded = self.play.obey(command);
                self.skip_to_now();
                loaded
            }
            Some(Ok(command)) => self.play.obey(command),
            Some(Err(problem)) => Err(SessionError::Refused(problem)),
        };
        if self.view.is_paced != self.play.is_paced {
            self.view.is_paced = self.play.is_paced;
            self.play.session.set_recording(self.play.is_paced.then_some(Detail::Cells));
        }
        self.note(result).map(|()| true)
    }

    /// Nobody wants to watch a whole game being entered.
    fn skip_to_now(&mut self) {
        let session = &mut self.play.session;
        (self.view.seconds, self.view.scene) = (session.seconds(), session.scene());
        session.set_recording(self.play.is_paced.then_some(Detail::Cells));
    }

    fn note(&mut self, result: Result<Message, SessionError>) -> Outcome {
        screen::pass_on_prints(&self.play.session.transcript, &mut self.view.printed);
        match result {
            Ok(Message::None) => {}
            Ok(Message::Result(text) | Message::Warning(text)) | Err(SessionError::Refused(text)) => {
                (self.message, self.waits_until) = (Some(text), 0.0)
            }
            Err(SessionError::Broken(cause)) => return Err(Failure::input(cause)),
        }
        Ok(())
    }

    fn show_results(&mut self) {
        if let Some(message) = self.message.take() {
            self.view.message = message;
        }
        let session = &self.play.session;
        if self.view.game != *session.game() {
            self.view.game = session.game().clone();
        }
        (self.view.is_thinking, self.view.is_turned) = (session.is_thinking(), session.is_turned());
    }
}
