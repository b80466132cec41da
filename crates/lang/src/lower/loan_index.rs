//! Finds the indexes of local loans that need not be kept.
//!
//! After `let n = &mut node[ply];`, keeping `ply` would cost a register or a byte of RAM. If nothing can change
//! `ply` before the last use of `n`, each use reads it again, and the code is that of `node[ply]` written out.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, VisitMap};
use ply8_ir::Linkage;
use ply8_source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::hir::{self, FnId, LocalId, Summary};

/// `calls` has an edge from each function to those that it calls.
pub fn unchanged(program: &hir::Program, calls: &DiGraph<(), ()>) -> FxHashSet<(FnId, LocalId)> {
    let summaries =
        || program.functions.iter_enumerated().filter_map(|(id, f)| Some((id, &f.body.as_ref()?.summary)));
    // What is lent as `&mut` may change under another name.
    let lent: FxHashSet<Span> = summaries().flat_map(|(_, summary)| &summary.lent_globals).copied().collect();
    let assembly_calls_back = program.functions.iter().any(|function| function.linkage == Linkage::Export);
    let writers_of = |global: Span| {
        let writes = |function: &hir::Function| match &function.body {
            Some(body) => body.summary.writes.iter().any(|write| write.1 == global),
            None => assembly_calls_back,
        };
        let mut search = Dfs::empty(Reversed(calls));
        let direct = program.functions.iter().enumerate().filter(|(_, function)| writes(function));
        search.stack.extend(direct.map(|(id, _)| NodeIndex::new(id)));
        while search.next(Reversed(calls)).is_some() {}
        search.discovered
    };
    let mut writers = FxHashMap::default();
    let mut may_change = |summary: &Summary, global: Span, during: Span| {
        let writers = writers.entry(global).or_insert_with(|| writers_of(global));
        // A call acts after its arguments, so at its end.
        let is_between = |at: Span| during.start <= at.end && at.end <= during.end;
        lent.contains(&global)
            || summary.writes.iter().any(|&(at, written)| written == global && is_between(at))
            || summary.calls.iter().any(|&(at, callee)| is_between(at) && writers.is_visited(&callee.index()))
    };
    let mut unchanged = FxHashSet::default();
    for (function, summary) in summaries() {
        for (&local, index) in &summary.loan_indexes {
            if !index.globals.iter().any(|&global| may_change(summary, global, index.during)) {
                unchanged.insert((function, local));
            }
        }
    }
    unchanged
}
