//! How often each block runs for one call of its function, from the odds of the edges.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::{Cfg, LoopId, Loops};
use crate::{Block, BlockId, Count, Function, Terminator};

/// The most trips of a loop, which gives an endless one a finite count.
const MOST_TRIPS: f64 = 65_536.0;

impl Terminator {
    /// The chance of each edge, if all have counts.
    pub fn chances(&self) -> Option<SmallVec<[f64; 2]>> {
        let counts: SmallVec<[f64; 2]> =
            self.edges().map(|edge| Some(edge.count.get()? + Count::SMOOTHING)).collect::<Option<_>>()?;
        let total: f64 = counts.iter().sum();
        (counts.len() > 1).then(|| counts.into_iter().map(|count| count / total).collect())
    }
}

#[derive(Clone, Debug)]
pub struct Frequencies {
    pub blocks: IndexVec<BlockId, f64>,
    chances: IndexVec<BlockId, SmallVec<[f64; 2]>>,
}

impl Frequencies {
    /// Where there are no counts, a loop makes as many trips as `guess` says, and a branch goes either way
    /// alike unless one way leaves a loop.
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops, guess: impl Fn(LoopId) -> f64) -> Frequencies {
        let mut trips: IndexVec<LoopId, f64> = loops.loops.indices().map(guess).collect();
        let chances = |(block, code): (BlockId, &Block)| {
            code.terminator.chances().unwrap_or_else(|| {
                let left = |to| loops.innermost(block).filter(|&id| !loops.contains(id, to));
                let odds = |to| left(to).map_or(1.0, |id| 1.0 / (trips[id] - 1.0).max(1.0));
                let total: f64 = code.terminator.successors().map(odds).sum();
                code.terminator.successors().map(|to| odds(to) / total).collect()
            })
        };
        let chances = function.blocks.iter_enumerated().map(chances).collect();
        let mut found = Frequencies { blocks: index_vec![0.0; function.blocks.len()], chances };
        // Each loop, inner ones first, learns what share of the flow into its header comes round again.
        for (id, each) in loops.loops.iter_enumerated().rev() {
            let is_counted_exit = |&block: &BlockId| {
                let terminator = &function.blocks[block].terminator;
                terminator.successors().any(|to| !loops.contains(id, to)) && terminator.chances().is_some()
            };
            if each.blocks.iter().any(is_counted_exit) {
                trips[id] = 1.0;
                found.spread(function, cfg, loops, &each.blocks, &trips);
                let back: f64 =
                    each.latches.iter().map(|&from| found.between(function, from, each.header)).sum();
                trips[id] = 1.0 / (1.0 - back).max(1.0 / MOST_TRIPS);
            }
        }
        found.blocks.raw.fill(0.0);
        found.spread(function, cfg, loops, cfg.reverse_postorder(), &trips);
        found
    }

    /// An edge is numbered as by [`Terminator::edges`].
    pub fn of_edge(&self, block: BlockId, edge: usize) -> f64 {
        self.blocks[block] * self.chances[block][edge]
    }

    fn between(&self, function: &Function, from: BlockId, to: BlockId) -> f64 {
        let edges = function.blocks[from].terminator.successors().enumerate();
        edges.filter(|&(_, target)| target == to).map(|(edge, _)| self.of_edge(from, edge)).sum()
    }

    /// Sends one unit of flow from the first of the blocks through the rest, forwards only.
    fn spread(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        loops: &Loops,
        blocks: &[BlockId],
        trips: &IndexVec<LoopId, f64>,
    ) {
        blocks.iter().for_each(|&block| self.blocks[block] = 0.0);
        self.blocks[blocks[0]] = 1.0;
        for &block in blocks {
            if let Some(id) = loops.innermost(block).filter(|_| loops.is_header(block)) {
                self.blocks[block] *= trips[id];
            }
            for (edge, to) in function.blocks[block].terminator.successors().enumerate() {
                if cfg.position(to) > cfg.position(block) {
                    let flow = self.of_edge(block, edge);
                    self.blocks[to] += flow;
                }
            }
        }
    }
}
