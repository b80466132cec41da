//! How much a random program holds, and of what.

use std::fmt;
use std::str::FromStr;

use fastrand::Rng;

/// A long program takes as long to compile as dozens of short ones, but some faults need its size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Short,
    Long,
}

/// What the seed has chosen for one program. The default has nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    /// Functions are added until the program has so many lines.
    pub lines: usize,
    /// The most global variables and tables, beside the crowd and the records.
    pub globals: u32,
    /// The most in the body of a function.
    pub statements: u32,
    /// The most in a block inside it.
    pub nested_statements: u32,
    /// Of statements inside statements.
    pub depth: u32,
    /// Of the values that statements compute.
    pub expression_depth: u32,
    /// Of scalar variables that are all busy.
    pub crowd_bytes: u32,
    /// Of a struct that is copied and swapped.
    pub record_bytes: u32,
    /// Of one wide `match`.
    pub arms: u32,
    /// Of one long function.
    pub long_function_statements: u32,
    pub has_handler: bool,
    pub has_assembly: bool,
}

/// More than the 6502's zero page, which is the largest fast memory.
const CROWD_BYTES: u32 = 260;

impl Shape {
    pub fn choose(seed: u64, length: Length, rng: &mut Rng) -> Shape {
        let short = Shape {
            lines: 14,
            globals: 2,
            statements: 2,
            nested_statements: 1,
            depth: 1,
            expression_depth: 3,
            ..Shape::default()
        };
        if length == Length::Short {
            return short;
        }
        let mut one_in = |count: u32, choices: &[u32]| match rng.u32(..count) {
            0 => choices[rng.usize(..choices.len())],
            _ => 0,
        };
        Shape {
            lines: 150,
            globals: 9,
            statements: 5,
            nested_statements: 2,
            depth: 2,
            expression_depth: one_in(1, &[1, 1, 2, 2, 3]),
            crowd_bytes: if seed.is_multiple_of(3) { CROWD_BYTES } else { 0 },
            record_bytes: one_in(2, &[10, 16, 24, 40, 70]),
            arms: one_in(4, &[20, 40, 80, 128, 256]),
            long_function_statements: one_in(6, &[40, 60, 90]),
            has_handler: rng.u32(..3) == 0,
            has_assembly: rng.u32(..3) == 0,
        }
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["short", "long"][*self as usize])
    }
}

impl FromStr for Length {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Length, Self::Err> {
        let mut all = [Length::Short, Length::Long].into_iter();
        all.find(|length| length.to_string() == name).ok_or("expected short or long")
    }
}
