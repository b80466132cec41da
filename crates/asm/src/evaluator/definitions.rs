//! Labels, constants, variables, imports and exports.

use ply8_source::{Diagnostic, Span};

use super::Evaluator;
use super::Patches;
use crate::Result;
use crate::emitter::Output;
use crate::statement::Statement;
use crate::symbols::{Definition, Key, Role, SymbolId};
use crate::syntax::{Kind, Line, Locality, Name};
use crate::value::{Step, Target, Value};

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

impl Evaluator {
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

    pub fn assign(
        &mut self,
        assignment: Assignment,
        name: Name,
        span: Span,
        line: &mut Line,
    ) -> Result<SymbolId> {
        // A faulty expression still defines the name, to spare an error at each of its uses.
        let text = self.string_operand(*line).filter(|_| self.rules.symbols.hold_strings);
        let value = match &text {
            Some(text) if text.len() != 1 => {
                line.take_operand();
                self.steps.clear();
                Ok(self.packed(text))
            }
            _ => self.expression(line),
        };
        let id = self.symbols.id(self.context.key(name, &self.names));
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
            self.patches.iter_mut().for_each(Patches::answer_by_formula);
        }
        if self.rules.symbols.constants_end_locals && self.names[name].locality == Locality::Scope {
            self.context.last_label = Some(id);
        }
        Ok(id)
    }

    pub fn linkage(&mut self, linkage: Linkage, zero_page: bool, line: &mut Line) -> Result<()> {
        loop {
            let span = line.part(0..line.tokens.len().min(1)).span();
            let name = line.name()?;
            let zero_page = zero_page_suffix(line)? || zero_page;
            let id = self.symbols.id(self.context.key(name, &self.names));
            self.symbols[id].zero_page |= zero_page;
            self.symbols[id].exported |= linkage != Linkage::Import;
            match linkage {
                Linkage::Export if matches!(line.peek(), Kind::Mark(b'=') | Kind::Pair(b':', b'=')) => {
                    line.take(1);
                    self.assign(Assignment::Constant, name, span, line)?;
                }
                Linkage::Export => self.unresolved.exports.push((id, span)),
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

    /// Defines `name` where the pass now is.
    pub fn define(&mut self, name: Name, definition: Definition) -> SymbolId {
        let id = self.symbols.id(self.context.key(name, &self.names));
        if let Err(earlier) = self.symbols.define(id, definition) {
            let error = Diagnostic::error(format!("`{}` is defined twice", self.names.text(name)));
            let error = error.at(definition.span).label(earlier.span, "first defined here");
            self.report(if earlier.span.is_none() {
                error.note("it was defined before the source was read, as by -D")
            } else {
                error
            });
        }
        id
    }

    pub fn define_size(&mut self, of: SymbolId, size: i64) {
        let id = self.symbols.id(Key::SizeOf(of));
        let span = Span::NONE;
        self.symbols[id].definition =
            Some(Definition { value: Value::constant(size), role: Role::Constant, span });
    }

    /// Defines each label at the current address, and gives the last that has a name.
    pub fn define_labels(&mut self, mut labels: Line, output: &mut Output) -> Option<SymbolId> {
        let mut last = None;
        while !labels.is_empty() {
            let token = labels.take(1);
            let role = Role::Label(output.section_number());
            let definition = Definition { value: output.here(), role, span: token.span() };
            output.section_mut().is_referenced = true;
            let Kind::Name(name) = token.peek() else {
                let id = self.symbols.id(Key::Anonymous(self.context.anonymous_labels));
                self.symbols[id].definition = Some(definition);
                self.context.anonymous_labels += 1;
                continue;
            };
            let id = self.define(name, definition);
            if self.names[name].locality == Locality::Scope {
                self.context.last_label = Some(id);
            }
            // `name::` exports the label.
            self.symbols[id].exported |= labels.peek() == Kind::Pair(b':', b':');
            labels.take(matches!(labels.peek(), Kind::Mark(b':') | Kind::Pair(..)).into());
            last = Some(id);
        }
        last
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
