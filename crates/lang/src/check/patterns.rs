//! `match`: hands each value of the subject's type to the first arm that wants it, and from a false guard to the next.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ply8_source::{Diagnostic, Span};

use super::context::LocalMeaning;
use super::expr::{Hint, latest};
use super::{Checked, Checker, Reported};
use crate::hir::{Arm, Expr, ExprKind, Guard, Phase, Runs};
use crate::syntax::ast::{self, ExprKind as Syntax, Name};
use crate::types::Type;

/// The values that no arm has taken yet: the last of each run, by its first.
struct Remaining(BTreeMap<i64, i64>);

impl Remaining {
    fn new(runs: Runs) -> Self {
        Remaining(runs.into_iter().map(RangeInclusive::into_inner).collect())
    }

    /// Gives the arms from number `first` on what their patterns want. Those that get nothing are left out.
    fn share_out(mut self, patterns: &[Runs], first: usize) -> Vec<(usize, Runs)> {
        let mut shares = Vec::new();
        for (number, wanted) in patterns.iter().enumerate().skip(first) {
            if self.0.is_empty() {
                break;
            }
            let share: Runs = wanted.iter().flat_map(|run| self.take(run.clone())).collect();
            shares.extend((!share.is_empty()).then_some((number, share)));
        }
        shares
    }

    /// Joins the run to those that it touches.
    fn put_back(&mut self, run: &RangeInclusive<i64>) {
        let before = self.0.range(..run.start()).next_back().filter(|&(_, &last)| last + 1 == *run.start());
        let first = before.map_or(*run.start(), |(&first, _)| first);
        let last = self.0.remove(&(run.end() + 1)).unwrap_or(*run.end());
        self.0.insert(first, last);
    }

    fn take(&mut self, wanted: RangeInclusive<i64>) -> Vec<RangeInclusive<i64>> {
        let (low, high) = wanted.into_inner();
        let touched = self.0.range(..=high).rev().take_while(|&(_, &last)| last >= low);
        let touched: Vec<_> = touched.map(|(&first, &last)| (first, last)).collect();
        for &(first, last) in &touched {
            self.0.remove(&first);
            self.0.extend((first < low).then_some((first, low - 1)));
            self.0.extend((high < last).then_some((high + 1, last)));
        }
        touched.into_iter().rev().map(|(first, last)| first.max(low)..=last.min(high)).collect()
    }
}

