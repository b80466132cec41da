//! The code generator of ply8.
//!
//! [`generate`] is the whole pipeline. Everything but `z80`, `mos6502`, `f8` and `i8086` is shared;
//! what another CPU would have to supply is the trait in `backend`.
//!
//! Internal to ply8: this API may change in any release.

#![warn(clippy::iter_over_hash_type)]

mod abi;
mod account;
mod analyses;
mod backend;
mod check;
mod code;
mod f8;
mod finish;
mod homes;
mod i8086;
mod lower;
mod lower_bound;
mod mir;
mod mos6502;
mod output;
#[cfg(test)]
mod pass_tests;
mod prepare;
mod select;
mod split;
mod storage;
#[cfg(test)]
mod tests;
mod weights;
mod words;
mod z80;

use std::ops::Range;

use ply8_ir::{Costs, Goal, Legality};
use ply8_isa::Cpu;
use ply8_source::Diagnostic;

use analyses::Analyses;
use backend::{Backend, JumpSpill};
use code::Codes;
pub use finish::SHARED as SHARED_CODE;
use lower_bound::LowerBound;
pub use lower_bound::is_far_too_large;
use mir::{VarSet, Width};
pub use output::{Error, FunctionCode, Home, Line, Output, Placed, Residence, VariableAccess};
use prepare::Saving;
use select::select;
use storage::Plan;

/// The search for contracts may take this many times the work of selecting a function once.
const PASSES: u64 = 120;
/// How often storage is planned again because the code used a home that there was no room for.
const REPLANS: usize = 3;

#[derive(Clone, Debug)]
pub struct Options {
    pub cpu: Cpu,
    pub goal: Goal,
    /// How many bytes the program's whole running time is worth, for [`Goal::Speed`].
    pub time_worth: f64,
    /// Then no time is taken over making cold code short.
    pub has_rom_to_spare: bool,
    /// Free addresses: the target's regions, less the fixed sections of its assembly.
    pub rom: Vec<Range<u32>>,
    pub ram: Vec<Range<u32>>,
    /// The part of `ram` for `#[persistent]` variables; if empty, any RAM will do.
    pub battery: Vec<Range<u32>>,
    /// Stack that start-up code or firmware may use on top of the program's own.
    pub stack_reserve: u32,
    /// Whether shared code may go at the addresses that one-byte calls reach, where those are in `rom`.
    pub restarts: bool,
    /// Whether assembly and firmware leave the index register that the compiler has no other need of.
    pub spare_index_register: bool,
}

fn backend_for(cpu: Cpu) -> Result<&'static dyn Backend, Diagnostic> {
    backend::for_cpu(cpu).ok_or_else(|| Diagnostic::error(format!("Ply cannot be compiled for the {cpu}")))
}

/// What a CPU's back end can do and what that costs, for the optimiser.
pub struct Description {
    pub legality: Legality,
    pub costs: Costs,
    /// The bytes of a whole program's code for each that the costs add up to.
    pub bytes_for_estimate: f64,
}

/// See [`Options::spare_index_register`].
pub fn describe(cpu: Cpu, spare_index_register: bool) -> Result<Description, Diagnostic> {
    let facts = backend_for(cpu)?.facts();
    let share = facts.spare_index_register.filter(|_| spare_index_register).unwrap_or(1.0);
    Ok(Description {
        legality: facts.legality,
        costs: facts.costs,
        bytes_for_estimate: facts.bytes_for_estimate * share,
    })
}

/// Compiles a legalised program. Too little RAM is an error here; too little ROM is the linker's,
/// unless it is far too little.
pub fn generate(source: &ply8_ir::Program, options: &Options) -> Result<Output, Error> {
    let backend = backend_for(options.cpu)?;
    let mut program = lower_and_prepare(source, backend, options)?;
    let bound = LowerBound::of(&program, backend);
    if let Some(refusal) = bound.refusal(&program, &options.rom) {
        return Err(Error { diagnostics: vec![refusal], is_far_too_large: true });
    }
    if let Some(output) = compile(source, &program, backend, options, None)? {
        debug_assert!(bound.bytes() <= output.rom_bytes(), "the lower bound is no bound");
        return Ok(output);
    }
    // Some function is so tangled that its long jumps need a cell, which the variables must leave free.
    let spill = backend.jump_spill().expect("only a jump that destroys a register can fail to be relaxed");
    let cell = mir::Variable::scalar("jump spill".into());
    program.vars.push(mir::Variable { pin: Some(spill.cell), exclusive: true, ..cell });
    Ok(compile(source, &program, backend, options, Some(spill))?
        .expect("with spills, every jump can be relaxed"))
}

