//! Cycle-exact CPU cores for ply8.
//!
//! A core is a plain struct of registers and a cycle count. It knows nothing of any machine: all
//! that it touches is behind a [`Bus`], which also says when to stop.
//!
//! Internal to ply8: this API may change in any release.

mod bus;
mod dispatch;
mod f8;
mod i8048;
mod i8088;
mod mos6502;
mod z80;

pub use bus::{Bus, Core};
pub use f8::F8;
pub use i8048::{I8048, Pins, TimerMode, UndefinedOpcode};
pub use i8088::{I8088, Queue};
pub use mos6502::Mos6502;
pub use z80::{Last, Z80};
