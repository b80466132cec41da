//! Which values may still be read.

use index_vec::{IndexVec, index_vec};

use super::{Cfg, SparseBitSet};
use crate::{BlockId, Function, Operand};

/// Sets of values, by index.
#[derive(Clone, Debug)]
pub struct Liveness {
    /// At the start of each block, without its parameters.
    pub live_in: IndexVec<BlockId, SparseBitSet>,
}

impl Liveness {
    pub fn new(function: &Function, cfg: &Cfg) -> Liveness {
        let empty = SparseBitSet::default();
        let mut liveness = Liveness { live_in: index_vec![empty; function.blocks.len()] };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.reverse_postorder().iter().rev() {
                let mut live = liveness.before(function, block, 0);
                function.blocks[block].params.iter().for_each(|param| live.remove(param.index()));
                changed |= live != liveness.live_in[block];
                liveness.live_in[block] = live;
            }
        }
        liveness
    }

    /// What is live before an instruction. The terminator is numbered after the last one.
    pub fn before(&self, function: &Function, block: BlockId, index: usize) -> SparseBitSet {
        let block = &function.blocks[block];
        let mut live = SparseBitSet::default();
        block.terminator.successors().for_each(|successor| live.union_with(&self.live_in[successor]));
        live.extend(block.terminator.operands().filter_map(Operand::as_value).map(|value| value.index()));
        for inst in block.insts[index..].iter().rev() {
            inst.results.iter().for_each(|result| live.remove(result.index()));
            live.extend(inst.op.operands().filter_map(Operand::as_value).map(|value| value.index()));
        }
        live
    }
}
