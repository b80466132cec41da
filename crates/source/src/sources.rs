//! The table of the files that a run has read.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use crate::{Diagnostic, FileId, Span, decode};

#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    /// Found when first needed, since most files never appear in a message.
    line_starts: OnceLock<Vec<u32>>,
}

impl File {
    fn line_starts(&self) -> &[u32] {
        let after_breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(after_breaks).collect())
    }
}

/// A place as people name it. Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Sources {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file as it was saved; see [`decode`].
    pub fn add<'a>(
        &mut self,
        name: impl Into<String>,
        bytes: impl Into<Cow<'a, [u8]>>,
    ) -> Result<FileId, Diagnostic> {
        let name = name.into();
        match decode(bytes) {
            Ok(text) => Ok(self.add_text(name, text)),
            Err(error) => Err(Diagnostic::error(format!("cannot read `{name}`: {error}"))),
        }
    }

    /// Adds text that is already clean.
    pub fn add_text(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        self.files.push(File { name: name.into(), text: text.into(), line_starts: OnceLock::new() });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].name
    }

    pub fn text(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].text
    }

    /// The text that a span covers; empty if it has no place.
    pub fn snippet(&self, span: Span) -> &str {
        self.files.get(span.file.0 as usize).and_then(|file| file.text.get(span.range())).unwrap_or("")
    }

    /// Where a span starts; `None` for [`Span::NONE`].
    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let file = self.files.get(span.file.0 as usize)?;
        let start = file.text.floor_char_boundary(span.start as usize);
        let line = file.line_starts().partition_point(|&line_start| line_start as usize <= start);
        let column = file.text[file.line_starts()[line - 1] as usize..start].chars().count() + 1;
        Some(Location { file: &file.name, line: line as u32, column: column as u32 })
    }

    /// A line, counted from 1, without its line break; empty past the end.
    pub fn line(&self, file: FileId, line: u32) -> &str {
        let file = &self.files[file.0 as usize];
        let start = file.line_starts().get((line as usize).wrapping_sub(1));
        start.and_then(|&start| file.text[start as usize..].lines().next()).unwrap_or("")
    }
}
