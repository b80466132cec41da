use ply8_build::{Purpose, Toolchain};
use ply8_drive::Runner;
use ply8_source::Diagnostic;
use serde::Serialize;

use crate::choices::Compilation;
use crate::failure::{Failure, Outcome};
use crate::terminal;

/// Run `fn main(input: u8) -> u16` on a bare CPU or in the interpreter
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ply8 run sieve.ply --target 6502 --input 1 --opt speed\n  ply8 run sieve.ply --target f8 --emit opt,asm"
)]
pub struct Args {
    /// The program
    file: String,

    /// Where to run it
    #[arg(long, value_parser = Runner::NAMES)]
    target: String,

    /// The argument of `main`
    #[arg(long, value_name = "N", default_value = "0", value_parser = byte)]
    input: u8,

    /// Give up after so many cycles, or steps of the interpreter
    #[arg(long, value_name = "N", default_value_t = Runner::DEFAULT_LIMIT)]
    max_cycles: u64,

    #[command(flatten)]
    compilation: Compilation,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The interpreter has neither bytes nor cycles.
#[derive(Serialize)]
struct Entry {
    result: u16,
    bytes: Option<u32>,
    cycles: Option<u64>,
    printed: String,
}

pub fn byte(text: &str) -> Result<u8, String> {
    let number =
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u8::from_str_radix(digits, 16));
    number.map_err(|_| "it must be a number from 0 to 255".to_owned())
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    let mut options = args.compilation.options(Some(&args.file));
    options.prints = true;
    if !toolchain.is_program(&options)? {
        let error = Diagnostic::error(format!("`{}` has no function `main`", args.file));
        return Err(error
            .help("add `fn main(input: u8) -> u16 { ... }`; an engine is run by `play` or `uci`")
            .into());
    }
    let runner = Runner::build(toolchain, &args.target, &options, Purpose::Ship)?;
    terminal::tell(&runner.warnings());
    let mut printed = Vec::new();
    let call = runner.call_printing(args.input, args.max_cycles, &mut printed, terminal::debug_printer());
    let mut printed = String::from_utf8_lossy(&printed).into_owned();
    if !args.json && !printed.is_empty() {
        printed.extend((!printed.ends_with('\n')).then_some('\n'));
        terminal::print(&printed)?;
    }
    let call = call.map_err(Failure::Input)?;
    let entry = Entry { result: call.result, bytes: runner.bytes(), cycles: call.cycles, printed };
    if args.json {
        return terminal::print_json(&entry);
    }
    let costs =
        entry.bytes.zip(entry.cycles).map(|(bytes, cycles)| format!(", {bytes} bytes, {cycles} cycles"));
    terminal::print(format!("result {0} ({0:#06x}){1}\n", entry.result, costs.unwrap_or_default()))
}
