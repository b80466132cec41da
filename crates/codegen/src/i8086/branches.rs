//! Setting the flags for a branch. One `cmp` serves every comparison, with its operands in either order.

use super::I8086;
use super::forms::{Mnemonic, TABLE};
use super::operands::Operand;
use crate::backend::Probe;
use crate::mir::{Condition, Flag, Src, Test, Width};
use crate::select::{Emitter, Try};

pub fn probes() -> Vec<Probe> {
    fn flags(result: u8, carry: Option<bool>) -> [Option<bool>; 4] {
        [Some(result == 0), carry, Some(result >= 0x80), None]
    }
    let probe = |syntax, flags| Probe { insn: TABLE.get(syntax), flags };
    vec![
        probe("cmp al,{n}", |a, n| flags(a.wrapping_sub(n), Some(a < n))),
        probe("test al,{n}", |a, n| flags(a & n, None)),
        probe("shl al,1", |a, _| flags(a << 1, Some(a >= 0x80))),
        probe("shr al,1", |a, _| flags(a >> 1, Some(a & 1 == 1))),
    ]
}

impl I8086 {
    pub(super) fn set_flags(&self, m: &mut Emitter, test: &Test) -> Try<Condition> {
        let is_minus_one = |m: &Emitter, src: Src| src == Src::number(m.width(src), u32::MAX);
        match *test {
            Test::Equal(src, zero) if zero.is_zero() => self.signs(m, src).map(|()| Flag::Zero.is(true)),
            Test::Equal(left, right) => self.compare(m, left, right).map(|_| Flag::Zero.is(true)),
            Test::Negative(src) => self.signs(m, src).map(|()| Flag::Negative.is(true)),
            Test::Below(ref left, ref right) => match (left[0], right[0]) {
                (zero, src) if zero.is_zero() => self.signs(m, src).map(|()| Flag::Zero.is(false)),
                (left, right) => Some(match self.compare(m, left, right)? {
                    Order::AsGiven => Flag::Carry.is(true),
                    Order::Swapped => Flag::CarryOrZero.is(false),
                }),
            },
            Test::Less(ref left, ref right) => match (left[0], right[0]) {
                (src, zero) if zero.is_zero() => self.signs(m, src).map(|()| Flag::Negative.is(true)),
                (limit, src) if is_minus_one(m, limit) => {
                    self.signs(m, src).map(|()| Flag::Negative.is(false))
                }
                (left, right) => Some(match self.compare(m, left, right)? {
                    Order::AsGiven => Flag::Less.is(true),
                    Order::Swapped => Flag::LessOrZero.is(false),
                }),
            },
            Test::Disjoint(left, right) => self.disjoint(m, left, right).map(|()| Flag::Zero.is(true)),
            Test::Probe { src, probe, operand, condition } => {
                m.probe(&self.probes[probe], src, operand).map(|()| condition)
            }
            Test::Flag(condition) => Some(condition),
            Test::Table { .. } => None,
        }
    }

    /// Makes the zero and sign flags describe the value.
    fn signs(&self, m: &mut Emitter, src: Src) -> Try {
        if m.has_signs(src) {
            return Some(());
        }
        let zero = Src::number(m.width(src), 0);
        match self.operands(m, src, zero)? {
            [Operand::Register(reg), _] => {
                self.apply(m, Mnemonic::Test, Operand::Register(reg), Operand::Register(reg))?;
                m.signs_follow(reg);
                Some(())
            }
            [operand, zero] => self.apply(m, Mnemonic::Cmp, operand, zero),
        }
    }

    /// Operands for an instruction that only reads them. The second may be a constant.
    fn operands(&self, m: &mut Emitter, first: Src, second: Src) -> Try<[Operand; 2]> {
        // Addressing an element may move other values, so it comes first.
        let swapped = second.element().is_some();
        let (early, late) = if swapped { (second, first) } else { (first, second) };
        let loads = early.value().is_some() || m.regs_of(early).is_empty() && m.maybe();
        let one = if loads { self.in_register(m, early) } else { self.operand(m, early) }?;
        let other = self.beside(m, one, late)?;
        Some(if swapped { [other, one] } else { [one, other] })
    }

    fn compare(&self, m: &mut Emitter, left: Src, right: Src) -> Try<Order> {
        let (order, left, right) = if left.value().is_some() {
            (Order::Swapped, right, left)
        } else {
            (Order::AsGiven, left, right)
        };
        let [first, second] = self.operands(m, left, right)?;
        self.apply(m, Mnemonic::Cmp, first, second)?;
        m.compared(left, right, true, Some(true));
        Some(order)
    }

    fn disjoint(&self, m: &mut Emitter, left: Src, right: Src) -> Try {
        let (left, right) = if left.value().is_some() { (right, left) } else { (left, right) };
        let [mut first, mut second] = self.operands(m, left, right)?;
        if let Operand::Immediate(Width::Word, mask) = second
            && let Some(empty) = mask.to_le_bytes().iter().position(|&byte| byte == 0)
            && let Some(halves) = first.half(1 - empty).zip(second.half(1 - empty))
        {
            (first, second) = halves;
        }
        self.apply(m, Mnemonic::Test, first, second)
    }
}

enum Order {
    AsGiven,
    Swapped,
}
