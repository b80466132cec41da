//! Proves the final code against the selected code, by walking both together.
//!
//! Shared tails, copied blocks, outlined runs, conditional calls and returns, tail calls, fused and
//! inverted branches and islands only change how control gets from one instruction to the next. So
//! for every value of the flags, both sides must come to the same next instruction. What the final
//! code overwrites on the way, as the F8's long jump does A, is *spoiled* and must not be read.

use std::collections::BTreeMap;

use ply8_ir::FunctionId;
use ply8_isa::places::{PC, STACK};
use ply8_isa::semantics::{Action, Target};
use ply8_isa::{Form, Places};
use ply8_source::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Claim, Fault, Invariant, Semantics};
use crate::backend::JumpSpill;
use crate::code::{Arg, Codes, Exit, Label, Line, START};
use crate::finish::{Finished, Item};
use crate::mir::Condition;
use crate::select::Context;

/// `codes` has its frames.
pub fn finishing(
    context: &Context,
    codes: &Codes,
    finished: &Finished,
    spill: Option<JumpSpill>,
) -> Result<(), Fault> {
    let offsets = crate::code::offsets(finished.shared.iter().map(Item::size));
    let shared = [finished.shared.clone(), finished.restarts.concat()].concat();
    let restart_positions = crate::code::offsets(finished.restarts.iter().map(|items| items.len() as u32))
        .map(|offset| finished.shared.len() + offset as usize);
    let mut walk = Walk {
        context,
        codes,
        spill,
        semantics: Semantics::new(context.backend.facts().cpu),
        shared: &shared,
        restarts: context.plan.restart_calls(context.backend).zip(restart_positions).collect(),
        shared_positions: offsets.zip(0..).collect(),
        jump_tables: &finished.jump_tables,
        id: context.program.init,
        items: &[],
        positions: FxHashMap::default(),
        conditions: FxHashSet::default(),
        span: Span::NONE,
    };
    for (id, items) in finished.functions.iter_enumerated().filter(|(id, _)| context.program.is_emitted(*id))
    {
        let function = &context.program.functions[id].name;
        walk.function(id, items).map_err(|reason| Fault {
            function: function.clone(),
            span: walk.span,
            reason,
        })?;
    }
    Ok(())
}

struct Walk<'a> {
    context: &'a Context<'a>,
    codes: &'a Codes,
    spill: Option<JumpSpill>,
    semantics: Semantics,
    /// With that at the restart addresses.
    shared: &'a [Item],
    /// Each call of one byte, and the position that it leads to.
    restarts: Vec<(&'static Form, usize)>,
    /// By offset.
    shared_positions: FxHashMap<u32, usize>,
    jump_tables: &'a BTreeMap<u32, (FunctionId, Vec<Label>)>,
    id: FunctionId,
    items: &'a [Item],
    positions: FxHashMap<Label, usize>,
    /// All that the function's branches test.
    conditions: FxHashSet<Condition>,
    span: Span,
}

/// Both sides, after they have run the same instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Point {
    block: Label,
    line: usize,
    cursor: Cursor,
    spoiled: Places,
}

/// A place in the final code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cursor {
    At(usize),
    /// In shared code, with the position to return to.
    Shared(usize, usize),
    /// A fused branch has done the work of its instruction, and has yet to branch.
    Fused(usize, Condition),
    /// A jump to a function stands for a call and a return, and the return is next.
    Returning,
}

/// The flags whose values have been chosen, and those of them that are set.
#[derive(Clone, Copy, Default)]
struct Flags {
    known: Places,
    set: Places,
}

/// Why a walk to the next instruction has not got there.
enum Halt {
    /// It depends on this flag.
    Depends(Places),
    /// The program cannot take this path.
    Impossible,
    Fault(String),
}

impl<T: Into<String>> From<T> for Halt {
    fn from(reason: T) -> Self {
        Halt::Fault(reason.into())
    }
}

