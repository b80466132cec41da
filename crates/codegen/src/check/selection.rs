//! Proves the selected code against the machine IR, one tree of blocks at a time.
//!
//! A tree starts from unknowns that lie where its invariant says. Then both sides run in step: each
//! operation's instructions must leave its result somewhere, touch just the elements that it names, and
//! branch just if its test holds. Every way out, by a jump, a call or a return, must meet the
//! invariant there. So the invariants hold by induction, whatever the selector believed.

use std::rc::Rc;

use index_vec::IndexVec;
use ply8_ir::FunctionId;
use ply8_isa::Places;
use ply8_isa::semantics::{Expr, Id, Operator, Target, Value};
use ply8_source::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::borders::Border;
use super::effects::{self, Effects, home};
use super::executor::{Contents, Executor, Jump, Location};
use super::meaning::{Meaning, Variables};
use super::terms::Terms;
use super::{Claim, Fault, Invariant, Join};
use crate::code::{self, Codes, Label, Line};
use crate::mir::{Block, BlockId, ENTRY, Exit, Op, Src, Test, Var, VarSet};
use crate::select::Context;
use crate::storage::OVERFLOW;

pub fn selection(context: &Context, codes: &Codes) -> Result<(), Fault> {
    let program = context.program;
    // A table that has found no room has no address either. The linker reports that.
    if program
        .vars
        .iter_enumerated()
        .any(|(var, variable)| !variable.is_ram() && context.plan.homes[var] >= OVERFLOW)
    {
        return Ok(());
    }
    let terms = Terms::default();
    let mut walk = Walk {
        context,
        codes,
        terms: &terms,
        effects: effects::of_each_function(context, codes),
        standing: context.backend.fixed_registers(context.plan),
        executor: Executor::new(context, &terms),
        variables: Variables::default(),
        id: program.init,
        joins: FxHashMap::default(),
        link_register: None,
        block: ENTRY,
        span: Span::NONE,
    };
    for id in program.functions.indices().filter(|&id| program.is_emitted(id)) {
        if let Err(reason) = walk.function(id) {
            let reason = format!("in block b{}, {reason}", walk.block.index());
            return Err(Fault { function: program.functions[id].name.clone(), span: walk.span, reason });
        }
    }
    Ok(())
}

struct Walk<'a> {
    context: &'a Context<'a>,
    codes: &'a Codes,
    terms: &'a Terms,
    effects: IndexVec<FunctionId, Rc<Effects>>,
    standing: Vec<Claim>,
    executor: Executor<'a>,
    variables: Variables<'a>,
    id: FunctionId,
    joins: FxHashMap<BlockId, &'a Join>,
    /// The register that holds the return address throughout the function, if one does.
    link_register: Option<Places>,
    /// What is being checked, and its source.
    block: BlockId,
    span: Span,
}

