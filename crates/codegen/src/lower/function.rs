//! One function's instructions, split into bytes and taken out of SSA form.
//!
//! A value is a list of byte sources, so resizing, or shifting by a whole byte, is only a renaming.
//! Copies are made freely here; coalescing removes them.

use index_vec::{IndexVec, index_vec};
use ply8_ir as ir;
use ply8_ir::analysis::Facts;
use ply8_ir::{BinaryOp, FunctionId, Goal, Operand, Terminator};
use ply8_source::Span;

use super::objects::Objects;
use crate::backend::Backend;
use crate::mir::{Block, BlockId, Bytes, Element, Exit, Index, Inst, Kind, Op, Place, Program, Src, Var};

pub struct Lowering<'a> {
    source: &'a ir::Function,
    facts: &'a Facts<'a>,
    id: FunctionId,
    objects: &'a Objects,
    pub backend: &'a dyn Backend,
    pub goal: Goal,
    program: &'a mut Program,
    values: IndexVec<ir::Value, Bytes<Src>>,
    /// The words that are a byte and copies of its sign.
    pub widened: Vec<[Src; 2]>,
    blocks: IndexVec<BlockId, Block>,
    /// Where code is being added.
    pub current: BlockId,
    span: Span,
}

pub fn lower(
    source: &ir::Function,
    facts: &Facts,
    id: FunctionId,
    objects: &Objects,
    backend: &dyn Backend,
    goal: Goal,
    program: &mut Program,
) -> IndexVec<BlockId, Block> {
    // Block n of the source is block n + 1 here, after an entry that takes the parameters.
    let blocks = index_vec![Block::empty(Exit::Unreachable, source.span); source.blocks.len() + 1];
    let values = index_vec![Bytes::new(); source.types.len()];
    let (current, span) = (crate::mir::ENTRY, source.span);
    let mut lowering = Lowering {
        source,
        facts,
        id,
        objects,
        backend,
        goal,
        program,
        values,
        widened: Vec::new(),
        blocks,
        current,
        span,
    };
    for &param in source.blocks.iter().flat_map(|block| &block.params) {
        lowering.values[param] =
            lowering.fresh(source.types[param].bytes() as usize).into_iter().map(Src::Var).collect();
    }
    let arriving = lowering.program.functions[id].params.clone();
    lowering.receive(source.params(), &arriving);
    lowering.finish(Exit::Jump(mapped(ir::Function::ENTRY)));
    for block in source.reverse_postorder() {
        lowering.block(block);
    }
    lowering.blocks
}

fn mapped(block: ir::BlockId) -> BlockId {
    BlockId::from_usize(block.index() + 1)
}

pub fn constant_bytes(value: u32, count: usize) -> Bytes<Src> {
    (0..count).map(|byte| Src::Const((value >> (8 * byte)) as u8)).collect()
}

pub fn constant_of(bytes: &[Src]) -> Option<u32> {
    bytes.iter().rev().try_fold(0, |high, src| Some(high << 8 | u32::from(src.constant()?)))
}

