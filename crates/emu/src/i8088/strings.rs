//! The string instructions, alone and repeated.

use super::access::Pointer;
use super::*;

const MOVS: u8 = 0xa4;
const CMPS: u8 = 0xa6;
const STOS: u8 = 0xaa;
const LODS: u8 = 0xac;

/// The clocks after the last transfer of an instruction that is not repeated.
#[inline(always)]
fn last_clocks(opcode: u8) -> u32 {
    match opcode & !1 {
        MOVS | STOS => 3,
        LODS => 4,
        _ => 5,
    }
}

impl I8088 {
    #[inline(always)]
    pub(super) fn string(&mut self, opcode: u8, bus: &mut impl Bus<u32>) {
        if self.prefixes.repeat.is_none() {
            self.idle(3);
            self.element(opcode, bus);
            self.idle(last_clocks(opcode));
        } else if self.registers[CX] == 0 {
            self.idle(7);
        } else {
            self.idle(10);
            self.repeat(opcode, bus);
        }
    }

    /// Does elements until the last, or until the deadline, when the board may raise an interrupt.
    #[inline(never)]
    pub(super) fn repeat(&mut self, opcode: u8, bus: &mut impl Bus<u32>) {
        let compares = opcode & 0xf6 == CMPS;
        let gap = if matches!(opcode & !1, MOVS | STOS) { 5 } else { 8 };
        loop {
            self.element(opcode, bus);
            self.registers[CX] = self.registers[CX].wrapping_sub(1);
            if compares && self.prefixes.repeat != Some(self.flag(ZERO)) {
                return self.idle(6);
            }
            if self.registers[CX] == 0 {
                return self.idle(gap - 1);
            }
            self.idle(gap);
            if self.cycles >= bus.deadline() {
                self.last = Last::Unfinished { opcode, end: self.ip };
                self.ip = self.ip.wrapping_sub(self.prefixes.count + 1);
                return;
            }
        }
    }

    #[inline(always)]
    fn element(&mut self, opcode: u8, bus: &mut impl Bus<u32>) {
        let wide = opcode & 1 != 0;
        let value = match opcode & !1 {
            MOVS | LODS => self.read_source(wide, bus),
            CMPS => {
                self.idle(1);
                self.read_source(wide, bus)
            }
            _ => self.register(wide, 0),
        };
        if opcode & !1 == LODS {
            return self.set_register(wide, 0, value);
        }
        let destination = Pointer { segment: self.segments[ES], offset: self.advance(DI, wide) };
        match opcode & !1 {
            STOS => self.write(wide, destination, value, bus),
            MOVS => {
                self.idle(2);
                self.write(wide, destination, value, bus);
            }
            _ => {
                self.idle(if opcode & !1 == CMPS { 3 } else { 2 });
                let other = self.read(wide, destination, bus);
                self.subtract(wide, value, other, false);
            }
        }
    }

    #[inline(always)]
    fn read_source(&mut self, wide: bool, bus: &mut impl Bus<u32>) -> u16 {
        let offset = self.advance(SI, wide);
        self.read(wide, self.pointer(DS, offset), bus)
    }

    /// Steps SI or DI, and gives what it was.
    #[inline(always)]
    fn advance(&mut self, register: usize, wide: bool) -> u16 {
        let (offset, size) = (self.registers[register], 1 + i16::from(wide));
        self.registers[register] =
            offset.wrapping_add_signed(if self.flag(DIRECTION) { -size } else { size });
        offset
    }
}
