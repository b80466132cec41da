//! Moving values between registers, memory, ports and the stack.

use super::forms::{Mnemonic, Shape};
use super::operands::Operand;
use super::{AL, AX, BL, CX, DH, DI, DL, DX, I8086, SI, SPLIT_WORDS, registers};
use crate::backend::Insn;
use crate::mir::{Element, Index, Place, Src, Var, Width};
use crate::select::{Candidates, Emitter, Reg, Regs, Try};

impl I8086 {
    pub(super) fn constant(&self, m: &mut Emitter, to: Reg, value: u16) -> Try {
        let (register, number) = (Operand::Register(to), Operand::Immediate(to.width(), value));
        registers(to.width()).contains(&to).then_some(())?;
        if to.width() == Width::Byte {
            return self.apply(m, Mnemonic::Mov, register, number);
        }
        let flags_are_free = !m.is_locked(Regs::SIGNS | Regs::CARRY);
        let is_known = |half: &usize| m.holds(to.halves()[*half], Src::Const(value.to_le_bytes()[*half]));
        let missing_half =
            (0..2).find(is_known).and_then(|known| register.half(1 - known).zip(number.half(1 - known)));
        let step = m.state.value(to).map(|old| value.wrapping_sub(old)).filter(|_| flags_are_free);
        match (step, missing_half, m.holders(Src::Word(value)).next()) {
            (Some(1), ..) => self.apply_unary(m, Mnemonic::Inc, register),
            (Some(0xffff), ..) => self.apply_unary(m, Mnemonic::Dec, register),
            (_, Some((half, byte)), _) => self.apply(m, Mnemonic::Mov, half, byte),
            (.., Some(holder)) => m.copy(to, holder),
            _ if value == 0 && flags_are_free => self.apply(m, Mnemonic::Xor, register, register),
            _ => self.apply(m, Mnemonic::Mov, register, number),
        }
    }

    /// Gets the value into the register, by an exchange if that may be better than a copy.
    pub(super) fn bring(&self, m: &mut Emitter, reg: Reg, src: Src) -> Try {
        self.try_exchange(m, reg, src)?;
        m.load(reg, src)
    }

    /// An exchange saves what the register holds for nothing, and with AX it takes one byte.
    pub(super) fn try_exchange(&self, m: &mut Emitter, reg: Reg, src: Src) -> Try {
        let Some(holder) = m.holders(src).next().filter(|_| src.var().is_some() && !m.holds(reg, src)) else {
            return Some(());
        };
        let whole =
            |reg: Reg| SPLIT_WORDS.into_iter().find(|word| Regs::from(*word).meets(reg)).unwrap_or(reg);
        let same_half = reg.index() % 2 == holder.index() % 2;
        let words = [whole(reg), whole(holder)];
        let short = same_half && words.contains(&AX) && !words.contains(&BL);
        let [one, other] = if short { words } else { [reg, holder] };
        // No variable may be left in a place where it cannot be named.
        let survives = |width: Width| match one.width() {
            Width::Byte => width == Width::Byte,
            Width::Word => width == Width::Word || words.iter().all(|word| SPLIT_WORDS.contains(word)),
        };
        let possible = !m.is_locked([one, other])
            && m.state.occupants([one, other]).all(|entry| survives(entry.width()));
        if possible && (short || !m.is_free(reg)) && m.maybe() {
            m.exchange(
                self.forms.find(Mnemonic::Xchg, Shape::Register(one), Shape::Register(other))?,
                one,
                other,
            );
        }
        Some(())
    }

    pub(super) fn transfer(&self, m: &mut Emitter, dst: Place, src: Src) -> Try {
        let var = match dst {
            Place::Element(element) => return self.write(m, element, src),
            Place::Var(var) => var,
        };
        match (src, src.value()) {
            (Src::Element(element), _) if m.is_port(element) => m.assign(var, src, &[AL]),
            (_, Some(value)) if m.regs_of(src).is_empty() && m.goal(var).is_none() && m.maybe() => {
                self.apply(m, Mnemonic::Mov, Operand::home(m, var), Operand::Immediate(m.width(src), value))?;
                m.define_in(var, Regs::NONE, false)
            }
            _ => m.assign(var, src, registers(m.width(src))),
        }
    }

    pub(super) fn read(&self, m: &mut Emitter, to: Reg, element: Element) -> Try {
        if m.is_port(element) {
            (to == AL).then_some(())?;
            return self.port(m, element, self.forms.input, |m| m.vacate(AL));
        }
        let operand = self.address(m, element)?;
        m.keeping(operand.regs(), |m| m.vacate(to))?;
        self.apply(m, Mnemonic::Mov, Operand::Register(to), operand)
    }

    fn write(&self, m: &mut Emitter, element: Element, src: Src) -> Try {
        if m.is_port(element) {
            return self.port(m, element, self.forms.output, |m| m.load(AL, src));
        }
        let operand = self.address(m, element)?;
        let value = self.beside(m, operand, src)?;
        self.apply(m, Mnemonic::Mov, operand, value)
    }

