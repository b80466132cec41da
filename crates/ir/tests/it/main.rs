//! Tests of the SSA form, on programs in its text form.

mod analyses;
mod checker;
mod facts;
mod interpreter;
mod text;

use ply8_ir::Program;

fn program(text: &str) -> Program {
    let program: Program = text.parse().unwrap();
    program.check().unwrap();
    program
}
