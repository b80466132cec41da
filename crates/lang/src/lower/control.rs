//! Conditions, `match` and loops. What they give is put in a place that the caller provides.

use ply8_ir::{BinaryOp, Cond, Operand, Terminator, Ty};

use super::builder::Label;
use super::copy::Source;
use super::function::Lowering;
use super::place::{Length, Place, Slice};
use super::{Diverged, Flow};
use crate::hir::{Arm, Expr, ExprKind, LocalId, Loop, Runs, Step, covers};
use crate::types::Type;

/// A longer run of values is tested by comparing, not listed in a switch.
const LISTED_RUN: i64 = 256;

pub struct OpenLoop {
    exits: Exits,
    result: Place,
}

#[derive(Clone, Copy)]
pub struct Exits {
    /// For `break`.
    done: Label,
    /// For `continue`.
    next: Label,
}

#[derive(Clone, Copy)]
struct Count {
    start: Operand,
    end: Operand,
    signed: bool,
    inclusive: bool,
    reverse: bool,
}

impl Count {
    /// What holds between the start and the end unless the range is empty.
    fn has_values(self) -> Cond {
        let cond = if self.inclusive { Cond::SLe } else { Cond::SLt };
        if self.signed { cond } else { cond.unsigned() }
    }
}

pub fn is_control(expr: &Expr) -> bool {
    use ExprKind::{And, Block, Break, Continue, If, Loop, Match, Or, Return};
    matches!(
        expr.kind,
        And(..) | Or(..) | Block(..) | If { .. } | Match(..) | Loop(..) | Break(..) | Continue(_) | Return(_)
    )
}

impl Lowering<'_, '_> {
    pub(super) fn control(&mut self, expr: &Expr, result: &Place) -> Flow<()> {
        let outer = std::mem::replace(&mut self.scope_end, expr.span.end);
        let flow = self.control_in_scope(expr, result);
        self.scope_end = outer;
        flow
    }

    fn control_in_scope(&mut self, expr: &Expr, result: &Place) -> Flow<()> {
        match &expr.kind {
            ExprKind::And(..) | ExprKind::Or(..) => self.choose(expr, |this, holds| {
                this.write(result, &Type::Bool, &[Operand::int(Ty::I8, holds.into())]);
                Ok(())
            }),
            ExprKind::Block(statements, tail) => {
                let outer = self.builder.variables.len();
                for statement in statements {
                    self.begin_statement(statement);
                    self.effect(statement)?;
                }
                tail.iter().try_for_each(|tail| self.conclude(result, tail))?;
                self.builder.variables.truncate(outer);
                Ok(())
            }
            ExprKind::If { condition, then, otherwise } => self.choose(condition, |this, holds| {
                let branch = if holds { Some(then) } else { otherwise.as_ref() };
                branch
                    .iter()
                    .filter(|it| matches!(it.kind, ExprKind::If { .. }))
                    .for_each(|it| this.begin_statement(it));
                branch.map_or(Ok(()), |branch| this.initialise(result, branch))
            }),
            ExprKind::Match(subject, arms) => self.select(subject, arms, result),
            ExprKind::Loop(_, kind, body) => self.repeat(kind, body, result),
            ExprKind::Break(id, value) => {
                self.initialise(&self.loops[*id].result.clone(), value)?;
                Err(self.builder.jump(self.loops[*id].exits.done))
            }
            ExprKind::Continue(id) => Err(self.builder.jump(self.loops[*id].exits.next)),
            ExprKind::Return(value) => {
                let results = value.as_ref().map_or(Ok(Vec::new()), |value| self.value(value))?;
                Err(self.leave(results))
            }
            _ => unreachable!("not control flow"),
        }
    }

    /// The last statement of a block or an arm.
    fn conclude(&mut self, result: &Place, expr: &Expr) -> Flow<()> {
        self.begin_statement(expr);
        self.initialise(result, expr)
    }