impl Lowering<'_> {
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::empty(Exit::Unreachable, self.span))
    }

    pub fn finish(&mut self, exit: Exit) {
        let block = &mut self.blocks[self.current];
        (block.exit, block.span) = (exit, self.span);
    }

    pub fn push(&mut self, op: Op) {
        self.blocks[self.current].insts.push(Inst { op, span: self.span });
    }

    pub fn fresh(&mut self, count: usize) -> Bytes<Var> {
        (0..count).map(|_| self.program.new_scalar(format!("{}.local", self.source.name))).collect()
    }

    fn bytes(&self, operand: Operand) -> Bytes<Src> {
        match operand {
            Operand::Value(value) => self.values[value].clone(),
            Operand::Const(ty, value) => constant_bytes(value, ty.bytes() as usize),
        }
    }

    pub fn assign(&mut self, dst: &[Var], src: &[Src]) {
        self.push(Op::Move { dst: dst.iter().copied().map(Place::Var).collect(), src: src.into() });
    }

    fn copy_of(&mut self, src: &[Src]) -> Bytes<Src> {
        let copy = self.fresh(src.len());
        self.assign(&copy, src);
        copy.into_iter().map(Src::Var).collect()
    }

    /// Copies a flat list of bytes into values, which get variables of their own if they have none.
    fn receive(&mut self, values: &[ir::Value], mut bytes: &[Var]) {
        for &value in values {
            let (own, rest) = bytes.split_at(self.source.types[value].bytes() as usize);
            let src: Bytes<Src> = own.iter().copied().map(Src::Var).collect();
            if self.values[value].is_empty() {
                self.values[value] = self.copy_of(&src);
            } else {
                self.assign(&self.variables(value), &src);
            }
            bytes = rest;
        }
    }

    /// Copies operands into a flat list of bytes, as if all at once.
    fn send(&mut self, mut bytes: &[Var], operands: &[Operand]) {
        let mut sources: Vec<Bytes<Src>> = operands.iter().map(|&operand| self.bytes(operand)).collect();
        let mut position = 0;
        for source in &mut sources {
            let count = source.len();
            let overwritten = &bytes[..position + count];
            let in_danger = |(src, own): (&Src, &Var)| {
                src.var().is_some_and(|var| var != *own && overwritten.contains(&var))
            };
            if source.iter().zip(&bytes[position..]).any(in_danger) {
                *source = self.copy_of(source);
            }
            position += count;
        }
        for source in sources {
            let (own, rest) = bytes.split_at(source.len());
            self.assign(own, &source);
            bytes = rest;
        }
    }

    fn variables(&self, value: ir::Value) -> Bytes<Var> {
        self.values[value].iter().map(|src| src.var().expect("a parameter has its own variables")).collect()
    }

    /// A block that passes the edge's arguments and goes on to its target.
    fn edge(&mut self, edge: &ir::Edge) -> BlockId {
        let (before, block) = (self.current, self.new_block());
        self.current = block;
        let params = &self.source.blocks[edge.block].params;
        let bytes: Vec<Var> = params.iter().flat_map(|&param| self.variables(param)).collect();
        self.send(&bytes, &edge.args);
        self.finish(Exit::Jump(mapped(edge.block)));
        self.current = before;
        block
    }

    fn block(&mut self, id: ir::BlockId) {
        let block = &self.source.blocks[id];
        self.current = mapped(id);
        for inst in &block.insts {
            self.span = inst.span;
            self.inst(inst);
        }
        self.span = block.span;
        match &block.terminator {
            Terminator::Jump(edge) => {
                let to = self.edge(edge);
                self.finish(Exit::Jump(to));
            }
            Terminator::Branch { cond, left, right, then, otherwise } => {
                let (then, otherwise) = (self.edge(then), self.edge(otherwise));
                self.compare(*cond, &self.bytes(*left), &self.bytes(*right), then, otherwise);
            }
            Terminator::Switch { value, arms, default } => {
                let arms: Vec<_> =
                    arms.iter().map(|(values, edge)| (values.as_slice(), self.edge(edge))).collect();
                let default = default.as_ref().map(|edge| self.edge(edge));
                self.switch(&self.bytes(*value), &arms, default);
            }
            Terminator::Return(operands) => {
                self.send(&self.program.functions[self.id].results.clone(), operands);
                self.finish(Exit::Return { link: Bytes::new() });
            }
            Terminator::Unreachable => self.finish(Exit::Unreachable),
        }
    }

    fn inst(&mut self, inst: &ir::Inst) {
        let width = inst.results.first().map_or(0, |&result| self.source.types[result].bytes() as usize);
        let value = match &inst.op {
            ir::Op::Unary(op, operand) => self.unary(*op, self.bytes(*operand), width),
            // Not every CPU has an `or`, and every one has an exclusive or.
            ir::Op::Binary(BinaryOp::Or, left, right)
                if self.facts.of(*left).maybe & self.facts.of(*right).maybe == 0 =>
            {
                self.binary(BinaryOp::Xor, &self.bytes(*left), &self.bytes(*right))
            }
            ir::Op::Binary(op, left, right) => self.binary(*op, &self.bytes(*left), &self.bytes(*right)),
            ir::Op::Load(element) => {
                let sources: Bytes<Src> = self.places(element).into_iter().map(Src::from).collect();
                if sources[0].var().is_some() {
                    self.copy_of(&sources)
                } else {
                    sources.into_iter().map(|src| self.copy_of(&[src])[0]).collect()
                }
            }
            ir::Op::AddressOf(object) => {
                (0..2).map(|byte| Src::AddressOf(self.objects[*object][0], byte)).collect()
            }
            ir::Op::Store(element, value) => {
                let (dst, src) = (self.places(element), self.bytes(*value));
                if dst[0].var().is_some() {
                    return self.push(Op::Move { dst, src });
                }
                return dst.into_iter().zip(src).for_each(|(dst, src)| self.push(Op::copy(dst, src)));
            }
            ir::Op::Forget(object) => {
                return self.objects[*object].iter().for_each(|&var| self.push(Op::Forget(var)));
            }
            ir::Op::Call(callee, args) => {
                self.send(&self.program.functions[*callee].params.clone(), args);
                self.push(Op::Call(*callee));
                return self.receive(&inst.results, &self.program.functions[*callee].results.clone());
            }
            ir::Op::Compare(..) | ir::Op::Check(..) => unreachable!("legalising removes {:?}", inst.op),
        };
        self.values[inst.results[0]] = value;
    }

    /// Where each byte of the element is.
    fn places(&mut self, element: &ir::Element) -> Bytes<Place> {
        let vars = &self.objects[element.object];
        let Kind::Array(array) = &self.program.vars[vars[0]].kind else {
            return vars.iter().copied().map(Place::Var).collect();
        };
        let mut bytes = self.bytes(element.index);
        if bytes.len() == 2 && (bytes[1] == Src::Const(0) || array.len as i32 - element.offset <= 256) {
            bytes.pop();
        }
        let mut offset = element.offset;
        if let Some(high) = bytes.get(1).and_then(|high| high.constant()) {
            offset += i32::from(high) << 8;
            bytes.pop();
        }
        let index = match *bytes {
            [Src::Const(index)] => {
                offset += i32::from(index);
                Index::None
            }
            [low] => Index::Byte(self.variable(low)),
            _ => Index::Word(self.variable(bytes[0]), self.variable(bytes[1])),
        };
        vars.iter().map(|&array| Place::Element(Element { array, index, offset })).collect()
    }

    fn variable(&mut self, src: Src) -> Var {
        src.var().or_else(|| self.copy_of(&[src])[0].var()).expect("a copy is a variable")
    }
}
