//! The cheapest code that the beam finds for each tree of blocks, given the contracts at its borders.
//!
//! Results are remembered by block, state and the contracts that the block can reach, so trying
//! another contract costs only the blocks that it touches.

use std::collections::BTreeSet;
use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Linkage, Location};
use rustc_hash::FxHashMap;

use super::beam::{Beam, Breadth, Step, StepName, Way};
use super::emitter::{Emitter, Site};
use super::outlook::{Outlook, Point, Stop};
use super::registers::Regs;
use super::state::{State, Term};
use super::{Context, Conventions, Try};
use crate::code::Line;
use crate::mir::flow::Flow;
use crate::mir::{BlockId, Condition, ENTRY, Exit, Flag, Function, Op, Src, Test, VarSet};
use crate::weights::{Cost, Weight};

/// The memory is emptied when it has this many results.
const MOST_REMEMBERED: usize = 100_000;
const MOST_REMEMBERED_STEPS: usize = 20_000;

/// The code of a block and of all that inherit its state, or of an edge to a join.
pub struct Solved {
    pub cost: Cost,
    pub lines: Vec<Line>,
    pub weight: Weight,
    pub location: Location,
    pub end: End,
}

pub enum End {
    /// Meets a contract. `natural` is the state before any code for that, and `met` the state after.
    Border {
        border: BlockId,
        natural: Box<State>,
        met: State,
    },
    Branch {
        condition: Condition,
        chance: f64,
        then: Rc<Solved>,
        otherwise: Rc<Solved>,
    },
    Never,
}

impl Solved {
    pub fn each_border<'s>(&'s self, visit: &mut impl FnMut(BlockId, &'s State, &'s State, Weight)) {
        match &self.end {
            End::Border { border, natural, met } => visit(*border, natural, met, self.weight),
            End::Branch { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|side| side.each_border(visit))
            }
            End::Never => {}
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    block: BlockId,
    /// Set for the edge from that block to this one.
    from: Option<BlockId>,
    contracts: u32,
    state: State,
}

pub struct Solver<'a> {
    pub context: &'a Context<'a>,
    conventions: &'a Conventions,
    pub id: FunctionId,
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub outlook: Outlook,
    /// For each join, and after the last block for the return.
    contracts: IndexVec<BlockId, State>,
    /// Equal numbers stand for equal contracts, or equal lists of them.
    numbers: IndexVec<BlockId, u32>,
    contract_numbers: FxHashMap<State, u32>,
    pair_numbers: FxHashMap<(u32, u32), u32>,
    /// For each block, the number of all the contracts that its tree can reach from there.
    reach: IndexVec<BlockId, u32>,
    /// The borders whose contracts have been set since `reach` was brought up to date.
    unnumbered: Vec<BlockId>,
    remembered: FxHashMap<Key, Option<Rc<Solved>>>,
    beam: Beam,
    breadth: Breadth,
}

impl<'a> Solver<'a> {
    pub fn new(
        context: &'a Context<'a>,
        conventions: &'a Conventions,
        id: FunctionId,
        breadth: Breadth,
    ) -> Self {
        let function = &context.program.functions[id];
        let borders = function.blocks.len() + 1;
        Solver {
            context,
            conventions,
            id,
            function,
            flow: &context.weights.flows[id],
            outlook: Outlook::of(context, id),
            contracts: index_vec![State::default(); borders],
            numbers: index_vec![0; borders],
            contract_numbers: [(State::default(), 0)].into_iter().collect(),
            pair_numbers: [((0, 0), 0)].into_iter().collect(),
            reach: index_vec![0; borders],
            unnumbered: Vec::new(),
            remembered: FxHashMap::default(),
            beam: Beam::default(),
            breadth,
        }
    }

    /// The border that stands for the return.
    pub fn exit(&self) -> BlockId {
        self.function.blocks.next_idx()
    }