/// `None` if the code needs a `spill` cell and has been given none.
fn compile(
    source: &ply8_ir::Program,
    program: &mir::Program,
    backend: &dyn Backend,
    options: &Options,
    spill: Option<JumpSpill>,
) -> Result<Option<Output>, Error> {
    let analyses = Analyses::of(program, backend, options);
    let (plan, mut codes, used) = plan_and_select(&analyses)?;
    let context = analyses.context(&plan);
    check::selection(&context, &codes).map_err(Diagnostic::from)?;
    finish::add_frames(&context, &mut codes);
    let Some(finished) = finish::finish(&context, codes.clone(), options.goal, spill) else {
        return Ok(None);
    };
    check::finishing(&context, &codes, &finished, spill).map_err(Diagnostic::from)?;
    let (object, mut functions) = finish::encode(&context, &finished, &used);
    homes::note_arrivals(source, &context, &codes, &mut functions);
    Ok(Some(Output {
        object,
        init: functions.pop().expect("the last function is `ply_init`"),
        functions,
        tables: account::placed(program, &plan, &used, account::is_table),
        variables: account::placed(program, &plan, &used, mir::Variable::is_ram),
        homes: homes::homes(&context, &used),
        ram_used: account::ram_used(program, &plan, &used),
        stack: plan.stack.clone(),
        machine_ir: program.to_string(),
        debug: program.debug.clone(),
    }))
}

fn lower_and_prepare(
    source: &ply8_ir::Program,
    backend: &dyn Backend,
    options: &Options,
) -> Result<mir::Program, Vec<Diagnostic>> {
    let with = |saving| {
        let mut program = lower::lower(source, backend, options.goal);
        match backend.facts().widest {
            Width::Byte => split::split_words(&mut program, backend.facts()),
            Width::Word => words::keep_words(&mut program),
        }
        abi::connect(&mut program, backend)?;
        prepare::prepare(&mut program, backend, options, saving);
        Ok(program)
    };
    let facts = backend.facts();
    let program = with(if facts.links.is_some() { Saving::InArray } else { Saving::OnStack })?;
    match facts.longest_stack {
        Some(most) if storage::stack_bound(&program, facts, false) + options.stack_reserve > most => {
            with(Saving::InArray)
        }
        _ => Ok(program),
    }
}

/// Addresses decide what instructions cost, and instructions decide which homes are used. So a quick
/// selection over a guessed plan comes first, and tells the real plan what matters.
fn plan_and_select(analyses: &Analyses) -> Result<(Plan, Codes, VarSet), Error> {
    let (program, facts, planner) = (analyses.program, analyses.backend.facts(), analyses.planner());
    let passes = if analyses.options.goal == Goal::None { 0 } else { PASSES };
    let guess = planner.plan(&account::guess_usage(program, &analyses.weights, facts), None);
    let draft = select(&analyses.context(&guess), 0);
    let mut usage = account::measure_usage(program, &draft, facts);
    let mut replans = 0;
    loop {
        let plan = planner.plan(&usage, Some(&draft));
        assert_eq!(storage::check::check(program, &analyses.graph, &plan), Ok(()));
        let hopeless = plan.is_hopeless(program);
        let codes = select(&analyses.context(&plan), if hopeless { 0 } else { passes });
        usage = account::measure_usage(program, &codes, facts);
        let used = account::used_set(program, &usage);
        if !plan.overflows(program, &usage) {
            return Ok((plan, codes, used));
        } else if hopeless || replans == REPLANS {
            return Err(account::overflow_error(program, &plan, &used));
        }
        replans += 1;
    }
}
