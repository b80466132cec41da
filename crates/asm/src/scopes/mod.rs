//! `.proc`, `.scope` and `proc`, and the records that are scopes too.

mod records;

use ply8_source::{Diagnostic, Span};

use self::records::Record;
pub use self::records::RecordKind;
use crate::dialects::MacroStyle;
use crate::emitter::Output;
use crate::evaluator::{Evaluator, zero_page_suffix};
use crate::symbols::{Definition, Key, Role, SymbolId};
use crate::syntax::{Kind, Line};
use crate::value::Value;
use crate::{Result, limits};

/// Those that have not ended, outermost first.
#[derive(Default)]
pub struct Scopes {
    open: Vec<OpenScope>,
    records: Vec<Record>,
}

/// A `.proc` or `.scope` of ca65, or a `proc` of pasmo, that has not ended.
struct OpenScope {
    opened_at: Span,
    /// `None` for pasmo's, where only the names declared `local` are.
    symbol: Option<SymbolId>,
    block: u32,
    /// The section it began in, and that section's size then.
    start: (u32, u32),
    /// The label that local ones belonged to before.
    last_label: Option<SymbolId>,
}

impl Scopes {
    pub fn is_in_record(&self) -> bool {
        !self.records.is_empty()
    }

    /// ca65's `.proc name` is a label and a scope. pasmo's `proc` has no name.
    pub fn procedure(
        &mut self,
        eval: &mut Evaluator,
        output: &mut Output,
        head: Line,
        line: &mut Line,
    ) -> Result<()> {
        if line.is_empty() {
            return self.open_scope(eval, output, None, head);
        }
        let label = line.first();
        let name = line.name()?;
        zero_page_suffix(line)?;
        eval.define_labels(label, output);
        self.open_scope(eval, output, Some(Key::Scope(eval.context.scope(), name)), head)
    }

    pub fn scope(
        &mut self,
        eval: &mut Evaluator,
        output: &mut Output,
        head: Line,
        line: &mut Line,
    ) -> Result<()> {
        let key = match line.peek() {
            Kind::End => Key::UnnamedScope(eval.context.new_block()),
            _ => Key::Scope(eval.context.scope(), line.name()?),
        };
        self.open_scope(eval, output, Some(key), head)
    }

    pub fn open_scope(
        &mut self,
        eval: &mut Evaluator,
        output: &mut Output,
        key: Option<Key>,
        head: Line,
    ) -> Result<()> {
        let opened_at = head.span();
        if self.open.len() >= limits::NESTING {
            return Err(limits::passed(opened_at, format!("{} nested scopes", limits::NESTING)));
        }
        let (symbol, last_label) = (key.map(|key| eval.symbols.id(key)), eval.context.last_label);
        if let Some(id) = symbol {
            eval.symbols[id].definition =
                Some(Definition { value: Value::constant(0), role: Role::Constant, span: opened_at });
            eval.context.scopes.push(id);
            // Each section of AS's has local labels of its own.
            if eval.rules.macros == MacroStyle::As {
                eval.context.last_label = symbol;
            }
        }
        let start = (output.section_number(), output.section().size);
        self.open.push(OpenScope { opened_at, symbol, block: eval.context.new_block(), start, last_label });
        Ok(())
    }

    pub fn end_scope(&mut self, eval: &mut Evaluator, output: &mut Output, head: Line) -> Result<()> {
        let scope = self.open.pop().ok_or_else(|| head.error(format!("`{}` ends no scope", head.text())))?;
        eval.context.locals.retain(|&(_, block)| block != scope.block);
        if let Some(id) = scope.symbol {
            eval.context.scopes.pop();
            if eval.context.last_label == scope.symbol {
                eval.context.last_label = scope.last_label;
            }
            let (section, size_before) = scope.start;
            eval.define_size(id, (output.sections[section as usize].size - size_before).into());
        }
        Ok(())
    }

    pub fn report_open_scopes(&mut self, eval: &mut Evaluator) {
        if let Some(scope) = self.open.pop().filter(|_| eval.reports.errors.is_empty()) {
            eval.report(Diagnostic::error("this scope never ends").at(scope.opened_at));
        }
    }

    /// `local` in pasmo's `proc`.
    pub fn local(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<()> {
        let scope = self.open.last();
        let block = scope.ok_or_else(|| line.error("`local` belongs in a macro or a `proc`"))?.block;
        loop {
            eval.context.locals.push((line.name()?, block));
            if eval.context.locals.len() > limits::LOCALS {
                eval.context.locals.clear();
                return Err(limits::passed(line.origin(), format!("{} local names", limits::LOCALS)));
            }
            if !line.eat(b',') {
                return Ok(());
            }
        }
    }
}
