//! The least folding that the code generator counts on, for any goal.

use ply8_ir::Operand::Const;
use ply8_ir::{BinaryOp, Function, Op, Program, Terminator, Ty, UnaryOp};

use super::expand_all;
use crate::local::simplest_switch;

pub fn operands(program: &mut Program) -> bool {
    expand_all(program, |builder, inst| {
        let ty = builder.function.types[*inst.results.first()?];
        let result = match inst.op {
            Op::Unary(op, Const(from, bits)) => Const(ty, op.apply(from, ty, bits)),
            Op::Unary(UnaryOp::Resize | UnaryOp::SignExtend, x) if builder.function.type_of(x) == ty => x,
            Op::Binary(op, Const(_, left), Const(_, right)) => Const(ty, op.apply(ty, left, right)),
            Op::Binary(op, left @ Const(..), right) if op.is_commutative() => builder.binary(op, right, left),
            Op::Binary(op, x, Const(_, 0)) if op.is_shift() => x,
            Op::Binary(op, x, Const(_, count)) if op.is_shift() && count >= ty.bits() => match op {
                BinaryOp::SShr => builder.immediate(op, x, ty.bits() - 1),
                _ => Const(ty, 0),
            },
            Op::Compare(cond, Const(of, left), Const(_, right)) => {
                Const(Ty::I8, cond.holds(of, left, right).into())
            }
            _ => return None,
        };
        Some(vec![result])
    });
    for function in &mut program.functions {
        for id in function.blocks.indices() {
            function.blocks[id].terminator = simplest(function, function.blocks[id].terminator.clone());
        }
    }
    true
}

fn simplest(function: &Function, terminator: Terminator) -> Terminator {
    match terminator {
        Terminator::Branch { cond, left: Const(ty, left), right: Const(_, right), then, otherwise } => {
            Terminator::Jump(if cond.holds(ty, left, right) { then } else { otherwise })
        }
        Terminator::Branch { cond, left: left @ Const(..), right, then, otherwise } => {
            Terminator::Branch { cond: cond.swapped(), left: right, right: left, then, otherwise }
        }
        Terminator::Switch { value: Const(_, bits), arms, default } => {
            let arm = arms.into_iter().find(|(cases, _)| cases.contains(&bits));
            arm.map(|(_, edge)| edge).or(default).map_or(Terminator::Unreachable, Terminator::Jump)
        }
        Terminator::Switch { value, arms, default } => {
            simplest_switch(value, function.type_of(value), arms.into_iter(), default)
        }
        _ => terminator,
    }
}
