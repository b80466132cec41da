//! Small changes to the flow of finished code.

use index_vec::{IndexVec, index_vec};
use ply8_isa::Places;
use ply8_isa::places::PC;

use crate::backend::Backend;
use crate::code::{Block, Code, Exit, Label, Line, START};

/// Skips empty blocks, joins blocks that always follow each other, and drops what is unreachable.
pub fn simplify(code: &mut Code) {
    for label in code.blocks.indices() {
        let mut exit = code.blocks[label].exit;
        exit.retarget(|to| skip_empty_blocks(code, to));
        code.blocks[label].exit = match exit {
            Exit::Branch { then, otherwise, .. } if then == otherwise => Exit::Jump(then),
            exit => exit,
        };
    }
    drop_unreachable(code);
    let entrances = entrances(code);
    for label in code.blocks.indices() {
        while let Exit::Jump(next) = code.blocks[label].exit
            && entrances[next] == 1
            && next != label
        {
            let absorbed = Block { lines: std::mem::take(&mut code.blocks[next].lines), ..code.blocks[next] };
            code.blocks[next].exit = Exit::Stop;
            let block = &mut code.blocks[label];
            block.lines.extend(absorbed.lines);
            (block.exit, block.location, block.known_condition) =
                (absorbed.exit, absorbed.location, absorbed.known_condition);
        }
    }
    drop_unreachable(code);
}

/// Where a jump to `label` gets to. The empty blocks on the way go straight there from now on.
fn skip_empty_blocks(code: &mut Code, mut label: Label) -> Label {
    let mut skipped = Vec::new();
    while let Exit::Jump(next) = code.blocks[label].exit
        && code.blocks[label].lines.is_empty()
    {
        // This ends the walk round an empty endless loop.
        code.blocks[*skipped.push_mut(label)].exit = Exit::Stop;
        label = next;
    }
    skipped.into_iter().for_each(|empty| code.blocks[empty].exit = Exit::Jump(label));
    label
}

/// How many edges lead to each block. The call counts as one.
pub fn entrances(code: &Code) -> IndexVec<Label, u32> {
    let mut entrances = index_vec![0; code.blocks.len()];
    code.blocks
        .iter()
        .flat_map(|block| block.exit.successors())
        .chain([START])
        .for_each(|to| entrances[to] += 1);
    entrances
}

/// Numbers the blocks in the order of a walk from the entry.
fn drop_unreachable(code: &mut Code) {
    let mut numbers: IndexVec<Label, Option<Label>> = index_vec![None; code.blocks.len()];
    let (mut kept, mut waiting) = (IndexVec::new(), vec![START]);
    while let Some(label) = waiting.pop() {
        if numbers[label].is_none() {
            let block = &mut code.blocks[label];
            waiting.extend(block.exit.successors());
            numbers[label] = Some(kept.push(Block { lines: std::mem::take(&mut block.lines), ..*block }));
        }
    }
    kept.iter_mut().for_each(|block| block.exit.retarget(|to| numbers[to].expect("it was reached")));
    code.blocks = kept;
}

/// Uses conditional returns and calls where the CPU has them, and jumps for calls before a return.
pub fn shorten(code: &mut Code, backend: &dyn Backend) {
    let (facts, plain_return) = (backend.facts(), backend.return_form(None));
    let only = |block: &Block| if let [line] = block.lines[..] { Some(line) } else { None };
    let returns = |block: &Block| only(block).is_some_and(|line| line.is(plain_return));
    let entrances = entrances(code);
    for label in code.blocks.indices() {
        match code.blocks[label].exit {
            Exit::Jump(to)
                if only(&code.blocks[to]).is_some_and(|line| line.form.size == 1)
                    && code.blocks[to].exit == Exit::Stop =>
            {
                let line = code.blocks[to].lines[0];
                code.blocks[label].lines.push(line);
                code.blocks[label].exit = Exit::Stop;
            }
            Exit::Branch { condition, then, otherwise, .. } => {
                for (sense, side, other) in
                    [(condition, then, otherwise), (condition.negated(), otherwise, then)]
                {
                    let block = &code.blocks[side];
                    let call = only(block).filter(|line| {
                        line.is(facts.call.form) && entrances[side] == 1 && block.exit == Exit::Jump(other)
                    });
                    // A return that the branch can fall into costs nothing as it is.
                    let line = match call {
                        Some(call) => backend.conditional_call(sense).map(|form| Line { form, ..call }),
                        None if returns(block) && (entrances[side] > 1 || entrances[other] == 1) => {
                            backend.conditional_return(sense).map(|form| Line { form, ..block.lines[0] })
                        }
                        None => None,
                    };
                    if let Some(line) = line {
                        code.blocks[label].lines.push(line);
                        (code.blocks[label].exit, code.blocks[label].known_condition) =
                            (Exit::Jump(other), None);
                        break;
                    }
                }
            }
            _ => {}
        }
    }
    simplify(code);
    for block in code.blocks.iter_mut().filter(|_| facts.links.is_none()) {
        if let ([.., call, last], Some(jump)) = (&mut block.lines[..], facts.jump.far)
            && call.is(facts.call.form)
            && last.is(plain_return)
        {
            call.form = jump;
            block.lines.pop();
        }
    }
}

/// For each block, which of `places` may be read after its start before they are written. They all
/// count as read by a call or a return, but for those in `dead_outside`.
pub fn live_places(code: &Code, backend: &dyn Backend, dead_outside: Places) -> IndexVec<Label, Places> {
    let mut live: IndexVec<Label, Places> = index_vec![0; code.blocks.len()];
    let mut predecessors: IndexVec<Label, Vec<Label>> = index_vec![Vec::new(); code.blocks.len()];
    for (from, block) in code.blocks.iter_enumerated() {
        block.exit.successors().for_each(|to| predecessors[to].push(from));
    }
    // A set only grows, so a block comes back at most once for each place and successor.
    let mut waiting: Vec<Label> = code.blocks.indices().collect();
    while let Some(label) = waiting.pop() {
        let block = &code.blocks[label];
        let mut places = block.exit.successors().fold(0, |all, to| all | live[to]);
        if let Exit::Branch { condition, .. } = block.exit {
            places |= backend.branch(condition).shortest().reads;
        }
        for line in block.lines.iter().rev() {
            let leaves = line.form.writes & PC != 0 && !matches!(line.args[0], crate::code::Arg::Here(_));
            let surely_written = if line.glued { 0 } else { line.form.writes };
            places = (places | if leaves { !dead_outside } else { 0 }) & !surely_written | line.form.reads;
        }
        if std::mem::replace(&mut live[label], places) != places {
            waiting.extend(&predecessors[label]);
        }
    }
    live
}
