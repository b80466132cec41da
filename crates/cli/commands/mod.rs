//! One module for each command, with its `Args` and its `run`.

mod asm;
mod build;
mod check;
mod completions;
mod debug;
mod disasm;
mod fmt;
mod link;
mod lsp;
mod matches;
mod new;
mod play;
mod profile;
mod run;
mod size;
mod targets;
mod test;
mod tune;
mod uci;
mod verify;

use std::path::Path;

use clap::Subcommand;

use crate::disk;
use crate::failure::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Targets(targets::Args),
    New(new::Args),
    Build(build::Args),
    Check(check::Args),
    Verify(verify::Args),
    Play(play::Args),
    Match(matches::Args),
    Tune(tune::Args),
    Size(size::Args),
    Profile(profile::Args),
    Run(run::Args),
    Debug(debug::Args),
    Test(test::Args),
    Uci(uci::Args),
    Fmt(fmt::Args),
    Lsp(lsp::Args),
    Asm(asm::Args),
    Link(link::Args),
    Disasm(disasm::Args),
    Completions(completions::Args),
}

impl Command {
    /// `library` takes the place of the bundled targets and engines.
    pub fn run(self, library: Option<&Path>) -> Outcome {
        let toolchain = &disk::toolchain(library);
        match self {
            Self::Targets(args) => targets::run(args, toolchain),
            Self::Build(args) => build::run(args, toolchain),
            Self::Verify(args) => verify::run(args, toolchain),
            Self::Play(args) => play::run(args, toolchain),
            Self::Match(args) => matches::run(args, toolchain, library),
            Self::Tune(args) => tune::run(args, library),
            Self::Size(args) => size::run(args, toolchain),
            Self::New(args) => new::run(args, toolchain),
            Self::Profile(args) => profile::run(args, toolchain),
            Self::Run(args) => run::run(args, toolchain),
            Self::Debug(args) => debug::run(args, toolchain),
            Self::Test(args) => test::run(args, toolchain),
            Self::Uci(args) => uci::run(args, toolchain, library),
            Self::Check(args) => check::run(args, toolchain, library),
            Self::Fmt(args) => fmt::run(args),
            Self::Lsp(args) => lsp::run(args, library),
            Self::Asm(args) => asm::run(args),
            Self::Link(args) => link::run(args, toolchain),
            Self::Disasm(args) => disasm::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
