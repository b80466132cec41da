//! Which variables hold a value that may yet be read, across the whole program.
//!
//! Callees come first and get a summary of what they read, may write and surely write. Callers then
//! tell their callees which of the written variables they still want. A variable that merely
//! outlives a call is no concern of the callee: it is live in the caller, across the call.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Linkage};

use super::flow::reverse_postorder;
use super::{Block, BlockId, ENTRY, Exit, Function, Op, Program, Var, VarSet};

#[derive(Clone, Default, PartialEq)]
pub struct Summary {
    /// Read before they are written.
    pub reads: VarSet,
    /// Written on some path.
    pub writes: VarSet,
    /// Written on every path that returns. Those that no caller can have live are left out.
    kills: VarSet,
    pub returns: bool,
}

impl Summary {
    /// Whether nothing after a call can see the value that the variable had before it.
    pub fn kills(&self, var: Var) -> bool {
        !self.returns || self.kills.contains(var.index())
    }
}

pub struct Liveness {
    pub summaries: IndexVec<FunctionId, Summary>,
    /// Live when the function returns.
    pub exit: IndexVec<FunctionId, VarSet>,
    /// Live where each block starts.
    pub entry: IndexVec<FunctionId, IndexVec<BlockId, VarSet>>,
    /// The variables that more than one function, or more than one activation, can name.
    shared: VarSet,
}

impl Liveness {
    pub fn of(program: &Program) -> Self {
        let count = program.functions.len();
        let mut liveness = Liveness {
            summaries: index_vec![Summary::default(); count],
            exit: program.functions.iter().map(read_by_assembly).collect(),
            entry: index_vec![IndexVec::new(); count],
            shared: shared_variables(program),
        };
        for group in &program.groups {
            while group.functions.iter().fold(false, |changed, &id| liveness.summarise(program, id) | changed)
                && group.recursive
            {}
        }
        for group in program.groups.iter().rev() {
            while group
                .functions
                .iter()
                .fold(false, |changed, &id| liveness.inform_callees(program, id) | changed)
                && group.recursive
            {}
        }
        liveness
    }

    /// Turns the set that is live after `op` into the set that is live before it.
    pub fn step_back(&self, op: &Op, live: &mut VarSet) {
        if let Op::Call(callee) = *op {
            let summary = &self.summaries[callee];
            if summary.returns {
                live.difference_with(&summary.kills)
            } else {
                live.clear()
            }
            live.union_with(&summary.reads);
        } else {
            op.places().iter().filter_map(|place| place.var()).for_each(|var| live.remove(var.index()));
            op.each_use(|var| live.insert(var.index()));
        }
    }

    /// Live after the block's exit has read its operands.
    pub fn leaving(&self, id: FunctionId, block: &Block) -> VarSet {
        leaving(&self.entry[id], &self.exit[id], block)
    }

    /// Live after the block's last instruction.
    pub fn at_end(&self, id: FunctionId, block: &Block) -> VarSet {
        let mut live = self.leaving(id, block);
        block.exit.each_use(|var| live.insert(var.index()));
        live
    }

    fn solve(&self, function: &Function, order: &[BlockId], exit: &VarSet) -> IndexVec<BlockId, VarSet> {
        let mut entry = index_vec![VarSet::default(); function.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut is_read: IndexVec<BlockId, bool> = index_vec![false; function.blocks.len()];
            for &id in order.iter().rev() {
                let block = &function.blocks[id];
                let mut live = leaving(&entry, exit, block);
                block.exit.successors().into_iter().for_each(|next| is_read[next] = true);
                block.exit.each_use(|var| live.insert(var.index()));
                block.insts.iter().rev().for_each(|inst| self.step_back(&inst.op, &mut live));
                changed |= is_read[id] && live != entry[id];
                entry[id] = live;
            }
        }
        entry
    }

    /// Whether some path gets to a return, past only such calls as do.
    fn returns(&self, function: &Function) -> bool {
        let mut seen = index_vec![false; function.blocks.len()];
        let mut pending = vec![ENTRY];
        while let Some(id) = pending.pop() {
            let block = &function.blocks[id];
            let mut callees = block.insts.iter().filter_map(|inst| inst.op.callee());
            if !std::mem::replace(&mut seen[id], true) && callees.all(|callee| self.summaries[callee].returns)
            {
                if let Exit::Return { .. } = block.exit {
                    return true;
                }
                pending.extend(block.exit.successors());
            }
        }
        false
    }

    /// Returns whether the summary changed.
    pub fn summarise(&mut self, program: &Program, id: FunctionId) -> bool {
        let function = &program.functions[id];
        let mut writes = program.var_set();
        for op in function.ops() {
            op.each_write(|var| writes.insert(var.index()));
            if let Some(callee) = op.callee() {
                writes.union_with(&self.summaries[callee].writes);
            }
        }
        let order = reverse_postorder(function);
        let mut reads = self.solve(function, &order, &read_by_assembly(function)).swap_remove(ENTRY);
        if function.is_extern() {
            reads.extend(function.params.iter().map(|var| var.index()));
        }
        // If these are live at the exit, those that are dead at the entry are sure to be written.
        let mut kills = &writes & &self.shared;
        kills.difference_with(&self.solve(function, &order, &kills)[ENTRY]);
        let summary = Summary { reads, writes, kills, returns: self.returns(function) };
        std::mem::replace(&mut self.summaries[id], summary) != self.summaries[id]
    }

    /// Returns whether a callee has learnt something.
    fn inform_callees(&mut self, program: &Program, id: FunctionId) -> bool {
        let function = &program.functions[id];
        self.entry[id] = self.solve(function, &reverse_postorder(function), &self.exit[id]);
        let mut changed = false;
        for block in
            function.blocks.iter().filter(|block| block.insts.iter().any(|inst| inst.op.callee().is_some()))
        {
            let mut live = self.at_end(id, block);
            for inst in block.insts.iter().rev() {
                if let Some(callee) = inst.op.callee() {
                    let wanted = &live & &self.summaries[callee].writes;
                    changed |= !wanted.is_subset(&self.exit[callee]);
                    self.exit[callee].union_with(&wanted);
                }
                self.step_back(&inst.op, &mut live);
            }
        }
        changed
    }
}

/// Results that go to assembly are read there, whatever the rest of the program does.
fn read_by_assembly(function: &Function) -> VarSet {
    function.results.iter().map(|var| var.index()).filter(|_| function.linkage != Linkage::Internal).collect()
}

fn shared_variables(program: &Program) -> VarSet {
    let mut owners: IndexVec<Var, Option<FunctionId>> = index_vec![None; program.vars.len()];
    let mut shared: IndexVec<Var, bool> = index_vec![false; program.vars.len()];
    for group in &program.groups {
        for &id in &group.functions {
            let is_shared =
                |owner: &mut Option<FunctionId>| *owner.get_or_insert(id) != id || group.recursive;
            program.functions[id].each_var(|var| shared[var] |= is_shared(&mut owners[var]));
        }
    }
    shared.indices().filter(|&var| shared[var]).map(Var::index).collect()
}

fn leaving(entry: &IndexVec<BlockId, VarSet>, exit: &VarSet, block: &Block) -> VarSet {
    if let Exit::Return { .. } = block.exit {
        return exit.clone();
    }
    let mut live = VarSet::default();
    block.exit.successors().into_iter().for_each(|next| live.union_with(&entry[next]));
    live
}
