//! Emulated chess computers and home computers for ply8.
//!
//! A board is a [`System`] (a core with its [`Memory`]) and the [`Devices`] wired to it. From
//! outside it is a [`Machine`], which offers what a person at the real one can do and see.
//! Machines are strict: RAM and registers start as noise, and whatever the hardware would let
//! pass unnoticed ends the run with a [`Fault`].
//!
//! Internal to ply8: this API may change in any release.

mod bare;
mod c64;
mod channel;
mod cpm;
mod disk;
mod fault;
mod generic;
mod keyboard;
mod machine;
mod memory;
pub mod mk3870;
mod novag;
mod savant;
mod senses;
mod setup;
mod sextant;
mod speaker;
mod system;
mod trs80;
mod videopac;

use ply8_isa::Cpu;

pub use bare::{Bare, Call, CallError};
pub use channel::{Channel, Place};
pub use disk::Disk;
pub use fault::{Fault, FaultKind};
pub use generic::{Generic, Serial, Wiring};
pub use machine::{InputError, Machine, Processor, Stop};
pub use memory::{Mapping, Memory};
pub use savant::Segments as SavantSegments;
pub use senses::{Cell, Lamp, Light, Picture, Tone};
pub use setup::{BootError, ImageFile, Setup};
pub use speaker::Speaker;
pub use system::{Access, Devices, System};

type Boot = fn(&Setup) -> Result<Box<dyn Machine>, BootError>;

const BOARDS: &[(&str, Boot)] = &[
    ("z80", |setup| Bare::boot(Cpu::Z80, setup).map(Bare::into_machine)),
    ("6502", |setup| Bare::boot(Cpu::Mos6502, setup).map(Bare::into_machine)),
    ("f8", |setup| Bare::boot(Cpu::F8, setup).map(Bare::into_machine)),
    ("cpm", cpm::boot),
    ("trs80", trs80::boot),
    ("c64", c64::boot),
    ("videopac", videopac::boot),
    ("savant", savant::boot),
    ("microchess", novag::boot_micro_chess),
    ("constellation", |setup| novag::CONSTELLATION.boot(setup)),
    ("super-constellation", |setup| novag::SUPER_CONSTELLATION.boot(setup)),
    ("super-sensor-iv", |setup| novag::SUPER_SENSOR_IV.boot(setup)),
];

/// Switches on the board called `name`, with the files of `setup` in its sockets or drive.
pub fn boot(name: &str, setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (_, boot) = BOARDS
        .iter()
        .find(|(board, _)| *board == name)
        .ok_or_else(|| BootError::UnknownBoard(name.to_owned()))?;
    boot(setup)
}
