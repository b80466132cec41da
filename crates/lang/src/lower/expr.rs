//! Values without arrays, as operands.

use std::ops::RangeInclusive;

use ply8_ir::{Access, BinaryOp, Cond, Fault, Operand, Ty, UnaryOp};

use super::Flow;
use super::control::is_control;
use super::function::{Lowering, zeros};
use super::place::Place;
use crate::evaluate::length_does_not_fit;
use crate::hir::{Expr, ExprKind};
use crate::types::{Bits, Int, Type};

impl Lowering<'_, '_> {
    pub(super) fn scalar(&mut self, expr: &Expr) -> Flow<Operand> {
        Ok(self.value(expr)?[0])
    }

    /// One operand for each cell. The type has no arrays.
    pub(super) fn value(&mut self, expr: &Expr) -> Flow<Vec<Operand>> {
        match expr.kind {
            ExprKind::Scalar(bits) => Ok(vec![Operand::int(expr.ty.int().width(), bits)]),
            _ if expr.is_constant() => {
                let cells = self.evaluate(expr)?.cells;
                Ok(expr
                    .ty
                    .leaves()
                    .into_iter()
                    .zip(cells)
                    .map(|(width, bits)| Operand::int(width, bits))
                    .collect())
            }
            _ => self.at(expr.span, |this| this.compute(expr)),
        }
    }

    /// Runs an expression for its effects.
    pub(super) fn effect(&mut self, expr: &Expr) -> Flow<()> {
        if expr.ty.has_array() { self.place(expr).map(drop) } else { self.value(expr).map(drop) }
    }

