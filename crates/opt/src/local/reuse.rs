//! Value numbering: finds expressions, loads, stores and tests that repeat an earlier one.
//!
//! To know that two values are equal and to keep the first alive for the second are separate
//! matters here. Equal values always get one number, which exposes equal expressions over them and
//! repeated tests. But the first is used again only within its [`Reach`].
//!
//! Each object has a *version* at each place. A store makes a new one, and so does a join to which
//! some path from its dominator writes the object. Loads of one element in one version are equal.

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::{Cfg, Fact};
use ply8_ir::{
    BinaryOp, BlockId, Cond, Element, Function, Inst, Op, Operand, Terminator, Ty, UnaryOp, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Context;
use crate::edit::{self, Substitution};
use crate::heat::Worth;

type Version = u32;

/// A load looks past no more stores to other elements than this, which keeps the time linear.
const MOST_STORES_PASSED: usize = 64;

/// Up to what a value is worth holding rather than getting again. Two more versions, after those of
/// the objects, change at each call and at each that leads into a recursion.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// The end of its block, or a call before that.
    Block,
    Call,
    DeepCall,
}

/// An operand that holds the result of an expression, and where it began to.
#[derive(Clone, Copy)]
struct Holder {
    operand: Operand,
    block: BlockId,
    calls: [Version; 2],
}

pub fn reuse(function: &mut Function, context: &Context) -> bool {
    edit::sort_blocks(function) | number_values(function, context, Some(&context.worth(function))).0
}

/// For each load of a scalar, the first operand that is sure to equal it; for any other value, itself.
/// The blocks must be sorted.
pub(super) fn equal_loads(function: &Function, context: &Context) -> IndexVec<Value, Operand> {
    let (_, numbers) = number_values(&mut function.clone(), context, None);
    let mut equals: IndexVec<Value, Operand> = function.types.indices().map(Operand::Value).collect();
    for inst in
        function.insts().filter(|inst| matches!(inst.op, Op::Load(element) if element.number().is_some()))
    {
        equals[inst.results[0]] = numbers[inst.results[0]];
    }
    equals
}

/// Gives whether the function has changed, and the numbers.
fn number_values(
    function: &mut Function,
    context: &Context,
    worth: Option<&Worth>,
) -> (bool, IndexVec<Value, Operand>) {
    let mut changed = false;
    let cfg = Cfg::new(function);
    let mut numbering = Numbering {
        context,
        cfg: &cfg,
        worth,
        block: Function::ENTRY,
        versions: vec![0; context.objects.len() + 2],
        stores: vec![None],
        numbers: function.types.indices().map(Operand::Value).collect(),
        holders: FxHashMap::default(),
        bounds: FxHashMap::default(),
        orders: FxHashMap::default(),
        arrivals: index_vec![None; function.blocks.len()],
        replaced: Vec::new(),
        substitution: Substitution::default(),
    };
    let written: IndexVec<BlockId, FixedBitSet> =
        function.blocks.iter().map(|b| context.written(&b.insts)).collect();
    let mut log_at_end: IndexVec<BlockId, usize> = index_vec![0; function.blocks.len()];
    for &id in cfg.preorder() {
        numbering.block = id;
        if let Some(dominator) = cfg.immediate_dominator(id) {
            for (index, version) in numbering.replaced.drain(log_at_end[dominator]..).rev() {
                numbering.versions[index] = version;
            }
            numbering.renew(&written_between(&cfg, &written, dominator, id));
            numbering.arrive();
        }
        let (block, types) = (&mut function.blocks[id], &function.types);
        let before = block.insts.len();
        block.insts.retain(|inst| numbering.is_new(inst, types));
        changed |= (block.insts.len() < before) | numbering.test(&mut block.terminator);
        log_at_end[id] = numbering.replaced.len();
    }
    numbering.substitution.apply(function);
    (changed, numbering.numbers)
}

/// What may be written after the end of a block's dominator, and before the block's start.
pub(super) fn written_between(
    cfg: &Cfg,
    written: &IndexVec<BlockId, FixedBitSet>,
    dominator: BlockId,
    block: BlockId,
) -> FixedBitSet {
    let mut all = FixedBitSet::new();
    let mut seen = FxHashSet::default();
    let mut pending = SmallVec::<[BlockId; 8]>::from_slice(cfg.predecessors(block));
    while let Some(each) = pending.pop() {
        if each != dominator && seen.insert(each) {
            all.union_with(&written[each]);
            pending.extend_from_slice(cfg.predecessors(each));
        }
    }
    all
}

/// What has been noted in the blocks that dominate the present one, innermost last. Blocks are
/// visited in preorder, so a note that has gone out of scope is never wanted again.
struct Scoped<T>(SmallVec<[(BlockId, T); 1]>);

