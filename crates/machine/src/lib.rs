//! Emulated chess computers and home computers for ply8.
//!
//! A board is a [`System`] (a core with its [`Memory`]) and the [`Devices`] wired to it. From
//! outside it is a [`Machine`], which offers what a person at the real one can do and see.
//! Machines are strict: RAM and registers start as noise, and whatever the hardware would let
//! pass unnoticed ends the run with a [`Fault`].
//!
//! Internal to ply8: this API may change in any release.

mod channel;
mod fault;
mod machine;
mod memory;
mod senses;
mod setup;
mod system;

pub use channel::{Channel, Place};
pub use fault::{Fault, FaultKind};
pub use machine::{InputError, Machine, Processor, Stop};
pub use memory::{Mapping, Memory};
pub use senses::{Lamp, Light, Picture, Tone};
pub use setup::{BootError, ImageFile, Setup};
pub use system::{Access, Devices, System};

type Boot = fn(&Setup) -> Result<Box<dyn Machine>, BootError>;

const BOARDS: &[(&str, Boot)] = &[];

/// Switches on the board called `name`, with the files of `setup` in its sockets or drive.
pub fn boot(name: &str, setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (_, boot) = BOARDS
        .iter()
        .find(|(board, _)| *board == name)
        .ok_or_else(|| BootError::UnknownBoard(name.to_owned()))?;
    boot(setup)
}
