//! A machine's panel side: what a person can do to it, see and hear.

use thiserror::Error;

use crate::{Disk, Fault, Motor, Stop, Table, sound};

/// A running machine, with no way to its CPU or memory.
pub trait Controls: Send {
    fn panel(&self) -> &dyn Panel;

    fn panel_mut(&mut self) -> &mut dyn Panel;

    /// Emulated time since power-on.
    fn seconds(&self) -> f64;

    /// Lets time pass, until something stops the machine.
    fn run_seconds(&mut self, seconds: f64) -> Result<Stop, Fault>;

    /// Cuts the power, and returns what a battery keeps.
    fn power_off(&mut self) -> Result<Option<Vec<u8>>, Fault>;
}

/// Keys, sensors, lamps, screen, sound and drive at one moment. The provided methods describe a machine that
/// lacks the part in question.
pub trait Panel {
    /// The label of every key.
    fn keys(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Holds a key down, or lets it go.
    fn set_key(&mut self, label: &str, _down: bool) -> Result<(), InputError> {
        Err(InputError::NoSuchKey(label.to_owned()))
    }

    /// Holds a square down, or lets it go. Squares count from a1 = 0 by b1 = 1 to h8 = 63.
    fn set_square(&mut self, _square: u8, _down: bool) -> Result<(), InputError> {
        Err(InputError::NoSquares)
    }

    /// Queues text, which is typed at a person's pace as the machine runs. `\n` is Return.
    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        text.chars().next().map_or(Ok(()), |first| Err(InputError::NoSuchCharacter(first)))
    }

    /// Whether queued text has yet to reach the program.
    fn is_typing(&self) -> bool {
        false
    }

    /// How often a program at a terminal has asked for a key when there was none.
    fn vain_key_requests(&self) -> u64 {
        0
    }

    /// Every lamp, as it has looked for the last moments.
    fn lamps(&self) -> Vec<Lamp> {
        Vec::new()
    }

    /// All that a terminal has printed since power-on.
    fn printed(&self) -> &[u8] {
        &[]
    }

    /// The rows of a screen, as text.
    fn screen_text(&self) -> Option<Vec<String>> {
        None
    }

    /// The same in colour.
    fn screen_cells(&self) -> Option<Vec<Vec<Cell>>> {
        let cell = |character| Cell { character, ink: [0xE8; 3], paper: [0; 3] };
        Some(self.screen_text()?.iter().map(|row| row.chars().map(cell).collect()).collect())
    }

    fn picture(&self) -> Option<Picture> {
        None
    }

    /// The tones that have ended since the last call.
    fn take_tones(&mut self) -> Vec<Tone> {
        Vec::new()
    }

    /// The tone that has yet to end, as far as it has come.
    fn present_tone(&self) -> Option<Tone> {
        None
    }

    /// All that was heard in the `seconds` since power-on, at [`sound::SAMPLE_RATE`]. It takes the tones.
    fn take_sound(&mut self, seconds: f64) -> Vec<i16> {
        let mut tones = self.take_tones();
        tones.extend(self.present_tone());
        sound::of_tones(&tones, seconds)
    }

    /// What is in the drive that the program can save to.
    fn disk(&self) -> Option<&Disk> {
        None
    }

    /// Changes the disk in that drive.
    fn insert_disk(&mut self, _disk: Disk) -> Result<(), InputError> {
        Err(InputError::NoDrive)
    }

    /// A robot's men and arm.
    fn table(&self) -> Option<Table> {
        None
    }

    /// Puts a man on a place of that table by hand, or takes one away.
    fn set_man(&mut self, _place: usize, _man: Option<char>) -> Result<(), InputError> {
        Err(InputError::NoArm)
    }

    /// Holds one motor fast, and frees the others.
    fn jam(&mut self, _motor: Option<Motor>) -> Result<(), InputError> {
        Err(InputError::NoArm)
    }
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum InputError {
    #[error("this machine has no key `{0}`")]
    NoSuchKey(String),
    #[error("this machine cannot type {0:?}")]
    NoSuchCharacter(char),
    #[error("this machine has no squares to press")]
    NoSquares,
    #[error("there is no square {0}: they count from 0 to 63")]
    NoSuchSquare(u8),
    #[error("this machine has no drive to save to")]
    NoDrive,
    #[error("this machine has no arm")]
    NoArm,
    #[error("there is no such place on the table")]
    NoSuchPlace,
}

/// An LED or an indicator of a display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lamp {
    /// `a` to `h`, `1` to `8`, or the word printed beside it, such as `White` or `Set Up`.
    pub name: &'static str,
    pub light: Light,
}

/// Multiplexing is too fast to see, so a lamp that is driven in turn with others is `On`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Light {
    Off,
    On,
    Blinking,
}

/// A place on a screen, as a terminal with colours can show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub character: char,
    pub ink: [u8; 3],
    pub paper: [u8; 3],
}

impl Cell {
    pub(crate) fn text(rows: &[Vec<Self>]) -> Vec<String> {
        rows.iter().map(|row| row.iter().map(|cell| cell.character).collect()).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// Red, green and blue, row by row from the top left.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Asks `pixel` for the colour at each `x` and `y`.
    pub fn draw(width: usize, height: usize, pixel: impl Fn(usize, usize) -> [u8; 3]) -> Self {
        Self { width, height, pixels: (0..width * height).map(|at| pixel(at % width, at / width)).collect() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tone {
    /// Seconds since power-on.
    pub start: f64,
    pub seconds: f64,
    pub hertz: f64,
}

impl Tone {
    /// From one count of a clock to another.
    pub(crate) fn between(cycles: [u64; 2], clock_hz: u32, hertz: f64) -> Self {
        let [start, end] = cycles.map(|cycle| cycle as f64 / f64::from(clock_hz));
        Self { start, seconds: end - start, hertz }
    }
}
