//! Calls, and the instances that they ask for.

use ply8_ir::{Op, Operand, Terminator, Ty};
use ply8_source::{Diagnostic, Span};

use super::Flow;
use super::function::Lowering;
use super::place::{Length, Memory, Place, Position, Slice};
use super::pool::{PoolId, Pooled};
use super::storage::{Family, Region, Storage};
use crate::hir::{self, Data, Expr, ExprKind, FnId, Mode, Param};
use crate::limits;
use crate::types::Type;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    pub function: FnId,
    pub arguments: Vec<Passing>,
    /// The interrupt handler that it runs under. Each has its own instances, and so its own frames.
    pub handler: Option<FnId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Passing {
    /// One parameter for each cell.
    Value,
    /// The same, and its last value comes back after the results.
    InOut,
    Constant(u32),
    Lent(Loan),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Loan {
    region: Region,
    /// Its position in the region is a parameter.
    is_part: bool,
    /// For a slice. Unless it is exact, the length is a parameter too.
    length: Option<Length>,
    pool: Option<PoolId>,
}

impl Loan {
    fn params(&self) -> impl Iterator<Item = Ty> {
        let len = self.length.filter(|length| matches!(length, Length::AtMost(_))).map(Length::width);
        self.is_part.then_some(self.region.index_width()).into_iter().chain(len)
    }

    /// The borrower's view, from its parameters.
    pub fn place(&self, params: &mut impl Iterator<Item = Operand>) -> Place {
        let mut param = || params.next().expect("the signature has this parameter");
        let mut position = Position::default();
        if self.is_part {
            position.add(param(), 1);
        }
        let first = Memory { region: self.region.clone(), position };
        let Some(length) = self.length else { return Place::Memory(first) };
        let len = match length {
            Length::Exactly(len) => Operand::int(length.width(), len),
            Length::AtMost(_) => param(),
        };
        Place::Slice(Slice { first, len, length, pool: self.pool })
    }
}

impl Instance {
    /// The widths of parameters and results.
    pub fn signature(&self, function: &hir::Function) -> (Vec<Ty>, Vec<Ty>) {
        let (mut params, mut results) = (Vec::new(), function.result.leaves());
        for (param, passing) in function.params.iter().zip(&self.arguments) {
            match passing {
                Passing::Value => params.extend(param.ty.leaves()),
                Passing::InOut => {
                    params.extend(param.ty.leaves());
                    results.extend(param.ty.leaves());
                }
                Passing::Constant(_) => {}
                Passing::Lent(loan) => params.extend(loan.params()),
            }
        }
        (params, results)
    }

    pub fn family(&self) -> Family {
        let constant = |passing: &Passing| match *passing {
            Passing::Constant(bits) | Passing::Lent(Loan { length: Some(Length::Exactly(bits)), .. }) => {
                Some(bits)
            }
            _ => None,
        };
        Family {
            function: self.function,
            handler: self.handler,
            constants: self.arguments.iter().map(constant).collect(),
        }
    }

    /// As in `generate<White>` or `clear<board>`.
    pub fn name(&self, program: &hir::Program, storage: &Storage) -> String {
        let function = &program.functions[self.function];
        let detail = |(param, passing): (&Param, &Passing)| match passing {
            Passing::Constant(bits) => Some(param.ty.show(param.ty.int().value(*bits))),
            Passing::Lent(Loan { region, pool: None, .. }) => {
                let name = &storage.objects[region.objects[0]].name;
                let name = name.strip_suffix(&first_leaf(&param.ty)).unwrap_or(name);
                name.rsplit("::").next().map(str::to_owned)
            }
            _ => None,
        };
        let handler = self.handler.map(|handler| program.functions[handler].name.clone());
        let details: Vec<_> =
            function.params.iter().zip(&self.arguments).filter_map(detail).chain(handler).collect();
        if details.is_empty() {
            function.name.clone()
        } else {
            format!("{}<{}>", function.name, details.join(","))
        }
    }
}

/// What the name of a type's first object adds to the name of the data: `.best.from`.
fn first_leaf(ty: &Type) -> String {
    match (ty.element(), ty.fields()) {
        (Some(element), _) => first_leaf(element),
        (_, [field, ..]) if field.bits.is_none() => format!(".{}{}", field.name, first_leaf(&field.ty)),
        _ => String::new(),
    }
}

impl Lowering<'_, '_> {
    pub(super) fn call(&mut self, id: FnId, arguments: &[Expr]) -> Flow<Vec<Operand>> {
        let (callee, span) = (&self.unit.source.functions[id], self.builder.span);
        let by_value = callee.params.iter().filter(|param| param.mode == Mode::Value).map(|param| &param.ty);
        if !by_value.chain([&callee.result]).all(Type::is_small) {
            return self.unit.fail(too_large_to_run(callee, span));
        }
        // A loan shows what later arguments do to it, so none is read until all are evaluated.
        let places =
            arguments.iter().enumerate().map(|(number, argument)| self.argument((id, number), argument));
        let places: Vec<Place> = places.collect::<Flow<_>>()?;
        let mut operands = Vec::new();
        let passings =
            callee.params.iter().zip(&places).map(|(param, place)| self.pass(param, place, &mut operands));
        let instance = Instance { function: id, arguments: passings.collect(), handler: self.family.handler };

        let (passings, (_, widths)) = (instance.arguments.clone(), instance.signature(callee));
        let function = self.unit.instance(instance, span)?;
        let copied_back = || {
            let all = callee.params.iter().zip(&places).zip(&passings);
            all.filter(|(_, passing)| **passing == Passing::InOut).map(|(lent, _)| lent)
        };
        copied_back().for_each(|(param, place)| self.describe_loan(place, &param.ty));
        let mut results = self.builder.push(Op::Call(function, operands), &widths);
        if callee.result == Type::Never {
            return Err(self.builder.terminate(Terminator::Unreachable));
        }
        for (param, place) in copied_back().rev() {
            let values = results.split_off(results.len() - param.ty.size().cells as usize);
            self.write(place, &param.ty, &values);
        }
        Ok(results)
    }

    fn argument(&mut self, id: PoolId, argument: &Expr) -> Flow<Place> {
        let callee = &self.unit.source.functions[id.0];
        let param = &callee.params[id.1];
        let is_pinned = matches!(&argument.root().kind, ExprKind::Data(data) if data.is_pinned());
        let is_free = argument.is_constant() && !is_pinned;
        match (param.mode, &param.ty) {
            (Mode::Loan { .. }, Type::Slice(_)) if is_free => {
                let array = self.evaluate(argument)?;
                self.pooled(id, &array, None).map(Place::Slice)
            }
            (Mode::Loan { .. }, _) if let ExprKind::String(strings, index) = &argument.kind => {
                let bytes = self.pooled(id, &strings.bytes, Some(strings.longest))?;
                self.string(strings, index, bytes).map(Place::Slice)
            }
            (Mode::Loan { .. }, Type::Slice(_)) => {
                let slice = self.place(argument)?.elements(&argument.ty);
                slice.pool.inspect(|&pool| self.unit.pools.join(pool, id));
                Ok(Place::Slice(slice))
            }
            (Mode::Loan { .. }, ty) if !is_free || ty.has_array() => self.place(argument),
            _ => self.value(argument).map(Place::Values),
        }
    }

    /// A constant in a parameter's pool. If only parts of it are lent, `longest_part` is the longest.
    fn pooled(&mut self, id: PoolId, array: &Data, longest_part: Option<u32>) -> Flow<Slice> {
        let callee = &self.unit.source.functions[id.0];
        let name = format!("{}.{}", callee.name, callee.params[id.1].name);
        let pooled = self.unit.pools.add(&mut self.unit.storage, id, &name, array, longest_part);
        let Pooled { pool, region, start, len, longest } = pooled.or_else(|error| self.unit.fail(error))?;
        let (mut position, length) = (Position::default(), Length::at_most(longest));
        position.add(Operand::int(Ty::I16, start), 1);
        let (first, len) = (Memory { region, position }, Operand::int(length.width(), len));
        Ok(Slice { first, len, length, pool: Some(pool) })
    }

    fn pass(&mut self, param: &Param, place: &Place, operands: &mut Vec<Operand>) -> Passing {
        let (memory, slice) = match (place, param.mode) {
            (Place::Memory(memory), _) => (memory, None),
            (Place::Slice(slice), _) => (&slice.first, Some(slice)),
            (Place::Values(values), Mode::Const) => {
                return Passing::Constant(values[0].as_const().expect("the checker wants a constant"));
            }
            (_, mode) => {
                operands.extend(self.read(place, &param.ty));
                return if mode == (Mode::Loan { mutable: true }) { Passing::InOut } else { Passing::Value };
            }
        };
        let is_part = memory.position.is_part;
        if is_part {
            operands.push(self.position(memory, memory.region.index_width()));
        }
        operands
            .extend(slice.filter(|slice| matches!(slice.length, Length::AtMost(_))).map(|slice| slice.len));
        let (length, pool) = (slice.map(|slice| slice.length), slice.and_then(|slice| slice.pool));
        Passing::Lent(Loan { region: memory.region.clone(), is_part, length, pool })
    }
}

pub fn too_large_to_run(function: &hir::Function, span: Span) -> Diagnostic {
    Diagnostic::error(format!("`{}` can only run when compiling", function.name))
        .label(span, "these arguments are not all constant")
        .label(function.span, "this takes or returns a large value")
        .note(format!("at run time, a value has no arrays, and at most {} bytes", limits::SMALL_STRUCT_BYTES))
}
