//! Bytes, words, text and space.

use ply8_link::{ADDRESS_SPACE, RelocationKind, SectionKind};
use ply8_source::Diagnostic;

use super::Emitter;
use crate::Result;
use crate::dialects::{Layout, Rival};
use crate::evaluator::Evaluator;
use crate::limits;
use crate::syntax::Line;
use crate::value::{Base, Value};

/// How one value of a list is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Byte,
    LowByte,
    HighByte,
    BankByte,
    Word,
    /// A word in the order that the CPU does not use.
    SwappedWord,
    /// Low byte first, whatever the CPU.
    LowFirstWord,
    LowFirstLong,
    Triple,
    Long,
}

impl Unit {
    pub fn size(self) -> usize {
        match self {
            Unit::Byte | Unit::LowByte | Unit::HighByte | Unit::BankByte => 1,
            Unit::Word | Unit::SwappedWord | Unit::LowFirstWord => 2,
            Unit::Triple => 3,
            Unit::Long | Unit::LowFirstLong => 4,
        }
    }
}

impl Emitter {
    pub fn data(&mut self, eval: &mut Evaluator, unit: Unit, line: &mut Line) -> Result<()> {
        let is_loose = self.rules.expressions.has_loose_lists;
        // A bare `.byte` reserves one in dasm.
        if line.is_empty() && is_loose {
            self.output.fill(unit.size(), 0);
            return Ok(());
        }
        if unit == Unit::Word
            && self.cpu.is_big_endian()
            && let Some(rival) = eval.rivals.first()
        {
            eval.warn_of_rival(line.span(), rival.assembler, "stores the low byte first");
        }
        self.item(eval, unit, line, 0)?;
        while line.eat(b',') && !(line.is_empty() && is_loose) {
            if self.rules.expressions.here_is_item {
                eval.here = self.output.here();
            }
            let (start, used_here) = (*line, std::mem::take(&mut eval.uses_here));
            self.item(eval, unit, line, 0)?;
            let differs =
                |rival: &&Rival| rival.rules.expressions.here_is_item != self.rules.expressions.here_is_item;
            if eval.uses_here
                && let Some(rival) = eval.rivals.iter().find(differs)
            {
                eval.warn_of_rival(
                    line.since(start).span(),
                    rival.assembler,
                    "takes the address of the item, and not of the list",
                );
            }
            eval.uses_here |= used_here;
        }
        Ok(())
    }

    fn item(&mut self, eval: &mut Evaluator, unit: Unit, line: &mut Line, depth: usize) -> Result<()> {
        let (start, rules) = (*line, &self.rules.expressions);
        let takes_strings =
            unit == Unit::Byte || rules.has_loose_lists || (rules.has_dup && line.text().starts_with('"'));
        if let Some(text) = takes_strings.then(|| eval.string_operand(*line)).flatten() {
            let place = line.take_operand();
            for byte in text {
                self.emit_value(eval, unit, Value::constant(byte.into()), place);
            }
        } else if rules.has_dup && line.eat(b'?') {
            self.output.reserve(unit.size());
        } else {
            let value = eval.expression(line)?;
            if rules.has_dup
                && line.tokens.first().is_some_and(|token| line.text_of(token).eq_ignore_ascii_case("dup"))
            {
                return self.duplicate(eval, unit, value.number, line, depth);
            }
            self.emit_value(eval, unit, value, line.since(start));
        }
        Ok(())
    }

    /// The `dup (a,b)` after a count.
    fn duplicate(
        &mut self,
        eval: &mut Evaluator,
        unit: Unit,
        count: i64,
        line: &mut Line,
        depth: usize,
    ) -> Result<()> {
        line.take(1);
        let operand = line.take_operand();
        let list = operand.inside(b'(').unwrap_or(operand);
        if depth >= limits::EXPRESSION_DEPTH {
            return Err(limits::passed(list.span(), format!("{depth} nested lists")));
        }
        for _ in 0..count {
            let (mut items, before) = (list, self.output.here());
            self.item(eval, unit, &mut items, depth + 1)?;
            while items.eat(b',') {
                self.item(eval, unit, &mut items, depth + 1)?;
            }
            items.expect_end()?;
            if self.output.here() == before
                || self.output.overflows()
                || self.output.sections.len() > limits::SECTIONS
            {
                break;
            }
        }
        Ok(())
    }

    /// zmac's `dc "text"` and `dc count,byte`.
    pub fn text_or_run(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<()> {
        if line.tokens.len() == 1
            && let Some(mut text) = eval.string_operand(*line)
        {
            line.take(1);
            text.last_mut().into_iter().for_each(|last| *last |= 0x80);
            self.output.emit(&text);
            return Ok(());
        }
        if { *line }.take_operand().tokens.len() == line.tokens.len() {
            return Err(line.error("`dc` takes a string, or a count and a byte"));
        }
        self.space(eval, Unit::Byte, line)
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
        let unit = match unit {
            Unit::LowFirstWord if self.cpu.is_big_endian() => Unit::SwappedWord,
            _ => unit,
        };
        match unit {
            Unit::Byte => self.store(eval, RelocationKind::BYTE, value, 0, &mut bytes, place),
            Unit::LowByte => self.store(eval, RelocationKind::Low, value, 0, &mut bytes, place),
            Unit::HighByte => self.store(eval, RelocationKind::High, value, 0, &mut bytes, place),
            Unit::Word | Unit::LowFirstWord => {
                self.store(eval, RelocationKind::WORD, value, 0, &mut bytes, place)
            }
            Unit::SwappedWord if value.base == Base::Constant => {
                self.store(eval, RelocationKind::WORD, value, 0, &mut bytes, place);
                bytes.swap(0, 1);
            }
            Unit::SwappedWord => {
                let low_at = usize::from(!self.cpu.is_big_endian());
                self.store(eval, RelocationKind::Low, value, low_at, &mut bytes, place);
                self.store(eval, RelocationKind::High, value, 1 - low_at, &mut bytes, place);
            }
            Unit::BankByte => bytes[0] = value.as_constant().map_or(0, |number| (number >> 16) as u8),
            Unit::Triple | Unit::Long | Unit::LowFirstLong => {
                let is_high_first = unit == Unit::Long && self.cpu.is_big_endian();
                let bits = 8 * unit.size();
                let (number, min, max) = (value.number, -1 << (bits - 1), (1 << bits) - 1);
                match value.base {
                    Base::Unknown => {}
                    Base::Relocatable(..) if is_high_first != self.cpu.is_big_endian() => {
                        eval.report(place.error("the linker cannot store an address in this order"))
                    }
                    Base::Relocatable(..) => self.store(
                        eval,
                        RelocationKind::WORD,
                        value,
                        2 * usize::from(is_high_first),
                        &mut bytes,
                        place,
                    ),
                    Base::Constant if (min..=max).contains(&number) => {
                        bytes = if is_high_first {
                            (number as u32).to_be_bytes()
                        } else {
                            (number as u32).to_le_bytes()
                        };
                    }
                    Base::Constant => eval.report(
                        place.error(format!("{number} does not fit in {bits} bits ({min} to {max})")),
                    ),
                }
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
            self.output.reserve(count * unit.size());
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
