//! Plays ply8 images against a referee and the interpreter.
//!
//! Internal to ply8: this API may change in any release.

pub mod boot;
pub mod checks;
pub mod harness;
pub mod operator;
pub mod profile;
mod runner;
mod source_map;
pub mod uci;

pub use runner::{Call, Runner};
pub use source_map::SourceMap;
