//! The methods: `len` of arrays, and `min`, `max`, `clamp`, `abs` and the wrapping and saturating operators of integers.

use ply8_ir::{BinaryOp, Cond, UnaryOp};
use ply8_source::{Diagnostic, Span};

use super::expr::{Hint, latest};
use super::{Checked, Checker};
use crate::advice;
use crate::hir::{Expr, ExprKind, Phase};
use crate::syntax::ast::{self, Name};
use crate::types::{Int, Type};

#[derive(Clone, Copy)]
pub enum Method {
    Min,
    Max,
    Clamp,
    Abs,
    Wrapping(BinaryOp),
    Saturating(BinaryOp),
}

pub const INTEGER_METHODS: [&str; 9] = [
    "min",
    "max",
    "clamp",
    "abs",
    "wrapping_add",
    "wrapping_sub",
    "wrapping_mul",
    "saturating_add",
    "saturating_sub",
];

impl Method {
    pub fn named(name: &str) -> Option<Method> {
        Some(match name {
            "min" => Method::Min,
            "max" => Method::Max,
            "clamp" => Method::Clamp,
            "abs" => Method::Abs,
            "wrapping_add" => Method::Wrapping(BinaryOp::Add),
            "wrapping_sub" => Method::Wrapping(BinaryOp::Sub),
            "wrapping_mul" => Method::Wrapping(BinaryOp::Mul),
            "saturating_add" => Method::Saturating(BinaryOp::Add),
            "saturating_sub" => Method::Saturating(BinaryOp::Sub),
            _ => return None,
        })
    }

    /// The receiver included.
    fn operands(self) -> usize {
        match self {
            Method::Abs => 1,
            Method::Min | Method::Max | Method::Wrapping(_) | Method::Saturating(_) => 2,
            Method::Clamp => 3,
        }
    }
}

