//! The shape of a function's control flow, and a guess at how often each part runs.

use index_vec::{IndexVec, index_vec};
use petgraph::graphmap::DiGraphMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Alu, Block, BlockId, ENTRY, Exit, Function, Op, Place, Src, Test, Var};

/// The chance that a branch leaves the loop that it is in, if it is the loop's only way out.
const LEAVES_LOOP: f64 = 0.1;
/// Loses a little flow on each way round, so that an endless loop has a finite count.
const DAMPING: f64 = 0.995;
/// The same where a profile tells how often the loop is left.
const COUNTED_DAMPING: f64 = 0.9999;
/// The same for a loop that the profile has not seen, though it has seen all that is hot.
const UNSEEN_DAMPING: f64 = 0.7;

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
    pub fn of(function: &Function, has_profile: bool) -> Self {
        let order = reverse_postorder(function);
        let predecessors = predecessors(function, &order);
        let loops = loops(function, &order);
        let mut chance = chances(function, &loops, &predecessors);
        for (guess, block) in chance.iter_mut().zip(&function.blocks) {
            *guess = counted_chance(block).unwrap_or(*guess);
        }
        let mut flow = Flow { order, predecessors, loops, frequency: index_vec![0.0; chance.len()], chance };
        flow.propagate(function, has_profile);
        for (found, block) in flow.frequency.iter_mut().zip(&function.blocks) {
            *found = block.frequency.unwrap_or(*found);
        }
        flow
    }

    pub fn edge_frequency(&self, function: &Function, from: BlockId, to: BlockId) -> f64 {
        let first = function.blocks[from].exit.successors()[0] == to;
        self.frequency[from] * if first { self.chance[from] } else { 1.0 - self.chance[from] }
    }

    /// Solves the flow equations. Each loop, inner ones first, learns what share of the flow into
    /// its header comes round again, and from that how much it multiplies what enters it.
    fn propagate(&mut self, function: &Function, has_profile: bool) {
        let mut gain = index_vec![1.0; function.blocks.len()];
        for body in self.loops.clone().iter().rev() {
            let header = body[0];
            self.spread(function, body, &gain);
            let returning: f64 = self.predecessors[header]
                .iter()
                .map(|&from| self.edge_frequency(function, from, header))
                .sum();
            let is_counted = |&block: &BlockId| counted_chance(&function.blocks[block]).is_some();
            let damping = match has_profile {
                true if returning < COUNTED_DAMPING && body.iter().any(is_counted) => COUNTED_DAMPING,
                true => UNSEEN_DAMPING,
                false => DAMPING,
            };
            gain[header] = 1.0 / (1.0 - damping * returning.min(1.0));
            body.iter().for_each(|&block| self.frequency[block] = 0.0);
        }
        self.spread(function, &self.order.clone(), &gain);
    }

    /// Sends one unit of flow from the first block through the rest, forwards only. All frequencies
    /// must be zero before.
    fn spread(&mut self, function: &Function, blocks: &[BlockId], gain: &IndexVec<BlockId, f64>) {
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
    let goes_back =
        |&block: &BlockId| function.blocks[block].exit.successors().iter().any(|&to| rank[to] <= rank[block]);
    let mut regions = Vec::from_iter(order.iter().any(goes_back).then(|| order.to_vec()));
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

type Predecessors = IndexVec<BlockId, Vec<BlockId>>;

fn chances(
    function: &Function,
    loops: &[Vec<BlockId>],
    predecessors: &Predecessors,
) -> IndexVec<BlockId, f64> {
    let mut chance: IndexVec<BlockId, f64> =
        function.blocks.iter().map(|block| plain_chance(&block.exit)).collect();
    for blocks in loops {
        let body = Body::of(function, blocks);
        let leaves = |block: BlockId| {
            let Exit::Branch { then, otherwise, .. } = function.blocks[block].exit else { return None };
            (body.contains(&then) != body.contains(&otherwise)).then(|| (block, body.contains(&otherwise)))
        };
        let exits: Vec<_> = blocks.iter().copied().filter_map(leaves).collect();
        for &(block, by_first) in &exits {
            let guess = (LEAVES_LOOP * exits.len() as f64).min(0.25);
            let leaving = trips(function, &body, block, predecessors)
                .map_or(guess, |trips| 1.0 / f64::from(trips.max(2)));
            chance[block] = if by_first { leaving } else { 1.0 - leaving };
        }
    }
    chance
}

/// A loop, and how it changes variables.
struct Body {
    header: BlockId,
    blocks: FxHashSet<BlockId>,
    /// For each variable that it writes: the first step, if it only ever adds constants.
    steps: FxHashMap<Var, Option<u8>>,
}

impl Body {
    fn of(function: &Function, blocks: &[BlockId]) -> Self {
        let mut steps: FxHashMap<Var, Option<u8>> = FxHashMap::default();
        for inst in blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
            inst.op.each_write(|var| {
                let step = match &inst.op {
                    Op::Binary { alu: Alu::Add, left, right, .. } if left[..] == [Src::Var(var)] => {
                        right[0].constant()
                    }
                    _ => None,
                };
                steps.entry(var).or_insert(step).take_if(|_| step.is_none());
            });
        }
        Body { header: blocks[0], blocks: blocks.iter().copied().collect(), steps }
    }

    fn contains(&self, block: &BlockId) -> bool {
        self.blocks.contains(block)
    }
}

/// How often the loop goes round, if `exit` tests a counter that starts at a constant and has one
/// constant step.
fn trips(function: &Function, body: &Body, exit: BlockId, predecessors: &Predecessors) -> Option<u16> {
    let Exit::Branch { test, then, .. } = &function.blocks[exit].exit else { return None };
    let counter = test.sources().first()?.var()?;
    let writes = |block: &BlockId, var: Var| {
        function.blocks[*block].insts.iter().map(|inst| &inst.op).filter(move |op| op.writes(var))
    };
    let step = body.steps.get(&counter).copied().unwrap_or(Some(0))?;
    let before = predecessors[body.header].iter().find(|block| !body.contains(block))?;
    let Op::Move { dst, src } = writes(before, counter).next_back()? else { return None };
    let mut value = src[dst.iter().position(|&place| place == Place::Var(counter))?].constant()?;
    (1..=256).find(|_| {
        value = value.wrapping_add(step);
        let holds = match test {
            Test::Equal(_, Src::Const(end)) => Some(value == *end),
            Test::Below(_, end) if end.len() == 1 => end[0].constant().map(|end| value < end),
            Test::Negative(_) => Some(value >= 0x80),
            _ => None,
        };
        holds == Some(!body.contains(then))
    })
}

fn counted_chance(block: &Block) -> Option<f64> {
    if let Exit::Branch { chance, .. } = block.exit { chance } else { None }
}

fn plain_chance(exit: &Exit) -> f64 {
    match exit {
        Exit::Branch { test: Test::Equal(_, Src::Const(0)), .. } => 0.5,
        Exit::Branch { test: Test::Equal(..), .. } => 0.3,
        Exit::Branch { .. } => 0.5,
        _ => 1.0,
    }
}
