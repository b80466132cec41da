//! The ports and timer that Mostek's 3870 and 3875 add to the F8.
//!
//! A port's pins are pulled low by a 1 in its latch or by the outside, and a low pin reads as 1.
//! So a bit serves as an input only after it has been written with 0.

use crate::FaultKind;

const CONTROL: u8 = 6;
const TIMER: u8 = 7;

const TIMER_INTERRUPT_ON: u8 = 0x02;
const TIMER_RUNS: u8 = 0x08;

pub struct Ports {
    /// By port number. That of the timer is its reload value.
    latches: [u8; 8],
    /// The timer had `count` steps to go, 1 to 256, at the clock `counted_at`.
    count: u64,
    counted_at: u64,
}

impl Ports {
    /// Reset clears ports 4 to 7 only.
    pub fn power_on(noise: &mut fastrand::Rng) -> Self {
        Self { latches: [noise.u8(..), noise.u8(..), 0, 0, 0, 0, 0, 0], count: 256, counted_at: 0 }
    }

    /// What the program last wrote to a port.
    pub fn latch(&self, port: u8) -> u8 {
        self.latches[usize::from(port)]
    }

    /// `pulled` has a 1 for each pin that the outside holds low.
    pub fn read(&self, port: u8, pulled: u8, now: u64) -> Result<u8, FaultKind> {
        match port {
            0 | 1 | 4 | 5 => Ok(self.latch(port) | pulled),
            CONTROL => Ok(!pulled & 0x80),
            TIMER => Ok(self.count_at(now) as u8),
            _ => Err(FaultKind::UnmappedInput(port)),
        }
    }

    pub fn write(&mut self, port: u8, value: u8, now: u64) -> Result<(), FaultKind> {
        match port {
            0 | 1 | 4 | 5 => {}
            CONTROL => (self.count, self.counted_at) = (self.count_at(now), now),
            TIMER => (self.count, self.counted_at) = (steps(value), now),
            _ => return Err(FaultKind::UnmappedOutput(port)),
        }
        self.latches[usize::from(port)] = value;
        Ok(())
    }

    /// The first clock after `now` at which the timer asks for an interrupt.
    pub fn next_timer_interrupt(&self, now: u64) -> Option<u64> {
        let divider = self.divider().filter(|_| self.latch(CONTROL) & TIMER_INTERRUPT_ON != 0)?;
        let last_step = now - now.saturating_sub(self.counted_at) % divider;
        Some(last_step + self.count_at(now) * divider)
    }

    /// Clocks to a step, if the timer runs.
    fn divider(&self) -> Option<u64> {
        let control = self.latch(CONTROL);
        let chosen = [(0x20, 2), (0x40, 5), (0x80, 20)].into_iter().filter(|(bit, _)| control & bit != 0);
        (control & TIMER_RUNS != 0).then(|| chosen.map(|(_, factor)| factor).product())
    }

    fn count_at(&self, now: u64) -> u64 {
        let passed = self.divider().map_or(0, |divider| now.saturating_sub(self.counted_at) / divider);
        let period = steps(self.latch(TIMER));
        if passed < self.count { self.count - passed } else { period - (passed - self.count) % period }
    }
}

fn steps(count: u8) -> u64 {
    if count == 0 { 256 } else { count.into() }
}
