//! Moves each computation down to where it is first needed: into the one side of a branch that uses
//! it, and then to just before its first use. An expression ends up in one piece, which is the order
//! that an accumulator wants, and a counter is stepped after its last use.

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::{Cfg, Liveness, Loops};
use ply8_ir::{BlockId, Function, Inst, ObjectId, Op, Operand, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::reuse::written_between;
use crate::edit;

/// Within a block, nothing moves past more instructions than this, which keeps the time linear.
const FURTHEST: usize = 48;
/// Nor does anything move further down the dominator tree than this.
const DEEPEST: usize = 64;

pub fn sink(function: &mut Function, context: &Context) -> bool {
    edit::sort_blocks(function);
    let before = function.blocks.clone();
    let cfg = Cfg::new(function);
    let mut sinker = Sinker::new(function, context, &cfg);
    function.blocks.indices().rev().for_each(|id| sinker.move_out(function, id));
    sinker.liveness = Liveness::new(function, &cfg);
    for id in function.blocks.indices() {
        sinker.move_within(function, id, |inst| sinker.can_move(inst));
        // A load next to its user can become an operand in memory.
        sinker.move_within(function, id, |inst| sinker.can_move(inst) && !inst.op.is_pure());
        sinker.move_within(function, id, |inst| {
            inst.results.first().is_some_and(|&result| sinker.scalars[result].is_some())
        });
    }
    function.blocks != before
}

struct Sinker<'a> {
    context: &'a Context<'a>,
    cfg: &'a Cfg,
    loops: Loops,
    liveness: Liveness,
    written: IndexVec<BlockId, FixedBitSet>,
    /// The block of each use of each value.
    users: IndexVec<Value, Vec<BlockId>>,
    /// The scalar from which a value was loaded. Until that changes, the value takes no room.
    scalars: IndexVec<Value, Option<ObjectId>>,
}

impl<'a> Sinker<'a> {
    fn new(function: &Function, context: &'a Context<'a>, cfg: &'a Cfg) -> Self {
        let mut users = index_vec![Vec::new(); function.types.len()];
        let mut scalars = index_vec![None; function.types.len()];
        for (id, block) in function.blocks.iter_enumerated() {
            block.operands().filter_map(Operand::as_value).for_each(|value| users[value].push(id));
            for inst in &block.insts {
                if let Op::Load(element) = inst.op
                    && element.number().is_some()
                    && context.is_stable(element.object)
                {
                    scalars[inst.results[0]] = Some(element.object);
                }
            }
        }
        let written = function.blocks.iter().map(|block| context.written(&block.insts)).collect();
        let (loops, liveness) = (Loops::new(function, cfg), Liveness::new(function, cfg));
        Sinker { context, cfg, loops, liveness, written, users, scalars }
    }

    fn can_move(&self, inst: &Inst) -> bool {
        inst.op.is_pure() || matches!(inst.op, Op::Load(element) if self.context.is_stable(element.object))
    }

    /// Whether the instruction, or a load of a scalar for it, must stay ahead of these writes.
    fn is_held_by(&self, inst: &Inst, written: &FixedBitSet) -> bool {
        let scalars = inst.op.operands().filter_map(|operand| self.scalars[operand.as_value()?]);
        scalars
            .chain(inst.op.element().map(|element| element.object))
            .any(|object| written.contains(object.index()))
    }

    /// Whether the operands that a move would keep alive take more room than the result.
    fn would_crowd(&self, function: &Function, inst: &Inst, is_free: impl Fn(Value) -> bool) -> bool {
        let values = inst.op.operands().filter_map(Operand::as_value);
        let kept = values.filter(|&value| self.scalars[value].is_none() && !is_free(value));
        kept.map(|value| function.types[value].bytes()).sum::<u32>() > function.types[inst.results[0]].bytes()
    }

    fn move_out(&mut self, function: &mut Function, home: BlockId) {
        let (mut written_after, mut written_until) = (FixedBitSet::new(), FxHashMap::default());
        for index in (0..function.blocks[home].insts.len()).rev() {
            let inst = &function.blocks[home].insts[index];
            let Some(target) = self.target(function, home, inst, &written_after, &mut written_until) else {
                self.context.add_writes(&inst.op, &mut written_after);
                continue;
            };
            let inst = function.blocks[home].insts.remove(index);
            for value in inst.op.operands().filter_map(Operand::as_value) {
                self.users[value]
                    .iter_mut()
                    .filter(|user| **user == home)
                    .take(1)
                    .for_each(|user| *user = target);
            }
            function.blocks[target].insts.insert(0, inst);
        }
    }

