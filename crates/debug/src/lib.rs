//! The debugger: gdb's commands, for a Ply program or an engine on any emulated machine or in the interpreter.
//!
//! It takes lines and gives text. It runs the [`Subject`] an instruction at a time, and a *stack* follows where in
//! the source that is. In a traced build the program tells that through probes. In optimised code it is
//! inferred from the addresses, and a variable is shown only if its value is certain.
//!
//! Internal to ply8: this API may change in any release.

mod breakpoints;
mod code;
mod commands;
mod control;
mod expression;
mod inspect;
mod listing;
mod process;
mod scope;
mod search;
mod stack;
mod subject;
mod value;

pub use commands::{Debugger, Reply};
pub use control::Console;
pub use subject::{Job, Subject};
