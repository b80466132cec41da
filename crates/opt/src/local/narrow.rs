//! Does wide work in a narrow type, where the high bits are known or nothing needs them.
//!
//! A narrowed value may differ from the old one, but never in a bit that is *demanded*: one on which
//! some effect depends. It is widened again at once, and `fold` removes the conversions that meet.

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::{Cfg, Fact, ValueFacts};
use ply8_ir::{BinaryOp, Builder, Function, Inst, Op, Operand, Ty, UnaryOp, Value};

use super::Context;
use crate::edit::{self, Substitution};

/// The narrow type, and the conversion back from it.
type Plan = (Ty, UnaryOp);

pub fn narrow(function: &mut Function, context: &Context) -> bool {
    let mut changed = edit::sort_blocks(function);
    let demanded = demanded_bits(function);
    if drop_masks(function, &demanded) {
        return true;
    }
    if function.types.iter().all(|&ty| ty == Ty::I8) {
        return changed;
    }
    let cfg = Cfg::new(function);
    let plans = plan(function, &context.facts(function, &cfg), &demanded);
    if plans.iter().any(Option::is_some) {
        forget_inexact(function, &demanded);
        narrow_params(function, &plans);
        edit::expand(function, |builder, inst| {
            let (ty, widen) = inst.results.first().and_then(|&result| *plans.get(result)?)?;
            if matches!(inst.op, Op::Unary(UnaryOp::Resize, _)) {
                return None; // It stands for a parameter.
            }
            let mut op = inst.op.clone();
            let count = if matches!(op, Op::Binary(op, ..) if op.is_shift()) { 1 } else { 2 };
            op.operands_mut()
                .take(count)
                .for_each(|operand| *operand = builder.unary(UnaryOp::Resize, ty, *operand));
            let narrow = builder.value(ty, op);
            builder.function.mentions.copy(inst.results[0], narrow.as_value()?);
            Some(vec![builder.unary(widen, builder.function.types[inst.results[0]], narrow)])
        });
        changed = true;
    }
    changed
}

fn demanded_bits(function: &Function) -> IndexVec<Value, u32> {
    let mut demanded: IndexVec<Value, u32> = index_vec![0; function.types.len()];
    loop {
        let before = demanded.clone();
        let demand = |demanded: &mut IndexVec<Value, u32>, operand: Operand, bits: u32| {
            if let Operand::Value(value) = operand {
                demanded[value] |= bits & function.types[value].mask();
            }
        };
        for block in function.blocks.iter().rev() {
            block.terminator.own_operands().for_each(|operand| demand(&mut demanded, operand, !0));
            for edge in block.terminator.edges() {
                for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                    let bits = demanded[param];
                    demand(&mut demanded, arg, bits);
                }
            }
            for inst in block.insts.iter().rev() {
                let bits = demand_on_operands(
                    function,
                    inst,
                    inst.results.first().map_or(0, |&result| demanded[result]),
                );
                inst.op.operands().for_each(|operand| demand(&mut demanded, operand, bits));
            }
        }
        if demanded == before {
            return demanded;
        }
    }
}

fn demand_on_operands(function: &Function, inst: &Inst, result: u32) -> u32 {
    let with_lower = u32::MAX.unbounded_shr(result.leading_zeros());
    let with_sign = |operand, bits: u64| {
        let ty = function.type_of(operand);
        bits as u32 | if bits > ty.mask().into() { ty.sign_bit() } else { 0 }
    };
    match inst.op {
        Op::Unary(UnaryOp::Not | UnaryOp::Resize, _) => result,
        Op::Unary(UnaryOp::SignExtend, operand) => with_sign(operand, result.into()),
        Op::Unary(UnaryOp::Neg, _) | Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..) => {
            with_lower
        }
        Op::Binary(BinaryOp::And, _, Operand::Const(_, mask)) => result & mask,
        Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, ..) => result,
        Op::Binary(BinaryOp::Shl, _, Operand::Const(_, count)) => result.unbounded_shr(count),
        Op::Binary(BinaryOp::UShr, _, Operand::Const(_, count)) => result.unbounded_shl(count),
        Op::Binary(BinaryOp::SShr, left, Operand::Const(_, count)) => {
            with_sign(left, u64::from(result) << count.min(32))
        }
        _ => !0,
    }
}

