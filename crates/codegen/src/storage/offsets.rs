//! Offset assignment: what is used in succession goes where an address register gets from one to the next cheaply.
//!
//! The successions are counted in a draft of the code. A local search then exchanges homes of one kind and size, and
//! moves single scalars into homes that they can share.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};

use super::{DedicatedIndex, OVERFLOW, Plan, Planner};
use crate::code::{Code, Codes, Label, START};
use crate::mir::{Address, Memory, Var};
use crate::weights::Weight;

/// The search is quadratic, so it takes only the busiest homes of each kind.
const MOST_HOMES: usize = 64;
const MOST_SWEEPS: usize = 8;

/// A home, as an address register meets it.
#[derive(Clone, Copy)]
pub struct Reached {
    pub address: Address,
    /// Which element is reached is not known.
    pub is_array: bool,
}

/// For each address register, the variable that it reaches.
type Targets = [Option<Var>; 2];

pub fn assign(planner: &Planner, draft: &Codes, plan: &mut Plan) {
    let (homes, dedicated_index) = (&mut plan.homes, plan.dedicated_index);
    let mut search = Search { planner, homes, dedicated_index, edges: Vec::new(), edges_of: IndexVec::new() };
    search.count_successions(draft);
    for mut alike in search.exchangeable_homes() {
        for _ in 0..MOST_SWEEPS {
            if !(search.exchange_homes(&mut alike) | search.move_scalars(&mut alike)) {
                break;
            }
        }
    }
}

struct Search<'a> {
    planner: &'a Planner<'a>,
    homes: &'a mut IndexVec<Var, Address>,
    dedicated_index: Option<DedicatedIndex>,
    /// Two variables that are reached one after the other, and what a byte of code between them costs.
    edges: Vec<([Var; 2], f64)>,
    edges_of: IndexVec<Var, Vec<usize>>,
}

/// An address, and all the variables that begin there.
type Home = (Address, Vec<Var>);

