//! Arrays in RAM, gathered into blocks: the members of a block are never live together.

use index_vec::{IndexVec, index_vec};

use super::Usage;
use crate::mir::interference::Interference;
use crate::mir::{Address, Block, Index, Program, SCRATCHPAD, Src, Var};

/// An offset up to this is reached by stepping a register, from either side.
const SHORT_STEP: i32 = 3;

pub struct ArrayBlock {
    pub members: Vec<Var>,
    pub len: u32,
    pub align: u32,
    /// Some access has a variable index.
    pub indexed: bool,
    /// The variable that indexes it most often.
    pub index: Option<Var>,
    /// What most accesses add to their index. That element is the one to have at the start of a page.
    pub offset: u32,
    /// Code may use its address, or assembly its name, so it must be in the address space.
    pub addressable: bool,
    pub usage: f64,
    pub address: Option<Address>,
}

impl ArrayBlock {
    pub fn density(&self) -> f64 {
        self.usage / f64::from(self.len)
    }

    pub fn is_page_aligned_at(&self, at: Address) -> bool {
        (at + self.offset).is_multiple_of(256)
    }

    pub fn may_lie_at(&self, at: Address) -> bool {
        if at < SCRATCHPAD { at + self.len <= SCRATCHPAD } else { !self.addressable }
    }
}

/// How the program indexes an array.
#[derive(Clone, Copy, Default)]
pub struct Access {
    pub indexed: bool,
    pub by_word: bool,
    pub index: Option<Var>,
    pub offset: u32,
    /// How far before the array's start the base of an indexed access may lie.
    pub lead: u32,
}

/// A running vote, which finds the majority if there is one (Boyer and Moore).
#[derive(Clone, Copy, Default)]
struct Vote<T> {
    leader: T,
    lead: u32,
}

impl<T: Copy + PartialEq> Vote<T> {
    fn cast(&mut self, choice: T) -> T {
        self.leader = if self.lead == 0 { choice } else { self.leader };
        self.lead = if self.leader == choice { self.lead + 1 } else { self.lead - 1 };
        self.leader
    }
}

pub fn accesses(program: &Program) -> IndexVec<Var, Access> {
    let mut accesses = index_vec![Access::default(); program.vars.len()];
    let blocks = program.functions.iter().flat_map(|function| &function.blocks);
    let mut votes = index_vec![(Vote::default(), Vote::default()); program.vars.len()];
    for element in blocks.flat_map(Block::sources).filter_map(Src::element) {
        let access = &mut accesses[element.array];
        access.indexed |= element.index != Index::None;
        if let Index::Var(index) = element.index {
            let (indices, offsets) = &mut votes[element.array];
            access.index = indices.cast(Some(index));
            let offset = offsets.cast(element.offset);
            access.offset = if offset > SHORT_STEP { offset as u32 } else { 0 };
        }
        access.by_word |= matches!(element.index, Index::Pair(..));
        access.lead = access.lead.max(element.offset.min(0).unsigned_abs());
    }
    accesses
}

pub fn overlay(program: &Program, graph: &Interference, usage: &Usage) -> Vec<ArrayBlock> {
    let accesses = accesses(program);
    let movable = |var: &Var| program.vars[*var].is_ram() && program.vars[*var].pin.is_none();
    let mut arrays: Vec<_> = program
        .vars
        .indices()
        .filter(movable)
        .filter_map(|var| Some((var, program.vars[var].array()?)))
        .collect();
    arrays.sort_by_key(|(_, array)| std::cmp::Reverse(array.len));
    let mut blocks: Vec<ArrayBlock> = Vec::new();
    for (var, array) in arrays {
        let shares_with = |&other: &Var| {
            !program.vars[var].exclusive && !program.vars[other].exclusive && !graph.between(var, other)
        };
        let position =
            blocks.iter().position(|block| block.members.iter().all(shares_with)).unwrap_or_else(|| {
                let (len, align) = (array.len, array.align.unwrap_or(1));
                blocks.push(ArrayBlock {
                    members: Vec::new(),
                    len,
                    align,
                    indexed: false,
                    index: accesses[var].index,
                    offset: accesses[var].offset,
                    addressable: false,
                    usage: 0.0,
                    address: None,
                });
                blocks.len() - 1
            });
        let block = &mut blocks[position];
        block.members.push(var);
        block.indexed |= accesses[var].indexed;
        block.addressable |= array.public || accesses[var].by_word;
        block.usage += usage[var];
    }
    blocks
}
