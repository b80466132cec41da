//! Machine code in blocks: what selection makes, and the last passes work on.

use index_vec::{IndexVec, define_index_type};
use ply8_ir::{FunctionId, Location};
use ply8_isa::Form;

use crate::check::Invariants;
use crate::mir::{Condition, TableSplit, Var};
use crate::weights::Weight;

define_index_type! { pub struct Label = u32; }

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arg {
    Number(i32),
    /// An address, counted from the start of this instruction.
    Here(i8),
    Function(FunctionId),
    /// An offset in the code that outlining has shared.
    Shared(u16),
    /// The number of a subroutine that a call of one byte reaches. The call has no field for it.
    Restart(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub form: &'static Form,
    pub args: [Arg; 2],
    /// The variable or array whose storage it reaches, and the next byte's if it moves a word.
    pub about: Option<Var>,
    pub also: Option<Var>,
    /// It lies within the reach of an [`Arg::Here`], so nothing may come between it and the line before.
    pub glued: bool,
    /// It is no instruction, but asks for a change to an earlier one.
    pub is_patch: bool,
    /// The position in its block, from 1, of the operation that it was selected for; else 0.
    pub step: u32,
    pub location: Location,
    pub holders: Holders,
}

/// For each of the names at an instruction's location, where it reads or writes that variable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Holders(pub [Holder; MOST_NAMES]);

/// Names beyond so many at one location are not followed.
pub const MOST_NAMES: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Holder {
    #[default]
    None,
    Home,
    /// By the number of its low unit.
    Register(u8),
}

impl Line {
    pub fn new(form: &'static Form, given: &[Arg]) -> Self {
        debug_assert_eq!(given.len(), form.fields.len(), "operands of `{}`", form.syntax);
        let mut args = [Arg::Number(0); 2];
        args[..given.len()].copy_from_slice(given);
        Line {
            form,
            args,
            about: None,
            also: None,
            glued: false,
            is_patch: false,
            step: 0,
            location: Location::NONE,
            holders: Default::default(),
        }
    }

    pub fn glue(self) -> Self {
        Line { glued: true, ..self }
    }

    /// From now on it also stands for an equal instruction from elsewhere.
    pub fn share_with(&mut self, other: &Line) {
        self.location = self.location.merged(other.location);
        self.location.is_shared |= self.holders != other.holders || self.about != other.about;
    }

    pub fn is(&self, form: &Form) -> bool {
        std::ptr::eq(self.form, form)
    }

    /// Equal for lines that are the same instruction.
    pub fn key(&self) -> (usize, [Arg; 2], bool) {
        (std::ptr::from_ref(self.form) as usize, self.args, self.glued)
    }

    pub fn callee(&self) -> Option<FunctionId> {
        if let Arg::Function(callee) = self.args[0] { Some(callee) } else { None }
    }
}

pub fn size_of(lines: &[Line]) -> u32 {
    lines.iter().map(|line| u32::from(line.form.size)).sum()
}

/// Where each of some pieces begins, if they follow one another.
pub fn offsets(sizes: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
    sizes.scan(0, |offset, size| Some(std::mem::replace(offset, *offset + size)))
}

#[derive(Clone, Default)]
pub struct Code {
    /// The first is the entry.
    pub blocks: IndexVec<Label, Block>,
    /// Callers may rely on the zero and sign flags that it returns with.
    pub returns_signs: bool,
    /// For the blocks as they were selected. An `extern` function has them too.
    pub invariants: Invariants,
}

/// Empty for the functions that are not emitted.
pub type Codes = IndexVec<FunctionId, Code>;

impl Block {
    /// It only tells the entries of a jump table apart.
    pub fn is_within_table(&self) -> bool {
        self.lines.is_empty() && matches!(self.exit, Exit::Table { .. })
    }
}

pub const START: Label = Label::from_raw_unchecked(0);

#[derive(Clone)]
pub struct Block {
    pub lines: Vec<Line>,
    pub exit: Exit,
    /// A condition that always holds at the end, so that a branch can stand for the jump.
    pub known_condition: Option<Condition>,
    pub weight: Weight,
    pub location: Location,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Jump(Label),
    Branch {
        condition: Condition,
        then: Label,
        otherwise: Label,
        chance: f64,
    },
    /// The last line jumps through a table. A block without lines goes on telling its entries apart.
    Table {
        split: TableSplit,
        then: Label,
        otherwise: Label,
    },
    /// The last line returns or jumps away, or the end is never reached.
    Stop,
}

impl Exit {
    pub fn successors(self) -> impl Iterator<Item = Label> {
        let both = match self {
            Exit::Jump(to) => [Some(to), None],
            Exit::Branch { then, otherwise, .. } | Exit::Table { then, otherwise, .. } => {
                [Some(then), Some(otherwise)]
            }
            Exit::Stop => [None, None],
        };
        both.into_iter().flatten()
    }

    pub fn retarget(&mut self, mut map: impl FnMut(Label) -> Label) {
        match self {
            Exit::Jump(to) => *to = map(*to),
            Exit::Branch { then, otherwise, .. } | Exit::Table { then, otherwise, .. } => {
                (*then, *otherwise) = (map(*then), map(*otherwise))
            }
            Exit::Stop => {}
        }
    }
}

impl Code {
    /// Where this entry leads, of the table that the block jumps through.
    pub fn table_target(&self, block: Label, entry: u8) -> Label {
        let Exit::Table { split, then, otherwise } = self.blocks[block].exit else { return block };
        let side = if entry < split.below { then } else { otherwise };
        if self.blocks[side].is_within_table() { self.table_target(side, entry) } else { side }
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.blocks.iter().flat_map(|block| &block.lines)
    }
}
