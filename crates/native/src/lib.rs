//! Runs the SSA form at the host's speed, through Cranelift.
//!
//! A run gives the interpreter's results, requests to the host and traps, at the same counts of steps. So the
//! program is taken as the front end made it, with every check. The code runs on a stack of its own, and whatever
//! it cannot do itself is a request that switches back to [`Run`].
//!
//! Internal to ply8: this API may change in any release.

mod arithmetic;
mod block;
mod executable;
mod inlining;
mod layout;
mod request;
mod run;
mod translate;

pub use executable::Executable;
pub use run::Run;
