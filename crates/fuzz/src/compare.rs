//! Runs a program in several ways, and compares what it does.

use std::any::Any;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ply8_build::{Opt, Options, Purpose, Toolchain, TrainingProfile};
use ply8_drive::Runner;
use ply8_ir::interpreter::{Execution, Host, Interpreter, Reply};
use ply8_ir::{Goal, Program, RunCounts, Space};
use ply8_native::Executable;

use crate::glue::{Glued, glue};

pub const INPUTS: [u8; 3] = [0, 77, 200];
/// For the unoptimised program. The others get more, in proportion to what it took.
const MOST_STEPS: u64 = 10_000_000;
const SLOWDOWN: u64 = 5_000;

/// A way to run a program that must agree with the interpreter on unoptimised code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subject {
    /// One of [`Runner::NAMES`]. The interpreter runs the code that a CPU would be given.
    pub target: &'static str,
    pub opt: Opt,
}

impl Subject {
    pub fn all() -> impl Iterator<Item = Subject> {
        Runner::NAMES
            .into_iter()
            .flat_map(|target| [Opt::None, Opt::Size, Opt::Speed].map(|opt| Subject { target, opt }))
            // Native code is always made from the unoptimised program.
            .filter(|subject| subject.target != Runner::NATIVE || subject.opt == Opt::None)
    }

    /// The files that are built for it.
    pub fn glue(self, source: &str) -> Glued {
        glue(source, self.target.parse().ok())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Same,
    /// The program does not compile, or breaks a promise, or runs too long.
    Unfit(String),
    Differs(Subject, String),
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Behaviour {
    input: u8,
    result: u32,
    printed: Vec<u8>,
    /// Each read and write of a device in memory. Only the interpreter and native code see them.
    accesses: Vec<(u16, Option<u8>)>,
}

/// Runs `fn main(input: u8) -> u16` on each input. The program may print with `sys::put`, have a
/// device at `param DEVICE: u16` that it writes before it reads, and use the [glue](crate::Glued).
pub fn compare(source: &str, inputs: &[u8], subjects: &[Subject]) -> Verdict {
    let reference = match Reference::new(source, inputs) {
        Ok(reference) => reference,
        Err(reason) => return Verdict::Unfit(reason),
    };
    let differs = |&subject: &Subject| Some(Verdict::Differs(subject, reference.check(subject).err()?));
    subjects.iter().find_map(differs).unwrap_or(Verdict::Same)
}

/// What a program does in the interpreter, unoptimised.
pub struct Reference<'a> {
    source: &'a str,
    plain: Program,
    /// Half of the programs are built for speed with the profile of their first input, and the rest with none.
    profile: TrainingProfile,
    /// For each input, with the steps that it took.
    expected: Vec<(Behaviour, u64)>,
}

impl<'a> Reference<'a> {
    /// Fails if the program is [unfit](Verdict::Unfit).
    pub fn new(source: &'a str, inputs: &[u8]) -> Result<Self, String> {
        let (toolchain, options) = prepare(&glue(source, None));
        let lowered = toolchain
            .target(Runner::INTERPRETED)
            .and_then(|target| toolchain.lower(&target, &options, Purpose::Ship));
        let lowered = lowered.map_err(|report| report.to_string())?;
        let mut plain = lowered.compiled.program;
        let expected = inputs.iter().map(|&input| interpret(&plain, input, MOST_STEPS));
        let expected = expected.collect::<Result<_, _>>()?;
        let mut counts = RunCounts::default();
        if let (Some(main), [input, ..], 0) = (plain.function_named("main"), inputs, source.len() % 2) {
            let run = |interpreter: &mut Interpreter| {
                interpreter.call(main, &[(*input).into()], &mut Devices::default(), 2 * MOST_STEPS).map(drop)
            };
            counts = RunCounts::of_run(&plain, run).map_err(|trap| trap.to_string())?;
            counts.annotate(&mut plain, Some);
        }
        Ok(Reference { source, expected, plain, profile: TrainingProfile::new(counts, &lowered.sources) })
    }

    /// An error starts with its kind and a colon.
    pub fn check(&self, subject: Subject) -> Result<(), String> {
        let run = || match subject.target {
            Runner::INTERPRETER => check_optimised(self.plain.clone(), subject.opt, &self.expected),
            Runner::NATIVE => check_native(&self.plain, &self.expected),
            _ => check_compiled(self.source, subject, &self.profile, &self.expected),
        };
        let panicked = |cause: Box<dyn Any + Send>| {
            let message =
                cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref::<&str>().copied());
            Err(format!("panic: {}", message.unwrap_or_default()))
        };
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(panicked)
    }
}

pub(crate) fn prepare(glued: &Glued) -> (Toolchain, Options) {
    let files: Vec<(&str, &str)> = glued.files.iter().map(|(name, text)| (*name, text.as_str())).collect();
    let mut options = Options::default();
    options.file = Some(files[0].0.into());
    options.assembly = files[1..].iter().map(|&(name, _)| name.into()).collect();
    // The loop that waits for the console is the same in every program, and would be much of each.
    options.defines.extend(files[0].1.contains("use sys;").then(|| ("SERIAL_CAN_WRITE".into(), "0".into())));
    (crate::toolchain(&files), options)
}

