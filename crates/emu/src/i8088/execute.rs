//! The opcodes. Each begins in its clock 0, and ends in the clock in which the next may leave the queue.

use super::access::{Operand, Pointer};
use super::alu::COMPARE;
use super::*;

const DIVIDE_ERROR: u8 = 0;

impl I8088 {
    #[inline(always)]
    pub(super) fn execute(&mut self, opcode: u8, bus: &mut impl Bus<u32>) -> Executed {
        let (wide, low, middle) = (opcode & 1 != 0, opcode & 7, opcode >> 3 & 7);
        if matches!(opcode, 0x0f | 0x60..=0x6f | 0x82 | 0xc0 | 0xc1 | 0xc8 | 0xc9 | 0xd6 | 0xf1) {
            bus.undocumented();
        }
        match opcode {
            0x26 | 0x2e | 0x36 | 0x3e | 0xf0..=0xf3 => return self.prefix(opcode, bus),
            0x06 | 0x0e | 0x16 | 0x1e => {
                self.idle(5);
                self.push(self.segments[usize::from(middle)], bus);
            }
            0x07 | 0x0f | 0x17 | 0x1f => {
                self.idle(2);
                let value = self.pop(bus);
                self.idle(1);
                self.load_segment(middle, value);
            }
            0x27 | 0x2f => {
                self.adjust_packed(opcode == 0x2f);
                self.idle(4);
            }
            0x37 | 0x3f => {
                let carries = self.adjust_unpacked(opcode == 0x3f);
                self.idle(if carries { 8 } else { 9 });
            }
            0x00..=0x3f if low < 4 => self.binary_with_register(middle, low & 2 != 0, wide, bus),
            0x00..=0x3f => {
                self.idle(2);
                let value = self.immediate(wide, bus);
                let result = self.binary(middle, wide, self.register(wide, 0), value);
                if middle != COMPARE {
                    self.set_register(wide, 0, result);
                }
            }
            0x40..=0x4f => {
                self.registers[usize::from(low)] = self.step(opcode >= 0x48, true, self.register(true, low));
                self.idle(2);
            }
            0x50..=0x57 => {
                self.idle(5);
                self.push_operand(Operand::Register(low), self.register(true, low), bus);
            }
            0x58..=0x5f => {
                self.idle(2);
                self.registers[usize::from(low)] = self.pop(bus);
                self.idle(1);
            }
            0x60..=0x7f => {
                self.idle(2);
                self.branch(self.condition(opcode), [3, 2], bus);
            }
            0x80..=0x83 => self.binary_with_immediate(wide, opcode == 0x81, bus),
            0x84 | 0x85 => {
                let (register, _, value) = self.source(wide, bus);
                self.result(wide, value & self.register(wide, register), 0);
                self.idle(1);
            }
            0x86 | 0x87 => {
                let (register, operand, value) = self.source(wide, bus);
                self.store(wide, operand, self.register(wide, register), [2, 4], bus);
                self.set_register(wide, register, value);
            }
            0x88 | 0x89 => {
                let (register, operand) = self.destination(bus);
                self.store(wide, operand, self.register(wide, register), [0, 2], bus);
            }
            0x8a | 0x8b => {
                let (register, _, value) = self.source(wide, bus);
                self.set_register(wide, register, value);
            }
            0x8c => {
                let (segment, operand) = self.destination(bus);
                require(segment < 4, bus);
                self.store(true, operand, self.segments[usize::from(segment & 3)], [0, 1], bus);
            }
            0x8d => match self.destination(bus) {
                (register, Operand::Memory(at)) => self.set_register(true, register, at.offset),
                (_, Operand::Register(_)) => bus.undocumented(),
            },
            0x8e => {
                let (segment, _, value) = self.source(true, bus);
                require(segment < 4 && usize::from(segment) != CS, bus);
                self.load_segment(segment & 3, value);
            }
            0x8f => {
                let (unused, operand) = self.destination(bus);
                require(unused == 0, bus);
                self.idle(1);
                let value = self.pop(bus);
                self.store(true, operand, value, [2, 4], bus);
            }
            0x90..=0x97 => {
                self.registers.swap(AX, low.into());
                self.idle(3);
            }
            0x98 => {
                self.registers[AX] = self.registers[AX] as i8 as u16;
                self.idle(2);
            }
            0x99 => {
                self.registers[DX] = (self.registers[AX].cast_signed() >> 15).cast_unsigned();
                self.idle(5 + u32::from(self.registers[DX] & 1));
            }
            0x9a | 0xea => {
                self.idle(if opcode == 0x9a { 3 } else { 2 });
                let offset = self.immediate(true, bus);
                let target = Pointer { offset, segment: self.immediate(true, bus) };
                if opcode == 0x9a { self.call_far(target, bus) } else { self.jump_far(target) }
            }
            0x9b => self.idle(3),
            0x9c => {
                self.idle(5);
                self.push(self.flags, bus);
            }
            0x9d => {
                self.idle(2);
                self.pop_flags(bus);
            }
            0x9e => {
                self.load_flags(self.flags & 0xff00 | self.register(false, AH));
                self.idle(4);
            }
            0x9f => {
                self.set_register(false, AH, self.flags);
                self.idle(2);
            }
            0xa0..=0xa3 => {
                self.idle(2);
                let offset = self.immediate(true, bus);
                if opcode < 0xa2 {
                    self.load_accumulator(wide, offset, bus);
                } else {
                    self.idle(1);
                    self.write(wide, self.pointer(DS, offset), self.registers[AX], bus);
                }
            }
            0xa8 | 0xa9 => {
                self.idle(2);
                let value = self.immediate(wide, bus);
                self.result(wide, value & self.registers[AX], 0);
            }
            0xa4..=0xaf => self.string(opcode, bus),
            0xb0..=0xbf => {
                self.idle(2);
                let value = self.immediate(opcode >= 0xb8, bus);
                self.set_register(opcode >= 0xb8, low, value);
            }
            0xc1 | 0xc3 => {
                self.idle(2);
                let ip = self.pop(bus);
                self.idle(1);
                self.suspend();
                self.flush(ip);
            }
            0xc0 | 0xc2 | 0xc8 | 0xca => {
                self.idle(2);
                let bytes = self.immediate(true, bus);
                self.idle(1);
                self.leave(opcode >= 0xc8, bus);
                self.registers[SP] = self.registers[SP].wrapping_add(bytes);
            }
            0xc9 | 0xcb => {
                self.idle(4);
                self.leave(true, bus);
            }
            0xc4 | 0xc5 => {
                let (register, operand, offset) = self.source(true, bus);
                self.idle(2);
                if let Some(far) = self.far_pointer(operand, offset, bus) {
                    self.set_register(true, register, offset);
                    self.segments[if opcode == 0xc4 { ES } else { DS }] = far.segment;
                    self.idle(1);
                }
            }
            0xc6 | 0xc7 => {
                let (unused, operand) = self.destination(bus);
                require(unused == 0, bus);
                let value = self.immediate(wide, bus);
                self.store(wide, operand, value, [0, 1], bus);
            }
            0xcc => {
                self.idle(6);
                self.interrupt(3, bus);
            }
            0xcd => {
                self.idle(2);
                let vector = self.fetch(bus);
                self.idle(2);
                self.interrupt(vector, bus);
            }
            0xce if self.flag(OVERFLOW) => {
                self.idle(7);
                self.interrupt(4, bus);
            }
            0xce => self.idle(4),
            0xcf => {
                self.idle(4);
                self.leave(true, bus);
                self.idle(1);
                self.pop_flags(bus);
            }
            0xd0 | 0xd1 => {
                let (operation, operand, value) = self.source(wide, bus);
                require(operation != 6, bus);
                let result = self.shift(operation, wide, value);
                self.store(wide, operand, result, [0, 2], bus);
            }
            0xd2 | 0xd3 => self.shift_by_cl(wide, bus),
            0xd4 | 0xd5 => {
                self.idle(2);
                let base = self.fetch(bus);
                if opcode == 0xd5 {
                    self.join_digits(base);
                } else if self.split_digits(base).is_none() {
                    self.divide_error(bus);
                }
            }
            0xd6 => {
                self.set_register(false, 0, (self.flags & CARRY).wrapping_neg());
                self.idle(3);
            }
            0xd7 => {
                self.idle(5);
                self.load_accumulator(false, self.registers[BX].wrapping_add(self.register(false, 0)), bus);
            }
            // For a coprocessor, which takes the operand off the bus.
            0xd8..=0xdf => _ = self.source(true, bus),
            0xe0..=0xe2 => {
                self.registers[CX] = self.registers[CX].wrapping_sub(1);
                let taken = self.registers[CX] != 0 && (opcode == 0xe2 || self.flag(ZERO) == wide);
                self.idle(4);
                self.branch(taken, if opcode == 0xe2 { [2, 1] } else { [3, 2] }, bus);
            }
            0xe3 => {
                self.idle(4);
                self.branch(self.registers[CX] == 0, [3, 2], bus);
            }
            0xe4..=0xe7 | 0xec..=0xef => self.port(opcode, bus),
            0xe8 => {
                self.idle(2);
                let distance = self.immediate(true, bus);
                self.call(self.ip.wrapping_add(distance), bus);
            }
            0xe9 | 0xeb => {
                self.idle(2);
                let distance = self.immediate(opcode == 0xe9, bus);
                self.jump_by(distance);
            }
            0xf4 => {
                self.last = Last::Halt;
                self.idle(2);
                bus.halt();
            }
            0xf5 => {
                self.flags ^= CARRY;
                self.idle(2);
            }
            0xf6 | 0xf7 => self.unary(wide, bus),
            0xf8..=0xfd => {
                self.set_flag([CARRY, INTERRUPT, DIRECTION][usize::from(low / 2)], wide);
                if opcode == 0xfb {
                    self.last = Last::Shadow;
                }
                self.idle(2);
            }
            0xfe | 0xff => self.step_jump_or_push(wide, bus),
        }
        Executed::Instruction
    }

