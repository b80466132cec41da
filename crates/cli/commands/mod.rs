//! One module for each command, with its `Args` and its `run`.

mod completions;
mod targets;

use clap::Subcommand;
use ply8_build::Toolchain;

use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Targets(targets::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, toolchain: &Toolchain) -> Outcome {
        match self {
            Self::Targets(args) => targets::run(args, toolchain),
            Self::Completions(args) => completions::run(args),
        }
    }
}
