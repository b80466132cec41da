//! The Intel 8245, the video chip of a PAL Videopac.
//!
//! It has no frame buffer, and programs rewrite its registers as the beam goes down. So a frame is kept
//! as *bands*: runs of lines, each with the registers that held for it. Pixels are only made from the
//! bands when someone looks. A write takes effect with the next line.

use std::ops::Range;

use super::objects::{CONTROL, GRID_ON, OBJECTS_ON, Registers};
use crate::FaultKind;

/// Time is in chip clocks.
pub const CLOCK_HZ: u32 = 3_546_895;
pub const CLOCKS_PER_LINE: u64 = 228;
const LINES_PER_FRAME: u64 = 313;
const CLOCKS_PER_FRAME: u64 = CLOCKS_PER_LINE * LINES_PER_FRAME;
const HORIZONTAL_BLANK: u64 = 183;
pub const VISIBLE_LINES: usize = 243;
/// Vertical blank begins at the end of the last visible line.
const VERTICAL_BLANK: u64 = (VISIBLE_LINES as u64 - 1) * CLOCKS_PER_LINE + HORIZONTAL_BLANK;

const STATUS: u8 = 0xA1;
const BEAM_Y: u8 = 0xA4;
const BEAM_X: u8 = 0xA5;
const STATUS_VERTICAL_BLANK: u8 = 0x08;

pub struct Band {
    pub lines: Range<usize>,
    pub registers: Registers,
}

pub struct Video {
    pub registers: Registers,
    now: u64,
    frame_start: u64,
    /// The bands of the frame that is being drawn, up to the last write.
    drawing: Vec<Band>,
    /// The last whole frame.
    shown: Vec<Band>,
    blanking: bool,
    /// Whether /INT is low.
    pub interrupt: bool,
    /// Power-on noise is no fault of the program's, so pictures are checked from its first write on.
    programmed: bool,
}

impl Video {
    pub fn new(noise: &mut fastrand::Rng) -> Self {
        Self {
            registers: Registers(std::array::from_fn(|_| noise.u8(..))),
            now: 0,
            frame_start: 0,
            drawing: Vec::new(),
            shown: Vec::new(),
            blanking: false,
            interrupt: false,
            programmed: false,
        }
    }

    pub fn now(&self) -> u64 {
        self.now
    }

    pub fn frame(&self) -> &[Band] {
        &self.shown
    }

    /// Moves the beam on by less than a line.
    pub fn advance(&mut self, clocks: u64) -> Result<(), FaultKind> {
        self.now += clocks;
        if self.blanking {
            if self.beam() >= CLOCKS_PER_FRAME {
                self.frame_start += CLOCKS_PER_FRAME;
                self.blanking = false;
            }
        } else if self.beam() >= VERTICAL_BLANK {
            self.end_band()?;
            std::mem::swap(&mut self.drawing, &mut self.shown);
            self.drawing.clear();
            (self.blanking, self.interrupt) = (true, true);
        }
        Ok(())
    }

    /// Pin T1 of the 8048: either blank. The first line has no falling edge.
    pub fn is_blank(&self) -> bool {
        self.blanking || self.line() == 0 || self.beam() % CLOCKS_PER_LINE >= HORIZONTAL_BLANK
    }

    pub fn read(&mut self, address: u8) -> u8 {
        match mirrored(address) {
            STATUS if std::mem::take(&mut self.interrupt) => STATUS_VERTICAL_BLANK,
            STATUS => 0,
            BEAM_Y => self.line() as u8,
            BEAM_X => (self.beam() % CLOCKS_PER_LINE) as u8,
            address if self.is_locked(address) => 0,
            address => self.registers[address],
        }
    }

    pub fn write(&mut self, address: u8, value: u8) -> Result<(), FaultKind> {
        let address = mirrored(address);
        if self.is_locked(address) {
            return Err(FaultKind::Board(format!(
                "a lost write to video register ${address:02X}, which is in use"
            )));
        }
        if !self.blanking {
            if address == CONTROL && value & OBJECTS_ON == 0 && self.is_drawing_character() {
                let line = self.line();
                return Err(FaultKind::Board(format!("objects switched off in a character, on line {line}")));
            }
            self.end_band()?;
        }
        self.registers.0[usize::from(address)] = value;
        self.programmed = true;
        Ok(())
    }

    fn beam(&self) -> u64 {
        self.now - self.frame_start
    }

    fn line(&self) -> usize {
        (self.beam() / CLOCKS_PER_LINE) as usize
    }

    fn is_locked(&self, address: u8) -> bool {
        let control = self.registers[CONTROL];
        address < CONTROL && control & OBJECTS_ON != 0 || address >= 0xC0 && control & GRID_ON != 0
    }

    fn is_drawing_character(&self) -> bool {
        let line = self.line() + usize::from(self.beam() % CLOCKS_PER_LINE >= HORIZONTAL_BLANK);
        self.programmed && self.registers.characters().any(|character| character.lines().contains(&line))
    }

    /// Gives the registers as they are to all the lines that have none yet, up to the beam's own.
    fn end_band(&mut self) -> Result<(), FaultKind> {
        let lines = self.drawing.last().map_or(0, |band| band.lines.end)..self.line() + 1;
        if lines.is_empty() {
            return Ok(());
        }
        if self.programmed
            && let Some(line) = self.registers.overlap_in(&lines)
        {
            return Err(FaultKind::Board(format!("two characters that overlap on line {line}")));
        }
        self.drawing.push(Band { lines, registers: self.registers.clone() });
        Ok(())
    }
}

/// A quad has one Y and one X for its four characters, and $A0-$AF repeat at $B0.
fn mirrored(address: u8) -> u8 {
    match address {
        0x40..=0x7F if address & 2 == 0 => address & !0x0C,
        0xB0..=0xBF => address & !0x10,
        _ => address,
    }
}
