//! Register allocation across blocks: a search for good contracts, priced by the real selector.
//!
//! It starts with every variable at home at every border, and keeps each change that makes the
//! function cheaper. Two kinds of change take turns. A *promotion* keeps a variable in one register
//! throughout a region. An *adoption* makes a border expect what the ways into it have anyway.

use std::collections::BTreeSet;
use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::callers::Callers;
use super::regions::{Region, busiest_page, regions};
use super::registers::{Reg, Regs};
use super::solver::{Solved, Solver};
use super::state::{Entry, State};
use crate::backend::Role;
use crate::mir::{BlockId, ENTRY, Var, members};
use crate::weights::Cost;

/// How many contracts may be tried for each border, in each pass.
const CONTRACTS_IN_A_PASS: u64 = 10;

/// Up to so many blocks, a page is tried for the whole function too: it may be an unrolled loop.
const SMALL_FUNCTION: usize = 150;
/// No CPU has registers for more.
const MOST_ARGUMENTS: usize = 7;

pub type Trees = IndexVec<BlockId, Option<Rc<Solved>>>;

pub struct Tuner<'s, 'a> {
    solver: &'s mut Solver<'a>,
    /// Known once the search has begun.
    callers: Option<&'s Callers>,
    /// Hottest first.
    joins: Vec<BlockId>,
    /// Each join's place in `joins`.
    rank: IndexVec<BlockId, usize>,
    /// For the header of each loop, the open borders in the loop.
    in_loop: FxHashMap<BlockId, Vec<BlockId>>,
    /// The borders whose contracts may change.
    open: Vec<BlockId>,
    pub trees: Trees,
    versions: IndexVec<BlockId, (u32, u32)>,
    /// Counts the changes that have been kept, from 1.
    clock: u32,
    /// When each tree last changed.
    changed_at: IndexVec<BlockId, u32>,
    /// The search stops when the solver has run this many patterns.
    budget: u64,
    /// It also stops after so many more contracts have been tried. One that fails at once runs few
    /// patterns, but a long region takes time all the same.
    contracts_left: u64,
}

impl<'s, 'a> Tuner<'s, 'a> {
    pub fn new(solver: &'s mut Solver<'a>) -> Self {
        let mut joins: Vec<BlockId> = solver.joins().collect();
        let mut open: Vec<BlockId> =
            joins.iter().copied().filter(|&join| join != ENTRY || solver.owns_convention()).collect();
        open.extend((solver.owns_convention() && solver.function.returns()).then(|| solver.exit()));
        joins.sort_by(|&one, &other| solver.flow.frequency[other].total_cmp(&solver.flow.frequency[one]));
        let count = solver.function.blocks.len();
        let mut rank = index_vec![0; count];
        joins.iter().enumerate().for_each(|(number, &join)| rank[join] = number);
        let open_in =
            |body: &[BlockId]| body.iter().copied().filter(|&block| solver.outlook.is_join[block]).collect();
        let in_loop = solver.flow.loops.iter().map(|body| (body[0], open_in(body))).collect();
        let mut tuner = Tuner {
            solver,
            callers: None,
            joins,
            rank,
            in_loop,
            open,
            trees: index_vec![None; count],
            versions: index_vec![(0, 0); count],
            clock: 1,
            changed_at: index_vec![1; count + 1],
            budget: 0,
            contracts_left: 0,
        };
        tuner.solve_again();
        tuner
    }

    /// Solves every tree, and keeps the old code where that is cheaper.
    pub fn solve_again(&mut self) {
        self.solver.renumber();
        for &join in &self.joins {
            if self.trees[join].is_some() && !self.solver.matters(join) {
                continue;
            }
            let both = [self.solver.solve_tree(join), self.trees[join].take()];
            self.trees[join] = both.into_iter().flatten().min_by_key(|tree| tree.cost);
            self.versions[join] = self.solver.version(join);
        }
    }

