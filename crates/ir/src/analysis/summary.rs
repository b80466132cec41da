//! Facts that cross functions: what objects hold, and what calls pass and return.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use super::{CallGraph, Cfg, Fact, ValueFacts};
use crate::{Element, Function, FunctionId, Linkage, Object, ObjectId, Op, Program, Storage, Terminator};

/// A fact that has grown in so many rounds is widened.
const EXACT_ROUNDS: u32 = 3;
/// A function that has been visited so often is visited once more, knowing nothing but the tables.
/// One that feeds each call with the result of the last would otherwise be visited once for each call.
const MOST_VISITS: u32 = 24;
/// A load that can reach no more elements of a table than this gets the fact of those alone.
const SHORT_SLICE: usize = 16;

#[derive(Clone, Debug)]
pub struct Summary {
    pub objects: IndexVec<ObjectId, Fact>,
    pub params: IndexVec<FunctionId, Vec<Fact>>,
    pub results: IndexVec<FunctionId, Vec<Fact>>,
    pub(super) lengths: IndexVec<ObjectId, u32>,
    /// The first elements of each object in ROM.
    tables: IndexVec<ObjectId, Option<Vec<u32>>>,
}

impl Summary {
    /// Knows only the contents of ROM.
    pub fn new(program: &Program) -> Summary {
        let is_table = |object: &Object| object.storage == Storage::Rom;
        let params =
            |function: &Function| function.params().iter().map(|&v| Fact::any(function.types[v])).collect();
        let results = |function: &Function| function.results.iter().map(|&ty| Fact::any(ty)).collect();
        let objects = program.objects.iter();
        Summary {
            params: program.functions.iter().map(params).collect(),
            results: program.functions.iter().map(results).collect(),
            lengths: objects.clone().map(|object| object.len).collect(),
            tables: objects.clone().map(|object| is_table(object).then(|| object.initial.clone())).collect(),
            objects: objects
                .map(|each| if is_table(each) { at_start(each) } else { Fact::any(each.element) })
                .collect(),
        }
    }

    /// Follows every store, call and return of the program. Like [`ValueFacts`], it starts from nothing
    /// and visits again each function that reads a fact which has grown.
    pub fn infer(program: &Program, calls: &CallGraph) -> Summary {
        let mut summary = Summary::new(program);
        for (id, object) in program.objects.iter_enumerated() {
            if object.storage == Storage::Ram && !object.is_pinned() {
                summary.objects[id] = at_start(object);
            }
        }
        let mut readers: IndexVec<ObjectId, Vec<FunctionId>> = index_vec![Vec::new(); program.objects.len()];
        for (id, function) in program.functions.iter_enumerated() {
            let clear = |facts: &mut [Fact]| facts.iter_mut().for_each(|fact| *fact = Fact::empty(fact.ty));
            if function.linkage == Linkage::Internal {
                clear(&mut summary.params[id]);
            }
            if !function.is_extern() {
                clear(&mut summary.results[id]);
            }
            for inst in function.insts() {
                if let Op::Load(element) = inst.op
                    && readers[element.object].last() != Some(&id)
                {
                    readers[element.object].push(id);
                }
            }
        }

        let cfgs: IndexVec<FunctionId, Cfg> = program.functions.iter().map(Cfg::new).collect();
        let callers_first: Vec<FunctionId> = calls.callees_first().rev().collect();
        let mut rank: IndexVec<FunctionId, usize> = index_vec![0; callers_first.len()];
        callers_first.iter().enumerate().for_each(|(number, &id)| rank[id] = number);
        let mut visits: IndexVec<FunctionId, u32> = index_vec![0; callers_first.len()];
        let mut stale: BTreeSet<(u32, usize)> = (0..callers_first.len()).map(|rank| (1, rank)).collect();
        let mut tables_only = None;
        while let Some((round, current)) = stale.pop_first() {
            let id = callers_first[current];
            visits[id] += 1;
            let known = match visits[id].checked_sub(MOST_VISITS + 1) {
                None => &summary,
                Some(0) => tables_only.get_or_insert_with(|| Summary::new(program)),
                Some(_) => continue,
            };
            let function = &program.functions[id];
            let facts = ValueFacts::new(id, function, &cfgs[id], known);
            let mut grow = |fact: &mut Fact, more: Fact, users: &[FunctionId]| {
                let new = if round > EXACT_ROUNDS { coarse_union(*fact, more) } else { fact.union(more) };
                if std::mem::replace(fact, new) != new {
                    stale.extend(
                        users.iter().map(|&user| (round + u32::from(rank[user] <= current), rank[user])),
                    );
                }
            };
            for (at, block) in function.blocks.iter_enumerated().filter(|&(at, _)| facts.may_run(at)) {
                for (index, inst) in block.insts.iter().enumerate() {
                    let fact = |operand| facts.before(at, index, operand);
                    match inst.op {
                        Op::Store(Element { object, .. }, value) => {
                            grow(&mut summary.objects[object], fact(value), &readers[object]);
                        }
                        Op::Call(callee, ref args) => {
                            for (param, &arg) in summary.params[callee].iter_mut().zip(args) {
                                grow(param, fact(arg), &[callee]);
                            }
                        }
                        _ => {}
                    }
                }
                if let Terminator::Return(values) = &block.terminator {
                    for (result, &value) in summary.results[id].iter_mut().zip(values) {
                        grow(result, facts.at_end(at, value), calls.callers(id));
                    }
                }
            }
        }
        summary
    }

    /// What a load gives.
    pub fn loaded(&self, element: Element, index: Fact) -> Fact {
        let whole = self.objects[element.object];
        if index.is_empty() {
            return Fact::empty(whole.ty);
        }
        let reach = index.min..=index.max;
        match &self.tables[element.object] {
            Some(table) if reach.clone().nth(SHORT_SLICE).is_none() => reach
                .filter(|&each| index.contains(each))
                .map(|each| {
                    table.get(each.wrapping_add_signed(element.offset) as usize).copied().unwrap_or(0)
                })
                .fold(Fact::empty(whole.ty), |all, bits| all.union(Fact::exactly(whole.ty, bits)))
                .intersection(whole),
            _ => whole,
        }
    }
}

fn at_start(object: &Object) -> Fact {
    let padding = (object.initial.len() < object.len as usize).then_some(0);
    let elements = object.initial.iter().copied().chain(padding);
    elements.fold(Fact::empty(object.element), |all, bits| all.union(Fact::exactly(object.element, bits)))
}

/// A union that settles fast: what still grows jumps to a power of 16. A flag stays a flag, however late it is set.
fn coarse_union(old: Fact, more: Fact) -> Fact {
    old.widened(more, &[1, 0xf, 0xff])
}
