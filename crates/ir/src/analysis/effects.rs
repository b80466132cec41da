//! What a call may do to memory and to the world.

use std::ops::Index;

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;

use super::{CallGraph, restored};
use crate::{Function, FunctionId, ObjectId, Op, Program};

/// What a function may do, with all that it calls.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// Objects, by index.
    pub read: FixedBitSet,
    /// Objects, by index. To forget an object is to write it.
    pub written: FixedBitSet,
    /// Those of `written` that may hold something else when it returns.
    pub changed: FixedBitSet,
    /// It touches a volatile object, or runs assembly.
    pub volatile: bool,
}

impl Effect {
    pub fn reads(&self, object: ObjectId) -> bool {
        self.read.contains(object.index())
    }

    pub fn writes(&self, object: ObjectId) -> bool {
        self.written.contains(object.index())
    }

    fn of_body(program: &Program, function: &Function) -> Effect {
        let none = FixedBitSet::with_capacity(program.objects.len());
        let mut effect = Effect {
            read: none.clone(),
            written: none,
            changed: FixedBitSet::new(),
            volatile: function.is_extern(),
        };
        if function.is_extern() {
            let pinned = program.objects.iter_enumerated().filter(|(_, object)| object.is_pinned());
            effect.read.extend(pinned.map(|(id, _)| id.index()));
            effect.written.clone_from(&effect.read);
        }
        for inst in function.insts() {
            let (set, object) = match inst.op {
                Op::Load(element) => (&mut effect.read, element.object),
                Op::Store(element, _) => (&mut effect.written, element.object),
                Op::Forget(object) => (&mut effect.written, object),
                _ => continue,
            };
            set.insert(object.index());
            effect.volatile |= program.objects[object].storage.is_volatile();
        }
        effect
    }

    fn include(&mut self, other: &Effect) {
        self.read.union_with(&other.read);
        self.written.union_with(&other.written);
        self.volatile |= other.volatile;
    }
}

/// The [`Effect`] of each function. Assembly may use any pinned object, and call any exported
/// function but `main`.
#[derive(Clone, Debug)]
pub struct Effects(IndexVec<FunctionId, Effect>);

impl Effects {
    pub fn new(program: &Program, calls: &CallGraph) -> Effects {
        let functions = &program.functions;
        let mut effects: IndexVec<FunctionId, Effect> =
            functions.iter().map(|function| Effect::of_body(program, function)).collect();
        let exports: Vec<FunctionId> = functions
            .indices()
            .filter(|&id| functions[id].is_root() && functions[id].name != "main")
            .collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for id in calls.callees_first() {
                let mut effect = effects[id].clone();
                let callees = if functions[id].is_extern() { &exports } else { calls.callees(id) };
                callees.iter().for_each(|&callee| effect.include(&effects[callee]));
                changed |= effect != effects[id];
                effects[id] = effect;
            }
        }
        effects.iter_mut().for_each(|effect| effect.changed.clone_from(&effect.written));
        restored::find(program, calls, &mut effects);
        Effects(effects)
    }
}

impl Index<FunctionId> for Effects {
    type Output = Effect;

    fn index(&self, function: FunctionId) -> &Effect {
        &self.0[function]
    }
}
