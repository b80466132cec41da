//! Chooses the dialect.
//!
//! A source is first read in the one that was given, or that its CPU has by default. Only if that fails are
//! its lines searched for the marks of another, so no source that assembles can change its meaning.

use std::collections::VecDeque;

use ply8_source::{Diagnostic, FileId, Sources, is_line_end};

use super::assemble_as;
use crate::cpus::{InstructionSet, syntax_of};
use crate::dialects::{Glance, foreign};
use crate::{Assembly, Dialect, Loader, Options, Result, limits};

/// Assembles `file` and all that it includes.
pub fn assemble(
    sources: &mut Sources,
    file: FileId,
    options: &Options,
    loader: &mut Loader,
) -> Result<Assembly, Vec<Diagnostic>> {
    let syntax = if options.is_8080 { InstructionSet::intel().syntax } else { syntax_of(options.cpu) };
    let mut dialect = options.dialect.unwrap_or_else(|| match syntax.dialect(sources.text(file)) {
        Dialect::Zilog if options.config.is_some() => Dialect::Ca65,
        detected => detected,
    });
    let (first, known_files) = (dialect, sources.files().count());
    let mut errors = match assemble_as(dialect, sources, file, options, loader) {
        Err(errors) if !errors.iter().any(limits::was_passed) => errors,
        outcome => return outcome,
    };

    let others = if options.dialect.is_none() { syntax.other_dialects() } else { &[] };
    let (mut candidates, mut tried): (VecDeque<_>, _) =
        (others.iter().chain(dialect.rules().variants).copied().collect(), vec![dialect]);
    while let Some(other) = candidates.pop_front() {
        let is_mark = |line: &str| (other.rules().is_mark)(&Glance::at(line));
        let mut files = sources.files().skip(known_files).chain([file]);
        if tried.contains(&other) || !files.any(|file| sources.text(file).split(is_line_end).any(is_mark)) {
            continue;
        }
        tried.push(other);
        let new_errors = match assemble_as(other, sources, file, options, loader) {
            Ok(assembly) => return Ok(assembly),
            Err(errors) => errors,
        };
        let is_mended = |error: &Diagnostic| {
            is_mark(line_of(sources, error)) && new_errors.iter().all(|new| new.message != error.message)
        };
        if new_errors.len() < errors.len() || errors.iter().any(is_mended) {
            (dialect, errors) = (other, new_errors);
        }
        candidates.extend(other.rules().variants);
    }

    if let Some(error) = foreign_error(sources, options, &errors) {
        return Err(error.into());
    }
    if dialect != first {
        errors[0]
            .notes
            .push(format!("the source is read as with `--dialect {dialect}`, since it has that one's marks"));
    } else if let Some(other) = others
        .iter()
        .find(|&&other| !tried.contains(&other) && assemble_as(other, sources, file, options, loader).is_ok())
    {
        errors[0].helps.push(format!(
            "the source assembles with `--dialect {other}`, if that is what it was written for"
        ));
    }
    Err(errors)
}

fn line_of<'a>(sources: &'a Sources, error: &Diagnostic) -> &'a str {
    sources.locate(error.span()).map_or("", |place| sources.line(error.span().file, place.line))
}

/// One error in place of all, if they come of the source being for an assembler that is not read.
fn foreign_error(sources: &Sources, options: &Options, errors: &[Diagnostic]) -> Option<Diagnostic> {
    let find = |assembler_of: fn(_, &str) -> _| {
        errors
            .iter()
            .find_map(|error| Some((assembler_of(options.cpu, line_of(sources, error))?, error.span())))
    };
    let (assembler, place): (&str, _) =
        find(foreign::assembler_of).or_else(|| find(foreign::likely_assembler_of))?;
    let error =
        Diagnostic::error(format!("this source seems to be written for {assembler}, which is not supported"));
    Some(error.at(place).note(format!("the dialects are {}", Dialect::ALL.map(Dialect::name).join(", "))))
}