impl<'a> Walk<'a> {
    fn function(&mut self, id: FunctionId, items: &'a [Item]) -> Result<(), String> {
        let label = |(position, item): (usize, &Item)| Some((item.label()?, position));
        let condition = |block: &crate::code::Block| {
            if let Exit::Branch { condition, .. } = block.exit { Some(condition) } else { None }
        };
        (self.id, self.items, self.positions) =
            (id, items, items.iter().enumerate().filter_map(label).collect());
        self.conditions =
            self.codes[id].blocks.iter().filter_map(condition).flat_map(|own| [own, own.negated()]).collect();
        let start = Point { block: START, line: 0, cursor: Cursor::At(0), spoiled: 0 };
        let (mut waiting, mut seen) = (vec![(start, Flags::default())], FxHashSet::default());
        while let Some((point, flags)) = waiting.pop() {
            match self.step(point, flags) {
                Ok(None) => {}
                Ok(Some(next)) => {
                    let onward = self.through_table(next)?.unwrap_or_else(|| smallvec![next]);
                    let fresh = onward.into_iter().filter(|next| next.line > 1 || seen.insert(*next));
                    waiting.extend(fresh.map(|next| (next, Flags::default())));
                }
                Err(Halt::Depends(flag)) => {
                    waiting.extend(
                        [0, flag].map(|value| {
                            (point, Flags { known: flags.known | flag, set: flags.set | value })
                        }),
                    );
                }
                Err(Halt::Impossible) => {}
                Err(Halt::Fault(reason)) => return Err(reason),
            }
        }
        Ok(())
    }

    /// Where both sides get by each entry, if they have just jumped through a table.
    fn through_table(&self, point: Point) -> Result<Option<SmallVec<[Point; 1]>>, String> {
        let (code, block) = (&self.codes[self.id], &self.codes[self.id].blocks[point.block]);
        let (Exit::Table { split, .. }, true) = (block.exit, point.line == block.lines.len()) else {
            return Ok(None);
        };
        let table = self.jump_tables.get(&split.table).filter(|table| table.0 == self.id);
        let by_entry = |(entry, label): (u8, &Label)| {
            let cursor = Cursor::At(*self.positions.get(label).ok_or("a jump table leads nowhere")?);
            Ok(Point { block: code.table_target(point.block, entry), line: 0, cursor, ..point })
        };
        (0..=u8::MAX)
            .zip(&table.ok_or("a jump table is missing")?.1)
            .map(by_entry)
            .collect::<Result<_, _>>()
            .map(Some)
    }

    /// Takes both sides past their next instruction. `None` if they go round an endless loop with none.
    fn step(&mut self, mut point: Point, flags: Flags) -> Result<Option<Point>, Halt> {
        let wanted = self.next_selected(&mut point, flags)?;
        let found = self.next_final(&mut point, flags, wanted)?;
        if wanted.map(|line| line.key()) != found.map(|line| line.key()) {
            let text = |line: Option<Line>| {
                line.map_or("an endless loop".into(), |line| format!("`{}`", line.form.syntax))
            };
            return Err(format!("a path has {} in place of {}", text(found), text(wanted)).into());
        }
        let Some(line) = wanted else { return Ok(None) };
        let (mut read, mut written) = (line.form.reads, if line.glued { 0 } else { line.form.writes });
        let block = &self.codes[self.id].blocks[point.block];
        if let Some(callee) = line.callee() {
            read |= self.claimed(self.codes[callee].invariants.entry());
            written |= self.claimed(&self.codes[callee].invariants.exit);
        } else if block.exit == Exit::Stop && point.line == block.lines.len() {
            read |= self.claimed(&self.codes[self.id].invariants.exit);
        }
        // A fused branch has spoiled what its instruction writes, just now.
        let fresh = if let Cursor::Fused(at, _) = point.cursor { self.fused_away(at, &line) } else { 0 };
        unspoiled(point.spoiled, read, line.form)?;
        Ok(Some(Point { spoiled: point.spoiled & !written | fresh, ..point }))
    }

    /// `None` for an endless loop with no instruction.
    fn next_selected(&mut self, point: &mut Point, flags: Flags) -> Result<Option<Line>, Halt> {
        let blocks = &self.codes[self.id].blocks;
        for _ in 0..=blocks.len() {
            let block = &blocks[point.block];
            if let Some(&line) = block.lines.get(point.line) {
                (point.line, self.span) = (point.line + 1, line.location.span);
                return Ok(Some(line));
            }
            let next = match block.exit {
                Exit::Stop | Exit::Table { .. } => None,
                Exit::Jump(to) => {
                    block.known_condition.map_or(Ok(true), |known| self.holds(known, flags))?.then_some(to)
                }
                Exit::Branch { condition, then, otherwise, .. } => {
                    Some(if self.holds(condition, flags)? { then } else { otherwise })
                }
            };
            (point.block, point.line) = (next.ok_or(Halt::Impossible)?, 0);
        }
        Ok(None)
    }

