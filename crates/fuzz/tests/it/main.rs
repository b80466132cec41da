//! Tests that compare the CPUs and the optimiser with the interpreter.

mod operators;
mod programs;
