//! What a machine sounds like, as samples.

use crate::Tone;

pub const SAMPLE_RATE: u32 = 44_100;
const AMPLITUDE: i16 = 8000;

pub(crate) fn sample_at(seconds: f64) -> usize {
    (seconds * f64::from(SAMPLE_RATE)) as usize
}

/// Plays each tone as a square wave.
pub(crate) fn of_tones(tones: &[Tone], seconds: f64) -> Vec<i16> {
    let mut samples = vec![0i16; sample_at(seconds)];
    for tone in tones.iter().filter(|tone| tone.hertz < f64::from(SAMPLE_RATE / 2)) {
        let sounding = samples.iter_mut().skip(sample_at(tone.start)).take(sample_at(tone.seconds));
        for (index, sample) in sounding.enumerate() {
            let phase = (index as f64 * tone.hertz / f64::from(SAMPLE_RATE)).fract();
            *sample = sample.saturating_add(if phase < 0.5 { AMPLITUDE } else { -AMPLITUDE });
        }
    }
    samples
}
