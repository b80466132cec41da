//! Constants, parameters, variables and devices.

use std::collections::BTreeSet;
use std::rc::Rc;

use ply8_ir::{Space, Storage};
use ply8_source::{Diagnostic, FileId, Span};

use super::attributes::Attributes;
use super::names::Definition;
use super::{Checked, Checker, ItemId, Meaning};
use crate::hir::{Data, Expr};
use crate::request::Define;
use crate::syntax::ast::{self, DataKeyword, ExprKind, ItemKind, Name, TypeKind};
use crate::syntax::parse_expression;
use crate::types::Type;

/// The value of a `str`.
pub struct Text {
    pub text: ast::Text,
    /// The file that paths are relative to; `None` for the working folder.
    pub home: Option<FileId>,
}

const LAST_ADDRESS: u32 = u16::MAX as u32;

impl<'a> Checker<'a> {
    pub(super) fn data(&mut self, id: ItemId, written: &ast::Data) -> Checked<Meaning> {
        let item = self.items[id].syntax;
        let has_strings = written.keyword == DataKeyword::Const && self.declares_strings(&written.ty);
        let allowed: &[&str] = match written.keyword {
            _ if has_strings || is_str(&written.ty) => &[],
            DataKeyword::Const => &["at", "align"],
            DataKeyword::Param => &[],
            DataKeyword::Var => &["at", "align", "persistent", "shared"],
            DataKeyword::Device => &["at", "port"],
        };
        let attributes = self.attributes(&item.attributes, allowed);
        let span = item.name.span;
        if written.value.is_none() && self.is_declaration(id) {
            return self.give_up();
        }
        let mut data = match (written.keyword, &written.value) {
            (DataKeyword::Const | DataKeyword::Param, None) => {
                return self.left_undefined(id, "add `= VALUE`");
            }
            (_, Some(value)) if has_strings => {
                return self.string_table(id, &written.ty, value).map(Meaning::Strings);
            }
            (DataKeyword::Const | DataKeyword::Param, Some(value)) => {
                let define = self.request.defines.iter().rfind(|define| self.sets(define, id));
                if is_str(&written.ty) {
                    let default = self.text(value);
                    let given = define
                        .map(|define| Rc::new(Text { text: ast::Text::new(&define.value), home: None }));
                    return given.map_or(default, Ok).map(Meaning::Text);
                }
                match define {
                    Some(define) => self.defined_value(written, value, define)?,
                    None => self.evaluate(|this| this.initial_value(&written.ty, value))?,
                }
            }
            (DataKeyword::Var, _) => self.variable(written, attributes, span)?,
            (DataKeyword::Device, _) => self.device(written, attributes, span)?,
        };
        if let (DataKeyword::Const, Some(value)) = (written.keyword, &written.value) {
            self.name_plain(span, value.span);
        }
        (data.name, data.span) = (self.full_name(id), span);
        data.at = data.at.or_else(|| Some(self.setting(attributes, "at", 0..=LAST_ADDRESS)? as u16));
        data.align = self.setting(attributes, "align", 1..=0x8000);
        self.check_placement(&data)?;
        let is_symbol = data.is_pinned() && !matches!(data.storage, Storage::Device(_));
        if is_symbol {
            data.name = self.symbol(&item.name);
        }
        let data = Rc::new(data);
        self.program.data.push(data.clone());
        self.program.pinned.extend(is_symbol.then(|| data.clone()));
        self.items[id].used |= data.is_pinned();
        Ok(Meaning::Data(data))
    }

    /// Claims a name that assembly sees.
    pub(super) fn symbol(&mut self, name: &'a Name) -> String {
        if let Some(other) = self.symbols.insert(&name.text, name.span) {
            let error = Diagnostic::error(format!("two symbols are called `{}`", name.text));
            let error = error.at(name.span).label(other, "the other one");
            self.report(error.note("assembly sees pinned data and exported functions without their module"));
        }
        name.text.clone()
    }

    fn variable(&mut self, written: &ast::Data, attributes: Attributes, span: Span) -> Checked<Data> {
        let storage = match (self.flag(attributes, "persistent"), self.flag(attributes, "shared")) {
            (None, None) => Storage::Ram,
            (Some(_), None) => Storage::Persistent,
            (None, Some(_)) => Storage::Shared,
            (Some(_), Some(at)) => {
                return self
                    .fail(Diagnostic::error("a variable cannot be both persistent and shared").at(at));
            }
        };
        let data = match &written.value {
            Some(value) if storage == Storage::Persistent => {
                let error = Diagnostic::error("a persistent variable cannot have an initial value");
                return self.fail(error.at(value.span).note("start-up leaves it alone"));
            }
            Some(value) => self.evaluate(|this| this.initial_value(&written.ty, value))?,
            None => {
                let ty = self.ty(&written.ty)?;
                if storage != Storage::Persistent {
                    self.require_zero(&ty, span)?;
                }
                Data::constant("", ty, Vec::new(), span)
            }
        };
        Ok(Data { storage, ..data })
    }

    pub(super) fn require_zero(&mut self, ty: &Type, span: Span) -> Checked<()> {
        if ty.has_zero() {
            return Ok(());
        }
        let error = Diagnostic::error("this variable needs an initial value").at(span);
        self.fail(error.note(format!("it would start as zero, which is not a value of `{ty}`")))
    }

