//! Return addresses on a CPU that has one link register and no stack.
//!
//! A function that calls nothing leaves its return address where the call put it. One that calls
//! only such functions moves it to the first pair of cells that a return can jump through, and the
//! next level to the second pair. Deeper functions keep it in ordinary variables.

use index_vec::IndexVec;
use ply8_ir::FunctionId;

use crate::backend::Links;
use crate::mir::{Address, ENTRY, Exit, Inst, Op, Parts, Place, Program, Src, Var, Variable};

/// Makes the return address two locals, so that recursive calls save it like any other.
pub fn keep_in_locals(program: &mut Program, id: FunctionId) {
    if program.functions[id].returns() {
        let link = pair(program, id, None);
        save(program, id, link);
    }
}

pub fn save_return_addresses(program: &mut Program, links: &Links) {
    // How many of the pairs a call of the function may overwrite.
    let by_assembly = if program.assembly_calls_back() { links.pairs.len() } else { 0 };
    let mut overwrites: IndexVec<FunctionId, usize> =
        program.functions.iter().map(|function| if function.is_extern() { by_assembly } else { 0 }).collect();
    for id in program.callees_first().filter(|&id| program.is_emitted(id)).collect::<Vec<_>>() {
        let function = &program.functions[id];
        let Some(below) = function.callees().map(|callee| overwrites[callee]).max() else { continue };
        let in_locals =
            matches!(function.blocks[ENTRY].insts.first(), Some(Inst { op: Op::SaveLink(_), .. }));
        overwrites[id] = if in_locals { links.pairs.len() } else { below + 1 };
        if !function.returns() {
            continue;
        }
        let own = links.pairs.get(below).copied().filter(|_| !in_locals);
        if !in_locals {
            let link = pair(program, id, own);
            save(program, id, link);
        }
        through_first_pair(program, id, links.pairs[0], own);
    }
}

fn pair(program: &mut Program, id: FunctionId, pins: Option<[Address; 2]>) -> Parts<Var> {
    let function = &program.functions[id];
    let byte = |pin| Variable {
        pin,
        exclusive: function.foreign && pin.is_none(),
        ..Variable::scalar(format!("{}.return", function.name))
    };
    [0, 1]
        .map(|n| byte(pins.map(|pins| pins[n])))
        .into_iter()
        .map(|variable| program.vars.push(variable))
        .collect()
}

fn save(program: &mut Program, id: FunctionId, saved: Parts<Var>) {
    let function = &mut program.functions[id];
    function.blocks[ENTRY]
        .insts
        .insert(0, Inst { op: Op::SaveLink(saved.clone()), location: function.span.into() });
    for block in &mut function.blocks {
        if let Exit::Return { link } = &mut block.exit {
            link.clone_from(&saved);
        }
    }
}

/// The link register can be read only into the first pair, and returns go through one of the pairs.
fn through_first_pair(program: &mut Program, id: FunctionId, first: [Address; 2], own: Option<[Address; 2]>) {
    if own == Some(first) {
        return;
    }
    let staging = pair(program, id, Some(first));
    let copy = |dst: &Parts<Var>, src: &Parts<Var>| Op::Move {
        dst: dst.iter().copied().map(Place::Var).collect(),
        src: src.iter().copied().map(Src::Var).collect(),
    };
    let function = &mut program.functions[id];
    let location = function.span.into();
    let entry = &mut function.blocks[ENTRY].insts;
    if let Op::SaveLink(saved) = std::mem::replace(&mut entry[0].op, Op::SaveLink(staging.clone())) {
        entry.insert(1, Inst { op: copy(&saved, &staging), location });
    }
    for block in function.blocks.iter_mut().filter(|_| own.is_none()) {
        if let Exit::Return { link } = &mut block.exit {
            block.insts.push(Inst { op: copy(&staging, link), location });
            link.clone_from(&staging);
        }
    }
}
