//! The instructions after the prefixes CB and ED.

use super::alu::{add, flag, logic_flags, parity, sign_zero};
use super::main_set::MEMORY;
use super::{Bus, CARRY, HALF, Index, Last, PARITY, SIGN, SUBTRACT, XY, Z80, ZERO};

const SLL: u8 = 0x30;

fn is_bit_test(opcode: u8) -> bool {
    opcode >> 6 == 1
}

fn is_documented_after_ed(opcode: u8) -> bool {
    match opcode {
        0x70 | 0x71 => false,
        0x40..=0x7F if opcode & 7 < 4 => true,
        0x44..=0x47 | 0x4D | 0x4F | 0x56 | 0x57 | 0x5E | 0x5F | 0x67 | 0x6F => true,
        _ => opcode & 0xE4 == 0xA0,
    }
}

impl Z80 {
    #[inline(always)]
    pub(super) fn execute_bits(&mut self, opcode: u8, bus: &mut impl Bus) {
        if opcode & 0xF8 == SLL {
            bus.undocumented();
        }
        if opcode & 7 == MEMORY {
            self.change_bits_at(opcode, self.hl(), bus);
        } else {
            let value = self.register(opcode, Index::Hl);
            let result = self.change_bits(opcode, value, value);
            self.set_register(opcode, Index::Hl, result);
            self.cycles += 8;
        }
    }

    /// The displacement comes before the opcode, and the result also goes to any register named.
    #[inline(always)]
    pub(super) fn execute_indexed_bits(&mut self, index: Index, bus: &mut impl Bus) {
        let address = self.operand_address(index, bus);
        let opcode = self.fetch(bus);
        self.cycles -= 4;
        if opcode & 7 != MEMORY || opcode & 0xF8 == SLL {
            bus.undocumented();
        }
        let result = self.change_bits_at(opcode, address, bus);
        if opcode & 7 != MEMORY && !is_bit_test(opcode) {
            self.set_register(opcode, Index::Hl, result);
        }
    }

    #[inline(always)]
    fn change_bits_at(&mut self, opcode: u8, address: u16, bus: &mut impl Bus) -> u8 {
        let result = self.change_bits(opcode, bus.read(address, self.cycles), (self.wz >> 8) as u8);
        self.cycles += 12;
        if !is_bit_test(opcode) {
            bus.write(address, result, self.cycles);
            self.cycles += 3;
        }
        result
    }

    /// A shift, BIT, RES or SET. BIT takes the undocumented flags from `leak`.
    #[inline(always)]
    fn change_bits(&mut self, opcode: u8, value: u8, leak: u8) -> u8 {
        let y = opcode >> 3 & 7;
        match opcode >> 6 {
            0 => {
                let (result, carry) = self.shift(y, value);
                self.set_flags(logic_flags(result) | carry);
                result
            }
            1 => {
                let bit = value & 1 << y;
                let flags = bit & SIGN | flag(ZERO | PARITY, bit == 0) | HALF | leak & XY;
                self.set_flags(flags | self.f & CARRY);
                value
            }
            2 => value & !(1 << y),
            _ => value | 1 << y,
        }
    }

