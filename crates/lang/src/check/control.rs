//! Blocks, conditions and loops.

use ply8_source::{Diagnostic, Span};

use super::context::OpenLoop;
use super::expr::{Hint, latest};
use super::{Checked, Checker};
use crate::hir::{Expr, ExprKind, Loop, LoopId, Mode, Phase};
use crate::syntax::ast::{self, ExprKind as Syntax, Name};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn function_block(
        &mut self,
        body: &ast::Expr,
        result: &Type,
        written: Option<&ast::Type>,
    ) -> Checked<Expr> {
        if result.is_error() {
            return self.check_alone(body).and_then(|()| self.give_up());
        }
        let block = self.value(body, Some(result))?;
        let end = Span { start: body.span.end - 1, ..body.span };
        match (written, &block.ty) {
            (Some(written), Type::Unit) => {
                let error = match result {
                    Type::Never => {
                        Diagnostic::error("this function can come back").label(end, "it can get here")
                    }
                    _ => Diagnostic::error("this function can end without a result")
                        .label(end, "it can get here")
                        .help("add a `return`, or leave the `;` off the last expression"),
                };
                self.fail(error.label(written.span, "but it promises this"))
            }
            _ => self.coerce(block, result),
        }
    }

    pub(super) fn block(
        &mut self,
        written: &[ast::Expr],
        tail: Option<&ast::Expr>,
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        let was_muted = self.context.is_muted;
        let (statements, tail) = self.scoped(span, |this| {
            let statements: Vec<_> = written.iter().flat_map(|statement| this.statement(statement)).collect();
            (statements, tail.map(|tail| this.value(tail, hint)).transpose())
        });
        if std::mem::replace(&mut self.context.is_muted, was_muted) != was_muted {
            return self.give_up();
        }
        let tail = tail?;
        let statements: Vec<_> = match &tail {
            // The block's type is known whatever is wrong with them, so checking can go on.
            Some(tail) if tail.ty != Type::Unit => statements.into_iter().flatten().collect(),
            _ => statements.into_iter().collect::<Checked<_>>()?,
        };
        for statement in &statements {
            if let ExprKind::Compare(..) | ExprKind::Binary(..) | ExprKind::Unary(..) = statement.kind {
                self.report(Diagnostic::warning("this value is computed and dropped").at(statement.span));
            }
        }
        let diverges = statements.iter().any(|statement| statement.ty == Type::Never);
        let ty = match &tail {
            Some(tail) if tail.ty != Type::Unit => tail.ty.clone(),
            _ if diverges => Type::Never,
            _ => Type::Unit,
        };
        let phase = latest(statements.iter().chain(&tail));
        Ok(Expr::new(ExprKind::Block(statements, tail.map(Box::new)), ty, phase, span))
    }

    /// A declaration may come to several statements, or to none.
    fn statement(&mut self, written: &ast::Expr) -> Vec<Checked<Expr>> {
        match (&written.kind, self.value(written, None)) {
            (Syntax::Let(_), Ok(Expr { kind: ExprKind::Block(lets, None), .. })) => {
                lets.into_iter().map(Ok).collect()
            }
            (_, statement) => vec![statement],
        }
    }

    pub(super) fn conditional(
        &mut self,
        condition: &ast::Expr,
        then: &ast::Expr,
        otherwise: Option<&ast::Expr>,
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        let condition = self.condition(condition);
        let branches = match otherwise {
            Some(otherwise) => self.alike(&[then, otherwise], hint),
            None => self.value(then, hint).and_then(|then| match &then.ty {
                ty if *ty != Type::Unit && Some(ty) == hint => {
                    self.fail(Diagnostic::error("this `if` gives a value, so it needs an `else`").at(span))
                }
                _ => Ok((vec![self.coerce(then, &Type::Unit)?], Type::Unit)),
            }),
        };
        let (condition, (branches, ty)) = (Box::new(condition?), branches?);
        let phase = latest(branches.iter().chain([&*condition]));
        let mut branches = branches.into_iter().map(Box::new);
        let then = branches.next().expect("an `if` has a branch");
        Ok(Expr::new(ExprKind::If { condition, then, otherwise: branches.next() }, ty, phase, span))
    }

    pub(super) fn condition(&mut self, condition: &ast::Expr) -> Checked<Expr> {
        if let Syntax::Assign(None, ..) = condition.kind {
            let error = Diagnostic::error("a condition cannot be an assignment").at(condition.span);
            return self.fail(error.help("`==` compares"));
        }
        self.expect(condition, &Type::Bool)
    }

    pub(super) fn repetition(
        &mut self,
        label: Option<&Name>,
        written: &ast::Loop,
        body: &ast::Expr,
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        let id = self.context.loops.len();
        let is_block = matches!(written, ast::Loop::Once);
        let takes_value = is_block || matches!(written, ast::Loop::Forever);
        let (kind, body, result) = self.scoped(span, |this| {
            let kind = match written {
                ast::Loop::Once => Ok(Loop::Once),
                ast::Loop::Forever => Ok(Loop::Forever),
                ast::Loop::While(condition) => this.condition(condition).map(Loop::While),
                ast::Loop::For { name, ty, over } => {
                    this.traversal(name, ty.as_ref(), over).inspect_err(|_| {
                        this.context.declare(name, Type::Error, Mode::Value, false, Phase::Running);
                    })
                }
            };
            let label = label.map(|label| label.text.clone());
            this.context.loops.push(OpenLoop {
                label,
                is_block,
                takes_value,
                hint: hint.cloned(),
                result: None,
            });
            let body = if is_block { this.value(body, hint) } else { this.expect(body, &Type::Unit) };
            (kind, body, this.context.loops.pop().and_then(|open| open.result))
        });
        let (kind, body) = (kind?, body?);
        let ty = match (&kind, result) {
            (_, Some(result)) => result,
            (Loop::Once, None) => body.ty.clone(),
            (Loop::Forever | Loop::While(Expr { kind: ExprKind::Scalar(1), .. }), None) => Type::Never,
            (_, None) => Type::Unit,
        };
        let body = if is_block { self.coerce(body, &ty)? } else { body };
        Ok(Expr::running(ExprKind::Loop(id, Box::new(kind), Box::new(body)), ty, span))
    }

    fn target(&mut self, label: Option<&Name>, keyword: &str, span: Span) -> Checked<LoopId> {
        let loops = &self.context.loops;
        let found = loops.iter().rposition(|open| match label {
            Some(label) => open.label.as_ref() == Some(&label.text),
            None => !open.is_block,
        });
        let error = match (found, label) {
            (Some(id), _) => return Ok(id),
            (None, None) => Diagnostic::error(format!("`{keyword}` stands outside any loop")).at(span),
            (None, Some(label)) => {
                Diagnostic::error(format!("no loop around this has the label `{}`", label.text))
                    .at(label.span)
                    .suggest(&label.text, loops.iter().filter_map(|open| open.label.as_ref()))
            }
        };
        self.fail(error)
    }

    pub(super) fn leave(
        &mut self,
        label: Option<&Name>,
        value: Option<&ast::Expr>,
        span: Span,
    ) -> Checked<Expr> {
        let id = self.target(label, "break", span)?;
        let open = &self.context.loops[id];
        let hint = open.result.clone().or(open.hint.clone());
        let value = match value {
            Some(value) if !open.takes_value => {
                return self.fail(
                    Diagnostic::error("only `loop` and a labelled block can give a value").at(value.span),
                );
            }
            Some(value) => self.value(value, hint.as_ref())?,
            None => Expr::running(ExprKind::Block(Vec::new(), None), Type::Unit, span),
        };
        if value.ty == Type::Never {
            return Ok(value);
        }
        let ty = self.context.loops[id].result.get_or_insert_with(|| value.ty.clone()).clone();
        Ok(Expr::running(ExprKind::Break(id, Box::new(self.coerce(value, &ty)?)), Type::Never, span))
    }

    pub(super) fn resume(&mut self, label: Option<&Name>, span: Span) -> Checked<Expr> {
        let id = self.target(label, "continue", span)?;
        if self.context.loops[id].is_block {
            return self.fail(Diagnostic::error("a block cannot be continued").at(span));
        }
        Ok(Expr::running(ExprKind::Continue(id), Type::Never, span))
    }

    pub(super) fn finish(&mut self, value: Option<&ast::Expr>, span: Span) -> Checked<Expr> {
        let value = match (self.context.result.clone(), value) {
            (None, _) => {
                return self.fail(Diagnostic::error("`return` stands outside any function").at(span));
            }
            (Some(Type::Error), _) => return self.give_up(),
            (Some(Type::Unit), None) => None,
            (Some(Type::Unit), Some(value)) => match self.value(value, None)? {
                Expr {
                    ty: ty @ (Type::Int(_) | Type::Bool | Type::Enum(_) | Type::Struct(_)), span, ..
                } => {
                    let error = Diagnostic::error("this function has no result").at(span);
                    return self.fail(error.help(format!("to give it one, add `-> {ty}` before its body")));
                }
                value => Some(self.coerce(value, &Type::Unit)?),
            },
            (Some(result), Some(value)) => Some(self.expect(value, &result)?),
            (Some(result), None) => {
                return self
                    .fail(Diagnostic::error(format!("this function must return `{result}`")).at(span));
            }
        };
        Ok(Expr::running(ExprKind::Return(value.map(Box::new)), Type::Never, span))
    }
}
