//! Ends a block that has two ways out: makes the test, and solves both sides from what it leaves.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Choice, End, Solved, Solver};
use crate::mir::{BlockId, Condition, Flag, Src, TableSplit, Test, Var};
use crate::select::Try;
use crate::select::beam::{Beam, Breadth, Step, Way};
use crate::select::emitter::Emitter;
use crate::select::hazards::flags_behind;
use crate::select::outlook::{Shortcut, Stop};
use crate::select::registers::Regs;
use crate::select::state::{State, Term};
use crate::weights::Cost;

impl Solver<'_> {
    pub(super) fn branch(
        &mut self,
        beam: &mut Beam,
        block: BlockId,
        ways: &[Way],
        test: &Test,
        sides: [BlockId; 2],
    ) -> Option<Solved> {
        let mut test = test.clone();
        test.each_source_mut(|src| *src = self.context.resolve(*src));
        let mut best = self.fork(beam, block, ways, &test, sides);
        // What one side would do after the branch may be cheaper done for both, before it.
        let live = sides.map(|side| self.live_at(side));
        let mut preparations = Vec::new();
        for (n, side) in sides.into_iter().enumerate().filter(|(_, side)| self.outlook.is_join[*side]) {
            let has_code = |solved: &Solved| !solved.side(n).lines.is_empty();
            if best.as_ref().is_none_or(has_code) {
                preparations.push(Some(side));
            }
        }
        let shared = |var: Var| live.iter().all(|live| live.contains(var.index()));
        if sides.iter().any(|&side| !self.outlook.is_join[side])
            && ways.first()?.state.entries().iter().any(|entry| entry.is_stale() && shared(entry.var()))
        {
            preparations.push(None);
        }
        for side in preparations {
            let contents = &self.function.blocks[block];
            let site = self.site(
                &self.outlook.points[block][contents.insts.len()],
                self.weight(block),
                contents.location,
            );
            let flags = if let Test::Flag(_) = test { Regs::SIGNS | Regs::CARRY } else { Regs::NONE };
            let prepare = |m: &mut Emitter| match side {
                Some(join) => m.conform(&self.contracts[join], self.live_at(join)).map(|_| ()),
                None => m.flush(|var| shared(var) && !keeps_stale(site.goal, var)),
            };
            let breadth = Breadth { width: 2, ..self.breadth };
            let prepared = beam.advance(ways, &site, &Step::default(), breadth, |m| {
                m.keeping(flags, prepare).map(|()| None)
            });
            let found = self.fork(beam, block, &prepared, &test, sides);
            best = [best, found].into_iter().flatten().min_by_key(|solved| solved.cost);
        }
        best
    }

    /// Before the jump, it is tried to meet the contract of the likeliest entry: the others are mostly like it.
    pub(super) fn jump_through_table(
        &mut self,
        beam: &mut Beam,
        block: BlockId,
        ways: &[Way],
        address: &[Src],
        split: TableSplit,
        sides: [BlockId; 2],
    ) -> Option<Solved> {
        let (contents, weight) = (&self.function.blocks[block], self.weight(block));
        let mut ways = ways.to_vec();
        if !address.is_empty() {
            let points = &self.outlook.points[block][contents.insts.len()..];
            let [before, after] = [0, 1].map(|n| self.site(&points[n], weight, contents.location));
            let prepared = match points[0].stop {
                Stop::Join(join) => beam.advance(&ways, &before, &Step::default(), self.breadth, |m| {
                    m.conform(&self.contracts[join], self.live_at(join)).map(|_| None)
                }),
                _ => Vec::new(),
            };
            let mut step = Step::default();
            contents.exit.each_use(|var| step.reads.push(var));
            let jump = |m: &mut Emitter| self.context.backend.jump_to(m, address).map(|()| None);
            let mut best_from =
                |ways: &[Way]| beam.advance(ways, &after, &step, self.breadth, jump).into_iter().next();
            ways = [best_from(&ways), best_from(&prepared)].into_iter().flatten().collect();
        }
        let follow = |way: &Way| {
            let (then, otherwise) = (
                self.follow(beam, block, sides[0], way.state)?,
                self.follow(beam, block, sides[1], way.state)?,
            );
            let (cost, end) = (
                way.cost + then.cost + otherwise.cost,
                End::Branch { choice: Choice::Table(split), then, otherwise },
            );
            Some(Solved { cost, lines: beam.lines(way), weight, location: contents.location, end })
        };
        ways.iter().filter_map(follow).min_by_key(|solved| solved.cost)
    }

    /// Makes the test, and follows the best few outcomes down both sides.
    fn fork(
        &mut self,
        beam: &mut Beam,
        block: BlockId,
        ways: &[Way],
        test: &Test,
        sides: [BlockId; 2],
    ) -> Option<Solved> {
        let (contents, weight) = (&self.function.blocks[block], self.weight(block));
        let site =
            self.site(&self.outlook.points[block][contents.insts.len() + 1], weight, contents.location);
        let mut step = self.step(block, contents.insts.len() + 1);
        contents.exit.each_use(|var| step.reads.push(var));
        let tested = beam.advance(ways, &site, &step, self.breadth, |m| {
            known_outcome(m, test).or_else(|| m.test(test)).map(Some)
        });
        let forks = self.breadth.forks.div_ceil(if self.outlook.depth[block] < 3 { 1 } else { 2 });
        let mut best: Option<Solved> = None;
        for (rank, way) in tested.iter().enumerate() {
            if rank >= forks && best.is_some() {
                break;
            }
            let found = self.follow_both(beam, block, way, test, sides);
            let with_code =
                |n: &usize| found.as_ref().is_none_or(|found| self.needs_jump(found.side(*n), sides[*n]));
            let early: SmallVec<[usize; 2]> = (0..2).filter(with_code).filter(|_| rank == 0).collect();
            best = [best, found].into_iter().flatten().min_by_key(|solved| solved.cost);
            for n in early {
                let Some(loaded) = self.load_before_branch(beam, block, way, sides, n) else { continue };
                let found = self.follow_both(beam, block, &loaded, test, sides);
                best = [best, found].into_iter().flatten().min_by_key(|solved| solved.cost);
            }
        }
        best
    }

    /// Ends a way that has made the test.
    fn follow_both(
        &mut self,
        beam: &mut Beam,
        block: BlockId,
        way: &Way,
        test: &Test,
        sides: [BlockId; 2],
    ) -> Option<Solved> {
        let (weight, backend, condition) = (self.weight(block), self.context.backend, way.condition?);
        let then = self.follow(beam, block, sides[0], learn(way.state, condition, test, true))?;
        let otherwise =
            self.follow(beam, block, sides[1], learn(way.state, condition.negated(), test, false))?;
        let form = backend.branch(condition).shortest();
        let fused = beam.last_line(way).filter(|line| {
            [condition, condition.negated()]
                .iter()
                .any(|&sense| backend.fused_branch(line.form, sense).is_some())
        });
        let saved = fused.map_or(0, |line| weight.cost(line.form.size, line.form.cycles - 1));
        // `follow` has charged for the jump of an edge. The likelier side will be the one that needs none,
        // and the order of the blocks saves some of the rest.
        let rarer = weight.times(self.flow.chance[block].min(1.0 - self.flow.chance[block]));
        let jump = |(solved, side): (&Rc<Solved>, BlockId)| {
            let is_paid = self.outlook.is_join[side] || !self.needs_jump(solved, side);
            if is_paid { 0 } else { rarer.cost(form.size, form.cycles_taken) * 3 / 4 }
        };
        let jumps: Cost = [&then, &otherwise].into_iter().zip(sides).map(jump).sum();
        let cost =
            way.cost + weight.cost(form.size, form.cycles) - saved + then.cost + otherwise.cost + jumps;
        let end = End::Branch {
            choice: Choice::Flags { condition, chance: self.flow.chance[block] },
            then,
            otherwise,
        };
        Some(Solved {
            cost,
            lines: beam.lines(way),
            weight,
            location: self.function.blocks[block].location,
            end,
        })
    }

    /// Whether a side that only copies values has code, so that the branch cannot go straight to where it leads.
    fn needs_jump(&self, solved: &Solved, side: BlockId) -> bool {
        self.outlook.shortcuts[side]
            .as_ref()
            .is_some_and(|shortcut| solved.lines.len() > usize::from(shortcut.border == self.exit()))
    }

    /// Between the test and the branch, loads the registers that side `n` would. It then needs no code of its own.
    fn load_before_branch(
        &self,
        beam: &mut Beam,
        block: BlockId,
        way: &Way,
        sides: [BlockId; 2],
        n: usize,
    ) -> Option<Way> {
        let Shortcut { border, copies } = self.outlook.shortcuts[sides[n]].as_ref()?;
        let (contract, contents, condition) =
            (&self.contracts[*border], &self.function.blocks[block], way.condition?);
        let is_in_register = |copy: &(Var, Src)| {
            contract.entry(copy.0).is_some_and(|entry| entry.is_stale() && entry.places() == entry.regs())
        };
        copies.iter().all(is_in_register).then_some(())?;
        let tests_again =
            |&side: &BlockId| self.function.blocks[side].exit.test().is_some_and(Test::continues_branch);
        let flags = match condition.flag {
            _ if sides.iter().any(tests_again) => Regs::SIGNS | Regs::CARRY,
            _ => flags_behind(condition),
        };
        let site = self.site(
            &self.outlook.points[block][contents.insts.len() + 1],
            self.weight(block),
            contents.location,
        );
        let load = |m: &mut Emitter| m.conform_after(copies, contract, self.live_at(*border));
        let breadth = Breadth { width: 1, ..self.breadth };
        beam.advance(std::slice::from_ref(way), &site, &Step::default(), breadth, |m| {
            m.keeping(flags, load).map(|_| Some(condition))
        })
        .pop()
    }
}

