//! Recursion is a cost of the call: locals are static, and a call that may come back into the
//! caller saves just those that are live across it.
//!
//! They go on the CPU's stack, or into an array if there is none or it is too short. Then a function
//! that calls itself from one place becomes a loop, and so needs no return address for each level.

use index_vec::IndexVec;
use ply8_ir::{FunctionId, Location};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tidy::tidy;
use crate::backend::Backend;
use crate::mir::flow::Flow;
use crate::mir::liveness::Liveness;
use crate::mir::{
    Alu, Array, Block, BlockId, ENTRY, Element, Exit, Function, Index, Inst, Kind, Memory, Op, Parts, Place,
    Program, Src, Test, Var, VarSet, Variable, Width, members, one,
};
use crate::storage::{Partners, deepest_in_group, partners};

/// The share of the activations that are taken to be called from outside.
const OUTERMOST: f64 = 0.02;

/// The functions of a recursive group.
type Members = FxHashSet<FunctionId>;

/// A call within a recursive group, alone in its block, and the locals that must survive it.
struct Site {
    function: FunctionId,
    block: BlockId,
    callee: FunctionId,
    saved: Vec<Var>,
}

#[derive(Clone, Copy)]
pub enum Saving {
    OnStack,
    InArray,
}

pub fn save_frames(program: &mut Program, backend: &dyn Backend, saving: Saving) {
    let stackless = backend.facts().links.is_some();
    let groups: Vec<_> =
        program.groups.iter().filter(|group| group.recursive).map(|group| group.functions.clone()).collect();
    // Saving the frames of one group changes nothing that is asked of these about another.
    let mut analyses = None;
    for group in groups {
        let (liveness, partners, passed) =
            analyses.get_or_insert_with(|| (Liveness::of(program), partners(program), passed(program)));
        let inside: Members = group.iter().copied().collect();
        group.iter().for_each(|&id| isolate_calls(&mut program.functions[id], &inside));
        let one_place = group.len() == 1
            && program.functions[group[0]].callees().filter(|&id| id == group[0]).count() == 1;
        if stackless && !one_place {
            group.iter().for_each(|&id| super::links::keep_in_locals(program, id));
        }
        let sites: Vec<Site> =
            group.iter().flat_map(|&id| sites(program, liveness, passed, id, &inside)).collect();
        match (saving, one_place) {
            (Saving::OnStack, _) => {
                sites.iter().for_each(|site| push_around(program, site, partners, backend))
            }
            (Saving::InArray, false) => frames_in_array(program, &group, &sites),
            (Saving::InArray, true) => turn_into_loop(program, &sites[0]),
        }
    }
    program.find_groups();
    tidy(program);
}

impl Site {
    fn position(&self, block: &Block) -> usize {
        block.insts.iter().position(|inst| inst.op == Op::Call(self.callee)).expect("a site has its call")
    }
}

/// The position and the callee of the first call into the group.
fn first_call(block: &Block, group: &Members) -> Option<(usize, FunctionId)> {
    let mut insts = block.insts.iter().enumerate();
    insts.find_map(|(position, inst)| {
        Some((position, inst.op.callee().filter(|callee| group.contains(callee))?))
    })
}

/// Splits blocks until none has two calls into the group. The split comes just before the next
/// call of any kind, so that the results are taken in the block of their call.
fn isolate_calls(function: &mut Function, group: &Members) {
    let mut id = ENTRY;
    while id < function.blocks.next_idx() {
        let next = function.blocks.next_idx();
        let block = &mut function.blocks[id];
        if let Some((call, _)) = first_call(block, group)
            && let Some(distance) = block.insts[call + 1..].iter().position(|inst| inst.op.callee().is_some())
        {
            let insts = block.insts.split_off(call + 1 + distance);
            let rest = Block {
                insts,
                ..Block::empty(std::mem::replace(&mut block.exit, Exit::Jump(next)), block.location)
            };
            function.blocks.push(rest);
        }
        id += 1;
    }
}

/// Everyone's parameters and results.
fn passed(program: &Program) -> VarSet {
    let vars = program.functions.iter().flat_map(|function| function.params.iter().chain(&function.results));
    vars.map(|var| var.index()).collect()
}