fn check_optimised(mut program: Program, opt: Opt, expected: &[(Behaviour, u64)]) -> Result<(), String> {
    let goal = match opt {
        Opt::None => Goal::None,
        Opt::Size => Goal::Size,
        Opt::Speed => Goal::Speed,
    };
    let options = ply8_opt::Options { check: true, ..ply8_opt::Options::new(goal) };
    program.check().map_err(|error| format!("front end: {error}"))?;
    ply8_opt::optimise(&mut program, &options);
    ply8_opt::legalise(&mut program, &options);
    ply8_opt::check_legal(&program, options.legality).map_err(|error| format!("illegal: {error}"))?;
    for (expected, steps) in expected {
        let (found, _) = interpret(&program, expected.input, steps * SLOWDOWN / 10)
            .map_err(|trap| format!("trap: {trap}"))?;
        same(&found, expected)?;
    }
    Ok(())
}

fn check_native(program: &Program, expected: &[(Behaviour, u64)]) -> Result<(), String> {
    let main = program.function_named("main").ok_or("there is no `main`")?;
    let executable = Executable::compile(program, main).map_err(|error| format!("refused: {error}"))?;
    for &(ref expected, steps) in expected {
        let (input, mut devices) = (expected.input, Devices::default());
        let mut run = executable.start(&[input.into()], 0).map_err(|error| format!("refused: {error}"))?;
        let results = run.finish(&mut devices, MOST_STEPS).map_err(|trap| format!("trap: {trap}"))?;
        same(&Behaviour { input, result: results.first().copied().unwrap_or(0), ..devices.seen }, expected)?;
        if run.steps() != steps {
            return Err(format!("wrong: for input {input}, it takes {} steps, not {steps}", run.steps()));
        }
    }
    Ok(())
}

fn check_compiled(
    source: &str,
    subject: Subject,
    profile: &TrainingProfile,
    expected: &[(Behaviour, u64)],
) -> Result<(), String> {
    let glued = subject.glue(source);
    let (toolchain, mut options) = prepare(&glued);
    (options.opt, options.profile) = (Some(subject.opt), Some(profile.clone()));
    if subject.target == "6502" && source.contains("param DEVICE") {
        options.defines.push(("DEVICE".into(), "0x5E00".into()));
    }
    let runner = Runner::build(&toolchain, subject.target, &options, Purpose::Ship)
        .map_err(|report| format!("refused: {report}"))?;
    for (expected, steps) in expected {
        let (input, limit) = (expected.input, (steps + 1000) * SLOWDOWN);
        let outcome = match (&runner, glued.run) {
            (Runner::Compiled(program), Some(run)) => run(program, input, limit),
            _ => {
                let mut printed = Vec::new();
                let call = runner.call(input, limit, &mut printed);
                call.map(|call| (call.result, printed)).map_err(|report| report.to_string())
            }
        };
        let (result, printed) = outcome.map_err(|fault| format!("fault: {fault}"))?;
        same(&Behaviour { result: result.into(), printed, ..expected.clone() }, expected)?;
    }
    Ok(())
}

fn same(found: &Behaviour, expected: &Behaviour) -> Result<(), String> {
    let input = expected.input;
    let pairs =
        found.printed.iter().map(Some).chain([None]).zip(expected.printed.iter().map(Some).chain([None]));
    if let Some((place, (found, expected))) =
        pairs.enumerate().find(|(_, (found, expected))| found != expected)
    {
        Err(format!("wrong: for input {input}, byte {place} of the output is {found:?}, not {expected:?}"))
    } else if found.result != expected.result {
        Err(format!("wrong: for input {input}, the result is {}, not {}", found.result, expected.result))
    } else if found.accesses != expected.accesses {
        Err(format!("wrong: for input {input}, the device is used otherwise"))
    } else {
        Ok(())
    }
}

/// What the program does, and in how many steps.
fn interpret(program: &Program, input: u8, steps: u64) -> Result<(Behaviour, u64), String> {
    let main = program.function_named("main").ok_or("there is no `main`")?;
    let (mut interpreter, mut devices) = (Interpreter::new(program, &Default::default()), Devices::default());
    let results =
        interpreter.call(main, &[input.into()], &mut devices, steps).map_err(|trap| trap.to_string())?;
    Ok((
        Behaviour { input, result: results.first().copied().unwrap_or(0), ..devices.seen },
        interpreter.steps(),
    ))
}

/// A serial port that is always ready, and latches at any address.
#[derive(Default)]
struct Devices {
    seen: Behaviour,
    latches: BTreeMap<u16, u8>,
}

impl Host for Devices {
    fn read(&mut self, space: Space, address: u16) -> Reply<u8> {
        if space == Space::Port {
            return Reply::Done(u8::MAX);
        }
        self.seen.accesses.push((address, None));
        self.latches.get(&address).map_or(Reply::Unknown, |&byte| Reply::Done(byte))
    }

    fn write(&mut self, space: Space, address: u16, byte: u8) -> Reply<()> {
        if space == Space::Port {
            self.seen.printed.push(byte);
        } else {
            self.seen.accesses.push((address, Some(byte)));
            self.latches.insert(address, byte);
        }
        Reply::Done(())
    }
}
