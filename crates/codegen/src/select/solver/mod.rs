//! The cheapest code that the beam finds for each tree of blocks, given the contracts at its borders.
//!
//! Results are remembered by block, state and the contracts that the block can reach, so trying
//! another contract costs only the blocks that it touches.

mod branches;

use std::collections::BTreeSet;
use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use ply8_ir::{FunctionId, Linkage, Location};
use rustc_hash::FxHashMap;

use super::beam::{Beam, Breadth, Step, StepName, Way};
use super::emitter::Site;
use super::outlook::{Outlook, Point, Stop};
use super::registers::Regs;
use super::state::State;
use super::{Context, Conventions};
use crate::code::Line;
use crate::mir::flow::Flow;
use crate::mir::{BlockId, Condition, ENTRY, Exit, Function, Op, TableSplit, Test, VarSet};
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

/// What chooses between two sides.
#[derive(Clone, Copy)]
pub enum Choice {
    Flags { condition: Condition, chance: f64 },
    Table(TableSplit),
}

pub enum End {
    /// Meets a contract. `natural` is the state before any code for that, and `met` the state after.
    Border {
        border: BlockId,
        natural: Box<State>,
        met: State,
    },
    Branch {
        choice: Choice,
        then: Rc<Solved>,
        otherwise: Rc<Solved>,
    },
    Never,
}

impl Solved {
    /// One of the two that a branch leads to.
    fn side(&self, n: usize) -> &Solved {
        match &self.end {
            End::Branch { then, otherwise, .. } => [then, otherwise][n],
            End::Border { .. } | End::Never => unreachable!("the block was found to branch"),
        }
    }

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
            Exit::Branch { test: Test::Table { address, split }, then, otherwise, .. } => {
                self.jump_through_table(beam, block, ways, address, *split, [*then, *otherwise])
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
