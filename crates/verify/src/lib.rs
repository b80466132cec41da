//! Plays ply8 images against a referee and the interpreter.
//!
//! Internal to ply8: this API may change in any release.

pub mod checks;
