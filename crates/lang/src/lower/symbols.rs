//! What a debugger needs: names, types and statements, and in a traced build a probe for each step.

use std::sync::Arc;

use ply8_ir::{self as ir, Op, Operand, SourceVariable, Storage, Ty, VariableId};
use ply8_probe::{self as probe, Home, Probe, Variable};
use ply8_source::Span;

use super::function::Lowering;
use super::place::{Place, Slice};
use super::storage::Region;
use super::{Diverged, Flow, Unit};
use crate::evaluate::packed_in;
use crate::hir::{Data, Expr, ExprKind, LocalId};
use crate::request::Debugging;
use crate::types::{Int, Type};

pub fn describe(ty: &Type) -> probe::Type {
    let int = |int: Int| probe::Int { width: int.width(), is_signed: int.is_signed() };
    match ty {
        Type::Int(it) => probe::Type::Int(int(*it)),
        Type::Bool => probe::Type::Bool,
        Type::Enum(named) => probe::Type::Enum {
            name: named.name.clone(),
            repr: int(named.definition.repr),
            variants: named.definition.variants.as_slice().into(),
        },
        Type::Struct(named) => {
            let fields = ty.fields().iter().map(|field| probe::Field {
                name: field.name.clone(),
                ty: describe(&field.ty),
                bits: field.bits.map(|bits| bits.shift..bits.shift + bits.count),
            });
            probe::Type::Struct {
                name: named.name.clone(),
                packed: ty.repr().map(int),
                fields: fields.collect(),
            }
        }
        Type::Array(element, len) => probe::Type::Array(Arc::new(describe(element)), *len),
        Type::Slice(element) => probe::Type::Slice(Arc::new(describe(element))),
        Type::Unit | Type::Never | Type::Error => probe::Type::Unit,
    }
}

fn in_objects(region: &Region) -> Home {
    Home::Objects { objects: region.objects.clone(), is_pinned: region.pinned }
}

impl Unit<'_> {
    pub(super) fn globals(&self) -> Vec<Variable> {
        let global = |data: &Data| {
            let home = match (self.storage.region_of(data), data.storage) {
                (_, Storage::Rom) | (None, Storage::Ram | Storage::Shared) => {
                    Home::Constant(data.cells.clone())
                }
                (Some(region), _) => in_objects(region),
                (None, Storage::Persistent | Storage::Device(_)) => Home::None,
            };
            Variable { name: data.name.clone(), ty: describe(&data.ty), scope: data.span, home }
        };
        self.source.data.iter().map(|data| global(data)).collect()
    }
}

/// Has each access to memory happen where the source says, so that a debugger can read it at any statement.
pub fn keep_in_memory(program: &mut ir::Program) {
    let plain = program.objects.iter_mut().filter(|object| object.storage == Storage::Ram);
    plain.for_each(|object| object.storage = Storage::Shared);
    for block in program.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.insts.retain(|inst| !matches!(inst.op, Op::Forget(_)));
    }
}

impl Lowering<'_, '_> {
    fn is_described(&self) -> bool {
        self.unit.instrumentation.debugging != Debugging::Off
    }

    fn is_traced(&self) -> bool {
        self.unit.instrumentation.debugging == Debugging::Traced
    }

    pub(super) fn trace(&mut self, probe: Probe, arguments: &[Operand]) {
        if self.is_traced() {
            self.probe(probe, arguments);
        }
    }

    /// A block needs no mark, since its statements have theirs. Nor do the parts that the checker has made up.
    pub(super) fn begin_statement(&mut self, statement: &Expr) {
        let is_marked = match &statement.kind {
            _ if statement.span == self.builder.span => false,
            ExprKind::Block(parts, tail) => {
                parts.iter().chain(tail.as_deref()).any(|it| it.span == statement.span)
            }
            &ExprKind::Let(id, _) => self.body.locals[id].span != statement.span,
            _ => true,
        };
        if is_marked {
            self.begin_statement_at(statement.span);
        }
    }

    pub(super) fn begin_statement_at(&mut self, span: Span) {
        if self.is_described() {
            self.symbols.statements.push(span);
            let outer = std::mem::replace(&mut self.builder.span, span);
            self.trace(Probe::Statement(span), &[]);
            self.builder.span = outer;
        }
    }

