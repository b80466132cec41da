//! `match`: hands each value of the subject's type to the first arm that wants it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ply8_source::{Diagnostic, Span};

use super::expr::{Hint, latest};
use super::{Checked, Checker};
use crate::hir::{Arm, Expr, ExprKind};
use crate::syntax::ast::{self, ExprKind as Syntax};
use crate::types::Type;

/// The values that no arm has taken yet: the last of each run, by its first.
struct Remaining(BTreeMap<i64, i64>);

impl Remaining {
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
        let subject = self.value(subject, None).and_then(|subject| match subject.ty {
            Type::Int(_) | Type::Bool | Type::Enum(_) => Ok(subject),
            _ => self.mismatch(&subject, "an integer, a `bool` or an enum"),
        });
        let shared = subject.and_then(|subject| Ok((self.share_out(&subject, arms)?, subject)));
        let bodies = self.alike(&arms.iter().map(|arm| &arm.body).collect::<Vec<_>>(), hint);
        let ((shares, subject), (bodies, ty)) = (shared?, bodies?);
        let phase = latest(bodies.iter().chain([&subject]));
        let arms = shares.into_iter().zip(bodies).map(|(values, body)| Arm { values, body }).collect();
        Ok(Expr::new(ExprKind::Match(Box::new(subject), arms), ty, phase, span))
    }

    fn share_out(&mut self, subject: &Expr, arms: &[ast::Arm]) -> Checked<Vec<Vec<RangeInclusive<i64>>>> {
        let mut remaining =
            Remaining(subject.ty.values().into_iter().map(RangeInclusive::into_inner).collect());
        let mut shares = Vec::new();
        let faults = self.faults;
        for arm in arms {
            let mut share = Vec::new();
            for pattern in &arm.patterns {
                let Ok(wanted) = self.pattern(pattern, &subject.ty) else { continue };
                let taken = remaining.take(wanted);
                if taken.is_empty() {
                    let warning = Diagnostic::warning("this pattern is never reached");
                    self.report(warning.label(pattern.span, "earlier patterns take all its values"));
                }
                share.extend(taken);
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
