//! The `ply8` command. All reading and writing of files, the clock and the terminal happens in this crate.

mod cache;
mod choices;
mod collection;
mod commands;
mod config;
mod disk;
mod failure;
mod lines;
mod numbers;
mod objects;
mod play;
mod project;
mod raw;
mod screen;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// Compiles chess engines into ROMs for Z80, 6502, Fairchild F8 and 8086 machines, and verifies them.
#[derive(Parser)]
#[command(name = "ply8", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,

    /// Read `targets/` and `engine-src/` from this folder, not from the copies built into ply8.
    #[arg(long, global = true, hide = true, env = "PLY8_LIBRARY", value_name = "DIR")]
    library: Option<PathBuf>,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    match cli.command.run(cli.library.as_deref()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
