//! The table of the files that a run has read.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use crate::{Diagnostic, FileId, Span, decode, is_line_end};

pub const MAX_FILE_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    /// The bytes as they were saved, if the text has U+FFFD in place of some.
    saved: Option<Vec<u8>>,
    /// Found when first needed, since most files never appear in a message.
    line_starts: OnceLock<Vec<u32>>,
}

impl File {
    fn line_starts(&self) -> &[u32] {
        let ends_line = |&(at, _): &(usize, &str)| !self.text[at..].starts_with("\r\n");
        let after_breaks =
            self.text.match_indices(is_line_end).filter(ends_line).map(|(at, _)| at as u32 + 1);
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
    pub fn add(&mut self, name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Result<FileId, Diagnostic> {
        let (name, bytes) = (name.into(), bytes.as_ref());
        if bytes.len() > MAX_FILE_BYTES {
            let (size, limit) = (bytes.len(), MAX_FILE_BYTES >> 20);
            return Err(Diagnostic::error(format!(
                "cannot read `{name}`: it has {size} bytes, and the limit is {limit} MiB"
            )));
        }
        let text = decode(bytes);
        // A text that had to be copied was either UTF-16 or not all UTF-8.
        let is_lossy = matches!(text, Cow::Owned(_)) && !matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let file = self.add_text(name, text);
        self.files[file.0 as usize].saved =
            is_lossy.then(|| bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).to_vec());
        Ok(file)
    }

    /// The bytes of a file that is not all UTF-8. Its text has one U+FFFD for each invalid sequence in them.
    pub fn undecoded(&self, file: FileId) -> Option<&[u8]> {
        self.files[file.0 as usize].saved.as_deref()
    }

    /// Adds text that comes from no file.
    pub fn add_text(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        self.files.push(File {
            name: name.into(),
            text: text.into(),
            saved: None,
            line_starts: OnceLock::new(),
        });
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
        start.and_then(|&start| file.text[start as usize..].split(is_line_end).next()).unwrap_or("")
    }
}