    /// The latest block in the same loop, or just after it, that comes before all uses.
    /// `written_until` remembers what may be written between `home` and other blocks.
    fn target(
        &self,
        function: &Function,
        home: BlockId,
        inst: &Inst,
        written_after: &FixedBitSet,
        written_until: &mut FxHashMap<BlockId, FixedBitSet>,
    ) -> Option<BlockId> {
        let result =
            *inst.results.first().filter(|_| self.can_move(inst) && !self.is_held_by(inst, written_after))?;
        let latest = self.users[result].iter().copied().reduce(|a, b| self.cfg.common_dominator(a, b))?;
        let is_good = |&target: &BlockId| {
            let is_live = |value: Value| self.liveness.live_in[target].contains(value.index());
            let is_outside = self.loops.innermost(target).is_none_or(|id| self.loops.contains(id, home));
            let is_same_loop = self.loops.innermost(target) == self.loops.innermost(home);
            let mut values = inst.op.operands().filter_map(Operand::as_value);
            if !(is_same_loop || (is_outside && values.all(is_live))) || self.loops.is_header(target) {
                return false;
            }
            let between = || written_between(self.cfg, &self.written, home, target);
            let mut written = written_until.entry(target).or_insert_with(between).clone();
            written.union_with(written_after);
            let crosses_call = written.contains(self.context.any_call());
            !(self.is_held_by(inst, &written) || (crosses_call && self.would_crowd(function, inst, is_live)))
        };
        let path = std::iter::successors(Some(latest), |&block| self.cfg.immediate_dominator(block));
        let path = path.take_while(|&block| block != home);
        path.clone().nth(DEEPEST).is_none().then(|| path.into_iter().find(is_good))?
    }

    fn move_within(&self, function: &mut Function, id: BlockId, moves: impl Fn(&Inst) -> bool) {
        let at_end = self.liveness.before(function, id, function.blocks[id].insts.len());
        // The operands of the instructions that are out of reach, and so stay where they are.
        let mut used_far_on = FxHashSet::default();
        for index in (0..function.blocks[id].insts.len()).rev() {
            let block = &function.blocks[id];
            let (inst, later) = (&block.insts[index], &block.insts[index + 1..]);
            used_far_on.extend(later.get(FURTHEST).into_iter().flat_map(|far| far.op.operands()));
            if !moves(inst) {
                continue;
            }
            let uses =
                |other: &Inst, value: Value| other.op.operands().any(|operand| operand == value.into());
            let result = inst.results[0];
            let distance = match later.iter().take(FURTHEST).position(|other| uses(other, result)) {
                Some(first_use) => first_use,
                None if later.len() > FURTHEST => continue,
                None if block.terminator.own_operands().any(|operand| operand == result.into()) => {
                    later.len()
                }
                // What only later blocks need stays ahead of the test, which must come last.
                None => later.len() - test_length(later, &block.terminator),
            };
            let written = self.context.written(&later[..distance]);
            let is_free = |value: Value| {
                let follows = self.users[value].len() == 1
                    && !written.contains(self.context.any_call())
                    && block.insts[..index]
                        .iter()
                        .rev()
                        .take(FURTHEST)
                        .any(|each| each.results[..] == [value] && self.can_move(each));
                follows
                    || at_end.contains(value.index())
                    || used_far_on.contains(&value.into())
                    || later.iter().take(FURTHEST).skip(distance - 1).any(|each| uses(each, value))
            };
            if distance == 0 || self.is_held_by(inst, &written) || self.would_crowd(function, inst, is_free) {
                continue;
            }
            function.blocks[id].insts[index..=index + distance].rotate_left(1);
        }
    }
}

/// How many of the last instructions of a block work out what its terminator tests.
fn test_length(insts: &[Inst], terminator: &Terminator) -> usize {
    let mut wanted: Vec<Operand> = terminator.own_operands().collect();
    let feeds = |inst: &&Inst| {
        let feeds = inst.results.iter().any(|&result| wanted.contains(&result.into()));
        wanted.extend(inst.op.operands());
        feeds
    };
    insts.iter().rev().take_while(feeds).count()
}
