//! Errors and warnings: what is wrong, where, and the way out.

use crate::{Span, closest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The first is the place of the fault; the others give context.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
    /// Nothing is wrong but the size of a machine's memory.
    pub is_lack_of_room: bool,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        let (message, labels, notes, helps) = (message.into(), Vec::new(), Vec::new(), Vec::new());
        Self { severity: Severity::Error, message, labels, notes, helps, is_lack_of_room: false }
    }

    pub fn lack_of_room(message: impl Into<String>) -> Self {
        Self { is_lack_of_room: true, ..Self::error(message) }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Underlines a place without a word about it.
    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    /// Underlines a place. [`Span::NONE`] is left out.
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        if !span.is_none() {
            self.labels.push(Label { span, message: message.into() });
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.helps.push(help.into());
        self
    }

    /// Asks "did you mean ...?" if one of the candidates is close to the name.
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        match closest(name, candidates) {
            Some(candidate) => self.help(format!("did you mean `{}`?", candidate.as_ref())),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The place of the fault, or [`Span::NONE`].
    pub fn span(&self) -> Span {
        self.labels.first().map_or(Span::NONE, |label| label.span)
    }
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}
