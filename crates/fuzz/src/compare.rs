//! Runs a program in several ways, and compares what it does.

use std::any::Any;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ply8_build::{Opt, Options, Purpose, Toolchain};
use ply8_ir::interpreter::{Host, Interpreter, Reply};
use ply8_ir::{Goal, Program, Space};
use ply8_verify::Runner;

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
    /// Each read and write of a device in memory. Only the interpreter sees them.
    accesses: Vec<(u16, Option<u8>)>,
}

/// Runs `fn main(input: u8) -> u16` on each input. The program may print with `sys::put`, and
/// have a device at `param DEVICE: u16` that it writes before it reads.
pub fn compare(source: &str, inputs: &[u8], subjects: &[Subject]) -> Verdict {
    let toolchain = crate::toolchain(&[("main.ply", source)]);
    let mut options = Options::default();
    options.file = Some("main.ply".into());
    // The loop that waits for the console is the same in every program, and would be much of each.
    options.defines.extend(source.contains("use sys;").then(|| ("SERIAL_CAN_WRITE".into(), "0".into())));
    let plain = match toolchain
        .target(Runner::INTERPRETED)
        .and_then(|target| toolchain.lower(&target, &options, Purpose::Ship))
    {
        Ok(lowered) => lowered.compiled.program,
        Err(report) => return Verdict::Unfit(report.to_string()),
    };
    let expected: Vec<(Behaviour, u64)> =
        match inputs.iter().map(|&input| interpret(&plain, input, MOST_STEPS)).collect() {
            Ok(expected) => expected,
            Err(trap) => return Verdict::Unfit(trap),
        };
    for &subject in subjects {
        let mut options = options.clone();
        options.opt = Some(subject.opt);
        if subject.target == "6502" && source.contains("param DEVICE") {
            options.defines.push(("DEVICE".into(), "0x5E00".into()));
        }
        let run = || match subject.target {
            Runner::INTERPRETER => check_optimised(plain.clone(), subject.opt, &expected),
            cpu => check_compiled(&toolchain, cpu, &options, &expected),
        };
        let panicked = |cause: Box<dyn Any + Send>| {
            let message =
                cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref::<&str>().copied());
            Err(format!("panic: {}", message.unwrap_or_default()))
        };
        if let Err(difference) = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(panicked) {
            return Verdict::Differs(subject, difference);
        }
    }
    Verdict::Same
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
    ply8_opt::check_legal(&program).map_err(|error| format!("illegal: {error}"))?;
    for (expected, steps) in expected {
        let (found, _) = interpret(&program, expected.input, steps * SLOWDOWN / 10)
            .map_err(|trap| format!("trap: {trap}"))?;
        same(&found, expected)?;
    }
    Ok(())
}

fn check_compiled(
    toolchain: &Toolchain,
    cpu: &str,
    options: &Options,
    expected: &[(Behaviour, u64)],
) -> Result<(), String> {
    let runner = Runner::build(toolchain, cpu, options, Purpose::Ship)
        .map_err(|report| format!("refused: {report}"))?;
    for (expected, steps) in expected {
        let mut found = Behaviour { accesses: expected.accesses.clone(), ..Behaviour::default() };
        let call = runner.call(expected.input, (steps + 1000) * SLOWDOWN, &mut found.printed);
        found.result = call.map_err(|report| format!("fault: {report}"))?.result.into();
        same(&found, expected)?;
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
