//! `db` and its kin.

use ply8_isa::FieldKind;
use ply8_link::{ADDRESS_SPACE, SectionKind};
use ply8_source::Diagnostic;

use crate::assembler::Assembler;
use crate::syntax::{Kind, Line};
use crate::value::Base;
use crate::{Result, limits};

impl Assembler<'_, '_> {
    /// A list may end in a comma.
    pub(super) fn data_list(&mut self, unit: usize, mut list: Line, depth: usize) -> Result<()> {
        loop {
            self.data_item(unit, list.take_operand(), depth)?;
            if !list.eat(b',') || list.is_empty() {
                return Ok(());
            }
        }
    }

    /// A value, a string that is padded to whole units, `?`, or `count dup (list)`.
    fn data_item(&mut self, unit: usize, mut item: Line, depth: usize) -> Result<()> {
        let place = item;
        if item.text() == "?" {
            self.reserve(unit);
            return Ok(());
        }
        let is_dup = |token| item.text_of(token).eq_ignore_ascii_case("dup");
        if let Some(position @ 1..) =
            item.tokens.iter().position(is_dup).filter(|_| depth < limits::EXPRESSION_DEPTH)
        {
            let mut count = item.take(position);
            let times = self.eval.bounded(&mut count, "a count", 0, ADDRESS_SPACE.into())?;
            count.expect_end()?;
            item.take(1);
            let list = item.inside(b'(').unwrap_or(item);
            for _ in 0..times {
                self.preprocessor.budget.spend(1 + item.tokens.len(), item.origin())?;
                self.data_list(unit, list, depth + 1)?;
                if self.emitter.output.overflows() {
                    break;
                }
            }
            return Ok(());
        }
        if self.nasm.is_absolute() {
            return self.require_room_for_bytes(place);
        }
        if self.emitter.output.section().kind == SectionKind::Ram {
            let warning = Diagnostic::warning("this section holds no bytes, so the data only takes up room");
            self.eval.report(warning.at(place.origin()));
        }
        if item.peek() == Kind::Quoted && item.tokens.len() == 1 {
            let mut bytes = self.eval.encoded_string(item);
            bytes.resize(bytes.len().next_multiple_of(unit), 0);
            self.emitter.output.emit(&bytes);
            return Ok(());
        }
        if matches!(item.peek(), Kind::Number(_))
            && item.touches_next(0)
            && item.part(1..2).text().starts_with('.')
        {
            return Err(item.error("floating-point numbers are not supported"));
        }
        let value = self.eval.whole_expression(item)?;
        let mut bytes = [0; 8];
        match (unit, value.base) {
            (4.., Base::Constant | Base::Unknown) => bytes = value.number.to_le_bytes(),
            _ => {
                let kind = if unit == 1 { FieldKind::Byte } else { FieldKind::Word };
                self.emitter.store_wrapping(&mut self.eval, kind, value, 0, &mut bytes, place);
            }
        }
        self.emitter.output.emit(&bytes[..unit]);
        Ok(())
    }
}
