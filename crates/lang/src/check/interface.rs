//! Checks a bound module against its interface.

use ply8_source::Diagnostic;

use super::context::Context;
use super::data::is_str;
use super::names::{Definition, Found, is_replaceable};
use super::{Checked, Checker, ItemId, Meaning};
use crate::hir::{Function, Mode};
use crate::modules::ModuleId;
use crate::syntax::ast::{self, DataKeyword, ItemKind, TypeKind};
use crate::types::Type;

impl Checker<'_> {
    /// Whether an interface leaves the item to the bound module.
    pub(super) fn is_declaration(&self, id: ItemId) -> bool {
        let item = &self.items[id];
        let undefined = match &item.syntax.kind {
            ItemKind::Data(data) => data.value.is_none() && item.syntax.attributes.is_empty(),
            ItemKind::Function(function) => {
                function.body.is_none() && function.qualifier != Some(ast::Qualifier::Extern)
            }
            kind => matches!(kind, ItemKind::Alias(None)),
        };
        undefined && item.syntax.public && self.modules[item.module].interface.is_some()
    }

    pub(super) fn left_undefined<T>(&mut self, id: ItemId, help: &str) -> Checked<T> {
        if self.is_declaration(id) {
            return self.give_up();
        }
        let name = &self.items[id].syntax.name;
        let error = Diagnostic::error(format!("`{}` is declared but not defined", name.text)).at(name.span);
        self.fail(error.note("only a `pub` item of an interface may be left so").help(help))
    }

    pub(super) fn check_interface(&mut self, module: ModuleId) {
        let Some(interface) = &self.modules[module].interface else { return };
        let module_name = &self.modules[module].name;
        let mut declared = self.items.indices().collect::<Vec<_>>();
        declared.retain(|&id| self.items[id].module == module && is_replaceable(self.items[id].syntax));
        let Some(implementation) = interface.implementation else {
            if let Some(&id) = declared.iter().find(|&&id| self.is_declaration(id)) {
                let error =
                    Diagnostic::error(format!("this build binds no file to the module `{module_name}`"));
                self.report(
                    error
                        .at(interface.first_use)
                        .label(self.items[id].syntax.name.span, "this has no default"),
                );
            }
            return;
        };
        let Some(file) = self.modules[implementation].file else { return };
        let mut missing = Vec::new();
        for id in declared {
            let name = &self.items[id].syntax.name;
            let required = format!("the interface of `{module_name}` declares it here");
            let error = match self.find(implementation, &name.text, false) {
                Found::Visible(Definition::Item(given)) if given != id => {
                    self.notes.index.implementations.push((name.span, self.items[given].syntax.name.span));
                    let Ok(Some(wanted)) =
                        self.within(Context::new(module), |this| this.difference(id, given))
                    else {
                        continue;
                    };
                    Diagnostic::error(format!("`{}` does not match its interface", name.text))
                        .label(self.items[given].syntax.name.span, format!("expected {wanted}"))
                }
                Found::Visible(Definition::Faulty) => continue,
                Found::Private(span) if self.is_declaration(id) => {
                    Diagnostic::error(format!("`{}` must be `pub`", name.text)).at(span)
                }
                _ if !self.is_declaration(id) || self.modules[implementation].syntax.incomplete => continue,
                _ => {
                    missing.push(name);
                    continue;
                }
            };
            self.report(error.label(name.span, required));
        }
        if !missing.is_empty() {
            let names: Vec<_> = missing.iter().map(|name| name.text.as_str()).collect();
            let file = self.sources.name(file);
            let error = Diagnostic::error(format!("`{file}` does not define `{}`", names.join("`, `")));
            let error = missing.iter().fold(error, |error, name| error.at(name.span));
            self.report(
                error.note(format!(
                    "it is bound as the module `{module_name}`, so it must fit this interface"
                )),
            );
        }
    }

    /// What the interface wants, if the given item is not that.
    fn difference(&mut self, declared: ItemId, given: ItemId) -> Checked<Option<String>> {
        let item = self.items[declared].syntax;
        let (matches, wanted) = match (&item.kind, self.meaning(given, item.name.span)) {
            (_, Meaning::Faulty) => return self.give_up(),
            (ItemKind::Data(data), given) => {
                let kind = if is_stored(data) { "variable" } else { "constant" };
                let wanted = format!("a {kind} of type `{}`", self.sources.snippet(data.ty.span));
                (self.data_matches(data, &given)?, wanted)
            }
            (ItemKind::Function(_), given) => {
                let Meaning::Function(wanted) = self.meaning(declared, item.name.span) else {
                    return self.give_up();
                };
                let functions = &self.program.functions;
                let matches =
                    matches!(given, Meaning::Function(given) if fits(&functions[given], &functions[wanted]));
                (matches, format!("`{}`", signature(&functions[wanted])))
            }
            (_, given) => (matches!(given, Meaning::Type(_)), "a type".to_owned()),
        };
        Ok((!matches).then_some(wanted))
    }

    fn data_matches(&mut self, declared: &ast::Data, given: &Meaning) -> Checked<bool> {
        Ok(match (given, &declared.ty.kind) {
            _ if is_str(&declared.ty) => matches!(given, Meaning::Text(_)),
            _ if self.declares_strings(&declared.ty) => match given {
                Meaning::Strings(strings) => self.has_length(&declared.ty, strings.count())?,
                _ => false,
            },
            (Meaning::Data(data), _) if data.is_constant() == is_stored(declared) => false,
            (Meaning::Data(data), TypeKind::Array(element, None)) => {
                data.ty.element() == Some(&self.ty(element)?)
            }
            (Meaning::Data(data), _) => data.ty == self.ty(&declared.ty)?,
            _ => false,
        })
    }
}

fn is_stored(data: &ast::Data) -> bool {
    matches!(data.keyword, DataKeyword::Var | DataKeyword::Device)
}

fn fits(given: &Function, wanted: &Function) -> bool {
    let same = |a: &Type, b: &Type| a == b || a.is_error() || b.is_error();
    given.params.len() == wanted.params.len()
        && given.params.iter().zip(&wanted.params).all(|(a, b)| a.mode == b.mode && same(&a.ty, &b.ty))
        && (same(&given.result, &wanted.result) || given.result == Type::Never)
        && (given.is_const || !wanted.is_const)
}

pub fn signature(function: &Function) -> String {
    let params = function.params.iter().map(|param| match param.mode {
        Mode::Value => format!("{}: {}", param.name, param.ty),
        Mode::Const => format!("const {}: {}", param.name, param.ty),
        Mode::Loan { mutable } => {
            format!("{}: &{}{}", param.name, if mutable { "mut " } else { "" }, param.ty)
        }
    });
    let qualifier = if function.is_const { "const " } else { "" };
    let result =
        if function.result == Type::Unit { String::new() } else { format!(" -> {}", function.result) };
    format!("{qualifier}fn({}){result}", params.collect::<Vec<_>>().join(", "))
}
