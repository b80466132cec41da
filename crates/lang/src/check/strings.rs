//! Tables of strings of different lengths. The bytes lie in one table, and a second says where each string starts.

use std::rc::Rc;

use ply8_source::{Diagnostic, Span};

use super::data::is_str;
use super::names::Definition;
use super::{Checked, Checker, ItemId, Meaning, builtins};
use crate::hir::{Data, Expr, ExprKind, Strings};
use crate::syntax::ast::{self, ExprKind as Syntax, TypeKind};
use crate::types::{Int, Type};

/// `[str; N]`, or as Rust would have it, `[&str; N]` or `[&[u8]; N]`.
fn is_string_table(ty: &ast::Type) -> bool {
    let is_byte =
        |ty: &ast::Type| matches!(&ty.kind, TypeKind::Named(path) if path.len() == 1 && path[0].text == "u8");
    let TypeKind::Array(element, _) = &ty.kind else { return false };
    match &element.kind {
        TypeKind::Loan { mutable: false, target } => {
            is_str(target) || matches!(&target.kind, TypeKind::Slice(byte) if is_byte(byte))
        }
        _ => is_str(element),
    }
}

impl Checker<'_> {
    /// A program may have a type of its own that is called `str`.
    pub(super) fn declares_strings(&mut self, ty: &ast::Type) -> bool {
        is_string_table(ty) && self.is_undeclared(&ast::Name { text: "str".into(), span: ty.span })
    }

    pub(super) fn string_table(
        &mut self,
        id: ItemId,
        ty: &ast::Type,
        value: &ast::Expr,
    ) -> Checked<Rc<Strings>> {
        let Syntax::Array(elements) = &value.kind else {
            return self.fail(
                Diagnostic::error("expected a list of strings, as in `[\"pawn\", \"rook\"]`").at(value.span),
            );
        };
        let (mut bytes, mut starts, mut longest) = (Vec::new(), vec![0], 0);
        for element in elements {
            let text = self.text(element)?;
            let encoded = self.encode(&text.text, element.span)?;
            longest = longest.max(encoded.len() as u32);
            bytes.extend(encoded.into_iter().map(u32::from));
            starts.push(bytes.len() as u32);
        }
        let (name, span) = (self.full_name(id), self.items[id].syntax.name.span);
        let start = if bytes.len() <= 255 { Int::U8 } else { Int::U16 };
        let bytes_type = self.array_type(Type::U8, bytes.len(), value.span)?;
        let starts_type = self.array_type(Type::Int(start), starts.len(), value.span)?;
        let strings = Strings {
            starts: Rc::new(Data::constant(format!("{name}.starts"), starts_type, starts, value.span)),
            bytes: Rc::new(Data::constant(name, bytes_type, bytes, span)),
            longest,
        };
        if !self.has_length(ty, strings.count())? {
            let error = Diagnostic::error("mismatched types");
            return self
                .fail(error.label(value.span, format!("this has {} strings", strings.count())).at(ty.span));
        }
        Ok(Rc::new(strings))
    }

    pub(super) fn has_length(&mut self, ty: &ast::Type, count: u32) -> Checked<bool> {
        let TypeKind::Array(_, Some(len)) = &ty.kind else { return Ok(true) };
        Ok(self.array_length(len)? == count)
    }

    /// The table that an expression names, if it names one.
    pub(super) fn named_strings(&mut self, expr: &ast::Expr) -> Checked<Option<Rc<Strings>>> {
        let Syntax::Path(path) = &expr.kind else { return Ok(None) };
        if let [name] = &path[..]
            && (self.context.look_up(&name.text).is_some()
                || builtins::square(&name.text).is_some() && self.is_undeclared(name))
        {
            return Ok(None);
        }
        let Definition::Item(id) = self.resolve(self.context.module, path)? else { return Ok(None) };
        Ok(if let Meaning::Strings(strings) = self.meaning(id, expr.span) { Some(strings) } else { None })
    }
}

pub fn one_string(strings: Rc<Strings>, index: Expr, span: Span) -> Expr {
    let phase = index.phase;
    Expr::new(ExprKind::String(strings, Box::new(index)), Type::Slice(Rc::new(Type::U8)), phase, span)
}
