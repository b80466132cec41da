//! Labels, constants, variables, imports and exports.

use ply8_source::{Diagnostic, Span};

use super::{Evaluator, Patches};
use crate::emitter::Output;
use crate::statement::Statement;
use crate::symbols::{Definition, Key, Published, Role, SymbolId};
use crate::syntax::{Kind, Line, Locality, Name};
use crate::value::{Step, Target, Value};
use crate::{Result, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assignment {
    Constant,
    Variable,
    /// `=` or `:=`. It makes a constant, unless the symbol is a variable already.
    Sign,
    /// `+=`, `++` and their kin.
    Update,
    /// zmac's `min` and `max`.
    Least,
    Greatest,
    /// dasm's `setstr`.
    Text,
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
            let span = line.first().span();
            let name = line.name()?;
            line.take(1);
            (name, span)
        } else {
            (statement.subject()?, statement.labels.first().span())
        };
        let value = match assignment {
            Assignment::Update => self.updated(statement, line)?,
            Assignment::Least | Assignment::Greatest => {
                let first = self.constant(line)?;
                line.expect(b',')?;
                let pick = if assignment == Assignment::Least { i64::min } else { i64::max };
                first.zip(self.constant(line)?).map_or(Value::UNKNOWN, |(a, b)| Value::constant(pick(a, b)))
            }
            Assignment::Text => {
                let text = self.names.raw_bytes.restore(line.take_rest().text()).into_owned();
                let id =
                    self.define(name, Definition { value: self.packed(&text), role: Role::Variable, span });
                self.symbols[id].set_text(Some(text));
                return Ok(());
            }
            Assignment::Sign if self.rules.symbols.variable_sign == Some(statement.head.text()) => {
                return self.assign(Assignment::Variable, name, span, line).map(drop);
            }
            _ => return self.assign(assignment, name, span, line).map(drop),
        };
        self.define(name, Definition { value, role: Role::Variable, span });
        Ok(())
    }

    fn updated(&mut self, statement: &Statement, line: &mut Line) -> Result<Value> {
        let head = statement.head;
        let operator = self.binary_operator(head.peek()).ok_or_else(|| head.expected("an operator"))?;
        let before = self.whole_expression(statement.labels)?;
        let operand =
            if head.peek_at(1) == head.peek() { Value::constant(1) } else { self.expression(line)? };
        before.binary(operator, operand, self.rules).map_err(|fault| head.error(fault))
    }

    /// AS's `enum a,b=5,c`.
    pub fn enumerate(&mut self, restarts: bool, line: &mut Line) -> Result<()> {
        if restarts {
            self.next_enumerated = 0;
        }
        loop {
            let start = *line;
            let (name, span) = (line.name()?, line.since(start).span());
            if line.eat(b'=') {
                self.next_enumerated = self.constant(line)?.unwrap_or(0);
            }
            self.define(
                name,
                Definition { value: Value::constant(self.next_enumerated), role: Role::Constant, span },
            );
            self.next_enumerated = self.next_enumerated.saturating_add(1);
            if !line.eat(b',') {
                return Ok(());
            }
        }
    }

    /// AS's `public name[:section]` and `global name[:section]`.
    pub fn publish(&mut self, is_qualified: bool, line: &mut Line) -> Result<()> {
        loop {
            let name = line.name()?;
            let to = if line.eat(b':') { self.enclosing_section(line)? } else { None };
            let inner = self.context.scopes.iter().rev().take_while(|&&scope| Some(scope) != to);
            let qualify = |name: String, scope: &SymbolId| match self.symbols[*scope].key {
                Key::Scope(_, section) => format!("{}_{name}", self.names.text(section)),
                _ => name,
            };
            let qualified = inner.fold(self.names.text(name).to_owned(), qualify);
            let alias = is_qualified.then(|| self.names.intern(&qualified));
            if self.context.published.len() >= limits::LOCALS {
                return Err(limits::passed(line.origin(), format!("{} public names", limits::LOCALS)));
            }
            self.context.published.push(Published { name, from: self.context.scope(), to, alias });
            if !line.eat(b',') {
                return Ok(());
            }
        }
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
            let span = line.first().span();
            let name = line.name()?;
            let zero_page = zero_page_suffix(line)? || zero_page;
            let id = self.symbols.id(self.context.key(name, &self.names));
            self.symbols[id].zero_page |= zero_page;
            self.symbols[id].exported |= linkage != Linkage::Import;
            let from_config = self
                .linker_symbols
                .get(self.names.text(name))
                .copied()
                .filter(|_| linkage != Linkage::Export);
            self.symbols[id].exported &= from_config.is_none();
            match linkage {
                _ if let Some(number) = from_config => {
                    let value = Value { is_absolute: !zero_page, ..Value::constant(number) };
                    self.define(name, Definition { value, role: Role::Constant, span });
                }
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

    pub fn define_size(&mut self, of: SymbolId, size: i64) {
        self.define_number(Key::SizeOf(of), size);
    }

    fn define_number(&mut self, key: Key, number: i64) {
        let id = self.symbols.id(key);
        let span = Span::NONE;
        self.symbols[id].definition =
            Some(Definition { value: Value::constant(number), role: Role::Constant, span });
    }

    /// Defines `name` where the pass now is.
    pub fn define(&mut self, name: Name, definition: Definition) -> SymbolId {
        let is_label = matches!(definition.role, Role::Label(_));
        let key = if is_label {
            self.context.label_key(name, &self.names)
        } else {
            self.context.key(name, &self.names)
        };
        if let Some(&Published { to, alias: Some(alias), .. }) = self.context.publication(name) {
            self.define_key(Key::InScope(to, alias), alias, definition);
        }
        self.define_key(key, name, definition)
    }

    fn define_key(&mut self, key: Key, name: Name, definition: Definition) -> SymbolId {
        let id = self.symbols.id(key);
        match self.symbols.define(id, definition) {
            Ok(()) => {}
            Err(earlier)
                if self.rules.symbols.labels_may_repeat
                    && earlier.value == definition.value
                    && earlier.role != Role::Variable => {}
            Err(earlier) => {
                let error = Diagnostic::error(format!("`{}` is defined twice", self.names.text(name)));
                let error = error.at(definition.span).label(earlier.span, "first defined here");
                self.report(if earlier.span.is_none() {
                    error.note("it was defined before the source was read, as by -D")
                } else {
                    error
                });
            }
        }
        id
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
                self.define_nameless(token.peek(), definition);
                continue;
            };
            let id = self.define(name, definition);
            if self.names[name].locality == Locality::Scope {
                self.context.last_label = Some(id);
            }
            if let Some(bank) = output.section().bank {
                self.define_number(Key::BankOf(id), bank);
            }
            // `name::` exports the label.
            self.symbols[id].exported |= labels.peek() == Kind::Pair(b':', b':');
            labels.take(matches!(labels.peek(), Kind::Mark(b':') | Kind::Pair(..)).into());
            last = Some(id);
        }
        last
    }

    /// `:`, and AS's `-`, `+` and `/`, which is both.
    fn define_nameless(&mut self, mark: Kind, definition: Definition) {
        let mut define = |counter: &mut u32, key: &dyn Fn(u32) -> Key| {
            let id = self.symbols.id(key(*counter));
            self.symbols[id].definition = Some(definition);
            *counter += 1;
        };
        if mark == Kind::Mark(b':') {
            return define(&mut self.context.anonymous_labels, &Key::Anonymous);
        }
        for (sign, counter) in [b'-', b'+'].into_iter().zip(&mut self.context.signed_labels) {
            if mark == Kind::Mark(sign) || mark == Kind::Mark(b'/') {
                define(counter, &|number| Key::Signed(sign, number));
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
