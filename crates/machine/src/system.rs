//! A core, its memory and the strict bus between them.
//!
//! There is one bus type for all boards, so each core is compiled once and runs as fast in any
//! machine. Only accesses that miss RAM and ROM pay for a call to the board's [`Devices`].
//!
//! An 8088's [`Memory`] is the one segment that holds the program. The rest of its megabyte is a device.

use std::marker::PhantomData;
use std::ops::Range;

use ply8_emu::{Bus, Core};

use crate::memory::{BREAKPOINT, EXECUTE, READ, WRITE};
use crate::{Channel, Fault, FaultKind, Memory, Place, Processor, RegisterFile, Setup, Stop, Tap};

/// All of a board but its CPU, RAM and ROM. The provided methods are a board with nothing there.
pub trait Devices {
    fn read(&mut self, address: u16, _access: &mut Access) -> Result<u8, FaultKind> {
        Err(FaultKind::UnmappedRead(address))
    }

    fn write(&mut self, address: u16, _value: u8, access: &mut Access) -> Result<(), FaultKind> {
        Err(access.refuse_write(address))
    }

    /// The Z80 gives all 16 address bits.
    fn input(&mut self, port: u16, _access: &mut Access) -> Result<u8, FaultKind> {
        Err(FaultKind::UnmappedInput(port as u8))
    }

    fn output(&mut self, port: u16, _value: u8, _access: &mut Access) -> Result<(), FaultKind> {
        Err(FaultKind::UnmappedOutput(port as u8))
    }

    /// A board that lets the CPU wait for an interrupt must see to it that one can come.
    fn halt(&mut self) -> Result<(), FaultKind> {
        Err(FaultKind::Halt)
    }

    /// An 8088's read outside the program's segment. If it sets [`Access::hold`], an instruction there does not run.
    fn read_far(&mut self, address: u32, _access: &mut Access) -> Result<u8, FaultKind> {
        Err(FaultKind::UnmappedFar(address))
    }

    fn write_far(&mut self, address: u32, _value: u8, _access: &mut Access) -> Result<(), FaultKind> {
        Err(FaultKind::UnmappedFar(address))
    }
}

/// What a device can know and do during one access.
pub struct Access<'a> {
    /// The CPU's cycle count.
    pub now: u64,
    pub memory: &'a mut Memory,
    /// Set to hold the CPU for some cycles after this instruction. With `Some(0)` the run just
    /// returns to the board, which may then change an interrupt line.
    pub hold: Option<u64>,
}

impl Access<'_> {
    /// The fault for a write that no device takes.
    pub fn refuse_write(&self, address: u16) -> FaultKind {
        if self.memory.permits(address, READ) {
            FaultKind::RomWrite(address)
        } else {
            FaultKind::UnmappedWrite(address)
        }
    }
}

pub struct System<C, A = u16> {
    pub cpu: C,
    pub memory: Box<Memory>,
    /// Where `memory` begins among a CPU's wider addresses.
    pub base: u32,
    monitor: Monitor,
    address: PhantomData<A>,
}

/// What a core puts on its address pins.
pub trait Address: Sized + Send {
    fn run(cpu: &mut impl Core<Self>, bus: &mut StrictBus);
}

impl Address for u16 {
    #[inline(always)]
    fn run(cpu: &mut impl Core<u16>, bus: &mut StrictBus) {
        cpu.run(bus);
    }
}

impl Address for u32 {
    #[inline(always)]
    fn run(cpu: &mut impl Core<u32>, bus: &mut StrictBus) {
        cpu.run(bus);
    }
}

/// What watches the bus on the host's behalf.
struct Monitor {
    channel: Option<Channel>,
    tap: Option<Tap>,
    stack: Option<Range<u32>>,
    /// Pushes that need no second look: none at first, then those into the proved stack.
    trusted_pushes: Range<u32>,
    /// The breakpoint that the last run stopped at, which the next one passes.
    resume_at: Option<u16>,
    allows_undocumented: bool,
}

impl<A: Address, C: Core<A>> System<C, A> {
    /// Powers on with the channel and the stack of `setup`. Map `memory` first.
    pub fn new(mut memory: Box<Memory>, setup: &Setup, noise: &mut fastrand::Rng) -> Self {
        for place in setup.channel.iter().flat_map(|channel| [channel.data, channel.signal]) {
            memory.make_way_for(place);
        }
        setup.tap.iter().flat_map(|tap| tap.addresses.clone()).for_each(|address| memory.tap(address as u16));
        let stack = setup.stack.clone().filter(|stack| !stack.is_empty());
        let trusted_pushes = if stack.is_some() { 0..0 } else { 0..0x1_0000 };
        let monitor = Monitor {
            channel: setup.channel.clone(),
            tap: setup.tap.clone(),
            stack,
            trusted_pushes,
            resume_at: None,
            allows_undocumented: setup.allows_undocumented,
        };
        Self { cpu: C::power_on(noise), memory, base: 0, monitor, address: PhantomData }
    }

