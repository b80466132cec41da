//! What one pass has to say.

use ply8_source::{Diagnostic, Span};

use crate::limits;

#[derive(Default)]
pub struct Reports {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// What `echo` printed.
    pub messages: Vec<String>,
    /// The line outside any macro from which the current one was reached.
    pub macro_call: Option<Span>,
}

impl Reports {
    pub fn add(&mut self, mut diagnostic: Diagnostic, call: Option<Span>) {
        if let Some(call) = call.filter(|&call| call != diagnostic.span()) {
            diagnostic = diagnostic.label(call, "in this macro call");
        }
        let list = if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings };
        let repeats =
            |other: &Diagnostic| other.labels == diagnostic.labels && other.message == diagnostic.message;
        if list.len() < limits::DIAGNOSTICS && !list.iter().any(repeats) {
            list.push(diagnostic);
        }
    }
}
