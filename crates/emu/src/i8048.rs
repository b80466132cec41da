//! The Intel 8048, with its timer and both interrupts. Time is in machine cycles of 15 crystal periods.
//!
//! Program memory is 4 KB in two banks. The program counter counts in 11 bits, and only `JMP`, `CALL`
//! and the returns change the bank.

/// What is wired to an 8048. The defaults are those of pins that are left open.
pub trait Pins {
    /// A byte of program memory; `address` has 12 bits.
    fn program(&mut self, address: u16) -> u8;
    /// `MOVX A,@Ri`.
    fn read_data(&mut self, address: u8) -> u8;
    /// `MOVX @Ri,A`.
    fn write_data(&mut self, address: u8, value: u8);
    /// The levels that the outside puts on a port: 0 is BUS, 1 and 2 the chip's own, 4 to 7 an expander's.
    fn read_port(&mut self, _port: u8) -> u8 {
        0xFF
    }
    fn write_port(&mut self, _port: u8, _value: u8) {}
    fn t0(&mut self) -> bool {
        true
    }
    fn t1(&mut self) -> bool {
        true
    }
    /// Whether /INT is low.
    fn interrupt(&mut self) -> bool {
        false
    }
}

/// An opcode that Intel does not define. The program counter is left on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UndefinedOpcode(pub u8);

/// What advances the register T.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimerMode {
    #[default]
    Stopped,
    /// Every 32nd machine cycle.
    Timer,
    /// Each falling edge of pin T1.
    Counter,
}

const CARRY: u8 = 0x80;
const HALF_CARRY: u8 = 0x40;
const F0: u8 = 0x20;
const REGISTER_BANK: u8 = 0x10;
const ALWAYS_SET: u8 = 0x08;
const STACK_POINTER: u8 = 0x07;

const MEMORY_BANK: u16 = 0x800;
const EXTERNAL_VECTOR: u16 = 3;
const TIMER_VECTOR: u16 = 7;
const CYCLES_PER_TICK: u8 = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct I8048 {
    pub a: u8,
    pub psw: u8,
    pub pc: u16,
    pub f1: bool,
    /// The flip-flop of `SEL MB`, which the next `JMP` or `CALL` copies into the program counter.
    pub memory_bank: bool,
    /// Register bank 0 at 0, the stack at 8, register bank 1 at 24.
    pub ram: [u8; 64],
    /// The output latches, by port number. Port 3 does not exist.
    pub ports: [u8; 8],
    pub timer: u8,
    pub timer_flag: bool,
    pub timer_mode: TimerMode,
    pub external_enabled: bool,
    pub timer_enabled: bool,
    /// Between taking an interrupt and `RETR`.
    pub in_handler: bool,
    timer_pending: bool,
    prescaler: u8,
    t1_was_high: bool,
}

impl I8048 {
    /// The chip after reset. Reset leaves A, T, the carries and RAM as they were: `noise` supplies them.
    pub fn new(mut noise: impl FnMut() -> u8) -> Self {
        Self {
            a: noise(),
            psw: noise() & (CARRY | HALF_CARRY) | ALWAYS_SET,
            pc: 0,
            f1: false,
            memory_bank: false,
            ram: std::array::from_fn(|_| noise()),
            ports: [0xFF; 8],
            timer: noise(),
            timer_flag: false,
            timer_mode: TimerMode::Stopped,
            external_enabled: false,
            timer_enabled: false,
            in_handler: false,
            timer_pending: false,
            prescaler: 0,
            t1_was_high: false,
        }
    }

    /// Enters an interrupt or runs one instruction, and returns the machine cycles that took.
    pub fn step(&mut self, pins: &mut impl Pins) -> Result<u8, UndefinedOpcode> {
        let cycles = match self.accept_interrupt(pins) {
            Some(vector) => {
                self.in_handler = true;
                self.push();
                self.pc = vector;
                2
            }
            None => self.execute(pins)?,
        };
        self.run_timer(pins, cycles);
        Ok(cycles)
    }

