//! Calls, and the loans that they make.

use ply8_ir::Linkage;
use ply8_source::{Diagnostic, Span};

use super::expr::{Hint, Leeway, is_text, latest};
use super::interface::signature;
use super::methods::Method;
use super::names::Definition;
use super::{Checked, Checker, Meaning};
use crate::evaluate::packed_in;
use crate::hir::{Expr, ExprKind, FnId, LocalId, Mode, Param, Phase};
use crate::syntax::ast::{self, ExprKind as Syntax, Name};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        path: &[Name],
        written: &[ast::Expr],
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        if let [name] = path
            && let Some(method) = Method::named(&name.text)
            && self.is_undeclared(name)
        {
            return self.integer_method(method, &Vec::from_iter(written), 0, hint, span);
        }
        if self.is_size_of(path) {
            return self.size_of(written, hint, span);
        }
        if let [name] = path
            && let Some(builtin) = Self::builtin(&name.text)
            && self.is_undeclared(name)
        {
            return builtin(self, written, span);
        }
        let id = self.callee(path, written.len(), span).inspect_err(|_| {
            written.iter().for_each(|argument| drop(self.check_alone(argument)));
        })?;
        let function = &self.program.functions[id];
        let (params, result, is_const) =
            (function.params.clone(), function.result.clone(), function.is_const);
        let arguments: Vec<_> =
            params.iter().zip(written).map(|(param, given)| self.argument(param, given)).collect();
        let arguments: Vec<_> = arguments.into_iter().collect::<Checked<_>>()?;
        self.check_overlap(&params, &arguments)?;
        self.context.summary.callees.push(id);
        self.context.summary.calls.extend((!is_const).then_some((span, id)));
        let phase = if is_const && result != Type::Never { latest(&arguments) } else { Phase::Running };
        Ok(Expr::new(ExprKind::Call(id, arguments), result, phase, span))
    }

    /// Looks for faults in an expression whose surroundings are faulty.
    pub(super) fn check_alone(&mut self, expr: &ast::Expr) -> Checked<()> {
        match &expr.kind {
            Syntax::Loan { target, .. } => self.check_alone(target),
            _ if self.leeway(expr) == Leeway::None => self.expr(expr, None).map(drop),
            _ => Ok(()),
        }
    }

    fn callee(&mut self, path: &[Name], arguments: usize, span: Span) -> Checked<FnId> {
        let (name, name_span) = (&path[path.len() - 1].text, ast::span_of(path));
        let meaning = match self.resolve(self.context.module, path)? {
            Definition::Item(id) => Some(self.meaning(id, name_span)),
            _ => None,
        };
        let id = match meaning {
            Some(Meaning::Function(id)) => id,
            Some(Meaning::Faulty) => return self.give_up(),
            _ => return self.fail(Diagnostic::error(format!("`{name}` is not a function")).at(name_span)),
        };
        let function = &self.program.functions[id];
        let (message, label) = if arguments != function.params.len() {
            let (count, plural) = (function.params.len(), if function.params.len() == 1 { "" } else { "s" });
            (
                format!("`{name}` takes {count} argument{plural}, not {arguments}"),
                format!("`{}`", signature(function)),
            )
        } else if self.context.is_const && !function.is_const {
            (format!("`{name}` cannot run when compiling"), "this is not a `const fn`".to_owned())
        } else if function.linkage == Linkage::Interrupt {
            (format!("`{name}` cannot be called"), "this is an interrupt handler".to_owned())
        } else {
            return Ok(id);
        };
        self.fail(Diagnostic::error(message).at(span).label(function.span, label))
    }

    fn argument(&mut self, param: &Param, written: &ast::Expr) -> Checked<Expr> {
        if param.ty.is_error() {
            return self.give_up();
        }
        if let Mode::Loan { mutable } = param.mode {
            return self.loan(param, mutable, written);
        }
        let argument = self.expect(written, &param.ty)?;
        if param.mode == Mode::Const && !argument.is_constant() {
            let error = Diagnostic::error("this argument must be constant").at(argument.span);
            return self.fail(
                error
                    .label(param.span, "this parameter is `const`")
                    .help("choose among calls with constant arguments, by `if` or `match`"),
            );
        }
        Ok(argument)
    }

    fn loan(&mut self, param: &Param, mutable: bool, written: &ast::Expr) -> Checked<Expr> {
        let (target, offered) = match &written.kind {
            Syntax::Loan { mutable, target } => (&**target, Some(*mutable)),
            _ => (written, None),
        };
        let place = self.expr(target, Some(&param.ty))?;
        self.require_lendable(&place, &param.ty)?;
        let is_text = is_text(&place) || matches!(place.kind, ExprKind::String(..));
        if offered.map_or(!self.is_loan(&place) && !is_text, |offered| mutable && !offered) {
            let sign = if mutable { "&mut" } else { "&" };
            let error =
                Diagnostic::error(format!("this argument must be lent with `{sign}`")).at(written.span);
            return self.fail(error.label(param.span, "this parameter is a loan"));
        }
        if packed_in(&place).1.is_some() {
            let error = Diagnostic::error("a field of a packed struct cannot be lent").at(place.span);
            return self.fail(error.help("copy it to a local, or lend the whole struct"));
        }
        if mutable {
            self.require_mutable(&place, "change")?;
            if let ExprKind::Data(data) = &place.root().kind {
                self.context.summary.lent_globals.push(data.span);
            }
        }
        Ok(place)
    }

    pub(super) fn require_lendable(&mut self, place: &Expr, wanted: &Type) -> Checked<()> {
        let fits = match wanted {
            Type::Slice(element) => place.ty.element() == Some(element),
            ty => place.ty == *ty,
        };
        if fits { Ok(()) } else { self.mismatch(place, &format!("a loan of `{wanted}`")) }
    }

    /// A local without arrays is lent by copying it in and out, which two loans of it would show.
    fn check_overlap(&mut self, params: &[Param], arguments: &[Expr]) -> Checked<()> {
        let mut lent: Vec<(LocalId, Vec<usize>, bool, Span)> = Vec::new();
        for (param, argument) in params.iter().zip(arguments) {
            let (Mode::Loan { mutable }, ExprKind::Local(local)) = (param.mode, &argument.root().kind) else {
                continue;
            };
            if argument.root().ty.has_array() {
                continue;
            }
            let fields = field_path(argument);
            let clash = lent.iter().find(|(other, other_fields, other_mutable, _)| {
                other == local
                    && (mutable || *other_mutable)
                    && fields.iter().zip(other_fields).all(|(a, b)| a == b)
            });
            if let Some(&(.., other)) = clash {
                let name = &self.context.locals[*local].name;
                let error = Diagnostic::error(format!("`{name}` is lent twice in one call, once as `&mut`"));
                return self.fail(error.at(argument.span).label(other, "also lent here").help("lend a copy"));
            }
            lent.push((*local, fields, mutable, argument.span));
        }
        Ok(())
    }
}

fn field_path(place: &Expr) -> Vec<usize> {
    let ExprKind::Field(base, number) = &place.kind else { return Vec::new() };
    let mut path = field_path(base);
    path.push(*number);
    path
}
