//! Lowers the program to the few operations that the code generator knows.

mod arithmetic;
mod halves;
mod operands;
mod runtime;

use ply8_ir::{
    BinaryOp, Builder, CheckError, Cond, Edge, Function, Inst, Legality, Op, Operand, Program, Terminator, Ty,
};

pub use self::arithmetic::arithmetic;
pub use self::halves::halves;
pub use self::operands::operands;
use crate::edit;

/// Turns each comparison into a branch that passes 1 or 0.
pub fn compares(program: &mut Program) -> bool {
    expand_all(program, |builder, inst| {
        let Op::Compare(cond, left, right) = inst.op else { return None };
        Some(vec![choose(builder, (cond, left, right), Operand::Const(Ty::I8, 1), Operand::Const(Ty::I8, 0))])
    })
}

fn expand_all(
    program: &mut Program,
    mut expand: impl FnMut(&mut Builder, &Inst) -> Option<Vec<Operand>>,
) -> bool {
    program
        .functions
        .iter_mut()
        .fold(false, |changed, function| edit::expand(function, &mut expand) | changed)
}

type Test = (Cond, Operand, Operand);

/// One of two operands, by a test.
fn choose(builder: &mut Builder, (cond, left, right): Test, then: Operand, otherwise: Operand) -> Operand {
    let block = builder.function.add_block(&[builder.function.type_of(then)]);
    builder.branch(cond, left, right, Edge::new(block, vec![then]), Edge::new(block, vec![otherwise]));
    builder.block = block;
    builder.function.blocks[block].params[0].into()
}

/// `operand + step` if the test holds, and else `operand`.
fn add_if(builder: &mut Builder, (cond, left, right): Test, operand: Operand, step: u32) -> Operand {
    let adding = builder.function.add_block(&[]);
    let block = builder.function.add_block(&[builder.function.type_of(operand)]);
    builder.branch(cond, left, right, Edge::to(adding), Edge::new(block, vec![operand]));
    builder.block = adding;
    let sum = builder.immediate(BinaryOp::Add, operand, step);
    builder.jump(block, vec![sum]);
    builder.block = block;
    builder.function.blocks[block].params[0].into()
}

/// Says whether a program is as the code generator needs it:
///
/// - There is no `I32`, and no comparison, check or operation that `legality` does not allow.
/// - A shift by a constant is by 1 to one less than the width.
/// - No operation or test has only constants. Where the order is free, a constant is on the right.
pub fn check_legal(program: &Program, legality: Legality) -> Result<(), CheckError> {
    let error = |place: &str, problem: &str| Err(CheckError { place: place.into(), problem: problem.into() });
    if let Some(object) = program.objects.iter().find(|object| object.element == Ty::I32) {
        return error(&object.name, "it holds i32");
    }
    for function in &program.functions {
        let types = function.types.iter().chain(&function.results).copied();
        if types.chain(function.operands().map(|operand| function.type_of(operand))).any(|ty| ty == Ty::I32) {
            return error(&function.name, "it uses i32");
        }
        if let Some(inst) = function.insts().find(|inst| !is_legal(function, &inst.op, legality)) {
            return error(&function.name, &format!("{:?} is not legal", inst.op));
        }
        for block in &function.blocks {
            if let Terminator::Branch { left: Operand::Const(..), .. }
            | Terminator::Switch { value: Operand::Const(..), .. } = block.terminator
            {
                return error(&function.name, &format!("`{}` tests a constant", block.terminator));
            }
        }
    }
    Ok(())
}

fn is_legal(function: &Function, op: &Op, legality: Legality) -> bool {
    match *op {
        Op::Compare(..) | Op::Check(..) | Op::Unary(_, Operand::Const(..)) => false,
        Op::Binary(op, Operand::Const(..), right) if op.is_commutative() || right.as_const().is_some() => {
            false
        }
        Op::Binary(op, left, Operand::Const(_, count)) if op.is_shift() => {
            (1..function.type_of(left).bits()).contains(&count)
        }
        Op::Binary(op, left, _) => legality.allows(op, function.type_of(left)),
        _ => true,
    }
}
