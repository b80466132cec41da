//! Sums, logic and shifts. There is no subtraction, no add with carry and no `or` with a register.

use super::memory::Operand;
use super::{A, F8, HL, HU};
use crate::mir::{Alu, Flag, Place, Shift, Src, Var};
use crate::select::{Emitter, Regs, Try};

impl F8 {
    /// Leaves the sum in A, and its carry if that is wanted.
    pub(super) fn add_bytes(&self, m: &mut Emitter, left: Src, right: Src, carries: bool) -> Try {
        let forms = &self.forms;
        match right {
            Src::Const(step @ 1..=2) if (step == 1 || !carries) && !m.maybe() => {
                m.take(A, left)?;
                (0..step).try_for_each(|_| m.emit(forms.inc))
            }
            _ => {
                let (left, right) = m.either_order(left, right);
                let operand = self.accumulate(m, left, right)?;
                self.apply(m, &forms.add, operand)
            }
        }
    }

    fn combine(&self, m: &mut Emitter, alu: Alu, operand: Operand) -> Try {
        let forms = &self.forms;
        match (alu, operand) {
            (Alu::Add, Operand::Immediate(1)) => m.emit(forms.inc),
            (Alu::Xor, Operand::Immediate(0xff)) => m.emit(forms.com),
            (Alu::Or, Operand::Immediate(value)) => m.emit_with(forms.or_immediate, &[value.into()]),
            (Alu::Or, Operand::Temporary(reg)) => {
                self.combine(m, alu, Operand::Immediate(m.state.constant(reg)?))
            }
            (Alu::Or, Operand::AtDc(var)) => self.through_dc(m, forms.or_memory, var),
            (Alu::Add, _) => self.apply(m, &forms.add, operand),
            (Alu::And, _) => self.apply(m, &forms.and, operand),
            (Alu::Xor, _) => self.apply(m, &forms.xor, operand),
            (Alu::Or | Alu::Sub, _) => None,
        }
    }

    /// Applies an operation to A and a variable or constant.
    fn then(&self, m: &mut Emitter, alu: Alu, src: Src) -> Try {
        let operand = m.keeping(A, |m| self.operand(m, src))?;
        self.combine(m, alu, operand)
    }

    pub(super) fn byte_binary(&self, m: &mut Emitter, alu: Alu, dst: Place, left: Src, right: Src) -> Try {
        let forms = &self.forms;
        let Place::Var(dst) = dst else { return self.change_element(m, alu, left, right) };
        if let (Alu::Add, Src::Const(step @ 0xfd..), Src::Var(var)) = (alu, right, left) {
            let at_home = m.in_place(Place::Var(dst), left).is_some();
            let temporary = (m.regs_of(left) - A).first();
            if (at_home || temporary.is_some()) && !m.maybe() {
                let operand = match temporary.filter(|_| !at_home || m.goal(dst) == temporary) {
                    Some(reg) => m.take(reg, left).map(|()| Operand::Temporary(reg))?,
                    None => self.reach(m, m.home(var), var)?,
                };
                (0..step.wrapping_neg()).try_for_each(|_| self.apply(m, &forms.decrement, operand))?;
                let Operand::Temporary(reg) = operand else { return m.changed_in_place(dst, left, true) };
                m.signs_follow(reg);
                return m.define(dst, reg);
            }
        }
        let mut carries = false;
        match (alu, left, right) {
            (Alu::Add, ..) => {
                carries = right != Src::Const(2);
                self.add_bytes(m, left, right, carries)?;
            }
            (Alu::Sub, Src::Const(from), _) => {
                m.take(A, right)?;
                m.emit(forms.com)?;
                if from != 0xff {
                    self.combine(m, Alu::Add, Operand::Immediate(from + 1))?;
                }
            }
            (Alu::Sub, ..) if m.holds(A, right) != m.maybe() => {
                m.take(A, right)?;
                [forms.com, forms.inc].into_iter().try_for_each(|insn| m.emit(insn))?;
                self.then(m, Alu::Add, left)?;
            }
            (Alu::Sub, ..) => {
                m.take(A, left)?;
                m.emit(forms.com)?;
                self.then(m, Alu::Add, right)?;
                m.emit(forms.com)?;
            }
            // a | b = (!a & b) ^ a
            (Alu::Or, Src::Var(_), Src::Var(_)) if !m.maybe() => {
                let (left, right) = m.either_order(left, right);
                m.load(A, left)?;
                m.vacate(A)?;
                m.emit(forms.com)?;
                self.then(m, Alu::And, right)?;
                self.then(m, Alu::Xor, left)?;
            }
            _ => {
                let (left, right) = m.either_order(left, right);
                let operand = self.accumulate(m, left, right)?;
                self.combine(m, alu, operand)?;
            }
        }
        m.signs_follow(A);
        m.define(dst, A)?;
        if carries {
            m.note_carry(alu, dst, [left, right]);
        }
        Some(())
    }

