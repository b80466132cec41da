//! How much a random program holds.

use std::fmt;
use std::str::FromStr;

/// A long program takes as long to compile as dozens of short ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Short,
    Medium,
    Long,
}

/// The most that there is of each thing.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub globals: u32,
    pub functions: u32,
    /// In the body of a function.
    pub statements: u32,
    /// In a block inside it.
    pub nested_statements: u32,
    /// Of statements inside statements.
    pub depth: u32,
}

impl Length {
    /// Of 100 seeds in a row, 2 are long, 8 medium and 90 short.
    pub fn of(seed: u64) -> Length {
        match seed % 50 {
            0 => Length::Long,
            rest if rest % 10 == 0 => Length::Medium,
            _ => Length::Short,
        }
    }

    pub(super) fn limits(self) -> Limits {
        match self {
            Length::Short => {
                Limits { globals: 2, functions: 1, statements: 2, nested_statements: 1, depth: 1 }
            }
            Length::Medium => {
                Limits { globals: 4, functions: 2, statements: 3, nested_statements: 2, depth: 2 }
            }
            Length::Long => {
                Limits { globals: 9, functions: 4, statements: 6, nested_statements: 3, depth: 3 }
            }
        }
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["short", "medium", "long"][*self as usize])
    }
}

impl FromStr for Length {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Length, Self::Err> {
        let mut all = [Length::Short, Length::Medium, Length::Long].into_iter();
        all.find(|length| length.to_string() == name).ok_or("expected short, medium or long")
    }
}
