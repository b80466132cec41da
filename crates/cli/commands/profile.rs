use std::path::PathBuf;

use ply8_build::{ENGINE_SOURCES, Options, Purpose, Target, Toolchain};
use ply8_chess::Position;
use ply8_drive::Runner;
use ply8_drive::harness::HarnessImage;
use ply8_drive::profile::{CycleProfile, Profiler};
use ply8_drive::raw::profile::{CallProfiler, InstructionCost};
use ply8_machine::Setup;
use serde_json::json;

use crate::choices::{self, DEFAULT_DEPTH, MIDDLEGAME, Subject};
use crate::disk;
use crate::failure::{Failure, Outcome};
use crate::numbers::byte;
use crate::raw::{self, Handling, Software};
use crate::terminal::{self, row};

/// Show where the cycles of a search or a program go, by function and by source line
///
/// An engine searches one position. A program in Ply or assembly, or an image, runs as under `ply8 run`.
/// A function that was inlined counts to its caller, but keeps its own source lines.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ply8 profile --engine mychess --target c64 --depth 3
  ply8 profile sieve.ply --target z80 --input 1 --folded sieve.folded
  ply8 profile game.prg --target c64 --seconds 5")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// A name from `ply8 targets`, or the path of a target.toml
    #[arg(long, value_name = "TARGET")]
    target: String,

    /// The position that an engine searches [default: a middlegame]
    #[arg(long, value_parser = Position::from_fen, conflicts_with = "input")]
    fen: Option<Position>,

    /// How deep an engine searches [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..), conflicts_with = "input")]
    depth: Option<u8>,

    /// The argument of a program's `main` [default: 0]
    #[arg(long, value_name = "N", value_parser = byte)]
    input: Option<u8>,

    /// Give up after so many cycles
    #[arg(long, value_name = "N", default_value_t = Runner::DEFAULT_LIMIT)]
    max_cycles: u64,

    /// How many functions and lines to show
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,

    /// Write the chains of calls here, in the folded form that flame graph tools read
    #[arg(long, value_name = "FILE")]
    folded: Option<PathBuf>,

    /// Print JSON, with every function and line
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    handling: Handling,
}

struct Measured {
    summary: String,
    profile: CycleProfile,
    /// Only for a program that has no source lines.
    instructions: Vec<InstructionCost>,
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    let target = choices::target(toolchain, &args.target)?;
    let options = args.subject.options(toolchain)?;
    let is_program = raw::is_image(&target, options.file.as_deref())
        || toolchain.is_program(&options)?
        || options.file.is_none() && !target.description.main_program().has_engine;
    let Measured { summary, profile, instructions } = match is_program {
        true => of_program(&args, toolchain, &target, &options)?,
        false => of_engine(&args, toolchain, &target, &options)?,
    };
    if let Some(path) = &args.folded {
        let line = |(chain, cycles): &(Vec<String>, u64)| format!("{} {cycles}\n", chain.join(";"));
        disk::write(path, profile.stacks.iter().map(line).collect::<String>().as_bytes())?;
    }
    if !args.json {
        return terminal::print(format!("{summary}\n\n{}", tables(&profile, &instructions, args.top)));
    }
    let functions =
        profile.functions.iter().map(|f| json!({ "name": f.name, "cycles": f.own, "with_calls": f.total }));
    let lines = profile.lines.iter().map(|l| json!({ "file": l.file, "line": l.line, "cycles": l.cycles }));
    let (functions, lines): (Vec<_>, Vec<_>) = (functions.collect(), lines.collect());
    let instruction =
        |it: &InstructionCost| json!({ "address": it.address, "text": it.text, "cycles": it.cycles });
    let instructions: Vec<_> = instructions.iter().map(instruction).collect();
    terminal::print_json(
        &json!({ "cycles": profile.cycles, "functions": functions, "lines": lines, "instructions": instructions }),
    )
}

