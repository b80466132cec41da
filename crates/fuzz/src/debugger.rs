//! Steps through a program in the debugger, and holds all that it shows against the interpreter.

use std::collections::BTreeMap;
use std::ops::Range;

use ply8_build::{Opt, Purpose};
use ply8_debug::{Console, Debugger, Job};
use ply8_drive::{Runner, Transcript};

use crate::compare::{Subject, prepare};
use crate::glue::glue;

/// A longer run is passed over.
const MOST_STOPS: usize = 1500;
const MOST_CYCLES: u64 = 100_000_000;

/// One frame at one stop.
#[derive(Clone, Debug, PartialEq)]
struct View {
    statement: Range<usize>,
    is_innermost: bool,
    /// As `name: type = value`. Only the innermost frame has the globals, which come first.
    variables: Vec<String>,
}

/// A run in the interpreter's debugger, line by line.
pub struct Walk {
    source: String,
    input: u8,
    views: Vec<View>,
}

/// How many variables, at all stops together, had a value and how many did not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub shown: usize,
    pub missing: usize,
}

struct Text(String);

impl Console for Text {
    fn write(&mut self, text: &str) {
        self.0 += text;
    }
}

impl Walk {
    /// `None` for a program that needs interrupts or assembly, or runs too long. Its device becomes a variable.
    pub fn new(source: &str, input: u8) -> Result<Option<Self>, String> {
        if source.contains("on_tick") || source.contains("callback") {
            return Ok(None);
        }
        let source = source.replace("#[at(DEVICE)] device", "var");
        // A shared variable is shown as memory has it, whichever statement the optimiser has put there.
        let source = source.replace("#[shared] ", "");
        let views = views(&source, input, Subject { target: Runner::INTERPRETER, opt: Opt::None })?;
        Ok(views.map(|views| Walk { source, input, views }))
    }

    /// Unoptimised code must show the same at the same stops. What optimised code shows in a frame must all hold
    /// together at some time when the interpreter is at that statement.
    pub fn check(&self, subject: Subject) -> Result<Coverage, String> {
        let found = views(&self.source, self.input, subject)?.ok_or("it stops far more often")?;
        let wrong = |view: &View| {
            format!("at `{}` it shows {:#?}", &self.source[view.statement.clone()], view.variables)
        };
        if subject.opt == Opt::None && found != self.views {
            let first = found.iter().zip(&self.views).find(|(found, expected)| found != expected);
            return Err(first.map_or("it stops more or less often".to_owned(), |it| {
                format!("{}, but {}", wrong(it.0), wrong(it.1))
            }));
        }
        let mut coverage = Coverage::default();
        for view in &found {
            let (shown, missing): (Vec<_>, Vec<_>) = view.variables.iter().partition(|it| !it.contains('<'));
            let is_there =
                |it: &&View| (&it.statement, it.is_innermost) == (&view.statement, view.is_innermost);
            // The interpreter's walk stops only where a line begins.
            let visits: Vec<&View> = self.views.iter().filter(is_there).collect();
            if visits.is_empty() {
                continue;
            }
            if !visits.iter().any(|visit| shown.iter().all(|variable| visit.variables.contains(variable))) {
                let never =
                    shown.iter().filter(|&it| !visits.iter().any(|visit| visit.variables.contains(it)));
                return Err(format!(
                    "{}, and the interpreter never has {:?}",
                    wrong(view),
                    never.collect::<Vec<_>>()
                ));
            }
            coverage =
                Coverage { shown: coverage.shown + shown.len(), missing: coverage.missing + missing.len() };
        }
        Ok(coverage)
    }

    /// Holds the walk itself against the program's own reading of its variables, by a `debug_print` before each line.
    /// Gives how many lines were printed.
    pub fn check_by_printing(&self) -> Result<usize, String> {
        let (mut prints, mut expected) = (BTreeMap::new(), Vec::new());
        for view in self.views.iter().filter(|view| view.is_innermost) {
            let before = self.source[..view.statement.start].trim_end_matches(' ');
            if before.ends_with('\n') && before.trim_end().ends_with([';', '{', '}']) {
                let parts = view
                    .variables
                    .iter()
                    .filter_map(|it| Some((it.split_once(": ")?.0, it.split_once(" = ")?.1)));
                let mut variables: BTreeMap<&str, &str> = parts.collect();
                variables.retain(|name, value| !value.contains('[') && !name.contains("::") && *name != "_");
                let (names, values): (Vec<_>, Vec<_>) = variables.into_iter().unzip();
                prints.insert(view.statement.start, format!("debug_print({}); ", names.join(", ")));
                expected.push(values.join(" "));
            }
        }
        let mut source = self.source.to_owned();
        prints.iter().rev().for_each(|(&at, print)| source.insert_str(at, print));
        let ((toolchain, mut options), transcript) = (prepare(&glue(&source, None)), Transcript::default());
        options.prints = true;
        Runner::build(&toolchain, Runner::INTERPRETER, &options, Purpose::Ship)
            .and_then(|runner| {
                runner.call_printing(self.input, MOST_CYCLES, &mut Vec::new(), transcript.printer())
            })
            .map_err(|report| report.to_string())?;
        let printed = transcript.take();
        let first = printed.iter().zip(&expected).find(|(printed, expected)| printed != expected);
        if printed == expected {
            Ok(printed.len())
        } else {
            Err(format!("printed and shown differ: {first:?}"))
        }
    }
}

/// Every frame at every stop of `step` in the program's own file, unless there are too many.
fn views(source: &str, input: u8, subject: Subject) -> Result<Option<Vec<View>>, String> {
    let glued = subject.glue(source);
    let ((toolchain, mut options), job) = (prepare(&glued), Job::Main { input });
    options.opt = Some(subject.opt);
    let built = match subject.target {
        Runner::INTERPRETER => toolchain
            .target(Runner::INTERPRETED)
            .and_then(|target| ply8_debug::Subject::interpreted(&toolchain, &target, &options, job)),
        name => toolchain
            .target(name)
            .and_then(|target| ply8_debug::Subject::compiled(&toolchain, &target, &options, job, false)),
    };
    let built = built.map_err(|report| report.to_string())?;
    let (mut debugger, mut views) = (Debugger::new(&built, MOST_CYCLES), Vec::new());
    let ask = |debugger: &mut Debugger, command: &str| {
        let mut text = Text(String::new());
        debugger.obey(command, &mut text).map(|_| text.0)
    };
    let own_file = format!(" at {}:", glued.files[0].0);
    let mut command = "start";
    // Optimised code may come back to a line.
    for _ in 0..if subject.opt == Opt::None { MOST_STOPS } else { 10 * MOST_STOPS } {
        if ask(&mut debugger, std::mem::replace(&mut command, "step"))?.contains("The program has ended") {
            return Ok(Some(views));
        }
        let (mut frame, mut is_innermost) = (ask(&mut debugger, "frame 0"), true);
        while frame.is_ok_and(|text| text.contains(&own_file)) {
            let mut variables = Vec::new();
            for topic in &["info variables", "info args", "info locals"][usize::from(!is_innermost)..] {
                let text = ask(&mut debugger, topic)?;
                variables.extend(
                    text.lines()
                        .filter(|it| it.contains(" = ") && !it.contains("<a device>"))
                        .map(str::to_owned),
                );
            }
            views.extend(debugger.position().map(|at| View {
                statement: at.range(),
                is_innermost,
                variables,
            }));
            (frame, is_innermost) = (ask(&mut debugger, "up"), false);
        }
    }
    Ok(None)
}
