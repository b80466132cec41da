//! Where both sides of a branch on a sign begin by doubling that value, doubles it first and
//! branches on the carry. It runs before coalescing, while each result has variables of its own.

use crate::mir::flow::{predecessors, reverse_postorder};
use crate::mir::{Alu, Block, BlockId, Exit, Flag, Function, Inst, Op, Place, Shift, Src, Test};

pub fn double_before_branch(function: &mut Function) {
    let predecessors = predecessors(function, &reverse_postorder(function));
    for id in function.blocks.indices() {
        let Some((sign, negative, positive)) = sign_test(&function.blocks[id]) else { continue };
        let doubling = |side: BlockId| match &function.blocks[side].insts.first()?.op {
            Op::Shift { shift: Shift::Left, dst, src, count: 1 } if predecessors[side].len() == 1 => {
                (src.last() == Some(&sign)).then(|| (dst.clone(), src.clone()))
            }
            _ => None,
        };
        let (Some((dst, src)), Some((other_dst, other_src))) = (doubling(negative), doubling(positive))
        else {
            continue;
        };
        if src != other_src {
            continue;
        }
        let location = function.blocks[negative].insts.remove(0).location;
        let location = location.merged(function.blocks[positive].insts[0].location);
        let doubled = dst.iter().copied().map(Src::Var).collect();
        function.blocks[positive].insts[0].op =
            Op::Move { dst: other_dst.into_iter().map(Place::Var).collect(), src: doubled };
        let block = &mut function.blocks[id];
        block.insts.push(Inst { op: Op::Shift { shift: Shift::IntoCarry, dst, src, count: 1 }, location });
        block.exit =
            Exit::Branch { test: Test::Flag(Flag::Carry.is(true)), then: negative, otherwise: positive };
    }
}

/// The byte whose top bit the block branches on, and where it goes if that is set, and if not.
fn sign_test(block: &Block) -> Option<(Src, BlockId, BlockId)> {
    let Exit::Branch { test, then, otherwise } = &block.exit else { return None };
    match (test, block.insts.last().map(|inst| &inst.op)) {
        (Test::Less(left, right), _) if matches!(right[..], [zero] if zero.is_zero()) => {
            Some((left[0], *then, *otherwise))
        }
        (Test::Negative(src), _) => Some((*src, *then, *otherwise)),
        (
            Test::Equal(masked, Src::Const(0) | Src::Word(0)),
            Some(Op::Binary { alu: Alu::And, dst, left, right }),
        ) => (Src::from(dst[0]) == *masked && matches!(right[0], Src::Const(0x80) | Src::Word(0x8000)))
            .then_some((left[0], *otherwise, *then)),
        _ => None,
    }
}
