//! How often each block runs: counted in a run, or else guessed from loops and calls.

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::{CallGraph, LoopId};
use ply8_ir::interpreter::Interpreter;
use ply8_ir::{Block, BlockId, Function, FunctionId, Program};
use ply8_source::Span;
use rustc_hash::FxHashMap;

use crate::local::Nest;

/// The guess for a loop whose trips are not known.
const TRIPS: f64 = 6.0;
/// The guess for the activations that one call of a recursive function leads to.
const ACTIVATIONS: f64 = 200.0;

/// How often the code at each place in the source ran. Places outlast inlining and all other passes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile(FxHashMap<Span, u64>);

impl Profile {
    /// From an interpreter that has run the program and counted its blocks.
    pub fn of_run(program: &Program, interpreter: &Interpreter) -> Profile {
        let mut counts = FxHashMap::default();
        for (id, function) in program.functions.iter_enumerated() {
            for (block, &count) in function.blocks.iter().zip(interpreter.block_counts(id)) {
                let mut places: Vec<Span> = places(block).collect();
                places.sort_unstable();
                places.dedup();
                places.into_iter().for_each(|span| *counts.entry(span).or_default() += count);
            }
        }
        Profile(counts)
    }

    /// The same counts for another program, whose files may have other numbers or be missing.
    pub fn moved(&self, place: impl Fn(Span) -> Option<Span>) -> Profile {
        Profile(self.0.iter().filter_map(|(&span, &count)| Some((place(span)?, count))).collect())
    }

    /// Code that was inlined carries the counts of all its callers, so the least is nearest the truth.
    fn count(&self, block: &Block) -> f64 {
        places(block).filter_map(|span| self.0.get(&span)).min().map_or(0.0, |&count| count as f64)
    }
}

fn places(block: &Block) -> impl Iterator<Item = Span> {
    block.insts.iter().map(|inst| inst.span).chain([block.span]).filter(|&span| span != Span::NONE)
}

pub type Heat = IndexVec<FunctionId, IndexVec<BlockId, f64>>;

pub fn heat(program: &Program, calls: &CallGraph, profile: Option<&Profile>) -> Heat {
    if let Some(profile) = profile {
        return program
            .functions
            .iter()
            .map(|each| each.blocks.iter().map(|block| profile.count(block)).collect())
            .collect();
    }
    let mut heat: Heat = program.functions.iter().map(guess_blocks).collect();
    let mut entries: IndexVec<FunctionId, f64> =
        program.functions.iter().map(|each| f64::from(each.is_root())).collect();
    let sites = |id: FunctionId| {
        let blocks = program.functions[id].blocks.iter().zip(&heat[id]);
        blocks.flat_map(|(block, &share)| {
            block.insts.iter().filter_map(move |inst| Some((inst.op.callee()?, share)))
        })
    };
    for members in calls.components.iter().rev() {
        // In a cycle, the functions that bound it get a fixed share, and hand it on to the others.
        let is_head = |id: FunctionId| program.functions[id].max_depth.is_some() && calls.is_recursive(id);
        let entering: f64 = members.iter().map(|&id| entries[id]).sum();
        members.iter().filter(|&&id| is_head(id)).for_each(|&id| entries[id] = entering * ACTIVATIONS);
        let mut fresh: Vec<(FunctionId, f64)> = members.iter().map(|&id| (id, entries[id])).collect();
        while !fresh.is_empty() {
            let mut inner: FxHashMap<FunctionId, f64> = FxHashMap::default();
            for (caller, runs) in fresh {
                for (callee, share) in sites(caller) {
                    if !calls.is_recursive_call(caller, callee) {
                        entries[callee] += runs * share;
                    } else if !is_head(callee) {
                        entries[callee] += runs * share;
                        *inner.entry(callee).or_default() += runs * share;
                    }
                }
            }
            fresh = inner.into_iter().collect();
        }
    }
    heat.iter_mut()
        .zip(entries)
        .for_each(|(blocks, runs)| blocks.iter_mut().for_each(|block| *block *= runs));
    heat
}

/// The runs of each block for one run of the function. A branch goes either way alike, unless one
/// way leaves a loop.
fn guess_blocks(function: &Function) -> IndexVec<BlockId, f64> {
    let nest = Nest::new(function);
    let trips = |id| nest.counted(function, id).and_then(|counted| counted.trips()).map_or(TRIPS, f64::from);
    let trips: IndexVec<LoopId, f64> = nest.loops.loops.indices().map(trips).collect();
    let mut runs: IndexVec<BlockId, f64> = index_vec![0.0; function.blocks.len()];
    runs[Function::ENTRY] = 1.0;
    for &block in nest.cfg.reverse_postorder() {
        let inside = nest.loops.innermost(block);
        if let Some(id) = inside.filter(|_| nest.loops.is_header(block)) {
            runs[block] *= trips[id];
        }
        let weight = |to| {
            inside
                .filter(|&id| !nest.loops.contains(id, to))
                .map_or(1.0, |id| 1.0 / (trips[id] - 1.0).max(1.0))
        };
        let successors = || function.blocks[block].terminator.successors();
        let total: f64 = successors().map(weight).sum();
        for to in successors().filter(|&to| nest.cfg.position(to) > nest.cfg.position(block)) {
            runs[to] += runs[block] * weight(to) / total;
        }
    }
    runs
}
