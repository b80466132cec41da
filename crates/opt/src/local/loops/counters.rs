//! Gives counted loops the cheapest exit test: best of all the flags that the step leaves, by
//! counting down to zero, and else a test for equality.

use index_vec::IndexVec;
use ply8_ir::analysis::{LoopId, ValueFacts};
use ply8_ir::{BinaryOp, Block, Builder, Cond, Element, Function, Inst, ObjectId, Op, Operand, Ty, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Counted, Nest, Outcome, Survey, block_on_edge, branch_towards, change_loops, set_test};
use crate::edit::{self, Substitution};
use crate::local::Context;

pub fn counters(function: &mut Function, context: &Context) -> bool {
    change_loops(function, context, |function, survey, id| {
        let Some(counted) = survey.nest.counted(function, id) else { return Outcome::Unchanged };
        let ends_at_zero =
            counted.limit.as_const() == Some(0) && matches!(counted.cond, Cond::Ne | Cond::SGe | Cond::SLt);
        Outcome::from(
            exit_on_equality(function, &survey.facts, &counted)
                || count_down(function, &survey.uses, &counted)
                || (!ends_at_zero && reverse(function, context, survey, &counted)),
        )
    })
}

/// A counter that starts below its limit and goes up by one cannot pass it.
fn exit_on_equality(function: &mut Function, facts: &ValueFacts, counted: &Counted) -> bool {
    let &Counted { entry: (before, edge), header, cond, first, limit, .. } = counted;
    let approaches =
        matches!((cond.unsigned(), counted.ty.signed(counted.step)), (Cond::ULt, 1) | (Cond::UGt, -1));
    // A wide test for equality takes two branches.
    if !approaches || counted.ty != Ty::I8 {
        return false;
    }
    let guard = &function.blocks[before].terminator;
    let is_guarded = branch_towards(guard, header)
        .is_some_and(|(test, ..)| test == (cond, first, limit) || test == (cond.swapped(), limit, first));
    let is_known = || {
        facts.on_edge(before, guard, edge, first).decide(cond, facts.on_edge(before, guard, edge, limit))
            == Some(true)
    };
    let applies = is_guarded || is_known();
    if applies {
        set_test(
            &mut function.blocks[counted.latch].terminator,
            header,
            (Cond::Ne, counted.next.into(), limit),
        );
    }
    applies
}

/// A counter that only counts gives way to one that runs from the number of trips down to zero.
fn count_down(function: &mut Function, uses: &IndexVec<Value, u32>, counted: &Counted) -> bool {
    let &Counted { header, latch, ty, first, limit, .. } = counted;
    let is_done = counted.step == ty.mask() && counted.cond == Cond::Ne && limit.as_const() == Some(0);
    if uses[counted.counter] != 1 || uses[counted.next] != 2 {
        return false;
    }
    let known = counted.trips().map(|trips| Operand::int(if trips <= 256 { Ty::I8 } else { Ty::I16 }, trips));
    let difference = match (counted.cond, ty.signed(counted.step)) {
        _ if is_done && known.is_none_or(|trips| function.type_of(trips) == ty) => return false,
        (Cond::Ne, 1) => Some((limit, first)),
        (Cond::Ne, -1) => Some((first, limit)),
        _ if known.is_some() => None,
        _ => return false,
    };
    let before = block_on_edge(function, counted.entry);
    let mut builder = Builder { location: function.blocks[latch].location, ..Builder::new(function, before) };
    let Some(trips) = known.or_else(|| difference.map(|(from, to)| builder.binary(BinaryOp::Sub, from, to)))
    else {
        return false;
    };
    let ty = builder.function.type_of(trips);
    let left = builder.function.add_param(header, ty);
    builder.block = latch;
    let fewer = builder.immediate(BinaryOp::Add, left.into(), u32::MAX);
    for (from, arg) in [(before, trips), (latch, fewer)] {
        function.blocks[from]
            .terminator
            .edges_mut()
            .filter(|edge| edge.block == header)
            .for_each(|edge| edge.args.push(arg));
    }
    set_test(&mut function.blocks[latch].terminator, header, (Cond::Ne, fewer, Operand::Const(ty, 0)));
    true
}

