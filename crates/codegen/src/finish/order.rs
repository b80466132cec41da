//! The order of blocks. Chains are joined greedily along the hottest edges, and those with hot edges between
//! them are put side by side; then runs of blocks are moved about for as long as that makes the jumps and branches cheaper, long ones included.
//!
//! That search is quadratic. So a large function starts from an order with short edges, and is
//! searched one window of blocks at a time.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};

use super::flow::live_places;
use super::relax::jump_destroys;
use crate::backend::{Backend, Reach};
use crate::code::{Code, Exit, Label, START, size_of};
use crate::mir::Flag;
use crate::weights::{BYTE, Cost, Weight};

/// A relative branch is taken to reach this far, which leaves a little for growth.
const REACH: i32 = 122;
/// The search of a window ends once it has priced this many blocks.
const BUDGET: usize = 3_000_000;
/// A function with more blocks than this is large.
const MOST_AT_ONCE: usize = 384;
const WINDOW: usize = 48;
/// Edges whose gains lie within this factor are chained together.
const BAND: Cost = 8;

pub struct Order {
    pub blocks: Vec<Label>,
    /// Of all jumps and branches.
    pub cost: Cost,
}

/// Searches from the order `earlier`, briefly, or else from the [`first`].
pub fn order(code: &Code, backend: &dyn Backend, earlier: Option<&Order>) -> Order {
    let order = earlier.map_or_else(|| first(code, backend), |earlier| earlier.blocks.clone());
    let destroyed = jump_destroys(backend);
    let live = (destroyed != 0).then(|| live_places(code, backend, 0));
    let needs_islands = |to: Label| live.as_ref().is_some_and(|live| live[to] & destroyed != 0);
    let (count, prices) =
        (order.len(), code.blocks.iter().map(|block| Prices::of(block, backend, needs_islands)).collect());
    let mut search =
        Search { prices, starts: index_vec![0; count], order, window: 0..count, cost: 0, spent: 0 };
    search.price();
    let width = if count > MOST_AT_ONCE { WINDOW } else { count };
    for start in (0..count).step_by(width) {
        search.window = start..count.min(start + width);
        search.spent = if earlier.is_some() { BUDGET - BUDGET / 8 } else { 0 };
        search.cost = search.price();
        let sources = search.order[search.window.clone()].iter();
        let mut edges: Vec<(Label, Label)> =
            sources.flat_map(|&from| code.blocks[from].exit.successors().map(move |to| (from, to))).collect();
        let weight = |edge: &(Label, Label)| code.blocks[edge.0].weight.0;
        edges.sort_by(|one, other| weight(other).total_cmp(&weight(one)).then(one.0.cmp(&other.0)));
        while edges.iter().filter(|&&(from, to)| search.shorten(from, to)).count() > 0 {}
        // The next window must see where the blocks are, not where they were last tried.
        search.price();
    }
    search.window = 0..count;
    Order { cost: search.price(), blocks: search.order }
}

