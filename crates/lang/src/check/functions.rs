//! Signatures and bodies of functions, and the program's entry.

use std::rc::Rc;

use ply8_ir::{Inline, Linkage};
use ply8_source::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::attributes::Attributes;
use super::context::Context;
use super::names::{Definition, Found};
use super::{Checked, Checker, ItemId, Meaning};
use crate::hir::{Body, FnId, Function, Mode, Param, Phase};
use crate::limits;
use crate::modules::{ModuleId, ROOT};
use crate::request::Entry;
use crate::syntax::ast::{self, Binding, Qualifier, TypeKind};
use crate::types::Type;

#[derive(Clone, Copy)]
pub enum Progress<'a> {
    Waiting(ModuleId, &'a ast::Function),
    Checking,
    Done,
}

impl<'a> Checker<'a> {
    pub(super) fn function(&mut self, id: ItemId, written: &'a ast::Function) -> Checked<FnId> {
        let item = self.items[id].syntax;
        let allowed: &[&str] = match written.qualifier {
            None => &["inline", "max_depth", "interrupt", "test"],
            Some(Qualifier::Extern) => &["stack"],
            Some(_) => &["inline", "max_depth"],
        };
        let attributes = self.attributes(&item.attributes, allowed);
        let is_const = written.qualifier == Some(Qualifier::Const);
        let linkage = self.linkage(written, attributes);
        let _reported = self.check_distinct(written.params.iter().map(|param| &param.name));
        let function = Function {
            name: match linkage {
                Linkage::Internal => self.full_name(id),
                Linkage::Extern { .. } => item.name.text.clone(),
                Linkage::Export | Linkage::Interrupt => self.symbol(&item.name),
            },
            span: item.name.span,
            params: written.params.iter().map(|param| self.param(param, is_const, linkage)).collect(),
            result: match &written.result {
                None => Type::Unit,
                Some(ast::Type { kind: TypeKind::Never, .. }) => Type::Never,
                Some(ty) => self.passed_type(ty, is_const).unwrap_or(Type::Error),
            },
            is_const,
            linkage,
            inline: self.inlining(attributes),
            max_depth: self.setting(attributes, "max_depth", 1..=u16::MAX.into()),
            body: None,
        };
        match (&written.body, written.qualifier) {
            (Some(body), Some(Qualifier::Extern)) => {
                let error = Diagnostic::error("an extern function has its body in assembly").at(body.span);
                self.report(error.help("a function that assembly calls is declared with `export fn`"));
            }
            (Some(_), _) | (None, Some(Qualifier::Extern)) => {}
            (None, _) => {
                drop(self.left_undefined::<()>(id, "add a body, or `extern` if it is written in assembly"))
            }
        }
        let is_test = self.flag(attributes, "test").is_some();
        if (is_test || linkage == Linkage::Interrupt)
            && (!function.params.is_empty() || function.result != Type::Unit)
        {
            let what = if is_test { "a test" } else { "an interrupt handler" };
            self.report(
                Diagnostic::error(format!("{what} has no parameters and no result")).at(function.span),
            );
        }
        if is_test && linkage == Linkage::Interrupt {
            self.report(Diagnostic::error("an interrupt handler cannot be a test").at(function.span));
        }
        self.items[id].used |= is_test || matches!(linkage, Linkage::Export | Linkage::Interrupt);
        self.bodies.push(Progress::Waiting(self.items[id].module, written));
        let function = self.program.functions.push(function);
        self.program.tests.extend(is_test.then_some(function));
        Ok(function)
    }

    fn linkage(&mut self, written: &ast::Function, attributes: Attributes) -> Linkage {
        match written.qualifier {
            Some(Qualifier::Export) => Linkage::Export,
            Some(Qualifier::Extern) => Linkage::Extern {
                stack: self.setting(attributes, "stack", 0..=u16::MAX.into()).unwrap_or(0) as u16,
            },
            _ if self.flag(attributes, "interrupt").is_some() => Linkage::Interrupt,
            _ => Linkage::Internal,
        }
    }

    fn inlining(&mut self, attributes: Attributes) -> Inline {
        let Some(attribute) = attributes.get("inline") else { return Inline::Auto };
        let Some(argument) = &attribute.argument else { return Inline::Always };
        match argument.as_name().map(|name| name.text.as_str()) {
            Some("always") => Inline::Always,
            Some("never") => Inline::Never,
            _ => {
                self.report(Diagnostic::error("write `#[inline]` or `#[inline(never)]`").at(argument.span));
                Inline::Auto
            }
        }
    }

    fn param(&mut self, written: &ast::Param, is_const: bool, linkage: Linkage) -> Param {
        let span = written.name.span;
        let (mode, ty) = match (&written.ty.kind, written.binding) {
            (TypeKind::Loan { mutable, target }, Binding::Let) => {
                (Mode::Loan { mutable: *mutable }, self.lent_type(target))
            }
            (TypeKind::Loan { .. }, _) => {
                (Mode::Value, self.fail(Diagnostic::error("a loan cannot be `var` or `const`").at(span)))
            }
            (_, Binding::Const) => {
                let ty = self.ty(&written.ty).and_then(|ty| match ty.repr() {
                    Some(_) => Ok(ty),
                    None => self.fail(
                        Diagnostic::error("a const parameter must be an integer, a `bool` or an enum")
                            .at(written.ty.span)
                            .help(
                                "a parameter of type `&T` also specialises the function, for each table lent",
                            ),
                    ),
                });
                (Mode::Const, ty)
            }
            _ => (Mode::Value, self.passed_type(&written.ty, is_const)),
        };
        if mode != Mode::Value && linkage != Linkage::Internal {
            let error = Diagnostic::error("only plain values pass between Ply and assembly").at(span);
            self.report(error.help("pin the data with `#[align(1)]`, and use its symbol or `address_of`"));
        }
        Param { name: written.name.text.clone(), span, mode, ty: ty.unwrap_or(Type::Error) }
    }

