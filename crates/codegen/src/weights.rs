//! What a cycle is worth against a byte, block by block.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Goal, RunCounts};
use rustc_hash::FxHashSet;

use crate::Options;
use crate::backend::Facts;
use crate::mir::flow::Flow;
use crate::mir::{Function, Program};

pub type Cost = i64;

/// The cost of one byte of code.
pub const BYTE: Cost = 100_000;

/// In the hottest block of a speed build, the time of one ordinary byte is worth this many bytes.
const SPEED: f64 = 40.0;
/// In a size build, time only breaks ties.
const SIZE: f64 = 0.1;
/// The guess at a function's share of the time is rough, so cool functions are not left cold.
const FLATTENING: f64 = 0.5;
/// How many activations one call into a recursive group is taken to cause.
const RECURSION: f64 = 30.0;

/// The cost of one cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Weight(pub f64);

impl Weight {
    pub fn cost(self, bytes: u8, cycles: u8) -> Cost {
        Cost::from(bytes) * BYTE + (f64::from(cycles) * self.0) as Cost
    }

    pub fn times(self, share: f64) -> Weight {
        Weight(self.0 * share)
    }
}

pub struct Weights {
    pub flows: IndexVec<FunctionId, Flow>,
    /// The weight of a block that runs once for each call.
    pub per_call: IndexVec<FunctionId, Weight>,
}

impl Weights {
    pub fn of(program: &Program, facts: &Facts, options: &Options) -> Self {
        let (goal, profile) = (options.goal, options.profile.as_ref());
        let flows: IndexVec<FunctionId, Flow> =
            program.functions.iter().map(|function| Flow::of(function, profile)).collect();
        let calls = match profile {
            Some(profile) => program
                .functions
                .iter()
                .zip(&flows)
                .map(|(function, flow)| counted_calls(function, flow, profile))
                .collect(),
            None => call_counts(program, &flows),
        };
        let flattening = if profile.is_some() { libm::sqrt(FLATTENING) } else { FLATTENING };
        let peak = |id: FunctionId| flows[id].frequency.iter().copied().fold(1.0, f64::max);
        let hottest = calls.indices().map(|id| calls[id] * peak(id)).fold(1.0, f64::max);
        let scale = options.cycle_weight * BYTE as f64 / facts.cycles_per_byte
            * if goal == Goal::Speed { SPEED } else { SIZE };
        let weight =
            |id: FunctionId| Weight(scale * libm::pow(calls[id] * peak(id) / hottest, flattening) / peak(id));
        Weights { per_call: calls.indices().map(weight).collect(), flows }
    }

    pub fn block(&self, function: FunctionId, block: crate::mir::BlockId) -> Weight {
        self.per_call[function].times(self.flows[function].frequency[block])
    }
}

fn call_counts(program: &Program, flows: &IndexVec<FunctionId, Flow>) -> IndexVec<FunctionId, f64> {
    let mut calls: IndexVec<FunctionId, f64> = index_vec![0.0; flows.len()];
    for group in program.groups.iter().rev() {
        let entering = group.functions.iter().map(|&id| calls[id]).sum::<f64>().max(1.0);
        for &id in &group.functions {
            calls[id] = entering * if group.recursive { RECURSION } else { 1.0 };
        }
        let inside: FxHashSet<FunctionId> = group.functions.iter().copied().collect();
        for &id in &group.functions {
            for (block, contents) in program.functions[id].blocks.iter_enumerated() {
                let callees = contents.insts.iter().filter_map(|inst| inst.op.callee());
                for callee in callees.filter(|callee| !inside.contains(callee)) {
                    calls[callee] += calls[id] * flows[id].frequency[block];
                }
            }
        }
    }
    calls
}

/// The number of calls that best explains the counts of the function's blocks. A function that
/// the run did not have, such as a front end's, counts as called once.
fn counted_calls(function: &Function, flow: &Flow, profile: &RunCounts) -> f64 {
    let counted = function
        .blocks
        .iter()
        .zip(&flow.frequency)
        .filter_map(|(block, frequency)| Some((profile.count(block.places())?, frequency)));
    let (runs, per_call) =
        counted.fold((0.0, 0.0), |sums, (count, frequency)| (sums.0 + count, sums.1 + frequency));
    let peak = flow.frequency.iter().copied().fold(1.0, f64::max);
    (runs / f64::max(per_call, 1.0)).max(1.0 / peak)
}
