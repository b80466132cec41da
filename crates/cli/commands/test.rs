use ply8_build::{Options, Purpose, Report, Toolchain};
use ply8_drive::Runner;
use rayon::prelude::*;
use serde::Serialize;

use crate::choices::Subject;
use crate::failure::{Failure, Outcome};
use crate::terminal;

/// Run `#[test]` functions in the interpreter and on each CPU
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ply8 test mine.ply\n  ply8 test --engine micro --target f8 --filter castling"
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
    let options = args.subject.options(toolchain)?;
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
    targets.retain(|&name| args.targets.is_empty() || args.targets.iter().any(|wanted| wanted == name));

    let runs: Vec<_> =
        names.iter().flat_map(|&name| targets.iter().map(move |&target| (name, target))).collect();
    let results: Vec<_> = runs
        .par_iter()
        .map(|(name, target)| run_test(toolchain, &options, name, target, args.max_cycles))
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

fn run_test(
    toolchain: &Toolchain,
    options: &Options,
    name: &str,
    target: &str,
    limit: u64,
) -> Result<(), Report> {
    let runner = Runner::build(toolchain, target, options, Purpose::Test(name))?;
    match runner.call(0, limit, &mut Vec::new())?.result {
        0 => Ok(()),
        assertion => Err(runner.failed_assertion(assertion)),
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
