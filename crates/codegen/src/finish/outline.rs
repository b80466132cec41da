//! Runs of instructions that recur become subroutines, where the bytes saved outweigh the calls.
//!
//! A shared run calls nothing, except by its last instruction, which then becomes a jump. So it
//! needs at most one return address, and the stack bound allows for that.

use std::collections::BinaryHeap;

use ply8_ir::FunctionId;
use ply8_isa::Form;
use ply8_isa::places::{PC, STACK};
use rustc_hash::FxHashMap;

use crate::backend::{Backend, RESTART_BYTES};
use crate::code::{Arg, Codes, Label, Line, START, size_of};
use crate::storage::Plan;
use crate::weights::{BYTE, Cost, Weight};

/// The longest run that is looked for, in instructions.
const LONGEST: usize = 24;

/// A line that may be shared.
struct Token {
    function: FunctionId,
    block: Label,
    position: usize,
    line: Line,
    weight: Weight,
    /// How many lines, from this one on, could be in one run.
    room: usize,
    taken: bool,
}

/// A run that has been chosen for sharing.
struct Subroutine {
    body: Vec<Line>,
    length: usize,
    starts: Vec<usize>,
}

/// How shared runs are called, and what their bodies cost.
#[derive(Clone, Copy)]
struct Calling {
    form: &'static Form,
    /// If each body has a slot of one size.
    slot: Option<u32>,
}

/// Replaces recurring runs by calls, and returns the subroutines, one after the other.
pub fn outline(codes: &mut Codes, backend: &dyn Backend) -> Vec<Line> {
    let (tokens, form) = (&mut tokens(codes, backend), backend.facts().call.form);
    let chosen = choose(tokens, Calling { form, slot: None }, usize::MAX, backend);
    let offsets = crate::code::offsets(chosen.iter().map(|each| size_of(&each.body)));
    let calls: Vec<Line> = offsets.map(|offset| Line::new(form, &[Arg::Shared(offset as u16)])).collect();
    replace(codes, tokens, &chosen, &calls);
    chosen.into_iter().flat_map(|each| each.body).collect()
}

/// The same with calls of one byte, for the short runs and the calls that recur most. Each body is for one of the
/// plan's restart addresses.
pub fn outline_at_restarts(codes: &mut Codes, backend: &dyn Backend, plan: &Plan) -> Vec<Vec<Line>> {
    let restarts = plan.restart_calls(backend);
    let call = |(number, form)| Line { args: [Arg::Restart(number), Arg::Number(0)], ..Line::new(form, &[]) };
    let calls: Vec<Line> = (0..).zip(restarts).map(call).collect();
    let Some(first) = calls.first() else { return Vec::new() };
    let tokens = &mut tokens(codes, backend);
    let chosen =
        choose(tokens, Calling { form: first.form, slot: Some(RESTART_BYTES) }, calls.len(), backend);
    replace(codes, tokens, &chosen, &calls);
    chosen.into_iter().map(|each| each.body).collect()
}

/// The best first.
fn choose(tokens: &mut [Token], calling: Calling, most: usize, backend: &dyn Backend) -> Vec<Subroutine> {
    let groups = recurring(tokens, calling.form, backend);
    let mut queue: BinaryHeap<(Cost, usize)> = (0..groups.len()).map(|group| (Cost::MAX, group)).collect();
    let mut chosen = Vec::new();
    // Taking one run can only make the others worth less, so a gain is worked out anew when it is next.
    while let Some((promised, group)) = queue.pop().filter(|_| chosen.len() < most) {
        let (length, starts) = (groups[group].0, &groups[group].1);
        let (gain, starts) = best_use(tokens, starts, length, calling, backend);
        if gain <= 0 {
            continue;
        } else if gain < promised {
            queue.push((gain, group));
            continue;
        }
        let mut body = subroutine(&tokens[starts[0]..][..length], backend);
        body.iter_mut().for_each(|line| line.location.is_shared = true);
        for &start in &starts {
            tokens[start..][..length].iter_mut().for_each(|token| token.taken = true);
        }
        chosen.push(Subroutine { body, length, starts });
    }
    chosen
}

/// `calls` has one for each subroutine.
fn replace(codes: &mut Codes, tokens: &[Token], chosen: &[Subroutine], calls: &[Line]) {
    let mut uses = Vec::new();
    for (subroutine, call) in chosen.iter().zip(calls) {
        uses.extend(subroutine.starts.iter().map(|&start| (start, subroutine.length, call)));
    }
    uses.sort_unstable_by_key(|&(start, ..)| start);
    let block_of = |start: usize| (tokens[start].function, tokens[start].block);
    for uses in uses.chunk_by(|one, next| block_of(one.0) == block_of(next.0)) {
        let (function, block) = block_of(uses[0].0);
        let lines = &mut codes[function].blocks[block].lines;
        let (old, mut copied) = (std::mem::take(lines), 0);
        for &(start, length, &call) in uses {
            let Token { position, line, .. } = tokens[start];
            lines.extend(&old[copied..position]);
            lines.push(Line { location: line.location, ..call });
            copied = position + length;
        }
        lines.extend(&old[copied..]);
    }
}