    fn change_element(&self, m: &mut Emitter, alu: Alu, target: Src, right: Src) -> Try {
        let (forms, element) = (&self.forms, target.element()?);
        m.consume(target);
        if super::memory::scratchpad_number(m.home(element.array)).is_some() {
            let aside = self.set_aside(m, right)?;
            let operand = m.keeping(aside, |m| self.set_up_address(m, element))?;
            if (alu, right) == (Alu::Add, Src::Const(0xff)) {
                return self.apply(m, &forms.decrement, operand);
            }
            m.keeping(operand.regs(), |m| {
                m.vacate(A)?;
                self.apply(m, &forms.load, operand)?;
                self.then(m, alu, right)
            })?;
            return self.apply(m, &forms.store, operand);
        }
        // Reading moves the data counter on, so H keeps the address.
        m.vacate([A, HU, HL])?;
        let operand = m.keeping([HU, HL], |m| self.set_up_address(m, element))?;
        let addressed = m.state.pointers[0];
        m.emit(forms.dc_to_h)?;
        m.keeping([HU, HL], |m| {
            self.apply(m, &forms.load, operand)?;
            self.then(m, alu, right)
        })?;
        m.emit(forms.h_to_dc)?;
        m.state.pointers[0] = addressed;
        self.apply(m, &forms.store, operand)
    }

    pub(super) fn word_sum(&self, m: &mut Emitter, dst: [Var; 2], left: &[Src], right: &[Src]) -> Try {
        self.add_bytes(m, left[0], right[0], true)?;
        m.define(dst[0], A)?;
        let (first, second) = m.either_order(left[1], right[1]);
        m.keeping(Regs::CARRY, |m| m.take(A, first))?;
        m.emit(self.forms.lnk)?;
        if second != Src::Const(0) {
            self.then(m, Alu::Add, second)?;
        }
        m.signs_follow(A);
        m.define(dst[1], A)
    }

    pub(super) fn shift(&self, m: &mut Emitter, shift: Shift, dst: Var, src: Src, count: u8) -> Try {
        let forms = &self.forms;
        m.take(A, src)?;
        if shift == Shift::Signed && count == 7 {
            m.emit(forms.com)?;
            m.emit(forms.lis[0])?;
            m.skipping(forms.branch(Flag::Negative.is(true)), |m| m.emit(forms.com))?;
            return m.define(dst, A);
        }
        if shift == Shift::Signed {
            self.combine(m, Alu::Xor, Operand::Immediate(0x80))?;
        }
        let [by_one, by_four] = if shift == Shift::Left { forms.shift_left } else { forms.shift_right };
        (0..count / 4).try_for_each(|_| m.emit(by_four))?;
        (0..count % 4).try_for_each(|_| m.emit(by_one))?;
        if shift == Shift::Signed {
            self.combine(m, Alu::Add, Operand::Immediate((0x80_u8 >> count).wrapping_neg()))?;
        }
        m.signs_follow(A);
        m.define(dst, A)
    }
}
