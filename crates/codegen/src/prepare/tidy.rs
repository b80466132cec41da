//! Removes dead code, copies of a variable to itself, and blocks that do nothing.

use index_vec::{IndexVec, index_vec};

use crate::mir::flow::{predecessors, reverse_postorder};
use crate::mir::liveness::Liveness;
use crate::mir::{
    Block, BlockId, ENTRY, Exit, Function, Op, Place, Program, Shift, Src, Test, Var, VarSet, Variable,
};

pub fn tidy(program: &mut Program) {
    loop {
        program.functions.iter_mut().for_each(simplify_flow);
        program.compact();
        if !remove_dead_code(program) {
            return;
        }
    }
}

/// Goes backwards, and callees first, and tells the analysis of each change. So a long chain of dead
/// code goes in one call.
fn remove_dead_code(program: &mut Program) -> bool {
    let mut liveness = Liveness::of(program);
    let mut any_changed = false;
    for id in program.callees_first().collect::<Vec<_>>() {
        let mut changed = false;
        for (number, block) in program.functions[id].blocks.iter_mut_enumerated().rev() {
            let mut live = liveness.at_end(id, block);
            let mut kept = Vec::with_capacity(block.insts.len());
            while let Some(mut inst) = block.insts.pop() {
                let before = inst.op.clone();
                let needed = trim(&mut inst.op, &live, &program.vars);
                changed |= !needed || inst.op != before;
                if needed {
                    liveness.step_back(&inst.op, &mut live);
                    kept.push(inst);
                }
            }
            kept.reverse();
            block.insts = kept;
            liveness.entry[id][number] = live;
        }
        if changed {
            liveness.summarise(program, id);
        }
        any_changed |= changed;
    }
    any_changed
}

/// Cuts the operation down to the bytes that are wanted. Returns whether anything is left.
fn trim(op: &mut Op, live: &VarSet, vars: &IndexVec<Var, Variable>) -> bool {
    let is_live = |var: Var| live.contains(var.index());
    let wanted = |place: Place| match place {
        Place::Var(var) => is_live(var),
        Place::Element(element) => is_live(element.array) || !vars[element.array].is_plain(),
    };
    match op {
        Op::Move { dst, src } => {
            let must_read = |src: Src| src.element().is_some_and(|element| !vars[element.array].is_plain());
            let useful = |&(dst, src): &(Place, Src)| must_read(src) || wanted(dst) && Src::from(dst) != src;
            (*dst, *src) = dst.iter().copied().zip(src.iter().copied()).filter(useful).unzip();
            !dst.is_empty()
        }
        Op::Binary { dst, left, right, .. } => {
            let width = dst.iter().rposition(|&place| wanted(place)).map_or(0, |top| top + 1);
            dst.truncate(width);
            left.truncate(width);
            right.truncate(width);
            width > 0
        }
        Op::Repeat { dst, .. } => wanted(Place::Element(*dst)),
        Op::Wide { dst, .. } => is_live(*dst),
        Op::Shift { shift: Shift::LeftIntoCarry | Shift::RightIntoCarry, .. } => true,
        Op::Shift { shift, dst, src, .. } => {
            dst.truncate(dst.iter().rposition(|&var| is_live(var)).map_or(0, |top| top + 1));
            if *shift == Shift::Left {
                src.truncate(dst.len());
            }
            !dst.is_empty()
        }
        Op::SetUpAddress(_)
        | Op::SetUpIndex(_)
        | Op::Forget(_)
        | Op::Call(_)
        | Op::Interrupts(_)
        | Op::Push(_)
        | Op::Pop(_)
        | Op::SaveLink(_)
        | Op::Clobber(_) => true,
    }
}

pub fn simplify_flow(function: &mut Function) {
    for id in function.blocks.indices() {
        let mut exit = function.blocks[id].exit.clone();
        exit.retarget(|to| beyond_empty_blocks(function, to));
        if let Exit::Branch { then, otherwise, .. } = exit
            && then == otherwise
            && !function.blocks[then].exit.test().is_some_and(Test::continues_branch)
        {
            exit = Exit::Jump(then);
        }
        function.blocks[id].exit = exit;
    }
    let order = reverse_postorder(function);
    let predecessors = predecessors(function, &order);
    for &id in &order {
        while let Exit::Jump(next) = function.blocks[id].exit
            && predecessors[next].len() == 1
            && next != id
        {
            let location = function.blocks[next].location;
            let absorbed =
                std::mem::replace(&mut function.blocks[next], Block::empty(Exit::Unreachable, location));
            let block = &mut function.blocks[id];
            block.insts.extend(absorbed.insts);
            (block.exit, block.location) = (absorbed.exit, location);
        }
    }
    renumber(function);
}

fn beyond_empty_blocks(function: &Function, mut block: BlockId) -> BlockId {
    // The count ends the walk round an empty endless loop.
    for _ in 0..function.blocks.len() {
        match function.blocks[block].exit {
            Exit::Jump(next) if function.blocks[block].insts.is_empty() => block = next,
            _ => break,
        }
    }
    block
}

/// Puts the blocks in reverse postorder, and drops those that cannot be reached.
fn renumber(function: &mut Function) {
    let order = reverse_postorder(function);
    let mut numbers = index_vec![ENTRY; function.blocks.len()];
    order.iter().enumerate().for_each(|(number, &old)| numbers[old] = BlockId::from_usize(number));
    let mut old: IndexVec<BlockId, Option<Block>> = function.blocks.drain(..).map(Some).collect();
    function.blocks = order.iter().filter_map(|&id| old[id].take()).collect();
    function.blocks.iter_mut().for_each(|block| block.exit.retarget(|to| numbers[to]));
}
