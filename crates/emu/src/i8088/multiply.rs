//! Multiplication and division. The chip works a bit at a time on magnitudes, which shows in the clocks
//! and in the undefined flags. It keeps the result's sign in the latch that a `rep` prefix sets.

use super::alu::{mask, top_bit};
use super::*;

fn bits(wide: bool) -> u32 {
    if wide { 16 } else { 8 }
}

/// The register with the high half of a product or a dividend.
fn high_register(wide: bool) -> u8 {
    if wide { DX as u8 } else { AH }
}

/// The magnitude of a number of so many bits, and whether it was negative.
fn magnitude(value: u32, bits: u32) -> (u32, bool) {
    let signed = (value << (32 - bits)).cast_signed() >> (32 - bits);
    (signed.unsigned_abs(), signed < 0)
}

fn clocks_if(condition: bool, clocks: u32) -> u32 {
    if condition { clocks } else { 0 }
}

impl I8088 {
    pub(super) fn multiply(&mut self, signed: bool, wide: bool, operand: u16) {
        let (mut a, mut b) = (u32::from(self.register(wide, 0)), u32::from(operand));
        let mut negate = self.prefixes.repeat.is_some();
        if signed {
            let ((a_magnitude, a_negative), (b_magnitude, b_negative)) =
                (magnitude(a, bits(wide)), magnitude(b, bits(wide)));
            (a, b, negate) = (a_magnitude, b_magnitude, negate ^ a_negative ^ b_negative);
            self.idle(9 + clocks_if(a_negative, 2) + clocks_if(!b_negative, 1));
        }
        let product = if negate { (a * b).wrapping_neg() } else { a * b };
        let (high, low) = ((product >> bits(wide)) as u16, product as u16);
        self.set_register(wide, 0, low);
        self.set_register(wide, high_register(wide), high);
        let fits = self.add(wide, high, 0, signed && low & top_bit(wide) != 0) == 0;
        self.set_flag(CARRY | OVERFLOW, !fits);
        self.idle(18 + 6 * bits(wide) + a.count_ones() + clocks_if(negate, 12) + clocks_if(fits, 1));
    }

    /// `None` if the quotient does not fit.
    pub(super) fn divide(&mut self, signed: bool, wide: bool, operand: u16) -> Option<()> {
        let high = self.register(wide, high_register(wide));
        let mut dividend = u32::from(high) << bits(wide) | u32::from(self.register(wide, 0));
        let (mut divisor, mut dividend_negative, mut divisor_negative) = (u32::from(operand), false, false);
        self.idle(4);
        if signed {
            (dividend, dividend_negative) = magnitude(dividend, 2 * bits(wide));
            (divisor, divisor_negative) = magnitude(divisor, bits(wide));
            self.idle(9 + clocks_if(dividend_negative, 4) + clocks_if(!divisor_negative, 1));
        }
        let (mut quotient, mut remainder) = self.long_division(wide, dividend, divisor as u16)?;
        self.idle(3);
        if signed {
            self.idle(1);
            if quotient & top_bit(wide) != 0 {
                return None;
            }
            if dividend_negative {
                remainder = remainder.wrapping_neg();
            }
            if dividend_negative ^ divisor_negative ^ self.prefixes.repeat.is_some() {
                quotient = quotient.wrapping_neg();
            }
            self.set_flag(CARRY | OVERFLOW, false);
            self.idle(10);
        }
        self.set_register(wide, 0, quotient);
        self.set_register(wide, high_register(wide), remainder);
        Some(())
    }

    /// The quotient and the remainder. The flags are those of the last trial subtraction.
    fn long_division(&mut self, wide: bool, dividend: u32, divisor: u16) -> Option<(u16, u16)> {
        let (mut remainder, mut quotient) = ((dividend >> bits(wide)) as u16, 0);
        self.subtract(wide, remainder, divisor, false);
        self.idle(3);
        if remainder >= divisor {
            return None;
        }
        let mut clocks = 3;
        for bit in (0..bits(wide)).rev() {
            let carry = remainder & top_bit(wide) != 0;
            remainder = (remainder << 1 | (dividend >> bit) as u16 & 1) & mask(wide);
            if !carry {
                self.subtract(wide, remainder, divisor, false);
            }
            let fits = carry || remainder >= divisor;
            if fits {
                remainder = remainder.wrapping_sub(divisor) & mask(wide);
            }
            quotient = quotient << 1 | u16::from(fits);
            clocks += 8 + clocks_if(fits && !carry, 1) + clocks_if(fits && bit == 0, 2);
        }
        self.idle(clocks);
        self.set_flag(CARRY, quotient & top_bit(wide) == 0);
        Some((quotient, remainder))
    }

    /// `aam`. `None` if `base` is 0.
    pub(super) fn split_digits(&mut self, base: u8) -> Option<()> {
        self.idle(3);
        let (tens, units) = self.long_division(false, self.register(false, 0).into(), base.into())?;
        self.registers[AX] = tens << 8 | self.result(false, units, 0);
        self.idle(2);
        Some(())
    }

    /// `aad`.
    pub(super) fn join_digits(&mut self, base: u8) {
        let tens = self.register(false, AH) * u16::from(base);
        self.registers[AX] = self.add(false, self.registers[AX], tens, false);
        self.idle(57 + base.count_ones());
    }
}
