//! The options that several commands share.

use std::collections::BTreeSet;
use std::sync::Arc;

use clap::ValueEnum;
use ply8_build::{Opt, Options, Program, Report, Stage, Target, Toolchain};
use ply8_chess::Position;
use ply8_drive::Executor;
use ply8_source::Diagnostic;

use crate::failure::{Failure, Outcome};
use crate::terminal;

/// A middlegame with every kind of man, and castling still to come.
pub const MIDDLEGAME: &str = "r1bqk2r/pp2bppp/2n1pn2/2pp4/2PP4/2N1PN2/PP2BPPP/R1BQK2R w KQkq - 0 7";
/// Of a search that is debugged or measured.
pub const DEFAULT_DEPTH: u8 = 3;

/// How to compile.
#[derive(clap::Args, Clone, Default)]
pub struct Compilation {
    /// What to optimise for [default: the target's choice]
    #[arg(long, value_enum)]
    pub opt: Option<OptName>,

    /// Stop at a bad index, enum cast, `max_depth` or `assert`, with its line and the calls that led there
    #[arg(long)]
    pub checked: bool,

    /// Set a `param` constant
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = define)]
    pub defines: Vec<(String, String)>,

    /// Link this assembly file or object too
    #[arg(long = "asm", value_name = "FILE")]
    pub assembly: Vec<String>,

    /// Print the program at these stages of compilation
    #[arg(long, value_enum, value_name = "STAGE", value_delimiter = ',')]
    pub emit: Vec<StageName>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum OptName {
    None,
    Size,
    Speed,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum StageName {
    /// SSA form, as the front end makes it
    Ir,
    /// SSA form after the optimiser
    Opt,
    /// SSA form with only the operations that the CPUs have
    Legal,
    /// operations on bytes, before instructions and registers are chosen
    Mir,
    /// instructions with their sizes, cycles and source lines
    Asm,
}

impl Compilation {
    pub fn options(&self, file: Option<&str>) -> Options {
        let mut options = Options::default();
        options.file = file.map(str::to_owned);
        options.assembly = self.assembly.clone();
        options.checked = self.checked;
        options.defines = self.defines.clone();
        options.opt = self.opt.map(|opt| [Opt::None, Opt::Size, Opt::Speed][opt as usize]);
        let stages = [Stage::Ir, Stage::Optimised, Stage::Legal, Stage::MachineIr, Stage::Assembly];
        let wanted: Vec<_> = self.emit.iter().map(|&name| stages[name as usize]).collect();
        options.observer = Some(Arc::new(move |stage, text| {
            if wanted.contains(&stage) {
                // If standard output is broken, printing the command's result will say so.
                let _ = terminal::print(format!("{text}\n"));
            }
        }));
        options
    }
}

/// What to compile: the user's own file, or a bundled engine.
#[derive(clap::Args, Clone, Default)]
pub struct Subject {
    /// Your own engine (a .ply file without `main`, or the folder of an engine.ply) or program
    pub file: Option<String>,

    /// A bundled engine [default: the target's]. With FILE: the one whose parameters it takes
    #[arg(long, value_name = "NAME")]
    pub engine: Option<String>,

    #[command(flatten)]
    pub compilation: Compilation,
}

impl Subject {
    pub fn options(&self, toolchain: &Toolchain) -> Outcome<Options> {
        if let Some(engine) = &self.engine {
            toolchain.check_engine(engine).map_err(Failure::Usage)?;
        }
        let mut options = self.compilation.options(self.file.as_deref());
        options.engine = self.engine.clone();
        Ok(options)
    }

    /// An engine or program that is given without a target is for every machine that has room for it.
    pub fn may_leave_out(&self, named_targets: &[String]) -> bool {
        named_targets.is_empty() && (self.file.is_some() || self.engine.is_some())
    }
}

fn define(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => Ok((name.trim().to_owned(), value.to_owned())),
        _ => Err("write it as NAME=VALUE".to_owned()),
    }
}

pub fn require_moves(position: &Position) -> Outcome {
    if position.legal_moves().is_empty() {
        return Err(Failure::usage("there is no legal move in this position"));
    }
    Ok(())
}

/// A mistyped name is wrong usage; a faulty `target.toml` is faulty input.
pub fn target(toolchain: &Toolchain, name: &str) -> Outcome<Target> {
    if let Some(executor) = Executor::named(name) {
        let (title, debug) = (executor.title(), if executor == Executor::Native { "" } else { " `debug`," });
        return Err(Failure::usage(format!(
            "{title} has no image: it is a target of `run`, `test`,{debug} `verify`, `uci` and `match`"
        )));
    }
    let is_file = name.contains(['/', '\\', '.']) || std::path::Path::new(name).join("target.toml").exists();
    toolchain.target(name).map_err(if is_file { Failure::Input } else { Failure::Usage })
}

/// The targets of these names, or without any, every real machine.
pub fn targets(toolchain: &Toolchain, names: &[String]) -> Outcome<Vec<Target>> {
    if names.is_empty() {
        let all: Outcome<Vec<_>> =
            toolchain.target_names().iter().map(|name| target(toolchain, name)).collect();
        return Ok(all?.into_iter().filter(|target| !target.is_bare()).collect());
    }
    let (mut targets, mut seen) = (Vec::<Target>::new(), BTreeSet::new());
    for name in names.iter().filter(|&name| seen.insert(name)) {
        let target = target(toolchain, name)?;
        if targets.iter().any(|earlier| earlier.name() == target.name()) {
            let error = Diagnostic::error(format!("two of the targets are named `{}`", target.name()));
            return Err(Failure::Usage(error.help("change `name` in one target.toml").into()));
        }
        targets.push(target);
    }
    Ok(targets)
}

/// The values, or else every distinct error, since one fault in a source often fails all targets alike.
pub fn gather<T>(results: Vec<Result<T, Report>>) -> Outcome<Vec<T>> {
    terminal::tell_distinct(results.iter().filter_map(|result| result.as_ref().err()));
    results.into_iter().collect::<Result<_, _>>().map_err(|_| Failure::Told)
}

/// Prints each distinct warning of these programs.
pub fn warn<'a>(programs: impl IntoIterator<Item = &'a Program>) {
    terminal::tell_distinct(programs.into_iter().map(Program::warnings));
}
