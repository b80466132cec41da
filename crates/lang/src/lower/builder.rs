//! Builds one function's SSA form from structured code.
//!
//! Mutable variables form a stack, and each holds the operand last assigned to it. A block takes a
//! parameter for every variable that was in scope when its label was made, so each edge just passes
//! what they hold. At the end, parameters that only ever get one value are removed.

use index_vec::{IndexVec, index_vec};
use ply8_ir::{
    self as ir, Access, BinaryOp, BlockId, Cond, Edge, Fault, Mention, Op, Operand, Terminator, Ty, UnaryOp,
    Value, VariableId, VariablePart,
};
use ply8_source::Span;

use super::{Diverged, Flow};

pub struct Builder {
    function: ir::Function,
    block: BlockId,
    /// The blocks in the order of the source.
    order: Vec<BlockId>,
    /// A block is made by the first edge to its label.
    blocks: Vec<Option<BlockId>>,
    pub variables: Vec<Operand>,
    /// What each of them is in the source. There may be more.
    names: Vec<Option<VariableId>>,
    mentions: Vec<Mention>,
    /// The parameters that stand for named variables.
    merges: Vec<(Value, VariableId)>,
    pub span: Span,
    /// Whether [`Builder::check`] does nothing.
    pub is_unchecked: bool,
    /// Instructions and edge arguments so far.
    pub operations: usize,
}

#[derive(Clone, Copy)]
pub struct Label {
    number: usize,
    variables: usize,
}

impl Builder {
    pub fn new(function: ir::Function) -> Self {
        let (block, span) = (ir::Function::ENTRY, function.span);
        Builder {
            function,
            block,
            order: vec![block],
            blocks: Vec::new(),
            variables: Vec::new(),
            names: Vec::new(),
            mentions: Vec::new(),
            merges: Vec::new(),
            span,
            is_unchecked: false,
            operations: 0,
        }
    }

    pub fn function(&self) -> &ir::Function {
        &self.function
    }

    pub fn width(&self, operand: Operand) -> Ty {
        self.function.type_of(operand)
    }

    /// Gives the number of the first.
    pub fn add_variables(&mut self, values: &[Operand]) -> usize {
        self.names.truncate(self.variables.len());
        self.variables.extend(values);
        self.names.resize(self.variables.len(), None);
        self.variables.len() - values.len()
    }

    pub fn name_variables(&mut self, first: usize, names: &[VariableId]) {
        self.names[first..].iter_mut().zip(names).for_each(|(name, &given)| *name = Some(given));
    }

    /// Those of some variables, if each has one.
    pub fn names(&self, first: usize, count: usize) -> Option<Vec<VariableId>> {
        self.names.get(first..first + count)?.iter().copied().collect()
    }

    /// Notes that the present expression reads the values from the variables, or writes them there.
    pub fn mention(&mut self, access: Access, variables: &[VariableId], values: &[Operand]) {
        let location = Some(self.span.into());
        for (&variable, operand) in variables.iter().zip(values) {
            let part = VariablePart::whole(variable);
            self.mentions.extend(operand.as_value().map(|value| Mention { value, access, location, part }));
        }
    }

    pub fn push(&mut self, op: Op, results: &[Ty]) -> Vec<Operand> {
        self.operations += 1;
        let mut builder =
            ir::Builder { function: &mut self.function, block: self.block, location: self.span.into() };
        builder.push(op, results).into_iter().map(Operand::Value).collect()
    }

    pub fn value(&mut self, ty: Ty, op: Op) -> Operand {
        self.push(op, &[ty])[0]
    }

    pub fn unary(&mut self, op: UnaryOp, to: Ty, operand: Operand) -> Operand {
        match operand {
            Operand::Const(from, bits) => Operand::int(to, op.apply(from, to, bits)),
            Operand::Value(_) => self.value(to, Op::Unary(op, operand)),
        }
    }

    pub fn resize(&mut self, operand: Operand, to: Ty) -> Operand {
        self.convert(operand, false, to)
    }

