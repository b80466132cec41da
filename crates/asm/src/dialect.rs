//! The three traditions of assembly source. Every spelling works in each; a dialect only settles conflicts.

use std::fmt;
use std::str::FromStr;

use ply8_isa::Cpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// As pasmo, but with ordinary unary minus.
    Zilog,
    /// As ca65, followed by `ld65 -t none`.
    Ca65,
    Dasm,
}

/// Directives that show a 6502 source to be written for ca65.
const CA65_MARKS: [&str; 27] = [
    "addr", "asciiz", "bss", "code", "data", "define", "enum", "export", "exportzp", "feature", "global",
    "globalzp", "import", "importzp", "include", "macpack", "macro", "p02", "proc", "repeat", "res",
    "rodata", "scope", "segment", "setcpu", "struct", "zeropage",
];
const DASM_MARKS: [&str; 5] = ["processor", "seg", "seg.u", "subroutine", "mac"];

impl Dialect {
    pub const ALL: [Dialect; 3] = [Dialect::Zilog, Dialect::Ca65, Dialect::Dasm];

    pub fn name(self) -> &'static str {
        match self {
            Dialect::Zilog => "zilog",
            Dialect::Ca65 => "ca65",
            Dialect::Dasm => "dasm",
        }
    }

    /// The dialect of a source that was given none: `dasm` for the F8 and `zilog` for the Z80 and 8048. On
    /// the 6502, the first directive that only dasm or only ca65 has decides, and without one it is `zilog`.
    pub fn detect(cpu: Cpu, text: &str) -> Dialect {
        match cpu {
            Cpu::F8 => return Dialect::Dasm,
            Cpu::Z80 | Cpu::I8048 | Cpu::I8086 => return Dialect::Zilog,
            Cpu::Mos6502 => {}
        }

        for line in text.lines() {
            let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with(';'));
            let first = words.next().unwrap_or("");
            let word = if first.ends_with(':') { words.next().unwrap_or("") } else { first };
            let is = |mark: &str| mark.eq_ignore_ascii_case(word.strip_prefix('.').unwrap_or(word));
            if (line.starts_with([' ', '\t']) && DASM_MARKS.into_iter().any(is)) || is("processor") {
                return Dialect::Dasm;
            }
            if word.starts_with('.') && CA65_MARKS.into_iter().any(is) {
                return Dialect::Ca65;
            }
        }
        Dialect::Zilog
    }

    /// The value of a comparison that holds.
    pub(crate) fn truth(self) -> i64 {
        if self == Dialect::Zilog { -1 } else { 1 }
    }

    /// The byte in the gap that `org` leaves.
    pub fn gap_fill(self) -> u8 {
        if self == Dialect::Dasm { 0xff } else { 0 }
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
#[error("unknown dialect `{0}`; the dialects are zilog, ca65 and dasm")]
pub struct UnknownDialect(pub String);
