//! Pressing and watching, at a brisk person's pace.

use cozy_chess::Square;
use ply8_machine::Controls;

use super::lamps::Lamps;
use crate::operator::{OperatorError, tap};

const HOLD_SECONDS: f64 = 0.12;
const GLANCE_SECONDS: f64 = 0.025;
/// Glances that must agree before the lamps are believed.
const STEADY_GLANCES: u32 = 6;
/// How long the lamps may stay dark while the machine checks a move.
const PATIENCE_SECONDS: f64 = 10.0;

pub(super) struct Hands {
    pub(super) machine: Box<dyn Controls>,
}

impl Hands {
    /// Presses a key, and returns what the machine shows next.
    pub(super) fn key(&mut self, label: &str) -> Result<Lamps, OperatorError> {
        tap(self.machine.as_mut(), label, HOLD_SECONDS)?;
        self.look()
    }

    /// Presses a square, and returns what the machine shows next.
    pub(super) fn square(&mut self, square: Square) -> Result<Lamps, OperatorError> {
        for down in [true, false] {
            self.machine.panel_mut().set_square(square as u8, down)?;
            self.machine.run_seconds(HOLD_SECONDS)?;
        }
        self.look()
    }

    /// Waits until the lamps are steady and show a side.
    pub(super) fn look(&mut self) -> Result<Lamps, OperatorError> {
        let shows_a_side = |lamps: &Lamps| lamps.shows("White") || lamps.shows("Black");
        match self.watch(PATIENCE_SECONDS, shows_a_side)? {
            Some(lamps) => Ok(lamps),
            None => Err(self.surprise(&format!("a steady side lamp within {PATIENCE_SECONDS} s"))),
        }
    }

    /// Waits up to `seconds` for steady lamps that are `wanted`.
    pub(super) fn watch(
        &mut self,
        seconds: f64,
        wanted: impl Fn(&Lamps) -> bool,
    ) -> Result<Option<Lamps>, OperatorError> {
        let end = self.machine.seconds() + seconds;
        let mut seen = self.glance();
        let mut agreeing = 1;
        loop {
            let is_wanted = wanted(&seen);
            if is_wanted && agreeing == STEADY_GLANCES {
                return Ok(Some(seen));
            }
            // What appears in time still gets its second look.
            let grace = if is_wanted { 1.0 } else { 0.0 };
            if self.machine.seconds() >= end + grace {
                return Ok(None);
            }
            self.machine.run_seconds(GLANCE_SECONDS)?;
            let now = self.glance();
            agreeing = if now == seen { agreeing + 1 } else { 1 };
            seen = now;
        }
    }

    /// Fails with the lamps as they are, unless `holds`.
    pub(super) fn expect(&self, holds: bool, expected: &str) -> Result<(), OperatorError> {
        if holds { Ok(()) } else { Err(self.surprise(expected)) }
    }

    pub(super) fn surprise(&self, expected: &str) -> OperatorError {
        OperatorError::Unexpected(format!("expected {expected}, but the lamps show {}", self.glance()))
    }

    pub(super) fn glance(&self) -> Lamps {
        Lamps::new(&self.machine.panel().lamps())
    }
}
