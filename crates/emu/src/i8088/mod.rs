//! The Intel 8088: an 8086 with an 8-bit bus and a queue of four bytes.
//!
//! Each instruction asks for code and data in the clocks in which the chip's microcode does, and the
//! bus unit in `queue` says how long it then waits. Clock 0 of an instruction is that in which its first
//! byte leaves the queue. The flags that Intel leaves undefined get the chip's values.

mod access;
mod alu;
mod control;
mod execute;
mod multiply;
mod queue;
mod strings;

pub use self::queue::Queue;
use crate::dispatch::specialise;
use crate::{Bus, Core};

const CARRY: u16 = 0x001;
const PARITY: u16 = 0x004;
const AUXILIARY: u16 = 0x010;
const ZERO: u16 = 0x040;
const SIGN: u16 = 0x080;
const TRAP: u16 = 0x100;
const INTERRUPT: u16 = 0x200;
const DIRECTION: u16 = 0x400;
const OVERFLOW: u16 = 0x800;
const ARITHMETIC: u16 = CARRY | PARITY | AUXILIARY | ZERO | SIGN | OVERFLOW;
const ALWAYS_SET: u16 = 0xf002;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct I8088 {
    /// By their numbers, [`I8088::AX`] to [`I8088::DI`].
    pub registers: [u16; 8],
    /// By their numbers, [`I8088::ES`] to [`I8088::DS`].
    pub segments: [u16; 4],
    pub ip: u16,
    pub flags: u16,
    /// While INTR is high, the vector that the device will give. Taking the interrupt clears it.
    pub irq: Option<u8>,
    /// An edge on NMI that has yet to be served.
    pub nmi: bool,
    pub queue: Queue,
    pub cycles: u64,
    last: Last,
    /// Whether the last instruction began with the trap flag set.
    trap: bool,
    prefixes: Prefixes,
    /// Bytes that were queued before a store changed them in memory, the next one lowest, and how many.
    stale: (u32, u8),
}

