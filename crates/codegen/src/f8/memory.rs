//! Loads, stores and addressing, through ISAR and the data counter.

use super::forms::Family;
use super::{A, F8, HL, HU, ISAR_HIGH, ISAR_LOW};
use crate::backend::Insn;
use crate::mir::{Address, Element, Index, SCRATCHPAD, Src, Var};
use crate::select::{Emitter, Pointer, Reg, Regs, Try};

pub const DC: usize = 0;
pub const ISAR: usize = 1;

/// A one-byte instruction, and what it makes of A.
type Tweak = (Insn, fn(u8) -> u8);

#[derive(Clone, Copy)]
pub enum Operand {
    Immediate(u8),
    Temporary(Reg),
    Direct(usize, Var),
    AtIsar(Var),
    AtDc(Var),
}

impl Operand {
    /// What must stay as it is until the operand is used.
    pub fn regs(self) -> Regs {
        match self {
            Operand::Temporary(reg) => reg.into(),
            Operand::AtIsar(_) => Regs::POINTERS[ISAR],
            Operand::AtDc(_) => Regs::POINTERS[DC],
            Operand::Immediate(_) | Operand::Direct(..) => Regs::NONE,
        }
    }
}

/// The scratchpad number of HU or HL.
pub fn number(reg: Reg) -> usize {
    9 + reg.index()
}

pub fn scratchpad_number(address: Address) -> Option<u8> {
    (SCRATCHPAD..SCRATCHPAD + 64).contains(&address).then_some(address as u8)
}

impl F8 {
    pub(super) fn apply(&self, m: &mut Emitter, family: &Family, operand: Operand) -> Try {
        match operand {
            Operand::Immediate(value) => m.emit_with(family.immediate?, &[value.into()]),
            Operand::Temporary(reg) => m.emit(family.direct[number(reg)]),
            Operand::Direct(number, var) => m.access(family.direct[number], &[], var),
            Operand::AtIsar(var) => {
                m.access(family.at_isar, &[], var)?;
                m.state.patchable = true;
                Some(())
            }
            Operand::AtDc(var) => self.through_dc(m, family.memory?, var),
        }
    }

    pub(super) fn through_dc(&self, m: &mut Emitter, insn: Insn, var: Var) -> Try {
        let before = m.state.pointers[DC];
        m.access(insn, &[], var)?;
        m.state.pointers[DC] =
            before.map(|pointer| Pointer { base: pointer.base.wrapping_add(1), ..pointer });
        Some(())
    }

    pub(super) fn constant(&self, m: &mut Emitter, to: Reg, value: u8) -> Try {
        let forms = &self.forms;
        match to {
            ISAR_HIGH => m.emit(forms.lisu[usize::from(value)]),
            ISAR_LOW => {
                match m.state.constant(ISAR_LOW).map(|old| value.wrapping_sub(old) % 8) {
                    Some(step @ (1 | 7)) if m.state.patchable => self.step_isar(m, step == 1)?,
                    _ => m.emit(forms.lisl[usize::from(value)])?,
                }
                m.state.patchable = false;
                Some(())
            }
            A if value < 16 => m.emit(forms.lis[usize::from(value)]),
            A => {
                let changes_flags = !m.is_locked(Regs::SIGNS | Regs::CARRY);
                let tweaks: [Tweak; 4] = [
                    (forms.inc, |a| a.wrapping_add(1)),
                    (forms.com, |a| !a),
                    (forms.shift_left[0], |a| a << 1),
                    (forms.shift_left[1], |a| a << 4),
                ];
                let tweak = m
                    .state
                    .constant(A)
                    .and_then(|old| tweaks.iter().find(|tweak| changes_flags && tweak.1(old) == value));
                match (m.regs_of(Src::Const(value)).first(), tweak) {
                    (Some(holder), _) => m.copy(A, holder),
                    (_, Some(tweak)) => m.emit(tweak.0),
                    _ => self.apply(m, &forms.load, Operand::Immediate(value)),
                }
            }
            _ => m.keeping(to, |m| m.load(A, Src::Const(value))).and_then(|()| m.copy(to, A)),
        }
    }

    fn step_isar(&self, m: &mut Emitter, up: bool) -> Try {
        let step = self.forms.load.stepping[usize::from(up)];
        m.clobber(step.clobbers - A)?;
        m.patch(step);
        Some(())
    }

    /// Makes the byte at a fixed address an operand. A stays as it is.
    pub(super) fn reach(&self, m: &mut Emitter, address: Address, var: Var) -> Try<Operand> {
        match scratchpad_number(address) {
            Some(number @ ..12) => Some(Operand::Direct(number.into(), var)),
            Some(number) => {
                m.load(ISAR_LOW, Src::Const(number % 8))?;
                m.load(ISAR_HIGH, Src::Const(number / 8))?;
                Some(Operand::AtIsar(var))
            }
            None => self.point_dc(m, address as u16).map(|()| Operand::AtDc(var)),
        }
    }