impl<T> Default for Scoped<T> {
    fn default() -> Self {
        Scoped(SmallVec::new())
    }
}

impl<T: Copy> Scoped<T> {
    fn innermost(&mut self, cfg: &Cfg, block: BlockId) -> Option<T> {
        while self.0.last().is_some_and(|&(home, _)| !cfg.dominates(home, block)) {
            self.0.pop();
        }
        self.0.last().map(|&(_, note)| note)
    }

    /// Makes a note from the innermost one.
    fn add(&mut self, cfg: &Cfg, block: BlockId, note: impl FnOnce(Option<T>) -> T) {
        let outer = self.innermost(cfg, block);
        self.0.push((block, note(outer)));
    }
}

/// One pair of bytes for each way in which the signed and the unsigned order of two values can turn out.
const ORDERS: [(u32, u32); 5] = [(0, 0), (0, 1), (1, 0), (0, 128), (128, 0)];

/// Which of [`ORDERS`] meet a condition, as bits.
fn orders_where(cond: Cond) -> u8 {
    ORDERS.iter().fold(0, |set, &(a, b)| set << 1 | u8::from(cond.holds(Ty::I8, a, b)))
}

struct Numbering<'a> {
    context: &'a Context<'a>,
    cfg: &'a Cfg,
    worth: Option<&'a Worth>,
    block: BlockId,
    versions: Vec<Version>,
    /// A log of the versions that were replaced on the way from the entry.
    replaced: Vec<(usize, Version)>,
    /// For each version that a store made: the element, and the version before.
    stores: Vec<Option<(Element, Version)>>,
    /// The first operand known to equal each value.
    numbers: IndexVec<Value, Operand>,
    holders: FxHashMap<(Op, Ty, Version), Scoped<Holder>>,
    /// What tests against constants have told of a number.
    bounds: FxHashMap<Value, Scoped<Fact>>,
    /// The orders that tests have left possible for two numbers.
    orders: FxHashMap<(Value, Value), Scoped<u8>>,
    /// The comparison that holds on the only way into a block.
    arrivals: IndexVec<BlockId, Option<(Cond, Operand, Operand)>>,
    substitution: Substitution,
}

