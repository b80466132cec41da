//! Reaching the elements of arrays, and ports.

use super::memory::{Operand, absolute, constant_word, points_at};
use super::{A, BC, C, DE, H, HL, L, REGISTERS, Z80, index_register};
use crate::mir::{Address, Element, Index, Src, Var};
use crate::select::{Emitter, Pointer, Reg, Try};
use crate::storage::within_page;

impl Z80 {
    /// Makes the element an operand, and consumes its index.
    pub(super) fn element_operand(&self, m: &mut Emitter, element: Element) -> Try<Operand> {
        if let Some(operand) = index_register::operand(m, element) {
            m.consume(Src::Element(element));
            return Some(operand);
        }
        self.set_up_address(m, element).map(|()| Operand::AtHl(element.array))
    }

    /// Makes HL point at the element, and consumes its index.
    pub(super) fn set_up_address(&self, m: &mut Emitter, element: Element) -> Try {
        // No index leads to an element before the offset.
        let (base, skipped) = (m.base(element) & 0xffff, element.offset.max(0) as u32);
        let first = m.home(element.array) + skipped;
        match element.index {
            Index::None => return self.load_pair(m, HL, constant_word(base)),
            Index::Var(index) if m.pointer(1) == Some(Pointer { index: Some(index), base: base as u16 }) => {}
            Index::Var(index)
                if within_page(first, m.array_len(element).saturating_sub(skipped).max(1))
                    && (base.is_multiple_of(256) || !m.maybe()) =>
            {
                self.index_in_l(m, index, base as u8)?;
                return m.keeping(L, |m| m.load(H, constant_word(first)[1]));
            }
            Index::Var(index) => {
                self.add_to_base(m, base, [Src::Var(index), Src::Const(0)])?;
                m.state.pointers[1] = Some(Pointer { index: Some(index), base: base as u16 });
                return Some(());
            }
            Index::Pair(low, high) => return self.add_to_base(m, base, [Src::Var(low), Src::Var(high)]),
            Index::Based { .. } => return None,
        }
        m.consume(Src::Element(element));
        Some(())
    }

    fn index_in_l(&self, m: &mut Emitter, index: Var, offset: u8) -> Try {
        let src = Src::Var(index);
        let addressed =
            m.pointer(0).filter(|pointer| pointer.index == Some(index)).map(|pointer| pointer.base as u8);
        let is_near = |from: u8| offset.wrapping_sub(from).cast_signed().unsigned_abs() <= 3;
        let from = if let Some(from) =
            addressed.filter(|&from| is_near(from) && (offset != 0 || m.regs_of(src).is_empty()))
        {
            from
        } else if offset == 0 || is_near(0) && !m.maybe() {
            m.load(L, src)?;
            0
        } else {
            m.take(A, src)?;
            self.apply(m, &self.forms.add, Operand::Immediate(offset))?;
            m.keeping(A, |m| m.vacate(L))?;
            m.emit(self.forms.load[L.index()].register[A.index()])?;
            m.state.pointers[0] = Some(Pointer { index: Some(index), base: offset.into() });
            return Some(());
        };
        m.consume(src);
        let distance = offset.wrapping_sub(from).cast_signed();
        for _ in 0..distance.unsigned_abs() {
            m.vacate(L)?;
            self.apply(
                m,
                if distance > 0 { &self.forms.inc } else { &self.forms.dec },
                Operand::Register(L),
            )?;
            m.state.pointers[0] = Some(Pointer { index: Some(index), base: offset.into() });
        }
        Some(())
    }

    fn add_to_base(&self, m: &mut Emitter, base: Address, index: [Src; 2]) -> Try {
        let forms = &self.forms;
        if base.is_multiple_of(256) && !m.maybe() {
            m.load(L, index[0])?;
            m.consume(index[0]);
            return m.keeping(L, |m| match index[1] {
                Src::Const(_) => m.load(H, constant_word(base)[1]),
                high => {
                    m.take(A, high)?;
                    self.apply(m, &forms.add, Operand::Immediate((base >> 8) as u8))?;
                    m.keeping(A, |m| m.vacate(H))?;
                    m.emit(forms.load[H.index()].register[A.index()])
                }
            });
        }
        let (in_hl, in_other) = if m.holds(L, index[0]) != m.maybe() {
            (index, constant_word(base))
        } else {
            (constant_word(base), index)
        };
        self.add_pairs(m, in_hl, in_other)
    }

