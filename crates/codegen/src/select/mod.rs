//! One selector for all CPUs, which chooses instructions and registers together, by cost.
//!
//! Within a block, a beam search runs the back end's patterns over a tracked machine state
//! ([`emitter`], [`beam`]). A block with one predecessor inherits its state; every other border has
//! a contract ([`solver`]), and a local search improves the contracts ([`tuner`]). Callees go first,
//! so each function picks its own argument registers and callers know just what it overwrites.

mod beam;
mod callers;
mod choices;
mod contract;
mod emitter;
mod hazards;
mod holders;
mod invariants;
mod moves;
mod outlook;
mod prices;
mod regions;
mod registers;
mod solver;
mod state;
mod tuner;

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Linkage};

use crate::backend::Backend;
use crate::check::Join;
use crate::code::{self, Code, Codes, Label};
use crate::mir::liveness::Liveness;
use crate::mir::{BlockId, ENTRY, Exit, Op, Program, Src, Test, Var, VarSet};
use crate::storage::{Partners, Plan};
use crate::weights::Weights;
use beam::Breadth;
use callers::Callers;
pub use emitter::Emitter;
use invariants::invariant;
pub use moves::Candidates;
pub use registers::{Reg, Regs, Tracked};
use solver::{Choice, End, Solved, Solver};
pub use state::Pointer;
use state::{Entry, State};
use tuner::{Trees, Tuner};

/// `None` means that this way through a pattern leads nowhere.
pub type Try<T = ()> = Option<T>;

/// The search for contracts gains more from many tries than from a wide beam in each.
const QUICK: Breadth = Breadth { width: 2, detours: 1, forks: 1 };
const FINAL: Breadth = Breadth { width: 6, detours: 2, forks: 2 };

pub struct Context<'a> {
    pub program: &'a Program,
    pub liveness: &'a Liveness,
    pub partners: &'a Partners,
    pub weights: &'a Weights,
    pub plan: &'a Plan,
    pub backend: &'a dyn Backend,
    pub ram: &'a [std::ops::Range<u32>],
}

impl Context<'_> {
    /// How many ordinary accesses one to this variable's home is worth.
    fn access_factor(&self, var: Var) -> f64 {
        let (facts, home) = (self.backend.facts(), self.plan.homes[var]);
        let bytes = facts.cells.iter().find(|cell| cell.0 == home).map_or(facts.beyond_cells, |cell| cell.1);
        bytes / f64::from(facts.access.0)
    }

    /// Replaces an address by the number that it is.
    fn resolve(&self, src: Src) -> Src {
        match src {
            Src::AddressByte(array, byte) => Src::Const((self.plan.homes[array] >> (8 * byte)) as u8),
            Src::Address(array) => Src::Word(self.plan.homes[array] as u16),
            _ => src,
        }
    }
}

/// What a caller must know of a function.
pub struct Convention {
    entry: State,
    exit: State,
    /// What it may read, from the registers of `entry` or else from their homes.
    reads: VarSet,
    clobbers: Regs,
    /// Callers have been promised `entry` and `exit` before the function is compiled.
    fixed: bool,
}

type Conventions = IndexVec<FunctionId, Convention>;

/// `passes` bounds the search for contracts, in multiples of the work of selecting once.
pub fn select(context: &Context, passes: u64) -> Codes {
    let program = context.program;
    let mut recursive: IndexVec<FunctionId, bool> = index_vec![false; program.functions.len()];
    for group in &program.groups {
        group.functions.iter().for_each(|&id| recursive[id] = group.recursive);
    }
    let mut conventions: Conventions =
        program.functions.indices().map(|id| first_convention(context, id, recursive[id])).collect();
    let callers = (passes > 0).then(|| Callers::of_each(context));
    let mut codes = index_vec![Code::default(); program.functions.len()];
    for id in program.callees_first().filter(|&id| program.is_emitted(id)) {
        let mut solver = Solver::new(context, &conventions, id, QUICK);
        let (exit, recursive) =
            (solver.exit(), conventions[id].fixed && program.functions[id].linkage == Linkage::Internal);
        solver.set_contract(ENTRY, conventions[id].entry);
        solver.set_contract(exit, conventions[id].exit);
        let mut tuner = Tuner::new(&mut solver);
        if let Some(callers) = &callers {
            tuner.improve(&callers[id], passes);
            tuner.solver().set_breadth(FINAL);
            tuner.solve_again();
        }
        let trees = tuner.trees;
        codes[id] = assemble(&solver, &trees);
        if !recursive && program.functions[id].linkage == Linkage::Internal {
            let (entry, exit) = (*solver.contract(ENTRY), returning_state(&solver, &trees));
            let passed = [entry, exit]
                .iter()
                .flat_map(State::entries)
                .fold(Regs::NONE, |set, entry| set | entry.regs());
            let facts = context.backend.facts();
            let written = |line: &code::Line| {
                line.callee().map_or(Regs::NONE, |callee| conventions[callee].clobbers)
                    | facts.tracked.overlapping(line.form.writes)
            };
            let clobbers = codes[id]
                .lines()
                .map(written)
                .fold(passed | facts.call.clobbers | Regs::SIGNS | Regs::CARRY, |all, one| all | one);
            let convention = &mut conventions[id];
            (convention.entry, convention.exit, convention.clobbers) = (entry, exit, clobbers);
        }
        codes[id].returns_signs = conventions[id].exit.occupants(Regs::SIGNS).next().is_some();
    }
    let facts = context.backend.facts();
    for (code, convention) in codes.iter_mut().zip(&conventions) {
        code.invariants.exit = invariant(&convention.exit, facts);
        if code.blocks.is_empty() {
            let invariant = invariant(&convention.entry, facts);
            code.invariants.joins.push(Join { block: ENTRY, label: code::START, invariant });
        }
    }
    codes
}

