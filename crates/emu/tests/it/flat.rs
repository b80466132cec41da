//! 64 KB of RAM that records every access.

use std::collections::VecDeque;

use ply8_emu::{Bus, Core};

/// An address or a port, a byte, and `'r'` or `'w'`.
pub type Transfer = (u16, u8, char);

pub struct Flat {
    pub memory: Vec<u8>,
    pub deadline: u64,
    pub inputs: VecDeque<u8>,
    pub accesses: Vec<Transfer>,
    pub ports: Vec<Transfer>,
    pub undocumented: bool,
}

impl Flat {
    /// With `program` at address 0.
    pub fn new(program: &[u8]) -> Self {
        let mut memory = program.to_vec();
        memory.resize(0x1_0000, 0);
        let (accesses, ports) = Default::default();
        Self { memory, deadline: 0, inputs: VecDeque::new(), accesses, ports, undocumented: false }
    }

    /// Runs one instruction and returns its cycles.
    pub fn step(&mut self, cpu: &mut impl Core) -> u64 {
        let start = cpu.cycles();
        self.deadline = start + 1;
        cpu.run(self);
        cpu.cycles() - start
    }
}

// Out of line, because inlining these into each opcode would only slow the build.
impl Bus for Flat {
    fn deadline(&self) -> u64 {
        self.deadline
    }

    #[inline(never)]
    fn read(&mut self, address: u16, _now: u64) -> u8 {
        let value = self.memory[usize::from(address)];
        self.accesses.push((address, value, 'r'));
        value
    }

    #[inline(never)]
    fn write(&mut self, address: u16, value: u8, _now: u64) {
        self.memory[usize::from(address)] = value;
        self.accesses.push((address, value, 'w'));
    }

    #[inline(never)]
    fn input(&mut self, port: u16, _now: u64) -> u8 {
        let value = self.inputs.pop_front().unwrap_or(0xFF);
        self.ports.push((port, value, 'r'));
        value
    }

    #[inline(never)]
    fn output(&mut self, port: u16, value: u8, _now: u64) {
        self.ports.push((port, value, 'w'));
    }

    fn undocumented(&mut self) {
        self.undocumented = true;
    }
}
