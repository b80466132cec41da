//! ca65's `.struct`, `.union` and `.enum`, which name offsets and numbers and emit nothing.

use ply8_link::ADDRESS_SPACE;

use super::{Directive, Unit};
use crate::Result;
use crate::assembler::Assembler;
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
        self.start + if self.kind == RecordKind::Union { 0 } else { self.size }
    }

    fn add(&mut self, size: i64) {
        self.size =
            if self.kind == RecordKind::Union { self.size.max(size) } else { self.size.saturating_add(size) };
    }
}

impl Assembler<'_, '_> {
    pub fn open_record(&mut self, kind: RecordKind, head: Line, line: &mut Line) -> Result<()> {
        let name = (!line.is_empty()).then(|| line.name()).transpose()?;
        let key = name.map(|name| Key::Scope(self.pass.context.scope(), name));
        self.open_scope(key, head)?;
        let start = self.pass.records.last().map_or(0, Record::next_offset);
        self.pass.records.push(Record { kind, scope: key.map(|key| self.symbols.id(key)), start, size: 0 });
        Ok(())
    }

    pub fn end_record(&mut self, head: Line) -> Result<()> {
        let record =
            self.pass.records.pop().ok_or_else(|| head.error(format!("`{}` ends nothing", head.text())))?;
        self.end_scope(head)?;
        if let Some(scope) = record.scope {
            self.define_size(scope, record.size);
        }
        if let Some(outer) = self.pass.records.last_mut() {
            outer.add(record.size);
        }
        Ok(())
    }

    /// Runs a line inside a record. Gives false if it is not a member, but a directive or macro call.
    pub fn member(&mut self, mut line: Line, statement: &Statement) -> Result<bool> {
        let Some(record) = self.pass.records.last() else { return Ok(false) };
        let (kind, offset) = (record.kind, record.next_offset());
        let is_name = matches!(line.peek(), Kind::Name(name) if !self.names.text(name).starts_with('.'));
        let is_space =
            matches!(statement.directive(), Some(Directive::Data(_) | Directive::Space(_) | Directive::Tag));
        if statement.calls_macro() || !(is_name || is_space) {
            return Ok(false);
        }
        let name = line.take(is_name.into());
        line.eat(b':');
        let (value, size) = match kind {
            RecordKind::Enum if line.eat(b'=') => {
                let value = self.expression(&mut line)?;
                (value, value.number.saturating_sub(offset).saturating_add(1))
            }
            RecordKind::Enum => (Value::constant(offset), 1),
            _ => (Value::constant(offset), self.member_size(&mut line)?),
        };
        if let Kind::Name(word) = name.peek() {
            let id = self.define(word, Definition { value, role: Role::Constant, span: name.span() });
            self.define_size(id, size);
        }
        if let Some(record) = self.pass.records.last_mut() {
            record.add(size);
        }
        line.expect_end().map(|()| true)
    }

    fn member_size(&mut self, line: &mut Line) -> Result<i64> {
        let unit = match self.split(*line).directive() {
            Some(Directive::Data(unit)) => unit,
            Some(Directive::Space(_)) => Unit::Byte,
            Some(Directive::Tag) => {
                line.take(1);
                return self.tag_size(line);
            }
            _ => return Err(line.expected("`.byte`, `.word`, `.res` or `.tag`")),
        };
        line.take(1);
        let count = if line.is_empty() { 1 } else { self.bounded(line, "a count", 0, ADDRESS_SPACE.into())? };
        Ok(count * unit.size() as i64)
    }

    /// Reads the name of a structure, and gives its size.
    pub fn tag_size(&mut self, line: &mut Line) -> Result<i64> {
        let start = *line;
        let id = self.size_symbol(line)?;
        let size = self.symbols[id].value().map(|size| size.number.clamp(0, ADDRESS_SPACE.into()));
        size.ok_or_else(|| line.since(start).error("no structure of this name is defined above"))
    }
}