    fn point_dc(&self, m: &mut Emitter, base: u16) -> Try {
        let pointer = Some(Pointer { index: None, base });
        if m.pointer(DC) != pointer {
            m.emit_with(self.forms.dci, &[base.into()])?;
            m.state.pointers[DC] = pointer;
        }
        Some(())
    }

    /// Loads A from a fixed address, or stores it there.
    pub(super) fn move_byte(&self, m: &mut Emitter, address: Address, var: Var, stores: bool) -> Try {
        let forms = &self.forms;
        if let Some(number @ 12..16) = scratchpad_number(address) {
            return m.access(
                [&forms.load_link, &forms.store_link][usize::from(stores)][usize::from(number - 12)],
                &[],
                var,
            );
        }
        let operand = self.reach(m, address, var)?;
        self.apply(m, if stores { &forms.store } else { &forms.load }, operand)
    }

    /// Makes a variable or a constant an operand, and consumes it. A stays as it is.
    pub(super) fn operand(&self, m: &mut Emitter, src: Src) -> Try<Operand> {
        let operand = match (src, (m.regs_of(src) - A).first()) {
            (_, Some(reg)) => Operand::Temporary(reg),
            (Src::Var(var), None) => match m.spare_for(None, &[HU, HL]).first() {
                Some(&spare) if m.is_stale(var) && m.dies(var) != m.maybe() => {
                    m.copy(spare, A).map(|()| Operand::Temporary(spare))?
                }
                _ => m.store(var).and_then(|()| self.reach(m, m.home(var), var))?,
            },
            _ => Operand::Immediate(src.constant()?),
        };
        m.consume(src);
        Some(operand)
    }

    /// Gets `left` into A, to be overwritten, and makes `right` an operand. Both are consumed.
    pub(super) fn accumulate(&self, m: &mut Emitter, left: Src, right: Src) -> Try<Operand> {
        m.take(A, left)?;
        m.keeping(A, |m| self.operand(m, right))
    }

    /// Leaves `offset` plus the variable in A, to be overwritten.
    fn index_plus(&self, m: &mut Emitter, index: Var, offset: u8) -> Try {
        if offset == 0 {
            return m.take(A, Src::Var(index));
        }
        self.add_bytes(m, Src::Var(index), Src::Const(offset), false)
    }

    /// Makes ISAR or the data counter point at the element, and consumes its index.
    pub(super) fn set_up_address(&self, m: &mut Emitter, element: Element) -> Try<Operand> {
        let (forms, array, base) = (&self.forms, element.array, m.base(element));
        let index = match element.index {
            Index::None => return self.reach(m, base, array),
            Index::Var(index) => index,
            Index::Based { .. } => return None,
            Index::Pair(low, high) => {
                return self
                    .word_address(m, base, low, high)
                    .and_then(|()| m.emit(forms.h_to_dc))
                    .map(|()| Operand::AtDc(array));
            }
        };
        if let Some(first) = scratchpad_number(m.home(array)) {
            self.point_isar(m, element, index, first)?;
            return Some(Operand::AtIsar(array));
        }
        let pointer = Pointer { index: Some(index), base: base as u16 };
        let short_by = m
            .pointer(DC)
            .filter(|old| old.index == pointer.index)
            .map(|old| pointer.base.wrapping_sub(old.base).cast_signed());
        match short_by {
            Some(0) => m.consume(Src::Var(index)),
            // Making room for the distance may itself need the data counter.
            Some(distance @ -128..128) if m.is_free(A) || !m.maybe() => {
                m.consume(Src::Var(index));
                m.load(A, Src::Const(distance as u8))?;
                m.emit(forms.adc)?;
            }
            _ if base.is_multiple_of(256) && m.holds(HU, Src::Const((base >> 8) as u8)) != m.maybe() => {
                m.keeping(m.regs_of(Src::Const((base >> 8) as u8)) & HU, |m| m.load(HL, Src::Var(index)))?;
                m.consume(Src::Var(index));
                m.keeping(HL, |m| m.load(HU, Src::Const((base >> 8) as u8)))?;
                m.emit(forms.h_to_dc)?;
            }
            // `adc` takes A as signed, so a long array is addressed from its middle.
            _ if m.array_len(element) as i32 - element.offset > 128 => {
                m.take(A, Src::Var(index))?;
                self.apply(m, &forms.xor, Operand::Immediate(0x80))?;
                self.point_dc(m, pointer.base.wrapping_add(128))?;
                m.emit(forms.adc)?;
            }
            _ => {
                m.load(A, Src::Var(index))?;
                m.consume(Src::Var(index));
                if m.maybe() {
                    m.vacate(A)?;
                }
                self.point_dc(m, pointer.base)?;
                m.emit(forms.adc)?;
            }
        }
        m.state.pointers[DC] = Some(pointer);
        Some(Operand::AtDc(array))
    }

