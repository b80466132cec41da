//! The Zilog Z80, which also serves for the NSC800.
//!
//! Opcodes are decoded by their octal digits, `x y z`, as the chip does. The hidden registers
//! that show in flag bits 3 and 5 are kept too.

mod alu;
mod extended;
mod main_set;

use crate::dispatch::specialise;
use crate::{Bus, Core};

const CARRY: u8 = 0x01;
const SUBTRACT: u8 = 0x02;
const PARITY: u8 = 0x04;
const HALF: u8 = 0x10;
const ZERO: u8 = 0x40;
const SIGN: u8 = 0x80;
/// The two undocumented flags.
const XY: u8 = 0x28;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Z80 {
    pub pc: u16,
    pub sp: u16,
    pub a: u8,
    pub f: u8,
    pub b: u8,
    pub c: u8,
    pub d: u8,
    pub e: u8,
    pub h: u8,
    pub l: u8,
    pub ix: u16,
    pub iy: u16,
    /// AF', BC', DE' and HL'.
    pub alternates: [u16; 4],
    pub i: u8,
    pub r: u8,
    pub interrupt_mode: u8,
    pub iff1: bool,
    pub iff2: bool,
    /// The internal address register, also known as MEMPTR.
    pub wz: u16,
    /// F if the last instruction computed flags, else 0.
    pub q: u8,
    pub last: Last,
    /// While INT is low, the byte that the device puts on the bus: in mode 0, a restart.
    pub irq: Option<u8>,
    /// An edge on NMI that has yet to be served.
    pub nmi: bool,
    pub cycles: u64,
}

/// The instructions that change how an interrupt straight after them is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Last {
    #[default]
    Other,
    Ei,
    /// `LD A,I` or `LD A,R`.
    ReadIff2,
    Halt,
}

/// What stands for HL, by the prefix.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Index {
    Hl,
    Ix,
    Iy,
}

impl Core for Z80 {
    fn power_on(noise: &mut fastrand::Rng) -> Self {
        let mut cpu = Self::default();
        cpu.scramble(noise);
        cpu.sp = noise.u16(..);
        cpu.wz = noise.u16(..);
        cpu
    }

    #[inline]
    fn run(&mut self, bus: &mut impl Bus) {
        let signalled = self.nmi || self.irq.is_some() || self.last == Last::Halt;
        while self.cycles < bus.deadline() {
            if signalled && self.serve_pins(bus) {
                continue;
            }
            let Some(opcode) = bus.opcode(self.pc, self.cycles) else { break };
            self.pc = self.pc.wrapping_add(1);
            self.refresh();
            self.last = Last::Other;
            let q = std::mem::take(&mut self.q);
            specialise!(opcode, |opcode| self.execute(opcode, q, bus));
            if self.last == Last::Halt && !signalled {
                self.cycles += bus.deadline().saturating_sub(self.cycles).next_multiple_of(4);
            }
        }
    }

    fn pc(&self) -> u16 {
        self.pc
    }

    fn stack_pointer(&self) -> Option<u16> {
        Some(self.sp)
    }

    fn cycles(&self) -> u64 {
        self.cycles
    }

    fn stall(&mut self, cycles: u64) {
        self.cycles += cycles;
    }
}

impl Z80 {
    /// Fills every data register of both sets with noise, as a call to foreign code may.
    pub fn scramble(&mut self, noise: &mut fastrand::Rng) {
        [self.a, self.f, self.b, self.c, self.d, self.e, self.h, self.l] = noise.u64(..).to_le_bytes();
        [self.ix, self.iy] = [noise.u16(..), noise.u16(..)];
        self.alternates = std::array::from_fn(|_| noise.u16(..));
    }

    #[inline(always)]
    pub fn bc(&self) -> u16 {
        u16::from_be_bytes([self.b, self.c])
    }

    #[inline(always)]
    pub fn de(&self) -> u16 {
        u16::from_be_bytes([self.d, self.e])
    }

    #[inline(always)]
    pub fn hl(&self) -> u16 {
        u16::from_be_bytes([self.h, self.l])
    }

    #[inline(always)]
    fn execute(&mut self, opcode: u8, q: u8, bus: &mut impl Bus) {
        match opcode {
            0xCB => specialise!(self.fetch_opcode(bus), |opcode| self.execute_bits(opcode, bus)),
            0xDD => self.execute_indexed(Index::Ix, q, bus),
            0xED => self.execute_extended(bus),
            0xFD => self.execute_indexed(Index::Iy, q, bus),
            _ => self.cycles += self.execute_main(opcode, Index::Hl, q, bus),
        }
    }

    /// Enters an interrupt or idles in `HALT`. False if the next instruction is due instead.
    #[inline(always)]
    fn serve_pins(&mut self, bus: &mut impl Bus) -> bool {
        let request = self.irq.filter(|_| self.iff1 && self.last != Last::Ei);
        if std::mem::take(&mut self.nmi) {
            self.iff1 = false;
            self.call(0x66, bus);
            self.cycles += 11;
        } else if let Some(byte) = request {
            (self.iff1, self.iff2) = (false, false);
            if self.last == Last::ReadIff2 {
                self.f &= !PARITY;
            }
            let (handler, cycles) = match self.interrupt_mode {
                0 => ((byte & 0x38).into(), 13),
                1 => (0x38, 13),
                _ => (self.read_word(u16::from_be_bytes([self.i, byte]), bus), 19),
            };
            self.call(handler, bus);
            self.cycles += cycles;
        } else if self.last == Last::Halt {
            self.refresh();
            self.cycles += 4;
            return true;
        } else {
            return false;
        }
        self.refresh();
        (self.last, self.q) = (Last::Other, 0);
        true
    }