    /// Runs until `cycle`. A device that sets [`Access::hold`] ends the run early, also with
    /// [`Stop::Elapsed`], so a board calls this in a loop.
    #[inline(never)]
    pub fn run(&mut self, devices: &mut dyn Devices, cycle: u64) -> Result<Stop, Fault> {
        let mut bus = StrictBus {
            memory: &mut self.memory,
            base: self.base,
            deadline: cycle,
            instruction: self.cpu.pc(),
            monitor: &mut self.monitor,
            devices,
            held: 0,
            outcome: Ok(Stop::Elapsed),
        };
        A::run(&mut self.cpu, &mut bus);
        self.cpu.stall(bus.held);
        bus.outcome.map_err(|kind| Fault { kind, pc: bus.instruction, cycle: self.cpu.cycles() })
    }

    /// For a CPU that has been moved on from a breakpoint, which the next run must then not pass.
    pub(crate) fn forget_stop(&mut self) {
        self.monitor.resume_at = None;
    }

    /// A fault that the board finds between instructions.
    pub fn fault(&self, kind: FaultKind) -> Fault {
        Fault { kind, pc: self.cpu.pc(), cycle: self.cpu.cycles() }
    }
}

impl<A, C: Core<A> + RegisterFile> Processor for System<C, A> {
    fn cycles(&self) -> u64 {
        self.cpu.cycles()
    }

    fn pc(&self) -> u16 {
        self.cpu.pc()
    }

    fn stack_pointer(&self) -> Option<u16> {
        self.cpu.stack_pointer()
    }

    fn peek(&self, address: u16) -> u8 {
        self.memory.bytes[usize::from(address)]
    }

    fn is_memory(&self, address: u16) -> bool {
        self.memory.permits(address, READ)
    }

    fn register_file(&self) -> &dyn RegisterFile {
        &self.cpu
    }

    fn set_breakpoint(&mut self, address: u16, set: bool) {
        self.memory.set_breakpoint(address, set);
    }

    fn channel(&mut self) -> Option<&mut Channel> {
        self.monitor.channel.as_mut()
    }
}

pub struct StrictBus<'a> {
    memory: &'a mut Memory,
    base: u32,
    deadline: u64,
    /// The address of the running instruction.
    instruction: u16,
    monitor: &'a mut Monitor,
    devices: &'a mut dyn Devices,
    held: u64,
    outcome: Result<Stop, FaultKind>,
}

impl Bus for StrictBus<'_> {
    #[inline(always)]
    fn deadline(&self) -> u64 {
        self.deadline
    }

    #[inline(always)]
    fn opcode(&mut self, address: u16, _now: u64) -> Option<u8> {
        if !self.memory.permits(address, EXECUTE) && !self.may_execute(address) {
            return None;
        }
        self.instruction = address;
        Some(self.memory.bytes[usize::from(address)])
    }

    #[inline(always)]
    fn read(&mut self, address: u16, now: u64) -> u8 {
        if self.memory.permits(address, READ) {
            self.memory.bytes[usize::from(address)]
        } else {
            self.read_device(address, now)
        }
    }

    #[inline(always)]
    fn write(&mut self, address: u16, value: u8, now: u64) {
        if self.memory.permits(address, WRITE) {
            self.memory.bytes[usize::from(address)] = value;
        } else {
            self.write_device(address, value, now);
        }
    }

    #[inline(always)]
    fn push(&mut self, address: u16, value: u8, now: u64) {
        if !self.monitor.trusted_pushes.contains(&address.into()) {
            self.check_push(address);
        }
        self.write(address, value, now);
    }

    #[inline(always)]
    fn idle_read(&mut self, _address: u16, _now: u64) {}

    #[inline(always)]
    fn stray_read(&mut self, address: u16, now: u64) {
        if !self.memory.permits(address, READ) {
            self.dummy_read(address, now);
        }
    }

    #[inline(never)]
    fn input(&mut self, port: u16, now: u64) -> u8 {
        self.read_channel(Place::Port(port as u8))
            .unwrap_or_else(|| self.access(now, |devices, access| devices.input(port, access)))
    }

    #[inline(never)]
    fn output(&mut self, port: u16, value: u8, now: u64) {
        if !self.write_channel(Place::Port(port as u8), value) {
            self.access(now, |devices, access| devices.output(port, value, access));
        }
    }

    #[cold]
    fn undocumented(&mut self) {
        if !self.monitor.allows_undocumented {
            self.end(Err(FaultKind::UndefinedOpcode(self.memory.bytes[usize::from(self.instruction)])));
        }
    }

    #[cold]
    fn unstable(&mut self) {
        self.end(Err(FaultKind::UnstableOpcode(self.memory.bytes[usize::from(self.instruction)])));
    }

    #[cold]
    fn halt(&mut self) {
        if let Err(fault) = self.devices.halt() {
            self.end(Err(fault));
        }
    }
}

