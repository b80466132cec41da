//! The CPUs, and the way into their tables.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::table::Table;
use crate::{ByteOrder, Decoded, Form, f8, i8048, i8086, mos6502, z80};

/// A CPU that ply8 knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub enum Cpu {
    Z80,
    Mos6502,
    F8,
    I8048,
    /// With the 8088's bus and timing.
    I8086,
}

impl Cpu {
    pub const ALL: [Cpu; 5] = [Cpu::Z80, Cpu::Mos6502, Cpu::F8, Cpu::I8048, Cpu::I8086];

    /// The CPUs that Ply is compiled for. Each has a bare target of its own name.
    pub fn with_back_end() -> impl Iterator<Item = Cpu> {
        Cpu::ALL.into_iter().filter(|cpu| cpu.info().has_back_end)
    }

    /// The name used on the command line and in `target.toml`.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether a 16-bit value is stored high byte first.
    pub fn is_big_endian(self) -> bool {
        self.info().byte_order == ByteOrder::HighFirst
    }

    /// A 16-bit value in this CPU's byte order.
    pub fn word_bytes(self, word: u16) -> [u8; 2] {
        if self.is_big_endian() { word.to_be_bytes() } else { word.to_le_bytes() }
    }

    /// Every instruction form. Where two share an encoding, the usual spelling comes first.
    pub fn forms(self) -> &'static [Form] {
        self.table().forms()
    }

    /// The form with exactly this syntax, such as `ld a,(iy+{d})`. Of several, it is the shortest.
    pub fn form(self, syntax: &str) -> Option<&'static Form> {
        self.table().find(syntax)
    }

    /// The instruction that `bytes`, lying at `address`, begin with. `None` if it is undefined or cut short.
    pub fn decode(self, address: u16, bytes: &[u8]) -> Option<Decoded> {
        self.table().starting_with(*bytes.first()?).find_map(|form| form.decode(address, bytes))
    }

    fn table(self) -> &'static Table {
        static Z80: LazyLock<Table> = LazyLock::new(|| z80::rows().finish());
        static MOS6502: LazyLock<Table> = LazyLock::new(|| mos6502::rows().finish());
        static F8: LazyLock<Table> = LazyLock::new(|| f8::rows().finish());
        static I8048: LazyLock<Table> = LazyLock::new(|| i8048::rows().finish());
        static I8086: LazyLock<Table> = LazyLock::new(|| i8086::rows().finish());
        match self {
            Cpu::Z80 => &Z80,
            Cpu::Mos6502 => &MOS6502,
            Cpu::F8 => &F8,
            Cpu::I8048 => &I8048,
            Cpu::I8086 => &I8086,
        }
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Cpu {
    type Err = UnknownCpu;

    fn from_str(name: &str) -> Result<Cpu, UnknownCpu> {
        let found = Cpu::ALL.into_iter().find(|cpu| cpu.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownCpu(name.to_owned()))
    }
}

impl TryFrom<String> for Cpu {
    type Error = UnknownCpu;

    fn try_from(name: String) -> Result<Cpu, UnknownCpu> {
        name.parse()
    }
}

/// A name that is not one of the CPUs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown CPU `{0}`; the CPUs are {names}", names = Cpu::ALL.map(Cpu::name).join(", "))]
pub struct UnknownCpu(pub String);
