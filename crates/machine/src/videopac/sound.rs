//! The video chip's sound: a ring of 24 bits that turns at one of two speeds.

use super::objects::Registers;
use super::video::{CLOCK_HZ, CLOCKS_PER_LINE};
use crate::Tone;

const PATTERN: u8 = 0xA7;
pub const CONTROL: u8 = 0xAA;
const VOLUME: u8 = 0x0F;
const FAST: u8 = 0x20;
const ON: u8 = 0x80;

#[derive(Default)]
pub struct Sound {
    playing: Option<Tone>,
    pub ended: Vec<Tone>,
}

impl Sound {
    pub fn present_tone(&self, now: f64) -> Option<Tone> {
        self.playing.map(|tone| Tone { seconds: now - tone.start, ..tone })
    }

    /// Follows a write to [`CONTROL`]. A tone that only changes in volume stays one tone.
    pub fn update(&mut self, registers: &Registers, clocks: u64) {
        let now = clocks as f64 / f64::from(CLOCK_HZ);
        let hertz = pitch(registers);
        if let Some(tone) = self.playing.take_if(|tone| Some(tone.hertz) != hertz) {
            self.ended.push(Tone { seconds: now - tone.start, ..tone });
        }
        self.playing = self.playing.or(hertz.map(|hertz| Tone { start: now, seconds: 0.0, hertz }));
    }
}

fn pitch(registers: &Registers) -> Option<f64> {
    let control = registers[CONTROL];
    let ring = u32::from_be_bytes([0, registers[PATTERN], registers[PATTERN + 1], registers[PATTERN + 2]]);
    let pulses = (ring & !(ring >> 1 | ring << 23)).count_ones();
    let clocks_per_turn = 24 * CLOCKS_PER_LINE * if control & FAST == 0 { 16 } else { 4 };
    (control & ON != 0 && control & VOLUME != 0 && pulses > 0)
        .then(|| f64::from(CLOCK_HZ) * f64::from(pulses) / clocks_per_turn as f64)
}
