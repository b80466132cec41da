//! What is known about the machine between two instructions.
//!
//! Registers are caches of variables. A live variable that has no entry here is in its home; one
//! with an entry is also in the entry's registers, and if the entry is stale, only there. Equal
//! knowledge has equal bits, so states can be compared and hashed as they are.

use std::hash::{Hash, Hasher};
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use ply8_isa::Places;

use crate::mir::{Condition, Flag, Src, Var};

/// One of a back end's up to seven byte registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub u8);

impl Reg {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A set of registers and other tracked parts of the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Regs(u16);

impl Regs {
    pub const COUNT: usize = 11;
    pub const NONE: Regs = Regs(0);
    pub const BYTES: Regs = Regs(0x7f);
    /// The zero and sign flags.
    pub const SIGNS: Regs = Regs(1 << 7);
    pub const CARRY: Regs = Regs(1 << 8);
    pub const POINTERS: [Regs; 2] = [Regs(1 << 9), Regs(1 << 10)];
    pub const ALL: Regs = Regs((1 << Self::COUNT) - 1);

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: impl Into<Regs>) -> bool {
        self.0 & other.into().0 != 0
    }

    /// The byte registers in the set, in order.
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        let mut rest = self.0 & Self::BYTES.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Reg(rest.trailing_zeros() as u8))?;
            rest &= rest - 1;
            Some(lowest)
        })
    }

    pub fn first(self) -> Option<Reg> {
        self.iter().next()
    }
}

/// The places of the instruction table that lie behind each bit of [`Regs`].
#[derive(Clone, Copy)]
pub struct Tracked(pub [Places; Regs::COUNT]);

impl Tracked {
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
        self.overlapping(places & !self.places(Regs::BYTES)) | self.overlapping(places) & Regs::BYTES
    }
}

impl From<Reg> for Regs {
    fn from(reg: Reg) -> Regs {
        Regs(1 << reg.0)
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

/// A variable, where it is cached, and whether its home is out of date, packed into one word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Entry(u32);

impl Entry {
    pub fn new(var: Var, places: Regs, stale: bool) -> Self {
        Entry(var.raw() << 9 | u32::from(stale) << 8 | u32::from(places.0 & 0xff))
    }

    pub fn var(self) -> Var {
        Var::from_raw(self.0 >> 9)
    }

    /// Its registers, and [`Regs::SIGNS`] if those flags describe it.
    pub fn places(self) -> Regs {
        Regs(self.0 as u16 & 0xff)
    }

    pub fn regs(self) -> Regs {
        self.places() & Regs::BYTES
    }

    pub fn is_stale(self) -> bool {
        self.0 & 0x100 != 0
    }
}

/// A variable or a constant, as one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term(std::num::NonZeroU32);

impl Term {
    pub fn of(src: Src) -> Option<Term> {
        let code = match src {
            Src::Const(value) => u32::from(value),
            Src::Var(var) => 256 + var.raw(),
            Src::Element(_) | Src::AddressOf(..) => return None,
        };
        std::num::NonZeroU32::new(code + 1).map(Term)
    }

    fn var(self) -> Option<Var> {
        self.0.get().checked_sub(257).map(Var::from_raw)
    }
}

/// An address register holds `base`, plus `index` if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub index: Option<Var>,
    pub base: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// In the order of their variables; the rest are zero.
    entries: [Entry; State::CAPACITY],
    len: u8,
    /// The registers that hold a known number, and those numbers; the rest are zero.
    constant_regs: Regs,
    constants: [u8; 7],
    /// The registers whose contents the zero and sign flags describe.
    pub signed: Regs,
    pub carry: Option<bool>,
    /// The zero flag says whether these are equal.
    pub equal: Option<[Term; 2]>,
    /// The carry has the given value just if the first is below the second.
    pub below: Option<([Term; 2], bool)>,
    pub pointers: [Option<Pointer>; 2],
    /// An instruction earlier in this block can still be amended.
    pub amendable: bool,
}

/// States that differ in their flags alone are too few to be worth the time.
impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.entries(), self.constant_regs, self.constants, self.pointers).hash(hasher);
    }
}

impl State {
    pub const CAPACITY: usize = 14;

    pub fn entries(&self) -> &[Entry] {
        &self.entries[..self.len.into()]
    }

    pub fn entry(&self, var: Var) -> Option<Entry> {
        self.entries().iter().copied().find(|entry| entry.var() == var)
    }

    /// Adds or replaces the variable's entry. Fails if there is no room.
    #[must_use]
    pub fn put(&mut self, entry: Entry) -> Option<()> {
        let len = usize::from(self.len);
        let position = self.entries().iter().position(|other| other.var() >= entry.var()).unwrap_or(len);
        if position == len || self.entries[position].var() != entry.var() {
            (len < Self::CAPACITY).then_some(())?;
            (position..len).rev().for_each(|from| self.entries.swap(from, from + 1));
            self.len += 1;
        }
        self.entries[position] = entry;
        Some(())
    }

