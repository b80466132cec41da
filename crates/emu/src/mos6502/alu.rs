//! Arithmetic and its flags, with the NMOS chip's decimal mode.

use super::{CARRY, DECIMAL, Mos6502, NEGATIVE, OVERFLOW, Operation, ZERO};

impl Mos6502 {
    /// Does what a reading instruction does with its operand.
    #[inline(always)]
    pub(super) fn consume(&mut self, operation: Operation, value: u8) {
        use Operation::*;
        match operation {
            Ora => self.a = self.test(self.a | value),
            And => self.a = self.test(self.a & value),
            Eor => self.a = self.test(self.a ^ value),
            Adc if self.p & DECIMAL != 0 => self.add_decimal(value),
            Adc => self.a = self.add(value),
            Sbc if self.p & DECIMAL != 0 => self.subtract_decimal(value),
            Sbc => self.a = self.add(!value),
            Cmp => _ = self.compare(self.a, value),
            Cpx => _ = self.compare(self.x, value),
            Cpy => _ = self.compare(self.y, value),
            Bit => {
                self.p = self.p & !(NEGATIVE | OVERFLOW) | value & (NEGATIVE | OVERFLOW);
                self.set_flag(ZERO, self.a & value == 0);
            }
            Lda => self.a = self.test(value),
            Ldx => self.x = self.test(value),
            Ldy => self.y = self.test(value),
            Lax => (self.a, self.x) = (self.test(value), value),
            Anc => {
                self.a = self.test(self.a & value);
                self.set_flag(CARRY, self.a >= 0x80);
            }
            Alr => self.a = self.modify(Lsr, self.a & value),
            Arr => self.and_rotate(value),
            Sbx => self.x = self.compare(self.a & self.x, value),
            _ => {}
        }
    }

    /// A shift, a rotation or a count.
    #[inline(always)]
    pub(super) fn modify(&mut self, operation: Operation, value: u8) -> u8 {
        let carry = self.p & CARRY;
        let (result, carry) = match operation {
            Operation::Asl => (value << 1, value >> 7),
            Operation::Rol => (value << 1 | carry, value >> 7),
            Operation::Lsr => (value >> 1, value & 1),
            Operation::Ror => (value >> 1 | carry << 7, value & 1),
            Operation::Inc => (value.wrapping_add(1), carry),
            _ => (value.wrapping_sub(1), carry),
        };
        self.set_flag(CARRY, carry != 0);
        self.test(result)
    }

    /// Sets N and Z from a value, and passes it on.
    #[inline(always)]
    pub(super) fn test(&mut self, value: u8) -> u8 {
        self.p = self.p & !(NEGATIVE | ZERO) | value & NEGATIVE | (u8::from(value == 0) * ZERO);
        value
    }

    #[inline(always)]
    pub(super) fn set_flag(&mut self, flag: u8, set: bool) {
        self.p = self.p & !flag | (u8::from(set) * flag);
    }

    #[inline(always)]
    fn compare(&mut self, register: u8, value: u8) -> u8 {
        self.set_flag(CARRY, register >= value);
        self.test(register.wrapping_sub(value))
    }

    #[inline(always)]
    fn add(&mut self, value: u8) -> u8 {
        let sum = u16::from(self.a) + u16::from(value) + u16::from(self.p & CARRY);
        self.set_flag(CARRY, sum > 0xFF);
        self.set_overflow(value, sum as u8);
        self.test(sum as u8)
    }

    #[inline(always)]
    fn set_overflow(&mut self, value: u8, sum: u8) {
        self.set_flag(OVERFLOW, (self.a ^ sum) & (value ^ sum) >= 0x80);
    }

    /// Z comes from the binary sum, and N and V from the sum with only its low digit corrected.
    #[inline(always)]
    fn add_decimal(&mut self, value: u8) {
        let low = (self.a & 15) + (value & 15) + (self.p & CARRY);
        let low = if low > 9 { (low + 6) & 15 | 0x10 } else { low };
        let sum = u16::from(self.a & 0xF0) + u16::from(value & 0xF0) + u16::from(low);
        self.add(value);
        self.set_flag(NEGATIVE, sum & 0x80 != 0);
        self.set_overflow(value, sum as u8);
        self.set_flag(CARRY, sum >= 0xA0);
        self.a = if sum >= 0xA0 { sum + 0x60 } else { sum } as u8;
    }

    /// Every flag comes from the binary difference.
    #[inline(always)]
    fn subtract_decimal(&mut self, value: u8) {
        let low = i16::from(self.a & 15) - i16::from(value & 15) - i16::from(!self.p & CARRY);
        let low = if low < 0 { ((low - 6) & 15) - 0x10 } else { low };
        let difference = i16::from(self.a & 0xF0) - i16::from(value & 0xF0) + low;
        self.add(!value);
        self.a = if difference < 0 { difference - 0x60 } else { difference } as u8;
    }

    /// `ARR`: AND and ROR, with flags and a decimal correction from the adder.
    #[inline(always)]
    fn and_rotate(&mut self, value: u8) {
        let masked = self.a & value;
        self.a = self.modify(Operation::Ror, masked);
        self.set_flag(OVERFLOW, (masked ^ self.a) & 0x40 != 0);
        if self.p & DECIMAL == 0 {
            return self.set_flag(CARRY, masked >= 0x80);
        }
        if masked & 15 >= 5 {
            self.a = self.a & 0xF0 | self.a.wrapping_add(6) & 15;
        }
        self.set_flag(CARRY, masked >= 0x50);
        if masked >= 0x50 {
            self.a = self.a.wrapping_add(0x60);
        }
    }
}
