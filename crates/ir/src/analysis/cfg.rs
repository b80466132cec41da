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

    /// The nearest block that dominates both of two reachable blocks.
    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.position[a] > self.position[b] { &mut a } else { &mut b };
            *later = self.dominator[*later].unwrap_or(Function::ENTRY);
        }
        a
    }

    /// Whether any path comes back to a block.
    pub fn has_cycle(&self) -> bool {
        let comes_back = |&block: &BlockId| {
            self.predecessors[block].iter().any(|&from| self.position[from] >= self.position[block])
        };
        self.order.iter().any(comes_back)
    }

    fn find_dominators(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let dominator = self.predecessors[block]
                    .iter()
                    .copied()
                    .filter(|&from| from == Function::ENTRY || self.dominator[from].is_some())
                    .reduce(|a, b| self.common_dominator(a, b));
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
        // Each interval grows as the block's children are placed in it.
        for &block in &self.order {
            let start = self.dominator[block].map_or(0, |parent| {
                self.subtree[parent].end += size[block];
                self.subtree[parent].end - size[block]
            });
            self.subtree[block] = start..start + 1;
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