    /// Fills the block of a label, if it is reached, and goes from there to `join`.
    fn path(&mut self, label: Label, join: Label, work: impl FnOnce(&mut Self) -> Flow<()>) {
        if self.builder.enter(label).and_then(|()| work(self)).is_ok() {
            self.builder.jump(join);
        }
    }

    fn choose(&mut self, condition: &Expr, work: impl Fn(&mut Self, bool) -> Flow<()>) -> Flow<()> {
        if condition.is_constant() {
            let holds = self.scalar(condition)?.as_const() != Some(0);
            return work(self, holds);
        }
        let [then, otherwise, join] = [(); 3].map(|()| self.builder.label());
        self.branch(condition, then, otherwise);
        self.path(then, join, |this| work(this, true));
        self.path(otherwise, join, |this| work(this, false));
        self.builder.enter(join)
    }

    pub(super) fn branch(&mut self, condition: &Expr, then: Label, otherwise: Label) -> Diverged {
        let ended = self.at(condition.span, |this| {
            Ok(match &condition.kind {
                ExprKind::Not(operand) => this.branch(operand, otherwise, then),
                ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                    let undecided = this.builder.label();
                    match condition.kind {
                        ExprKind::And(..) => this.branch(left, undecided, otherwise),
                        _ => this.branch(left, then, undecided),
                    };
                    this.builder.enter(undecided)?;
                    this.branch(right, then, otherwise)
                }
                ExprKind::Compare(cond, left, right) if left.ty.repr().is_some() => {
                    let (left, right) = (this.scalar(left)?, this.scalar(right)?);
                    this.builder.branch(*cond, left, right, then, otherwise)
                }
                _ => {
                    let holds = this.scalar(condition)?;
                    this.builder.branch(Cond::Ne, holds, Operand::int(Ty::I8, 0), then, otherwise)
                }
            })
        });
        ended.unwrap_or(Diverged)
    }

    fn select(&mut self, subject: &Expr, arms: &[Arm], result: &Place) -> Flow<()> {
        let (value, ty) = (self.scalar(subject)?, &subject.ty);
        let known = value.as_const().map(|bits| ty.int().value(bits));
        if let Some(Arm { guard: None, body, .. }) =
            known.and_then(|value| arms.iter().find(|arm| covers(&arm.values, value)))
        {
            return self.conclude(result, body);
        }
        let join = self.builder.label();
        let labels: Vec<Label> = arms.iter().map(|_| self.builder.label()).collect();
        self.switch(
            value,
            ty,
            &Vec::from_iter(arms.iter().map(|arm| &arm.values).zip(labels.iter().copied())),
        )?;
        for (arm, &label) in arms.iter().zip(&labels) {
            self.path(label, join, |this| {
                if let Some(guard) = &arm.guard {
                    let [holds, fails] = [(); 2].map(|()| this.builder.label());
                    this.branch(&guard.condition, holds, fails);
                    if this.builder.enter(fails).is_ok() {
                        match &Vec::from_iter(guard.otherwise.iter().map(|(arm, runs)| (runs, labels[*arm])))
                            [..]
                        {
                            &[(_, only)] => drop(this.builder.jump(only)),
                            ways => this.switch(value, ty, ways)?,
                        }
                    }
                    this.builder.enter(holds)?;
                }
                this.conclude(result, &arm.body)
            });
        }
        self.builder.enter(join)
    }

    /// Ends the block with a jump to the label whose runs have the value. One of them has.
    fn switch(&mut self, value: Operand, ty: &Type, ways: &[(&Runs, Label)]) -> Flow<()> {
        let int = ty.int();
        if let Some(&(_, label)) =
            value.as_const().and_then(|bits| ways.iter().find(|way| covers(way.0, int.value(bits))))
        {
            self.builder.jump(label);
            return Ok(());
        }
        // Listing all the values of an enum tells later passes that there are no others.
        let count =
            |&number: &usize| ways[number].0.iter().map(|run| run.end() - run.start() + 1).sum::<i64>();
        let default = (0..ways.len()).max_by_key(count).filter(|_| ty.as_int().is_some());
        let mut cases = Vec::new();
        for (_, &(runs, label)) in ways.iter().enumerate().filter(|&(number, _)| Some(number) != default) {
            let mut listed = Vec::new();
            for run in runs {
                if run.end() - run.start() < LISTED_RUN || default.is_none() {
                    listed.extend(run.clone().map(|value| int.bits(value)));
                } else {
                    let (outside, (offset, last)) = (self.builder.label(), self.within(value, int, run));
                    self.builder.branch(Cond::ULe, offset, last, label, outside);
                    self.builder.enter(outside)?;
                }
            }
            cases.extend((!listed.is_empty()).then_some((listed, label)));
        }
        let cases: Vec<_> =
            cases.into_iter().map(|(listed, label)| (listed, self.builder.edge(label))).collect();
        let default = default.map(|number| self.builder.edge(ways[number].1));
        self.builder.terminate(match default {
            Some(edge) if cases.is_empty() => Terminator::Jump(edge),
            default => Terminator::Switch { value, arms: cases, default },
        });
        Ok(())
    }

    fn repeat(&mut self, kind: &Loop, body: &Expr, result: &Place) -> Flow<()> {
        self.symbols.loops.extend((!matches!(kind, Loop::Once)).then_some(self.builder.span));
        let run = |this: &mut Self, exits| {
            this.loops.push(OpenLoop { exits, result: result.clone() });
            let ran = this.initialise(result, body);
            this.loops.pop();
            ran
        };
        match kind {
            Loop::Once | Loop::Forever | Loop::While(_) => {
                let [next, inside, done] = [(); 3].map(|()| self.builder.label());
                self.builder.jump(next);
                self.builder.enter(next)?;
                let end = if let Loop::Once = kind { done } else { next };
                if let Loop::While(condition) = kind {
                    self.begin_statement_at(condition.span);
                    self.branch(condition, inside, done);
                    self.path(inside, end, |this| run(this, Exits { done, next }));
                } else if run(self, Exits { done, next }).is_ok() {
                    self.builder.jump(end);
                }
                self.builder.enter(done)
            }
            &Loop::Count { counter, ref start, ref end, inclusive, reverse, step } => {
                let signed = start.ty.int().is_signed();
                let count =
                    Count { start: self.scalar(start)?, end: self.scalar(end)?, signed, inclusive, reverse };
                let body = |this: &mut Self, value, exits| {
                    this.bind(counter, vec![value]);
                    this.begin_turn(counter);
                    run(this, exits)
                };
                if step.size == 1 { self.count(count, body) } else { self.count_in_steps(count, step, body) }
            }
            Loop::Each { element, over, reverse } => {
                let slice = self.place(over)?.elements(&over.ty);
                self.each_index(&slice, *reverse, |this, index, exits| {
                    this.bind_element(*element, &slice, index)?;
                    this.begin_turn(*element);
                    run(this, exits)
                })
            }
        }
    }

    fn bind_element(&mut self, id: LocalId, slice: &Slice, index: Operand) -> Flow<()> {
        let local = &self.body.locals[id];
        let element = slice.element(index, &local.ty);
        if local.ty.has_array() {
            let copy = self.allocate(&local.name, &local.ty, local.span)?;
            self.copy(&copy, &Source::At(element), &local.ty)?;
            self.places[id] = Some(copy);
        } else {
            let values = self.read(&element, &local.ty);
            self.bind(id, values);
        }
        Ok(())
    }

    pub(super) fn each_index(
        &mut self,
        slice: &Slice,
        reverse: bool,
        body: impl FnOnce(&mut Self, Operand, Exits) -> Flow<()>,
    ) -> Flow<()> {
        let (end, inclusive) = match slice.length {
            Length::Exactly(256) => (Operand::int(Ty::I8, 255), true),
            _ => (slice.len, false),
        };
        let start = Operand::int(self.builder.width(end), 0);
        self.count(Count { start, end, signed: false, inclusive, reverse }, body)
    }

    /// The range is tested once, and the loop then ends by equality at its bottom. That is right
    /// even when the counter wraps past the end of its type.
    fn count(&mut self, count: Count, body: impl FnOnce(&mut Self, Operand, Exits) -> Flow<()>) -> Flow<()> {
        let Count { start, end, inclusive, reverse, .. } = count;
        let done = self.builder.label();
        let past = self.builder.immediate(BinaryOp::Add, end, inclusive.into());
        let (first, stop) = if reverse { (past, start) } else { (start, past) };
        let counter = self.builder.add_variables(&[first]);
        let (top, next) = (self.builder.label(), self.builder.label());
        self.builder.branch(count.has_values(), start, end, top, done);
        self.path(top, next, |this| {
            let value =
                this.builder.immediate(BinaryOp::Sub, this.builder.variables[counter], reverse.into());
            this.builder.variables[counter] = value;
            body(this, value, Exits { done, next })
        });
        if self.builder.enter(next).is_ok() {
            let value =
                self.builder.immediate(BinaryOp::Add, self.builder.variables[counter], (!reverse).into());
            self.builder.variables[counter] = value;
            self.builder.branch(Cond::Ne, value, stop, top, done);
        }
        self.builder.enter(done)
    }

    /// The last step may pass the end of the type, so the loop has the cheapest test that this cannot fool.
    fn count_in_steps(
        &mut self,
        count: Count,
        Step { size, from_start }: Step,
        body: impl FnOnce(&mut Self, Operand, Exits) -> Flow<()>,
    ) -> Flow<()> {
        let Count { start, end, signed, inclusive, reverse } = count;
        let (done, width) = (self.builder.label(), self.builder.width(start));
        let mut last = self.builder.immediate(BinaryOp::Sub, end, (!inclusive).into());
        let cannot_wrap =
            !reverse && !signed && last.as_const().is_some_and(|last| size <= width.mask() - last);
        if reverse && from_start {
            let distance = self.builder.binary(BinaryOp::Sub, last, start);
            let spare = self.builder.immediate(BinaryOp::URem, distance, size);
            last = self.builder.binary(BinaryOp::Sub, last, spare);
        }
        let (first, advance) = if reverse { (last, BinaryOp::Sub) } else { (start, BinaryOp::Add) };
        let counter = self.builder.add_variables(&[first]);
        let [test, top, next] = [(); 3].map(|()| self.builder.label());
        let mut tested = start;
        if cannot_wrap {
            self.builder.jump(test);
            self.builder.enter(test)?;
            tested = self.builder.variables[counter];
        }
        self.builder.branch(count.has_values(), tested, end, top, done);
        self.path(top, next, |this| body(this, this.builder.variables[counter], Exits { done, next }));
        if self.builder.enter(next).is_ok() {
            let value = self.builder.variables[counter];
            let following = self.builder.immediate(advance, value, size);
            self.builder.variables[counter] = following;
            if cannot_wrap {
                self.builder.jump(test);
            } else if let (Some(start), Some(last)) = (start.as_const(), last.as_const()) {
                let distance = last.wrapping_sub(start) & width.mask();
                let stop =
                    self.builder.immediate(advance, first, (distance - distance % size).wrapping_add(size));
                self.builder.branch(Cond::Ne, following, stop, top, done);
            } else {
                let (high, low) = if reverse { (value, start) } else { (last, value) };
                let left = self.builder.binary(BinaryOp::Sub, high, low);
                self.builder.branch(Cond::UGe, left, Operand::int(width, size), top, done);
            }
        }
        self.builder.enter(done)
    }
}
