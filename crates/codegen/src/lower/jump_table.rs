//! A dense switch jumps through a table of addresses. Values at either end that go to one place are tested for first.

use ply8_ir::Cond;

use super::function::Lowering;
use super::switch::Run;
use crate::mir::{
    Array, BlockId, Element, Exit, Index, Kind, Memory, Parts, Src, TableSplit, Test, Var, Variable, WideOp,
    Width, one,
};

/// An entry takes as many bytes as half a comparison and its branch. So a longer run at an end gets one of those.
const LONGEST_OUTER_RUN: u8 = 2;
/// A table begins at zero if that takes no more entries than an offset takes bytes.
const MOST_UNUSED_ENTRIES: u8 = 1;

/// What a jump through a table costs, beside the table.
#[derive(Clone, Copy)]
pub struct Dispatch {
    pub bytes: u32,
    /// Its time, in comparisons with their branches.
    pub comparisons: f64,
}

pub struct JumpTable<'a> {
    before: Option<&'a Run>,
    runs: &'a [Run],
    after: Option<&'a Run>,
}

impl<'a> JumpTable<'a> {
    pub fn of(runs: &'a [Run]) -> Option<Self> {
        let is_long = |run: &&Run| run.last - run.first >= LONGEST_OUTER_RUN;
        let (before, after) = (runs.first().filter(is_long), runs.last().filter(is_long));
        let runs = runs.get(usize::from(before.is_some())..runs.len() - usize::from(after.is_some()))?;
        (runs.len() > 2).then_some(JumpTable { before, runs, after })
    }

    /// The value that the first entry is for.
    fn first(&self) -> u8 {
        Some(self.runs[0].first).filter(|&first| first > MOST_UNUSED_ENTRIES).unwrap_or(0)
    }

    fn len(&self) -> u32 {
        u32::from(self.runs[self.runs.len() - 1].last - self.first()) + 1
    }

    fn guards(&self) -> u32 {
        self.before.iter().chain(&self.after).count() as u32
    }

    /// `comparison` is the bytes of one with its branch.
    pub fn bytes(&self, dispatch: Dispatch, comparison: u32) -> u32 {
        dispatch.bytes + 2 * self.len() + comparison * self.guards()
    }

    /// The mean time, in comparisons.
    pub fn comparisons(&self, dispatch: Dispatch) -> f64 {
        let outside: f64 = self.before.iter().chain(&self.after).map(|run| run.share).sum();
        f64::from(self.guards()) + (1.0 - outside) * dispatch.comparisons
    }
}

impl Lowering<'_> {
    pub fn jump_through(&mut self, index: Var, table: &JumpTable) {
        let (first, last) = (table.runs[0].first, table.runs[table.runs.len() - 1].last);
        for (run, cond, limit) in [(table.before, Cond::ULt, first), (table.after, Cond::UGt, last)] {
            let Some(run) = run else { continue };
            let (outside, rest) = (self.block_for(std::slice::from_ref(run)), self.block_for(table.runs));
            self.compare(cond, Src::Var(index), Src::Const(limit), outside, rest);
            self.out.current = outside;
            self.out.finish(Exit::Jump(run.target));
            self.out.current = rest;
        }
        let number = self.out.vars.len() as u32;
        let halves = [0, 1].map(|half| {
            let (len, name) = (table.len(), ["low", "high"][usize::from(half)]);
            let array = self.out.vars.push(Variable {
                kind: Kind::Array(Array {
                    len,
                    memory: Memory::Rom(vec![0; len as usize]),
                    align: None,
                    public: false,
                }),
                global: true,
                jump_table: Some((number, half)),
                ..Variable::scalar(format!("{}.jumps{number}.{name}", self.source.name))
            });
            self.out.copy_of(Src::Element(Element {
                array,
                index: Index::Var(index),
                offset: -i32::from(table.first()),
            }))
        });
        let address = self.out.wide(WideOp::Concat, Width::Word, &halves);
        self.tell_entries_apart(one(address), table.runs, number, table.first());
    }

    fn tell_entries_apart(&mut self, address: Parts<Src>, runs: &[Run], table: u32, first: u8) {
        if let [only] = runs {
            return self.out.finish(Exit::Jump(only.target));
        }
        let halves = <[_; 2]>::from(runs.split_at(runs.len() / 2));
        let blocks = halves.map(|half| self.block_for(half));
        let split = TableSplit { table, below: halves[1][0].first - first };
        self.out.branch(Test::Table { address, split }, blocks[0], blocks[1]);
        for (block, half) in blocks.into_iter().zip(halves) {
            self.out.current = block;
            self.tell_entries_apart(Parts::new(), half, table, first);
        }
    }

    /// A new block with the odds of these runs.
    fn block_for(&mut self, runs: &[Run]) -> BlockId {
        let (block, share) = (self.out.new_block(), runs.iter().map(|run| run.share).sum::<f64>());
        self.out.set_odds(block, Some(share).filter(|&share| share > 0.0));
        block
    }
}
