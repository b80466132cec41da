//! Registers, as sets of byte-wide units. Two registers overlap just if they share a unit.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use ply8_isa::Places;

use crate::mir::Width;

/// One unit, or two that make a word. A pair that holds word variables is an even unit and the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg {
    low: u8,
    /// The same as `low` in a byte register.
    high: u8,
}

impl Reg {
    pub const fn unit(number: u8) -> Reg {
        Reg { low: number, high: number }
    }

    pub const fn pair(low: Reg, high: Reg) -> Reg {
        Reg { low: low.low, high: high.low }
    }

    /// The number of its low unit.
    pub fn index(self) -> usize {
        self.low.into()
    }

    pub fn width(self) -> Width {
        if self.low == self.high { Width::Byte } else { Width::Word }
    }

    pub const fn low(self) -> Reg {
        Reg::unit(self.low)
    }

    pub const fn high(self) -> Reg {
        Reg::unit(self.high)
    }

    pub fn halves(self) -> [Reg; 2] {
        [self.low(), self.high()]
    }

    /// The register of this width that begins at the same unit.
    pub fn resized(self, width: Width) -> Reg {
        Reg { low: self.low, high: self.low + width as u8 }
    }
}

/// A set of units and other tracked parts of the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Regs(u32);

impl Regs {
    pub const MOST_UNITS: usize = 14;
    const COUNT: usize = Self::MOST_UNITS + 4;
    pub const NONE: Regs = Regs(0);
    pub const UNITS: Regs = Regs((1 << Self::MOST_UNITS) - 1);
    /// The zero and sign flags.
    pub const SIGNS: Regs = Regs(1 << Self::MOST_UNITS);
    pub const CARRY: Regs = Regs(2 << Self::MOST_UNITS);
    pub const POINTERS: [Regs; 2] = [Regs(4 << Self::MOST_UNITS), Regs(8 << Self::MOST_UNITS)];
    pub const ALL: Regs = Regs((1 << Self::COUNT) - 1);
    const EVEN_UNITS: u32 = 0x5555 & Self::UNITS.0;

    /// The units and flags, which fit in 16 bits.
    pub fn packed(self) -> u16 {
        self.0 as u16
    }

    pub fn from_packed(bits: u16) -> Regs {
        Regs(bits.into())
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: impl Into<Regs>) -> bool {
        self.0 & other.into().0 != 0
    }

    /// With the rest of each register of this width that it meets.
    pub fn rounded_up(self, width: Width) -> Regs {
        match width {
            Width::Byte => self,
            Width::Word => Regs(self.0 | (((self.0 | self.0 >> 1) & Self::EVEN_UNITS) * 3)),
        }
    }

    /// The registers of this width that lie in the set, in order.
    pub fn registers(self, width: Width) -> impl Iterator<Item = Reg> {
        let mut rest = match width {
            Width::Byte => self.0 & Self::UNITS.0,
            Width::Word => self.0 & self.0 >> 1 & Self::EVEN_UNITS,
        };
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Reg::unit(rest.trailing_zeros() as u8))?;
            rest &= rest - 1;
            Some(lowest.resized(width))
        })
    }

    /// The units in the set, in order.
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        self.registers(Width::Byte)
    }

    pub fn first(self) -> Option<Reg> {
        self.iter().next()
    }
}

/// The places of the instruction table that lie behind each bit of [`Regs`].
#[derive(Clone, Copy)]
pub struct Tracked([Places; Regs::COUNT]);

impl Tracked {
    pub const fn new(units: &[Places], signs: Places, carry: Places, pointers: [Places; 2]) -> Tracked {
        let mut all = [0; Regs::COUNT];
        let (first, rest) = all.split_at_mut(Regs::MOST_UNITS);
        first.split_at_mut(units.len()).0.copy_from_slice(units);
        rest.copy_from_slice(&[signs, carry, pointers[0], pointers[1]]);
        Tracked(all)
    }

    pub fn overlapping(&self, places: Places) -> Regs {
        Regs((0..Regs::COUNT).filter(|&bit| self.0[bit] & places != 0).map(|bit| 1 << bit).sum())
    }

    pub fn places(&self, parts: Regs) -> Places {
        (0..Regs::COUNT).filter(|&bit| parts.0 >> bit & 1 == 1).fold(0, |all, bit| all | self.0[bit])
    }

    /// The parts themselves, and those that are other views of the same bits.
    pub fn aliases(&self, parts: Regs) -> Regs {
        self.overlapping(self.places(parts))
    }

    /// What an instruction that reads `places` depends on. Registers stand for a pointer made of them.
    pub fn inputs(&self, places: Places) -> Regs {
        self.overlapping(places & !self.places(Regs::UNITS)) | self.overlapping(places) & Regs::UNITS
    }
}

impl From<Reg> for Regs {
    fn from(reg: Reg) -> Regs {
        Regs(1 << reg.low | 1 << reg.high)
    }
}

impl<const N: usize> From<[Reg; N]> for Regs {
    fn from(regs: [Reg; N]) -> Regs {
        regs.into_iter().collect()
    }
}

impl FromIterator<Reg> for Regs {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> Regs {
        regs.into_iter().fold(Regs::NONE, |set, reg| set | reg)
    }
}

impl<T: Into<Regs>> BitOr<T> for Regs {
    type Output = Regs;
    fn bitor(self, other: T) -> Regs {
        Regs(self.0 | other.into().0)
    }
}

impl<T: Into<Regs>> BitOrAssign<T> for Regs {
    fn bitor_assign(&mut self, other: T) {
        self.0 |= other.into().0;
    }
}

impl<T: Into<Regs>> BitAnd<T> for Regs {
    type Output = Regs;
    fn bitand(self, other: T) -> Regs {
        Regs(self.0 & other.into().0)
    }
}

impl<T: Into<Regs>> Sub<T> for Regs {
    type Output = Regs;
    fn sub(self, other: T) -> Regs {
        Regs(self.0 & !other.into().0)
    }
}