    /// The next instruction, spelled as the selector would. `None` for an endless loop with none.
    fn next_final(
        &mut self,
        point: &mut Point,
        flags: Flags,
        wanted: Option<Line>,
    ) -> Result<Option<Line>, Halt> {
        let backend = self.context.backend;
        let (call, plain_return) = (backend.facts().call.form, Line::new(backend.return_form(None), &[]));
        let (link, mut is_saved) =
            (backend.facts().links.as_ref().map_or(STACK, |_| plain_return.form.reads), false);
        for _ in 0..2 * self.items.len() + 4 {
            let (item, after) = match point.cursor {
                Cursor::At(at) => (self.items.get(at), Cursor::At(at + 1)),
                Cursor::Shared(at, back) => (self.shared.get(at), Cursor::Shared(at + 1, back)),
                Cursor::Returning => return Ok(Some(plain_return)),
                Cursor::Fused(at, condition) => {
                    let Item::Jump { to, .. } = self.items[at] else {
                        unreachable!("a fused branch is a jump")
                    };
                    point.cursor =
                        if self.holds(condition, flags)? { self.cursor_at(to)? } else { Cursor::At(at + 1) };
                    continue;
                }
            };
            let (here, item) =
                (std::mem::replace(&mut point.cursor, after), *item.ok_or("the code runs off its end")?);
            let line = match item {
                Item::Label(_) => continue,
                Item::Line(line) => line,
                Item::Jump { form, to, .. } => {
                    let fuses = |&&sense: &&Condition| {
                        wanted.is_some_and(|line| backend.fused_branch(line.form, sense) == Some(form))
                    };
                    if let (Some(&condition), Cursor::At(at)) = (self.conditions.iter().find(fuses), here) {
                        point.cursor = Cursor::Fused(at, condition);
                        return Ok(wanted);
                    }
                    match self.added_jump(form, flags, point, wanted)? {
                        None => {}
                        Some(Target::Field) => point.cursor = self.cursor_at(to)?,
                        Some(_) => return Err(format!("`{}` stands for a jump", form.syntax).into()),
                    }
                    continue;
                }
            };
            if let Some(spill) = self.spill.filter(|spill| line.is(spill.store) || line.is(spill.load)) {
                is_saved =
                    if line.is(spill.store) { point.spoiled & spill.store.reads == 0 } else { is_saved };
                point.spoiled =
                    point.spoiled & !line.form.writes | if is_saved { 0 } else { spill.load.writes };
                continue;
            }
            let is_selected = wanted.is_some_and(|wanted| wanted.key() == line.key());
            let back = if let Cursor::Shared(_, back) = here { Some(Cursor::At(back)) } else { None };
            let is_plain = line.form.writes & PC == 0 || matches!(line.args[0], Arg::Here(_));
            if back.is_some() && is_plain && (line.form.reads | line.form.writes) & link != 0 {
                return Err(format!("shared code has `{}`", line.form.syntax).into());
            } else if is_plain || is_selected && back.is_none() {
                return Ok(Some(line));
            }
            match (self.added_jump(line.form, flags, point, wanted)?, line.args[0], back, after) {
                (None, ..) => {}
                (Some(Target::Call), Arg::Shared(offset), None, Cursor::At(next)) => {
                    point.cursor = Cursor::Shared(self.shared_position(offset)?, next);
                }
                (Some(Target::Call), Arg::Restart(_), None, Cursor::At(next)) => {
                    let restart = self.restarts.iter().find(|restart| line.is(restart.0));
                    point.cursor = Cursor::Shared(restart.ok_or("a restart leads nowhere")?.1, next);
                }
                (Some(Target::Field), Arg::Shared(offset), _, Cursor::Shared(_, next)) => {
                    point.cursor = Cursor::Shared(self.shared_position(offset)?, next);
                }
                (Some(Target::Call), Arg::Function(_), None, _) => {
                    return Ok(Some(Line { form: call, ..line }));
                }
                (Some(Target::Field), Arg::Function(_), ..) if back.is_some() || link == STACK => {
                    point.cursor = back.unwrap_or(Cursor::Returning);
                    return Ok(Some(Line { form: call, ..line }));
                }
                (Some(_), _, Some(back), _) if line.is(plain_return.form) => point.cursor = back,
                (Some(_), _, Some(_), _) => {
                    return Err(format!("shared code has `{}`", line.form.syntax).into());
                }
                (Some(Target::Return), _, None, _) if backend.facts().links.is_none() => {
                    return Ok(Some(plain_return));
                }
                _ => return Ok(Some(line)),
            }
        }
        Ok(None)
    }

