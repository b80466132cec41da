//! Operators and casts.

use ply8_ir::{BinaryOp, Cond, UnaryOp};
use ply8_source::{Diagnostic, Span};

use super::expr::{Hint, Leeway, latest};
use super::literals::written_number;
use super::{Checked, Checker};
use crate::hir::{Expr, ExprKind};
use crate::syntax::ast::{self, Operator};
use crate::types::{Int, Type};

impl Checker<'_> {
    pub(super) fn negate(&mut self, operand: &ast::Expr, hint: Hint, span: Span) -> Checked<Expr> {
        let operand = self.integer(operand, hint)?;
        let (ty, phase) = (operand.ty.clone(), operand.phase);
        Ok(Expr::new(ExprKind::Unary(UnaryOp::Neg, Box::new(operand)), ty, phase, span))
    }

    pub(super) fn not(&mut self, operand: &ast::Expr, hint: Hint, span: Span) -> Checked<Expr> {
        let operand = self.value(operand, hint)?;
        let (ty, phase) = (operand.ty.clone(), operand.phase);
        let kind = match ty {
            Type::Bool => ExprKind::Not(Box::new(operand)),
            Type::Int(_) => ExprKind::Unary(UnaryOp::Not, Box::new(operand)),
            _ => return self.mismatch(&operand, "an integer or a `bool`"),
        };
        Ok(Expr::new(kind, ty, phase, span))
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: &ast::Expr,
        right: &ast::Expr,
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        let (left, right) = match operator {
            Operator::And | Operator::Or => (self.expect(left, &Type::Bool), self.expect(right, &Type::Bool)),
            Operator::Shl | Operator::Shr => (self.value(left, hint), self.shift_count(right)),
            _ => self.operands(operator, left, right, hint.filter(|_| operator.is_arithmetic())),
        };
        let (left, right) = (Box::new(left?), Box::new(right?));
        let (ty, phase) = (left.ty.clone(), latest([&*left, &*right]));
        let (kind, ty) = match operator {
            Operator::And => (ExprKind::And(left, right), ty),
            Operator::Or => (ExprKind::Or(left, right), ty),
            _ if operator.is_arithmetic() => {
                (ExprKind::Binary(self.operation(operator, &ty, span)?, left, right), ty)
            }
            _ => (ExprKind::Compare(self.comparison(operator, &ty, span)?, left, right), Type::Bool),
        };
        let expr = Expr::new(kind, ty, phase, span);
        self.warn_if_it_wraps(&expr);
        Ok(expr)
    }

    pub(super) fn shift_count(&mut self, count: &ast::Expr) -> Checked<Expr> {
        let fitting = written_number(count).and_then(|(value, _)| Int::holding(value)).map(Type::Int);
        self.integer(count, fitting.as_ref())
    }

    fn operands(
        &mut self,
        operator: Operator,
        left: &ast::Expr,
        right: &ast::Expr,
        hint: Hint,
    ) -> (Checked<Expr>, Checked<Expr>) {
        let swapped = self.leeway(right) < self.leeway(left);
        let (first, second) = if swapped { (right, left) } else { (left, right) };
        let first = self.value(first, hint);
        let second = match &first {
            Ok(first) => self.value(second, Some(&first.ty)),
            Err(_) if self.leeway(second) != Leeway::None => self.give_up(),
            Err(_) => self.value(second, hint),
        };
        match if swapped { (second, first) } else { (first, second) } {
            (Ok(left), Ok(right)) if left.ty != right.ty => {
                let error =
                    Diagnostic::error(format!("the operands of `{}` differ in type", operator.symbol()))
                        .label(right.span, format!("`{}`", right.ty))
                        .label(left.span, format!("`{}`", left.ty));
                let error = match self.type_advice(&left, &right.ty).or(self.type_advice(&right, &left.ty)) {
                    Some((at, advice)) => error.label(at, advice),
                    None if left.ty.repr().and(right.ty.repr()).is_none() => error,
                    None => error.help("nothing converts by itself; use `as`"),
                };
                (self.fail(error), Ok(right))
            }
            both => both,
        }
    }

    pub(super) fn operation(&mut self, operator: Operator, ty: &Type, span: Span) -> Checked<BinaryOp> {
        let signed = ty.int().is_signed();
        let op = match operator {
            Operator::Add => BinaryOp::Add,
            Operator::Sub => BinaryOp::Sub,
            Operator::Mul => BinaryOp::Mul,
            Operator::Div if signed => BinaryOp::SDiv,
            Operator::Div => BinaryOp::UDiv,
            Operator::Rem if signed => BinaryOp::SRem,
            Operator::Rem => BinaryOp::URem,
            Operator::Shl => BinaryOp::Shl,
            Operator::Shr if signed => BinaryOp::SShr,
            Operator::Shr => BinaryOp::UShr,
            Operator::BitAnd => BinaryOp::And,
            Operator::BitOr => BinaryOp::Or,
            Operator::BitXor => BinaryOp::Xor,
            _ => unreachable!("not arithmetic"),
        };
        match (ty, op) {
            (Type::Int(_), _) | (Type::Bool, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => Ok(op),
            _ => self.fail(inapplicable(operator, ty, span)),
        }
    }

    fn comparison(&mut self, operator: Operator, ty: &Type, span: Span) -> Checked<Cond> {
        let (unsigned, signed) = match operator {
            Operator::Eq => (Cond::Eq, Cond::Eq),
            Operator::Ne => (Cond::Ne, Cond::Ne),
            Operator::Lt => (Cond::ULt, Cond::SLt),
            Operator::Le => (Cond::ULe, Cond::SLe),
            Operator::Gt => (Cond::UGt, Cond::SGt),
            _ => (Cond::UGe, Cond::SGe),
        };
        match ty {
            Type::Int(_) | Type::Bool | Type::Enum(_) => {
                Ok(if ty.int().is_signed() { signed } else { unsigned })
            }
            Type::Struct(_) if unsigned.is_equality() && !ty.has_array() => Ok(unsigned),
            _ => self.fail(inapplicable(operator, ty, span)),
        }
    }

    pub(super) fn cast(&mut self, operand: &ast::Expr, ty: &ast::Type, span: Span) -> Checked<Expr> {
        let ty = self.ty(ty)?;
        // A lone number may be any number: `-16 as u8`.
        let hint = match written_number(operand) {
            Some((value, _)) => Int::holding(value),
            None => ty.repr(),
        };
        let operand = self.value(operand, hint.map(Type::Int).as_ref())?;
        let allowed = match (&operand.ty, &ty) {
            (from, to) if from == to => to.repr().is_some(),
            (from, Type::Int(_)) => from.repr().is_some(),
            (Type::Int(_), to) => to.repr().is_some() && *to != Type::Bool,
            _ => false,
        };
        if !allowed {
            let error = Diagnostic::error(format!("`{}` cannot be cast to `{ty}`", operand.ty)).at(span);
            return self.fail(match (operand.ty.repr(), &ty) {
                (Some(_), Type::Bool) => error.help("compare it, as in `x != 0`"),
                (Some(int), _) if ty.repr().is_some() => {
                    error.help(format!("cast it to `{}` first", int.name()))
                }
                _ => error,
            });
        }
        let phase = operand.phase;
        Ok(Expr::new(ExprKind::Cast(Box::new(operand)), ty, phase, span))
    }
}

fn inapplicable(operator: Operator, ty: &Type, span: Span) -> Diagnostic {
    let error = Diagnostic::error(format!("`{}` does not apply to `{ty}`", operator.symbol())).at(span);
    match ty.repr() {
        Some(int) => error.help(format!("convert with `as {}` first", int.name())),
        None => error,
    }
}