    pub fn joins(&self) -> impl Iterator<Item = BlockId> {
        self.flow.order.iter().copied().filter(|&block| self.outlook.is_join[block])
    }

    pub fn live_at(&self, border: BlockId) -> &'a VarSet {
        let liveness = self.context.liveness;
        liveness.entry[self.id].get(border).unwrap_or(&liveness.exit[self.id])
    }

    pub fn clobbers_of(&self, callee: FunctionId) -> Regs {
        self.conventions[callee].clobbers
    }

    pub fn contract(&self, border: BlockId) -> &State {
        &self.contracts[border]
    }

    pub fn set_contract(&mut self, border: BlockId, contract: State) {
        let next = self.contract_numbers.len() as u32;
        self.numbers[border] = *self.contract_numbers.entry(contract).or_insert(next);
        self.contracts[border] = contract;
        self.unnumbered.push(border);
    }

    pub fn set_breadth(&mut self, breadth: Breadth) {
        self.breadth = breadth;
        self.remembered.clear();
        self.beam.forget();
    }

    /// A measure of the work done so far.
    pub fn runs(&self) -> u64 {
        self.beam.runs
    }

    /// Must be called between changing contracts and solving. Gives the joins whose versions may have changed.
    pub fn renumber(&mut self) -> Vec<BlockId> {
        if self.remembered.len() > MOST_REMEMBERED {
            self.remembered.clear();
        }
        if self.beam.remembered_steps() > MOST_REMEMBERED_STEPS {
            self.beam.forget();
        }
        let mut joins = std::mem::take(&mut self.unnumbered);
        // Deepest first, so that a block comes after its successors.
        let by_depth = |&block: &BlockId| (self.outlook.depth[block], block);
        let mut pending: BTreeSet<_> =
            joins.iter().flat_map(|&border| &self.outlook.sources[border]).map(by_depth).collect();
        joins.retain(|&border| border != self.exit());
        while let Some((_, block)) = pending.pop_last() {
            match self.outlook.is_join[block] {
                true => joins.push(block),
                false => pending.extend(self.outlook.sources[block].iter().map(by_depth)),
            }
            let exit = &self.function.blocks[block].exit;
            let number = |next: BlockId| {
                if self.outlook.is_join[next] { self.numbers[next] } else { self.reach[next] }
            };
            self.reach[block] = match *exit {
                Exit::Jump(next) => number(next),
                Exit::Branch { then, otherwise, .. } => {
                    let next = self.pair_numbers.len() as u32;
                    *self.pair_numbers.entry((number(then), number(otherwise))).or_insert(next)
                }
                Exit::Return { .. } => self.numbers[self.exit()],
                Exit::Unreachable => 0,
            };
        }
        joins
    }

    /// Differs from before if and only if the join's tree has to be solved again.
    pub fn version(&self, join: BlockId) -> (u32, u32) {
        (self.numbers[join], self.reach[join])
    }

    pub fn solve_tree(&mut self, join: BlockId) -> Option<Rc<Solved>> {
        let mut beam = std::mem::take(&mut self.beam);
        let solved = self.solve(&mut beam, join, self.contracts[join]);
        self.beam = beam;
        solved
    }

    fn remembering(
        &mut self,
        key: Key,
        work: impl FnOnce(&mut Self) -> Option<Solved>,
    ) -> Option<Rc<Solved>> {
        if let Some(known) = self.remembered.get(&key) {
            return known.clone();
        }
        let solved = work(self).map(Rc::new);
        self.remembered.insert(key, solved.clone());
        solved
    }

    fn solve(&mut self, beam: &mut Beam, block: BlockId, state: State) -> Option<Rc<Solved>> {
        let key = Key { block, from: None, contracts: self.reach[block], state };
        self.remembering(key, |solver| {
            let ways = solver.through_instructions(beam, block, state);
            solver.leave(beam, block, &ways)
        })
    }

    fn site<'s>(&'s self, point: &'s Point, weight: Weight, location: Location) -> Site<'s> {
        let goal = match point.stop {
            Stop::Join(join) => &self.contracts[join],
            Stop::Call(callee) => &self.conventions[callee].entry,
            Stop::Return => &self.contracts[self.exit()],
            Stop::Never => &self.conventions[self.context.program.root].entry,
        };
        Site {
            context: self.context,
            facts: self.context.backend.facts(),
            live: &point.live,
            soon: &point.soon,
            goal,
            arriving: &point.arriving,
            is_border: false,
            weight,
            thread: self.function.thread,
            names: &self.function.names,
            location,
        }
    }

    /// The step that ends at this point of the block.
    fn step(&self, block: BlockId, position: usize) -> Step {
        let goal = match self.outlook.points[block][position].stop {
            Stop::Join(join) => self.numbers[join],
            Stop::Return => self.numbers[self.exit()],
            Stop::Call(_) | Stop::Never => 0,
        };
        Step { name: Some(StepName { block, position, goal }), ..Step::default() }
    }

    fn weight(&self, block: BlockId) -> Weight {
        self.context.weights.block(self.id, block)
    }

    /// Whether a load more or less in the block would be felt.
    pub fn matters(&self, block: BlockId) -> bool {
        let (bytes, cycles) = self.context.backend.facts().access;
        let block = if block == self.exit() { ENTRY } else { block };
        self.weight(block).cost(bytes, cycles) > self.context.weights.negligible
    }

    fn through_instructions(&self, beam: &mut Beam, block: BlockId, state: State) -> Vec<Way> {
        let mut ways = vec![Way::start(state)];
        for (inst, position) in self.function.blocks[block].insts.iter().zip(1..) {
            let site = self.site(&self.outlook.points[block][position], self.weight(block), inst.location);
            let mut step = self.step(block, position);
            step.writes.extend(inst.op.places().iter().filter_map(|place| place.var()));
            inst.op.each_use(|var| step.reads.push(var));
            let mut op = inst.op.clone();
            op.each_source_mut(|src| *src = self.context.resolve(*src));
            ways = beam.advance(&ways, &site, &step, self.breadth, |m| {
                match op {
                    Op::Call(callee) => m.call(callee, &self.conventions[callee])?,
                    Op::Interrupts(on) => {
                        m.emit(self.context.backend.facts().switch_interrupts[usize::from(on)])?
                    }
                    Op::Forget(var) => m.define_in(var, Regs::NONE, false)?,
                    _ => self.context.backend.operation(m, &op)?,
                }
                Some(None)
            });
        }
        ways
    }

    fn leave(&mut self, beam: &mut Beam, block: BlockId, ways: &[Way]) -> Option<Solved> {
        let (contents, weight) = (&self.function.blocks[block], self.weight(block));
        let location = contents.location;
        match &contents.exit {
            Exit::Jump(join) => self.meet(beam, ways, *join, self.live_at(*join), weight, location),
            Exit::Return { link } => {
                let live = &self.outlook.points[block][contents.insts.len()].live;
                let mut solved = self.meet(beam, ways, self.exit(), live, weight, location)?;
                let form =
                    self.context.backend.return_form(link.first().map(|&var| self.context.plan.homes[var]));
                solved.lines.push(Line { location, about: link.first().copied(), ..Line::new(form, &[]) });
                Some(solved)
            }
            Exit::Branch { test, then, otherwise, .. } => {
                self.branch(beam, block, ways, test, [*then, *otherwise])
            }
            Exit::Unreachable => {
                let way = ways.iter().min_by_key(|way| way.cost)?;
                Some(Solved { cost: way.cost, lines: beam.lines(way), weight, location, end: End::Never })
            }
        }
    }

    /// The cheapest way into the contract of `border`.
    fn meet(
        &self,
        beam: &mut Beam,
        ways: &[Way],
        border: BlockId,
        live: &VarSet,
        weight: Weight,
        location: Location,
    ) -> Option<Solved> {
        let goal = &self.contracts[border];
        let site = Site {
            live,
            soon: live,
            goal,
            arriving: live,
            is_border: true,
            ..self.site(&self.outlook.points[ENTRY][0], weight, location)
        };
        let breadth = Breadth { width: 2, ..self.breadth };
        let met =
            beam.advance(ways, &site, &Step::default(), breadth, |m| m.conform(goal, live).map(|_| None));
        let way = met.iter().min_by_key(|way| way.cost)?;
        let end = End::Border { border, natural: Box::new(ways[0].state), met: way.state };
        Some(Solved { cost: way.cost, lines: beam.lines(way), weight, location, end })
    }

    fn branch(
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
            let has_code = |solved: &Solved| matches!(&solved.end, End::Branch { then, otherwise, .. } if ![then, otherwise][n].lines.is_empty());
            if best.as_ref().is_none_or(has_code) {
                preparations.push(Some(side));
            }
        }
        let shared = |var: crate::mir::Var| live.iter().all(|live| live.contains(var.index()));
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

    /// Makes the test, and follows the best few outcomes down both sides.
    fn fork(
        &mut self,
        beam: &mut Beam,
        block: BlockId,
        ways: &[Way],
        test: &Test,
        sides: [BlockId; 2],
    ) -> Option<Solved> {
        let (contents, weight, backend) =
            (&self.function.blocks[block], self.weight(block), self.context.backend);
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
            let condition = way.condition?;
            let [Some(then), Some(otherwise)] = [0, 1].map(|n| {
                let holds = if n == 0 { condition } else { condition.negated() };
                self.follow(beam, block, sides[n], learn(way.state, holds, test, n == 0))
            }) else {
                continue;
            };
            let form = backend.branch(condition).shortest();
            let fused = beam.last_line(way).filter(|line| {
                [condition, condition.negated()]
                    .iter()
                    .any(|&sense| backend.fused_branch(line.form, sense).is_some())
            });
            let saved = fused.map_or(0, |line| weight.cost(line.form.size, line.form.cycles - 1));
            let cost = way.cost + weight.cost(form.size, form.cycles) - saved + then.cost + otherwise.cost;
            if best.as_ref().is_none_or(|best| cost < best.cost) {
                let end = End::Branch { condition, chance: self.flow.chance[block], then, otherwise };
                best =
                    Some(Solved { cost, lines: beam.lines(way), weight, location: contents.location, end });
            }
        }
        best
    }

    fn follow(
        &mut self,
        beam: &mut Beam,
        from: BlockId,
        to: BlockId,
        mut state: State,
    ) -> Option<Rc<Solved>> {
        let live = self.live_at(to);
        state.retain(|var| live.contains(var.index()));
        state.patchable = false;
        if !self.outlook.is_join[to] {
            return self.solve(beam, to, state);
        }
        let key = Key { block: to, from: Some(from), contracts: self.numbers[to], state };
        self.remembering(key, |solver| {
            let weight = solver.context.weights.per_call[solver.id].times(solver.flow.edge_frequency(
                solver.function,
                from,
                to,
            ));
            let mut edge = solver.meet(
                beam,
                &[Way::start(state)],
                to,
                live,
                weight,
                solver.function.blocks[from].location,
            )?;
            // Code on an edge mostly needs a jump of its own.
            let jump = solver.context.backend.facts().jump.shortest();
            edge.cost += Cost::from(!edge.lines.is_empty()) * weight.cost(jump.size, jump.cycles) * 7 / 8;
            Some(edge)
        })
    }

    /// Whether callers adapt to the contracts at the entry and the return.
    pub fn owns_convention(&self) -> bool {
        self.function.linkage == Linkage::Internal && !self.conventions[self.id].fixed
    }
}

fn keeps_stale(goal: &State, var: crate::mir::Var) -> bool {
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
