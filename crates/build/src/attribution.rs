//! Charges each byte of compiled code to the source function that caused it.

use std::collections::{BTreeMap, BTreeSet};

use ply8_codegen::{FunctionCode, Line};
use ply8_source::{FileId, Span};

use crate::Program;

/// The bundled module of the opening book.
const BOOK: &str = "ply8:engine-src/book.ply";

/// What a piece of a program is there for.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// The engine's file and all that it uses, apart from its host and the book.
    Engine,
    Book,
    /// All other source. In a program without an engine, that is all of it.
    FrontEnd,
    /// Routines that the compiler adds, such as multiplication.
    Runtime,
}

/// A function of the source, or a routine of the runtime, with all its code.
#[doc(hidden)]
pub struct Origin<'a> {
    pub name: &'a str,
    /// From its name to its end.
    pub text: Span,
    pub part: Part,
    /// Each with the compiled function that it is in.
    pub instructions: Vec<(&'a FunctionCode, &'a Line)>,
}

#[doc(hidden)]
impl Origin<'_> {
    pub fn bytes(&self) -> u32 {
        self.instructions.iter().map(|(_, line)| u32::from(line.size)).sum()
    }
}

/// The files that the engine's leads to. `imports` has who asked for a file, and that file. The host is bound, not asked for.
pub(crate) fn engine_files(engine: Option<&str>, imports: &[(String, String)]) -> BTreeSet<String> {
    let (mut files, mut pending) = (BTreeSet::new(), Vec::from_iter(engine));
    while let Some(file) = pending.pop() {
        if files.insert(file.to_owned()) {
            pending.extend(imports.iter().filter(|import| import.0 == file).map(|import| import.1.as_str()));
        }
    }
    files
}

impl Program {
    /// In the order of their names. An instruction that several places share counts to one of them, and one
    /// with no place of its own to the function of the instruction before it.
    #[doc(hidden)]
    pub fn origins(&self) -> Vec<Origin<'_>> {
        let Some(code) = &self.code else { return Vec::new() };
        let mut origins = BTreeMap::new();
        for function in code.functions.iter().filter(|function| self.linked.symbol(&function.name).is_some())
        {
            let outline = &self.notes.outline;
            let origin_of = |line: &Line| {
                let inlined = || code.debug.chain(line.location).next();
                let of_runtime = || inlined().map(|call| (call.declared, call.callee.as_str()));
                let of_inlined = || of_runtime().map(|it| outline.around(it.0).unwrap_or(it));
                outline.around(line.location.span).or_else(of_inlined)
            };
            // What comes before the first place is the function's own.
            let mut located = function.lines.iter().filter(|line| !line.location.span.is_none());
            let outermost =
                |line: &Line| code.debug.chain(line.location).last().map_or(line.location, |it| it.call);
            let own = located.next().and_then(|line| outline.around(outermost(line).span));
            let mut current = own.unwrap_or((Span::NONE, &function.name));
            for line in &function.lines {
                current = origin_of(line).unwrap_or(if own.is_some() {
                    current
                } else {
                    (Span::NONE, &function.name)
                });
                let (text, name) = current;
                let new = || Origin { name, text, part: self.part_of(text.file), instructions: Vec::new() };
                origins.entry((name, text)).or_insert_with(new).instructions.push((function, line));
            }
        }
        origins.into_values().collect()
    }

    /// Each table's part and bytes.
    #[doc(hidden)]
    pub fn tables_by_part(&self) -> Vec<(Part, u32)> {
        let Some(code) = &self.code else { return Vec::new() };
        let declared =
            |name: &str| code.debug.variables.iter().rfind(|it| it.name == name).map(|it| it.declared);
        // The halves of a table of words have one more dot in their names.
        let whole = |name: &str| declared(name).or_else(|| declared(name.rsplit_once('.')?.0));
        let part = |name: &str| self.part_of(whole(name).unwrap_or(Span::NONE).file);
        code.tables.iter().map(|table| (part(&table.name), table.bytes)).collect()
    }

    fn part_of(&self, file: FileId) -> Part {
        match (file != Span::NONE.file).then(|| self.sources.name(file)) {
            None => Part::Runtime,
            Some(BOOK) => Part::Book,
            Some(name) if self.notes.engine_files.contains(name) => Part::Engine,
            Some(_) => Part::FrontEnd,
        }
    }
}
