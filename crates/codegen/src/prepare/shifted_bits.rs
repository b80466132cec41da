//! A shift by one leaves the bit that falls out in the carry. So a branch on the top or bottom bit of a value needs
//! no test if that value is shifted anyway: in the same block, or on both sides of the branch.
//!
//! It runs before coalescing, while each result has variables of its own.

use index_vec::IndexVec;

use crate::mir::flow::{predecessors, reverse_postorder};
use crate::mir::{
    Alu, Block, BlockId, Exit, Flag, Function, Inst, Op, Place, Shift, Src, Test, Var, Variable, Width,
};

/// A bit that a shift would move out of one part of a value.
#[derive(Clone, Copy)]
struct Bit {
    part: Src,
    shift: Shift,
}

pub fn branch_on_carry(function: &mut Function, vars: &IndexVec<Var, Variable>) {
    let predecessors = predecessors(function, &reverse_postorder(function));
    for id in function.blocks.indices() {
        let Exit::Branch { then, otherwise, chance, .. } = function.blocks[id].exit else { continue };
        let Some((bit, is_set)) = tested_bit(&function.blocks[id], vars) else { continue };
        let has_own_sides = [then, otherwise].iter().all(|&side| predecessors[side].len() == 1);
        let shift = take_from_block(&mut function.blocks[id], bit)
            .or_else(|| has_own_sides.then(|| take_from_sides(function, [then, otherwise], bit)).flatten());
        let Some(mut inst) = shift else { continue };
        if let Op::Shift { shift, .. } = &mut inst.op {
            *shift = if bit.shift == Shift::Left { Shift::LeftIntoCarry } else { Shift::RightIntoCarry };
        }
        let block = &mut function.blocks[id];
        block.insts.push(inst);
        block.exit = Exit::Branch { test: Test::Flag(Flag::Carry.is(is_set)), then, otherwise, chance };
    }
}

/// The bit that the block branches on, and its value when the test holds.
fn tested_bit(block: &Block, vars: &IndexVec<Var, Variable>) -> Option<(Bit, bool)> {
    let Exit::Branch { test, .. } = &block.exit else { return None };
    let top = |part: Src| Bit { part, shift: Shift::Left };
    match test {
        Test::Less(left, right) if matches!(right[..], [zero] if zero.is_zero()) => {
            Some((top(left[0]), true))
        }
        Test::Negative(src) => Some((top(*src), true)),
        Test::Equal(Src::Var(masked), zero) if zero.is_zero() => {
            let at = block.insts.iter().rposition(|inst| inst.op.writes(*masked))?;
            let Op::Binary { alu: Alu::And, left, right, .. } = &block.insts[at].op else { return None };
            is_left_alone(&block.insts[at..], left[0].var()?).then_some(())?;
            match (right[0].value()?, left[0].width(vars)) {
                (1, _) => Some((Bit { part: left[0], shift: Shift::Right }, false)),
                (0x80, Width::Byte) | (0x8000, Width::Word) => Some((top(left[0]), false)),
                _ => None,
            }
        }
        _ => None,
    }
}

fn is_left_alone(insts: &[Inst], var: Var) -> bool {
    insts.iter().all(|inst| !inst.op.writes(var) && inst.op.callee().is_none())
}

fn shifts_out(op: &Op, bit: Bit) -> bool {
    let Op::Shift { shift, src, count: 1, dst } = op else { return false };
    let end = if bit.shift == Shift::Left { src.last() } else { src.first() };
    *shift == bit.shift && end == Some(&bit.part) && dst.len() == src.len()
}

/// The block's own shift, if it can wait until the end.
fn take_from_block(block: &mut Block, bit: Bit) -> Option<Inst> {
    let at = block.insts.iter().rposition(|inst| shifts_out(&inst.op, bit))?;
    let (shift, later) = (&block.insts[at].op, &block.insts[at + 1..]);
    let mut can_wait = true;
    shift.each_var(|var| can_wait &= is_left_alone(later, var));
    shift.each_write(|var| can_wait &= !shift.uses(var) && !later.iter().any(|inst| inst.op.uses(var)));
    can_wait.then(|| block.insts.remove(at))
}

/// The shift that both sides begin with. The second is left with a copy of its result.
fn take_from_sides(function: &mut Function, [first, second]: [BlockId; 2], bit: Bit) -> Option<Inst> {
    let shift = |side: BlockId| match &function.blocks[side].insts.first()?.op {
        op @ Op::Shift { dst, src, .. } if shifts_out(op, bit) => Some((dst.clone(), src.clone())),
        _ => None,
    };
    let ((dst, src), (other_dst, other_src)) = (shift(first)?, shift(second)?);
    (src == other_src).then_some(())?;
    let (taken, other) = (function.blocks[first].insts.remove(0), &mut function.blocks[second].insts[0]);
    other.op = Op::Move {
        dst: other_dst.into_iter().map(Place::Var).collect(),
        src: dst.into_iter().map(Src::Var).collect(),
    };
    Some(Inst { location: taken.location.merged(other.location), ..taken })
}