impl Checker<'_> {
    pub(super) fn selection(
        &mut self,
        subject: &ast::Expr,
        arms: &[ast::Arm],
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        let bindings: Vec<_> = arms.iter().map(|arm| self.binding(arm, subject)).collect();
        let subject = self.value(subject, None).and_then(|subject| match subject.ty {
            Type::Int(_) | Type::Bool | Type::Enum(_) => Ok(subject),
            _ => self.mismatch(&subject, "an integer, a `bool` or an enum"),
        });
        let reaches = subject.as_ref().map_err(|_| Reported).and_then(|it| self.reaches(it, arms, &bindings));
        let known = subject.as_ref().map_or(Phase::Running, |subject| subject.phase);
        // The names that patterns give all stand for one local.
        let mut subject = subject.unwrap_or_else(|_| Expr::running(ExprKind::Zero, Type::Error, span));
        let mut held = None;
        if bindings.iter().any(Option::is_some) {
            let (declaration, id) = self.temporary(subject);
            (subject, held) = (self.read(id), Some((declaration, id)));
        }
        let mut guards: Vec<Option<Checked<Expr>>> = arms.iter().map(|_| None).collect();
        let bodies: Vec<_> = arms.iter().map(|arm| &arm.body).collect();
        let bodies = self.alike_by(&bodies, hint, |this, number, hint| {
            let ast::Arm { guard, body, .. } = &arms[number];
            this.scoped(body.span, |this| {
                if let (Some(name), Some((_, id))) = (bindings[number], &held) {
                    this.context.define(name, LocalMeaning::Variable(*id));
                }
                guards[number] = guard.as_ref().map(|guard| this.condition(guard));
                this.value(body, hint)
            })
        });
        let guards: Vec<Option<Expr>> = guards.into_iter().map(Option::transpose).collect::<Checked<_>>()?;
        let (reaches, (bodies, ty)) = (reaches?, bodies?);
        let parts = latest(bodies.iter().chain(guards.iter().flatten()));
        let guard = |(number, condition): (usize, Option<Expr>)| {
            let otherwise = || Remaining::new(reaches[number].clone()).share_out(&reaches, number + 1);
            condition.map(|condition| Guard { condition, otherwise: otherwise() })
        };
        let guards = guards.into_iter().enumerate().map(guard);
        let mut arms: Vec<_> =
            guards.zip(bodies).map(|(guard, body)| Arm { values: Vec::new(), guard, body }).collect();
        for (number, values) in Remaining::new(subject.ty.values()).share_out(&reaches, 0) {
            arms[number].values = values;
        }
        let phase = parts.max(subject.phase);
        let selection = Expr::new(ExprKind::Match(Box::new(subject), arms), ty.clone(), phase, span);
        Ok(match held {
            None => selection,
            Some((declaration, _)) => Expr::new(
                ExprKind::Block(vec![declaration], Some(Box::new(selection))),
                ty,
                parts.max(known),
                span,
            ),
        })
    }

    /// The name that an arm gives to the subject. It is in lower case, so that a mistyped constant is none, and it is
    /// new or the subject's own, so that it cannot be meant as a comparison.
    fn binding<'e>(&mut self, arm: &'e ast::Arm, subject: &ast::Expr) -> Option<&'e Name> {
        let [pattern] = &arm.patterns[..] else { return None };
        let name = pattern.as_name().filter(|name| name.text.starts_with(char::is_lowercase))?;
        let is_subject = arm.guard.is_some() && subject.as_name().is_some_and(|own| own.text == name.text);
        (is_subject || self.context.names().all(|local| local != name.text) && self.is_undeclared(name))
            .then_some(name)
    }

    /// For each arm, the values that fit its patterns and no earlier ones without a guard.
    fn reaches(
        &mut self,
        subject: &Expr,
        arms: &[ast::Arm],
        bindings: &[Option<&Name>],
    ) -> Checked<Vec<Runs>> {
        let mut remaining = Remaining::new(subject.ty.values());
        let mut shares = Vec::new();
        let faults = self.faults;
        for (arm, binding) in arms.iter().zip(bindings) {
            let mut share = Vec::new();
            for pattern in &arm.patterns {
                let wanted = binding
                    .map_or_else(|| self.pattern(pattern, &subject.ty), |_| Ok(subject.ty.int().range()));
                let Ok(wanted) = wanted else { continue };
                let taken = remaining.take(wanted);
                if taken.is_empty() {
                    let warning = Diagnostic::warning("this pattern is never reached");
                    self.report(warning.label(pattern.span, "earlier patterns take all its values"));
                }
                share.extend(taken);
            }
            if arm.guard.is_some() {
                share.iter().for_each(|run| remaining.put_back(run));
            }
            shares.push(share);
        }
        if self.faults != faults {
            return self.give_up();
        }
        if !remaining.0.is_empty() {
            let error =
                Diagnostic::error(format!("this `match` does not cover {}", list(&remaining, &subject.ty)));
            let error = error.label(subject.span, format!("this is any `{}`", subject.ty));
            let guarded = arms.iter().find_map(|arm| arm.guard.as_ref());
            let error =
                guarded.into_iter().fold(error, |error, guard| error.label(guard.span, "this may be false"));
            return self.fail(error.help("add arms for what is left, or `_ => ...` for all of it"));
        }
        Ok(shares)
    }

    fn pattern(&mut self, pattern: &ast::Expr, ty: &Type) -> Checked<RangeInclusive<i64>> {
        let all = ty.int().range();
        let mut value = |bound: &ast::Expr| self.constant("a pattern", |this| this.expect(bound, ty));
        let Syntax::Range(ast::Range { start, end, inclusive }) = &pattern.kind else {
            let is_wildcard = pattern.as_name().is_some_and(|name| name.text == "_");
            return if is_wildcard { Ok(all) } else { value(pattern).map(|value| value..=value) };
        };
        let first = start.as_deref().map_or(Ok(*all.start()), &mut value)?;
        let last = end.as_deref().map_or(Ok(*all.end()), |end| Ok(value(end)? - i64::from(!inclusive)))?;
        if first > last {
            return self.fail(Diagnostic::error("this range is empty").at(pattern.span));
        }
        Ok(first..=last)
    }
}

fn list(remaining: &Remaining, ty: &Type) -> String {
    const SHOWN: usize = 4;
    let runs = remaining.0.iter().map(|(&first, &last)| (first, last));
    let mut names: Vec<String> = match ty {
        Type::Int(_) => {
            let show = |(first, last)| {
                if first == last { format!("`{first}`") } else { format!("`{first}..={last}`") }
            };
            runs.map(show).take(SHOWN + 1).collect()
        }
        _ => {
            let owner = if *ty == Type::Bool { String::new() } else { format!("{ty}::") };
            let values = runs.flat_map(|(first, last)| first..=last);
            values.map(|value| format!("`{owner}{}`", ty.show(value))).take(SHOWN + 1).collect()
        }
    };
    if names.len() > SHOWN {
        names[SHOWN] = "more".to_owned();
    }
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
