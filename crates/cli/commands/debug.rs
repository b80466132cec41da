//! `ply8 debug`: the terminal or the pipe of the debugger.

use std::io::{self, BufReader, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ply8_build::Toolchain;
use ply8_chess::Position;
use ply8_debug::{Console, Debugger, Job, Reply};
use ply8_drive::Runner;

use crate::choices::{self, DEFAULT_DEPTH, Subject};
use crate::failure::{Failure, Outcome};
use crate::numbers::byte;
use crate::{lines, terminal};

/// Debug a program or an engine's search, on any machine or in the interpreter
///
/// Commands are spelled as in gdb, and come from the terminal or a pipe; `help` lists them. Without `--opt`, or with
/// `--opt none`, every variable can be shown. With `--opt size` or `speed` the code is that which would be shipped.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ply8 debug queens.ply --target 6502 --input 6
  printf 'break search\\nrun\\nprint node[ply]\\nbacktrace\\n' | ply8 debug --engine mychess --target c64")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// `interp`, a name from `ply8 targets`, or the path of a target.toml
    #[arg(long, value_name = "TARGET")]
    target: String,

    /// The argument of a program's `main` [default: 0]
    #[arg(long, value_name = "N", value_parser = byte)]
    input: Option<u8>,

    /// The position that an engine searches [default: the start of a game]
    #[arg(long, value_parser = Position::from_fen, conflicts_with = "input")]
    fen: Option<Position>,

    /// How deep an engine searches [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..), conflicts_with = "input")]
    depth: Option<u8>,

    /// Keep every variable at hand in optimised code too
    #[arg(long)]
    trace: bool,

    /// Stop after so many cycles of one command, or steps of the interpreter
    #[arg(long, value_name = "N", default_value_t = 500_000_000)]
    max_cycles: u64,
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    let options = args.subject.options(toolchain)?;
    let is_interpreted = args.target == Runner::INTERPRETER;
    let target = choices::target(toolchain, if is_interpreted { Runner::INTERPRETED } else { &args.target })?;
    let job = job(&args, toolchain.is_program(&options)?, target.is_bare())?;
    let subject = match is_interpreted {
        true => ply8_debug::Subject::interpreted(toolchain, &target, &options, job)?,
        false => ply8_debug::Subject::compiled(toolchain, &target, &options, job, args.trace)?,
    };
    terminal::tell(&subject.warnings());
    subject.concession.inspect(|concession| terminal::remark(format!("note: {concession}")));
    converse(Debugger::new(&subject, args.max_cycles))
}

fn job(args: &Args, is_program: bool, is_bare: bool) -> Outcome<Job> {
    let problem = match is_program {
        true if args.fen.is_some() || args.depth.is_some() => {
            "`--fen` and `--depth` are for an engine, and this file is a program"
        }
        true if args.input.is_some() && !is_bare => "`--input` is for a bare CPU or the interpreter",
        true => return Ok(Job::Main { input: args.input.unwrap_or(0) }),
        false if args.input.is_some() => {
            "`--input` is for a program with `main`; an engine takes `--fen` and `--depth`"
        }
        false => {
            args.fen.iter().try_for_each(choices::require_moves)?;
            return Ok(Job::Search {
                position: args.fen.clone(),
                depth: args.depth.unwrap_or(DEFAULT_DEPTH),
            });
        }
    };
    Err(Failure::usage(problem))
}

/// From a pipe, a faulty command does not end the session, but fails it in the end.
fn converse(mut debugger: Debugger) -> Outcome {
    let is_interactive = io::stdin().is_terminal();
    let mut console = Terminal { interrupted: Arc::default(), written: Ok(()) };
    if is_interactive {
        signal_hook::flag::register(signal_hook::consts::SIGINT, console.interrupted.clone())
            .map_err(Failure::input)?;
        console.write("`help` lists the commands, and Ctrl-C stops a run.\n(ply8) ");
    }
    let (mut has_failed, mut repeated) = (false, String::new());
    // Lines that end in a lone carriage return come all at once.
    let parted = |text: String| {
        text.trim_end_matches(['\r', '\n', '\0']).split('\r').map(str::to_owned).collect::<Vec<_>>()
    };
    for (line, number) in lines::in_background(BufReader::new(io::stdin())).iter().flat_map(parted).zip(1..) {
        let line = if is_interactive && line.trim().is_empty() { repeated } else { line };
        console.interrupted.store(false, Ordering::Relaxed);
        // A file may have been saved with a byte order mark, or as UTF-16.
        let reply = debugger.obey(&line.replace(['\0', '\u{feff}', '\u{fffd}'], ""), &mut console);
        repeated = if reply == Ok(Reply::Repeatable) { line } else { String::new() };
        match reply {
            Ok(Reply::Quit) => break,
            Ok(_) => {}
            Err(problem) if is_interactive => terminal::remark(format!("error: {problem}")),
            Err(problem) => {
                terminal::remark(format!("error: line {number}: {problem}"));
                has_failed = true;
            }
        }
        console.write(if is_interactive { "(ply8) " } else { "" });
    }
    console.written.and(if has_failed { Err(Failure::Told) } else { Ok(()) })
}

struct Terminal {
    interrupted: Arc<AtomicBool>,
    written: Outcome,
}

impl Console for Terminal {
    fn write(&mut self, text: &str) {
        if self.written.is_ok() && !text.is_empty() {
            self.written = terminal::print(text);
        }
    }

    fn is_interrupted(&mut self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}
