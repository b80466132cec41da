//! The two sides of a CPU's pins.

/// What a core is plugged into.
///
/// `now` is the core's cycle count: that of the access itself on the 6502, and one within the
/// instruction on the other CPUs. The 8088's addresses are `u32`, and it transfers a word as two bytes.
pub trait Bus<Address = u16> {
    /// No instruction starts at or after this cycle. Lowering it during an access ends the run
    /// when the instruction is complete.
    fn deadline(&self) -> u64;

    fn read(&mut self, address: Address, now: u64) -> u8;

    fn write(&mut self, address: Address, value: u8, now: u64);

    /// Reads a port. The Z80 and the 8088 give all 16 address bits.
    fn input(&mut self, port: u16, now: u64) -> u8;

    fn output(&mut self, port: u16, value: u8, now: u64);

    /// Reads the first byte of an instruction. `None` ends the run before it, as at a breakpoint.
    fn opcode(&mut self, address: Address, now: u64) -> Option<u8> {
        Some(self.read(address, now))
    }

    /// A write through the stack pointer.
    fn push(&mut self, address: Address, value: u8, now: u64) {
        self.write(address, value, now);
    }

    /// A read of code, stack or zero page that the 6502 makes and throws away.
    fn idle_read(&mut self, address: Address, now: u64) {
        self.read(address, now);
    }

    /// The 6502's read of an indexed address before the carry into its high byte. It is thrown
    /// away too, but can land on a device.
    fn stray_read(&mut self, address: Address, now: u64) {
        self.read(address, now);
    }

    /// The running instruction is not in the maker's manual. The core goes on as the chip does,
    /// or as for a no-op where that is unknown or unstable.
    fn undocumented(&mut self) {}

    /// Besides that, it jams the 6502 or differs from chip to chip.
    fn unstable(&mut self) {}

    /// The running instruction is the Z80's `HALT` or the 8088's `hlt`.
    fn halt(&mut self) {}
}

/// A CPU.
pub trait Core<Address = u16>: Send {
    /// The state after reset. Every register that reset does not define holds noise.
    fn power_on(noise: &mut fastrand::Rng) -> Self;

    /// Runs whole instructions, and takes interrupts, until the bus's deadline.
    fn run(&mut self, bus: &mut impl Bus<Address>);

    /// The address of the next instruction.
    fn pc(&self) -> u16;

    /// The address of the byte pushed last, on a CPU whose stack is in memory.
    fn stack_pointer(&self) -> Option<u16>;

    /// Time since power-on: T-states on the Z80, cycles on the 6502, clocks on the F8 and the 8088.
    fn cycles(&self) -> u64;

    /// Lets time pass with the CPU held, as by wait states or a video chip.
    fn stall(&mut self, cycles: u64);
}