    fn point_isar(&self, m: &mut Emitter, element: Element, index: Var, first: u8) -> Try {
        let pointer = Pointer { index: Some(index), base: m.base(element) as u16 % 64 };
        // Within one row, the low digit is known to be the sum's, and the high digit the row.
        let row = (u32::from(first % 8) + m.array_len(element) <= 8).then_some(first / 8);
        let old = m.pointer(ISAR).filter(|old| old.index == pointer.index);
        let step = old.map(|old| pointer.base.wrapping_sub(old.base) % 8);
        match (row, step) {
            _ if old == Some(pointer) => m.consume(Src::Var(index)),
            (Some(row), Some(step @ (0 | 1 | 7))) if step == 0 || m.state.patchable => {
                m.consume(Src::Var(index));
                if step != 0 {
                    self.step_isar(m, step == 1)?;
                }
                m.load(ISAR_HIGH, Src::Const(row))?;
            }
            _ => {
                // Setting the row by `lisu` takes a byte; adding it to the index takes two.
                let column = row.map(|_| pointer.base as u8 % 8).filter(|&column| column <= 1);
                self.index_plus(m, index, column.unwrap_or(pointer.base as u8))?;
                m.emit(self.forms.set_isar)?;
                m.state.patchable = false;
                match row {
                    Some(row) if column.is_some() => m.load(ISAR_HIGH, Src::Const(row))?,
                    _ => m.state.set_constant(ISAR_HIGH, row),
                }
            }
        }
        m.state.pointers[ISAR] = Some(pointer);
        Some(())
    }

    /// Leaves the address in H.
    fn word_address(&self, m: &mut Emitter, base: Address, low: Var, high: Var) -> Try {
        let forms = &self.forms;
        m.vacate([A, HU, HL])?;
        m.clobber([HU, HL].into())?;
        m.keeping([HU, HL], |m| m.take(A, Src::Var(low)))?;
        self.apply(m, &forms.add, Operand::Immediate(base as u8))?;
        self.apply(m, &forms.store, Operand::Temporary(HL))?;
        m.keeping(Regs::CARRY | [HU, HL], |m| m.take(A, Src::Var(high)))?;
        m.emit(forms.lnk)?;
        self.apply(m, &forms.add, Operand::Immediate((base >> 8) as u8))?;
        self.apply(m, &forms.store, Operand::Temporary(HU))
    }

    fn port(&self, m: &mut Emitter, element: Element, short: &[Option<Insn>; 16], long: Insn) -> Try {
        let port = m.base(element);
        match short.get(port as usize).copied().flatten() {
            Some(insn) => m.access(insn, &[], element.array),
            None => m.access(long, &[port as i32], element.array),
        }
    }

    pub(super) fn read(&self, m: &mut Emitter, element: Element) -> Try {
        if m.is_port(element) {
            m.vacate(A)?;
            self.port(m, element, &self.forms.short_input, self.forms.input)?;
            m.signs_follow(A);
            return Some(());
        }
        if element.index == Index::None || m.maybe() {
            m.vacate(A)?;
        }
        let operand = self.set_up_address(m, element)?;
        m.keeping(operand.regs(), |m| m.vacate(A))?;
        self.apply(m, &self.forms.load, operand)
    }

    /// Puts the value where it can be had while the pointers are busy, if that is worth a try.
    pub(super) fn set_aside(&self, m: &mut Emitter, src: Src) -> Try<Regs> {
        let is_direct = |var: Var| scratchpad_number(m.home(var)).is_some_and(|number| number < 12);
        if src.var().is_none_or(is_direct) || !m.maybe() {
            return Some(Regs::NONE);
        }
        let reg = (m.regs_of(src) - A).first().or_else(|| m.workplace(None, src, &[HU, HL]))?;
        m.load(reg, src).map(|()| reg.into())
    }

    pub(super) fn write(&self, m: &mut Emitter, element: Element, src: Src) -> Try {
        let forms = &self.forms;
        match element.index {
            Index::None => {
                m.load(A, src)?;
                if m.is_port(element) {
                    self.port(m, element, &forms.short_output, forms.output)
                } else {
                    self.move_byte(m, m.base(element), element.array, true)
                }
            }
            Index::Pair(low, high) => {
                self.word_address(m, m.base(element), low, high)?;
                m.keeping([HU, HL], |m| m.load(A, src))?;
                m.emit(forms.h_to_dc)?;
                self.apply(m, &forms.store, Operand::AtDc(element.array))
            }
            Index::Var(_) | Index::Based { .. } => {
                let aside = self.set_aside(m, src)?;
                let operand = m.keeping(aside, |m| self.set_up_address(m, element))?;
                m.keeping(operand.regs(), |m| m.load(A, src))?;
                self.apply(m, &forms.store, operand)
            }
        }
    }
}
