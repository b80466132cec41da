use clap::CommandFactory;
use clap_complete::Shell;

use crate::failure::Outcome;
use crate::{Cli, terminal};

/// Print a script that makes a shell complete ply8's commands
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ply8 completions bash > ~/.local/share/bash-completion/completions/ply8")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ply8", &mut script);
    terminal::print(String::from_utf8_lossy(&script))
}
