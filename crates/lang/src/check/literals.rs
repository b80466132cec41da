//! Numbers, text, arrays and structs as they are written.

use std::rc::Rc;

use ply8_source::{Diagnostic, Span};

use super::expr::{Hint, latest};
use super::{Checked, Checker};
use crate::hir::{Data, Expr, ExprKind};
use crate::request::ascii;
use crate::syntax::ast::{self, ExprKind as Syntax, Letter, Name};
use crate::types::{Int, Type};

/// A number with its sign, so that `-128` fits an `i8`.
pub fn written_number(expr: &ast::Expr) -> Option<(i64, Option<Int>)> {
    match &expr.kind {
        Syntax::Number(value, suffix) => Some(((*value).into(), *suffix)),
        Syntax::Negate(operand) if let Syntax::Number(value, suffix) = operand.kind => {
            Some((-i64::from(value), suffix))
        }
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn literal(&mut self, value: i64, given: Option<Int>, span: Span) -> Checked<Expr> {
        let int = given.unwrap_or(Int::U8);
        let range = int.range();
        if range.contains(&value) {
            return Ok(Expr::scalar(value, Type::Int(int), span));
        }
        let name = int.name();
        let error = Diagnostic::error(format!("{value} does not fit `{name}`"))
            .label(span, format!("`{name}` is from {} to {}", range.start(), range.end()));
        self.fail(match (given, Int::holding(value)) {
            (None, Some(wider)) => error
                .note("a literal with no type around it is a `u8`")
                .help(format!("give it a type, as in `{value}{}`", wider.name())),
            (_, Some(other)) if other.width() == int.width() => {
                error.help(format!("for the same bits, write `{value} as {name}`"))
            }
            _ => error,
        })
    }

    pub(super) fn encode(&mut self, text: &ast::Text, span: Span) -> Checked<Vec<u8>> {
        let (encoding, name) = match text.ascii {
            true => (&ascii as _, "ASCII"),
            false => (self.request.encoding, "the target's encoding"),
        };
        let encode = |letter: &Letter| match *letter {
            Letter::Raw(byte) => Ok(byte),
            Letter::Char(character) => encoding(character).ok_or(character),
        };
        text.letters.iter().map(encode).collect::<Result<_, _>>().map_err(|character| {
            let error = Diagnostic::error(format!("{name} has no {character:?}")).at(span);
            self.report(error.help("a raw byte is written as in `\\x7F`"))
        })
    }

    pub(super) fn string(&mut self, text: &ast::Text, span: Span) -> Checked<Expr> {
        let bytes = self.encode(text, span)?;
        self.table("text", Int::U8, bytes.into_iter().map(u32::from).collect(), span)
    }

    pub(super) fn table(&mut self, name: &str, element: Int, cells: Vec<u32>, span: Span) -> Checked<Expr> {
        let ty = self.array_type(Type::Int(element), cells.len(), span)?;
        Ok(Expr::data(Rc::new(Data::constant(name, ty, cells, span)), span))
    }

    pub(super) fn array(&mut self, written: &[ast::Expr], hint: Hint, span: Span) -> Checked<Expr> {
        let hint = hint.and_then(Type::element);
        let (elements, element) = match (written, hint) {
            ([], hint) => (Vec::new(), hint.cloned().unwrap_or(Type::U8)),
            _ => self.alike(&written.iter().collect::<Vec<_>>(), hint)?,
        };
        self.require_storable(&element, span)?;
        let (ty, phase) = (self.array_type(element, elements.len(), span)?, latest(&elements));
        Ok(Expr::new(ExprKind::Array(elements), ty, phase, span))
    }

    pub(super) fn repeat(
        &mut self,
        element: &ast::Expr,
        count: &ast::Expr,
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        let element = self.value(element, hint.and_then(Type::element));
        let count = self.array_length(count)?;
        let element = element?;
        self.require_storable(&element.ty, element.span)?;
        let (ty, phase) = (self.array_type(element.ty.clone(), count as usize, span)?, element.phase);
        Ok(Expr::new(ExprKind::Repeat(Box::new(element)), ty, phase, span))
    }

    pub(super) fn require_storable(&mut self, ty: &Type, span: Span) -> Checked<()> {
        match ty {
            Type::Unit | Type::Never => self.fail(Diagnostic::error("this gives no value to keep").at(span)),
            _ => Ok(()),
        }
    }

    pub(super) fn struct_literal(
        &mut self,
        path: &[Name],
        written: &[(Name, ast::Expr)],
        span: Span,
    ) -> Checked<Expr> {
        let ty = self.named_type(path)?;
        if !matches!(ty, Type::Struct(_)) {
            return self.fail(Diagnostic::error(format!("`{ty}` is not a struct")).at(ast::span_of(path)));
        }
        self.check_distinct(written.iter().map(|(name, _)| name))?;
        let mut field = |(name, value): &(Name, ast::Expr)| {
            let number = self.field_number(&ty, name)?;
            Ok((number, self.expect(value, &ty.fields()[number].ty)?))
        };
        let fields: Vec<Checked<_>> = written.iter().map(&mut field).collect();
        let fields: Vec<_> = fields.into_iter().collect::<Checked<_>>()?;
        let is_given = |name: &str| written.iter().any(|(given, _)| given.text == name);
        let missing: Vec<_> =
            ty.fields().iter().map(|field| &*field.name).filter(|name| !is_given(name)).collect();
        if !missing.is_empty() {
            let error = Diagnostic::error(format!("this `{ty}` lacks `{}`", missing.join("`, `")));
            return self.fail(error.at(span));
        }
        let phase = latest(fields.iter().map(|(_, value)| value));
        Ok(Expr::new(ExprKind::Struct(fields), ty, phase, span))
    }
}
