//! Errors and warnings, together with the text that they point into.

use std::fmt;

use ply8_source::{Diagnostic, Sources, Style};

/// What went wrong, or what deserves a warning. It prints with source excerpts, as rustc's errors do.
#[derive(Clone, Default)]
pub struct Report {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
}

impl Report {
    #[doc(hidden)]
    pub fn new(sources: &Sources, diagnostics: impl Into<Vec<Diagnostic>>) -> Self {
        Self { sources: sources.clone(), diagnostics: diagnostics.into() }
    }

    #[doc(hidden)]
    pub fn parts(&self) -> (&Sources, &[Diagnostic]) {
        (&self.sources, &self.diagnostics)
    }

    /// Whether there is nothing to tell.
    pub fn is_empty(&self) -> bool {
        self.diagnostics.is_empty()
    }

    /// If nothing is wrong but that the program is too large for the machine, a line that says so.
    pub fn lack_of_room(&self) -> Option<&str> {
        let is_all = self.diagnostics.iter().all(|diagnostic| diagnostic.is_lack_of_room);
        self.diagnostics.first().filter(|_| is_all)?.message.lines().next()
    }

    /// The first error and its place, on one line.
    pub fn headline(&self) -> String {
        let Some(error) = self.diagnostics.iter().find(|it| it.is_error()) else { return String::new() };
        let place = self.sources.locate(error.span()).map(|place| format!(", at {place}"));
        error.message.clone() + &place.unwrap_or_default()
    }

    /// The text with a terminal's colour codes.
    pub fn coloured(&self) -> String {
        self.sources.render(&self.diagnostics, Style::Coloured)
    }
}

impl From<Diagnostic> for Report {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(&Sources::new(), diagnostic)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sources.render(&self.diagnostics, Style::Plain))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Report {}
