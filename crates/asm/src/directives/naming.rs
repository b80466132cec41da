//! Constants, variables, imports, exports and scopes.

use ply8_source::{Diagnostic, Span};

use crate::assembler::{Assembler, FrameKind};
use crate::patches::Patches;
use crate::statement::Statement;
use crate::symbols::{Definition, Key, Role, SymbolId};
use crate::syntax::{Kind, Line, Locality, Name};
use crate::value::{Step, Target, Value};
use crate::{Dialect, Result, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assignment {
    Constant,
    Variable,
    /// `=` or `:=`. It makes a constant, unless the symbol is a variable already.
    Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Export,
    Import,
    /// An export if it is defined, and an import if not.
    Either,
}

/// A `.proc` or `.scope` of ca65, or a `proc` of pasmo, that has not ended.
pub struct OpenScope {
    opened_at: Span,
    /// `None` for pasmo's, where only the names declared `local` are.
    symbol: Option<SymbolId>,
    block: u32,
    /// The section it began in, and that section's size then.
    start: (u32, u32),
}

impl Assembler<'_, '_> {
    pub fn assignment(
        &mut self,
        assignment: Assignment,
        statement: &Statement,
        line: &mut Line,
    ) -> Result<()> {
        // TASM and GNU as write `.equ name,value`.
        let (name, span) = if statement.labels.is_empty() && line.peek_at(1) == Kind::Mark(b',') {
            let span = line.part(0..1).span();
            let name = line.name()?;
            line.take(1);
            (name, span)
        } else {
            (statement.subject()?, statement.labels.part(0..1).span())
        };
        self.assign(assignment, name, span, line).map(drop)
    }

    fn assign(
        &mut self,
        assignment: Assignment,
        name: Name,
        span: Span,
        line: &mut Line,
    ) -> Result<SymbolId> {
        // A faulty expression still defines the name, to spare an error at each of its uses.
        let text = self.string_operand(*line).filter(|_| self.dialect != Dialect::Ca65);
        let value = match &text {
            Some(text) if text.len() != 1 => {
                line.take_operand();
                self.steps.clear();
                Ok(self.packed(text))
            }
            _ => self.expression(line),
        };
        let id = self.symbols.id(self.pass.context.key(name, &self.names));
        self.symbols[id].set_text(text.filter(|text| text.len() != 1));
        let is_variable = self.symbols[id].definition.is_some_and(|earlier| earlier.role == Role::Variable);
        let role = match assignment {
            Assignment::Variable => Role::Variable,
            Assignment::Sign if is_variable => Role::Variable,
            _ => Role::Constant,
        };
        let is_first = self.symbols[id].definition.is_none();
        self.define(name, Definition { value: *value.as_ref().unwrap_or(&Value::UNKNOWN), role, span });
        self.symbols[id].has_forward_formula = value?.forward;
        if is_first && role == Role::Constant && self.steps.iter().any(|step| matches!(step, Step::Symbol(_)))
        {
            self.symbols[id].set_formula(&self.steps);
            self.pass.patches.iter_mut().for_each(Patches::answer_by_formula);
        }
        if self.dialect == Dialect::Ca65 && self.names[name].locality == Locality::Scope {
            self.pass.context.last_label = Some(id);
        }
        Ok(id)
    }

    pub fn linkage(&mut self, linkage: Linkage, zero_page: bool, line: &mut Line) -> Result<()> {
        loop {
            let span = line.part(0..line.tokens.len().min(1)).span();
            let name = line.name()?;
            let zero_page = zero_page_suffix(line)? || zero_page;
            let id = self.symbols.id(self.pass.context.key(name, &self.names));
            self.symbols[id].zero_page |= zero_page;
            self.symbols[id].exported |= linkage != Linkage::Import;
            match linkage {
                Linkage::Export if matches!(line.peek(), Kind::Mark(b'=') | Kind::Pair(b':', b'=')) => {
                    line.take(1);
                    self.assign(Assignment::Constant, name, span, line)?;
                }
                Linkage::Export => self.pass.exports.push((id, span)),
                Linkage::Import => {
                    let value = Value::relative_to(Target::Import(id), 0);
                    self.define(name, Definition { value, role: Role::Import, span });
                }
                Linkage::Either => self.symbols[id].may_import = true,
            }
            if !line.eat(b',') {
                return Ok(());
            }
        }
    }

    /// ca65's `.proc name` is a label and a scope. pasmo's `proc` has no name.
    pub fn procedure(&mut self, head: Line, line: &mut Line) -> Result<()> {
        if line.is_empty() {
            return self.open_scope(None, head);
        }
        let label = line.part(0..1);
        let name = line.name()?;
        zero_page_suffix(line)?;
        self.define_labels(label);
        self.open_scope(Some(Key::Scope(self.pass.context.scope(), name)), head)
    }

    pub fn scope(&mut self, head: Line, line: &mut Line) -> Result<()> {
        let key = match line.peek() {
            Kind::End => Key::UnnamedScope(self.pass.context.new_block()),
            _ => Key::Scope(self.pass.context.scope(), line.name()?),
        };
        self.open_scope(Some(key), head)
    }

    pub fn open_scope(&mut self, key: Option<Key>, head: Line) -> Result<()> {
        let opened_at = head.span();
        if self.pass.open_scopes.len() >= limits::NESTING {
            return Err(self.limit(opened_at, format!("{} nested scopes", limits::NESTING)));
        }
        let symbol = key.map(|key| self.symbols.id(key));
        if let Some(id) = symbol {
            self.symbols[id].definition =
                Some(Definition { value: Value::constant(0), role: Role::Constant, span: opened_at });
            self.pass.context.scopes.push(id);
        }
        let start = (self.pass.output.section_number(), self.pass.output.section().size);
        self.pass.open_scopes.push(OpenScope {
            opened_at,
            symbol,
            block: self.pass.context.new_block(),
            start,
        });
        Ok(())
    }

    pub fn end_scope(&mut self, head: Line) -> Result<()> {
        let scope = self
            .pass
            .open_scopes
            .pop()
            .ok_or_else(|| head.error(format!("`{}` ends no scope", head.text())))?;
        self.pass.context.locals.retain(|&(_, block)| block != scope.block);
        if let Some(id) = scope.symbol {
            self.pass.context.scopes.pop();
            let (section, size_before) = scope.start;
            self.define_size(id, (self.pass.output.sections[section as usize].size - size_before).into());
        }
        Ok(())
    }

    pub fn report_open_scopes(&mut self) {
        if let Some(scope) = self.pass.open_scopes.pop().filter(|_| self.pass.errors.is_empty()) {
            self.report(Diagnostic::error("this scope never ends").at(scope.opened_at));
        }
    }

    /// In a macro or repeat the names were made unique when it was expanded. This is for pasmo's `proc`.
    pub fn local(&mut self, line: &mut Line) -> Result<()> {
        if self.pass.frames.last().is_some_and(|frame| !matches!(frame.kind, FrameKind::File)) {
            line.take_rest();
            return Ok(());
        }
        let scope = self.pass.open_scopes.last();
        let block = scope.ok_or_else(|| line.error("`local` belongs in a macro or a `proc`"))?.block;
        loop {
            self.pass.context.locals.push((line.name()?, block));
            self.spend(self.pass.context.locals.len(), line.origin())?;
            if !line.eat(b',') {
                return Ok(());
            }
        }
    }
}

/// Reads ca65's optional `: zeropage` or `: absolute`.
pub fn zero_page_suffix(line: &mut Line) -> Result<bool> {
    if !line.eat(b':') {
        return Ok(false);
    }
    let word = *line;
    match line.take(1).text().to_ascii_lowercase().as_str() {
        "zp" | "zeropage" | "direct" => Ok(true),
        "abs" | "absolute" | "near" => Ok(false),
        _ => Err(word.expected("`zeropage` or `absolute`")),
    }
}
