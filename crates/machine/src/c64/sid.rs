//! The SID, heard as one tone for each time that a voice's gate opens.

use super::CLOCK_HZ;
use crate::Tone;

const VOICE_REGISTERS: usize = 7;
const CONTROL: usize = 4;
const ATTACK_DECAY: usize = 5;
const VOLUME: usize = 0x18;
const GATE: u8 = 1;
const DECAY_MILLISECONDS: [u16; 16] =
    [6, 24, 48, 72, 114, 168, 204, 240, 300, 750, 1500, 2400, 3000, 9000, 15000, 24000];

#[derive(Default)]
pub(super) struct Sid {
    registers: [u8; 32],
    pub tones: Vec<Tone>,
}

impl Sid {
    pub fn write(&mut self, register: usize, value: u8, now: u64) {
        let before = std::mem::replace(&mut self.registers[register], value);
        let opens = register % VOICE_REGISTERS == CONTROL && register < VOLUME && value & !before & GATE != 0;
        let has_waveform = value >> 4 != 0;
        if opens && has_waveform && self.registers[VOLUME] & 15 != 0 {
            let (voice, clock) = (&self.registers[register - CONTROL..], f64::from(CLOCK_HZ));
            self.tones.push(Tone {
                start: now as f64 / clock,
                seconds: f64::from(DECAY_MILLISECONDS[usize::from(voice[ATTACK_DECAY] & 15)]) / 1000.0,
                hertz: f64::from(u16::from_le_bytes([voice[0], voice[1]])) * clock / f64::from(1 << 24),
            });
        }
    }
}