/// The bus above within the program's segment, and the devices outside it.
impl Bus<u32> for StrictBus<'_> {
    #[inline(always)]
    fn deadline(&self) -> u64 {
        self.deadline
    }

    #[inline(always)]
    fn opcode(&mut self, address: u32, now: u64) -> Option<u8> {
        match self.offset(address) {
            Some(offset) => self.opcode(offset, now),
            None => Some(self.read_far(address, now)).filter(|_| self.deadline != 0),
        }
    }

    #[inline(always)]
    fn read(&mut self, address: u32, now: u64) -> u8 {
        match self.offset(address) {
            Some(offset) => self.read(offset, now),
            None => self.read_far(address, now),
        }
    }

    #[inline(always)]
    fn write(&mut self, address: u32, value: u8, now: u64) {
        match self.offset(address) {
            Some(offset) => self.write(offset, value, now),
            None => self.write_far(address, value, now),
        }
    }

    #[inline(always)]
    fn push(&mut self, address: u32, value: u8, now: u64) {
        match self.offset(address) {
            Some(offset) => self.push(offset, value, now),
            None => self.write_far(address, value, now),
        }
    }

    /// The channel's ports are among the first 256.
    fn input(&mut self, port: u16, now: u64) -> u8 {
        match port {
            ..0x100 => Bus::<u16>::input(self, port, now),
            _ => self.access(now, |devices, access| devices.input(port, access)),
        }
    }

    fn output(&mut self, port: u16, value: u8, now: u64) {
        match port {
            ..0x100 => Bus::<u16>::output(self, port, value, now),
            _ => self.access(now, |devices, access| devices.output(port, value, access)),
        }
    }

    fn undocumented(&mut self) {
        Bus::<u16>::undocumented(self);
    }

    fn halt(&mut self) {
        Bus::<u16>::halt(self);
    }
}

impl StrictBus<'_> {
    #[inline(always)]
    fn offset(&self, address: u32) -> Option<u16> {
        address.wrapping_sub(self.base).try_into().ok()
    }

    #[cold]
    fn read_far(&mut self, address: u32, now: u64) -> u8 {
        self.access(now, |devices, access| devices.read_far(address, access))
    }

    #[cold]
    fn write_far(&mut self, address: u32, value: u8, now: u64) {
        self.access(now, |devices, access| devices.write_far(address, value, access));
    }

    /// Ends the run after this instruction. The first fault stands.
    fn end(&mut self, outcome: Result<Stop, FaultKind>) {
        self.deadline = 0;
        if self.outcome.is_ok() {
            self.outcome = outcome;
        }
    }

    #[cold]
    fn may_execute(&mut self, address: u16) -> bool {
        let resuming = self.monitor.resume_at.take() == Some(address);
        if resuming && self.memory.permits(address, READ) {
            return true;
        }
        if self.memory.permits(address, BREAKPOINT) {
            self.monitor.resume_at = Some(address);
            self.end(Ok(Stop::Breakpoint(address)));
        } else {
            self.end(Err(FaultKind::WildJump(address)));
        }
        false
    }

    #[cold]
    fn check_push(&mut self, address: u16) {
        let Some(stack) = self.monitor.stack.clone() else { return };
        if stack.contains(&address.into()) {
            self.monitor.trusted_pushes = stack;
        } else if !self.monitor.trusted_pushes.is_empty() {
            let (first, last) = (stack.start as u16, (stack.end - 1) as u16);
            self.end(Err(FaultKind::StackOverflow { address, first, last }));
        }
    }

    #[cold]
    fn read_device(&mut self, address: u16, now: u64) -> u8 {
        self.read_channel(Place::Address(address))
            .unwrap_or_else(|| self.access(now, |devices, access| devices.read(address, access)))
    }

    #[cold]
    fn write_device(&mut self, address: u16, value: u8, now: u64) {
        if let Some(tap) = self.monitor.tap.as_ref().filter(|tap| tap.addresses.contains(&address.into())) {
            if let Err(cause) = (tap.listener)(address, value) {
                self.end(Err(FaultKind::Board(cause)));
            }
        } else if !self.write_channel(Place::Address(address), value) {
            self.access(now, |devices, access| devices.write(address, value, access));
        }
    }

    /// A read that the program did not ask for has its effect on a device, but is no fault.
    #[cold]
    fn dummy_read(&mut self, address: u16, now: u64) {
        self.access(now, |devices, access| Ok(devices.read(address, access).unwrap_or_default()));
    }

    fn access<T: Default>(
        &mut self,
        now: u64,
        operation: impl FnOnce(&mut dyn Devices, &mut Access) -> Result<T, FaultKind>,
    ) -> T {
        let mut access = Access { now, memory: self.memory, hold: None };
        let result = operation(self.devices, &mut access);
        if let Some(cycles) = access.hold {
            self.held += cycles;
            self.deadline = 0;
        }
        result.unwrap_or_else(|fault| {
            self.end(Err(fault));
            T::default()
        })
    }

    fn read_channel(&mut self, place: Place) -> Option<u8> {
        let (byte, pause) = self.monitor.channel.as_mut()?.read(place)?;
        if let Some(stop) = pause {
            self.end(Ok(stop));
        }
        Some(byte)
    }

    fn write_channel(&mut self, place: Place, value: u8) -> bool {
        let Some(channel) = self.monitor.channel.as_mut().filter(|channel| channel.data == place) else {
            return false;
        };
        channel.from_program.push(value);
        self.end(Ok(Stop::ChannelOutput));
        true
    }
}
