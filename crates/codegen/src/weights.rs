//! What a cycle is worth against a byte, block by block.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Goal};
use rustc_hash::FxHashSet;

use crate::Options;
use crate::backend::Facts;
use crate::mir::Program;
use crate::mir::flow::Flow;

pub type Cost = i64;

/// The cost of one byte of code.
pub const BYTE: Cost = 100_000;

/// Of the whole running time.
const NEGLIGIBLE_SHARE: f64 = 1.0 / 10_000.0;
/// About the bytes of an operation or a branch.
const OPERATION_BYTES: f64 = 3.5;
/// Without a profile, the time of one ordinary byte in the hottest block is taken to be this part of the whole,
const HOTTEST_SHARE: f64 = 500.0;
/// and to be worth at most this many bytes.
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
    /// A gain that is not worth searching for. With ROM to spare, that is all gain in cold code.
    pub negligible: Cost,
    /// They come from a profile.
    pub is_counted: bool,
}

impl Weights {
    pub fn of(program: &Program, facts: &Facts, options: &Options) -> Self {
        let has_profile = program.has_profile();
        let flows: IndexVec<FunctionId, Flow> =
            program.functions.iter().map(|function| Flow::of(function, has_profile)).collect();
        let mut bytes_per_call = match options.goal {
            Goal::Speed if has_profile => counted_worth(program, &flows, options.time_worth),
            Goal::Speed => guessed_worth(program, &flows, (options.time_worth / HOTTEST_SHARE).min(SPEED)),
            Goal::None | Goal::Size => guessed_worth(program, &flows, SIZE),
        };
        bytes_per_call.iter_mut().for_each(|worth| *worth *= BYTE as f64 / facts.cycles_per_byte);
        let negligible =
            if options.has_rom_to_spare && has_profile { options.time_worth * NEGLIGIBLE_SHARE } else { 0.0 };
        Weights {
            per_call: bytes_per_call.into_iter().map(Weight).collect(),
            flows,
            is_counted: options.goal == Goal::Speed && has_profile,
            negligible: (negligible * BYTE as f64) as Cost,
        }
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

/// For each function, what the time of an ordinary byte in each call is worth, in bytes.
type Worth = IndexVec<FunctionId, f64>;

fn peak(flow: &Flow) -> f64 {
    flow.frequency.iter().copied().fold(1.0, f64::max)
}

/// A function that the training run did not have, such as a front end's, counts as called once.
fn counted_worth(program: &Program, flows: &IndexVec<FunctionId, Flow>, time_worth: f64) -> Worth {
    let calls = |id: FunctionId| program.functions[id].calls.unwrap_or(1.0);
    let time = |id: FunctionId| {
        let blocks = program.functions[id].blocks.iter().zip(&flows[id].frequency);
        calls(id) * blocks.map(|(block, runs)| runs * (block.insts.len() + 1) as f64).sum::<f64>()
    };
    let whole = OPERATION_BYTES * flows.indices().map(time).sum::<f64>().max(1.0);
    flows.indices().map(|id| (calls(id) * time_worth / whole).max(SIZE / 8.0 / peak(&flows[id]))).collect()
}

/// `most` is the worth in the hottest block.
fn guessed_worth(program: &Program, flows: &IndexVec<FunctionId, Flow>, most: f64) -> Worth {
    let calls = call_counts(program, flows);
    let heat = |id: FunctionId| calls[id] * peak(&flows[id]);
    let hottest = calls.indices().map(heat).fold(1.0, f64::max);
    calls.indices().map(|id| most * libm::pow(heat(id) / hottest, FLATTENING) / peak(&flows[id])).collect()
}
