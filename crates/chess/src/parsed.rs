//! What the readers of PGN and EPD share.

use ply8_source::Diagnostic;

/// A game or a record of a file. One that cannot be used does not affect the others.
///
/// An illegal or ambiguous move is an error. Whatever else is wrong with an item is a warning.
#[derive(Clone, Debug, PartialEq)]
pub enum Parsed<T> {
    Whole(T),
    /// The first part of it, and why the rest is missing.
    Partial(T, Diagnostic),
    Unusable(Diagnostic),
}

impl<T> Parsed<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Parsed<U> {
        match self {
            Parsed::Whole(value) => Parsed::Whole(convert(value)),
            Parsed::Partial(value, problem) => Parsed::Partial(convert(value), problem),
            Parsed::Unusable(problem) => Parsed::Unusable(problem),
        }
    }

    pub fn whole(self) -> Result<T, Diagnostic> {
        match self {
            Parsed::Whole(value) => Ok(value),
            Parsed::Partial(_, problem) | Parsed::Unusable(problem) => Err(problem),
        }
    }
}

/// The problems of a file's items. Only the first few are kept, since more would bury them.
#[derive(Default)]
pub struct Problems {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    left_out: usize,
}

impl Problems {
    const KEPT: usize = 20;

    /// Notes an item's problem, and gives what can be used of it, or else the problem's message.
    pub fn sift<T>(&mut self, item: Parsed<T>) -> Result<T, String> {
        let (usable, problem) = match item {
            Parsed::Whole(value) => return Ok(value),
            Parsed::Partial(value, problem) => (Ok(value), problem),
            Parsed::Unusable(problem) => (Err(problem.message.clone()), problem),
        };
        let list = if problem.is_error() { &mut self.errors } else { &mut self.warnings };
        if list.len() < Self::KEPT {
            list.push(problem);
        } else {
            self.left_out += 1;
        }
        usable
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        let rest = Diagnostic::warning(format!("{} more problems are not shown", self.left_out));
        self.warnings.into_iter().chain(self.errors).chain((self.left_out > 0).then_some(rest)).collect()
    }
}

/// Joined files have byte-order marks in the middle, and some collections end their lines with a zero.
pub(crate) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}')
}
