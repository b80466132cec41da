//! `%if` and its kin. Each test becomes an expression, for the conditions that all dialects share.

use super::macros::Signature;
use super::pieces::{self, Piece};
use super::string;
use crate::Result;
use crate::directives::Directive;
use crate::evaluator::Evaluator;
use crate::preprocessor::{Preprocessor, Test};
use crate::syntax::Line;

const TESTS: [&str; 11] = ["", "def", "idn", "idni", "id", "num", "str", "empty", "token", "macro", "ctx"];

impl Preprocessor<'_, '_> {
    /// Runs `directive` if it is a conditional one, and tells whether it is.
    pub(super) fn condition(
        &mut self,
        eval: &mut Evaluator,
        directive: &str,
        head: Line,
        line: Line,
    ) -> Result<bool> {
        let mut operands = line.part(head.tokens.len()..line.tokens.len());
        let (is_first, test) = match directive {
            "else" => return self.next_arm(eval, Directive::Else, head, &mut operands).map(|()| true),
            "endif" => return self.end_condition(head, &mut operands).map(|()| true),
            _ if let Some(test) = directive.strip_prefix("if") => (true, test),
            _ if let Some(test) = directive.strip_prefix("elif") => (false, test),
            _ => return Ok(false),
        };
        if is_first && self.is_skipping() {
            self.skip_condition(head);
            return Ok(true);
        }
        let counts = is_first || self.is_waiting();
        // A faulty test still opens its condition, so that its `%endif` is no second error.
        let expression = if counts { self.expression_of(eval, test, head, operands) } else { Ok("0".into()) };
        let text = self.lex_like(eval, expression.clone().unwrap_or_else(|_| "0".into()), line)?;
        let mut line = text.line(0);
        match is_first {
            true => self.open_condition(eval, Test::True, head, &mut line)?,
            false => self.next_arm(eval, Directive::ElseIf, head, &mut line)?,
        }
        expression.and_then(|_| line.expect_end()).map(|()| true)
    }

    fn expression_of(
        &mut self,
        eval: &mut Evaluator,
        test: &str,
        head: Line,
        operands: Line,
    ) -> Result<String> {
        let (is_negated, test) = match test.strip_prefix('n') {
            Some(rest) if TESTS.contains(&rest) => (true, rest),
            _ if TESTS.contains(&test) => (false, test),
            _ => return Err(head.error(format!("`{}` is not a test that is supported", head.text()))),
        };
        let is_about_names = matches!(test, "def" | "macro" | "ctx");
        let text = if is_about_names { self.substituted(operands)? } else { self.expanded(operands)? };
        let mut pieces = pieces::without_blanks(&text);
        let holds = match test {
            "" => return Ok(if is_negated { format!("!({text})") } else { text.clone() }),
            "def" if text.is_empty() => return Err(operands.expected("a name")),
            "def" => pieces.any(|(_, name)| self.nasm.defines.has(name)),
            "ctx" => self
                .nasm
                .contexts
                .last()
                .is_some_and(|(top, _)| pieces.any(|it| it.1.eq_ignore_ascii_case(top))),
            "macro" => match Signature::read(&text) {
                Some(Signature { name, counts, .. }) => self.nasm.macros.of(&name).any(|it| {
                    it.signature.counts.start() <= counts.end() && counts.start() <= it.signature.counts.end()
                }),
                None => self.nasm.macros.has(text.trim()),
            },
            "idn" | "idni" => {
                let (left, _, right) = pieces::split_at(&text, &[","], &[])
                    .ok_or_else(|| operands.error("expected two texts with a comma between them"))?;
                let plain = |text| {
                    let each = pieces::without_blanks(text).map(|(kind, piece)| {
                        let bytes = string(eval, piece).unwrap_or_else(|| piece.into());
                        (kind, if test == "idni" { bytes.to_ascii_lowercase() } else { bytes })
                    });
                    each.collect::<Vec<_>>()
                };
                plain(left) == plain(right)
            }
            "id" => {
                pieces.next().is_some_and(|(kind, name)| kind == Piece::Name && !matches!(name, "$" | "$$"))
            }
            "num" => {
                pieces.find(|(_, piece)| !matches!(*piece, "+" | "-")).is_some_and(|it| it.0 == Piece::Number)
            }
            "str" => pieces.next().is_some_and(|(kind, _)| kind == Piece::Quoted),
            "empty" => pieces.count() == 0,
            _ => pieces.count() == 1,
        };
        Ok(u8::from(holds != is_negated).to_string())
    }
}
