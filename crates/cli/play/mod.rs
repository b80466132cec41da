//! Playing against an emulated machine.
//!
//! A [`Session`] turns commands into the work of the machine's operator, the same that `verify` uses, so
//! every move goes in through keys or sensors and comes back through the display. The operator's machine
//! is wrapped in one that keeps real time and puts what it shows on a `Stage`. From there it is drawn
//! in the terminal, printed, or painted into a PNG.

mod command;
pub mod interactive;
mod layout;
mod men;
mod paint;
mod scene;
pub mod script;
mod session;
mod stage;

pub use session::Session;
