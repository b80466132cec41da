//! Bytes, words, text and space.

use ply8_link::{ADDRESS_SPACE, RelocationKind, SectionKind};
use ply8_source::Diagnostic;

use super::Emitter;
use crate::Result;
use crate::dialects::Layout;
use crate::evaluator::Evaluator;
use crate::syntax::Line;
use crate::value::{Base, Value};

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

impl Emitter {
    pub fn data(&mut self, eval: &mut Evaluator, unit: Unit, line: &mut Line) -> Result<()> {
        // A bare `.byte` reserves one in dasm.
        if line.is_empty() && self.rules.expressions.has_loose_lists {
            self.output.fill(unit.size(), 0);
            return Ok(());
        }
        loop {
            if self.rules.expressions.here_is_item {
                eval.here = self.output.here();
            }
            let start = *line;
            let takes_strings = unit == Unit::Byte || self.rules.expressions.has_loose_lists;
            if let Some(text) = takes_strings.then(|| eval.string_operand(*line)).flatten() {
                let place = line.take_operand();
                for byte in text {
                    self.emit_value(eval, unit, Value::constant(byte.into()), place);
                }
            } else {
                let value = eval.expression(line)?;
                self.emit_value(eval, unit, value, line.since(start));
            }
            if !line.eat(b',') || (line.is_empty() && self.rules.expressions.has_loose_lists) {
                return Ok(());
            }
        }
    }

    fn emit_value(&mut self, eval: &mut Evaluator, unit: Unit, value: Value, place: Line) {
        let is_ram = self.output.section().kind == SectionKind::Ram;
        if is_ram && value.number != 0 && self.rules.layout != Layout::AbsoluteWithDummies {
            eval.report(
                Diagnostic::warning("a RAM section holds no data, so this only takes up room")
                    .at(place.origin()),
            );
        }
        let mut bytes = [0; 4];
        match unit {
            Unit::Byte => self.store(eval, RelocationKind::BYTE, value, 0, &mut bytes, place),
            Unit::LowByte => self.store(eval, RelocationKind::Low, value, 0, &mut bytes, place),
            Unit::HighByte => self.store(eval, RelocationKind::High, value, 0, &mut bytes, place),
            Unit::Word => self.store(eval, RelocationKind::WORD, value, 0, &mut bytes, place),
            Unit::SwappedWord if value.base == Base::Constant => {
                self.store(eval, RelocationKind::WORD, value, 0, &mut bytes, place);
                bytes.swap(0, 1);
            }
            Unit::SwappedWord => {
                let low_at = usize::from(!self.cpu.is_big_endian());
                self.store(eval, RelocationKind::Low, value, low_at, &mut bytes, place);
                self.store(eval, RelocationKind::High, value, 1 - low_at, &mut bytes, place);
            }
            Unit::Long if value.base == Base::Unknown => {}
            Unit::Long if value.base != Base::Constant => {
                self.store(
                    eval,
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
                    eval.report(place.error(format!("{number} does not fit in 32 bits ({min} to {max})")));
                }
                let number = number as u32;
                bytes = if self.cpu.is_big_endian() { number.to_be_bytes() } else { number.to_le_bytes() };
            }
        }
        self.output.emit(&bytes[..unit.size()]);
    }

    /// dasm's `hex 01ff 80`.
    pub fn hex(&mut self, line: Line) -> Result<()> {
        for word in line.text().split_whitespace() {
            for pair in word.as_bytes().chunks(2) {
                let digits = str::from_utf8(pair)
                    .ok()
                    .filter(|_| pair.len() == 2 && pair.iter().all(u8::is_ascii_hexdigit));
                let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
                self.output.emit(&[byte.ok_or_else(|| line.error("expected pairs of hexadecimal digits"))?]);
            }
        }
        Ok(())
    }

    pub fn space(&mut self, eval: &mut Evaluator, unit: Unit, line: &mut Line) -> Result<()> {
        let count = eval.bounded(line, "a size", 0, ADDRESS_SPACE.into())? as usize;
        if !line.eat(b',') {
            self.output.fill(count * unit.size(), 0);
            return Ok(());
        }
        let place = *line;
        let fill = eval.expression(line)?;

        for _ in 0..count {
            self.emit_value(eval, unit, fill, line.since(place));
        }
        Ok(())
    }

    /// Reads the optional `,fill` of `org` and `align`.
    pub fn fill_byte(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<Option<u8>> {
        line.eat(b',').then(|| Ok(eval.bounded(line, "a fill", -128, 255)? as u8)).transpose()
    }
}