    /// A pair other than HL that reaches the element with at most the load of one half.
    fn other_pointer(&self, m: &mut Emitter, element: Element) -> Try<Option<Reg>> {
        let (Index::Var(index), base) = (element.index, m.base(element)) else { return Some(None) };
        if index_register::operand(m, element).is_some() {
            return Some(None);
        }
        let page = constant_word(base)[1];
        let usable = |pair: &Reg| {
            base.is_multiple_of(256)
                && match m.holds(pair.high(), page) {
                    true => {
                        m.holds(pair.low(), Src::Var(index))
                            || m.is_free(pair.low()) && !m.holds(L, Src::Var(index))
                    }
                    false => m.holds(pair.low(), Src::Var(index)) && m.is_free(pair.high()),
                }
        };
        let Some(pair) = [DE, BC].into_iter().find(usable) else { return Some(None) };
        if m.holds(pair.high(), page) == m.maybe() {
            return Some(None);
        }
        m.keeping(pair.high(), |m| m.load(pair.low(), Src::Var(index)))?;
        m.keeping(pair.low(), |m| m.load(pair.high(), page))?;
        m.consume(Src::Element(element));
        Some(Some(pair))
    }

    /// Puts the port's number in BC, or in C alone if it has no high byte.
    fn set_up_port(&self, m: &mut Emitter, element: Element) -> Try {
        let base = m.base(element);
        let Index::Var(index) = element.index else { return self.load_pair(m, BC, constant_word(base)) };
        self.add_to_base(m, base, [Src::Var(index), Src::Const(0)])?;
        m.keeping(HL, |m| m.vacate(BC))?;
        (0..2).try_for_each(|half| {
            m.emit(self.forms.load[BC.halves()[half].index()].register[HL.halves()[half].index()])
        })
    }

    pub(super) fn read(&self, m: &mut Emitter, to: Reg, element: Element) -> Try {
        let (forms, base, array) = (&self.forms, m.base(element), element.array);
        let fixed = element.index == Index::None;
        if m.is_port(element) {
            if fixed && base < 256 {
                (to == A).then_some(())?;
                m.vacate(A)?;
                return m.access(forms.input_a, &absolute(base), array);
            }
            self.set_up_port(m, element)?;
            m.keeping(BC, |m| m.vacate(to))?;
            return m.access(forms.input[to.index()], &[], array);
        }
        if to == A && fixed && !points_at(m, HL, base) && !m.maybe() {
            m.vacate(A)?;
            return m.access(forms.load_a, &absolute(base), array);
        }
        if to == A
            && let Some(pair) = self.other_pointer(m, element)?
        {
            m.keeping(pair, |m| m.vacate(A))?;
            return m.access(forms.pair(pair).load_a, &[], array);
        }
        let operand = self.element_operand(m, element)?;
        m.keeping(operand.regs(), |m| m.vacate(to))?;
        self.apply(m, &forms.load[to.index()], operand)
    }

    pub(super) fn write(&self, m: &mut Emitter, element: Element, src: Src) -> Try {
        let (forms, base, array) = (&self.forms, m.base(element), element.array);
        let fixed = element.index == Index::None;
        if m.is_port(element) && (!fixed || base >= 256) {
            self.set_up_port(m, element)?;
            m.keeping([C, BC.high()], |m| m.load(A, src))?;
            return m.access(forms.output[A.index()], &[], array);
        }
        if m.is_port(element) || fixed && !points_at(m, HL, base) && !m.maybe() {
            m.load(A, src)?;
            return m.access(
                if m.is_port(element) { forms.output_a } else { forms.store_a },
                &absolute(base),
                array,
            );
        }
        if let Some(pair) = self.other_pointer(m, element)? {
            m.keeping(pair, |m| m.load(A, src))?;
            return m.access(forms.pair(pair).store_a, &[], array);
        }
        let to = self.element_operand(m, element)?;
        let from = match (m.regs_of(src).first(), src) {
            (Some(reg), _) => Operand::Register(reg),
            (None, Src::Const(value)) if !m.maybe() => Operand::Immediate(value),
            (None, _) => m.keeping(to.regs(), |m| {
                let reg = m.workplace(src.var(), src, &REGISTERS)?;
                m.load(reg, src).map(|()| Operand::Register(reg))
            })?,
        };
        self.store(m, to, from)
    }
}
