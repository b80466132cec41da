//! Novag's sensory boards: 64 switches, a few keys, and LEDs along two edges.

mod constellation;
mod contacts;
mod eye;
mod micro_chess;

pub(crate) use constellation::{CONSTELLATION, SUPER_CONSTELLATION, SUPER_SENSOR_IV};
pub(crate) use contacts::Contacts;
pub(crate) use micro_chess::boot as boot_micro_chess;
