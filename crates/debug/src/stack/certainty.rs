//! When a value that optimised code was seen to use is certainly that of a variable at another place.
//!
//! The optimiser moves and drops assignments, so the order of the instructions proves nothing. The text does: Ply has
//! no `goto`, so between two places of one call a variable keeps its value unless it is assigned between them, or in
//! a loop around either.

use ply8_ir::analysis::{CallGraph, Effects};
use ply8_ir::{ObjectId, Op, VariableId};
use ply8_source::Span;
use rustc_hash::FxHashMap;

use crate::subject::Subject;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Assigned {
    Cell(VariableId),
    Object(ObjectId),
}

/// One function of the source, with all its specialisations.
#[derive(Default)]
pub struct Text {
    /// A call that may store to an object counts.
    assignments: FxHashMap<Assigned, Vec<Span>>,
    loops: Vec<Span>,
    pub is_recursive: bool,
}

/// By the span that the outline has for each.
pub fn texts(subject: &Subject) -> FxHashMap<Span, Text> {
    let (symbols, mut texts) = (subject.symbols(), FxHashMap::<Span, Text>::default());
    let calls = CallGraph::new(&symbols.program);
    let effects = Effects::new(&symbols.program, &calls);
    for described in &symbols.functions {
        let function = &symbols.program.functions[described.id];
        let Some((span, _)) = subject.outline().around(function.span) else { continue };
        let text = texts.entry(span).or_default();
        text.loops.extend(&described.loops);
        text.is_recursive |= calls.is_recursive(described.id);
        let mut note = |assigned, at| text.assignments.entry(assigned).or_default().push(at);
        described.assignments.iter().for_each(|&(at, cell)| note(Assigned::Cell(cell), at));
        for inst in function.insts() {
            let mut written = |object| note(Assigned::Object(object), inst.location.span);
            match inst.op {
                Op::Store(element, _) => written(element.object),
                Op::Call(callee, _) => effects[callee].written.ones().map(ObjectId::new).for_each(written),
                _ => {}
            }
        }
    }
    texts
}

impl Text {
    pub fn assigns(&self, assigned: Assigned) -> bool {
        self.assignments.contains_key(&assigned)
    }

    pub fn is_in_loop(&self, at: Span) -> bool {
        self.loops.iter().any(|it| it.contains(at))
    }

    /// The assignment that declares a local, if an instruction at a place is part of it.
    pub fn declaration_around(&self, cell: VariableId, name: Span, at: Span) -> Option<Span> {
        let mut all = self.assignments.get(&Assigned::Cell(cell))?.iter().copied();
        all.find(|it| it.contains(name) && it.contains(at) && !self.loops.contains(it))
    }

    /// Whether what the expression `seen` reads is the value all through `wanted`. Without `same_turn`, the two may be
    /// in different turns of the loops around them.
    pub fn keeps(&self, assigned: Assigned, seen: Span, wanted: Span, same_turn: bool) -> bool {
        let between = seen.to(wanted);
        let is_around = |it: &&Span| !same_turn && (it.contains(seen) || it.contains(wanted));
        let loops: Vec<&Span> = self.loops.iter().filter(is_around).collect();
        let intervenes = |at: &Span| {
            // An assignment takes effect at its end, after what it reads.
            let is_later = wanted.end <= seen.start && at.contains(seen);
            let is_between = between.start < at.end && at.end <= between.end && !is_later;
            is_between || loops.iter().any(|it| it.contains(*at))
        };
        !self.assignments.get(&assigned).into_iter().flatten().any(intervenes)
    }
}
