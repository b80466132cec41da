//! Who calls whom.

use index_vec::{IndexVec, index_vec};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{FunctionId, Program};

#[derive(Clone, Debug)]
pub struct CallGraph {
    /// The strongly connected components. Each comes after all that it calls.
    pub components: Vec<Vec<FunctionId>>,
    component: IndexVec<FunctionId, usize>,
    callees: IndexVec<FunctionId, Vec<FunctionId>>,
    callers: IndexVec<FunctionId, Vec<FunctionId>>,
}

impl CallGraph {
    pub fn new(program: &Program) -> CallGraph {
        CallGraph::through(program, |_| true)
    }

    /// The graph of the calls to some functions only.
    pub(crate) fn through(program: &Program, counts: impl Fn(FunctionId) -> bool) -> CallGraph {
        let count = program.functions.len();
        let mut callees: IndexVec<FunctionId, Vec<FunctionId>> = index_vec![Vec::new(); count];
        let mut callers = callees.clone();
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: IndexVec<FunctionId, NodeIndex> = (0..count).map(|_| graph.add_node(())).collect();
        for (caller, function) in program.functions.iter_enumerated() {
            for callee in function.insts().filter_map(|inst| inst.op.callee()).filter(|&id| counts(id)) {
                if callers[callee].last() != Some(&caller) {
                    callees[caller].push(callee);
                    graph.add_edge(nodes[caller], nodes[callee], ());
                }
                callers[callee].push(caller);
            }
        }
        let components: Vec<Vec<FunctionId>> = kosaraju_scc(&graph)
            .iter()
            .map(|nodes| nodes.iter().map(|node| FunctionId::new(node.index())).collect())
            .collect();
        let mut component = index_vec![0; count];
        for (number, members) in components.iter().enumerate() {
            members.iter().for_each(|&member| component[member] = number);
        }
        CallGraph { components, component, callees, callers }
    }

    /// Each function that it calls, once.
    pub fn callees(&self, function: FunctionId) -> &[FunctionId] {
        &self.callees[function]
    }

    /// The caller at each of its call sites.
    pub fn callers(&self, function: FunctionId) -> &[FunctionId] {
        &self.callers[function]
    }

    /// An index into `components`.
    pub fn component(&self, function: FunctionId) -> usize {
        self.component[function]
    }

    /// Whether such a call may come back to its caller.
    pub fn is_recursive_call(&self, caller: FunctionId, callee: FunctionId) -> bool {
        self.component[caller] == self.component[callee]
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        self.callees[function].iter().any(|&callee| self.is_recursive_call(function, callee))
    }

    pub fn callees_first(&self) -> impl DoubleEndedIterator<Item = FunctionId> + '_ {
        self.components.iter().flatten().copied()
    }

    /// The roots, and whatever they call in any number of steps.
    pub fn reachable(&self, roots: impl IntoIterator<Item = FunctionId>) -> IndexVec<FunctionId, bool> {
        let mut reached = index_vec![false; self.callees.len()];
        let mut pending: Vec<FunctionId> = roots.into_iter().collect();
        while let Some(function) = pending.pop() {
            if !std::mem::replace(&mut reached[function], true) {
                pending.extend(&self.callees[function]);
            }
        }
        reached
    }
}
