//! One run of the subject, an instruction at a time.

use ply8_codegen::Residence;
use ply8_drive::boot::Firmware;
use ply8_drive::{Console, Monitor, Runner, Transcript, switch_on_bare};
use ply8_ir::interpreter::{self, Host, Interpreter};
use ply8_ir::{ObjectId, Storage};
use ply8_machine::{Bare, Channel, Fault, Machine, Place, Processor, Setup, Stop};

use crate::search::Search;
use crate::subject::{Built, Job, Subject};
use crate::value::{Cell, Missing};

/// The noise in memory is that of `ply8 run`.
const SEED: u64 = 1;

enum Core {
    /// With what it has written to the console.
    Interpreter(Box<Interpreter>, Vec<u8>),
    Bare(Bare),
    Machine(Box<dyn Machine>),
}

/// Why a run can go no further, in a sentence.
pub enum End {
    Finished(String),
    /// Its state can still be looked at.
    Failed(String),
}

pub struct Process<'a> {
    pub subject: &'a Subject,
    pub monitor: Monitor,
    core: Core,
    search: Option<Search>,
    transcript: Transcript,
    /// How much of the console has been passed on.
    shown: usize,
}

impl<'a> Process<'a> {
    pub fn start(subject: &'a Subject) -> Result<Self, String> {
        let transcript = Transcript::default();
        let monitor = Monitor::new(&subject.probe_map, transcript.printer());
        let channel =
            subject.target.description.main_program().harness.as_ref().map(|harness| harness.channel);
        let (input, search) = match &subject.job {
            &Job::Main { input } => (input, None),
            Job::Search { position, depth } => {
                (0, channel.map(|it| Search::new(position.as_ref(), *depth, it.at)))
            }
        };
        let is_call = |program: &&ply8_build::Program| {
            subject.target.is_bare() && search.is_none() && program.internals().code.is_some()
        };
        let core = match &subject.built {
            Built::Interpreted(lowered) => {
                let program = &lowered.compiled.program;
                let mut interpreter = Interpreter::new(program, &interpreter::Options::default());
                interpreter
                    .start(program.function_named("main").ok_or("there is no `main`")?, &[input.into()]);
                Core::Interpreter(Box::new(interpreter), Vec::new())
            }
            Built::Compiled(..) if let Some(program) = subject.program().filter(is_call) => {
                let mut board = switch_on_bare(program, &monitor)?;
                board.enter_main(input, Runner::DEFAULT_LIMIT).map_err(|error| error.to_string())?;
                Core::Bare(board)
            }
            Built::Compiled(build, _) => {
                let firmware = Firmware::first_of(build)?;
                let channel =
                    channel.filter(|_| search.is_some()).map(|it| Channel::new(Place::new(it.space, it.at)));
                let setup = Setup { channel, tap: monitor.tap(), ..firmware.setup(SEED) };
                Core::Machine(firmware.switch_on(&subject.target, &setup)?)
            }
        };
        Ok(Process { subject, monitor, core, search, transcript, shown: 0 })
    }

    pub fn step(&mut self) -> Result<(), End> {
        let returned =
            |result: u32| End::Finished(format!("The program has ended with the result {result}."));
        let stop = match &mut self.core {
            Core::Interpreter(interpreter, console) => {
                let console = &mut Console(console);
                let devices: &mut dyn Host = self.search.as_mut().map_or(console, |search| search);
                match interpreter.run(&mut self.monitor.host(devices), 1) {
                    Ok(interpreter::Stop::Returned(results)) => {
                        return Err(returned(*results.first().unwrap_or(&0)));
                    }
                    Ok(_) => Ok(Stop::Elapsed),
                    Err(trap) => return Err(failed(self.monitor.explain(&trap).message())),
                }
            }
            Core::Bare(board) => match (board.machine().step(), board.result()) {
                (Ok(_), Some(result)) => return Err(returned(result.into())),
                (stop, _) => stop,
            },
            Core::Machine(machine) => step_with_channel(&mut **machine, self.search.as_mut()),
        };
        match stop {
            Err(_) if let Some(breach) = self.monitor.breach() => Err(failed(breach.message())),
            Err(fault) => Err(failed(fault)),
            Ok(Stop::Exit) => Err(End::Finished("The program has ended.".to_owned())),
            Ok(_) => self.search.as_mut().and_then(Search::answer).map(End::Finished).map_or(Ok(()), Err),
        }
    }

