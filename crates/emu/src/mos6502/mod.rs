//! The NMOS 6502.
//!
//! The chip uses the bus in every cycle, so each access here counts one and there is no table of
//! timings: an instruction takes the right time because it makes the right accesses.

mod alu;
mod decode;

use crate::dispatch::specialise;
use crate::{Bus, Core};
use decode::{Mode, Operation, decode, is_unstable};

const CARRY: u8 = 0x01;
const ZERO: u8 = 0x02;
const INTERRUPTS_OFF: u8 = 0x04;
const DECIMAL: u8 = 0x08;
/// Exists only in a pushed copy of P.
const BREAK: u8 = 0x10;
const ALWAYS_SET: u8 = 0x20;
const OVERFLOW: u8 = 0x40;
const NEGATIVE: u8 = 0x80;

const NMI_VECTOR: u16 = 0xFFFA;
const IRQ_VECTOR: u16 = 0xFFFE;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mos6502 {
    pub pc: u16,
    pub s: u8,
    pub a: u8,
    pub x: u8,
    pub y: u8,
    pub p: u8,
    /// Whether the IRQ line is held low.
    pub irq: bool,
    /// An edge on NMI that has yet to be served.
    pub nmi: bool,
    /// `CLI`, `SEI` and `PLP` change the mask only after the chip has polled IRQ. This is the cycle
    /// at which the last one that changed it ended.
    pub mask_changed_at: Option<u64>,
    pub cycles: u64,
}

impl Core for Mos6502 {
    /// PC is noise too until [`Mos6502::reset`].
    fn power_on(noise: &mut fastrand::Rng) -> Self {
        let [s, a, x, y, p, ..] = noise.u64(..).to_le_bytes();
        let p = p & !BREAK | ALWAYS_SET | INTERRUPTS_OFF;
        Self { pc: noise.u16(..), s, a, x, y, p, ..Self::default() }
    }

    #[inline]
    fn run(&mut self, bus: &mut impl Bus) {
        // Nothing can point at a local copy, so it lives in the host's registers.
        let mut cpu = self.clone();
        let signalled = cpu.irq || cpu.nmi;
        while cpu.cycles < bus.deadline() {
            if signalled && cpu.serve_pins(bus) {
                continue;
            }
            let Some(opcode) = bus.opcode(cpu.pc, cpu.cycles) else { break };
            cpu.pc = cpu.pc.wrapping_add(1);
            cpu.cycles += 1;
            specialise!(opcode, |opcode| cpu.execute(opcode, bus));
        }
        *self = cpu;
    }

    fn pc(&self) -> u16 {
        self.pc
    }

    fn stack_pointer(&self) -> Option<u16> {
        Some(self.stack_address() + 1)
    }

    fn cycles(&self) -> u64 {
        self.cycles
    }

    fn stall(&mut self, cycles: u64) {
        self.cycles += cycles;
    }
}

impl Mos6502 {
    /// Starts at the reset vector of a 64 KB `memory`.
    pub fn reset(&mut self, memory: &[u8; 0x1_0000]) {
        self.pc = u16::from_le_bytes([memory[0xFFFC], memory[0xFFFD]]);
        self.p |= INTERRUPTS_OFF;
    }

