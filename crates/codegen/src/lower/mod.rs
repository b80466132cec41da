//! From legal SSA form to the machine IR, with each value a byte or a word as it is there.

mod arithmetic;
mod function;
mod jump_table;
mod names;
mod objects;
mod switch;

use index_vec::IndexVec;
use ply8_ir as ir;
use ply8_ir::analysis::{CallGraph, Cfg, Summary, ValueFacts};
use ply8_ir::{FunctionId, Linkage};

use crate::backend::Backend;
use crate::mir::{self, Variable, Width};

pub use jump_table::Dispatch;

pub fn lower(source: &ir::Program, backend: &dyn Backend, goal: ir::Goal) -> mir::Program {
    let is_handler = |function: &ir::Function| function.linkage == Linkage::Interrupt;
    let foreign = reached_from(source, |function| {
        is_handler(function) || function.linkage == Linkage::Export && function.name != "main"
    });
    let handlers = source.functions.iter().filter(|function| is_handler(function));
    let threads: Vec<_> =
        handlers.map(|handler| reached_from(source, |function| function.name == handler.name)).collect();
    let summary = Summary::new(source);
    let count = source.functions.len();
    let mut program = mir::Program {
        vars: IndexVec::new(),
        functions: IndexVec::new(),
        init: FunctionId::from_usize(count),
        root: FunctionId::from_usize(count + 1),
        groups: Vec::new(),
        debug: source.debug.clone(),
    };
    let objects = objects::declare(source, &foreign, &mut program);
    for (id, function) in source.functions.iter_enumerated() {
        let shell = signature(function, foreign[id], &mut program);
        let thread = threads.iter().position(|members| members[id]).map_or(0, |handler| handler as u32 + 1);
        program.functions.push(mir::Function { thread, ..shell });
    }
    for (id, function) in source.functions.iter_enumerated().filter(|(_, function)| !function.is_extern()) {
        let cfg = Cfg::new(function);
        let facts = ValueFacts::new(id, function, &cfg, &summary);
        let (blocks, names) = function::lower(function, &facts, id, &objects, backend, goal, &mut program);
        (program.functions[id].blocks, program.functions[id].names) = (blocks, names);
    }
    program
}

fn reached_from(source: &ir::Program, is_root: impl Fn(&ir::Function) -> bool) -> IndexVec<FunctionId, bool> {
    CallGraph::new(source).reachable(source.functions.indices().filter(|&id| is_root(&source.functions[id])))
}

fn width_of(ty: ir::Ty) -> Width {
    match ty {
        ir::Ty::I8 => Width::Byte,
        ir::Ty::I16 => Width::Word,
        ir::Ty::I32 => unreachable!("legalising removes i32"),
    }
}

/// A function with its parameters and results, and no code yet.
fn signature(function: &ir::Function, foreign: bool, program: &mut mir::Program) -> mir::Function {
    let mut declare = |role: &str, types: &[ir::Ty]| {
        let variable = |(number, &ty): (usize, &ir::Ty)| Variable {
            width: width_of(ty),
            exclusive: foreign,
            ..Variable::scalar(format!("{}.{role}{number}", function.name))
        };
        types.iter().enumerate().map(|each| program.vars.push(variable(each))).collect()
    };
    let params: Vec<ir::Ty> = function.params().iter().map(|&param| function.types[param]).collect();
    mir::Function {
        name: function.name.clone(),
        linkage: function.linkage,
        max_depth: function.max_depth,
        calls: function.calls.get(),
        params: declare("parameter", &params),
        results: declare("result", &function.results),
        blocks: IndexVec::new(),
        foreign,
        thread: 0,
        names: Default::default(),
        span: function.span,
    }
}
