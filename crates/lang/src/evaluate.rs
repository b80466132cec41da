//! Runs checked code while compiling. Arithmetic is the IR's own, so a constant and the same
//! expression at run time cannot differ.

use std::rc::Rc;

use index_vec::IndexSlice;
use ply8_ir::{BinaryOp, Cond};
use ply8_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::hir::{Arm, Data, Expr, ExprKind, FnId, Function, LocalId, Loop, LoopId, Mode, covers};
use crate::types::{Bits, Type};
use crate::{limits, stack};

pub type Cells = SmallVec<[u32; 4]>;

/// The locals around an expression whose values are known.
pub type Known = FxHashMap<LocalId, Rc<Data>>;

pub struct Evaluator<'a> {
    functions: &'a IndexSlice<FnId, [Function]>,
    known: &'a Known,
    /// Counts for the whole compilation.
    steps: &'a mut u64,
    /// A stack of the cells of locals and temporaries.
    memory: Vec<u32>,
    frame: Vec<Option<Place>>,
    calls: u32,
    depth: u32,
}

#[derive(Clone)]
struct Place {
    /// Where the cells are, if not in memory.
    constant: Option<Rc<Data>>,
    at: usize,
    /// The number of elements, for an array or a slice.
    len: u32,
}

/// Why an expression gives no value.
enum Exit {
    Break(LoopId, Cells),
    Continue(LoopId),
    Return(Cells),
    Fault(Box<Diagnostic>),
    /// It called a function whose errors have been reported.
    Faulty,
}

type Flow<T> = Result<T, Exit>;

fn fault<T>(error: Diagnostic) -> Flow<T> {
    Err(Exit::Fault(Box::new(error)))
}

impl<'a> Evaluator<'a> {
    pub fn new(functions: &'a IndexSlice<FnId, [Function]>, known: &'a Known, steps: &'a mut u64) -> Self {
        Evaluator { functions, known, steps, memory: Vec::new(), frame: Vec::new(), calls: 0, depth: 0 }
    }

    /// A slice comes back as an array. The error is `None` if its cause has been reported.
    pub fn run(mut self, expr: &Expr) -> Result<Data, Option<Diagnostic>> {
        let outcome = match &expr.ty {
            Type::Slice(element) => self.place(expr).and_then(|place| {
                let ty = Type::Array(element.clone(), place.len);
                Ok((self.read(&place, &ty, expr.span)?, ty))
            }),
            ty => self.value(expr).map(|cells| (cells, ty.clone())),
        };
        match outcome {
            Ok((cells, ty)) => Ok(Data::constant("constant", ty, cells.into_vec(), expr.span)),
            Err(Exit::Fault(error)) if expr.span.contains(error.span()) => Err(Some(*error)),
            Err(Exit::Fault(error)) => Err(Some(error.label(expr.span, "while computing this"))),
            Err(_) => Err(None),
        }
    }

    fn spend(&mut self, steps: usize, span: Span) -> Flow<()> {
        if *self.steps > limits::STEPS {
            return Err(Exit::Faulty);
        }
        *self.steps += steps as u64;
        if *self.steps > limits::STEPS {
            let error = Diagnostic::error("computing constants takes too long").label(span, "stopped here");
            return fault(error.note(format!("the limit is {} steps", limits::STEPS)));
        }
        Ok(())
    }

    fn scalar(&mut self, expr: &Expr) -> Flow<u32> {
        Ok(self.value(expr)?[0])
    }

    fn optional(&mut self, expr: &Option<Box<Expr>>) -> Flow<Cells> {
        expr.as_ref().map_or(Ok(Cells::new()), |expr| self.value(expr))
    }

    fn value(&mut self, expr: &Expr) -> Flow<Cells> {
        self.spend(1, expr.span)?;
        self.depth += 1;
        let value = stack::ensure(|| self.compute(expr));
        self.depth -= 1;
        value
    }

