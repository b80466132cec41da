//! Partial redundancy: a load at a join, which the hot ways there have made already, moves to the other ways.

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;
use ply8_ir::analysis::Cfg;
use ply8_ir::{Block, BlockId, Builder, Function, Inst, ObjectId, Op, Operand, Terminator, Value};

use super::Context;
use super::loops::block_on_edge;
use super::reuse::equal_loads;
use crate::edit::{self, Substitution};
use crate::heat::Worth;

/// So many instructions at the start of a join are looked at, and so many blocks before it.
const MOST_INSTRUCTIONS: usize = 8;
const MOST_BLOCKS: usize = 4;
const MOST_WAYS: usize = 6;

/// An edge into the join, and what it has for the load.
struct Way {
    from: BlockId,
    edge: usize,
    loaded: Option<Operand>,
}

pub fn partial(function: &mut Function, context: &Context) -> bool {
    let pruned = edit::sort_blocks(function);
    let (cfg, equals, worth) = (Cfg::new(function), equal_loads(function, context), context.worth(function));
    let finder = Finder { function, context, cfg: &cfg, equals: &equals, worth: &worth };
    let found: Vec<_> =
        function.blocks.indices().filter_map(|join| Some((join, finder.best(join)?))).collect();
    let mut substitution = Substitution::default();
    for (join, (index, ways)) in found {
        let start =
            Block { insts: function.blocks[join].insts[..=index].to_vec(), ..function.blocks[join].clone() };
        let result = start.insts[index].results[0];
        for Way { mut from, mut edge, loaded } in ways {
            let loaded = loaded.unwrap_or_else(|| {
                (from, edge) = (block_on_edge(function, (from, edge)), 0);
                let args = edit::edge_mut(function, from, 0).args.clone();
                rebuild(&mut Builder::new(function, from), &start, &args, result.into())
            });
            edit::edge_mut(function, from, edge).args.push(loaded);
        }
        substitution.replace(result, function.add_param(join, function.types[result]));
    }
    substitution.apply(function) | pruned
}

/// Works out an operand of the join's block at the end of a way into it.
fn rebuild(builder: &mut Builder, join: &Block, args: &[Operand], operand: Operand) -> Operand {
    let Some(inst) = definition(join, operand) else { return argument(join, args, operand) };
    let mut op = inst.op.clone();
    op.operands_mut().for_each(|each| *each = rebuild(builder, join, args, *each));
    builder.location = inst.location;
    builder.value(builder.function.type_of(operand), op)
}

fn definition(block: &Block, operand: Operand) -> Option<&Inst> {
    let value = operand.as_value()?;
    block.insts.iter().take(MOST_INSTRUCTIONS).find(|inst| inst.results.contains(&value))
}

fn argument(join: &Block, args: &[Operand], operand: Operand) -> Operand {
    join.params.iter().position(|&param| operand == param.into()).map_or(operand, |place| args[place])
}

struct Finder<'a> {
    function: &'a Function,
    context: &'a Context<'a>,
    cfg: &'a Cfg,
    equals: &'a IndexVec<Value, Operand>,
    worth: &'a Worth,
}

