//! The order of blocks. Chains are joined greedily along the hottest edges, and those with hot edges between
//! them are put side by side. A search then makes the jumps and branches cheaper, long ones included.

mod prices;
mod search;

use index_vec::{IndexVec, index_vec};

use crate::backend::Backend;
use crate::code::{Code, Exit, Label, START, size_of};
use crate::mir::Flag;
use crate::weights::{BYTE, Cost};
use search::Search;

/// A function with more blocks than this starts from an order with short edges, since the search moves nothing far.
const LARGE: usize = 384;
/// Edges whose gains lie within this factor are chained together.
const BAND: Cost = 8;

pub struct Order {
    pub blocks: Vec<Label>,
    /// Of all jumps and branches.
    pub cost: Cost,
}

pub fn best(code: &Code, backend: &dyn Backend) -> Order {
    Search::new(code, backend, first(code, backend)).anneal()
}

/// Mends an order after a change to these blocks.
pub fn adjust(code: &Code, backend: &dyn Backend, earlier: &Order, changed: [Label; 2]) -> Order {
    Search::new(code, backend, earlier.blocks.clone()).descend_around(&changed)
}

/// The order before any search.
pub fn first(code: &Code, backend: &dyn Backend) -> Vec<Label> {
    let jump = backend.facts().jump.shortest();
    let mut edges = edges_by_gain(code, backend);
    let is_hot = |edge: &(Cost, Label, Label)| edge.0 > Cost::from(jump.size + 1) * BYTE;
    let mut runs = if code.blocks.len() > LARGE {
        edges.retain(is_hot);
        Runs::new(local(code))
    } else {
        Runs::new(code.blocks.indices().collect())
    };
    // Where a far branch is dear, hot runs are gathered before cooler blocks make them long.
    let has_far_branches = backend.branch(Flag::Zero.is(true)).far.is_some();
    let band =
        |edge: &(Cost, Label, Label)| if has_far_branches || !is_hot(edge) { 0 } else { edge.0.ilog(BAND) };
    for edges in edges.chunk_by(|one, next| band(one) == band(next)) {
        edges.iter().for_each(|&(_, from, to)| runs.chain(from, to));
        edges.iter().filter(|edge| is_hot(edge)).for_each(|&(_, from, to)| runs.gather(from, to));
    }
    runs.runs.concat()
}

/// A reverse postorder with the smaller side of each branch first, so that few edges pass any point.
pub fn local(code: &Code) -> Vec<Label> {
    let entrances = super::flow::entrances(code);
    // The bytes of a block, and its share of all that follows it.
    let mut sizes: IndexVec<Label, u32> = index_vec![0; code.blocks.len()];
    for label in postorder(code, |_| 0) {
        let block = &code.blocks[label];
        let following: u32 = block.exit.successors().map(|to| sizes[to] / entrances[to]).sum();
        sizes[label] = 1 + size_of(&block.lines) + following;
    }
    postorder(code, |label| sizes[label]).into_iter().rev().collect()
}

/// The successor with the higher `rank` is visited first.
fn postorder(code: &Code, rank: impl Fn(Label) -> u32) -> Vec<Label> {
    let mut seen = index_vec![false; code.blocks.len()];
    seen[START] = true;
    let (mut path, mut done) = (vec![START], Vec::new());
    while let Some(&label) = path.last() {
        match code.blocks[label].exit.successors().filter(|&to| !seen[to]).max_by_key(|&to| rank(to)) {
            Some(next) => seen[*path.push_mut(next)] = true,
            None => done.extend(path.pop()),
        }
    }
    done
}

/// Each edge with what falling through would save on it, most first.
fn edges_by_gain(code: &Code, backend: &dyn Backend) -> Vec<(Cost, Label, Label)> {
    let jump = backend.facts().jump.shortest();
    let mut edges: Vec<(Cost, Label, Label)> = Vec::new();
    for (from, block) in code.blocks.iter_enumerated() {
        match block.exit {
            Exit::Jump(to) => edges.push((block.weight.cost(jump.size, jump.cycles), from, to)),
            Exit::Branch { then, otherwise, chance, .. } => {
                let sides = [(then, chance), (otherwise, 1.0 - chance)];
                edges.extend(sides.map(|(to, share)| {
                    (block.weight.times(share).cost(jump.size, jump.cycles) / 2, from, to)
                }));
            }
            Exit::Stop | Exit::Table { .. } => {}
        }
    }
    edges.sort_by_key(|&(saved, from, to)| (std::cmp::Reverse(saved), from, to));
    edges
}

/// Lists of blocks that stay together, in their order. One that has been joined to another is left empty.
struct Runs {
    runs: Vec<Vec<Label>>,
    run_of: IndexVec<Label, usize>,
}

impl Runs {
    fn new(order: Vec<Label>) -> Runs {
        let mut run_of = index_vec![0; order.len()];
        order.iter().enumerate().for_each(|(run, &label)| run_of[label] = run);
        Runs { runs: order.into_iter().map(|label| vec![label]).collect(), run_of }
    }

    /// Makes the edge fall through, if it leads from the end of one run to the start of another.
    fn chain(&mut self, from: Label, to: Label) {
        let (first, second) = (self.run_of[from], self.run_of[to]);
        if self.runs[first].last() == Some(&from) && self.runs[second][0] == to && to != START {
            self.join(first, second);
        }
    }

    /// Joins the runs at the two ends of an edge, in the order that makes it shorter.
    fn gather(&mut self, from: Label, to: Label) {
        let [(one, before_from), (other, before_to)] = [from, to].map(|label| {
            let run = self.run_of[label];
            (run, self.runs[run].iter().take_while(|&&each| each != label).count())
        });
        let is_forward = self.runs[one].len() - before_from + before_to
            <= self.runs[other].len() - before_to + before_from;
        let (first, second) = if is_forward { (one, other) } else { (other, one) };
        if second == self.run_of[START] { self.join(second, first) } else { self.join(first, second) }
    }

    fn join(&mut self, first: usize, second: usize) {
        if first != second {
            let moved = std::mem::take(&mut self.runs[second]);
            moved.iter().for_each(|&label| self.run_of[label] = first);
            self.runs[first].extend(moved);
        }
    }
}
