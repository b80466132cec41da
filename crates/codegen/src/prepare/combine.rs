//! Joins operations that one instruction can do: a load with its only use, a change of an element
//! in place, and a mask with the branch on it.

use index_vec::IndexVec;

use super::tidy::tidy;
use crate::backend::Facts;
use crate::mir::liveness::Liveness;
use crate::mir::names::Names;
use crate::mir::{
    Alu, Block, Element, Exit, Index, Inst, Op, Place, Program, Src, Test, Var, VarSet, Variable,
};

/// A longer block is taken in parts, since each instruction looks at all that follow it.
const LONGEST: usize = 256;

pub fn combine(program: &mut Program, facts: &Facts) {
    let liveness = Liveness::of(program);
    for (id, function) in program.functions.iter_mut_enumerated() {
        for block in &mut function.blocks {
            let mut leaving = liveness.leaving(id, block);
            let mut earlier = std::mem::take(&mut block.insts);
            let mut exit = Some(&mut block.exit);
            let mut parts = Vec::new();
            while !earlier.is_empty() {
                let insts = earlier.split_off(earlier.len().saturating_sub(LONGEST));
                let own_exit = exit.as_deref().cloned().unwrap_or(Exit::Unreachable);
                let mut part = Block { insts, ..Block::empty(own_exit, block.location) };
                Joiner {
                    block: &mut part,
                    leaving: &leaving,
                    liveness: &liveness,
                    vars: &program.vars,
                    names: &mut function.names,
                }
                .join(facts);
                part.exit.each_use(|var| leaving.insert(var.index()));
                part.insts.iter().rev().for_each(|inst| liveness.step_back(&inst.op, &mut leaving));
                if let Some(exit) = exit.take() {
                    *exit = part.exit;
                }
                parts.push(part.insts);
            }
            block.insts = parts.into_iter().rev().flatten().collect();
        }
    }
    tidy(program);
}

struct Joiner<'a> {
    block: &'a mut Block,
    leaving: &'a VarSet,
    liveness: &'a Liveness,
    vars: &'a IndexVec<Var, Variable>,
    names: &'a mut Names,
}

