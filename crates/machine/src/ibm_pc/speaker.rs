//! The third counter of the 8253, which sounds the speaker. The other two keep the time and refresh the RAM.

use super::CLOCK_HZ;
use crate::{FaultKind, Tone};

const COUNTER: u16 = 0x42;
const TIMER_CONTROL: u16 = 0x43;
const SYSTEM_PORT: u16 = 0x61;

const SQUARE_WAVE: u8 = 0xb6;
/// The bits of the system port that run the counter and connect the speaker.
const SOUND: u8 = 0x03;
/// The others, as the BIOS leaves them.
const OTHER_BITS: u8 = 0x4c;

#[derive(Default)]
pub(super) struct Speaker {
    /// The last two bytes written to the counter, the later one high.
    period: u16,
    is_set_up: bool,
    sound_bits: u8,
    since: u64,
    pub tones: Vec<Tone>,
}

fn no_port(port: u16) -> FaultKind {
    FaultKind::not_emulated(&format!("port ${port:02X}"))
}

impl Speaker {
    pub fn is_sounding(&self) -> bool {
        self.sound_bits == SOUND && self.is_set_up
    }

    pub fn read(&self, port: u16) -> Result<u8, FaultKind> {
        if port == SYSTEM_PORT { Ok(OTHER_BITS | self.sound_bits) } else { Err(no_port(port)) }
    }

    pub fn present_tone(&self, now: u64) -> Option<Tone> {
        let hertz = f64::from(CLOCK_HZ) / 4.0 / (f64::from(self.period.wrapping_sub(1)) + 1.0);
        self.is_sounding().then_some(Tone::between([self.since, now], CLOCK_HZ, hertz))
    }

    pub fn write(&mut self, port: u16, value: u8, now: u64) -> Result<(), FaultKind> {
        self.tones.extend(self.present_tone(now));
        self.since = now;
        match port {
            COUNTER => self.period = u16::from(value) << 8 | self.period >> 8,
            TIMER_CONTROL if value == SQUARE_WAVE => self.is_set_up = true,
            TIMER_CONTROL => {
                return Err(FaultKind::Board(format!(
                    "the timer command ${value:02X}, which is not for the speaker"
                )));
            }
            SYSTEM_PORT if value & !SOUND == OTHER_BITS => self.sound_bits = value & SOUND,
            SYSTEM_PORT => {
                return Err(FaultKind::Board(
                    "a change to the bits of port $61 that work the keyboard".into(),
                ));
            }
            _ => return Err(no_port(port)),
        }
        Ok(())
    }
}
