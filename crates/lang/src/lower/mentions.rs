//! Notes which variables of the source the values are read from and written to.

use ply8_ir::{Access, Operand, SourceVariable, VariableId};
use ply8_source::Span;

use super::function::Lowering;
use crate::hir::{Expr, ExprKind, LocalId};
use crate::types::Type;

impl Lowering<'_, '_> {
    /// Notes that the present expression reads or writes these cells of a place. An element of an array
    /// needs no note: it is known by its object.
    pub(super) fn mention(&mut self, access: Access, place: &Expr, values: &[Operand]) {
        if let Some(root) = self.variable_of(place) {
            let variables = self.cell_variables(root, &place.ty);
            self.builder.mention(access, &variables, values);
        }
    }

    /// A variable for each cell of a local that is being declared.
    pub(super) fn declare_variables(&mut self, id: LocalId) -> Vec<VariableId> {
        let local = &self.body.locals[id];
        self.scopes[id] = Some(Span { end: self.scope_end, ..local.span });
        self.cell_variables(self.local_variable(id), &local.ty)
    }

    fn local_variable(&self, id: LocalId) -> SourceVariable {
        let local = &self.body.locals[id];
        // What is lent is a parameter, and is never declared.
        let scope = self.scopes[id].unwrap_or(local.span.to(self.body.expr.span));
        SourceVariable { name: local.name.clone(), declared: local.span, scope: Some(scope) }
    }

    fn variable_of(&self, place: &Expr) -> Option<SourceVariable> {
        match &place.kind {
            ExprKind::Local(id) => Some(self.local_variable(*id)),
            ExprKind::Data(data) => {
                Some(SourceVariable { name: data.name.clone(), declared: data.span, scope: None })
            }
            ExprKind::Field(base, number) if base.ty.repr().is_none() => {
                Some(field_of(&self.variable_of(base)?, &base.ty.fields()[*number].name))
            }
            _ => None,
        }
    }

    pub(super) fn cell_variables(&mut self, whole: SourceVariable, ty: &Type) -> Vec<VariableId> {
        if ty.repr().is_none() {
            let fields = ty.fields().iter();
            return fields
                .flat_map(|field| self.cell_variables(field_of(&whole, &field.name), &field.ty))
                .collect();
        }
        let known = self.unit.variables.entry((whole.declared, whole.name.clone()));
        vec![*known.or_insert_with(|| self.unit.debug.variables.push(whole))]
    }
}

fn field_of(whole: &SourceVariable, field: &str) -> SourceVariable {
    SourceVariable { name: format!("{}.{field}", whole.name), ..*whole }
}
