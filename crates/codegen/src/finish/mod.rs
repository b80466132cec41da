//! From selected blocks to bytes: frames, shared tails, block order, branch forms and encoding.

mod encode;
mod flow;
mod frames;
mod order;
mod relax;
mod tails;

use index_vec::IndexVec;
use ply8_ir::{FunctionId, Goal};

use crate::code::Code;
use crate::select::Context;
pub use encode::encode;
pub use relax::Item;

/// Lays out every function that is emitted. The others get no items.
pub fn finish(
    context: &Context,
    mut codes: IndexVec<FunctionId, Code>,
    goal: Goal,
) -> IndexVec<FunctionId, Vec<Item>> {
    frames::add(context, &mut codes);
    let lay_out = |mut code: Code| {
        if code.blocks.is_empty() {
            return Vec::new();
        }
        flow::simplify(&mut code);
        if goal != Goal::None {
            tails::share(&mut code, context.backend);
            flow::shorten(&mut code, context.backend);
        }
        relax::lay_out(&code, &order::order(&code, context.backend), context.backend)
    };
    codes.into_iter().map(lay_out).collect()
}