/// Removes operations with a constant that change no demanded bit.
fn drop_masks(function: &mut Function, demanded: &IndexVec<Value, u32>) -> bool {
    let mut substitution = Substitution::default();
    for block in &mut function.blocks {
        block.insts.retain(|inst| {
            let (operand, changes) = match inst.op {
                Op::Binary(BinaryOp::And, operand, Operand::Const(_, mask)) => (operand, !mask),
                Op::Binary(BinaryOp::Or | BinaryOp::Xor, operand, Operand::Const(_, mask)) => (operand, mask),
                _ => return true,
            };
            let matters = changes & demanded[inst.results[0]] != 0;
            if !matters {
                substitution.replace(inst.results[0], operand);
            }
            matters
        });
    }
    if !substitution.is_empty() {
        forget_inexact(function, demanded);
    }
    substitution.apply(function)
}

/// What is worked out from now on may be wrong in the bits that are not demanded, and is then no longer
/// the value of a variable.
fn forget_inexact(function: &mut Function, demanded: &IndexVec<Value, u32>) {
    let mut is_exact: IndexVec<Value, bool> =
        demanded.iter().zip(&function.types).map(|(&bits, ty)| bits == ty.mask()).collect();
    let given = function.insts().filter(|inst| !inst.op.is_pure()).flat_map(|inst| &inst.results);
    given.chain(function.params()).for_each(|&value| is_exact[value] = true);
    function.mentions.update(|mention| is_exact[mention.value].then_some(mention));
}

fn plan(
    function: &Function,
    facts: &ValueFacts,
    demanded: &IndexVec<Value, u32>,
) -> IndexVec<Value, Option<Plan>> {
    let definitions = edit::definitions(function);
    let narrower = |value: Value| [Ty::I8, Ty::I16].into_iter().filter(move |&ty| ty < function.types[value]);
    let is_short = |value: Value, ty: Ty| facts.of(value.into()).maybe & demanded[value] <= ty.mask();
    // To extend a sign costs more than to carry it along, so it pays only if the operands had to.
    let is_extended = |operand: Operand| {
        operand
            .as_value()
            .is_none_or(|value| matches!(definitions[value], Some(Op::Unary(UnaryOp::SignExtend, _))))
    };
    let mut plans = index_vec![None; function.types.len()];
    for (id, block) in function.blocks.iter_enumerated() {
        for &param in block.params.iter().filter(|_| id != Function::ENTRY) {
            plans[param] = narrower(param).find(|&ty| is_short(param, ty)).map(|ty| (ty, UnaryOp::Resize));
        }
        for (index, inst) in block.insts.iter().enumerate() {
            let &[result] = &inst.results[..] else { continue };
            let all = |test: &dyn Fn(Fact) -> bool| {
                inst.op.operands().all(|each| test(facts.before(id, index, each)))
            };
            let plan = |ty: Ty| {
                let keeps_sign =
                    facts.of(result.into()).fits_signed(ty) && inst.op.operands().all(is_extended);
                let (unsigned, signed) = match inst.op {
                    Op::Binary(BinaryOp::UShr | BinaryOp::UDiv | BinaryOp::URem, ..) => {
                        (all(&|fact| fact.fits_unsigned(ty)) && is_short(result, ty), false)
                    }
                    Op::Binary(BinaryOp::SShr | BinaryOp::SDiv | BinaryOp::SRem, ..) => {
                        (false, all(&|fact| fact.fits_signed(ty)) && keeps_sign)
                    }
                    Op::Unary(UnaryOp::Neg | UnaryOp::Not, _) | Op::Binary(..) => {
                        (is_short(result, ty), keeps_sign)
                    }
                    _ => (false, false),
                };
                unsigned.then_some((ty, UnaryOp::Resize)).or(signed.then_some((ty, UnaryOp::SignExtend)))
            };
            plans[result] = narrower(result).find_map(plan);
        }
    }
    plans
}

fn narrow_params(function: &mut Function, plans: &IndexVec<Value, Option<Plan>>) {
    for id in function.blocks.indices() {
        let mut terminator = function.blocks[id].terminator.clone();
        let mut builder = Builder { location: function.blocks[id].location, ..Builder::new(function, id) };
        for edge in terminator.edges_mut() {
            for (place, arg) in edge.args.iter_mut().enumerate() {
                if let Some((ty, _)) = plans[builder.function.blocks[edge.block].params[place]] {
                    *arg = builder.unary(UnaryOp::Resize, ty, *arg);
                }
            }
        }
        builder.terminate(terminator);
    }
    for block in &mut function.blocks {
        for param in &mut block.params {
            if let Some((ty, widen)) = plans[*param] {
                let wide = std::mem::replace(param, function.types.push(ty));
                function.mentions.copy(wide, *param);
                let results = [wide].into_iter().collect();
                block.insts.insert(
                    0,
                    Inst { results, op: Op::Unary(widen, (*param).into()), location: block.location },
                );
            }
        }
    }
}
