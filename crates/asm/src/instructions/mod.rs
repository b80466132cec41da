//! From an instruction's operands to a row of the CPU's table, and to bytes.

mod operand;
mod set;
mod spellings;

use arrayvec::ArrayVec;
use ply8_isa::{Cpu, FieldKind, Form};
use ply8_link::{FieldError, Placement, RelocationKind, SectionKind};
use ply8_source::Diagnostic;

use self::operand::{Operand, Shape};
use self::set::{Candidate, MAX_OPERANDS, Slot, Width};
pub use self::set::{InstructionSet, Mnemonic, Register};
use crate::assembler::Assembler;
use crate::output::Fixup;
use crate::patches::{Patches, Site};
use crate::statement::Statement;
use crate::syntax::{Kind, Line};
use crate::value::{Base, Part, Target, Value};
use crate::{Dialect, Result};

impl Assembler<'_, '_> {
    pub fn instruction(&mut self, mut mnemonic: Mnemonic, statement: &Statement) -> Result<()> {
        let mut rest = statement.operands;
        mnemonic.width = width_prefix(&mut rest).or(mnemonic.width);
        let mut operands = ArrayVec::<Operand, MAX_OPERANDS>::new();
        while !rest.is_empty() && !operands.is_full() {
            rest.take((!operands.is_empty()).into());
            operands.push(Operand::read(rest.take_operand(), self.cpu, &self.names));
        }
        let candidates = self.candidates(mnemonic, &mut operands).filter(|_| rest.is_empty());
        let candidates = candidates.ok_or_else(|| self.no_such_form(mnemonic, statement))?;

        let mut values = [Value::constant(0); MAX_OPERANDS];
        for (value, operand) in values.iter_mut().zip(&operands) {
            if let Some(expression) = operand.expression() {
                *value = self.whole_expression(expression)?;
            }
        }
        let candidate = self.choose(candidates, mnemonic.width, &values, &operands);
        let form = candidate.form;
        let mut bytes = form.template;
        let in_fields = (0..MAX_OPERANDS).filter(|&position| candidate.slots[position] == Slot::Field);
        for (field, position) in form.fields.iter().zip(in_fields) {
            let is_pointer = form.cpu == Cpu::Mos6502 && form.syntax == "jmp ({abs})";
            let kind = if is_pointer { RelocationKind::JumpPointer } else { field.kind.into() };
            let place = operands.get(position).map_or(statement.head, |operand| operand.tokens);
            self.store(kind, values[position], field.offset.into(), &mut bytes, place);
        }
        self.pass.output.emit(&bytes[..form.size.into()]);
        Ok(())
    }

