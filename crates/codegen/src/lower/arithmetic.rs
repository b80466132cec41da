//! Arithmetic. Multiplication, division and shifts by a variable are here only if the back end has
//! called them legal.

use ply8_ir::{BinaryOp, Operand, UnaryOp};

use super::function::Lowering;
use crate::mir::{Alu, Exit, Op, Place, Shift, Src, Test, WideOp, Width, one};

impl Lowering<'_> {
    pub fn unary(&mut self, op: UnaryOp, value: Src, width: Width) -> Src {
        match op {
            UnaryOp::Neg => self.out.binary(Alu::Sub, Src::number(width, 0), value),
            UnaryOp::Not => self.out.binary(Alu::Xor, value, Src::number(width, u32::MAX)),
            UnaryOp::Resize | UnaryOp::SignExtend if self.out.width(value) == width => value,
            _ if width == Width::Byte => self.out.wide(WideOp::Low, width, &[value]),
            UnaryOp::Resize => self.out.wide(WideOp::Concat, width, &[value, Src::Const(0)]),
            UnaryOp::SignExtend => self.out.wide(WideOp::SignExtend, width, &[value]),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Src {
        let disjoint = || self.facts.of(left).maybe & self.facts.of(right).maybe == 0;
        let alu = match op {
            BinaryOp::Add => Alu::Add,
            BinaryOp::Sub => Alu::Sub,
            BinaryOp::And => Alu::And,
            // Not every CPU has an `or`, and every one has an exclusive or.
            BinaryOp::Or if disjoint() => Alu::Xor,
            BinaryOp::Or => Alu::Or,
            BinaryOp::Xor => Alu::Xor,
            BinaryOp::Shl => return self.shift(Shift::Left, left, right),
            BinaryOp::UShr => return self.shift(Shift::Right, left, right),
            BinaryOp::SShr => return self.shift(Shift::Signed, left, right),
            BinaryOp::Mul => return self.multiply(self.src(left), self.src(right)),
            BinaryOp::UDiv => return self.divide(WideOp::Quotient, left, right),
            BinaryOp::URem => return self.divide(WideOp::Remainder, left, right),
            BinaryOp::SDiv | BinaryOp::SRem => unreachable!("legalising removes {op:?}"),
        };
        self.out.binary(alu, self.src(left), self.src(right))
    }

    fn multiply(&mut self, left: Src, right: Src) -> Src {
        self.out.wide(WideOp::Multiply, self.out.width(left), &[left, right])
    }

    /// Dividing by zero gives all ones and leaves the dividend, where a CPU would trap.
    fn divide(&mut self, op: WideOp, dividend: Operand, divisor: Operand) -> Src {
        let args = [self.src(dividend), self.src(divisor)];
        let width = self.out.width(args[0]);
        if !self.facts.of(divisor).contains(0) {
            return self.out.wide(op, width, &args);
        }
        let by_zero = if op == WideOp::Quotient { Src::number(width, u32::MAX) } else { args[0] };
        self.unless(Test::Equal(args[1], Src::number(width, 0)), by_zero, |lowering| {
            lowering.out.wide(op, width, &args)
        })
    }

    fn shift(&mut self, shift: Shift, value: Operand, count: Operand) -> Src {
        let (value, most) = (self.src(value), self.facts.of(count).max);
        let count = match self.src(count) {
            Src::Const(count) => return self.out.shift(shift, value, count),
            count if most <= WideOp::LONGEST_SHIFT.into() => count,
            count => {
                let limit = Src::Const(WideOp::LONGEST_SHIFT);
                self.unless(Test::Below(one(count), one(limit)), count, |_| limit)
            }
        };
        self.out.wide(WideOp::Shift(shift), self.out.width(value), &[value, count])
    }

    /// `usual`, but `exception` if the test holds.
    fn unless(&mut self, test: Test, exception: Src, usual: impl FnOnce(&mut Self) -> Src) -> Src {
        let result = self.out.local(self.out.width(exception));
        self.out.push(Op::copy(Place::Var(result), exception));
        let (otherwise, done) = (self.out.new_block(), self.out.new_block());
        self.out.branch(test, done, otherwise);
        self.out.current = otherwise;
        let value = usual(self);
        self.out.push(Op::copy(Place::Var(result), value));
        self.out.finish(Exit::Jump(done));
        self.out.current = done;
        Src::Var(result)
    }
}