    #[inline(never)]
    pub(super) fn execute_extended(&mut self, bus: &mut impl Bus) {
        let opcode = self.fetch_opcode(bus);
        if !is_documented_after_ed(opcode) {
            bus.undocumented();
        }
        self.cycles += match opcode {
            0x40..=0x7F => self.execute_miscellany(opcode >> 3 & 7, opcode & 7, bus),
            _ if opcode & 0xE4 == 0xA0 => self.execute_block(opcode, bus),
            _ => 8,
        };
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn execute_miscellany(&mut self, y: u8, z: u8, bus: &mut impl Bus) -> u64 {
        let (pair, is_even) = (y >> 1, y & 1 == 0);
        match (z, y) {
            (0, _) => {                                                                     // IN r,(C)
                self.wz = self.bc().wrapping_add(1);
                let value = bus.input(self.bc(), self.cycles);
                self.set_flags(logic_flags(value) | self.f & CARRY);
                if y != MEMORY { self.set_register(y, Index::Hl, value) }
                12
            }
            (1, _) => {                                                                     // OUT (C),r
                self.wz = self.bc().wrapping_add(1);
                bus.output(self.bc(), if y == MEMORY { 0 } else { self.register(y, Index::Hl) }, self.cycles);
                12
            }
            (2, _) => {                                                                     // SBC, ADC HL,rr
                let flags = self.add_words(Index::Hl, self.pair(pair, Index::Hl), self.f & CARRY, is_even);
                self.set_flags(flags);
                15
            }
            (3, _) if is_even => { self.store_word(self.pair(pair, Index::Hl), bus); 20 }   // LD (nn),rr
            (3, _) => { let n = self.load_word(bus); self.set_pair(pair, Index::Hl, n); 20 } // LD rr,(nn)
            (4, _) => { let value = std::mem::take(&mut self.a); self.accumulate(2, value); 8 } // NEG
            (5, _) => { self.iff1 = self.iff2; self.ret(bus); 14 }                          // RETN, RETI
            (6, _) => { self.interrupt_mode = (y & 3).saturating_sub(1); 8 }                // IM
            (_, 0) => { self.i = self.a; 9 }                                                // LD I,A
            (_, 1) => { self.r = self.a; 9 }                                                // LD R,A
            (_, 2 | 3) => {                                                                 // LD A,I; LD A,R
                self.a = if is_even { self.i } else { self.r };
                self.set_flags(sign_zero(self.a) | flag(PARITY, self.iff2) | self.f & CARRY);
                self.last = Last::ReadIff2;
                9
            }
            (_, 4 | 5) => { self.rotate_digits(is_even, bus); 18 }                          // RRD, RLD
            (_, _) => 8,
        }
    }

    #[inline(always)]
    fn rotate_digits(&mut self, right: bool, bus: &mut impl Bus) {
        let value = bus.read(self.hl(), self.cycles);
        let (stored, digit) = if right {
            (self.a << 4 | value >> 4, value & 15)
        } else {
            (value << 4 | self.a & 15, value >> 4)
        };
        bus.write(self.hl(), stored, self.cycles);
        self.a = self.a & 0xF0 | digit;
        self.wz = self.hl().wrapping_add(1);
        self.set_flags(logic_flags(self.a) | self.f & CARRY);
    }

    /// One round of LDI, CPI, INI or OUTI, or of their decrementing and repeating forms.
    #[inline(always)]
    fn execute_block(&mut self, opcode: u8, bus: &mut impl Bus) -> u64 {
        let step = if opcode & 0x08 == 0 { 1 } else { -1 };
        let address = self.hl();
        [self.h, self.l] = address.wrapping_add_signed(step).to_be_bytes();
        let is_transfer = opcode & 2 != 0;
        let goes_on = match opcode & 3 {
            0 => self.copy_byte(address, step, bus),
            1 => self.compare_byte(address, step, bus),
            kind => self.transfer_byte(address, step, kind == 2, bus),
        };
        if opcode & 0x10 == 0 || !goes_on {
            return 16;
        }
        self.pc = self.pc.wrapping_sub(2);
        self.wz = self.pc.wrapping_add(1);
        self.set_flags(self.f & !XY | (self.pc >> 8) as u8 & XY);
        if is_transfer {
            self.disturb_transfer_flags();
        }
        21
    }

    /// Counts BC down. The undocumented flags are bits 3 and 1 of `leak`.
    #[inline(always)]
    fn count_block(&mut self, flags: u8, leak: u8) -> bool {
        [self.b, self.c] = self.bc().wrapping_sub(1).to_be_bytes();
        self.set_flags(flags | self.f & CARRY | flag(PARITY, self.bc() != 0) | leak & 8 | (leak & 2) << 4);
        self.bc() != 0
    }

    #[inline(always)]
    fn copy_byte(&mut self, address: u16, step: i16, bus: &mut impl Bus) -> bool {
        let value = bus.read(address, self.cycles);
        bus.write(self.de(), value, self.cycles);
        [self.d, self.e] = self.de().wrapping_add_signed(step).to_be_bytes();
        self.count_block(self.f & (SIGN | ZERO), value.wrapping_add(self.a))
    }

    #[inline(always)]
    fn compare_byte(&mut self, address: u16, step: i16, bus: &mut impl Bus) -> bool {
        let (difference, flags) = add(self.a, bus.read(address, self.cycles), 0, true);
        self.wz = self.wz.wrapping_add_signed(step);
        let leak = difference.wrapping_sub((flags & HALF != 0).into());
        self.count_block(flags & (SIGN | ZERO | HALF | SUBTRACT), leak) && difference != 0
    }

    #[inline(always)]
    fn transfer_byte(&mut self, address: u16, step: i16, is_input: bool, bus: &mut impl Bus) -> bool {
        let port = self.bc();
        self.b = self.b.wrapping_sub(1);
        let (value, addend) = if is_input {
            let value = bus.input(port, self.cycles);
            bus.write(address, value, self.cycles);
            self.wz = port.wrapping_add_signed(step);
            (value, self.wz as u8)
        } else {
            let value = bus.read(address, self.cycles);
            bus.output(self.bc(), value, self.cycles);
            self.wz = self.bc().wrapping_add_signed(step);
            (value, self.l)
        };
        let (sum, carry) = value.overflowing_add(addend);
        let flags = flag(HALF | CARRY, carry) | flag(SUBTRACT, value >= 0x80) | parity(sum & 7 ^ self.b);
        self.set_flags(sign_zero(self.b) | flags);
        self.b != 0
    }

    /// While it winds PC back, the chip passes B through the adder once more.
    #[inline(always)]
    fn disturb_transfer_flags(&mut self) {
        let (stepped, flags) = add(self.b, self.f & CARRY, 0, self.f & SUBTRACT != 0);
        self.set_flags((self.f & !HALF | flags & HALF) ^ parity(stepped & 7) ^ PARITY);
    }
}
