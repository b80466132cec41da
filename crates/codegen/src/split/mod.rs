//! Splits words into bytes, for the back ends that ask for it.
//!
//! A word variable becomes two variables, and an array of words an array for each half. A temporary
//! becomes a list of byte sources, so resizing, or shifting by a whole byte, is only a renaming, and
//! constant bytes fold as they appear. An operation that needs a carry takes both halves at once.

mod arithmetic;
mod compare;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::backend::Facts;
use crate::mir::builder::Builder;
use crate::mir::{
    Element, Exit, Function, Index, Inst, Kind, Memory, Op, Parts, Place, Program, Src, Var, Variable,
    WideOp, Width, one,
};

/// The bytes of each variable of the wide program, low first.
type Bytes = IndexVec<Var, Parts<Src>>;

pub fn split_words(program: &mut Program, facts: &Facts) {
    let wide = std::mem::take(&mut program.vars);
    let mut bytes: Bytes = index_vec![Parts::new(); wide.len()];
    let vars = &mut program.vars;
    for var in wide.indices().filter(|&var| wide[var].global) {
        bytes[var] = declare(&wide[var], vars);
    }
    for function in &mut program.functions {
        for list in [&mut function.params, &mut function.results] {
            list.iter().for_each(|&var| bytes[var] = declare(&wide[var], vars));
            *list = list.iter().flat_map(|&var| variables(&bytes[var])).collect();
        }
    }
    for function in &mut program.functions {
        let out = Builder::new(vars, function, function.blocks.len());
        let mut splitter =
            Splitter { facts, wide: &wide, bytes: &mut bytes, out, extended: Default::default() };
        splitter.function(function);
        function.blocks = splitter.out.blocks;
        function.names.rename(|var| bytes[var].iter().map(|src| src.var()));
    }
}

/// Adds a variable for each byte of the wide one's elements.
fn declare(wide: &Variable, vars: &mut IndexVec<Var, Variable>) -> Parts<Src> {
    let count = wide.width.bytes() as usize;
    let half = |half: usize| {
        let every_other = |bytes: &[u8]| bytes.iter().copied().skip(half).step_by(count).collect::<Vec<_>>();
        let mut variable =
            Variable { width: Width::Byte, initial: every_other(&wide.initial), ..wide.clone() };
        variable.source = wide.source.map(|part| part.after(half as u8));
        if wide.width == Width::Word {
            variable.name += [".low", ".high"][half];
        }
        if let Kind::Array(array) = &mut variable.kind {
            array.len /= count as u32;
            if let Memory::Rom(bytes) = &mut array.memory {
                *bytes = every_other(bytes);
            }
        }
        Src::Var(vars.push(variable))
    };
    (0..count).map(half).collect()
}

fn variables(bytes: &[Src]) -> Parts<Var> {
    bytes.iter().map(|src| src.var().expect("only a temporary is renamed")).collect()
}

fn constant_bytes(value: u32, count: usize) -> Parts<Src> {
    (0..count).map(|byte| Src::Const((value >> (8 * byte)) as u8)).collect()
}

fn constant_of(bytes: &[Src]) -> Option<u32> {
    bytes.iter().rev().try_fold(0, |high, src| Some(high << 8 | u32::from(src.constant()?)))
}

struct Splitter<'a> {
    facts: &'a Facts,
    wide: &'a IndexVec<Var, Variable>,
    bytes: &'a mut Bytes,
    out: Builder<'a>,
    /// The words that are a byte and copies of its sign.
    extended: FxHashSet<[Src; 2]>,
}