    fn compute(&mut self, expr: &Expr) -> Flow<Vec<Operand>> {
        let int = expr.ty.int();
        let scalar = match &expr.kind {
            ExprKind::Field(base, number) if let Some(bits) = base.ty.fields()[*number].bits => {
                let whole = self.scalar(base)?;
                self.extract(whole, bits, int)
            }
            ExprKind::Local(local) if let Some(index) = self.unchanged_index(*local) => {
                return self.value(&index.copy_at(expr.span));
            }
            ExprKind::Data(_) | ExprKind::Local(_) | ExprKind::Field(..) | ExprKind::Index(..) => {
                let place = self.place(expr)?;
                let values = self.read(&place, &expr.ty);
                self.mention(Access::Read, expr, &values);
                return Ok(values);
            }
            ExprKind::Len(base) => {
                let slice = self.place(base)?.elements(&base.ty);
                if !int.range().contains(&slice.length.longest().into()) {
                    return self.unit.fail(length_does_not_fit(slice.length.longest(), &expr.ty, expr.span));
                }
                self.builder.resize(slice.len, int.width())
            }
            ExprKind::AddressOf(place) => self.address_of(place)?,
            ExprKind::Struct(fields) => return self.structure(&expr.ty, fields),
            ExprKind::Unary(op, operand) => {
                let operand = self.scalar(operand)?;
                self.builder.unary(*op, int.width(), operand)
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.scalar(left)?, self.scalar(right)?);
                self.arithmetic(*op, left, right)
            }
            ExprKind::Compare(cond, left, right) => {
                let (lefts, rights) = (self.value(left)?, self.value(right)?);
                self.compare_cells(*cond, &lefts, &rights)
            }
            ExprKind::Not(operand) => {
                let operand = self.scalar(operand)?;
                self.builder.immediate(BinaryOp::Xor, operand, 1)
            }
            ExprKind::Cast(operand) => {
                let value = self.scalar(operand)?;
                if operand.ty != expr.ty {
                    self.check_value(value, operand.ty.int(), &expr.ty)?;
                }
                self.builder.convert(value, operand.ty.int().is_signed(), int.width())
            }
            ExprKind::Call(function, arguments) => return self.call(*function, arguments),
            ExprKind::Let(local, value) => return self.declare(*local, value).map(|()| Vec::new()),
            ExprKind::Assign { target, op, value } => {
                return self.assign(target, *op, value).map(|()| Vec::new());
            }
            ExprKind::Assert(condition, message) => {
                return self.assert(condition, message).map(|()| Vec::new());
            }
            ExprKind::Loan(name, at, place) => {
                return self.describe_local_loan(name, *at, place).map(|()| Vec::new());
            }
            ExprKind::Print(pieces) => return self.print(pieces).map(|()| Vec::new()),
            _ => {
                debug_assert!(is_control(expr));
                let first = self.builder.add_variables(&zeros(&expr.ty.leaves()));
                self.control(expr, &Place::Variables(first))?;
                let values = self.read(&Place::Variables(first), &expr.ty);
                self.builder.variables.truncate(first);
                return Ok(values);
            }
        };
        Ok(vec![scalar])
    }

    /// Values of several cells are compared only for equality.
    pub(super) fn compare_cells(&mut self, cond: Cond, lefts: &[Operand], rights: &[Operand]) -> Operand {
        let pairs = lefts.iter().zip(rights);
        let tests = pairs.map(|(&left, &right)| self.builder.compare(cond, left, right)).collect();
        self.combine(if cond == Cond::Eq { BinaryOp::And } else { BinaryOp::Or }, tests)
    }

    fn combine(&mut self, op: BinaryOp, operands: Vec<Operand>) -> Operand {
        operands.into_iter().reduce(|a, b| self.builder.binary(op, a, b)).expect("there is an operand")
    }

    pub fn arithmetic(&mut self, op: BinaryOp, left: Operand, mut right: Operand) -> Operand {
        let width = self.builder.width(right);
        if op.is_shift() && width != Ty::I8 {
            // Any count from 255 up shifts everything out.
            right = match right.as_const() {
                Some(count) => Operand::int(Ty::I8, count.min(255)),
                None => {
                    let is_large = self.builder.compare(Cond::UGt, right, Operand::int(width, 255));
                    let ones = self.builder.unary(UnaryOp::Neg, Ty::I8, is_large);
                    let low = self.builder.resize(right, Ty::I8);
                    self.builder.binary(BinaryOp::Or, low, ones)
                }
            };
        }
        self.builder.binary(op, left, right)
    }

    fn structure(&mut self, ty: &Type, fields: &[(usize, Expr)]) -> Flow<Vec<Operand>> {
        let mut cells = zeros(&ty.leaves());
        let mut parts = Vec::new();
        for (number, value) in fields {
            let (field, values) = (&ty.fields()[*number], self.value(value)?);
            match field.bits {
                Some(bits) => parts.push(self.shift_into(values[0], bits, &field.ty, ty.int())),
                None => cells[field.offset.cells as usize..][..values.len()].copy_from_slice(&values),
            }
        }
        Ok(if parts.is_empty() { cells } else { vec![self.combine(BinaryOp::Or, parts)] })
    }

    pub fn extract(&mut self, whole: Operand, bits: Bits, field: Int) -> Operand {
        let reaches_the_top = bits.shift + bits.count == self.builder.width(whole).bits();
        let low = self.builder.immediate(BinaryOp::UShr, whole, bits.shift);
        let low = self.builder.resize(low, field.width());
        if field.is_signed() {
            let unused = field.width().bits() - bits.count;
            let high = self.builder.immediate(BinaryOp::Shl, low, unused);
            self.builder.immediate(BinaryOp::SShr, high, unused)
        } else if reaches_the_top {
            low
        } else {
            self.builder.immediate(BinaryOp::And, low, bits.mask() >> bits.shift)
        }
    }

    /// A field's value at its place in a packed struct, with zeros around it.
    pub fn shift_into(&mut self, value: Operand, bits: Bits, field: &Type, whole: Int) -> Operand {
        let fits = matches!(field, Type::Bool | Type::Enum(_)) && !field.int().is_signed();
        let value = self.builder.resize(value, whole.width());
        let value = self.builder.immediate(BinaryOp::Shl, value, bits.shift);
        if fits { value } else { self.builder.immediate(BinaryOp::And, value, bits.mask()) }
    }

    /// Promises that an integer may be cast to the type. Only the check uses what this computes.
    fn check_value(&mut self, value: Operand, int: Int, ty: &Type) -> Flow<()> {
        if let Type::Enum(_) = ty {
            let (low, high) = int.range().into_inner();
            let runs = ty.values().into_iter().map(|run| low.max(*run.start())..=high.min(*run.end()));
            let runs: Vec<_> = runs.filter(|run| !run.is_empty()).collect();
            if let [run] = &runs[..]
                && *run.start() == 0
            {
                return self.builder.check(
                    Fault::EnumValue,
                    Cond::ULe,
                    value,
                    Operand::int(int.width(), *run.end() as u32),
                );
            }
            // Checked as `value != value ^ is_valid`, so that a failure can show the value.
            let mut tests = vec![Operand::int(Ty::I8, 0)];
            for run in &runs {
                let (offset, last) = self.within(value, int, run);
                tests.push(self.builder.compare(Cond::ULe, offset, last));
            }
            let is_valid = self.combine(BinaryOp::Or, tests);
            let is_valid = self.builder.resize(is_valid, int.width());
            let other = self.builder.binary(BinaryOp::Xor, value, is_valid);
            return self.builder.check(Fault::EnumValue, Cond::Ne, value, other);
        }
        for field in ty.fields() {
            if let (Type::Enum(_) | Type::Struct(_), Some(bits)) = (&field.ty, field.bits) {
                let whole = self.builder.convert(value, int.is_signed(), ty.int().width());
                let part = self.extract(whole, bits, field.ty.int());
                self.check_value(part, field.ty.int(), &field.ty)?;
            }
        }
        Ok(())
    }

    /// Two operands, of which the first is not above the second just if the value is in the run.
    pub fn within(&mut self, value: Operand, int: Int, run: &RangeInclusive<i64>) -> (Operand, Operand) {
        let offset = self.builder.immediate(BinaryOp::Sub, value, int.bits(*run.start()));
        (offset, Operand::int(int.width(), (run.end() - run.start()) as u32))
    }
}
