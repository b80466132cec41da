//! Directives by which a source speaks or checks.

use ply8_source::Diagnostic;

use super::Evaluator;
use crate::dialects::Layout;
use crate::directives::Directive;
use crate::syntax::{Kind, Line};
use crate::{Result, limits};

impl Evaluator {
    pub fn message(&mut self, directive: Directive, head: Line, line: &mut Line) {
        let written = line.text();
        let mut text = self.message_text(line.take_rest());
        if directive == Directive::PrintDelimited {
            text = written.trim_matches(|c| written.starts_with(c)).to_owned();
        }
        if matches!(directive, Directive::Print | Directive::PrintDelimited) {
            if self.reports.messages.len() < limits::MESSAGES {
                self.reports.messages.push(text);
            }
            return;
        }
        // dasm's `err` has no text, and follows an `echo`.
        if text.is_empty() {
            text = self
                .reports
                .messages
                .last()
                .map_or_else(|| format!("the source reached `{}`", head.text()), Clone::clone);
        }
        let diagnostic =
            if directive == Directive::Error { Diagnostic::error(text) } else { Diagnostic::warning(text) };
        self.report(diagnostic.at(head.origin()));
    }

    /// Strings and values with commas between them, or else just words.
    fn message_text(&mut self, mut line: Line) -> String {
        let mut pieces = Vec::new();
        while !line.is_empty() {
            let piece = line.take_operand();
            line.take(1);
            pieces.push(if piece.peek() == Kind::Quoted && piece.tokens.len() == 1 {
                String::from_utf8_lossy(&self.names.string_bytes(piece.text())).into_owned()
            } else {
                let value = self.tentatively(|this| this.whole_expression(piece)).ok();
                value
                    .and_then(|value| value.as_constant())
                    .map_or_else(|| piece.text().to_owned(), |n| n.to_string())
            });
        }
        pieces.join(" ")
    }

    /// `assert condition[,error|warning][,"text"]`.
    pub fn assert(&mut self, line: &mut Line, whole_program: bool) -> Result<()> {
        let condition = *line;
        // ca65 leaves to ld65 what it cannot decide.
        if !whole_program
            && self.rules.layout == Layout::Ld65
            && self.preview({ *line }.take_operand()).is_none()
        {
            let warning =
                Diagnostic::warning("this depends on addresses, and the linker checks no assertions");
            self.report(warning.at(line.span()));
            line.take_rest();
            return Ok(());
        }
        let holds = self.condition(line)?.unwrap_or(true);
        let span = line.since(condition).span();
        line.eat(b',');
        let action = line.take(matches!(line.peek(), Kind::Name(_)).into()).text().to_ascii_lowercase();
        line.eat(b',');
        let text = self.message_text(line.take_rest());
        if !holds {
            let text = if text.is_empty() { "assertion failed".to_owned() } else { text };
            let diagnostic =
                if action.ends_with("warning") { Diagnostic::warning(text) } else { Diagnostic::error(text) };
            self.report(diagnostic.at(span));
        }
        Ok(())
    }
}
