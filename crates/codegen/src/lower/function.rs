//! One function's instructions, taken out of SSA form. Copies are made freely; coalescing removes them.
//!
//! Blocks are numbered so that a temporary's definition comes before its uses.

use index_vec::{IndexVec, index_vec};
use ply8_ir as ir;
use ply8_ir::analysis::ValueFacts;
use ply8_ir::{Cond, Count, FunctionId, Goal, Operand, Terminator};

use super::objects::Objects;
use super::width_of;
use crate::backend::Backend;
use crate::mir::builder::Builder;
use crate::mir::names::Names;
use crate::mir::{
    Block, BlockId, ENTRY, Element, Exit, Function, Index, Op, Parts, Place, Program, Src, Test, Var, one,
};

pub struct Lowering<'a> {
    pub source: &'a ir::Function,
    pub facts: &'a ValueFacts<'a>,
    id: FunctionId,
    pub objects: &'a Objects,
    functions: &'a IndexVec<FunctionId, Function>,
    pub backend: &'a dyn Backend,
    pub goal: Goal,
    pub out: Builder<'a>,
    pub names: Names,
    values: IndexVec<ir::Value, Option<Src>>,
    blocks: IndexVec<ir::BlockId, BlockId>,
}

pub fn lower(
    source: &ir::Function,
    facts: &ValueFacts,
    id: FunctionId,
    objects: &Objects,
    backend: &dyn Backend,
    goal: Goal,
    program: &mut Program,
) -> (IndexVec<BlockId, Block>, Names) {
    let Program { vars, functions, .. } = program;
    let order = source.reverse_postorder();
    // The source's blocks follow an entry that takes the parameters.
    let mut blocks = index_vec![ENTRY; source.blocks.len()];
    order.iter().zip(1..).for_each(|(&block, number)| blocks[block] = BlockId::from_usize(number));
    let out = Builder::new(vars, &functions[id], order.len() + 1);
    let values = index_vec![None; source.types.len()];
    let names = Names::default();
    let mut lowering =
        Lowering { source, facts, id, objects, functions, backend, goal, out, names, values, blocks };
    for &param in source.blocks.iter().flat_map(|block| &block.params) {
        lowering.values[param] = Some(Src::Var(lowering.out.local(width_of(source.types[param]))));
    }
    for (&param, &arriving) in source.params().iter().zip(&functions[id].params) {
        lowering.out.push(Op::copy(Place::Var(lowering.variable(param)), Src::Var(arriving)));
    }
    lowering.out.finish(Exit::Jump(lowering.blocks[ir::Function::ENTRY]));
    order.into_iter().for_each(|block| lowering.block(block));
    (lowering.out.blocks, lowering.names)
}

/// An extern function that is one operation. Until here it is a call, which no pass moves an access past.
fn intrinsic(callee: &Function) -> Option<Op> {
    let op = match callee.name.as_str() {
        "ply_disable_interrupts" => Op::Interrupts(false),
        "ply_enable_interrupts" => Op::Interrupts(true),
        _ => return None,
    };
    (callee.is_extern() && callee.params.is_empty() && callee.results.is_empty()).then_some(op)
}