    /// `None` in the interpreter.
    pub fn machine(&self) -> Option<&dyn Machine> {
        match &self.core {
            Core::Interpreter(..) => None,
            Core::Bare(board) => Some(board.as_machine()),
            Core::Machine(machine) => Some(&**machine),
        }
    }

    pub fn processor(&self) -> Option<&dyn Processor> {
        self.machine().map(|machine| machine.processor())
    }

    pub fn type_text(&mut self, text: &str) -> Result<(), String> {
        let machine = match &mut self.core {
            Core::Interpreter(..) => return Err("the interpreter has no keyboard".to_owned()),
            Core::Bare(board) => board.machine(),
            Core::Machine(machine) => &mut **machine,
        };
        machine.panel_mut().type_text(text).map_err(|error| error.to_string())
    }

    /// Or steps of the interpreter.
    pub fn cycles(&self) -> u64 {
        match &self.core {
            Core::Interpreter(interpreter, _) => interpreter.steps(),
            _ => self.processor().map_or(0, |processor| processor.cycles()),
        }
    }

    /// What the console and `debug_print` have said since the last time, in whole lines.
    pub fn take_output(&mut self) -> String {
        let console = match &self.core {
            Core::Interpreter(_, console) => console,
            _ => self.machine().map_or(&[][..], |machine| machine.panel().printed()),
        };
        let text = String::from_utf8_lossy(console.get(self.shown..).unwrap_or_default()).into_owned();
        self.shown = console.len();
        text.lines().map(str::to_owned).chain(self.transcript.take()).map(|line| line + "\n").collect()
    }

    /// Some bytes of a variable, low first.
    pub fn read(&self, residence: Residence, offset: u32, bytes: u8) -> Option<u32> {
        let processor = self.processor()?;
        let byte = |at: u32| match residence {
            Residence::Memory(address) => Some(processor.peek(address.wrapping_add(at as u16))),
            Residence::Scratchpad(cell) => {
                processor.register_file().scratchpad().get(usize::from(cell) + at as usize).copied()
            }
            Residence::Register(places) => {
                let register =
                    processor.register_file().registers().into_iter().find(|it| it.places == places)?;
                register.value.to_le_bytes().get(at as usize).copied()
            }
            Residence::Port(_) => None,
        };
        (offset..offset + u32::from(bytes))
            .rev()
            .try_fold(0, |high, at| Some(high << 8 | u32::from(byte(at)?)))
    }

    /// One byte of an element, from its home on a machine.
    pub fn stored_byte(&self, id: ObjectId, index: u32, byte: u8) -> Option<u32> {
        let (home, at) = self.subject.code.home(id, byte)?;
        self.read(home.residence, index * u32::from(home.bytes) + u32::from(at), 1)
    }

    /// What an element's home holds, whether or not that is up to date.
    pub fn stored(&self, id: ObjectId, index: u32) -> Cell {
        let object = &self.subject.symbols().program.objects[id];
        match (&self.core, object.storage) {
            _ if index >= object.len => Err(Missing::OutOfBounds),
            (_, Storage::Rom) => Ok(object.initial_at(index)),
            (_, Storage::Device(_)) => Err(Missing::Device),
            (Core::Interpreter(interpreter, _), _) => Ok(interpreter.memory.object(id)[index as usize]),
            // Only code that cannot run used it.
            (_, Storage::Shared) if self.subject.code.home(id, 0).is_none() => Ok(object.initial_at(index)),
            _ => from_bytes(object.element, |byte| self.stored_byte(id, index, byte)),
        }
    }
}

pub fn from_bytes(width: ply8_ir::Ty, byte: impl Fn(u8) -> Option<u32>) -> Cell {
    (0..width.bytes() as u8)
        .rev()
        .try_fold(0, |high, at| Some(high << 8 | byte(at)?))
        .ok_or(Missing::OptimisedOut)
}

fn failed(cause: impl std::fmt::Display) -> End {
    End::Failed(format!("The program has stopped: {cause}."))
}

fn step_with_channel(machine: &mut dyn Machine, search: Option<&mut Search>) -> Result<Stop, Fault> {
    if let (Some(search), Some(channel)) = (search, machine.processor_mut().channel()) {
        channel.to_program.append(&mut search.outgoing);
        let stop = machine.step()?;
        if stop == Stop::ChannelOutput {
            search.incoming.extend(machine.processor_mut().channel().and_then(|it| it.from_program.pop()));
        }
        return Ok(stop);
    }
    machine.step()
}
