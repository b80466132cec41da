//! `debug_print`: a text with a `{}` for each value. Values that have none follow, each after a space.

use ply8_source::{Diagnostic, Span};

use super::names::Definition;
use super::{Checked, Checker, Meaning};
use crate::hir::{Expr, ExprKind, Printed};
use crate::syntax::ast;
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn debug_print(&mut self, arguments: &[ast::Expr], span: Span) -> Checked<Expr> {
        let (mut pieces, mut values) = (Vec::new(), arguments.iter().peekable());
        if let Some(&format) = values.peek()
            && let Some(text) = self.text_if_any(format)?
        {
            values.next();
            let mut rest = text.as_str();
            while let Some(brace) = rest.find(['{', '}']) {
                pieces.push(Printed::Text(rest[..brace].to_owned()));
                rest = &rest[brace..];
                let Some(mark) = ["{{", "}}", "{}", "{:x}"].into_iter().find(|&it| rest.starts_with(it))
                else {
                    let error = Diagnostic::error("this text has a brace that `debug_print` cannot read");
                    let help =
                        "write `{}` for a value, `{:x}` for one in hexadecimal, and `{{` or `}}` for a brace";
                    return self.fail(error.at(format.span).help(help));
                };
                rest = &rest[mark.len()..];
                pieces.push(match mark {
                    "{{" | "}}" => Printed::Text(mark[1..].to_owned()),
                    _ if let Some(value) = values.next() => self.printed(value, mark == "{:x}")?,
                    _ => {
                        let error = Diagnostic::error("this text has more `{}` than there are values");
                        return self.fail(error.at(format.span));
                    }
                });
            }
            pieces.push(Printed::Text(rest.to_owned()));
        }
        for value in values {
            pieces.extend((!pieces.is_empty()).then(|| Printed::Text(" ".to_owned())));
            pieces.push(self.printed(value, false)?);
        }
        Ok(Expr::running(ExprKind::Print(pieces), Type::Unit, span))
    }

    fn printed(&mut self, written: &ast::Expr, in_hex: bool) -> Checked<Printed> {
        if let Some(text) = self.text_if_any(written)? {
            return Ok(Printed::Text(text));
        }
        let value = match &written.kind {
            ast::ExprKind::Loan { target, .. } => self.expr(target, None)?,
            _ => self.expr(written, None)?,
        };
        if value.ty.element().unwrap_or(&value.ty).has_array() {
            let error = Diagnostic::error(format!("`debug_print` cannot show a `{}`", value.ty));
            return self.fail(error.at(value.span).help("print the arrays in it one at a time"));
        }
        Ok(Printed::Value { value, in_hex })
    }

    /// That of a string literal or a `str`.
    fn text_if_any(&mut self, expr: &ast::Expr) -> Checked<Option<String>> {
        let is_text = match &expr.kind {
            ast::ExprKind::String(_) => true,
            ast::ExprKind::Path(path) => {
                let is_other =
                    |name: &ast::Name| self.context.look_up(&name.text).is_some() || self.is_undeclared(name);
                !expr.as_name().is_some_and(is_other)
                    && matches!(self.resolve(self.context.module, path)?,
                        Definition::Item(id) if matches!(self.meaning(id, expr.span), Meaning::Text(_)))
            }
            _ => false,
        };
        is_text.then(|| Ok(self.text(expr)?.text.plain())).transpose()
    }
}
