//! The traditions of assembly source. Most spellings work in each; a dialect settles the conflicts.
//!
//! A dialect is one file here with its [`Rules`], and one arm in [`Dialect::rules`].

mod ca65;
mod dasm;
mod nasm;
mod rules;
mod zilog;

use std::fmt;
use std::str::FromStr;

use ply8_isa::Cpu;
use ply8_source::is_line_end;

pub use self::rules::*;
use crate::cpus::syntax_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// As pasmo, but with ordinary unary minus.
    Zilog,
    /// As ca65, followed by `ld65 -t none`.
    Ca65,
    Dasm,
    Nasm,
}

impl Dialect {
    pub const ALL: [Dialect; 4] = [Dialect::Zilog, Dialect::Ca65, Dialect::Dasm, Dialect::Nasm];

    pub(crate) fn rules(self) -> &'static Rules {
        match self {
            Dialect::Zilog => &zilog::RULES,
            Dialect::Ca65 => &ca65::RULES,
            Dialect::Dasm => &dasm::RULES,
            Dialect::Nasm => &nasm::RULES,
        }
    }

    pub fn name(self) -> &'static str {
        self.rules().name
    }

    /// The dialect of a source that was given none.
    pub fn detect(cpu: Cpu, text: &str) -> Dialect {
        syntax_of(cpu).dialect(text)
    }

    /// The one of `dialects` that the first telling line of `text` is written for.
    pub(crate) fn first_marked(dialects: &[Dialect], text: &str) -> Option<Dialect> {
        let mut lines = text.split(is_line_end).map(Glance::at);
        lines.find_map(|line| dialects.iter().copied().find(|dialect| (dialect.rules().is_mark)(&line)))
    }

    /// The byte in the gap that `org` leaves.
    pub fn gap_fill(self) -> u8 {
        self.rules().gap_fill
    }
}

/// A line that is split at its blanks, since its dialect is not yet known.
pub struct Glance<'a> {
    line: &'a str,
    /// The first word, or the one after `label:`.
    word: &'a str,
}

impl Glance<'_> {
    fn at(line: &str) -> Glance<'_> {
        let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with(';'));
        let first = words.next().unwrap_or("");
        Glance { line, word: if first.ends_with(':') { words.next().unwrap_or("") } else { first } }
    }

    /// Whether the word is one of `marks`, with or without a dot.
    fn is_any(&self, marks: &[&str]) -> bool {
        let word = self.word.strip_prefix('.').unwrap_or(self.word);
        marks.iter().any(|mark| mark.eq_ignore_ascii_case(word))
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(name: &str) -> Result<Dialect, UnknownDialect> {
        let found = Dialect::ALL.into_iter().find(|dialect| dialect.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownDialect(name.to_owned()))
    }
}

/// A name that is not one of the dialects.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown dialect `{0}`; the dialects are {names}", names = Dialect::ALL.map(Dialect::name).join(", "))]
pub struct UnknownDialect(pub String);
