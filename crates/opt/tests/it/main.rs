//! Tests of the optimiser through its public functions.

mod operators;
