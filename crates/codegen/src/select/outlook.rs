//! What lies ahead of each point in a function, as far as that does not depend on the contracts.
//!
//! Blocks with one predecessor inherit its state, so a function is a forest whose roots, the joins,
//! have contracts. Each point looks along the likeliest path to the next join, call or return.

use index_vec::{IndexVec, index_vec};
use ply8_ir::FunctionId;
use rustc_hash::FxHashMap;

use super::Context;
use crate::mir::{BlockId, ENTRY, Exit, Function, Op, Src, Test, Var, VarSet};

/// A tree is cut at this depth, which bounds both the search and its recursion.
const DEEPEST: usize = 12;
/// In a [`Shortcut`].
const MOST_COPIES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Join(BlockId),
    Call(FunctionId),
    Return,
    Never,
}

#[derive(Clone)]
pub struct Point {
    pub live: VarSet,
    pub stop: Stop,
    /// Read before the stop, on this path or a side path.
    pub soon: VarSet,
    /// Their present values are live at the stop.
    pub arriving: VarSet,
}

/// A way from the start of a block to a border, with nothing on it but copies.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shortcut {
    pub border: BlockId,
    /// None of them reads what another writes.
    pub copies: Vec<(Var, Src)>,
}

pub struct Outlook {
    pub is_join: IndexVec<BlockId, bool>,
    /// A join is its own border.
    pub shortcuts: IndexVec<BlockId, Option<Shortcut>>,
    /// How many branches lie between the block and the root of its tree.
    pub depth: IndexVec<BlockId, usize>,
    /// The join from which the block inherits its state.
    pub root: IndexVec<BlockId, BlockId>,
    /// For each block, and after the last for the return: the blocks that lead there.
    pub sources: IndexVec<BlockId, Vec<BlockId>>,
    /// For each block: its start, the point after each instruction, and the point after its exit.
    pub points: IndexVec<BlockId, Vec<Point>>,
}

impl Outlook {
    pub fn of(context: &Context, id: FunctionId) -> Self {
        let (function, flow) = (&context.program.functions[id], &context.weights.flows[id]);
        let count = function.blocks.len();
        let mut outlook = Outlook {
            is_join: index_vec![true; count],
            shortcuts: IndexVec::new(),
            depth: index_vec![0; count],
            root: function.blocks.indices().collect(),
            sources: flow.predecessors.clone(),
            points: index_vec![Vec::new(); count],
        };
        let returns = |block: &BlockId| matches!(function.blocks[*block].exit, Exit::Return { .. });
        outlook.sources.push(flow.order.iter().copied().filter(returns).collect());
        for &block in flow.order.iter().filter(|&&block| block != ENTRY) {
            let contents = &function.blocks[block];
            let continues_branch =
                contents.exit.test().is_some_and(Test::continues_branch) && contents.insts.is_empty();
            if let [parent] = flow.predecessors[block][..]
                && matches!(function.blocks[parent].exit, Exit::Branch { .. })
                && (outlook.depth[parent] < DEEPEST || continues_branch)
            {
                (outlook.is_join[block], outlook.depth[block]) = (false, outlook.depth[parent] + 1);
                outlook.root[block] = outlook.root[parent];
            }
        }
        for &block in flow.order.iter().rev() {
            outlook.points[block] = outlook.points_of(context, id, block);
        }
        let shortcut = |block| match outlook.is_join[block] {
            true => Some(Shortcut { border: block, copies: Vec::new() }),
            false => shortcut(function, block),
        };
        outlook.shortcuts = function.blocks.indices().map(shortcut).collect();
        // Several equal sides that make more than one copy are shorter as one shared tail.
        let mut counts: FxHashMap<Shortcut, u32> = FxHashMap::default();
        outlook
            .shortcuts
            .iter()
            .flatten()
            .for_each(|shortcut| *counts.entry(shortcut.clone()).or_default() += 1);
        for shortcut in &mut outlook.shortcuts {
            shortcut.take_if(|shortcut| shortcut.copies.len() > 1 && counts[shortcut] > 1);
        }
        outlook
    }

    fn points_of(&self, context: &Context, id: FunctionId, block: BlockId) -> Vec<Point> {
        let (liveness, contents) = (context.liveness, &context.program.functions[id].blocks[block]);
        let live = liveness.leaving(id, contents);
        let mut point =
            Point { stop: Stop::Never, soon: context.program.var_set(), arriving: live.clone(), live };
        let mut successors = contents.exit.successors();
        if context.weights.flows[id].chance[block] >= 0.5 {
            successors.reverse();
        }
        for next in successors {
            if self.is_join[next] {
                point.stop = Stop::Join(next);
                point.arriving.clone_from(&liveness.entry[id][next]);
            } else {
                let ahead = &self.points[next][0];
                point.stop = ahead.stop;
                point.arriving.clone_from(&ahead.arriving);
                point.soon.union_with(&ahead.soon);
            }
        }
        if let Exit::Return { .. } = contents.exit {
            point.stop = Stop::Return;
            point.arriving = liveness.at_end(id, contents);
        }
        let mut points = vec![point.clone()];
        contents.exit.each_use(|var| {
            [&mut point.live, &mut point.soon].into_iter().for_each(|set| set.insert(var.index()))
        });
        for inst in contents.insts.iter().rev() {
            points.push(point.clone());
            liveness.step_back(&inst.op, &mut point.live);
            if let Op::Call(callee) = inst.op {
                point.stop = Stop::Call(callee);
                point.arriving.clone_from(&point.live);
                point.soon.clear();
            } else {
                inst.op
                    .places()
                    .iter()
                    .filter_map(|place| place.var())
                    .for_each(|var| point.arriving.remove(var.index()));
                liveness.step_back(&inst.op, &mut point.soon);
            }
        }
        points.push(point);
        points.reverse();
        points
    }
}

fn shortcut(function: &Function, block: BlockId) -> Option<Shortcut> {
    let border = match &function.blocks[block].exit {
        Exit::Jump(join) => *join,
        Exit::Return { link } if link.is_empty() => function.blocks.next_idx(),
        _ => return None,
    };
    let mut copies: Vec<(Var, Src)> = Vec::new();
    for inst in &function.blocks[block].insts {
        let Op::Move { dst, src } = &inst.op else { return None };
        for (dst, &src) in dst.iter().zip(src) {
            let is_plain =
                src.value().is_some() || src.var().is_some_and(|var| copies.iter().all(|copy| copy.0 != var));
            copies.push((dst.var().filter(|_| is_plain && copies.len() < MOST_COPIES)?, src));
        }
    }
    Some(Shortcut { border, copies })
}
