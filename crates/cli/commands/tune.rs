use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::value_parser;
use ply8_build::{Lowered, Options, Purpose, Report, Target};
use ply8_chess::{Color, Game, Position, pgn};
use ply8_drive::harness::HarnessImage;
use ply8_drive::{Executor, Runner, tournament};
use ply8_source::{Diagnostic, FileId, Sources};
use ply8_tune::{Evaluator, Record, Sensitivity, WeightsFile, WinningChance};
use rayon::prelude::*;

use crate::choices::{self, Subject};
use crate::collection::Collection;
use crate::failure::{Failure, Outcome};
use crate::project::{Project, absolute};
use crate::{disk, terminal};

/// One game in so many is kept from the fit, to test it.
const TEST_SHARE: usize = 10;
/// How many games are in memory at once.
const BATCH: usize = 500;
/// The Hessian of so many takes 128 MB.
const MOST_WEIGHTS: usize = 4000;
const EXECUTOR: Executor = if cfg!(feature = "native") { Executor::Native } else { Executor::Interpreter };

/// Fit an engine's weights to the results of games
///
/// The engine plays itself. Then the numbers in its weights file are changed so that its `static_evaluation` foretells
/// the results better, and the new file is printed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ply8 tune mine --engine mychess --target c64 --out mine/weights.ply --pgn games.pgn
  ply8 tune mine --weights mine/pawns.ply --from games.pgn")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// The file whose constants are fitted [default: weights.ply beside the engine]
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,

    /// The target whose parameters the engine takes
    #[arg(long, value_name = "NAME", default_value = Runner::INTERPRETED)]
    target: String,

    /// How many games to play
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = value_parser!(u32).range(TEST_SHARE as i64..))]
    games: u32,

    /// Nodes a move
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = value_parser!(u64).range(1..))]
    nodes: u64,

    /// Chooses the random moves that begin the games
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,

    /// Fit to the games of this file, and play none
    #[arg(long, value_name = "PGN", conflicts_with_all = ["games", "nodes", "seed", "pgn"])]
    from: Option<PathBuf>,

    /// Write the games that are played here
    #[arg(long, value_name = "OUT")]
    pgn: Option<PathBuf>,

    /// How far a position is judged by the game's result (1), and not by the score of the next (0)
    #[arg(long, value_name = "X", default_value_t = 0.8, value_parser = fraction)]
    lambda: f32,

    /// Write the new weights here, and do not print them
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn fraction(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number| (0.0..=1.0).contains(number)).ok_or("write a number from 0 to 1")
}

/// An engine that can be compiled with any text for its weights.
struct Tunable {
    project: Project,
    target: Target,
    options: Options,
    weights: PathBuf,
}

/// The games, split in two.
#[derive(Default)]
struct Data {
    /// How many had a result.
    finished: usize,
    fitted: Vec<Record>,
    /// Each with White's points.
    tested: Vec<(Position, f32)>,
}

pub fn run(args: Args, library: Option<&Path>) -> Outcome {
    let engine = Tunable::new(&args, library)?;
    [&args.out, &args.pgn].into_iter().flatten().try_for_each(|path| disk::check_writable(path))?;
    if args.weights.is_none() && !engine.weights.exists() {
        let error = Diagnostic::error(format!("the engine has no `{}`", engine.weights.display()));
        return Err(error
            .help("name the file with the constants of its evaluation: `--weights FILE`")
            .into());
    }
    let mut sources = Sources::new();
    let file = disk::read_text(&mut sources, &engine.weights)?;
    let (old, weights) = (sources.text(file), WeightsFile::new(sources.text(file)));
    let (image, evaluator) = (engine.image(old)?, engine.evaluator(&weights)?);

    let mut data = Data::default();
    match &args.from {
        Some(path) => read_games(path, |games| data.add(games, &evaluator))?,
        None => play_games(&args, &image, |games| data.add(games, &evaluator))?,
    }
    if data.fitted.is_empty() || data.tested.is_empty() {
        return Err(Failure::input(format!(
            "a fit needs at least {TEST_SHARE} games with a result and quiet moves"
        )));
    }
    let samples = data.fitted.iter().flat_map(|game| game.samples.iter().map(|it| (it.score, game.points)));
    let samples: Vec<_> = samples.collect();
    let chance = WinningChance::fitted(&samples);
    let new = weights.with_values(&ply8_tune::fit(&data.fitted, &weights.weights, chance, args.lambda));

    let error = |image| data.scores(image).map(|scores| WinningChance::fitted(&scores).error(&scores));
    let (before, after) = (error(&image)?, error(&engine.image(&new)?)?);
    terminal::remark(format!(
        "fitted to {} positions; in {} others the mean square error goes from {before:.5} to {after:.5}",
        samples.len(),
        data.tested.len()
    ));
    if after > before {
        terminal::remark(
            "warning: the new weights are worse: there are too few games, or a sum of them overflows",
        );
    }
    args.out.map_or_else(|| terminal::print(&new), |path| disk::write(&path, new.as_bytes()))
}

impl Tunable {
    fn new(args: &Args, library: Option<&Path>) -> Outcome<Tunable> {
        let hint = "name the engine's file or folder; `ply8 new mine --from mychess` copies a bundled one";
        let file = absolute(Path::new(args.subject.file.as_ref().ok_or_else(|| Failure::usage(hint))?));
        let file = if file.is_dir() { file.join("engine.ply") } else { file };
        let project = Project::of(&file, library);
        let toolchain = project.toolchain(&Arc::default());
        let mut options = args.subject.options(&toolchain)?;
        options.file = Some(project.name_of(&file));
        Ok(Tunable {
            weights: args.weights.as_deref().map_or_else(|| file.with_file_name("weights.ply"), absolute),
            target: choices::target(&toolchain, &args.target)?,
            project,
            options,
        })
    }

