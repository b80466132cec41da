//! The source with the address and bytes of each line. Lines that a macro made are marked with `+`.

use std::fmt::Write;
use std::ops::Range;

use crate::emitter::{Output, Section};
use crate::syntax::Line;

const BYTES_PER_ROW: usize = 4;
/// Space and included binaries are cut short after this many.
const ROWS_PER_LINE: usize = 8;

/// The bytes are looked up last, since a forward reference may be filled in after its line.
pub struct Entry {
    text: String,
    is_expanded: bool,
    address: i64,
    section: usize,
    bytes: Range<usize>,
}

impl Entry {
    /// For a line that has just written `count` bytes.
    pub fn new(line: Line, output: &Output, count: usize) -> Entry {
        let end = output.section().size as usize;
        Entry {
            text: line.whole_text().to_owned(),
            is_expanded: line.is_expanded(),
            address: output.here().number - count as i64,
            section: output.section_number() as usize,
            bytes: end.saturating_sub(count)..end,
        }
    }
}

pub fn render(entries: &[Entry], sections: &[Section]) -> String {
    let mut listing = String::new();
    for entry in entries {
        let bytes = sections[entry.section].bytes.get(entry.bytes.clone()).unwrap_or_default();
        let mut rows = (entry.address..).step_by(BYTES_PER_ROW).zip(bytes.chunks(BYTES_PER_ROW)).map(row);
        let reserved = || (!entry.bytes.is_empty()).then(|| row((entry.address, &[])));
        let first = rows.next().or_else(reserved).unwrap_or_default();
        let line = format!("{first:<18}{}\t{}", if entry.is_expanded { '+' } else { ' ' }, entry.text);
        let _ = writeln!(listing, "{}", line.trim_end());
        listing.extend(rows.by_ref().take(ROWS_PER_LINE - 1).map(|row| row + "\n"));
        listing.extend(rows.next().map(|_| "      ...\n"));
    }
    listing
}

fn row((address, bytes): (i64, &[u8])) -> String {
    bytes.iter().fold(format!("{address:04X} "), |row, byte| format!("{row} {byte:02X}"))
}
