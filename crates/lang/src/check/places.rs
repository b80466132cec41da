//! The parts of values, and assignment.

use std::rc::Rc;

use ply8_source::{Diagnostic, Span};

use super::expr::{Hint, latest, mismatch};
use super::literals::written_number;
use super::strings::one_string;
use super::{Checked, Checker};
use crate::hir::{Expr, ExprKind, Mode};
use crate::syntax::ast::{self, ExprKind as Syntax, Name, Operator};
use crate::types::{Int, Type};

const ONLY_READ: &str = "lent with `&`; to change it, borrow it as `&mut`";

impl Checker<'_> {
    pub(super) fn field(&mut self, base: &ast::Expr, name: &Name, span: Span) -> Checked<Expr> {
        let base = self.expr(base, None)?;
        let number = self.field_number(&base.ty, name)?;
        let (ty, phase) = (base.ty.fields()[number].ty.clone(), base.phase);
        Ok(Expr::new(ExprKind::Field(Box::new(base), number), ty, phase, span))
    }

    pub(super) fn field_number(&mut self, ty: &Type, name: &Name) -> Checked<usize> {
        self.note_member(name.span, ty, &name.text);
        ty.fields().iter().position(|field| field.name == name.text).ok_or_else(|| {
            let error = Diagnostic::error(format!("`{ty}` has no field `{}`", name.text)).at(name.span);
            self.report(match ty.element() {
                Some(_) if name.text == "len" => error.help("write `.len()`"),
                _ => error.suggest(&name.text, ty.fields().iter().map(|field| &field.name)),
            })
        })
    }

    pub(super) fn index(
        &mut self,
        base: &ast::Expr,
        index: &ast::Expr,
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        if let Some(strings) = self.named_strings(base)? {
            let index = self.position(index, &Type::Array(Rc::new(Type::U8), strings.count()))?;
            return Ok(one_string(strings, index, span));
        }
        let hint = hint.map(|element| Type::Slice(Rc::new(element.clone())));
        let base = Box::new(self.expr(base, hint.as_ref())?);
        let (Type::Array(element, _) | Type::Slice(element)) = base.ty.clone() else {
            return self.mismatch(&base, "an array");
        };
        let Syntax::Range(range) = &index.kind else {
            let index = Box::new(self.position(index, &base.ty)?);
            let phase = latest([&*base, &*index]);
            return Ok(Expr::new(ExprKind::Index(base, index), (*element).clone(), phase, span));
        };
        if range.inclusive {
            return self.fail(Diagnostic::error("a part of an array is written `start..end`").at(index.span));
        }
        let mut bound = |bound: &Option<Box<ast::Expr>>| {
            bound.as_ref().map(|bound| self.position(bound, &base.ty).map(Box::new)).transpose()
        };
        let (start, end) = (bound(&range.start)?, bound(&range.end)?);
        let phase = latest([Some(&*base), start.as_deref(), end.as_deref()].into_iter().flatten());
        Ok(Expr::new(ExprKind::Slice { base, start, end }, Type::Slice(element), phase, span))
    }

    fn position(&mut self, index: &ast::Expr, indexed: &Type) -> Checked<Expr> {
        let is_long = matches!(indexed, Type::Array(_, 256..));
        let wide = written_number(index).map_or(is_long, |(value, _)| value > 255);
        let index = self.value(index, Some(if wide { &Type::U16 } else { &Type::U8 }))?;
        match (&index.ty, index.ty.int()) {
            (Type::Int(_) | Type::Enum(_), Int::U8 | Int::U16) => Ok(index),
            _ => {
                let error = Diagnostic::error("an index must be a `u8` or a `u16`")
                    .label(index.span, format!("this is `{}`", index.ty));
                self.fail(if index.ty.repr().is_some() { error.help("convert it with `as`") } else { error })
            }
        }
    }

    pub(super) fn dereference(&mut self, operand: &ast::Expr, span: Span) -> Checked<Expr> {
        let operand = self.expr(operand, None)?;
        if !self.is_loan(&operand) {
            return self.fail(Diagnostic::error("`*` applies only to a loan").at(span));
        }
        if let Some(loan) = self.context.loan_uses.get(&operand.span).cloned() {
            return Ok(self.use_loan(loan, span));
        }
        Ok(Expr { span, ..operand })
    }

    pub(super) fn is_loan(&self, expr: &Expr) -> bool {
        self.context.loan_uses.contains_key(&expr.span)
            || matches!(expr.kind, ExprKind::Local(id) if matches!(self.context.locals[id].mode, Mode::Loan { .. }))
    }

    pub(super) fn assign(
        &mut self,
        operator: Option<Operator>,
        target: &ast::Expr,
        value: &ast::Expr,
        span: Span,
    ) -> Checked<Expr> {
        let target = match self.value(target, None) {
            Ok(target) => target,
            Err(reported) => return self.check_alone(value).and(Err(reported)),
        };
        let value = match operator {
            Some(operator) if operator.is_shift() => self.shift_count(value),
            _ => self.value(value, Some(&target.ty)).and_then(|value| {
                match self.type_advice(&target, &value.ty) {
                    Some((at, advice)) => self.fail(mismatch(&value, "`u8`").label(at, advice)),
                    None => self.coerce(value, &target.ty),
                }
            }),
        };
        self.require_mutable(&target, "assign to")?;
        let op = operator.map(|operator| self.operation(operator, &target.ty, span)).transpose()?;
        let mut value = value?;
        // Arrays are copied straight to the target, unless finding the target could change them.
        if is_read_in_place(&value) && target.may_write() {
            self.context.summary.holds_arrays = true;
            value =
                Expr::running(ExprKind::Block(Vec::new(), Some(Box::new(value))), target.ty.clone(), span);
        }
        Ok(Expr::running(
            ExprKind::Assign { target: Box::new(target), op, value: Box::new(value) },
            Type::Unit,
            span,
        ))
    }

    pub(super) fn require_mutable(&mut self, place: &Expr, action: &str) -> Checked<()> {
        let cannot = |what: &str| Diagnostic::error(format!("cannot {action} {what}")).at(place.span);
        let error = match &place.root().kind {
            _ if let Some(loan) = self.context.loan_uses.get(&place.root().span)
                && !loan.mutable =>
            {
                cannot(&format!("`{}`", loan.name.text)).label(loan.name.span, ONLY_READ)
            }
            ExprKind::Data(data) if !data.is_constant() => {
                self.context.summary.writes.extend(data.ty.repr().map(|_| (place.span, data.span)));
                return Ok(());
            }
            ExprKind::Data(data) if data.span != place.root().span => {
                cannot("a constant").label(data.span, "only a `var` can change")
            }
            ExprKind::Local(id) => {
                let local = &self.context.locals[*id];
                let advice = match local.mode {
                    _ if local.mutable => return Ok(()),
                    Mode::Loan { .. } => ONLY_READ,
                    _ => "only a `var` can change",
                };
                cannot(&format!("`{}`", local.name)).label(local.span, advice)
            }
            _ => cannot("this").note("it is a value, not a variable or a part of one"),
        };
        self.fail(error)
    }
}

fn is_read_in_place(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Repeat(element) => is_read_in_place(element),
        _ => value.ty.has_array() && value.is_place() && !value.is_constant(),
    }
}
