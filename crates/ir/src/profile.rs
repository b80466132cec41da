//! How often a training run called each function and took each edge.
//!
//! The counts are written into the program before it is optimised. Those of a branch matter only as
//! odds, so they stay true when it is copied, and each copy of inlined code gets a frequency of its own.

use std::hash::{Hash, Hasher};

use ply8_source::Span;
use rustc_hash::FxHashMap;

use crate::interpreter::{self, Interpreter};
use crate::{BlockId, Edge, Function, FunctionId, Program, Terminator};

/// A number of runs, if a profile gives one. It is only a hint, so all counts compare as equal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count(pub Option<f32>);

impl Count {
    pub const UNKNOWN: Count = Count(None);
    /// Added to each count for its odds, since what a training run never did may yet happen.
    pub const SMOOTHING: f64 = 0.5;

    pub fn new(runs: f64) -> Count {
        Count(Some(runs as f32))
    }

    pub fn get(self) -> Option<f64> {
        self.0.map(f64::from)
    }

    pub fn map(self, change: impl FnOnce(f64) -> f64) -> Count {
        self.get().map_or(self, |runs| Count::new(change(runs)))
    }

    pub fn plus(self, other: Count) -> Count {
        Count(self.0.zip(other.0).map(|(one, other)| one + other))
    }
}

impl PartialEq for Count {
    fn eq(&self, _: &Count) -> bool {
        true
    }
}

impl Eq for Count {}

impl Hash for Count {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// A place in the source, and which of the functions or branches that come from there is meant.
type Place = (Span, u32);

/// Counts by their places in the source, so that they carry over to another program with the same modules.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunCounts(FxHashMap<Place, FunctionCounts>);

#[derive(Clone, Debug, PartialEq)]
struct FunctionCounts {
    calls: u64,
    /// For each edge of each branch or switch.
    edges: FxHashMap<Place, Vec<u64>>,
}

impl RunCounts {
    /// Counts what `run` does with an interpreter of the program.
    pub fn of_run<E>(
        program: &Program,
        run: impl FnOnce(&mut Interpreter) -> Result<(), E>,
    ) -> Result<RunCounts, E> {
        let mut counted = program.clone();
        counted.functions.iter_mut().for_each(split_edges);
        let mut interpreter =
            Interpreter::new(&counted, &interpreter::Options { seed: 0, count_blocks: true });
        run(&mut interpreter)?;
        let of_function = |(place, id): (Place, FunctionId)| {
            let (function, runs) = (&counted.functions[id], interpreter.block_counts(id));
            let of_fork = |(place, block): (Place, BlockId)| {
                (place, function.blocks[block].terminator.successors().map(|edge| runs[edge]).collect())
            };
            let edges = forks(function).into_iter().map(of_fork).collect();
            (place, FunctionCounts { calls: runs[Function::ENTRY], edges })
        };
        Ok(RunCounts(functions(&counted).into_iter().map(of_function).collect()))
    }

    /// The share of the branches that the run reached.
    pub fn coverage(&self) -> f64 {
        let forks = || self.0.values().flat_map(|function| function.edges.values());
        forks().filter(|edges| edges.iter().any(|&runs| runs > 0)).count() as f64
            / forks().count().max(1) as f64
    }

    /// Writes the counts into a program from the front end. `original` gives the span that the run had for one
    /// of the program's.
    pub fn annotate(&self, program: &mut Program, original: impl Fn(Span) -> Option<Span>) {
        let original = |(span, number): Place| Some((original(span)?, number));
        for (place, id) in functions(program) {
            let Some(counts) = original(place).and_then(|place| self.0.get(&place)) else { continue };
            let function = &mut program.functions[id];
            function.calls = Count::new(counts.calls as f64);
            for (place, block) in forks(function) {
                let terminator = &mut function.blocks[block].terminator;
                let runs = original(place).and_then(|place| counts.edges.get(&place));
                let runs = runs.filter(|runs| runs.len() == terminator.edges().count());
                for (edge, &runs) in terminator.edges_mut().zip(runs.into_iter().flatten()) {
                    edge.count = Count::new(runs as f64);
                }
            }
        }
    }
}

impl Program {
    pub fn has_profile(&self) -> bool {
        self.functions.iter().any(|function| function.calls.0.is_some())
    }
}

/// Puts a block on each edge of a branch or switch, since the interpreter counts blocks.
fn split_edges(function: &mut Function) {
    for (_, id) in forks(function) {
        let mut terminator = function.blocks[id].terminator.clone();
        for edge in terminator.edges_mut() {
            let block = function.add_block(&[]);
            function.blocks[block].terminator = Terminator::Jump(std::mem::replace(edge, Edge::to(block)));
        }
        function.blocks[id].terminator = terminator;
    }
}

fn functions(program: &Program) -> Vec<(Place, FunctionId)> {
    let defined = program.functions.iter_enumerated().filter(|(_, function)| !function.is_extern());
    numbered(defined.map(|(id, function)| (function.span, id)))
}

/// The blocks that end in a branch or a switch.
fn forks(function: &Function) -> Vec<(Place, BlockId)> {
    let forks = function.blocks.iter_enumerated().filter(|(_, block)| block.terminator.edges().count() > 1);
    numbered(forks.map(|(id, block)| (block.location.span, id)))
}

fn numbered<T>(items: impl Iterator<Item = (Span, T)>) -> Vec<(Place, T)> {
    let mut seen: FxHashMap<Span, u32> = FxHashMap::default();
    items
        .map(|(span, item)| ((span, *seen.entry(span).and_modify(|last| *last += 1).or_default()), item))
        .collect()
}
