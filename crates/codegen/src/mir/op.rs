//! Operations of the machine IR, and what they read and write.

use index_vec::IndexVec;
use ply8_ir::FunctionId;
use smallvec::SmallVec;

use super::{Var, Variable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Width {
    #[default]
    Byte,
    Word,
}

impl Width {
    pub fn bytes(self) -> u32 {
        self as u32 + 1
    }
}

/// A value as one part of either width or, if it has been split, as its two bytes, low first.
pub type Parts<T> = SmallVec<[T; 2]>;

pub fn one<T>(part: T) -> Parts<T> {
    std::iter::once(part).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Src {
    /// A constant byte.
    Const(u8),
    /// A constant word.
    Word(u16),
    Var(Var),
    Element(Element),
    /// An array's address, as a word.
    Address(Var),
    /// A byte of that: 0 is the low one.
    AddressByte(Var, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Var(Var),
    Element(Element),
}

/// The element at `index + offset`. The sum does not wrap, and lies within the array. Lowering counts
/// it in elements; once words have been split or kept, it counts bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    pub array: Var,
    pub index: Index,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Index {
    None,
    /// Unsigned, and of either width.
    Var(Var),
    /// The low and the high byte of a word.
    Pair(Var, Var),
    /// A byte that is added to the address in `pointer`, an array of two bytes. That stands for the array's own.
    Based {
        pointer: Var,
        index: Var,
    },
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
    /// By one, and the bit that falls out is left in the carry for a [`Test::Flag`].
    LeftIntoCarry,
    RightIntoCarry,
}

/// An operation that splitting removes, or that only a CPU with words has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WideOp {
    /// The low byte of a word.
    Low,
    High,
    /// A word from its low and its high byte.
    Concat,
    SignExtend,
    /// The product wraps.
    Multiply,
    /// Unsigned, by anything but zero.
    Quotient,
    Remainder,
    /// By a byte of at most [`WideOp::LONGEST_SHIFT`].
    Shift(Shift),
}

impl WideOp {
    pub const LONGEST_SHIFT: u8 = 16;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// Two parts are moved at once only between variables, or from constants.
    Move {
        dst: Parts<Place>,
        src: Parts<Src>,
    },
    /// Only sums and differences have two parts. An element is `dst` only if it is `left` too.
    Binary {
        alu: Alu,
        dst: Parts<Place>,
        left: Parts<Src>,
        right: Parts<Src>,
    },
    /// Once words have been split or kept, `count` is from 1 to 7. With two parts in and one out, the
    /// low one is kept.
    Shift {
        shift: Shift,
        dst: Parts<Var>,
        src: Parts<Src>,
        count: u8,
    },
    Wide {
        op: WideOp,
        dst: Var,
        args: Parts<Src>,
    },
    /// Moves to `count` elements from `dst` on. The source is one value for all, or as many elements
    /// of another array. No element has a variable index.
    Repeat {
        dst: Element,
        src: Src,
        count: u16,
    },
    /// A hint that the element is wanted soon, and that the accumulator is free now to address it.
    SetUpAddress(Element),
    /// The variable that has an index register to itself may have changed.
    SetUpIndex(Src),
    /// The array's contents are dead.
    Forget(Var),
    Call(FunctionId),
    /// Switches maskable interrupts on or off.
    Interrupts(bool),
    Push(Parts<Src>),
    Pop(Parts<Var>),
    /// Copies the return address from where a call leaves it.
    SaveLink(Parts<Var>),
    /// Code that is not ours writes these.
    Clobber(Vec<Var>),
}

/// The condition of a branch: a comparison, which the back end maps to a [`Condition`] on its flags.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Equal(Src, Src),
    Below(Parts<Src>, Parts<Src>),
    /// Signed.
    Less(Parts<Src>, Parts<Src>),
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
    /// A jump through a table is a tree of these, so that every block has at most two successors. Only the root has
    /// an `address`, which has been loaded from the table, and only the root has code.
    Table {
        address: Parts<Src>,
        split: TableSplit,
    },
}

/// Whether the entry that a jump goes through is among the first so many of its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TableSplit {
    /// See [`super::Variable::jump_table`].
    pub table: u32,
    pub below: u8,
}

/// A flag, or a function of several that the CPU can branch on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    Zero,
    Carry,
    Negative,
    /// Even parity or overflow, as the CPU has it.
    Overflow,
    CarryOrZero,
    /// The sign differs from the overflow.
    Less,
    LessOrZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub flag: Flag,
    pub set: bool,
}

impl Flag {
    /// Those that are one bit.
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
            Index::Var(var) => visit(var),
            Index::Pair(one, other) | Index::Based { pointer: one, index: other } => {
                [one, other].into_iter().for_each(visit)
            }
        }
    }
}

impl Element {
    fn rename(&mut self, map: &impl Fn(Var) -> Var) {
        self.array = map(self.array);
        self.index = match self.index {
            Index::None => Index::None,
            Index::Var(var) => Index::Var(map(var)),
            Index::Pair(low, high) => Index::Pair(map(low), map(high)),
            Index::Based { pointer, index } => Index::Based { pointer: map(pointer), index: map(index) },
        };
    }
}