    pub fn convert(&mut self, operand: Operand, signed: bool, to: Ty) -> Operand {
        match self.width(operand) {
            from if from == to => operand,
            from if signed && from < to => self.unary(UnaryOp::SignExtend, to, operand),
            _ => self.unary(UnaryOp::Resize, to, operand),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        let ty = self.width(left);
        match (left.as_const(), right.as_const()) {
            (Some(left), Some(right)) => Operand::int(ty, op.apply(ty, left, right)),
            _ => self.value(ty, Op::Binary(op, left, right)),
        }
    }

    /// For arithmetic that the source does not spell out; does nothing where it can.
    pub fn immediate(&mut self, op: BinaryOp, left: Operand, right: u32) -> Operand {
        let ty = if op.is_shift() { Ty::I8 } else { self.width(left) };
        let neutral = match op {
            BinaryOp::Mul => 1,
            BinaryOp::And => ty.mask(),
            _ => 0,
        };
        if right & ty.mask() == neutral { left } else { self.binary(op, left, Operand::int(ty, right)) }
    }

    pub fn compare(&mut self, cond: Cond, left: Operand, right: Operand) -> Operand {
        self.value(Ty::I8, Op::Compare(cond, left, right))
    }

    fn decide(&self, cond: Cond, left: Operand, right: Operand) -> Option<bool> {
        Some(cond.holds(self.width(left), left.as_const()?, right.as_const()?))
    }

    /// The operands are unsigned, and may differ in width.
    pub fn check(&mut self, fault: Fault, cond: Cond, left: Operand, right: Operand) -> Flow<()> {
        let ty = match right.as_const() {
            _ if self.is_unchecked => return Ok(()),
            Some(bound) if bound <= self.width(left).mask() => self.width(left),
            Some(_) if matches!(cond, Cond::ULt | Cond::ULe) => return Ok(()),
            _ => self.width(left).max(self.width(right)),
        };
        let (left, right) = (self.resize(left, ty), self.resize(right, ty));
        let outcome = self.decide(cond, left, right);
        if outcome != Some(true) {
            self.push(Op::Check(fault, cond, left, right), &[]);
        }
        if outcome == Some(false) { Err(self.terminate(Terminator::Unreachable)) } else { Ok(()) }
    }

    pub fn label(&mut self) -> Label {
        self.blocks.push(None);
        Label { number: self.blocks.len() - 1, variables: self.variables.len() }
    }

    pub fn edge(&mut self, label: Label) -> Edge {
        let args = self.variables[..label.variables].to_vec();
        self.operations += args.len();
        let block = *self.blocks[label.number].get_or_insert_with(|| {
            let types: Vec<Ty> = args.iter().map(|&arg| self.function.type_of(arg)).collect();
            self.function.add_block(&types)
        });
        Edge::new(block, args)
    }

    /// Goes on at a label, if any edge leads there.
    pub fn enter(&mut self, label: Label) -> Flow<()> {
        self.block = self.blocks[label.number].ok_or(Diverged)?;
        self.order.push(self.block);
        self.variables = self.function.blocks[self.block].params.iter().map(|&param| param.into()).collect();
        let params = self.function.blocks[self.block].params.iter().zip(&self.names);
        self.merges.extend(params.filter_map(|(&param, &name)| Some((param, name?))));
        Ok(())
    }

    pub fn terminate(&mut self, terminator: Terminator) -> Diverged {
        let block = &mut self.function.blocks[self.block];
        (block.terminator, block.location) = (terminator, self.span.into());
        Diverged
    }

    pub fn jump(&mut self, label: Label) -> Diverged {
        let edge = self.edge(label);
        self.terminate(Terminator::Jump(edge))
    }

    pub fn branch(
        &mut self,
        cond: Cond,
        left: Operand,
        right: Operand,
        then: Label,
        otherwise: Label,
    ) -> Diverged {
        if let Some(holds) = self.decide(cond, left, right) {
            return self.jump(if holds { then } else { otherwise });
        }
        let (then, otherwise) = (self.edge(then), self.edge(otherwise));
        self.terminate(Terminator::Branch { cond, left, right, then, otherwise })
    }

    /// Puts blocks and values in order, without the needless parameters.
    pub fn finish(self) -> ir::Function {
        let mut function = self.function;
        let mut same = needless_params(&function);
        let mut numbers: IndexVec<BlockId, BlockId> = index_vec![ir::Function::ENTRY; function.blocks.len()];
        let mut types = IndexVec::new();
        let mut renamed: IndexVec<Value, Option<Value>> = index_vec![None; function.types.len()];
        for (number, &id) in self.order.iter().enumerate() {
            numbers[id] = BlockId::new(number);
            for value in function.blocks[id].definitions().filter(|&value| same.0[value].is_none()) {
                renamed[value] = Some(types.push(function.types[value]));
            }
        }
        let mut blocks = IndexVec::new();
        for &id in &self.order {
            let mut block = function.blocks[id].clone();
            for edge in block.terminator.edges_mut() {
                let mut params = function.blocks[edge.block].params.iter();
                edge.args.retain(|_| params.next().is_some_and(|&param| renamed[param].is_some()));
                edge.block = numbers[edge.block];
            }
            block.params.retain(|&param| renamed[param].is_some());
            let rename = |value: Value| renamed[value].expect("a value that is kept");
            block.definitions_mut().for_each(|value| *value = rename(*value));
            for operand in block.operands_mut() {
                *operand = same.resolve(*operand);
                if let Operand::Value(value) = operand {
                    *value = rename(*value);
                }
            }
            blocks.push(block);
        }
        let mentions = self.mentions.into_iter().filter_map(|mention| {
            Some(Mention { value: renamed[same.resolve(mention.value.into()).as_value()?]?, ..mention })
        });
        let merges = self.merges.into_iter().filter_map(|(param, variable)| {
            let part = VariablePart::whole(variable);
            Some(Mention { value: renamed[param]?, access: Access::Write, location: None, part })
        });
        function.mentions.extend(mentions.chain(merges));
        (function.blocks, function.types) = (blocks, types);
        function
    }
}

/// For each needless parameter, an operand that it always equals.
struct Replacements(IndexVec<Value, Option<Operand>>);

impl Replacements {
    fn resolve(&mut self, start: Operand) -> Operand {
        let mut end = start;
        while let Some(next) = end.as_value().and_then(|value| self.0[value]) {
            end = next;
        }
        if let Operand::Value(value) = start
            && end != start
        {
            self.0[value] = Some(end);
        }
        end
    }
}

fn needless_params(function: &ir::Function) -> Replacements {
    let mut incoming: IndexVec<BlockId, Vec<&Edge>> = index_vec![Vec::new(); function.blocks.len()];
    for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
        incoming[edge.block].push(edge);
    }
    let order = function.reverse_postorder();
    let mut same = Replacements(index_vec![None; function.types.len()]);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &order {
            for (number, &param) in function.blocks[block].params.iter().enumerate() {
                if same.0[param].is_some() {
                    continue;
                }
                let given = incoming[block].iter().map(|edge| same.resolve(edge.args[number]));
                let mut others = given.filter(|&operand| operand != param.into());
                if let Some(first) = others.next()
                    && others.all(|other| other == first)
                {
                    same.0[param] = Some(first);
                    changed = true;
                }
            }
        }
    }
    same
}
