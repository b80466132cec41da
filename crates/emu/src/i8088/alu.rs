//! Results and their flags. A byte travels in the low half of a word, whose high half does not count.

use super::*;

pub(super) const COMPARE: u8 = 7;

#[inline(always)]
pub(super) fn mask(wide: bool) -> u16 {
    if wide { 0xffff } else { 0xff }
}

#[inline(always)]
pub(super) fn top_bit(wide: bool) -> u16 {
    if wide { 0x8000 } else { 0x80 }
}

#[inline(always)]
fn when(condition: bool, flag: u16) -> u16 {
    if condition { flag } else { 0 }
}

impl I8088 {
    /// Sets the sign, zero and parity flags by `result`, and the other three to `others`.
    #[inline(always)]
    pub(super) fn result(&mut self, wide: bool, result: u16, others: u16) -> u16 {
        let result = result & mask(wide);
        self.flags = self.flags & !ARITHMETIC
            | when(result & top_bit(wide) != 0, SIGN)
            | when(result == 0, ZERO)
            | when((result as u8).count_ones().is_multiple_of(2), PARITY)
            | others;
        result
    }

    /// The flags of a sum or difference, from the carry into each of its bits.
    #[inline(always)]
    fn carried(&mut self, wide: bool, a: u32, b: u32, result: u32) -> u16 {
        let (carries, top) = (a ^ b ^ result, u32::from(top_bit(wide)));
        let others = when(carries & top << 1 != 0, CARRY)
            | carries as u16 & AUXILIARY
            | when((carries ^ carries >> 1) & top != 0, OVERFLOW);
        self.result(wide, result as u16, others)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, wide: bool, a: u16, b: u16, carry: bool) -> u16 {
        let [a, b] = [a, b].map(|value| u32::from(value & mask(wide)));
        self.carried(wide, a, b, a + b + u32::from(carry))
    }

    #[inline(always)]
    pub(super) fn subtract(&mut self, wide: bool, a: u16, b: u16, borrow: bool) -> u16 {
        let [a, b] = [a, b].map(|value| u32::from(value & mask(wide)));
        self.carried(wide, a, b, a.wrapping_sub(b + u32::from(borrow)))
    }

    /// One of the eight operations with two operands, by its number.
    #[inline(always)]
    pub(super) fn binary(&mut self, operation: u8, wide: bool, a: u16, b: u16) -> u16 {
        match operation {
            0 => self.add(wide, a, b, false),
            1 => self.result(wide, a | b, 0),
            2 => self.add(wide, a, b, self.flag(CARRY)),
            3 => self.subtract(wide, a, b, self.flag(CARRY)),
            4 => self.result(wide, a & b, 0),
            6 => self.result(wide, a ^ b, 0),
            _ => self.subtract(wide, a, b, false),
        }
    }

    /// `inc`, or with `down` set `dec`.
    #[inline(always)]
    pub(super) fn step(&mut self, down: bool, wide: bool, value: u16) -> u16 {
        let carry = self.flag(CARRY);
        let result =
            if down { self.subtract(wide, value, 1, false) } else { self.add(wide, value, 1, false) };
        self.set_flag(CARRY, carry);
        result
    }

    /// One bit of a shift or rotation, by its number.
    #[inline(always)]
    pub(super) fn shift(&mut self, operation: u8, wide: bool, value: u16) -> u16 {
        let top = top_bit(wide);
        let (high, low) = (value & top != 0, value & 1 != 0);
        let left = |into: bool| ((value << 1 | u16::from(into)) & mask(wide), high);
        let right = |into: bool| (value >> 1 | when(into, top), low);
        let (result, carry) = match operation {
            0 => left(high),
            1 => right(low),
            2 => left(self.flag(CARRY)),
            3 => right(self.flag(CARRY)),
            4 => left(false),
            5 => right(false),
            6 => return self.result(wide, 0xffff, 0),
            _ => right(high),
        };
        if operation >= 4 {
            self.result(wide, result, when(operation == 4, result & AUXILIARY));
        }
        self.set_flag(CARRY, carry);
        self.set_flag(OVERFLOW, (result ^ value) & top != 0);
        result
    }

    /// `daa`, or with `down` set `das`.
    pub(super) fn adjust_packed(&mut self, down: bool) {
        let al = self.register(false, 0);
        let low = self.flag(AUXILIARY) || al & 0xf > 9;
        let high = self.flag(CARRY) || al > if self.flag(AUXILIARY) { 0x9f } else { 0x99 };
        let result = self.adjust(down, when(low, 0x06) | when(high, 0x60), low, high);
        self.set_register(false, 0, result);
    }

    /// `aaa`, or with `down` set `aas`. Says whether the digit carried.
    pub(super) fn adjust_unpacked(&mut self, down: bool) -> bool {
        let carries = self.flag(AUXILIARY) || self.registers[AX] & 0xf > 9;
        let digit = self.adjust(down, when(carries, 6), carries, carries) & 0xf;
        let tens = self.registers[AX].wrapping_add(when(carries, if down { 0xff00 } else { 0x100 }));
        self.registers[AX] = tens & 0xff00 | digit;
        carries
    }

    fn adjust(&mut self, down: bool, by: u16, auxiliary: bool, carry: bool) -> u16 {
        let al = self.register(false, 0);
        let result = if down { self.subtract(false, al, by, false) } else { self.add(false, al, by, false) };
        self.set_flag(AUXILIARY, auxiliary);
        self.set_flag(CARRY, carry);
        result
    }

    /// The condition in the low four bits of a jump's opcode.
    #[inline(always)]
    pub(super) fn condition(&self, opcode: u8) -> bool {
        let less = self.flag(SIGN) != self.flag(OVERFLOW);
        let holds = match opcode >> 1 & 7 {
            0 => self.flag(OVERFLOW),
            1 => self.flag(CARRY),
            2 => self.flag(ZERO),
            3 => self.flag(CARRY | ZERO),
            4 => self.flag(SIGN),
            5 => self.flag(PARITY),
            6 => less,
            _ => less || self.flag(ZERO),
        };
        holds != (opcode & 1 != 0)
    }
}