    /// Runs a jump, call or return that the selected code does not have. `None` if it is not taken.
    fn added_jump(
        &mut self,
        form: &Form,
        flags: Flags,
        point: &mut Point,
        wanted: Option<Line>,
    ) -> Result<Option<Target>, Halt> {
        if wanted.is_some_and(|line| line.glued) {
            return Err(format!("`{}` comes between instructions that belong together", form.syntax).into());
        }
        let model = self.semantics.model;
        let tested =
            model.parts(form.reads).filter(|part| part.bits == 1).fold(0, |all, flag| all | flag.place);
        unspoiled(point.spoiled, tested, form)?;
        point.spoiled |= model.parts(form.writes).fold(0, |all, part| all | part.place);
        self.destination(form, flags)
    }

    fn holds(&mut self, condition: Condition, flags: Flags) -> Result<bool, Halt> {
        Ok(self.destination(self.context.backend.branch(condition).shortest(), flags)?.is_some())
    }

    /// Where the instruction goes with these flags, by its register transfers. `None` if it goes on.
    fn destination(&mut self, form: &Form, flags: Flags) -> Result<Option<Target>, Halt> {
        let steps = self.semantics.of(form)?;
        let mut values: SmallVec<[Option<u32>; 16]> = SmallVec::new();
        for step in steps.iter() {
            let value = match step.action {
                Action::Compute(expr) => {
                    expr.evaluate(step.bits, |id| Some((values[id as usize]?, steps[id as usize].bits)))
                }
                Action::Get(flag) if step.bits == 1 && flags.known & flag == 0 => {
                    return Err(Halt::Depends(flag));
                }
                Action::Get(flag) if step.bits == 1 => Some((flags.set & flag != 0).into()),
                Action::Jump { condition, to } => match values[condition as usize] {
                    Some(taken) => return Ok((taken == 1).then_some(to)),
                    None => break,
                },
                _ => None,
            };
            values.push(value);
        }
        Err(format!("`{}` is no branch on the flags", form.syntax).into())
    }

    /// What the instruction writes, and the fused branch at this position does not.
    fn fused_away(&self, at: usize, line: &Line) -> Places {
        line.form.writes & !self.items[at].form().map_or(0, |form| form.writes)
    }

    fn shared_position(&self, offset: u16) -> Result<usize, Halt> {
        Ok(*self.shared_positions.get(&offset.into()).ok_or("a call misses the shared code")?)
    }

    fn cursor_at(&self, label: Label) -> Result<Cursor, Halt> {
        Ok(Cursor::At(*self.positions.get(&label).ok_or("a label is missing")?))
    }

    /// The registers and flags that an invariant speaks of.
    fn claimed(&self, invariant: &Invariant) -> Places {
        let places = |claim: &Claim| match *claim {
            Claim::Sum { places, .. } | Claim::Half { places, .. } | Claim::Var { places, .. } => places,
            Claim::Signs(_) => self.semantics.model.zero_flag | self.semantics.model.sign_flag,
        };
        invariant.claims.iter().map(places).fold(0, |all, places| all | places)
    }
}

fn unspoiled(spoiled: Places, read: Places, reader: &Form) -> Result<(), Halt> {
    match spoiled & read {
        0 => Ok(()),
        _ => Err(format!("`{}` needs a register or flag that a jump has overwritten", reader.syntax).into()),
    }
}