/// A site saves what the rest of this activation reads after the call, before writing it. What outer
/// activations want, they have saved.
fn sites(
    program: &Program,
    liveness: &Liveness,
    passed: &VarSet,
    id: FunctionId,
    group: &Members,
) -> Vec<Site> {
    let function = &program.functions[id];
    let mut entry: IndexVec<BlockId, VarSet> = function.blocks.iter().map(|_| program.var_set()).collect();
    let after = |entry: &IndexVec<BlockId, VarSet>, block: &Block, position: usize| {
        let mut live = program.var_set();
        block.exit.successors().into_iter().for_each(|next| live.union_with(&entry[next]));
        block.exit.each_use(|var| live.insert(var.index()));
        let outside = |inst: &&Inst| inst.op.callee().is_none_or(|callee| !group.contains(&callee));
        block.insts[position..]
            .iter()
            .rev()
            .filter(outside)
            .for_each(|inst| liveness.step_back(&inst.op, &mut live));
        live
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, block) in function.blocks.iter_enumerated().rev() {
            let live = after(&entry, block, 0);
            changed |= live != entry[id];
            entry[id] = live;
        }
    }
    let is_own = |var: &Var| !program.vars[*var].global && !passed.contains(var.index());
    let site = |(block, contents): (BlockId, &Block)| {
        let (call, callee) = first_call(contents, group)?;
        let saved = members(&after(&entry, contents, call + 1)).filter(is_own).collect();
        Some(Site { function: id, block, callee, saved })
    };
    function.blocks.iter_enumerated().filter_map(site).collect()
}

/// Puts `saves` as early before the call as the saved variables are ready, and `restores` as late
/// after it as none is wanted, so that arguments and results need not wait in other variables.
fn surround(block: &mut Block, call: usize, saved: &[Var], saves: Vec<Op>, restores: Vec<Op>) {
    let location = block.insts[call].location;
    let inst = |op| Inst { op, location };
    let touches = |op: &Op| op.callee().is_some() || saved.iter().any(|&var| op.uses(var) || op.writes(var));
    let wanted = block.insts[call + 1..].iter().position(|inst| touches(&inst.op));
    let late = wanted.map_or(block.insts.len(), |distance| call + 1 + distance);
    block.insts.splice(late..late, restores.into_iter().map(inst));
    let busy = |op: &Op| op.callee().is_some() || saved.iter().any(|&var| op.writes(var));
    let early = block.insts[..call].iter().rposition(|inst| busy(&inst.op)).map_or(0, |last| last + 1);
    block.insts.splice(early..early, saves.into_iter().map(inst));
}

fn push_around(program: &mut Program, site: &Site, partners: &mut Partners, backend: &dyn Backend) {
    let (mut words, mut singles): (Vec<Parts<Var>>, Vec<Var>) = Default::default();
    for &var in &site.saved {
        match partners.high_of(var).filter(|high| site.saved.contains(high)) {
            Some(high) => words.push([var, high].into()),
            None if program.vars[var].width == Width::Word => words.push(one(var)),
            None if partners.low_of(var).is_some_and(|low| site.saved.contains(&low)) => {}
            None => singles.push(var),
        }
    }
    words.extend(singles.chunks(backend.facts().push_bytes as usize).map(Parts::from));
    // Other sites then pair them alike.
    words.iter().filter(|word| word.len() == 2).for_each(|word| partners.offer(word[0], word[1]));
    let pushes = words.iter().map(|word| Op::Push(word.iter().copied().map(Src::Var).collect())).collect();
    let pops = words.into_iter().rev().map(Op::Pop).collect();
    let block = &mut program.functions[site.function].blocks[site.block];
    let call = site.position(block);
    surround(block, call, &site.saved, pushes, pops);
}

/// An array of frames, and the index of its first free byte.
struct Frames {
    array: Var,
    top: Parts<Var>,
}

impl Frames {
    fn new(program: &mut Program, owner: FunctionId, len: u32) -> Self {
        let Function { name, foreign, .. } = &program.functions[owner];
        let declare = |part: &str, kind| Variable {
            kind,
            global: true,
            exclusive: *foreign,
            ..Variable::scalar(format!("{name}.{part}"))
        };
        let array = declare(
            "frames",
            Kind::Array(Array { len: len.max(1), memory: Memory::Ram, align: None, public: false }),
        );
        let top = declare("top", Kind::Scalar);
        let top = (0..if len > 255 { 2 } else { 1 }).map(|_| program.vars.push(top.clone())).collect();
        Frames { array: program.vars.push(array), top }
    }

