//! The core of checking expressions.
//!
//! Types flow up from the leaves. A *hint* flows down, for literals to take their type from; it
//! never makes an error by itself. Where two operands must agree, the one that depends least on a
//! hint is checked first.

use std::rc::Rc;

use ply8_source::{Diagnostic, Span};

use super::context::LocalMeaning;
use super::literals::written_number;
use super::names::Definition;
use super::{Checked, Checker, Meaning, Reported, builtins};
use crate::hir::{Data, Expr, ExprKind, Phase};
use crate::syntax::ast::{self, ExprKind as Syntax, Name};
use crate::types::Type;
use crate::{advice, stack};

pub type Hint<'t> = Option<&'t Type>;

/// How much an expression's type depends on the hint.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leeway {
    None,
    Length,
    Literal,
}

impl Expr {
    pub(super) fn new(kind: ExprKind, ty: Type, phase: Phase, span: Span) -> Expr {
        Expr { kind, ty, phase, span }
    }

    pub(super) fn running(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr { kind, ty, phase: Phase::Running, span }
    }

    pub(super) fn scalar(value: i64, ty: Type, span: Span) -> Expr {
        Expr::new(ExprKind::Scalar(ty.int().bits(value)), ty, Phase::Checking, span)
    }

    /// What gives a block its value.
    fn tail(&self) -> &Expr {
        if let ExprKind::Block(_, Some(tail)) = &self.kind { tail.tail() } else { self }
    }

    pub(super) fn data(data: Rc<Data>, span: Span) -> Expr {
        let phase = if data.is_constant() { Phase::Checking } else { Phase::Running };
        Expr::new(ExprKind::Data(data.clone()), data.ty.clone(), phase, span)
    }
}

pub fn latest<'e>(parts: impl IntoIterator<Item = &'e Expr>) -> Phase {
    parts.into_iter().map(|part| part.phase).max().unwrap_or(Phase::Checking)
}

