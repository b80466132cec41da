//! Adds blocks, operations and local variables to a function that a pass is writing.

use index_vec::IndexVec;
use ply8_ir::Location;
use rustc_hash::FxHashMap;

use super::{
    Alu, Block, BlockId, ENTRY, Exit, Function, Inst, Op, Place, Shift, Src, Test, Var, Variable, WideOp,
    Width, one,
};

pub struct Builder<'a> {
    pub vars: &'a mut IndexVec<Var, Variable>,
    pub blocks: IndexVec<BlockId, Block>,
    /// Where code is being added.
    pub current: BlockId,
    pub location: Location,
    /// What each new variable starts as.
    local: Variable,
    odds: FxHashMap<BlockId, f64>,
}

impl<'a> Builder<'a> {
    /// Starts with `blocks` empty blocks.
    pub fn new(vars: &'a mut IndexVec<Var, Variable>, function: &Function, blocks: usize) -> Self {
        Builder {
            vars,
            blocks: index_vec::index_vec![Block::empty(Exit::Unreachable, function.span.into()); blocks],
            current: ENTRY,
            location: function.span.into(),
            local: Variable::local_of(function),
            odds: FxHashMap::default(),
        }
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::empty(Exit::Unreachable, self.location))
    }

    pub fn finish(&mut self, exit: Exit) {
        let block = &mut self.blocks[self.current];
        (block.exit, block.location) = (exit, self.location);
    }

    pub fn branch(&mut self, test: Test, then: BlockId, otherwise: BlockId) {
        let chance = self.odds(then).zip(self.odds(otherwise)).map(|(yes, no)| yes / (yes + no));
        self.finish(Exit::Branch { test, then, otherwise, chance });
    }

    pub fn odds(&self, block: BlockId) -> Option<f64> {
        self.odds.get(&block).copied()
    }

    /// Says how often a branch goes to the block, against the other side. It holds until it is set again.
    pub fn set_odds(&mut self, block: BlockId, odds: Option<f64>) {
        match odds {
            Some(odds) => self.odds.insert(block, odds.max(f64::MIN_POSITIVE)),
            None => self.odds.remove(&block),
        };
    }

    pub fn push(&mut self, op: Op) {
        self.blocks[self.current].insts.push(Inst { op, location: self.location });
    }

    pub fn local(&mut self, width: Width) -> Var {
        self.vars.push(Variable { width, ..self.local.clone() })
    }

    /// Adds the operation that `op` makes for a new temporary, and returns that.
    fn compute(&mut self, width: Width, op: impl FnOnce(Var) -> Op) -> Src {
        let dst = self.local(width);
        self.vars[dst].temporary = true;
        self.push(op(dst));
        Src::Var(dst)
    }

    pub fn copy_of(&mut self, src: Src) -> Src {
        self.compute(self.width(src), |dst| Op::copy(Place::Var(dst), src))
    }

    pub fn binary(&mut self, alu: Alu, left: Src, right: Src) -> Src {
        self.compute(self.width(left), |dst| Op::binary(alu, Place::Var(dst), left, right))
    }

    pub fn shift(&mut self, shift: Shift, src: Src, count: u8) -> Src {
        self.compute(self.width(src), |dst| Op::Shift { shift, dst: one(dst), src: one(src), count })
    }

    pub fn wide(&mut self, op: WideOp, width: Width, args: &[Src]) -> Src {
        self.compute(width, |dst| Op::Wide { op, dst, args: args.into() })
    }

    pub fn width(&self, src: Src) -> Width {
        src.width(self.vars)
    }
}
