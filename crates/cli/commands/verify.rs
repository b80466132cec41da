use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use ply8_build::{Options, Report, Target, Toolchain};
use ply8_drive::Executor;
use ply8_verify::checks::{Check, CheckError, CheckResult, Group, Listed, Suite, TargetBuilds};
use rayon::iter::Either;
use rayon::prelude::*;
use serde::Serialize;

use crate::collection::Collection;
use crate::failure::{Failure, Outcome};
use crate::{choices, disk, terminal};

/// Build the images, boot them in the emulators, and check that they play correct chess
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ply8 verify\n  ply8 verify mine.ply --target c64 --perft positions.epd --depth 3"
)]
pub struct Args {
    #[command(flatten)]
    subject: choices::Subject,

    /// A name from `ply8 targets`, or the path of a target.toml [default: every real machine that has room]
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,

    /// In place of the standard checks, replay these games and search each of their positions
    #[arg(long, value_name = "PGN")]
    games: Vec<PathBuf>,

    /// In place of the standard checks, count the moves of these positions (`;D1 20 ;D2 400`)
    #[arg(long, value_name = "EPD")]
    perft: Vec<PathBuf>,

    /// The deepest perft
    #[arg(long, value_name = "N", default_value_t = Suite::PERFT_DEPTH, value_parser = clap::value_parser!(u32).range(1..))]
    depth: u32,

    /// In place of the standard checks, solve these mates (`dm 2; bm Qh7+;`)
    #[arg(long, value_name = "EPD")]
    mates: Vec<PathBuf>,

    /// Boot the images that `ply8 build` wrote to this folder, and not new ones
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,

    /// Only checks whose name contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    let start = Instant::now();
    let (suite, has_illegal_moves) = suite(&args)?;
    let options = args.subject.options(toolchain)?;
    let (hosted, machines): (Vec<_>, Vec<_>) =
        args.targets.iter().cloned().partition(|name| Executor::named(name).is_some());
    let targets = if machines.is_empty() && !hosted.is_empty() {
        Vec::new()
    } else {
        choices::targets(toolchain, &machines)?
    };
    let mut each_options = toolchain.options_for_each(&targets, &options);
    let executors = Executor::ALL.into_iter().filter(|it| hosted.iter().any(|name| name == it.name()));
    let targets: Vec<_> = targets.iter().map(Either::Left).chain(executors.map(Either::Right)).collect();
    each_options.resize(targets.len(), options);

    let bar = terminal::progress_bar("building", targets.len(), "target");
    let all_builds = targets.par_iter().zip(each_options).map(|(&target, options)| match target {
        Either::Right(executor) => TargetBuilds::on_host(toolchain, executor, &options),
        Either::Left(target) if suite.needs_images() => {
            builds(toolchain, target, &options, args.images.as_deref())
        }
        Either::Left(target) => TargetBuilds::harness_only(toolchain, target, &options),
    });
    let all_builds: Vec<_> = all_builds.inspect(|_| bar.inc(1)).collect();
    bar.finish_and_clear();

    let mut list: Vec<_> =
        all_builds.par_iter().flatten().flat_map_iter(|builds| suite.checks(builds)).collect();
    list.retain(|check| {
        args.filter.as_ref().is_none_or(|text| full_name(check.group, &check.name).contains(text))
    });
    if list.is_empty() && all_builds.iter().all(Result::is_ok) {
        return Err(Failure::usage("no check matches the filter"));
    }
    let bar = terminal::progress_bar("running", list.len(), "check");
    let results = list.par_iter().with_max_len(1).map(Check::run).inspect(|result| {
        bar.inc(1);
        bar.set_message(format!("{} {}", result.target, result.group));
    });
    let mut results: Vec<_> = results.collect();
    bar.finish_and_clear();

    let names: Vec<_> = targets.iter().map(|target| target.either(Target::name, |it| it.name())).collect();
    let may_skip = args.subject.may_leave_out(&args.targets) && all_builds.iter().any(Result::is_ok);
    for (name, report) in
        names.iter().zip(&all_builds).filter_map(|(name, builds)| Some((name, builds.as_ref().err()?)))
    {
        results.push(CheckResult::unbuilt(name, report, may_skip));
    }
    tell_failures(&results);
    let summary = Summary::of(&results);
    if args.json {
        terminal::print_json(&summary)?;
    } else {
        terminal::print(table(&names, &results) + &skipped(&results))?;
        terminal::print(format!(
            "\n{} passed, {} failed, {} skipped\n",
            summary.passed, summary.failed, summary.skipped
        ))?;
        terminal::remark(format!("finished in {:.0} s", start.elapsed().as_secs_f64()));
    }
    match (summary.failed, summary.passed) {
        (1.., _) => Err(Failure::Told),
        _ if has_illegal_moves => Err(Failure::input("the files have illegal or ambiguous moves")),
        (_, 0) => Err(Failure::input("every check was skipped, so nothing has been verified")),
        _ => Ok(()),
    }
}

/// Also whether the files have an illegal or ambiguous move.
fn suite(args: &Args) -> Outcome<(Suite, bool)> {
    let mut reader = Reader::default();
    let mut suite = if args.games.is_empty() && args.perft.is_empty() && args.mates.is_empty() {
        Suite::standard()
    } else {
        let games = |file: &mut Collection| file.games().collect();
        let records = |file: &mut Collection| file.records().collect();
        Suite::of(
            reader.read(&args.games, games, "game with moves", |game| !game.moves().is_empty())?,
            reader.read(&args.perft, records, "position with a count such as `;D1 20`", |it| {
                !it.perft.is_empty()
            })?,
            reader.read(&args.mates, records, "position with a `dm` or `bm #`", |it| it.mate_in.is_some())?,
        )
    };
    suite.cap_perft(args.depth);
    Ok((suite, reader.has_illegal_moves))
}

