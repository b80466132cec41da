//! The checks of `ply8 verify`. `docs/verification.md` says what each of them shows.
//!
//! Every check switches on a machine of its own, so the caller may run them in any order and on any thread.

mod engine;
mod features;
mod games;
mod saving;
mod seat;
mod suite;

use std::fmt;

use ply8_build::{Build, Options, Report, Target, Toolchain};

use ply8_drive::harness::{Abilities, Harness, Image};
pub use suite::{Listed, Suite};

/// One target's builds, ready to be checked.
pub struct Subject {
    pub name: String,
    /// `None` if only the engine is checked.
    pub shipped: Option<Build>,
    /// `None` for a target without a command channel.
    pub harness: Option<Image>,
    /// The same harness in the interpreter.
    reference: Option<Image>,
}

impl Subject {
    pub fn build(toolchain: &Toolchain, target: &Target, options: &Options) -> Result<Subject, Report> {
        let shipped = toolchain.build(target, options)?;
        let (mut harness, mut reference) = (None, None);
        if target.description.main_program().harness.is_some() {
            harness = Some(Image::emulated(&toolchain.harness(target, options, Some(&shipped))?)?);
            reference = Some(Image::interpreted(toolchain.lower_harness(&shipped, options)?, target)?);
        }
        Ok(Subject { name: target.name().to_owned(), shipped: Some(shipped), harness, reference })
    }

    /// For a suite that needs no more than the harness, which saves a build.
    pub fn harness_only(
        toolchain: &Toolchain,
        target: &Target,
        options: &Options,
    ) -> Result<Subject, Report> {
        let harness = Image::emulated(&toolchain.harness(target, options, None)?)?;
        Ok(Subject { name: target.name().to_owned(), shipped: None, harness: Some(harness), reference: None })
    }

    /// The engine in the interpreter alone.
    pub fn interpreted(toolchain: &Toolchain, options: &Options) -> Result<Subject, Report> {
        let harness = Image::interpreter_alone(toolchain, options)?;
        Ok(Subject {
            name: ply8_drive::Runner::INTERPRETER.to_owned(),
            shipped: None,
            harness: Some(harness),
            reference: None,
        })
    }

    fn start_engine(&self, seed: u64) -> Result<Harness<'_>, Miss> {
        let image =
            self.harness.as_ref().ok_or_else(|| Miss::Skipped("the target has no command channel".into()))?;
        Ok(image.start(seed)?)
    }

    /// `None` if there is no harness to ask.
    fn abilities(&self) -> Option<Abilities> {
        Some(self.reference.as_ref()?.start(0).ok()?.abilities)
    }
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
pub enum Miss {
    Failed(String),
    /// The engine or the machine does not claim to be able to do this.
    Skipped(String),
}

impl From<String> for Miss {
    fn from(cause: String) -> Self {
        Miss::Failed(cause)
    }
}

pub type Verdict = Result<(), Miss>;

/// Fails a check unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::checks::Miss::Failed(format!($($message)*)));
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
pub struct Finding {
    pub target: String,
    pub group: Group,
    pub name: String,
    pub verdict: Verdict,
}

impl Check<'_> {
    pub fn run(&self) -> Finding {
        Finding {
            target: self.target.to_owned(),
            group: self.group,
            name: self.name.clone(),
            verdict: (self.run)(),
        }
    }
}

/// Adds to a failure the position and what was being done in it.
fn in_position<T>(
    result: Result<T, impl Into<Miss>>,
    position: &ply8_chess::Position,
    doing: impl fmt::Display,
) -> Result<T, Miss> {
    result.map_err(|miss| match miss.into() {
        Miss::Failed(cause) => {
            Miss::Failed(format!("{cause}\nposition: {}\nduring:   {doing}", position.to_fen()))
        }
        skipped => skipped,
    })
}

/// As in "12... Nf6 (g8f6)".
fn describe(position: &ply8_chess::Position, played: ply8_chess::Move) -> String {
    let dots = if position.side_to_move() == ply8_chess::Color::White { "." } else { "..." };
    format!("{}{dots} {} ({played})", position.move_number(), position.san(played))
}
