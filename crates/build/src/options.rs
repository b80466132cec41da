//! What a caller can choose about a build.

use std::fmt::Display;
use std::sync::Arc;

use ply8_lang::Debugging;
use ply8_target::Opt;

use crate::TrainingProfile;

/// Start from `Options::default()`, which builds what the target's description says.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The user's own source. A `.ply` file with a `main` takes the place of the front end, and one
    /// without is the engine. Any other file is a program in assembly.
    pub file: Option<String>,
    /// An engine of the library. If `file` is an engine, it takes the target's settings for this one.
    pub engine: Option<String>,
    /// More assembly files to link with the program.
    pub assembly: Vec<String>,
    /// In place of the target's choice.
    pub opt: Option<Opt>,
    /// Names of `param` constants, and their values as they would be written in Ply.
    pub defines: Vec<(String, String)>,
    /// Guides a speed build. Without one, the engine is trained as by [`Toolchain::train`](crate::Toolchain::train).
    pub profile: Option<TrainingProfile>,
    /// Whether to make the files that stand in for a vendor's system ROMs in MAME.
    pub stand_ins: bool,
    /// Whether compiled code tests each index, cast to an enum, `max_depth` and `assert`. At a failure it tells
    /// ply8's emulators, and on other machines it hangs.
    pub checked: bool,
    /// Whether `debug_print` is compiled. Only ply8's emulators and interpreter show what it prints.
    pub prints: bool,
    #[doc(hidden)]
    pub debugging: Debugging,
    /// Sees each program at every stage, even if a later one fails.
    pub observer: Option<Observer>,
}

/// Is given the text form of a stage. The text is for reading, and may change in any release.
pub type Observer = Arc<dyn Fn(Stage, &dyn Display) + Send + Sync>;

/// A form that a program takes on its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// SSA form, as the front end makes it.
    Ir,
    /// SSA form after the optimiser.
    Optimised,
    /// SSA form with only the operations that the CPUs have.
    Legal,
    /// Operations on bytes, before instructions and registers are chosen.
    MachineIr,
    /// Instructions, before they are linked.
    Assembly,
}

impl Options {
    pub(crate) fn without_probes(&self) -> Options {
        Options { checked: false, prints: false, debugging: Debugging::Off, ..self.clone() }
    }

    pub(crate) fn show(&self, stage: Stage, text: &dyn Display) {
        if let Some(observer) = &self.observer {
            observer(stage, text);
        }
    }
}
