//! Novag's sensory boards: 64 switches, a few keys, and LEDs along two edges.

pub(crate) mod constellation;
mod contacts;
mod lamps;
pub(crate) mod micro_chess;

pub(crate) use contacts::Contacts;
pub(crate) use lamps::Leds;
