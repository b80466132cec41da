//! Warns of arithmetic on constants that wraps.
//!
//! Only *plain* numbers count: literals, and the constants and `let`s that are made of them. A `param` is not
//! plain, for an `if` may guard it, nor is a bit pattern such as `-1 as u8`, which is there to wrap.

use ply8_ir::BinaryOp;
use ply8_source::{Diagnostic, Span};

use super::Checker;
use crate::hir::{Expr, ExprKind};
use crate::types::Int;

impl Checker<'_> {
    /// Notes the value of an expression that has just been checked, if it is plain.
    pub(super) fn note_plain(&mut self, expr: &Expr) {
        let Some(int) = expr.ty.as_int() else { return };
        let Some(exact) = self.exact_value(expr) else { return };
        if int.range().contains(&exact) {
            self.plain.insert(expr.span, exact);
        }
    }

    /// For an operator that is written as one, and not as a wrapping method.
    pub(super) fn warn_if_it_wraps(&mut self, expr: &Expr) {
        let (Some(int), Some(exact)) = (expr.ty.as_int(), self.exact_value(expr)) else { return };
        let wrapped = int.value(int.bits(exact));
        // Masks are often made by shifting some bits out, but never all.
        let is_shift = matches!(expr.kind, ExprKind::Binary(BinaryOp::Shl, ..));
        if wrapped == exact || is_shift && wrapped != 0 {
            return;
        }
        let warning = Diagnostic::warning(format!("this wraps to {wrapped} in `{}`", int.name()));
        let warning = match is_shift {
            true => warning.label(expr.span, "every bit is shifted out"),
            false => warning.label(expr.span, format!("the true value is {exact}")),
        };
        let wider = Int::holding(exact).map(|wider| format!("compute it in `{}`", wider.name()));
        let meant = (!is_shift)
            .then(|| "if it should wrap, use `wrapping_add`, `wrapping_sub` or `wrapping_mul`".into());
        let advice: Vec<String> = wider.into_iter().chain(meant).collect();
        self.report(if advice.is_empty() { warning } else { warning.help(advice.join("; ")) });
    }

    /// Before it is cut to its type. The operands have been noted, so this never recurses.
    fn exact_value(&self, expr: &Expr) -> Option<i64> {
        let plain = |operand: &Expr| self.plain.get(&operand.span).copied();
        match &expr.kind {
            ExprKind::Scalar(bits) => Some(expr.ty.int().value(*bits)),
            ExprKind::Data(data) => self.plain.get(&data.span).copied(),
            ExprKind::Local(id) => self.plain.get(&self.context.locals[*id].span).copied(),
            ExprKind::Cast(operand) => plain(operand),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (plain(left)?, plain(right)?);
                match op {
                    BinaryOp::Add => Some(left + right),
                    BinaryOp::Sub => Some(left - right),
                    BinaryOp::Mul => Some(left.saturating_mul(right)),
                    BinaryOp::Shl if right >= 0 => left.checked_mul(1 << right.min(32)),
                    BinaryOp::UDiv | BinaryOp::SDiv => {
                        left.checked_div(right).filter(|quotient| expr.ty.int().range().contains(quotient))
                    }
                    BinaryOp::URem | BinaryOp::SRem => left.checked_rem(right),
                    BinaryOp::UShr | BinaryOp::SShr if right >= 0 => Some(left >> right.min(32)),
                    BinaryOp::And => Some(left & right),
                    BinaryOp::Or => Some(left | right),
                    BinaryOp::Xor => Some(left ^ right),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Lets a constant or a `let` stand for the plain number that it is given.
    pub(super) fn name_plain(&mut self, name: Span, value: Span) {
        if let Some(&value) = self.plain.get(&value) {
            self.plain.insert(name, value);
        }
    }
}
