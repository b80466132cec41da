//! A machine in MAME, from outside.

use ply8_machine::{Controls, Fault, InputError, Lamp, Panel, Picture, Stop, Table};

use super::Mame;

/// A typed key is held this long, and the typist rests as long.
const STROKE_SECONDS: f64 = 0.08;

/// Where MAME has one machine's keys and display.
pub trait Driver: Send {
    /// The input port and mask of a key, by its label or by the character that it types.
    fn key(&self, label: &str) -> Option<(String, u32)>;

    fn set_key(&self, mame: &Mame, label: &str, down: bool) -> Result<(), InputError> {
        let (port, mask) = self.key(label).ok_or_else(|| InputError::NoSuchKey(label.to_owned()))?;
        mame.set_input(&port, mask, down);
        Ok(())
    }

    fn set_square(&mut self, _mame: &Mame, _square: u8, _down: bool) -> Result<(), InputError> {
        Err(InputError::NoSquares)
    }

    fn lamps(&self, _mame: &Mame) -> Vec<Lamp> {
        Vec::new()
    }

    fn screen_text(&self, _mame: &Mame) -> Option<Vec<String>> {
        None
    }

    fn table(&self, _mame: &Mame) -> Option<Table> {
        None
    }

    fn set_man(&mut self, _mame: &Mame, _place: usize, _man: Option<char>) -> Result<(), InputError> {
        Err(InputError::NoArm)
    }

    /// In the size and place of the bundled machine's.
    fn picture(&self, _mame: &Mame) -> Option<Picture> {
        None
    }
}

pub struct Remote<D> {
    mame: Mame,
    driver: D,
    seconds: f64,
}

impl<D: Driver> Remote<D> {
    pub fn new(mame: Mame, driver: D) -> Self {
        Self { seconds: mame.run_seconds(0.0), mame, driver }
    }
}

impl<D: Driver> Controls for Remote<D> {
    fn panel(&self) -> &dyn Panel {
        self
    }

    fn panel_mut(&mut self) -> &mut dyn Panel {
        self
    }

    fn seconds(&self) -> f64 {
        self.seconds
    }

    fn run_seconds(&mut self, seconds: f64) -> Result<Stop, Fault> {
        self.seconds = self.mame.run_seconds(seconds);
        Ok(Stop::Elapsed)
    }

    fn power_off(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(None)
    }
}

impl<D: Driver> Panel for Remote<D> {
    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        self.driver.set_key(&self.mame, label, down)
    }

    fn set_square(&mut self, square: u8, down: bool) -> Result<(), InputError> {
        self.driver.set_square(&self.mame, square, down)
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        for character in text.to_uppercase().chars() {
            for down in [true, false] {
                self.set_key(&character.to_string(), down)?;
                self.seconds = self.mame.run_seconds(STROKE_SECONDS);
            }
        }
        Ok(())
    }

    fn lamps(&self) -> Vec<Lamp> {
        self.driver.lamps(&self.mame)
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        self.driver.screen_text(&self.mame)
    }

    fn table(&self) -> Option<Table> {
        self.driver.table(&self.mame)
    }

    fn set_man(&mut self, place: usize, man: Option<char>) -> Result<(), InputError> {
        self.driver.set_man(&self.mame, place, man)
    }

    fn picture(&self) -> Option<Picture> {
        self.driver.picture(&self.mame)
    }
}
