use std::path::Path;

use ply8_build::{Options, Report, Target, Toolchain};
use ply8_source::Diagnostic;

use crate::choices::{self, Subject};
use crate::failure::Outcome;
use crate::project::{self, Overlay, Project};
use crate::terminal;

/// Report errors and warnings, without building anything
#[derive(clap::Args)]
#[command(after_help = "FILE may also be any module of a program or an engine.\n\n\
    Examples:\n  ply8 check mine/search.ply\n  ply8 check demo.ply --target c64")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// A name from `ply8 targets`, or the path of a target.toml [default: one that suits FILE, or else all]
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,
}

pub fn run(args: Args, toolchain: &Toolchain, library: Option<&Path>) -> Outcome {
    let options = args.subject.options(toolchain)?;
    let module = options.file.as_deref().filter(|file| {
        let is_ply = Path::new(file).extension().is_some_and(|extension| extension == "ply");
        is_ply && (args.targets.is_empty() || !toolchain.is_root(file))
    });
    let results = match module {
        Some(file) if args.targets.is_empty() => vec![check_module(file, None, &options, library)],
        Some(file) => {
            let targets = choices::targets(toolchain, &args.targets)?;
            targets.iter().map(|target| check_module(file, Some(target), &options, library)).collect()
        }
        None => {
            let targets = choices::targets(toolchain, &args.targets)?;
            let jobs = targets.iter().zip(toolchain.options_for_each(&targets, &options));
            let results = jobs.map(|(target, options)| toolchain.check(target, &options));
            // Assembly is for one CPU, and a folder's engine is alike on all. So one target that takes it is enough.
            if args.targets.is_empty() && options.file.is_some() {
                first_success(results)
            } else {
                results.collect()
            }
        }
    };
    terminal::tell_distinct(choices::gather(results)?.into_iter().flatten());
    Ok(())
}

/// Or else the shortest failure.
fn first_success<T>(results: impl Iterator<Item = Result<T, Report>>) -> Vec<Result<T, Report>> {
    let mut failures = Vec::new();
    for result in results {
        match result {
            Ok(success) => return vec![Ok(success)],
            Err(report) => failures.push(report),
        }
    }
    failures.into_iter().min_by_key(|report| report.to_string().len()).map(Err).into_iter().collect()
}

/// Checks the program that has the file.
fn check_module(
    file: &str,
    target: Option<&Target>,
    options: &Options,
    library: Option<&Path>,
) -> Result<Vec<Report>, Report> {
    let path = project::absolute(Path::new(file));
    let project = Project::of(&path, library);
    let (toolchain, name) = (project.toolchain(&Overlay::default()), project.name_of(&path));
    let options = &mut options.clone();
    options.file = None;
    let (_, analysis) = toolchain.context_of(&name, target, options)?;
    // Files are shown as a build would show them, from the working folder.
    let (mut sources, here) = (ply8_source::Sources::new(), std::env::current_dir().unwrap_or_default());
    for id in analysis.sources.files() {
        let name = analysis.sources.name(id);
        let path = project.path_of(name).ok();
        let near = path.as_deref().and_then(|path| path.strip_prefix(&here).ok()?.to_str());
        sources.add_text(near.unwrap_or(name), analysis.sources.text(id));
    }
    let has_errors = analysis.diagnostics.iter().any(Diagnostic::is_error);
    let report = Report::new(&sources, analysis.diagnostics);
    if has_errors { Err(report) } else { Ok(vec![report]) }
}
