//! Merges variables that are copies of one another, across the whole program.
//!
//! This is what lets code work on a global in place, compute an argument straight into the callee's
//! parameter, and pass a variable to a function for nothing. Copies that run most go first.

use index_vec::IndexVec;
use ply8_ir::Linkage;

use super::tidy::tidy;
use crate::mir::flow::Flow;
use crate::mir::interference::Interference;
use crate::mir::liveness::Liveness;
use crate::mir::{ENTRY, Op, Program, Var};

pub fn coalesce(program: &mut Program) {
    // Two copies of one variable seem to interfere until the first has been merged with it.
    while merge_once(program) {
        tidy(program);
    }
}

fn merge_once(program: &mut Program) -> bool {
    let mut graph = Interference::of(program, &Liveness::of(program));
    let mut leaders: IndexVec<Var, Var> = program.vars.indices().collect();
    let fixed = program.functions.iter().filter(|function| function.linkage != Linkage::Internal);
    let fixed_lists: Vec<&[Var]> = fixed
        .flat_map(|function| [&function.params[..], &function.results])
        .filter(|list| list.len() > 1)
        .collect();
    let mut merged = false;
    for (one, other) in copies(program) {
        let (mut kept, mut gone) = (leader(&mut leaders, one), leader(&mut leaders, other));
        let rank = |var: Var| (program.vars[var].pin.is_some(), program.vars[var].global);
        if rank(gone) > rank(kept) {
            (kept, gone) = (gone, kept);
        }
        if kept != gone
            && !graph.between(kept, gone)
            && may_share(program, &graph, &mut leaders, &fixed_lists, kept, gone)
        {
            graph.merge(kept, gone);
            leaders[gone] = kept;
            merged = true;
        }
    }
    let names: IndexVec<Var, Var> = program.vars.indices().map(|var| leader(&mut leaders, var)).collect();
    program.rename(|var| names[var]);
    merged
}

fn may_share(
    program: &Program,
    graph: &Interference,
    leaders: &mut IndexVec<Var, Var>,
    fixed_lists: &[&[Var]],
    kept: Var,
    gone: Var,
) -> bool {
    let vars = &program.vars;
    if vars[kept].exclusive != vars[gone].exclusive {
        return false;
    }
    // Calls to and from assembly give each parameter and result its own register.
    let in_one_list = |list: &&[Var]| {
        [kept, gone].iter().all(|var| list.iter().any(|&member| leader(leaders, member) == *var))
    };
    if fixed_lists.iter().any(in_one_list) {
        return false;
    }
    match (vars[kept].pin, vars[gone].pin) {
        (None, _) => true,
        (Some(pin), Some(other)) => pin == other,
        (pin, None) => {
            graph.neighbours(gone).ones().all(|other| vars[leader(leaders, other.into())].pin != pin)
        }
    }
}

fn leader(leaders: &mut IndexVec<Var, Var>, mut var: Var) -> Var {
    while leaders[var] != var {
        leaders[var] = leaders[leaders[var]];
        var = leaders[var];
    }
    var
}

/// The two sides of every copy, those that run most first. A function's copies of its parameters go before all: while
/// one is left, the function seems to write a variable, and that cannot share with a caller's that outlives the call.
fn copies(program: &Program) -> Vec<(Var, Var)> {
    let (mut copies, has_profile) = (Vec::new(), program.has_profile());
    for function in &program.functions {
        let (flow, calls) = (Flow::of(function, has_profile), function.calls.unwrap_or(1.0));
        for (id, block) in function.blocks.iter_enumerated() {
            for inst in &block.insts {
                if let Op::Move { dst, src } = &inst.op {
                    let pairs = dst.iter().zip(src).filter_map(|(dst, src)| Some((dst.var()?, src.var()?)));
                    let runs = |pair: (Var, Var)| match id == ENTRY && function.params.contains(&pair.1) {
                        true => f64::INFINITY,
                        false => calls * flow.frequency[id],
                    };
                    copies.extend(pairs.map(|pair| (runs(pair), pair)));
                }
            }
        }
    }
    copies.sort_by(|one, other| other.0.total_cmp(&one.0));
    copies.into_iter().map(|copy| copy.1).collect()
}
