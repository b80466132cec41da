//! What a back end tells the optimiser: which operations it has, and about how many bytes each takes.

use crate::{BinaryOp, Block, Function, Inst, Op, Operand, Program, Terminator, Ty, UnaryOp};

/// The operations on `I8` and `I16` that a CPU has instructions for. Legalising replaces the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Legality {
    pub multiplies: bool,
    /// Unsigned, with a remainder.
    pub divides: bool,
    pub shifts_by_variable: bool,
}

impl Legality {
    /// Sums, logic and shifts by a constant, which every CPU has.
    pub const BASIC: Legality = Legality { multiplies: false, divides: false, shifts_by_variable: false };

    /// Whether the operation is legal with any operands.
    pub fn allows(self, op: BinaryOp, ty: Ty) -> bool {
        ty != Ty::I32
            && match op {
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => true,
                BinaryOp::Mul => self.multiplies,
                BinaryOp::UDiv | BinaryOp::URem => self.divides,
                BinaryOp::SDiv | BinaryOp::SRem => false,
                BinaryOp::Shl | BinaryOp::UShr | BinaryOp::SShr => self.shifts_by_variable,
            }
    }
}

/// Rough sizes in bytes. An array has an entry for each [`Ty`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Costs {
    pub unary: [u32; 3],
    /// Sums and logic.
    pub binary: [u32; 3],
    /// For each bit of a shift by a constant.
    pub shift: [u32; 3],
    /// Multiplication, division and shifts by a variable.
    pub hard: [u32; 3],
    pub sign_extend: u32,
    /// A comparison with its branch.
    pub branch: [u32; 3],
    /// A load or a store.
    pub access: [u32; 3],
    /// What an index of this type adds to that.
    pub index: [u32; 3],
    /// Putting a value where a call or a block wants it.
    pub copy: [u32; 3],
    /// Keeping a byte for later, and fetching it again.
    pub hold: u32,
    pub call: u32,
    pub jump: u32,
}

impl Costs {
    /// For CPUs that work a byte at a time, through an accumulator.
    pub const BYTEWISE: Costs = Costs {
        unary: [2, 7, 17],
        binary: [2, 7, 17],
        shift: [1, 3, 7],
        hard: [8, 16, 32],
        sign_extend: 5,
        branch: [4, 8, 16],
        access: [2, 3, 5],
        index: [2, 4, 8],
        copy: [2, 4, 8],
        hold: 2,
        call: 3,
        jump: 2,
    };

    pub fn of_program(&self, program: &Program) -> u32 {
        program.functions.iter().map(|function| self.of_function(function)).sum()
    }

    pub fn of_function(&self, function: &Function) -> u32 {
        function.blocks.iter().map(|block| self.of_block(function, block)).sum()
    }

    pub fn of_block(&self, function: &Function, block: &Block) -> u32 {
        block.insts.iter().map(|inst| self.of_inst(function, inst)).sum::<u32>()
            + self.of_terminator(function, &block.terminator)
    }

    pub fn of_inst(&self, function: &Function, inst: &Inst) -> u32 {
        let ty = |operand| function.type_of(operand) as usize;
        let result = || function.types[inst.results[0]] as usize;
        let index = |index: Operand| if index.as_const().is_some() { 0 } else { self.index[ty(index)] };
        match inst.op {
            Op::Unary(UnaryOp::Resize, _) | Op::Forget(_) | Op::AddressOf(_) | Op::Check(..) => 0,
            Op::Unary(UnaryOp::SignExtend, _) => self.sign_extend,
            Op::Unary(..) => self.unary[result()],
            Op::Binary(op, _, Operand::Const(_, count)) if op.is_shift() => {
                (count % 8).min(4) * self.shift[result()]
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, ..) => {
                self.binary[result()]
            }
            Op::Binary(..) => self.hard[result()],
            Op::Compare(_, left, _) => self.branch[ty(left)] + 2 * self.copy[0],
            Op::Load(element) => self.access[result()] + index(element.index),
            Op::Store(element, value) => {
                let immediate = if let Operand::Const(ty, _) = value { ty.bytes() } else { 0 };
                self.access[ty(value)] + immediate + index(element.index)
            }
            Op::Call(_, ref args) => {
                self.of_call(inst.results.iter().map(|&result| function.types[result]))
                    + self.of_moves(function, args)
            }
        }
    }

    /// Without its arguments. Every other result is wanted just where it arrives.
    pub fn of_call(&self, results: impl Iterator<Item = Ty>) -> u32 {
        self.call + results.map(|ty| self.copy[ty as usize] / 2).sum::<u32>()
    }

    pub fn of_terminator(&self, function: &Function, terminator: &Terminator) -> u32 {
        match terminator {
            // Every other jump falls through.
            Terminator::Jump(_) => self.jump / 2,
            Terminator::Branch { left, .. } => self.branch[function.type_of(*left) as usize],
            Terminator::Switch { arms, .. } => {
                arms.iter().map(|(cases, _)| self.branch[0] * cases.len().min(3) as u32).sum()
            }
            Terminator::Return(values) => 1 + self.of_moves(function, values) / 2,
            Terminator::Unreachable => 0,
        }
    }

    pub fn of_moves(&self, function: &Function, operands: &[Operand]) -> u32 {
        operands.iter().map(|&operand| self.copy[function.type_of(operand) as usize]).sum()
    }
}