fn keeps_stale(goal: &State, var: Var) -> bool {
    goal.entry(var).is_some_and(|entry| entry.is_stale())
}

/// The condition, if the flags already hold the outcome of the test.
fn known_outcome(m: &Emitter, test: &Test) -> Try<Condition> {
    let terms = |left: Src, right: Src| Some([Term::of(left)?, Term::of(right)?]);
    match test {
        Test::Flag(condition) => Some(*condition),
        Test::Equal(src, Src::Const(0) | Src::Word(0)) if m.has_signs(*src) => Some(Flag::Zero.is(true)),
        Test::Negative(src) if m.has_signs(*src) => Some(Flag::Negative.is(true)),
        Test::Equal(left, right) => {
            let known = m.state.equal?;
            [terms(*left, *right)?, terms(*right, *left)?].contains(&known).then_some(Flag::Zero.is(true))
        }
        Test::Below(left, right) if left.len() == 1 => {
            let (known, carry) = m.state.below?;
            (terms(left[0], right[0])? == known).then_some(Flag::Carry.is(carry))
        }
        _ => None,
    }
}

/// What is known on the side of a branch where `condition` holds, and the test came out as `passed`.
fn learn(mut state: State, condition: Condition, test: &Test, passed: bool) -> State {
    match (condition.flag, condition.set) {
        (Flag::Carry, carry) => state.carry = Some(carry),
        (Flag::Zero, true) => state.signed.iter().for_each(|reg| state.set_constant(reg, Some(0))),
        _ => {}
    }
    if let (true, Test::Equal(Src::Var(var), Src::Const(value))) = (passed, test)
        && let Some(entry) = state.entry(*var)
    {
        entry.regs().iter().for_each(|reg| state.set_constant(reg, Some(*value)));
    }
    state
}
