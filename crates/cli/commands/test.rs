use std::sync::Arc;
use std::time::Duration;

use indicatif::ProgressBar;
use ply8_build::{Options, Purpose, Report, Toolchain};
use ply8_drive::Runner;
use ply8_source::Diagnostic;
use rayon::prelude::*;
use serde::Serialize;

use crate::choices::Subject;
use crate::failure::{Failure, Outcome};
use crate::terminal;

/// Run `#[test]` functions in the interpreter and on each CPU
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ply8 test mine.ply\n  ply8 test --engine micro --target f8 --filter battery"
)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,

    /// Where to run them [default: everywhere]
    #[arg(long = "target", value_name = "TARGET", value_parser = Runner::NAMES)]
    targets: Vec<String>,

    /// Only tests whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,

    /// Fail a test after so many cycles, or steps of the interpreter
    #[arg(long, value_name = "N", default_value_t = Runner::DEFAULT_LIMIT)]
    max_cycles: u64,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary<'a> {
    passed: usize,
    failed: usize,
    tests: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    target: &'a str,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

pub fn run(args: Args, toolchain: &Toolchain) -> Outcome {
    if args.subject.file.is_none() && args.subject.engine.is_none() {
        return Err(Failure::usage("name a FILE or an `--engine` to test"));
    }
    let mut options = args.subject.options(toolchain)?;
    options.prints = true;
    let listed = toolchain.lower(&toolchain.target(Runner::INTERPRETED)?, &options, Purpose::ListTests)?;
    terminal::tell(&Report::new(&listed.sources, listed.compiled.warnings.clone()));
    let names: Vec<_> = listed
        .compiled
        .tests
        .iter()
        .map(|test| test.name.as_str())
        .filter(|name| name.contains(&args.filter))
        .collect();
    if names.is_empty() {
        terminal::remark(if args.filter.is_empty() {
            "warning: there is no `#[test]` function"
        } else {
            "warning: no test matches the filter"
        });
    }
    let mut targets = Runner::NAMES.to_vec();
    targets.retain(|&name| match args.targets.is_empty() {
        true => name != Runner::NATIVE,
        false => args.targets.iter().any(|wanted| wanted == name),
    });

    let runs: Vec<_> =
        names.iter().flat_map(|&name| targets.iter().map(move |&target| (name, target))).collect();
    let progress = terminal::progress_bar("running", runs.len(), "test");
    let bench = Bench { toolchain, options: &options, limit: args.max_cycles, progress: &progress };
    let by_target: Vec<_> = targets.par_iter().map(|target| bench.run_all(&names, target)).collect();
    progress.finish_and_clear();
    let results: Vec<_> = (0..names.len())
        .flat_map(|test| by_target.iter().map(move |results| results[test].clone()))
        .collect();
    let failed = results.iter().filter(|result| result.is_err()).count();
    let passed = results.len() - failed;

    if args.json {
        let tests = runs.iter().zip(&results).map(|(&(name, target), result)| Entry {
            name,
            target,
            ok: result.is_ok(),
            message: result.as_ref().err().map(Report::to_string),
        });
        terminal::print_json(&Summary { passed, failed, tests: tests.collect() })?;
    } else {
        let mut rows = vec![["test"].iter().chain(&targets).map(|cell| cell.to_string()).collect::<Vec<_>>()];
        for (name, results) in names.iter().zip(results.chunks(targets.len())) {
            let cells = results.iter().map(|result| if result.is_ok() { "ok" } else { "FAILED" });
            rows.push([*name].into_iter().chain(cells).map(str::to_owned).collect());
            tell_failures(name, &targets, results);
        }
        terminal::print(format!(
            "{}\n{passed} passed, {failed} failed\n",
            terminal::table(&"<".repeat(1 + targets.len()), &rows)
        ))?;
    }
    if failed == 0 { Ok(()) } else { Err(Failure::Told) }
}

struct Bench<'a> {
    toolchain: &'a Toolchain,
    options: &'a Options,
    limit: u64,
    progress: &'a ProgressBar,
}

impl Bench<'_> {
    /// So many as a byte can tell apart.
    const TESTS_A_PROGRAM: usize = 256;

    fn run_all(&self, names: &[&str], target: &str) -> Vec<Result<(), Report>> {
        let results: Vec<_> =
            names.chunks(Self::TESTS_A_PROGRAM).flat_map(|names| self.run(names, target)).collect();
        if self.progress.is_hidden() && !results.is_empty() {
            let passed = results.iter().filter(|result| result.is_ok()).count();
            terminal::remark(format!("{target}: {passed} of {} passed", results.len()));
        }
        results
    }

    /// Compiling takes most of the time, so tests share a program, which is started afresh for each. If
    /// together they do not build, each half is tried, until the tests at fault stand alone.
    fn run(&self, names: &[&str], target: &str) -> Vec<Result<(), Report>> {
        self.progress.set_message(format!("{target}: compiling"));
        self.progress.enable_steady_tick(Duration::from_millis(250));
        let runner = Runner::build(self.toolchain, target, self.options, Purpose::Tests(names));
        if runner.is_err() && names.len() > 1 {
            let (first, second) = names.split_at(names.len() / 2);
            return [self.run(first, target), self.run(second, target)].concat();
        }
        let run_one = |(number, name): (usize, &&str)| {
            self.progress.set_message(format!("{target}: {name}"));
            let runner = runner.as_ref().map_err(Report::clone)?;
            let (progress, title) = (self.progress.clone(), format!("{name} on {target}"));
            let printer = move |line: &str| progress.suspend(|| terminal::remark(format!("{title}: {line}")));
            match runner.call_printing(number as u8, self.limit, &mut Vec::new(), Arc::new(printer))?.result {
                0 => Ok(()),
                code => Err(Diagnostic::error(format!("the test ended with the code {code}")).into()),
            }
        };
        names.iter().enumerate().map(run_one).inspect(|_| self.progress.inc(1)).collect()
    }
}

/// Each distinct failure once, with the targets that it happened on.
fn tell_failures(name: &str, targets: &[&str], results: &[Result<(), Report>]) {
    let texts: Vec<_> = results.iter().map(|result| result.as_ref().err().map(Report::to_string)).collect();
    for (index, result) in results.iter().enumerate() {
        if let (Err(report), false) = (result, texts[..index].contains(&texts[index])) {
            let alike: Vec<_> = targets
                .iter()
                .zip(&texts)
                .filter(|(_, text)| **text == texts[index])
                .map(|(&target, _)| target)
                .collect();
            terminal::remark(format!("`{name}` failed on {}:", alike.join(", ")));
            terminal::tell(report);
        }
    }
}
