//! Moves the test of a loop to its bottom, after the step of its counter.

use ply8_ir::analysis::LoopId;
use ply8_ir::{BinaryOp, BlockId, Builder, Function, Op, Operand, Terminator};

use super::{Outcome, Survey, block_on_edge, branch_towards, change_loops, set_test};
use crate::local::Context;
use crate::local::thread::Trial;

/// What a test at the bottom saves on each trip, and the most that is copied for that.
const JUMP_TIME: f64 = 3.0;
const MOST_BYTES: u32 = 20;

pub fn rotate(function: &mut Function, context: &Context) -> bool {
    change_loops(function, context, |function, survey, id| match step_before_test(function, survey, id) {
        Some(()) => Outcome::Changed,
        None if should_copy_first_test(function, context, survey, id) => Outcome::PeelHeader,
        None => Outcome::Unchanged,
    })
}

/// A test at the top stays for the later trips, and the first gets a copy. For size that pays only
/// if the outcome of the first is known.
fn should_copy_first_test(function: &Function, context: &Context, survey: &Survey, id: LoopId) -> bool {
    let Survey { nest, facts, .. } = survey;
    let each = &nest.loops.loops[id];
    let header = &function.blocks[each.header];
    let tests_at_bottom = each.latches.iter().all(|&latch| nest.can_leave(function, id, latch));
    if tests_at_bottom
        || !nest.can_leave(function, id, each.header)
        || !matches!(header.terminator, Terminator::Branch { .. })
    {
        return false;
    }
    let entries = nest.entries(function, id);
    let bytes = |&(from, edge)| match Trial::new(function, context, facts, from, edge).run(header) {
        Some((_, bytes)) => bytes,
        None => context.costs.of_block(function, header),
    };
    let allowance = context.costs.jump + survey.worth.bytes_for(each.header, JUMP_TIME).min(MOST_BYTES);
    // A loop that is left just before its end needs no second turn.
    let is_step = |&latch: &BlockId| {
        function.blocks[latch].insts.len() <= 1
            && nest
                .cfg
                .predecessors(latch)
                .iter()
                .all(|&from| from != each.header && nest.can_leave(function, id, from))
    };
    entries.iter().map(bytes).sum::<u32>() <= allowance && !each.latches.iter().all(is_step)
}

/// `if i == last { break } i += step` becomes `i += step; if i == last + step { break }`.
fn step_before_test(function: &mut Function, survey: &Survey, id: LoopId) -> Option<()> {
    let Survey { nest, uses, .. } = survey;
    let (&[latch], &[entry]) = (&nest.loops.loops[id].latches[..], &nest.entries(function, id)[..]) else {
        return None;
    };
    let (&[tester], [stepping]) = (nest.cfg.predecessors(latch), &function.blocks[latch].insts[..]) else {
        return None;
    };
    let Op::Binary(BinaryOp::Add, counter, step @ Operand::Const(..)) = stepping.op else { return None };
    let ((cond, left, right), _, exit) = branch_towards(&function.blocks[tester].terminator, latch)?;
    let last = if left == counter { right } else { left };
    let is_last_use = uses[counter.as_value()?]
        == nest.loops.loops[id]
            .blocks
            .iter()
            .flat_map(|&block| function.blocks[block].operands())
            .filter(|&each| each == counter)
            .count() as u32
        && !exit.args.contains(&counter);
    let fits = cond.is_equality()
        && [left, right].contains(&counter)
        && nest.is_invariant(id, last)
        && !nest.loops.contains(id, exit.block)
        && matches!(function.blocks[latch].terminator, Terminator::Jump(_));
    if !(fits && is_last_use) {
        return None;
    }
    let stepping = function.blocks[latch].insts.pop()?;
    let before = block_on_edge(function, entry);
    let limit = Builder { location: stepping.location, ..Builder::new(function, before) }.binary(
        BinaryOp::Add,
        last,
        step,
    );
    set_test(&mut function.blocks[tester].terminator, latch, (cond, stepping.results[0].into(), limit));
    function.blocks[tester].insts.push(stepping);
    Some(())
}