impl Src {
    /// A constant, cut to the width.
    pub fn number(width: Width, value: u32) -> Src {
        match width {
            Width::Byte => Src::Const(value as u8),
            Width::Word => Src::Word(value as u16),
        }
    }

    /// A constant of either width.
    pub fn value(self) -> Option<u16> {
        if let Src::Word(value) = self { Some(value) } else { self.constant().map(u16::from) }
    }

    pub fn is_zero(self) -> bool {
        self.value() == Some(0)
    }

    pub fn width(self, vars: &IndexVec<Var, Variable>) -> Width {
        match self {
            Src::Const(_) | Src::AddressByte(..) => Width::Byte,
            Src::Word(_) | Src::Address(_) => Width::Word,
            Src::Var(var) | Src::Element(Element { array: var, .. }) => vars[var].width,
        }
    }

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
            Src::Const(_) | Src::Word(_) => {}
            Src::Var(var) | Src::Address(var) | Src::AddressByte(var, _) => visit(var),
            Src::Element(element) => {
                visit(element.array);
                element.index.each_var(visit);
            }
        }
    }

    pub(super) fn rename(&mut self, map: &impl Fn(Var) -> Var) {
        match self {
            Src::Const(_) | Src::Word(_) => {}
            Src::Var(var) | Src::Address(var) | Src::AddressByte(var, _) => *var = map(*var),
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
        Op::Move { dst: one(dst), src: one(src) }
    }

    pub fn binary(alu: Alu, dst: Place, left: Src, right: Src) -> Op {
        Op::Binary { alu, dst: one(dst), left: one(left), right: one(right) }
    }

    pub fn callee(&self) -> Option<FunctionId> {
        if let Op::Call(callee) = *self { Some(callee) } else { None }
    }

    /// Visits each source with the number of its part.
    pub fn each_source(&self, mut visit: impl FnMut(usize, Src)) {
        let mut all = |bytes: &Parts<Src>| bytes.iter().enumerate().for_each(|(n, &src)| visit(n, src));
        match self {
            Op::Move { src, .. } | Op::Shift { src, .. } | Op::Push(src) => all(src),
            Op::Binary { left, right, .. } => [left, right].into_iter().for_each(all),
            Op::Wide { args, .. } => args.iter().for_each(|&arg| visit(0, arg)),
            Op::Repeat { src, .. } | Op::SetUpIndex(src) => visit(0, *src),
            Op::SetUpAddress(_)
            | Op::Forget(_)
            | Op::Call(_)
            | Op::Interrupts(_)
            | Op::Pop(_)
            | Op::SaveLink(_)
            | Op::Clobber(_) => {}
        }
    }

    pub fn each_source_mut(&mut self, mut visit: impl FnMut(&mut Src)) {
        match self {
            Op::Repeat { src, .. } | Op::SetUpIndex(src) => visit(src),
            Op::Move { src, .. } | Op::Shift { src, .. } | Op::Push(src) | Op::Wide { args: src, .. } => {
                src.iter_mut().for_each(visit)
            }
            Op::Binary { left, right, .. } => left.iter_mut().chain(right).for_each(visit),
            Op::SetUpAddress(_)
            | Op::Forget(_)
            | Op::Call(_)
            | Op::Interrupts(_)
            | Op::Pop(_)
            | Op::SaveLink(_)
            | Op::Clobber(_) => {}
        }
    }

    /// What the operation writes, in the order of its parts. A call's effects are its callee's.
    pub fn places(&self) -> Parts<Place> {
        match self {
            Op::Move { dst, .. } | Op::Binary { dst, .. } => dst.clone(),
            Op::Shift { dst, .. } | Op::Pop(dst) | Op::SaveLink(dst) => {
                dst.iter().copied().map(Place::Var).collect()
            }
            Op::Repeat { dst, .. } => one(Place::Element(*dst)),
            Op::Clobber(vars) => vars.iter().copied().map(Place::Var).collect(),
            Op::Forget(var) | Op::Wide { dst: var, .. } => one(Place::Var(*var)),
            Op::SetUpAddress(_) | Op::SetUpIndex(_) | Op::Call(_) | Op::Interrupts(_) | Op::Push(_) => {
                Parts::new()
            }
        }
    }

    /// Visits what is read. A store does not read its array.
    pub fn each_use(&self, mut visit: impl FnMut(Var)) {
        self.each_source(|_, src| src.each_var(&mut visit));
        self.places().iter().filter_map(|place| place.element()).for_each(|to| to.index.each_var(&mut visit));
        if let Op::SetUpAddress(element) = self {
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
            Op::Forget(var) | Op::Wide { dst: var, .. } => rename(var),
            Op::SetUpAddress(element) | Op::Repeat { dst: element, .. } => element.rename(map),
            Op::SetUpIndex(_) | Op::Call(_) | Op::Interrupts(_) | Op::Push(_) => {}
        }
    }
}

impl Test {
    /// It depends on what the branch before it has done, so nothing may come between them.
    pub fn continues_branch(&self) -> bool {
        match self {
            Test::Table { address, .. } => address.is_empty(),
            _ => matches!(self, Test::Flag(_)),
        }
    }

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
            Test::Table { address, .. } => address.iter_mut().for_each(visit),
            Test::Flag(_) => {}
        }
    }
}
