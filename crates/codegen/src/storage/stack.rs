//! A bound on the stack, from the call graph and each `max_depth`.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Linkage};
use rustc_hash::FxHashMap;

use crate::backend::Facts;
use crate::mir::{Op, Program};

const RETURN_ADDRESS: u32 = 2;

pub fn stack_bound(program: &Program, facts: &Facts) -> u32 {
    if facts.links.is_some() {
        return 0;
    }
    let mut depths: IndexVec<FunctionId, u32> = index_vec![0; program.functions.len()];
    for group in &program.groups {
        let calls = |caller: FunctionId| calls(program, facts, caller);
        let descent = |caller, callee| {
            calls(caller).filter(|call| call.0 == callee).map(|call| call.1).max().unwrap_or(0)
        };
        let ending = |id: FunctionId| {
            let own = if let Linkage::Extern { stack } = program.functions[id].linkage {
                stack.into()
            } else {
                facts.transient_stack
            };
            // A call into the group counts here too, for what is pushed before it is found needless.
            let below = |(callee, bytes): (FunctionId, u32)| match group.functions.contains(&callee) {
                true => bytes - RETURN_ADDRESS + facts.transient_stack,
                false => bytes.saturating_add(depths[callee]),
            };
            calls(id).map(below).fold(own, u32::max)
        };
        let found: Vec<u32> = group
            .functions
            .iter()
            .map(|&id| deepest_in_group(program, &group.functions, id, descent, ending))
            .collect();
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

/// The most that a chain of calls from `entry` within `group` can add up to, where each call adds
/// its `descent` and the last function its `ending`.
///
/// The functions with a `max_depth` cut every cycle, so a chain is a series of acyclic stretches
/// from one of them to the next, and each starts at most `max_depth` stretches.
pub fn deepest_in_group(
    program: &Program,
    group: &[FunctionId],
    entry: FunctionId,
    descent: impl Fn(FunctionId, FunctionId) -> u32,
    ending: impl Fn(FunctionId) -> u32,
) -> u32 {
    let mut stretches =
        Stretches { program, group, descent: &descent, ending: &ending, known: FxHashMap::default() };
    let bounded: Vec<_> =
        group.iter().filter_map(|&id| Some((program.functions[id].max_depth?, stretches.from(id)))).collect();
    let first = stretches.from(entry);
    let lead_in = if program.functions[entry].max_depth.is_none() { first.onward } else { 0 };
    let all = bounded
        .iter()
        .fold(lead_in, |sum, (depth, stretch)| sum.saturating_add(depth.saturating_mul(stretch.onward)));
    bounded
        .iter()
        .map(|(_, last)| all.saturating_sub(last.onward).saturating_add(last.to_end))
        .fold(first.to_end, u32::max)
}

#[derive(Clone, Copy, Default)]
struct Stretch {
    /// The most up to the entry of the next bounded function.
    onward: u32,
    /// The most if no other bounded function is entered.
    to_end: u32,
}

struct Stretches<'a> {
    program: &'a Program,
    group: &'a [FunctionId],
    descent: &'a dyn Fn(FunctionId, FunctionId) -> u32,
    ending: &'a dyn Fn(FunctionId) -> u32,
    known: FxHashMap<FunctionId, Stretch>,
}

impl Stretches<'_> {
    fn from(&mut self, id: FunctionId) -> Stretch {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let mut stretch = Stretch { onward: 0, to_end: (self.ending)(id) };
        let (program, group) = (self.program, self.group);
        for callee in program.functions[id].callees().filter(|callee| group.contains(callee)) {
            let step = (self.descent)(id, callee);
            if program.functions[callee].max_depth.is_some() {
                stretch.onward = stretch.onward.max(step);
            } else {
                let rest = self.from(callee);
                stretch.onward = stretch.onward.max(step + rest.onward);
                stretch.to_end = stretch.to_end.max(step.saturating_add(rest.to_end));
            }
        }
        self.known.insert(id, stretch);
        stretch
    }
}
