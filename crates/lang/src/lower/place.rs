//! Where values are, and how they are read and written.

use std::rc::Rc;

use ply8_ir::{BinaryOp, Cond, Element, Fault, Op, Operand, Storage, Ty};
use ply8_source::{Diagnostic, Span};

use super::Flow;
use super::function::Lowering;
use super::pool::PoolId;
use super::storage::Region;
use crate::evaluate::index_out_of_bounds;
use crate::hir::{Data, Expr, ExprKind, Strings};
use crate::types::{Field, Type};

#[derive(Clone)]
pub enum Place {
    /// A value without arrays that does not change.
    Values(Vec<Operand>),
    /// The builder's variables from this one on.
    Variables(usize),
    Memory(Memory),
    Slice(Slice),
}

#[derive(Clone)]
pub struct Memory {
    pub region: Region,
    pub position: Position,
}

/// A sum of multiples of indexes. It is computed only at an access, as narrowly as the object allows.
#[derive(Clone, Default)]
pub struct Position {
    terms: Vec<(Operand, u32)>,
    offset: u32,
    /// It lies inside something, even if at its start.
    pub is_part: bool,
}

#[derive(Clone)]
pub struct Slice {
    pub first: Memory,
    pub len: Operand,
    pub length: Length,
    pub pool: Option<PoolId>,
}

/// What a function that borrows a slice knows of its length.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Length {
    Exactly(u32),
    AtMost(u32),
}

impl Length {
    /// Bounds that fit a byte are all alike, so that they share an instance.
    pub fn at_most(longest: u32) -> Length {
        Length::AtMost(longest.max(255))
    }

    pub fn longest(self) -> u32 {
        let (Length::Exactly(longest) | Length::AtMost(longest)) = self;
        longest
    }

    pub fn width(self) -> Ty {
        if self.longest() <= 255 { Ty::I8 } else { Ty::I16 }
    }
}

impl Position {
    pub fn add(&mut self, index: Operand, stride: u32) {
        self.is_part = true;
        match index.as_const() {
            Some(number) => self.offset = self.offset.wrapping_add(number.wrapping_mul(stride)),
            None => self.terms.push((index, stride)),
        }
    }
}

impl Place {
    pub fn field(&self, field: &Field) -> Place {
        let leaves = field.offset.leaves as usize..(field.offset.leaves + field.ty.size().leaves) as usize;
        match self.clone() {
            Place::Values(values) => Place::Values(values[leaves].to_vec()),
            Place::Variables(first) => Place::Variables(first + leaves.start),
            Place::Memory(mut memory) => {
                match memory.region.pinned {
                    true => memory.position.add(Operand::int(Ty::I16, field.offset.bytes), 1),
                    false => memory.region.objects = memory.region.objects[leaves].to_vec(),
                }
                Place::Memory(memory)
            }
            Place::Slice(_) => unreachable!("a slice has no fields"),
        }
    }

    /// All the elements of an array or a slice.
    pub fn elements(&self, ty: &Type) -> Slice {
        match (self.clone(), ty) {
            (Place::Slice(slice), _) => slice,
            (Place::Memory(mut first), &Type::Array(_, len)) => {
                if !first.region.pinned {
                    first.region.count *= len;
                    first.position.offset = first.position.offset.wrapping_mul(len);
                    first
                        .position
                        .terms
                        .iter_mut()
                        .for_each(|(_, stride)| *stride = stride.wrapping_mul(len));
                }
                let length = Length::Exactly(len);
                Slice { first, len: Operand::int(length.width(), len), length, pool: None }
            }
            _ => unreachable!("arrays are in memory"),
        }
    }
}

impl Slice {
    /// Unchecked.
    fn advance(&self, index: Operand, element: &Type) -> Memory {
        let mut memory = self.first.clone();
        memory.position.add(index, if memory.region.pinned { element.size().bytes } else { 1 });
        memory
    }

    /// Unchecked.
    pub fn element(&self, index: Operand, element: &Type) -> Place {
        Place::Memory(self.advance(index, element))
    }
}

