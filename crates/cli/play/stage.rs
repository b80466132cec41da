//! Operators run their machine for seconds on end, and know nothing of an audience. [`Staged`] is a
//! machine that, as they do so, keeps real time and shows itself on a [`Stage`].

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ply8_chess::Game;
use ply8_machine::{Controls, Fault, Panel, PanelKind, Stop};

use super::scene::{PAPER_LINES, Scene};

/// How often the scene is renewed, and the longest stretch that is run without a look at the clock.
pub const FRAME: Duration = Duration::from_millis(20);
/// A host that has fallen further behind than this does not try to catch up.
const GREATEST_LAG: Duration = Duration::from_millis(250);

/// What the session and the terminal's thread share.
#[derive(Clone)]
pub struct Stage(Arc<Mutex<View>>);

pub struct View {
    pub title: String,
    kind: PanelKind,
    pub scene: Scene,
    /// What a console has printed lately.
    pub printed: String,
    pub game: Game,
    pub seconds: f64,
    pub is_paced: bool,
    pub is_thinking: bool,
    pub shows_help: bool,
    pub message: String,
}

impl Stage {
    pub fn new(title: &str, kind: PanelKind, is_paced: bool) -> Self {
        Self(Arc::new(Mutex::new(View {
            title: title.to_owned(),
            kind,
            scene: Scene::Paper(Vec::new()),
            printed: String::new(),
            game: Game::default(),
            seconds: 0.0,
            is_paced,
            is_thinking: false,
            shows_help: false,
            message: String::new(),
        })))
    }

    pub fn view(&self) -> MutexGuard<'_, View> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl View {
    /// Acts as a plain terminal: it knows the line feed and the backspace.
    fn print(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match byte {
                8 if !self.printed.ends_with('\n') => drop(self.printed.pop()),
                b'\n' | b' '..=b'~' => self.printed.push(byte.into()),
                _ => {}
            }
        }
        if let Some((end, _)) = self.printed.rmatch_indices('\n').nth(PAPER_LINES - 1) {
            self.printed.drain(..=end);
        }
    }

    pub fn look_at(&mut self, machine: &dyn Controls) {
        (self.scene, self.seconds) =
            (Scene::of(self.kind, machine.panel(), &self.printed), machine.seconds());
    }
}

pub struct Staged {
    machine: Box<dyn Controls>,
    stage: Stage,
    /// How much of what the console has printed is on the stage.
    bytes_shown: usize,
    /// When the real machine would have got as far as this one.
    due: Instant,
    shown_at: Instant,
}

impl Staged {
    pub fn new(machine: Box<dyn Controls>, stage: Stage) -> Self {
        let now = Instant::now();
        Self { machine, stage, bytes_shown: 0, due: now, shown_at: now }
    }

    fn follow(&mut self, seconds: f64) {
        let printed = &self.machine.panel().printed()[self.bytes_shown..];
        let mut view = self.stage.view();
        if !printed.is_empty() {
            view.print(printed);
            self.bytes_shown += printed.len();
        }
        let now = Instant::now();
        if now >= self.shown_at + FRAME {
            view.look_at(&*self.machine);
            self.shown_at = now;
        }
        let keeps_pace = view.is_paced && now < self.due + GREATEST_LAG;
        drop(view);
        self.due = if keeps_pace { self.due + Duration::from_secs_f64(seconds) } else { now };
        std::thread::sleep(self.due.saturating_duration_since(now));
    }
}

impl Controls for Staged {
    fn panel(&self) -> &dyn Panel {
        self.machine.panel()
    }

    fn panel_mut(&mut self) -> &mut dyn Panel {
        self.machine.panel_mut()
    }

    fn seconds(&self) -> f64 {
        self.machine.seconds()
    }

    fn run_seconds(&mut self, seconds: f64) -> Result<Stop, Fault> {
        let end = self.seconds() + seconds;
        loop {
            let start = self.seconds();
            let stop = self.machine.run_seconds((end - start).min(FRAME.as_secs_f64()))?;
            self.follow(self.seconds() - start);
            if stop != Stop::Elapsed || end - start <= FRAME.as_secs_f64() {
                return Ok(stop);
            }
        }
    }

    fn power_off(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        self.machine.power_off()
    }
}
