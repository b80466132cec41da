//! Passes over one function.

mod dead;
mod flow;
mod fold;
mod narrow;
mod params;
mod reuse;
mod thread;

use index_vec::IndexVec;
use ply8_ir::analysis::{CallGraph, Cfg, Effects, Facts, Summary};
use ply8_ir::{Function, FunctionId, Goal, Object, ObjectId, Op, Program, Storage};

pub use self::dead::dead;
pub use self::flow::{flow, simplest_switch};
pub use self::fold::fold;
pub use self::narrow::narrow;
pub use self::params::params;
pub use self::reuse::reuse;
pub use self::thread::thread;

/// Analyses of the whole program, which no pass over one function makes untrue.
pub struct Knowledge {
    calls: CallGraph,
    effects: Effects,
    summary: Summary,
}

impl Knowledge {
    pub fn new(program: &Program) -> Knowledge {
        let calls = CallGraph::new(program);
        Knowledge { effects: Effects::new(program, &calls), summary: Summary::infer(program, &calls), calls }
    }

    pub fn context<'a>(
        &'a self,
        id: FunctionId,
        objects: &'a IndexVec<ObjectId, Object>,
        goal: Goal,
    ) -> Context<'a> {
        Context { id, goal, objects, calls: &self.calls, effects: &self.effects, summary: &self.summary }
    }
}

/// What a pass knows of the program around its function.
pub struct Context<'a> {
    pub id: FunctionId,
    pub goal: Goal,
    pub objects: &'a IndexVec<ObjectId, Object>,
    pub calls: &'a CallGraph,
    pub effects: &'a Effects,
    pub summary: &'a Summary,
}

impl Context<'_> {
    pub fn facts<'c>(&self, function: &Function, cfg: &'c Cfg) -> Facts<'c> {
        Facts::new(self.id, function, cfg, self.summary)
    }

    /// Only the program's own stores change the object, so that two loads may become one.
    pub fn is_stable(&self, object: ObjectId) -> bool {
        let object = &self.objects[object];
        object.storage == Storage::Rom || !(object.storage.is_volatile() || object.is_pinned())
    }

    /// The operation must run even if nothing uses its results.
    pub fn has_effect(&self, op: &Op) -> bool {
        match op {
            Op::Load(element) => self.objects[element.object].storage.is_volatile(),
            _ => !op.is_pure(),
        }
    }

    pub fn is_recursive_call(&self, op: &Op) -> bool {
        op.callee().is_some_and(|callee| self.calls.is_recursive_call(self.id, callee))
    }
}
