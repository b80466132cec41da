//! Translates one instance: its parameters, locals and ways out.

use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use ply8_ir::{Access, BinaryOp, Element, FunctionId, ObjectId, Op, Operand, Terminator, Ty};
use ply8_probe::{FunctionSymbols, Probe};
use ply8_source::{Diagnostic, Span};

use super::builder::Builder;
use super::call::{Instance, Passing};
use super::control::OpenLoop;
use super::place::{Memory, Place, Position};
use super::storage::Family;
use super::symbols::describe;
use super::{Diverged, Flow, Unit};
use crate::evaluate::{Evaluator, Known};
use crate::hir::{self, Body, Data, Expr, LocalId};
use crate::types::Type;
use crate::{limits, stack};

pub struct Lowering<'u, 'a> {
    pub(super) unit: &'u mut Unit<'a>,
    pub source: &'a hir::Function,
    pub body: &'a Body,
    pub family: Family,
    pub builder: Builder,
    pub places: IndexVec<LocalId, Option<Place>>,
    /// For each local that has been declared, the text in which it can be named.
    pub scopes: IndexVec<LocalId, Option<Span>>,
    /// Where the innermost block or loop ends.
    pub scope_end: u32,
    pub known: Known,
    pub loops: Vec<OpenLoop>,
    pub symbols: FunctionSymbols,
    /// The variables that were lent by copying, which go back with the results.
    copied_back: Vec<usize>,
    /// Where local arrays have several copies: the counter, and the number of this activation.
    depth: Option<(ObjectId, Operand)>,
}

pub(super) fn lower(unit: &mut Unit, id: FunctionId, instance: &Instance) {
    let source = &unit.source.functions[instance.function];
    let body = source.body.as_ref().expect("only a faulty program lacks a body");
    let mut lowering = Lowering {
        builder: Builder::new(unit.functions[id].clone()),
        unit,
        source,
        body,
        family: instance.family(),
        places: index_vec![None; body.locals.len()],
        scopes: index_vec![None; body.locals.len()],
        scope_end: body.expr.span.end,
        known: Known::default(),
        loops: Vec::new(),
        symbols: FunctionSymbols::new(id, describe(&source.result), source.params.len()),
        copied_back: Vec::new(),
        depth: None,
    };
    lowering.trace(Probe::Enter(lowering.unit.symbols.len()), &[]);
    lowering.receive(instance);
    lowering.count_activation();
    if let Ok(results) = lowering.value(&body.expr) {
        lowering.builder.span = Span { start: body.expr.span.end - 1, ..body.expr.span };
        lowering.leave(results);
    }
    let Lowering { builder, symbols, .. } = lowering;
    unit.symbols.push(symbols);
    unit.operations += builder.operations;
    if unit.errors.is_empty() {
        unit.functions[id] = builder.finish();
    }
}

impl Lowering<'_, '_> {
    fn receive(&mut self, instance: &Instance) {
        let params: Vec<Operand> =
            self.builder.function().params().iter().map(|&param| param.into()).collect();
        let mut params = params.into_iter();
        for ((id, local), passing) in self.body.locals.iter_enumerated().zip(&instance.arguments) {
            match passing {
                Passing::Constant(bits) => {
                    let value = Data::constant(&local.name, local.ty.clone(), vec![*bits], local.span);
                    self.known.insert(id, Rc::new(value));
                }
                Passing::Lent(loan) => self.places[id] = Some(loan.place(&mut params)),
                Passing::Value | Passing::InOut => {
                    let first = self.builder.variables.len();
                    self.bind(id, params.by_ref().take(local.ty.size().cells as usize).collect());
                    if *passing == Passing::InOut {
                        self.copied_back.extend(first..self.builder.variables.len());
                    }
                }
            }
            self.describe_local(id);
        }
    }

    /// What takes the place of a local that holds the index of a loan, if it need not be kept.
    pub(super) fn unchanged_index(&self, local: LocalId) -> Option<&Expr> {
        let is_unchanged = self.unit.calls.unchanged_indexes.contains(&(self.family.function, local));
        is_unchanged.then(|| &self.body.summary.loan_indexes[&local].value)
    }

    fn activations(&self) -> u32 {
        self.unit.calls.activations[self.family.function]
    }

    fn count_activation(&mut self) {
        if self.activations() > 1 && self.body.summary.holds_arrays {
            let width = if self.activations() <= 256 { Ty::I8 } else { Ty::I16 };
            let name = format!("{}.depth", self.source.name);
            let counter = self.unit.storage.depth(&self.family, &name, width, self.source.span);
            let depth = self.builder.value(width, Op::Load(Element::fixed(counter, 0)));
            let deeper = self.builder.immediate(BinaryOp::Add, depth, 1);
            self.builder.push(Op::Store(Element::fixed(counter, 0), deeper), &[]);
            self.depth = Some((counter, depth));
        }
    }

    pub(super) fn leave(&mut self, mut results: Vec<Operand>) -> Diverged {
        self.trace(Probe::Leave(self.builder.span), &results);
        if let Some((counter, depth)) = self.depth {
            self.builder.push(Op::Store(Element::fixed(counter, 0), depth), &[]);
        }
        results.extend(self.copied_back.iter().map(|&variable| self.builder.variables[variable]));
        self.builder.terminate(Terminator::Return(results))
    }

    /// Gives a local without arrays its first value.
    pub fn bind(&mut self, local: LocalId, values: Vec<Operand>) {
        let variables = self.declare_variables(local);
        self.builder.mention(Access::Write, &variables, &values);
        self.places[local] = Some(match self.body.locals[local].mutable {
            true => {
                let first = self.builder.add_variables(&values);
                self.builder.name_variables(first, &variables);
                Place::Variables(first)
            }
            false => Place::Values(values),
        });
    }

    /// Room for a local or temporary value with arrays. What it held before is dead.
    pub(super) fn allocate(&mut self, name: &str, ty: &Type, span: Span) -> Flow<Place> {
        let name = format!("{}.{name}", self.source.name);
        let copies = if self.depth.is_some() { self.activations() } else { 1 };
        let region = self.unit.storage.local(&self.family, &name, ty, copies, span);
        let region = region.or_else(|error| self.unit.fail(error))?;
        let mut position = Position::default();
        match self.depth {
            Some((_, depth)) => position.add(depth, 1),
            None => {
                region.objects.iter().for_each(|&object| drop(self.builder.push(Op::Forget(object), &[])))
            }
        }
        Ok(Place::Memory(Memory { region, position }))
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) -> Flow<Data> {
        let evaluator = Evaluator::new(&self.unit.source.functions, &self.known, &mut self.unit.steps);
        evaluator.run(expr).map_err(|error| {
            self.unit.errors.extend(error);
            Diverged
        })
    }

    /// Gives what `work` emits the place of an expression.
    pub(super) fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        if self.unit.operations + self.builder.operations > limits::OPERATIONS {
            let error = Diagnostic::error("the program is too large")
                .label(self.source.span, "stopped in this function");
            return self.unit.fail(error.note(format!("the limit is {} operations", limits::OPERATIONS)));
        }
        let outer = std::mem::replace(&mut self.builder.span, span);
        let result = stack::ensure(|| work(self));
        self.builder.span = outer;
        result
    }
}

pub fn zeros(widths: &[Ty]) -> Vec<Operand> {
    widths.iter().map(|&width| Operand::int(width, 0)).collect()
}
