//! A bound on the stack, from the call graph and each `max_depth`.

use index_vec::{IndexVec, index_vec};
use petgraph::graphmap::DiGraphMap;
use ply8_ir::{FunctionId, Linkage};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::backend::Facts;
use crate::mir::{Op, Program};

const RETURN_ADDRESS: u32 = 2;

/// See [`super::Plan::pushes_round_calls`].
pub fn stack_bound(program: &Program, facts: &Facts, pushes_round_calls: bool) -> u32 {
    if facts.links.is_some() {
        return 0;
    }
    let mut depths: IndexVec<FunctionId, u32> = index_vec![0; program.functions.len()];
    for group in &program.groups {
        let calls = |caller: FunctionId| calls(program, facts, caller);
        let inside: FxHashSet<FunctionId> = group.functions.iter().copied().collect();
        let mut descents: FxHashMap<(FunctionId, FunctionId), u32> = FxHashMap::default();
        for &caller in &group.functions {
            for (callee, bytes) in calls(caller).filter(|(callee, _)| inside.contains(callee)) {
                let most = descents.entry((caller, callee)).or_default();
                *most = bytes.max(*most);
            }
        }
        let ending = |id: FunctionId| {
            let own = if let Linkage::Extern { stack } = program.functions[id].linkage {
                stack.into()
            } else {
                facts.transient_stack
            };
            // A call into the group counts here too, for what is pushed before it is found needless.
            let below = |(callee, bytes): (FunctionId, u32)| match inside.contains(&callee) {
                true => bytes - RETURN_ADDRESS + facts.transient_stack,
                false => {
                    (bytes + facts.push_bytes * u32::from(pushes_round_calls)).saturating_add(depths[callee])
                }
            };
            calls(id).map(below).fold(own, u32::max)
        };
        let found = deepest_in_group(program, &group.functions, &descents, ending);
        group.functions.iter().zip(found).for_each(|(&id, depth)| depths[id] = depth);
    }
    // Assembly may call one export at a time, at any depth, and each handler may then interrupt.
    let entered = |linkage| {
        program
            .functions
            .iter_enumerated()
            .filter(move |(_, function)| function.foreign && function.linkage == linkage)
    };
    let exports = entered(Linkage::Export).map(|(id, _)| RETURN_ADDRESS.saturating_add(depths[id])).max();
    let handlers = entered(Linkage::Interrupt)
        .map(|(id, _)| depths[id].saturating_add(facts.interrupt_stack.unwrap_or(0)));
    handlers.chain(exports).fold(depths[program.root], u32::saturating_add).min(1 << 20)
}

/// Each call that the function makes, with the stack that it has used by the time it gets there.
fn calls(program: &Program, facts: &Facts, caller: FunctionId) -> impl Iterator<Item = (FunctionId, u32)> {
    let mut pushed = 0;
    program.functions[caller].ops().filter_map(move |op| {
        match op {
            Op::Push(bytes) => pushed += facts.push_bytes.max(bytes.len() as u32),
            Op::Pop(bytes) => pushed -= facts.push_bytes.max(bytes.len() as u32),
            _ => {}
        }
        Some((op.callee()?, pushed + RETURN_ADDRESS))
    })
}

/// For each function of `group`, the most that a chain of calls from it within the group can add up
/// to. Each call adds its entry in `descents`, by caller and callee, and the last function its `ending`.
///
/// The functions with a `max_depth` cut every cycle, so a chain is a series of acyclic stretches
/// from one of them to the next, and each starts at most `max_depth` stretches.
pub fn deepest_in_group(
    program: &Program,
    group: &[FunctionId],
    descents: &FxHashMap<(FunctionId, FunctionId), u32>,
    ending: impl Fn(FunctionId) -> u32,
) -> Vec<u32> {
    let max_depth = |id: FunctionId| program.functions[id].max_depth;
    let calls = |id: FunctionId| {
        program.functions[id]
            .callees()
            .filter_map(move |callee| Some((callee, *descents.get(&(id, callee))?)))
    };
    let mut acyclic = DiGraphMap::<FunctionId, ()>::new();
    for &id in group {
        acyclic.add_node(id);
        calls(id)
            .filter(|call| max_depth(call.0).is_none())
            .for_each(|call| _ = acyclic.add_edge(call.0, id, ()));
    }
    let mut stretches: FxHashMap<FunctionId, Stretch> = FxHashMap::default();
    for id in petgraph::algo::toposort(&acyclic, None).expect("every cycle of calls has a `max_depth`") {
        let mut stretch = Stretch { onward: 0, to_end: ending(id) };
        for (callee, step) in calls(id) {
            if max_depth(callee).is_some() {
                stretch.onward = stretch.onward.max(step);
            } else {
                let rest = stretches[&callee];
                stretch.onward = stretch.onward.max(step + rest.onward);
                stretch.to_end = stretch.to_end.max(step.saturating_add(rest.to_end));
            }
        }
        stretches.insert(id, stretch);
    }
    let bounded = || group.iter().filter_map(|&id| Some((max_depth(id)?, stretches[&id])));
    let all = bounded()
        .fold(0u32, |sum, (depth, stretch)| sum.saturating_add(depth.saturating_mul(stretch.onward)));
    let to_end = bounded().map(|(_, last)| all.saturating_sub(last.onward).saturating_add(last.to_end)).max();
    let deepest = |&id: &FunctionId| {
        let lead_in = if max_depth(id).is_none() { stretches[&id].onward } else { 0 };
        to_end.map_or(0, |bytes| bytes.saturating_add(lead_in)).max(stretches[&id].to_end)
    };
    group.iter().map(deepest).collect()
}

#[derive(Clone, Copy)]
struct Stretch {
    /// The most up to the entry of the next bounded function.
    onward: u32,
    /// The most if no other bounded function is entered.
    to_end: u32,
}