    fn compute(&mut self, expr: &Expr) -> Flow<Cells> {
        let scalar = match &expr.kind {
            ExprKind::Scalar(bits) => *bits,
            ExprKind::Field(base, number) if let Some(bits) = base.ty.fields()[*number].bits => {
                bits.extract(self.scalar(base)?, expr.ty.int())
            }
            ExprKind::Data(_)
            | ExprKind::Local(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::String(..)
            | ExprKind::Slice { .. } => {
                let place = self.place(expr)?;
                return self.read(&place, &expr.ty, expr.span);
            }
            ExprKind::Len(slice) => match self.place(slice)?.len {
                len if expr.ty.int().range().contains(&len.into()) => len,
                len => return fault(length_does_not_fit(len, &expr.ty, expr.span)),
            },
            ExprKind::AddressOf(_) => return fault(not_constant(expr.span)),
            ExprKind::Zero | ExprKind::Array(_) | ExprKind::Repeat(_) | ExprKind::Struct(_) => {
                return self.aggregate(expr);
            }
            ExprKind::Unary(op, operand) => {
                let width = expr.ty.int().width();
                op.apply(width, width, self.scalar(operand)?)
            }
            ExprKind::Binary(op, left, right) => {
                apply(*op, &expr.ty, self.scalar(left)?, self.scalar(right)?)
            }
            ExprKind::Compare(cond, left, right) => {
                let (a, b) = (self.value(left)?, self.value(right)?);
                match left.ty.repr() {
                    Some(int) => cond.holds(int.width(), a[0], b[0]).into(),
                    None => ((a == b) == (*cond == Cond::Eq)).into(),
                }
            }
            ExprKind::Not(operand) => self.scalar(operand)? ^ 1,
            ExprKind::And(left, right) => (self.scalar(left)? != 0 && self.scalar(right)? != 0).into(),
            ExprKind::Or(left, right) => (self.scalar(left)? != 0 || self.scalar(right)? != 0).into(),
            ExprKind::Cast(operand) => match operand.ty.int().value(self.scalar(operand)?) {
                value if has_value(&expr.ty, value) => expr.ty.int().bits(value),
                value => {
                    return fault(
                        Diagnostic::error(format!("`{}` has no value {value}", expr.ty)).at(expr.span),
                    );
                }
            },
            ExprKind::Call(function, arguments) => return self.call(*function, arguments, expr.span),
            _ => return self.control(expr),
        };
        Ok(smallvec![scalar])
    }

    fn aggregate(&mut self, expr: &Expr) -> Flow<Cells> {
        let count = expr.ty.size().cells as usize;
        self.spend(count, expr.span)?;
        let mut cells = Cells::new();
        match &expr.kind {
            ExprKind::Zero => cells.resize(count, 0),
            ExprKind::Array(elements) => {
                for element in elements {
                    cells.extend(self.value(element)?);
                }
            }
            ExprKind::Repeat(element) => {
                cells.extend(self.value(element)?.iter().copied().cycle().take(count))
            }
            ExprKind::Struct(fields) => {
                cells.resize(count, 0);
                for (number, value) in fields {
                    let (field, value) = (&expr.ty.fields()[*number], self.value(value)?);
                    match field.bits {
                        Some(bits) => cells[0] = bits.insert(cells[0], value[0]),
                        None => cells[field.offset.cells as usize..][..value.len()].copy_from_slice(&value),
                    }
                }
            }
            _ => unreachable!("not an aggregate"),
        }
        Ok(cells)
    }

    fn control(&mut self, expr: &Expr) -> Flow<Cells> {
        match &expr.kind {
            ExprKind::Let(local, value) => {
                let place = self.temporary(value)?;
                self.bind(*local, place);
            }
            ExprKind::Assign { target, op, value } => self.assign(target, *op, value)?,
            ExprKind::Block(statements, tail) => {
                let mark = self.memory.len();
                let ran = statements.iter().try_for_each(|statement| self.value(statement).map(drop));
                let value = ran.and_then(|()| self.optional(tail));
                self.memory.truncate(mark);
                return value;
            }
            ExprKind::If { condition, then, otherwise } => {
                return if self.scalar(condition)? != 0 {
                    self.value(then)
                } else {
                    self.optional(otherwise)
                };
            }
            ExprKind::Match(subject, arms) => {
                let value = subject.ty.int().value(self.scalar(subject)?);
                self.spend(arms.len() / 8, expr.span)?;
                return self.select(value, arms);
            }
            ExprKind::Loop(id, kind, body) => {
                return match self.repeat(*id, kind, body) {
                    Err(Exit::Break(target, value)) if target == *id => Ok(value),
                    other => other,
                };
            }
            ExprKind::Break(id, value) => return Err(Exit::Break(*id, self.value(value)?)),
            ExprKind::Continue(id) => return Err(Exit::Continue(*id)),
            ExprKind::Return(value) => return Err(Exit::Return(self.optional(value)?)),
            ExprKind::Assert(condition, message) => {
                if self.scalar(condition)? == 0 {
                    return fault(assertion_failed(condition.span, message));
                }
            }
            ExprKind::Print(_) | ExprKind::Loan(..) => {}
            _ => unreachable!("not control flow"),
        }
        Ok(Cells::new())
    }

    fn select(&mut self, value: i64, arms: &[Arm]) -> Flow<Cells> {
        let mut arm = arms.iter().find(|arm| covers(&arm.values, value)).ok_or(Exit::Faulty)?;
        while let Some(guard) = &arm.guard
            && self.scalar(&guard.condition)? == 0
        {
            arm = &arms[guard.otherwise.iter().find(|(_, runs)| covers(runs, value)).ok_or(Exit::Faulty)?.0];
        }
        self.value(&arm.body)
    }

    fn assign(&mut self, target: &Expr, op: Option<BinaryOp>, value: &Expr) -> Flow<()> {
        let mut cells = self.value(value)?;
        let (whole, bits) = packed_in(target);
        let at = self.place(whole)?.at;
        if let Some(op) = op {
            let old = bits.map_or(self.memory[at], |bits| bits.extract(self.memory[at], target.ty.int()));
            cells[0] = apply(op, &target.ty, old, cells[0]);
        }
        if let Some(bits) = bits {
            cells[0] = bits.insert(self.memory[at], cells[0]);
        }
        self.memory[at..][..cells.len()].copy_from_slice(&cells);
        Ok(())
    }

    fn repeat(&mut self, id: LoopId, kind: &Loop, body: &Expr) -> Flow<Cells> {
        let pass = |this: &mut Self, local: Option<(LocalId, &[u32], &Type)>| {
            let mark = this.memory.len();
            if let Some((local, cells, ty)) = local {
                let place = this.push(cells, ty);
                this.bind(local, place);
            }
            let outcome = this.value(body);
            this.memory.truncate(mark);
            match outcome {
                Err(Exit::Continue(target)) if target == id => Ok(()),
                other => other.map(drop),
            }
        };
        match kind {
            Loop::Once => return self.value(body),
            Loop::Forever => loop {
                pass(self, None)?;
            },
            Loop::While(condition) => {
                while self.scalar(condition)? != 0 {
                    pass(self, None)?;
                }
            }
            Loop::Count { counter, start, end, inclusive, reverse, step } => {
                let int = start.ty.int();
                let first = int.value(self.scalar(start)?);
                let last = int.value(self.scalar(end)?) - i64::from(!inclusive);
                let spare = if step.from_start { (last - first).max(0) % i64::from(step.size) } else { 0 };
                let last = last - spare;
                for value in (first..=last).step_by(step.size as usize) {
                    let value = if *reverse { first + last - value } else { value };
                    pass(self, Some((*counter, &[int.bits(value)], &start.ty)))?;
                }
            }
            Loop::Each { element, over, reverse } => {
                let all = self.place(over)?;
                let ty = over.ty.element().ok_or(Exit::Faulty)?;
                for number in 0..all.len {
                    let number = if *reverse { all.len - 1 - number } else { number };
                    let cells = self.read(&all.clone().step(number * ty.size().cells, ty), ty, over.span)?;
                    pass(self, Some((*element, &cells, ty)))?;
                }
            }
        }
        Ok(Cells::new())
    }

    fn call(&mut self, id: FnId, arguments: &[Expr], span: Span) -> Flow<Cells> {
        let function = &self.functions[id];
        if !function.is_const {
            return fault(not_constant(span));
        }
        let body = function.body.as_ref().ok_or(Exit::Faulty)?;
        if self.calls >= limits::EVALUATION_DEPTH || self.depth >= 10 * limits::EVALUATION_DEPTH {
            let error = Diagnostic::error(format!("`{}` recurses too deeply for a constant", function.name));
            return fault(error.at(span).note(format!("the limit is {} calls", limits::EVALUATION_DEPTH)));
        }
        let mark = self.memory.len();
        let mut frame = Vec::with_capacity(body.locals.len());
        for (param, argument) in function.params.iter().zip(arguments) {
            frame.push(Some(match param.mode {
                Mode::Loan { .. } => self.place(argument)?,
                Mode::Value | Mode::Const => self.temporary(argument)?,
            }));
        }
        let callers = std::mem::replace(&mut self.frame, frame);
        self.calls += 1;
        let outcome = self.value(&body.expr);
        self.calls -= 1;
        self.frame = callers;
        self.memory.truncate(mark);
        match outcome {
            Err(Exit::Return(value)) => Ok(value),
            other => other,
        }
    }

    fn place(&mut self, expr: &Expr) -> Flow<Place> {
        stack::ensure(|| self.locate(expr))
    }

    fn locate(&mut self, expr: &Expr) -> Flow<Place> {
        let of_constant =
            |data: &Rc<Data>| Place { constant: Some(data.clone()), at: 0, len: length(&data.ty) };
        match &expr.kind {
            ExprKind::Data(data) if data.is_constant() => Ok(of_constant(data)),
            ExprKind::Data(_) => fault(not_constant(expr.span)),
            ExprKind::Local(local) => match self.frame.get(local.index()) {
                Some(Some(place)) => Ok(place.clone()),
                _ => self.known.get(local).map(of_constant).ok_or(Exit::Faulty),
            },
            ExprKind::Field(base, number) if base.ty.repr().is_none() => {
                Ok(self.place(base)?.step(base.ty.fields()[*number].offset.cells, &expr.ty))
            }
            ExprKind::Index(base, index) => {
                let (all, number) = (self.place(base)?, self.scalar(index)?);
                if number >= all.len {
                    return fault(index_out_of_bounds(number, all.len, index.span));
                }
                Ok(all.step(number * expr.ty.size().cells, &expr.ty))
            }
            ExprKind::Slice { base, start, end } => {
                let all = self.place(base)?;
                let start = self.optional(start)?.first().copied().unwrap_or(0);
                let end = self.optional(end)?.first().copied().unwrap_or(all.len);
                if start > end || end > all.len {
                    let error = format!("{start}..{end} is not a part of {} elements", all.len);
                    return fault(Diagnostic::error(error).at(expr.span));
                }
                let stride = expr.ty.element().map_or(0, |element| element.size().cells);
                Ok(Place { len: end - start, ..all.step(start * stride, &expr.ty) })
            }
            ExprKind::String(strings, index) => match self.scalar(index)? {
                number if number >= strings.count() => {
                    fault(index_out_of_bounds(number, strings.count(), index.span))
                }
                number => {
                    let [start, end] = [0, 1].map(|side| strings.starts.cells[number as usize + side]);
                    Ok(Place { at: start as usize, len: end - start, ..of_constant(&strings.bytes) })
                }
            },
            _ => self.temporary(expr),
        }
    }

    fn temporary(&mut self, expr: &Expr) -> Flow<Place> {
        let cells = self.value(expr)?;
        Ok(self.push(&cells, &expr.ty))
    }

    fn push(&mut self, cells: &[u32], ty: &Type) -> Place {
        let at = self.memory.len();
        self.memory.extend_from_slice(cells);
        Place { constant: None, at, len: length(ty) }
    }

    fn bind(&mut self, local: LocalId, place: Place) {
        if self.frame.len() <= local.index() {
            self.frame.resize(local.index() + 1, None);
        }
        self.frame[local.index()] = Some(place);
    }

    fn read(&mut self, place: &Place, ty: &Type, span: Span) -> Flow<Cells> {
        let count = ty.size().cells as usize;
        self.spend(count.saturating_sub(1), span)?;
        let cells = place.constant.as_ref().map_or(&self.memory, |data| &data.cells);
        Ok(Cells::from_slice(&cells[place.at..][..count]))
    }
}

impl Place {
    /// The part of type `ty` that begins so many cells on.
    fn step(self, cells: u32, ty: &Type) -> Place {
        Place { at: self.at + cells as usize, len: length(ty), ..self }
    }
}

fn length(ty: &Type) -> u32 {
    if let Type::Array(_, len) = ty { *len } else { 0 }
}

/// The outermost packed struct that a field lies in, and where; otherwise the expression itself.
pub fn packed_in(expr: &Expr) -> (&Expr, Option<Bits>) {
    if let ExprKind::Field(base, number) = &expr.kind
        && let Some(bits) = base.ty.fields()[*number].bits
    {
        let (whole, outer) = packed_in(base);
        return (whole, Some(Bits { shift: bits.shift + outer.map_or(0, |outer| outer.shift), ..bits }));
    }
    (expr, None)
}

fn apply(op: BinaryOp, ty: &Type, left: u32, right: u32) -> u32 {
    op.apply(ty.int().width(), left, if op.is_shift() { right.min(255) } else { right })
}

/// Whether an integer may be cast to the type.
fn has_value(ty: &Type, value: i64) -> bool {
    match ty {
        Type::Enum(named) => named.definition.variants.iter().any(|variant| variant.1 == value),
        _ => ty.fields().iter().all(|field| {
            let int = field.ty.int();
            field.bits.is_none_or(|bits| has_value(&field.ty, int.value(bits.extract(value as u32, int))))
        }),
    }
}

fn not_constant(span: Span) -> Diagnostic {
    Diagnostic::error("this is not known when compiling").at(span)
}

fn assertion_failed(span: Span, message: &Option<String>) -> Diagnostic {
    let message = message.as_ref().map_or(String::new(), |message| format!(": {message}"));
    Diagnostic::error(format!("assertion failed{message}")).label(span, "this is false")
}

pub fn index_out_of_bounds(index: u32, len: u32, span: Span) -> Diagnostic {
    Diagnostic::error(format!("index {index} is out of bounds: the length is {len}")).at(span)
}

pub fn length_does_not_fit(len: u32, ty: &Type, span: Span) -> Diagnostic {
    Diagnostic::error(format!("this length can be {len}, which does not fit `{ty}`"))
        .at(span)
        .help("count in a wider type, as in `.len() as u16`")
}
