//! Types as they are written, and the items that declare them.

use std::rc::Rc;

use ply8_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::names::Definition;
use super::{Checked, Checker, ItemId, Meaning};
use crate::limits;
use crate::syntax::ast::{self, ItemKind, Name, TypeKind};
use crate::types::{Bits, Enum, Field, Int, Named, Size, Struct, Type};

const MAX_LEN: u32 = u16::MAX as u32;

impl Checker<'_> {
    /// The type of something that is stored.
    pub(super) fn ty(&mut self, written: &ast::Type) -> Checked<Type> {
        let error = match &written.kind {
            TypeKind::Named(path) => return self.named_type(path),
            TypeKind::Array(element, Some(len)) => {
                let element = self.deeper(written.span, 1, |this| this.ty(element));
                let len = self.array_length(len);
                return self.array_type(element?, len? as usize, written.span);
            }
            TypeKind::Array(_, None) => Diagnostic::error("this array needs a length")
                .note("`_` counts the elements of an initial value"),
            TypeKind::Slice(_) => Diagnostic::error("this array needs a length")
                .help("write `[T; N]`, or `&[T]` for a parameter that borrows any length"),
            TypeKind::Loan { .. } => Diagnostic::error("a loan cannot be stored or returned")
                .note("`&` types are for parameters and `let`s only")
                .help("keep an index instead"),
            TypeKind::Never => Diagnostic::error("`!` is only for the result of a function"),
        };
        self.fail(error.at(written.span))
    }

    pub(super) fn named_type(&mut self, path: &[Name]) -> Checked<Type> {
        let span = ast::span_of(path);
        if let [name] = path {
            let builtin = Int::named(&name.text).map(Type::Int);
            let builtin = builtin.or((name.text == "bool").then_some(Type::Bool));
            if (builtin.is_some() || name.text == "str") && self.is_undeclared(name) {
                return builtin.ok_or_else(|| {
                    let error = Diagnostic::error("only a global `const` or `param` can be a `str`").at(span);
                    let error = error.note("and only a global `const` can be a table of them");
                    self.report(error.help("at run time, text is `[u8; N]` and is lent as `&[u8]`"))
                });
            }
        }
        if let Definition::Item(id) = self.resolve(self.context.module, path)? {
            match self.meaning(id, span) {
                Meaning::Type(ty) => return Ok(ty),
                Meaning::Faulty => return self.give_up(),
                _ => {}
            }
        }
        self.fail(Diagnostic::error(format!("`{}` is not a type", self.sources.snippet(span))).at(span))
    }

    pub(super) fn array_length(&mut self, written: &ast::Expr) -> Checked<u32> {
        self.number(written, "the length of an array", 0..=MAX_LEN)
    }

    pub(super) fn array_type(&mut self, element: Type, len: usize, span: Span) -> Checked<Type> {
        if len > MAX_LEN as usize {
            let error = Diagnostic::error(format!("an array has at most {MAX_LEN} elements"));
            return self.fail(error.label(span, format!("this has {len}")));
        }
        self.within_limits(Type::Array(Rc::new(element), len as u32), span)
    }

    fn within_limits(&mut self, ty: Type, span: Span) -> Checked<Type> {
        let size = ty.size();
        let limit = if size.cells.max(size.leaves) > limits::CELLS {
            format!("the limit is {} scalars", limits::CELLS)
        } else if size.depth > limits::NESTING {
            format!("the limit is {} levels of nesting", limits::NESTING)
        } else {
            return Ok(ty);
        };
        self.fail(Diagnostic::error("this type is too large").at(span).note(limit))
    }

    pub(super) fn type_item(&mut self, id: ItemId) -> Checked<Type> {
        let item = self.items[id].syntax;
        let allowed: &[&str] = if matches!(item.kind, ItemKind::Struct(_)) { &["packed"] } else { &[] };
        let attributes = self.attributes(&item.attributes, allowed);
        let Name { text: name, span } = item.name.clone();
        match &item.kind {
            ItemKind::Struct(fields) if !fields.is_empty() => {
                let packed = self.flag(attributes, "packed").is_some();
                let definition = self.structure(fields, packed, span)?;
                self.within_limits(Type::Struct(Rc::new(Named { name, span, definition })), span)
            }
            ItemKind::Enum { repr, variants } if !variants.is_empty() => {
                let definition = self.enumeration(repr.as_ref(), variants)?;
                Ok(Type::Enum(Rc::new(Named { name, span, definition })))
            }
            ItemKind::Alias(Some(ty)) => self.ty(ty),
            ItemKind::Alias(None) => self.left_undefined(id, "add `= TYPE`"),
            _ => self.fail(
                Diagnostic::error(format!("`{name}` is empty")).label(span, "it needs at least one member"),
            ),
        }
    }

    pub(super) fn check_distinct<'n>(&mut self, names: impl Iterator<Item = &'n Name>) -> Checked<()> {
        let mut seen = FxHashMap::default();
        for name in names.filter(|name| name.text != "_") {
            if let Some(other) = seen.insert(&name.text, name.span) {
                let error = Diagnostic::error(format!("`{}` appears twice", name.text));
                return self.fail(error.at(name.span).label(other, "the other one"));
            }
        }
        Ok(())
    }

    fn enumeration(
        &mut self,
        repr: Option<&ast::Type>,
        written: &[(Name, Option<ast::Expr>)],
    ) -> Checked<Enum> {
        self.check_distinct(written.iter().map(|(name, _)| name))?;
        let repr = match repr {
            None => Int::U8,
            Some(repr) => self.ty(repr)?.as_int().ok_or_else(|| {
                self.report(
                    Diagnostic::error("the values of an enum must have an integer type").at(repr.span),
                )
            })?,
        };
        let mut variants: Vec<(String, i64)> = Vec::new();
        let mut owners = FxHashMap::default();
        for (name, value) in written {
            let value = match value {
                Some(value) => {
                    self.constant("the value of a variant", |this| this.expect(value, &Type::Int(repr)))?
                }
                None => variants.last().map_or(0, |last| last.1 + 1),
            };
            if !repr.range().contains(&value) {
                let error = format!("`{}` would be {value}, which does not fit `{}`", name.text, repr.name());
                return self.fail(Diagnostic::error(error).at(name.span));
            }
            if let Some(other) = owners.insert(value, name.span) {
                let error = Diagnostic::error(format!("two variants have the value {value}"));
                return self.fail(error.at(name.span).label(other, "the other one"));
            }
            variants.push((name.text.clone(), value));
        }
        Ok(Enum { repr, variants })
    }

    fn structure(&mut self, written: &[ast::Field], packed: bool, span: Span) -> Checked<Struct> {
        self.check_distinct(written.iter().map(|field| &field.name))?;
        let types: Vec<_> = written.iter().map(|field| self.ty(&field.ty)).collect();
        let (mut fields, mut size, mut shift) = (Vec::new(), Size::default(), 0);
        for (field, ty) in written.iter().zip(types) {
            let ty = ty?;
            let attributes = self.attributes(&field.attributes, if packed { &["bits"] } else { &[] });
            let mut bits = None;
            if packed {
                let Some((fewest, usual)) = bit_counts(&ty) else {
                    let error =
                        Diagnostic::error(format!("a packed struct cannot hold `{ty}`")).at(field.ty.span);
                    return self
                        .fail(error.note("its fields are integers, `bool`s, enums and packed structs"));
                };
                let most = if ty == Type::Bool { 1 } else { ty.int().width().bits() };
                let count = self.setting(attributes, "bits", fewest..=most).unwrap_or(usual);
                bits = Some(Bits { shift, count });
                shift += count;
            }
            let offset = size;
            size = size.and(ty.size());
            fields.push(Field { name: field.name.text.clone(), ty, offset, bits });
        }
        let mut repr = None;
        if packed {
            let int = [Int::U8, Int::U16, Int::U32].into_iter().find(|int| shift <= int.width().bits());
            let int = int.ok_or_else(|| {
                let error = Diagnostic::error("a packed struct has at most 32 bits");
                self.report(error.label(span, format!("this has {shift}")))
            })?;
            (repr, size) = (Some(int), Size { depth: size.depth, ..Size::of_scalar(int) });
        }
        Ok(Struct {
            packed: repr,
            size: Size { depth: size.depth + 1, ..size },
            has_array: fields.iter().any(|field| field.ty.has_array()),
            has_zero: fields.iter().all(|field| field.ty.has_zero()),
            fields,
        })
    }
}

/// The fewest bits that a packed field of the type may have, and how many it has unless told.
fn bit_counts(ty: &Type) -> Option<(u32, u32)> {
    let int = ty.repr()?;
    let needed = match ty {
        Type::Int(_) => return Some((1, int.width().bits())),
        Type::Struct(_) => ty.fields().iter().filter_map(|field| field.bits).map(|bits| bits.count).sum(),
        _ => {
            let magnitude = |value: i64| i64::BITS - value.max(!value).leading_zeros();
            let widest =
                ty.values().iter().map(|run| magnitude(*run.start()).max(magnitude(*run.end()))).max();
            (widest? + u32::from(int.is_signed())).max(1)
        }
    };
    Some((needed, needed))
}
