//! Spends bytes on speed. Calls and loops offer changes, each with the time that it would save and the bytes
//! that it would take, and those that pay are taken, the best first.

mod calls;

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::CallGraph;
use ply8_ir::{BlockId, Costs, FunctionId, Program};
use rustc_hash::FxHashSet;

use self::calls::{Inliner, Inlining};
use crate::edit;
use crate::local::{Knowledge, LoopChange, LoopOffer, loop_offers};

enum Change {
    Inline(Inlining),
    Loop(LoopChange),
}

struct Offer {
    function: FunctionId,
    change: Change,
    /// The blocks that it changes or copies.
    extent: Vec<BlockId>,
    /// What the time that it saves is worth, in bytes.
    worth: f64,
    bytes: u32,
}

/// What has been taken in a block.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    None,
    Calls,
    Loop,
}

/// An offer that has been taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Purchase {
    pub bytes: u32,
    /// What its time is worth, for each of those bytes.
    pub rate: f64,
}

impl Offer {
    fn rate(&self) -> f64 {
        self.worth / f64::from(self.bytes.max(1))
    }
}

/// Takes the best offers that keep the program within `limit` bytes, and adds them to `purchases`.
pub fn grow(
    program: &mut Program,
    knowledge: &Knowledge,
    costs: &Costs,
    limit: u32,
    purchases: &mut Vec<Purchase>,
) -> bool {
    program.functions.iter_mut().for_each(|function| _ = edit::sort_blocks(function));
    let mut taken =
        choose(program, offers(program, knowledge, costs), limit.saturating_sub(costs.of_program(program)));

    // Blocks keep their numbers throughout. Inlining a later call leaves the earlier ones of its block in place.
    taken.sort_by_key(|offer| match &offer.change {
        Change::Loop(_) => (0, 0),
        Change::Inline(inlining) => (1, usize::MAX - inlining.index),
    });
    purchases.extend(taken.iter().map(|offer| Purchase { bytes: offer.bytes, rate: offer.rate() }));
    let before = program.functions.clone();
    let mut changed = false;
    for Offer { function, change, .. } in taken {
        changed |= match change {
            Change::Inline(inlining) => inlining.apply(program, function, &before),
            Change::Loop(change) => change.apply(program, function, knowledge),
        };
    }
    changed
}

fn offers(program: &Program, knowledge: &Knowledge, costs: &Costs) -> Vec<Offer> {
    let graph = CallGraph::new(program);
    let context = |id| knowledge.context(id, &program.objects);
    let worths = program.functions.iter_enumerated().map(|(id, each)| context(id).worth(each)).collect();
    let mut inliner = Inliner::new(program, &graph, costs, &worths);
    let mut offers = Vec::new();
    for (function, code) in program.functions.iter_enumerated() {
        offers.extend(inliner.offers(function));
        for LoopOffer { change, extent, time, bytes } in
            loop_offers(code, &context(function), &worths[function])
        {
            let worth = worths[function].bytes(time);
            offers.push(Offer { function, change: Change::Loop(change), extent, worth, bytes });
        }
    }
    offers
}

/// A change to a loop would spoil the places and sizes of others in it, so those wait for the next round.
fn choose(program: &Program, mut offers: Vec<Offer>, mut room: u32) -> Vec<Offer> {
    offers.retain(|offer| offer.rate() > 1.0 && offer.bytes <= room);
    // A loop is better known once it has its callers' constants and its callees' code.
    let callee = |offer: &Offer| {
        if let Change::Inline(inlining) = &offer.change { Some(inlining.callee) } else { None }
    };
    let inlined: FxHashSet<FunctionId> = offers.iter().filter_map(callee).collect();
    offers.retain(|offer| callee(offer).is_some() || !inlined.contains(&offer.function));
    offers.sort_by(|a, b| callee(b).is_some().cmp(&callee(a).is_some()).then(b.rate().total_cmp(&a.rate())));
    let mut claims: IndexVec<FunctionId, IndexVec<BlockId, Claim>> =
        program.functions.iter().map(|function| index_vec![Claim::None; function.blocks.len()]).collect();
    offers.retain(|offer| {
        let claims = &mut claims[offer.function];
        let claim = if let Change::Inline(_) = offer.change { Claim::Calls } else { Claim::Loop };
        let is_free =
            |&block: &BlockId| claims[block] == Claim::None || [claim, claims[block]] == [Claim::Calls; 2];
        let is_taken = offer.bytes <= room && offer.extent.iter().all(is_free);
        if is_taken {
            room -= offer.bytes;
            offer.extent.iter().for_each(|&block| claims[block] = claim);
        }
        is_taken
    });
    offers
}
