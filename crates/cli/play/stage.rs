//! Operators run their machine for seconds on end, and know nothing of an audience. [`Staged`] is a
//! machine that, as they do so, keeps real time and shows itself on a [`Stage`].

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ply8_chess::Game;
use ply8_machine::{Cell, Fault, InputError, Lamp, Machine, Picture, Processor, Stop, Tone};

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
    pub fn new(title: &str, is_paced: bool) -> Self {
        Self(Arc::new(Mutex::new(View {
            title: title.to_owned(),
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

    pub fn look_at(&mut self, machine: &dyn Machine) {
        (self.scene, self.seconds) = (Scene::of(machine, &self.printed), machine.seconds());
    }
}

pub struct Staged {
    machine: Box<dyn Machine>,
    stage: Stage,
    /// What the operator has yet to read of the console.
    printed: Vec<u8>,
    /// When the real machine would have got as far as this one.
    due: Instant,
    shown_at: Instant,
}

impl Staged {
    pub fn new(machine: Box<dyn Machine>, stage: Stage) -> Self {
        let now = Instant::now();
        Self { machine, stage, printed: Vec::new(), due: now, shown_at: now }
    }

    fn follow(&mut self, seconds: f64) {
        let printed = self.machine.take_printed();
        let mut view = self.stage.view();
        if !printed.is_empty() {
            view.print(&printed);
            self.printed.extend(printed);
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

impl Machine for Staged {
    fn run_until(&mut self, cycle: u64) -> Result<Stop, Fault> {
        let frame_cycles = (FRAME.as_secs_f64() * f64::from(self.clock_hz())) as u64;
        let mut stop = Stop::Elapsed;
        while stop == Stop::Elapsed && self.processor().cycles() < cycle {
            let start = self.seconds();
            stop = self.machine.run_until(cycle.min(self.processor().cycles() + frame_cycles))?;
            self.follow(self.seconds() - start);
        }
        Ok(stop)
    }

    fn take_printed(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.printed)
    }

    fn processor(&self) -> &dyn Processor {
        self.machine.processor()
    }

    fn processor_mut(&mut self) -> &mut dyn Processor {
        self.machine.processor_mut()
    }

    fn clock_hz(&self) -> u32 {
        self.machine.clock_hz()
    }

    fn keys(&self) -> Vec<&'static str> {
        self.machine.keys()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        self.machine.set_key(label, down)
    }

    fn set_square(&mut self, square: u8, down: bool) -> Result<(), InputError> {
        self.machine.set_square(square, down)
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        self.machine.type_text(text)
    }

    fn is_typing(&self) -> bool {
        self.machine.is_typing()
    }

    fn lamps(&self) -> Vec<Lamp> {
        self.machine.lamps()
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        self.machine.screen_text()
    }

    fn screen_cells(&self) -> Option<Vec<Vec<Cell>>> {
        self.machine.screen_cells()
    }

    fn picture(&self) -> Option<Picture> {
        self.machine.picture()
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        self.machine.take_tones()
    }

    fn power_off(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        self.machine.power_off()
    }
}