/// The order before any search.
pub fn first(code: &Code, backend: &dyn Backend) -> Vec<Label> {
    let jump = backend.facts().jump.shortest();
    let mut edges = edges_by_gain(code, backend);
    let is_hot = |edge: &(Cost, Label, Label)| edge.0 > Cost::from(jump.size + 1) * BYTE;
    let mut runs = if code.blocks.len() > MOST_AT_ONCE {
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
            Exit::Stop => {}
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

/// What leaving a block costs, by how far each successor is: next, near or far.
struct Prices {
    bytes: i32,
    sides: Vec<Side>,
}

struct Side {
    to: Label,
    /// The branch, if this side takes it and the other falls through: near, and far.
    branch: [Cost; 2],
    /// A jump of its own: near, and far.
    jump: [Cost; 2],
    /// The time for each further reach of a branch, where no long jump can be used.
    island: Cost,
}

impl Prices {
    fn of(block: &crate::code::Block, backend: &dyn Backend, needs_islands: impl Fn(Label) -> bool) -> Self {
        let jumps = backend.facts().jump;
        let long = jumps.far.expect("every CPU has an absolute jump");
        let forms = |reach: Reach, taken: Weight, passed: Weight| {
            let cost = |form: &ply8_isa::Form| {
                taken.cost(form.size, form.cycles_taken) + passed.cost(0, form.cycles)
            };
            let hop = |near: &ply8_isa::Form| {
                taken.cost(near.size + long.size, near.cycles + long.cycles)
                    + passed.cost(0, near.cycles_taken)
            };
            let far = reach.far.map_or_else(|| hop(reach.shortest()), cost);
            [reach.near.map_or(far, cost).min(far), far]
        };
        let side = |to, condition: Option<_>, share: f64| {
            let (taken, passed) = (block.weight.times(share), block.weight.times(1.0 - share));
            let jump = forms(jumps, taken, Weight(0.0));
            Side {
                to,
                jump,
                island: if needs_islands(to) { taken.cost(0, jumps.shortest().cycles) } else { 0 },
                branch: condition.map_or(jump, |condition| forms(backend.branch(condition), taken, passed)),
            }
        };
        let sides = match block.exit {
            Exit::Jump(to) => vec![side(to, None, 1.0)],
            Exit::Branch { condition, then, otherwise, chance } => {
                vec![side(then, Some(condition), chance), side(otherwise, Some(condition), 1.0 - chance)]
            }
            Exit::Stop => Vec::new(),
        };
        Prices { bytes: size_of(&block.lines) as i32, sides }
    }

    fn jumps(&self, next: Option<Label>) -> i32 {
        self.sides.iter().filter(|side| Some(side.to) != next).count() as i32
    }
}

struct Search {
    prices: IndexVec<Label, Prices>,
    order: Vec<Label>,
    starts: IndexVec<Label, i32>,
    /// The positions that are searched. The first of them stays where it is.
    window: Range<usize>,
    cost: Cost,
    spent: usize,
}

impl Search {
    fn price(&mut self) -> Cost {
        self.spent += self.window.len();
        let with_next = || {
            self.window.clone().map(|position| (self.order[position], self.order.get(position + 1).copied()))
        };
        let mut offset = self.starts[self.order[self.window.start]];
        for (label, next) in with_next() {
            self.starts[label] = offset;
            offset += self.prices[label].bytes + 2 * self.prices[label].jumps(next);
        }
        let leaving = |(label, next): (Label, Option<Label>)| {
            let prices = &self.prices[label];
            let distance = |side: &Side| (self.starts[side.to] - self.starts[label] - prices.bytes).abs();
            let far = |side: &Side| usize::from(distance(side) > REACH);
            let islands: Cost =
                prices.sides.iter().map(|side| side.island * Cost::from(distance(side) / (2 * REACH))).sum();
            let rest = |side: &Side| if Some(side.to) == next { 0 } else { side.jump[far(side)] };
            islands
                + match &prices.sides[..] {
                    [only] => rest(only),
                    [one, other] => {
                        (one.branch[far(one)] + rest(other)).min(other.branch[far(other)] + rest(one))
                    }
                    _ => 0,
                }
        };
        with_next().map(leaving).sum()
    }

    /// Whether the block at this position runs into the next one of the window.
    fn falls_through(&self, position: usize) -> bool {
        self.prices[self.order[position]]
            .sides
            .iter()
            .any(|side| position + 1 < self.window.end && self.order[position + 1] == side.to)
    }

    /// Tries to bring the two ends of an edge together.
    fn shorten(&mut self, from: Label, to: Label) -> bool {
        let position = |label| self.window.clone().find(|&position| self.order[position] == label);
        let (Some(source), Some(target)) = (position(from), position(to)) else { return false };
        let first = self.window.start;
        if target == source + 1 || target == source || self.spent > BUDGET {
            return false;
        }
        let end_of_run = |at: usize| {
            (at..).find(|&at| !self.falls_through(at)).expect("the last block falls into none") + 1
        };
        let start_of_run =
            |at: usize| (first + 1..=at).rfind(|&at| !self.falls_through(at - 1)).unwrap_or(first);
        let (source_run, target_run) =
            (start_of_run(source)..end_of_run(source), start_of_run(target)..end_of_run(target));
        let moves = [
            (target..target + 1, source + 1),
            (target..target_run.end, source + 1),
            (target..source_run.start.max(target + 1), source + 1),
            (source..source + 1, target),
            (source_run.start..source + 1, target),
            (target_run.end.min(source)..source + 1, target),
            (target + 1..source + 1, target),
            (target_run.clone(), source_run.end),
            (target_run.clone(), source_run.start),
            (source_run.clone(), target_run.end),
            (source_run, target_run.start),
        ];
        moves.into_iter().any(|(run, before)| self.try_move(run, before))
    }

    fn try_move(&mut self, run: Range<usize>, before: usize) -> bool {
        if run.is_empty()
            || run.start.min(before) == self.window.start
            || (run.start..=run.end).contains(&before)
        {
            return false;
        }
        let (part, turn) = if before < run.start {
            (before..run.end, run.start - before)
        } else {
            (run.start..before, run.len())
        };
        self.order[part.clone()].rotate_left(turn);
        let cost = self.price();
        if cost >= self.cost {
            self.order[part].rotate_right(turn);
            return false;
        }
        self.cost = cost;
        true
    }
}