    #[inline(always)]
    fn refresh(&mut self) {
        self.r = self.r & 0x80 | self.r.wrapping_add(1) & 0x7F;
    }

    /// The opcode after a prefix.
    #[inline(always)]
    fn fetch_opcode(&mut self, bus: &mut impl Bus) -> u8 {
        self.refresh();
        self.fetch(bus)
    }

    #[inline(always)]
    fn fetch(&mut self, bus: &mut impl Bus) -> u8 {
        let byte = bus.read(self.pc, self.cycles);
        self.pc = self.pc.wrapping_add(1);
        byte
    }

    #[inline(always)]
    fn fetch_word(&mut self, bus: &mut impl Bus) -> u16 {
        u16::from_le_bytes([self.fetch(bus), self.fetch(bus)])
    }

    #[inline(always)]
    fn read_word(&mut self, address: u16, bus: &mut impl Bus) -> u16 {
        u16::from_le_bytes([bus.read(address, self.cycles), bus.read(address.wrapping_add(1), self.cycles)])
    }

    /// `LD rr,(nn)`.
    #[inline(always)]
    fn load_word(&mut self, bus: &mut impl Bus) -> u16 {
        let address = self.fetch_word(bus);
        self.wz = address.wrapping_add(1);
        self.read_word(address, bus)
    }

    /// `LD (nn),rr`.
    #[inline(always)]
    fn store_word(&mut self, value: u16, bus: &mut impl Bus) {
        let address = self.fetch_word(bus);
        self.wz = address.wrapping_add(1);
        bus.write(address, value as u8, self.cycles);
        bus.write(self.wz, (value >> 8) as u8, self.cycles);
    }

    #[inline(always)]
    fn push(&mut self, value: u16, bus: &mut impl Bus) {
        bus.push(self.sp.wrapping_sub(1), (value >> 8) as u8, self.cycles);
        self.sp = self.sp.wrapping_sub(2);
        bus.push(self.sp, value as u8, self.cycles);
    }

    #[inline(always)]
    fn pop(&mut self, bus: &mut impl Bus) -> u16 {
        let value = self.read_word(self.sp, bus);
        self.sp = self.sp.wrapping_add(2);
        value
    }

    #[inline(always)]
    fn jump(&mut self, target: u16) {
        (self.pc, self.wz) = (target, target);
    }

    #[inline(always)]
    fn call(&mut self, target: u16, bus: &mut impl Bus) {
        self.push(self.pc, bus);
        self.jump(target);
    }

    #[inline(always)]
    fn ret(&mut self, bus: &mut impl Bus) {
        let target = self.pop(bus);
        self.jump(target);
    }

    /// B, C, D, E, H, L or A by its code; 6, which means memory, is the caller's business.
    #[inline(always)]
    fn register(&self, code: u8, index: Index) -> u8 {
        match code & 7 {
            0 => self.b,
            1 => self.c,
            2 => self.d,
            3 => self.e,
            4 => self.pointer(index).to_be_bytes()[0],
            5 => self.pointer(index).to_be_bytes()[1],
            _ => self.a,
        }
    }

    #[inline(always)]
    fn set_register(&mut self, code: u8, index: Index, value: u8) {
        let [high, low] = self.pointer(index).to_be_bytes();
        match code & 7 {
            0 => self.b = value,
            1 => self.c = value,
            2 => self.d = value,
            3 => self.e = value,
            4 => self.set_pointer(index, u16::from_be_bytes([value, low])),
            5 => self.set_pointer(index, u16::from_be_bytes([high, value])),
            _ => self.a = value,
        }
    }

    /// BC, DE, HL or SP by its code.
    #[inline(always)]
    fn pair(&self, code: u8, index: Index) -> u16 {
        match code & 3 {
            0 => self.bc(),
            1 => self.de(),
            2 => self.pointer(index),
            _ => self.sp,
        }
    }

    #[inline(always)]
    fn set_pair(&mut self, code: u8, index: Index, value: u16) {
        match code & 3 {
            0 => [self.b, self.c] = value.to_be_bytes(),
            1 => [self.d, self.e] = value.to_be_bytes(),
            2 => self.set_pointer(index, value),
            _ => self.sp = value,
        }
    }

    #[inline(always)]
    fn pointer(&self, index: Index) -> u16 {
        match index {
            Index::Hl => self.hl(),
            Index::Ix => self.ix,
            Index::Iy => self.iy,
        }
    }

    #[inline(always)]
    fn set_pointer(&mut self, index: Index, value: u16) {
        match index {
            Index::Hl => [self.h, self.l] = value.to_be_bytes(),
            Index::Ix => self.ix = value,
            Index::Iy => self.iy = value,
        }
    }
}