impl Lowering<'_, '_> {
    /// Where an expression's value is; if it is no place, it is put in one.
    pub(super) fn place(&mut self, expr: &Expr) -> Flow<Place> {
        self.at(expr.span, |this| match &expr.kind {
            ExprKind::Data(data) => this.global(data, expr.span),
            ExprKind::Local(local) => match (&this.places[*local], this.known.get(local).cloned()) {
                (Some(place), _) => Ok(place.clone()),
                (None, known) => this.global(&known.expect("a local is declared before its use"), expr.span),
            },
            ExprKind::Field(base, number) if base.ty.repr().is_none() => {
                Ok(this.place(base)?.field(&base.ty.fields()[*number]))
            }
            ExprKind::Index(base, index) => {
                let (slice, number) = (this.place(base)?.elements(&base.ty), this.scalar(index)?);
                if let (&Type::Array(_, len), Some(number)) = (&base.ty, number.as_const())
                    && index.is_constant()
                    && number >= len
                {
                    return this.unit.fail(index_out_of_bounds(number, len, index.span));
                }
                this.builder.check(Fault::Index, Cond::ULt, number, slice.len)?;
                Ok(slice.element(number, &expr.ty))
            }
            ExprKind::Slice { base, start, end } => {
                this.part(base, start.as_deref(), end.as_deref()).map(Place::Slice)
            }
            ExprKind::String(strings, index) if !expr.is_constant() => {
                let bytes = this.global(&strings.bytes, expr.span)?.elements(&strings.bytes.ty);
                this.string(strings, index, Slice { length: Length::at_most(strings.longest), ..bytes })
                    .map(Place::Slice)
            }
            ExprKind::String(..) => {
                let data = Rc::new(this.evaluate(expr)?);
                Ok(Place::Slice(this.global(&data, expr.span)?.elements(&data.ty)))
            }
            _ if !expr.ty.has_array() => this.value(expr).map(Place::Values),
            _ if expr.is_constant() => {
                this.evaluate(expr).and_then(|data| this.global(&Rc::new(data), expr.span))
            }
            _ => {
                let temporary = this.allocate("temporary", &expr.ty, expr.span)?;
                this.initialise(&temporary, expr)?;
                Ok(temporary)
            }
        })
    }

    fn global(&mut self, data: &Rc<Data>, span: Span) -> Flow<Place> {
        if let (Some(handler), Storage::Ram | Storage::Persistent) = (self.family.handler, data.storage) {
            let error =
                Diagnostic::error(format!("an interrupt handler uses `{}`, which is not shared", data.name))
                    .at(span)
                    .label(self.unit.source.functions[handler].span, "reached from this handler")
                    .label(data.span, "declare this with `#[shared]`");
            self.unit.errors.push(error);
        }
        let region = self.unit.storage.global(data).or_else(|error| self.unit.fail(error))?;
        Ok(Place::Memory(Memory { region, position: Position::default() }))
    }

    fn part(&mut self, base: &Expr, start: Option<&Expr>, end: Option<&Expr>) -> Flow<Slice> {
        let whole = self.place(base)?.elements(&base.ty);
        let start = start.map_or(Ok(Operand::int(Ty::I8, 0)), |start| self.scalar(start))?;
        let end = end.map_or(Ok(whole.len), |end| self.scalar(end))?;
        self.builder.check(Fault::Index, Cond::ULe, end, whole.len)?;
        self.builder.check(Fault::Index, Cond::ULe, start, end)?;
        let last = end.as_const().unwrap_or(self.builder.width(end).mask()).min(whole.length.longest());
        let length = Length::at_most(last.saturating_sub(start.as_const().unwrap_or(0)));
        let (from, to) =
            (self.builder.resize(start, length.width()), self.builder.resize(end, length.width()));
        let len = self.builder.binary(BinaryOp::Sub, to, from);
        let first = whole.advance(start, base.ty.element().expect("only arrays have parts"));
        Ok(Slice { first, len, length, pool: whole.pool })
    }

    /// One of a table of strings. `bytes` begins where the first does, and has room for the length of any.
    pub(super) fn string(&mut self, strings: &Strings, index: &Expr, bytes: Slice) -> Flow<Slice> {
        let number = self.scalar(index)?;
        self.builder.check(Fault::Index, Cond::ULt, number, Operand::int(Ty::I16, strings.count()))?;
        let starts = self.global(&strings.starts, index.span)?.elements(&strings.starts.ty);
        let ty = strings.starts.ty.element().expect("it is an array");
        let [start, end] = [0, 1].map(|side| {
            let mut entry = starts.advance(number, ty);
            entry.position.add(Operand::int(Ty::I8, side), 1);
            self.read(&Place::Memory(entry), ty)[0]
        });
        let [from, to] = [start, end].map(|bound| self.builder.resize(bound, bytes.length.width()));
        let len = self.builder.binary(BinaryOp::Sub, to, from);
        Ok(Slice { first: bytes.advance(start, &Type::U8), len, ..bytes })
    }

