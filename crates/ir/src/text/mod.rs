//! The text form, which `Display` prints and `FromStr` reads back. Spans are not part of it.
//! With `{:#}`, comments name source variables and inlined functions.
//!
//! ```text
//! ram board: i8[128]
//! rom step: i8[4] align 4 = [1, 16, 240, 255]
//! port keys: i8[1] at 254
//!
//! export fn main -> i16 max_depth 3 inline never {
//! b0(v0: i8):
//!     check index ult v0, 127
//!     v1: i8 = load board[v0 + 1]
//!     v2: i16 = sext v1
//!     branch slt v2, 300i16, b1(v2), b2        ; a constant without a suffix is an i8
//! b1(v3: i16):
//!     return v3
//! b2:
//!     switch v1, [1, 2] b1(0i16), else b1(v2)
//! }
//! ```

mod parse;
mod print;

pub use parse::ParseError;

use crate::{BinaryOp, Cond, Fault, Inline, Space, Storage, Ty, UnaryOp};

/// Something that is written as one of a few words.
trait Word: Copy + PartialEq + 'static {
    const WORDS: &[(Self, &str)];

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(each, _)| *each == self).map_or("?", |(_, word)| word)
    }
}

impl Word for Ty {
    const WORDS: &[(Ty, &str)] = &[(Ty::I8, "i8"), (Ty::I16, "i16"), (Ty::I32, "i32")];
}

impl Word for UnaryOp {
    const WORDS: &[(UnaryOp, &str)] =
        &[(Self::Neg, "neg"), (Self::Not, "not"), (Self::Resize, "resize"), (Self::SignExtend, "sext")];
}

impl Word for BinaryOp {
    const WORDS: &[(BinaryOp, &str)] = &[
        (Self::Add, "add"),
        (Self::Sub, "sub"),
        (Self::Mul, "mul"),
        (Self::UDiv, "udiv"),
        (Self::SDiv, "sdiv"),
        (Self::URem, "urem"),
        (Self::SRem, "srem"),
        (Self::And, "and"),
        (Self::Or, "or"),
        (Self::Xor, "xor"),
        (Self::Shl, "shl"),
        (Self::UShr, "ushr"),
        (Self::SShr, "sshr"),
    ];
}

impl Word for Cond {
    const WORDS: &[(Cond, &str)] = &[
        (Self::Eq, "eq"),
        (Self::Ne, "ne"),
        (Self::ULt, "ult"),
        (Self::ULe, "ule"),
        (Self::UGt, "ugt"),
        (Self::UGe, "uge"),
        (Self::SLt, "slt"),
        (Self::SLe, "sle"),
        (Self::SGt, "sgt"),
        (Self::SGe, "sge"),
    ];
}

impl Word for Fault {
    const WORDS: &[(Fault, &str)] =
        &[(Self::Index, "index"), (Self::EnumValue, "enum"), (Self::Assertion, "assert")];
}

impl Word for Inline {
    const WORDS: &[(Inline, &str)] =
        &[(Self::Auto, "auto"), (Self::Always, "always"), (Self::Never, "never")];
}

impl Word for Storage {
    const WORDS: &[(Storage, &str)] = &[
        (Self::Rom, "rom"),
        (Self::Ram, "ram"),
        (Self::Persistent, "persistent"),
        (Self::Shared, "shared"),
        (Self::Device(Space::Memory), "device"),
        (Self::Device(Space::Port), "port"),
    ];
}

/// A name with any other character stands in backquotes.
fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$' | '#')
}
