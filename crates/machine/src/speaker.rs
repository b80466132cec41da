//! Hears tones in a speaker that the program moves back and forth itself.

use crate::Tone;

/// Slower movements than this are clicks.
const LOWEST_HERTZ: u64 = 30;

pub struct Speaker {
    clock_hz: u64,
    is_high: bool,
    sounding: Option<Edges>,
    tones: Vec<Tone>,
}

/// Rising edges at a steady rate.
#[derive(Clone, Copy)]
struct Edges {
    first: u64,
    last: u64,
    periods: u64,
}

impl Speaker {
    pub fn new(clock_hz: u32) -> Self {
        Self { clock_hz: clock_hz.into(), is_high: false, sounding: None, tones: Vec::new() }
    }

    pub fn drive(&mut self, high: bool, now: u64) {
        if !std::mem::replace(&mut self.is_high, high) && high {
            match self.sounding {
                Some(edges) if self.continues(edges, now) => {
                    self.sounding = Some(Edges { last: now, periods: edges.periods + 1, ..edges });
                }
                _ => {
                    self.end_tone();
                    self.sounding = Some(Edges { first: now, last: now, periods: 0 });
                }
            }
        }
    }

    /// The tones that have ended since the last call.
    pub fn take_tones(&mut self, now: u64) -> Vec<Tone> {
        if self.sounding.is_some_and(|edges| self.has_faded(edges, now)) {
            self.end_tone();
        }
        std::mem::take(&mut self.tones)
    }

    fn has_faded(&self, edges: Edges, now: u64) -> bool {
        now.saturating_sub(edges.last) > self.clock_hz / LOWEST_HERTZ
    }

    /// Whether an edge at `now` keeps the pitch to within a fifth of its period.
    fn continues(&self, edges: Edges, now: u64) -> bool {
        let span = edges.last - edges.first;
        !self.has_faded(edges, now) && ((now - edges.last) * edges.periods).abs_diff(span) <= span / 5
    }

    pub fn present_tone(&self) -> Option<Tone> {
        let Edges { first, last, periods } = self.sounding.filter(|edges| edges.periods >= 3)?;
        let [start, seconds] = [first, last - first].map(|cycles| cycles as f64 / self.clock_hz as f64);
        Some(Tone { start, seconds, hertz: periods as f64 / seconds })
    }

    fn end_tone(&mut self) {
        self.tones.extend(self.present_tone());
        self.sounding = None;
    }
}
