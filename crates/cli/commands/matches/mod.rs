mod entrant;
mod outside;
mod score;
mod statistics;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use clap::value_parser;
use indicatif::ProgressBar;
use ply8_build::Toolchain;
use ply8_chess::{Color, Game, pgn};
use ply8_drive::tournament::{self, FinishedGame, Limit};
use ply8_source::FileId;

use self::entrant::Entrant;
use self::score::{Score, first_players_side};
use crate::collection::Collection;
use crate::failure::{Failure, Outcome};
use crate::{disk, terminal};

const DEFAULT_PAIRS: usize = 100;

/// Play two engines, machines or settings against each other, and measure the difference
///
/// A player is TARGET[:ENGINE or FILE][,NAME=VALUE]..., or uci:COMMAND or xboard:COMMAND for any other program.
/// It may end in a limit of its own: ,movetime=MS or ,nodes=N or ,depth=N. On `native`, ,like=TARGET gives it that
/// machine's engine and parameters. An outside program takes ,option.NAME=VALUE. Each opening is played with both
/// colours. Ctrl-C ends the match, and prints and saves what there is.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ply8 match c64 trs80 --movetime 5000 --pairs 50 --pgn games.pgn
  ply8 match native:new/engine.ply,like=c64 native:old/engine.ply,like=c64 --nodes 1000 --sprt 0,20
  ply8 match c64 xboard:fairymax,depth=4 --movetime 30000
  ply8 match constellation,BOOK_MOVES=0 uci:stockfish --nodes 500")]
pub struct Args {
    /// The player from whose side the result is given
    #[arg(value_name = "A")]
    first: String,

    /// Its opponent
    #[arg(value_name = "B")]
    second: String,

    /// Milliseconds a move: emulated ones, or real ones for an outside program
    #[arg(long, value_name = "MS", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    movetime: u64,

    /// Nodes a move, in place of a time
    #[arg(long, value_name = "N", conflicts_with = "movetime", value_parser = value_parser!(u64).range(1..))]
    nodes: Option<u64>,

    /// How many openings to play [default: up to 100; with --sprt, all]
    #[arg(long, value_name = "N")]
    pairs: Option<NonZero<u32>>,

    /// Stop once it is clear which of these two differences in Elo is the likelier
    #[arg(long, value_name = "ELO0,ELO1", value_parser = hypotheses, allow_hyphen_values = true)]
    sprt: Option<[f64; 2]>,

    /// Start from the ends of these games, or from the positions of an .epd file [default: 2,000 bundled ones]
    #[arg(long, value_name = "PGN")]
    openings: Option<PathBuf>,

    /// Write the games here
    #[arg(long, value_name = "OUT")]
    pgn: Option<PathBuf>,

    /// Chooses the order of the bundled openings, and among book moves
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,

    /// How many games to play at once [default: one for each core]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZero<usize>>,

    /// An outside program forfeits if an answer is later than this
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u64).range(1..))]
    timeout: u64,

    /// Have a player that is built here forfeit at a bad index, enum cast, `max_depth` or `assert`
    #[arg(long)]
    checked: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn hypotheses(text: &str) -> Result<[f64; 2], String> {
    let elo = |text: &str| text.trim().parse::<f64>().ok().filter(|elo| elo.abs() <= 1000.0);
    let pair = text.split_once(',').and_then(|(null, alternative)| Some([elo(null)?, elo(alternative)?]));
    pair.filter(|[null, alternative]| null < alternative)
        .ok_or_else(|| "write two numbers from -1000 to 1000, the lower first, such as 0,20".to_owned())
}

struct Match {
    entrants: [Entrant; 2],
    openings: Vec<Game>,
    games: usize,
    limit: Limit,
    seed: u64,
    timeout: Duration,
}