    /// The position without its constant offset.
    fn index(&mut self, memory: &Memory, width: Ty) -> Option<Operand> {
        let mut sum = None;
        for &(index, stride) in &memory.position.terms {
            let index = self.builder.resize(index, width);
            let term = self.builder.immediate(BinaryOp::Mul, index, stride);
            sum = Some(sum.map_or(term, |sum| self.builder.binary(BinaryOp::Add, sum, term)));
        }
        sum
    }

    pub fn position(&mut self, memory: &Memory, width: Ty) -> Operand {
        match self.index(memory, width) {
            Some(index) => self.builder.immediate(BinaryOp::Add, index, memory.position.offset),
            None => Operand::int(width, memory.position.offset),
        }
    }

    /// For each cell of a value without arrays, its width and its elements: one, or one a byte.
    fn cells(&mut self, memory: &Memory, ty: &Type) -> Vec<(Ty, Vec<Element>)> {
        let index = match memory.position.terms[..] {
            [(index, 1)] if self.builder.width(index) == Ty::I8 => Some(index),
            _ => self.index(memory, memory.region.index_width()),
        };
        let element = |object, beyond: u32| {
            let offset = memory.position.offset + beyond;
            index.map_or(Element::fixed(object, offset), |index| Element {
                object,
                index,
                offset: offset as i32,
            })
        };
        let (objects, mut bytes) = (&memory.region.objects, 0..);
        let cell = |(leaf, width): (usize, Ty)| match memory.region.pinned {
            true => (
                width,
                bytes.by_ref().take(width.bytes() as usize).map(|at| element(objects[0], at)).collect(),
            ),
            false => (width, vec![element(objects[leaf], 0)]),
        };
        ty.leaves().into_iter().enumerate().map(cell).collect()
    }

    /// The type has no arrays.
    pub fn read(&mut self, place: &Place, ty: &Type) -> Vec<Operand> {
        match place {
            Place::Values(values) => values.clone(),
            Place::Variables(first) => self.builder.variables[*first..][..ty.size().cells as usize].to_vec(),
            Place::Memory(memory) => {
                let object = &self.unit.storage.objects[memory.region.objects[0]];
                if matches!(object.storage, Storage::Device(_)) && !ty.takes_any_bits() {
                    let error =
                        Diagnostic::error(format!("hardware may give bits that are no value of `{ty}`"))
                            .label(self.builder.span, "this reads a device")
                            .label(
                                object.span,
                                "to read it, declare it as an integer, and compare or cast that",
                            );
                    self.unit.errors.push(error);
                }
                let cells = self.cells(memory, ty);
                cells.into_iter().map(|(width, elements)| self.load(width, &elements)).collect()
            }
            Place::Slice(_) => unreachable!("a slice is not a value"),
        }
    }

    fn load(&mut self, width: Ty, elements: &[Element]) -> Operand {
        let each = if elements.len() == 1 { width } else { Ty::I8 };
        let mut whole = None;
        for (number, &element) in (0..).zip(elements) {
            let part = self.builder.value(each, Op::Load(element));
            let part = self.builder.resize(part, width);
            let part = self.builder.immediate(BinaryOp::Shl, part, 8 * number);
            whole = Some(whole.map_or(part, |whole| self.builder.binary(BinaryOp::Or, whole, part)));
        }
        whole.expect("a cell has an element")
    }

    /// The type has no arrays.
    pub fn write(&mut self, place: &Place, ty: &Type, values: &[Operand]) {
        match place {
            Place::Variables(first) => {
                self.builder.variables[*first..][..values.len()].copy_from_slice(values);
                self.describe_assignment(*first, values);
            }
            Place::Memory(memory) => {
                for ((width, elements), &value) in self.cells(memory, ty).into_iter().zip(values) {
                    let each = if elements.len() == 1 { width } else { Ty::I8 };
                    for (number, element) in (0..).zip(elements) {
                        let part = self.builder.immediate(BinaryOp::UShr, value, 8 * number);
                        let part = self.builder.resize(part, each);
                        self.builder.push(Op::Store(element, part), &[]);
                    }
                }
            }
            Place::Values(_) | Place::Slice(_) => unreachable!("the checker refuses this assignment"),
        }
    }

    pub(super) fn address_of(&mut self, expr: &Expr) -> Flow<Operand> {
        let (Place::Memory(memory) | Place::Slice(Slice { first: memory, .. })) = self.place(expr)? else {
            unreachable!("pinned data is in memory")
        };
        let object = memory.region.objects[0];
        let start = match self.unit.storage.objects[object].at {
            Some(address) => Operand::int(Ty::I16, address.into()),
            None => self.builder.value(Ty::I16, Op::AddressOf(object)),
        };
        let offset = self.position(&memory, Ty::I16);
        Ok(self.builder.binary(BinaryOp::Add, start, offset))
    }
}
