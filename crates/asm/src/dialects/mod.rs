//! The traditions of assembly source. Most spellings work in each; a dialect settles the conflicts.
//!
//! A dialect is one file here with its [`Rules`], and one arm in [`Dialect::rules`].

pub mod asl;
pub mod ca65;
pub mod dasm;
pub mod foreign;
mod glance;
mod nasm;
mod rules;
mod zilog;
pub mod zmac;

use std::fmt;
use std::str::FromStr;

use ply8_isa::Cpu;
use ply8_source::is_line_end;

pub use self::glance::Glance;
pub use self::rules::*;
use crate::cpus::syntax_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// As pasmo, but with ordinary unary minus.
    Zilog,
    /// As ca65, followed by `ld65 -t none`.
    Ca65,
    Dasm,
    /// As zmac, which reads Macro-80.
    Zmac,
    /// As `zmac --mras`.
    Mras,
    /// As `zmac --dri`.
    Dri,
    /// As AS, followed by `p2bin -l 0`.
    As,
    Nasm,
}

impl Dialect {
    pub const ALL: [Dialect; 8] = [
        Dialect::Zilog,
        Dialect::Ca65,
        Dialect::Dasm,
        Dialect::Zmac,
        Dialect::Mras,
        Dialect::Dri,
        Dialect::As,
        Dialect::Nasm,
    ];

    pub(crate) fn rules(self) -> &'static Rules {
        match self {
            Dialect::Zilog => &zilog::RULES,
            Dialect::Ca65 => &ca65::RULES,
            Dialect::Dasm => &dasm::RULES,
            Dialect::Nasm => &nasm::RULES,
            Dialect::Zmac => &zmac::RULES,
            Dialect::Mras => &zmac::MRAS,
            Dialect::Dri => &zmac::DRI,
            Dialect::As => &asl::RULES,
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