    /// Enters an interrupt. False if the next instruction is due instead.
    #[inline(always)]
    fn serve_pins(&mut self, bus: &mut impl Bus) -> bool {
        let masked = (self.p & INTERRUPTS_OFF != 0) != (self.mask_changed_at == Some(self.cycles));
        let vector = if std::mem::take(&mut self.nmi) {
            NMI_VECTOR
        } else if self.irq && !masked {
            IRQ_VECTOR
        } else {
            return false;
        };
        self.idle(self.pc, bus);
        self.idle(self.pc, bus);
        self.interrupt(vector, self.p, bus);
        true
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn execute(&mut self, opcode: u8, bus: &mut impl Bus) {
        use Operation::*;
        let (operation, mode, is_documented) = decode(opcode);
        if !is_documented {
            bus.undocumented();
            if is_unstable(opcode) {
                bus.unstable();
            }
        }
        if mode == Mode::Implied {
            self.idle(self.pc, bus);
        }
        match operation {
            Nop if mode == Mode::Implied => {}
            Ora | And | Eor | Adc | Sbc | Cmp | Cpx | Cpy | Bit | Lda | Ldx | Ldy | Nop
            | Lax | Anc | Alr | Arr | Sbx => {
                let address = self.address(mode, false, bus);
                let value = self.read(address, bus);
                self.consume(operation, value);
            }
            Asl | Rol | Lsr | Ror if mode == Mode::Implied => self.a = self.modify(operation, self.a),
            Asl | Rol | Lsr | Ror | Inc | Dec => self.modify_memory(operation, Nop, mode, bus),
            Slo => self.modify_memory(Asl, Ora, mode, bus),
            Rla => self.modify_memory(Rol, And, mode, bus),
            Sre => self.modify_memory(Lsr, Eor, mode, bus),
            Rra => self.modify_memory(Ror, Adc, mode, bus),
            Dcp => self.modify_memory(Dec, Cmp, mode, bus),
            Isc => self.modify_memory(Inc, Sbc, mode, bus),
            Sta => self.store(self.a, mode, bus),
            Stx => self.store(self.x, mode, bus),
            Sty => self.store(self.y, mode, bus),
            Sax => self.store(self.a & self.x, mode, bus),
            Inx => self.x = self.modify(Inc, self.x),
            Iny => self.y = self.modify(Inc, self.y),
            Dex => self.x = self.modify(Dec, self.x),
            Dey => self.y = self.modify(Dec, self.y),
            Tax => self.x = self.test(self.a),
            Tay => self.y = self.test(self.a),
            Txa => self.a = self.test(self.x),
            Tya => self.a = self.test(self.y),
            Tsx => self.x = self.test(self.s),
            Txs => self.s = self.x,
            Clc | Sec => self.set_flag(CARRY, operation == Sec),
            Cld | Sed => self.set_flag(DECIMAL, operation == Sed),
            Clv => self.set_flag(OVERFLOW, false),
            Cli => self.set_status_late(self.p & !INTERRUPTS_OFF),
            Sei => self.set_status_late(self.p | INTERRUPTS_OFF),
            Pha => self.push(self.a, bus),
            Php => self.push(self.p | BREAK, bus),
            Pla => { let value = self.pull_first(bus); self.a = self.test(value) }
            Plp => { let value = self.pull_first(bus); self.set_status_late(value & !BREAK | ALWAYS_SET) }
            Bra => self.branch(opcode, bus),
            Jmp => self.pc = self.address(mode, false, bus),
            Jsr => {
                let low = self.fetch(bus);
                self.idle(self.stack_address(), bus);
                self.push_pc(bus);
                self.pc = u16::from_le_bytes([low, self.read(self.pc, bus)]);
            }
            Rts => {
                let last_byte = u16::from_le_bytes([self.pull_first(bus), self.pull(bus)]);
                self.idle(last_byte, bus);
                self.pc = last_byte.wrapping_add(1);
            }
            Rti => {
                self.p = self.pull_first(bus) & !BREAK | ALWAYS_SET;
                self.pc = u16::from_le_bytes([self.pull(bus), self.pull(bus)]);
            }
            Brk => { self.pc = self.pc.wrapping_add(1); self.interrupt(IRQ_VECTOR, self.p | BREAK, bus) }
        }
    }

    /// The operand's address. An indexed write always spends the cycle that a read spends only
    /// when it crosses a page.
    #[inline(always)]
    fn address(&mut self, mode: Mode, writes: bool, bus: &mut impl Bus) -> u16 {
        let (base, index) = match mode {
            Mode::Implied | Mode::Immediate => {
                self.pc = self.pc.wrapping_add(1);
                return self.pc.wrapping_sub(1);
            }
            Mode::ZeroPage => return self.fetch(bus).into(),
            Mode::ZeroPageX => return self.zero_page_indexed(self.x, bus),
            Mode::ZeroPageY => return self.zero_page_indexed(self.y, bus),
            Mode::Absolute => return self.fetch_word(bus),
            Mode::Indirect => {
                let pointer = self.fetch_word(bus);
                return self.read_pointer(pointer, bus);
            }
            Mode::IndirectX => {
                let pointer = self.zero_page_indexed(self.x, bus);
                return self.read_pointer(pointer, bus);
            }
            Mode::AbsoluteX => (self.fetch_word(bus), self.x),
            Mode::AbsoluteY => (self.fetch_word(bus), self.y),
            Mode::IndirectY => {
                let pointer = self.fetch(bus).into();
                (self.read_pointer(pointer, bus), self.y)
            }
        };
        let address = base.wrapping_add(index.into());
        if writes || address >> 8 != base >> 8 {
            bus.stray_read(in_page_of(base, address), self.cycles);
            self.cycles += 1;
        }
        address
    }

    #[inline(always)]
    fn zero_page_indexed(&mut self, index: u8, bus: &mut impl Bus) -> u16 {
        let base = self.fetch(bus);
        self.idle(base.into(), bus);
        base.wrapping_add(index).into()
    }

    /// A pointer never straddles a page: its high byte comes from the start of the same one.
    #[inline(always)]
    fn read_pointer(&mut self, address: u16, bus: &mut impl Bus) -> u16 {
        u16::from_le_bytes([
            self.read(address, bus),
            self.read(in_page_of(address, address.wrapping_add(1)), bus),
        ])
    }

    #[inline(always)]
    fn store(&mut self, value: u8, mode: Mode, bus: &mut impl Bus) {
        let address = self.address(mode, true, bus);
        self.write(address, value, bus);
    }

    /// The old value is written back while the new one is worked out.
    #[inline(always)]
    fn modify_memory(&mut self, change: Operation, then: Operation, mode: Mode, bus: &mut impl Bus) {
        let address = self.address(mode, true, bus);
        let old = self.read(address, bus);
        self.write(address, old, bus);
        let new = self.modify(change, old);
        self.write(address, new, bus);
        self.consume(then, new);
    }

    /// Bits 6 and 7 of the opcode choose the flag, and bit 5 is the value that branches.
    #[inline(always)]
    fn branch(&mut self, opcode: u8, bus: &mut impl Bus) {
        let offset = self.fetch(bus) as i8;
        let flag = [NEGATIVE, OVERFLOW, CARRY, ZERO][usize::from(opcode >> 6)];
        if (self.p & flag != 0) == (opcode & 0x20 != 0) {
            let target = self.pc.wrapping_add_signed(offset.into());
            self.idle(self.pc, bus);
            if target >> 8 != self.pc >> 8 {
                self.idle(in_page_of(self.pc, target), bus);
            }
            self.pc = target;
        }
    }

    #[inline(always)]
    fn interrupt(&mut self, vector: u16, status: u8, bus: &mut impl Bus) {
        self.push_pc(bus);
        self.push(status, bus);
        self.p |= INTERRUPTS_OFF;
        self.pc = self.read_pointer(vector, bus);
    }

    #[inline(always)]
    fn set_status_late(&mut self, status: u8) {
        if (status ^ self.p) & INTERRUPTS_OFF != 0 {
            self.mask_changed_at = Some(self.cycles);
        }
        self.p = status;
    }

    #[inline(always)]
    fn stack_address(&self) -> u16 {
        0x100 | u16::from(self.s)
    }

    #[inline(always)]
    fn push(&mut self, value: u8, bus: &mut impl Bus) {
        bus.push(self.stack_address(), value, self.cycles);
        self.cycles += 1;
        self.s = self.s.wrapping_sub(1);
    }

    #[inline(always)]
    fn push_pc(&mut self, bus: &mut impl Bus) {
        self.push((self.pc >> 8) as u8, bus);
        self.push(self.pc as u8, bus);
    }

    /// An instruction's first pull spends a cycle on raising S.
    #[inline(always)]
    fn pull_first(&mut self, bus: &mut impl Bus) -> u8 {
        self.idle(self.stack_address(), bus);
        self.pull(bus)
    }

    #[inline(always)]
    fn pull(&mut self, bus: &mut impl Bus) -> u8 {
        self.s = self.s.wrapping_add(1);
        self.read(self.stack_address(), bus)
    }

    #[inline(always)]
    fn fetch(&mut self, bus: &mut impl Bus) -> u8 {
        let byte = self.read(self.pc, bus);
        self.pc = self.pc.wrapping_add(1);
        byte
    }

    #[inline(always)]
    fn fetch_word(&mut self, bus: &mut impl Bus) -> u16 {
        u16::from_le_bytes([self.fetch(bus), self.fetch(bus)])
    }

    #[inline(always)]
    fn read(&mut self, address: u16, bus: &mut impl Bus) -> u8 {
        let byte = bus.read(address, self.cycles);
        self.cycles += 1;
        byte
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8, bus: &mut impl Bus) {
        bus.write(address, value, self.cycles);
        self.cycles += 1;
    }

    #[inline(always)]
    fn idle(&mut self, address: u16, bus: &mut impl Bus) {
        bus.idle_read(address, self.cycles);
        self.cycles += 1;
    }
}

/// `address` as it is before the carry from its low byte has reached the page of `base`.
#[inline(always)]
fn in_page_of(base: u16, address: u16) -> u16 {
    base & 0xFF00 | address & 0x00FF
}
