//! One function's instructions, split into bytes and taken out of SSA form.
//!
//! A value is a list of byte sources, so resizing, or shifting by a whole byte, is only a renaming.
//! Copies are made freely here; coalescing removes them.

use index_vec::{IndexVec, index_vec};
use ply8_ir as ir;
use ply8_ir::analysis::Facts;
use ply8_ir::{BinaryOp, FunctionId, Goal, Operand, Terminator, UnaryOp};
use ply8_source::Span;

use super::objects::Objects;
use crate::backend::Backend;
use crate::mir::{
    Alu, Block, BlockId, Bytes, Element, Exit, Index, Inst, Kind, Op, Place, Program, Shift, Src, Var,
};

pub struct Lowering<'a> {
    source: &'a ir::Function,
    facts: &'a Facts<'a>,
    id: FunctionId,
    objects: &'a Objects,
    pub backend: &'a dyn Backend,
    pub goal: Goal,
    program: &'a mut Program,
    values: IndexVec<ir::Value, Bytes<Src>>,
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
    let mut lowering =
        Lowering { source, facts, id, objects, backend, goal, program, values, blocks, current, span };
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

    fn push(&mut self, op: Op) {
        self.blocks[self.current].insts.push(Inst { op, span: self.span });
    }

    fn fresh(&mut self, count: usize) -> Bytes<Var> {
        (0..count).map(|_| self.program.new_scalar(format!("{}.local", self.source.name))).collect()
    }

    fn bytes(&self, operand: Operand) -> Bytes<Src> {
        match operand {
            Operand::Value(value) => self.values[value].clone(),
            Operand::Const(ty, value) => constant_bytes(value, ty.bytes() as usize),
        }
    }

    fn assign(&mut self, dst: &[Var], src: &[Src]) {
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

    fn unary(&mut self, op: UnaryOp, mut value: Bytes<Src>, width: usize) -> Bytes<Src> {
        match op {
            UnaryOp::Neg => self.sum(Alu::Sub, &constant_bytes(0, width), &value),
            UnaryOp::Not => {
                // A sum ends with its high byte and begins with its low one, so this order suits both.
                value
                    .iter_mut()
                    .rev()
                    .for_each(|byte| *byte = self.byte_op(Alu::Xor, *byte, Src::Const(0xff)));
                value
            }
            UnaryOp::Resize => {
                value.resize(width, Src::Const(0));
                value
            }
            UnaryOp::SignExtend if value.len() == width => value,
            UnaryOp::SignExtend => [value[0], self.byte_shift(Shift::Signed, value[0], 7)].into(),
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &[Src], right: &[Src]) -> Bytes<Src> {
        let mut bitwise =
            |alu| left.iter().zip(right).map(|(&left, &right)| self.byte_op(alu, left, right)).collect();
        let count = || right[0].constant().expect("legalising leaves only constant shifts");
        match op {
            BinaryOp::And => bitwise(Alu::And),
            BinaryOp::Or => bitwise(Alu::Or),
            BinaryOp::Xor => bitwise(Alu::Xor),
            BinaryOp::Add => self.sum(Alu::Add, left, right),
            BinaryOp::Sub => self.sum(Alu::Sub, left, right),
            BinaryOp::Shl => self.shift(Shift::Left, left, count()),
            BinaryOp::UShr => self.shift(Shift::Right, left, count()),
            BinaryOp::SShr => self.shift(Shift::Signed, left, count()),
            _ => unreachable!("legalising removes {op:?}"),
        }
    }

    pub fn byte_op(&mut self, alu: Alu, left: Src, right: Src) -> Src {
        match (alu, left, right) {
            (_, Src::Const(left), Src::Const(right)) => Src::Const(alu.apply(left, right)),
            (_, Src::Const(_), _) if alu.commutes() => self.byte_op(alu, right, left),
            (Alu::Sub, _, Src::Const(value)) => {
                self.byte_op(Alu::Add, left, Src::Const(value.wrapping_neg()))
            }
            (Alu::Add | Alu::Or | Alu::Xor, _, Src::Const(0)) | (Alu::And, _, Src::Const(0xff)) => left,
            (Alu::And, _, Src::Const(0)) | (Alu::Or, _, Src::Const(0xff)) => right,
            (Alu::And | Alu::Or, ..) if left == right => left,
            (Alu::Xor | Alu::Sub, ..) if left == right => Src::Const(0),
            (Alu::Add, ..) if left == right => self.byte_shift(Shift::Left, left, 1),
            _ => {
                let dst = self.fresh(1)[0];
                self.push(Op::binary(alu, Place::Var(dst), left, right));
                Src::Var(dst)
            }
        }
    }

    fn sum(&mut self, alu: Alu, left: &[Src], right: &[Src]) -> Bytes<Src> {
        let no_carry =
            left.len() == 1 || right[0] == Src::Const(0) || alu == Alu::Add && left[0] == Src::Const(0);
        if no_carry {
            return left.iter().zip(right).map(|(&left, &right)| self.byte_op(alu, left, right)).collect();
        }
        let constants = |bytes: &[Src]| bytes.iter().filter(|src| src.constant().is_some()).count();
        match (alu, constant_of(right)) {
            (Alu::Sub, Some(value)) => self.sum(Alu::Add, left, &constant_bytes(value.wrapping_neg(), 2)),
            (Alu::Sub, _) if !self.backend.facts().subtracts => match constant_of(left) {
                Some(value) => {
                    let negated = self.unary(UnaryOp::Not, right.into(), 2);
                    self.sum(Alu::Add, &negated, &constant_bytes(value + 1, 2))
                }
                None => {
                    let negated = self.unary(UnaryOp::Not, left.into(), 2);
                    let sum = self.sum(Alu::Add, &negated, right);
                    self.unary(UnaryOp::Not, sum, 2)
                }
            },
            (Alu::Add, _) if constants(left) > constants(right) => self.sum(alu, right, left),
            (Alu::Add, _) if left == right && self.backend.facts().shifts_words => {
                self.shift(Shift::Left, left, 1)
            }
            _ => {
                let dst = self.fresh(2);
                let places = dst.iter().copied().map(Place::Var).collect();
                self.push(Op::Binary { alu, dst: places, left: left.into(), right: right.into() });
                dst.into_iter().map(Src::Var).collect()
            }
        }
    }

    fn byte_shift(&mut self, shift: Shift, src: Src, count: u8) -> Src {
        match (shift, src) {
            _ if count == 0 => src,
            (Shift::Left, Src::Const(value)) => Src::Const(value << count),
            (Shift::Right, Src::Const(value)) => Src::Const(value >> count),
            (Shift::Signed, Src::Const(value)) => Src::Const((value as i8 >> count) as u8),
            _ => self.whole_shift(shift, &[src], count)[0],
        }
    }

    fn whole_shift(&mut self, shift: Shift, src: &[Src], count: u8) -> Bytes<Src> {
        let dst = self.fresh(src.len());
        self.push(Op::Shift { shift, dst: dst.clone(), src: src.into(), count });
        dst.into_iter().map(Src::Var).collect()
    }

    fn shift(&mut self, shift: Shift, value: &[Src], count: u8) -> Bytes<Src> {
        let &[low, high] = value else {
            return [self.byte_shift(shift, value[0], count)].into_iter().collect();
        };
        let left = shift == Shift::Left;
        if count == 0 {
            return value.into();
        }
        if count >= 8 {
            let moved = self.byte_shift(shift, if left { low } else { high }, count - 8);
            let filling =
                if shift == Shift::Signed { self.byte_shift(shift, high, 7) } else { Src::Const(0) };
            return if left { [filling, moved] } else { [moved, filling] }.into();
        }
        let shifts_words = self.backend.facts().shifts_words;
        if left && count == 1 && !shifts_words {
            return self.sum(Alu::Add, value, value);
        }
        let half_known = if left {
            low.constant().is_some() || high.constant().is_some() && count > 2
        } else {
            high.constant().is_some()
        };
        if shifts_words && count < 6 && !half_known {
            return self.whole_shift(shift, value, count);
        }
        // The two parts of the mixed byte have no bit in common, so any of or, xor and add joins them.
        if left {
            let (crossing, staying) =
                (self.byte_shift(Shift::Right, low, 8 - count), self.byte_shift(shift, high, count));
            let high = self.byte_op(Alu::Xor, staying, crossing);
            [self.byte_shift(shift, low, count), high].into()
        } else {
            let (crossing, staying) =
                (self.byte_shift(Shift::Left, high, 8 - count), self.byte_shift(Shift::Right, low, count));
            [self.byte_op(Alu::Xor, staying, crossing), self.byte_shift(shift, high, count)].into()
        }
    }
}
