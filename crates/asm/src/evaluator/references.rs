//! From the ways of naming a symbol to the symbol.

use super::Evaluator;
use crate::Result;
use crate::dialects::MacroStyle;
use crate::symbols::{Key, SymbolId};
use crate::syntax::{Kind, Line, Name, Operation, digits};
use crate::value::{Step, Value};

impl Evaluator {
    /// Reads `name`, `scope::name`, `::name`, or an anonymous `:+` or `:--`.
    pub fn reference(&mut self, line: &mut Line) -> Result<SymbolId> {
        match (line.peek(), line.peek_at(1)) {
            (Kind::Mark(b':'), _) => return self.anonymous_reference(line),
            (Kind::Name(name), _) if self.rules.macros == MacroStyle::As => {
                line.take(1);
                return self.section_reference(name, line);
            }
            (Kind::Name(name), next) if !matches!(next, Kind::Pair(b':', b':')) => {
                line.take(1);
                let name = self.qualified(name);
                return Ok(self.symbols.look_up(name, &self.context, &self.names));
            }
            _ => {}
        }
        Ok(match self.path(line)? {
            (Some(scope), name) => self.symbols.refer(Key::InScope(scope, name)),
            (None, name) => self.symbols.look_up(name, &self.context, &self.names),
        })
    }

    /// Reads a name, and the scope if one is written before it.
    pub fn path(&mut self, line: &mut Line) -> Result<(Option<Option<SymbolId>>, Name)> {
        const SEPARATOR: Kind = Kind::Pair(b':', b':');
        let mut scope = (line.peek() == SEPARATOR).then_some(None);
        line.take(scope.is_some().into());
        loop {
            let name = line.name()?;
            if line.peek() != SEPARATOR {
                return Ok((scope, name));
            }
            line.take(1);
            scope = Some(Some(self.find_scope(scope, name)));
        }
    }

    fn find_scope(&mut self, parent: Option<Option<SymbolId>>, name: Name) -> SymbolId {
        match parent {
            Some(parent) => self.symbols.refer(Key::Scope(parent, name)),
            None => self.symbols.search(&self.context.scopes, |parent| Key::Scope(parent, name)),
        }
    }

    fn anonymous_reference(&mut self, line: &mut Line) -> Result<SymbolId> {
        let direction = line.peek_at(1);
        if !matches!(direction, Kind::Mark(b'+' | b'-')) {
            return Err(line.expected("a value"));
        }
        let repeats = |&ahead: &usize| line.touches_next(ahead) && line.peek_at(ahead + 1) == direction;
        let distance = (0..).take_while(repeats).count().max(1) as u32;
        line.take(distance as usize + 1);
        let passed = self.context.anonymous_labels;
        let number =
            if direction == Kind::Mark(b'+') { passed + distance - 1 } else { passed.wrapping_sub(distance) };
        Ok(self.symbols.refer(Key::Anonymous(number)))
    }

    /// Reads a symbol's name, and tells whether it has been defined above.
    pub fn is_defined(&mut self, line: &mut Line) -> Result<bool> {
        Ok(match self.path(line)? {
            (None, name) => self.symbols.defined_so_far(name, &self.context, &self.names),
            (Some(scope), name) => {
                let id = self.symbols.id(Key::InScope(scope, name));
                self.symbols[id].definition.is_some()
            }
        })
    }

    /// Reads the name of a scope, structure or label, and gives the symbol that holds its size.
    pub fn size_symbol(&mut self, line: &mut Line) -> Result<SymbolId> {
        let mut again = *line;
        let (parent, name) = self.path(line)?;
        let scope = self.find_scope(parent, name);
        let measured = if self.symbols[scope].exists() { scope } else { self.reference(&mut again)? };
        Ok(self.symbols.refer(Key::SizeOf(measured)))
    }

    pub fn symbol_exists(&mut self, name: Name) -> bool {
        let id = self.symbols.look_up(name, &self.context, &self.names);
        self.symbols[id].exists()
    }

    pub(super) fn push_symbol(&mut self, id: SymbolId, reference: Line) {
        let symbol = &self.symbols[id];
        let step = match symbol.value() {
            Some(value) if symbol.formula().is_none() => Step::Value(value),
            _ => Step::Symbol(id),
        };
        if !symbol.exists() {
            // Should a definition follow, this use calls for another pass.
            if let Some(number) = self.implied_value(id) {
                return self.steps.push(Step::Value(Value::constant(number)));
            }
            self.note_undefined(id, reference.span());
            self.symbols[id].may_import |=
                self.imports_undefined && matches!(self.symbols[id].key, Key::InScope(None, _));
        }
        self.symbols[id].is_used = true;
        self.steps.push(step);
        self.symbols[id].early_uses_in_expressions += u32::from(self.symbols[id].definition.is_none());
    }