/// A side of a branch that has yet to be followed.
struct Side<'a> {
    block: BlockId,
    label: Label,
    contents: Contents<'a>,
    variables: Variables<'a>,
    /// How many of the prover's assumptions held before the branch.
    assumptions: usize,
    /// The test and the machine's condition, which are equal, and their value on this side.
    outcome: Option<([Value<'a>; 2], bool)>,
}

/// What liveness says of one operation.
enum Wanted {
    /// The variables that it writes and that are read later.
    Results(SmallVec<[Var; 2]>),
    Call {
        before: Box<VarSet>,
        after: Box<VarSet>,
    },
}

impl<'a> Walk<'a> {
    fn function(&mut self, id: FunctionId) -> Result<(), String> {
        let (backend, joins) = (self.context.backend, &self.codes[id].invariants.joins);
        let link_register = backend.facts().links.as_ref().map(|_| backend.return_form(None).reads);
        let is_unsaved = |block: &Block| matches!(&block.exit, Exit::Return { link } if link.is_empty());
        self.link_register =
            link_register.filter(|_| self.context.program.functions[id].blocks.iter().any(is_unsaved));
        (self.id, self.joins) = (id, joins.iter().map(|join| (join.block, join)).collect());
        if joins.first().is_none_or(|entry| (entry.block, entry.label) != (ENTRY, code::START)) {
            return Err("the entry has no invariant".into());
        }
        for join in joins {
            self.executor.prover.backtrack(0);
            self.terms.clear();
            (self.executor.contents, self.variables) = Default::default();
            self.assume(&join.invariant, self.live_at(join.block));
            let link = if join.block == ENTRY { link_register } else { self.link_register };
            self.variables.return_address = link.map(|link| self.executor.registers(link));
            let mut sides = Vec::new();
            self.block(join.block, join.label, &mut sides)?;
            while let Some(side) = sides.pop() {
                self.side(side, &mut sides)
                    .or_else(|reason| self.executor.prover.is_contradictory().then_some(()).ok_or(reason))?;
            }
        }
        Ok(())
    }

    fn side(&mut self, side: Side<'a>, sides: &mut Vec<Side<'a>>) -> Result<(), String> {
        let live = self.live_at(side.block);
        (self.executor.contents, self.variables) = (side.contents, side.variables);
        self.variables.values.retain(|var, _| live.contains(var.index()));
        self.executor.prover.backtrack(side.assumptions);
        if let Some((bits, holds)) = side.outcome {
            bits.into_iter().for_each(|bit| self.learn(bit, holds));
        }
        if !self.joins.contains_key(&side.block) {
            return self.block(side.block, side.label, sides);
        }
        let code = &self.codes[self.id].blocks[side.label];
        (self.block, self.span) = (side.block, code.location.span);
        self.executor.accesses.clear();
        self.run(&code.lines)?;
        self.jump(code, side.block)
    }

    /// Replaces what the outcome of a branch has settled by constants.
    fn learn(&mut self, bit: Value<'a>, holds: bool) {
        let (terms, outcome) = (self.terms, self.terms.constant(1, holds.into()));
        let mut substitute = |old: Id, new: Value<'a>| {
            for value in
                self.executor.contents.locations.values_mut().chain(self.variables.values.values_mut())
            {
                // Flags are many and seldom read again, so only those that are the very term are changed.
                if value.id == old || value.bits > 1 && new.bits > 1 {
                    value.id = terms.replace(value.id, old, new.id);
                }
            }
        };
        match terms.expr(bit.id) {
            Some(Expr::Binary(Operator::Xor, inverse, one)) if terms.constant_of(one) == Some(1) => {
                substitute(bit.id, outcome);
                return self.learn(terms.value(inverse), !holds);
            }
            Some(Expr::Binary(Operator::Equal, value, constant))
                if holds && terms.constant_of(constant).is_some() =>
            {
                let (value, constant) = (terms.value(value), terms.value(constant));
                // A word that is put together follows its halves. They may contradict the constant, on a
                // path that is never taken, and then the word must still agree with them.
                if value.bits <= 8 || !matches!(terms.expr(value.id), Some(Expr::Concat { .. })) {
                    substitute(value.id, constant);
                }
                let is_open =
                    |(half, _): &(Value, Value)| value.bits > 8 && terms.constant_of(half.id).is_none();
                let halves = value.bytes().zip(constant.bytes()).filter(is_open);
                halves.for_each(|(half, byte)| substitute(half.id, byte));
            }
            _ => {}
        }
        substitute(bit.id, outcome);
        self.executor.prover.assume(if holds { bit } else { !bit });
    }

    fn block(&mut self, id: BlockId, label: Label, sides: &mut Vec<Side<'a>>) -> Result<(), String> {
        let (block, code) =
            (&self.context.program.functions[self.id].blocks[id], &self.codes[self.id].blocks[label]);
        let mut rest = &code.lines[..];
        self.block = id;
        for ((inst, wanted), step) in block.insts.iter().zip(self.wanted(block)).zip(1..) {
            let lines;
            (lines, rest) = rest.split_at(rest.iter().take_while(|line| line.step == step).count());
            self.span = inst.location.span;
            let results = self.meaning().operation(&inst.op)?;
            if !self.assume_bounds() {
                return Ok(());
            }
            match (&inst.op, wanted) {
                (&Op::Call(callee), Wanted::Call { before, after }) => {
                    self.call(callee, lines, &before, &after)?;
                    if !self.context.liveness.summaries[callee].returns {
                        return Ok(());
                    }
                }
                (op, wanted) => {
                    self.run_for(lines, Some(op))?;
                    let is_checked = |var: Var| match (op, &wanted) {
                        // A copy needs no instruction, and wherever it is read, its place is proved.
                        (Op::Move { .. }, _) | (_, Wanted::Call { .. }) => false,
                        (_, Wanted::Results(live)) => live.contains(&var),
                    };
                    for (var, value) in results.iter().copied() {
                        let found = if is_checked(var) { self.find(value) } else { Some(value) };
                        let found =
                            found.ok_or_else(|| format!("the result of operation {step} is nowhere"))?;
                        self.variables.values.insert(var, found);
                    }
                    results.iter().for_each(|(var, _)| self.terms.cut(self.variables.values[var].id));
                }
            }
        }
        self.span = block.location.span;
        self.exit(block, code, rest, sides)
    }

    fn exit(
        &mut self,
        block: &Block,
        code: &code::Block,
        lines: &[Line],
        sides: &mut Vec<Side<'a>>,
    ) -> Result<(), String> {
        self.executor.accesses.clear();
        match (&block.exit, code.exit) {
            (Exit::Unreachable, _) => Ok(()),
            (&Exit::Jump(to), _) => self.run(lines).and_then(|()| self.jump(code, to)),
            (Exit::Return { link }, code::Exit::Stop) => self.leave(link, lines),
            (
                Exit::Branch { test: Test::Table { address, split }, then, otherwise, .. },
                code::Exit::Table { split: made, .. },
            ) if made == *split => {
                self.jump_through_table(address, lines)?;
                let ways = [*then, *otherwise].into_iter().zip(code.exit.successors());
                sides.extend(ways.map(|(block, label)| self.side_to(block, label, None)));
                Ok(())
            }
            (Exit::Branch { test, then, otherwise, .. }, code::Exit::Branch { condition, .. }) => {
                let passes = self.meaning().test(test)?;
                if !self.assume_bounds() {
                    return Ok(());
                }
                self.run(lines)?;
                let bits = [passes, self.executor.taken(condition)?];
                if !self.executor.prover.equal(bits[0], bits[1]) {
                    return Err("the branch does not make its test".into());
                }
                let settled =
                    bits.iter().find_map(|bit| self.terms.constant_of(bit.id)).map(|value| value == 1);
                let ways = [(*then, true), (*otherwise, false)].into_iter().zip(code.exit.successors());
                for ((block, holds), label) in ways.filter(|((_, holds), _)| settled != Some(!holds)) {
                    sides.push(self.side_to(block, label, Some((bits, holds))));
                }
                Ok(())
            }
            _ => Err("a block ends in the wrong way".into()),
        }
    }

    fn side_to(&self, block: BlockId, label: Label, outcome: Option<([Value<'a>; 2], bool)>) -> Side<'a> {
        let (contents, variables) = (self.executor.contents.clone(), self.variables.clone());
        Side { block, label, contents, variables, assumptions: self.executor.prover.assumptions(), outcome }
    }

    /// That each entry holds the address of its side is left to the check of the final code.
    fn jump_through_table(&mut self, address: &[Src], lines: &[Line]) -> Result<(), String> {
        match (address, lines.split_last()) {
            ([], None) => Ok(()),
            ([_, ..], Some((last, lines))) => {
                let wanted = self.meaning().value(address);
                self.assume_bounds();
                self.run(lines)?;
                let Target::Address(target) = self.leap(last)? else {
                    return Err("a jump is missing".into());
                };
                self.require(self.terms.value(target), wanted, "a jump does not go where its table says")
            }
            _ => Err("a jump through a table is missing or misplaced".into()),
        }
    }

    fn jump(&mut self, code: &code::Block, to: BlockId) -> Result<(), String> {
        let join =
            self.joins.get(&to).filter(|join| to != ENTRY && code.exit == code::Exit::Jump(join.label));
        self.prove(&join.ok_or("a jump goes to the wrong block")?.invariant, self.live_at(to))?;
        self.prove_balance()?;
        if let Some(condition) = code.known_condition {
            let taken = self.executor.taken(condition)?;
            self.require(
                taken,
                self.terms.constant(1, 1),
                "a branch that stands for a jump may not be taken",
            )?;
        }
        let Some((link, address)) = self.link_register.zip(self.variables.return_address) else {
            return Ok(());
        };
        let held = self.executor.registers(link);
        self.require(held, address, "the return address is lost")
    }

    fn call(
        &mut self,
        callee: FunctionId,
        lines: &[Line],
        before: &VarSet,
        after: &VarSet,
    ) -> Result<(), String> {
        let (liveness, invariants) = (self.context.liveness, &self.codes[callee].invariants);
        let call = lines.iter().position(|line| line.callee() == Some(callee)).ok_or("a call is missing")?;
        self.run(&lines[..call])?;
        if self.leap(&lines[call])? != Target::Call {
            return Err("a call is missing".into());
        }
        let summary = &liveness.summaries[callee];
        self.prove(invariants.entry(), &(&(&liveness.entry[callee][ENTRY] | &summary.reads) & before))?;

        let (effects, locations) = (&self.effects[callee], &mut self.executor.contents.locations);
        // The callee may or may not store what it was given in a register.
        for (var, value) in
            invariants.entry().stale.iter().filter_map(|&var| Some((var, self.variables.values.get(&var)?)))
        {
            for (cell, byte) in home(self.context, var).zip(value.bytes()) {
                locations
                    .entry(Location::Cell(cell))
                    .and_modify(|old| *old = self.terms.unknown(1).select(byte, *old));
            }
        }
        locations.retain(|&location, _| match location {
            Location::Register(place) => effects.registers & place == 0,
            Location::Cell(cell) => {
                !effects.cells.contains(&cell) && !self.context.plan.reserved.contains(&cell)
            }
        });
        self.variables
            .values
            .retain(|var, _| after.contains(var.index()) && !summary.writes.contains(var.index()));
        self.assume(&invariants.exit, &(&liveness.exit[callee] & after));
        self.run(&lines[call + 1..])
    }

    fn leave(&mut self, link: &[Var], lines: &[Line]) -> Result<(), String> {
        let (last, lines) = lines.split_last().ok_or("a return is missing")?;
        self.run(lines)?;
        let saved: SmallVec<[Src; 2]> = link.iter().copied().map(Src::Var).collect();
        let address =
            if link.is_empty() { self.variables.return_address } else { Some(self.meaning().value(&saved)) };
        match (self.leap(last)?, address) {
            (Target::Return, None) => {}
            (Target::Address(target), Some(address)) => {
                self.require(self.terms.value(target), address, "the return address is lost")?;
            }
            _ => return Err("a return is missing".into()),
        }
        self.prove(&self.codes[self.id].invariants.exit, &self.context.liveness.exit[self.id])?;
        self.prove_balance()
    }

    /// Runs an instruction that must always jump.
    fn leap(&mut self, line: &Line) -> Result<Target, String> {
        let always = |jump: &Jump| self.terms.constant_of(jump.condition.id) == Some(1);
        let jump = self.executor.execute(line)?.filter(always);
        jump.map(|jump| jump.to).ok_or_else(|| format!("`{}` may not jump", line.form.syntax))
    }

    /// Runs the instructions of one step, and checks what they have done to memory.
    fn run(&mut self, lines: &[Line]) -> Result<(), String> {
        self.run_for(lines, None)
    }

    /// The same for an operation, which may ask for an instruction to repeat or to switch interrupts.
    fn run_for(&mut self, lines: &[Line], op: Option<&Op>) -> Result<(), String> {
        let rounds = if let Some(&Op::Repeat { count, .. }) = op { Some(u32::from(count)) } else { None };
        let switch = if let Some(&Op::Interrupts(on)) = op { Some(on) } else { None };
        self.executor.written.clear();
        self.executor.run(lines)?;
        if std::mem::take(&mut self.executor.switches) != switch.as_slice() {
            return Err("interrupts are not switched as the program says".into());
        }
        match (self.executor.rounds.take(), rounds) {
            (None, None) => {}
            (Some(made), Some(asked))
                if self.executor.prover.equal(made, self.terms.constant(made.bits, asked)) => {}
            _ => return Err("a block move has the wrong length".into()),
        }
        for access in &self.executor.accesses {
            let array = &self.context.program.vars[access.element.array];
            let is_right = match access.wanted {
                Some(wanted) => self.executor.prover.equal(access.contents, wanted),
                None => access.made[1] == 0,
            };
            if !is_right {
                return Err(format!("an element of `{}` gets the wrong value", array.name));
            } else if !array.is_plain() && access.made != access.asked {
                return Err(format!("`{}` is not read and written exactly as the program says", array.name));
            }
        }
        for number in 0..self.executor.written.len() {
            if let (Location::Cell(cell), byte) = self.executor.written[number]
                && !self.may_store(cell, byte)
            {
                return Err(format!("the byte at ${cell:x} is not this function's to write"));
            }
        }
        Ok(())
    }

    /// Callers expect changes only to the homes of what the function writes. Besides, it may bring the
    /// home of a variable that it was given up to date.
    fn may_store(&mut self, cell: crate::mir::Address, byte: Value<'a>) -> bool {
        if self.effects[self.id].cells.contains(&cell) || self.context.plan.reserved.contains(&cell) {
            return true;
        }
        let given = self.variables.values.iter().filter(|(var, _)| self.live_at(ENTRY).contains(var.index()));
        let mut bytes = given.flat_map(|(&var, value)| home(self.context, var).zip(value.bytes()));
        let own = bytes.find(|&(address, _)| address == cell);
        own.is_some_and(|(_, value)| self.executor.prover.equal(byte, value))
    }

    /// The machine's term for a result. It is most likely in what was written last.
    fn find(&mut self, value: Value<'a>) -> Option<Value<'a>> {
        let executor = &mut self.executor;
        // A word may have been changed in its high byte alone.
        let starts = |&(location, _): &(Location, Value)| match location {
            Location::Cell(cell) if value.bits > 8 => [location, Location::Cell(cell.wrapping_sub(1))],
            _ => [location; 2],
        };
        let starts = executor.written.iter().rev().flat_map(starts);
        let mut candidates: SmallVec<[Value; 16]> =
            starts.filter_map(|location| executor.value_at(location, value.bits)).collect();
        candidates.dedup();
        if candidates.contains(&value) {
            return Some(value);
        }
        let found = candidates.iter().copied().find(|&held| executor.prover.plainly_equal(held, value, None));
        if found.is_some()
            || executor.contents.locations.keys().any(|&at| executor.value_at(at, value.bits) == Some(value))
        {
            return found.or(Some(value));
        }
        let registers = executor.model.registers.iter().map(|register| Location::Register(register.place));
        candidates.extend(registers.filter_map(|location| executor.value_at(location, value.bits)));
        candidates.into_iter().find(|&held| executor.prover.equal(held, value))
    }

    /// Every index is within its array. False if one cannot be, and so the program never gets here.
    fn assume_bounds(&mut self) -> bool {
        let Executor { accesses, prover, .. } = &mut self.executor;
        accesses.iter().for_each(|access| prover.assume(access.in_bounds));
        accesses.iter().all(|access| self.terms.constant_of(access.in_bounds.id) != Some(0))
    }

    fn wanted(&self, block: &Block) -> impl Iterator<Item = Wanted> + use<> {
        let liveness = self.context.liveness;
        let mut live = liveness.at_end(self.id, block);
        let mut all = Vec::with_capacity(block.insts.len());
        for inst in block.insts.iter().rev() {
            let results = inst.op.places().into_iter().filter_map(|place| place.var());
            let results = Wanted::Results(results.filter(|var| live.contains(var.index())).collect());
            let after = inst.op.callee().map(|_| live.clone());
            liveness.step_back(&inst.op, &mut live);
            all.push(
                after.map_or(results, |after| Wanted::Call {
                    before: live.clone().into(),
                    after: after.into(),
                }),
            );
        }
        all.into_iter().rev()
    }

    /// Starts an operation or a test.
    fn meaning(&mut self) -> Meaning<'a, '_> {
        let accesses = &mut self.executor.accesses;
        accesses.clear();
        Meaning { context: self.context, terms: self.terms, variables: &mut self.variables, accesses }
    }

    fn live_at(&self, block: BlockId) -> &'a VarSet {
        &self.context.liveness.entry[self.id][block]
    }

    fn assume(&mut self, invariant: &Invariant, live: &VarSet) {
        let border =
            Border { context: self.context, terms: self.terms, standing: &self.standing, invariant, live };
        border.assume(&mut self.executor, &mut self.variables);
    }

    fn prove(&mut self, invariant: &Invariant, live: &VarSet) -> Result<(), String> {
        let border =
            Border { context: self.context, terms: self.terms, standing: &self.standing, invariant, live };
        border.prove(&mut self.executor, &self.variables)
    }

    fn prove_balance(&self) -> Result<(), String> {
        let is_balanced = self.executor.contents.stack.is_empty() && self.variables.pushed.is_empty();
        if is_balanced { Ok(()) } else { Err("more is pushed than is popped".into()) }
    }

    fn require(&mut self, one: Value<'a>, other: Value<'a>, otherwise: &str) -> Result<(), String> {
        if self.executor.prover.equal(one, other) { Ok(()) } else { Err(otherwise.into()) }
    }
}
