//! Predecessors, reverse postorder and dominators.
//!
//! Dominators are found by the iteration of Cooper, Harvey and Kennedy. Numbering the tree in
//! preorder then makes each subtree an interval, so that `dominates` takes constant time.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use crate::{BlockId, Function};

const UNREACHABLE: u32 = u32::MAX;

/// The shape of a function. Blocks that the entry does not reach are left out.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<BlockId>,
    position: IndexVec<BlockId, u32>,
    predecessors: IndexVec<BlockId, SmallVec<[BlockId; 2]>>,
    dominator: IndexVec<BlockId, Option<BlockId>>,
    subtree: IndexVec<BlockId, Range<u32>>,
    preorder: Vec<BlockId>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut cfg = Cfg {
            order: function.reverse_postorder(),
            position: index_vec![UNREACHABLE; count],
            predecessors: index_vec![SmallVec::new(); count],
            dominator: index_vec![None; count],
            subtree: index_vec![0..0; count],
            preorder: Vec::new(),
        };
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.position[block] = position as u32;
            for successor in function.blocks[block].terminator.successors() {
                cfg.predecessors[successor].push(block);
            }
        }
        cfg.find_dominators();
        cfg.number_subtrees();
        cfg
    }

    /// Each block comes after those that dominate it.
    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.order
    }

    /// The block's place in reverse postorder.
    pub fn position(&self, block: BlockId) -> usize {
        self.position[block] as usize
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.position[block] != UNREACHABLE
    }

    /// The source of each edge into the block, in reverse postorder. A block may appear twice.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block]
    }

    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.dominator[block]
    }

    /// A reachable block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.is_reachable(below) && self.subtree[above].contains(&self.subtree[below].start)
    }

    /// The blocks in a preorder of the dominator tree, with siblings in reverse postorder.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    /// The places in [`Cfg::preorder`] of the blocks that a block dominates.
    pub(super) fn subtree(&self, block: BlockId) -> Range<u32> {
        self.subtree[block].clone()
    }

    /// The blocks of which it is the immediate dominator.
    pub(super) fn children(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let end = self.subtree[block].end;
        let at = move |place: u32| (place < end).then(|| self.preorder[place as usize]);
        std::iter::successors(at(self.subtree[block].start + 1), move |&child| at(self.subtree[child].end))
    }

    /// The nearest block that dominates both of two reachable blocks.
    pub fn common_dominator(&self, a: BlockId, b: BlockId) -> BlockId {
        let (mut above, below) = if self.position[a] < self.position[b] { (a, b) } else { (b, a) };
        while !self.dominates(above, below) {
            above = self.dominator[above].unwrap_or(Function::ENTRY);
        }
        above
    }

    /// The same, while the tree is being found.
    fn intersect(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.position[a] > self.position[b] { &mut a } else { &mut b };
            *later = self.dominator[*later].unwrap_or(Function::ENTRY);
        }
        a
    }

    fn find_dominators(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                // Latest first, so that a ladder of tests with one target is climbed only once.
                let dominator = self.predecessors[block]
                    .iter()
                    .rev()
                    .copied()
                    .filter(|&from| from == Function::ENTRY || self.dominator[from].is_some())
                    .reduce(|a, b| self.intersect(a, b));
                changed |= std::mem::replace(&mut self.dominator[block], dominator) != dominator;
            }
        }
    }

    fn number_subtrees(&mut self) {
        let mut size: IndexVec<BlockId, u32> = index_vec![1; self.position.len()];
        for &block in self.order.iter().rev() {
            if let Some(parent) = self.dominator[block] {
                size[parent] += size[block];
            }
        }
        self.preorder = self.order.clone();
        // Each interval grows as the block's children are placed in it.
        for &block in &self.order {
            let start = self.dominator[block].map_or(0, |parent| {
                self.subtree[parent].end += size[block];
                self.subtree[parent].end - size[block]
            });
            self.subtree[block] = start..start + 1;
            self.preorder[start as usize] = block;
        }
    }
}

impl Function {
    /// The reachable blocks. The target of a first edge comes before that of a second, if it can.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let successors = |block: BlockId| (block, self.blocks[block].terminator.successors().rev());
        let mut seen: IndexVec<BlockId, bool> = index_vec![false; self.blocks.len()];
        seen[Function::ENTRY] = true;
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut path = vec![successors(Function::ENTRY)];
        while let Some((block, rest)) = path.last_mut() {
            match rest.find(|&next| !std::mem::replace(&mut seen[next], true)) {
                Some(next) => path.push(successors(next)),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