    #[inline(always)]
    fn prefix(&mut self, opcode: u8, bus: &mut impl Bus<u32>) -> Executed {
        match opcode {
            0xf0 | 0xf1 => {}
            0xf2 | 0xf3 => self.prefixes.repeat = Some(opcode == 0xf3),
            _ => self.prefixes.segment = Some(opcode >> 3 & 3),
        }
        self.idle(2);
        self.prefixes.count += 1;
        // A segment that holds only prefixes would never end the run.
        if self.prefixes.count == u16::MAX {
            bus.undocumented();
            return Executed::Instruction;
        }
        Executed::Prefix
    }

    fn load_segment(&mut self, number: u8, value: u16) {
        self.segments[usize::from(number)] = value;
        self.last = Last::Shadow;
    }

    fn load_accumulator(&mut self, wide: bool, offset: u16, bus: &mut impl Bus<u32>) {
        let value = self.read(wide, self.pointer(DS, offset), bus);
        self.set_register(wide, 0, value);
        self.idle(1);
    }

    fn pop_flags(&mut self, bus: &mut impl Bus<u32>) {
        let flags = self.pop(bus);
        self.load_flags(flags);
        self.idle(1);
    }

    /// This chip pushes SP as it is after the decrement.
    #[inline(always)]
    fn push_operand(&mut self, operand: Operand, value: u16, bus: &mut impl Bus<u32>) {
        let is_sp = matches!(operand, Operand::Register(number) if usize::from(number) == SP);
        self.push(if is_sp { value.wrapping_sub(2) } else { value }, bus);
    }

