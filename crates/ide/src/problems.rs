//! An error or a warning as an editor shows it: one text, at one place.

use ply8_source::{Diagnostic, FileId, Label};

pub struct Problem<'a> {
    /// The first of the diagnostic's places that the user can edit.
    pub place: Option<&'a Label>,
    /// With its notes and helps, a line each.
    pub message: String,
}

pub fn problem(diagnostic: &Diagnostic, is_editable: impl Fn(FileId) -> bool) -> Problem<'_> {
    let place = diagnostic.labels.iter().find(|label| is_editable(label.span.file));
    let notes = diagnostic.notes.iter().map(|note| format!("note: {note}"));
    let helps = diagnostic.helps.iter().map(|help| format!("help: {help}"));
    let said = place.map(|label| label.message.clone()).filter(|said| !diagnostic.message.contains(said));
    let lines: Vec<_> =
        [diagnostic.message.clone()].into_iter().chain(said).chain(notes).chain(helps).collect();
    Problem { place, message: lines.join("\n") }
}
