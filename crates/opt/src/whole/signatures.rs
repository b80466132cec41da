//! Removes the parameters that a function does not use, and the results that no caller uses.
//! Constant arguments and results go this way too, once `fold` has put the constant in their place.

use index_vec::IndexVec;
use ply8_ir::{Function, FunctionId, Linkage, Op, Program, Terminator};

use crate::edit::{self, retain_flagged};

/// What to keep.
struct Signature {
    params: Vec<bool>,
    results: Vec<bool>,
}

pub fn signatures(program: &mut Program) -> bool {
    let all_or_none = |function: &Function| {
        let is_fixed = function.linkage != Linkage::Internal;
        Signature {
            params: vec![is_fixed; function.params().len()],
            results: vec![is_fixed; function.results.len()],
        }
    };
    let mut kept: IndexVec<FunctionId, Signature> = program.functions.iter().map(all_or_none).collect();
    for (id, function) in program.functions.iter_enumerated() {
        let mut uses = edit::use_counts(function);
        for inst in function.insts() {
            let Op::Call(callee, args) = &inst.op else { continue };
            kept[*callee]
                .results
                .iter_mut()
                .zip(&inst.results)
                .for_each(|(keep, &result)| *keep |= uses[result] > 0);
            // To hand a parameter on to the same parameter is not to use it.
            for (&param, &arg) in function.params().iter().zip(args).filter(|_| *callee == id) {
                uses[param] -= u32::from(arg == param.into());
            }
        }
        kept[id].params.iter_mut().zip(function.params()).for_each(|(keep, &param)| *keep |= uses[param] > 0);
    }
    if kept.iter().all(|signature| signature.params.iter().chain(&signature.results).all(|&keep| keep)) {
        return false;
    }

    for (function, signature) in program.functions.iter_mut().zip(&kept) {
        retain_flagged(&mut function.blocks[Function::ENTRY].params, &signature.params);
        retain_flagged(&mut function.results, &signature.results);
        for block in &mut function.blocks {
            if let Terminator::Return(values) = &mut block.terminator {
                retain_flagged(values, &signature.results);
            }
        }
        for inst in function.insts_mut() {
            if let Op::Call(callee, args) = &mut inst.op {
                retain_flagged(args, &kept[*callee].params);
                let results = inst.results.iter().zip(&kept[*callee].results);
                inst.results = results.filter(|(_, keep)| **keep).map(|(&result, _)| result).collect();
            }
        }
    }
    true
}
