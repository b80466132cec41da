//! Operands: code bytes, registers, memory, the stack and ports, and the clocks that they take.
//!
//! A request is made in the current clock, and returns in the clock in which it is served. `wide` says
//! whether an operand is a word.

use super::queue::Answer;
use super::*;

/// What the mod and r/m bits name.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(u8),
    Memory(Pointer),
}

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub segment: u16,
    pub offset: u16,
}

impl Pointer {
    /// An offset wraps within its segment.
    #[inline(always)]
    pub fn plus(self, bytes: u16) -> Pointer {
        Pointer { offset: self.offset.wrapping_add(bytes), ..self }
    }

    #[inline(always)]
    fn address(self) -> u32 {
        I8088::address(self.segment, self.offset)
    }
}

impl I8088 {
    #[inline(always)]
    pub(super) fn idle(&mut self, clocks: u32) {
        self.queue = self.queue.after(clocks);
        self.cycles += u64::from(clocks);
    }

    #[inline(always)]
    pub(super) fn wait_for(&mut self, answer: Answer) {
        self.queue = answer.queue;
        self.cycles += u64::from(answer.clocks);
    }

    #[inline(always)]
    pub(super) fn transfer(&mut self, wide: bool) {
        self.wait_for(self.queue.transfer());
        self.cycles += if wide { 4 } else { 0 };
    }

    /// Steps over a byte of code that memory holds, and gives what the queue holds for it.
    #[inline(always)]
    pub(super) fn pass_code(&mut self, in_memory: u8) -> u8 {
        self.ip = self.ip.wrapping_add(1);
        let (bytes, count) = self.stale;
        if count == 0 {
            return in_memory;
        }
        std::hint::cold_path();
        self.stale = (bytes >> 8, count - 1);
        bytes as u8
    }

    #[inline(always)]
    pub(super) fn fetch(&mut self, bus: &mut impl Bus<u32>) -> u8 {
        self.wait_for(self.queue.take());
        let byte = bus.read(self.code_address(), self.cycles);
        self.pass_code(byte)
    }

    /// A word, or a byte extended by its sign. Either takes two clocks.
    #[inline]
    pub(super) fn immediate(&mut self, wide: bool, bus: &mut impl Bus<u32>) -> u16 {
        let low = self.fetch(bus);
        if !wide {
            self.idle(2);
            return low as i8 as u16;
        }
        self.idle(1);
        let high = self.fetch(bus);
        self.idle(1);
        u16::from_le_bytes([low, high])
    }

    #[inline(always)]
    pub(super) fn register(&self, wide: bool, number: u8) -> u16 {
        match wide {
            true => self.registers[usize::from(number & 7)],
            false => self.registers[usize::from(number & 3)] >> (2 * (number & 4)) & 0xff,
        }
    }

    #[inline(always)]
    pub(super) fn set_register(&mut self, wide: bool, number: u8, value: u16) {
        if wide {
            self.registers[usize::from(number & 7)] = value;
        } else {
            let (register, shift) = (&mut self.registers[usize::from(number & 3)], 2 * (number & 4));
            *register = *register & !(0xff << shift) | (value & 0xff) << shift;
        }
    }

    /// A place in the segment that a prefix names, or else in `segment`.
    #[inline(always)]
    pub(super) fn pointer(&self, segment: usize, offset: u16) -> Pointer {
        Pointer { segment: self.segments[self.prefixes.segment.map_or(segment, usize::from) & 3], offset }
    }

    #[inline]
    pub(super) fn read(&mut self, wide: bool, at: Pointer, bus: &mut impl Bus<u32>) -> u16 {
        self.transfer(wide);
        let low = bus.read(at.address(), self.cycles);
        let high = if wide { bus.read(at.plus(1).address(), self.cycles) } else { 0 };
        u16::from_le_bytes([low, high])
    }

    #[inline]
    pub(super) fn write(&mut self, wide: bool, at: Pointer, value: u16, bus: &mut impl Bus<u32>) {
        self.begin_write(wide, at, bus);
        bus.write(at.address(), value as u8, self.cycles);
        if wide {
            bus.write(at.plus(1).address(), (value >> 8) as u8, self.cycles);
        }
    }

    #[inline(always)]
    fn begin_write(&mut self, wide: bool, at: Pointer, bus: &mut impl Bus<u32>) {
        self.transfer(wide);
        if at.address().wrapping_add(1).wrapping_sub(self.code_address()) <= 4 {
            self.keep_queued_code(bus);
        }
    }

    /// Code is read from memory only as it runs, so what is queued must be set aside before it changes.
    #[cold]
    fn keep_queued_code(&mut self, bus: &mut impl Bus<u32>) {
        let next = Pointer { segment: self.segments[CS], offset: self.ip };
        for index in self.stale.1..self.queue.length().min(4) {
            let byte = bus.read(next.plus(index.into()).address(), self.cycles);
            self.stale = (self.stale.0 | u32::from(byte) << (8 * index), index + 1);
        }
    }

