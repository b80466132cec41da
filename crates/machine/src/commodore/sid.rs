//! The SID. While a program runs it only takes notes: a tone for each time that a voice's gate opens, and on request
//! every write. Samples are made from those writes afterwards.

use super::CLOCK_HZ;
use crate::Tone;
use crate::sound::{SAMPLE_RATE, sample_at};

const VOICES: usize = 3;
const VOICE_REGISTERS: usize = 7;
const PULSE_WIDTH: usize = 2;
const CONTROL: usize = 4;
const ATTACK_DECAY: usize = 5;
const SUSTAIN_RELEASE: usize = 6;
const VOLUME: usize = 0x18;

const GATE: u8 = 0x01;
const TEST: u8 = 0x08;
/// In the volume's register.
const THIRD_VOICE_OFF: u8 = 0x80;

/// An attack takes a third as long.
const DECAY_MILLISECONDS: [u16; 16] =
    [6, 24, 48, 72, 114, 168, 204, 240, 300, 750, 1500, 2400, 3000, 9000, 15000, 24000];
/// An oscillator has 24 bits, and a waveform 12.
const TURN: f64 = (1 << 24) as f64;
const PEAK: u16 = 0xfff;

pub(crate) struct Sid {
    registers: [u8; 32],
    pub tones: Vec<Tone>,
    writes: Option<Vec<Write>>,
}

struct Write {
    cycle: u64,
    register: u8,
    value: u8,
}

impl Sid {
    pub fn new(records: bool) -> Self {
        Self { registers: [0; 32], tones: Vec::new(), writes: records.then(Vec::new) }
    }

    pub fn write(&mut self, register: usize, value: u8, now: u64) {
        let before = std::mem::replace(&mut self.registers[register], value);
        if let Some(writes) = self.writes.as_mut().filter(|_| value != before) {
            writes.push(Write { cycle: now, register: register as u8, value });
        }
        let opens = register % VOICE_REGISTERS == CONTROL && register < VOLUME && value & !before & GATE != 0;
        let has_waveform = value >> 4 != 0;
        if opens && has_waveform && self.registers[VOLUME] & 15 != 0 {
            let voice = &self.registers[register - CONTROL..];
            let seconds = decay_seconds(voice[ATTACK_DECAY]);
            self.tones.push(Tone { start: now as f64 / f64::from(CLOCK_HZ), seconds, hertz: hertz(voice) });
        }
    }

    pub fn samples(&self, seconds: f64) -> Vec<i16> {
        let mut writes = self.writes.iter().flatten().peekable();
        let (mut registers, mut voices) = ([0; 32], [Voice::default(); VOICES]);
        let sample = |index: usize| {
            let now = index as u64 * u64::from(CLOCK_HZ) / u64::from(SAMPLE_RATE);
            while let Some(&Write { register, value, .. }) = writes.next_if(|write| write.cycle <= now) {
                let register = usize::from(register);
                let before = std::mem::replace(&mut registers[register], value);
                if register < VOLUME && register % VOICE_REGISTERS == CONTROL && (value ^ before) & GATE != 0
                {
                    voices[register / VOICE_REGISTERS].is_attacking = value & GATE != 0;
                }
            }
            let heard = VOICES - usize::from(registers[VOLUME] & THIRD_VOICE_OFF != 0);
            let voices = voices.iter_mut().zip(registers.chunks(VOICE_REGISTERS)).take(heard);
            let sum: f64 = voices.map(|(voice, registers)| voice.next(registers)).sum();
            (sum / VOICES as f64 * f64::from(registers[VOLUME] & 15) / 15.0 * f64::from(i16::MAX)) as i16
        };
        (0..sample_at(seconds)).map(sample).collect()
    }
}

fn hertz(voice: &[u8]) -> f64 {
    f64::from(u16::from_le_bytes([voice[0], voice[1]])) * f64::from(CLOCK_HZ) / TURN
}

fn decay_seconds(rate: u8) -> f64 {
    f64::from(DECAY_MILLISECONDS[usize::from(rate & 15)]) / 1000.0
}

#[derive(Clone, Copy, Default)]
struct Voice {
    /// In whole turns.
    phase: f64,
    /// The envelope, from 0 to 1.
    level: f64,
    is_attacking: bool,
}

impl Voice {
    /// The next sample, from -1 to 1.
    fn next(&mut self, registers: &[u8]) -> f64 {
        /// A decay ends when this many time constants have brought it to the last of its 256 steps.
        const TIME_CONSTANTS: f64 = 5.5;
        let (control, step) = (registers[CONTROL], 1.0 / f64::from(SAMPLE_RATE));
        if self.is_attacking {
            self.level = (self.level + step * 3.0 / decay_seconds(registers[ATTACK_DECAY] >> 4)).min(1.0);
            self.is_attacking = self.level < 1.0;
        } else {
            let (floor, rate) = match control & GATE {
                0 => (0.0, registers[SUSTAIN_RELEASE]),
                _ => (f64::from(registers[SUSTAIN_RELEASE] >> 4) / 15.0, registers[ATTACK_DECAY]),
            };
            let decayed = self.level * (1.0 - step * TIME_CONSTANTS / decay_seconds(rate));
            self.level = decayed.max(self.level.min(floor));
        }
        self.phase = if control & TEST != 0 { 0.0 } else { self.phase + hertz(registers) * step };

        let saw = (self.phase.fract() * f64::from(PEAK + 1)) as u16;
        let triangle = (if saw > PEAK / 2 { PEAK - saw } else { saw }) * 2;
        let width = u16::from_le_bytes([registers[PULSE_WIDTH], registers[PULSE_WIDTH + 1]]) & PEAK;
        let pulse = if saw >= width { PEAK } else { 0 };
        let noise = fastrand::Rng::with_seed((self.phase * 16.0) as u64).u16(..=PEAK);
        let chosen =
            [triangle, saw, pulse, noise].into_iter().zip(4..).filter(|(_, bit)| control >> bit & 1 != 0);
        let wave = chosen.map(|(wave, _)| wave).reduce(|a, b| a & b);
        wave.map_or(0.0, |wave| (f64::from(wave) / f64::from(PEAK) * 2.0 - 1.0) * self.level)
    }
}
