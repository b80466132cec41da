//! Arithmetic and its flags.

use super::{CARRY, HALF, Index, PARITY, SIGN, SUBTRACT, XY, Z80, ZERO};

/// The flags that stay when only the carry is of interest.
pub(super) const KEPT: u8 = SIGN | ZERO | PARITY;

#[inline(always)]
pub(super) fn flag(bit: u8, set: bool) -> u8 {
    if set { bit } else { 0 }
}

#[inline(always)]
pub(super) fn sign_zero(value: u8) -> u8 {
    value & (SIGN | XY) | flag(ZERO, value == 0)
}

#[inline(always)]
pub(super) fn parity(value: u8) -> u8 {
    flag(PARITY, value.count_ones().is_multiple_of(2))
}

#[inline(always)]
pub(super) fn logic_flags(value: u8) -> u8 {
    sign_zero(value) | parity(value)
}

/// The sum or difference, with all its flags.
#[inline(always)]
pub(super) fn add(left: u8, right: u8, carry: u8, subtract: bool) -> (u8, u8) {
    let (wide_left, change) = (u16::from(left), u16::from(right) + u16::from(carry));
    let wide = if subtract { wide_left.wrapping_sub(change) } else { wide_left + change };
    let carries = wide ^ wide_left ^ u16::from(right);
    let overflow = ((carries >> 5 ^ carries >> 6) as u8) & PARITY;
    let result = wide as u8;
    let carry_flags = carries as u8 & HALF | (carries >> 8) as u8 & CARRY;
    (result, sign_zero(result) | carry_flags | overflow | flag(SUBTRACT, subtract))
}

impl Z80 {
    #[inline(always)]
    pub(super) fn set_flags(&mut self, flags: u8) {
        (self.f, self.q) = (flags, flags);
    }

    /// ADD, ADC, SUB, SBC, AND, XOR, OR or CP.
    #[inline(always)]
    pub(super) fn accumulate(&mut self, operation: u8, value: u8) {
        let logic = |result, half| (result, logic_flags(result) | half);
        let (result, flags) = match operation {
            0..=3 => add(self.a, value, self.f & CARRY & operation, operation >= 2),
            4 => logic(self.a & value, HALF),
            5 => logic(self.a ^ value, 0),
            6 => logic(self.a | value, 0),
            _ => (self.a, add(self.a, value, 0, true).1 & !XY | value & XY),
        };
        self.a = result;
        self.set_flags(flags);
    }

    /// INC or DEC.
    #[inline(always)]
    pub(super) fn count(&mut self, value: u8, down: bool) -> u8 {
        let (result, flags) = add(value, 1, 0, down);
        self.set_flags(flags & !CARRY | self.f & CARRY);
        result
    }

    /// RLC, RRC, RL, RR, SLA, SRA, SLL or SRL: the result and the carry.
    #[inline(always)]
    pub(super) fn shift(&self, operation: u8, value: u8) -> (u8, u8) {
        let carry = self.f & CARRY;
        let result = match operation {
            0 => value.rotate_left(1),
            1 => value.rotate_right(1),
            2 => value << 1 | carry,
            3 => value >> 1 | carry << 7,
            4 => value << 1,
            5 => (value as i8 >> 1) as u8,
            6 => value << 1 | 1,
            _ => value >> 1,
        };
        (result, if operation & 1 == 0 { value >> 7 } else { value & 1 })
    }

    #[inline(always)]
    pub(super) fn rotate_a(&mut self, operation: u8) {
        let (result, carry) = self.shift(operation, self.a);
        self.a = result;
        self.set_flags(self.f & KEPT | result & XY | carry);
    }

    #[inline(always)]
    pub(super) fn decimal_adjust(&mut self) {
        let carry = self.f & CARRY != 0 || self.a > 0x99;
        let correction = flag(0x06, self.f & HALF != 0 || self.a & 15 > 9) | flag(0x60, carry);
        let (result, flags) = add(self.a, correction, 0, self.f & SUBTRACT != 0);
        self.a = result;
        self.set_flags(logic_flags(result) | flags & (HALF | SUBTRACT) | flag(CARRY, carry));
    }

    #[inline(always)]
    pub(super) fn complement(&mut self) {
        self.a = !self.a;
        self.set_flags(self.f & (KEPT | CARRY) | HALF | SUBTRACT | self.a & XY);
    }

    /// SCF, or CCF if `toggle`. `q` is that of the instruction before.
    #[inline(always)]
    pub(super) fn set_carry(&mut self, q: u8, toggle: bool) {
        let carry = if toggle && self.f & CARRY != 0 { HALF } else { CARRY };
        self.set_flags(self.f & KEPT | (q ^ self.f | self.a) & XY | carry);
    }

    /// Adds to HL, IX or IY a byte at a time, as the chip does, and returns all the flags.
    #[inline(always)]
    pub(super) fn add_words(&mut self, index: Index, value: u16, carry: u8, subtract: bool) -> u8 {
        let pointer = self.pointer(index);
        let (low, low_flags) = add(pointer as u8, value as u8, carry, subtract);
        let (high, flags) = add((pointer >> 8) as u8, (value >> 8) as u8, low_flags & CARRY, subtract);
        self.wz = pointer.wrapping_add(1);
        self.set_pointer(index, u16::from_be_bytes([high, low]));
        flags & (low_flags | !ZERO)
    }

    #[inline(always)]
    pub(super) fn add_to_pointer(&mut self, index: Index, value: u16) {
        let flags = self.add_words(index, value, 0, false);
        self.set_flags(self.f & KEPT | flags & !KEPT);
    }
}
