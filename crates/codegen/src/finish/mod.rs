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

use index_vec::IndexVec;
use ply8_ir::{FunctionId, Goal};

use crate::backend::{Backend, JumpSpill};
use crate::check;
use crate::code::{Code, Codes};
use crate::select::Context;
pub use accesses::home;
pub use encode::encode;
pub use frames::add_frames;
pub use relax::Item;

#[derive(Clone)]
pub struct Finished {
    /// Empty for the functions that are not emitted.
    pub functions: IndexVec<FunctionId, Vec<Item>>,
    /// The subroutines that outlining has made.
    pub shared: Vec<Item>,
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
    let functions = codes.into_iter().map(|code| lay_out(code, backend, thorough, spill));
    Some(Finished {
        functions: functions.collect::<Option<_>>()?,
        shared: shared.into_iter().map(Item::Line).collect(),
    })
}

/// The best order may need too many branch islands. Then one with short edges is tried, and at last
/// long jumps with spills, which need none.
fn lay_out(
    mut code: Code,
    backend: &dyn Backend,
    thorough: bool,
    spill: Option<JumpSpill>,
) -> Option<Vec<Item>> {
    if code.blocks.is_empty() {
        return Some(Vec::new());
    }
    let best = if thorough {
        duplicate::duplicate_and_order(&mut code, backend)
    } else {
        order::first(&code, backend)
    };
    relax::lay_out(&code, &best, backend).or_else(|| {
        let local = order::local(&code);
        relax::lay_out(&code, &local, backend).or_else(|| {
            let spilled = spill::spill_long_edges(&mut code, &local, backend, spill?);
            relax::lay_out(&code, &spilled, backend)
        })
    })
}