impl Lowering<'_> {
    pub fn src(&self, operand: Operand) -> Src {
        match operand {
            Operand::Value(value) => self.values[value].expect("a definition comes before its uses"),
            Operand::Const(ty, value) => Src::number(width_of(ty), value),
        }
    }

    fn variable(&self, param: ir::Value) -> Var {
        self.values[param].and_then(Src::var).expect("a parameter has its own variable")
    }

    /// Copies operands into variables, as if all at once.
    fn send(&mut self, vars: &[Var], operands: &[Operand]) {
        let mut sources: Vec<Src> = operands.iter().map(|&operand| self.src(operand)).collect();
        for (position, source) in sources.iter_mut().enumerate() {
            if source.var().is_some_and(|var| vars[..position].contains(&var)) {
                *source = self.out.copy_of(*source);
            }
        }
        vars.iter().zip(sources).for_each(|(&var, src)| self.out.push(Op::copy(Place::Var(var), src)));
    }

    /// A block that passes the edge's arguments and goes on to its target.
    fn edge(&mut self, edge: &ir::Edge) -> BlockId {
        let (before, block) = (self.out.current, self.out.new_block());
        self.out.current = block;
        let params = &self.source.blocks[edge.block].params;
        self.send(&params.iter().map(|&param| self.variable(param)).collect::<Vec<_>>(), &edge.args);
        self.name_results(params, true);
        self.out.finish(Exit::Jump(self.blocks[edge.block]));
        self.out.current = before;
        self.out.set_odds(block, edge.count.get().map(|count| count + Count::SMOOTHING));
        block
    }

    pub fn compare(&mut self, cond: Cond, left: Src, right: Src, yes: BlockId, no: BlockId) {
        let (test, holds) = match cond {
            Cond::Eq | Cond::Ne => (Test::Equal(left, right), cond == Cond::Eq),
            Cond::ULt | Cond::UGe => (Test::Below(one(left), one(right)), cond == Cond::ULt),
            Cond::UGt | Cond::ULe => (Test::Below(one(right), one(left)), cond == Cond::UGt),
            Cond::SLt | Cond::SGe => (Test::Less(one(left), one(right)), cond == Cond::SLt),
            Cond::SGt | Cond::SLe => (Test::Less(one(right), one(left)), cond == Cond::SGt),
        };
        let (then, otherwise) = if holds { (yes, no) } else { (no, yes) };
        self.out.branch(test, then, otherwise);
    }

    fn block(&mut self, id: ir::BlockId) {
        let block = &self.source.blocks[id];
        self.out.current = self.blocks[id];
        for inst in &block.insts {
            self.out.location = inst.location;
            self.inst(inst);
            self.name_instruction(inst);
        }
        self.out.location = block.location;
        self.name_operands(
            block.terminator.own_operands(),
            matches!(block.terminator, Terminator::Return(_)),
        );
        match &block.terminator {
            Terminator::Jump(edge) => {
                let to = self.edge(edge);
                self.out.finish(Exit::Jump(to));
            }
            Terminator::Branch { cond, left, right, then, otherwise } => {
                let (then, otherwise) = (self.edge(then), self.edge(otherwise));
                self.compare(*cond, self.src(*left), self.src(*right), then, otherwise);
            }
            Terminator::Switch { value, arms, default } => {
                let arms: Vec<_> =
                    arms.iter().map(|(values, edge)| (values.as_slice(), self.edge(edge))).collect();
                let default = default.as_ref().map(|edge| self.edge(edge));
                self.switch(self.src(*value), &arms, default);
            }
            Terminator::Return(operands) => {
                self.send(&self.functions[self.id].results, operands);
                self.out.finish(Exit::Return { link: Parts::new() });
            }
            Terminator::Unreachable => self.out.finish(Exit::Unreachable),
        }
    }

    fn inst(&mut self, inst: &ir::Inst) {
        let value = match inst.op {
            ir::Op::Unary(op, operand) => {
                self.unary(op, self.src(operand), width_of(self.source.types[inst.results[0]]))
            }
            ir::Op::Binary(op, left, right) => self.binary(op, left, right),
            ir::Op::Load(element) => {
                let place = self.place(element);
                self.out.copy_of(place.into())
            }
            ir::Op::AddressOf(object) => Src::Address(self.objects[object]),
            ir::Op::Store(element, value) => {
                let place = self.place(element);
                return self.out.push(Op::copy(place, self.src(value)));
            }
            ir::Op::Forget(object) => return self.out.push(Op::Forget(self.objects[object])),
            ir::Op::Call(callee, _) if let Some(op) = intrinsic(&self.functions[callee]) => {
                return self.out.push(op);
            }
            ir::Op::Call(callee, ref args) => {
                self.send(&self.functions[callee].params, args);
                self.out.push(Op::Call(callee));
                for (&result, &returned) in inst.results.iter().zip(&self.functions[callee].results) {
                    self.values[result] = Some(self.out.copy_of(Src::Var(returned)));
                }
                return;
            }
            ir::Op::Compare(..) | ir::Op::Check(..) => unreachable!("legalising removes {:?}", inst.op),
        };
        self.values[inst.results[0]] = Some(value);
    }

    fn place(&mut self, element: ir::Element) -> Place {
        let (array, offset) = (self.objects[element.object], element.offset);
        if self.out.vars[array].array().is_none() {
            return Place::Var(array);
        }
        let index = match self.src(element.index) {
            address @ Src::Address(_) => self.out.copy_of(address),
            index => index,
        };
        Place::Element(match index.var() {
            Some(var) => Element { array, index: Index::Var(var), offset },
            None => {
                Element { array, index: Index::None, offset: offset + index.value().map_or(0, i32::from) }
            }
        })
    }
}
