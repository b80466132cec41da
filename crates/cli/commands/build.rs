use std::path::{Path, PathBuf};

use ply8_build::{Build, Output, Program, Report, Target, Toolchain};
use ply8_drive::kit::Kit;
use ply8_source::Diagnostic;
use rayon::prelude::*;
use serde::Serialize;

use crate::choices::{self, Subject};
use crate::failure::{Failure, Outcome};
use crate::{disk, terminal};

const STAND_INS_NOTE: &str =
    "That needs the machine's system files too: your own, or ours from `ply8 build --stand-ins`.";

/// Build ROMs, cartridges, disks and tapes
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ply8 build\n  ply8 build mine.ply --target c64 --opt speed -D BOOK=openings.pgn"
)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// A name from `ply8 targets`, or the path of a target.toml [default: every real machine that has room]
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,

    /// The folder to write to
    #[arg(short, long, value_name = "DIR", default_value = "out")]
    output: PathBuf,

    /// Also write stand-ins for the system ROMs that MAME asks for
    #[arg(long)]
    stand_ins: bool,

    /// Also write each target's kit, from which the web page plays it
    #[arg(long, hide = true)]
    kits: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn new(subject: Subject, target: String, output: PathBuf) -> Self {
        Self { subject, targets: vec![target], output, stand_ins: false, kits: false, json: false }
    }
}

#[derive(Serialize)]
struct Entry<'a> {
    target: &'a str,
    engine: Option<&'a str>,
    #[serde(flatten)]
    sizes: Sizes,
    files: Vec<String>,
    programs: Vec<ProgramEntry<'a>>,
}

#[derive(Serialize)]
struct ProgramEntry<'a> {
    name: &'a str,
    cpu: &'a str,
    engine: Option<&'a str>,
    opt: String,
    speed_bytes: u32,
    #[serde(flatten)]
    sizes: Sizes,
}

#[derive(Serialize)]
struct Sizes {
    rom_used: u32,
    rom_size: u32,
    ram_used: u32,
    ram_size: u32,
}

impl Sizes {
    fn of(program: &Program) -> Self {
        Self {
            rom_used: program.rom_used(),
            rom_size: program.rom_size(),
            ram_used: program.ram_used(),
            ram_size: program.ram_size(),
        }
    }
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    let targets = choices::targets(toolchain, &args.targets)?;
    let mut options = args.subject.options(toolchain)?;
    options.stand_ins = args.stand_ins;
    let jobs = targets.par_iter().zip(toolchain.options_for_each(&targets, &options));
    let mut results: Vec<_> = jobs.map(|(target, options)| toolchain.build(target, &options)).collect();
    if args.subject.may_leave_out(&args.targets) && results.iter().any(Result::is_ok) {
        results = without_too_small(&targets, results);
    }
    let builds = choices::gather(results)?;
    choices::warn(builds.iter().flat_map(Build::programs));

    let outputs: Vec<Vec<Output>> =
        builds.iter().map(|build| [build.images(), &build.companions()].concat()).collect();
    disk::write_all(
        outputs.iter().flatten().map(|output| (args.output.join(&output.path), &output.bytes[..])),
    )?;

    if args.kits {
        for build in &builds {
            let mut kit = Kit::of(build).map_err(Failure::input)?;
            kit.firmware.source_map.forget_lines();
            disk::write(&args.output.join(format!("{}.kit", build.target().name())), &kit.to_bytes())?;
        }
    }

    if args.json {
        let entries = builds.iter().zip(&outputs).map(|(build, outputs)| entry(build, outputs, &args.output));
        terminal::print_json(&entries.collect::<Vec<_>>())
    } else {
        terminal::print(builds.iter().map(|build| summary(build, &args)).collect::<Vec<_>>().join("\n"))
    }
}

fn without_too_small(targets: &[Target], results: Vec<Result<Build, Report>>) -> Vec<Result<Build, Report>> {
    let fits = |(target, result): (&Target, Result<Build, Report>)| {
        let Some(reason) = result.as_ref().err().and_then(Report::lack_of_room) else { return Some(result) };
        let warning = Diagnostic::warning(format!("`{}` is left out, as {reason}", target.name()));
        terminal::tell(
            &warning.help(format!("`--target {}` tells what takes the room", target.name())).into(),
        );
        None
    };
    targets.iter().zip(results).filter_map(fits).collect()
}

fn entry<'a>(build: &'a Build, outputs: &[Output], folder: &Path) -> Entry<'a> {
    let programs = build.programs().iter().map(|program| ProgramEntry {
        name: program.name(),
        cpu: program.cpu(),
        engine: program.engine(),
        opt: program.opt().to_string(),
        speed_bytes: program.speed_bytes(),
        sizes: Sizes::of(program),
    });
    Entry {
        target: build.target().name(),
        engine: build.programs()[0].engine(),
        sizes: Sizes::of(&build.programs()[0]),
        files: outputs.iter().map(|output| folder.join(&output.path).display().to_string()).collect(),
        programs: programs.collect(),
    }
}

fn summary(build: &Build, args: &Args) -> String {
    let (target, folder) = (build.target(), &args.output);
    let engine = build.programs()[0].engine().map(|engine| format!(", with the engine {engine}"));
    let mut lines = vec![format!("{}: {}{}", target.name(), target.title(), engine.unwrap_or_default())];
    let mut add = |label: &str, text: String| lines.push(format!("  {label:9} {text}"));
    for program in build.programs() {
        let Sizes { rom_used, rom_size, ram_used, ram_size } = Sizes::of(program);
        let mut text = format!("{}: ROM {rom_used} of {rom_size} bytes", program.cpu());
        if program.internals().code.is_some() {
            text += &format!(", RAM {ram_used} of {ram_size}, --opt {}", program.opt());
        }
        if program.speed_bytes() > 0 {
            text += &format!(" (about {} bytes spent on it)", program.speed_bytes());
        }
        add(program.name(), text);
    }
    for image in build.images().iter().filter(|image| !image.is_for_mame()) {
        add("image", folder.join(&image.path).display().to_string());
    }
    let [dir, mame] = [target.name(), "mame"].map(|name| terminal::for_shell(&folder.join(name)));
    let is_built = |name: &str| build.programs().iter().any(|program| program.name() == name);
    let left_out =
        target.description.images.iter().filter(|image| !image.stand_in && !is_built(&image.program));
    let start = target.description.start.without(left_out).in_folders(&dir, &mame);
    let lacks_files = !args.stand_ins
        && !start.mame.is_empty()
        && target.description.images.iter().any(|image| image.stand_in);
    let mame = start.mame.iter().map(String::as_str).chain(lacks_files.then_some(STAND_INS_NOTE));
    let real = start.machine.iter().map(|line| ("for real", line.as_str()));
    for (label, line) in mame.map(|line| ("in MAME", line)).chain(real) {
        add(label, line.to_owned());
    }
    lines.join("\n") + "\n"
}
