//! A lower bound on the ROM that a program takes, so that a hopeless one is refused before selection.
//!
//! It counts only what no later step removes: tables, and conditional branches. Outlining never takes a
//! branch, and two branches can share one copy only if they lead to the same places. So the branches
//! are put in classes by where they lead, whatever they test, and each class counts once.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use petgraph::unionfind::UnionFind;
use ply8_source::Diagnostic;
use rustc_hash::FxHashMap;

use crate::account::is_table;
use crate::backend::Backend;
use crate::mir::flow::{predecessors, reverse_postorder};
use crate::mir::{Block, BlockId, Exit, Flag, Function, Op, Program, Src, Test};

/// Classes that have not settled after so many passes count for nothing.
const MOST_PASSES: usize = 8;

/// Whether so many bytes are too many for a closer look to be worth its time.
pub fn is_far_too_large(bytes: u32, rom: &[Range<u32>]) -> bool {
    bytes > available(rom) + available(rom) / 4
}

fn available(rom: &[Range<u32>]) -> u32 {
    rom.iter().map(|range| range.len() as u32).sum()
}

pub struct LowerBound {
    code: u32,
    tables: u32,
}

impl LowerBound {
    pub fn of(program: &Program, backend: &dyn Backend) -> Self {
        let emitted = program.functions.iter_enumerated().filter(|&(id, _)| program.is_emitted(id));
        let tables = program.vars.iter().filter(|variable| is_table(variable));
        LowerBound {
            code: emitted.map(|(_, function)| branch_bytes(function, backend)).sum(),
            tables: tables.map(|table| table.size()).fold(0, u32::saturating_add),
        }
    }

    pub fn bytes(&self) -> u32 {
        self.code.saturating_add(self.tables)
    }

    pub fn refusal(&self, program: &Program, rom: &[Range<u32>]) -> Option<Diagnostic> {
        let least = self.bytes();
        is_far_too_large(least, rom).then_some(())?;
        let error = Diagnostic::lack_of_room(format!(
            "the program does not fit in ROM: it needs more than {least} bytes, and {} are available",
            available(rom)
        ));
        let error = error
            .note(format!("its tables take {} bytes, and its branches alone {}", self.tables, self.code));
        let largest =
            program.vars.iter().filter(|variable| is_table(variable)).max_by_key(|table| table.size());
        Some(match largest.filter(|_| self.tables > self.code) {
            Some(table) => error.note(format!("the largest table is {} ({})", table.name, table.size())),
            None => error,
        })
    }
}

fn branch_bytes(function: &Function, backend: &dyn Backend) -> u32 {
    let order = reverse_postorder(function);
    let Some(classes) = classes(function, &order) else { return 0 };
    let predecessors = predecessors(function, &order);
    let condition = Flag::Zero.is(true);
    let branch = u32::from(backend.branch(condition).shortest().size);
    let returning = backend.conditional_return(condition).map_or(branch, |form| form.size.into());
    let end = classes.find(function.blocks.len());
    let mut least: IndexVec<BlockId, Option<u32>> = index_vec![None; function.blocks.len() + 1];
    for &id in &order {
        let Exit::Branch { test, then, otherwise, .. } = &function.blocks[id].exit else { continue };
        let rejoins = sides_differ(function, *then, *otherwise);
        if classes.equiv(then.index(), otherwise.index()) && !rejoins || matches!(test, Test::Table { .. }) {
            continue;
        }
        let just_returns = |side: &BlockId| {
            classes.find(side.index()) == end && work(&function.blocks[*side]).next().is_none()
        };
        let repeats = |&from: &BlockId| matches!(&function.blocks[from].exit, Exit::Branch { test: earlier, .. } if have_same_operands(earlier, test));
        let compares = needs_comparing(test) && !predecessors[id].iter().any(repeats);
        let transfer = if [then, otherwise].into_iter().any(just_returns) { returning } else { branch };
        let bytes = transfer + u32::from(compares) + u32::from(rejoins);
        let class = &mut least[classes.find(id.index())];
        *class = Some(class.map_or(bytes, |other| other.min(bytes)));
    }
    least.into_iter().flatten().sum()
}

/// Joins each block with all that might end in the same branch. After the last block comes one for
/// every way out of the function.
fn classes(function: &Function, order: &[BlockId]) -> Option<UnionFind<usize>> {
    let mut classes = UnionFind::new(function.blocks.len() + 1);
    for _ in 0..MOST_PASSES {
        let (mut changed, mut by_targets) = (false, FxHashMap::default());
        for &id in order.iter().rev() {
            let like = match function.blocks[id].exit {
                Exit::Jump(to) => to.index(),
                Exit::Branch { then, otherwise, .. } => {
                    let [one, other] = [then, otherwise].map(|side| classes.find_mut(side.index()));
                    match one == other && !sides_differ(function, then, otherwise) {
                        true => one,
                        false => *by_targets.entry((one.min(other), one.max(other))).or_insert(id.index()),
                    }
                }
                Exit::Return { .. } | Exit::Unreachable => function.blocks.len(),
            };
            changed |= classes.union(like, id.index());
        }
        if !changed {
            return Some(classes);
        }
    }
    None
}

/// Whether the sides of a branch meet again or return at once, after different work. Then the branch
/// stays, and so does at least a byte of that work.
fn sides_differ(function: &Function, one: BlockId, other: BlockId) -> bool {
    let [first, second] = [one, other].map(|side| &function.blocks[side]);
    match (&first.exit, &second.exit) {
        (Exit::Jump(to), _) if *to == other => work(first).next().is_some(),
        (_, Exit::Jump(to)) if *to == one => work(second).next().is_some(),
        (Exit::Jump(to), Exit::Jump(also)) if to == also => !work(first).eq(work(second)),
        (Exit::Return { .. }, Exit::Return { .. }) => !work(first).eq(work(second)),
        _ => false,
    }
}

/// The operations that are more than a copy of a variable, without the names of their variables.
fn work(block: &Block) -> impl Iterator<Item = (std::mem::Discriminant<Op>, Vec<Src>)> {
    block.insts.iter().filter_map(|inst| {
        let mut constants = Vec::new();
        inst.op.each_source(|_, src| constants.extend(src.value().map(|_| src)));
        let counts = match inst.op {
            Op::Move { ref dst, .. } => {
                !constants.is_empty() || dst.iter().any(|place| place.element().is_some())
            }
            Op::Binary { .. } | Op::Shift { .. } | Op::Call(_) => true,
            _ => false,
        };
        counts.then(|| (std::mem::discriminant(&inst.op), constants))
    })
}

/// A test against 0 or 1 may find its answer in the flags that other work leaves.
fn needs_comparing(test: &Test) -> bool {
    matches!(test, Test::Equal(..) | Test::Below(..) | Test::Less(..) | Test::Disjoint(..))
        && test.sources().iter().all(|src| src.value().is_none_or(|value| value > 1))
}

/// Whether one comparison might serve both tests.
fn have_same_operands(one: &Test, other: &Test) -> bool {
    one.sources().iter().all(|src| other.sources().contains(src))
}
