//! Gives a spare index register to one variable for the whole program: the one that indexes most short arrays and
//! seldom changes, as the depth of a search does. The register is set up again after each change.

use index_vec::IndexVec;
use ply8_ir::Linkage;

use crate::mir::{ENTRY, Element, Index, Inst, Op, Program, Shift, Src, Var, Variable};
use crate::weights::{Cost, Weights};

/// The register reaches a page in all, so a longer array would crowd the others out.
pub const LONGEST_ARRAY: u32 = 64;

/// The bytes and cycles that the register saves an access, and that setting it up takes.
const SAVING: (u8, u8) = (1, 5);
const SET_UP: (u8, u8) = (7, 45);
/// The estimate is rough, so the savings must be so many times the cost.
const SAFETY: Cost = 2;

pub fn dedicate(program: &mut Program, weights: &Weights) {
    let Some(index) = best_index(program, weights) else { return };
    let init = program.init;
    for (id, function) in program.functions.iter_mut_enumerated() {
        let set_up = |location| Inst { op: Op::SetUpIndex(Src::Var(index)), location };
        for block in &mut function.blocks {
            for inst in std::mem::take(&mut block.insts) {
                let follower = inst.op.writes(index).then(|| set_up(inst.location));
                block.insts.extend([inst].into_iter().chain(follower));
            }
        }
        // Start-up code may leave anything in the register. What other assembly calls does not use the variable.
        if function.linkage == Linkage::Export && !function.foreign && id != init && id != program.root {
            let entry = &mut function.blocks[ENTRY];
            entry.insts.insert(0, set_up(entry.location));
        }
    }
}

/// The variable that [`dedicate`] has chosen.
pub fn of(program: &Program) -> Option<Var> {
    let mut ops = program.functions.iter().flat_map(|function| function.ops());
    ops.find_map(|op| if let Op::SetUpIndex(index) = op { index.var() } else { None })
}

fn best_index(program: &Program, weights: &Weights) -> Option<Var> {
    let is_free = |variable: &Variable| !variable.exclusive && variable.pin.is_none();
    let first_set_up = SAFETY * crate::weights::BYTE * Cost::from(SET_UP.0);
    let mut gains: IndexVec<Var, Option<Cost>> =
        program.vars.iter().map(|variable| is_free(variable).then_some(-first_set_up)).collect();
    let mut add =
        |var: Var, gain: Option<Cost>| gains[var] = gains[var].zip(gain).map(|(old, new)| old + new);
    for (id, function) in program.functions.iter_enumerated() {
        for (block, contents) in function.blocks.iter_enumerated() {
            let cost = |(bytes, cycles)| weights.block(id, block).cost(bytes, cycles);
            for Element { array, index, .. } in contents.sources().into_iter().filter_map(Src::element) {
                let array = &program.vars[array];
                if let Index::Var(index) = index
                    && array.is_ram()
                    && array.pin.is_none()
                    && array.size() <= LONGEST_ARRAY
                {
                    // The register is not set up yet while the program is being initialised.
                    add(index, (id != program.init).then(|| cost(SAVING)));
                }
            }
            for Inst { op, .. } in &contents.insts {
                let gain = may_be_followed(op).then(|| -SAFETY * cost(SET_UP));
                op.each_write(|var| add(var, gain));
            }
        }
    }
    let gains = gains.into_iter_enumerated().filter_map(|(var, gain)| Some((gain?, var)));
    gains.max().filter(|&(gain, _)| gain > 0).map(|(_, var)| var)
}

/// Whether more code can go after the operation.
fn may_be_followed(op: &Op) -> bool {
    !matches!(op, Op::Clobber(_) | Op::Shift { shift: Shift::LeftIntoCarry | Shift::RightIntoCarry, .. })
}
