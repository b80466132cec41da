mod html;
mod sheet;

use std::path::{Path, PathBuf};

use ply8_build::{ItemKind, Opt, Purpose, Toolchain};
use ply8_isa::Cpu;
use ply8_source::Sources;
use rayon::prelude::*;

use self::sheet::{Column, Sheet};
use crate::choices::{self, Subject};
use crate::failure::{Failure, Outcome};
use crate::{disk, terminal};

/// Compare one source on each CPU, function by function
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ply8 size --engine gambiet --html gambiet.html\n  ply8 size mine.ply --json > old.json\n  ply8 size mine.ply --baseline old.json"
)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// Compare these machines, and not the bare CPUs
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,

    /// Also write a page with charts
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,

    /// Show what has changed since `ply8 size --json` printed this file
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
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

    let mut columns: Vec<_> =
        targets.iter().zip(&programs).map(|(target, program)| Column::of(target, program)).collect();
    if let Some(baseline) = &baseline {
        for column in &mut columns {
            let old = baseline.iter().find(|old| old.target() == column.target());
            let old = old.ok_or_else(|| {
                Failure::input(format!("the baseline has no sizes for `{}`", column.target()))
            })?;
            column.baseline = Some(Box::new(old.clone()));
        }
    }
    let sheet = Sheet { columns };
    if let Some(path) = &args.html {
        let engines: Vec<_> = programs.iter().filter_map(|program| program.engine()).collect();
        let engine = engines.first().filter(|&first| engines.iter().all(|engine| engine == first));
        let subject = args.subject.file.as_deref().or(engine.copied()).unwrap_or("each machine's program");
        disk::write(path, html::page(subject, &sheet).as_bytes())?;
    }
    if args.json { terminal::print_json(&sheet.columns) } else { terminal::print(table(&sheet)) }
}

fn read_baseline(path: &Path) -> Outcome<Vec<Column>> {
    let mut sources = Sources::new();
    let file = disk::read_text(&mut sources, path)?;
    serde_json::from_str(ply8_source::without_padding(sources.text(file))).map_err(|error| {
        Failure::input(format!("`{}` is not what `ply8 size --json` prints: {error}", path.display()))
    })
}

/// With a baseline, only the rows that have changed, and the totals.
fn table(sheet: &Sheet) -> String {
    let heading = |title: &str| {
        [title].into_iter().chain(sheet.columns.iter().map(Column::target)).map(str::to_owned).collect()
    };
    let mut rows: Vec<Vec<String>> = Vec::new();
    for (title, kind) in
        [("function", ItemKind::Function), ("table", ItemKind::Table), ("variable", ItemKind::Variable)]
    {
        let mut shown = sheet.rows(kind);
        shown.retain(|row| !sheet.has_baseline() || row.has_changed());
        if !shown.is_empty() {
            rows.push(heading(title));
            rows.extend(shown.iter().map(sheet::Row::cells));
            rows.push(Vec::new());
        }
    }
    rows.push(heading("total"));
    rows.extend(sheet.totals().iter().map(sheet::Row::cells));
    terminal::table(&("<".to_owned() + &">".repeat(sheet.columns.len())), &rows)
}
