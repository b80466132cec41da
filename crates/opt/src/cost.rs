//! Rough sizes in bytes, as a mean over the CPUs.

use ply8_ir::{BinaryOp, Block, Function, Inst, Op, Operand, Program, Terminator, UnaryOp};

pub const JUMP: u32 = 2;

pub fn of_program(program: &Program) -> u32 {
    program.functions.iter().map(of_function).sum()
}

pub fn of_function(function: &Function) -> u32 {
    function.blocks.iter().map(|block| of_block(function, block)).sum()
}

pub fn of_block(function: &Function, block: &Block) -> u32 {
    block.insts.iter().map(|inst| of_inst(function, inst)).sum::<u32>()
        + of_terminator(function, &block.terminator)
}

pub fn of_inst(function: &Function, inst: &Inst) -> u32 {
    let bytes = |operand| function.type_of(operand).bytes();
    let result: u32 = inst.results.iter().map(|&result| function.types[result].bytes()).sum();
    let address = |index: Operand| if index.as_const().is_some() { 0 } else { 2 * bytes(index) };
    match inst.op {
        Op::Unary(UnaryOp::Resize, _) | Op::Forget(_) | Op::AddressOf(_) | Op::Check(..) => 0,
        Op::Unary(UnaryOp::SignExtend, _) => 5,
        Op::Unary(..) => 2 + 5 * (result - 1),
        Op::Binary(op, _, Operand::Const(_, count)) if op.is_shift() => (count % 8).min(4) * (2 * result - 1),
        Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, ..) => {
            5 * result - 3
        }
        Op::Binary(..) => 8 * result,
        Op::Compare(_, left, _) => 4 + 4 * bytes(left),
        Op::Load(element) => 1 + result + address(element.index),
        Op::Store(element, value) => {
            1 + (1 + u32::from(value.as_const().is_some())) * bytes(value) + address(element.index)
        }
        Op::Call(_, ref args) => 3 + result + of_moves(function, args),
    }
}

pub fn of_terminator(function: &Function, terminator: &Terminator) -> u32 {
    match terminator {
        // Every other jump falls through.
        Terminator::Jump(_) => JUMP / 2,
        Terminator::Branch { left, .. } => 4 * function.type_of(*left).bytes(),
        Terminator::Switch { arms, .. } => arms.iter().map(|(cases, _)| 4 * cases.len().min(3) as u32).sum(),
        Terminator::Return(values) => 1 + of_moves(function, values) / 2,
        Terminator::Unreachable => 0,
    }
}

/// Putting operands where a call or a block wants them.
pub fn of_moves(function: &Function, operands: &[Operand]) -> u32 {
    operands.iter().map(|&operand| 2 * function.type_of(operand).bytes()).sum()
}
