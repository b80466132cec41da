//! From legal SSA form to the machine IR.

mod arithmetic;
mod compare;
mod function;
mod objects;
mod startup;
mod switch;

use index_vec::IndexVec;
use ply8_ir as ir;
use ply8_ir::analysis::{CallGraph, Cfg, Facts, Summary};
use ply8_ir::{FunctionId, Linkage};
use ply8_source::{Diagnostic, Span};

use crate::backend::{Backend, Passing};
use crate::mir::{self, Block, Exit, Inst, Op, Var, Variable};

pub fn lower(
    source: &ir::Program,
    backend: &dyn Backend,
    goal: ir::Goal,
) -> Result<mir::Program, Vec<Diagnostic>> {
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
    };
    let objects = objects::declare(source, &foreign, &mut program);
    for (id, function) in source.functions.iter_enumerated() {
        let shell = signature(function, foreign[id], backend, &mut program)?;
        let thread = threads.iter().position(|members| members[id]).map_or(0, |handler| handler as u32 + 1);
        program.functions.push(mir::Function { thread, ..shell });
    }
    for (id, function) in source.functions.iter_enumerated() {
        let first = program.vars.len();
        program.functions[id].blocks = match function.linkage {
            Linkage::Extern { .. } => extern_body(id, backend, &mut program),
            _ => {
                let cfg = Cfg::new(function);
                let facts = Facts::new(id, function, &cfg, &summary);
                function::lower(function, &facts, id, &objects, backend, goal, &mut program)
            }
        };
        program.vars.iter_mut().skip(first).for_each(|variable| variable.exclusive = foreign[id]);
    }
    startup::add(source, &objects, &mut program);
    program.find_groups();
    refuse_impossible(&program, backend)?;
    Ok(program)
}

fn reached_from(source: &ir::Program, is_root: impl Fn(&ir::Function) -> bool) -> IndexVec<FunctionId, bool> {
    CallGraph::new(source).reachable(source.functions.indices().filter(|&id| is_root(&source.functions[id])))
}

/// A function with its parameters and results, and no code yet.
fn signature(
    function: &ir::Function,
    foreign: bool,
    backend: &dyn Backend,
    program: &mut mir::Program,
) -> Result<mir::Function, Diagnostic> {
    let passing = &backend.facts().passing;
    let mut bytes = |role: &str, count: u32| {
        let fixed = function.linkage != Linkage::Internal;
        if fixed && count as usize > passing.len() {
            let message = format!("the {role}s of `{}` take {count} bytes", function.name);
            let limit =
                format!("calls to and from assembly pass at most {} bytes on this CPU", passing.len());
            return Err(Diagnostic::error(message)
                .at(function.span)
                .note(limit)
                .help("pass the rest in a pinned variable"));
        }
        let declare = |byte: usize| {
            let pin = match passing.get(byte) {
                Some(&Passing::Cell(address)) if fixed => Some(address),
                _ => None,
            };
            let name = format!("{}.{role}{byte}", function.name);
            program.vars.push(Variable { pin, exclusive: foreign && pin.is_none(), ..Variable::scalar(name) })
        };
        Ok((0..count as usize).map(declare).collect::<Vec<Var>>())
    };
    Ok(mir::Function {
        name: function.name.clone(),
        linkage: function.linkage,
        max_depth: function.max_depth,
        params: bytes(
            "parameter",
            function.params().iter().map(|&param| function.types[param].bytes()).sum(),
        )?,
        results: bytes("result", function.results.iter().map(|ty| ty.bytes()).sum())?,
        blocks: IndexVec::new(),
        foreign,
        thread: 0,
        span: function.span,
    })
}

/// What the analyses must assume of assembly: it writes its results and the cells for arguments.
fn extern_body(
    id: FunctionId,
    backend: &dyn Backend,
    program: &mut mir::Program,
) -> IndexVec<mir::BlockId, Block> {
    let mut written = program.functions[id].results.clone();
    for passing in backend.facts().passing.iter().skip(written.len()) {
        if let &Passing::Cell(address) = passing {
            written.push(
                program.vars.push(Variable { pin: Some(address), ..Variable::scalar("clobbered".into()) }),
            );
        }
    }
    let insts = vec![Inst { op: Op::Clobber(written), span: Span::NONE }];
    [Block { insts, exit: Exit::Return { link: mir::Bytes::new() }, span: Span::NONE }].into_iter().collect()
}

fn refuse_impossible(program: &mir::Program, backend: &dyn Backend) -> Result<(), Vec<Diagnostic>> {
    let mut errors = Vec::new();
    for function in &program.functions {
        if function.linkage == Linkage::Interrupt && backend.facts().interrupt_stack.is_none() {
            let error =
                Diagnostic::error(format!("`{}` is an interrupt handler", function.name)).at(function.span);
            errors.push(
                error.note("on this CPU an interrupt destroys the return address").help("poll the device"),
            );
        }
        for inst in function.blocks.iter().flat_map(|block| &block.insts) {
            let mut elements: Vec<_> = inst.op.places().iter().filter_map(|place| place.element()).collect();
            inst.op.each_source(|_, src| elements.extend(src.element()));
            for element in elements {
                let variable = &program.vars[element.array];
                if variable.array().is_some_and(|array| array.memory == mir::Memory::Device(ir::Space::Port))
                    && let Some(reason) = backend.refuses_port(variable.pin.unwrap_or(0), element)
                {
                    let error = Diagnostic::error(format!("cannot reach the port `{}`", variable.name));
                    errors.push(error.at(inst.span).note(reason));
                }
            }
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
