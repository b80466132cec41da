//! Cross-jumping: blocks that end in the same way share one copy of that ending. Where the two
//! copies differ in an operand, the shared one takes a parameter.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use ply8_ir::analysis::Cfg;
use ply8_ir::{Block, BlockId, Costs, Edge, Function, Inst, Op, Operand, Terminator, Ty, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Context;
use crate::edit;

/// Among so many blocks with the same successors, every pair is tried.
const SMALL_GROUP: usize = 32;
/// In a larger group, each block is tried with this many that end most like it.
const NEIGHBOURS: usize = 8;
/// Of the tails that are longer than this, only the longest is tried.
const SHORT_TAIL: usize = 32;

/// The time that sharing adds to each of the two: a jump or a copy.
const MERGE_TIME: f64 = 2.0;

/// A way to share the last `length` instructions of two blocks, and their terminator.
struct Merge {
    blocks: [BlockId; 2],
    length: usize,
    /// The pairs of operands that become parameters.
    differences: Vec<[Operand; 2]>,
    saving: i32,
}

pub fn tails(function: &mut Function, context: &Context) -> bool {
    let mut changed = edit::sort_blocks(function);
    let (cfg, uses) = (Cfg::new(function), edit::use_counts(function));
    let mut groups: BTreeMap<Vec<BlockId>, Vec<BlockId>> = BTreeMap::new();
    for (id, block) in function.blocks.iter_enumerated() {
        groups.entry(block.terminator.successors().collect()).or_default().push(id);
    }
    let pairs = groups.into_values().flat_map(|group| pairs(function, group));
    let mut merges: Vec<Merge> =
        pairs.filter_map(|pair| best_merge(context.costs, function, &cfg, &uses, pair)).collect();
    // In hot code, only a merge that adds no jump and no copy will do.
    let is_free = |merge: &Merge| {
        merge.differences.is_empty()
            && merge.blocks.iter().all(|&id| function.blocks[id].insts.len() == merge.length)
    };
    let worth = context.worth(function);
    let pays = |merge: &Merge| {
        merge.blocks.iter().map(|&id| worth.bytes_for(id, MERGE_TIME)).sum::<u32>() < merge.saving as u32
    };
    merges.retain(|merge| merge.saving > 0 && (pays(merge) || is_free(merge)));
    merges.sort_by_key(|merge| (-merge.saving, merge.blocks[1], merge.blocks[0]));
    let mut touched: FxHashSet<BlockId> = FxHashSet::default();
    for merge in merges {
        if !merge.blocks.iter().any(|id| touched.contains(id)) {
            touched.extend(merge.blocks);
            apply(context.costs, function, &merge);
            changed = true;
        }
    }
    changed
}

/// The pairs of a group that are worth a try, each in order.
fn pairs(function: &Function, mut group: Vec<BlockId>) -> Vec<[BlockId; 2]> {
    let reach = if group.len() <= SMALL_GROUP { SMALL_GROUP } else { NEIGHBOURS };
    if group.len() > SMALL_GROUP {
        let mut numbers: FxHashMap<Op, usize> = FxHashMap::default();
        // By the operations from the last one back, and then by their constants.
        group.sort_by_cached_key(|&id| {
            [false, true].map(|keeps_constants| {
                let number = |inst: &Inst| {
                    let mut op = inst.op.clone();
                    let blanked =
                        op.operands_mut().filter(|each| !keeps_constants || each.as_const().is_none());
                    blanked.for_each(|operand| blank(function, operand));
                    let next = numbers.len();
                    *numbers.entry(op).or_insert(next)
                };
                function.blocks[id].insts.iter().rev().map(number).collect::<Vec<_>>()
            })
        });
    }
    let with_later = |(place, &one): (usize, &BlockId)| {
        group[place + 1..].iter().take(reach).map(move |&other| [one.min(other), one.max(other)])
    };
    group.iter().enumerate().flat_map(with_later).collect()
}

fn blank(function: &Function, operand: &mut Operand) {
    *operand = Operand::Const(function.type_of(*operand), 0);
}

fn best_merge(
    costs: &Costs,
    function: &Function,
    cfg: &Cfg,
    uses: &IndexVec<Value, u32>,
    blocks: [BlockId; 2],
) -> Option<Merge> {
    let [a, b] = blocks.map(|id| &function.blocks[id]);
    let blank = |operand: &mut Operand| blank(function, operand);
    let [mut first, mut second] = [a, b].map(|block| block.terminator.clone());
    first.operands_mut().chain(second.operands_mut()).for_each(blank);
    // To share a test with a block that leads to this one would make a loop of the two.
    if first != second || (first.edges().count() > 1 && cfg.dominates(blocks[0], blocks[1])) {
        return None;
    }
    let is_alike = |(x, y): &(&Inst, &Inst)| {
        let [mut first, mut second] = [x.op.clone(), y.op.clone()];
        first.operands_mut().chain(second.operands_mut()).for_each(blank);
        first == second
            && x.results.iter().zip(&y.results).all(|(&x, &y)| function.types[x] == function.types[y])
    };
    let longest = a.insts.iter().rev().zip(b.insts.iter().rev()).take_while(is_alike).count();
    (0..longest.min(SHORT_TAIL))
        .chain([longest])
        .filter_map(|length| weigh(costs, function, uses, blocks, length))
        .max_by_key(|merge| merge.saving)
}

fn tail(block: &Block, length: usize) -> &[Inst] {
    &block.insts[block.insts.len() - length..]
}

/// Each operand of a tail, and the bytes that it costs to have a parameter in its place: nothing if
/// it is copied somewhere anyway, and `None` if it must stay as it is.
fn slots<'f>(
    costs: &'f Costs,
    function: &'f Function,
    block: &'f Block,
    length: usize,
) -> impl Iterator<Item = (Operand, Option<u32>)> + 'f {
    let copy = move |operand| Some(costs.of_moves(function, &[operand]));
    let in_insts = tail(block, length).iter().flat_map(move |inst| {
        inst.op.operands().enumerate().map(move |(place, operand)| match (&inst.op, place) {
            (Op::Call(..), _) => (operand, Some(0)),
            (Op::Binary(op, ..), 1) if op.is_shift() => (operand, None),
            (Op::Binary(..) | Op::Unary(..) | Op::Compare(..), _) | (Op::Store(..), 1) => {
                (operand, copy(operand))
            }
            _ => (operand, operand.as_value().and(copy(operand))),
        })
    });
    let is_return = matches!(block.terminator, Terminator::Return(_));
    let own = block.terminator.own_operands().map(move |operand| {
        (operand, if is_return { Some(0) } else { operand.as_value().and(copy(operand)) })
    });
    let passed = block.terminator.edges().flat_map(|edge| &edge.args).map(|&operand| (operand, Some(0)));
    in_insts.chain(own).chain(passed)
}

