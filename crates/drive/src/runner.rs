//! Calls a program's `main` once, on a bare CPU or on the host.

use ply8_build::{Options, Program, Purpose, Report, Toolchain};
use ply8_ir::Space;
use ply8_ir::interpreter::{Host, Reply};
use ply8_machine::{Bare, CallError, ImageFile, Setup, Stop};
use ply8_source::Diagnostic;

use crate::profile::{CycleProfile, Profiler};
use crate::{Executor, Hosted, Monitor, Printer, ProbeMap, SourceMap};

pub enum Runner {
    Hosted(Box<Hosted>),
    Compiled(Box<Program>),
}

pub struct RunResult {
    /// 0 if `main` returns nothing.
    pub result: u16,
    /// From the first instruction of `main` through its return. The interpreter has none.
    pub cycles: Option<u64>,
}

impl Runner {
    pub const INTERPRETER: &str = Executor::Interpreter.name();
    pub const NATIVE: &str = Executor::Native.name();
    /// The target whose parameters and console the interpreter takes when it runs on its own.
    pub const INTERPRETED: &str = "z80";
    pub const NAMES: [&str; 6] = [Self::INTERPRETER, "z80", "6502", "f8", "8086", Self::NATIVE];
    pub const DEFAULT_LIMIT: u64 = 2_000_000_000;

    /// `target` is one of [`Runner::NAMES`].
    pub fn build(
        toolchain: &Toolchain,
        target: &str,
        options: &Options,
        purpose: Purpose,
    ) -> Result<Self, Report> {
        if let Some(executor) = Executor::named(target) {
            // It checks in any case, and this way a failed `assert` shows its values.
            let mut options = options.clone();
            options.checked = true;
            let lowered = toolchain.lower(&toolchain.target(Self::INTERPRETED)?, &options, purpose)?;
            return Ok(Self::Hosted(Box::new(Hosted::new(lowered, executor)?)));
        }
        Ok(Self::Compiled(Box::new(toolchain.program(&toolchain.target(target)?, options, purpose)?)))
    }

    pub fn warnings(&self) -> Report {
        match self {
            Self::Hosted(it) => Report::new(&it.lowered.sources, it.lowered.compiled.warnings.clone()),
            Self::Compiled(program) => program.warnings(),
        }
    }

    /// Code and tables, without start-up.
    pub fn bytes(&self) -> Option<u32> {
        match self {
            Self::Hosted(_) => None,
            Self::Compiled(program) => Some(program.compiled_bytes()),
        }
    }

    /// Runs for at most `limit` cycles or steps. What the console shows goes to `printed`, even if the run fails.
    pub fn call(&self, input: u8, limit: u64, printed: &mut Vec<u8>) -> Result<RunResult, Report> {
        self.call_printing(input, limit, printed, std::sync::Arc::new(|_| {}))
    }

    /// The same, and `printer` gets the lines of `debug_print`.
    pub fn call_printing(
        &self,
        input: u8,
        limit: u64,
        printed: &mut Vec<u8>,
        printer: Printer,
    ) -> Result<RunResult, Report> {
        match self {
            Self::Hosted(hosted) => {
                run_on_host(hosted, input, limit, printed, &Monitor::new(&hosted.probes, printer))
            }
            Self::Compiled(program) => {
                let monitor = Monitor::new(&ProbeMap::of(program), printer);
                let explain = |fault| {
                    monitor.breach().map_or_else(|| Diagnostic::error(fault).into(), |it| it.report())
                };
                emulate(program, input, limit, printed, &monitor).map_err(explain)
            }
        }
    }

    /// Counts the same cycles as [`Runner::call`] does for a program on a bare CPU.
    pub fn profile(program: &Program, input: u8, limit: u64) -> Result<CycleProfile, String> {
        let monitor = Monitor::silent(&ProbeMap::of(program));
        let (mut board, mut profiler) = (switch_on_bare(program, &monitor)?, Profiler::new(program));
        let mut run = || {
            let return_address = board.enter_main(input, limit)?;
            let machine = board.machine();
            while machine.processor().pc() != return_address && profiler.step(machine)? != Stop::Exit {
                if machine.processor().cycles() >= limit {
                    return Err(CallError::OutOfCycles { limit, pc: machine.processor().pc() });
                }
            }
            Ok(())
        };
        run().map_err(|error| explain(error, program))?;
        Ok(profiler.take())
    }
}

pub fn switch_on_bare(program: &Program, monitor: &Monitor) -> Result<Bare, String> {
    let wiring = ply8_machine::Wiring::new(
        program.internals().description,
        program.internals().linked.segments.first().map_or(0, |segment| segment.address),
    );
    let start = usize::from(wiring.origin);
    let mut bytes = Vec::new();
    for segment in &program.internals().linked.segments {
        bytes.resize(usize::from(segment.address).saturating_sub(start), 0xff);
        bytes.extend(&segment.bytes);
    }
    let files = vec![ImageFile { name: "main.bin".into(), bytes }];
    let setup = Setup {
        files,
        wiring: Some(wiring),
        seed: 1,
        tap: monitor.tap(),
        stack: program.stack(),
        ..Setup::default()
    };
    Bare::boot(&setup).map_err(|error| error.to_string())
}

fn explain(error: CallError, program: &Program) -> String {
    match &error {
        CallError::Fault(fault) => SourceMap::of(program).explain(&error, fault.pc),
        CallError::OutOfCycles { pc, .. } => SourceMap::of(program).explain(&error, *pc),
    }
}

fn emulate(
    program: &Program,
    input: u8,
    limit: u64,
    printed: &mut Vec<u8>,
    monitor: &Monitor,
) -> Result<RunResult, String> {
    let mut board = switch_on_bare(program, monitor)?;
    let call = board.call_main(input, limit);
    printed.extend(board.machine().panel().printed());
    let call = call.map_err(|error| explain(error, program))?;
    let result = if program.internals().notes.main_has_result { call.result } else { 0 };
    Ok(RunResult { result, cycles: Some(call.cycles) })
}

fn run_on_host(
    hosted: &Hosted,
    input: u8,
    limit: u64,
    printed: &mut Vec<u8>,
    monitor: &Monitor,
) -> Result<RunResult, Report> {
    let mut run = hosted.start(&[input.into()], 0).map_err(Diagnostic::error)?;
    let results = run.finish(&mut monitor.host(&mut Console(printed)), limit);
    let results = results.map_err(|trap| monitor.explain(&trap).report())?;
    Ok(RunResult { result: results.first().map_or(0, |&result| result as u16), cycles: None })
}

/// The serial port of the bare Z80, with nobody at the keyboard.
pub struct Console<'a>(pub &'a mut Vec<u8>);

impl Console<'_> {
    const DATA: u16 = 0x10;
    const STATUS: u16 = 0x11;
    const CAN_WRITE: u8 = 2;
}

impl Host for Console<'_> {
    fn read(&mut self, space: Space, address: u16) -> Reply<u8> {
        match (space, address) {
            (Space::Port, Self::STATUS) => Reply::Done(Self::CAN_WRITE),
            _ => Reply::Unknown,
        }
    }

    fn write(&mut self, space: Space, address: u16, byte: u8) -> Reply<()> {
        if (space, address) != (Space::Port, Self::DATA) {
            return Reply::Unknown;
        }
        self.0.push(byte);
        Reply::Done(())
    }
}
