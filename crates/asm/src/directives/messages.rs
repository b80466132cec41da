//! Directives by which a source speaks or checks.

use ply8_isa::Cpu;
use ply8_source::Diagnostic;

use super::Directive;
use crate::assembler::Assembler;
use crate::syntax::{Kind, Line, string_bytes};
use crate::value::is_true;
use crate::{Result, limits};

impl Assembler<'_, '_> {
    /// The source's own choice of CPU must be the one asked for.
    pub fn processor(&self, head: Line, name: Line) -> Result<()> {
        let written = if name.is_empty() { head.text() } else { name.text() };
        let cpu = match written.trim_matches(['"', '\'', '.']).to_ascii_lowercase().as_str() {
            "z80" | "z80undoc" | "nsc800" => Some(Cpu::Z80),
            "6502" | "6502x" | "6507" | "6510" | "p02" => Some(Cpu::Mos6502),
            "f8" | "3850" | "3870" | "mk3870" => Some(Cpu::F8),
            "8048" | "8035" | "8039" | "8049" => Some(Cpu::I8048),
            _ => None,
        };
        if cpu == Some(self.cpu) {
            return Ok(());
        }
        Err(name
            .error(format!("this source is for {written}, but it is being assembled for the {}", self.cpu)))
    }

    /// ca65's `.feature`. Most only allow a spelling, and all spellings are allowed anyway.
    pub fn feature(&mut self, line: &mut Line) -> Result<()> {
        while !line.is_empty() {
            let feature = line.take_operand();
            line.take(1);
            let is_on = !matches!(
                feature.part(feature.tokens.len().min(1)..feature.tokens.len()).text(),
                "-" | "off"
            );
            match feature
                .text()
                .split([' ', '\t', '+', '-'])
                .next()
                .unwrap_or("")
                .to_ascii_lowercase()
                .as_str()
            {
                "org_per_seg" => self.pass.output.shares_phase = !is_on,
                "force_range" => self.pass.truncates = is_on,
                name @ ("string_escapes" | "bracket_as_indirect" | "missing_char_term") if is_on => {
                    return Err(feature.error(format!("the feature `{name}` is not supported")));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn message(&mut self, directive: Directive, head: Line, line: &mut Line) {
        let mut text = self.message_text(line.take_rest());
        if directive == Directive::Print {
            if self.pass.messages.len() < limits::MESSAGES {
                self.pass.messages.push(text);
            }
            return;
        }
        // dasm's `err` has no text, and follows an `echo`.
        if text.is_empty() {
            text = self
                .pass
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
                String::from_utf8_lossy(&string_bytes(piece.text(), self.dialect)).into_owned()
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
    pub fn assert(&mut self, line: &mut Line) -> Result<()> {
        let condition = *line;
        let holds = self.constant(line)?.is_none_or(|number| is_true(number, self.dialect));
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
