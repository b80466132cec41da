//! The three tone voices of an SN76489, which has half the CPU's clock. Its noise is not heard.

use crate::Tone;

const SILENT: u8 = 15;

#[derive(Clone, Copy)]
struct Voice {
    divisor: u16,
    attenuation: u8,
    /// When either of those last changed, in seconds.
    since: f64,
}

pub(super) struct SoundChip {
    voices: [Voice; 4],
    /// The voice times two, plus one for its attenuation.
    register: u8,
    cpu_hz: f64,
    pub tones: Vec<Tone>,
}

impl SoundChip {
    pub fn new(cpu_hz: u32) -> Self {
        let voices = [Voice { divisor: 0, attenuation: SILENT, since: 0.0 }; 4];
        Self { voices, register: 0, cpu_hz: cpu_hz.into(), tones: Vec::new() }
    }

    pub fn write(&mut self, byte: u8, cycle: u64) {
        let names_register = byte >= 0x80;
        if names_register {
            self.register = byte >> 4 & 7;
        }
        let (now, voice) = (cycle as f64 / self.cpu_hz, &mut self.voices[usize::from(self.register / 2)]);
        if voice.attenuation != SILENT && voice.divisor != 0 && self.register < 6 {
            let hertz = self.cpu_hz / 2.0 / 32.0 / f64::from(voice.divisor);
            self.tones.push(Tone { start: voice.since, seconds: now - voice.since, hertz });
        }
        voice.since = now;
        match (self.register % 2, names_register) {
            (1, _) => voice.attenuation = byte & 15,
            (_, true) => voice.divisor = voice.divisor & !15 | u16::from(byte & 15),
            (_, false) => voice.divisor = voice.divisor & 15 | u16::from(byte & 63) << 4,
        }
    }
}
