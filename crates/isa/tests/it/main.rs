//! The tables against themselves, and against the emulator's cores, which were written apart from them.

mod cores;
mod effects;
mod encoding;
mod semantics;
