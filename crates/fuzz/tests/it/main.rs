//! Tests that put random programs and boards through the whole toolchain.

mod debugger;
mod operators;
mod programs;
mod targets;