    /// Reads or writes a port, once `prepare` has made AL ready.
    fn port(
        &self,
        m: &mut Emitter,
        element: Element,
        forms: [Insn; 2],
        prepare: impl FnOnce(&mut Emitter) -> Try,
    ) -> Try {
        let first = m.base(element) as u16;
        match element.index {
            Index::None if first < 256 => {
                return prepare(m).and_then(|()| m.access(forms[0], &[first.into()], element.array));
            }
            Index::None => m.load(DX, Src::Word(first))?,
            Index::Var(var) => {
                let index = Src::Var(var);
                match m.width(index) {
                    Width::Byte => self.load_halves(m, [DL, DH], [index, Src::Const(0)])?,
                    Width::Word => m.load(DX, index)?,
                }
                m.consume(index);
                m.vacate(DX)?;
                self.apply(m, Mnemonic::Add, Operand::Register(DX), Operand::Immediate(Width::Word, first))?;
            }
            Index::Pair(..) | Index::Based { .. } => return None,
        }
        m.keeping(DX, prepare)?;
        m.access(forms[1], &[], element.array)
    }

    pub(super) fn repeat(&self, m: &mut Emitter, dst: Element, src: Src, count: u16) -> Try {
        let (width, start) = (m.width(src), |element| Src::Word(m.base(element) as u16));
        let (source, forms, overwritten) = match src {
            Src::Element(from) => ((SI, start(from)), self.forms.copy, Regs::from([SI, DI, CX])),
            _ => ((AL.resized(width), src), self.forms.fill, Regs::from([DI, CX])),
        };
        let mut ready = Regs::NONE;
        for (reg, value) in [source, (DI, start(dst)), (CX, Src::Word(count))] {
            m.keeping(ready, |m| m.load(reg, value))?;
            ready |= reg;
        }
        m.consume(src);
        m.keeping(ready, |m| m.vacate(overwritten))?;
        self.forms.set_es.into_iter().try_for_each(|insn| m.emit(insn))?;
        m.access(forms[width as usize], &[], dst.array)
    }

    pub(super) fn load_halves(&self, m: &mut Emitter, halves: [Reg; 2], bytes: [Src; 2]) -> Try {
        // A byte that sits in the other's register goes first.
        let first = usize::from(
            m.holds(halves[1], bytes[1]) || m.holds(halves[0], bytes[1]) && !m.holds(halves[0], bytes[0]),
        );
        m.load(halves[first], bytes[first])?;
        m.keeping(halves[first], |m| m.load(halves[1 - first], bytes[1 - first]))
    }

    /// Chooses a word with halves: where the bytes are, where `dst` is wanted, or one that is free.
    pub(super) fn split_word_for(&self, m: &mut Emitter, dst: Option<Var>, bytes: &[Src]) -> Try<Reg> {
        let mut options: Candidates<Reg> =
            SPLIT_WORDS.into_iter().filter(|&word| !m.is_locked(word)).collect();
        options.sort_by_key(|word| {
            let held =
                word.halves().into_iter().zip(bytes).filter(|&(half, &byte)| m.holds(half, byte)).count();
            let is_goal = dst.and_then(|dst| m.goal(dst)).is_some_and(|goal| goal.low() == word.low());
            let free = word.halves().into_iter().filter(|&half| m.is_free(half)).count();
            std::cmp::Reverse(3 * held + 2 * usize::from(is_goal) + free)
        });
        m.pick(&options)
    }

    /// A single byte travels in the low half of a word.
    pub(super) fn push(&self, m: &mut Emitter, src: &[Src]) -> Try {
        let operand = match *src {
            [word] if m.width(word) == Width::Word => self.source(m, word)?,
            _ => {
                let word = self.split_word_for(m, None, src)?;
                match *src {
                    [low, high] => self.load_halves(m, word.halves(), [low, high])?,
                    _ => m.load(word.low(), src[0])?,
                }
                Operand::Register(word)
            }
        };
        self.apply_unary(m, Mnemonic::Push, operand)
    }

    pub(super) fn pop(&self, m: &mut Emitter, dst: &[Var]) -> Try {
        let is_word = m.width(Src::Var(dst[0])) == Width::Word;
        if is_word && m.maybe() {
            self.apply_unary(m, Mnemonic::Pop, Operand::home(m, dst[0]))?;
            return m.define_in(dst[0], Regs::NONE, false);
        }
        let word = match is_word {
            true => m.workplace(Some(dst[0]), Src::Var(dst[0]), registers(Width::Word))?,
            false => self.split_word_for(m, Some(dst[0]), &[])?,
        };
        m.vacate(word)?;
        self.apply_unary(m, Mnemonic::Pop, Operand::Register(word))?;
        let places = if is_word { [word; 2] } else { word.halves() };
        dst.iter().zip(places).try_for_each(|(&var, reg)| m.define(var, reg))
    }
}
