//! Why a program does not link.

use std::fmt::{self, Write};
use std::ops::Range;

use ply8_isa::{Cpu, RangeError};

use crate::ConfigError;

/// The kinds of space that a program can run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Rom,
    Ram,
    ZeroPage,
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Memory::Rom => "ROM",
            Memory::Ram => "RAM",
            Memory::ZeroPage => "the zero page",
        })
    }
}

/// A value that is wrong for the field it is meant for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FieldError {
    #[error(transparent)]
    OutOfRange(#[from] RangeError),
    /// The bytes are still stored, since a program may count on the fault.
    #[error(
        "the pointer of an indirect jump lies at ${0:04X}, so the 6502 takes its high byte from ${page:04X}",
        page = .0 & 0xff00
    )]
    PointerAcrossPages(u16),
}

/// A reason why objects cannot be read or linked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("there is nothing to link")]
    NoObjects,
    #[error(transparent)]
    Config(ConfigError),
    #[error("{object} is not a usable object: {reason}")]
    BadObject { object: String, reason: String },
    #[error("{object} is for the {cpu}, but {first} is for the {expected}")]
    MixedCpus { object: String, cpu: Cpu, first: String, expected: Cpu },
    #[error("`{name}` is exported by both {first} and {second}")]
    Duplicate { name: String, first: String, second: String },
    #[error("`{name}` is used by {object}, but nothing exports it{}", local_hint(.local_in))]
    Undefined { name: String, object: String, local_in: Option<String> },
    #[error("{first} and {second} overlap at {}", addresses(.at))]
    Overlap { first: String, second: String, at: Range<u32> },
    #[error("{section} lies at {}, with {} outside the ROM ({})", addresses(.at), bytes(*.outside), regions(.rom))]
    OutsideRom { section: String, at: Range<u32>, outside: u32, rom: Vec<Range<u32>> },
    #[error(
        "the program does not fit in {memory}: it is {} too large ({} needed, {available} available){}",
        bytes(*.overflow), .available + .overflow, list(.largest)
    )]
    Overflow { memory: Memory, overflow: u32, available: u32, largest: Vec<(String, u32)> },
    #[error(
        "the program does not fit in {memory}: {section} needs {} in one piece, and no gap that suits it is that long{}",
        bytes(*.size), list(.largest)
    )]
    NoGap { memory: Memory, section: String, size: u32, largest: Vec<(String, u32)> },
    #[error("at ${address:04X} in {section}{}: {error}", using(.symbol))]
    Relocation { section: String, address: u16, symbol: String, error: FieldError },
}

fn local_hint(object: &Option<String>) -> String {
    object.as_ref().map_or_else(String::new, |object| format!("; {object} defines it without `export`"))
}

fn using(symbol: &str) -> String {
    if symbol.is_empty() { String::new() } else { format!(", where `{symbol}` is used") }
}

fn bytes(count: u32) -> String {
    if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") }
}

pub(crate) fn addresses(range: &Range<u32>) -> String {
    format!("${:04X}-${:04X}", range.start, range.end.saturating_sub(1))
}

fn regions(ranges: &[Range<u32>]) -> String {
    ranges.iter().map(addresses).collect::<Vec<_>>().join(", ")
}

fn list(largest: &[(String, u32)]) -> String {
    largest.iter().fold("\nits largest parts, in bytes:".to_owned(), |mut text, (name, size)| {
        let _ = write!(text, "\n{size:>7}  {name}");
        text
    })
}
