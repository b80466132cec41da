//! `ply8 play`: a game against a shipped image.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ValueEnum;
use ply8_build::Toolchain;
use ply8_drive::session::Session;

use crate::choices::{self, Subject};
use crate::failure::{Failure, Outcome};
use crate::play::{Play, interactive, read_game, script};

/// Play against a machine's shipped image, with its screen or its board in the terminal
///
/// Moves and commands are typed a line at a time, or come from a pipe; `help` lists the commands.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ply8 play --target c64 --pgn game.pgn
  ply8 play --target c64 --resume game.pgn --pgn game.pgn
  printf 'level 1\\ne4\\nNf3\\n' | ply8 play --target savant --png savant.png")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// A name from `ply8 targets`, or the path of a target.toml
    #[arg(long, value_name = "TARGET")]
    target: String,

    /// How fast the machine runs [default: real in a terminal, max from a pipe]
    #[arg(long)]
    speed: Option<Speed>,

    /// Go on with the first game of this PGN file
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,

    /// Save the game here at the end
    #[arg(long, value_name = "FILE")]
    pgn: Option<PathBuf>,

    /// Write a picture of the screen or the board here at the end
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,

    /// Chooses what RAM holds at power-on
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Speed {
    /// As fast as the real machine
    Real,
    /// Flat out
    Max,
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    let resumed = args.resume.as_deref().map(read_game).transpose()?;
    let (target, mut options) = (choices::target(toolchain, &args.target)?, args.subject.options(toolchain)?);
    options.prints = true;
    let build = toolchain.build(&target.with_first_memory_map(), &options)?;
    let is_interactive = io::stdin().is_terminal() && io::stdout().is_terminal();
    let is_paced = args.speed.map_or(is_interactive, |speed| speed == Speed::Real);
    let session = Session::new(&build, args.seed).map_err(Failure::input)?;
    let mut play = Play { session, title: build.target().title().to_owned(), is_paced, resumed };
    let played = if is_interactive { interactive::run(&mut play) } else { script::run(&mut play) };
    // However the game ended, it is not lost. Nor is one that could not be resumed.
    let saved = args.pgn.filter(|_| play.resumed.is_none()).map_or(Ok(()), |path| play.save_game(&path));
    let drawn = args.png.map_or(Ok(()), |path| play.save_picture(&path));
    saved.and(drawn).and(played)
}
