//! What follows from who calls whom.

use index_vec::{IndexSlice, IndexVec, index_vec};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use ply8_ir::{self as ir, FunctionId};
use ply8_source::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::loan_index;
use crate::hir::{self, FnId, LocalId};

/// Facts about the functions of the source, which hold for all their instances.
pub struct CallGraph {
    /// The most activations at once.
    pub activations: IndexVec<FnId, u32>,
    /// The indexes of local loans that are computed at each use.
    pub unchanged_indexes: FxHashSet<(FnId, LocalId)>,
}

fn graph<E>(nodes: usize, edges: impl Iterator<Item = (usize, usize, E)>) -> DiGraph<(), E> {
    let mut graph = DiGraph::new();
    (0..nodes).for_each(|_| _ = graph.add_node(()));
    edges.for_each(|(from, to, weight)| _ = graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), weight));
    graph
}

fn cycles<E>(graph: &DiGraph<(), E>) -> impl Iterator<Item = Vec<NodeIndex>> {
    kosaraju_scc(graph).into_iter().filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]))
}

impl CallGraph {
    pub fn new(program: &hir::Program) -> Self {
        let functions = &program.functions;
        let summaries =
            || functions.iter().enumerate().filter_map(|(id, f)| Some((id, &f.body.as_ref()?.summary)));
        let calls =
            summaries().flat_map(|(id, summary)| summary.callees.iter().map(move |to| (id, to.index(), ())));
        let graph = graph(functions.len(), calls);

        let mut activations = index_vec![1; functions.len()];
        for cycle in cycles(&graph) {
            // Between two activations of any function lies one of a function with a bound.
            let bound = |node: &NodeIndex| functions[node.index()].max_depth;
            let others = cycle.iter().filter_map(bound).fold(1, u32::saturating_add);
            cycle.iter().for_each(|node| activations[node.index()] = bound(node).unwrap_or(others));
        }
        CallGraph { activations, unchanged_indexes: loan_index::unchanged(program, &graph) }
    }
}

/// An error for each group of instances that call each other without a `max_depth`. Looking at
/// instances passes over recursion that ends while compiling.
pub fn unbounded_cycles(
    functions: &IndexSlice<FunctionId, [ir::Function]>,
    origins: &IndexSlice<FunctionId, [FnId]>,
    source: &hir::Program,
) -> Vec<Diagnostic> {
    let unbounded = functions.iter().enumerate().filter(|(_, function)| function.max_depth.is_none());
    let calls = unbounded.flat_map(|(id, function)| {
        function.insts().filter_map(move |inst| Some((id, inst.op.callee()?.index(), inst.location.span)))
    });
    let graph: DiGraph<(), Span> = graph(functions.len(), calls);
    let function = |node: NodeIndex| &source.functions[origins[node.index()]];
    let report = |mut group: Vec<NodeIndex>| {
        group.sort();
        let next = |node| graph.edges(node).filter(|call| group.binary_search(&call.target()).is_ok()).last();
        let mut walk = Vec::from_iter(next(group[0]));
        let start = loop {
            let target = walk[walk.len() - 1].target();
            match walk.iter().position(|call| call.source() == target) {
                Some(start) => break start,
                None => walk.extend(next(target)),
            }
        };
        let first = function(walk[start].source());
        let error = Diagnostic::error(format!("`{}` recurses without a bound", first.name)).at(first.span);
        let calls = walk[start..].iter().take(8);
        let error = calls.fold(error, |error, call| {
            let (caller, callee) = (function(call.source()), function(call.target()));
            error.label(*call.weight(), format!("`{}` calls `{}`", caller.name, callee.name))
        });
        error.note("RAM and stack are worked out when compiling, so every cycle of calls needs a bound").help(
            "put `#[max_depth(N)]` on one function of the cycle, with the most activations of it at once",
        )
    };
    cycles(&graph).map(report).collect()
}
