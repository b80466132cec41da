mod text;

use std::path::{Path, PathBuf};

use ply8_build::{Opt, Purpose, Toolchain};
use ply8_chess::Position;
use ply8_isa::Cpu;
use ply8_size::{Column, Sheet, Workload, html};
use ply8_source::Sources;
use rayon::prelude::*;

use crate::choices::{self, DEFAULT_DEPTH, MIDDLEGAME, Subject};
use crate::failure::{Failure, Outcome};
use crate::numbers::byte;
use crate::{disk, terminal};

/// Compare one source on each CPU, function by function
///
/// A function is charged the bytes that it caused, wherever it was inlined.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ply8 size --engine gambiet --html gambiet.html\n  ply8 size --engine micro --cycles --depth 2\n  ply8 size mine.ply --json > old.json\n  ply8 size mine.ply --baseline old.json"
)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// Compare these machines, and not the bare CPUs
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,

    /// Also write a page with charts, and each function's source beside its instructions
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,

    /// Show what has changed since `ply8 size --json` printed this file
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,

    /// Show every row, and do not fold the tiny ones
    #[arg(long)]
    all: bool,

    /// Also count the cycles of one search, or of a program's `main`
    #[arg(long)]
    cycles: bool,

    /// The position of that search [default: a middlegame]
    #[arg(long, requires = "cycles", value_parser = Position::from_fen, default_value = MIDDLEGAME, hide_default_value = true)]
    fen: Position,

    /// Its depth
    #[arg(long, requires = "cycles", value_name = "N", default_value_t = DEFAULT_DEPTH, value_parser = clap::value_parser!(u8).range(1..))]
    depth: u8,

    /// The argument of that `main`
    #[arg(long, requires = "cycles", value_name = "N", default_value = "0", value_parser = byte)]
    input: u8,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    choices::require_moves(&args.fen)?;
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let mut options = args.subject.options(toolchain)?;
    let mut names = args.targets.clone();
    if names.is_empty() {
        names = Cpu::with_back_end().map(|cpu| cpu.to_string()).collect();
        // A baseline may be older than a back end.
        let is_in_baseline = |name: &String| baseline.iter().flatten().any(|old| old.target() == name);
        if names.iter().any(is_in_baseline) {
            names.retain(is_in_baseline);
        }
        options.opt = options.opt.or(Some(Opt::Size));
    }
    let targets = choices::targets(toolchain, &names)?;
    let programs = choices::gather(
        targets.par_iter().map(|target| toolchain.program(target, &options, Purpose::Ship)).collect(),
    )?;
    choices::warn(&programs);

    let workload = Workload { position: args.fen.clone(), depth: args.depth, input: args.input };
    let column = |(target, program)| {
        let mut column = Column::of(target, program, options.checked);
        if args.cycles {
            if !Workload::suits(target, program) {
                return Err(Failure::usage(
                    "`--cycles` is for an engine, or for a Ply program on the bare CPUs",
                ));
            }
            workload.measure(toolchain, target, &options, program, &mut column)?;
        }
        Ok(column)
    };
    let mut columns: Vec<_> = targets.par_iter().zip(&programs).map(column).collect::<Outcome<_>>()?;
    baseline.iter().try_for_each(|baseline| compare(&mut columns, baseline))?;
    let sheet = Sheet { columns };
    if let Some(path) = &args.html {
        let engines: Vec<_> = programs.iter().filter_map(|program| program.engine()).collect();
        let engine = engines.first().filter(|&first| engines.iter().all(|engine| engine == first));
        let subject = args.subject.file.as_deref().or(engine.copied()).unwrap_or("each machine's program");
        disk::write(path, html::page(subject, &sheet, &programs).as_bytes())?;
    }
    if args.json {
        terminal::print_json(&sheet.columns)
    } else {
        terminal::print(text::table(&sheet, args.all))
    }
}

fn read_baseline(path: &Path) -> Outcome<Vec<Column>> {
    let mut sources = Sources::new();
    let file = disk::read_text(&mut sources, path)?;
    serde_json::from_str(ply8_source::without_padding(sources.text(file))).map_err(|error| {
        Failure::input(format!("`{}` is not what `ply8 size --json` prints: {error}", path.display()))
    })
}

/// Gives each column its baseline, and warns of those that were made otherwise.
fn compare(columns: &mut [Column], baseline: &[Column]) -> Outcome {
    for column in &mut *columns {
        let old = baseline.iter().find(|old| old.target() == column.target());
        let old = old
            .ok_or_else(|| Failure::input(format!("the baseline has no sizes for `{}`", column.target())))?;
        column.baseline = Some(Box::new(old.clone()));
    }
    for alike in columns.chunk_by(|one, next| one.mismatch() == next.mismatch()) {
        let targets = alike.iter().map(Column::target).collect::<Vec<_>>().join(", ");
        alike[0]
            .mismatch()
            .inspect(|mismatch| terminal::remark(format!("warning: for {targets} the baseline {mismatch}")));
    }
    Ok(())
}
