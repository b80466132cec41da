//! What time is worth in each block, in bytes. That follows how often the block runs: by the profile, or
//! else by a guess from loops and calls.
//!
//! Time is counted in that which a byte of plain code takes, so an instruction's [`Costs`] serve for both.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::{CallGraph, Frequencies};
use ply8_ir::{Block, BlockId, Costs, Function, FunctionId, Goal, Program, Terminator};

use crate::Options;
use crate::local::Nest;

/// The guess for a loop whose trips are not known.
const TRIPS: f64 = 6.0;
/// The same beside a profile, which has seen all that is hot.
const UNSEEN_TRIPS: f64 = 2.0;
/// The guess for the activations that one call of a recursive function leads to.
const ACTIVATIONS: f64 = 200.0;
/// A guess cannot tell that a block is cold, so time is worth at least this in each.
const LEAST_GUESSED_WORTH: f64 = 2.0;

const FEW_ARMS: usize = 6;

/// For the whole program.
pub struct Heat {
    has_profile: bool,
    /// Empty unless the goal is speed.
    calls: IndexVec<FunctionId, f64>,
    /// The worth of time in a block that runs once.
    once: f64,
}

/// For one function.
pub struct Worth {
    /// `None` if time is worth nothing.
    frequencies: Option<Frequencies>,
    calls: f64,
    once: f64,
    least: f64,
}

impl Heat {
    pub fn new(program: &Program, graph: &CallGraph, options: &Options) -> Heat {
        let has_profile = program.has_profile();
        if options.goal != Goal::Speed {
            return Heat { has_profile, calls: IndexVec::new(), once: 0.0 };
        }
        let frequencies: IndexVec<FunctionId, Frequencies> =
            program.functions.iter().map(|function| frequencies(function, has_profile)).collect();
        let calls: IndexVec<FunctionId, f64> = match has_profile {
            true => program.functions.iter().map(|each| each.calls.get().unwrap_or(1.0).max(0.1)).collect(),
            false => guess_calls(program, graph, &frequencies),
        };
        let time = |id: FunctionId| {
            calls[id] * time_of_call(&options.costs, &program.functions[id], &frequencies[id])
        };
        let once = options.time_worth / calls.indices().map(time).sum::<f64>().max(1.0);
        Heat { has_profile, calls, once }
    }

    pub fn worth(&self, id: FunctionId, function: &Function) -> Worth {
        let calls = self.calls.get(id).copied();
        Worth {
            frequencies: calls.map(|_| frequencies(function, self.has_profile)),
            calls: calls.unwrap_or(0.0),
            once: self.once,
            least: if self.has_profile || calls.is_none() { 0.0 } else { LEAST_GUESSED_WORTH },
        }
    }
}

impl Worth {
    /// How often the block runs for each call.
    pub fn frequency(&self, block: BlockId) -> f64 {
        self.frequencies.as_ref().map_or(0.0, |frequencies| frequencies.blocks[block])
    }

    pub fn edge_frequency(&self, block: BlockId, edge: usize) -> f64 {
        self.frequencies.as_ref().map_or(0.0, |frequencies| frequencies.of_edge(block, edge))
    }

    /// Whether the frequencies come from a profile.
    pub fn is_counted(&self) -> bool {
        self.frequencies.is_some() && self.least == 0.0
    }

    pub fn runs(&self, block: BlockId) -> f64 {
        self.calls * self.frequency(block)
    }

    /// The part of an edge in the runs of its target.
    pub fn share(&self, from: BlockId, edge: usize, to: BlockId) -> f64 {
        self.edge_frequency(from, edge) / self.frequency(to).max(f64::MIN_POSITIVE)
    }

    /// The bytes that it is worth to save so much time in each call.
    pub fn bytes(&self, time: f64) -> f64 {
        time * self.calls * self.once
    }

    /// The bytes that a small change may take if it saves so much time in each run of a block.
    pub fn bytes_for(&self, block: BlockId, time: f64) -> u32 {
        self.bytes(self.frequency(block) * time).max(self.least * time) as u32
    }

    pub fn bytes_on_edge(&self, block: BlockId, edge: usize, time: f64) -> u32 {
        self.bytes(self.edge_frequency(block, edge) * time).max(self.least * time) as u32
    }
}

fn frequencies(function: &Function, has_profile: bool) -> Frequencies {
    let nest = Nest::new(function);
    let guess = |id| match has_profile {
        true => UNSEEN_TRIPS,
        false => nest.counted(function, id).and_then(|counted| counted.trips()).map_or(TRIPS, f64::from),
    };
    Frequencies::new(function, &nest.cfg, &nest.loops, guess)
}

/// [`Costs`] has a switch at its worst, with a test for each case. A hot one mostly takes a test or two.
pub fn cost_of_block(costs: &Costs, function: &Function, block: &Block) -> u32 {
    let terminator = costs.of_terminator(function, &block.terminator);
    let is_switch = matches!(block.terminator, Terminator::Switch { ref arms, .. } if arms.len() <= FEW_ARMS);
    costs.of_block(function, block)
        - if is_switch { terminator.saturating_sub(2 * costs.branch[0]) } else { 0 }
}

/// Without the functions that it calls.
fn time_of_call(costs: &Costs, function: &Function, frequencies: &Frequencies) -> f64 {
    let blocks = function.blocks.iter().zip(&frequencies.blocks);
    blocks.map(|(block, runs)| runs * f64::from(cost_of_block(costs, function, block))).sum()
}

fn guess_calls(
    program: &Program,
    calls: &CallGraph,
    frequencies: &IndexVec<FunctionId, Frequencies>,
) -> IndexVec<FunctionId, f64> {
    let mut entries: IndexVec<FunctionId, f64> = index_vec![0.0; program.functions.len()];
    entries.iter_mut().zip(&program.functions).for_each(|(runs, each)| *runs = f64::from(each.is_root()));
    let sites = |id: FunctionId| {
        let blocks = program.functions[id].blocks.iter().zip(&frequencies[id].blocks);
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
            let mut inner: BTreeMap<FunctionId, f64> = BTreeMap::new();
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
    entries
}