    /// What follows the `&` or `&mut` of a loan's type.
    pub(super) fn lent_type(&mut self, written: &ast::Type) -> Checked<Type> {
        match &written.kind {
            TypeKind::Slice(element) => self.ty(element).map(|element| Type::Slice(Rc::new(element))),
            _ => self.ty(written),
        }
    }

    fn passed_type(&mut self, written: &ast::Type, is_const: bool) -> Checked<Type> {
        let ty = self.ty(written)?;
        if is_const || ty.is_small() {
            return Ok(ty);
        }
        let error = Diagnostic::error(format!("`{ty}` is too large to pass by value"))
            .at(written.span)
            .note(format!("a value has no arrays, and at most {} bytes", limits::SMALL_STRUCT_BYTES));
        self.fail(error.help(format!("lend it, as `&{ty}` or `&mut {ty}`")))
    }

    pub(super) fn check_body(&mut self, id: FnId) {
        let Progress::Waiting(module, written) = self.bodies[id] else { return };
        self.bodies[id] = Progress::Checking;
        if let Some(body) = &written.body {
            let function = &self.program.functions[id];
            let (params, result) = (function.params.clone(), function.result.clone());
            let mut context = Context::new(module);
            (context.result, context.is_const) = (Some(result.clone()), function.is_const);
            let is_main = function.name == "main";
            let faults = self.faults;
            let body = self.within(context, |this| {
                let expr = this.scoped(body.span, |this| {
                    for (Param { mode, ty, .. }, written) in params.into_iter().zip(&written.params) {
                        this.faults += usize::from(ty.is_error());
                        let mutable = written.binding == Binding::Var || mode == Mode::Loan { mutable: true };
                        let phase = if mode == Mode::Const { Phase::Lowering } else { Phase::Running };
                        this.context.declare(&written.name, ty, mode, mutable, phase);
                        // Where the signature is imposed, an unused parameter is no mistake.
                        if is_main || this.modules[module].interface.is_some() {
                            this.context.look_up(&written.name.text);
                        }
                    }
                    this.function_block(body, &result, written.result.as_ref())
                });
                let context = &mut this.context;
                let (locals, summary) =
                    (std::mem::take(&mut context.locals), std::mem::take(&mut context.summary));
                Some(Body { locals, expr: expr.ok()?, summary })
            });
            self.program.functions[id].body = body.filter(|_| self.faults == faults);
        }
        self.bodies[id] = Progress::Done;
    }

    /// Checks all that evaluating calls to these functions may run.
    pub(super) fn check_bodies_from(&mut self, mut pending: Vec<FnId>, span: Span) -> Checked<()> {
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            let function = &self.program.functions[id];
            if !function.is_const || !seen.insert(id) {
                continue;
            }
            if let Progress::Checking = self.bodies[id] {
                let error = Diagnostic::error(format!("`{}` depends on itself", function.name));
                return self.fail(
                    error.label(span, "this calls it").label(function.span, "but it needs that value"),
                );
            }
            self.deeper(span, 10, |this| {
                this.check_body(id);
                Ok(())
            })?;
            pending.extend(self.program.functions[id].body.iter().flat_map(|body| &body.summary.callees));
        }
        Ok(())
    }

    pub(super) fn find_entry(&mut self) {
        let functions = &self.program.functions;
        self.program.tests.sort_by_key(|&id| functions[id].span);
        let main = match self.find(ROOT, "main", true) {
            Found::Visible(Definition::Item(id)) => {
                self.items[id].used = true;
                Some(self.meaning(id, Span::NONE))
            }
            Found::Visible(Definition::Faulty) => Some(Meaning::Faulty),
            _ => self.modules[ROOT].syntax.incomplete.then_some(Meaning::Faulty),
        };
        match (main, self.request.entry) {
            (Some(Meaning::Function(id)), _) => self.check_main(id),
            (Some(Meaning::Faulty), _) | (_, Entry::None | Entry::Tests(_)) => {}
            (_, Entry::Main) => {
                let error = Diagnostic::error(format!("`{}` has no function `main`", self.request.root.name));
                self.report(error.help("add `fn main(input: u8) -> u16 { ... }`"));
            }
        }
    }

    fn check_main(&mut self, id: FnId) {
        let main = &self.program.functions[id];
        let input =
            |param: &Param| param.mode == Mode::Value && (param.ty == Type::U8 || param.ty.is_error());
        let params_fit = main.params.len() <= 1 && main.params.iter().all(input);
        let result_fits =
            main.result == Type::U16 || matches!(main.result, Type::Unit | Type::Never | Type::Error);
        if params_fit && result_fits && matches!(main.linkage, Linkage::Internal | Linkage::Export) {
            self.program.main = Some(id);
        } else {
            let error = Diagnostic::error("`main` has the wrong signature").at(main.span);
            self.report(error.help("write `fn main(input: u8) -> u16`, `fn main()` or `fn main() -> !`"));
        }
    }
}