fn tokens(codes: &Codes, backend: &dyn Backend) -> Vec<Token> {
    let call = backend.facts().call.form;
    // Without a stack, a call overwrites the link register: a function must have saved it or not need it.
    let link = if backend.facts().links.is_some() { backend.return_form(None).reads } else { 0 };
    let mut tokens = Vec::new();
    for (function, code) in codes.iter_enumerated() {
        if code.lines().any(|line| line.form.reads & link != 0 && line.form.writes & PC != 0) {
            continue;
        }
        for (block, contents) in code.blocks.iter_enumerated() {
            let saved = contents
                .lines
                .iter()
                .rposition(|line| block == START && line.form.reads & link != 0)
                .map_or(0, |at| at + 1);
            let (first, mut room) = (tokens.len(), 0);
            for (position, &line) in contents.lines.iter().enumerate().skip(saved).rev() {
                let stays = (line.form.reads | line.form.writes) & (STACK | PC) == 0
                    || matches!(line.args[0], Arg::Here(1..));
                room = if line.is(call) { 1 } else { usize::from(stays) * (room + 1) };
                tokens.push(Token {
                    function,
                    block,
                    position,
                    line,
                    weight: contents.weight,
                    room,
                    taken: false,
                });
            }
            tokens[first..].reverse();
        }
    }
    tokens
}

/// Each run that occurs more than once: its length, and where it starts.
fn recurring(tokens: &[Token], call: &Form, backend: &dyn Backend) -> Vec<(usize, Vec<usize>)> {
    let lost = call.writes & backend.facts().tracked.places(backend.facts().registers[0].into());
    let survives_call = |start: usize| {
        let run = tokens[start..].iter().take(tokens[start].room).map(|token| token.line.form);
        lost == 0
            || run
                .clone()
                .find(|form| (form.reads | form.writes) & lost != 0)
                .is_some_and(|form| form.reads & lost == 0)
    };
    let mut classes = vec![
        (0..tokens.len())
            .filter(|&start| !tokens[start].line.glued && survives_call(start))
            .collect::<Vec<_>>(),
    ];
    let mut groups = Vec::new();
    for length in 1..=LONGEST {
        let mut longer: Vec<Vec<usize>> = Vec::new();
        for class in classes {
            let mut numbers = FxHashMap::default();
            for start in class.into_iter().filter(|&start| tokens[start].room >= length) {
                let number = *numbers.entry(tokens[start + length - 1].line.key()).or_insert(longer.len());
                longer.resize(longer.len().max(number + 1), Vec::new());
                longer[number].push(start);
            }
        }
        longer.retain(|class| class.len() > 1);
        for class in &longer {
            let run = &tokens[class[0]..][..length];
            let whole = |start: &usize| tokens.get(start + length).is_none_or(|next| !next.line.glued);
            if run.iter().map(|token| token.line.form.size).sum::<u8>() > call.size
                && (lost == 0 || run.iter().any(|token| token.line.form.writes & lost != 0))
            {
                groups.push((length, class.iter().copied().filter(whole).collect()));
            }
        }
        classes = longer;
    }
    groups
}

fn subroutine(run: &[Token], backend: &dyn Backend) -> Vec<Line> {
    let mut lines: Vec<Line> = run.iter().map(|token| token.line).collect();
    match (lines.last_mut(), backend.facts().jump.far) {
        (Some(last), Some(jump)) if last.is(backend.facts().call.form) => last.form = jump,
        _ => lines.push(Line::new(backend.return_form(None), &[])),
    }
    lines
}

/// The gain from sharing the run, and the places where a call pays.
fn best_use(
    tokens: &[Token],
    starts: &[usize],
    length: usize,
    calling: Calling,
    backend: &dyn Backend,
) -> (Cost, Vec<usize>) {
    let Some(&first) = starts.first() else { return (0, Vec::new()) };
    let (call, body) = (calling.form, subroutine(&tokens[first..][..length], backend));
    let slot = calling.slot.unwrap_or(size_of(&body));
    if size_of(&body) > slot {
        return (0, Vec::new());
    }
    let bytes: Cost = tokens[first..][..length].iter().map(|token| Cost::from(token.line.form.size)).sum();
    let replaced = if body.len() > length { 0 } else { backend.facts().call.form.cycles };
    let delay = call.cycles + body[body.len() - 1].form.cycles - replaced;
    let (mut gain, mut chosen) = (-Cost::from(slot) * BYTE, Vec::new());
    for &start in starts {
        let saving = bytes * BYTE - tokens[start].weight.cost(call.size, delay);
        let free = chosen.last().is_none_or(|last| last + length <= start)
            && tokens[start..][..length].iter().all(|token| !token.taken);
        if saving > 0 && free {
            gain += saving;
            chosen.push(start);
        }
    }
    (gain, chosen)
}
