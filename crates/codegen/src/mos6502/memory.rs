//! Loads, stores and addressing.

use super::forms::Family;
use super::{A, Mos6502, REGISTERS, X, Y, ZERO_PAGE_END};
use crate::backend::Backend;
use crate::mir::{Address, Element, Index, Src, Var};
use crate::select::{Emitter, Reg, Regs, Try};

#[derive(Clone, Copy)]
pub enum Operand {
    Immediate(u8),
    Accumulator,
    /// `zero_page` says that the byte lies there, whatever the index.
    Memory {
        base: Address,
        index: Option<Reg>,
        zero_page: bool,
        about: Option<Var>,
    },
    /// Through a pointer in zero page, and Y.
    Indirect {
        pointer: Address,
        about: Var,
    },
}

pub fn scratch_pointer(m: &Emitter) -> Address {
    m.plan().reserved.start + 2 * m.site.thread
}

impl Operand {
    pub fn home(m: &Emitter, var: Var) -> Operand {
        Operand::Memory {
            base: m.home(var),
            index: None,
            zero_page: m.home(var) < ZERO_PAGE_END,
            about: Some(var),
        }
    }

    /// A byte of the back end's pointer, which is free between operations.
    pub fn scratch(m: &Emitter, byte: u32) -> Operand {
        Operand::Memory { base: scratch_pointer(m) + byte, index: None, zero_page: true, about: None }
    }

    /// The registers that must stay as they are until it is used.
    pub fn regs(self) -> Regs {
        match self {
            Operand::Memory { index: Some(reg), .. } => reg.into(),
            Operand::Indirect { .. } => Y.into(),
            Operand::Accumulator => A.into(),
            Operand::Immediate(_) | Operand::Memory { .. } => Regs::NONE,
        }
    }
}

impl Mos6502 {
    pub(super) fn apply(&self, m: &mut Emitter, family: &Family, operand: Operand) -> Try {
        match operand {
            Operand::Immediate(value) => m.emit_with(family.immediate?, &[value.into()]),
            Operand::Accumulator => m.emit(family.on_a?),
            Operand::Memory { base, index, zero_page, about } => {
                let mode = index.map_or(0, Reg::index);
                let (insn, address) = match family.zero_page[mode].filter(|_| zero_page) {
                    Some(insn) => (insn, base as i32 & 0xff),
                    None => (family.absolute[mode]?, base as i32 & 0xffff),
                };
                match about {
                    Some(var) => m.access(insn, &[address], var),
                    None => m.emit_with(insn, &[address]),
                }
            }
            Operand::Indirect { pointer, about } => {
                m.access(family.indirect?, &[pointer as i32 & 0xff], about)
            }
        }
    }

    /// Makes the source an operand in memory or a constant, and consumes it. An element's index goes
    /// into one of `indices`.
    pub(super) fn operand(&self, m: &mut Emitter, src: Src, indices: &[Reg]) -> Try<Operand> {
        match src {
            Src::Var(var) => {
                m.store(var)?;
                m.consume(src);
                Some(Operand::home(m, var))
            }
            Src::Element(element) => self.address(m, element, indices),
            _ => src.constant().map(Operand::Immediate),
        }
    }

