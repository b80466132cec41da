//! The checks of `ply8 verify`. `docs/verification.md` says what each of them shows.
//!
//! Every check switches on a machine of its own, so the caller may run them in any order and on any thread.

mod arm;
mod engine;
mod extras;
mod features;
mod games;
mod program;
mod saving;
mod suite;
mod tester;
mod timing;

use std::fmt;

use ply8_build::{Build, Options, Report, Target, Toolchain};
use ply8_drive::Executor;
use ply8_drive::harness::{Capabilities, Harness, HarnessImage};

pub use suite::{Listed, Suite};

/// One target's builds, ready to be checked.
pub struct TargetBuilds {
    pub name: String,
    /// `None` if only the engine is checked.
    pub shipped: Option<Build>,
    /// `None` for a target without a command channel.
    pub harness: Option<HarnessImage>,
    /// The same harness in the interpreter.
    reference: Option<HarnessImage>,
}

impl TargetBuilds {
    pub fn build(toolchain: &Toolchain, target: &Target, options: &Options) -> Result<TargetBuilds, Report> {
        let shipped = toolchain.build(target, options)?;
        let (mut harness, mut reference) = (None, None);
        if has_engine(&shipped) && target.description.main_program().harness.is_some() {
            harness = Some(HarnessImage::emulated(&toolchain.harness(target, options, Some(&shipped))?)?);
            reference = Some(HarnessImage::hosted(
                toolchain.lower_harness(&shipped, options)?,
                Executor::Interpreter,
                target,
            )?);
        }
        Ok(TargetBuilds { name: target.name().to_owned(), shipped: Some(shipped), harness, reference })
    }

    /// For a suite that needs no more than the harness, which saves a build.
    pub fn harness_only(
        toolchain: &Toolchain,
        target: &Target,
        options: &Options,
    ) -> Result<TargetBuilds, Report> {
        let harness = HarnessImage::emulated(&toolchain.harness(target, options, None)?)?;
        Ok(TargetBuilds {
            name: target.name().to_owned(),
            shipped: None,
            harness: Some(harness),
            reference: None,
        })
    }

    /// The engine with no machine. Native code is compared with the interpreter, as a CPU's is.
    pub fn on_host(
        toolchain: &Toolchain,
        executor: Executor,
        options: &Options,
    ) -> Result<TargetBuilds, Report> {
        let image = |executor| HarnessImage::on_host(toolchain, executor, None, options);
        Ok(TargetBuilds {
            name: executor.name().to_owned(),
            shipped: None,
            harness: Some(image(executor)?),
            reference: (executor != Executor::Interpreter)
                .then(|| image(Executor::Interpreter))
                .transpose()?,
        })
    }

    fn start_engine(&self, seed: u64) -> Result<Harness<'_>, CheckError> {
        let image = self
            .harness
            .as_ref()
            .ok_or_else(|| CheckError::Skipped("the target has no command channel".into()))?;
        Ok(image.start(seed)?)
    }

    /// `None` if there is no harness to ask.
    fn capabilities(&self) -> Option<Capabilities> {
        Some(self.reference.as_ref()?.start(0).ok()?.capabilities)
    }
}

fn has_engine(build: &Build) -> bool {
    build.programs().iter().any(|program| program.engine().is_some())
}

/// The columns of the summary. `Images` to `Features` use the shipped image, and those after them the harness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Build,
    Images,
    Games,
    Play,
    Features,
    Rules,
    Perft,
    Mates,
    Search,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Why a check has not passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CheckError {
    Failed(String),
    /// The engine or the machine does not claim to be able to do this.
    Skipped(String),
}

impl From<String> for CheckError {
    fn from(cause: String) -> Self {
        CheckError::Failed(cause)
    }
}

pub type Verdict = Result<(), CheckError>;

/// Fails a check unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::checks::CheckError::Failed(format!($($message)*)));
        }
    };
}
use require;

pub struct Check<'a> {
    pub target: &'a str,
    pub group: Group,
    pub name: String,
    run: Box<dyn Fn() -> Verdict + Send + Sync + 'a>,
}

#[derive(Clone, Debug)]
pub struct CheckResult {
    pub target: String,
    pub group: Group,
    pub name: String,
    pub verdict: Verdict,
}

impl CheckResult {
    /// For a target whose builds failed. With `may_skip`, one that only lacks room is skipped.
    pub fn unbuilt(target: &str, report: &Report, may_skip: bool) -> CheckResult {
        let verdict = Err(match report.lack_of_room().filter(|_| may_skip) {
            Some(reason) => CheckError::Skipped(reason.to_owned()),
            None => CheckError::Failed(report.to_string()),
        });
        CheckResult {
            target: target.to_owned(),
            group: Group::Build,
            name: "the image and its harness".into(),
            verdict,
        }
    }
}

impl Check<'_> {
    pub fn run(&self) -> CheckResult {
        CheckResult {
            target: self.target.to_owned(),
            group: self.group,
            name: self.name.clone(),
            verdict: (self.run)(),
        }
    }
}

/// Adds to a failure the position and what was being done in it.
fn in_position<T>(
    result: Result<T, impl Into<CheckError>>,
    position: &ply8_chess::Position,
    doing: impl fmt::Display,
) -> Result<T, CheckError> {
    result.map_err(|error| match error.into() {
        CheckError::Failed(cause) => {
            CheckError::Failed(format!("{cause}\nposition: {}\nduring:   {doing}", position.to_fen()))
        }
        skipped => skipped,
    })
}

/// As in "12... Nf6 (g8f6)".
fn describe(position: &ply8_chess::Position, played: ply8_chess::Move) -> String {
    format!("{} {} ({played})", position.numbering(), position.san(played))
}
