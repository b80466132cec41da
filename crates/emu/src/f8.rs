//! The Fairchild F8, as in the Mostek 3870 and 3875.
//!
//! Ports, the timer and the width of addresses belong to the part, and so to the bus.

use crate::dispatch::specialise;
use crate::{Bus, Core};

/// Set when a result is positive or zero.
const SIGN: u8 = 1;
const CARRY: u8 = 2;
const ZERO: u8 = 4;
const OVERFLOW: u8 = 8;
const INTERRUPTS_ON: u8 = 16;

const J: usize = 9;
const H: usize = 10;
const K: usize = 12;
const Q: usize = 14;

const INTERRUPT_CLOCKS: u64 = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct F8 {
    pub a: u8,
    pub w: u8,
    pub isar: u8,
    /// The address of the next opcode; the chip's own PC0 is one byte ahead.
    pub pc0: u16,
    pub pc1: u16,
    pub dc0: u16,
    pub dc1: u16,
    pub scratchpad: [u8; 64],
    /// The vector of a pending interrupt. The core clears it on entering the handler.
    pub interrupt: Option<u16>,
    pub cycles: u64,
}

impl Core for F8 {
    fn power_on(noise: &mut fastrand::Rng) -> Self {
        Self {
            a: noise.u8(..),
            w: noise.u8(..INTERRUPTS_ON),
            isar: noise.u8(..64),
            pc0: 0,
            pc1: noise.u16(..),
            dc0: noise.u16(..),
            dc1: noise.u16(..),
            scratchpad: std::array::from_fn(|_| noise.u8(..)),
            interrupt: None,
            cycles: 0,
        }
    }

    #[inline]
    fn run(&mut self, bus: &mut impl Bus) {
        while self.cycles < bus.deadline() {
            let Some(opcode) = bus.opcode(self.pc0, self.cycles) else { break };
            self.pc0 = self.pc0.wrapping_add(1);
            self.cycles += specialise!(opcode, |opcode| self.execute(opcode, bus));
            if let Some(vector) = self.interrupt
                && self.w & INTERRUPTS_ON != 0
                && !defers_interrupts(opcode)
            {
                self.interrupt = None;
                self.w &= !INTERRUPTS_ON;
                self.call(vector);
                self.cycles += INTERRUPT_CLOCKS;
            }
        }
    }

    fn pc(&self) -> u16 {
        self.pc0
    }

    fn stack_pointer(&self) -> Option<u16> {
        None
    }

    fn cycles(&self) -> u64 {
        self.cycles
    }

    fn stall(&mut self, cycles: u64) {
        self.cycles += cycles;
    }
}

/// `PK`, `EI`, `POP`, `LR W,J`, `OUT`, `PI`, `JMP` and the long `OUTS`.
fn defers_interrupts(opcode: u8) -> bool {
    matches!(opcode, 0x0C | 0x1B..=0x1D | 0x27..=0x29 | 0xB4..=0xBF)
}

