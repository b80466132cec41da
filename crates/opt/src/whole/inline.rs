//! Inlining.

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::CallGraph;
use ply8_ir::{
    Block, BlockId, Costs, DebugInfo, Edge, Function, FunctionId, Inline, InlinedCall, InlinedCallId, Inst,
    Linkage, Location, Mention, Op, Operand, Program, Terminator,
};
use rustc_hash::FxHashMap;

/// Inlined functions that call each other can double with each level. None is copied beyond this.
const MOST_BYTES: u32 = 1 << 14;

/// Inlines what asks for it, what has one call site, and what is no bigger than its calls.
///
/// Callees are chosen first, but copied last and only into the functions that stay. Otherwise a chain
/// of calls would be copied once for each of its links.
pub fn inline_for_size(costs: &Costs, program: &mut Program) -> bool {
    let calls = CallGraph::new(program);
    let mut sites: IndexVec<FunctionId, u32> =
        program.functions.indices().map(|id| calls.callers(id).len() as u32).collect();
    // For each chosen function, the bytes of a copy with all that is inlined in it.
    let mut chosen: IndexVec<FunctionId, Option<u32>> = index_vec![None; sites.len()];
    for members in &calls.components {
        for &id in members {
            if sites[id] == 0 || !can_inline(program, &calls, id) {
                continue;
            }
            let callee = &program.functions[id];
            let is_kept = callee.linkage != Linkage::Internal;
            let (call, size) = (call_bytes(costs, callee), expanded_bytes(costs, callee, &chosen));
            let shrinks = sites[id].saturating_mul(size.saturating_sub(1))
                <= sites[id] * call + if is_kept { 0 } else { size };
            if !(shrinks || (callee.inline == Inline::Always && sites[id].saturating_mul(size) <= MOST_BYTES))
            {
                continue;
            }
            for inner in callee.insts().filter_map(|inst| inst.op.callee()) {
                sites[inner] = sites[inner].saturating_add(sites[id] - u32::from(!is_kept));
            }
            chosen[id] = Some(copy_bytes(costs, callee, &chosen));
            // In a cycle some callers have been priced already, so there it is done at once.
            if members.len() > 1 {
                let callee = callee.clone();
                for &member in members {
                    let caller = &mut program.functions[member];
                    if caller.insts().any(|inst| inst.op.callee() == Some(id)) {
                        inline_all(caller, &mut program.debug, |called| (called == id).then_some(&callee));
                        chosen[member] = chosen[member].map(|_| copy_bytes(costs, caller, &chosen));
                    }
                }
            }
        }
    }
    for id in program.functions.indices() {
        let stays = chosen[id].is_none() || program.functions[id].linkage != Linkage::Internal;
        if stays && calls.callees(id).iter().any(|&callee| chosen[callee].is_some()) {
            let mut caller = program.functions[id].clone();
            inline_all(&mut caller, &mut program.debug, |callee| {
                chosen[callee].map(|_| &program.functions[callee])
            });
            program.functions[id] = caller;
        }
    }
    chosen.iter().any(Option::is_some)
}

/// The bytes of a function once the chosen ones are inlined in it.
fn expanded_bytes(costs: &Costs, function: &Function, chosen: &IndexVec<FunctionId, Option<u32>>) -> u32 {
    let of_inst = |inst: &Inst| {
        inst.op.callee().and_then(|callee| chosen[callee]).unwrap_or_else(|| costs.of_inst(function, inst))
    };
    let terminators = function.blocks.iter().map(|block| costs.of_terminator(function, &block.terminator));
    function.insts().map(of_inst).chain(terminators).fold(0, u32::saturating_add)
}

/// The same for a copy, which is entered and left by jumps.
fn copy_bytes(costs: &Costs, function: &Function, chosen: &IndexVec<FunctionId, Option<u32>>) -> u32 {
    let jump = costs.of_terminator(function, &Terminator::Jump(Edge::to(Function::ENTRY)));
    let terminators = function.blocks.iter().map(|block| &block.terminator);
    let returns = terminators.filter(|terminator| matches!(terminator, Terminator::Return(_)));
    returns.fold(expanded_bytes(costs, function, chosen).saturating_add(jump), |bytes, terminator| {
        (bytes - costs.of_terminator(function, terminator)).saturating_add(jump)
    })
}

