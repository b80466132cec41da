//! What is known about the machine between two instructions.
//!
//! Registers are caches of variables. A live variable that has no entry here is in its home; one
//! with an entry is also in the entry's registers, and if the entry is stale, only there. Equal
//! knowledge has equal bits, so states can be compared and hashed as they are.

use std::hash::{Hash, Hasher};

use super::registers::{Reg, Regs};
use crate::mir::{Condition, Flag, Src, Var, Width};

/// A variable, where it is cached, and whether its home is out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    var: Var,
    places: u16,
    width: Width,
    stale: bool,
}

impl Entry {
    pub fn new(var: Var, width: Width, places: Regs, stale: bool) -> Self {
        Entry { var, places: places.packed(), width, stale }
    }

    pub fn held_in(var: Var, reg: Reg, stale: bool) -> Self {
        Entry::new(var, reg.width(), reg.into(), stale)
    }

    pub fn with_places(self, places: Regs) -> Self {
        Entry { places: places.packed(), ..self }
    }

    pub fn with_stale(self, stale: bool) -> Self {
        Entry { stale, ..self }
    }

    /// What is left once these parts have been overwritten.
    pub fn without(self, parts: Regs) -> Self {
        self.with_places(self.places() - parts.rounded_up(self.width))
    }

    pub fn var(self) -> Var {
        self.var
    }

    pub fn width(self) -> Width {
        self.width
    }

    /// Its units, and [`Regs::SIGNS`] if those flags describe it.
    pub fn places(self) -> Regs {
        Regs::from_packed(self.places)
    }

    pub fn regs(self) -> Regs {
        self.places() & Regs::UNITS
    }

    pub fn registers(self) -> impl Iterator<Item = Reg> {
        self.places().registers(self.width)
    }

    pub fn is_stale(self) -> bool {
        self.stale
    }
}

impl Default for Entry {
    fn default() -> Self {
        Entry::new(Var::new(0), Width::Byte, Regs::NONE, false)
    }
}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u32(self.var.raw() << 16 ^ u32::from(self.stale) << 15 ^ u32::from(self.places));
    }
}

/// A variable or a constant, as one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term(std::num::NonZeroU32);

impl Term {
    const FIRST_VARIABLE: u32 = 0x1_0000;

    pub fn of(src: Src) -> Option<Term> {
        let code = match src {
            Src::Const(value) => u32::from(value),
            Src::Word(value) => u32::from(value),
            Src::Var(var) => Self::FIRST_VARIABLE + var.raw(),
            Src::Element(_) | Src::Address(_) | Src::AddressByte(..) => return None,
        };
        std::num::NonZeroU32::new(code + 1).map(Term)
    }

    fn var(self) -> Option<Var> {
        self.0.get().checked_sub(Self::FIRST_VARIABLE + 1).map(Var::from_raw)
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
    /// The units that hold a known number, and those numbers; the rest are zero.
    constant_regs: Regs,
    constants: [u8; Regs::MOST_UNITS],
    /// The units whose contents, as a byte, the zero and sign flags describe.
    pub signed: Regs,
    pub carry: Option<bool>,
    /// The zero flag says whether these are equal.
    pub equal: Option<[Term; 2]>,
    /// The carry has the given value just if the first is below the second.
    pub below: Option<([Term; 2], bool)>,
    pub pointers: [Option<Pointer>; 2],
    /// An instruction earlier in this block can still be patched.
    pub patchable: bool,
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

    /// The number in a register of either width.
    pub fn value(&self, reg: Reg) -> Option<u16> {
        let low = self.constant(reg.low())?;
        match reg.width() {
            Width::Byte => Some(low.into()),
            Width::Word => Some(u16::from_le_bytes([low, self.constant(reg.high())?])),
        }
    }

    pub fn set_value(&mut self, reg: Reg, value: u16) {
        Regs::from(reg)
            .iter()
            .zip(value.to_le_bytes())
            .for_each(|(unit, byte)| self.set_constant(unit, Some(byte)));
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
    pub fn known_condition(&self) -> Option<Condition> {
        let described = self.signed.iter().find_map(|reg| self.constant(reg));
        self.carry.map(|carry| Flag::Carry.is(carry)).or(described.map(|value| Flag::Zero.is(value == 0)))
    }

    pub fn occupants(&self, regs: impl Into<Regs>) -> impl Iterator<Item = Entry> {
        let regs = regs.into();
        self.entries().iter().copied().filter(move |entry| entry.places().meets(regs))
    }

    /// Forgets what was known about these parts of the machine.
    pub fn clobber(&mut self, regs: Regs) {
        if regs.meets(Regs::UNITS | Regs::SIGNS) {
            self.update(|entry| Some(entry.without(regs)));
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

    /// The variables of its width that are in `from` are now in `to` as well.
    fn spread(&mut self, from: Reg, to: Regs) {
        let is_held = |entry: &&mut Entry| entry.regs().meets(from) && entry.width == from.width();
        for entry in self.entries[..self.len.into()].iter_mut().filter(is_held) {
            *entry = entry.with_places(entry.places() | to);
        }
    }

    pub fn copy(&mut self, to: Reg, from: Reg) {
        self.spread(from, to.into());
        for (to, from) in to.halves().into_iter().zip(from.halves()) {
            self.set_constant(to, self.constant(from));
            if self.signed.meets(from) {
                self.signed |= to;
            }
        }
    }

    /// The zero and sign flags now describe what is in the register.
    pub fn signs_follow(&mut self, reg: Reg) {
        self.spread(reg, Regs::SIGNS);
        if reg.width() == Width::Byte {
            self.signed |= reg;
        }
    }

    /// Whether the zero and sign flags describe a value of this width that is in these places.
    pub fn has_signs(&self, places: Regs, width: Width) -> bool {
        places.meets(Regs::SIGNS) || width == Width::Byte && places.meets(self.signed)
    }

    /// Exchanges two units. A word is exchanged by its halves.
    pub fn swap(&mut self, one: Reg, other: Reg) {
        let swapped = |regs: Regs| {
            if regs.meets(one) != regs.meets(other) {
                (regs | [one, other]) - (regs & [one, other])
            } else {
                regs
            }
        };
        self.update(|entry| Some(entry.with_places(swapped(entry.places()))));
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
            places.meets(Regs::UNITS).then_some(entry.with_places(places).with_stale(stale))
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
            patchable: false,
            ..both
        }
    }
}