    fn advance(&self, distance: i32) -> Op {
        let right = distance.to_le_bytes().into_iter().take(self.top.len()).map(Src::Const).collect();
        let left = self.top.iter().copied().map(Src::Var).collect();
        Op::Binary { alu: Alu::Add, dst: self.top.iter().copied().map(Place::Var).collect(), left, right }
    }

    /// The code that opens a frame of at least `least` bytes, and the code that closes it.
    fn saving(&self, saved: &[Var], least: usize) -> (Vec<Op>, Vec<Op>) {
        let index =
            if let [low, high] = *self.top { Index::Pair(low, high) } else { Index::Var(self.top[0]) };
        let slots =
            || (0..).zip(saved).map(|(offset, &var)| (Element { array: self.array, index, offset }, var));
        let size = saved.len().max(least) as i32;
        let stores = slots().map(|(slot, var)| Op::copy(Place::Element(slot), Src::Var(var)));
        let loads = slots().map(|(slot, var)| Op::copy(Place::Var(var), Src::Element(slot)));
        (
            stores.chain([self.advance(size)]).collect(),
            [self.advance(-size)].into_iter().chain(loads).collect(),
        )
    }
}

fn frames_in_array(program: &mut Program, group: &[FunctionId], sites: &[Site]) {
    let mut saves: FxHashMap<(FunctionId, FunctionId), u32> = FxHashMap::default();
    for site in sites {
        let most = saves.entry((site.function, site.callee)).or_default();
        *most = (site.saved.len() as u32).max(*most);
    }
    let len = deepest_in_group(program, group, &saves, |_| 0).into_iter().max();
    let frames = Frames::new(program, group[0], len.unwrap_or(0));
    for site in sites {
        let (saves, restores) = frames.saving(&site.saved, 0);
        let block = &mut program.functions[site.function].blocks[site.block];
        let call = site.position(block);
        surround(block, call, &site.saved, saves, restores);
    }
}

fn turn_into_loop(program: &mut Program, site: &Site) {
    let id = site.function;
    let levels = program.functions[id].max_depth.unwrap_or(1).saturating_sub(1);
    let frames = Frames::new(program, id, levels.saturating_mul(site.saved.len().max(1) as u32));
    if site.saved.is_empty() {
        program.vars[frames.array].kind = Kind::Scalar;
    }
    let (saves, restores) = frames.saving(&site.saved, 1);
    let flow = Flow::of(&program.functions[id], program.has_profile());
    let blocks = &mut program.functions[id].blocks;
    blocks.iter_mut().zip(&flow.frequency).for_each(|(block, &runs)| block.frequency = Some(runs));
    let block =
        |insts, exit, frequency| Block { insts, exit, location: Location::NONE, frequency: Some(frequency) };
    let call = site.position(&blocks[site.block]);
    surround(&mut blocks[site.block], call, &site.saved, saves, restores);

    let location = Location::NONE;
    let (body, resume, leave) = (blocks.next_idx(), blocks.next_idx() + 1, blocks.next_idx() + 2);
    let returning = leave + frames.top.len();
    for block in blocks.iter_mut().filter(|block| matches!(block.exit, Exit::Return { .. })) {
        block.exit = Exit::Jump(returning);
    }
    let caller = &mut blocks[site.block];
    let call = site.position(caller);
    let insts = caller.insts.split_off(call).split_off(1);
    let after = Block { insts, exit: std::mem::replace(&mut caller.exit, Exit::Jump(body)), ..*caller };
    let reset = frames.top.iter().map(|&byte| Op::copy(Place::Var(byte), Src::Const(0)));
    let insts = reset.chain([Op::Forget(frames.array)]).map(|op| Inst { op, location }).collect();
    let first = std::mem::replace(&mut blocks[ENTRY], block(insts, Exit::Jump(body), OUTERMOST));
    blocks.extend([first, after, block(Vec::new(), Exit::Return { link: Parts::new() }, OUTERMOST)]);
    for &byte in &frames.top {
        let test = Test::Equal(Src::Var(byte), Src::Const(0));
        let exit = Exit::Branch { test, then: blocks.last_idx(), otherwise: resume, chance: Some(OUTERMOST) };
        blocks.push(block(Vec::new(), exit, 1.0));
    }
}