    fn accept_interrupt(&mut self, pins: &mut impl Pins) -> Option<u16> {
        if self.in_handler {
            None
        } else if self.external_enabled && pins.interrupt() {
            Some(EXTERNAL_VECTOR)
        } else {
            std::mem::take(&mut self.timer_pending).then_some(TIMER_VECTOR)
        }
    }

    fn run_timer(&mut self, pins: &mut impl Pins, cycles: u8) {
        let ticks = match self.timer_mode {
            TimerMode::Stopped => false,
            TimerMode::Timer => {
                let elapsed = self.prescaler + cycles;
                self.prescaler = elapsed % CYCLES_PER_TICK;
                elapsed >= CYCLES_PER_TICK
            }
            TimerMode::Counter => {
                let high = pins.t1();
                std::mem::replace(&mut self.t1_was_high, high) && !high
            }
        };
        if ticks {
            self.timer = self.timer.wrapping_add(1);
            if self.timer == 0 {
                self.timer_flag = true;
                self.timer_pending |= self.timer_enabled;
            }
        }
    }

    fn execute(&mut self, pins: &mut impl Pins) -> Result<u8, UndefinedOpcode> {
        let start = self.pc;
        let opcode = self.fetch(pins);
        if self.one_cycle(pins, opcode) {
            Ok(1)
        } else if self.two_cycles(pins, opcode) {
            Ok(2)
        } else {
            self.pc = start;
            Err(UndefinedOpcode(opcode))
        }
    }

    /// Runs `opcode` if it is a one-cycle instruction.
    fn one_cycle(&mut self, pins: &mut impl Pins, opcode: u8) -> bool {
        let cell = self.operand_cell(opcode);
        let operand = self.ram[cell];
        match opcode {
            // The operand is @Ri or Rr.
            0x10 | 0x11 | 0x18..=0x1F => self.ram[cell] = operand.wrapping_add(1),
            0x20 | 0x21 | 0x28..=0x2F => (self.a, self.ram[cell]) = (operand, self.a),
            0x30 | 0x31 => {
                let difference = (self.a ^ operand) & 0x0F;
                self.a ^= difference;
                self.ram[cell] ^= difference;
            }
            0x40 | 0x41 | 0x48..=0x4F => self.a |= operand,
            0x50 | 0x51 | 0x58..=0x5F => self.a &= operand,
            0x60 | 0x61 | 0x68..=0x6F => self.add(operand, false),
            0x70 | 0x71 | 0x78..=0x7F => self.add(operand, self.carry()),
            0xA0 | 0xA1 | 0xA8..=0xAF => self.ram[cell] = self.a,
            0xC8..=0xCF => self.ram[cell] = operand.wrapping_sub(1),
            0xD0 | 0xD1 | 0xD8..=0xDF => self.a ^= operand,
            0xF0 | 0xF1 | 0xF8..=0xFF => self.a = operand,

            0x07 => self.a = self.a.wrapping_sub(1),
            0x17 => self.a = self.a.wrapping_add(1),
            0x27 => self.a = 0,
            0x37 => self.a = !self.a,
            0x47 => self.a = self.a.rotate_left(4),
            0x57 => self.decimal_adjust(),
            0x67 => self.shift_in(self.a >> 1 | u8::from(self.carry()) << 7, self.a & 1 != 0),
            0x77 => self.a = self.a.rotate_right(1),
            0xE7 => self.a = self.a.rotate_left(1),
            0xF7 => self.shift_in(self.a << 1 | u8::from(self.carry()), self.a & 0x80 != 0),

            0x97 => self.psw &= !CARRY,
            0xA7 => self.psw ^= CARRY,
            0x85 => self.psw &= !F0,
            0x95 => self.psw ^= F0,
            0xA5 => self.f1 = false,
            0xB5 => self.f1 = !self.f1,
            0xC7 => self.a = self.psw,
            0xD7 => self.psw = self.a | ALWAYS_SET,
            0xC5 => self.psw &= !REGISTER_BANK,
            0xD5 => self.psw |= REGISTER_BANK,
            0xE5 => self.memory_bank = false,
            0xF5 => self.memory_bank = true,

            0x42 => self.a = self.timer,
            0x62 => self.timer = self.a,
            0x55 => (self.timer_mode, self.prescaler) = (TimerMode::Timer, 0),
            0x45 => (self.timer_mode, self.t1_was_high) = (TimerMode::Counter, pins.t1()),
            0x65 => self.timer_mode = TimerMode::Stopped,
            0x05 => self.external_enabled = true,
            0x15 => self.external_enabled = false,
            0x25 => self.timer_enabled = true,
            0x35 => (self.timer_enabled, self.timer_pending) = (false, false),
            // NOP, and ENT0 CLK, which only puts the clock on a pin.
            0x00 | 0x75 => {}
            _ => return false,
        }
        true
    }