/// The instructions that change what happens straight after them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Last {
    Other,
    /// `sti` or a load of a segment register, which hold off interrupts for one instruction.
    Shadow,
    Halt,
    /// A repeated string instruction that met the deadline. IP is back at its first prefix.
    Unfinished {
        opcode: u8,
        end: u16,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Prefixes {
    count: u16,
    segment: Option<u8>,
    /// The zero flag that a repeated comparison needs to go on.
    repeat: Option<bool>,
}

impl Default for I8088 {
    /// With every register and flag zero.
    fn default() -> I8088 {
        I8088 {
            registers: [0; 8],
            segments: [0; 4],
            ip: 0,
            flags: ALWAYS_SET,
            irq: None,
            nmi: false,
            queue: Queue::EMPTY,
            cycles: 0,
            last: Last::Other,
            trap: false,
            prefixes: Prefixes::default(),
            stale: (0, 0),
        }
    }
}

impl Core<u32> for I8088 {
    fn power_on(noise: &mut fastrand::Rng) -> Self {
        let registers = std::array::from_fn(|_| noise.u16(..));
        I8088 { registers, segments: [0, 0xffff, 0, 0], ..I8088::default() }
    }

    #[inline]
    fn run(&mut self, bus: &mut impl Bus<u32>) {
        let signalled = self.nmi || self.irq.is_some();
        while self.cycles < bus.deadline() {
            let unusual = signalled | (self.last != Last::Other) | self.trap | self.flag(TRAP);
            if !(unusual && self.between_instructions(bus)) {
                let Some(opcode) = bus.opcode(self.code_address(), self.cycles) else {
                    self.trap = false;
                    break;
                };
                self.prefixes = Prefixes::default();
                let mut opcode = self.pass_code(opcode);
                while specialise!(opcode, |opcode| self.execute(opcode, bus)) == Executed::Prefix {
                    opcode = self.fetch(bus);
                }
            }
            if !matches!(self.last, Last::Unfinished { .. } | Last::Halt) {
                self.wait_for(self.queue.take());
            }
        }
    }

    /// IP. The next instruction lies at [`I8088::code_address`].
    fn pc(&self) -> u16 {
        self.ip
    }

    fn stack_pointer(&self) -> Option<u16> {
        Some(self.registers[SP])
    }

    fn cycles(&self) -> u64 {
        self.cycles
    }

    fn stall(&mut self, cycles: u64) {
        self.cycles += cycles;
    }
}

#[derive(PartialEq, Eq)]
enum Executed {
    Instruction,
    Prefix,
}

const AX: usize = I8088::AX;
const CX: usize = I8088::CX;
const DX: usize = I8088::DX;
const BX: usize = I8088::BX;
const SP: usize = I8088::SP;
const SI: usize = I8088::SI;
const DI: usize = I8088::DI;
const ES: usize = I8088::ES;
const CS: usize = I8088::CS;
const SS: usize = I8088::SS;
const DS: usize = I8088::DS;
/// Its number among the byte registers.
const AH: u8 = 4;

impl I8088 {
    pub const AX: usize = 0;
    pub const CX: usize = 1;
    pub const DX: usize = 2;
    pub const BX: usize = 3;
    pub const SP: usize = 4;
    pub const BP: usize = 5;
    pub const SI: usize = 6;
    pub const DI: usize = 7;
    pub const ES: usize = 0;
    pub const CS: usize = 1;
    pub const SS: usize = 2;
    pub const DS: usize = 3;

    /// The 20 bits that the chip puts on the bus.
    #[inline(always)]
    pub fn address(segment: u16, offset: u16) -> u32 {
        ((u32::from(segment) << 4) + u32::from(offset)) & 0xf_ffff
    }

    #[inline(always)]
    pub fn code_address(&self) -> u32 {
        I8088::address(self.segments[CS], self.ip)
    }

    /// Whether the run ended between two elements of a repeated string instruction. The next one goes on.
    pub fn is_repeating(&self) -> bool {
        matches!(self.last, Last::Unfinished { .. })
    }

    #[inline(always)]
    fn flag(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    #[inline(always)]
    fn set_flag(&mut self, flag: u16, set: bool) {
        self.flags = self.flags & !flag | if set { flag } else { 0 };
    }

    #[inline(always)]
    fn load_flags(&mut self, flags: u16) {
        self.flags = flags & (ARITHMETIC | TRAP | INTERRUPT | DIRECTION) | ALWAYS_SET;
    }

    /// Does what comes in place of the next instruction, if anything does.
    #[inline(never)]
    fn between_instructions(&mut self, bus: &mut impl Bus<u32>) -> bool {
        let last = std::mem::replace(&mut self.last, Last::Other);
        if last != Last::Shadow
            && let Some(vector) = self.accept_interrupt(last)
        {
            if let Last::Unfinished { end, .. } = last {
                // The chip goes back by two bytes, and so forgets all prefixes but the last.
                self.ip = end.wrapping_sub(2);
            }
            self.idle(6);
            self.interrupt(vector, bus);
            return true;
        }
        match last {
            Last::Halt => (self.last, self.cycles) = (Last::Halt, self.cycles.max(bus.deadline())),
            Last::Unfinished { opcode, end } => {
                self.ip = end;
                self.repeat(opcode, bus);
            }
            Last::Other | Last::Shadow => {
                self.trap = self.flag(TRAP);
                return false;
            }
        }
        true
    }

    fn accept_interrupt(&mut self, last: Last) -> Option<u8> {
        if std::mem::take(&mut self.nmi) {
            return Some(2);
        }
        if self.flag(INTERRUPT)
            && let Some(vector) = self.irq.take()
        {
            // The two bus cycles that acknowledge it.
            self.transfer(true);
            return Some(vector);
        }
        (matches!(last, Last::Other) && std::mem::take(&mut self.trap)).then_some(1)
    }
}