    fn address(&self, m: &mut Emitter, element: Element, indices: &[Reg]) -> Try<Operand> {
        let base = m.base(element);
        let index = match element.index {
            Index::None => None,
            Index::Var(var) => {
                let holder = indices.iter().copied().find(|&reg| m.holds(reg, Src::Var(var)));
                let reg = holder.or_else(|| m.workplace(Some(var), Src::Var(var), indices))?;
                m.load(reg, Src::Var(var))?;
                m.consume(Src::Var(var));
                Some(reg)
            }
            Index::Pair(low, high) => {
                m.load(Y, Src::Var(low))?;
                m.consume(Src::Var(low));
                m.keeping(Y, |m| {
                    m.take(A, Src::Var(high))?;
                    self.set_carry(m, false)?;
                    self.apply(m, &self.forms.adc, Operand::Immediate((base >> 8) as u8))?;
                    self.apply(m, &self.forms.store[0], Operand::scratch(m, 1))?;
                    m.load(A, Src::Const(base as u8))?;
                    self.apply(m, &self.forms.store[0], Operand::scratch(m, 0))
                })?;
                return Some(Operand::Indirect { pointer: scratch_pointer(m), about: element.array });
            }
            Index::Based { pointer, index } => {
                let is_in_zero_page = m.home(pointer) + 2 <= ZERO_PAGE_END;
                if !is_in_zero_page {
                    let byte = |offset| Src::Element(Element { array: pointer, index: Index::None, offset });
                    self.fill_scratch(m, &[byte(0), byte(1)])?;
                }
                m.load(Y, Src::Var(index))?;
                m.consume(Src::Var(index));
                let pointer = if is_in_zero_page { m.home(pointer) } else { scratch_pointer(m) };
                return Some(Operand::Indirect { pointer, about: element.array });
            }
        };
        let zero_page = m.home(element.array) + m.array_len(element) <= ZERO_PAGE_END;
        Some(Operand::Memory { base, index, zero_page, about: Some(element.array) })
    }

    /// Stores an address in the back end's pointer, and consumes it.
    pub(super) fn fill_scratch(&self, m: &mut Emitter, address: &[Src]) -> Try {
        (0..).zip(address).try_for_each(|(half, &byte)| {
            let reg = m.regs_of(byte).first().or_else(|| m.workplace(None, byte, &REGISTERS))?;
            m.load(reg, byte)?;
            m.release(byte);
            self.apply(m, &self.forms.store[reg.index()], Operand::scratch(m, half))
        })
    }

    pub(super) fn read(&self, m: &mut Emitter, to: Reg, element: Element) -> Try {
        let indices: &[Reg] = match to {
            X => &[Y],
            Y => &[X],
            _ => &[X, Y],
        };
        let operand = self.operand(m, Src::Element(element), indices)?;
        m.keeping(operand.regs(), |m| m.vacate(to))?;
        self.apply(m, &self.forms.load[to.index()], operand)?;
        m.signs_follow(to);
        Some(())
    }

    pub(super) fn write(&self, m: &mut Emitter, element: Element, src: Src) -> Try {
        let operand = self.operand(m, Src::Element(element), &[X, Y])?;
        let family = |reg: Reg| &self.forms.store[reg.index()];
        let can_store = |&reg: &Reg| match operand {
            Operand::Memory { index, zero_page, .. } => {
                let mode = index.map_or(0, Reg::index);
                family(reg).absolute[mode].is_some() || zero_page && family(reg).zero_page[mode].is_some()
            }
            _ => reg == A,
        };
        let able: crate::select::Candidates<Reg> = REGISTERS.into_iter().filter(can_store).collect();
        let holder = able.iter().copied().find(|&reg| m.holds(reg, src));
        let from = m.keeping(operand.regs(), |m| {
            let from = holder.or_else(|| m.workplace(src.var(), src, &able))?;
            m.load(from, src).map(|()| from)
        })?;
        self.apply(m, family(from), operand)
    }

    /// Gets `left` into `reg` and makes `right` an operand. Both are consumed. If the instruction
    /// `overwrites` the register, what else is there has been saved.
    pub(super) fn pair_up(
        &self,
        m: &mut Emitter,
        reg: Reg,
        left: Src,
        right: Src,
        overwrites: bool,
    ) -> Try<Operand> {
        let operand = self.operand(m, right, &[X, Y])?;
        m.keeping(operand.regs(), |m| {
            if overwrites { m.take(reg, left) } else { m.load(reg, left).map(|()| m.release(left)) }
        })?;
        Some(operand)
    }
}
