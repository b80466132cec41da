//! Runs the files in `tests/run` and `tests/errors`.

use ply8_lang::{Compiled, Entry};
use ply8_source::{Diagnostic, Sources, Span, Style};

use crate::case::{Case, cases, run};

const STEPS: u64 = 10_000_000;

#[test]
fn programs_do_what_their_comments_say() {
    let problems: Vec<_> = cases("run").iter().filter_map(|case| check_run(case).err()).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
}

/// The comments pin each fault to its line, and the snapshots pin the whole wording.
#[test]
fn faults_are_reported_where_their_comments_say() {
    let mut problems = Vec::new();
    for case in cases("errors") {
        let mut sources = Sources::new();
        let diagnostics =
            case.compile(&mut sources, case.entry()).map_or_else(|errors| errors, |ok| ok.warnings);
        problems.extend(check_diagnostics(&case, &sources, &diagnostics).err());

        let bare = case.text.lines().map(|line| line.split("//~").next().unwrap().trim_end());
        let bare = Case { name: case.name.clone(), text: bare.collect::<Vec<_>>().join("\n") };
        let diagnostics =
            bare.compile(&mut sources, case.entry()).map_or_else(|errors| errors, |ok| ok.warnings);
        insta::with_settings!({ snapshot_path => "../errors", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(case.name.trim_end_matches(".ply"), sources.render(&diagnostics, Style::Plain));
        });
    }
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
}

fn line_of(sources: &Sources, span: Span) -> &str {
    sources.locate(span).map_or("", |at| sources.line(span.file, at.line))
}

fn check_diagnostics(case: &Case, sources: &Sources, diagnostics: &[Diagnostic]) -> Result<(), String> {
    let marks = |line: &str| line.split("//~").skip(1).map(|mark| mark.trim().to_owned()).collect::<Vec<_>>();
    let mut expected: Vec<_> =
        case.text.lines().flat_map(|line| marks(line).into_iter().map(move |mark| (line, mark))).collect();
    let mut unexpected = diagnostics.to_vec();
    unexpected.retain(|diagnostic| {
        let here = line_of(sources, diagnostic.span());
        // A fault that lies in no file is marked on a line of its own.
        let fits = |(line, mark): &(&str, String)| {
            (*line == here || line.starts_with("//~")) && diagnostic.message.contains(mark)
        };
        expected.iter().position(fits).map(|found| expected.remove(found)).is_none()
    });
    if expected.is_empty() && unexpected.is_empty() {
        return Ok(());
    }
    Err(format!(
        "{}: missing {expected:#?}, unexpected:\n{}",
        case.name,
        sources.render(&unexpected, Style::Plain)
    ))
}

fn build(case: &Case, sources: &mut Sources, entry: Entry) -> Result<Compiled, String> {
    case.compile(sources, entry).map_err(|errors| sources.render(&errors, Style::Plain))
}

fn check_run(case: &Case) -> Result<(), String> {
    let sources = &mut Sources::new();
    let Compiled { program, warnings, tests, .. } = build(case, sources, case.entry())?;
    check_diagnostics(case, sources, &warnings)?;
    let wrong =
        |what: &str, found: &dyn std::fmt::Debug| Err(format!("{}: {what}: found {found:?}", case.name));
    assert!(case.text.contains("//= ") || !tests.is_empty(), "{} expects nothing", case.name);

    for directive in case.directives("main(") {
        let (input, expected) = directive.split_once(") ").unwrap();
        let outcome = run(&program, input.parse().unwrap(), STEPS);
        let as_expected = match (&outcome, expected.strip_prefix("traps: ")) {
            (Ok(result), None) => expected == format!("== {result}"),
            (Err(trap), Some(text)) => {
                trap.to_string().contains(text) && line_of(sources, trap.span).contains("//!")
            }
            _ => false,
        };
        if !as_expected {
            return wrong(
                &format!("main({directive}"),
                &outcome.map_err(|trap| (trap.kind, sources.locate(trap.span))),
            );
        }
    }
    let functions = program.functions.iter().map(|function| function.name.as_str()).collect();
    let objects = program.objects.iter().map(|object| object.name.as_str()).collect();
    for (word, mut names) in [("functions", functions), ("objects", objects)] as [(_, Vec<_>); 2] {
        let mut expected: Vec<_> = case.directives(word).flat_map(str::split_whitespace).collect();
        expected.sort_unstable();
        names.sort_unstable();
        if !expected.is_empty() && expected != names {
            return wrong(word, &names);
        }
    }
    for test in &tests {
        let outcome = run(&build(case, sources, Entry::Tests(&[&test.name]))?.program, 0, STEPS);
        match (outcome, case.directives("fails").any(|name| name == test.name)) {
            (Ok(0), false) => {}
            (Err(trap), true) if line_of(sources, trap.span).contains("//!") => {}
            (other, _) => {
                return wrong(&test.name, &other.map_err(|trap| (trap.kind, sources.locate(trap.span))));
            }
        }
    }
    Ok(())
}
