//! How LEDs look to a person.
//!
//! Time is cut into frames. An LED is seen in a frame if it was driven for a hundredth of it,
//! so a multiplexed one looks steady, and one that a careless scan drives in passing shows up.

use crate::{Lamp, Light};

const FRAMES_PER_SECOND: u32 = 40;
/// The frames that are remembered.
const MEMORY: u32 = 64;
/// How long each phase of a blink may be.
const BLINK_FRAMES: std::ops::RangeInclusive<u32> = 8..=14;

#[derive(Clone)]
pub struct Leds {
    names: &'static [&'static str],
    frame_cycles: u64,
    frame_ends_at: u64,
    /// A bit for each LED that has been driven since the cycle `since`.
    driven: u32,
    since: u64,
    /// For each LED, the cycles it was driven in this frame.
    exposure: [u64; 24],
    /// For each LED, a bit for each past frame in which it was seen, the latest lowest.
    history: [u64; 24],
}

impl Leds {
    pub fn new(names: &'static [&'static str], clock_hz: u32) -> Self {
        let frame_cycles = (clock_hz / FRAMES_PER_SECOND).into();
        let (exposure, history) = Default::default();
        Self { names, frame_cycles, frame_ends_at: frame_cycles, driven: 0, since: 0, exposure, history }
    }

    /// From `now` on, the LEDs in `driven` have current.
    pub fn drive(&mut self, driven: u32, now: u64) {
        if driven != self.driven {
            self.watch_until(now);
            self.driven = driven;
        }
    }

    pub fn lamps(&self, now: u64) -> Vec<Lamp> {
        let mut leds = self.clone();
        leds.watch_until(now);
        self.names
            .iter()
            .zip(leds.history)
            .map(|(&name, history)| Lamp { name, light: light(history) })
            .collect()
    }

    fn watch_until(&mut self, now: u64) {
        // Of a long time without change, only the end is remembered.
        let unremembered =
            (now.saturating_sub(self.since) / self.frame_cycles).saturating_sub(u64::from(MEMORY) + 2);
        self.since += unremembered * self.frame_cycles;
        self.frame_ends_at += unremembered * self.frame_cycles;
        while self.frame_ends_at <= now {
            self.expose_until(self.frame_ends_at);
            for (history, exposure) in self.history.iter_mut().zip(std::mem::take(&mut self.exposure)) {
                *history = *history << 1 | u64::from(exposure * 100 >= self.frame_cycles);
            }
            self.frame_ends_at += self.frame_cycles;
        }
        self.expose_until(now);
    }

    fn expose_until(&mut self, now: u64) {
        let mut driven = self.driven;
        while driven != 0 {
            self.exposure[driven.trailing_zeros() as usize] += now.saturating_sub(self.since);
            driven &= driven - 1;
        }
        self.since = now;
    }
}

fn light(mut history: u64) -> Light {
    let steady = if history & 1 == 0 { Light::Off } else { Light::On };
    // The phase in progress may be short; the three before it must be a blink long.
    for phase in 0..4 {
        let frames = if history & 1 == 0 { history.trailing_zeros() } else { history.trailing_ones() };
        if frames > *BLINK_FRAMES.end() || phase > 0 && !BLINK_FRAMES.contains(&frames) {
            return steady;
        }
        history >>= frames;
    }
    Light::Blinking
}
