//! Where the program meets what lies outside it: assembly, start-up code, interrupts and ports.

mod startup;

use ply8_ir::{Linkage, Location, Space};
use ply8_source::Diagnostic;

use crate::backend::{Backend, Facts, Passing};
use crate::mir::{self, Block, Exit, Function, Inst, Op, Program, Var, Variable, Width};

type Vars = index_vec::IndexVec<Var, Variable>;

pub fn connect(program: &mut Program, backend: &dyn Backend) -> Result<(), Vec<Diagnostic>> {
    let calls_back = program.assembly_calls_back();
    for function in program.functions.iter_mut().filter(|function| function.linkage != Linkage::Internal) {
        fix_convention(function, backend.facts(), &mut program.vars)?;
        if function.is_extern() {
            function.blocks.push(extern_body(function, backend.facts(), calls_back, &mut program.vars));
        }
    }
    startup::add(program);
    program.find_groups();
    refuse_impossible(program, backend)
}

/// Pins the parameters and results that the convention passes in cells.
fn fix_convention(function: &Function, facts: &Facts, vars: &mut Vars) -> Result<(), Diagnostic> {
    let unit = match facts.widest {
        Width::Byte => "bytes",
        Width::Word => "registers",
    };
    for (role, list) in [("parameter", &function.params), ("result", &function.results)] {
        if list.len() > facts.passing.len() {
            let message = format!("the {role}s of `{}` take {} {unit}", function.name, list.len());
            let limit =
                format!("calls to and from assembly pass at most {} {unit} on this CPU", facts.passing.len());
            return Err(Diagnostic::error(message)
                .at(function.span)
                .note(limit)
                .help("pass the rest in a pinned variable"));
        }
        for (&var, passing) in list.iter().zip(&facts.passing) {
            if let Passing::Cell(address) = *passing {
                (vars[var].pin, vars[var].exclusive) = (Some(address), false);
            }
        }
    }
    Ok(())
}

/// What the analyses must assume of assembly: it writes its results and the cells for arguments. If
/// it `calls_back`, the exported functions write the cells for return addresses too.
fn extern_body(function: &Function, facts: &Facts, calls_back: bool, vars: &mut Vars) -> Block {
    let arguments = facts.passing.iter().skip(function.results.len()).filter_map(|passing| match *passing {
        Passing::Cell(address) => Some(address),
        Passing::Register(_) | Passing::ByWidth(_) => None,
    });
    let links = facts.links.iter().filter(|_| calls_back).flat_map(|links| links.pairs.into_iter().flatten());
    let mut written = function.results.clone();
    for address in arguments.chain(links) {
        let cell = Variable::scalar("clobbered".into());
        written.push(vars.push(Variable { pin: Some(address), exclusive: function.foreign, ..cell }));
    }
    let insts = vec![Inst { op: Op::Clobber(written), location: Location::NONE }];
    Block { insts, ..Block::empty(Exit::Return { link: mir::Parts::new() }, Location::NONE) }
}

fn refuse_impossible(program: &Program, backend: &dyn Backend) -> Result<(), Vec<Diagnostic>> {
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
                if variable.array().is_some_and(|array| array.memory == mir::Memory::Device(Space::Port))
                    && let Some(reason) = backend.refuses_port(variable.pin.unwrap_or(0), element)
                {
                    let error = Diagnostic::error(format!("cannot reach the port `{}`", variable.name));
                    errors.push(error.at(inst.location.span).note(reason));
                }
            }
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
