//! Natural loops. A cycle with two entries is not one.

use index_vec::{IndexVec, define_index_type, index_vec};

use super::Cfg;
use crate::{BlockId, Function};

define_index_type! { pub struct LoopId = u32; }

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: BlockId,
    /// The blocks with an edge back to the header.
    pub latches: Vec<BlockId>,
    /// With those of inner loops, in reverse postorder.
    pub blocks: Vec<BlockId>,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub struct Loops {
    /// A loop comes before those inside it.
    pub loops: IndexVec<LoopId, Loop>,
    innermost: IndexVec<BlockId, Option<LoopId>>,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Loops {
        let mut found = Loops { loops: IndexVec::new(), innermost: index_vec![None; function.blocks.len()] };
        for &header in cfg.reverse_postorder() {
            let mut latches = cfg.predecessors(header).to_vec();
            latches.retain(|&from| cfg.dominates(header, from));
            latches.dedup();
            if latches.is_empty() {
                continue;
            }
            let id = Some(found.loops.next_idx());
            let depth = found.depth(header) + 1;
            let parent = std::mem::replace(&mut found.innermost[header], id);
            let mut blocks = vec![header];
            let mut pending = latches.clone();
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut found.innermost[block], id) != id {
                    blocks.push(block);
                    pending.extend(cfg.predecessors(block));
                }
            }
            blocks.sort_by_key(|&block| cfg.position(block));
            found.loops.push(Loop { header, latches, blocks, parent, depth });
        }
        found
    }

    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block]
    }

    /// How many loops the block is in.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost[block].map_or(0, |id| self.loops[id].depth)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        std::iter::successors(self.innermost[block], |&inner| self.loops[inner].parent).any(|each| each == id)
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost[block].is_some_and(|id| self.loops[id].header == block)
    }
}