    fn lower(&self, weights: &str) -> Result<Lowered, Report> {
        let overlay = Arc::new(BTreeMap::from([(self.weights.clone(), weights.to_owned())]));
        self.project.toolchain(&overlay).lower(&self.target, &self.options, Purpose::Harness)
    }

    fn image(&self, weights: &str) -> Outcome<HarnessImage> {
        Ok(HarnessImage::hosted(self.lower(weights)?, EXECUTOR, &self.target)?)
    }

    /// Compiles the engine once for each weight.
    fn evaluator(&self, file: &WeightsFile) -> Outcome<Evaluator> {
        let name = self.weights.display();
        if file.weights.len() > MOST_WEIGHTS {
            return Err(Failure::input(format!(
                "`{name}` has more than the limit of {MOST_WEIGHTS} weights"
            )));
        }
        let program = self.lower(&file.with_values(&file.values()))?.compiled.program;
        let bar = terminal::progress_bar("tracing", file.weights.len(), "weight");
        let sensitivity = |weight: usize| {
            bar.inc(1);
            let with_step = |step| {
                let mut values = file.values();
                values[weight] += step;
                let varied = self.lower(&file.with_values(&values)).ok()?;
                Some(Sensitivity::between(&program, &varied.compiled.program, step))
            };
            Sensitivity::STEPS.into_iter().find_map(with_step).unwrap_or_default()
        };
        let sensitivities: Vec<_> = (0..file.weights.len()).into_par_iter().map(sensitivity).collect();
        bar.finish_and_clear();
        if sensitivities.iter().all(Sensitivity::is_none) {
            return Err(Failure::input(format!("no number in the constants of `{name}` changes the engine")));
        }
        let channel = self.target.description.main_program().harness.as_ref().map_or(0, |it| it.channel.at);
        let mut evaluator = Evaluator::new(&program, channel, &sensitivities).map_err(Failure::input)?;
        evaluator.sample(&Position::start()).map_err(Failure::input)?;
        Ok(evaluator)
    }
}

fn play_games(args: &Args, image: &HarnessImage, mut take: impl FnMut(Vec<Game>) -> Outcome) -> Outcome {
    let (openings, count) = (pgn::read(tournament::OPENINGS, FileId(0))?, args.games as usize);
    let (bar, mut text) = (terminal::progress_bar("playing", count, "game"), String::new());
    let play = |number: usize| {
        let seed = u64::from(args.seed) << 32 | number as u64;
        bar.inc(1);
        ply8_tune::self_play(&mut image.start(seed)?, &openings[number % openings.len()], args.nodes, seed)
    };
    for first in (0..count).step_by(BATCH) {
        let games: Result<Vec<_>, _> = (first..count.min(first + BATCH)).into_par_iter().map(play).collect();
        let games = games.map_err(Failure::input)?;
        text.extend(games.iter().filter(|_| args.pgn.is_some()).map(|game| pgn::write(game) + "\n"));
        take(games)?;
    }
    bar.finish_and_clear();
    args.pgn.as_ref().map_or(Ok(()), |path| disk::write(path, text.as_bytes()))
}

fn read_games(path: &Path, mut take: impl FnMut(Vec<Game>) -> Outcome) -> Outcome {
    let mut collection = Collection::open(path)?;
    let mut games = collection.games().flatten().peekable();
    while games.peek().is_some() {
        take(games.by_ref().take(BATCH).collect())?;
    }
    drop(games);
    if collection.tell_problems() { Err(Failure::Told) } else { Ok(()) }
}

impl Data {
    fn add(&mut self, games: Vec<Game>, evaluator: &Evaluator) -> Outcome {
        let decided = games.iter().filter_map(|game| Some((game, ply8_tune::points(game)?)));
        let (tested, fitted): (Vec<_>, Vec<_>) =
            (self.finished..).zip(decided).partition(|(number, _)| number % TEST_SHARE == TEST_SHARE - 1);
        self.finished += tested.len() + fitted.len();
        for (_, (game, points)) in tested {
            self.tested.extend(ply8_tune::quiet_positions(game).map(|position| (position.clone(), points)));
        }
        let record = |evaluator: &mut Evaluator, (_, (game, points))| {
            let samples = ply8_tune::quiet_positions(game).map(|position| evaluator.sample(position));
            samples.collect::<Result<_, _>>().map(|samples| Record { samples, points })
        };
        let records: Result<Vec<_>, _> =
            fitted.into_par_iter().map_init(|| evaluator.clone(), record).collect();
        self.fitted.extend(records.map_err(Failure::input)?.into_iter().filter(|it| !it.samples.is_empty()));
        Ok(())
    }

    /// The engine's own scores of the test positions, for White, with White's points.
    fn scores(&self, image: &HarnessImage) -> Outcome<Vec<(f32, f32)>> {
        let mut engine = image.start(0).map_err(Failure::input)?;
        let score = |(position, points): &(Position, f32)| {
            engine.set_up(position)?;
            let score = f32::from(engine.evaluate()?.unwrap_or(0));
            Ok((if position.side_to_move() == Color::White { score } else { -score }, *points))
        };
        self.tested.iter().map(score).collect::<Result<_, String>>().map_err(Failure::input)
    }
}
