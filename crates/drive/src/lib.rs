//! Boots ply8 images and works them: by keys, by the harness, and as UCI engines.
//!
//! Internal to ply8: this API may change in any release.

pub mod boot;
pub mod harness;
mod hosted;
pub mod kit;
mod monitor;
pub mod operator;
pub mod profile;
pub mod raw;
mod runner;
pub mod session;
mod source_map;
pub mod tournament;
pub mod uci;

pub use hosted::{Executor, Hosted};
pub use monitor::{Breach, Monitor, Printer, ProbeMap, Transcript};
pub use runner::{Console, RunResult, Runner, switch_on_bare};
pub use source_map::SourceMap;
