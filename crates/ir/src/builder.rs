//! Makes functions, and adds to them.

use index_vec::IndexVec;
use ply8_source::Span;
use smallvec::SmallVec;

use crate::{
    BinaryOp, Block, BlockId, Cond, Count, Edge, Element, Function, FunctionId, Inline, Inst, Linkage,
    Location, Mentions, Op, Operand, Terminator, Ty, UnaryOp, Value,
};

impl Function {
    /// An internal function with an empty entry block.
    pub fn new(name: impl Into<String>, params: &[Ty], results: &[Ty]) -> Function {
        let name = name.into();
        let mut function = Function {
            source_name: name.clone(),
            name,
            linkage: Linkage::Internal,
            results: results.to_vec(),
            max_depth: None,
            inline: Inline::Auto,
            calls: Count::UNKNOWN,
            blocks: IndexVec::new(),
            types: IndexVec::new(),
            mentions: Mentions::default(),
            span: Span::NONE,
        };
        function.add_block(params);
        function
    }

    /// A new block that ends in [`Terminator::Unreachable`].
    pub fn add_block(&mut self, params: &[Ty]) -> BlockId {
        let params = params.iter().map(|&ty| self.types.push(ty)).collect();
        self.blocks.push(Block {
            params,
            insts: Vec::new(),
            terminator: Terminator::Unreachable,
            location: Location::NONE,
        })
    }

    pub fn add_param(&mut self, block: BlockId, ty: Ty) -> Value {
        let param = self.types.push(ty);
        self.blocks[block].params.push(param);
        param
    }
}

/// Appends instructions to a block.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: BlockId,
    /// The place given to what is appended.
    pub location: Location,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: BlockId) -> Self {
        Builder { function, block, location: Location::NONE }
    }

    pub fn push(&mut self, op: Op, results: &[Ty]) -> SmallVec<[Value; 2]> {
        let results: SmallVec<_> = results.iter().map(|&ty| self.function.types.push(ty)).collect();
        self.function.blocks[self.block].insts.push(Inst {
            results: results.clone(),
            op,
            location: self.location,
        });
        results
    }

    /// Appends an operation with one result.
    pub fn value(&mut self, ty: Ty, op: Op) -> Operand {
        self.push(op, &[ty])[0].into()
    }

    pub fn unary(&mut self, op: UnaryOp, ty: Ty, operand: Operand) -> Operand {
        self.value(ty, Op::Unary(op, operand))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        self.value(self.function.type_of(left), Op::Binary(op, left, right))
    }

    /// An operation with a constant on the right, which takes the type that it needs.
    pub fn immediate(&mut self, op: BinaryOp, left: Operand, right: u32) -> Operand {
        let ty = if op.is_shift() { Ty::I8 } else { self.function.type_of(left) };
        self.binary(op, left, Operand::int(ty, right))
    }

    pub fn compare(&mut self, cond: Cond, left: Operand, right: Operand) -> Operand {
        self.value(Ty::I8, Op::Compare(cond, left, right))
    }

    pub fn load(&mut self, ty: Ty, element: Element) -> Operand {
        self.value(ty, Op::Load(element))
    }

    pub fn store(&mut self, element: Element, value: Operand) {
        self.push(Op::Store(element, value), &[]);
    }

    pub fn call(&mut self, callee: FunctionId, args: Vec<Operand>, results: &[Ty]) -> SmallVec<[Value; 2]> {
        self.push(Op::Call(callee, args), results)
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.block];
        block.terminator = terminator;
        block.location = self.location;
    }

    pub fn jump(&mut self, block: BlockId, args: Vec<Operand>) {
        self.terminate(Terminator::Jump(Edge::new(block, args)));
    }

    pub fn branch(&mut self, cond: Cond, left: Operand, right: Operand, then: Edge, otherwise: Edge) {
        self.terminate(Terminator::Branch { cond, left, right, then, otherwise });
    }
}
