//! The shape of a function's control flow, and a guess at how often each part runs.

use index_vec::{IndexVec, index_vec};
use petgraph::graphmap::DiGraphMap;

use super::{BlockId, ENTRY, Exit, Function, Src, Test};

/// The chance that a branch leaves the loop that it is in, if it is the loop's only way out.
const LEAVES_LOOP: f64 = 0.1;
/// Loses a little flow on each way round, so that an endless loop has a finite count.
const DAMPING: f64 = 0.97;

pub struct Flow {
    /// The blocks that can be reached, each before its successors but for the way round a loop.
    pub order: Vec<BlockId>,
    pub predecessors: IndexVec<BlockId, Vec<BlockId>>,
    /// The blocks of each loop, header first. A loop comes before the loops inside it.
    pub loops: Vec<Vec<BlockId>>,
    /// Runs for each call of the function.
    pub frequency: IndexVec<BlockId, f64>,
    /// The chance of going to the first successor.
    pub chance: IndexVec<BlockId, f64>,
}

impl Flow {
    pub fn of(function: &Function) -> Self {
        let order = reverse_postorder(function);
        let predecessors = predecessors(function, &order);
        let loops = loops(function, &order);
        let chance = chances(function, &loops);
        let mut flow = Flow { order, predecessors, loops, frequency: index_vec![0.0; chance.len()], chance };
        flow.propagate(function);
        flow
    }

    pub fn edge_frequency(&self, function: &Function, from: BlockId, to: BlockId) -> f64 {
        let first = function.blocks[from].exit.successors()[0] == to;
        self.frequency[from] * if first { self.chance[from] } else { 1.0 - self.chance[from] }
    }

    /// Solves the flow equations. Each loop, inner ones first, learns what share of the flow into
    /// its header comes round again, and from that how much it multiplies what enters it.
    fn propagate(&mut self, function: &Function) {
        let mut gain = index_vec![1.0; function.blocks.len()];
        for body in self.loops.clone().iter().rev() {
            let header = body[0];
            self.spread(function, body, &gain);
            let returning: f64 = self.predecessors[header]
                .iter()
                .filter(|from| body.contains(from))
                .map(|&from| self.edge_frequency(function, from, header))
                .sum();
            gain[header] = 1.0 / (1.0 - DAMPING * returning.min(1.0));
        }
        self.spread(function, &self.order.clone(), &gain);
    }

    /// Sends one unit of flow from the first block through the rest, forwards only.
    fn spread(&mut self, function: &Function, blocks: &[BlockId], gain: &IndexVec<BlockId, f64>) {
        self.frequency.iter_mut().for_each(|frequency| *frequency = 0.0);
        self.frequency[blocks[0]] = 1.0;
        for &block in &blocks[1..] {
            let entering: f64 =
                self.predecessors[block].iter().map(|&from| self.edge_frequency(function, from, block)).sum();
            self.frequency[block] = entering * gain[block];
        }
    }
}

pub fn reverse_postorder(function: &Function) -> Vec<BlockId> {
    let mut seen = index_vec![false; function.blocks.len()];
    let mut order = Vec::new();
    let mut path = vec![(ENTRY, function.blocks[ENTRY].exit.successors())];
    while let Some((block, waiting)) = path.last_mut() {
        match waiting.pop() {
            Some(next) if !std::mem::replace(&mut seen[next], true) => {
                path.push((next, function.blocks[next].exit.successors()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

pub fn predecessors(function: &Function, order: &[BlockId]) -> IndexVec<BlockId, Vec<BlockId>> {
    let mut predecessors = index_vec![Vec::new(); function.blocks.len()];
    for &block in order {
        function.blocks[block].exit.successors().into_iter().for_each(|next| predecessors[next].push(block));
    }
    predecessors
}

/// A loop is a strongly connected set of blocks; without its header, what is still connected is a
/// loop inside it. This also serves for loops with several ways in.
fn loops(function: &Function, order: &[BlockId]) -> Vec<Vec<BlockId>> {
    let mut rank = index_vec![0; function.blocks.len()];
    order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
    let mut loops = Vec::new();
    let mut regions = vec![order.to_vec()];
    while let Some(region) = regions.pop() {
        let mut graph = DiGraphMap::<BlockId, ()>::new();
        region[1..].iter().for_each(|&block| _ = graph.add_node(block));
        for &block in &region[1..] {
            for next in function.blocks[block].exit.successors() {
                if graph.contains_node(next) {
                    graph.add_edge(block, next, ());
                }
            }
        }
        for mut body in petgraph::algo::kosaraju_scc(&graph) {
            if body.len() > 1 || graph.contains_edge(body[0], body[0]) {
                body.sort_by_key(|&block| rank[block]);
                loops.push(body.clone());
                regions.push(body);
            }
        }
    }
    loops
}

fn chances(function: &Function, loops: &[Vec<BlockId>]) -> IndexVec<BlockId, f64> {
    let mut chance: IndexVec<BlockId, f64> =
        function.blocks.iter().map(|block| plain_chance(&block.exit)).collect();
    for body in loops {
        let leaves = |block: BlockId| {
            let Exit::Branch { then, otherwise, .. } = function.blocks[block].exit else { return None };
            (body.contains(&then) != body.contains(&otherwise)).then(|| body.contains(&otherwise))
        };
        for &block in body {
            if let Some(by_first) = leaves(block) {
                chance[block] = if by_first { LEAVES_LOOP } else { 1.0 - LEAVES_LOOP };
            }
        }
    }
    chance
}

fn plain_chance(exit: &Exit) -> f64 {
    match exit {
        Exit::Branch { test: Test::Equal(_, Src::Const(0)), .. } => 0.5,
        Exit::Branch { test: Test::Equal(..), .. } => 0.3,
        Exit::Branch { .. } => 0.5,
        _ => 1.0,
    }
}
