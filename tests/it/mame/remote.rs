//! A machine in MAME, from outside.

use ply8_machine::{Channel, Fault, InputError, Lamp, Machine, Picture, Processor, Stop};

use super::Mame;

const MICROSECONDS: u32 = 1_000_000;
/// A typed key is held this long, and the typist rests as long.
const STROKE_SECONDS: f64 = 0.08;

/// Where MAME has one machine's keys and display.
pub trait Panel: Send {
    /// The input port and mask of a key, by its label or by the character that it types.
    fn key(&self, label: &str) -> Option<(String, u32)>;

    fn set_square(&mut self, _mame: &Mame, _square: u8, _down: bool) -> Result<(), InputError> {
        Err(InputError::NoSquares)
    }

    fn lamps(&self, _mame: &Mame) -> Vec<Lamp> {
        Vec::new()
    }

    fn screen_text(&self, _mame: &Mame) -> Option<Vec<String>> {
        None
    }

    /// In the size and place of the bundled machine's.
    fn picture(&self, _mame: &Mame) -> Option<Picture> {
        None
    }
}

pub struct Remote<P> {
    mame: Mame,
    panel: P,
    clock: Clock,
}

/// Of the processor, only time can be seen from outside.
struct Clock {
    seconds: f64,
}

impl<P: Panel> Remote<P> {
    pub fn new(mame: Mame, panel: P) -> Self {
        Self { clock: Clock { seconds: mame.run_seconds(0.0) }, mame, panel }
    }
}

impl<P: Panel> Machine for Remote<P> {
    fn processor(&self) -> &dyn Processor {
        &self.clock
    }

    fn processor_mut(&mut self) -> &mut dyn Processor {
        &mut self.clock
    }

    fn clock_hz(&self) -> u32 {
        MICROSECONDS
    }

    fn run_until(&mut self, cycle: u64) -> Result<Stop, Fault> {
        self.clock.seconds =
            self.mame.run_seconds(cycle as f64 / f64::from(MICROSECONDS) - self.clock.seconds);
        Ok(Stop::Elapsed)
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        let (port, mask) = self.panel.key(label).ok_or_else(|| InputError::NoSuchKey(label.to_owned()))?;
        self.mame.set_input(&port, mask, down);
        Ok(())
    }

    fn set_square(&mut self, square: u8, down: bool) -> Result<(), InputError> {
        self.panel.set_square(&self.mame, square, down)
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        for character in text.to_uppercase().chars() {
            for down in [true, false] {
                self.set_key(&character.to_string(), down)?;
                self.clock.seconds = self.mame.run_seconds(STROKE_SECONDS);
            }
        }
        Ok(())
    }

    fn lamps(&self) -> Vec<Lamp> {
        self.panel.lamps(&self.mame)
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        self.panel.screen_text(&self.mame)
    }

    fn picture(&self) -> Option<Picture> {
        self.panel.picture(&self.mame)
    }
}

impl Processor for Clock {
    fn cycles(&self) -> u64 {
        (self.seconds * f64::from(MICROSECONDS)) as u64
    }

    fn pc(&self) -> u16 {
        unreachable!("an operator looks at the display alone")
    }

    fn stack_pointer(&self) -> Option<u16> {
        None
    }

    fn peek(&self, _address: u16) -> u8 {
        unreachable!("an operator looks at the display alone")
    }

    fn set_breakpoint(&mut self, _address: u16, _set: bool) {
        unreachable!("an operator uses the keys alone")
    }

    fn channel(&mut self) -> Option<&mut Channel> {
        None
    }
}