/// Runs a loop over `0..n` downwards, if the order of its trips cannot matter.
fn reverse(function: &mut Function, context: &Context, survey: &Survey, counted: &Counted) -> bool {
    let Survey { nest, uses, .. } = survey;
    let &Counted { id, header, latch, ty, counter, next, .. } = counted;
    let Some(trips) = counted.trips().filter(|_| counted.first.as_const() == Some(0) && counted.step == 1)
    else {
        return false;
    };
    let blocks = &nest.loops.loops[id].blocks;
    let is_free = uses[next] == 2
        && blocks.iter().all(|&block| block == latch || !nest.can_leave(function, id, block))
        && has_independent_accesses(function, context, nest, counted)
        && hands_on_only_sums(function, survey, counted);
    if !is_free {
        return false;
    }

    let (step, zero) =
        (Op::Binary(BinaryOp::Add, counter.into(), Operand::int(ty, u32::MAX)), Operand::Const(ty, 0));
    let home = &mut function.blocks[nest.homes[next]];
    let Some(old) = home.insts.extract_if(.., |inst| inst.results[..] == [next]).next() else { return false };
    let (first, cond) = if trips <= ty.sign_bit() {
        function.blocks[latch].insts.push(Inst { op: step, ..old });
        (trips - 1, Cond::SGe)
    } else {
        // The sign cannot tell the end, so the step comes first and zero is the last trip.
        let mut substitution = Substitution::default();
        substitution.replace(counter, next);
        blocks.iter().for_each(|&block| substitution.update(function.blocks[block].operands_mut()));
        substitution.move_mentions(function);
        function.blocks[header].insts.insert(0, Inst { op: step, ..old });
        (trips, Cond::Ne)
    };
    edit::edge_mut(function, counted.entry.0, counted.entry.1).args[counted.place] = Operand::int(ty, first);
    set_test(&mut function.blocks[latch].terminator, header, (cond, next.into(), zero));
    true
}

/// There are no calls, and each trip has its own element of any object that is written.
fn has_independent_accesses(function: &Function, context: &Context, nest: &Nest, counted: &Counted) -> bool {
    let ops = || {
        nest.loops.loops[counted.id]
            .blocks
            .iter()
            .flat_map(|&block| &function.blocks[block].insts)
            .map(|inst| &inst.op)
    };
    // For each object, the element that all accesses name, if there is one.
    let mut only: FxHashMap<ObjectId, Option<&Element>> = FxHashMap::default();
    for element in ops().filter_map(Op::element) {
        only.entry(element.object).or_insert(Some(element)).take_if(|other| *other != element);
    }
    ops().all(|op| match op {
        Op::Load(element) => context.is_stable(element.object),
        Op::Store(element, _) => {
            context.is_scratch(element.object)
                && element.index == counted.counter.into()
                && only[&element.object].is_some()
        }
        _ => op.is_pure(),
    })
}

/// All that one trip hands to the next, or the last to the code after the loop, is running sums that
/// nothing in the loop looks at.
fn hands_on_only_sums(function: &Function, survey: &Survey, counted: &Counted) -> bool {
    let Survey { nest, uses, .. } = survey;
    let Some((_, back, exit)) = branch_towards(&function.blocks[counted.latch].terminator, counted.header)
    else {
        return false;
    };
    let params = &function.blocks[counted.header].params;
    let sums = || params.iter().zip(&back.args).filter(|&(&param, _)| param != counted.counter);
    let blocks = || nest.loops.loops[counted.id].blocks.iter().map(|&block| &function.blocks[block]);
    let mut inner_uses: FxHashMap<Operand, u32> = FxHashMap::default();
    blocks().flat_map(Block::operands).for_each(|operand| *inner_uses.entry(operand).or_default() += 1);
    let escapes = |&value: &Value| uses[value] > inner_uses.get(&value.into()).copied().unwrap_or(0);
    let escaping = blocks().flat_map(Block::definitions).filter(escapes).map(Operand::Value);
    let mut results = escaping.chain(exit.args.iter().copied());
    results.all(|result| nest.is_invariant(counted.id, result) || sums().any(|(_, &last)| last == result))
        && sums().all(|(&param, _)| is_running_sum(function, nest, counted.id, param))
}

/// Follows a parameter of the header through the loop. It may only be added to and passed on, and
/// must come back to itself on every path.
fn is_running_sum(function: &Function, nest: &Nest, id: LoopId, param: Value) -> bool {
    let each = &nest.loops.loops[id];
    let edges = || each.blocks.iter().flat_map(|&block| function.blocks[block].terminator.edges());
    let handovers = || {
        let inner = edges().filter(|edge| nest.loops.contains(id, edge.block));
        inner.flat_map(|edge| function.blocks[edge.block].params.iter().zip(&edge.args))
    };
    let insts = || each.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    let mut heirs: FxHashMap<Operand, Vec<Value>> = FxHashMap::default();
    for inst in insts() {
        inst.op.operands().for_each(|operand| heirs.entry(operand).or_default().extend(&inst.results));
    }
    handovers().for_each(|(&to, &arg)| heirs.entry(arg).or_default().push(to));
    let (mut stages, mut pending) = (FxHashSet::<Operand>::default(), vec![param]);
    while let Some(stage) = pending.pop() {
        stages.insert(stage.into());
        pending.extend(heirs.remove(&stage.into()).unwrap_or_default());
    }
    let is_stage = |operand: Operand| stages.contains(&operand);
    let only_adds = |inst: &Inst| match inst.op {
        Op::Binary(BinaryOp::Add, left, right) => !(is_stage(left) && is_stage(right)),
        Op::Binary(BinaryOp::Sub, _, right) => !is_stage(right),
        _ => !inst.op.operands().any(is_stage),
    };
    insts().all(only_adds)
        && handovers().all(|(&to, &arg)| is_stage(to.into()) == is_stage(arg))
        && function.blocks[each.header].params.iter().all(|&other| other == param || !is_stage(other.into()))
        && each.blocks.iter().all(|&block| !function.blocks[block].terminator.own_operands().any(is_stage))
}
