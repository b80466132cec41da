//! Jump threading: an edge that already decides the test of its target gets a copy of that block
//! without the test. This is what turns the 0 and 1 of `&&`, `||` and inlined predicates into jumps.

use ply8_ir::analysis::{Cfg, Fact, Loops, ValueFacts};
use ply8_ir::{Block, BlockId, Element, Function, Inst, Op, Operand, Terminator, Ty, Value};
use rustc_hash::FxHashMap;

use super::Context;
use crate::edit;

/// Longer blocks are not looked at.
const MOST_INSTRUCTIONS: usize = 8;

/// What skipping a test saves, and the most that is copied for that.
const TEST_TIME: f64 = 4.0;
const MOST_BYTES: u32 = 16;

struct Shortcut {
    from: BlockId,
    edge: usize,
    through: BlockId,
    /// The edge by which `through` is then left, or `None` if the copy is to make the test itself.
    exit: Option<usize>,
    /// Its part in the runs of `through`.
    share: f64,
}

pub fn thread(function: &mut Function, context: &Context) -> bool {
    let pruned = edit::sort_blocks(function);
    let cfg = Cfg::new(function);
    let is_candidate = |id: BlockId| {
        let block = &function.blocks[id];
        cfg.predecessors(id).len() > 1
            && block.insts.len() <= MOST_INSTRUCTIONS
            && block.terminator.edges().count() > 1
    };
    if !function.blocks.indices().any(is_candidate) {
        return pruned;
    }
    let (facts, loops) = (context.facts(function, &cfg), Loops::new(function, &cfg));

    let (worth, mut shortcuts) = (context.worth(function), Vec::new());
    for (from, source) in function.blocks.iter_enumerated() {
        for (edge, through) in source.terminator.successors().enumerate().filter(|&(_, id)| is_candidate(id))
        {
            let allowance = worth.bytes_on_edge(from, edge, TEST_TIME).min(MOST_BYTES);
            let pays = |op: &Op| matches!(op, Op::Compare(..)) || allowance >= context.costs.branch[0];
            let is_decided =
                || Trial::new(function, context, &facts, from, edge).run(&function.blocks[through]).is_some();
            if passed_for_test(source, &function.blocks[through]).is_some_and(pays)
                && !loops.is_header(through)
                && !is_decided()
            {
                shortcuts.push(Shortcut { from, edge, through, exit: None, share: 0.0 });
                continue;
            }
            let Some((exit, bytes)) =
                Trial::new(function, context, &facts, from, edge).run(&function.blocks[through])
            else {
                continue;
            };
            // A way into a loop that passes by its header would give it two entries.
            let target = function.blocks[through].terminator.successors().nth(exit);
            let enters_loop = loops.is_header(through)
                && loops
                    .innermost(through)
                    .zip(target)
                    .is_some_and(|(id, target)| loops.contains(id, target));
            // Nor is a counted loop helped by a second way round.
            let goes_round = target
                .is_some_and(|target| target <= through && (bytes > 0 || !cfg.dominates(target, through)));
            if bytes <= allowance && !enters_loop && !goes_round {
                shortcuts.push(Shortcut {
                    from,
                    edge,
                    through,
                    exit: Some(exit),
                    share: worth.share(from, edge, through),
                });
            }
        }
    }
    if shortcuts.is_empty() {
        return pruned;
    }

    let total =
        |id: BlockId| function.blocks[id].terminator.edges().filter_map(|edge| edge.count.get()).sum();
    let totals: FxHashMap<BlockId, f64> =
        shortcuts.iter().map(|each| (each.through, total(each.through))).collect();
    edit::close_regions(function, &cfg, |id| totals.contains_key(&id).then_some(id.index()));
    for Shortcut { from, edge, through, exit, share } in shortcuts {
        let copy = edit::copy_region(function, &[through])[0];
        edit::edge_mut(function, from, edge).block = copy;
        let Some(exit) = exit else { continue };
        // The odds that are left are those of the other ways in.
        let runs = totals[&through];
        let left = &mut edit::edge_mut(function, through, exit).count;
        *left = left.map(|count| (count - share * runs).max(0.0));
        function.blocks[copy].terminator = Terminator::Jump(edit::edge_mut(function, copy, exit).clone());
    }
    true
}

