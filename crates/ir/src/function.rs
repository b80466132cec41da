//! Functions in SSA form. Blocks take parameters in place of phi nodes.

use index_vec::{IndexVec, define_index_type};
use ply8_source::Span;
use smallvec::SmallVec;

use crate::{Cond, Count, Location, Mentions, Op, Operand, Ty};

define_index_type! { pub struct BlockId = u32; }
define_index_type! { pub struct Value = u32; }

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Unique in the program.
    pub name: String,
    /// The function of the source that it is a copy or a part of.
    pub source_name: String,
    pub linkage: Linkage,
    pub results: Vec<Ty>,
    /// The most activations at once. Every cycle of calls passes through a function that has one.
    pub max_depth: Option<u32>,
    pub inline: Inline,
    /// How often the training run called it, less the calls that have been inlined.
    pub calls: Count,
    /// The first block is the entry. Its parameters are the function's, and no edge leads to it.
    pub blocks: IndexVec<BlockId, Block>,
    pub types: IndexVec<Value, Ty>,
    pub mentions: Mentions,
    pub span: Span,
}

impl Function {
    pub const ENTRY: BlockId = BlockId::from_raw_unchecked(0);

    pub fn params(&self) -> &[Value] {
        &self.blocks[Self::ENTRY].params
    }

    pub fn is_extern(&self) -> bool {
        matches!(self.linkage, Linkage::Extern { .. })
    }

    /// Assembly or hardware enters it, so it is kept, and its signature with it.
    pub fn is_root(&self) -> bool {
        matches!(self.linkage, Linkage::Export | Linkage::Interrupt)
    }

    pub fn type_of(&self, operand: Operand) -> Ty {
        match operand {
            Operand::Value(value) => self.types[value],
            Operand::Const(ty, _) => ty,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    Internal,
    /// Called from assembly, by name. `main` is one, and is entered once.
    Export,
    Interrupt,
    /// Written in assembly; its one block only lists the parameters. It may use pinned objects, and
    /// `stack` bytes of stack beside its return address.
    Extern {
        stack: u16,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inline {
    Auto,
    Always,
    Never,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// That of the terminator.
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub results: SmallVec<[Value; 2]>,
    pub op: Op,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub block: BlockId,
    pub args: Vec<Operand>,
    /// Against those of the other edges of a branch or switch, the odds that this one is taken.
    pub count: Count,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Terminator {
    Jump(Edge),
    Branch {
        cond: Cond,
        left: Operand,
        right: Operand,
        then: Edge,
        otherwise: Edge,
    },
    /// Without a default, the value is known to be one of the cases.
    Switch {
        value: Operand,
        arms: Vec<(Vec<u32>, Edge)>,
        default: Option<Edge>,
    },
    Return(Vec<Operand>),
    Unreachable,
}
