//! Which variables cannot share a byte, because one is written while the other is live.

use index_vec::{IndexVec, index_vec};

use super::liveness::Liveness;
use super::{ENTRY, Op, Place, Program, Src, Var, VarSet, members};

pub struct Interference {
    rows: IndexVec<Var, VarSet>,
    /// The variable whose row and column stand for each, and for how many it stands.
    nodes: IndexVec<Var, (Var, u32)>,
}

impl Interference {
    pub fn of(program: &Program, liveness: &Liveness) -> Self {
        let nodes = program.vars.indices().map(|var| (var, 1)).collect();
        let mut graph = Interference { rows: index_vec![program.var_set(); program.vars.len()], nodes };
        for (id, function) in program.functions.iter_enumerated() {
            // Callers write these, and no one caller need know of them all.
            let arriving = &liveness.entry[id][ENTRY];
            members(arriving).for_each(|var| graph.rows[var].union_with(arriving));
            for block in &function.blocks {
                let mut live = liveness.at_end(id, block);
                for inst in block.insts.iter().rev() {
                    graph.add(&inst.op, &live, liveness);
                    liveness.step_back(&inst.op, &mut live);
                }
            }
        }
        let mut columns: IndexVec<Var, VarSet> = index_vec![VarSet::default(); program.vars.len()];
        for (var, row) in graph.rows.iter_mut_enumerated() {
            row.remove(var.index());
            members(row).for_each(|other| columns[other].insert(var.index()));
        }
        graph.rows.iter_mut().zip(columns).for_each(|(row, column)| row.union_with(&column));
        graph
    }

    fn add(&mut self, op: &Op, live: &VarSet, liveness: &Liveness) {
        match op {
            Op::Call(callee) => {
                let writes = &liveness.summaries[*callee].writes;
                live.difference(writes).for_each(|outliving| self.rows[outliving].union_with(writes));
            }
            Op::Move { dst, src } => {
                // A copy and its source hold the same value, so the copy alone does not part them.
                for (place, src) in dst.iter().zip(src) {
                    let (written, source) = match (*place, *src) {
                        (Place::Var(var), Src::Var(source)) => (var, Some(source)),
                        (Place::Var(var), _) => (var, None),
                        (Place::Element(element), _) => (element.array, None),
                    };
                    let spared = source.filter(|&source| !self.between(written, source));
                    self.rows[written].union_with(live);
                    spared.into_iter().for_each(|source| self.rows[written].remove(source.index()));
                }
            }
            _ => op.each_write(|written| self.rows[written].union_with(live)),
        }
        // Bytes are worked on one at a time, in either order: writing one must spare the others.
        let places = op.places();
        for (byte, written) in
            places.iter().enumerate().filter_map(|(byte, place)| Some((byte, place.var()?)))
        {
            let row = &mut self.rows[written];
            op.each_source(|from, src| {
                if from != byte {
                    src.each_var(|read| row.insert(read.index()));
                }
            });
            row.extend(places.iter().filter_map(|place| place.var()).map(Var::index));
        }
    }

    pub fn between(&self, one: Var, other: Var) -> bool {
        self.rows[self.nodes[one].0].contains(self.nodes[other].0.index())
    }

    pub fn neighbours(&self, var: Var) -> &VarSet {
        &self.rows[self.nodes[var].0]
    }

    /// From now on `kept` also stands for `gone`, which must not be asked about again.
    pub fn merge(&mut self, kept: Var, gone: Var) {
        // The smaller class moves, or a long chain of copies would move all its edges at each link.
        let (one, other) = (self.nodes[kept], self.nodes[gone]);
        let (large, small) = if one.1 >= other.1 { (one.0, other.0) } else { (other.0, one.0) };
        self.nodes[kept] = (large, one.1 + other.1);
        let mut row = self.rows[small].clone();
        row.difference_with(&self.rows[large]);
        members(&row).for_each(|neighbour| self.rows[neighbour].insert(large.index()));
        self.rows[large].union_with(&row);
    }
}