impl Search<'_> {
    fn reached(&self, var: Var) -> Reached {
        Reached { address: self.homes[var], is_array: self.planner.program.vars[var].array().is_some() }
    }

    fn register(&self, var: Var) -> Option<usize> {
        let is_indexed = self.dedicated_index.is_some_and(|it| it.displacement(self.homes[var]).is_some());
        self.planner.backend.address_register(self.reached(var)).filter(|_| !is_indexed)
    }

    fn count_successions(&mut self, draft: &Codes) {
        let cycles = self.planner.backend.facts().cycles_per_byte as u8;
        let mut costs: BTreeMap<[Var; 2], f64> = BTreeMap::new();
        for code in draft.iter().filter(|code| !code.blocks.is_empty()) {
            self.each_succession(code, |pair, weight| {
                *costs.entry(pair).or_default() += weight.cost(1, cycles) as f64
            });
        }
        self.edges = costs.into_iter().filter(|([from, to], _)| from != to).collect();
        self.edges_of = index_vec![Vec::new(); self.homes.len()];
        for (number, (pair, _)) in self.edges.iter().enumerate() {
            pair.iter().for_each(|&var| self.edges_of[var].push(number));
        }
    }

    /// Each way into a block counts for the first accesses there, and one of them for those that follow.
    fn each_succession(&self, code: &Code, mut visit: impl FnMut([Var; 2], Weight)) {
        let mut is_seen: IndexVec<Label, bool> = index_vec![false; code.blocks.len()];
        let mut waiting = vec![(START, Targets::default(), code.blocks[START].weight)];
        while let Some((label, mut last, arriving)) = waiting.pop() {
            let (block, was_seen) = (&code.blocks[label], std::mem::replace(&mut is_seen[label], true));
            let weight = if was_seen { Weight(arriving.0.min(block.weight.0)) } else { block.weight };
            for line in &block.lines {
                if line.callee().is_some() {
                    last = Targets::default();
                } else if let Some((var, register)) =
                    line.about.and_then(|var| Some((var, self.register(var)?)))
                {
                    let before = std::mem::replace(&mut last[register], (!was_seen).then_some(var));
                    before.into_iter().for_each(|before| visit([before, var], weight));
                }
            }
            waiting.extend(block.exit.successors().filter(|_| !was_seen).map(|next| (next, last, weight)));
        }
    }

    /// Lists of homes that may change places: they have one address register, one size and, for arrays, one
    /// offset in their pages.
    fn exchangeable_homes(&self) -> Vec<Vec<Home>> {
        let vars = &self.planner.program.vars;
        let mut homes: BTreeMap<Address, Vec<Var>> = BTreeMap::new();
        for var in vars.indices().filter(|&var| vars[var].is_ram() && self.homes[var] < OVERFLOW) {
            homes.entry(self.homes[var]).or_default().push(var);
        }
        let is_fixed = |&var: &Var| {
            vars[var].pin.is_some()
                || vars[var]
                    .array()
                    .is_some_and(|array| array.align.is_some() || array.memory == Memory::Battery)
        };
        let mut kinds: BTreeMap<_, Vec<Home>> = BTreeMap::new();
        for (address, members) in homes.into_iter().filter(|(_, members)| !members.iter().any(is_fixed)) {
            let Some(register) = self.register(members[0]) else { continue };
            let size = members.iter().map(|&var| vars[var].size()).max();
            let offset = self.reached(members[0]).is_array.then_some(address % 256);
            kinds.entry((register, size, offset)).or_default().push((address, members));
        }
        let traffic =
            |home: &Home| self.edges_at(&home.1).iter().map(|&edge| self.edges[edge].1 as i64).sum::<i64>();
        for alike in kinds.values_mut() {
            alike.sort_by_cached_key(|home| std::cmp::Reverse(traffic(home)));
            alike.truncate(MOST_HOMES);
        }
        kinds.into_values().collect()
    }

    fn edges_at<'v>(&self, vars: impl IntoIterator<Item = &'v Var>) -> Vec<usize> {
        let mut edges: Vec<usize> = vars.into_iter().flat_map(|&var| &self.edges_of[var]).copied().collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    fn cost(&self, edges: &[usize]) -> f64 {
        let of_edge = |&edge: &usize| {
            let ([from, to], byte) = self.edges[edge];
            byte * self.planner.backend.readdressing_bytes(self.reached(from), self.reached(to))
        };
        edges.iter().map(of_edge).sum()
    }

    fn settle(&mut self, vars: &[Var], address: Address) {
        vars.iter().for_each(|&var| self.homes[var] = address);
    }

    fn exchange_homes(&mut self, alike: &mut [Home]) -> bool {
        let mut has_changed = false;
        for end in 1..alike.len() {
            let (earlier, [one, ..]) = alike.split_at_mut(end) else { continue };
            for other in earlier {
                let edges = self.edges_at(one.1.iter().chain(&other.1));
                let before = self.cost(&edges);
                self.settle(&one.1, other.0);
                self.settle(&other.1, one.0);
                if self.cost(&edges) < before {
                    std::mem::swap(&mut one.0, &mut other.0);
                    has_changed = true;
                }
                self.settle(&one.1, one.0);
                self.settle(&other.1, other.0);
            }
        }
        has_changed
    }

    fn move_scalars(&mut self, alike: &mut [Home]) -> bool {
        let Planner { program, graph, .. } = *self.planner;
        let may_share = |var: Var| program.vars[var].array().is_none() && !program.vars[var].exclusive;
        let mut has_changed = false;
        for from in 0..alike.len() {
            for var in alike[from].1.clone().into_iter().filter(|&var| may_share(var)) {
                let (mut best, mut least) = (from, self.cost(&self.edges_of[var]));
                for (to, (address, members)) in alike.iter().enumerate() {
                    self.homes[var] = *address;
                    let cost = self.cost(&self.edges_of[var]);
                    if cost < least
                        && members.iter().all(|&other| may_share(other) && !graph.between(var, other))
                    {
                        (best, least) = (to, cost);
                    }
                }
                self.homes[var] = alike[best].0;
                alike[from].1.retain(|&member| member != var);
                alike[best].1.push(var);
                has_changed |= best != from;
            }
        }
        has_changed
    }
}
