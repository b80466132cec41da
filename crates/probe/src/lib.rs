//! Probes: how a running program tells its host of failed checks, prints and variables.
//!
//! In the SSA form a probe is a call of an extern function of its own, so no pass needs to know of it, and
//! none can drop it, reorder it or merge it with another. The interpreter's host serves those calls. For a
//! CPU, [`place`] turns them into writes to a few addresses, and a [`Decoder`] reads those writes.
//! Texts and types stay on the host.
//!
//! Internal to ply8: this API may change in any release.

mod checks;
mod decoder;
mod placing;
mod probe;
mod symbols;
mod types;

pub use checks::add_checks;
pub use decoder::{Decoder, Event};
pub use placing::{Sites, place};
pub use probe::{Failure, Piece, Probe, Probes};
pub use symbols::{FunctionSymbols, Home, Outline, Symbols, Variable};
pub use types::{Field, Int, Type};