impl Joiner<'_> {
    fn join(&mut self, facts: &Facts) {
        self.masks();
        self.changes_in_place(facts);
        if facts.element_operands > 0 {
            self.loads(facts);
        }
        self.sink();
    }

    /// The position of the one reader of what instruction `at` writes to `var`. The block's exit
    /// has the position after the last instruction.
    fn only_use(&self, at: usize, var: Var) -> Option<usize> {
        let mut reader = None;
        for (position, inst) in self.block.insts.iter().enumerate().skip(at + 1) {
            let mut reads = 0;
            inst.op.each_use(|used| reads += usize::from(used == var));
            if let Some(callee) = inst.op.callee() {
                let summary = &self.liveness.summaries[callee];
                if summary.reads.contains(var.index()) {
                    return None;
                } else if summary.kills(var) {
                    return reader;
                }
            }
            if reads > 1 || reads == 1 && reader.replace(position).is_some() {
                return None;
            }
            if inst.op.writes(var) {
                return reader;
            }
        }
        let mut reads = 0;
        self.block.exit.each_use(|used| reads += usize::from(used == var));
        match reads {
            _ if self.leaving.contains(var.index()) => None,
            0 => reader,
            1 if reader.is_none() => Some(self.block.insts.len()),
            _ => None,
        }
    }

    /// Whether instruction `from` would give the same just before position `to`.
    fn can_delay(&self, from: usize, to: usize) -> bool {
        let mut inputs = Vec::new();
        self.block.insts[from].op.each_use(|var| inputs.push(var));
        // A convention may pin two variables to one cell, such as a parameter and a result.
        let is_same_byte = |one: Var, other: Var| {
            one == other || self.vars[one].pin.is_some() && self.vars[one].pin == self.vars[other].pin
        };
        let disturbs = |inst: &Inst| {
            let mut overwrites = false;
            inst.op.each_write(|written| overwrites |= inputs.iter().any(|&var| is_same_byte(var, written)));
            overwrites || inst.op.callee().is_some()
        };
        inputs.iter().all(|&var| self.vars[var].is_plain())
            && !self.block.insts[from + 1..to].iter().any(disturbs)
    }

    /// The element that instruction `at` loads, and the position of the load's only use.
    fn delayable_load(&self, at: usize) -> Option<(Var, Element, usize)> {
        let Op::Move { dst, src } = &self.block.insts[at].op else { return None };
        let (var, element) = (dst[0].var()?, src[0].element()?);
        let reader = self.only_use(at, var).filter(|&reader| self.can_delay(at, reader))?;
        (!matches!(element.index, Index::Pair(..))).then_some((var, element, reader))
    }

    /// Removes an instruction whose work a later one, or the exit, has taken over.
    fn fuse(&mut self, gone: usize, into: usize) {
        let into = self.block.insts.get(into).map_or(self.block.location, |inst| inst.location);
        self.names.fuse(self.block.insts.remove(gone).location, into);
    }

    fn masks(&mut self) {
        let Exit::Branch { test: Test::Equal(Src::Var(masked), Src::Const(0) | Src::Word(0)), .. } =
            self.block.exit
        else {
            return;
        };
        let end = self.block.insts.len();
        let Some(at) = self.block.insts.iter().rposition(|inst| inst.op.writes(masked)) else { return };
        let Op::Binary { alu: Alu::And, left, right, .. } = &self.block.insts[at].op else { return };
        let joined = Test::Disjoint(left[0], right[0]);
        if self.only_use(at, masked) == Some(end) && self.can_delay(at, end) {
            self.fuse(at, end);
            if let Exit::Branch { test, then, otherwise, chance } = &mut self.block.exit {
                *test = joined;
                if let Test::Disjoint(src, Src::Const(0x80) | Src::Word(0x8000)) = *test {
                    *test = Test::Negative(src);
                    std::mem::swap(then, otherwise);
                    *chance = chance.map(|chance| 1.0 - chance);
                }
            }
        }
    }

    fn changes_in_place(&mut self, facts: &Facts) {
        for load in (0..self.block.insts.len()).rev() {
            let Some((loaded, element, change)) = self.delayable_load(load) else { continue };
            let Some(Op::Binary { alu, dst, left, right }) =
                self.block.insts.get(change).map(|inst| &inst.op)
            else {
                continue;
            };
            let (alu, &[Place::Var(changed)]) = (*alu, dst.as_slice()) else { continue };
            let other = match (left[0], right[0]) {
                (Src::Var(var), other) if var == loaded => other,
                (other, Src::Var(var)) if var == loaded && alu.commutes() => other,
                _ => continue,
            };
            let Some(store) = self.only_use(change, changed) else { continue };
            let stores_back = Op::copy(Place::Element(element), Src::Var(changed));
            if self.block.insts.get(store).is_some_and(|inst| inst.op == stores_back)
                && self.can_delay(load, store)
                && self.can_delay(change, store)
                && other.element().is_none()
                && (facts.changes_in_place)(alu, other)
            {
                self.block.insts[store].op =
                    Op::binary(alu, Place::Element(element), Src::Element(element), other);
                self.fuse(change, store);
                self.fuse(load, store - 1);
            }
        }
    }

    fn loads(&mut self, facts: &Facts) {
        for load in (0..self.block.insts.len()).rev() {
            let Some((loaded, element, reader)) = self.delayable_load(load) else { continue };
            let mut sources: Vec<(usize, Src)> = Vec::new();
            match (self.block.insts.get(reader).map(|inst| &inst.op), &self.block.exit) {
                (Some(op @ Op::Binary { .. }), _) => op.each_source(|byte, src| sources.push((byte, src))),
                (None, Exit::Branch { test: Test::Probe { .. }, .. }) => continue,
                (None, Exit::Branch { test, .. }) => {
                    let all = test.sources();
                    sources.extend(all.iter().enumerate().map(|(n, &src)| (n % all.len().div_ceil(2), src)));
                }
                _ => continue,
            }
            // All of an instruction's elements share one index, and each byte has at most one. But one at a fixed
            // address can be loaded while an address register waits for another, if the two may change places.
            let commutes = match (self.block.insts.get(reader).map(|inst| &inst.op), self.block.exit.test()) {
                (Some(op), _) => {
                    matches!(op, Op::Binary { alu, dst, .. } if alu.commutes() && dst[0].var().is_some())
                }
                (None, test) => matches!(test, Some(Test::Equal(..) | Test::Disjoint(..))),
            };
            let goes_with = |other: Element| {
                facts.sets_up_addresses
                    && commutes
                    && other.index == Index::None
                    && element.index != Index::None
            };
            let Some(&(byte, _)) = sources.iter().find(|source| source.1 == Src::Var(loaded)) else {
                continue;
            };
            let clashes = |&(other_byte, src): &(usize, Src)| {
                other_byte >= facts.element_operands
                    || src.element().is_some_and(|other| {
                        !goes_with(other) && (other_byte == byte || other.index != element.index)
                    })
            };
            if sources.iter().any(clashes) {
                continue;
            }
            let replace =
                |src: &mut Src| *src = if *src == Src::Var(loaded) { Src::Element(element) } else { *src };
            match (self.block.insts.get_mut(reader), &mut self.block.exit) {
                (Some(inst), _) => inst.op.each_source_mut(replace),
                (None, Exit::Branch { test, .. }) => test.each_source_mut(replace),
                (None, _) => {}
            }
            self.fuse(load, reader);
        }
    }

    /// Moves a byte that is used once to just before its use, so that it can stay in the
    /// accumulator, unless the operation before that use already feeds it.
    fn sink(&mut self) {
        for at in (0..self.block.insts.len()).rev() {
            let op = &self.block.insts[at].op;
            let (
                Op::Move { .. } | Op::Binary { .. } | Op::Shift { .. } | Op::Wide { .. },
                &[Place::Var(var)],
            ) = (op, op.places().as_slice())
            else {
                continue;
            };
            let Some(reader) =
                self.only_use(at, var).filter(|&reader| reader > at + 1 && self.can_delay(at, reader))
            else {
                continue;
            };
            let fed_by = |feeder: usize, by: usize| {
                self.block.insts[feeder]
                    .op
                    .places()
                    .iter()
                    .any(|place| place.var().is_some_and(|var| self.only_use(feeder, var) == Some(by)))
            };
            if !(fed_by(reader - 1, reader) || at > 0 && fed_by(at - 1, at)) {
                self.block.insts[at..reader].rotate_left(1);
            }
        }
    }
}
