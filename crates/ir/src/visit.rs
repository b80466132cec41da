//! Walks over operands and edges.

use smallvec::{SmallVec, smallvec};

use crate::{
    Block, BlockId, Count, Edge, Element, Function, FunctionId, Inst, ObjectId, Op, Operand, Terminator, Ty,
    Value,
};

impl Operand {
    /// A constant, cut to the width of the type.
    pub fn int(ty: Ty, bits: u32) -> Operand {
        Operand::Const(ty, bits & ty.mask())
    }

    pub fn as_value(self) -> Option<Value> {
        match self {
            Operand::Value(value) => Some(value),
            Operand::Const(..) => None,
        }
    }

    pub fn as_const(self) -> Option<u32> {
        match self {
            Operand::Value(_) => None,
            Operand::Const(_, bits) => Some(bits),
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand::Value(value)
    }
}

impl Element {
    pub fn new(object: ObjectId, index: impl Into<Operand>) -> Element {
        Element { object, index: index.into(), offset: 0 }
    }

    /// The element with a known number. That of a scalar is 0.
    pub fn fixed(object: ObjectId, number: u32) -> Element {
        Element::new(object, Operand::Const(if number < 256 { Ty::I8 } else { Ty::I16 }, number))
    }

    /// The element's number, if the index is a constant.
    pub fn number(&self) -> Option<u32> {
        self.index.as_const().map(|index| index.wrapping_add_signed(self.offset))
    }
}

/// The operands of an [`Op`], by either kind of reference.
macro_rules! op_operands {
    ($op:expr) => {{
        let (fixed, list) = match $op {
            Op::Unary(_, only) | Op::Load(Element { index: only, .. }) => ([Some(only), None], None),
            Op::Binary(_, first, second)
            | Op::Compare(_, first, second)
            | Op::Check(_, _, first, second)
            | Op::Store(Element { index: first, .. }, second) => ([Some(first), Some(second)], None),
            Op::Forget(_) | Op::AddressOf(_) => ([None, None], None),
            Op::Call(_, args) => ([None, None], Some(args)),
        };
        let [first, second] = fixed;
        first.into_iter().chain(second).chain(list.map(IntoIterator::into_iter).unwrap_or_default())
    }};
}

impl Op {
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = Operand> + '_ {
        op_operands!(self).copied()
    }

    #[inline]
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        op_operands!(self)
    }

    /// The element that is loaded or stored.
    pub fn element(&self) -> Option<&Element> {
        match self {
            Op::Load(element) | Op::Store(element, _) => Some(element),
            _ => None,
        }
    }

    pub fn element_mut(&mut self) -> Option<&mut Element> {
        match self {
            Op::Load(element) | Op::Store(element, _) => Some(element),
            _ => None,
        }
    }

    /// The object that the operation names.
    pub fn object(&self) -> Option<ObjectId> {
        match self {
            Op::Forget(object) | Op::AddressOf(object) => Some(*object),
            _ => self.element().map(|element| element.object),
        }
    }

    pub fn object_mut(&mut self) -> Option<&mut ObjectId> {
        match self {
            Op::Forget(object) | Op::AddressOf(object) => Some(object),
            _ => self.element_mut().map(|element| &mut element.object),
        }
    }

    pub fn callee(&self) -> Option<FunctionId> {
        match self {
            Op::Call(callee, _) => Some(*callee),
            _ => None,
        }
    }

    /// The result depends on the operands alone, and there is no other effect.
    pub fn is_pure(&self) -> bool {
        matches!(self, Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::AddressOf(_))
    }
}

impl Edge {
    /// An edge without arguments.
    pub fn to(block: BlockId) -> Edge {
        Edge::new(block, Vec::new())
    }

    pub fn new(block: BlockId, args: Vec<Operand>) -> Edge {
        Edge { block, args, count: Count::UNKNOWN }
    }

    /// Gives it the target and arguments of another, and returns its old ones. It keeps its odds.
    pub fn redirect(&mut self, to: Edge) -> Edge {
        std::mem::replace(self, Edge { count: self.count, ..to })
    }
}

/// The edges of a [`Terminator`], by either kind of reference.
macro_rules! terminator_edges {
    ($terminator:expr) => {{
        let (arms, first, second) = match $terminator {
            Terminator::Jump(edge) => (None, Some(edge), None),
            Terminator::Branch { then, otherwise, .. } => (None, Some(then), Some(otherwise)),
            Terminator::Switch { arms, default, .. } => (Some(arms), default.into(), None),
            Terminator::Return(_) | Terminator::Unreachable => (None, None, None),
        };
        arms.map(IntoIterator::into_iter).unwrap_or_default().map(|(_, edge)| edge).chain(first).chain(second)
    }};
}

impl Terminator {
    /// `then` comes before `otherwise`, and the arms before the default.
    #[inline]
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = &Edge> {
        terminator_edges!(self)
    }

    #[inline]
    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        terminator_edges!(self)
    }

    /// The target of each edge. A block may appear twice.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
        self.edges().map(|edge| edge.block)
    }

    /// What the terminator itself tests or returns, without the arguments of its edges.
    pub fn own_operands(&self) -> impl Iterator<Item = Operand> + use<> {
        let operands: SmallVec<[Operand; 2]> = match self {
            Terminator::Branch { left, right, .. } => smallvec![*left, *right],
            Terminator::Switch { value, .. } => smallvec![*value],
            Terminator::Return(results) => results.iter().copied().collect(),
            Terminator::Jump(_) | Terminator::Unreachable => SmallVec::new(),
        };
        operands.into_iter()
    }

    /// Its own operands, then the arguments of its edges.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + '_ {
        self.own_operands().chain(self.edges().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let operands: SmallVec<[&mut Operand; 4]> = match self {
            Terminator::Jump(edge) => edge.args.iter_mut().collect(),
            Terminator::Branch { left, right, then, otherwise, .. } => {
                [left, right].into_iter().chain(&mut then.args).chain(&mut otherwise.args).collect()
            }
            Terminator::Switch { value, arms, default } => {
                let edges = arms.iter_mut().map(|(_, edge)| edge).chain(default);
                std::iter::once(value).chain(edges.flat_map(|edge| &mut edge.args)).collect()
            }
            Terminator::Return(results) => results.iter_mut().collect(),
            Terminator::Unreachable => SmallVec::new(),
        };
        operands.into_iter()
    }
}

impl Block {
    /// The operands of the instructions and of the terminator.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + '_ {
        self.insts.iter().flat_map(|inst| inst.op.operands()).chain(self.terminator.operands())
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.insts.iter_mut().flat_map(|inst| inst.op.operands_mut()).chain(self.terminator.operands_mut())
    }

    /// The parameters, then the results of the instructions.
    pub fn definitions(&self) -> impl Iterator<Item = Value> + '_ {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }

    pub fn definitions_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.params.iter_mut().chain(self.insts.iter_mut().flat_map(|inst| &mut inst.results))
    }
}

impl Function {
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.iter_mut().flat_map(|block| &mut block.insts)
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand> + '_ {
        self.blocks.iter().flat_map(Block::operands)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.blocks.iter_mut().flat_map(Block::operands_mut)
    }

    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        self.blocks.iter_mut().flat_map(|block| block.terminator.edges_mut())
    }
}