    /// A `for` loop has given its variable the next value.
    pub(super) fn begin_turn(&mut self, id: LocalId) {
        self.describe_local(id);
        self.begin_statement_at(self.body.locals[id].span);
    }

    /// For a local that has just been given its value or its place.
    pub(super) fn describe_local(&mut self, id: LocalId) {
        let local = &self.body.locals[id];
        if !self.is_described() || local.name == "_" && id.index() >= self.source.params.len() {
            return;
        }
        let (home, arguments) = match self.places[id].clone() {
            None => (Home::Constant(self.known[&id].cells.clone()), Vec::new()),
            Some(Place::Memory(memory) | Place::Slice(Slice { first: memory, .. })) if !self.is_traced() => {
                (in_objects(&memory.region), Vec::new())
            }
            Some(place) => {
                let cells = if matches!(place, Place::Values(_) | Place::Variables(_)) {
                    self.declare_variables(id)
                } else {
                    Vec::new()
                };
                self.symbols.assignments.extend(cells.iter().map(|&cell| (self.builder.span, cell)));
                self.home(&place, &local.ty, cells)
            }
        };
        self.declare_symbol(&local.name, local.span, &local.ty, home, &arguments);
    }

    /// Only a traced build can say where a local loan points. Its indexes are checked where it is used.
    pub(super) fn describe_local_loan(&mut self, name: &str, at: Span, lent: &Expr) -> Flow<()> {
        let (mut home, mut arguments) = (Home::Objects { objects: Vec::new(), is_pinned: false }, Vec::new());
        if self.is_traced() && packed_in(lent).1.is_none() {
            self.builder.is_unchecked = true;
            let place = self.place(lent);
            self.builder.is_unchecked = false;
            let own = SourceVariable { name: name.to_owned(), declared: at, scope: Some(at) };
            let cells = match place.as_ref().map_err(|_| Diverged)? {
                &Place::Variables(first) => self.cells_from(first, lent.ty.size().cells as usize),
                Place::Values(_) => None,
                Place::Memory(_) | Place::Slice(_) => Some(Vec::new()),
            };
            let cells = cells.unwrap_or_else(|| self.cell_variables(own, &lent.ty));
            (home, arguments) = self.home(&place?, &lent.ty, cells);
        }
        if self.is_described() {
            self.declare_symbol(name, at, &lent.ty, home, &arguments);
        }
        Ok(())
    }

    /// With the arguments of its [`Probe::Declare`]. `cells` are for a place that is not in memory.
    fn home(&mut self, place: &Place, ty: &Type, cells: Vec<VariableId>) -> (Home, Vec<Operand>) {
        match place {
            Place::Memory(memory) => (in_objects(&memory.region), vec![self.position(memory, Ty::I16)]),
            Place::Slice(Slice { first, len, .. }) => {
                (in_objects(&first.region), vec![self.position(first, Ty::I16), *len])
            }
            Place::Values(_) | Place::Variables(_) => (Home::Cells(cells), self.read(place, ty)),
        }
    }

    fn declare_symbol(&mut self, name: &str, at: Span, ty: &Type, home: Home, arguments: &[Operand]) {
        self.trace(Probe::Declare(self.symbols.locals.len()), arguments);
        let scope = Span { end: self.scope_end, ..at };
        self.symbols.locals.push(Variable { name: name.to_owned(), ty: describe(ty), scope, home });
    }

    /// Those of the builder's variables from `first` on, if they are cells of a local.
    fn cells_from(&self, first: usize, count: usize) -> Option<Vec<VariableId>> {
        self.is_described().then(|| self.builder.names(first, count))?
    }

    pub(super) fn describe_assignment(&mut self, first: usize, values: &[Operand]) {
        if let Some(cells) = self.cells_from(first, values.len()) {
            self.symbols.assignments.extend(cells.iter().map(|&cell| (self.builder.span, cell)));
            self.trace(Probe::Assign(cells), values);
        }
    }

    /// The callee gets a copy of the place, and gives it back when it returns.
    pub(super) fn describe_loan(&mut self, place: &Place, ty: &Type) {
        if let &Place::Variables(first) = place
            && let Some(cells) = self.cells_from(first, ty.size().cells as usize)
        {
            self.trace(Probe::Lend(cells), &[]);
        }
    }
}
