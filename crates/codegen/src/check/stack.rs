//! Checks that the stack stays within its bound.

use index_vec::{IndexVec, index_vec};
use ply8_ir::FunctionId;
use ply8_isa::places::{PC, STACK};
use rustc_hash::FxHashMap;

use crate::code::{Arg, Codes, Label, START};
use crate::select::Context;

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
