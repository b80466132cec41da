//! Warns where a source that shows no dialect would give other bytes with another assembler.

use ply8_source::{Diagnostic, Span};

use super::Evaluator;
use crate::dialects::Rival;
use crate::syntax::Line;
use crate::value::{Base, Binary, Operator, Step, Unary, Value, is_true};

/// What the source's numbers after `#` have shown so far.
#[derive(Default)]
pub enum HashNumbers {
    #[default]
    Harmless,
    /// The first that sdas would read as another, decimal one.
    Doubtful(Span),
    Hexadecimal,
}

impl Evaluator {
    pub fn warn_of_rival(&mut self, place: Span, assembler: &str, how: &str) {
        let warning =
            Diagnostic::warning(format!("assemblers disagree on this: {assembler} {how}")).at(place);
        self.report(warning.help(format!(
            "it is read as in `--dialect {}`; that option, or another dialect, settles it",
            self.rules.name
        )));
    }

    /// `value` is that of `steps`, which were read from `text`.
    pub(super) fn compare_expression(&mut self, text: Line, value: Value) {
        let is_agreed = |step: &Step| {
            use Binary::{Add, Multiply, Subtract};
            !matches!(step, Step::Apply(operator) if !matches!(operator, Operator::Binary(Add | Subtract | Multiply) | Operator::Unary(Unary::Plus | Unary::Negate)))
        };
        let is_lone_byte =
            matches!(self.steps[..], [_, Step::Apply(Operator::Unary(Unary::Low | Unary::High))]);
        if is_lone_byte || self.steps.iter().all(is_agreed) {
            return;
        }
        if value.base == Base::Unknown {
            // The question stays open, so that a later pass compares.
            return self.patches.iter_mut().for_each(|patches| patches.ask(&[]));
        }
        for rival in self.rivals {
            let uses = |only| {
                self.steps
                    .iter()
                    .any(|step| matches!(step, Step::Apply(Operator::Binary(own)) if *own == only))
            };
            if rival.only.is_some_and(|only| self.is_in_condition || !uses(only)) {
                continue;
            }
            if let Some((own, other)) = value.as_constant().zip(self.rival_value(rival, text))
                && !self.amounts_to_the_same(own, other)
            {
                return self.warn_of_rival(
                    text.span(),
                    rival.assembler,
                    &format!("makes it {other}, and not {own}"),
                );
            }
        }
    }

    fn rival_value(&mut self, rival: &Rival, mut text: Line) -> Option<i64> {
        let (rules, steps) =
            (std::mem::replace(&mut self.rules, rival.rules), std::mem::take(&mut self.steps));
        let is_read = self.tentatively(|this| this.binary(&mut text, 0, 0)).is_ok() && text.is_empty();
        let value = is_read.then(|| self.evaluate_steps().ok()).flatten();
        (self.rules, self.steps) = (rules, steps);
        // With a value that fits nowhere, the source cannot be for that assembler.
        value?.as_constant().filter(|number| (-0x1_0000..0x1_0000).contains(number))
    }

    fn amounts_to_the_same(&self, own: i64, other: i64) -> bool {
        if self.is_in_condition {
            return is_true(own, self.rules) == (other != 0);
        }
        let is_byte = |number| (-256..256).contains(&number);
        own as u16 == other as u16 || (is_byte(own) && is_byte(other) && own as u8 == other as u8)
    }

    pub(super) fn compare_string(&mut self, token: Line, bytes: &[u8]) {
        if self.rivals.is_empty() || !token.text().contains('\\') {
            return;
        }
        let written = self.names.raw_bytes.restore(token.text());
        let differs = |rival: &&Rival| rival.only.is_none() && (rival.rules.lexer.unquote)(&written) != bytes;
        if let Some(rival) = self.rivals.iter().find(differs) {
            self.warn_of_rival(token.span(), rival.assembler, "reads its backslash otherwise");
        }
    }

    pub(super) fn note_hash_number(&mut self, written: Line) {
        let digits = written.text()[1..].trim_start_matches('0');
        let has_leading_zero = written.text().starts_with("#0");
        match self.hash_numbers {
            _ if has_leading_zero && digits.len() == 1
                || !digits.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                self.hash_numbers = HashNumbers::Hexadecimal
            }
            HashNumbers::Harmless if digits.len() > 1 => {
                self.hash_numbers = HashNumbers::Doubtful(written.span())
            }
            _ => {}
        }
    }

    /// At the end of the source.
    pub fn report_hash_numbers(&mut self) {
        if let (HashNumbers::Doubtful(place), true) = (&self.hash_numbers, self.is_guessing) {
            self.warn_of_rival(*place, "sdas", "reads it as a decimal number");
        }
    }
}
