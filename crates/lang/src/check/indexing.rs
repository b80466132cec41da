//! Makes the [`Index`]. Uses and locals are noted as they are met; items are described at the end.

use ply8_ir::Linkage;
use ply8_source::Span;

use super::context::LocalMeaning;
use super::interface::signature;
use super::names::{Definition, Found};
use super::{Checker, ItemId, Meaning, State};
use crate::hir::{Data, Expr, Mode};
use crate::index::{Index, Member, Receiver, Symbol, SymbolKind};
use crate::modules::ModuleId;
use crate::syntax::ast::{self, DataKeyword, ItemKind, Name};
use crate::types::Type;

#[derive(Default)]
pub struct Notes {
    pub index: Index,
    /// Uses of fields and variants: the place, the type that has the member, and its name.
    members: Vec<(Span, Span, String)>,
}

fn declaration_of(ty: &Type) -> Option<Span> {
    match ty {
        Type::Enum(named) => Some(named.span),
        Type::Struct(named) => Some(named.span),
        _ => None,
    }
}

/// As in `N: u8 = 4`.
fn describe_data(name: &str, data: &Data) -> String {
    match (&data.ty, &data.cells[..]) {
        (ty @ (Type::Int(_) | Type::Bool | Type::Enum(_)), &[bits]) if data.is_constant() => {
            format!("{name}: {ty} = {}", ty.show(ty.int().value(bits)))
        }
        (ty, _) => format!("{name}: {ty}"),
    }
}

