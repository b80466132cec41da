//! Improves an order of blocks by threshold accepting, a kind of annealing.
//!
//! Every move exchanges two neighbouring stretches of blocks. Only edges near their ends can change between falling
//! through, near and far, so a move is priced from those alone and the search takes linear time.

use fastrand::Rng;
use index_vec::{IndexVec, index_vec};

use super::Order;
use super::prices::{Price, Prices, REACH};
use crate::backend::Backend;
use crate::code::{Code, Label, size_of};
use crate::finish::flow::live_places;
use crate::finish::relax::jump_destroys;
use crate::weights::Cost;

const SWEEPS: usize = 10;
/// The last sweeps take no move that loses.
const COLD_SWEEPS: usize = 2;
/// At first a move for an edge may lose this share of what a jump on that edge costs.
const FIRST_THRESHOLD: f64 = 0.6;
/// For each edge, in each sweep.
const TRIES: usize = 4;
/// These bound the work for one move: the blocks that it moves, those that it looks through for the end of a run, and
/// the edges into one block that it prices.
const LONGEST_MOVE: usize = 1024;
const LONGEST_RUN: usize = 48;
const MOST_SOURCES: usize = 24;

/// The blocks from `start` to `middle` change places with those from there to `end`. The default moves nothing.
#[derive(Clone, Copy, Default)]
struct Exchange {
    start: usize,
    middle: usize,
    end: usize,
}

pub struct Search<'a> {
    code: &'a Code,
    prices: IndexVec<Label, Prices>,
    sources: IndexVec<Label, Vec<Label>>,
    /// The bytes of each block, without its jumps.
    bodies: IndexVec<Label, i32>,
    order: Vec<Label>,
    positions: IndexVec<Label, usize>,
    /// The offset of each position, and of the end. Blocks keep their sizes during a sweep.
    offsets: Vec<i32>,
    /// The number of the last move that each block was priced for.
    priced_for: IndexVec<Label, u32>,
    moves: u32,
    random: Rng,
}

