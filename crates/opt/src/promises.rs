//! What the program's checks tell of its objects, such as that one holds only the values of an enum.
//!
//! It is noted before the checks are dropped. No pass stores anything new, so it stays true.

use ply8_ir::analysis::{CallGraph, Fact, Summary};
use ply8_ir::{Program, Storage};
use rustc_hash::FxHashMap;

/// By the objects' names, which outlast their numbers.
#[derive(Default)]
pub struct Promises(FxHashMap<String, Option<Fact>>);

impl Promises {
    pub fn of(program: &Program) -> Promises {
        let summary = Summary::infer(program, &CallGraph::new(program));
        let mut facts = FxHashMap::default();
        for (object, &fact) in program.objects.iter().zip(&summary.objects) {
            // A name that two objects have tells nothing.
            facts.entry(object.name.clone()).and_modify(|known| *known = None).or_insert(Some(fact));
        }
        Promises(facts)
    }

    pub fn narrow(&self, program: &Program, mut summary: Summary) -> Summary {
        for (object, fact) in program.objects.iter().zip(&mut summary.objects) {
            // A table may have been padded, and is known exactly anyway.
            if let Some(promised) = self.0.get(&object.name).copied().flatten()
                && promised.ty == fact.ty
                && object.storage == Storage::Ram
            {
                *fact = fact.intersection(promised);
            }
        }
        summary
    }
}
