//! Between offsets and the positions that editors use.

use ply8_source::is_line_end;

/// Both count from 0, and columns in UTF-16 units, as in JavaScript and the language server protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let ends = text.match_indices(is_line_end).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Lines { text, starts: std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Position {
            line: line as u32,
            column: self.text[self.starts[line]..offset].encode_utf16().count() as u32,
        }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, Position { line, column }: Position) -> usize {
        let Some(&start) = self.starts.get(line as usize) else { return self.text.len() };
        let mut units = 0;
        let is_before = |c: &char| {
            units += c.len_utf16() as u32;
            units <= column && !is_line_end(*c)
        };
        start + self.text[start..].chars().take_while(is_before).map(char::len_utf8).sum::<usize>()
    }
}
