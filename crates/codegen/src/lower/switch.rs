//! A switch becomes a tree of comparisons, a jump through a table, or one instruction and a run of branches on its flags.
//!
//! For the last, every probe that the back end offers is tried on every value that can occur. A
//! probe serves if the flags peel the arms off one by one: at each step, all the values that are
//! left with some flag set (or clear) go to the same place.

use std::collections::BTreeSet;

use ply8_ir::{Cond, Goal};

use super::function::Lowering;
use super::jump_table::JumpTable;
use crate::backend::Backend;
use crate::mir::{BlockId, Condition, Exit, Flag, Src, Test, Width};

/// About what a comparison with a constant takes on any of the CPUs, without its branch.
const COMPARE_BYTES: u32 = 2;
/// With more runs of values than this, a speed build halves them first.
const MOST_IN_A_ROW: usize = 5;

/// A switch that the training run made so often is laid out for time.
const HOT_RUNS: f64 = 200.0;
/// A value with this share of the runs gets a test of its own.
const LIKELY: f64 = 0.35;
/// Zero is taken to be as common as so many other values of its arm.
const ZERO_WEIGHT: f64 = 64.0;

/// Values from `first` to `last` go to `target`, or cannot occur.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: u8,
    pub last: u8,
    pub target: BlockId,
    /// Its part in the runs of the switch, or zero if there is no profile.
    pub share: f64,
}

enum Tree {
    Leaf(BlockId, f64),
    Fork { cond: Cond, value: u8, yes: Box<Tree>, no: Box<Tree> },
}

struct Peeling {
    probe: usize,
    operand: u8,
    steps: Vec<(Condition, BlockId)>,
    rest: BlockId,
    /// Its bytes, each weighed by how often it runs if the switch is hot.
    cost: f64,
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
        self.byte_switch(value, &cases);
    }

    /// The `cases` are in order.
    fn byte_switch(&mut self, value: Src, cases: &[(u8, BlockId)]) {
        let odds = |block| self.out.odds(block).unwrap_or(0.0);
        let targets: BTreeSet<BlockId> = cases.iter().map(|case| case.1).collect();
        let total: f64 = targets.iter().copied().map(odds).sum();
        let is_hot = self.goal == Goal::Speed && total >= HOT_RUNS;
        let share = |block| if total > 0.0 { odds(block) / total } else { 0.0 };
        let runs = runs(cases, share);
        // A test for zero spoils nothing, while a probe needs a copy of the byte.
        if let [(0, target), ref rest @ ..] = *cases
            && is_hot
            && targets.len() > 2
            && runs[0].last == 0
            && runs[0].share > LIKELY
        {
            let next = self.out.new_block();
            self.out.set_odds(next, Some(total * (1.0 - runs[0].share)));
            self.compare(Cond::Eq, value, Src::Const(0), target, next);
            self.out.current = next;
            return self.byte_switch(value, rest);
        }
        let tree = if is_hot { Tree::by_odds(&runs) } else { Tree::of(&runs, self.goal) };
        let branch_bytes = self.backend.branch(Flag::Zero.is(true)).shortest().size.into();
        let peeling = (self.goal != Goal::None && value.constant().is_none())
            .then(|| best_peeling(cases, self.backend, is_hot.then_some(&share)));
        match peeling.flatten().filter(|peeling| peeling.cost < tree.cost(None, branch_bytes, is_hot)) {
            Some(peeling) => self.peel(value, &peeling),
            None => match value.var().zip(self.jump_table(&runs, &tree, is_hot)) {
                Some((index, table)) => self.jump_through(index, &table),
                None => self.walk(value, &tree),
            },
        }
    }

    /// A table is taken if it is shorter than the tree, and for speed if it is faster and not much longer.
    fn jump_table<'r>(&self, runs: &'r [Run], tree: &Tree, is_hot: bool) -> Option<JumpTable<'r>> {
        let dispatch = self.backend.facts().dispatch.filter(|_| self.goal != Goal::None)?;
        let (table, branch) =
            (JumpTable::of(runs)?, self.backend.branch(Flag::Zero.is(true)).shortest().size.into());
        let comparison = COMPARE_BYTES + branch;
        let (bytes, tree_bytes) =
            (f64::from(table.bytes(dispatch, comparison)), tree.cost(None, branch, false));
        let is_faster = table.comparisons(dispatch) * f64::from(comparison) < tree.cost(None, branch, true);
        (if is_hot { is_faster && bytes < 2.0 * tree_bytes } else { bytes < tree_bytes }).then_some(table)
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
            Tree::Leaf(target, _) => self.out.finish(Exit::Jump(*target)),
            Tree::Fork { cond, value, yes, no } => {
                let (first, second) = (self.out.new_block(), self.out.new_block());
                for (block, side) in [(first, yes), (second, no)] {
                    self.out.set_odds(block, Some(side.share()).filter(|&share| share > 0.0));
                }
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
            let later = peeling.steps[step + 1..].iter().map(|step| step.1).chain([peeling.rest]);
            self.out.set_odds(next, later.map(|block| self.out.odds(block)).sum());
            self.out.branch(test, target, next);
            self.out.current = next;
        }
        self.out.finish(Exit::Jump(peeling.rest));
    }
}

