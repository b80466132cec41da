//! Dull checkers of finished code: that branches lead where the blocks say, and that the stack
//! stays within its bound.

use std::collections::hash_map::Entry;

use index_vec::{IndexVec, index_vec};
use ply8_ir::FunctionId;
use ply8_isa::places::{PC, STACK};
use rustc_hash::FxHashMap;

use super::Item;
use crate::backend::{Backend, Reach};
use crate::code::{Arg, Code, Codes, Exit, Label, Line, START};
use crate::mir::Condition;
use crate::select::Context;

/// Each block's lines must stand in order after its label, and from there each outcome of its
/// branch must lead, by jumps alone, to the block that it names.
pub fn layout(code: &Code, items: &[Item], backend: &dyn Backend) -> Result<(), String> {
    let positions = label_positions(items);
    let position = |label: Label| positions.get(&label).copied();
    let mut arrivals: FxHashMap<(usize, Option<Condition>), Option<Label>> = FxHashMap::default();
    // The block that a run from `at` gets to by jumps alone, if `holds` is true of the flags.
    let mut run = |mut at: usize, holds: Option<Condition>, last: Option<&Line>| {
        let mut path = Vec::new();
        let arrival = loop {
            // A way that comes back to itself finds the `None`.
            match arrivals.entry((at, holds)) {
                Entry::Occupied(known) => break *known.get(),
                Entry::Vacant(new) => new.insert(None),
            };
            path.push(at);
            at = match items.get(at) {
                Some(&Item::Label(label)) if label < code.blocks.next_idx() => break Some(label),
                Some(Item::Label(_)) => at + 1,
                Some(Item::Line(_)) | None => break None,
                Some(&Item::Jump { form, to, .. }) => {
                    let is = |reach: Reach| [reach.near, reach.far].contains(&Some(form));
                    let fuses =
                        |holds| last.is_some_and(|last| backend.fused_branch(last.form, holds) == Some(form));
                    match holds {
                        _ if is(backend.facts().jump) => position(to)?,
                        Some(holds) if is(backend.branch(holds)) || fuses(holds) => position(to)?,
                        Some(_) => at + 1,
                        None => break None,
                    }
                }
            };
        };
        arrivals.extend(path.into_iter().map(|at| ((at, holds), arrival)));
        arrival
    };
    for (label, block) in code.blocks.iter_enumerated() {
        let mut at = position(label).ok_or("a block is missing")? + 1;
        for (number, line) in block.lines.iter().enumerate() {
            at = skip_islands(items, &positions, at, backend);
            match (items.get(at), block.exit) {
                (Some(Item::Line(found)), _) if found.key() == line.key() => at += 1,
                (Some(Item::Jump { form, .. }), Exit::Branch { condition, .. })
                    if number + 1 == block.lines.len()
                        && [condition, condition.negated()]
                            .iter()
                            .any(|&sense| backend.fused_branch(line.form, sense) == Some(form)) => {}
                _ => return Err(format!("block {} has lost `{}`", label.index(), line.form.syntax)),
            }
        }
        let ways = match block.exit {
            Exit::Jump(to) => vec![(block.sure, to)],
            Exit::Branch { condition, then, otherwise, .. } => {
                vec![(Some(condition), then), (Some(condition.negated()), otherwise)]
            }
            Exit::Stop => Vec::new(),
        };
        if let Some((_, to)) =
            ways.into_iter().find(|&(holds, to)| run(at, holds, block.lines.last()) != Some(to))
        {
            return Err(format!("block {} does not get to block {}", label.index(), to.index()));
        }
    }
    Ok(())
}

fn label_positions(items: &[Item]) -> FxHashMap<Label, usize> {
    let label = |(position, item): (usize, &Item)| {
        if let Item::Label(label) = *item { Some((label, position)) } else { None }
    };
    items.iter().enumerate().filter_map(label).collect()
}