    pub fn solver(&mut self) -> &mut Solver<'a> {
        self.solver
    }

    /// Searches until nothing helps, or until it has done `passes` times the work of the first solution.
    pub fn improve(&mut self, callers: &'s Callers, passes: u64) {
        self.callers = Some(callers);
        self.contracts_left = self.open.len() as u64 * passes * CONTRACTS_IN_A_PASS;
        self.budget = self.solver.runs() * passes;
        let regions = regions(self.solver, &self.open);
        let (flow, mut open) = (self.solver.flow, self.open.clone());
        open.retain(|&border| self.solver.matters(border));
        // The search may stop before it has been everywhere.
        open.sort_by_key(|&border| self.rank.get(border).copied());
        let open_ends = [ENTRY, self.solver.exit()];
        let [mut pages_at, mut promoted_at, mut adopted_at] =
            [flow.loops.len(), regions.len(), open.len()].map(|count| vec![0; count]);
        let (mut whole_at, mut convention_at) = (0, 0);
        loop {
            for (body, tried_at) in flow.loops.iter().zip(&mut pages_at).rev() {
                if self.solver.matters(body[0]) && self.is_due(&self.in_loop[&body[0]], tried_at) {
                    self.keep_page(body, &self.in_loop[&body[0]].clone());
                }
            }
            if flow.order.len() <= SMALL_FUNCTION && self.is_due(&open, &mut whole_at) {
                self.keep_page(&flow.order, &open);
            }
            let before = self.clock;
            for (region, tried_at) in regions.iter().zip(&mut promoted_at) {
                if self.is_due(&region.borders, tried_at) {
                    self.promote(region);
                    self.promote_to_pointer(region);
                }
            }
            if self.solver.owns_convention() && self.is_due(&open_ends, &mut convention_at) {
                self.improve_convention(callers);
            }
            for (border, tried_at) in open.iter().zip(&mut adopted_at) {
                if self.is_due(
                    self.in_loop.get(border).map_or(std::slice::from_ref(border), Vec::as_slice),
                    tried_at,
                ) {
                    self.adopt(*border);
                }
            }
            if self.clock == before || self.is_spent() {
                break;
            }
        }
        (self.budget, self.contracts_left) = (u64::MAX, u64::MAX);
        for border in self.open.clone() {
            self.adopt_common(border);
        }
    }

    /// Whether a change at these borders might come out otherwise than when it was last tried.
    fn is_due(&self, borders: &[BlockId], tried_at: &mut u32) -> bool {
        let (outlook, last) = (&self.solver.outlook, std::mem::replace(tried_at, self.clock));
        let trees = |&border: &BlockId| {
            outlook.sources[border].iter().map(|&block| outlook.root[block]).chain([border])
        };
        !self.is_spent() && borders.iter().flat_map(trees).any(|join| self.changed_at[join] > last)
    }

    fn is_spent(&self) -> bool {
        self.solver.runs() > self.budget || self.contracts_left == 0
    }

    /// Changes the contracts of `borders`, and keeps the change if the function gets cheaper.
    fn attempt(&mut self, borders: &[BlockId], change: impl Fn(&mut State) -> Option<()>) {
        if self.is_spent() {
            return;
        }
        self.contracts_left = self.contracts_left.saturating_sub(borders.len() as u64);
        let Some(changes) = self.changes(borders, change) else { return };
        let callers = self.callers.expect("the search has begun");
        let price = |solver: &Solver| callers.price(solver.contract(ENTRY), solver.contract(solver.exit()));
        let mut gain = price(self.solver);
        changes.iter().for_each(|&(border, _, new)| self.solver.set_contract(border, new));
        let mut touched = self.solver.renumber();
        gain -= price(self.solver);
        touched.retain(|&join| self.solver.version(join) != self.versions[join]);
        touched.sort_unstable_by_key(|&join| self.rank[join]);
        touched.dedup();
        let cost = |tree: &Option<Rc<Solved>>| tree.as_ref().map_or(Cost::MAX >> 16, |tree| tree.cost);
        let mut unsolved: Cost = touched.iter().map(|&join| cost(&self.trees[join])).sum();
        let mut solved = Vec::new();
        for &join in &touched {
            // The cooler trees that are left will hardly make up for a big loss.
            if gain + unsolved / 3 < 0 && !solved.is_empty() {
                break;
            }
            let tree = self.solver.solve_tree(join);
            gain += cost(&self.trees[join]) - cost(&tree);
            unsolved -= cost(&self.trees[join]);
            solved.push(tree);
        }
        if solved.len() < touched.len() || gain <= 0 {
            changes.iter().for_each(|&(border, old, _)| self.solver.set_contract(border, old));
            return;
        }
        self.clock += 1;
        for (join, tree) in touched.into_iter().zip(solved) {
            self.changed_at[join] = self.clock;
            (self.trees[join], self.versions[join]) = (tree, self.solver.version(join));
        }
    }

    /// The old and new contracts, if there is a difference and the new ones are lawful.
    fn changes(
        &self,
        borders: &[BlockId],
        change: impl Fn(&mut State) -> Option<()>,
    ) -> Option<Vec<(BlockId, State, State)>> {
        let mut changes = Vec::new();
        for &border in borders {
            let (old, live) = (*self.solver.contract(border), self.solver.live_at(border));
            let mut new = old;
            change(&mut new)?;
            new.retain(|var| live.contains(var.index()));
            if self.may_be_far(border) {
                let jump = self.solver.context.backend.facts().jump.far;
                let lost = jump.map_or(Regs::NONE, |far| {
                    self.solver.context.backend.facts().tracked.overlapping(far.writes)
                });
                (lost & Regs::UNITS).iter().for_each(|reg| evict(&mut new, reg));
            }
            if border == ENTRY || border == self.solver.exit() {
                // Calls hand over values in registers, a result in the flags too, and nothing else.
                let lost = if border == ENTRY {
                    self.solver.context.backend.facts().call.clobbers
                } else {
                    Regs::NONE
                };
                let values = new;
                new = State::default();
                for entry in values.entries() {
                    if let Some(reg) = entry
                        .without(lost)
                        .registers()
                        .next()
                        .filter(|&reg| new.occupants(reg).next().is_none())
                    {
                        let signs = if border == ENTRY { Regs::NONE } else { entry.places() & Regs::SIGNS };
                        new.put(entry.with_places(signs | reg))?;
                    }
                }
            }
            changes.extend(
                (new != old && new.entries().len() + 5 <= State::CAPACITY).then_some((border, old, new)),
            );
        }
        (!changes.is_empty()).then_some(changes)
    }

    /// Whether some way into the border is likely to need a long jump, which may destroy a register.
    fn may_be_far(&self, border: BlockId) -> bool {
        let sources = &self.solver.outlook.sources[border];

        border != self.solver.exit()
            && sources.len() > 2
            && self.trees.len() > SMALL_FUNCTION
            && self.solver.context.weights.is_counted
    }

    /// Tries registers for arguments that the function may only store, and the flags for results.
    fn improve_convention(&mut self, callers: &Callers) {
        let context = self.solver.context;
        for var in callers.arguments().into_iter().take(MOST_ARGUMENTS) {
            if let Some(high) = context.partners.high_of(var) {
                for pair in context.backend.facts().pairs {
                    self.attempt(&[ENTRY], |contract| {
                        keep(contract, var, pair.low(), true)
                            .and_then(|()| keep(contract, high, pair.high(), true))
                    });
                }
            }
            let role =
                Role { width: context.program.vars[var].width, brief: true, far: true, ..Role::default() };
            for &reg in context.backend.allocatable_registers(role).iter().copied().flatten() {
                self.attempt(&[ENTRY], |contract| keep(contract, var, reg, true));
            }
        }
        let exit = self.solver.exit();
        for var in members(self.solver.live_at(exit)).filter(|&var| callers.test(var)) {
            let accumulator = context.backend.facts().registers[0].resized(context.program.vars[var].width);
            self.attempt(&[exit], |contract| {
                evict(contract, accumulator);
                contract.clobber(Regs::SIGNS);
                contract.put(Entry::new(var, accumulator.width(), Regs::SIGNS | accumulator, true))
            });
        }
    }

    fn promote(&mut self, region: &Region) {
        let backend = self.solver.context.backend;
        let options: Vec<Vec<Reg>> = if region.vars.len() == 2 {
            backend.facts().pairs.iter().map(|pair| pair.halves().to_vec()).collect()
        } else {
            backend
                .allocatable_registers(region.role)
                .iter()
                .filter_map(|alike| self.least_contended(region, alike))
                .map(|reg| vec![reg])
                .collect()
        };
        for regs in options.iter().filter(|regs| regs.iter().all(|&reg| region.may_pay_in(reg))) {
            for stale in [true, false].into_iter().filter(|&stale| stale || !region.written) {
                self.attempt(&region.borders, |contract| {
                    region.vars.iter().zip(regs).try_for_each(|(&var, &reg)| keep(contract, var, reg, stale))
                });
            }
        }
    }

    /// Tries keeping an index beside its page, which makes the pair a pointer.
    fn promote_to_pointer(&mut self, region: &Region) {
        let (&[index], Some((_, page))) = (&region.vars[..], region.page) else { return };
        for pair in self.solver.context.backend.facts().pairs.iter().filter(|&&pair| region.may_pay_in(pair))
        {
            self.attempt(&region.borders, |contract| {
                keep_constant(contract, pair.high(), Some(page))?;
                keep(contract, index, pair.low(), true)
            });
        }
    }

    /// Tries keeping the page of the busiest array of some blocks in a register.
    fn keep_page(&mut self, body: &[BlockId], borders: &[BlockId]) {
        let Some(page) = busiest_page(self.solver, body) else { return };
        for &reg in self.solver.context.backend.facts().pages {
            self.attempt(borders, |contract| keep_constant(contract, reg, Some(page)));
        }
    }

    /// The register of `alike` that the fewest of the region's borders use for something else.
    fn least_contended(&self, region: &Region, alike: &[Reg]) -> Option<Reg> {
        let pressure = |reg: Reg| {
            let conflict = |border: &BlockId| {
                let contract = self.solver.contract(*border);
                let occupant = contract
                    .occupants(reg)
                    .next()
                    .map(|entry| if region.vars.contains(&entry.var()) { -1 } else { 4 });
                occupant.unwrap_or(i32::from(contract.constant(reg).is_some()))
            };
            region.borders.iter().map(conflict).sum::<i32>()
        };
        alike
            .iter()
            .copied()
            .filter(|&reg| region.may_pay_in(reg))
            .min_by_key(|&reg| (region.is_clobbered(reg), pressure(reg)))
    }

    /// The states in which the ways into the border arrive, hottest first, before and after they conform.
    fn arrivals(&self, border: BlockId) -> Vec<[State; 2]> {
        let mut arrivals = Vec::new();
        let outlook = &self.solver.outlook;
        let roots: BTreeSet<BlockId> =
            outlook.sources[border].iter().map(|&block| outlook.root[block]).collect();
        for tree in roots.into_iter().filter_map(|root| self.trees[root].as_ref()) {
            tree.each_border(&mut |to, natural, met, weight| {
                arrivals.extend((to == border).then_some((weight, [*natural, *met])))
            });
        }
        arrivals.sort_by(|one, other| other.0.0.total_cmp(&one.0.0));
        arrivals.into_iter().map(|arrival| arrival.1).collect()
    }

    /// Expects all that holds on every way in; nothing has to be done for that.
    fn adopt_common(&mut self, border: BlockId) {
        let Some(common) =
            self.arrivals(border).iter().map(|arrival| arrival[1]).reduce(|all, one| all.meet(&one))
        else {
            return;
        };
        self.attempt(&[border], |contract| {
            *contract = common.meet(&common);
            Some(())
        });
    }

    fn adopt(&mut self, border: BlockId) {
        self.adopt_common(border);
        let naturals: Vec<State> =
            self.arrivals(border).iter().map(|arrival| arrival[0].meet(&arrival[0])).collect();
        let around = self.in_loop.get(&border).filter(|borders| borders.len() > 1).cloned();
        let mut tried = State::default();
        for &whole in
            naturals.iter().copied().reduce(|all, one| all.meet(&one)).iter().chain(naturals.first())
        {
            self.attempt(&[border], |contract| {
                *contract = whole;
                Some(())
            });
        }
        for natural in naturals.iter().take(3) {
            for entry in natural.entries() {
                for reg in entry
                    .registers()
                    .filter(|&reg| !tried.occupants(reg).any(|seen| seen.var() == entry.var()))
                {
                    self.attempt(&[border], |contract| keep(contract, entry.var(), reg, entry.is_stale()));
                }
            }
            for reg in Regs::UNITS.iter().filter(|&reg| {
                natural.constant(reg).is_some() && natural.constant(reg) != tried.constant(reg)
            }) {
                for borders in around.iter().map(Vec::as_slice).chain([[border].as_slice()]) {
                    self.attempt(borders, |contract| keep_constant(contract, reg, natural.constant(reg)));
                }
            }
            tried = *natural;
        }
        self.relax(border);
    }

    /// Tries asking for less.
    fn relax(&mut self, border: BlockId) {
        let before = *self.solver.contract(border);
        for reg in Regs::UNITS
            .iter()
            .filter(|&reg| before.constant(reg).is_some() || before.occupants(reg).next().is_some())
        {
            self.attempt(&[border], |contract| keep_constant(contract, reg, None));
        }
        for entry in before.entries() {
            self.attempt(&[border], |contract| {
                let now = contract.entry(entry.var())?;
                contract.put(now.with_stale(!now.is_stale()))
            });
        }
    }
}

/// Makes the contract keep `var` in `reg`, and nothing else there.
fn keep(contract: &mut State, var: Var, reg: Reg, stale: bool) -> Option<()> {
    evict(contract, reg);
    contract.put(Entry::held_in(var, reg, stale))
}

fn keep_constant(contract: &mut State, reg: Reg, value: Option<u8>) -> Option<()> {
    evict(contract, reg);
    contract.set_constant(reg, value);
    Some(())
}

fn evict(contract: &mut State, reg: Reg) {
    contract.clobber(reg.into());
    contract.update(|entry| (!entry.regs().is_empty()).then_some(entry));
}
