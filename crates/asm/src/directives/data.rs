//! Bytes, words, text and space.

use ply8_link::{ADDRESS_SPACE, RelocationKind, SectionKind};
use ply8_source::Diagnostic;

use crate::assembler::Assembler;
use crate::syntax::{Kind, Line, string_bytes};
use crate::value::{Base, Value};
use crate::{Dialect, Result};

/// How one value of a list is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Byte,
    LowByte,
    HighByte,
    Word,
    /// A word in the order that the CPU does not use.
    SwappedWord,
    Long,
}

impl Unit {
    pub fn size(self) -> usize {
        match self {
            Unit::Byte | Unit::LowByte | Unit::HighByte => 1,
            Unit::Word | Unit::SwappedWord => 2,
            Unit::Long => 4,
        }
    }
}

impl Assembler<'_, '_> {
    pub fn data(&mut self, unit: Unit, line: &mut Line) -> Result<()> {
        // A bare `.byte` reserves one in dasm.
        if line.is_empty() && self.dialect == Dialect::Dasm {
            self.pass.output.fill(unit.size(), 0);
            return Ok(());
        }
        loop {
            // Only pasmo keeps `$` at the start of the statement.
            if self.dialect == Dialect::Ca65 {
                self.pass.here = self.pass.output.here();
            }
            let start = *line;
            let takes_strings = unit == Unit::Byte || self.dialect == Dialect::Dasm;
            if let Some(text) = takes_strings.then(|| self.string_operand(*line)).flatten() {
                let place = line.take_operand();
                for byte in text {
                    self.emit_value(unit, Value::constant(byte.into()), place);
                }
            } else {
                let value = self.expression(line)?;
                self.emit_value(unit, value, line.since(start));
            }
            if !line.eat(b',') || (line.is_empty() && self.dialect == Dialect::Dasm) {
                return Ok(());
            }
        }
    }

    /// The string that the next operand is: a quoted one, a symbol defined as one, or dasm's `[number]d`.
    pub fn string_operand(&mut self, mut line: Line) -> Option<Vec<u8>> {
        if !matches!(line.peek(), Kind::Quoted | Kind::Name(_) | Kind::Mark(b'[')) {
            return None;
        }
        let operand = line.take_operand();
        let count = operand.tokens.len();
        match operand.peek() {
            Kind::Quoted if count == 1 => Some(self.encoded_string(operand.text())),
            Kind::Name(name) if count == 1 => {
                let id = self.symbols.look_up(name, &self.pass.context, &self.names);
                // If it is no string it is read as an expression, and a patch checks that it does not become one.
                self.symbols[id].early_uses_in_expressions +=
                    u32::from(self.symbols[id].definition.is_none());
                self.symbols[id].text().map(<[u8]>::to_vec)
            }
            Kind::Mark(b'[') if self.dialect == Dialect::Dasm && operand.text().ends_with("]d") => {
                let number = self.whole_expression(operand.part(0..count - 1)).ok()?;
                Some(number.number.to_string().into_bytes())
            }
            _ => None,
        }
    }

    /// The bytes of a quoted token, after `.charmap`.
    pub fn encoded_string(&self, quoted: &str) -> Vec<u8> {
        let mut bytes = string_bytes(quoted, self.dialect);
        for byte in &mut bytes {
            *byte = self.pass.character_map.get(byte).copied().unwrap_or(*byte);
        }
        bytes
    }

    fn emit_value(&mut self, unit: Unit, value: Value, place: Line) {
        let is_ram = self.pass.output.section().kind == SectionKind::Ram;
        if is_ram && value.number != 0 && self.dialect != Dialect::Dasm {
            self.report(
                Diagnostic::warning("a RAM section holds no data, so this only takes up room")
                    .at(place.origin()),
            );
        }
        let mut bytes = [0; 4];
        match unit {
            Unit::Byte => self.store(RelocationKind::BYTE, value, 0, &mut bytes, place),
            Unit::LowByte => self.store(RelocationKind::Low, value, 0, &mut bytes, place),
            Unit::HighByte => self.store(RelocationKind::High, value, 0, &mut bytes, place),
            Unit::Word => self.store(RelocationKind::WORD, value, 0, &mut bytes, place),
            Unit::SwappedWord if value.base == Base::Constant => {
                self.store(RelocationKind::WORD, value, 0, &mut bytes, place);
                bytes.swap(0, 1);
            }
            Unit::SwappedWord => {
                let low_at = usize::from(!self.cpu.is_big_endian());
                self.store(RelocationKind::Low, value, low_at, &mut bytes, place);
                self.store(RelocationKind::High, value, 1 - low_at, &mut bytes, place);
            }
            Unit::Long if value.base == Base::Unknown => {}
            Unit::Long if value.base != Base::Constant => {
                self.store(
                    RelocationKind::WORD,
                    value,
                    if self.cpu.is_big_endian() { 2 } else { 0 },
                    &mut bytes,
                    place,
                );
            }
            Unit::Long => {
                let (number, min, max) = (value.number, i32::MIN, u32::MAX);
                if !(min.into()..=max.into()).contains(&number) {
                    self.report(place.error(format!("{number} does not fit in 32 bits ({min} to {max})")));
                }
                let number = number as u32;
                bytes = if self.cpu.is_big_endian() { number.to_be_bytes() } else { number.to_le_bytes() };
            }
        }
        self.pass.output.emit(&bytes[..unit.size()]);
    }

    /// dasm's `hex 01ff 80`.
    pub fn hex(&mut self, line: Line) -> Result<()> {
        for word in line.text().split_whitespace() {
            for pair in word.as_bytes().chunks(2) {
                let digits = str::from_utf8(pair)
                    .ok()
                    .filter(|_| pair.len() == 2 && pair.iter().all(u8::is_ascii_hexdigit));
                let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
                self.pass
                    .output
                    .emit(&[byte.ok_or_else(|| line.error("expected pairs of hexadecimal digits"))?]);
            }
        }
        Ok(())
    }

    pub fn space(&mut self, unit: Unit, line: &mut Line) -> Result<()> {
        let count = self.bounded(line, "a size", 0, ADDRESS_SPACE.into())? as usize;
        if !line.eat(b',') {
            self.pass.output.fill(count * unit.size(), 0);
            return Ok(());
        }
        let place = *line;
        let fill = self.expression(line)?;
        self.spend(count, place.origin())?;
        for _ in 0..count {
            self.emit_value(unit, fill, line.since(place));
        }
        Ok(())
    }

    /// Reads the optional `,fill` of `org` and `align`.
    pub fn fill_byte(&mut self, line: &mut Line) -> Result<Option<u8>> {
        line.eat(b',').then(|| Ok(self.bounded(line, "a fill", -128, 255)? as u8)).transpose()
    }

    pub fn map_character(&mut self, line: &mut Line) -> Result<()> {
        let from = self.bounded(line, "a character code", 0, 255)?;
        line.expect(b',')?;
        let to = self.bounded(line, "a character code", 0, 255)?;
        self.pass.character_map.insert(from as u8, to as u8);
        Ok(())
    }
}
