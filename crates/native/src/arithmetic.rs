//! Ply's arithmetic in Cranelift's, whose shifts wrap their count and whose divisions trap.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use cranelift_frontend::FunctionBuilder;
use ply8_ir::{BinaryOp, Cond, Ty, UnaryOp};

pub fn type_of(ty: Ty) -> Type {
    match ty {
        Ty::I8 => types::I8,
        Ty::I16 => types::I16,
        Ty::I32 => types::I32,
    }
}

pub fn condition(cond: Cond) -> IntCC {
    match cond {
        Cond::Eq => IntCC::Equal,
        Cond::Ne => IntCC::NotEqual,
        Cond::ULt => IntCC::UnsignedLessThan,
        Cond::ULe => IntCC::UnsignedLessThanOrEqual,
        Cond::UGt => IntCC::UnsignedGreaterThan,
        Cond::UGe => IntCC::UnsignedGreaterThanOrEqual,
        Cond::SLt => IntCC::SignedLessThan,
        Cond::SLe => IntCC::SignedLessThanOrEqual,
        Cond::SGt => IntCC::SignedGreaterThan,
        Cond::SGe => IntCC::SignedGreaterThanOrEqual,
    }
}

/// Cuts off high bits, or adds zeros or copies of the sign.
pub fn resize(builder: &mut FunctionBuilder, value: Value, to: Type, is_signed: bool) -> Value {
    match builder.func.dfg.value_type(value).bits() {
        bits if bits == to.bits() => value,
        bits if bits > to.bits() => builder.ins().ireduce(to, value),
        _ if is_signed => builder.ins().sextend(to, value),
        _ => builder.ins().uextend(to, value),
    }
}

pub fn unary(builder: &mut FunctionBuilder, op: UnaryOp, to: Ty, value: Value) -> Value {
    match op {
        UnaryOp::Neg => builder.ins().ineg(value),
        UnaryOp::Not => builder.ins().bnot(value),
        UnaryOp::Resize => resize(builder, value, type_of(to), false),
        UnaryOp::SignExtend => resize(builder, value, type_of(to), true),
    }
}

/// `known` is the right operand, if that is a constant.
pub fn binary(
    builder: &mut FunctionBuilder,
    op: BinaryOp,
    [left, right]: [Value; 2],
    known: Option<u32>,
) -> Value {
    match op {
        BinaryOp::Add => builder.ins().iadd(left, right),
        BinaryOp::Sub => builder.ins().isub(left, right),
        BinaryOp::Mul => builder.ins().imul(left, right),
        BinaryOp::And => builder.ins().band(left, right),
        BinaryOp::Or => builder.ins().bor(left, right),
        BinaryOp::Xor => builder.ins().bxor(left, right),
        BinaryOp::Shl | BinaryOp::UShr | BinaryOp::SShr => shift(builder, op, left, right, known),
        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => divide(builder, op, left, right),
    }
}

fn shift(
    builder: &mut FunctionBuilder,
    op: BinaryOp,
    value: Value,
    count: Value,
    known: Option<u32>,
) -> Value {
    let ty = builder.func.dfg.value_type(value);
    let (mut wide, mut count) = (value, count);
    if known.is_none_or(|count| count >= ty.bits()) {
        let most = builder.ins().iconst(types::I8, 32);
        (wide, count) =
            (resize(builder, value, types::I64, op == BinaryOp::SShr), builder.ins().umin(count, most));
    }
    let shifted = match op {
        BinaryOp::Shl => builder.ins().ishl(wide, count),
        BinaryOp::UShr => builder.ins().ushr(wide, count),
        _ => builder.ins().sshr(wide, count),
    };
    resize(builder, shifted, ty, false)
}

/// At twice the width or more, where the lowest number over -1 does not overflow.
fn divide(builder: &mut FunctionBuilder, op: BinaryOp, left: Value, right: Value) -> Value {
    let ty = builder.func.dfg.value_type(left);
    let wide = if ty == types::I32 { types::I64 } else { types::I32 };
    let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    let [dividend, divisor] = [left, right].map(|value| resize(builder, value, wide, is_signed));
    let one = builder.ins().iconst(wide, 1);
    let divisor = builder.ins().select(right, divisor, one);
    let ones = builder.ins().iconst(ty, (1 << ty.bits()) - 1);
    let (result, by_zero) = match op {
        BinaryOp::UDiv => (builder.ins().udiv(dividend, divisor), ones),
        BinaryOp::SDiv => (builder.ins().sdiv(dividend, divisor), ones),
        BinaryOp::URem => (builder.ins().urem(dividend, divisor), left),
        _ => (builder.ins().srem(dividend, divisor), left),
    };
    let result = builder.ins().ireduce(ty, result);
    builder.ins().select(right, result, by_zero)
}
