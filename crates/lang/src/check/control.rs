//! Blocks, conditions and loops.

use ply8_source::{Diagnostic, Span};

use super::context::OpenLoop;
use super::expr::{Hint, Leeway, latest, leeway};
use super::{Checked, Checker};
use crate::hir::{Expr, ExprKind, Loop, LoopId, Mode, Phase};
use crate::syntax::ast::{self, ExprKind as Syntax, Name};
use crate::types::{Int, Type};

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
        let (statements, tail) = self.scoped(|this| {
            let statements: Vec<_> = written.iter().map(|statement| this.value(statement, None)).collect();
            (statements, tail.map(|tail| this.value(tail, hint)).transpose())
        });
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

    fn condition(&mut self, condition: &ast::Expr) -> Checked<Expr> {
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
        let (kind, body, result) = self.scoped(|this| {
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

    /// The head of a `for`, whose variable it declares.
    fn traversal(&mut self, name: &Name, ty: Option<&ast::Type>, over: &ast::Expr) -> Checked<Loop> {
        let (over, reverse) = match &over.kind {
            Syntax::Method(base, method, arguments) if method.text == "rev" && arguments.is_empty() => {
                (&**base, true)
            }
            Syntax::Loan { mutable: false, target } => (&**target, false),
            _ => (over, false),
        };
        let ty = ty.map(|ty| self.ty(ty)).transpose()?;
        let declare = |this: &mut Self, ty: &Type| {
            this.context.declare(name, ty.clone(), Mode::Value, false, Phase::Running)
        };
        match &over.kind {
            Syntax::Range(ast::Range { start: Some(start), end: Some(end), inclusive }) => {
                let (start, end, inclusive) = self.bounds(start, end, *inclusive, ty.as_ref())?;
                Ok(Loop::Count { counter: declare(self, &start.ty), start, end, inclusive, reverse })
            }
            Syntax::Range(_) => {
                self.fail(Diagnostic::error("this range needs a start and an end").at(over.span))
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
        let is_literal = match &end.kind {
            Syntax::Method(_, name, _) => name.text == "len",
            kind => matches!(kind, Syntax::Number(_, None)),
        };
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
        let is_length = leeway(end) == Leeway::Length;
        let end = self.value(end, Some(&Type::Int(Int::U32)))?;
        let is_long = is_length && matches!(end.kind, ExprKind::Scalar(257..));
        let hint = ty.or(is_long.then_some(&Type::U16));
        let is_typed = hint.is_some() || leeway(start) == Leeway::None;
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
