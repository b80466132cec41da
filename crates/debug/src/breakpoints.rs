//! Breakpoints and watchpoints, and how their places are named.

use std::collections::BTreeSet;

use ply8_source::{FileId, Span, closest};

use crate::expression::{Expression, number};
use crate::scope::last_segment;
use crate::stack::Notice;
use crate::subject::{NO_ADDRESSES, Subject};

pub struct Point {
    pub number: usize,
    pub kind: Kind,
    pub condition: Option<Expression>,
    pub is_temporary: bool,
    pub is_enabled: bool,
    pub hits: u64,
}

pub enum Kind {
    Break(Location),
    Watch(Watch),
}

pub struct Watch {
    pub expression: Expression,
    pub file: Option<FileId>,
    /// The depth and the serial number of the frame whose locals it names, if any.
    pub frame: Option<(usize, u64)>,
    /// The last value that was known.
    pub value: Option<String>,
}

pub enum Location {
    /// The text of each function of the name.
    Functions(Vec<Span>),
    /// The statements that begin on the line, in each file of the name.
    Statements(Vec<Span>),
    Address(u16),
}

pub fn title(is_temporary: bool) -> &'static str {
    if is_temporary { "Temporary breakpoint" } else { "Breakpoint" }
}

/// Those that have code. In optimised code a statement, or a whole function, may have none.
fn statements(subject: &Subject) -> BTreeSet<Span> {
    if subject.is_traced {
        let symbols = subject.symbols();
        symbols.functions.iter().flat_map(|function| &function.statements).copied().collect()
    } else {
        subject.code.instructions.values().flat_map(|it| &it.path).map(|level| level.statement).collect()
    }
}

/// The functions of the program that a name may mean, each with its text.
pub fn functions<'a>(subject: &'a Subject, name: &str) -> Vec<(Span, &'a str)> {
    let program = &subject.symbols().program;
    let used = program.functions.iter().filter_map(|function| subject.outline().around(function.span));
    let mut found: Vec<_> = used.collect::<BTreeSet<_>>().into_iter().collect();
    let name = name.split('<').next().unwrap_or(name);
    let is_exact = found.iter().any(|it| it.1 == name);
    // A module may offer another's function.
    found.retain(|it| if is_exact { it.1 == name } else { last_segment(it.1) == last_segment(name) });
    found
}

/// `FILE:LINE`, or a `LINE` of the present file.
pub fn lines(
    subject: &Subject,
    text: &str,
    present: Option<FileId>,
) -> Option<Result<(Vec<FileId>, u32), String>> {
    let (name, line) = text.rsplit_once(':').map_or((None, text), |(name, line)| (Some(name), line));
    let (line, sources) = (line.parse().ok()?, subject.sources());
    let Some(name) = name else {
        return Some(
            present.map(|file| (vec![file], line)).ok_or("name the file too, as in FILE:LINE".to_owned()),
        );
    };
    let name = name.replace('\\', "/");
    let name = name.trim_start_matches("./");
    let ends_with = |path: &str, end: &str| {
        path.strip_suffix(end).is_some_and(|it| it.is_empty() || it.ends_with(['/', ':']))
    };
    let is_it = |&file: &FileId| {
        let path = sources.name(file).replace('\\', "/");
        ends_with(&path, name) || ends_with(name, &path)
    };
    let files: Vec<FileId> = sources.files().filter(is_it).collect();
    Some(if files.is_empty() { Err(format!("the program has no file `{name}`")) } else { Ok((files, line)) })
}

impl Location {
    pub fn parse(subject: &Subject, text: &str, present: Option<FileId>) -> Result<Location, String> {
        if let Some(address) = text.strip_prefix('*') {
            subject.program().ok_or(NO_ADDRESSES)?;
            let address = number(address.trim()).and_then(|it| it.try_into().ok());
            return address
                .map(Location::Address)
                .ok_or_else(|| "write an address as in `*0x1234`".to_owned());
        }
        if let Some(lines) = lines(subject, text, present) {
            let (files, line) = lines?;
            let found: Vec<Span> = files.iter().flat_map(|&file| from_line(subject, file, line)).collect();
            let reason = if subject.is_traced {
                "has no statement that the program can reach"
            } else {
                "has no code left"
            };
            return if found.is_empty() {
                Err(format!("`{text}` {reason}"))
            } else {
                Ok(Location::Statements(found))
            };
        }
        let linked = subject.program().map(|program| program.internals().linked);
        let (functions, statements) = (functions(subject, text), statements(subject));
        let has_code = |&(text, name): &(Span, &str)| {
            subject.is_traced
                || statements.iter().any(|&it| text.contains(it))
                || linked.is_some_and(|it| it.symbol(name).is_some())
        };
        if functions.iter().any(has_code) {
            return Ok(Location::Functions(functions.into_iter().filter(has_code).map(|it| it.0).collect()));
        }
        let names = subject.outline().functions().iter().map(|it| last_segment(&it.1));
        match linked.and_then(|linked| linked.address_of(text)) {
            _ if !functions.is_empty() => Err(format!("the optimiser has left no code of `{text}`")),
            Some(address) => Ok(Location::Address(address)),
            None if names.clone().any(|it| it == last_segment(text)) => {
                Err(format!("`{text}` is never called at run time"))
            }
            None => {
                let close = closest(last_segment(text), names).map(|it| format!("; did you mean `{it}`?"));
                Err(format!("there is no function `{text}`{}", close.unwrap_or_default()))
            }
        }
    }

    /// The depth of the frame in which a notice meets it.
    pub fn is_met_by(&self, notice: &Notice) -> Option<usize> {
        match (self, notice) {
            (Location::Functions(texts), &Notice::Entered { depth, at }) => {
                texts.iter().any(|it| it.contains(at)).then_some(depth)
            }
            (Location::Statements(all), &Notice::Statement { depth, at, begins_line: true }) => {
                all.contains(&at).then_some(depth)
            }
            _ => None,
        }
    }

    pub fn describe(&self, subject: &Subject) -> String {
        let spans = match self {
            Location::Address(address) => {
                return format!("${address:04X} in {}", crate::listing::symbol_at(subject, *address));
            }
            Location::Functions(spans) | Location::Statements(spans) => spans,
        };
        let place =
            |&span: &Span| Some(format!("{} in {}", subject.place(span)?, subject.outline().around(span)?.1));
        let mut places: Vec<String> = spans.iter().filter_map(place).collect();
        places.dedup();
        places.join(" and ")
    }
}

/// The statements of a line, or else of the next line in the same function that has any.
fn from_line(subject: &Subject, file: FileId, line: u32) -> Vec<Span> {
    let begins_by_then =
        |span| subject.outline().around(span).is_some_and(|(text, _)| subject.line_of(text) <= line);
    let mut later: Vec<Span> = statements(subject).into_iter().filter(|it| it.file == file).collect();
    later.retain(|&span| subject.line_of(span) >= line && begins_by_then(span));
    let first = later.first().map(|&span| subject.line_of(span));
    later.into_iter().take_while(|&span| Some(subject.line_of(span)) == first).collect()
}