impl Finder<'_> {
    /// The first load of the block that pays to move, and the ways in.
    fn best(&self, join: BlockId) -> Option<(usize, Vec<Way>)> {
        let (function, costs) = (self.function, self.context.costs);
        let sources = self.cfg.predecessors(join);
        ((2..=MOST_WAYS).contains(&sources.len()) && sources.windows(2).all(|pair| pair[0] != pair[1]))
            .then_some(())?;
        let block = &function.blocks[join];
        let start = block.insts.iter().take(MOST_INSTRUCTIONS).take_while(|inst| inst.op.callee().is_none());
        start.enumerate().find_map(|(index, inst)| {
            let Op::Load(element) = inst.op else { return None };
            let (result, written) =
                (Operand::from(inst.results[0]), self.context.written(&block.insts[..index]));
            (element.number().is_none() && self.can_precede(block, result, &written)).then_some(())?;
            let way = |&from: &BlockId| {
                let (edge, code) = function.blocks[from]
                    .terminator
                    .edges()
                    .enumerate()
                    .find(|(_, edge)| edge.block == join)?;
                Some(Way { from, edge, loaded: self.available(block, from, &code.args, result) })
            };
            let ways: Vec<Way> = sources.iter().map(way).collect::<Option<_>>()?;
            let cost = f64::from(costs.of_inst(function, inst));
            let hold = f64::from(costs.hold * function.types[inst.results[0]].bytes());
            let saved = |way: &Way| {
                let share =
                    if way.loaded.is_some() { 1.0 } else { self.share_before(block, way.from, result) };
                self.worth.edge_frequency(way.from, way.edge) * (share * (cost - hold / 2.0) - hold / 2.0)
            };
            let missing = ways.iter().filter(|way| way.loaded.is_none()).count();
            let bytes = (missing as f64 - 1.0) * cost + hold * ways.len() as f64 / 2.0;
            (self.worth.bytes(ways.iter().map(saved).sum()) > bytes).then_some((index, ways))
        })
    }

    /// Whether an operand of the join's block could be worked out before these objects are written.
    fn can_precede(&self, join: &Block, operand: Operand, written: &FixedBitSet) -> bool {
        definition(join, operand).is_none_or(|inst| {
            let is_unchanged =
                |object: ObjectId| self.context.is_stable(object) && !written.contains(object.index());
            inst.op.element().is_none_or(|element| is_unchanged(element.object))
                && inst.op.operands().all(|each| self.can_precede(join, each, written))
        })
    }

    /// If `from` is a short join itself, the share of its runs that have the operand. The next round moves it there.
    fn share_before(&self, join: &Block, from: BlockId, operand: Operand) -> f64 {
        let block = &self.function.blocks[from];
        let Terminator::Jump(edge) = &block.terminator else { return 0.0 };
        let is_short = block.insts.len() < MOST_INSTRUCTIONS / 2
            && block.insts.iter().all(|inst| inst.op.callee().is_none());
        if !is_short || !self.can_precede(join, operand, &self.context.written(&block.insts)) {
            return 0.0;
        }
        let share = |&source: &BlockId| {
            let number = self.function.blocks[source].terminator.successors().position(|to| to == from)?;
            self.available(join, source, &edge.args, operand).map(|_| self.worth.share(source, number, from))
        };
        self.cfg.predecessors(from).iter().filter_map(share).sum()
    }

    /// What holds the value of an operand of the join's block at the end of `from`.
    fn available(&self, join: &Block, from: BlockId, args: &[Operand], operand: Operand) -> Option<Operand> {
        let Some(inst) = definition(join, operand) else { return Some(argument(join, args, operand)) };
        let mut wanted = inst.op.clone();
        for each in wanted.operands_mut() {
            *each = self.available(join, from, args, *each)?;
        }
        let wanted = self.canonical(&wanted);
        let only_source =
            |&block: &BlockId| if let &[source] = self.cfg.predecessors(block) { Some(source) } else { None };
        let blocks = std::iter::successors(Some(from), only_source).take(MOST_BLOCKS);
        let mut written = FixedBitSet::new();
        for earlier in blocks.flat_map(|block| self.function.blocks[block].insts.iter().rev()) {
            match (self.canonical(&earlier.op), &earlier.op) {
                (Op::Store(element, _), &Op::Store(_, value)) if wanted == Op::Load(element) => {
                    return Some(value);
                }
                (op, _)
                    if op == wanted
                        && self.function.types[earlier.results[0]] == self.function.type_of(operand) =>
                {
                    return Some(earlier.results[0].into());
                }
                (op, _) => self.context.add_writes(&op, &mut written),
            }
            let mut barriers =
                wanted.object().map(|object| object.index()).into_iter().chain([self.context.any_call()]);
            if barriers.any(|barrier| written.contains(barrier)) {
                break;
            }
        }
        None
    }

    fn canonical(&self, op: &Op) -> Op {
        let mut op = op.clone();
        op.operands_mut()
            .for_each(|operand| *operand = operand.as_value().map_or(*operand, |value| self.equals[value]));
        op
    }
}