/// The convention that holds until the function is compiled. Assembly has one of its own, and
/// recursive functions use its registers too.
fn first_convention(context: &Context, id: FunctionId, recursive: bool) -> Convention {
    let (function, liveness, facts) =
        (&context.program.functions[id], context.liveness, context.backend.facts());
    let reads = &liveness.entry[id][ENTRY] | &liveness.summaries[id].reads;
    let in_registers = |vars: &[Var], live: &VarSet| {
        let mut state = State::default();
        for (&var, passing) in vars.iter().zip(&facts.passing).filter(|(var, _)| live.contains(var.index())) {
            if let Some(reg) = passing.register(context.program.vars[var].width) {
                state.put(Entry::held_in(var, reg, true)).expect("there are fewer registers than entries");
            }
        }
        state
    };
    let fixed = recursive || function.linkage != Linkage::Internal;
    let (entry, exit) = match fixed {
        true => (in_registers(&function.params, &reads), in_registers(&function.results, &liveness.exit[id])),
        false => Default::default(),
    };
    let is_free = recursive && function.linkage == Linkage::Internal;
    let exit = is_free.then(|| single_result(context, id)).flatten().unwrap_or(exit);
    Convention { entry, exit, reads, clobbers: Regs::ALL, fixed }
}

/// Where a function's only result is best left: in the accumulator, and in the flags if most calls
/// branch on it at once. Where restoring a frame needs the accumulator, it goes elsewhere.
fn single_result(context: &Context, id: FunctionId) -> Option<State> {
    let facts = context.backend.facts();
    let &[result] = &context.program.functions[id].results[..] else { return None };
    context.liveness.exit[id].contains(result.index()).then_some(())?;
    let (mut calls, mut tested, mut popping) = (0, 0, 0);
    for block in context.program.functions.iter().flat_map(|function| &function.blocks) {
        for position in (0..block.insts.len()).filter(|&position| block.insts[position].op == Op::Call(id)) {
            let rest = &block.insts[position + 1..];
            let pops = rest.iter().take_while(|inst| matches!(inst.op, Op::Pop(_))).count();
            let tests = matches!(block.exit, Exit::Branch { test: Test::Equal(Src::Var(var), Src::Const(0) | Src::Word(0)), .. } if var == result);
            (calls, tested, popping) = (
                calls + 1,
                tested + usize::from(tests && pops == rest.len()),
                popping + usize::from(pops > 0),
            );
        }
    }
    let width = context.program.vars[result].width;
    let places = match context.backend.result_register_across_pops() {
        Some(reg) if 2 * popping > calls => reg.into(),
        _ => {
            Regs::from(facts.registers[0].resized(width))
                | if 2 * tested > calls { Regs::SIGNS } else { Regs::NONE }
        }
    };
    let mut state = State::default();
    state.put(Entry::new(result, width, places, true)).map(|()| state)
}

/// The contract of the return, and whatever else holds at every return.
fn returning_state(solver: &Solver, trees: &Trees) -> State {
    let mut states = Vec::new();
    for tree in trees.iter().flatten() {
        tree.each_border(&mut |border, _, met, _| states.extend((border == solver.exit()).then_some(*met)));
    }
    let mut common =
        states.iter().fold(states.first().copied().unwrap_or_default(), |all, one| all.meet(one));
    let promised = solver.contract(solver.exit());
    common.update(|entry| promised.entry(entry.var()).map(|_| entry));
    common.pointers = [None; 2];
    common
}

fn assemble(solver: &Solver, trees: &Trees) -> Code {
    let mut labels: IndexVec<BlockId, Option<Label>> = index_vec![None; trees.len() + 1];
    solver.joins().enumerate().for_each(|(number, join)| labels[join] = Some(Label::from_usize(number)));
    let mut code = Code::default();
    let placeholder = code::Block {
        lines: Vec::new(),
        exit: code::Exit::Stop,
        known_condition: None,
        weight: Default::default(),
        location: solver.function.span.into(),
    };
    code.blocks.resize(solver.joins().count(), placeholder);
    for (number, join) in solver.joins().enumerate() {
        let tree = trees[join]
            .as_ref()
            .unwrap_or_else(|| panic!("no pattern fits block {join:?} of `{}`", solver.function.name));
        code.blocks[number] = block_of(tree, &labels, solver.context.backend, &mut code);
        let invariant = invariant(solver.contract(join), solver.context.backend.facts());
        code.invariants.joins.push(Join { block: join, label: Label::from_usize(number), invariant });
    }
    code
}

fn block_of(
    solved: &Solved,
    labels: &IndexVec<BlockId, Option<Label>>,
    backend: &dyn Backend,
    code: &mut Code,
) -> code::Block {
    let mut add = |next: &Solved| {
        let block = block_of(next, labels, backend, code);
        code.blocks.push(block)
    };
    let exit = match &solved.end {
        End::Border { border, .. } => labels[*border].map_or(code::Exit::Stop, code::Exit::Jump),
        End::Branch { choice, then, otherwise } => match (*choice, add(then), add(otherwise)) {
            (Choice::Flags { condition, chance }, then, otherwise) => {
                code::Exit::Branch { condition, then, otherwise, chance }
            }
            (Choice::Table(split), then, otherwise) => code::Exit::Table { split, then, otherwise },
        },
        End::Never => code::Exit::Stop,
    };
    let mut lines = solved.lines.clone();
    backend.tidy_lines(&mut lines);
    let known_condition =
        if let End::Border { met, .. } = &solved.end { met.known_condition() } else { None };
    code::Block { lines, exit, known_condition, weight: solved.weight, location: solved.location }
}