fn weigh(
    costs: &Costs,
    function: &Function,
    uses: &IndexVec<Value, u32>,
    blocks: [BlockId; 2],
    length: usize,
) -> Option<Merge> {
    let [a, b] = blocks.map(|id| &function.blocks[id]);
    let results = |block| {
        tail(block, length).iter().flat_map(|inst| &inst.results).map(|&result| Operand::from(result))
    };
    let mut twins: SmallVec<[[Operand; 2]; 8]> = results(a).zip(results(b)).map(Into::into).collect();
    let mut seconds: SmallVec<[Operand; 8]> = results(b).collect();
    twins.sort_unstable();
    seconds.sort_unstable();
    let twin_of = |operand: Operand| twins.binary_search_by_key(&operand, |twin| twin[0]).ok();
    let (mut differences, mut inner_uses, mut saving) = (Vec::new(), 0, 0);
    for ((x, x_price), (y, y_price)) in
        slots(costs, function, a, length).zip(slots(costs, function, b, length))
    {
        match twin_of(x) {
            Some(twin) if twins[twin][1] == y => inner_uses += 2,
            Some(_) => return None,
            None if seconds.binary_search(&y).is_ok() => return None,
            None if x == y => {}
            None => {
                let price = x_price?.max(y_price?) as i32;
                if !differences.contains(&[x, y]) {
                    differences.push([x, y]);
                    // The first can be handed over in the accumulator. An argument was to be copied anyway.
                    let bytes = costs.of_moves(function, &[x]) as i32;
                    let is_first_byte = differences.len() == 1 && function.type_of(x) == Ty::I8;
                    saving -= if price == 0 || is_first_byte { bytes } else { 2 * price };
                }
            }
        }
    }
    let all_uses: u32 =
        twins.iter().flatten().filter_map(|twin| twin.as_value()).map(|value| uses[value]).sum();
    let is_whole = |block: &Block| block.insts.len() == length;
    saving += tail(a, length).iter().map(|inst| costs.of_inst(function, inst)).sum::<u32>() as i32;
    saving += match a.terminator {
        Terminator::Jump(ref edge) => {
            costs.of_moves(function, &edge.args) as i32 * i32::from(length > 0 || differences.is_empty()) / 2
        }
        // A jump to an empty block that returns would only be undone by `flow`.
        Terminator::Return(_) | Terminator::Unreachable if length == 0 && !(is_whole(a) && is_whole(b)) => {
            return None;
        }
        _ if differences.is_empty() && (is_whole(a) || is_whole(b)) => {
            costs.of_terminator(function, &a.terminator) as i32
        }
        _ => costs.of_terminator(function, &a.terminator) as i32 - costs.jump as i32,
    };
    let is_idle = length == 0 && (matches!(a.terminator, Terminator::Jump(_)) || !differences.is_empty());
    (all_uses == inner_uses && !is_idle).then_some(Merge { blocks, length, differences, saving })
}

fn apply(costs: &Costs, function: &mut Function, merge: &Merge) {
    let [a, b] = merge.blocks;
    let types: Vec<Ty> = merge.differences.iter().map(|pair| function.type_of(pair[0])).collect();
    let shared = function.add_block(&types);
    let others: Vec<Operand> =
        slots(costs, function, &function.blocks[b], merge.length).map(|(operand, _)| operand).collect();
    for (side, id) in [(1, b), (0, a)] {
        let jump =
            Terminator::Jump(Edge::new(shared, merge.differences.iter().map(|pair| pair[side]).collect()));
        let block = &mut function.blocks[id];
        let mut insts = block.insts.split_off(block.insts.len() - merge.length);
        let (terminator, mut location) = (std::mem::replace(&mut block.terminator, jump), block.location);
        let shared = &mut function.blocks[shared];
        if id == a {
            insts
                .iter_mut()
                .zip(&shared.insts)
                .for_each(|(own, other)| own.location = own.location.merged(other.location));
            location = location.merged(shared.location);
        }
        (shared.insts, shared.terminator, shared.location) = (insts, terminator, location);
    }
    let shared = &mut function.blocks[shared];
    let params = shared.params.clone();
    for (operand, other) in shared.operands_mut().zip(others) {
        if let Some(place) = merge.differences.iter().position(|&pair| pair == [*operand, other]) {
            *operand = params[place].into();
        }
    }
}