    /// Reads the segment that follows an offset in memory.
    fn far_pointer(&mut self, operand: Operand, offset: u16, bus: &mut impl Bus<u32>) -> Option<Pointer> {
        let Operand::Memory(at) = operand else {
            bus.undocumented();
            return None;
        };
        Some(Pointer { segment: self.read(true, at.plus(2), bus), offset })
    }

    #[inline(always)]
    fn binary_with_register(
        &mut self,
        operation: u8,
        to_register: bool,
        wide: bool,
        bus: &mut impl Bus<u32>,
    ) {
        let (number, operand, value) = self.source(wide, bus);
        let register = self.register(wide, number);
        let (to, a, b) = if to_register {
            (Operand::Register(number), register, value)
        } else {
            (operand, value, register)
        };
        let result = self.binary(operation, wide, a, b);
        if operation == COMPARE { self.idle(1) } else { self.store(wide, to, result, [1, 3], bus) }
    }

    #[inline(always)]
    fn binary_with_immediate(&mut self, wide: bool, wide_immediate: bool, bus: &mut impl Bus<u32>) {
        let (operation, operand, value) = self.source(wide, bus);
        let immediate = self.immediate(wide_immediate, bus);
        let result = self.binary(operation, wide, value, immediate);
        if operation != COMPARE {
            self.store(wide, operand, result, [0, 2], bus);
        } else if let Operand::Memory(_) = operand {
            self.idle(1);
        }
    }

