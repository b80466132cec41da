//! ca65's `.struct`, `.union` and `.enum`, which name offsets and numbers and emit nothing.

use ply8_link::ADDRESS_SPACE;

use super::Scopes;
use crate::Result;
use crate::directives::Directive;
use crate::emitter::{Output, Unit};
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::symbols::{Definition, Key, Role, SymbolId};
use crate::syntax::{Kind, Line};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Struct,
    Union,
    Enum,
}

/// A record that has not ended.
pub struct Record {
    kind: RecordKind,
    /// Without a name, its members belong to the scope around it.
    scope: Option<SymbolId>,
    /// The offset at which it lies in the record around it.
    start: i64,
    /// Its size so far; for an enumeration, the next number.
    size: i64,
}

impl Record {
    fn next_offset(&self) -> i64 {
        if self.kind == RecordKind::Union { self.start } else { self.start.saturating_add(self.size) }
    }

    fn add(&mut self, size: i64) {
        self.size =
            if self.kind == RecordKind::Union { self.size.max(size) } else { self.size.saturating_add(size) };
    }
}

impl Scopes {
    pub fn open_record(
        &mut self,
        eval: &mut Evaluator,
        output: &mut Output,
        kind: RecordKind,
        head: Line,
        line: &mut Line,
    ) -> Result<()> {
        let name = (!line.is_empty()).then(|| line.name()).transpose()?;
        let key = name.map(|name| Key::Scope(eval.context.scope(), name));
        self.open_scope(eval, output, key, head)?;
        let start = self.records.last().map_or(0, Record::next_offset);
        self.records.push(Record { kind, scope: key.map(|key| eval.symbols.id(key)), start, size: 0 });
        Ok(())
    }

    pub fn end_record(&mut self, eval: &mut Evaluator, output: &mut Output, head: Line) -> Result<()> {
        let record =
            self.records.pop().ok_or_else(|| head.error(format!("`{}` ends nothing", head.text())))?;
        self.end_scope(eval, output, head)?;
        if let Some(scope) = record.scope {
            eval.define_size(scope, record.size);
        }
        if let Some(outer) = self.records.last_mut() {
            outer.add(record.size);
        }
        Ok(())
    }

    /// Runs a line inside a record. Gives false if it is not a member, but a directive or macro call.
    pub fn member(&mut self, eval: &mut Evaluator, mut line: Line, statement: &Statement) -> Result<bool> {
        let Some(record) = self.records.last() else { return Ok(false) };
        let (kind, offset) = (record.kind, record.next_offset());
        let is_name = matches!(line.peek(), Kind::Name(name) if !eval.names.text(name).starts_with('.'));
        let is_space =
            matches!(statement.directive(), Some(Directive::Data(_) | Directive::Space(_) | Directive::Tag));
        if statement.calls_macro() || !(is_name || is_space) {
            return Ok(false);
        }
        let name = line.take(is_name.into());
        line.eat(b':');
        let (value, size) = match kind {
            RecordKind::Enum if line.eat(b'=') => {
                let value = eval.expression(&mut line)?;
                (value, value.number.saturating_sub(offset).saturating_add(1))
            }
            RecordKind::Enum => (Value::constant(offset), 1),
            _ => (Value::constant(offset), self.member_size(eval, &mut line)?),
        };
        if let Kind::Name(word) = name.peek() {
            let id = eval.define(word, Definition { value, role: Role::Constant, span: name.span() });
            eval.define_size(id, size);
        }
        if let Some(record) = self.records.last_mut() {
            record.add(size);
        }
        line.expect_end().map(|()| true)
    }

    fn member_size(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<i64> {
        let directive = match line.peek() {
            Kind::Name(name) => eval.names[name].directive(),
            _ => None,
        };
        let unit = match directive {
            Some(Directive::Data(unit)) => unit,
            Some(Directive::Space(_)) => Unit::Byte,
            Some(Directive::Tag) => {
                line.take(1);
                return self.tag_size(eval, line);
            }
            _ => return Err(line.expected("`.byte`, `.word`, `.res` or `.tag`")),
        };
        line.take(1);
        let count = if line.is_empty() { 1 } else { eval.bounded(line, "a count", 0, ADDRESS_SPACE.into())? };
        Ok(count * unit.size() as i64)
    }

    /// Reads the name of a structure, and gives its size.
    pub fn tag_size(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<i64> {
        let start = *line;
        let id = eval.size_symbol(line)?;
        let size = eval.symbols[id].value().map(|size| size.number.clamp(0, ADDRESS_SPACE.into()));
        size.ok_or_else(|| line.since(start).error("no structure of this name is defined above"))
    }
}