/// Steps over the branch islands in the middle of a block, by the jumps that lead round them.
fn skip_islands(
    items: &[Item],
    positions: &FxHashMap<Label, usize>,
    mut at: usize,
    backend: &dyn Backend,
) -> usize {
    loop {
        at = match items.get(at) {
            Some(Item::Label(_)) => at + 1,
            Some(&Item::Jump { form, to, .. }) if backend.facts().jump.near == Some(form) => {
                let Some(&ahead) = positions.get(&to).filter(|&&target| target > at) else { return at };
                ahead
            }
            _ => return at,
        };
    }
}

/// Follows the pushes, pops and calls of the finished code, with every `max_depth` used up, and
/// compares the deepest point with the planned stack.
pub fn stack(context: &Context, codes: &Codes) -> Result<(), String> {
    let program = context.program;
    let Some(main) = program.functions.position(|function| function.name == "main") else { return Ok(()) };
    if context.backend.facts().links.is_some() {
        return Ok(());
    }
    let mut groups = index_vec![&[][..]; codes.len()];
    for group in &program.groups {
        group.functions.iter().for_each(|&id| groups[id] = &group.functions[..]);
    }
    let mut walk =
        StackWalk { context, codes, groups, active: index_vec![0; codes.len()], known: Default::default() };
    match 2 + walk.deepest(main)? {
        depth if depth as usize > context.plan.stack.len() => Err(format!("the stack reaches {depth} bytes")),
        _ => Ok(()),
    }
}

struct StackWalk<'a> {
    context: &'a Context<'a>,
    codes: &'a Codes,
    /// The functions that each one is mutually recursive with, itself included.
    groups: IndexVec<FunctionId, &'a [FunctionId]>,
    /// The activations of each function that has a `max_depth`.
    active: IndexVec<FunctionId, u32>,
    /// By the function, and the activations of its group.
    known: FxHashMap<(FunctionId, Vec<u32>), i32>,
}

impl StackWalk<'_> {
    fn deepest(&mut self, id: FunctionId) -> Result<i32, String> {
        let (function, facts) = (&self.context.program.functions[id], self.context.backend.facts());
        if let ply8_ir::Linkage::Extern { stack } = function.linkage {
            return Ok(stack.into());
        }
        let key = (id, self.groups[id].iter().map(|&member| self.active[member]).collect());
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        // Deeper recursion than this would take the checker too long.
        let counted = function.max_depth.map_or(0, |_| 1);
        if function.max_depth.is_some_and(|most| self.active[id] == most.min(40)) {
            return Ok(i32::MIN / 2);
        }
        self.active[id] += counted;
        let code = &self.codes[id];
        let mut entered: IndexVec<Label, Option<i32>> = index_vec![None; code.blocks.len()];
        let (mut deepest, mut waiting) = (0, vec![(START, 0)]);
        while let Some((label, mut depth)) = waiting.pop() {
            match entered[label].replace(depth) {
                Some(before) if before != depth => {
                    return Err(format!("`{}` reaches a block at two depths", function.name));
                }
                Some(_) => continue,
                None => {}
            }
            for line in &code.blocks[label].lines {
                let (reads, writes) = (line.form.reads & STACK != 0, line.form.writes & STACK != 0);
                match line.args[0] {
                    Arg::Function(callee) => {
                        deepest = deepest.max(depth + 2 * i32::from(writes) + self.deepest(callee)?)
                    }
                    Arg::Shared(_) => deepest = deepest.max(depth + 2),
                    _ if line.form.writes & PC == 0 => {
                        depth += (i32::from(writes) - i32::from(reads)) * facts.push_bytes as i32
                    }
                    _ if reads && depth != 0 => {
                        return Err(format!("`{}` returns with {depth} bytes pushed", function.name));
                    }
                    _ => {}
                }
                deepest = deepest.max(depth);
            }
            waiting.extend(code.blocks[label].exit.successors().map(|next| (next, depth)));
        }
        self.active[id] -= counted;
        self.known.insert(key, deepest);
        Ok(deepest)
    }
}
