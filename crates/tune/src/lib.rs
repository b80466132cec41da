//! Fits the numbers in a Ply file so that an engine's static score foretells the results of games.
//!
//! ```text
//! weights ─ compiled again for each ─ sensitivity ─┐
//!                                                  ├─ evaluator ─ samples ─ fit ─ weights
//! self-play ─ games ───────────────────────────────┘
//! ```
//!
//! Nothing here knows an engine's terms: the compiled program is differentiated. The work is offered a weight or a game
//! at a time, and the caller schedules it.
//!
//! Internal to ply8: this API may change in any release.

mod evaluator;
mod fit;
mod games;
mod sensitivity;
mod weights;

pub use evaluator::{Evaluator, Sample};
pub use fit::{Record, WinningChance, fit};
pub use games::{points, quiet_positions, self_play};
pub use sensitivity::Sensitivity;
pub use weights::{Weight, WeightsFile};