    /// Replaces each entry by what `change` gives; one that is left with no place goes.
    pub fn update(&mut self, mut change: impl FnMut(Entry) -> Option<Entry>) {
        let mut kept = 0;
        for position in 0..self.len.into() {
            let entry = std::mem::take(&mut self.entries[position]);
            if let Some(entry) = change(entry).filter(|entry| !entry.places().is_empty()) {
                self.entries[kept] = entry;
                kept += 1;
            }
        }
        self.len = kept as u8;
    }

    pub fn constant(&self, reg: Reg) -> Option<u8> {
        self.constant_regs.meets(reg).then(|| self.constants[reg.index()])
    }

    pub fn constant_regs(&self) -> Regs {
        self.constant_regs
    }

    /// The registers that hold some variable.
    pub fn occupied_regs(&self) -> Regs {
        self.entries().iter().fold(Regs::NONE, |regs, entry| regs | entry.regs())
    }

    pub fn set_constant(&mut self, reg: Reg, value: Option<u8>) {
        self.constants[reg.index()] = value.unwrap_or(0);
        self.constant_regs =
            if value.is_some() { self.constant_regs | reg } else { self.constant_regs - reg };
    }

    /// Some flag whose value is known.
    pub fn sure_condition(&self) -> Option<Condition> {
        let described = self.signed.iter().find_map(|reg| self.constant(reg));
        self.carry.map(|carry| Flag::Carry.is(carry)).or(described.map(|value| Flag::Zero.is(value == 0)))
    }

    pub fn occupants(&self, regs: impl Into<Regs>) -> impl Iterator<Item = Entry> {
        let regs = regs.into();
        self.entries().iter().copied().filter(move |entry| entry.places().meets(regs))
    }

    /// Forgets what was known about these parts of the machine.
    pub fn clobber(&mut self, regs: Regs) {
        if regs.meets(Regs::BYTES | Regs::SIGNS) {
            self.update(|entry| Some(Entry::new(entry.var(), entry.places() - regs, entry.is_stale())));
            (regs & self.constant_regs).iter().for_each(|reg| self.set_constant(reg, None));
            self.signed = self.signed - regs;
        }
        if regs.meets(Regs::SIGNS) {
            (self.signed, self.equal) = (Regs::NONE, None);
        }
        if regs.meets(Regs::CARRY) {
            (self.carry, self.below) = (None, None);
        }
        for (pointer, part) in self.pointers.iter_mut().zip(Regs::POINTERS) {
            pointer.take_if(|_| regs.meets(part));
        }
    }

    /// Whatever is in `from` is now in `to` as well, which may be [`Regs::SIGNS`].
    pub fn spread(&mut self, from: Reg, to: Regs) {
        for entry in self.entries[..self.len.into()].iter_mut().filter(|entry| entry.regs().meets(from)) {
            *entry = Entry::new(entry.var(), entry.places() | to, entry.is_stale());
        }
        to.iter().for_each(|reg| self.set_constant(reg, self.constant(from)));
        if to.meets(Regs::SIGNS) {
            self.signed |= from;
        }
        if self.signed.meets(from) {
            self.signed |= to & Regs::BYTES;
        }
    }

    pub fn swap(&mut self, one: Reg, other: Reg) {
        let swapped = |regs: Regs| {
            if regs.meets(one) != regs.meets(other) {
                Regs(regs.0 ^ Regs::from([one, other]).0)
            } else {
                regs
            }
        };
        self.update(|entry| Some(Entry::new(entry.var(), swapped(entry.places()), entry.is_stale())));
        (self.signed, self.constant_regs) = (swapped(self.signed), swapped(self.constant_regs));
        self.constants.swap(one.index(), other.index());
    }

    /// Forgets everything about the variables that `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(Var) -> bool) {
        self.update(|entry| keep(entry.var()).then_some(entry));
        let lost = |terms: &[Term; 2]| terms.iter().any(|term| term.var().is_some_and(|var| !keep(var)));
        self.equal.take_if(|terms| lost(terms));
        self.below.take_if(|(terms, _)| lost(terms));
        for pointer in &mut self.pointers {
            pointer.take_if(|pointer| pointer.index.is_some_and(|var| !keep(var)));
        }
    }

    /// What holds in both states. A variable that is stale in one and has no register in common
    /// with the other is left out, so getting there takes a store.
    pub fn meet(&self, other: &State) -> State {
        let mut both = *self;
        both.update(|entry| {
            let theirs = other.entry(entry.var())?;
            let (places, stale) = (entry.places() & theirs.places(), entry.is_stale() || theirs.is_stale());
            places.meets(Regs::BYTES).then_some(Entry::new(entry.var(), places, stale))
        });
        fn common<T: PartialEq>(mine: Option<T>, theirs: Option<T>) -> Option<T> {
            mine.filter(|mine| Some(mine) == theirs.as_ref())
        }
        for reg in self.constant_regs.iter() {
            both.set_constant(reg, common(self.constant(reg), other.constant(reg)));
        }
        State {
            pointers: std::array::from_fn(|n| common(self.pointers[n], other.pointers[n])),
            carry: common(self.carry, other.carry),
            signed: Regs::NONE,
            equal: None,
            below: None,
            amendable: false,
            ..both
        }
    }
}