impl Checker<'_> {
    pub(super) fn leeway(&mut self, expr: &ast::Expr) -> Leeway {
        stack::ensure(|| match &expr.kind {
            Syntax::Number(_, None) | Syntax::Break(..) | Syntax::Continue(_) | Syntax::Return(_) => {
                Leeway::Literal
            }
            _ if self.is_length(expr) => Leeway::Length,
            Syntax::Method(base, _, arguments) => self.least_leeway(arguments.iter().chain([&**base])),
            Syntax::Negate(operand) | Syntax::Not(operand) | Syntax::Repeat(operand, _) => {
                self.leeway(operand)
            }
            Syntax::Binary(operator, left, _) if operator.is_shift() => self.leeway(left),
            Syntax::Binary(operator, left, right) if operator.is_arithmetic() => match self.leeway(right) {
                Leeway::None => Leeway::None,
                right => right.min(self.leeway(left)),
            },
            Syntax::Block { tail, .. } => self.least_leeway(tail.as_deref()),
            Syntax::If { then, otherwise: Some(otherwise), .. } => self.least_leeway([&**then, otherwise]),
            Syntax::Match(_, arms) if !arms.is_empty() => self.least_leeway(arms.iter().map(|arm| &arm.body)),
            Syntax::Array(elements) => self.least_leeway(elements),
            _ => Leeway::None,
        })
    }

    fn least_leeway<'e>(&mut self, all: impl IntoIterator<Item = &'e ast::Expr>) -> Leeway {
        all.into_iter().map(|expr| self.leeway(expr)).fold(Leeway::Literal, Leeway::min)
    }

    /// Whether it is a `.len()` or a `size_of`, which take the type around them.
    pub(super) fn is_length(&mut self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            Syntax::Method(_, name, _) => name.text == "len",
            Syntax::Call(path, _) => self.is_size_of(path),
            _ => false,
        }
    }

    /// Checks any expression, a slice included.
    pub(super) fn expr(&mut self, expr: &ast::Expr, hint: Hint) -> Checked<Expr> {
        let checked = self.deeper(expr.span, 1, |this| this.dispatch(expr, hint));
        match checked {
            Ok(expr) if !expr.ty.is_error() => {
                self.context.summary.holds_arrays |=
                    expr.ty.has_array() && !expr.is_place() && !expr.is_constant();
                self.note_plain(&expr);
                self.note_receiver(&expr);
                if let ExprKind::Assign { .. } | ExprKind::Loop(..) = expr.kind {
                    self.extend_loans_over(expr.span);
                }
                Ok(expr)
            }
            _ => self.give_up(),
        }
    }

    fn dispatch(&mut self, expr: &ast::Expr, hint: Hint) -> Checked<Expr> {
        let span = expr.span;
        if let Some((value, suffix)) = written_number(expr) {
            return self.literal(value, suffix.or(hint.and_then(Type::as_int)), span);
        }
        match &expr.kind {
            Syntax::Number(..) => unreachable!("numbers are dealt with above"),
            Syntax::Bool(value) => Ok(Expr::scalar((*value).into(), Type::Bool, span)),
            Syntax::Char(text) => Ok(Expr::scalar(self.encode(text, span)?[0].into(), Type::U8, span)),
            Syntax::String(text) => self.string(text, span),
            Syntax::Path(path) => self.path(path, span),
            Syntax::Array(elements) => self.array(elements, hint, span),
            Syntax::Repeat(element, count) => self.repeat(element, count, hint, span),
            Syntax::Struct(path, fields) => self.struct_literal(path, fields, span),
            Syntax::Field(base, name) => self.field(base, name, span),
            Syntax::Index(base, index) => self.index(base, index, hint, span),
            Syntax::Call(path, arguments) => self.call(path, arguments, hint, span),
            Syntax::Method(base, name, arguments) => self.method(base, name, arguments, hint, span),
            Syntax::Negate(operand) => self.negate(operand, hint, span),
            Syntax::Not(operand) => self.not(operand, hint, span),
            Syntax::Dereference(operand) => self.dereference(operand, span),
            Syntax::Loan { .. } => self.fail(
                Diagnostic::error(
                    "a loan can only be the argument for a `&` parameter, or the value of a `let`",
                )
                .at(span)
                .note("a loan is never stored, so keep an index instead"),
            ),
            Syntax::Cast(operand, ty) => self.cast(operand, ty, span),
            Syntax::Binary(operator, left, right) => self.binary(*operator, left, right, hint, span),
            Syntax::Range(_) => {
                self.fail(Diagnostic::error("a range stands only in a `for`, an index or a pattern").at(span))
            }
            Syntax::Assign(operator, target, value) => self.assign(*operator, target, value, span),
            Syntax::Let(local) => self.local(local, span),
            Syntax::Block { statements, tail } => self.block(statements, tail.as_deref(), hint, span),
            Syntax::If { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise.as_deref(), hint, span)
            }
            Syntax::Match(subject, arms) => self.selection(subject, arms, hint, span),
            Syntax::Loop { label, kind, body } => self.repetition(label.as_ref(), kind, body, hint, span),
            Syntax::Break(label, value) => self.leave(label.as_ref(), value.as_deref(), span),
            Syntax::Continue(label) => self.resume(label.as_ref(), span),
            Syntax::Return(value) => self.finish(value.as_deref(), span),
            Syntax::Faulty(parts) => {
                self.context.is_muted = true;
                parts.iter().for_each(|part| drop(self.expr(part, None)));
                self.give_up()
            }
        }
    }

    /// Checks an expression that is computed and copied, which a slice cannot be.
    pub(super) fn value(&mut self, expr: &ast::Expr, hint: Hint) -> Checked<Expr> {
        let expr = self.expr(expr, hint)?;
        if let Type::Slice(_) = expr.ty {
            let error = Diagnostic::error("a slice cannot be copied").at(expr.span);
            return self.fail(error.help("index it, loop over it or lend it"));
        }
        Ok(expr)
    }

    pub(super) fn expect(&mut self, expr: &ast::Expr, ty: &Type) -> Checked<Expr> {
        let expr = self.value(expr, Some(ty))?;
        self.coerce(expr, ty)
    }

    /// What never comes back takes any type, in a block of its own.
    pub(super) fn coerce(&mut self, expr: Expr, ty: &Type) -> Checked<Expr> {
        let span = expr.span;
        match &expr.ty {
            _ if ty.is_error() => self.give_up(),
            found if found == ty => Ok(expr),
            Type::Never => Ok(Expr::running(ExprKind::Block(vec![expr], None), ty.clone(), span)),
            found => {
                let wanted = if *ty == Type::Unit { "no value".to_owned() } else { format!("`{ty}`") };
                let error = mismatch(&expr, &wanted);
                self.fail(match (found, ty) {
                    _ if let Some((at, advice)) = self.type_advice(&expr, ty) => error.label(at, advice),
                    _ if is_text(&expr) && ty.element() == Some(&Type::U8) => {
                        error.help("strings of different lengths go in a global `const NAME: [str; _]`")
                    }
                    (Type::Int(_), Type::Bool) => error.help("compare it, as in `x != 0`"),
                    (_, Type::Unit) => error.help("end it with `;` to drop the value"),
                    (_, Type::Int(_)) if found.repr().is_some() => {
                        error.help(format!("convert it with `as {ty}`"))
                    }
                    (Type::Int(_), _) if ty.repr().is_some() => {
                        error.help(format!("convert it with `as {ty}`"))
                    }
                    _ => error,
                })
            }
        }
    }

    /// Where a `u8` meets another integer, the likeliest cause is `var sum = 0;`.
    pub(super) fn type_advice(&self, byte: &Expr, other: &Type) -> Option<(Span, String)> {
        let ExprKind::Local(id) = byte.tail().kind else { return None };
        let local = &self.context.locals[id];
        let applies = self.context.defaulted.contains(&id) && local.ty == Type::U8 && *other != Type::U8;
        let advice = format!("a literal alone is a `u8`; did you mean `{}: {other}`?", local.name);
        (applies && other.as_int().is_some()).then_some((local.span, advice))
    }

    pub(super) fn mismatch<T>(&mut self, found: &Expr, wanted: &str) -> Checked<T> {
        self.fail(mismatch(found, wanted))
    }

    pub(super) fn integer(&mut self, expr: &ast::Expr, hint: Hint) -> Checked<Expr> {
        let expr = self.value(expr, hint)?;
        if expr.ty.as_int().is_some() { Ok(expr) } else { self.mismatch(&expr, "an integer") }
    }

    /// Checks expressions that must have one type, and gives that.
    pub(super) fn alike(&mut self, all: &[&ast::Expr], hint: Hint) -> Checked<(Vec<Expr>, Type)> {
        self.alike_by(all, hint, |this, number, hint| this.value(all[number], hint))
    }

    /// `check` is given the number of one of the expressions.
    pub(super) fn alike_by(
        &mut self,
        all: &[&ast::Expr],
        hint: Hint,
        mut check: impl FnMut(&mut Self, usize, Hint) -> Checked<Expr>,
    ) -> Checked<(Vec<Expr>, Type)> {
        let mut order: Vec<usize> = (0..all.len()).collect();
        order.sort_by_cached_key(|&number| self.leeway(all[number]));
        let mut common: Option<Type> = None;
        let mut checked: Vec<Checked<Expr>> = all.iter().map(|_| Err(Reported)).collect();
        let mut faulty = false;
        for number in order {
            // After a fault the type is unknown, and a literal would only fail for want of it.
            if faulty
                && common.is_none()
                && matches!(all[number].kind, Syntax::Number(..) | Syntax::Negate(_))
            {
                continue;
            }
            checked[number] = check(self, number, common.as_ref().or(hint));
            match &checked[number] {
                Ok(expr) if expr.ty != Type::Never => _ = common.get_or_insert_with(|| expr.ty.clone()),
                Ok(_) => {}
                Err(_) => faulty = true,
            }
        }
        // Of two types, blame the one that the surroundings do not want.
        let wanted = hint.filter(|hint| checked.iter().flatten().any(|expr| expr.ty == **hint));
        let ty = wanted.cloned().or(common).unwrap_or(Type::Never);
        let coerced: Vec<_> = checked.into_iter().map(|expr| self.coerce(expr?, &ty)).collect();
        Ok((coerced.into_iter().collect::<Checked<_>>()?, ty))
    }

    fn path(&mut self, path: &[Name], span: Span) -> Checked<Expr> {
        if let [name] = path {
            if let Some((meaning, declared)) = self.context.look_up(&name.text) {
                self.notes.index.uses.push((name.span, declared));
                return Ok(match meaning {
                    LocalMeaning::Constant(data) => Expr::data(data, span),
                    LocalMeaning::Variable(id) => Expr { span, ..self.read(id) },
                    LocalMeaning::Loan(loan) => self.use_loan(loan, span),
                });
            }
            if let Some(square) = builtins::square(&name.text)
                && self.is_undeclared(name)
            {
                return Ok(Expr::scalar(square.into(), Type::U8, span));
            }
        }
        let meaning = match self.resolve(self.context.module, path)? {
            Definition::Variant(ty, value) => return Ok(Expr::scalar(value, ty, span)),
            Definition::Item(id) => self.meaning(id, span),
            Definition::Module(_) | Definition::Faulty => Meaning::Faulty,
        };
        let name = &path[path.len() - 1].text;
        let error = match meaning {
            Meaning::Data(data) if data.is_constant() || !self.context.is_const => {
                return Ok(Expr::data(data, span));
            }
            Meaning::Data(data) => Diagnostic::error(format!("`{name}` is not known when compiling"))
                .at(span)
                .label(data.span, "this can change")
                .note("a constant or a `const fn` cannot use variables or devices"),
            Meaning::Text(text) => return self.string(&text.text, span),
            Meaning::Function(_) => Diagnostic::error(format!("`{name}` is a function, not a value"))
                .at(span)
                .help(format!("call it: `{name}(...)`"))
                .note(advice::FUNCTION_VALUES),
            Meaning::Strings(_) => Diagnostic::error(format!("`{name}` is a table of strings, not a value"))
                .at(span)
                .help("index it, loop over it, or ask for its `.len()`"),
            Meaning::Type(_) => Diagnostic::error(format!("`{name}` is a type, not a value")).at(span),
            Meaning::Faulty => return self.give_up(),
        };
        self.fail(error)
    }
}

/// Whether it is a string as written, and no constant with a name.
pub fn is_text(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Data(data) if data.span == expr.span)
}

pub fn mismatch(found: &Expr, wanted: &str) -> Diagnostic {
    let last = found.tail();
    let found = if found.ty == Type::Unit { "no value".to_owned() } else { format!("`{}`", found.ty) };
    Diagnostic::error("mismatched types").label(last.span, format!("expected {wanted}, found {found}"))
}
