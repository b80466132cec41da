use std::path::PathBuf;

use ply8_build::{Options, Purpose, Target, Toolchain};
use ply8_drive::Runner;
use ply8_drive::raw::{Ending, RawRun};
use ply8_machine::Setup;
use ply8_source::Diagnostic;
use serde::Serialize;
use serde_json::json;

use crate::choices::{self, Compilation};
use crate::failure::{Failure, Outcome};
use crate::numbers::byte;
use crate::raw::{self, Handling, Software};
use crate::terminal;

/// Run a program on any machine, on a bare CPU or in the interpreter
///
/// It prints the console and then the screen. On a bare CPU or in the interpreter, `fn main(input: u8) -> u16` is
/// called, and its result and costs are printed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ply8 run sieve.ply --target 6502 --input 1 --opt speed
  ply8 run sieve.ply --target f8 --emit opt,asm
  ply8 run raster.asm --target c64 --seconds 2 --png raster.png --wav raster.wav
  ply8 run game.com --target cpm --keys 'north\\nquit\\n'")]
pub struct Args {
    /// Ply, assembly or an image [default: the target's own program]
    file: Option<String>,

    /// `interp`, `native`, a name from `ply8 targets`, or the path of a target.toml
    #[arg(long, value_name = "TARGET")]
    target: String,

    /// The argument of `main`
    #[arg(long, value_name = "N", default_value = "0", value_parser = byte)]
    input: u8,

    /// Give up after so many cycles, or steps of the interpreter [default: 2000000000 for a call of `main`]
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,

    #[command(flatten)]
    compilation: Compilation,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    handling: Handling,

    /// Write a picture of the screen here at the end
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,

    /// Write the sound here
    #[arg(long, value_name = "FILE")]
    wav: Option<PathBuf>,

    /// Chooses what RAM holds at power-on
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

/// The interpreter has neither bytes nor cycles.
#[derive(Serialize)]
struct Entry {
    result: u16,
    bytes: Option<u32>,
    cycles: Option<u64>,
    printed: String,
    /// As for a machine: the same text, and no rows.
    output: String,
    screen: [String; 0],
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    let mut options = args.compilation.options(args.file.as_deref());
    options.prints = true;
    let needs_machine = args.handling != Handling::default()
        || args.png.is_some()
        || args.wav.is_some()
        || args.seed.is_some()
        || args.file.is_none();
    if let Some(executor) = ply8_drive::Executor::named(&args.target) {
        if needs_machine {
            let title = executor.title();
            return Err(Failure::usage(format!("{title} is no machine: it only calls the `main` of a FILE")));
        }
        return call_main(&args, toolchain, &options);
    }
    let target = choices::target(toolchain, &args.target)?;
    if needs_machine || !raw::is_ply_on_bare_cpu(toolchain, &target, &options)? {
        return on_machine(args, toolchain, &target, &options);
    }
    call_main(&args, toolchain, &options)
}

fn on_machine(args: Args, toolchain: &Toolchain, target: &Target, options: &Options) -> Outcome {
    if args.input != 0 && !target.is_bare() {
        return Err(Failure::usage("`--input` is for a bare CPU; a machine takes `--keys`"));
    }
    let (seed, records_sound) = (args.seed.unwrap_or(0), args.wav.is_some());
    let choices = Setup { seed, records_sound, input: args.input, ..Setup::default() };
    let mut run = Software::open(toolchain, target, options)?.boot(target, &args.handling, choices)?;
    run.max_cycles = args.max_cycles;
    if !args.json {
        raw::run_aloud(&mut run, false)?;
        return raw::save(&mut run, target.title(), args.png, args.wav);
    }
    let ending = run.finish();
    run.transcript.take().into_iter().for_each(terminal::remark);
    let ending = ending.map_err(|cause| run.report(cause))?;
    raw::save(&mut run, target.title(), args.png, args.wav)?;
    print_json(&run, ending)
}

fn print_json(run: &RawRun, ending: Ending) -> Outcome {
    let (processor, output) = (run.machine().processor(), String::from_utf8_lossy(run.panel().printed()));
    let (ending, pc) = match ending {
        Ending::Exit => ("exit", processor.pc()),
        Ending::Halt { pc } => ("halt", pc),
        Ending::TimeUp => ("time", processor.pc()),
    };
    terminal::print_json(&json!({
        "output": output,
        "screen": run.screen(),
        "ending": ending,
        "pc": pc,
        "seconds": run.seconds(),
        "cycles": processor.cycles(),
    }))
}

fn call_main(args: &Args, toolchain: &Toolchain, options: &Options) -> Outcome {
    if !toolchain.is_program(options)? {
        let file = args.file.as_deref().unwrap_or_default();
        let error = Diagnostic::error(format!("`{file}` has no function `main`"));
        return Err(error
            .help("add `fn main(input: u8) -> u16 { ... }`; an engine is run by `play` or `uci`")
            .into());
    }
    let runner = Runner::build(toolchain, &args.target, options, Purpose::Ship)?;
    terminal::tell(&runner.warnings());
    let mut printed = Vec::new();
    let limit = args.max_cycles.unwrap_or(Runner::DEFAULT_LIMIT);
    let call = runner.call_printing(args.input, limit, &mut printed, terminal::debug_printer());
    let mut printed = String::from_utf8_lossy(&printed).into_owned();
    if !args.json && !printed.is_empty() {
        printed.extend((!printed.ends_with('\n')).then_some('\n'));
        terminal::print(&printed)?;
    }
    let call = call.map_err(Failure::Input)?;
    let entry = Entry {
        result: call.result,
        bytes: runner.bytes(),
        cycles: call.cycles,
        output: printed.clone(),
        printed,
        screen: [],
    };
    if args.json {
        return terminal::print_json(&entry);
    }
    let costs =
        entry.bytes.zip(entry.cycles).map(|(bytes, cycles)| format!(", {bytes} bytes, {cycles} cycles"));
    terminal::print(format!("result {0} ({0:#06x}){1}\n", entry.result, costs.unwrap_or_default()))
}
