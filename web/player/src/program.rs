//! A program without an engine: keys go in as they are, and no game is followed.

use ply8_chess::Square;
use ply8_drive::raw::RawRun;
use ply8_drive::raw::keys::{Action, Keys};
use ply8_drive::session::Frame;

use crate::commands::Command;
use crate::sight::Watcher;
use crate::{Stop, Time, Update};

pub struct Program {
    run: RawRun,
    watcher: Watcher,
}

impl Program {
    pub fn new(mut run: RawRun) -> Program {
        run.limit = Some(f64::MAX);
        Program { run, watcher: Watcher::default() }
    }

    pub fn tick(&mut self, time: Time, commands: Vec<Command>) -> Update {
        let mut update = Update { is_hurrying: time.flat_out.is_some(), ..Update::default() };
        let labels = self.run.panel().keys();
        let actions = commands.into_iter().filter_map(|command| match command {
            Command::Key { key, .. } => key.action(&labels),
            Command::Touch { square } => Some(Action::press(&Square::try_index(square)?.to_string())),
            _ => None,
        });
        let actions: Vec<_> = actions.collect();
        if !actions.is_empty() {
            update.notices.extend(self.run.queue(Keys(actions)).err());
        }
        update.stop = match self.run.advance(time.flat_out.unwrap_or(time.elapsed)) {
            Ok(ending) => ending.map(|ending| Stop { cause: ending.to_string(), is_fault: false }),
            Err(cause) => Some(Stop { cause, is_fault: true }),
        };
        update.notices.extend(self.run.refusal.take().map(|refusal| refusal.to_string()));
        update.seconds = self.run.seconds();
        update.hear(self.run.take_tones());
        let frame =
            Frame { seconds: update.seconds, scene: self.run.scene(), picture: self.run.panel().picture() };
        self.watcher.look(frame, &mut update);
        update
    }
}
