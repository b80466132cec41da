//! A machine's CPU side, and what joins it to the panel side.

use crate::{Channel, Controls, Fault, Panel, RegisterFile};

/// Why a run ended without a fault. All but `Exit` can be resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The time asked for has passed.
    Elapsed,
    /// The program read the command channel with nothing queued, and was given 0.
    ChannelEmpty,
    /// The program wrote a byte to the command channel.
    ChannelOutput,
    /// The next instruction is at this address, which has a breakpoint.
    Breakpoint(u16),
    /// The program has ended, or gone back to its operating system.
    Exit,
}

/// The CPU that runs the engine, as a harness or a profiler sees it.
pub trait Processor {
    /// Time since power-on, stolen cycles included.
    fn cycles(&self) -> u64;

    /// The address of the next instruction.
    fn pc(&self) -> u16;

    /// The address of the byte pushed last, on a CPU whose stack is in memory.
    fn stack_pointer(&self) -> Option<u16>;

    /// A byte of RAM or ROM, without touching any device.
    fn peek(&self, address: u16) -> u8;

    /// Whether RAM or ROM answers there, and no device or service of the board.
    fn is_memory(&self, address: u16) -> bool;

    fn register_file(&self) -> &dyn RegisterFile;

    fn set_breakpoint(&mut self, address: u16, set: bool);

    fn channel(&mut self) -> Option<&mut Channel>;
}

/// An emulated board with both its sides.
pub trait Machine: Controls {
    fn processor(&self) -> &dyn Processor;

    fn processor_mut(&mut self) -> &mut dyn Processor;

    /// [`Processor::cycles`] in a second.
    fn clock_hz(&self) -> u32;

    /// Runs whole instructions until the processor has reached `cycle`, or something stops it.
    fn run_until(&mut self, cycle: u64) -> Result<Stop, Fault>;

    fn run_cycles(&mut self, cycles: u64) -> Result<Stop, Fault> {
        self.run_until(self.processor().cycles().saturating_add(cycles))
    }

    /// Runs one instruction, or enters one interrupt.
    fn step(&mut self) -> Result<Stop, Fault> {
        self.run_cycles(1)
    }
}

/// What every board is made of. It is a [`Machine`] once it has a [`Schedule`] and a [`Panel`].
pub(crate) struct Computer<S, P> {
    pub system: S,
    pub parts: P,
    pub clock_hz: u32,
}

/// How a board's CPU and its other parts take turns.
pub(crate) trait Schedule {
    /// See [`Machine::run_until`].
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault>;

    /// See [`Controls::power_off`].
    fn power_down(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(None)
    }
}

impl<S: Processor + Send, P: Send> Machine for Computer<S, P>
where
    Self: Schedule + Panel,
{
    fn processor(&self) -> &dyn Processor {
        &self.system
    }

    fn processor_mut(&mut self) -> &mut dyn Processor {
        &mut self.system
    }

    fn clock_hz(&self) -> u32 {
        self.clock_hz
    }

    fn run_until(&mut self, cycle: u64) -> Result<Stop, Fault> {
        self.run(cycle)
    }
}

impl<S: Processor + Send, P: Send> Controls for Computer<S, P>
where
    Self: Schedule + Panel,
{
    fn panel(&self) -> &dyn Panel {
        self
    }

    fn panel_mut(&mut self) -> &mut dyn Panel {
        self
    }

    fn seconds(&self) -> f64 {
        self.system.cycles() as f64 / f64::from(self.clock_hz)
    }

    fn run_seconds(&mut self, seconds: f64) -> Result<Stop, Fault> {
        self.run_cycles((seconds * f64::from(self.clock_hz)) as u64)
    }

    fn power_off(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        self.power_down()
    }
}
