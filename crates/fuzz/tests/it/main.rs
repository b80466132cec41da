//! Tests that put random programs and boards through the whole toolchain.

mod operators;
mod programs;
mod targets;
