//! Taking words apart and putting them together, products and quotients.

use super::forms::Mnemonic;
use super::operands::Operand;
use super::{AH, AL, AX, DX, I8086, SPLIT_WORDS, registers};
use crate::mir::{Src, Var, WideOp, Width};
use crate::select::{Emitter, Regs, Try};

impl I8086 {
    pub(super) fn wide(&self, m: &mut Emitter, op: WideOp, dst: Var, args: &[Src]) -> Try {
        match op {
            WideOp::Low => self.extract(m, dst, args[0], 0),
            WideOp::High => self.extract(m, dst, args[0], 1),
            WideOp::Concat => {
                let word = self.split_word_for(m, Some(dst), args)?;
                self.load_halves(m, word.halves(), [args[0], args[1]])?;
                args.iter().for_each(|&byte| m.consume(byte));
                m.define(dst, word)?;
                m.relieve(&[dst])
            }
            WideOp::SignExtend => {
                self.bring(m, AL, args[0])?;
                m.consume(args[0]);
                m.keeping(AL, |m| m.vacate(AH))?;
                m.emit(self.forms.cbw)?;
                m.define(dst, AX)
            }
            WideOp::Multiply | WideOp::Quotient | WideOp::Remainder => {
                self.product(m, op, dst, args[0], args[1])
            }
            WideOp::Shift(shift) => self.shift_by_cl(m, shift, dst, args[0], args[1]),
        }
    }

    fn extract(&self, m: &mut Emitter, dst: Var, word: Src, half: usize) -> Try {
        let Src::Var(var) = word else {
            return m.assign(dst, Src::Const(word.value()?.to_le_bytes()[half]), registers(Width::Byte));
        };
        let holder = m.holders(word).find(|holder| SPLIT_WORDS.contains(holder));
        if holder.is_none() && !m.is_stale(var) && m.regs_of(word).is_empty() != m.maybe() {
            let reg = m.workplace(Some(dst), Src::Var(dst), registers(Width::Byte))?;
            m.vacate(reg)?;
            self.apply(m, Mnemonic::Mov, Operand::Register(reg), Operand::home(m, var).half(half)?)?;
            m.consume(word);
            return m.define(dst, reg);
        }
        let reg = holder.or_else(|| self.split_word_for(m, Some(dst), &[]))?;
        self.bring(m, reg, word)?;
        m.consume(word);
        m.define(dst, reg.halves()[half])?;
        m.relieve(&[dst])
    }

    /// These work on a value twice as wide as their operand: AH and AL, or DX and AX.
    fn product(&self, m: &mut Emitter, op: WideOp, dst: Var, left: Src, right: Src) -> Try {
        let width = m.width(left);
        let [low, high] = if width == Width::Byte { [AL, AH] } else { [AX, DX] };
        let multiplies = op == WideOp::Multiply;
        let (left, right) = if multiplies { m.either_order(left, right) } else { (left, right) };
        self.bring(m, low, left)?;
        m.consume(left);
        if !multiplies {
            m.keeping(low, |m| m.load(high, Src::number(width, 0)))?;
        }
        let kept = if multiplies { low.into() } else { Regs::from([low, high]) };
        let operand = m.keeping(kept, |m| match right.value() {
            Some(_) => self.in_register(m, right),
            None => self.operand(m, right),
        })?;
        m.keeping(operand.regs(), |m| m.vacate([low, high]))?;
        self.apply_unary(m, if multiplies { Mnemonic::Mul } else { Mnemonic::Div }, operand)?;
        m.define(dst, if op == WideOp::Remainder { high } else { low })
    }
}
