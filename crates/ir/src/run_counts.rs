//! How often the code at each place in the source ran. Places outlast inlining and all other passes.

use ply8_source::Span;
use rustc_hash::FxHashMap;

use crate::interpreter::Interpreter;
use crate::{Block, Program};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunCounts(FxHashMap<Span, u64>);

impl RunCounts {
    /// From an interpreter that has run the program and counted its blocks.
    pub fn of_run(program: &Program, interpreter: &Interpreter) -> RunCounts {
        let mut counts = FxHashMap::default();
        for (id, function) in program.functions.iter_enumerated() {
            for (block, &count) in function.blocks.iter().zip(interpreter.block_counts(id)) {
                let mut places: Vec<Span> = block.places().filter(|&span| span != Span::NONE).collect();
                places.sort_unstable();
                places.dedup();
                places.into_iter().for_each(|span| *counts.entry(span).or_default() += count);
            }
        }
        RunCounts(counts)
    }

    /// The same counts for another program, whose files may have other numbers or be missing.
    pub fn moved(&self, place: impl Fn(Span) -> Option<Span>) -> RunCounts {
        RunCounts(self.0.iter().filter_map(|(&span, &count)| Some((place(span)?, count))).collect())
    }

    /// How often code from these places ran together, if the run knew any of them. Code that was
    /// inlined carries the counts of all its callers, so the least is nearest the truth.
    pub fn count(&self, places: impl Iterator<Item = Span>) -> Option<f64> {
        places.filter_map(|span| self.0.get(&span)).min().map(|&count| count as f64)
    }
}

impl Block {
    pub fn places(&self) -> impl Iterator<Item = Span> {
        self.insts.iter().map(|inst| inst.location.span).chain([self.location.span])
    }
}
