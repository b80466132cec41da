//! What runs a harness build: an emulated machine or the host, behind one command channel.

use ply8_build::{Program, Target};
use ply8_ir::Space;
use ply8_ir::interpreter::{self, Execution, Host, Reply};
use ply8_machine::{Channel, Fault, Machine, Place, Setup, Stop};
use ply8_protocol::{DATA, SIGNAL};

use crate::boot::Firmware;
use crate::profile::{CycleProfile, Profiler};
use crate::{Executor, Hosted, Monitor, Printer};

/// The interpreter has no clock, so its steps stand in for cycles at this rate.
const STEPS_PER_SECOND: u32 = 1_000_000;

pub trait Core: Send {
    /// Runs until `cycle`, or until the program has sent a byte.
    fn run_until(&mut self, cycle: u64) -> Result<(), String>;

    fn cycles(&self) -> u64;

    fn clock_hz(&self) -> u32;

    fn channel(&mut self) -> &mut Channel;

    /// Where the program is, for a report that it hangs.
    fn whereabouts(&self) -> String;

    /// What a profiled machine has done since the last time.
    fn take_profile(&mut self) -> Option<CycleProfile> {
        None
    }
}

const OUT_OF_TURN: &str = "the harness asks for a byte when it should send one";
const ENDED: &str = "the harness has ended";

pub struct Emulated<'a> {
    machine: Box<dyn Machine>,
    firmware: &'a Firmware,
    monitor: Monitor,
    /// With the cycle at which to give up.
    profiler: Option<(Profiler<'a>, u64)>,
}

impl<'a> Emulated<'a> {
    pub fn boot(
        target: &Target,
        firmware: &'a Firmware,
        seed: u64,
        printer: Printer,
    ) -> Result<Self, String> {
        let harness = target.description.main_program().harness.as_ref();
        let channel = harness.ok_or("the target has no channel")?.channel;
        let channel = Some(Channel::new(ply8_machine::Place::new(channel.space, channel.at)));
        let monitor = Monitor::new(&firmware.probes, printer);
        let mut machine =
            firmware.switch_on(target, &Setup { channel, tap: monitor.tap(), ..firmware.setup(seed) })?;
        machine.processor_mut().channel().ok_or("this board offers no command channel")?;
        Ok(Self { machine, firmware, monitor, profiler: None })
    }

    pub fn profiled(self, program: &'a Program, limit: u64) -> Self {
        Self { profiler: Some((Profiler::new(program), limit)), ..self }
    }

    fn advance(&mut self, cycle: u64) -> Result<Stop, Fault> {
        let Some((profiler, _)) = &mut self.profiler else { return self.machine.run_until(cycle) };
        let mut stop = Stop::Elapsed;
        while stop == Stop::Elapsed && self.machine.processor().cycles() < cycle {
            stop = profiler.step(&mut *self.machine)?;
        }
        Ok(stop)
    }
}

impl Core for Emulated<'_> {
    fn run_until(&mut self, cycle: u64) -> Result<(), String> {
        if let Some(&(_, limit)) = self.profiler.as_ref().filter(|(_, limit)| self.cycles() >= *limit) {
            return Err(format!("the engine is still searching after the limit of {limit} cycles"));
        }
        let stop = self.advance(cycle).map_err(|fault| match self.monitor.breach() {
            Some(breach) => breach.to_string(),
            None => self.firmware.source_map.explain(&fault, fault.pc),
        });
        match stop? {
            Stop::Elapsed | Stop::ChannelOutput | Stop::Breakpoint(_) => Ok(()),
            Stop::ChannelEmpty => Err(OUT_OF_TURN.into()),
            Stop::Exit => Err(ENDED.into()),
        }
    }

    fn cycles(&self) -> u64 {
        self.machine.processor().cycles()
    }

    fn clock_hz(&self) -> u32 {
        self.machine.clock_hz()
    }

    fn channel(&mut self) -> &mut Channel {
        self.machine.processor_mut().channel().expect("checked at boot")
    }

    fn whereabouts(&self) -> String {
        let pc = self.machine.processor().pc();
        self.firmware.source_map.explain(format!("at ${pc:04X}"), pc)
    }

    fn take_profile(&mut self) -> Option<CycleProfile> {
        self.profiler.as_mut().map(|(profiler, _)| profiler.take())
    }
}

pub struct OnHost<'a> {
    run: Box<dyn Execution + Send + 'a>,
    executor: Executor,
    registers: ChannelDevice,
    monitor: Monitor,
}

impl<'a> OnHost<'a> {
    pub fn boot(
        hosted: &'a Hosted,
        place: ply8_target::Channel,
        seed: u64,
        printer: Printer,
    ) -> Result<Self, String> {
        let registers = ChannelDevice {
            data: place.at,
            channel: Channel::new(Place::Address(place.at)),
            has_sent: false,
        };
        Ok(Self {
            run: hosted.start(&[], seed)?,
            executor: hosted.executor,
            registers,
            monitor: Monitor::new(&hosted.probes, printer),
        })
    }
}

impl Core for OnHost<'_> {
    fn run_until(&mut self, cycle: u64) -> Result<(), String> {
        let steps = cycle.saturating_sub(self.cycles());
        let stop = self.run.run(&mut self.monitor.host(&mut self.registers), steps);
        match stop.map_err(|trap| self.monitor.explain(&trap).to_string())? {
            interpreter::Stop::Returned(_) => Err(ENDED.into()),
            interpreter::Stop::Waiting if !self.registers.has_sent => Err(OUT_OF_TURN.into()),
            _ => Ok(()),
        }
    }

    fn cycles(&self) -> u64 {
        self.run.steps()
    }

    fn clock_hz(&self) -> u32 {
        STEPS_PER_SECOND
    }

    fn channel(&mut self) -> &mut Channel {
        &mut self.registers.channel
    }

    fn whereabouts(&self) -> String {
        match self.executor {
            Executor::Interpreter => "in the interpreter".into(),
            Executor::Native => "in native code".into(),
        }
    }
}

struct ChannelDevice {
    data: u16,
    channel: Channel,
    /// A write pauses the run, and so is asked for a second time.
    has_sent: bool,
}

impl Host for ChannelDevice {
    fn read(&mut self, _: Space, address: u16) -> Reply<u8> {
        match address.wrapping_sub(self.data) {
            DATA => self.channel.to_program.pop_front().map_or(Reply::Wait, Reply::Done),
            SIGNAL => {
                self.channel.signals += 1;
                Reply::Done((self.channel.signals >= self.channel.stop_at).into())
            }
            _ => Reply::Unknown,
        }
    }

    fn write(&mut self, _: Space, address: u16, byte: u8) -> Reply<()> {
        if address != self.data {
            return Reply::Unknown;
        }
        self.has_sent = !self.has_sent;
        if !self.has_sent {
            return Reply::Done(());
        }
        self.channel.from_program.push(byte);
        Reply::Wait
    }
}