impl Checker<'_> {
    pub(super) fn method(
        &mut self,
        base: &ast::Expr,
        name: &Name,
        arguments: &[ast::Expr],
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        let operands: Vec<_> = std::iter::once(base).chain(arguments).collect();
        match Method::named(&name.text) {
            Some(method) => self.integer_method(method, &operands, 1, hint, span),
            None if name.text == "len" => {
                self.expect_arguments(0, arguments.len(), span)?;
                self.length(base, hint, span)
            }
            None => {
                self.check_for_index(base);
                let error =
                    Diagnostic::error(format!("there is no method `{}` here", name.text)).at(name.span);
                self.fail(error.help(advice::for_method(&name.text)))
            }
        }
    }

    pub(super) fn expect_arguments(&mut self, wanted: usize, given: usize, span: Span) -> Checked<()> {
        if wanted == given {
            return Ok(());
        }
        let plural = if wanted == 1 { "" } else { "s" };
        self.fail(Diagnostic::error(format!("this takes {wanted} argument{plural}, not {given}")).at(span))
    }

    fn length(&mut self, base: &ast::Expr, hint: Hint, span: Span) -> Checked<Expr> {
        if let Some(strings) = self.named_strings(base)? {
            return self.count(strings.count(), hint, span);
        }
        let (base, int) = (self.unread(base)?, hint.and_then(Type::as_int));
        match base.ty {
            Type::Array(_, len) => self.count(len, hint, span),
            Type::Slice(_) => {
                Ok(Expr::running(ExprKind::Len(Box::new(base)), Type::Int(int.unwrap_or(Int::U8)), span))
            }
            _ => self.mismatch(&base, "an array"),
        }
    }

    /// Checks an expression for its type. That is constant, though a variable's contents are not.
    pub(super) fn unread(&mut self, expr: &ast::Expr) -> Checked<Expr> {
        let was_const = std::mem::replace(&mut self.context.is_const, false);
        let expr = self.expr(expr, None);
        self.context.is_const = was_const;
        expr
    }

    /// A number of the type around it, or else of the first that holds it.
    pub(super) fn count(&mut self, count: u32, hint: Hint, span: Span) -> Checked<Expr> {
        self.literal(count.into(), hint.and_then(Type::as_int).or(Int::holding(count.into())), span)
    }

    /// Becomes the `let`s and the `if` that a program would have in its place. The first `receivers` of the
    /// operands stand before the parentheses.
    pub(super) fn integer_method(
        &mut self,
        method: Method,
        operands: &[&ast::Expr],
        receivers: usize,
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        self.expect_arguments(method.operands() - receivers, operands.len() - receivers, span)?;
        let (operands, ty) = self.alike(operands, hint)?;
        let Some(int) = ty.as_int() else { return self.mismatch(&operands[0], "an integer") };
        let (less, greater) = if int.is_signed() { (Cond::SLt, Cond::SGt) } else { (Cond::ULt, Cond::UGt) };
        let mut operands = operands.into_iter();
        let first = operands.next().expect("every method has a receiver");
        let conditions = match method {
            Method::Min => &[less][..],
            Method::Max => &[greater],
            Method::Clamp => &[greater, less],
            Method::Abs if int.is_signed() => return Ok(self.absolute(first, span)),
            Method::Abs => {
                let error =
                    Diagnostic::error(format!("`abs` does not apply to `{ty}`, which has no sign")).at(span);
                return self.fail(error.help("for a difference, write `a.max(b) - a.min(b)`"));
            }
            Method::Saturating(op) => {
                return Ok(self.saturating(
                    op,
                    first,
                    operands.next().expect("they have been counted"),
                    span,
                ));
            }
            Method::Wrapping(op) => {
                let second = operands.next().expect("they have been counted");
                let phase = latest([&first, &second]);
                return Ok(Expr::new(
                    ExprKind::Binary(op, Box::new(first), Box::new(second)),
                    ty,
                    phase,
                    span,
                ));
            }
        };
        Ok(conditions
            .iter()
            .zip(operands)
            .fold(first, |value, (&cond, other)| self.extreme(cond, value, other, span)))
    }

    /// `{ let a = one; let b = other; if a COND b { a } else { b } }`
    fn extreme(&mut self, cond: Cond, one: Expr, other: Expr, span: Span) -> Expr {
        let phase = latest([&one, &other]);
        let [(let_a, a), (let_b, b)] = [one, other].map(|value| self.temporary(value));
        let [left, right, then, otherwise] = [a, b, a, b].map(|id| self.read(id));
        choice(vec![let_a, let_b], cond, [left, right, then, otherwise], phase, span)
    }

    /// `{ let a = value; if a < 0 { -a } else { a } }`
    fn absolute(&mut self, value: Expr, span: Span) -> Expr {
        let (ty, phase) = (value.ty.clone(), value.phase);
        let (let_a, a) = self.temporary(value);
        let [left, negated, otherwise] = [a; 3].map(|id| self.read(id));
        let then = Expr::new(ExprKind::Unary(UnaryOp::Neg, Box::new(negated)), ty.clone(), left.phase, span);
        choice(vec![let_a], Cond::SLt, [left, Expr::scalar(0, ty, span), then, otherwise], phase, span)
    }

    /// A sum has wrapped if it lies on the wrong side of the first operand.
    fn saturating(&mut self, op: BinaryOp, one: Expr, other: Expr, span: Span) -> Expr {
        let (ty, phase) = (one.ty.clone(), latest([&one, &other]));
        let ((lowest, highest), is_signed) = (ty.int().range().into_inner(), ty.int().is_signed());
        let [(let_a, a), (let_b, b)] = [one, other].map(|value| self.temporary(value));
        let inner = phase.max(Phase::Lowering);
        let number = |value| Expr::scalar(value, ty.clone(), span);
        let wrapped = ExprKind::Binary(op, Box::new(self.read(a)), Box::new(self.read(b)));
        let wrapped = Expr::new(wrapped, ty.clone(), inner, span);
        if op == BinaryOp::Sub && !is_signed {
            return choice(
                vec![let_a, let_b],
                Cond::UGe,
                [self.read(a), self.read(b), wrapped, number(0)],
                phase,
                span,
            );
        }
        let (let_result, result) = self.temporary(wrapped);
        let lets = vec![let_a, let_b, let_result];
        let limited = |lets, cond, limit, phase| {
            choice(
                lets,
                cond,
                [self.read(result), self.read(a), number(limit), self.read(result)],
                phase,
                span,
            )
        };
        if !is_signed {
            return limited(lets, Cond::ULt, highest, phase);
        }
        let falling = limited(Vec::new(), Cond::SGt, lowest, inner);
        let rising = limited(Vec::new(), Cond::SLt, highest, inner);
        let (negative, positive) = if op == BinaryOp::Add { (falling, rising) } else { (rising, falling) };
        choice(lets, Cond::SLt, [self.read(b), number(0), negative, positive], phase, span)
    }
}

/// `{ LETS if left COND right { then } else { otherwise } }`, which is known as soon as its operands are.
fn choice(lets: Vec<Expr>, cond: Cond, parts: [Expr; 4], phase: Phase, span: Span) -> Expr {
    let (inner, [left, right, then, otherwise]) = (latest(&parts), parts.map(Box::new));
    let ty = then.ty.clone();
    let condition = Box::new(Expr::new(ExprKind::Compare(cond, left, right), Type::Bool, inner, span));
    let tail =
        Expr::new(ExprKind::If { condition, then, otherwise: Some(otherwise) }, ty.clone(), inner, span);
    Expr::new(ExprKind::Block(lets, Some(Box::new(tail))), ty, phase, span)
}