    /// The forms that these operands fit, if need be after reading one of them another way.
    fn candidates(&mut self, mnemonic: Mnemonic, operands: &mut [Operand]) -> Option<&'static [Candidate]> {
        let set = self.names.instructions;
        let find =
            |operands: &[Operand]| set.candidates(mnemonic, operands.iter().map(|operand| operand.shape));
        // dasm has no `asl a`, so there a symbol of that name comes first.
        let is_shadowed = self.dialect == Dialect::Dasm
            && self.cpu == Cpu::Mos6502
            && operands.first().is_some_and(|&first| {
                matches!(first.shape, Shape::Register(_)) && self.second_reading(first).is_some()
            });
        if let Some(found) = find(operands).filter(|_| !is_shadowed) {
            return Some(found);
        }
        for position in 0..operands.len() {
            let operand = operands[position];
            let Some(shape) = self.second_reading(operand) else { continue };
            operands[position].shape = shape;
            if let Some(found) = find(operands) {
                if operand.shape == Shape::Memory {
                    let warning = Diagnostic::warning(
                        "this instruction cannot read memory, so the brackets only group",
                    );
                    self.report(warning.at(operand.tokens.span()));
                }
                return Some(found);
            }
            operands[position] = operand;
        }
        None
    }

    fn second_reading(&mut self, operand: Operand) -> Option<Shape> {
        let mut is_symbol =
            |ahead| matches!(operand.tokens.peek_at(ahead), Kind::Name(name) if self.symbol_exists(name));
        match operand.shape {
            Shape::Indirect(register) if register.is_index() => Some(Shape::Indexed(register)),
            Shape::Indirect(_) if is_symbol(1) => Some(Shape::Memory),
            Shape::Register(_) if is_symbol(0) => Some(Shape::Number),
            Shape::Memory if self.cpu == Cpu::Z80 => Some(Shape::Number),
            _ => None,
        }
    }

    /// Picks among forms that differ only in a literal number, or in being zero page or absolute.
    fn choose(
        &mut self,
        candidates: &'static [Candidate],
        width: Option<Width>,
        values: &[Value],
        operands: &[Operand],
    ) -> &'static Candidate {
        let first = &candidates[0];
        let Some(position) = first.slots.iter().position(|slot| matches!(slot, Slot::Literal(_))) else {
            if candidates.len() == 1 {
                return first;
            }
            let long =
                width.map_or_else(|| self.needs_long_form(values[0]), |width| width == Width::Absolute);
            let is_long = |form: &Form| form.fields[0].kind == FieldKind::Word;
            return candidates.iter().find(|candidate| is_long(candidate.form) == long).unwrap_or(first);
        };
        let value = values[position];
        let literal = |candidate: &Candidate| match candidate.slots[position] {
            Slot::Literal(number) => Some(i64::from(number)),
            _ => None,
        };
        let found = candidates.iter().find(|candidate| literal(candidate) == value.as_constant());
        if let (None, Some(operand), false) = (found, operands.get(position), value.base == Base::Unknown) {
            let allowed = describe_numbers(candidates.iter().filter_map(literal).collect());
            let found = value.as_constant().map_or("an address".to_owned(), |number| number.to_string());
            self.report(
                operand
                    .tokens
                    .error(format!("`{}` takes {allowed} here, not {found}", first.form.mnemonic())),
            );
        }
        found.unwrap_or(first)
    }

    fn needs_long_form(&mut self, address: Value) -> bool {
        let needs_long = match address.base {
            _ if address.forward && self.dialect == Dialect::Ca65 => true,
            // A label further down is seldom in the zero page, unless the code itself is.
            Base::Unknown
                if address.forward && (self.dialect == Dialect::Dasm || !self.is_in_zero_page()) =>
            {
                self.pass.patches.iter_mut().for_each(Patches::guess_long);
                true
            }
            Base::Unknown | Base::Relocatable(_, Part::Low | Part::High) => false,
            Base::Constant if self.dialect == Dialect::Dasm => !(-255..256).contains(&address.number),
            Base::Constant => !(0..256).contains(&address.number),
            Base::Relocatable(Target::Import(id), _) => !self.symbols[id].zero_page,
            Base::Relocatable(Target::Section(number), _) => !self.is_zero_page_section(number),
        };
        self.choose_long(needs_long)
    }

    fn is_in_zero_page(&self) -> bool {
        self.pass.here.as_constant().is_some_and(|address| address < 256)
    }

    fn is_zero_page_section(&self, number: u32) -> bool {
        self.earlier_placements.get(number as usize) == Some(&Placement::ZeroPage)
            || self
                .pass
                .output
                .sections
                .get(number as usize)
                .is_some_and(|s| s.placement == Placement::ZeroPage)
    }

    /// Stores `value` at `offset` in `bytes`, which are about to be emitted, or leaves that to the linker.
    pub fn store(
        &mut self,
        kind: RelocationKind,
        value: Value,
        offset: usize,
        bytes: &mut [u8],
        place: Line,
    ) {
        let here = self.pass.output.here();
        let depends_on_address =
            matches!(kind, RelocationKind::Field(FieldKind::Relative | FieldKind::InPage));
        let (kind, target) = match value.base {
            Base::Unknown => {
                let (section, size) = (self.pass.output.section_number(), self.pass.output.section().size);
                let address = here.as_constant().map(|here| (here + offset as i64) as u16);
                if let Some(patches) = &mut self.pass.patches {
                    patches.answer_by_field(Site { section, offset: size + offset as u32, address }, kind);
                }
                return;
            }
            Base::Constant if depends_on_address && here.base != Base::Constant => (kind, None),
            Base::Relocatable(..) if kind == RelocationKind::RELATIVE && value.base == here.base => {
                return self.store_now(kind, value, here.number + offset as i64, &mut bytes[offset..], place);
            }
            Base::Constant => {
                return self.store_now(kind, value, here.number + offset as i64, &mut bytes[offset..], place);
            }
            Base::Relocatable(target, Part::Whole) => (kind, Some(target)),
            Base::Relocatable(target, part) if kind.size() == 1 && !depends_on_address => {
                (if part == Part::Low { RelocationKind::Low } else { RelocationKind::High }, Some(target))
            }
            Base::Relocatable(..) => {
                return self.report(place.error("half of a relocatable address fits only a plain byte"));
            }
        };
        if self.options.whole_program {
            let error = place.error("this value is imported, so only the linker can know it");
            return self.report(error.help("assemble each file with `--format elf`, then use `ply8 link`"));
        }
        if depends_on_address && self.pass.output.is_phased() {
            return self
                .report(place.error("code that runs at another address cannot branch to a relocatable one"));
        }
        if i32::try_from(value.number).is_err() {
            return self
                .report(place.error(format!("an offset of {} is too large for an address", value.number)));
        }
        let section = self.pass.output.section_mut();
        if section.kind != SectionKind::Ram {
            section.fixups.push(Fixup {
                offset: section.size + offset as u32,
                kind,
                target,
                addend: value.number,
            });
        }
    }

    fn store_now(&mut self, kind: RelocationKind, value: Value, address: i64, bytes: &mut [u8], place: Line) {
        let number = match (kind, value.number) {
            (RelocationKind::BYTE, _) if self.pass.truncates => value.number & 0xff,
            (RelocationKind::WORD, _) if self.pass.truncates => value.number & 0xffff,
            (RelocationKind::Field(FieldKind::ZeroPage), -255..0) if self.dialect == Dialect::Dasm => {
                value.number & 0xff
            }
            (RelocationKind::BYTE, -256..0) if value.inverted => value.number & 0xff,
            (RelocationKind::WORD, -65536..0) if value.inverted => value.number & 0xffff,
            (RelocationKind::Field(FieldKind::Displacement), 0xff80..=0xffff)
                if self.dialect == Dialect::Zilog =>
            {
                value.number - 0x1_0000
            }
            (_, number) => number,
        };
        match kind.write(self.cpu, address as u16, number, bytes) {
            Ok(()) => {}
            Err(fault @ FieldError::PointerAcrossPages(_)) => {
                self.report(
                    Diagnostic::warning(fault.to_string())
                        .at(place.span())
                        .help("move the pointer by a byte"),
                );
            }
            Err(FieldError::OutOfRange(fault)) => {
                let error = place.error(fault.to_string());
                self.report(match (fault.kind, self.cpu) {
                    (FieldKind::Relative, Cpu::Z80) => error.help("`jp` reaches any address"),
                    (FieldKind::Relative | FieldKind::InPage, _) => {
                        error.help("branch on the opposite condition around a `jmp`")
                    }
                    (FieldKind::Byte, _) => error.help("`<value` is its low byte"),
                    _ => error,
                });
            }
        }
    }

    fn no_such_form(&self, mnemonic: Mnemonic, statement: &Statement) -> Diagnostic {
        let written = format!("{} {}", statement.head.text(), statement.operands.text());
        let written = written[..written.floor_char_boundary(60)].trim_end();
        let error = Diagnostic::error(format!("the {} has no instruction `{written}`", self.cpu));
        let error = error.at(statement.head.span().to(statement.operands.span()));
        let forms = self.names.instructions.forms(mnemonic);
        let syntaxes = forms.iter().map(|form| form.syntax.replace(['{', '}'], ""));
        if forms.len() > 8 {
            return error.suggest(&written.to_ascii_lowercase(), syntaxes);
        }
        error.note(format!("its forms are `{}`", syntaxes.collect::<Vec<_>>().join("`, `")))
    }
}

/// Reads ca65's `a:` or `z:`.
fn width_prefix(operands: &mut Line) -> Option<Width> {
    if !matches!(operands.peek_at(1), Kind::Mark(b':')) {
        return None;
    }
    let width = match operands.part(0..1).text() {
        "a" | "A" => Width::Absolute,
        "z" | "Z" => Width::ZeroPage,
        _ => return None,
    };
    operands.take(2);
    Some(width)
}

/// "0 to 7", or "1 or 4".
fn describe_numbers(mut numbers: Vec<i64>) -> String {
    numbers.sort_unstable();
    match numbers[..] {
        [first, .., last] if numbers.len() > 2 && last - first + 1 == numbers.len() as i64 => {
            format!("{first} to {last}")
        }
        [ref others @ .., last] if !others.is_empty() => {
            format!("{} or {last}", others.iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
        }
        _ => numbers.iter().map(|only| format!("only {only}")).collect(),
    }
}
