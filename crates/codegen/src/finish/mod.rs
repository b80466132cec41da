//! From selected blocks to bytes: frames, shared code, block order, branch forms and encoding.

pub mod check;
mod duplicate;
mod encode;
mod flow;
mod frames;
mod order;
mod outline;
pub mod relax;
mod tails;

use index_vec::IndexVec;
use ply8_ir::{FunctionId, Goal};

use crate::code::{Code, Codes};
use crate::select::Context;
pub use encode::encode;
pub use relax::Item;

pub struct Finished {
    /// Empty for the functions that are not emitted.
    pub functions: IndexVec<FunctionId, Vec<Item>>,
    /// The subroutines that outlining has made.
    pub shared: Vec<Item>,
}

pub fn finish(context: &Context, mut codes: Codes, goal: Goal) -> Finished {
    let (backend, thorough) = (context.backend, goal != Goal::None);
    frames::add(context, &mut codes);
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
    let lay_out = |mut code: Code| {
        if code.blocks.is_empty() {
            return Vec::new();
        }
        let order = if thorough {
            duplicate::duplicate_and_order(&mut code, backend)
        } else {
            order::chains(&code, backend)
        };
        let items = relax::lay_out(&code, &order, backend);
        assert_eq!(check::layout(&code, &items, backend), Ok(()));
        items
    };
    Finished {
        functions: codes.into_iter().map(lay_out).collect(),
        shared: shared.into_iter().map(Item::Line).collect(),
    }
}