impl Splitter<'_> {
    fn function(&mut self, function: &Function) {
        let mut locals: Vec<Var> = Vec::new();
        for block in &function.blocks {
            block.insts.iter().for_each(|inst| inst.op.each_write(|var| locals.push(var)));
        }
        locals.retain(|&var| !self.wide[var].temporary && self.bytes[var].is_empty());
        locals.sort_unstable();
        locals.dedup();
        locals.into_iter().for_each(|var| self.bytes[var] = declare(&self.wide[var], self.out.vars));

        let wide = self.wide;
        let assigns = |inst: &Inst| match &inst.op {
            Op::Move { dst, .. } => dst[0].var().is_some_and(|var| !wide[var].temporary),
            _ => false,
        };
        for (id, block) in function.blocks.iter_enumerated() {
            self.out.current = id;
            for run in block.insts.chunk_by(|one, next| assigns(one) && assigns(next)) {
                self.out.location = run[0].location;
                if assigns(&run[0]) { self.assign_all(run) } else { self.operation(&run[0].op) }
            }
            self.out.location = block.location;
            match &block.exit {
                &Exit::Branch { ref test, then, otherwise, chance } => {
                    self.out.set_odds(then, chance);
                    self.out.set_odds(otherwise, chance.map(|chance| 1.0 - chance));
                    self.test(test, then, otherwise);
                }
                exit => self.out.finish(exit.clone()),
            }
        }
    }

    fn fresh(&mut self, count: usize) -> Parts<Var> {
        (0..count).map(|_| self.out.local(Width::Byte)).collect()
    }

    fn assign(&mut self, dst: &[Var], src: &[Src]) {
        self.out.push(Op::Move { dst: dst.iter().copied().map(Place::Var).collect(), src: src.into() });
    }

    fn copy_of(&mut self, src: &[Src]) -> Parts<Src> {
        let copy = self.fresh(src.len());
        self.assign(&copy, src);
        copy.into_iter().map(Src::Var).collect()
    }

    /// Copies to variables that are no temporaries. A temporary may have been renamed to the bytes of
    /// one of those, so it is copied first if they would be overwritten too soon.
    fn assign_all(&mut self, moves: &[Inst]) {
        let (mut copies, mut overwritten) = (Vec::new(), FxHashSet::default());
        for Inst { op, location } in moves {
            let Op::Move { dst, src } = op else { continue };
            let (own, mut source) = (variables(&self.split(dst[0].into())), self.split(src[0]));
            overwritten.extend(own.iter().copied());
            let is_lost = |(src, own): (&Src, &Var)| {
                src.var().is_some_and(|var| var != *own && overwritten.contains(&var))
            };
            if source.iter().zip(&own).any(is_lost) {
                source = self.copy_of(&source);
            }
            copies.push((own, source, *location));
        }
        for (own, source, location) in copies {
            self.out.location = location;
            self.assign(&own, &source);
        }
    }

    fn operation(&mut self, op: &Op) {
        let value = match op {
            Op::Move { dst, src } => match (dst[0], self.split(src[0])) {
                (Place::Element(element), bytes) => {
                    let stores = self.elements(element).into_iter().map(Place::Element).zip(bytes);
                    return stores.for_each(|(dst, src)| self.out.push(Op::copy(dst, src)));
                }
                (_, bytes) if bytes[0].element().is_some() => {
                    bytes.into_iter().map(|src| self.copy_of(&[src])[0]).collect()
                }
                (_, bytes) => self.copy_of(&bytes),
            },
            Op::Binary { alu, left, right, .. } => {
                let (left, right) = (self.split(left[0]), self.split(right[0]));
                self.binary(*alu, &left, &right)
            }
            Op::Shift { shift, src, count, .. } => {
                let value = self.split(src[0]);
                self.shift(*shift, &value, *count)
            }
            Op::Wide { op, args, .. } => {
                let bytes: Parts<Src> = args.iter().flat_map(|&arg| self.split(arg)).collect();
                match op {
                    WideOp::Low => one(bytes[0]),
                    WideOp::High => one(bytes[1]),
                    WideOp::Concat => bytes,
                    WideOp::SignExtend => self.sign_extend(bytes[0]),
                    WideOp::Multiply | WideOp::Quotient | WideOp::Remainder | WideOp::Shift(_) => {
                        unreachable!("{op:?} is not legal on bytes")
                    }
                }
            }
            Op::Forget(var) => {
                return variables(&self.bytes[*var])
                    .into_iter()
                    .for_each(|var| self.out.push(Op::Forget(var)));
            }
            Op::Call(_) | Op::Interrupts(_) => return self.out.push(op.clone()),
            Op::Repeat { .. }
            | Op::SetUpAddress(_)
            | Op::SetUpIndex(_)
            | Op::Push(_)
            | Op::Pop(_)
            | Op::SaveLink(_)
            | Op::Clobber(_) => {
                unreachable!("only later passes add {op:?}")
            }
        };
        op.each_write(|temporary| self.bytes[temporary].clone_from(&value));
    }

    fn split(&mut self, src: Src) -> Parts<Src> {
        match src {
            Src::Const(_) | Src::AddressByte(..) => one(src),
            Src::Word(value) => constant_bytes(value.into(), 2),
            Src::Var(var) => self.bytes[var].clone(),
            Src::Address(array) => {
                (0..2).map(|byte| Src::AddressByte(variables(&self.bytes[array])[0], byte)).collect()
            }
            Src::Element(element) => self.elements(element).into_iter().map(Src::Element).collect(),
        }
    }

    /// Where each byte of the element is.
    fn elements(&mut self, element: Element) -> Parts<Element> {
        let arrays = variables(&self.bytes[element.array]);
        let (mut bytes, mut offset) = (Parts::<Src>::new(), element.offset);
        element.index.each_var(|var| bytes.extend(self.bytes[var].iter().copied()));
        let len = self.out.vars[arrays[0]].size() as i32;
        if bytes.len() == 2 && len - offset <= 256 {
            bytes.pop();
        }
        if let Some(high) = bytes.get(1).and_then(|high| high.constant()) {
            offset += i32::from(high) << 8;
            bytes.pop();
        }
        let index = match *bytes {
            [] => Index::None,
            [Src::Const(index)] => {
                offset += i32::from(index);
                Index::None
            }
            [low] => Index::Var(self.variable(low)),
            _ => Index::Pair(self.variable(bytes[0]), self.variable(bytes[1])),
        };
        arrays.into_iter().map(|array| Element { array, index, offset }).collect()
    }

    fn variable(&mut self, src: Src) -> Var {
        src.var().or_else(|| self.copy_of(&[src])[0].var()).expect("a copy is a variable")
    }
}
