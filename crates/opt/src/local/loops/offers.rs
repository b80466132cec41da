//! The ways in which a loop can be made faster for more bytes.

use ply8_ir::analysis::{Loop, LoopId, ValueFacts};
use ply8_ir::{BlockId, Function, FunctionId, Program};

use super::specialise::Specialisation;
use super::{Nest, hoist, specialise, unroll, unswitch};
use crate::edit;
use crate::heat::{Worth, cost_of_block};
use crate::local::params::drop_needless_params;
use crate::local::{Context, Knowledge};

/// A loop with more blocks is left alone, so that nested loops are not looked at again and again.
const MOST_BLOCKS: usize = 400;
/// Each change takes time for the whole function, so a round has only the hottest loops' offers.
const MOST_LOOPS: usize = 24;

pub struct LoopOffer {
    pub change: LoopChange,
    pub extent: Vec<BlockId>,
    /// What it saves in each call of the function.
    pub time: f64,
    pub bytes: u32,
}

pub struct LoopChange {
    header: BlockId,
    kind: Kind,
}

pub(super) enum Kind {
    /// The paths from these blocks on are first taken out of the loop.
    Hoist {
        rare: Vec<BlockId>,
    },
    /// On the test that ends this block.
    Unswitch {
        block: BlockId,
    },
    Specialise(Specialisation),
    Unroll {
        factor: u32,
    },
}

/// One loop, and what is known of its function.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub function: &'a Function,
    pub context: &'a Context<'a>,
    pub nest: &'a Nest,
    pub facts: &'a ValueFacts<'a>,
    pub worth: &'a Worth,
    pub id: LoopId,
}

impl<'a> View<'a> {
    pub fn shape(&self) -> &'a Loop {
        &self.nest.loops.loops[self.id]
    }

    /// How often the loop is entered in each call.
    pub fn entry_frequency(&self) -> f64 {
        let entries = self.nest.entries(self.function, self.id).into_iter();
        entries.map(|(from, edge)| self.worth.edge_frequency(from, edge)).sum()
    }

    pub fn bytes(&self, block: BlockId) -> u32 {
        cost_of_block(self.context.costs, self.function, &self.function.blocks[block])
    }

    pub fn offer(&self, kind: Kind, time: f64, bytes: u32) -> LoopOffer {
        let Loop { header, blocks, .. } = self.shape();
        LoopOffer { change: LoopChange { header: *header, kind }, extent: blocks.clone(), time, bytes }
    }
}

pub fn loop_offers(function: &Function, context: &Context, worth: &Worth) -> Vec<LoopOffer> {
    let nest = &Nest::new(function);
    let heat = |&id: &LoopId| worth.bytes(worth.frequency(nest.loops.loops[id].header));
    let mut ids: Vec<LoopId> = nest.loops.loops.indices().collect();
    ids.retain(|id| nest.loops.loops[*id].blocks.len() <= MOST_BLOCKS && heat(id) > 0.25);
    ids.sort_by(|one, other| heat(other).total_cmp(&heat(one)));
    if ids.is_empty() {
        return Vec::new();
    }
    let facts = &context.facts(function, &nest.cfg);
    let mut offers = Vec::new();
    for id in ids.into_iter().take(MOST_LOOPS) {
        let view = View { function, context, nest, facts, worth, id };
        offers.extend(hoist::offers(view));
        offers.extend(unswitch::offers(view));
        // Unrolling in part is only a step to unrolling in full.
        let full = specialise::offers(view);
        let pays = |offer: &LoopOffer| worth.bytes(offer.time) > offer.bytes.into();
        offers.extend(unroll::offer(view).filter(|_| !full.iter().any(pays)));
        offers.extend(full);
    }
    offers
}

impl LoopChange {
    /// Other loops may have been changed since the offer was made. Blocks keep their numbers.
    pub fn apply(self, program: &mut Program, id: FunctionId, knowledge: &Knowledge) -> bool {
        let Program { functions, objects, .. } = program;
        let function = &mut functions[id];
        if let Kind::Hoist { rare } = &self.kind
            && !rare.is_empty()
        {
            hoist::take_out(function, self.header, rare);
            tidy(function);
        }
        let (context, nest) = (&knowledge.context(id, objects), &Nest::new(function));
        let Some(id) = nest.headed_by(self.header) else { return false };
        let (facts, worth) = (&context.facts(function, &nest.cfg), &context.worth(function));
        let view = View { function, context, nest, facts, worth, id };
        let changed = match self.kind {
            Kind::Hoist { .. } => {
                hoist::Plan::new(view, &view.shape().blocks).apply(function, objects, nest, id)
            }
            Kind::Unswitch { block } => {
                unswitch::Plan::new(view, block).is_some_and(|plan| plan.apply(function, objects, nest, id))
            }
            Kind::Specialise(plan) => plan.apply(function, nest, id),
            Kind::Unroll { factor } => unroll::unroll(function, nest, id, factor),
        };
        tidy(function);
        changed
    }
}

/// Needless parameters would hide from the next change what is invariant.
fn tidy(function: &mut Function) {
    edit::empty_unreachable(function);
    drop_needless_params(function);
}
