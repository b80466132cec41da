//! Passes over one function.

mod branches;
mod dead;
mod flow;
mod fold;
mod loops;
mod narrow;
mod params;
mod partial;
mod reuse;
mod sink;
mod stores;
mod tails;
mod thread;

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::{CallGraph, Cfg, Effects, Summary, ValueFacts};
use ply8_ir::{Costs, Element, Function, FunctionId, Inst, Object, ObjectId, Op, Program, Storage};

pub use self::branches::branches;
pub use self::dead::dead;
pub use self::flow::{flow, simplest_switch};
pub use self::fold::fold;
pub use self::loops::{LoopChange, LoopOffer, Nest, counters, loop_offers, rotate};
pub use self::narrow::narrow;
pub use self::params::params;
pub use self::partial::partial;
pub use self::reuse::reuse;
pub use self::sink::sink;
pub use self::stores::stores;
pub use self::tails::tails;
pub use self::thread::thread;

use crate::Options;
use crate::heat::{Heat, Worth};
use crate::promises::Promises;

/// Analyses of the whole program, which no pass over one function makes untrue.
pub struct Knowledge<'p> {
    costs: &'p Costs,
    heat: Heat,
    effects: Effects,
    summary: Summary,
    owners: IndexVec<ObjectId, Option<FunctionId>>,
    deep: IndexVec<FunctionId, bool>,
}

impl<'p> Knowledge<'p> {
    pub fn new(program: &Program, options: &'p Options, promises: &Promises) -> Self {
        let calls = CallGraph::new(program);
        let mut users: IndexVec<ObjectId, Vec<FunctionId>> = index_vec![Vec::new(); program.objects.len()];
        for (id, function) in program.functions.iter_enumerated() {
            function.insts().filter_map(|inst| inst.op.object()).for_each(|object| users[object].push(id));
        }
        let mut deep: IndexVec<FunctionId, bool> = index_vec![false; program.functions.len()];
        for id in calls.callees_first() {
            deep[id] = calls.is_recursive(id) || calls.callees(id).iter().any(|&callee| deep[callee]);
        }
        let owners = users
            .iter()
            .map(|users| users.first().copied().filter(|first| users.last() == Some(first)))
            .collect();
        Knowledge {
            effects: Effects::new(program, &calls),
            summary: promises.narrow(program, Summary::infer(program, &calls)),
            owners,
            deep,
            costs: &options.costs,
            heat: Heat::new(program, &calls, options),
        }
    }

    pub fn context<'a>(&'a self, id: FunctionId, objects: &'a IndexVec<ObjectId, Object>) -> Context<'a> {
        Context {
            id,
            costs: self.costs,
            heat: &self.heat,
            objects,
            deep: &self.deep,
            effects: &self.effects,
            summary: &self.summary,
            owners: &self.owners,
        }
    }
}

/// What a pass knows of the program around its function.
pub struct Context<'a> {
    pub id: FunctionId,
    pub costs: &'a Costs,
    heat: &'a Heat,
    pub objects: &'a IndexVec<ObjectId, Object>,
    /// Whether a function leads into a recursion, which is where RAM is shortest.
    pub deep: &'a IndexVec<FunctionId, bool>,
    pub effects: &'a Effects,
    pub summary: &'a Summary,
    /// The function that names an object, if only one does.
    pub owners: &'a IndexVec<ObjectId, Option<FunctionId>>,
}

impl Context<'_> {
    pub fn facts<'c>(&self, function: &Function, cfg: &'c Cfg) -> ValueFacts<'c> {
        ValueFacts::new(self.id, function, cfg, self.summary)
    }

    pub fn worth(&self, function: &Function) -> Worth {
        self.heat.worth(self.id, function)
    }

    /// Only the program's own stores change the object, so that two loads may become one.
    pub fn is_stable(&self, object: ObjectId) -> bool {
        let object = &self.objects[object];
        object.storage == Storage::Rom || !(object.storage.is_volatile() || object.is_pinned())
    }

    /// Only the program's own loads see the object, so that stores may be dropped or change places.
    pub fn is_scratch(&self, object: ObjectId) -> bool {
        self.objects[object].storage == Storage::Ram && !self.objects[object].is_pinned()
    }

    /// In a set of written objects, this index stands for any call, and the next for a deep one.
    pub fn any_call(&self) -> usize {
        self.objects.len()
    }

    pub fn add_writes(&self, op: &Op, written: &mut FixedBitSet) {
        written.grow(self.any_call() + 2);
        match *op {
            Op::Store(Element { object, .. }, _) | Op::Forget(object) => written.insert(object.index()),
            Op::Call(callee, _) => {
                written.union_with(&self.effects[callee].changed);
                written.insert(self.any_call());
                written.extend(self.is_deep_call(op).then_some(self.any_call() + 1));
            }
            _ => {}
        }
    }

    pub fn written(&self, insts: &[Inst]) -> FixedBitSet {
        let mut written = FixedBitSet::new();
        insts.iter().for_each(|inst| self.add_writes(&inst.op, &mut written));
        written
    }

    /// The operation must run even if nothing uses its results.
    pub fn has_effect(&self, op: &Op) -> bool {
        match op {
            Op::Load(element) => self.objects[element.object].storage.is_volatile(),
            _ => !op.is_pure(),
        }
    }

    pub fn is_deep_call(&self, op: &Op) -> bool {
        op.callee().is_some_and(|callee| self.deep[callee])
    }
}
