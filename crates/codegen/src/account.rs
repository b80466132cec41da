//! What the selected code really uses of the storage plan.

use index_vec::index_vec;
use ply8_source::Diagnostic;

use crate::backend::Facts;
use crate::code::{Code, Codes, size_of};
use crate::mir::{Memory, Program, SCRATCHPAD, Var, VarSet, Variable, members};
use crate::storage::{OVERFLOW, Plan, Space, Usage};
use crate::weights::Weights;
use crate::{Error, Placed};

/// How many variables an overflow lists.
const LARGEST_LISTED: usize = 6;

/// A first guess at the use of each home: every mention counts.
pub fn guess_usage(program: &Program, weights: &Weights, facts: &Facts) -> Usage {
    let mut usage = index_vec![0.0; program.vars.len()];
    for (id, function) in program.functions.iter_enumerated() {
        for (block, contents) in function.blocks.iter_enumerated() {
            let access = weights.block(id, block).cost(facts.access.0, facts.access.1) as f64;
            contents.insts.iter().for_each(|inst| inst.op.each_var(|var| usage[var] += access));
            contents.exit.each_use(|var| usage[var] += access);
        }
    }
    usage
}

pub fn measure_usage(program: &Program, codes: &Codes, facts: &Facts) -> Usage {
    let mut usage = index_vec![0.0; program.vars.len()];
    for block in codes.iter().flat_map(|code| &code.blocks) {
        for line in &block.lines {
            for var in line.about.into_iter().chain(line.also) {
                usage[var] += block.weight.cost(facts.access.0, facts.access.1) as f64;
            }
        }
    }
    // Assembly and hardware need no instruction of ours to use something.
    let mut keep = |var: Var| usage[var] = f64::max(usage[var], 1.0);
    program
        .vars
        .indices()
        .filter(|&var| program.vars[var].pin.is_some() || program.vars[var].array().is_some())
        .for_each(&mut keep);
    usage
}

pub fn function_sizes(codes: &Codes) -> Vec<u32> {
    let size = |code: &Code| {
        code.blocks
            .iter()
            .map(|block| size_of(&block.lines) + if block.exit == crate::code::Exit::Stop { 0 } else { 2 })
            .sum::<u32>()
    };
    codes.iter().map(size).collect()
}

pub fn used_set(program: &Program, usage: &Usage) -> VarSet {
    let mut used = program.var_set();
    used.extend(usage.indices().filter(|&var| usage[var] > 0.0).map(Var::index));
    used
}

/// The bytes of RAM in use, real or not.
fn occupied(program: &Program, plan: &Plan, used: &VarSet) -> Space {
    let mut space = Space::new(&[plan.stack.clone(), plan.reserved.clone()]);
    for var in members(used).filter(|&var| program.vars[var].is_ram()) {
        space.add(plan.homes[var]..plan.homes[var] + program.vars[var].size());
    }
    space
}

pub fn ram_used(program: &Program, plan: &Plan, used: &VarSet) -> u32 {
    occupied(program, plan, used).free_bytes()
}

pub fn placed(
    program: &Program,
    plan: &Plan,
    used: &VarSet,
    wanted: impl Fn(&Variable) -> bool,
) -> Vec<Placed> {
    let describe = |var: Var| {
        let (variable, home) = (&program.vars[var], plan.homes[var]);
        Placed {
            name: variable.name.clone(),
            address: (home < SCRATCHPAD).then_some(home as u16),
            bytes: variable.size(),
        }
    };
    members(used)
        .filter(|&var| program.vars[var].global && wanted(&program.vars[var]))
        .map(describe)
        .collect()
}

pub fn is_table(variable: &Variable) -> bool {
    variable.array().is_some_and(|array| matches!(array.memory, Memory::Rom(_)))
}

pub fn overflow_error(program: &Program, plan: &Plan, used: &VarSet) -> Error {
    let homeless = occupied(program, plan, used).free_within(OVERFLOW..u32::MAX);
    let mut error = match homeless.checked_sub(plan.unused).filter(|&excess| excess > 0) {
        Some(excess) => {
            Diagnostic::lack_of_room(format!("the program does not fit in RAM: it needs {excess} bytes more"))
        }
        None if plan.stack.start >= OVERFLOW => Diagnostic::lack_of_room(format!(
            "the program does not fit in RAM: no place can hold its stack of {} bytes",
            plan.stack.len()
        ))
        .help("lower a `max_depth`, or keep fewer values alive across recursive calls"),
        None => Diagnostic::lack_of_room(format!(
            "the program does not fit in RAM: {homeless} bytes are left over, and the free space is in smaller pieces"
        )),
    };
    let mut largest = placed(program, plan, used, Variable::is_ram);
    let listed: u32 = largest.iter().map(|variable| variable.bytes).sum::<u32>() + plan.stack.len() as u32;
    let rest = ram_used(program, plan, used).saturating_sub(listed);
    for (name, bytes) in [("(stack)", plan.stack.len() as u32), ("(locals)", rest)] {
        largest.extend((bytes > 0).then(|| Placed { name: name.into(), address: None, bytes }));
    }
    largest.sort_by_key(|variable| std::cmp::Reverse(variable.bytes));
    let list: Vec<String> = largest
        .iter()
        .take(LARGEST_LISTED)
        .map(|variable| format!("{} ({})", variable.name, variable.bytes))
        .collect();
    error = error.note(format!("the largest variables, in bytes: {}", list.join(", ")));
    // Another effort may need a few bytes fewer, but not a third of them.
    let is_far_too_large = homeless.saturating_sub(plan.unused) > ram_used(program, plan, used) / 3
        && plan.stack.start < OVERFLOW;
    Error { diagnostics: vec![error], is_far_too_large }
}