/// The cases of one target are taken to be alike in their `share`, but for zero, which is mostly the commonest.
fn runs(cases: &[(u8, BlockId)], share: impl Fn(BlockId) -> f64) -> Vec<Run> {
    let weight = |case: &(u8, BlockId)| if case.0 == 0 { ZERO_WEIGHT } else { 1.0 };
    let alike = |target| cases.iter().filter(|case| case.1 == target).map(weight).sum::<f64>();
    let run = |cases: &[(u8, BlockId)]| Run {
        share: share(cases[0].1) * cases.iter().map(weight).sum::<f64>() / alike(cases[0].1),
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
            [only] => Tree::Leaf(only.target, only.share),
            _ if goal == Goal::Speed && runs.len() > MOST_IN_A_ROW => split(runs.len() / 2),
            [before, island, after, rest @ ..] if single(island) && before.target == after.target => {
                let joined =
                    [&[Run { first: before.first, share: before.share + after.share, ..*after }], rest]
                        .concat();
                fork(Cond::Eq, island.first, &[*island], &joined)
            }
            // One comparison serves for "below" and then for "equal".
            [first, second, _, ..] if first.last > 0 && single(second) && !single(first) => split(1),
            [first, rest @ ..] if single(first) => fork(Cond::Eq, first.first, &[*first], rest),
            _ => split(1),
        }
    }

    /// Takes out a likely value at once, and else halves the odds.
    fn by_odds(runs: &[Run]) -> Tree {
        let fork = |cond, value, yes: &[Run], no: &[Run]| Tree::Fork {
            cond,
            value,
            yes: Box::new(Tree::by_odds(yes)),
            no: Box::new(Tree::by_odds(no)),
        };
        let sum = |runs: &[Run]| runs.iter().map(|run| run.share).sum::<f64>();
        if runs.len() <= 2 {
            return Tree::of(runs, Goal::Speed);
        }
        let likely = |run: &Run| run.first == run.last && run.share > LIKELY * sum(runs);
        if let Some(at) = runs.iter().position(likely) {
            let mut rest: Vec<Run> = [&runs[..at], &runs[at + 1..]].concat();
            rest.dedup_by(|next, kept| {
                let joins = next.target == kept.target;
                *kept = if joins {
                    Run { last: next.last, share: kept.share + next.share, ..*kept }
                } else {
                    *kept
                };
                joins
            });
            return fork(Cond::Eq, runs[at].first, &runs[at..=at], &rest);
        }
        let tilt = |&at: &usize| (sum(&runs[..at]) - sum(&runs[at..])).abs();
        let at = (1..runs.len()).min_by(|one, other| tilt(one).total_cmp(&tilt(other))).unwrap_or(1);
        fork(Cond::ULt, runs[at].first, &runs[..at], &runs[at..])
    }

    fn share(&self) -> f64 {
        match self {
            Tree::Leaf(_, share) => *share,
            Tree::Fork { yes, no, .. } => yes.share() + no.share(),
        }
    }

    /// As for [`Peeling::cost`].
    fn cost(&self, compared: Option<u8>, branch_bytes: u32, is_hot: bool) -> f64 {
        let Tree::Fork { value, yes, no, .. } = self else { return 0.0 };
        let compare = match *value {
            same if compared == Some(same) => 0,
            0 => 1,
            _ => COMPARE_BYTES,
        };
        f64::from(compare + branch_bytes) * if is_hot { self.share() } else { 1.0 }
            + [yes, no].iter().map(|side| side.cost(Some(*value), branch_bytes, is_hot)).sum::<f64>()
    }
}

/// Each target's part in the runs of a hot switch.
type Shares<'a> = Option<&'a dyn Fn(BlockId) -> f64>;

fn best_peeling(cases: &[(u8, BlockId)], backend: &dyn Backend, shares: Shares) -> Option<Peeling> {
    let probes = backend.probes().iter().enumerate();
    let tries = probes.flat_map(|(index, probe)| {
        let last = if probe.insn.form.fields.is_empty() { 0 } else { 255 };
        (0..=last).map(move |operand| (index, operand))
    });
    tries
        .filter_map(|(probe, operand)| peeling(cases, probe, operand, backend, shares))
        .min_by(|one, other| one.cost.total_cmp(&other.cost))
}

fn peeling(
    cases: &[(u8, BlockId)],
    probe: usize,
    operand: u8,
    backend: &dyn Backend,
    shares: Shares,
) -> Option<Peeling> {
    let chosen = &backend.probes()[probe];
    let mut left: Vec<_> =
        cases.iter().map(|&(value, target)| ((chosen.flags)(value, operand), target)).collect();
    let (mut steps, mut cost, mut reaching) = (Vec::new(), f64::from(chosen.insn.form.size), 1.0);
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
        let taken = |step: &(Condition, BlockId)| {
            shares.filter(|_| !leaves_some(step)).map_or(0.0, |share| share(step.1))
        };
        let (condition, target) = (conditions.filter_map(pure)).min_by(|one, other| {
            leaves_some(one).cmp(&leaves_some(other)).then(taken(other).total_cmp(&taken(one)))
        })?;
        cost += reaching * f64::from(backend.branch(condition).shortest().size);
        reaching -= taken(&(condition, target));
        left.retain(|case| case.0[condition.flag as usize] != Some(condition.set));
        steps.push((condition, target));
    }
    Some(Peeling { probe, operand, steps, rest: left[0].1, cost })
}
