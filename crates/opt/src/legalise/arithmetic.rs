//! Replaces multiplication, division and shifts by a variable: with shifts and additions where a
//! constant makes that cheaper, and else, if the CPU has no instruction, with calls.

use ply8_ir::BinaryOp::{self, Add, And, Mul, SDiv, SRem, SShr, Shl, Sub, UDiv, URem, UShr};
use ply8_ir::{Builder, Cond, Goal, Legality, Op, Operand, Program, Ty, UnaryOp};

use super::runtime::Runtime;
use super::{add_if, expand_all};

/// A product of more shifted terms than this is left to the runtime or to the CPU.
fn most_terms(goal: Goal, has_instruction: bool) -> usize {
    match (goal, has_instruction) {
        (Goal::Speed, false) => usize::MAX,
        (Goal::Speed, true) | (Goal::None | Goal::Size, false) => 4,
        (Goal::None | Goal::Size, true) => 2,
    }
}

pub fn arithmetic(program: &mut Program, goal: Goal, legality: Legality) -> bool {
    let mut runtime = Runtime::new(program, legality);
    let changed = expand_all(program, |builder, inst| {
        let Op::Binary(op, x, y) = inst.op else { return None };
        let ty = builder.function.type_of(x);
        let is_power = |k: u32| k.is_power_of_two() && (k < ty.sign_bit() || matches!(op, UDiv | URem));
        let result = match (op, y.as_const()) {
            (Mul, Some(k)) if terms(ty, k).len() <= most_terms(goal, legality.allows(op, ty)) => {
                multiply(builder, x, &terms(ty, k))
            }
            (UDiv, Some(k)) if is_power(k) => builder.immediate(UShr, x, k.ilog2()),
            (URem, Some(k)) if is_power(k) => builder.immediate(And, x, k - 1),
            (SDiv | SRem, Some(k)) if is_power(k) => divide_signed(builder, op, x, k),
            _ if legality.allows(op, ty) => return None,
            (Mul | UDiv | URem | SDiv | SRem, _) | (Shl | UShr | SShr, None) => {
                runtime.call(builder, op, x, y)
            }
            _ => return None,
        };
        Some(vec![result])
    });
    runtime.add_to(program);
    changed
}

/// A constant as a sum of powers of two that are added or subtracted, highest first.
fn terms(ty: Ty, constant: u32) -> Vec<(BinaryOp, u32)> {
    let plain: Vec<_> =
        (0..ty.bits()).rev().filter(|bit| constant >> bit & 1 == 1).map(|bit| (Add, bit)).collect();
    // The non-adjacent form: a run of ones becomes one subtraction and one addition.
    let (mut rest, mut sparse) = (constant, Vec::new());
    while rest != 0 {
        let bit = rest.trailing_zeros();
        let op = if rest >> bit & 3 == 3 { Sub } else { Add };
        sparse.insert(0, (op, bit));
        rest = if op == Sub { Add } else { Sub }.apply(ty, rest, 1 << bit);
    }
    if sparse.len() < plain.len() { sparse } else { plain }
}

/// By Horner's rule, so that only the sum so far is shifted.
fn multiply(builder: &mut Builder, x: Operand, terms: &[(BinaryOp, u32)]) -> Operand {
    let ty = builder.function.type_of(x);
    let Some((&(first, mut place), rest)) = terms.split_first() else { return Operand::Const(ty, 0) };
    let mut sum = if first == Sub { builder.unary(UnaryOp::Neg, ty, x) } else { x };
    for &(op, bit) in rest {
        let shifted = builder.immediate(Shl, sum, place - bit);
        (sum, place) = (builder.binary(op, shifted, x), bit);
    }
    builder.immediate(Shl, sum, place)
}

/// A shift rounds down, so a negative dividend is first raised to round towards zero.
fn divide_signed(builder: &mut Builder, op: BinaryOp, x: Operand, power: u32) -> Operand {
    let zero = Operand::Const(builder.function.type_of(x), 0);
    let raised = add_if(builder, (Cond::SLt, x, zero), x, power - 1);
    if op == SDiv {
        return builder.immediate(SShr, raised, power.ilog2());
    }
    let multiple = builder.immediate(And, raised, !(power - 1));
    builder.binary(Sub, x, multiple)
}
