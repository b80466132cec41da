//! Which variables are the two halves of a word, and so best lie side by side.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::mir::{Exit, Index, Op, Program, Src, Test, Var};

pub struct Partners {
    high: IndexVec<Var, Option<Var>>,
    low: IndexVec<Var, Option<Var>>,
}

impl Partners {
    pub fn high_of(&self, low: Var) -> Option<Var> {
        self.high[low]
    }

    pub fn low_of(&self, high: Var) -> Option<Var> {
        self.low[high]
    }

    /// Pairs the two, unless one has a partner.
    pub fn offer(&mut self, low: Var, high: Var) {
        if [low, high].iter().all(|&var| self.high[var].is_none() && self.low[var].is_none()) {
            (self.high[low], self.low[high]) = (Some(high), Some(low));
        }
    }
}

/// Pairs the variables that are most often used as one word.
pub fn partners(program: &Program) -> Partners {
    let mut counts: FxHashMap<(Var, Var), u32> = FxHashMap::default();
    let mut note = |bytes: &[Src]| match *bytes {
        [Src::Var(low), Src::Var(high)] if low != high => *counts.entry((low, high)).or_default() += 1,
        [Src::Element(crate::mir::Element { index: Index::Pair(low, high), .. })] if low != high => {
            *counts.entry((low, high)).or_default() += 1
        }
        _ => {}
    };
    for block in program.functions.iter().flat_map(|function| &function.blocks) {
        for inst in &block.insts {
            note(&inst.op.places().into_iter().map(Src::from).collect::<Vec<_>>());
            match &inst.op {
                Op::Move { src, .. } | Op::Shift { src, .. } | Op::Push(src) => note(src),
                Op::Binary { left, right, .. } => [left, right].into_iter().for_each(|side| note(side)),
                _ => {}
            }
        }
        if let Exit::Branch { test: Test::Below(left, right) | Test::Less(left, right), .. } = &block.exit {
            [left, right].into_iter().for_each(|side| note(side));
        }
    }
    let mut ranked: Vec<_> = counts.into_iter().collect();
    ranked.sort_by_key(|&(pair, count)| (std::cmp::Reverse(count), pair));
    let single = index_vec![None; program.vars.len()];
    let mut partners = Partners { high: single.clone(), low: single };
    ranked.into_iter().for_each(|((low, high), _)| partners.offer(low, high));
    partners
}
