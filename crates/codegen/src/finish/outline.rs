//! Runs of instructions that recur become subroutines, where the bytes saved outweigh the calls.
//!
//! A shared run calls nothing, except by its last instruction, which then becomes a jump. So it
//! needs at most one return address, and the stack bound allows for that.

use std::collections::BinaryHeap;

use ply8_ir::{FunctionId, Location};
use ply8_isa::places::{PC, STACK};
use rustc_hash::FxHashMap;

use crate::backend::Backend;
use crate::code::{Arg, Codes, Label, Line, START, size_of};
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

/// Replaces recurring runs by calls, and returns the subroutines, one after the other.
pub fn outline(codes: &mut Codes, backend: &dyn Backend) -> Vec<Line> {
    let mut tokens = tokens(codes, backend);
    let groups = recurring(&tokens, backend);
    let mut queue: BinaryHeap<(Cost, usize)> = (0..groups.len()).map(|group| (Cost::MAX, group)).collect();
    let (mut shared, mut shared_bytes, mut calls) = (Vec::new(), 0, Vec::new());
    // Taking one run can only make the others worth less, so a gain is worked out anew when it is next.
    while let Some((promised, group)) = queue.pop() {
        let (length, starts) = &groups[group];
        let (gain, starts) = best_use(&tokens, starts, *length, backend);
        if gain <= 0 {
            continue;
        } else if gain < promised {
            queue.push((gain, group));
            continue;
        }
        let (entry, body) = (shared_bytes as u16, subroutine(&tokens[starts[0]..][..*length], backend));
        shared_bytes += size_of(&body);
        shared.extend(
            body.into_iter()
                .map(|line| Line { location: Location { is_shared: true, ..line.location }, ..line }),
        );
        for start in starts {
            tokens[start..][..*length].iter_mut().for_each(|token| token.taken = true);
            calls.push((start, *length, entry));
        }
    }
    calls.sort_unstable();
    let block_of = |start: usize| (tokens[start].function, tokens[start].block);
    for calls in calls.chunk_by(|one, next| block_of(one.0) == block_of(next.0)) {
        let (function, block) = block_of(calls[0].0);
        let lines = &mut codes[function].blocks[block].lines;
        let (old, mut copied) = (std::mem::take(lines), 0);
        for &(start, length, entry) in calls {
            let Token { position, line, .. } = tokens[start];
            lines.extend(&old[copied..position]);
            lines.push(Line {
                location: line.location,
                ..Line::new(backend.facts().call.form, &[Arg::Shared(entry)])
            });
            copied = position + length;
        }
        lines.extend(&old[copied..]);
    }
    shared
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
fn recurring(tokens: &[Token], backend: &dyn Backend) -> Vec<(usize, Vec<usize>)> {
    let call = backend.facts().call.form;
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
fn best_use(tokens: &[Token], starts: &[usize], length: usize, backend: &dyn Backend) -> (Cost, Vec<usize>) {
    let Some(&first) = starts.first() else { return (0, Vec::new()) };
    let (call, body) = (backend.facts().call.form, subroutine(&tokens[first..][..length], backend));
    let bytes: Cost = tokens[first..][..length].iter().map(|token| Cost::from(token.line.form.size)).sum();
    let delay = body[body.len() - 1].form.cycles + if body.len() > length { call.cycles } else { 0 };
    let (mut gain, mut chosen) = (-Cost::from(size_of(&body)) * BYTE, Vec::new());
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
