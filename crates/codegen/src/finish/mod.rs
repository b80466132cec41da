//! From selected blocks to bytes: frames, shared code, block order, branch forms and encoding.

mod accesses;
mod duplicate;
mod encode;
mod flow;
mod frames;
mod order;
mod outline;
mod relax;
mod spill;
mod tails;

use std::collections::BTreeMap;

use index_vec::IndexVec;
use ply8_ir::{FunctionId, Goal};

use crate::backend::{Backend, JumpSpill};
use crate::check;
use crate::code::{Code, Codes, Exit, Label, Line};
use crate::select::Context;
pub use accesses::home;
pub use encode::{SHARED, encode};
pub use frames::add_frames;
pub use relax::Item;

#[derive(Clone)]
pub struct Finished {
    /// Empty for the functions that are not emitted.
    pub functions: IndexVec<FunctionId, Vec<Item>>,
    /// For each jump table, by its number: its function, and the label of each entry.
    pub jump_tables: BTreeMap<u32, (FunctionId, Vec<Label>)>,
    /// The subroutines that outlining has made.
    pub shared: Vec<Item>,
    /// Those for the restart addresses, from the first that is free.
    pub restarts: Vec<Vec<Item>>,
}

/// `None` if the code needs a `spill` cell and has been given none.
pub fn finish(context: &Context, mut codes: Codes, goal: Goal, spill: Option<JumpSpill>) -> Option<Finished> {
    let (backend, thorough) = (context.backend, goal != Goal::None);
    for code in codes.iter_mut().filter(|code| !code.blocks.is_empty()) {
        flow::simplify(code);
        if thorough {
            tails::share(code, backend);
            flow::shorten(code, backend);
        }
    }
    assert_eq!(check::stack(context, &codes), Ok(()));
    let shared = if thorough { outline::outline(&mut codes, backend) } else { Vec::new() };
    assert_eq!(check::stack(context, &codes), Ok(()));
    // A restart takes as much stack as the call that it stands for, or as a call of shared code.
    let restarts =
        if thorough { outline::outline_at_restarts(&mut codes, backend, context.plan) } else { Vec::new() };
    let items = |lines: Vec<Line>| lines.into_iter().map(Item::Line).collect();
    let functions =
        codes.iter_mut().map(|code| lay_out(code, backend, thorough, spill)).collect::<Option<_>>()?;
    Some(Finished {
        functions,
        jump_tables: jump_tables(context, &codes),
        shared: items(shared),
        restarts: restarts.into_iter().map(items).collect(),
    })
}

fn jump_tables(context: &Context, codes: &Codes) -> BTreeMap<u32, (FunctionId, Vec<Label>)> {
    let lengths: BTreeMap<u32, u32> =
        context.program.vars.iter().filter_map(|array| Some((array.jump_table?.0, array.size()))).collect();
    let mut tables = BTreeMap::new();
    for (id, code) in codes.iter_enumerated() {
        for (label, block) in code.blocks.iter_enumerated().filter(|(_, block)| !block.is_within_table()) {
            if let Exit::Table { split, .. } = block.exit {
                let entries = (0..lengths[&split.table]).map(|entry| code.table_target(label, entry as u8));
                tables.insert(split.table, (id, entries.collect()));
            }
        }
    }
    tables
}

/// The best order may need too many branch islands. Then one with short edges is tried, and at last
/// long jumps with spills, which need none.
fn lay_out(
    code: &mut Code,
    backend: &dyn Backend,
    thorough: bool,
    spill: Option<JumpSpill>,
) -> Option<Vec<Item>> {
    if code.blocks.is_empty() {
        return Some(Vec::new());
    }
    let best =
        if thorough { duplicate::duplicate_and_order(code, backend) } else { order::first(code, backend) };
    relax::lay_out(code, &best, backend).or_else(|| {
        let local = order::local(code);
        relax::lay_out(code, &local, backend).or_else(|| {
            let spilled = spill::spill_long_edges(code, &local, backend, spill?);
            relax::lay_out(code, &spilled, backend)
        })
    })
}
