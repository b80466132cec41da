//! Passes over the machine IR that leave every variable a plain static one, and few of them.

pub mod address_hints;
pub mod block_moves;
pub mod coalesce;
pub mod combine;
pub mod dedicated_index;
pub mod differences;
pub mod links;
pub mod recursion;
pub mod shifted_bits;
pub mod tidy;

use ply8_ir::Goal;

use crate::Options;
use crate::backend::Backend;
use crate::mir::Program;
use crate::weights::Weights;
pub use recursion::Saving;

pub fn prepare(program: &mut Program, backend: &dyn Backend, options: &Options, saving: Saving) {
    let goal = options.goal;
    // Until frames are saved, a recursive call seems to overwrite its caller's locals.
    program.functions.iter_mut().for_each(tidy::simplify_flow);
    // That may have dropped a recursive call that no path reaches.
    program.find_groups();
    recursion::save_frames(program, backend, saving);
    if goal != Goal::None && backend.facts().shifts_words {
        program
            .functions
            .iter_mut()
            .for_each(|function| shifted_bits::branch_on_carry(function, &program.vars));
    }
    if goal == Goal::Speed {
        differences::improve(program, backend.facts(), &Weights::of(program, backend.facts(), options));
    }
    coalesce::coalesce(program);
    if let Some(links) = &backend.facts().links {
        links::save_return_addresses(program, links);
        coalesce::coalesce(program);
    }
    if goal != Goal::None {
        if backend.facts().moves_blocks {
            block_moves::replace_loops(program, goal);
        }
        combine::combine(program, backend.facts());
        if options.spare_index_register && backend.facts().spare_index_register.is_some() {
            dedicated_index::dedicate(program, &Weights::of(program, backend.facts(), options));
        }
        address_hints::add_hints(program, backend.facts());
    }
    program.compact();
    program.functions.iter_mut().for_each(|function| function.names.settle());
}
