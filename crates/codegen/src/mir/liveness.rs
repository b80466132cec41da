//! Which variables hold a value that may yet be read, across the whole program.
//!
//! Callees come first and get a summary of what they read, may write and surely write. Callers then
//! tell their callees which of the written variables they still want. A variable that merely
//! outlives a call is no concern of the callee: it is live in the caller, across the call.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Linkage};

use super::flow::reverse_postorder;
use super::{Block, BlockId, ENTRY, Exit, Function, Op, Program, VarSet};

#[derive(Clone, PartialEq)]
pub struct Summary {
    /// Read before they are written.
    pub reads: VarSet,
    /// Written on some path.
    pub writes: VarSet,
    /// Written on every path that returns.
    pub kills: VarSet,
}

pub struct Liveness {
    pub summaries: IndexVec<FunctionId, Summary>,
    /// Live when the function returns.
    pub exit: IndexVec<FunctionId, VarSet>,
    /// Live where each block starts.
    pub entry: IndexVec<FunctionId, IndexVec<BlockId, VarSet>>,
}

impl Liveness {
    pub fn of(program: &Program) -> Self {
        let nothing = program.var_set();
        let mut everything = nothing.clone();
        everything.insert_range(..);
        let count = program.functions.len();
        let mut liveness = Liveness {
            summaries: index_vec![Summary { reads: nothing.clone(), writes: nothing.clone(), kills: everything }; count],
            exit: program.functions.iter().map(|function| read_by_assembly(program, function)).collect(),
            entry: index_vec![IndexVec::new(); count],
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
            live.difference_with(&self.summaries[callee].kills);
            live.union_with(&self.summaries[callee].reads);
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

    /// For each instruction of the block, what is live after it.
    pub fn after_each(&self, id: FunctionId, block: &Block) -> Vec<VarSet> {
        let mut live = self.at_end(id, block);
        let mut sets = Vec::with_capacity(block.insts.len());
        for inst in block.insts.iter().rev() {
            sets.push(live.clone());
            self.step_back(&inst.op, &mut live);
        }
        sets.reverse();
        sets
    }

    fn solve(&self, function: &Function, exit: &VarSet) -> IndexVec<BlockId, VarSet> {
        let order = reverse_postorder(function);
        let mut entry = index_vec![VarSet::with_capacity(exit.len()); function.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &id in order.iter().rev() {
                let block = &function.blocks[id];
                let mut live = leaving(&entry, exit, block);
                block.exit.each_use(|var| live.insert(var.index()));
                block.insts.iter().rev().for_each(|inst| self.step_back(&inst.op, &mut live));
                changed |= live != entry[id];
                entry[id] = live;
            }
        }
        entry
    }

    /// Returns whether the summary changed.
    fn summarise(&mut self, program: &Program, id: FunctionId) -> bool {
        let function = &program.functions[id];
        let mut writes = program.var_set();
        for op in function.ops() {
            op.each_write(|var| writes.insert(var.index()));
            if let Some(callee) = op.callee() {
                writes.union_with(&self.summaries[callee].writes);
            }
        }
        let mut reads = self.solve(function, &read_by_assembly(program, function)).swap_remove(ENTRY);
        if function.is_extern() {
            reads.extend(function.params.iter().map(|var| var.index()));
        }
        // With everything live at the exit, what is dead at the entry has been written or read.
        let mut kills = program.var_set();
        kills.insert_range(..);
        kills = self.solve(function, &kills).swap_remove(ENTRY);
        kills.toggle_range(..);
        let summary = Summary { reads, writes, kills };
        std::mem::replace(&mut self.summaries[id], summary) != self.summaries[id]
    }

    /// Returns whether a callee has learnt something.
    fn inform_callees(&mut self, program: &Program, id: FunctionId) -> bool {
        let function = &program.functions[id];
        self.entry[id] = self.solve(function, &self.exit[id]);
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
fn read_by_assembly(program: &Program, function: &Function) -> VarSet {
    let mut read = program.var_set();
    read.extend(
        function.results.iter().map(|var| var.index()).filter(|_| function.linkage != Linkage::Internal),
    );
    read
}

fn leaving(entry: &IndexVec<BlockId, VarSet>, exit: &VarSet, block: &Block) -> VarSet {
    if let Exit::Return { .. } = block.exit {
        return exit.clone();
    }
    let mut live = VarSet::with_capacity(exit.len());
    block.exit.successors().into_iter().for_each(|next| live.union_with(&entry[next]));
    live
}