    /// Runs `opcode` if it is a two-cycle instruction.
    fn two_cycles(&mut self, pins: &mut impl Pins, opcode: u8) -> bool {
        let cell = self.operand_cell(opcode);
        let pointer = self.ram[self.register_cell(opcode & 1)];
        let own_port = opcode & 3;
        let expander_port = own_port + 4;
        match opcode {
            0x23 => self.a = self.fetch(pins),
            0x43 => self.a |= self.fetch(pins),
            0x53 => self.a &= self.fetch(pins),
            0xD3 => self.a ^= self.fetch(pins),
            0x03 | 0x13 => {
                let operand = self.fetch(pins);
                self.add(operand, opcode == 0x13 && self.carry());
            }
            0xB0 | 0xB1 | 0xB8..=0xBF => self.ram[cell] = self.fetch(pins),
            0x80 | 0x81 => self.a = pins.read_data(pointer),
            0x90 | 0x91 => pins.write_data(pointer, self.a),
            0xA3 => self.a = pins.program(self.in_page(self.a)),
            0xE3 => self.a = pins.program(0x300 | u16::from(self.a)),

            0xB3 => self.pc = self.in_page(pins.program(self.in_page(self.a))),
            _ if opcode & 0x0F == 0x04 => self.jump_or_call(pins, opcode),
            0x83 => self.pop(false),
            0x93 => self.pop(true),
            0xE8..=0xEF => {
                self.ram[cell] = self.ram[cell].wrapping_sub(1);
                self.branch(self.ram[cell] != 0, pins);
            }
            _ if opcode & 0x1F == 0x12 => self.branch(self.a >> (opcode >> 5) & 1 != 0, pins),
            0xF6 | 0xE6 => self.branch(self.carry() == (opcode == 0xF6), pins),
            0xC6 | 0x96 => self.branch((self.a == 0) == (opcode == 0xC6), pins),
            0x36 | 0x26 => self.branch(pins.t0() == (opcode == 0x36), pins),
            0x56 | 0x46 => self.branch(pins.t1() == (opcode == 0x56), pins),
            0xB6 => self.branch(self.psw & F0 != 0, pins),
            0x76 => self.branch(self.f1, pins),
            0x86 => self.branch(pins.interrupt(), pins),
            0x16 => {
                self.branch(self.timer_flag, pins);
                self.timer_flag = false;
            }

            0x08 => self.a = pins.read_port(0),
            0x09 | 0x0A => self.a = pins.read_port(own_port) & self.latch(own_port),
            0x02 => self.output(0, self.a, pins),
            0x39 | 0x3A => self.output(own_port, self.a, pins),
            0x88..=0x8A => {
                let value = self.latch(own_port) | self.fetch(pins);
                self.output(own_port, value, pins);
            }
            0x98..=0x9A => {
                let value = self.latch(own_port) & self.fetch(pins);
                self.output(own_port, value, pins);
            }
            0x0C..=0x0F => self.a = pins.read_port(expander_port) & 0x0F,
            0x3C..=0x3F => self.output(expander_port, self.a & 0x0F, pins),
            0x8C..=0x8F => self.output(expander_port, (self.latch(expander_port) | self.a) & 0x0F, pins),
            0x9C..=0x9F => self.output(expander_port, self.latch(expander_port) & self.a & 0x0F, pins),
            _ => return false,
        }
        true
    }

