//! A switch becomes a tree of comparisons, or one instruction and a run of branches on its flags.
//!
//! For the second, every probe that the back end offers is tried on every value that can occur. A
//! probe serves if the flags peel the arms off one by one: at each step, all the values that are
//! left with some flag set (or clear) go to the same place.

use ply8_ir::{Cond, Goal};

use super::function::Lowering;
use crate::backend::Backend;
use crate::mir::{BlockId, Condition, Exit, Flag, Src, Test, Width};

/// About what a comparison with a constant takes on any of the CPUs, without its branch.
const COMPARE_BYTES: u32 = 2;
/// With more runs of values than this, a speed build halves them first.
const MOST_IN_A_ROW: usize = 5;

/// Values from `first` to `last` go to `target`, or cannot occur.
#[derive(Clone, Copy)]
struct Run {
    first: u8,
    last: u8,
    target: BlockId,
}

enum Tree {
    Leaf(BlockId),
    Fork { cond: Cond, value: u8, yes: Box<Tree>, no: Box<Tree> },
}

struct Peeling {
    probe: usize,
    operand: u8,
    steps: Vec<(Condition, BlockId)>,
    rest: BlockId,
    bytes: u32,
}

impl Lowering<'_> {
    pub fn switch(&mut self, value: Src, arms: &[(&[u32], BlockId)], default: Option<BlockId>) {
        if self.out.width(value) == Width::Word {
            return self.word_switch(value, arms, default);
        }
        let target =
            |value: u8| arms.iter().find(|arm| arm.0.contains(&value.into())).map(|arm| arm.1).or(default);
        let cases: Vec<(u8, BlockId)> = (0..=255).filter_map(|value| Some((value, target(value)?))).collect();
        if cases.is_empty() {
            return self.out.finish(Exit::Unreachable);
        }
        let tree = Tree::of(&runs(&cases), self.goal);
        let branch_bytes = self.backend.branch(Flag::Zero.is(true)).shortest().size.into();
        let peeling = (self.goal != Goal::None && value.constant().is_none())
            .then(|| best_peeling(&cases, self.backend));
        match peeling.flatten().filter(|peeling| peeling.bytes < tree.bytes(None, branch_bytes)) {
            Some(peeling) => self.peel(value, &peeling),
            None => self.walk(value, &tree),
        }
    }

    fn word_switch(&mut self, value: Src, arms: &[(&[u32], BlockId)], default: Option<BlockId>) {
        let Some(rest) = default.or(arms.last().map(|arm| arm.1)) else {
            return self.out.finish(Exit::Unreachable);
        };
        for &(cases, target) in arms.iter().filter(|arm| arm.1 != rest) {
            let mut cases = cases.to_vec();
            cases.sort_unstable();
            for run in cases.chunk_by(|one, next| one + 1 == *next) {
                let next = self.out.new_block();
                if let &[case] = run {
                    self.compare(Cond::Eq, value, Src::Word(case as u16), target, next);
                } else {
                    let upper = self.out.new_block();
                    self.compare(Cond::UGe, value, Src::Word(run[0] as u16), upper, next);
                    self.out.current = upper;
                    self.compare(Cond::ULe, value, Src::Word(run[run.len() - 1] as u16), target, next);
                }
                self.out.current = next;
            }
        }
        self.out.finish(Exit::Jump(rest));
    }

    fn walk(&mut self, byte: Src, tree: &Tree) {
        match tree {
            Tree::Leaf(target) => self.out.finish(Exit::Jump(*target)),
            Tree::Fork { cond, value, yes, no } => {
                let (first, second) = (self.out.new_block(), self.out.new_block());
                self.compare(*cond, byte, Src::Const(*value), first, second);
                for (block, side) in [(first, yes), (second, no)] {
                    self.out.current = block;
                    self.walk(byte, side);
                }
            }
        }
    }

    fn peel(&mut self, src: Src, peeling: &Peeling) {
        for (step, &(condition, target)) in peeling.steps.iter().enumerate() {
            let test = match step {
                0 => Test::Probe { src, probe: peeling.probe, operand: peeling.operand, condition },
                _ => Test::Flag(condition),
            };
            let next = self.out.new_block();
            self.out.branch(test, target, next);
            self.out.current = next;
        }
        self.out.finish(Exit::Jump(peeling.rest));
    }
}

