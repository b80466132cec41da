//! Explains values that stay unknown or never settle.

use ply8_source::{Diagnostic, Span};

use super::Evaluator;
use crate::limits;
use crate::symbols::{Key, SymbolId};

/// What may explain a value that is still unknown after the last pass.
#[derive(Default)]
pub struct Unresolved {
    /// The first use of each symbol that no pass has defined, with the macro call that it lies in.
    pub undefined: Vec<(SymbolId, Span, Option<Span>)>,
    pub exports: Vec<(SymbolId, Span)>,
    /// The first expression whose value was unknown.
    pub first_unknown: Option<Span>,
}

impl Evaluator {
    /// Notes the use of a symbol that no pass has defined yet.
    pub fn note_undefined(&mut self, id: SymbolId, span: Span) {
        let undefined = &self.unresolved.undefined;
        if undefined.len() < limits::DIAGNOSTICS && undefined.iter().all(|&(other, ..)| other != id) {
            self.unresolved.undefined.push((id, span, self.reports.macro_call));
        }
    }

    /// After the final pass: reports what kept any value unknown.
    pub fn report_unresolved(&mut self) {
        let exports = self.unresolved.exports.iter();
        let uses =
            self.unresolved.undefined.iter().copied().chain(exports.map(|&(id, span)| (id, span, None)));
        let undefined: Vec<_> = uses.filter(|&(id, ..)| self.symbols[id].definition.is_none()).collect();
        for (id, span, call) in undefined {
            if self.reports.errors.len() < limits::DIAGNOSTICS {
                self.reports.add(self.undefined_error(id).at(span), call);
            }
        }
        if let Some(error) = self.cycle_error() {
            self.report(error);
        }
        if let Some(span) = self.unresolved.first_unknown.filter(|_| self.reports.errors.is_empty()) {
            let error = Diagnostic::error("this has no value, since it depends on itself").at(span);
            self.report(error.help("give each variable a value before its first use"));
        }
    }

    fn undefined_error(&self, id: SymbolId) -> Diagnostic {
        let name = self.symbols.full_name(id, &self.names);
        if let Key::BankOf(_) = self.symbols[id].key {
            return Diagnostic::error(
                "`.bank` needs a whole program, and a `--config` that gives the label's area a `bank`",
            );
        }
        if let Key::Anonymous(_) | Key::Signed(..) = self.symbols[id].key {
            return Diagnostic::error("there are too few anonymous labels in this direction");
        }
        let defined = self
            .symbols
            .iter()
            .filter(|(_, symbol)| symbol.definition.is_some() && !matches!(symbol.key, Key::OnlyLocal(_)));
        let candidates = defined.map(|(id, _)| self.symbols.full_name(id, &self.names));
        Diagnostic::error(format!("`{name}` is not defined")).suggest(&name, candidates)
    }

    fn cycle_error(&self) -> Option<Diagnostic> {
        let (_, mut cycle) = self.symbols.formula_order();
        let topmost =
            (0..cycle.len()).min_by_key(|&index| self.symbols[cycle[index]].definition.map(|it| it.span))?;
        cycle.rotate_left(topmost);
        let first = cycle[0];
        let name = |id: &SymbolId| format!("`{}`", self.symbols.full_name(*id, &self.names));
        let error = Diagnostic::error(format!("{} is defined in terms of itself", name(&first)));
        let error = error.at(self.symbols[first].definition?.span);
        let others: Vec<_> = cycle[1..].iter().take(10).map(name).collect();
        Some(if others.is_empty() { error } else { error.note(format!("by way of {}", others.join(", "))) })
    }

    pub fn unsettled(&self, changed: Option<SymbolId>, passes: u32) -> Diagnostic {
        let Some(id) = changed else {
            return Diagnostic::error(format!(
                "the addresses of the sections still change after {passes} passes"
            ));
        };
        self.cycle_error().unwrap_or_else(|| {
            let name = self.symbols.full_name(id, &self.names);
            Diagnostic::error(format!(
                "the value of `{name}` never settles: it still changes after {passes} passes"
            ))
            .at(self.symbols[id].definition.map_or(Span::NONE, |definition| definition.span))
            .help("some `if`, `org` or size above it depends on the value itself")
        })
    }
}
