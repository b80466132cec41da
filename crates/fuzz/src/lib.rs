//! Tests the compiler on random programs.
//!
//! [`generate`] makes a well-typed Ply program from a seed. [`compare`] runs it unoptimised in the
//! interpreter, and wants the same from each [`Subject`]. [`shrink`] cuts a program that fails down
//! to a few lines. The example `fuzz` does this for any range of seeds. [`Walk`] holds the debugger to the interpreter.

mod compare;
mod debugger;
mod generate;
mod glue;
mod library;
mod tree;

pub use compare::{INPUTS, Reference, Subject, Verdict, compare};
pub use debugger::{Coverage, Walk};
pub use generate::{Length, generate};
pub use glue::Glued;
pub use library::toolchain;
pub use tree::{Node, shrink};