fn runs(cases: &[(u8, BlockId)]) -> Vec<Run> {
    let run = |cases: &[(u8, BlockId)]| Run {
        first: cases[0].0,
        last: cases[cases.len() - 1].0,
        target: cases[0].1,
    };
    cases.chunk_by(|one, next| one.1 == next.1).map(run).collect()
}

impl Tree {
    fn of(runs: &[Run], goal: Goal) -> Tree {
        let fork = |cond, value, yes: &[Run], no: &[Run]| Tree::Fork {
            cond,
            value,
            yes: Box::new(Tree::of(yes, goal)),
            no: Box::new(Tree::of(no, goal)),
        };
        let split = |at: usize| fork(Cond::ULt, runs[at].first, &runs[..at], &runs[at..]);
        let single = |run: &Run| run.first == run.last;
        match runs {
            [only] => Tree::Leaf(only.target),
            _ if goal == Goal::Speed && runs.len() > MOST_IN_A_ROW => split(runs.len() / 2),
            [before, island, after, rest @ ..] if single(island) && before.target == after.target => {
                let joined = [&[Run { first: before.first, ..*after }], rest].concat();
                fork(Cond::Eq, island.first, &[*island], &joined)
            }
            // One comparison serves for "below" and then for "equal".
            [first, second, _, ..] if first.last > 0 && single(second) && !single(first) => split(1),
            [first, rest @ ..] if single(first) => fork(Cond::Eq, first.first, &[*first], rest),
            _ => split(1),
        }
    }

    fn bytes(&self, compared: Option<u8>, branch_bytes: u32) -> u32 {
        let Tree::Fork { value, yes, no, .. } = self else { return 0 };
        let compare = match *value {
            same if compared == Some(same) => 0,
            0 => 1,
            _ => COMPARE_BYTES,
        };
        compare
            + branch_bytes
            + [yes, no].iter().map(|side| side.bytes(Some(*value), branch_bytes)).sum::<u32>()
    }
}

fn best_peeling(cases: &[(u8, BlockId)], backend: &dyn Backend) -> Option<Peeling> {
    let probes = backend.probes().iter().enumerate();
    let tries = probes.flat_map(|(index, probe)| {
        let last = if probe.insn.form.fields.is_empty() { 0 } else { 255 };
        (0..=last).map(move |operand| (index, operand))
    });
    tries
        .filter_map(|(probe, operand)| peeling(cases, probe, operand, backend))
        .min_by_key(|peeling| peeling.bytes)
}

fn peeling(cases: &[(u8, BlockId)], probe: usize, operand: u8, backend: &dyn Backend) -> Option<Peeling> {
    let chosen = &backend.probes()[probe];
    let mut left: Vec<_> =
        cases.iter().map(|&(value, target)| ((chosen.flags)(value, operand), target)).collect();
    let (mut steps, mut bytes) = (Vec::new(), u32::from(chosen.insn.form.size));
    while left.iter().any(|case| case.1 != left[0].1) {
        let pure = |condition: Condition| {
            left[0].0[condition.flag as usize]?;
            let mut taken = left.iter().filter(|case| case.0[condition.flag as usize] == Some(condition.set));
            let target = taken.next()?.1;
            taken.all(|case| case.1 == target).then_some((condition, target))
        };
        // A step that takes a whole arm saves a later branch.
        let leaves_some = |&(condition, target): &(Condition, BlockId)| {
            left.iter().any(|case| case.1 == target && case.0[condition.flag as usize] != Some(condition.set))
        };
        let conditions = Flag::ALL.into_iter().flat_map(|flag| [flag.is(true), flag.is(false)]);
        let (condition, target) = conditions.filter_map(pure).min_by_key(leaves_some)?;
        left.retain(|case| case.0[condition.flag as usize] != Some(condition.set));
        bytes += u32::from(backend.branch(condition).shortest().size);
        steps.push((condition, target));
    }
    Some(Peeling { probe, operand, steps, rest: left[0].1, bytes })
}