    fn device(&mut self, written: &ast::Data, attributes: Attributes, span: Span) -> Checked<Data> {
        let ty = self.ty(&written.ty)?;
        if let Some(value) = &written.value {
            return self.fail(Diagnostic::error("a device cannot have an initial value").at(value.span));
        }
        let (space, name) = match (attributes.get("at"), attributes.get("port")) {
            (Some(_), None) => (Space::Memory, "at"),
            (None, Some(_)) => (Space::Port, "port"),
            _ => {
                return self
                    .fail(Diagnostic::error("a device needs either `#[at(A)]` or `#[port(P)]`").at(span));
            }
        };
        let at = self.setting(attributes, name, 0..=LAST_ADDRESS).map(|at| at as u16);
        Ok(Data { storage: Storage::Device(space), at, ..Data::constant("", ty, Vec::new(), span) })
    }

    fn check_placement(&mut self, data: &Data) -> Checked<()> {
        let (start, align) = (u32::from(data.at.unwrap_or(0)), data.align.unwrap_or(1));
        let problem = if !align.is_power_of_two() {
            format!("its alignment, {align}, is not a power of two")
        } else if start % align != 0 {
            format!("its address, {start:#x}, is not a multiple of its alignment")
        } else if data.is_pinned() && start + data.ty.size().bytes > LAST_ADDRESS + 1 {
            format!("its {} bytes from {start:#x} would pass the last address, 0xffff", data.ty.size().bytes)
        } else {
            return Ok(());
        };
        self.fail(Diagnostic::error(format!("`{}` cannot be placed", data.name)).label(data.span, problem))
    }

    /// Checks a value against a written type, whose length may be `_`.
    pub(super) fn initial_value(&mut self, ty: &ast::Type, value: &ast::Expr) -> Checked<Expr> {
        let TypeKind::Array(element, None) = &ty.kind else {
            let ty = self.ty(ty)?;
            return self.expect(value, &ty);
        };
        let element = Rc::new(self.ty(element)?);
        let value = self.value(value, Some(&Type::Slice(element.clone())))?;
        match &value.ty {
            Type::Array(found, _) if *found == element => Ok(value),
            _ => self.mismatch(&value, &format!("an array of `{element}`")),
        }
    }

    pub(super) fn sets(&self, define: &Define, id: ItemId) -> bool {
        let item = &self.items[id];
        let (module, name) = define.name.rsplit_once("::").unwrap_or(("", &define.name));
        matches!(item.syntax.kind, ItemKind::Data(ast::Data { keyword: DataKeyword::Param, .. }))
            && name == item.syntax.name.text
            && (module.is_empty() || module == self.modules[item.module].name)
    }

    fn defined_value(&mut self, written: &ast::Data, default: &ast::Expr, define: &Define) -> Checked<Data> {
        let ty = self.initial_value(&written.ty, default)?.ty;
        if let Type::Enum(named) = &ty
            && let Some((_, value)) = named.definition.variants.iter().find(|(name, _)| *name == define.value)
        {
            return Ok(Data::constant("", ty.clone(), vec![ty.int().bits(*value)], Span::NONE));
        }
        let file = self.sources.add_text(format!("-D {}", define.name), &define.value);
        let earlier = self.diagnostics.len();
        let value = match parse_expression(file, &define.value) {
            Ok(value) => self.evaluate(|this| this.initial_value(&written.ty, &value)),
            Err(errors) => {
                self.diagnostics.extend(errors);
                self.give_up()
            }
        };
        for error in self.diagnostics[earlier..].iter_mut().filter(|error| error.span().file == file) {
            *error =
                error.clone().label(written.ty.span, format!("the type of the parameter `{}`", define.name));
        }
        value
    }

    pub(super) fn check_defines(&mut self) {
        if self.modules.iter().any(|module| module.syntax.incomplete) {
            return;
        }
        for define in self.request.defines {
            if self.items.indices().any(|id| self.sets(define, id)) {
                continue;
            } else if !define.required {
                self.program.idle_defines.push(define.name.clone());
                continue;
            }
            let params = self.items.iter().filter_map(|item| match &item.syntax.kind {
                ItemKind::Data(data) if data.keyword == DataKeyword::Param => {
                    Some(item.syntax.name.text.as_str())
                }
                _ => None,
            });
            let params: Vec<_> = params.collect::<BTreeSet<_>>().into_iter().collect();
            let error = Diagnostic::error(format!("the program has no parameter `{}`", define.name));
            let note = match params.is_empty() {
                true => "it declares none with `param`".to_owned(),
                false => format!("its parameters are {}", params.join(", ")),
            };
            self.report(error.note(note).suggest(&define.name, params));
        }
    }

    /// A string literal, or the name of a `str`.
    pub(super) fn text(&mut self, expr: &ast::Expr) -> Checked<Rc<Text>> {
        match &expr.kind {
            ExprKind::String(text) => {
                return Ok(Rc::new(Text { text: text.clone(), home: Some(expr.span.file) }));
            }
            ExprKind::Path(path)
                if expr.as_name().is_none_or(|name| self.context.look_up(&name.text).is_none()) =>
            {
                if let Definition::Item(id) = self.resolve(self.context.module, path)? {
                    match self.meaning(id, expr.span) {
                        Meaning::Text(text) => return Ok(text),
                        Meaning::Faulty => return self.give_up(),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        self.fail(Diagnostic::error("expected a string in quotes, or a constant of type `str`").at(expr.span))
    }
}

pub fn is_str(ty: &ast::Type) -> bool {
    matches!(&ty.kind, TypeKind::Named(path) if path.len() == 1 && path[0].text == "str")
}