impl Checker<'_> {
    /// Checks an expression in silence, where its surroundings are faulty.
    pub(super) fn check_for_index(&mut self, expr: &ast::Expr) {
        let was_muted = std::mem::replace(&mut self.context.is_muted, true);
        let _reported = self.expr(expr, None);
        self.context.is_muted = was_muted;
    }

    pub(super) fn note_use(&mut self, name: &Name, definition: &Definition) {
        let declared = match definition {
            Definition::Module(module) => self.start_of(*module),
            Definition::Item(id) => Some(self.items[*id].syntax.name.span),
            Definition::Variant(ty, value) => return self.note_member(name.span, ty, &ty.show(*value)),
            Definition::Faulty => None,
        };
        self.notes.index.uses.extend(declared.map(|declared| (name.span, declared)));
    }

    pub(super) fn note_member(&mut self, at: Span, owner: &Type, member: &str) {
        self.notes.members.extend(declaration_of(owner).map(|owner| (at, owner, member.to_owned())));
    }

    pub(super) fn note_receiver(&mut self, expr: &Expr) {
        let receiver = match &expr.ty {
            Type::Struct(named) => Receiver::Struct(named.span),
            Type::Array(..) | Type::Slice(_) => Receiver::Array,
            Type::Int(_) => Receiver::Integer,
            _ => return,
        };
        self.notes.index.receivers.push((expr.span, receiver));
    }

    pub(super) fn note_local(
        &mut self,
        Name { text: name, span }: &Name,
        meaning: &LocalMeaning,
        scope: Span,
    ) {
        let loan = |mutable, ty: &Type| format!("{name}: &{}{ty}", if mutable { "mut " } else { "" });
        let signature = match meaning {
            LocalMeaning::Constant(data) => format!("const {}", describe_data(name, data)),
            LocalMeaning::Loan(lent) => format!("let {}", loan(lent.mutable, &lent.place.ty)),
            LocalMeaning::Variable(id) => {
                let local = &self.context.locals[*id];
                match local.mode {
                    Mode::Loan { mutable } => loan(mutable, &local.ty),
                    Mode::Const => format!("const {name}: {}", local.ty),
                    Mode::Value => {
                        format!("{} {name}: {}", if local.mutable { "var" } else { "let" }, local.ty)
                    }
                }
            }
        };
        let scope = Some(Span { start: span.end, ..scope });
        self.notes
            .index
            .symbols
            .insert(*span, Symbol { scope, ..Symbol::new(name, SymbolKind::Local, signature) });
    }

    fn start_of(&self, module: ModuleId) -> Option<Span> {
        Some(Span::new(self.modules[module].file?, 0..0))
    }

    pub(super) fn finish_index(&mut self) -> Index {
        self.items.indices().for_each(|id| self.describe_item(id));
        self.modules.indices().for_each(|module| self.describe_module(module));
        let Notes { mut index, members } = std::mem::take(&mut self.notes);
        let declared = |(at, owner, name): (Span, Span, String)| Some((at, member(&index, owner, &name)?));
        let members: Vec<_> = members.into_iter().filter_map(declared).collect();
        index.uses.extend(members);
        index.uses.retain(|(_, declared)| index.symbols.contains_key(declared));
        index.uses.sort_unstable();
        index.uses.dedup();
        index
    }

    fn describe_item(&mut self, id: ItemId) {
        let item = self.items[id].syntax;
        let State::Done(meaning) = &self.items[id].state else { return };
        let (meaning, name) = (meaning.clone(), &item.name.text);
        let (kind, signature) = match (&item.kind, &meaning) {
            (_, Meaning::Function(id)) => (
                SymbolKind::Function,
                signature(&self.program.functions[*id]).replacen("fn", &format!("fn {name}"), 1),
            ),
            (ItemKind::Function(_), _) => (SymbolKind::Function, format!("fn {name}")),
            (ItemKind::Data(written), _) => {
                let (kind, keyword) = match written.keyword {
                    DataKeyword::Const => (SymbolKind::Constant, "const"),
                    DataKeyword::Param => (SymbolKind::Constant, "param"),
                    DataKeyword::Var => (SymbolKind::Variable, "var"),
                    DataKeyword::Device => (SymbolKind::Variable, "device"),
                };
                let rest = match &meaning {
                    Meaning::Data(data) => describe_data(name, data),
                    Meaning::Text(text) => format!("{name}: str = {:?}", text.text.plain()),
                    _ => format!("{name}: {}", self.sources.snippet(written.ty.span)),
                };
                (kind, format!("{keyword} {rest}"))
            }
            (ItemKind::Struct(_), _) => (SymbolKind::Struct, format!("struct {name}")),
            (ItemKind::Enum { .. }, _) => (SymbolKind::Enum, format!("enum {name}")),
            (ItemKind::Alias(_), Meaning::Type(ty)) => (SymbolKind::Alias, format!("type {name} = {ty}")),
            (ItemKind::Alias(_), _) => (SymbolKind::Alias, format!("type {name}")),
        };
        let is_external = match &meaning {
            Meaning::Function(id) => {
                name == "main" || self.program.functions[*id].linkage != Linkage::Internal
            }
            _ => self.request.defines.iter().any(|define| self.sets(define, id)),
        };
        let is_external = is_external || self.symbols.get(name.as_str()) == Some(&item.name.span);
        let members = self
            .describe_members(&item.kind, if let Meaning::Type(ty) = &meaning { ty } else { &Type::Error });
        let symbol = Symbol { members, is_external, ..Symbol::new(name, kind, signature) };
        self.notes.index.symbols.insert(item.name.span, symbol);
    }

    fn describe_members(&mut self, item: &ItemKind, ty: &Type) -> Vec<Member> {
        let mut add = |Name { text, span }: &Name, kind, signature| {
            self.notes.index.symbols.insert(*span, Symbol::new(text, kind, signature));
            (text.clone(), *span)
        };
        match (item, ty) {
            (ItemKind::Struct(written), _) => (written.iter().zip(ty.fields()))
                .map(|(written, field)| {
                    add(&written.name, SymbolKind::Field, format!("{}: {}", field.name, field.ty))
                })
                .collect(),
            (ItemKind::Enum { variants, .. }, Type::Enum(named)) => {
                (variants.iter().zip(&named.definition.variants))
                    .map(|((written, _), (name, value))| {
                        add(written, SymbolKind::Variant, format!("{ty}::{name} = {value}"))
                    })
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn describe_module(&mut self, module: ModuleId) {
        let Some(start) = self.start_of(module) else { return };
        let name = &self.modules[module].name;
        let symbol = Symbol::new(name, SymbolKind::Module, format!("use {name}"));
        let (members, globals) = (self.visible_names(module, false), self.visible_names(module, true));
        self.notes.index.symbols.insert(start, Symbol { members, ..symbol });
        self.notes.index.globals.insert(start.file, globals);
    }

    fn visible_names(&mut self, module: ModuleId, inside: bool) -> Vec<Member> {
        let modules = self.modules_named_in(module, inside);
        let mut members: Vec<Member> =
            modules.filter_map(|(name, module)| Some((name.to_owned(), self.start_of(module)?))).collect();
        for name in self.candidate_names(module) {
            let declared = match self.find(module, name, inside) {
                Found::Visible(Definition::Item(id)) => Some(self.items[id].syntax.name.span),
                Found::Visible(Definition::Variant(ty, value)) => {
                    declaration_of(&ty).and_then(|owner| member(&self.notes.index, owner, &ty.show(value)))
                }
                _ => None,
            };
            members.extend(declared.map(|declared| (name.to_owned(), declared)));
        }
        members.sort();
        members
    }
}

fn member(index: &Index, owner: Span, name: &str) -> Option<Span> {
    Some(index.symbols.get(&owner)?.members.iter().find(|member| member.0 == name)?.1)
}