/// The operation by which a block works out a value just to have its successor test it against zero.
fn passed_for_test<'b>(source: &'b Block, target: &Block) -> Option<&'b Op> {
    let (Terminator::Jump(edge), Terminator::Branch { left, right: Operand::Const(_, 0), .. }) =
        (&source.terminator, &target.terminator)
    else {
        return None;
    };
    let place = target.params.iter().position(|&param| *left == param.into() && target.insts.is_empty())?;
    let tested = edge.args[place].as_value()?;
    source.insts.iter().find(|inst| inst.results.contains(&tested)).map(|inst| &inst.op)
}

/// Runs a block on what is known along one edge into it.
pub(super) struct Trial<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    facts: &'a ValueFacts<'a>,
    from: BlockId,
    edge: usize,
    known: FxHashMap<Value, Fact>,
}

impl<'a> Trial<'a> {
    pub fn new(
        function: &'a Function,
        context: &'a Context<'a>,
        facts: &'a ValueFacts<'a>,
        from: BlockId,
        edge: usize,
    ) -> Self {
        Trial { function, context, facts, from, edge, known: FxHashMap::default() }
    }

    fn fact(&self, operand: Operand) -> Fact {
        let inside = operand.as_value().and_then(|value| self.known.get(&value));
        let source = &self.function.blocks[self.from].terminator;
        inside.copied().unwrap_or_else(|| self.facts.on_edge(self.from, source, self.edge, operand))
    }

    /// What is known of a scalar after some instructions of the block, if the edge's source has just
    /// stored or loaded it.
    fn content(&self, element: Element, passed: &[Inst]) -> Option<Fact> {
        let is_written = |insts| self.context.written(insts).contains(element.object.index());
        if element.number().is_none() || !self.context.is_stable(element.object) || is_written(passed) {
            return None;
        }
        let source = &self.function.blocks[self.from];
        let (index, operand) =
            source.insts.iter().enumerate().rev().find_map(|(index, inst)| match inst.op {
                Op::Store(stored, value) if stored == element => Some((index, value)),
                Op::Load(loaded) if loaded == element => Some((index, inst.results[0].into())),
                _ => None,
            })?;
        let fact = self.facts.on_edge(self.from, &source.terminator, self.edge, operand);
        (!is_written(&source.insts[index + 1..])).then_some(fact)
    }

    /// The edge by which the block is left, and the bytes that a copy of it would keep.
    pub fn run(mut self, block: &Block) -> Option<(usize, u32)> {
        let args = &self.function.blocks[self.from].terminator.edges().nth(self.edge)?.args;
        self.known = block.params.iter().zip(args).map(|(&param, &arg)| (param, self.fact(arg))).collect();
        let mut bytes = 0;
        for (index, inst) in block.insts.iter().enumerate() {
            for &result in &inst.results {
                let fact = match inst.op {
                    Op::Unary(op, operand) => self.fact(operand).unary(op, self.function.types[result]),
                    Op::Binary(op, left, right) => self.fact(left).binary(op, self.fact(right)),
                    Op::Compare(cond, left, right) => match self.fact(left).decide(cond, self.fact(right)) {
                        Some(holds) => Fact::exactly(Ty::I8, holds.into()),
                        None => Fact::between(Ty::I8, 0, 1),
                    },
                    Op::Load(element) if let Some(fact) = self.content(element, &block.insts[..index]) => {
                        fact
                    }
                    _ => self.facts.of(result.into()),
                };
                self.known.insert(result, fact);
            }
            if self.context.has_effect(&inst.op) || self.known[&inst.results[0]].as_const().is_none() {
                bytes += self.context.costs.of_inst(self.function, inst);
            }
        }
        let exit = match &block.terminator {
            Terminator::Branch { cond, left, right, .. } => {
                usize::from(!self.fact(*left).decide(*cond, self.fact(*right))?)
            }
            Terminator::Switch { value, arms, default } => {
                let bits = self.fact(*value).as_const()?;
                arms.iter()
                    .position(|(cases, _)| cases.contains(&bits))
                    .or(default.as_ref().map(|_| arms.len()))?
            }
            _ => return None,
        };
        Some((exit, bytes))
    }
}
