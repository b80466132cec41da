//! Narrows the objects, parameters and results that never hold a wide value.

use index_vec::IndexVec;
use ply8_ir::analysis::{CallGraph, Fact, Summary};
use ply8_ir::{
    Builder, Function, FunctionId, Inst, Linkage, ObjectId, Op, Operand, Program, Terminator, Ty, UnaryOp,
};

use crate::edit;

pub fn widths(program: &mut Program) -> bool {
    let summary = Summary::infer(program, &CallGraph::new(program));
    let mut changed = false;
    let mut narrowest = |fact: &Fact, is_free: bool| {
        let ty = [Ty::I8, Ty::I16].into_iter().find(|&ty| is_free && ty < fact.ty && fact.fits_unsigned(ty));
        changed |= ty.is_some();
        ty.unwrap_or(fact.ty)
    };
    let objects: IndexVec<ObjectId, Ty> = summary.objects.iter().map(|fact| narrowest(fact, true)).collect();
    let mut lists = |facts: &IndexVec<FunctionId, Vec<Fact>>| -> IndexVec<FunctionId, Vec<Ty>> {
        let functions = facts.iter().zip(&program.functions);
        functions
            .map(|(list, each)| {
                list.iter().map(|fact| narrowest(fact, each.linkage == Linkage::Internal)).collect()
            })
            .collect()
    };
    let (params, results) = (lists(&summary.params), lists(&summary.results));
    if !changed {
        return false;
    }

    program.objects.iter_mut().zip(&objects).for_each(|(object, &ty)| object.element = ty);
    for (id, function) in program.functions.iter_mut_enumerated() {
        edit::expand(function, |builder, inst| {
            let mut op = inst.op.clone();
            let given: &[Ty] = match &mut op {
                Op::Load(element) => std::slice::from_ref(&objects[element.object]),
                Op::Store(element, value) => {
                    *value = resize(builder, objects[element.object], *value);
                    &[]
                }
                Op::Call(callee, args) => {
                    args.iter_mut()
                        .zip(&params[*callee])
                        .for_each(|(arg, &ty)| *arg = resize(builder, ty, *arg));
                    &results[*callee]
                }
                _ => return None,
            };
            let pairs = builder.push(op, given).into_iter().zip(&inst.results);
            Some(pairs.map(|(new, &old)| resize(builder, builder.function.types[old], new.into())).collect())
        });
        change_signature(function, &params[id], &results[id]);
    }
    true
}

fn resize(builder: &mut Builder, ty: Ty, operand: Operand) -> Operand {
    if builder.function.type_of(operand) == ty {
        operand
    } else {
        builder.unary(UnaryOp::Resize, ty, operand)
    }
}

fn change_signature(function: &mut Function, params: &[Ty], results: &[Ty]) {
    let entry = &mut function.blocks[Function::ENTRY];
    for (param, &ty) in entry.params.iter_mut().zip(params) {
        if function.types[*param] != ty {
            let wide = std::mem::replace(param, function.types.push(ty));
            function.mentions.copy(wide, *param);
            let op = Op::Unary(UnaryOp::Resize, (*param).into());
            entry.insts.insert(
                0,
                Inst { results: [wide].into_iter().collect(), op, location: function.span.into() },
            );
        }
    }
    function.results = results.to_vec();
    for id in function.blocks.indices() {
        if let Terminator::Return(values) = function.blocks[id].terminator.clone() {
            let mut builder =
                Builder { location: function.blocks[id].location, ..Builder::new(function, id) };
            let values =
                values.into_iter().zip(results).map(|(value, &ty)| resize(&mut builder, ty, value)).collect();
            builder.terminate(Terminator::Return(values));
        }
    }
}
