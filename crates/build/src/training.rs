//! The counts that tell a speed build where to spend its ROM.

use ply8_externs::Externs;
use ply8_ir::interpreter::TrapKind;
use ply8_ir::{Function, Program, RunCounts};
use ply8_link::Object;
use ply8_source::{Diagnostic, FileId, Sources, Span};

use crate::recipe::Recipe;
use crate::{Lowered, Report, pipeline};

/// A program that is no engine is tried on this argument, for at most so many steps.
const TRIAL_ARGUMENT: u32 = 5;
const TRIAL_STEPS: u64 = 2_000_000;
/// The most cycles that the assembly of extern functions gets, in a trial and in the training of an engine.
const TRIAL_CYCLES: u64 = 50_000_000;
const TRAINING_CYCLES: u64 = 1_000_000_000;
/// The share of its branches that the trial must reach.
const LEAST_COVERAGE: f64 = 0.8;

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
    /// From the counts of a run of a program made of `sources`.
    #[doc(hidden)]
    pub fn new(counts: RunCounts, sources: &Sources) -> Self {
        TrainingProfile { files: sources.files().map(|file| sources.name(file).to_owned()).collect(), counts }
    }

    /// Writes the counts into a program made of `sources`.
    fn annotate(&self, program: &mut Program, sources: &Sources) {
        let own_number = |file| self.files.iter().position(|name| name == sources.name(file));
        let numbers: Vec<_> = sources.files().map(own_number).collect();
        let original =
            |span: Span| Some(Span { file: FileId((*numbers.get(span.file.0 as usize)?)? as _), ..span });
        self.counts.annotate(program, original);
    }
}

/// A program without an engine has nothing to train.
pub(crate) fn train(recipe: &Recipe) -> Result<TrainingProfile, Report> {
    let Some(recipe) = recipe.for_training() else { return Ok(TrainingProfile::default()) };
    let Lowered { compiled, sources } = pipeline::lower(&recipe)?;
    let mut program = compiled.program;
    let main =
        program.function_named("main").ok_or_else(|| Diagnostic::error("the harness has no `main`"))?;
    let files = if program.functions.iter().any(Function::is_extern) { &recipe.assembly[..] } else { &[] };
    let mut texts = Sources::new();
    let (assembly, _) =
        pipeline::assemble(&recipe, files, &mut texts).map_err(|errors| Report::new(&texts, errors))?;
    let mut externs = Externs::new(&mut program, &assembly, recipe.program, TRAINING_CYCLES);
    let counts = ply8_protocol::training::run(&program, main, &mut externs).map_err(|trap| {
        let message = match (&trap.kind, externs.failure()) {
            (TrapKind::NoExtern { function }, Some(cause)) => {
                format!("the call of `{function}` fails: {cause}")
            }
            _ => trap.to_string(),
        };
        Report::new(&sources, Diagnostic::error(message).at(trap.span))
    })?;
    Ok(TrainingProfile::new(counts, &sources))
}

/// Writes the caller's profile into the program, which is made of `sources`, or else that of a new run.
pub(crate) fn annotate(
    recipe: &Recipe,
    assembly: &[Object],
    program: &mut Program,
    sources: &Sources,
) -> Option<Diagnostic> {
    if let Some(given) = &recipe.options.profile {
        given.annotate(program, sources);
    } else if recipe.engine.is_none() {
        trial_run(recipe, assembly, program).into_iter().for_each(|counts| counts.annotate(program, Some));
    } else {
        match train(recipe) {
            Ok(profile) => profile.annotate(program, sources),
            Err(report) => {
                let warning = "the training run failed, so this speed build only guesses which code is hot";
                let help =
                    "`ply8 verify --target interp` runs the engine in the same way, but not its assembly";
                return Some(Diagnostic::warning(warning).note(report.headline()).help(help));
            }
        }
    }
    None
}

/// A program that only computes can be run as it is. What it does with another argument may be quite
/// different, so the counts are used only if the run reached most of its branches.
fn trial_run(recipe: &Recipe, assembly: &[Object], program: &Program) -> Option<RunCounts> {
    let main = program.function_named("main")?;
    let mut program = program.clone();
    let mut externs = Externs::new(&mut program, assembly, recipe.program, TRIAL_CYCLES);
    let counts = RunCounts::of_run(&program, |interpreter| {
        interpreter.start(main, &[TRIAL_ARGUMENT]);
        interpreter.run(&mut externs, TRIAL_STEPS).map(drop)
    });
    counts.ok().filter(|counts| counts.coverage() >= LEAST_COVERAGE)
}
