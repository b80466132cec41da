//! Operations of the machine IR, and what they read and write.

use ply8_ir::FunctionId;
use smallvec::SmallVec;

use super::Var;

/// The bytes of a value, low first.
pub type Bytes<T> = SmallVec<[T; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Src {
    Const(u8),
    Var(Var),
    Element(Element),
    /// A byte of an array's address: 0 is the low one.
    AddressOf(Var, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Var(Var),
    Element(Element),
}

/// Byte `index + offset` of an array. The sum does not wrap, and lies within the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    pub array: Var,
    pub index: Index,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Index {
    None,
    Byte(Var),
    Word(Var, Var),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Add,
    Sub,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shift {
    Left,
    Right,
    /// Right, with copies of the sign.
    Signed,
    /// Left by one, and the bit that falls out is left in the carry for a [`Test::Flag`].
    IntoCarry,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// Two bytes are moved at once only between variables, or from constants.
    Move {
        dst: Bytes<Place>,
        src: Bytes<Src>,
    },
    /// Only sums and differences have two bytes. An element is `dst` only if it is `left` too.
    Binary {
        alu: Alu,
        dst: Bytes<Place>,
        left: Bytes<Src>,
        right: Bytes<Src>,
    },
    /// `count` is from 1 to 7. With two bytes in and one out, the low one is kept.
    Shift {
        shift: Shift,
        dst: Bytes<Var>,
        src: Bytes<Src>,
        count: u8,
    },
    /// A hint that the element is wanted soon, and that the accumulator is free now to address it.
    Aim(Element),
    /// The array's contents are dead.
    Forget(Var),
    Call(FunctionId),
    Push(Bytes<Src>),
    Pop(Bytes<Var>),
    /// Copies the return address from where a call leaves it.
    SaveLink(Bytes<Var>),
    /// Code that is not ours writes these.
    Clobber(Vec<Var>),
}

/// The condition of a branch.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Equal(Src, Src),
    Below(Bytes<Src>, Bytes<Src>),
    /// Signed.
    Less(Bytes<Src>, Bytes<Src>),
    Negative(Src),
    /// The two have no set bit in common.
    Disjoint(Src, Src),
    /// Runs one of the back end's probes on the byte, and tests a flag.
    Probe {
        src: Src,
        probe: usize,
        operand: u8,
        condition: Condition,
    },
    /// Tests a flag that the probe or shift just before has left.
    Flag(Condition),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    Zero,
    Carry,
    Negative,
    /// Even parity or overflow, as the CPU has it.
    Overflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub flag: Flag,
    pub set: bool,
}

impl Flag {
    pub const ALL: [Flag; 4] = [Flag::Zero, Flag::Carry, Flag::Negative, Flag::Overflow];

    pub fn is(self, set: bool) -> Condition {
        Condition { flag: self, set }
    }
}

impl Condition {
    pub fn negated(self) -> Self {
        self.flag.is(!self.set)
    }
}

impl Alu {
    pub fn commutes(self) -> bool {
        self != Alu::Sub
    }

    pub fn apply(self, left: u8, right: u8) -> u8 {
        match self {
            Alu::Add => left.wrapping_add(right),
            Alu::Sub => left.wrapping_sub(right),
            Alu::And => left & right,
            Alu::Or => left | right,
            Alu::Xor => left ^ right,
        }
    }
}

impl Index {
    pub fn each_var(self, mut visit: impl FnMut(Var)) {
        match self {
            Index::None => {}
            Index::Byte(var) => visit(var),
            Index::Word(low, high) => [low, high].into_iter().for_each(visit),
        }
    }
}

impl Element {
    fn rename(&mut self, map: &impl Fn(Var) -> Var) {
        self.array = map(self.array);
        self.index = match self.index {
            Index::None => Index::None,
            Index::Byte(var) => Index::Byte(map(var)),
            Index::Word(low, high) => Index::Word(map(low), map(high)),
        };
    }
}

impl Src {
    pub fn var(self) -> Option<Var> {
        if let Src::Var(var) = self { Some(var) } else { None }
    }

    pub fn constant(self) -> Option<u8> {
        if let Src::Const(value) = self { Some(value) } else { None }
    }

    pub fn element(self) -> Option<Element> {
        if let Src::Element(element) = self { Some(element) } else { None }
    }

    pub fn each_var(self, mut visit: impl FnMut(Var)) {
        match self {
            Src::Const(_) => {}
            Src::Var(var) | Src::AddressOf(var, _) => visit(var),
            Src::Element(element) => {
                visit(element.array);
                element.index.each_var(visit);
            }
        }
    }

    pub(super) fn rename(&mut self, map: &impl Fn(Var) -> Var) {
        match self {
            Src::Const(_) => {}
            Src::Var(var) | Src::AddressOf(var, _) => *var = map(*var),
            Src::Element(element) => element.rename(map),
        }
    }
}

impl Place {
    pub fn var(self) -> Option<Var> {
        Src::from(self).var()
    }

    pub fn element(self) -> Option<Element> {
        Src::from(self).element()
    }
}

impl From<Place> for Src {
    fn from(place: Place) -> Src {
        match place {
            Place::Var(var) => Src::Var(var),
            Place::Element(element) => Src::Element(element),
        }
    }
}

impl Op {
    pub fn copy(dst: Place, src: Src) -> Op {
        Op::Move { dst: [dst].into_iter().collect(), src: [src].into_iter().collect() }
    }

    pub fn binary(alu: Alu, dst: Place, left: Src, right: Src) -> Op {
        let one = |src| [src].into_iter().collect();
        Op::Binary { alu, dst: [dst].into_iter().collect(), left: one(left), right: one(right) }
    }

    pub fn callee(&self) -> Option<FunctionId> {
        if let Op::Call(callee) = *self { Some(callee) } else { None }
    }

    /// Visits each source with the number of its byte.
    pub fn each_source(&self, mut visit: impl FnMut(usize, Src)) {
        let mut all = |bytes: &Bytes<Src>| bytes.iter().enumerate().for_each(|(n, &src)| visit(n, src));
        match self {
            Op::Move { src, .. } | Op::Shift { src, .. } | Op::Push(src) => all(src),
            Op::Binary { left, right, .. } => [left, right].into_iter().for_each(all),
            Op::Aim(_) | Op::Forget(_) | Op::Call(_) | Op::Pop(_) | Op::SaveLink(_) | Op::Clobber(_) => {}
        }
    }

    pub fn each_source_mut(&mut self, visit: impl FnMut(&mut Src)) {
        match self {
            Op::Move { src, .. } | Op::Shift { src, .. } | Op::Push(src) => src.iter_mut().for_each(visit),
            Op::Binary { left, right, .. } => left.iter_mut().chain(right).for_each(visit),
            Op::Aim(_) | Op::Forget(_) | Op::Call(_) | Op::Pop(_) | Op::SaveLink(_) | Op::Clobber(_) => {}
        }
    }

    /// What the operation writes, in the order of its bytes. A call's effects are its callee's.
    pub fn places(&self) -> Bytes<Place> {
        match self {
            Op::Move { dst, .. } | Op::Binary { dst, .. } => dst.clone(),
            Op::Shift { dst, .. } | Op::Pop(dst) | Op::SaveLink(dst) => {
                dst.iter().copied().map(Place::Var).collect()
            }
            Op::Clobber(vars) => vars.iter().copied().map(Place::Var).collect(),
            Op::Forget(array) => [Place::Var(*array)].into_iter().collect(),
            Op::Aim(_) | Op::Call(_) | Op::Push(_) => Bytes::new(),
        }
    }

    /// Visits what is read. A store does not read its array.
    pub fn each_use(&self, mut visit: impl FnMut(Var)) {
        self.each_source(|_, src| src.each_var(&mut visit));
        self.places().iter().filter_map(|place| place.element()).for_each(|to| to.index.each_var(&mut visit));
        if let Op::Aim(element) = self {
            element.index.each_var(visit);
        }
    }

    /// Visits what is written, wholly or in part.
    pub fn each_write(&self, visit: impl FnMut(Var)) {
        let written = |place| match place {
            Place::Var(var) => var,
            Place::Element(element) => element.array,
        };
        self.places().into_iter().map(written).for_each(visit);
    }

    pub fn each_var(&self, mut visit: impl FnMut(Var)) {
        self.each_use(&mut visit);
        self.each_write(visit);
    }

    pub fn uses(&self, var: Var) -> bool {
        let mut found = false;
        self.each_use(|used| found |= used == var);
        found
    }

    pub fn writes(&self, var: Var) -> bool {
        let mut found = false;
        self.each_write(|written| found |= written == var);
        found
    }

    pub(super) fn rename(&mut self, map: &impl Fn(Var) -> Var) {
        self.each_source_mut(|src| src.rename(map));
        let rename = |var: &mut Var| *var = map(*var);
        match self {
            Op::Move { dst, .. } | Op::Binary { dst, .. } => dst.iter_mut().for_each(|place| match place {
                Place::Var(var) => rename(var),
                Place::Element(element) => element.rename(map),
            }),
            Op::Shift { dst, .. } | Op::Pop(dst) | Op::SaveLink(dst) => dst.iter_mut().for_each(rename),
            Op::Clobber(vars) => vars.iter_mut().for_each(rename),
            Op::Forget(array) => rename(array),
            Op::Aim(element) => element.rename(map),
            Op::Call(_) | Op::Push(_) => {}
        }
    }
}

impl Test {
    pub fn sources(&self) -> SmallVec<[Src; 4]> {
        let mut sources = SmallVec::new();
        self.clone().each_source_mut(|src| sources.push(*src));
        sources
    }

    pub fn each_source_mut(&mut self, mut visit: impl FnMut(&mut Src)) {
        match self {
            Test::Equal(left, right) | Test::Disjoint(left, right) => {
                [left, right].into_iter().for_each(visit)
            }
            Test::Below(left, right) | Test::Less(left, right) => {
                left.iter_mut().chain(right).for_each(visit)
            }
            Test::Negative(src) | Test::Probe { src, .. } => visit(src),
            Test::Flag(_) => {}
        }
    }
}
