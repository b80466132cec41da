//! `ply8 play`: a game against a shipped image.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ValueEnum;
use ply8_build::{Program, Target, Toolchain};
use ply8_drive::boot::Firmware;
use ply8_drive::session::Session;
use ply8_machine::Setup;

use crate::choices::{self, Subject};
use crate::failure::{Failure, Outcome};
use crate::play::{Play, interactive, read_game, script};
use crate::raw::{self, Handling, Software};

/// Play against a machine's shipped image, with its screen or its board in the terminal
///
/// Moves and commands are typed a line at a time, or come from a pipe; `help` lists the commands. A program without
/// an engine, or an image, gets each key as it is pressed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ply8 play --target c64 --pgn game.pgn
  ply8 play --target c64 --resume game.pgn --pgn game.pgn
  printf 'level 1\\ne4\\nNf3\\n' | ply8 play --target savant --png savant.png
  ply8 play game.prg --target c64")]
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

    /// Pass keys straight to the machine, even if it plays chess
    #[arg(long)]
    raw: bool,

    #[command(flatten)]
    handling: Handling,

    /// Write the sound here
    #[arg(long, value_name = "FILE")]
    wav: Option<PathBuf>,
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
    let software = Software::open(toolchain, &target, &options)?;
    let is_interactive = io::stdin().is_terminal() && io::stdout().is_terminal();
    let is_paced = args.speed.map_or(is_interactive, |speed| speed == Speed::Real);
    let asks_for_raw = args.raw || args.handling != Handling::default() || args.wav.is_some();
    let build = match software {
        Software::Built(build) if !asks_for_raw && build.programs().iter().any(Program::uses_engine) => build,
        software => return play_raw(args, &target, &software, is_interactive, is_paced),
    };
    let session = Firmware::first_of(&build)
        .and_then(|firmware| Session::new(&target, firmware, args.seed))
        .map_err(Failure::input)?;
    let mut play = Play { session, title: build.target().title().to_owned(), is_paced, resumed };
    let played = if is_interactive { interactive::run(&mut play) } else { script::run(&mut play) };
    // However the game ended, it is not lost. Nor is one that could not be resumed.
    let saved = args.pgn.filter(|_| play.resumed.is_none()).map_or(Ok(()), |path| play.save_game(&path));
    let drawn = args.png.map_or(Ok(()), |path| play.save_picture(&path));
    saved.and(drawn).and(played)
}

fn play_raw(
    args: Args,
    target: &Target,
    software: &Software,
    is_interactive: bool,
    is_paced: bool,
) -> Outcome {
    if args.pgn.is_some() || args.resume.is_some() {
        return Err(Failure::usage(
            "`--pgn` and `--resume` are for a game of chess, and no game is followed here",
        ));
    }
    let choices = Setup { seed: args.seed, records_sound: args.wav.is_some(), ..Setup::default() };
    let mut run = software.boot(target, &args.handling, choices)?;
    if is_interactive {
        raw::interactive::run(&mut run, target.title(), is_paced)?;
    } else {
        run.queue(raw::piped_keys()?).map_err(Failure::input)?;
        raw::run_aloud(&mut run, is_paced)?;
    }
    raw::save(&mut run, target.title(), args.png, args.wav)
}