    #[inline]
    pub(super) fn push(&mut self, value: u16, bus: &mut impl Bus<u32>) {
        self.registers[SP] = self.registers[SP].wrapping_sub(2);
        let top = Pointer { segment: self.segments[SS], offset: self.registers[SP] };
        self.begin_write(true, top, bus);
        bus.push(top.address(), value as u8, self.cycles);
        bus.push(top.plus(1).address(), (value >> 8) as u8, self.cycles);
    }

    #[inline]
    pub(super) fn pop(&mut self, bus: &mut impl Bus<u32>) -> u16 {
        let top = Pointer { segment: self.segments[SS], offset: self.registers[SP] };
        self.registers[SP] = top.plus(2).offset;
        self.read(true, top, bus)
    }

    pub(super) fn input(&mut self, wide: bool, port: u16, bus: &mut impl Bus<u32>) -> u16 {
        self.transfer(wide);
        let low = bus.input(port, self.cycles);
        let high = if wide { bus.input(port.wrapping_add(1), self.cycles) } else { 0 };
        u16::from_le_bytes([low, high])
    }

    pub(super) fn output(&mut self, wide: bool, port: u16, value: u16, bus: &mut impl Bus<u32>) {
        self.transfer(wide);
        bus.output(port, value as u8, self.cycles);
        if wide {
            bus.output(port.wrapping_add(1), (value >> 8) as u8, self.cycles);
        }
    }

    /// Takes the ModRM byte in clock 1, and gives its middle bits and its operand. For memory that lasts
    /// until the address is known.
    #[inline(always)]
    fn decode(&mut self, bus: &mut impl Bus<u32>) -> (u8, Operand) {
        self.idle(1);
        let modrm = self.fetch(bus);
        let operand = match modrm {
            0xc0.. => Operand::Register(modrm & 7),
            _ => Operand::Memory(self.effective_address(modrm, bus)),
        };
        (modrm >> 3 & 7, operand)
    }

    #[inline(never)]
    fn effective_address(&mut self, modrm: u8, bus: &mut impl Bus<u32>) -> Pointer {
        if modrm & 0xc7 == 0x06 {
            self.idle(2);
            let offset = self.immediate(true, bus);
            self.idle(1);
            return self.pointer(DS, offset);
        }
        let [_, _, _, bx, _, bp, si, di] = self.registers;
        let (mut offset, segment, clocks) = match modrm & 7 {
            0 => (bx.wrapping_add(si), DS, 7),
            1 => (bx.wrapping_add(di), DS, 8),
            2 => (bp.wrapping_add(si), SS, 8),
            3 => (bp.wrapping_add(di), SS, 7),
            4 => (si, DS, 5),
            5 => (di, DS, 5),
            6 => (bp, SS, 5),
            _ => (bx, DS, 5),
        };
        self.idle(clocks - 1);
        if modrm >= 0x40 {
            offset = offset.wrapping_add(self.immediate(modrm >= 0x80, bus));
            self.idle(2);
        }
        self.pointer(segment, offset)
    }

    /// Decodes a ModRM byte whose operand is not read, up to the instruction's first clock of its own.
    #[inline(always)]
    pub(super) fn destination(&mut self, bus: &mut impl Bus<u32>) -> (u8, Operand) {
        let (middle, operand) = self.decode(bus);
        self.idle(if let Operand::Register(_) = operand { 1 } else { 2 });
        (middle, operand)
    }

    /// Decodes a ModRM byte and reads its operand, up to the instruction's first clock of its own.
    #[inline(always)]
    pub(super) fn source(&mut self, wide: bool, bus: &mut impl Bus<u32>) -> (u8, Operand, u16) {
        let (middle, operand) = self.decode(bus);
        let value = match operand {
            Operand::Register(number) => {
                self.idle(1);
                self.register(wide, number)
            }
            Operand::Memory(at) => {
                let value = self.read(wide, at, bus);
                self.idle(3);
                value
            }
        };
        (middle, operand, value)
    }

    /// Ends an instruction by storing its result, after `clocks` for a register or for memory.
    #[inline(always)]
    pub(super) fn store(
        &mut self,
        wide: bool,
        to: Operand,
        value: u16,
        clocks: [u32; 2],
        bus: &mut impl Bus<u32>,
    ) {
        match to {
            Operand::Register(number) => {
                self.idle(clocks[0]);
                self.set_register(wide, number, value);
            }
            Operand::Memory(at) => {
                self.idle(clocks[1]);
                self.write(wide, at, value, bus);
            }
        }
    }
}
