//! The head of a `for`.

use ply8_source::Diagnostic;

use super::expr::{Hint, Leeway};
use super::strings::one_string;
use super::{Checked, Checker};
use crate::hir::{Expr, ExprKind, Loop, Mode, Phase, Step};
use crate::syntax::ast::{self, ExprKind as Syntax, Name};
use crate::types::{Int, Type};

/// What `.rev()` and `.step_by(n)` say.
#[derive(Default)]
struct Order<'e> {
    reverse: bool,
    step: Option<&'e ast::Expr>,
    /// The steps are taken after the turn.
    steps_from_end: bool,
}

impl<'e> Order<'e> {
    /// Also gives what is left of the head.
    fn of(mut over: &'e ast::Expr) -> (Self, &'e ast::Expr) {
        let mut order = Order::default();
        while let Syntax::Method(base, name, arguments) = &over.kind {
            match (name.text.as_str(), &arguments[..]) {
                ("rev", []) if !order.reverse => {
                    (order.reverse, order.steps_from_end) = (true, order.step.is_some())
                }
                ("step_by", [step]) if order.step.is_none() => order.step = Some(step),
                _ => break,
            }
            over = base;
        }
        (order, if let Syntax::Loan { mutable: false, target } = &over.kind { target } else { over })
    }
}

impl Checker<'_> {
    /// Declares the loop's variable.
    pub(super) fn traversal(
        &mut self,
        name: &Name,
        ty: Option<&ast::Type>,
        over: &ast::Expr,
    ) -> Checked<Loop> {
        let (Order { reverse, step, steps_from_end }, over) = Order::of(over);
        let ty = ty.map(|ty| self.ty(ty)).transpose()?;
        let declare = |this: &mut Self, ty: &Type| {
            this.context.declare(name, ty.clone(), Mode::Value, false, Phase::Running)
        };
        match &over.kind {
            Syntax::Range(ast::Range { start: Some(start), end: Some(end), inclusive }) => {
                let (start, end, inclusive) = self.bounds(start, end, *inclusive, ty.as_ref())?;
                let sizes = 1..=start.ty.int().width().mask();
                let size = step.map_or(Ok(1), |step| self.number(step, "a step", sizes))?;
                let step = Step { size, from_start: !steps_from_end };
                Ok(Loop::Count { counter: declare(self, &start.ty), start, end, inclusive, reverse, step })
            }
            Syntax::Range(_) => {
                self.fail(Diagnostic::error("this range needs a start and an end").at(over.span))
            }
            _ if step.is_some() => {
                let error = Diagnostic::error("only a range has `.step_by(n)`").at(over.span);
                self.fail(error.help("write `for i in (0..array.len()).step_by(n)`"))
            }
            _ if ty.is_none()
                && let Some(strings) = self.named_strings(over)? =>
            {
                let (span, ty) =
                    (over.span, if strings.count() <= u8::MAX.into() { Type::U8 } else { Type::U16 });
                let [start, end] =
                    [0, strings.count()].map(|bound| Expr::scalar(bound.into(), ty.clone(), span));
                let counter = self.declare_unnamed(ty, Phase::Running, span);
                self.define_loan(name, one_string(strings, self.read(counter), span), false);
                Ok(Loop::Count { counter, start, end, inclusive: false, reverse, step: Step::ONE })
            }
            _ => {
                let over = self.expr(over, ty.clone().map(|ty| Type::Slice(ty.into())).as_ref())?;
                match (over.ty.element(), ty) {
                    (Some(element), Some(ty)) if *element != ty => {
                        self.mismatch(&over, &format!("an array of `{ty}`"))
                    }
                    (Some(element), _) => Ok(Loop::Each { element: declare(self, element), over, reverse }),
                    (None, _) => self.mismatch(&over, "a range or an array"),
                }
            }
        }
    }

    fn bounds(
        &mut self,
        start: &ast::Expr,
        end: &ast::Expr,
        inclusive: bool,
        ty: Hint,
    ) -> Checked<(Expr, Expr, bool)> {
        let is_literal = self.is_length(end) || matches!(end.kind, Syntax::Number(_, None));
        let (start, end, inclusive) = if is_literal {
            self.bounds_to_literal(start, end, inclusive, ty)?
        } else {
            let (both, _) = self.alike(&[start, end], ty)?;
            let [start, end] = both.try_into().expect("two went in");
            (start, end, inclusive)
        };
        match ty {
            _ if start.ty.as_int().is_none() => self.mismatch(&start, "an integer"),
            Some(ty) => Ok((self.coerce(start, ty)?, end, inclusive)),
            None => Ok((start, end, inclusive)),
        }
    }

    /// The end may be one past the counter's type: `0..256` becomes `0..=255`.
    fn bounds_to_literal(
        &mut self,
        start: &ast::Expr,
        end: &ast::Expr,
        inclusive: bool,
        ty: Hint,
    ) -> Checked<(Expr, Expr, bool)> {
        let is_length = self.leeway(end) == Leeway::Length;
        let end = self.value(end, Some(&Type::Int(Int::U32)))?;
        let is_long = is_length && matches!(end.kind, ExprKind::Scalar(257..));
        let hint = ty.or(is_long.then_some(&Type::U16));
        let is_typed = hint.is_some() || self.leeway(start) == Leeway::None;
        let start = self.integer(start, hint)?;
        let int = start.ty.int();
        let ExprKind::Scalar(value) = end.kind else {
            let ty = start.ty.clone();
            return Ok((start, Expr { ty, ..end }, inclusive));
        };
        let is_one_past = !inclusive && i64::from(value) == int.range().end() + 1;
        let end =
            self.literal(i64::from(value) - i64::from(is_one_past), is_typed.then_some(int), end.span)?;
        let end = self.coerce(end, &start.ty)?;
        Ok((start, end, inclusive || is_one_past))
    }
}
