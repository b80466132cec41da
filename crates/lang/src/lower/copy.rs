//! Declarations and assignments, and the loops that copy and fill arrays.

use std::rc::Rc;

use ply8_ir::{Access, BinaryOp, Operand, Ty};

use super::Flow;
use super::call::too_large_to_run;
use super::control::is_control;
use super::function::{Lowering, zeros};
use super::place::Place;
use crate::evaluate::packed_in;
use crate::hir::{Data, Expr, ExprKind, LocalId, Phase};
use crate::stack;
use crate::types::Type;

/// Arrays up to this long are written without a loop.
const UNROLLED: u32 = 2;

/// A value that is ready to be copied.
#[derive(Clone)]
pub enum Source {
    Zero,
    /// An array with the same in each element.
    Repeated(Box<Source>),
    At(Place),
}

impl Lowering<'_, '_> {
    pub(super) fn declare(&mut self, id: LocalId, value: &Expr) -> Flow<()> {
        if self.unchanged_index(id).is_some() {
            return Ok(());
        }
        let local = &self.body.locals[id];
        if local.phase != Phase::Running {
            let data = Data { name: format!("{}.{}", self.source.name, local.name), ..self.evaluate(value)? };
            self.known.insert(id, Rc::new(data));
        } else if local.ty.has_array() {
            let place = self.allocate(&local.name, &local.ty, local.span)?;
            self.initialise(&place, value)?;
            self.places[id] = Some(place);
        } else {
            let values = self.value(value)?;
            self.bind(id, values);
        }
        self.describe_local(id);
        Ok(())
    }

    /// Computes a value into a place that the expression does not read.
    pub(super) fn initialise(&mut self, place: &Place, expr: &Expr) -> Flow<()> {
        self.at(expr.span, |this| match &expr.kind {
            _ if is_control(expr) => this.control(expr, place),
            ExprKind::Array(elements) if !expr.is_constant() || expr.ty.size().cells <= 2 * UNROLLED => {
                let slice = place.elements(&expr.ty);
                (0..).zip(elements).try_for_each(|(number, element)| {
                    this.initialise(&slice.element(Operand::int(Ty::I16, number), &element.ty), element)
                })
            }
            ExprKind::Struct(fields) if expr.ty.has_array() => {
                fields.iter().try_for_each(|(number, value)| {
                    this.initialise(&place.field(&expr.ty.fields()[*number]), value)
                })
            }
            _ => {
                let source = this.source_of(expr)?;
                this.copy(place, &source, &expr.ty)
            }
        })
    }

    fn source_of(&mut self, expr: &Expr) -> Flow<Source> {
        Ok(match &expr.kind {
            ExprKind::Zero => Source::Zero,
            ExprKind::Repeat(element) => Source::Repeated(Box::new(self.source_of(element)?)),
            ExprKind::Call(function, _) if expr.ty.has_array() && !expr.is_constant() => {
                return self.unit.fail(too_large_to_run(&self.unit.source.functions[*function], expr.span));
            }
            _ if expr.ty.has_array() => Source::At(self.place(expr)?),
            _ => Source::At(Place::Values(self.value(expr)?)),
        })
    }

    /// Two places of one type are the same or lie apart, so the order does not matter.
    pub(super) fn copy(&mut self, target: &Place, source: &Source, ty: &Type) -> Flow<()> {
        stack::ensure(|| match ty {
            _ if ty.size().cells == 0 => Ok(()),
            Type::Array(element, len) => {
                let copy_element = |this: &mut Self, index| {
                    let source = match source {
                        Source::Zero => Source::Zero,
                        Source::Repeated(each) => (**each).clone(),
                        Source::At(place) => Source::At(place.elements(ty).element(index, element)),
                    };
                    this.copy(&target.elements(ty).element(index, element), &source, element)
                };
                if *len <= UNROLLED && !element.has_array() {
                    return (0..*len).try_for_each(|number| copy_element(self, Operand::int(Ty::I8, number)));
                }
                self.each_index(&target.elements(ty), false, |this, index, _| copy_element(this, index))
            }
            _ if ty.has_array() => ty.fields().iter().try_for_each(|field| {
                let source = if let Source::At(place) = source {
                    Source::At(place.field(field))
                } else {
                    Source::Zero
                };
                self.copy(&target.field(field), &source, &field.ty)
            }),
            _ => {
                let values =
                    if let Source::At(place) = source { self.read(place, ty) } else { zeros(&ty.leaves()) };
                self.write(target, ty, &values);
                Ok(())
            }
        })
    }

    pub(super) fn assign(&mut self, target: &Expr, op: Option<BinaryOp>, value: &Expr) -> Flow<()> {
        let (whole, bits) = packed_in(target);
        if op.is_none() && bits.is_none() {
            let source = self.source_of(value)?;
            let place = self.place(target)?;
            if let Source::At(Place::Values(values)) = &source {
                self.mention(Access::Write, target, values);
            }
            return self.copy(&place, &source, &target.ty);
        }
        let mut new = self.scalar(value)?;
        let place = self.place(whole)?;
        let old = self.read(&place, &whole.ty)[0];
        self.mention(Access::Read, whole, &[old]);
        if let Some(op) = op {
            let left = bits.map_or(old, |bits| self.extract(old, bits, target.ty.int()));
            new = self.arithmetic(op, left, new);
        }
        if let Some(bits) = bits {
            let others = self.builder.immediate(BinaryOp::And, old, !bits.mask());
            let field = self.shift_into(new, bits, &target.ty, whole.ty.int());
            new = self.builder.binary(BinaryOp::Or, others, field);
        }
        self.mention(Access::Write, whole, &[new]);
        self.write(&place, &whole.ty, &[new]);
        Ok(())
    }
}