impl<'a> Search<'a> {
    pub fn new(code: &'a Code, backend: &dyn Backend, order: Vec<Label>) -> Self {
        let destroyed = jump_destroys(backend);
        let live = (destroyed != 0).then(|| live_places(code, backend, 0));
        let needs_islands = |to: Label| live.as_ref().is_some_and(|live| live[to] & destroyed != 0);
        let mut sources = index_vec![Vec::new(); order.len()];
        for (from, block) in code.blocks.iter_enumerated() {
            block.exit.successors().for_each(|to| sources[to].push(from));
        }
        let mut positions = index_vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &label)| positions[label] = position);
        let mut search = Search {
            code,
            prices: code.blocks.iter().map(|block| Prices::of(block, backend, needs_islands)).collect(),
            sources,
            bodies: code.blocks.iter().map(|block| size_of(&block.lines) as i32).collect(),
            positions,
            offsets: vec![0; order.len() + 1],
            priced_for: index_vec![0; order.len()],
            order,
            moves: 0,
            random: Rng::with_seed(0),
        };
        search.measure();
        search
    }

    pub fn anneal(mut self) -> Order {
        let mut best = Order { cost: self.measure(), blocks: self.order.clone() };
        for left in (0..SWEEPS).rev() {
            let threshold = FIRST_THRESHOLD * (left + 1).saturating_sub(COLD_SWEEPS) as f64
                / (SWEEPS - COLD_SWEEPS) as f64;
            self.code.blocks.indices().for_each(|from| self.improve_edges(from, threshold, TRIES));
            let cost = self.measure();
            if cost < best.cost {
                best = Order { cost, blocks: self.order.clone() };
            }
        }
        best
    }

    /// Tries only the edges from and to these blocks.
    pub fn descend_around(mut self, blocks: &[Label]) -> Order {
        self.measure();
        for &block in blocks {
            for from in self.sources[block].clone().into_iter().take(MOST_SOURCES).chain([block]) {
                self.improve_edges(from, 0.0, 4 * TRIES);
            }
        }
        Order { cost: self.measure(), blocks: self.order }
    }

    /// Brings the sizes of the jumps up to date, and gives the cost of them all.
    fn measure(&mut self) -> Cost {
        let prices: Vec<Price> =
            self.order.iter().map(|&label| self.leaving(label, Exchange::default())).collect();
        for (position, price) in prices.iter().enumerate() {
            self.offsets[position + 1] =
                self.offsets[position] + self.bodies[self.order[position]] + price.bytes;
        }
        self.order.iter().map(|&label| self.leaving(label, Exchange::default()).cost).sum()
    }

    /// What leaving the block would cost after the exchange.
    fn leaving(&self, label: Label, Exchange { start, middle, end }: Exchange) -> Price {
        let offset = |label: Label| match self.positions[label] {
            at if at < start || at >= end => self.offsets[at],
            at if at < middle => self.offsets[at] + self.offsets[end] - self.offsets[middle],
            at => self.offsets[at] + self.offsets[start] - self.offsets[middle],
        };
        let next = match self.positions[label] + 1 {
            next if next == start => middle,
            next if next == middle => end,
            next if next == end => start,
            next => next,
        };
        let from = offset(label) + self.bodies[label];
        self.prices[label].leaving(self.order.get(next).copied(), |to| (offset(to) - from).abs())
    }

    fn improve_edges(&mut self, from: Label, threshold: f64, tries: usize) {
        for side in 0..self.prices[from].sides.len() {
            for _ in 0..tries {
                let edge = &self.prices[from].sides[side];
                let (source, target) = (self.positions[from], self.positions[edge.to]);
                if target == source + 1 || target == source {
                    break;
                }
                let allowance = (threshold * self.random.f64() * edge.near_jump() as f64) as Cost;
                let excess = (self.offsets[target] - self.offsets[source] - self.bodies[from]).abs() - REACH;
                let proposal = if excess > 0 && self.random.bool() {
                    self.eviction(from, side, excess)
                        .map(|(exchange, credit)| (exchange, if threshold > 0.0 { credit } else { 0 }))
                } else {
                    self.junction(source, target).map(|exchange| (exchange, allowance))
                };
                if let Some((exchange, allowance)) = proposal
                    && 0 < exchange.start
                    && exchange.start < exchange.middle
                    && exchange.middle < exchange.end
                    && exchange.end - exchange.start <= LONGEST_MOVE
                    && self.loses_less_than(allowance, exchange, from)
                {
                    self.apply(exchange);
                }
            }
        }
    }

    /// Whether the block before this position runs into it.
    fn is_fallen_into(&self, position: usize) -> bool {
        let (Some(before), Some(&label)) = (position.checked_sub(1), self.order.get(position)) else {
            return false;
        };
        self.prices[self.order[before]].sides.iter().any(|side| side.to == label)
    }

    /// The position after the run of blocks that this one is in.
    fn end_of_run(&self, position: usize) -> usize {
        let last = (position + LONGEST_RUN).min(self.order.len());
        (position + 1..last).find(|&at| !self.is_fallen_into(at)).unwrap_or(last)
    }

    fn start_of_run(&self, position: usize) -> usize {
        let first = position.saturating_sub(LONGEST_RUN);
        (first..=position).rfind(|&at| !self.is_fallen_into(at)).unwrap_or(first)
    }

    /// A move that puts the target right after the source, or else their runs side by side.
    fn junction(&mut self, source: usize, target: usize) -> Option<Exchange> {
        let (tail, head) = match self.random.u8(..6) {
            0 => (self.end_of_run(source), self.start_of_run(target)),
            1 => (self.end_of_run(target), self.start_of_run(source)),
            _ => (source + 1, target),
        };
        // Joining those takes a third cut, best where nothing falls through, or where something then does.
        let third = match self.random.u8(..10) {
            0 => head + 1,
            1 => tail - 1,
            2 | 3 => self.end_of_run(head),
            4 | 5 => self.start_of_run(tail - 1),
            6 => self.end_of_run(self.end_of_run(head)),
            7 => self.start_of_run(self.start_of_run(tail - 1).checked_sub(1)?),
            8 => {
                let sources = &self.sources[*self.order.get(tail)?];
                self.positions[*sources.get(self.random.u32(..sources.len().max(1) as u32) as usize)?] + 1
            }
            _ => {
                let sides = &self.prices[self.order[head.checked_sub(1)?]].sides;
                self.positions[sides.get(usize::from(self.random.bool())).or(sides.first())?.to]
            }
        };
        Some(match (tail < head, third < tail) {
            (true, true) => Exchange { start: third, middle: tail, end: head },
            (true, false) => Exchange { start: tail, middle: head, end: third },
            (false, _) => Exchange { start: head, middle: third, end: tail },
        })
    }

    /// A move that takes cooler blocks from between the ends of a far edge, and what that step on the way is worth.
    fn eviction(&mut self, from: Label, side: usize, excess: i32) -> Option<(Exchange, Cost)> {
        let edge = &self.prices[from].sides[side];
        let ends = [self.positions[from], self.positions[edge.to]];
        let (low, high) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let between = (low + 1 < high).then(|| self.random.u32(low as u32 + 1..high as u32) as usize)?;
        let weight = |at: usize| self.code.blocks[self.order[at]].weight.0;
        let is_cool = |&at: &usize| weight(at) <= 2.0 * weight(between);
        let (start, end) = match self.random.bool() {
            true => (self.start_of_run(between).max(low + 1), self.end_of_run(between).min(high)),
            false => (
                (low + 1..=between).rev().take(LONGEST_RUN).take_while(is_cool).last()?,
                (between..high).take(LONGEST_RUN).take_while(is_cool).last()? + 1,
            ),
        };
        let credit = edge.penalty() / 2 * Cost::from(excess.min(self.offsets[end] - self.offsets[start]))
            / Cost::from(excess);
        let exchange = match self.random.bool() {
            true => Exchange { start, middle: end, end: self.end_of_run(high) },
            false => Exchange { start: self.start_of_run(low), middle: start, end },
        };
        Some((exchange, credit))
    }

    /// Most moves are turned down by a look at the blocks before the cuts, and at the `focus`.
    fn loses_less_than(&mut self, allowance: Cost, exchange: Exchange, focus: Label) -> bool {
        let Exchange { start, middle, end } = exchange;
        self.moves += 1;
        let mut loss = self.loss_at(focus, exchange);
        for cut in [start, middle, end] {
            loss += self.loss_at(self.order[cut - 1], exchange);
        }
        if loss >= allowance {
            return false;
        }
        for stretch in [start..middle, middle..end] {
            let (first, last) = (self.offsets[stretch.start], self.offsets[stretch.end]);
            let inner_start =
                stretch.start + self.offsets[stretch.clone()].partition_point(|&at| at <= first + REACH);
            let inner_end =
                stretch.start + self.offsets[stretch.clone()].partition_point(|&at| at < last - REACH);
            for position in
                (stretch.start..inner_start).chain(inner_end.saturating_sub(1).max(inner_start)..stretch.end)
            {
                let label = self.order[position];
                loss += self.loss_at(label, exchange);
                for number in 0..self.sources[label].len().min(MOST_SOURCES) {
                    loss += self.loss_at(self.sources[label][number], exchange);
                }
            }
        }
        loss < allowance
    }

    /// Zero if the block has been priced for this move.
    fn loss_at(&mut self, label: Label, exchange: Exchange) -> Cost {
        if std::mem::replace(&mut self.priced_for[label], self.moves) == self.moves {
            return 0;
        }
        self.leaving(label, exchange).cost - self.leaving(label, Exchange::default()).cost
    }

    fn apply(&mut self, Exchange { start, middle, end }: Exchange) {
        let (first, second) =
            (self.offsets[middle] - self.offsets[start], self.offsets[end] - self.offsets[middle]);
        self.offsets[start..middle].iter_mut().for_each(|offset| *offset += second);
        self.offsets[middle..end].iter_mut().for_each(|offset| *offset -= first);
        self.offsets[start..end].rotate_left(middle - start);
        self.order[start..end].rotate_left(middle - start);
        (start..end).for_each(|position| self.positions[self.order[position]] = position);
    }
}
