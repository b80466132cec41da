use std::io::{self, BufReader};
use std::path::Path;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use ply8_build::Toolchain;
use ply8_drive::harness::HarnessImage;
use ply8_drive::uci::{Gui, Input, Server, Settings};
use ply8_drive::{Executor, Runner};

use crate::choices::{self, Subject};
use crate::failure::{Failure, Outcome};
use crate::{cache, lines, terminal};

/// Run an engine on an emulated machine, for a chess GUI or a match runner
#[derive(clap::Args)]
#[command(
    after_help = "All times are the emulated machine's.\n\nExample:\n  printf 'position startpos moves e2e4\\ngo depth 3\\n' | ply8 uci --target c64"
)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// A name from `ply8 targets`, or the path of a target.toml
    #[arg(long, value_name = "TARGET")]
    target: String,

    /// Think no faster than the machine would (the UCI option RealTime)
    #[arg(long)]
    real_time: bool,

    /// Do not use the engine's opening book (the UCI option OwnBook)
    #[arg(long)]
    no_book: bool,

    /// Chooses among book moves (the UCI option Seed)
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
}

pub fn run(args: Args, toolchain: &Toolchain, library: Option<&Path>) -> Outcome {
    let mut options = args.subject.options(toolchain)?;
    let executor = Executor::named(&args.target);
    (options.prints, options.checked) = (true, options.checked || executor.is_some());
    let target = choices::target(toolchain, executor.map_or(&args.target, |_| Runner::INTERPRETED))?;
    let engine = options.file.as_deref().or(options.engine.as_deref()).unwrap_or(target.default_engine());
    let name = format!("ply8 {engine} on {}", executor.map_or(target.title(), |it| it.title()));

    let settings = Settings { own_book: !args.no_book, real_time: args.real_time, seed: args.seed.into() };
    let mut pipes = Pipes {
        lines: lines::in_background(BufReader::new(io::stdin())),
        start: Instant::now(),
        is_closed: false,
    };
    let server = Server::open(&name, settings, &mut pipes);
    let image = match executor {
        Some(executor) => HarnessImage::on_host(toolchain, executor, None, &options)?,
        None if args.subject.compilation.emit.is_empty() => cache::harness(library, &args.target, &options)?,
        None => HarnessImage::emulated(&toolchain.harness(&target, &options, None)?)?,
    };
    server.serve(&image).map_err(Failure::input)
}

struct Pipes {
    lines: Receiver<String>,
    start: Instant,
    is_closed: bool,
}

impl Gui for Pipes {
    fn receive(&mut self, wait: bool) -> Input {
        let line = if wait { self.lines.recv().map_err(TryRecvError::from) } else { self.lines.try_recv() };
        match line {
            Ok(line) if !self.is_closed => Input::Line(line),
            Err(TryRecvError::Empty) => Input::Nothing,
            _ => Input::End,
        }
    }

    fn send(&mut self, line: &str) {
        self.is_closed |= terminal::print(format_args!("{line}\n")).is_err();
    }

    fn now(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    fn sleep(&mut self, seconds: f64) {
        thread::sleep(Duration::from_secs_f64(seconds));
    }
}