impl F8 {
    /// Returns the clock periods taken.
    #[inline(always)]
    #[rustfmt::skip]
    fn execute(&mut self, opcode: u8, bus: &mut impl Bus) -> u64 {
        let low = opcode & 15;
        match opcode {
            0x00..=0x03 => { self.a = self.scratchpad[K + usize::from(low)]; 4 }             // LR A,KU
            0x04..=0x07 => { self.scratchpad[K + usize::from(low - 4)] = self.a; 4 }         // LR KU,A
            0x08 => { self.set_pair(K, self.pc1); 16 }                                       // LR K,P
            0x09 => { self.pc1 = self.pair(K); 16 }                                          // LR P,K
            0x0A => { self.a = self.isar; 4 }                                                // LR A,IS
            0x0B => { self.isar = self.a & 63; 4 }                                           // LR IS,A
            0x0C => { self.call(self.pair(K)); 16 }                                          // PK
            0x0D => { self.pc0 = self.pair(Q); 16 }                                          // LR P0,Q
            0x0E => { self.set_pair(Q, self.dc0); 16 }                                       // LR Q,DC
            0x0F => { self.dc0 = self.pair(Q); 16 }                                          // LR DC,Q
            0x10 => { self.dc0 = self.pair(H); 16 }                                          // LR DC,H
            0x11 => { self.set_pair(H, self.dc0); 16 }                                       // LR H,DC
            0x12 => { self.logic(self.a >> 1); 4 }                                           // SR 1
            0x13 => { self.logic(self.a << 1); 4 }                                           // SL 1
            0x14 => { self.logic(self.a >> 4); 4 }                                           // SR 4
            0x15 => { self.logic(self.a << 4); 4 }                                           // SL 4
            0x16 => { self.a = self.load(bus); 10 }                                          // LM
            0x17 => { self.store(bus); 10 }                                                  // ST
            0x18 => { self.logic(!self.a); 4 }                                               // COM
            0x19 => { self.a = self.add(self.a, 0, self.w & CARRY != 0); 4 }                 // LNK
            0x1A => { self.w &= !INTERRUPTS_ON; 8 }                                          // DI
            0x1B => { self.w |= INTERRUPTS_ON; 8 }                                           // EI
            0x1C => { self.pc0 = self.pc1; 8 }                                               // POP
            0x1D => { self.w = self.scratchpad[J] & 31; 8 }                                  // LR W,J
            0x1E => { self.scratchpad[J] = self.w; 4 }                                       // LR J,W
            0x1F => { self.a = self.add(self.a, 1, false); 4 }                               // INC
            0x20 => { self.a = self.fetch(bus); 10 }                                         // LI
            0x21 => { let n = self.fetch(bus); self.logic(self.a & n); 10 }                  // NI
            0x22 => { let n = self.fetch(bus); self.logic(self.a | n); 10 }                  // OI
            0x23 => { let n = self.fetch(bus); self.logic(self.a ^ n); 10 }                  // XI
            0x24 => { let n = self.fetch(bus); self.a = self.add(self.a, n, false); 10 }     // AI
            0x25 => { let n = self.fetch(bus); self.add(n, !self.a, true); 10 }              // CI
            0x26 => { let port = self.fetch(bus); self.input(port, bus); 16 }                // IN
            0x27 => { let port = self.fetch(bus); self.output(port, bus); 16 }               // OUT
            0x28 => { let target = self.jump_target(bus); self.call(target); 26 }            // PI
            0x29 => { self.pc0 = self.jump_target(bus); 22 }                                 // JMP
            0x2A => { self.dc0 = self.fetch_word(bus); 24 }                                  // DCI
            0x2B => 4,                                                                       // NOP
            0x2C => { std::mem::swap(&mut self.dc0, &mut self.dc1); 8 }                      // XDC
            0x30..=0x3E => {                                                                 // DS
                let r = self.register(low);
                self.scratchpad[r] = self.add(self.scratchpad[r], 0xFF, false);
                6
            }
            0x40..=0x4E => { self.a = self.operand(low); 4 }                                 // LR A,r
            0x50..=0x5E => { let r = self.register(low); self.scratchpad[r] = self.a; 4 }    // LR r,A
            0x60..=0x67 => { self.isar = self.isar & 0o07 | low << 3; 4 }                    // LISU
            0x68..=0x6F => { self.isar = self.isar & 0o70 | low & 7; 4 }                     // LISL
            0x70..=0x7F => { self.a = low; 4 }                                               // LIS
            0x80..=0x87 => 12 + self.branch(self.w & low != 0, bus),                         // BT
            0x88 => { let n = self.load(bus); self.a = self.add(self.a, n, false); 10 }      // AM
            0x89 => { let n = self.load(bus); self.add_decimal(n); 10 }                      // AMD
            0x8A => { let n = self.load(bus); self.logic(self.a & n); 10 }                   // NM
            0x8B => { let n = self.load(bus); self.logic(self.a | n); 10 }                   // OM
            0x8C => { let n = self.load(bus); self.logic(self.a ^ n); 10 }                   // XM
            0x8D => { let n = self.load(bus); self.add(n, !self.a, true); 10 }               // CM
            0x8E => { self.dc0 = self.dc0.wrapping_add(self.a as i8 as u16); 10 }            // ADC
            0x8F => 8 + self.branch(self.isar & 7 != 7, bus),                                // BR7
            0x90..=0x9F => 12 + self.branch(self.w & low == 0, bus),                         // BF
            0xA0 | 0xA1 => { self.input(low, bus); 8 }                                       // INS
            0xA4..=0xAF => { self.input(low, bus); 16 }
            0xB0 | 0xB1 => { self.output(low, bus); 8 }                                      // OUTS
            0xB4..=0xBF => { self.output(low, bus); 16 }
            0xC0..=0xCE => { let n = self.operand(low); self.a = self.add(self.a, n, false); 4 } // AS
            0xD0..=0xDE => { let n = self.operand(low); self.add_decimal(n); 8 }             // ASD
            0xE0..=0xEE => { let n = self.operand(low); self.logic(self.a ^ n); 4 }          // XS
            0xF0..=0xFE => { let n = self.operand(low); self.logic(self.a & n); 4 }          // NS
            _ => { bus.undocumented(); 4 }
        }
    }