    /// The value of a name that the source does not define: a predefined one, `$FCB`, or an opcode.
    fn implied_value(&self, id: SymbolId) -> Option<i64> {
        let (Key::InScope(_, name) | Key::AfterLabel(_, name)) = self.symbols[id].key else { return None };
        let (text, set) = (self.names.text(name), self.names.instructions);
        if let Some(&(_, value)) =
            self.rules.symbols.predefined.iter().find(|(known, _)| known.eq_ignore_ascii_case(text))
        {
            return Some(value);
        }
        match (text.strip_prefix('$'), self.names[name].operation) {
            (Some(hex), _) => digits(hex, 16).map(i64::from),
            (_, Some(Operation::Instruction(mnemonic))) => {
                set.syntax.opcode(&text.to_ascii_lowercase(), set.forms(mnemonic))
            }
            _ => None,
        }
    }

    /// AS's `name[section]`, `name[]` and `label.local`.
    fn section_reference(&mut self, name: Name, line: &mut Line) -> Result<SymbolId> {
        if line.eat(b'[') {
            let scope = self.enclosing_section(line)?;
            line.expect(b']')?;
            return Ok(self.symbols.refer(Key::InScope(scope, name)));
        }
        let id = self.symbols.look_up(name, &self.context, &self.names);
        let text = self.names.text(name).to_owned();
        let Some(dot) = text.find('.').filter(|&dot| dot > 0 && !self.symbols[id].exists()) else {
            return Ok(id);
        };
        let (label, local) = (self.names.intern(&text[..dot]), self.names.intern(&text[dot..]));
        let label = self.symbols.look_up(label, &self.context, &self.names);
        Ok(if self.symbols[label].exists() {
            self.symbols.refer(Key::AfterLabel(Some(label), local))
        } else {
            id
        })
    }

    /// Reads the name of an open section, `parent` or `parentN`. Without any, it is the outermost scope.
    pub(super) fn enclosing_section(&mut self, line: &mut Line) -> Result<Option<SymbolId>> {
        let Kind::Name(name) = line.peek() else { return Ok(None) };
        let (word, scopes) = (line.take(1), &self.context.scopes);
        let levels = match word.text().to_ascii_lowercase().strip_prefix("parent") {
            Some("") => Some(1),
            other => other.and_then(|digits| digits.parse().ok()),
        };
        let by_name = || {
            scopes
                .iter()
                .rev()
                .position(|&id| matches!(self.symbols[id].key, Key::Scope(_, own) if own == name))
        };
        let levels = levels
            .or_else(by_name)
            .ok_or_else(|| word.error(format!("this is not inside a section `{}`", word.text())))?;
        Ok(scopes.iter().rev().nth(levels).copied())
    }

    /// AS's `-`, `--`, `+` and so on, if that is all of `line`.
    pub(super) fn signed_reference(&mut self, line: &mut Line) -> Option<SymbolId> {
        let Kind::Mark(sign @ (b'-' | b'+')) = line.peek() else { return None };
        if line.tokens.iter().any(|token| token.kind != Kind::Mark(sign)) {
            return None;
        }
        let (distance, [behind, ahead]) = (line.take_rest().tokens.len() as u32, self.context.signed_labels);
        let number = if sign == b'+' { ahead + distance - 1 } else { behind.wrapping_sub(distance) };
        Some(self.symbols.refer(Key::Signed(sign, number)))
    }

    /// The full name of a local label, in a dialect that joins them. There `$name` is a way to write `name`.
    pub fn qualified(&mut self, name: Name) -> Name {
        if !self.rules.symbols.joins_locals {
            return name;
        }
        let text = self.names.text(name);
        let full_name = match self.context.last_label {
            Some(label) if text.starts_with('.') && !text.starts_with("..") => {
                self.symbols.full_name(label, &self.names) + text
            }
            _ if let Some(plain) = text.strip_prefix('$') => plain.to_owned(),
            _ => return name,
        };
        self.names.intern(&full_name)
    }
}
