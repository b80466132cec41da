//! The machine IR as text: what `--emit mir` shows, and what the passes' test cases are written in.
//!
//! ```text
//! var seen word [8] ram = 1 0 2
//!
//! fn twice(%0w) -> (%1w) export
//! b0:
//!     $2w = shl %0w, 1
//!     if $2w below seen[2] b1 else b2
//! ```
//!
//! A global has its name, a local is `%N` and a temporary `$N`; `w` marks a word, on a constant too.
//! The parts of a split word stand high first, as `%3:%2`. Comments name source variables and
//! inlined functions, and are not read back.

#[cfg(test)]
mod parse;
mod print;

use ply8_ir::Space;

use super::{Alu, Flag, Memory, Shift, WideOp};

/// The spelling of each value of a type.
type Words<T> = &'static [(&'static str, T)];

const ALUS: Words<Alu> =
    &[("add", Alu::Add), ("sub", Alu::Sub), ("and", Alu::And), ("or", Alu::Or), ("xor", Alu::Xor)];

const SHIFTS: Words<Shift> = &[
    ("shl", Shift::Left),
    ("ushr", Shift::Right),
    ("sshr", Shift::Signed),
    ("shl_into_carry", Shift::LeftIntoCarry),
    ("ushr_into_carry", Shift::RightIntoCarry),
];

const WIDE_OPS: Words<WideOp> = &[
    ("low", WideOp::Low),
    ("high", WideOp::High),
    ("concat", WideOp::Concat),
    ("sign_extend", WideOp::SignExtend),
    ("mul", WideOp::Multiply),
    ("udiv", WideOp::Quotient),
    ("urem", WideOp::Remainder),
    ("shl_by", WideOp::Shift(Shift::Left)),
    ("ushr_by", WideOp::Shift(Shift::Right)),
    ("sshr_by", WideOp::Shift(Shift::Signed)),
];

const FLAGS: Words<Flag> = &[
    ("zero", Flag::Zero),
    ("carry", Flag::Carry),
    ("negative", Flag::Negative),
    ("overflow", Flag::Overflow),
    ("carry_or_zero", Flag::CarryOrZero),
    ("less", Flag::Less),
    ("less_or_zero", Flag::LessOrZero),
];

const MEMORIES: Words<Memory> = &[
    ("ram", Memory::Ram),
    ("volatile", Memory::Volatile),
    ("battery", Memory::Battery),
    ("rom", Memory::Rom(Vec::new())),
    ("device", Memory::Device(Space::Memory)),
    ("port", Memory::Device(Space::Port)),
];

fn is_name_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}
