//! Colours the scalars with slots, so that those that interfere differ. Low slots get the best
//! addresses, so greedy colouring is tried in several orders and the cheapest result is kept.

use index_vec::IndexVec;

use super::{Planner, Usage};
use crate::mir::{Address, Var, VarSet, Width, members};

/// Each order goes by a variable's usage over its weighted degree, raised to one of these powers.
const DEGREE_EXPONENTS: [f64; 4] = [0.0, 0.3, 0.6, 1.0];

#[derive(Default)]
struct Slot {
    members: Vec<Var>,
    /// What interferes with some member.
    excluded: VarSet,
    is_exclusive: bool,
    usage: f64,
}

pub struct Colouring {
    slots: Vec<Slot>,
}

impl Colouring {
    /// A `tight` colouring has as few slots as it can find.
    pub fn new(planner: &Planner, usage: &Usage, tight: bool) -> Self {
        let Planner { program, graph, backend, .. } = *planner;
        let scalars: Vec<Var> =
            program.vars.indices().filter(|&var| program.vars[var].array().is_none()).collect();
        let weighted_degree: Usage = program
            .vars
            .indices()
            .map(|var| 1.0 + members(graph.neighbours(var)).map(|other| usage[other]).sum::<f64>())
            .collect();
        let degree = |var: Var| members(graph.neighbours(var)).filter(|&other| usage[other] > 0.0).count();
        let cells = backend.facts().cells;
        let price = |colouring: &Colouring| {
            let bytes = |slot: usize| cells.get(slot).map_or(backend.facts().beyond_cells, |cell| cell.1);
            let cost: f64 = colouring.slots.iter().enumerate().map(|(n, slot)| slot.usage * bytes(n)).sum();
            if tight { (colouring.needed(), cost) } else { (0, cost) }
        };
        let mut tries = Vec::new();
        for exponent in DEGREE_EXPONENTS {
            let mut order = scalars.clone();
            let merit: Usage = usage
                .iter()
                .zip(&weighted_degree)
                .map(|(usage, &degree)| usage / libm::pow(degree, exponent))
                .collect();
            order.sort_by(|&one, &other| merit[other].total_cmp(&merit[one]));
            tries.push(Colouring::greedy(planner, usage, &order, cells));
            // Few slots come of colouring the variables with most neighbours first.
            for favoured in
                [order.len() / 8, 8, 0].into_iter().filter(|&favoured| tight && favoured <= scalars.len())
            {
                order[favoured..]
                    .sort_by_cached_key(|&var| (usage[var] == 0.0, std::cmp::Reverse(degree(var))));
                tries.push(Colouring::greedy(planner, usage, &order, cells));
            }
        }
        let cheapest = tries
            .into_iter()
            .min_by(|one, other| price(one).partial_cmp(&price(other)).expect("costs are numbers"));
        cheapest.expect("there are orders to try")
    }

    fn greedy(planner: &Planner, usage: &Usage, order: &[Var], cells: &[(Address, f64)]) -> Self {
        let Planner { program, partners, backend, .. } = *planner;
        let mut colouring = Colouring { slots: Vec::new() };
        let mut done = program.var_set();
        for &var in order {
            if let Some(pin) = program.vars[var].pin {
                let slot = cells.iter().position(|cell| cell.0 == pin).expect("a pinned cell is a slot");
                colouring.put(planner, usage, var, slot);
                done.insert(var.index());
            }
        }
        let side_by_side = !backend.facts().pairs.is_empty();
        for &var in order {
            let low = partners.low_of(var).filter(|_| side_by_side).unwrap_or(var);
            let is_word = program.vars[var].width == Width::Word;
            let word: Vec<Var> =
                [Some(low), partners.high_of(low).filter(|_| side_by_side), is_word.then_some(var)]
                    .into_iter()
                    .flatten()
                    .collect();
            if done.contains(var.index()) {
                continue;
            }
            let fits = |first: &usize| {
                word.iter().zip(*first..).all(|(&var, slot)| colouring.admits(planner, var, slot))
            };
            // A copy may share bytes with its source, so two words must overlap wholly or not at all.
            let first = (0..).step_by(1 + usize::from(is_word)).find(fits).expect("new slots admit anything");
            for (&var, slot) in word.iter().zip(first..) {
                colouring.put(planner, usage, var, slot);
                done.insert(var.index());
            }
        }
        if !side_by_side && backend.facts().widest == Width::Byte {
            colouring.sort_free_slots(planner);
        }
        colouring
    }

    fn admits(&self, planner: &Planner, var: Var, slot: usize) -> bool {
        let alone = planner.program.vars[var].exclusive;
        self.slots.get(slot).is_none_or(|slot| {
            if alone {
                slot.members.is_empty()
            } else {
                !slot.is_exclusive && !slot.excluded.contains(var.index())
            }
        })
    }

    fn put(&mut self, planner: &Planner, usage: &Usage, var: Var, slot: usize) {
        while self.slots.len() <= slot {
            self.slots.push(Slot::default());
        }
        let slot = &mut self.slots[slot];
        slot.members.push(var);
        slot.usage += usage[var];
        slot.excluded.union_with(planner.graph.neighbours(var));
        slot.is_exclusive |= planner.program.vars[var].exclusive;
    }

    /// Reorders the slots that hold no pinned variable, most used first.
    fn sort_free_slots(&mut self, planner: &Planner) {
        let is_free = |slot: &Slot| slot.members.iter().all(|&var| planner.program.vars[var].pin.is_none());
        let free: Vec<usize> = (0..self.slots.len()).filter(|&n| is_free(&self.slots[n])).collect();
        for (rank, &position) in free.iter().enumerate() {
            let busiest = free[rank..]
                .iter()
                .rev()
                .max_by(|&&one, &&other| self.slots[one].usage.total_cmp(&self.slots[other].usage));
            self.slots.swap(position, *busiest.unwrap_or(&position));
        }
    }

    pub fn count(&self) -> u32 {
        self.slots.len() as u32
    }

    /// The slots up to the last that is used.
    pub fn needed(&self) -> u32 {
        self.slots.iter().rposition(|slot| slot.usage > 0.0).map_or(0, |last| last as u32 + 1)
    }

    /// A word gets the address of its first slot.
    pub fn assign(&self, addresses: &[Address], homes: &mut IndexVec<Var, Address>) {
        for (slot, &address) in self.slots.iter().zip(addresses).rev() {
            slot.members.iter().for_each(|&var| homes[var] = address);
        }
    }
}
