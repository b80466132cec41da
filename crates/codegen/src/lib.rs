//! The code generator of ply8.
//!
//! [`generate`] is the whole pipeline. Everything but `z80`, `mos6502` and `f8` is shared; what
//! another CPU would have to supply is the trait in `backend`.
//!
//! Internal to ply8: this API may change in any release.

mod account;
mod backend;
mod code;
mod f8;
mod finish;
mod lower;
mod mir;
mod mos6502;
mod output;
mod prepare;
mod select;
mod storage;
mod weights;
mod z80;

use std::ops::Range;

use ply8_ir::{Goal, Profile};
use ply8_isa::Cpu;
use ply8_source::Diagnostic;

use mir::interference::Interference;
use mir::liveness::Liveness;
pub use output::{FunctionCode, Line, Output, Placed};
use select::{Context, select};
use storage::Planner;
use weights::Weights;

/// The search for contracts may take this many times the work of selecting a function once.
const PASSES: u64 = 60;
/// How often storage is planned again because the code used a home that there was no room for.
const REPLANS: usize = 3;

#[derive(Clone, Debug)]
pub struct Options {
    pub cpu: Cpu,
    pub goal: Goal,
    /// Scales what a cycle is worth against a byte; 1 is usual for the goal.
    pub haste: f64,
    /// Tells which code is hot. Without it, that is guessed from loops and calls.
    pub profile: Option<Profile>,
    /// Free addresses: the target's regions, less the fixed sections of its assembly.
    pub rom: Vec<Range<u32>>,
    pub ram: Vec<Range<u32>>,
    /// The part of `ram` for `#[persistent]` variables; if empty, any RAM will do.
    pub battery: Vec<Range<u32>>,
    /// Stack that start-up code or firmware may use on top of the program's own.
    pub stack_reserve: u32,
}

/// Compiles a legalised program. Too little RAM is an error here; too little ROM is the linker's.
pub fn generate(source: &ply8_ir::Program, options: &Options) -> Result<Output, Vec<Diagnostic>> {
    let backend = backend::for_cpu(options.cpu)
        .ok_or_else(|| Diagnostic::error(format!("Ply cannot be compiled for the {}", options.cpu)))?;
    let facts = backend.facts();
    let mut program = lower::lower(source, backend, options.goal)?;
    prepare::prepare(&mut program, backend, options.goal);

    let program = &program;
    let liveness = &Liveness::of(program);
    let graph = &Interference::of(program, liveness);
    let partners = &storage::partners(program);
    let weights = &Weights::of(program, facts, options);
    let planner = Planner { program, graph, partners, backend, options };
    let context = |plan| Context { program, liveness, partners, weights, plan, backend, ram: &options.ram };

    // Addresses decide what instructions cost, and instructions decide which homes are used. So a
    // quick selection over a guessed plan comes first, and tells the real plan what matters.
    let guess = planner.plan(&account::guess_usage(program, weights, facts), 0);
    let draft = select(&context(&guess), 0);
    let (mut demand, filler) = (account::measure_usage(program, &draft, facts), account::filler(&draft));
    for replans in 0.. {
        let plan = planner.plan(&demand, filler);
        debug_assert_eq!(storage::check::check(program, graph, &plan), Ok(()));
        let context = Context { plan: &plan, ..context(&guess) };
        let codes = select(&context, if options.goal == Goal::None { 0 } else { PASSES });
        let usage = account::measure_usage(program, &codes, facts);
        let used = account::used_set(program, &usage);
        if plan.overflows(&usage) {
            if replans == REPLANS || plan.arrays_overflow(program) {
                return Err(vec![account::overflow_error(program, &plan, &used)]);
            }
            demand = usage;
            continue;
        }
        let (object, mut functions) =
            finish::encode(&context, &finish::finish(&context, codes, options.goal), &used);
        return Ok(Output {
            object,
            init: functions.pop().expect("the last function is `ply_init`"),
            functions,
            tables: account::placed(program, &plan, &used, account::is_table),
            variables: account::placed(program, &plan, &used, mir::Variable::is_ram),
            ram_used: account::ram_used(program, &plan, &used),
            stack: plan.stack.clone(),
            machine_ir: program.to_string(),
        });
    }
    unreachable!("the loop returns")
}