    fn fetch(&mut self, pins: &mut impl Pins) -> u8 {
        let byte = pins.program(self.pc);
        self.pc = self.pc & MEMORY_BANK | (self.pc + 1) & (MEMORY_BANK - 1);
        byte
    }

    fn register_cell(&self, register: u8) -> usize {
        usize::from(register) + if self.psw & REGISTER_BANK == 0 { 0 } else { 24 }
    }

    /// The RAM cell that the low digit of an opcode names: `Rr` from 8 up, else `@Ri`.
    fn operand_cell(&self, opcode: u8) -> usize {
        if opcode & 8 == 0 {
            usize::from(self.ram[self.register_cell(opcode & 1)] & 63)
        } else {
            self.register_cell(opcode & 7)
        }
    }

    fn carry(&self) -> bool {
        self.psw & CARRY != 0
    }

    fn set_flag(&mut self, flag: u8, on: bool) {
        self.psw = if on { self.psw | flag } else { self.psw & !flag };
    }

    fn add(&mut self, operand: u8, carry: bool) {
        let sum = u16::from(self.a) + u16::from(operand) + u16::from(carry);
        self.set_flag(HALF_CARRY, (self.a ^ operand ^ sum as u8) & 0x10 != 0);
        self.set_flag(CARRY, sum > 0xFF);
        self.a = sum as u8;
    }

    fn shift_in(&mut self, result: u8, carry: bool) {
        self.a = result;
        self.set_flag(CARRY, carry);
    }

    fn decimal_adjust(&mut self) {
        if self.a & 0x0F > 9 || self.psw & HALF_CARRY != 0 {
            let (sum, carried) = self.a.overflowing_add(6);
            self.shift_in(sum, carried || self.carry());
        }
        if self.a >> 4 > 9 || self.carry() {
            self.shift_in(self.a.wrapping_add(0x60), true);
        }
    }

    /// An address in the page of the next byte to be fetched.
    fn in_page(&self, offset: u8) -> u16 {
        self.pc & 0xF00 | u16::from(offset)
    }

    fn branch(&mut self, taken: bool, pins: &mut impl Pins) {
        let page = self.in_page(0);
        let offset = self.fetch(pins);
        if taken {
            self.pc = page | u16::from(offset);
        }
    }

    fn jump_or_call(&mut self, pins: &mut impl Pins, opcode: u8) {
        let address = u16::from_be_bytes([opcode >> 5, self.fetch(pins)]);
        if opcode & 0x10 != 0 {
            self.push();
        }
        self.pc = if self.memory_bank && !self.in_handler { address | MEMORY_BANK } else { address };
    }

    fn stack_cell(&self) -> usize {
        8 + 2 * usize::from(self.psw & STACK_POINTER)
    }

    fn move_stack_pointer(&mut self, step: u8) {
        self.psw = self.psw & !STACK_POINTER | self.psw.wrapping_add(step) & STACK_POINTER;
    }

    fn push(&mut self) {
        let cell = self.stack_cell();
        let [high, low] = self.pc.to_be_bytes();
        self.ram[cell] = low;
        self.ram[cell + 1] = self.psw & 0xF0 | high;
        self.move_stack_pointer(1);
    }

    fn pop(&mut self, ends_handler: bool) {
        self.move_stack_pointer(STACK_POINTER);
        let cell = self.stack_cell();
        let (low, high) = (self.ram[cell], self.ram[cell + 1]);
        if ends_handler {
            self.psw = self.psw & 0x0F | high & 0xF0;
            self.in_handler = false;
        }
        let address = u16::from_be_bytes([high & 0x0F, low]);
        self.pc = if self.in_handler { address & !MEMORY_BANK } else { address };
    }

    fn latch(&self, port: u8) -> u8 {
        self.ports[usize::from(port)]
    }

    fn output(&mut self, port: u8, value: u8, pins: &mut impl Pins) {
        self.ports[usize::from(port)] = value;
        pins.write_port(port, value);
    }
}
