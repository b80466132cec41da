//! Emulated chess computers and home computers for ply8.
//!
//! A board is a core with its memory, and the devices wired to it. From outside it is a [`Machine`], with a CPU
//! side for harnesses and profilers, and a panel side, its [`Controls`], which offers only what a person at the
//! real one can do and see.
//! Machines are strict: RAM and registers start as noise, and whatever the hardware would let
//! pass unnoticed ends the run with a [`Fault`].
//!
//! Internal to ply8: this API may change in any release.

mod bare;
mod board;
mod c128;
mod c64;
mod channel;
mod channel_f;
mod commodore;
mod cpm;
mod disk;
mod fault;
mod generic;
mod glyph;
mod ibm_pc;
mod keyboard;
mod machine;
mod memory;
pub mod mk3870;
mod novag;
mod panel;
mod registers;
mod rgbi;
mod robot;
mod savant;
mod setup;
mod sextant;
pub mod sound;
mod speaker;
mod subroutines;
mod system;
mod tap;
mod trs80;
mod videopac;
mod wiring;

pub use bare::{Bare, Call, CallError, bare_registers};
pub use board::{Board, PanelKind};
pub use channel::{Channel, Place};
pub use disk::Disk;
pub use fault::{Fault, FaultKind};
use machine::{Computer, Schedule};
pub use machine::{Machine, Processor, Stop};
pub use memory::{Mapping, Memory};
pub use panel::{Cell, Controls, InputError, Lamp, Light, Panel, Picture, Tone};
pub use registers::{Register, RegisterFile};
pub use robot::{Motor, Point, ROBOT_LAMPS, Table};
pub use savant::Segments as SavantSegments;
pub use setup::{BootError, ImageFile, Setup};
use speaker::Speaker;
pub use subroutines::{SubroutineError, Subroutines};
pub use system::{Access, Address, Devices, System};
pub use tap::Tap;
pub use wiring::Wiring;

pub const BOARDS: &[Board] = &[
    bare::BOARD,
    generic::BOARD,
    cpm::BOARD,
    trs80::BOARD,
    c64::BOARD,
    c128::BOARD,
    channel_f::BOARD,
    ibm_pc::BOARD,
    videopac::BOARD,
    savant::BOARD,
    robot::BOARD,
    novag::micro_chess::BOARD,
    novag::constellation::CONSTELLATION_BOARD,
    novag::constellation::SUPER_CONSTELLATION_BOARD,
    novag::constellation::SUPER_SENSOR_IV_BOARD,
];

/// Switches on the board called `name`.
pub fn boot(name: &str, setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    (Board::named(name)?.boot)(setup)
}
