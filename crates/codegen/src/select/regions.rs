//! The stretches of a function over which keeping one variable in a register is worth a try.
//!
//! For each variable these are its webs, the connected parts of its life, and the part of each web
//! that lies in each loop. They come in order of what they might gain.

use petgraph::unionfind::UnionFind;

use super::registers::{Reg, Regs};
use super::solver::Solver;
use crate::backend::Role;
use crate::mir::{Alu, BlockId, Exit, Index, Op, Src, Var, members};
use crate::weights::Cost;

pub struct Region {
    /// One variable, or the two halves of a word.
    pub vars: Vec<Var>,
    pub borders: Vec<BlockId>,
    pub role: Role,
    pub written: bool,
    /// The cost of all its accesses, if each went to its home.
    worth: Cost,
    /// For each register, the cost of saving it round the calls that overwrite it.
    calls: [Cost; Regs::MOST_UNITS],
}

impl Region {
    pub fn may_pay_in(&self, reg: Reg) -> bool {
        self.worth > self.saves(reg)
    }

    pub fn is_clobbered(&self, reg: Reg) -> bool {
        self.saves(reg) > 0
    }

    fn saves(&self, reg: Reg) -> Cost {
        self.calls[reg.low().index()].max(self.calls[reg.high().index()])
    }
}

pub fn regions(solver: &Solver, open: &[BlockId]) -> Vec<Region> {
    let context = solver.context;
    let mut named = context.program.var_set();
    solver.function.each_var(|var| named.set(var.index(), context.program.vars[var].array().is_none()));
    let mut regions = Vec::new();
    for var in members(&named) {
        let word = context.partners.high_of(var).filter(|_| !context.backend.facts().pairs.is_empty());
        for web in webs(solver, var) {
            let in_loops = solver
                .flow
                .loops
                .iter()
                .map(|body| web.iter().copied().filter(|block| body.contains(block)).collect());
            let mut seen: Vec<Vec<BlockId>> = Vec::new();
            for blocks in [web.clone()].into_iter().chain(in_loops) {
                let borders: Vec<BlockId> = open
                    .iter()
                    .copied()
                    .filter(|border| blocks.contains(border) && solver.live_at(*border).contains(var.index()))
                    .collect();
                if borders.is_empty() || seen.contains(&borders) {
                    continue;
                }
                seen.push(borders.clone());
                regions.extend(word.map(|high| describe(solver, vec![var, high], &blocks, borders.clone())));
                regions.push(describe(solver, vec![var], &blocks, borders));
            }
        }
    }
    regions.sort_by_key(|region| std::cmp::Reverse(region.worth));
    regions
}

/// The sets of blocks, the return among them, that are joined by edges on which `var` is live.
fn webs(solver: &Solver, var: Var) -> Vec<Vec<BlockId>> {
    let count = solver.function.blocks.len() + 1;
    let mut sets = UnionFind::<usize>::new(count);
    let mut involved = vec![false; count];
    for (id, block) in solver.function.blocks.iter_enumerated() {
        let returning = matches!(block.exit, Exit::Return { .. }).then(|| solver.exit());
        for next in block.exit.successors().into_iter().chain(returning) {
            if solver.live_at(next).contains(var.index()) {
                sets.union(id.index(), next.index());
                (involved[id.index()], involved[next.index()]) = (true, true);
            }
        }
    }
    let mut blocks: Vec<usize> = (0..count)
        .filter(|&block| involved[block] || solver.live_at(block.into()).contains(var.index()))
        .collect();
    blocks.sort_by_key(|&block| sets.find(block));
    blocks
        .chunk_by(|&one, &other| sets.equiv(one, other))
        .map(|web| web.iter().copied().map(BlockId::from_usize).collect())
        .collect()
}

fn describe(solver: &Solver, vars: Vec<Var>, blocks: &[BlockId], borders: Vec<BlockId>) -> Region {
    let (context, var) = (solver.context, vars[0]);
    let facts = context.backend.facts();
    let far =
        facts.cells.iter().find(|cell| cell.0 == context.plan.homes[var]).is_none_or(|cell| cell.1 > 1.0);
    let role =
        Role { width: context.program.vars[var].width, brief: borders.len() <= 3, far, ..Role::default() };
    let mut region = Region { vars, borders, role, written: false, worth: 0, calls: [0; Regs::MOST_UNITS] };
    for (id, block) in blocks.iter().filter_map(|&id| Some((id, solver.function.blocks.get(id)?))) {
        let access = context.weights.block(solver.id, id).cost(facts.access.0, facts.access.1);
        for (inst, after) in block.insts.iter().zip(&solver.outlook.points[id][1..]) {
            region.written |= inst.op.writes(var);
            region.role.counts_down |= matches!(&inst.op, Op::Binary { alu: Alu::Add, left, right, .. } if left[..] == [Src::Var(var)] && matches!(right[0], Src::Const(0xff) | Src::Word(0xffff)));
            if let Some(callee) = inst.op.callee().filter(|_| after.live.contains(var.index())) {
                let summary = &context.liveness.summaries[callee];
                let shared = summary.reads.contains(var.index()) || summary.writes.contains(var.index());
                let lost = if summary.writes.contains(var.index()) {
                    Regs::UNITS
                } else {
                    solver.clobbers_of(callee)
                };
                lost.iter()
                    .for_each(|reg| region.calls[reg.index()] += if shared { access / 2 } else { access });
            }
        }
        for src in block.sources() {
            src.each_var(|used| region.worth += access * Cost::from(region.vars.contains(&used)));
            region.role.index |= src.element().is_some_and(|element| element.index == Index::Var(var));
        }
    }
    region
}

/// The page of the array that these blocks index most.
pub fn busiest_page(solver: &Solver, blocks: &[BlockId]) -> Option<u8> {
    let mut uses = [0.0; 256];
    for &block in blocks {
        for element in solver.function.blocks[block].sources().iter().filter_map(|src| src.element()) {
            let home = solver.context.plan.homes[element.array];
            if matches!(element.index, Index::Var(_)) && home < crate::mir::SCRATCHPAD {
                uses[home as usize >> 8] += solver.flow.frequency[block];
            }
        }
    }
    (0..=255)
        .filter(|&page| uses[usize::from(page)] > 0.0)
        .max_by(|&one, &other| f64::total_cmp(&uses[usize::from(one)], &uses[usize::from(other)]))
}
