//! An operator runs its machine for seconds on end. A [`Recorder`] notes what the machine shows meanwhile,
//! so that a shell can show it afterwards at any pace.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ply8_machine::{Controls, Fault, Panel, PanelKind, Picture, Stop};

use super::Scene;

/// The emulated time between two looks at the machine.
pub const FRAME_SECONDS: f64 = 0.02;
/// Pictures are dear to draw, so they are at least this far apart.
const PICTURE_SECONDS: f64 = 0.05;

/// What the machine shows from some moment on.
pub struct Frame {
    pub seconds: f64,
    pub scene: Scene,
    /// Only where pictures are asked for.
    pub picture: Option<Picture>,
}

/// How a shell shows a screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Cells,
    Pictures,
}

pub(super) struct Film {
    detail: Detail,
    next_look: f64,
    /// Those that have not been taken yet.
    pub frames: VecDeque<Frame>,
}

impl Film {
    pub fn new(detail: Detail) -> Self {
        Self { detail, next_look: 0.0, frames: VecDeque::new() }
    }
}

/// `None` while nothing is recorded.
#[derive(Clone, Default)]
pub(super) struct Recording(Arc<Mutex<Option<Film>>>);

impl Recording {
    pub fn film(&self) -> MutexGuard<'_, Option<Film>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Recorder {
    pub machine: Box<dyn Controls>,
    pub kind: PanelKind,
    pub recording: Recording,
}

impl Recorder {
    fn look(&self) {
        let (mut film, seconds) = (self.recording.film(), self.seconds());
        let Some(film) = film.as_mut().filter(|film| seconds >= film.next_look) else { return };
        let picture = (film.detail == Detail::Pictures).then(|| self.panel().picture()).flatten();
        if picture.is_some() {
            film.next_look = seconds + PICTURE_SECONDS;
        }
        let scene = Scene::of(self.kind, self.panel());
        if film.frames.back().is_none_or(|last| last.scene != scene || last.picture != picture) {
            film.frames.push_back(Frame { seconds, scene, picture });
        }
    }
}

impl Controls for Recorder {
    fn panel(&self) -> &dyn Panel {
        self.machine.panel()
    }

    fn panel_mut(&mut self) -> &mut dyn Panel {
        self.machine.panel_mut()
    }

    fn seconds(&self) -> f64 {
        self.machine.seconds()
    }

    /// The steps are the same whether or not anything is recorded, and so is the game.
    fn run_seconds(&mut self, seconds: f64) -> Result<Stop, Fault> {
        let end = self.seconds() + seconds;
        loop {
            let left = end - self.seconds();
            let stop = self.machine.run_seconds(left.min(FRAME_SECONDS))?;
            self.look();
            if stop != Stop::Elapsed || left <= FRAME_SECONDS {
                return Ok(stop);
            }
        }
    }

    fn power_off(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        self.machine.power_off()
    }
}
