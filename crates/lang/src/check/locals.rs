//! `let`, `var` and `const` in a block, and the locals that the checker makes up.

use std::rc::Rc;

use ply8_source::{Diagnostic, Span};

use super::context::LocalMeaning;
use super::expr::Leeway;
use super::{Checked, Checker};
use crate::hir::{Data, Expr, ExprKind, LocalId, Mode, Phase};
use crate::syntax::ast::{self, Binding, ExprKind as Syntax, Local, Name, TypeKind};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn local(&mut self, local: &Local, span: Span) -> Checked<Expr> {
        self.sound_local(local, span).inspect_err(|_| {
            // With its type known, later uses can still be checked.
            let is_plain = |ty: &&ast::Type| matches!(ty.kind, TypeKind::Named(_));
            let ty = local.ty.as_ref().filter(is_plain).filter(|_| local.binding != Binding::Const);
            let ty = ty.and_then(|ty| self.ty(ty).ok()).unwrap_or(Type::Error);
            self.context.declare(&local.name, ty, Mode::Value, local.binding == Binding::Var, Phase::Running);
        })
    }

    fn sound_local(&mut self, local: &Local, span: Span) -> Checked<Expr> {
        match local.value.as_ref().map(|value| (value, &value.kind)) {
            Some((_, Syntax::Loan { mutable, target })) => {
                return self.local_loan(local, target, *mutable, span);
            }
            Some((value, Syntax::Index(base, _))) if self.named_strings(base)?.is_some() => {
                return self.local_loan(local, value, false, span);
            }
            _ => {}
        }
        let (name, mark) = (&local.name, self.mark());
        let value = self.first_value(local)?;
        if local.binding != Binding::Var {
            self.name_plain(name.span, value.span);
        }
        let phase = match (local.binding, value.phase) {
            (Binding::Const, Phase::Checking) => {
                let data =
                    Data { name: name.text.clone(), span: name.span, ..self.evaluate_since(mark, &value)? };
                self.context.define(name, LocalMeaning::Constant(Rc::new(data)));
                return Ok(Expr::new(ExprKind::Block(Vec::new(), None), Type::Unit, Phase::Checking, span));
            }
            (Binding::Const, Phase::Running) => {
                let error = Diagnostic::error("this is not known when compiling").at(value.span);
                return self.fail(error.help(format!("declare `{}` with `let`", name.text)));
            }
            (Binding::Var, _) => Phase::Running,
            (_, phase) => phase.max(Phase::Lowering),
        };
        let id =
            self.context.declare(name, value.ty.clone(), Mode::Value, local.binding == Binding::Var, phase);
        if local.ty.is_none()
            && local.value.as_ref().is_some_and(|value| self.leeway(value) == Leeway::Literal)
        {
            self.context.defaulted.insert(id);
        }
        Ok(Expr::running(ExprKind::Let(id, Box::new(value)), Type::Unit, span))
    }

    fn first_value(&mut self, Local { binding, name, ty, value }: &Local) -> Checked<Expr> {
        match (ty, value) {
            (Some(ty), Some(value)) => self.initial_value(ty, value),
            (None, Some(value)) => {
                let value = self.value(value, None)?;
                self.require_storable(&value.ty, value.span)?;
                Ok(value)
            }
            (Some(ty), None) if *binding == Binding::Var => {
                let ty = self.ty(ty)?;
                self.require_zero(&ty, name.span)?;
                Ok(Expr::new(ExprKind::Zero, ty, Phase::Checking, name.span))
            }
            _ => {
                let help = format!("add `= VALUE`, or write `var {}: TYPE;` to start it as zero", name.text);
                self.fail(
                    Diagnostic::error(format!("`{}` needs a value", name.text)).at(name.span).help(help),
                )
            }
        }
    }

    pub(super) fn declare_unnamed(&mut self, ty: Type, phase: Phase, span: Span) -> LocalId {
        self.context.declare(&Name { text: "_".into(), span }, ty, Mode::Value, false, phase)
    }

    /// A `let` without a name.
    pub(super) fn temporary(&mut self, value: Expr) -> (Expr, LocalId) {
        let (phase, span) = (value.phase.max(Phase::Lowering), value.span);
        let id = self.declare_unnamed(value.ty.clone(), phase, span);
        (Expr::running(ExprKind::Let(id, Box::new(value)), Type::Unit, span), id)
    }

    pub(super) fn read(&self, id: LocalId) -> Expr {
        let local = &self.context.locals[id];
        Expr::new(ExprKind::Local(id), local.ty.clone(), local.phase, local.span)
    }
}
