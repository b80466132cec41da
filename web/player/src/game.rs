//! Keeps a game to the page's time.
//!
//! A command runs the machine ahead at once. The page then follows through the recorded frames, and is told what came
//! of it when it has caught up.

use std::collections::VecDeque;

use ply8_drive::session::{Answer, Detail, FRAME_SECONDS, Frame, Session, SessionError};

use crate::commands::{Command, Saved};
use crate::sight::Watcher;
use crate::state::State;
use crate::{Stop, Time, Update};

/// A machine that is further ahead than this is busy with a command, and not just between two frames.
const BUSY_SECONDS: f64 = 1.0;
/// A key that is held repeats faster than the machine takes it, and must not pile up.
const MOST_COMMANDS: usize = 40;

pub struct Play {
    session: Session,
    /// The moment that the page shows.
    seconds: f64,
    commands: VecDeque<Command>,
    answer: Answer,
    /// For when the page has caught up.
    notices: Vec<String>,
    watcher: Watcher,
    told: Option<State>,
}

impl Play {
    pub fn start(mut session: Session, saved: Option<Saved>) -> Result<Play, String> {
        session.start().map_err(SessionError::into_cause)?;
        saved.map_or(Ok(()), |saved| saved.restore(&mut session)).map_err(SessionError::into_cause)?;
        session.take_tones();
        Ok(Play {
            seconds: session.seconds(),
            session,
            commands: VecDeque::new(),
            answer: Answer::None,
            notices: Vec::new(),
            watcher: Watcher::default(),
            told: None,
        })
    }

    pub fn keys(&mut self) -> Vec<&'static str> {
        self.session.keys()
    }

    pub fn tick(&mut self, time: Time, commands: Vec<Command>) -> Update {
        self.commands.extend(commands);
        self.commands.truncate(MOST_COMMANDS);
        let mut update = Update::default();
        let ran = match time.flat_out {
            Some(seconds) => self.hurry(seconds, time.elapsed, &mut update),
            None => self.keep_pace(time.elapsed, &mut update),
        };
        update.stop = ran.err().map(|cause| Stop { cause, is_fault: true });
        update.seconds = self.seconds;
        update.hear(self.session.take_tones());
        update
    }

    /// Even flat out, a machine that waits for the player has no reason to hurry.
    fn hurry(&mut self, seconds: f64, elapsed: f64, update: &mut Update) -> Result<(), String> {
        self.session.set_recording(None);
        self.step(if self.session.is_thinking() { seconds } else { elapsed })?;
        update.is_hurrying = self.session.is_thinking() || !self.commands.is_empty();
        self.skip_to_now(update);
        Ok(())
    }

    fn keep_pace(&mut self, elapsed: f64, update: &mut Update) -> Result<(), String> {
        if !self.session.is_recording() {
            self.skip_to_now(update);
            self.session.set_recording(Some(Detail::Pictures));
        }
        let due = self.seconds + elapsed;
        let mut has_told = false;
        while self.session.seconds() <= due {
            if !std::mem::replace(&mut has_told, true) || !self.commands.is_empty() {
                self.tell(update);
            }
            // The player's own man should not lag behind the hand.
            let is_move = matches!(self.commands.front(), Some(Command::Move { .. }));
            self.step(FRAME_SECONDS)?;
            if !self.session.is_recording() {
                self.skip_to_now(update);
                return Ok(());
            } else if is_move {
                self.tell(update);
            } else if self.session.seconds() > due + BUSY_SECONDS {
                self.publish(self.told.clone().map(State::busy), update);
            }
        }
        self.seconds = due;
        self.session.frame_at(due).into_iter().for_each(|frame| self.watcher.look(frame, update));
        Ok(())
    }

    /// Obeys a command, or runs the machine for `seconds`.
    fn step(&mut self, seconds: f64) -> Result<(), String> {
        let done = match self.commands.pop_front() {
            None => self.session.advance(seconds).map(drop),
            Some(command) => command.obey(&mut self.session).map(|outcome| {
                self.answer = outcome.answer;
                self.notices.extend(outcome.notice);
            }),
        };
        match done {
            Err(SessionError::Broken(cause)) => return Err(cause),
            Err(SessionError::Refused(cause)) => self.notices.push(cause),
            Ok(()) => {}
        }
        Ok(())
    }

    fn skip_to_now(&mut self, update: &mut Update) {
        if self.session.seconds() > self.seconds + BUSY_SECONDS && !self.session.is_thinking() {
            // Of all the clicks and beeps on the way, the last will do.
            let mut tones = self.session.take_tones();
            update.hear(tones.pop().into_iter().collect());
        }
        self.seconds = self.session.seconds();
        let frame =
            Frame { seconds: self.seconds, scene: self.session.scene(), picture: self.session.picture() };
        self.watcher.look(frame, update);
        self.tell(update);
    }

    fn tell(&mut self, update: &mut Update) {
        update.notices.append(&mut self.notices);
        let area = self.session.board_area().or(self.told.as_ref().and_then(|state| state.board_area));
        self.publish(Some(State::of(&self.session, &self.answer, area)), update);
    }

    fn publish(&mut self, state: Option<State>, update: &mut Update) {
        if state != self.told {
            update.state.clone_from(&state);
            self.told = state;
        }
    }
}
