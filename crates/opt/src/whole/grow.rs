//! Spends bytes on speed, where each byte saves the most time: on inlining calls and unrolling loops.

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::CallGraph;
use ply8_ir::{Block, BlockId, Costs, Function, FunctionId, Op, Operand, Program, RunCounts};
use rustc_hash::FxHashMap;

use super::inline::{call_bytes, can_inline, inline_call};
use crate::edit;
use crate::heat::{Heat, heat};
use crate::local::{Nest, unroll};

/// Times are in the time that a byte of plain code takes.
const CALL_TIME: f64 = 10.0;
const LOOP_TIME: f64 = 4.0;

/// Each byte must save this part of the whole running time.
const LEAST_RETURN: f64 = 1.0 / 20_000.0;
const MOST_COPIES: u32 = 8;

enum Change {
    Inline { index: usize, callee: FunctionId },
    Unroll { factor: u32 },
}

struct Offer {
    function: FunctionId,
    /// The block of the call, or the header of the loop.
    block: BlockId,
    change: Change,
    time: f64,
    bytes: u32,
}

/// Takes the best offers that keep the program within `limit` bytes.
pub fn grow(costs: &Costs, program: &mut Program, limit: u32, profile: Option<&RunCounts>) -> bool {
    for function in &mut program.functions {
        edit::sort_blocks(function);
    }
    let calls = CallGraph::new(program);
    let heat = heat(program, &calls, profile);
    let blocks = program
        .functions
        .iter()
        .zip(&heat)
        .flat_map(|(each, heat)| each.blocks.iter().zip(heat).map(move |pair| (each, pair)));
    let whole_time: f64 =
        blocks.map(|(function, (block, runs))| runs * f64::from(costs.of_block(function, block))).sum();

    let mut offers = inlinings(costs, program, &calls, &heat);
    offers.extend(unrollings(costs, program, &heat));
    let rate = |offer: &Offer| offer.time / f64::from(offer.bytes.max(1));
    offers.retain(|offer| rate(offer) > whole_time * LEAST_RETURN);
    offers.sort_by(|a, b| rate(b).total_cmp(&rate(a)));

    let mut room = limit.saturating_sub(costs.of_program(program));
    let mut taken: Vec<Offer> = Vec::new();
    // For each function, whether what has been taken there is an unrolling.
    let mut unrolls: IndexVec<FunctionId, Option<bool>> = index_vec![None; program.functions.len()];
    for offer in offers {
        if offer.bytes <= room {
            room -= offer.bytes;
            // An unrolling would spoil the places and sizes of other changes in its function, and they
            // would spoil its own. Those wait for the next round.
            let is_unrolling = matches!(offer.change, Change::Unroll { .. });
            if unrolls[offer.function].is_none_or(|other| !other && !is_unrolling) {
                unrolls[offer.function] = Some(is_unrolling);
                taken.push(offer);
            }
        }
    }

    let before = program.functions.clone();
    // Inlining a later call leaves the earlier ones of its block where they were.
    taken.sort_by_key(|offer| {
        std::cmp::Reverse(if let Change::Inline { index, .. } = offer.change { index } else { 0 })
    });
    for offer in &taken {
        let function = &mut program.functions[offer.function];
        match offer.change {
            Change::Inline { index, callee } => {
                inline_call(function, offer.block, index, &before[callee], &mut program.debug)
            }
            Change::Unroll { factor } => {
                let nest = Nest::new(function);
                if let Some(counted) =
                    nest.loops.innermost(offer.block).and_then(|id| nest.counted(function, id))
                {
                    unroll(function, &nest, &counted, factor);
                }
            }
        }
    }
    !taken.is_empty()
}

fn inlinings(costs: &Costs, program: &Program, calls: &CallGraph, heat: &Heat) -> Vec<Offer> {
    let mut offers = Vec::new();
    let sizes: IndexVec<FunctionId, u32> =
        program.functions.iter().map(|function| costs.of_function(function)).collect();
    let mut savings = FxHashMap::default();
    for (function, caller) in program.functions.iter_enumerated() {
        for (block, code) in caller.blocks.iter_enumerated() {
            for (index, inst) in code.insts.iter().enumerate() {
                let Op::Call(callee, ref args) = inst.op else { continue };
                if can_inline(program, calls, callee) {
                    let (code, known) =
                        (&program.functions[callee], args.iter().map(|arg| arg.as_const().is_some()));
                    let (body, call) = (sizes[callee], call_bytes(costs, code));
                    let saving = savings.entry((callee, known.collect::<Vec<_>>()));
                    let saving =
                        *saving.or_insert_with(|| time_on_constants(costs, code, &heat[callee], args));
                    let time = heat[function][block] * (CALL_TIME + f64::from(call) / 2.0 + saving);
                    offers.push(Offer {
                        function,
                        block,
                        change: Change::Inline { index, callee },
                        time,
                        bytes: body.saturating_sub(call),
                    });
                }
            }
        }
    }
    offers
}

/// What one call saves if the callee's code can have the constant arguments in it.
fn time_on_constants(
    costs: &Costs,
    callee: &Function,
    heat: &IndexVec<BlockId, f64>,
    args: &[Operand],
) -> f64 {
    let pairs = callee.params().iter().zip(args);
    let known: Vec<Operand> =
        pairs.filter(|(_, arg)| arg.as_const().is_some()).map(|(&param, _)| param.into()).collect();
    let is_known = |operand: Operand| operand.as_const().is_some() || known.contains(&operand);
    let saved = |block: &Block| {
        let folded = block.insts.iter().filter(|inst| inst.op.is_pure() && inst.op.operands().all(is_known));
        let is_decided =
            block.terminator.edges().count() > 1 && block.terminator.own_operands().all(is_known);
        folded.map(|inst| costs.of_inst(callee, inst)).sum::<u32>()
            + if is_decided { costs.of_terminator(callee, &block.terminator) } else { 0 }
            + block.operands().filter(|operand| known.contains(operand)).count() as u32
    };
    let time: f64 = callee.blocks.iter().zip(heat).map(|(block, runs)| runs * f64::from(saved(block))).sum();
    time / heat[Function::ENTRY].max(1.0)
}

/// Offers to unroll each counted loop without calls by the least factor of its trips. It may be
/// unrolled again in the next round.
fn unrollings(costs: &Costs, program: &Program, heat: &Heat) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (function, code) in program.functions.iter_enumerated() {
        let nest = Nest::new(code);
        for (id, each) in nest.loops.loops.iter_enumerated() {
            let blocks = || each.blocks.iter().map(|&block| &code.blocks[block]);
            let Some(trips) = nest.counted(code, id).and_then(|counted| counted.trips()) else { continue };
            let Some(factor) = (2..=MOST_COPIES).find(|&factor| trips.is_multiple_of(factor)) else {
                continue;
            };
            let is_innermost = each.blocks.iter().all(|&block| nest.loops.innermost(block) == Some(id));
            // A delay loop does nothing, and is meant to take its time.
            let insts = || blocks().flat_map(|block| &block.insts);
            if is_innermost && insts().count() > 1 && insts().all(|inst| inst.op.callee().is_none()) {
                let body: u32 = blocks().map(|block| costs.of_block(code, block)).sum();
                let time = heat[function][each.header] * LOOP_TIME * (1.0 - 1.0 / f64::from(factor));
                let bytes = (factor - 1) * body.saturating_sub(LOOP_TIME as u32);
                offers.push(Offer {
                    function,
                    block: each.header,
                    change: Change::Unroll { factor },
                    time,
                    bytes,
                });
            }
        }
    }
    offers
}