#[derive(Default)]
struct Reader {
    has_illegal_moves: bool,
}

impl Reader {
    /// A file of the wrong kind is an error, or it would pass.
    fn read<T>(
        &mut self,
        paths: &[PathBuf],
        items: fn(&mut Collection) -> Vec<Listed<T>>,
        wanted: &str,
        is_wanted: fn(&T) -> bool,
    ) -> Outcome<Vec<Listed<T>>> {
        let mut all = Vec::new();
        for path in paths {
            let mut collection = Collection::open(path)?;
            let items = items(&mut collection);
            self.has_illegal_moves |= collection.tell_problems();
            if items.iter().all(|item| item.as_ref().is_ok_and(|item| !is_wanted(item))) {
                return Err(Failure::input(format!("`{}` holds no {wanted}", path.display())));
            }
            all.extend(
                items.into_iter().map(|item| item.map_err(|why| format!("{}, {why}", path.display()))),
            );
        }
        Ok(all)
    }
}

fn builds(
    toolchain: &Toolchain,
    target: &Target,
    options: &Options,
    images: Option<&Path>,
) -> Result<TargetBuilds, Report> {
    let mut builds = TargetBuilds::build(toolchain, target, options)?;
    if let Some((folder, build)) = images.zip(builds.shipped.as_mut()) {
        for image in build.images_mut().iter_mut().filter(|image| !image.is_for_mame()) {
            image.bytes = disk::read(&folder.join(&image.path))?;
        }
    }
    Ok(builds)
}

fn full_name(group: Group, name: &str) -> String {
    format!("{group}: {name}")
}

fn tell_failures(results: &[CheckResult]) {
    for result in results {
        if let Err(CheckError::Failed(cause)) = &result.verdict {
            let cause = cause.trim_end().replace('\n', "\n  ");
            terminal::remark(format!(
                "FAILED {}, {}\n  {cause}\n",
                result.target,
                full_name(result.group, &result.name)
            ));
        }
    }
}

fn table(targets: &[&str], results: &[CheckResult]) -> String {
    let groups: BTreeSet<_> = results.iter().map(|result| result.group).collect();
    let mut rows =
        vec![["target".to_owned()].into_iter().chain(groups.iter().map(Group::to_string)).collect()];
    for &target in targets {
        let cell = |&group: &Group| {
            let Summary { passed, failed, skipped, .. } =
                Summary::of(results.iter().filter(|it| it.target == target && it.group == group));
            let parts = [(passed, "ok"), (failed, "FAILED"), (skipped, "skipped")]
                .into_iter()
                .filter(|&(count, _)| count > 0);
            let text = parts.map(|(count, word)| format!("{count} {word}")).collect::<Vec<_>>().join(", ");
            if text.is_empty() { "-".to_owned() } else { text }
        };
        rows.push([target.to_owned()].into_iter().chain(groups.iter().map(cell)).collect());
    }
    terminal::table(&"<".repeat(groups.len() + 1), &rows)
}

/// One line for each target and reason, up to a screenful.
fn skipped(results: &[CheckResult]) -> String {
    const LINES: usize = 40;
    let (mut lines, mut left_out) = (Vec::<(String, Vec<&str>)>::new(), 0);
    for result in results {
        let Err(CheckError::Skipped(reason)) = &result.verdict else { continue };
        let heading = format!("skipped on {}, as {reason}", result.target);
        match lines.iter().position(|(earlier, _)| *earlier == heading) {
            Some(line) => lines[line].1.push(&result.name),
            None if lines.len() < LINES => lines.push((heading, vec![&result.name])),
            None => left_out += 1,
        }
    }
    let line = |(heading, names): &(String, Vec<&str>)| match names.len() {
        ..=4 => format!("{heading}: {}\n", names.join(", ")),
        count => format!("{heading}: {} and {} more\n", names[..3].join(", "), count - 3),
    };
    let rest = (left_out > 0).then(|| format!("skipped {left_out} more, which `--json` lists\n"));
    lines.first().map_or("", |_| "\n").to_owned() + &lines.iter().map(line).chain(rest).collect::<String>()
}

/// A skipped check is neither passed nor failed, so it has a list of its own.
#[derive(Default, Serialize)]
struct Summary<'a> {
    passed: usize,
    failed: usize,
    skipped: usize,
    checks: Vec<Entry<'a>>,
    skipped_checks: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    target: &'a str,
    name: String,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
}

impl<'a> Summary<'a> {
    fn of(results: impl IntoIterator<Item = &'a CheckResult>) -> Self {
        let mut summary = Self::default();
        for CheckResult { target, group, name, verdict } in results {
            let (count, list, message) = match verdict {
                Ok(()) => (&mut summary.passed, &mut summary.checks, None),
                Err(CheckError::Failed(cause)) => {
                    (&mut summary.failed, &mut summary.checks, Some(cause.as_str()))
                }
                Err(CheckError::Skipped(reason)) => {
                    (&mut summary.skipped, &mut summary.skipped_checks, Some(reason.as_str()))
                }
            };
            *count += 1;
            list.push(Entry { target, name: full_name(*group, name), ok: verdict.is_ok(), message });
        }
        summary
    }
}