pub fn run(args: Args, toolchain: &Toolchain, library: Option<&Path>) -> Outcome {
    let openings = openings(args.openings.as_deref(), args.seed.into())?;
    let by_default = if args.sprt.is_some() { openings.len() } else { openings.len().min(DEFAULT_PAIRS) };
    let pairs = args.pairs.map_or(by_default, |pairs| pairs.get() as usize);
    if pairs > openings.len() {
        let count = openings.len();
        terminal::remark(format!(
            "warning: {pairs} pairs from {count} openings may repeat games, and overstate the result"
        ));
    }
    let prepare = |text| Entrant::prepare(text, args.checked, toolchain, library);
    let (first, second) = rayon::join(|| prepare(&args.first), || prepare(&args.second));
    let contest = Match {
        entrants: [first?, second?],
        openings,
        games: pairs.saturating_mul(2),
        limit: args.nodes.map_or(Limit::Milliseconds(args.movetime), Limit::Nodes),
        seed: args.seed.into(),
        timeout: Duration::from_secs(args.timeout),
    };
    let is_over = terminal::ending_signal().map_err(Failure::input)?;
    let names = [args.first, args.second];
    // What would spoil every game, or lose them all at the end, is found now.
    for (entrant, name) in contest.entrants.iter().zip(&names) {
        let started = entrant.start(contest.limit, 0, contest.timeout, &|| is_over.load(Ordering::Relaxed));
        started.map_err(|cause| Failure::input(format!("`{name}` does not start: {cause}")))?;
    }
    args.pgn.as_deref().map_or(Ok(()), disk::check_writable)?;

    let threads = args.concurrency.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let (mut score, bar) =
        (Score::new(names, args.sprt), terminal::progress_bar("playing", contest.games, "game"));
    contest.play(threads, &is_over, &mut score, &bar);
    bar.finish_and_clear();

    let has_games = !score.pgn.is_empty();
    let saved =
        args.pgn.filter(|_| has_games).map_or(Ok(()), |path| disk::write(&path, score.pgn.as_bytes()));
    if args.json { terminal::print_json(&score.json()) } else { terminal::print(score.summary()) }
        .and(saved)?;
    if score.faults == 0 { Ok(()) } else { Err(Failure::Told) }
}

fn openings(path: Option<&Path>, seed: u64) -> Outcome<Vec<Game>> {
    let Some(path) = path else {
        let mut bundled = pgn::read(tournament::OPENINGS, FileId(0))?;
        fastrand::Rng::with_seed(seed).shuffle(&mut bundled);
        return Ok(bundled);
    };
    let mut collection = Collection::open(path)?;
    let all: Vec<Game> = match path.extension() {
        Some(extension) if extension.eq_ignore_ascii_case("epd") => {
            collection.records().flatten().map(|record| Game::new(record.position)).collect()
        }
        _ => collection.games().flatten().collect(),
    };
    let has_illegal_moves = collection.tell_problems();
    let (games, finished): (Vec<_>, Vec<_>) = all.into_iter().partition(|game| game.ending().is_none());
    if !finished.is_empty() {
        terminal::remark(format!(
            "warning: skipped {} of the openings, as their games are over",
            finished.len()
        ));
    }
    match games.len() {
        _ if has_illegal_moves => Err(Failure::Told),
        0 => Err(Failure::input(format!("`{}` holds no opening", path.display()))),
        _ => Ok(games),
    }
}

impl Match {
    /// Games are counted in the order of their numbers, so a test ends at the same one on any number of threads.
    fn play(&self, threads: usize, is_over: &AtomicBool, score: &mut Score, bar: &ProgressBar) {
        let mut count = |number, game| {
            if !score.is_decided() {
                score
                    .add(number, game)
                    .into_iter()
                    .for_each(|report| bar.suspend(|| terminal::remark(report)));
                bar.inc(1);
                bar.set_message(score.line());
                is_over.fetch_or(score.is_decided(), Ordering::Relaxed);
            }
        };
        let (next, (sender, finished)) = (&AtomicUsize::new(0), mpsc::channel());
        thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, threads.min(self.games)) {
                scope.spawn(move || {
                    let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    let mut numbers = numbers.take_while(|&number| number < self.games);
                    numbers
                        .try_for_each(|number| sender.send((number, self.play_game(number, is_over)?)).ok())
                });
            }
            let (mut early, mut due) = (BTreeMap::new(), 0);
            for (number, game) in finished {
                early.insert(number, game);
                while let Some(game) = early.remove(&due) {
                    count(due, game);
                    due += 1;
                }
            }
            // Ctrl-C has left a gap before these.
            early.into_iter().for_each(|(number, game)| count(number, game));
        });
    }

    fn play_game(&self, number: usize, is_over: &AtomicBool) -> Option<FinishedGame> {
        let (pair, cancelled) = (number / 2, || is_over.load(Ordering::Relaxed));
        let players = Color::ALL.map(|side| {
            let entrant = &self.entrants[usize::from(side != first_players_side(number))];
            entrant.start(self.limit, self.seed << 32 | pair as u64, self.timeout, &cancelled)
        });
        tournament::play_game(&self.openings[pair % self.openings.len()], players, &cancelled)
    }
}
