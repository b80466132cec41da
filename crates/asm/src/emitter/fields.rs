//! Stores a value in a field: now, when the first pass ends, or by the linker.

use ply8_isa::FieldKind;
use ply8_link::{FieldError, RelocationKind, SectionKind};
use ply8_source::Diagnostic;

use super::Emitter;
use super::output::Fixup;
use crate::cpus::syntax_of;
use crate::evaluator::{Evaluator, Site};
use crate::syntax::Line;
use crate::value::{Base, Part, Value};

impl Emitter {
    /// Stores `value` at `offset` in `bytes`, which are about to be emitted, or leaves that to the linker.
    pub fn store(
        &mut self,
        eval: &mut Evaluator,
        kind: RelocationKind,
        value: Value,
        offset: usize,
        bytes: &mut [u8],
        place: Line,
    ) {
        let here = self.output.here();
        let address = here.number + offset as i64;
        let is_relative = matches!(kind, RelocationKind::Field(field) if field.is_relative());
        let depends_on_address = is_relative || kind == FieldKind::InPage.into();
        let (kind, target) = match value.base {
            Base::Unknown => {
                let (section, size) = (self.output.section_number(), self.output.section().size);
                let address = (here.base == Base::Constant).then_some(address as u16);
                if let Some(patches) = &mut eval.patches {
                    patches.answer_by_field(Site { section, offset: size + offset as u32, address }, kind);
                }
                return;
            }
            Base::Constant if depends_on_address && here.base != Base::Constant => (kind, None),
            Base::Constant => return self.store_now(eval, kind, value, address, &mut bytes[offset..], place),
            Base::Relocatable(..) if is_relative && value.base == here.base => {
                return self.store_now(eval, kind, value, address, &mut bytes[offset..], place);
            }
            Base::Relocatable(target, Part::Whole) => (kind, Some(target)),
            Base::Relocatable(target, part) if kind.size() == 1 && !depends_on_address => {
                (if part == Part::Low { RelocationKind::Low } else { RelocationKind::High }, Some(target))
            }
            Base::Relocatable(..) => {
                return eval.report(place.error("half of a relocatable address fits only a plain byte"));
            }
        };
        if self.whole_program {
            let error = place.error("this value is imported, so only the linker can know it");
            return eval.report(error.help("assemble each file with `--format elf`, then use `ply8 link`"));
        }
        if depends_on_address && self.output.is_phased() {
            return eval
                .report(place.error("code that runs at another address cannot branch to a relocatable one"));
        }
        if i32::try_from(value.number).is_err() {
            return eval
                .report(place.error(format!("an offset of {} is too large for an address", value.number)));
        }
        let section = self.output.section_mut();
        if section.kind != SectionKind::Ram {
            section.fixups.push(Fixup {
                offset: section.size + offset as u32,
                kind,
                target,
                addend: value.number,
            });
        }
    }

    /// Stores as nasm does: a constant is cut to size, with a warning if that loses more than its sign.
    pub fn store_wrapping(
        &mut self,
        eval: &mut Evaluator,
        kind: FieldKind,
        mut value: Value,
        offset: usize,
        bytes: &mut [u8],
        place: Line,
    ) {
        let own_section = value.base == self.output.here().base && kind.is_relative();
        if value.base == Base::Constant || own_section {
            let whole = value.number;
            let (fits, cut) = match kind {
                FieldKind::Byte => ((-0x100..0x100).contains(&whole), whole & 0xff),
                FieldKind::SignedByte | FieldKind::Displacement => {
                    (i8::try_from(whole as i16).is_ok(), (whole as i8).into())
                }
                FieldKind::Word => ((-0x1_0000..0x1_0000).contains(&whole), whole & 0xffff),
                _ => (true, whole & 0xffff),
            };
            if !fits {
                let message = format!("{whole} does not fit here, and is cut to {cut}");
                eval.report(Diagnostic::warning(message).at(place.span()));
            }
            value.number = cut;
        }
        self.store(eval, kind.into(), value, offset, bytes, place);
    }

    fn store_now(
        &mut self,
        eval: &mut Evaluator,
        kind: RelocationKind,
        value: Value,
        address: i64,
        bytes: &mut [u8],
        place: Line,
    ) {
        let number = match (kind, value.number) {
            (RelocationKind::BYTE, _) if self.truncates => value.number & 0xff,
            (RelocationKind::WORD, _) if self.truncates => value.number & 0xffff,
            (RelocationKind::Field(FieldKind::ZeroPage), -255..0)
                if self.rules.addressing.wraps_zero_page =>
            {
                value.number & 0xff
            }
            (RelocationKind::BYTE, -256..0) if value.inverted => value.number & 0xff,
            (RelocationKind::WORD, -65536..0) if value.inverted => value.number & 0xffff,
            (RelocationKind::Field(FieldKind::Displacement), 0xff80..=0xffff)
                if self.rules.addressing.wraps_offsets =>
            {
                value.number - 0x1_0000
            }
            (_, number) => number,
        };
        match kind.write(self.cpu, address as u16, number, bytes) {
            Ok(()) => {}
            Err(fault @ FieldError::PointerAcrossPages(_)) => {
                eval.report(
                    Diagnostic::warning(fault.to_string())
                        .at(place.span())
                        .help("move the pointer by a byte"),
                );
            }
            Err(FieldError::OutOfRange(fault)) => {
                let error = place.error(fault.to_string());
                eval.report(match fault.kind {
                    FieldKind::Relative | FieldKind::InPage => {
                        error.help(syntax_of(self.cpu).far_branch_help())
                    }
                    FieldKind::Byte => error.help("`<value` is its low byte"),
                    _ => error,
                });
            }
        }
    }
}
