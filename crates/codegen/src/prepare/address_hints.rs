//! Adds a hint to address an element before the run of operations that works out what to store
//! there, or what to combine it with. Addressing may need the accumulator, and so does that run.

use crate::backend::Facts;
use crate::mir::{Block, Element, Exit, Index, Inst, Op, Program, Src};

/// A hint goes no further ahead of its element than this.
const LONGEST_RUN: usize = 32;

pub fn add_hints(program: &mut Program, facts: &Facts) {
    if !facts.sets_up_addresses {
        return;
    }
    for block in program.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        // What has been passed is set aside, so that a hint moves only its own run.
        let mut passed = Vec::new();
        for position in (0..=block.insts.len()).rev() {
            passed.extend(block.insts.drain(block.insts.len().min(position + 1)..).rev());
            if let Some((element, value)) = access(block, position)
                && let Some(start) = start_of_run(&block.insts[..position], element, value)
            {
                let location = block.insts[start].location;
                block.insts.insert(start, Inst { op: Op::SetUpAddress(element), location });
            }
        }
        block.insts.extend(passed.into_iter().rev());
    }
}

/// The indexed element that the instruction or exit at `position` meets, and the value it meets it with.
fn access(block: &Block, position: usize) -> Option<(Element, Src)> {
    let mut sources = Vec::new();
    match (block.insts.get(position), &block.exit) {
        (Some(inst), _) => {
            inst.op.each_source(|_, src| sources.push(src));
            sources.extend(inst.op.places().into_iter().map(Src::from).filter(|dst| dst.element().is_some()));
        }
        (None, Exit::Branch { test, .. }) => sources.extend(test.sources()),
        (None, _) => {}
    }
    let element = sources
        .iter()
        .find_map(|src| src.element().filter(|element| matches!(element.index, Index::Var(_))))?;
    Some((element, sources.into_iter().find(|src| src.var().is_some())?))
}

/// Where the unbroken run of operations begins that ends in `value` and leaves the addressing alone.
fn start_of_run(before: &[Inst], element: Element, value: Src) -> Option<usize> {
    let mut wanted = vec![value];
    let mut start = None;
    for (position, inst) in before.iter().enumerate().rev().take(LONGEST_RUN) {
        let places = inst.op.places();
        let mut sources = Vec::new();
        inst.op.each_source(|_, src| sources.push(src));
        let mut moves_index = false;
        element.index.each_var(|var| moves_index |= inst.op.writes(var));
        let feeds = places.len() == 1 && wanted.contains(&places[0].into());
        if !feeds || moves_index {
            break;
        }
        start = Some(position);
        wanted = sources;
    }
    start
}