impl Numbering<'_> {
    fn number(&self, operand: Operand) -> Operand {
        operand.as_value().map_or(operand, |value| self.numbers[value])
    }

    fn renew(&mut self, written: &FixedBitSet) {
        written.ones().for_each(|index| _ = self.replace_version(index));
        self.stores.push(None);
    }

    /// Gives an object the next version, and returns the one before.
    fn replace_version(&mut self, index: usize) -> Version {
        let before = std::mem::replace(&mut self.versions[index], self.stores.len() as Version);
        self.replaced.push((index, before));
        before
    }

    fn here(&self, operand: Operand) -> Holder {
        let calls = self.context.any_call();
        Holder { operand, block: self.block, calls: [self.versions[calls], self.versions[calls + 1]] }
    }

    fn holder(&mut self, op: Op, ty: Ty, version: Version) -> Option<Holder> {
        self.holders.get_mut(&(op, ty, version))?.innermost(self.cfg, self.block)
    }

    fn hold(&mut self, op: Op, ty: Ty, version: Version, holder: Holder) {
        self.holders.entry((op, ty, version)).or_default().add(self.cfg, self.block, |_| holder);
    }

    /// What holds an element, looking past stores to other elements.
    fn content(&mut self, element: Element) -> Option<Holder> {
        let ty = self.context.objects[element.object].element;
        let mut version = self.versions[element.object.index()];
        for _ in 0..=MOST_STORES_PASSED {
            if let Some(holder) = self.holder(Op::Load(element), ty, version) {
                return Some(holder);
            }
            let (stored, before) = self.stores[version as usize]?;
            if stored.index != element.index || stored.offset == element.offset {
                return None;
            }
            version = before;
        }
        None
    }

    /// The operation over numbers, in one of its spellings.
    fn key(&self, op: &Op) -> Op {
        let mut key = op.clone();
        key.operands_mut().for_each(|operand| *operand = self.number(*operand));
        if let Some(element) = key.element_mut()
            && let Some(number) = element.number()
        {
            (element.index, element.offset) = (Operand::Const(Ty::I8, 0), number as i32);
        }
        match key {
            Op::Binary(op, left, right) if op.is_commutative() && left > right => Op::Binary(op, right, left),
            _ => key,
        }
    }

    /// Notes what the instruction does. Returns false if it can go.
    fn is_new(&mut self, inst: &Inst, types: &IndexVec<Value, Ty>) -> bool {
        let key = self.key(&inst.op);
        let (found, version) = match key {
            Op::Load(element) | Op::Store(element, _) if !self.context.is_stable(element.object) => {
                return true;
            }
            Op::Load(element) => (self.content(element), self.versions[element.object.index()]),
            Op::Store(element, number) => {
                if self.content(element).is_some_and(|holder| self.number(holder.operand) == number) {
                    return false;
                }
                let version = self.stores.len() as Version;
                let before = self.replace_version(element.object.index());
                self.stores.push(Some((element, before)));
                let holder = self.here(inst.op.operands().last().unwrap_or(number));
                self.hold(Op::Load(element), self.context.objects[element.object].element, version, holder);
                return true;
            }
            _ if key.is_pure() => (self.holder(key.clone(), types[inst.results[0]], 0), 0),
            _ => {
                self.renew(&self.context.written(std::slice::from_ref(inst)));
                return true;
            }
        };
        let (result, here) = (inst.results[0], self.here(inst.results[0].into()));
        if let Some(holder) = found {
            self.numbers[result] = self.number(holder.operand);
            let is_near = match reach(&key, types[result]) {
                Reach::Block => holder.block == here.block && holder.calls == here.calls,
                Reach::Call => holder.calls == here.calls,
                Reach::DeepCall => holder.calls[1] == here.calls[1],
            };
            if is_near && !self.is_better_loaded(&key, holder) || holder.operand.as_const().is_some() {
                self.substitution.replace(result, holder.operand);
                return false;
            }
        }
        self.hold(key, types[result], version, here);
        true
    }

    /// Holding an element takes time whenever it is got, and loading it again only where it is wanted.
    fn is_better_loaded(&self, op: &Op, holder: Holder) -> bool {
        let (Op::Load(element), Some(worth)) = (op, self.worth) else { return false };
        let costs = self.context.costs;
        let (hold, load) = (f64::from(costs.hold), f64::from(costs.access[0] + costs.index[0]));
        // A byte is in a register about half of the time.
        let share = if self.context.objects[element.object].element == Ty::I8 { 0.5 } else { 1.0 };
        let saved = worth.frequency(holder.block) * hold * share
            - worth.frequency(self.block) * (load - hold * share);
        element.number().is_none()
            && holder.block != self.block
            && worth.is_counted()
            && worth.bytes(saved) > load
    }

    /// Drops a branch that earlier ones decide, or else notes what it tells its targets.
    fn test(&mut self, terminator: &mut Terminator) -> bool {
        let Terminator::Branch { cond, left, right, then, otherwise } = &*terminator else { return false };
        let (left, right) = (self.number(*left), self.number(*right));
        if let Some(holds) = left.as_value().and_then(|value| self.decide(*cond, value, right)) {
            *terminator = Terminator::Jump(if holds { then } else { otherwise }.clone());
            return true;
        }
        for (cond, target) in [(*cond, then.block), (cond.negated(), otherwise.block)] {
            if self.cfg.predecessors(target).len() == 1 {
                self.arrivals[target] = Some((cond, left, right));
            }
        }
        false
    }

    /// Notes what the branch into the present block tells.
    fn arrive(&mut self) {
        let Some((cond, left, right)) = self.arrivals[self.block] else { return };
        for (cond, left, right) in [(cond, left, right), (cond.swapped(), right, left)] {
            let Operand::Value(left) = left else { continue };
            match right {
                Operand::Const(ty, bits) => {
                    self.bounds.entry(left).or_default().add(self.cfg, self.block, |outer| {
                        outer.unwrap_or(Fact::any(ty)).assuming(cond, Fact::exactly(ty, bits))
                    })
                }
                Operand::Value(right) => {
                    let orders = self.orders.entry((left, right)).or_default();
                    orders.add(self.cfg, self.block, |outer| outer.unwrap_or(!0) & orders_where(cond));
                }
            }
        }
    }

    fn decide(&mut self, cond: Cond, left: Value, right: Operand) -> Option<bool> {
        match right {
            Operand::Const(ty, bits) => self
                .bounds
                .get_mut(&left)?
                .innermost(self.cfg, self.block)?
                .decide(cond, Fact::exactly(ty, bits)),
            Operand::Value(right) => {
                let possible = self.orders.get_mut(&(left, right))?.innermost(self.cfg, self.block)?;
                let [holds, fails] = [cond, cond.negated()].map(|cond| possible & orders_where(cond) != 0);
                (holds != fails).then_some(holds)
            }
        }
    }
}

fn reach(op: &Op, ty: Ty) -> Reach {
    match op {
        Op::Load(element) if element.number().is_some() => Reach::Block,
        Op::Unary(UnaryOp::Resize, _) | Op::AddressOf(_) | Op::Compare(..) => Reach::Block,
        Op::Binary(BinaryOp::Mul | BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem, ..) => {
            Reach::DeepCall
        }
        Op::Unary(..) | Op::Binary(..) if ty == Ty::I8 => Reach::Call,
        _ => Reach::DeepCall,
    }
}
