//! How often each block runs: counted in a run, or else guessed from loops and calls.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::{CallGraph, LoopId};
use ply8_ir::{BlockId, Function, FunctionId, Program, RunCounts};

use crate::local::Nest;

/// The guess for a loop whose trips are not known.
const TRIPS: f64 = 6.0;
/// The guess for the activations that one call of a recursive function leads to.
const ACTIVATIONS: f64 = 200.0;

pub type Heat = IndexVec<FunctionId, IndexVec<BlockId, f64>>;

pub fn heat(program: &Program, calls: &CallGraph, profile: Option<&RunCounts>) -> Heat {
    if let Some(profile) = profile {
        return program
            .functions
            .iter()
            .map(|each| {
                each.blocks.iter().map(|block| profile.count(block.places()).unwrap_or(0.0)).collect()
            })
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
