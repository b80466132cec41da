//! The assembler and the disassembler, seen from outside.

mod cases;
mod configs;
mod forms;
mod mutations;
mod objects;
mod round_trip;
mod sources;
mod support;
mod tools;