    fn shift_by_cl(&mut self, wide: bool, bus: &mut impl Bus<u32>) {
        let (operation, operand, value) = self.source(wide, bus);
        require(operation != 6, bus);
        let count = u32::from(self.registers[CX] as u8);
        let result = (0..count).fold(value, |value, _| self.shift(operation, wide, value));
        self.store(wide, operand, result, [6 + 4 * count, 7 + 4 * count], bus);
    }

    fn port(&mut self, opcode: u8, bus: &mut impl Bus<u32>) {
        let wide = opcode & 1 != 0;
        self.idle(2);
        let port = if opcode < 0xec { self.immediate(false, bus) & 0xff } else { self.registers[DX] };
        if opcode & 2 == 0 {
            let value = self.input(wide, port, bus);
            self.set_register(wide, 0, value);
            self.idle(1);
        } else {
            self.idle(1);
            self.output(wide, port, self.registers[AX], bus);
        }
    }

    /// An operand of opcodes F6, F7, FE and FF, whose middle bits take a clock to look up. With memory,
    /// the address hides that clock.
    #[inline(always)]
    fn group_source(&mut self, wide: bool, bus: &mut impl Bus<u32>) -> (u8, Operand, u16) {
        let (operation, operand, value) = self.source(wide, bus);
        if let Operand::Register(_) = operand {
            self.idle(1);
        }
        (operation, operand, value)
    }

    #[inline(always)]
    fn unary(&mut self, wide: bool, bus: &mut impl Bus<u32>) {
        let (operation, operand, value) = self.group_source(wide, bus);
        match operation {
            0 | 1 => {
                require(operation == 0, bus);
                let immediate = self.immediate(wide, bus);
                self.result(wide, value & immediate, 0);
                self.idle(matches!(operand, Operand::Memory(_)).into());
            }
            2 => self.store(wide, operand, !value, [0, 2], bus),
            3 => {
                let result = self.subtract(wide, 0, value, false);
                self.store(wide, operand, result, [0, 2], bus);
            }
            4 | 5 => self.multiply(operation == 5, wide, value),
            _ => {
                if self.divide(operation == 7, wide, value).is_none() {
                    self.divide_error(bus);
                }
            }
        }
    }

    fn divide_error(&mut self, bus: &mut impl Bus<u32>) {
        self.idle(4);
        self.interrupt(DIVIDE_ERROR, bus);
    }

    #[inline(always)]
    fn step_jump_or_push(&mut self, wide: bool, bus: &mut impl Bus<u32>) {
        let (operation, operand, value) = self.group_source(wide, bus);
        match operation {
            0 | 1 => {
                let result = self.step(operation == 1, wide, value);
                self.store(wide, operand, result, [0, 2], bus);
            }
            _ if !wide => bus.undocumented(),
            2 => self.call(value, bus),
            3 => {
                self.idle(1);
                if let Some(target) = self.far_pointer(operand, value, bus) {
                    self.idle(2);
                    self.call_far(target, bus);
                }
            }
            4 => {
                self.suspend();
                self.flush(value);
            }
            5 => {
                self.idle(1);
                self.suspend();
                if let Some(target) = self.far_pointer(operand, value, bus) {
                    self.idle(1);
                    self.segments[CS] = target.segment;
                    self.flush(target.offset);
                }
            }
            _ => {
                require(operation == 6, bus);
                self.idle(3);
                self.push_operand(operand, value, bus);
            }
        }
    }
}

/// Reports an encoding that Intel does not list.
#[inline(always)]
fn require(documented: bool, bus: &mut impl Bus<u32>) {
    if !documented {
        bus.undocumented();
    }
}
