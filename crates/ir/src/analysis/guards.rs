//! Comparisons that are known to hold in a part of a function: that of a branch in the blocks that
//! its edge dominates, and that of a check or an array access from the next instruction on.
//!
//! In a preorder of the dominator tree each such part is an interval, and the intervals nest. So a
//! binary search finds the innermost guard of a value, however often the value is tested.

use std::ops::Range;

use index_vec::{IndexVec, define_index_type, index_vec};

use super::{Cfg, Summary};
use crate::{BinaryOp, BlockId, Cond, Element, Function, Op, Operand, Terminator, UnaryOp, Value};

define_index_type! { pub struct GuardId = u32; }

/// `value cond other` holds from an instruction on, and in all blocks that its block dominates.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    block: BlockId,
    pub from: usize,
    pub value: Value,
    pub cond: Cond,
    pub other: Operand,
    /// The test is of these bits of the value only.
    pub mask: Option<u32>,
    /// The innermost guard of the same value that holds where this one starts.
    pub outer: Option<GuardId>,
}

/// A block's number in preorder, and an instruction of it.
type Point = (u32, usize);

#[derive(Clone, Debug)]
pub struct Guards {
    /// In order of where they start.
    pub all: IndexVec<GuardId, Guard>,
    in_block: IndexVec<BlockId, Range<usize>>,
    /// The points at which the innermost guard of a value changes.
    changes: IndexVec<Value, Vec<(Point, Option<GuardId>)>>,
}

impl Guards {
    pub fn new(function: &Function, cfg: &Cfg, summary: &Summary) -> Guards {
        let sources = index_vec![None; function.types.len()];
        let mut finder = Finder { function, cfg, summary, sources, found: IndexVec::new() };
        cfg.reverse_postorder().iter().for_each(|&block| finder.block(block));
        let start = |guard: &Guard| (cfg.subtree(guard.block).start, guard.from);
        finder.found.sort_by_key(start);
        let mut guards = Guards {
            all: finder.found,
            in_block: index_vec![0..0; function.blocks.len()],
            changes: index_vec![Vec::new(); function.types.len()],
        };
        for id in guards.all.indices() {
            let guard = guards.all[id];
            guards.all[id].outer = guards.close_until(cfg, guard.value, start(&guard).0);
            guards.changes[guard.value].push((start(&guard), Some(id)));
            let list = &mut guards.in_block[guard.block];
            *list = if list.end == 0 { id.index() } else { list.start }..id.index() + 1;
        }
        function.types.indices().for_each(|value| _ = guards.close_until(cfg, value, u32::MAX));
        guards
    }

    /// Ends the guards of a value that do not reach a block, and gives the innermost that does.
    fn close_until(&mut self, cfg: &Cfg, value: Value, preorder: u32) -> Option<GuardId> {
        loop {
            let id = self.changes[value].last()?.1?;
            let end = cfg.subtree(self.all[id].block).end;
            if end > preorder {
                return Some(id);
            }
            self.changes[value].push(((end, 0), self.all[id].outer));
        }
    }

    /// Those that start in a block, in order.
    pub fn in_block(&self, block: BlockId) -> impl Iterator<Item = GuardId> + use<> {
        self.in_block[block].clone().map(GuardId::new)
    }

    pub fn of(&self, value: Value) -> impl Iterator<Item = &Guard> {
        self.changes[value].iter().filter_map(|&(_, id)| Some(&self.all[id?]))
    }

    /// The innermost guard of a value before an instruction.
    pub fn innermost(&self, cfg: &Cfg, block: BlockId, index: usize, value: Value) -> Option<GuardId> {
        let changes = &self.changes[value];
        if changes.is_empty() || !cfg.is_reachable(block) {
            return None;
        }
        let here = (cfg.subtree(block).start, index);
        changes[..changes.partition_point(|&(point, _)| point <= here)].last()?.1
    }
}

/// How a value was made from another, so that a test of it tells something about that one too.
#[derive(Clone, Copy, Debug)]
enum Source {
    Masked(Value, u32),
    Extended(Value),
}

struct Finder<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    summary: &'a Summary,
    sources: IndexVec<Value, Option<Source>>,
    found: IndexVec<GuardId, Guard>,
}

impl Finder<'_> {
    fn block(&mut self, id: BlockId) {
        let (function, cfg) = (self.function, self.cfg);
        let block = &function.blocks[id];
        for (index, inst) in block.insts.iter().enumerate() {
            match inst.op {
                Op::Check(_, cond, left, right) => self.add(id, index + 1, cond, left, right),
                Op::Load(element) | Op::Store(element, _) => self.add_bounds(id, index + 1, element),
                Op::Binary(BinaryOp::And, Operand::Value(value), Operand::Const(_, mask)) => {
                    self.sources[inst.results[0]] = Some(Source::Masked(value, mask));
                }
                Op::Unary(UnaryOp::Resize, Operand::Value(value))
                    if function.types[value] < function.types[inst.results[0]] =>
                {
                    self.sources[inst.results[0]] = Some(Source::Extended(value));
                }
                _ => {}
            }
        }
        let only_way_in = |block| cfg.predecessors(block).len() == 1;
        match block.terminator {
            Terminator::Branch { cond, left, right, ref then, ref otherwise } => {
                for (cond, edge) in [(cond, then), (cond.negated(), otherwise)] {
                    if only_way_in(edge.block) {
                        self.add(edge.block, 0, cond, left, right);
                    }
                }
            }
            Terminator::Switch { value, ref arms, .. } => {
                for (cases, edge) in arms.iter().filter(|(_, edge)| only_way_in(edge.block)) {
                    for (cond, bound) in [(Cond::UGe, cases.iter().min()), (Cond::ULe, cases.iter().max())] {
                        let bound = Operand::Const(function.type_of(value), bound.copied().unwrap_or(0));
                        self.add(edge.block, 0, cond, value, bound);
                    }
                }
            }
            _ => {}
        }
    }

    /// An access that did not stop the program was inside its object.
    fn add_bounds(&mut self, block: BlockId, from: usize, element: Element) {
        let ty = self.function.type_of(element.index);
        let last = i64::from(self.summary.lengths[element.object]) - 1 - i64::from(element.offset);
        if (0..i64::from(ty.mask())).contains(&last) {
            self.add(block, from, Cond::ULe, element.index, Operand::Const(ty, last as u32));
        }
    }

    fn add(&mut self, block: BlockId, from: usize, cond: Cond, left: Operand, right: Operand) {
        for (cond, tested, other) in [(cond, left, right), (cond.swapped(), right, left)] {
            let Operand::Value(value) = tested else { continue };
            let guard = Guard { block, from, value, cond, other, mask: None, outer: None };
            self.found.push(guard);
            match (self.sources[value], other) {
                (Some(Source::Masked(value, mask)), _) => {
                    self.found.push(Guard { value, mask: Some(mask), ..guard });
                }
                (Some(Source::Extended(value)), Operand::Const(_, bits)) if !cond.is_signed() => {
                    let ty = self.function.types[value];
                    if bits <= ty.mask() {
                        self.found.push(Guard { value, other: Operand::Const(ty, bits), ..guard });
                    }
                }
                _ => {}
            }
        }
    }
}