/// Inlines each call for which there is a body, those in the copies too.
fn inline_all<'p>(
    caller: &mut Function,
    debug: &mut DebugInfo,
    body: impl Fn(FunctionId) -> Option<&'p Function>,
) {
    let mut block = Function::ENTRY;
    while block < caller.blocks.len() {
        for index in (0..caller.blocks[block].insts.len()).rev() {
            if let Some(callee) = caller.blocks[block].insts[index].op.callee().and_then(&body) {
                inline_call(caller, block, index, callee, debug);
            }
        }
        block += 1;
    }
}

/// The bytes of one call.
pub(super) fn call_bytes(costs: &Costs, callee: &Function) -> u32 {
    let params: Vec<Operand> = callee.params().iter().map(|&param| param.into()).collect();
    costs.of_call(callee.results.iter().copied()) + costs.of_moves(callee, &params)
}

pub(super) fn can_inline(program: &Program, calls: &CallGraph, id: FunctionId) -> bool {
    let function = &program.functions[id];
    let bounds_a_cycle = function.max_depth.is_some() && calls.is_recursive(id);
    !function.is_extern() && function.inline != Inline::Never && !bounds_a_cycle
}

/// Puts a copy of the callee in the place of a call. What follows the call moves to a new block.
pub(super) fn inline_call(
    caller: &mut Function,
    id: BlockId,
    index: usize,
    callee: &Function,
    debug: &mut DebugInfo,
) {
    let (first_block, first_value) = (caller.blocks.len(), caller.types.len());
    let rest = BlockId::new(first_block + callee.blocks.len());
    let block = &mut caller.blocks[id];
    let insts = block.insts.split_off(index + 1);
    let Some(Inst { results, op: Op::Call(_, args), location }) = block.insts.pop() else {
        unreachable!("the instruction was found to be a call");
    };
    let terminator =
        std::mem::replace(&mut block.terminator, Terminator::Jump(Edge::new(first_block.into(), args)));
    let after = Block {
        params: results.to_vec(),
        insts,
        terminator,
        location: std::mem::replace(&mut block.location, location),
    };

    let call = InlinedCall { callee: callee.source_name.clone(), declared: callee.span, call: location };
    let mut chains =
        Chains { outermost: debug.inlined_calls.push(call), copies: FxHashMap::default(), debug };
    let copy = |mention: Mention| {
        let location = mention.location.map(|location| chains.extend(location));
        Mention { value: mention.value + first_value, location, ..mention }
    };
    let mut mentions: Vec<Mention> = callee.mentions.iter().map(copy).collect();
    mentions.sort();
    caller.mentions.extend(mentions);
    caller.types.extend(callee.types.iter().copied());
    for mut block in callee.blocks.iter().cloned() {
        block.insts.iter_mut().for_each(|inst| inst.location = chains.extend(inst.location));
        block.location = chains.extend(block.location);
        block.definitions_mut().for_each(|value| *value += first_value);
        block.terminator.edges_mut().for_each(|edge| edge.block += first_block);
        for operand in block.operands_mut() {
            if let Operand::Value(value) = operand {
                *value += first_value;
            }
        }
        if let Terminator::Return(args) = block.terminator {
            block.terminator = Terminator::Jump(Edge::new(rest, args));
        }
        caller.blocks.push(block);
    }
    caller.blocks.push(after);
}

/// Copies of a callee's chains of inlined calls, with one more call at their outer end.
struct Chains<'d> {
    debug: &'d mut DebugInfo,
    outermost: InlinedCallId,
    copies: FxHashMap<InlinedCallId, InlinedCallId>,
}

impl Chains<'_> {
    fn extend(&mut self, location: Location) -> Location {
        let calls = &mut self.debug.inlined_calls;
        let chain = std::iter::successors(location.inlined_at, |&id| calls[id].call.inlined_at);
        let missing: Vec<InlinedCallId> = chain.take_while(|id| !self.copies.contains_key(id)).collect();
        let copy_of =
            |copies: &FxHashMap<_, _>, id: Option<InlinedCallId>| id.map_or(self.outermost, |id| copies[&id]);
        for id in missing.into_iter().rev() {
            let mut copy = calls[id].clone();
            copy.call.inlined_at = Some(copy_of(&self.copies, copy.call.inlined_at));
            self.copies.insert(id, calls.push(copy));
        }
        Location { inlined_at: Some(copy_of(&self.copies, location.inlined_at)), ..location }
    }
}
