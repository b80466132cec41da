//! The whole-program optimiser of ply8.
//!
//! The targets are accumulator machines on which a scalar variable is an operand like any other,
//! and each live value costs a byte of RAM: across a recursive call, a byte for each level. So the
//! passes keep live ranges short, and would rather load or compute again than hold a value.
//!
//! Passes in `local` change one function, and those in `whole` the program. Both say whether they
//! changed anything.
//!
//! Internal to ply8: this API may change in any release.

#![warn(clippy::iter_over_hash_type)]

mod edit;
mod heat;
mod legalise;
mod local;
mod pipeline;
mod promises;
#[cfg(test)]
mod tests;
mod whole;

pub use legalise::check_legal;
pub use pipeline::{Size, legalise, optimise};
use ply8_ir::{Costs, Goal, Legality};
pub use whole::Purchase;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub goal: Goal,
    pub legality: Legality,
    pub costs: Costs,
    /// How many bytes the program's whole running time is worth, for [`Goal::Speed`]. A byte is spent wherever
    /// it saves more than its share.
    pub time_worth: f64,
    /// The most bytes that may be spent so, by [`Options::costs`].
    pub most_growth: u32,
    /// Whether even [`Goal::None`] inlines what gets no bigger by it, which shortens the stack.
    pub always_inlines: bool,
    /// Runs the checker after each pass, and panics if the pass broke a rule. For tests.
    pub check: bool,
}

impl Options {
    pub fn new(goal: Goal) -> Options {
        Options {
            goal,
            legality: Legality::BASIC,
            costs: Costs::BYTEWISE,
            time_worth: 20_000.0,
            most_growth: u32::MAX,
            always_inlines: false,
            check: false,
        }
    }
}