fn of_program(args: &Args, toolchain: &Toolchain, target: &Target, options: &Options) -> Outcome<Measured> {
    if args.fen.is_some() || args.depth.is_some() {
        return Err(Failure::usage("`--fen` and `--depth` are for an engine, and this file is a program"));
    }
    if args.input.is_some() && !target.is_bare() {
        return Err(Failure::usage("`--input` is for a bare CPU; a machine takes `--keys`"));
    }
    if args.handling != Handling::default() || !raw::is_ply_on_bare_cpu(toolchain, target, options)? {
        return on_machine(args, target, &Software::open(toolchain, target, options)?);
    }
    let program = toolchain.program(target, options, Purpose::Ship)?;
    choices::warn([&program]);
    let profile =
        Runner::profile(&program, args.input.unwrap_or(0), args.max_cycles).map_err(Failure::input)?;
    Ok(Measured { summary: format!("{} cycles", profile.cycles), profile, instructions: Vec::new() })
}

fn on_machine(args: &Args, target: &Target, software: &Software) -> Outcome<Measured> {
    let choices = Setup { input: args.input.unwrap_or(0), ..Setup::default() };
    let mut run = software.boot(target, &args.handling, choices)?;
    run.max_cycles = Some(args.max_cycles);
    let program = match software {
        Software::Built(build) => build.media().first().map(|medium| medium.program),
        Software::Image(_) => None,
    };
    let (ending, profile, instructions) =
        if let Some(program) = program.filter(|it| it.internals().code.is_some()) {
            let mut profiler = Profiler::new(program);
            (run.finish_in_steps(|machine| profiler.step(machine)), profiler.take(), Vec::new())
        } else {
            let mut profiler = CallProfiler::new(target.description.main_program().cpu, program);
            let ending = run.finish_in_steps(|machine| profiler.step(machine));
            (ending, profiler.routines(), profiler.instructions(run.machine().processor()))
        };
    let ending = ending.map_err(|cause| run.report(cause))?;
    let summary =
        format!("{} cycles; {ending} after {:.2} s of emulated time", profile.cycles, run.seconds());
    Ok(Measured { summary, profile, instructions })
}

fn of_engine(args: &Args, toolchain: &Toolchain, target: &Target, options: &Options) -> Outcome<Measured> {
    if args.input.is_some() || args.handling != Handling::default() {
        return Err(Failure::usage(
            "`--input` and the options for a machine are for a program with `main`; an engine takes `--fen` and `--depth`",
        ));
    }
    let position =
        args.fen.clone().map_or_else(|| Position::from_fen(MIDDLEGAME), Ok).map_err(Failure::usage)?;
    choices::require_moves(&position)?;
    let build = toolchain.harness(target, options, None)?;
    choices::warn(build.programs());
    let depth = args.depth.unwrap_or(DEFAULT_DEPTH);
    let (thought, spent, profile) =
        HarnessImage::profile(&build, &position, depth, args.max_cycles).map_err(Failure::input)?;
    let summary = format!(
        "{} at depth {}: {} nodes, {} cycles ({} a node), {:.1} s of emulated time",
        position.san(thought.best()),
        thought.depth,
        spent.nodes,
        profile.cycles,
        profile.cycles / spent.nodes.max(1),
        spent.seconds,
    );
    Ok(Measured { summary, profile, instructions: Vec::new() })
}

fn tables(profile: &CycleProfile, instructions: &[InstructionCost], top: usize) -> String {
    let share = |cycles: u64| format!("{:.1}%", 100.0 * cycles as f64 / profile.cycles.max(1) as f64);
    let mut functions = vec![row!["cycles", "share", "with calls", "function"]];
    for function in profile.functions.iter().take(top) {
        functions.push(row![function.own, share(function.own), share(function.total), function.name]);
    }
    let mut lines =
        vec![row!["cycles", "share", if instructions.is_empty() { "line" } else { "address" }, ""]];
    for InstructionCost { address, place, text, cycles } in instructions.iter().take(top) {
        lines.push(row![cycles, share(*cycles), format!("${address:04X} {place}").trim_end(), text]);
    }
    for line in profile.lines.iter().take(top) {
        let place = format!("{}:{}", line.file.trim_start_matches(&format!("{ENGINE_SOURCES}/")), line.line);
        lines.push(row![line.cycles, share(line.cycles), place, format!("{:.80}", line.text)]);
    }
    format!("{}\n{}", terminal::table(">>><", &functions), terminal::table(">><<", &lines))
}
