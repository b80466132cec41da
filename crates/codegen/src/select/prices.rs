//! A guess at what a state will cost or save later, by which the beam ranks its ways.

use super::emitter::Site;
use super::state::{Entry, State};
use crate::weights::Cost;

/// What the parts of a state are likely to be worth at one site.
pub struct Prices {
    pub access: Cost,
    copy: Cost,
    /// A way that is this much behind the best will not catch up.
    pub margin: Cost,
    /// A store that is put off looks a little cheaper, as it may come to be needless.
    store: Cost,
    saved_load: Cost,
}

impl Prices {
    pub fn at(site: &Site) -> Self {
        let facts = site.facts;
        let (access, copy) =
            (site.weight.cost(facts.access.0, facts.access.1), site.weight.cost(facts.copy.0, facts.copy.1));
        Prices {
            access,
            copy,
            margin: access + copy,
            store: access * 15 / 16,
            saved_load: (access - copy / 2).max(copy) * 3 / 4,
        }
    }

    pub fn of(&self, state: &State, site: &Site) -> Cost {
        let entry_price = |entry: &Entry| {
            let var = entry.var().index();
            let arriving = site.arriving.contains(var);
            let goal = site.goal.entry(entry.var());
            let in_place = goal.is_some_and(|goal| goal.regs().meets(entry.regs()));
            let store = entry.is_stale() && arriving && !goal.is_some_and(Entry::is_stale);
            let saves_load =
                !entry.regs().is_empty() && (site.soon.contains(var) || arriving && goal.is_some());
            Cost::from(store) * self.store
                - Cost::from(saves_load) * self.saved_load
                - Cost::from(in_place) * if arriving { self.copy } else { self.copy / 2 }
        };
        let constant_price =
            |reg| if state.constant(reg) == site.goal.constant(reg) { self.copy } else { self.copy / 16 };
        let pointers = state
            .pointers
            .iter()
            .flatten()
            .filter(|pointer| pointer.index.is_some_and(|var| site.soon.contains(var.index())));
        state.entries().iter().map(entry_price).sum::<Cost>()
            - state.constant_regs().iter().map(constant_price).sum::<Cost>()
            - pointers.count() as Cost * (self.access + self.copy)
    }
}