    /// The scratchpad index that an operand names. `I` and `D` step ISAR's low digit only.
    #[inline(always)]
    fn register(&mut self, operand: u8) -> usize {
        let isar = self.isar;
        match operand {
            0..=11 => return operand.into(),
            12 => {}
            13 => self.isar = isar & 0o70 | isar.wrapping_add(1) & 7,
            _ => self.isar = isar & 0o70 | isar.wrapping_sub(1) & 7,
        }
        usize::from(isar & 63)
    }

    #[inline(always)]
    fn operand(&mut self, operand: u8) -> u8 {
        self.scratchpad[self.register(operand)]
    }

    #[inline(always)]
    fn pair(&self, high: usize) -> u16 {
        u16::from_be_bytes([self.scratchpad[high], self.scratchpad[high + 1]])
    }

    #[inline(always)]
    fn set_pair(&mut self, high: usize, value: u16) {
        [self.scratchpad[high], self.scratchpad[high + 1]] = value.to_be_bytes();
    }

    #[inline(always)]
    fn fetch(&mut self, bus: &mut impl Bus) -> u8 {
        let byte = bus.read(self.pc0, self.cycles);
        self.pc0 = self.pc0.wrapping_add(1);
        byte
    }

    #[inline(always)]
    fn fetch_word(&mut self, bus: &mut impl Bus) -> u16 {
        u16::from_be_bytes([self.fetch(bus), self.fetch(bus)])
    }

    /// The high byte of a jump's address passes through A.
    #[inline(always)]
    fn jump_target(&mut self, bus: &mut impl Bus) -> u16 {
        let target = self.fetch_word(bus);
        self.a = (target >> 8) as u8;
        target
    }

    #[inline(always)]
    fn call(&mut self, target: u16) {
        self.pc1 = self.pc0;
        self.pc0 = target;
    }

    /// Returns the extra clock periods. The offset counts from its own address.
    #[inline(always)]
    fn branch(&mut self, taken: bool, bus: &mut impl Bus) -> u64 {
        if taken {
            self.pc0 = self.pc0.wrapping_add(bus.read(self.pc0, self.cycles) as i8 as u16);
            2
        } else {
            self.pc0 = self.pc0.wrapping_add(1);
            0
        }
    }

    #[inline(always)]
    fn load(&mut self, bus: &mut impl Bus) -> u8 {
        let byte = bus.read(self.dc0, self.cycles);
        self.dc0 = self.dc0.wrapping_add(1);
        byte
    }

    #[inline(always)]
    fn store(&mut self, bus: &mut impl Bus) {
        bus.write(self.dc0, self.a, self.cycles);
        self.dc0 = self.dc0.wrapping_add(1);
    }

    #[inline(always)]
    fn input(&mut self, port: u8, bus: &mut impl Bus) {
        self.logic(bus.input(port.into(), self.cycles));
    }

    #[inline(always)]
    fn output(&mut self, port: u8, bus: &mut impl Bus) {
        bus.output(port.into(), self.a, self.cycles);
    }

    #[inline(always)]
    fn logic(&mut self, result: u8) {
        self.a = result;
        self.set_flags(result, false, false);
    }

    #[inline(always)]
    fn add(&mut self, left: u8, right: u8, carry: bool) -> u8 {
        let sum = u16::from(left) + u16::from(right) + u16::from(carry);
        let result = sum as u8;
        self.set_flags(result, sum > 0xFF, (left ^ result) & (right ^ result) & 0x80 != 0);
        result
    }

    /// The flags are those of the binary sum; each digit that gave no carry then gains ten.
    #[inline(always)]
    fn add_decimal(&mut self, value: u8) {
        let low_carried = (self.a & 15) + (value & 15) > 15;
        let sum = self.add(self.a, value, false);
        let low = if low_carried { sum } else { sum.wrapping_add(0x0A) };
        let high = if self.w & CARRY != 0 { sum } else { sum.wrapping_add(0xA0) };
        self.a = high & 0xF0 | low & 0x0F;
    }

    #[inline(always)]
    fn set_flags(&mut self, result: u8, carry: bool, overflow: bool) {
        let flag = |bit: u8, set: bool| bit * u8::from(set);
        self.w = self.w & INTERRUPTS_ON
            | flag(SIGN, result < 0x80)
            | flag(CARRY, carry)
            | flag(ZERO, result == 0)
            | flag(OVERFLOW, overflow);
    }
}
