//! The counts that tell a speed build where to spend its ROM.

use ply8_ir::RunCounts;
use ply8_source::{Diagnostic, Sources, Span};

use crate::recipe::Recipe;
use crate::{Report, pipeline};

/// How often each part of an engine's source ran, from [`Toolchain::train`](crate::Toolchain::train).
///
/// Counts are kept by file name and place, so they carry over to a build with any front end or CPU. The default
/// has none, and leaves the compiler to guess from loops and calls.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrainingProfile {
    /// By the numbers that the counts have for them.
    files: Vec<String>,
    counts: RunCounts,
}

impl TrainingProfile {
    /// The counts for a program made of `sources`, if there are any.
    fn for_sources(&self, sources: &Sources) -> Option<RunCounts> {
        let same_file = |name: &String| sources.files().find(|&file| sources.name(file) == name);
        let files: Vec<_> = self.files.iter().map(same_file).collect();
        let moved = |span: Span| Some(Span { file: (*files.get(span.file.0 as usize)?)?, ..span });
        files.iter().any(Option::is_some).then(|| self.counts.moved(moved))
    }
}

/// A program without an engine has nothing to train.
pub(crate) fn train(recipe: &Recipe) -> Result<TrainingProfile, Report> {
    let Some(recipe) = recipe.for_training() else { return Ok(TrainingProfile::default()) };
    let lowered = pipeline::lower(&recipe)?;
    let (program, sources) = (&lowered.compiled.program, &lowered.sources);
    let main =
        program.function_named("main").ok_or_else(|| Diagnostic::error("the harness has no `main`"))?;
    let counts = ply8_protocol::training::run(program, main)
        .map_err(|trap| Report::new(sources, Diagnostic::error(trap.to_string()).at(trap.span)))?;
    Ok(TrainingProfile { files: sources.files().map(|file| sources.name(file).to_owned()).collect(), counts })
}

/// The caller's profile, or else that of a new run, for the program made of `sources`.
pub(crate) fn profile(
    recipe: &Recipe,
    sources: &Sources,
    warnings: &mut Vec<Diagnostic>,
) -> Option<RunCounts> {
    if let Some(given) = &recipe.options.profile {
        return given.for_sources(sources);
    }
    let warning = |report: Report| {
        Diagnostic::warning("the training run failed, so this speed build only guesses which code is hot")
            .note(report.headline())
            .help("`ply8 verify --target interp` runs the engine in the same way")
    };
    train(recipe).map_err(|report| warnings.push(warning(report))).ok()?.for_sources(sources)
}
