//! The stretches of a function over which keeping one variable in a register is worth a try.
//!
//! For each variable these are its webs, the connected parts of its life, and the part of each web
//! that lies in each loop. They come in order of what they might gain.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::registers::{Reg, Regs};
use super::solver::Solver;
use crate::backend::Role;
use crate::mir::{Alu, BlockId, Exit, Index, Op, Src, Var, VarSet, members};
use crate::weights::Cost;

pub struct Region {
    /// One variable, or the two halves of a word.
    pub vars: Vec<Var>,
    pub borders: Vec<BlockId>,
    pub role: Role,
    pub written: bool,
    /// The page of an array that begins at one, and that the variable indexes in the hottest block where it indexes any.
    pub page: Option<(Cost, u8)>,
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

/// Where a function's variables are, so that the work for one follows its own extent.
struct Occurrences {
    /// For each scalar that is named, the blocks that name it, in order.
    named: BTreeMap<Var, Vec<BlockId>>,
    /// The blocks, the return among them, at whose start it is live.
    live: FxHashMap<Var, Vec<BlockId>>,
    calls: IndexVec<BlockId, bool>,
    /// The numbers of the loops that a block is in.
    loops: IndexVec<BlockId, Vec<usize>>,
}

impl Occurrences {
    fn of(solver: &Solver) -> Self {
        let (function, vars) = (solver.function, &solver.context.program.vars);
        let mut named: BTreeMap<Var, Vec<BlockId>> = BTreeMap::new();
        function.each_var(|var| _ = vars[var].array().is_none().then(|| named.entry(var).or_default()));
        for (id, block) in function.blocks.iter_enumerated() {
            let mut note = |var| named.get_mut(&var).into_iter().for_each(|blocks| blocks.push(id));
            block.sources().into_iter().for_each(|src| src.each_var(&mut note));
        }
        let mut live: FxHashMap<Var, Vec<BlockId>> = FxHashMap::default();
        let names: VarSet = named.keys().map(|var| var.index()).collect();
        for border in solver.outlook.sources.indices() {
            members(&(solver.live_at(border) & &names))
                .for_each(|var| live.entry(var).or_default().push(border));
        }
        let mut loops: IndexVec<BlockId, Vec<usize>> = index_vec![Vec::new(); function.blocks.len() + 1];
        for (number, body) in solver.flow.loops.iter().enumerate() {
            body.iter().for_each(|&block| loops[block].push(number));
        }
        let calls =
            function.blocks.iter().map(|block| block.insts.iter().any(|inst| inst.op.callee().is_some()));
        Occurrences { named, live, calls: calls.chain([false]).collect(), loops }
    }

    /// Whether anything in the block bears on what a register for these variables would gain.
    fn matters(&self, block: BlockId, vars: &[Var]) -> bool {
        let names = |var| self.named.get(var).is_some_and(|blocks| blocks.binary_search(&block).is_ok());
        self.calls[block] || vars.iter().any(names)
    }
}

pub fn regions(solver: &Solver, open: &[BlockId]) -> Vec<Region> {
    let (context, occurrences) = (solver.context, Occurrences::of(solver));
    let mut is_open: IndexVec<BlockId, bool> = index_vec![false; solver.function.blocks.len() + 1];
    open.iter().for_each(|&border| is_open[border] = true);
    let mut regions = Vec::new();
    for &var in occurrences.named.keys() {
        let word = context.partners.high_of(var).filter(|_| !context.backend.facts().pairs.is_empty());
        for web in webs(solver, occurrences.live.get(&var).map_or(&[], Vec::as_slice)) {
            let mut in_loops: BTreeMap<usize, Vec<BlockId>> = BTreeMap::new();
            for &block in &web {
                occurrences.loops[block]
                    .iter()
                    .for_each(|&number| in_loops.entry(number).or_default().push(block));
            }
            let mut seen = FxHashSet::default();
            for blocks in [web].into_iter().chain(in_loops.into_values()) {
                let is_border =
                    |&block: &BlockId| is_open[block] && solver.live_at(block).contains(var.index());
                let borders: Vec<BlockId> = blocks.iter().copied().filter(is_border).collect();
                if borders.is_empty() || !seen.insert(borders.clone()) {
                    continue;
                }
                for vars in word.map(|high| vec![var, high]).into_iter().chain([vec![var]]) {
                    let mut blocks = blocks.clone();
                    blocks.retain(|&block| occurrences.matters(block, &vars));
                    regions.push(describe(solver, vars, &blocks, borders.clone()));
                }
            }
        }
    }
    regions.retain(|region| region.worth > 3 * context.weights.negligible);
    regions.sort_by_key(|region| std::cmp::Reverse(region.worth));
    regions
}

/// The sets of blocks that are joined by the edges into `live`, which is in order.
fn webs(solver: &Solver, live: &[BlockId]) -> Vec<Vec<BlockId>> {
    let sources = live.iter().flat_map(|&block| &solver.outlook.sources[block]);
    let mut blocks: Vec<BlockId> = live.iter().chain(sources).copied().collect();
    blocks.sort();
    blocks.dedup();
    let number = |block: BlockId| blocks.partition_point(|&other| other < block);
    let mut sets = UnionFind::<usize>::new(blocks.len());
    for (from, &id) in blocks.iter().enumerate() {
        let Some(block) = solver.function.blocks.get(id) else { continue };
        let returning = matches!(block.exit, Exit::Return { .. }).then(|| solver.exit());
        for next in block.exit.successors().into_iter().chain(returning) {
            if live.binary_search(&next).is_ok() {
                sets.union(from, number(next));
            }
        }
    }
    let mut webs: BTreeMap<usize, Vec<BlockId>> = BTreeMap::new();
    sets.into_labeling()
        .into_iter()
        .zip(&blocks)
        .for_each(|(web, &block)| webs.entry(web).or_default().push(block));
    webs.into_values().collect()
}

fn describe(solver: &Solver, vars: Vec<Var>, blocks: &[BlockId], borders: Vec<BlockId>) -> Region {
    let (context, var) = (solver.context, vars[0]);
    let facts = context.backend.facts();
    let far =
        facts.cells.iter().find(|cell| cell.0 == context.plan.homes[var]).is_none_or(|cell| cell.1 > 1.0);
    let role =
        Role { width: context.program.vars[var].width, brief: borders.len() <= 3, far, ..Role::default() };
    let mut region =
        Region { vars, borders, role, written: false, page: None, worth: 0, calls: [0; Regs::MOST_UNITS] };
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
            if let Some(element) = src.element().filter(|element| element.index == Index::Var(var)) {
                let base = context.plan.homes[element.array].wrapping_add_signed(element.offset);
                region.role.index = true;
                region.page = region.page.max((base & !0xff00 == 0).then_some((access, (base >> 8) as u8)));
            }
        }
    }
    region
}

/// The page of the array that these blocks index most.
pub fn busiest_page(solver: &Solver, blocks: &[BlockId]) -> Option<u8> {
    let mut uses = [0.0; 256];
    for &block in blocks {
        for element in solver.function.blocks[block].sources().iter().filter_map(|src| src.element()) {
            let home = solver.context.plan.homes[element.array] + element.offset.max(0) as u32;
            if matches!(element.index, Index::Var(_)) && home <= u16::MAX.into() {
                uses[home as usize >> 8] += solver.flow.frequency[block];
            }
        }
    }
    (0..=255)
        .filter(|&page| uses[usize::from(page)] > 0.0)
        .max_by(|&one, &other| f64::total_cmp(&uses[usize::from(one)], &uses[usize::from(other)]))
}
