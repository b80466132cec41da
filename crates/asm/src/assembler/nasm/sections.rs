//! Where statements go: sections, `absolute`, and structures.

use ply8_link::{ADDRESS_SPACE, Placement, SectionKind};

use crate::assembler::Assembler;
use crate::symbols::{Definition, Key, Role};
use crate::syntax::{Kind, Line, Name};
use crate::value::{Binary, Value};
use crate::{Result, limits};

/// That of each section but the first, unless it says otherwise.
const DEFAULT_ALIGNMENT: u16 = 4;
const NOP: u8 = 0x90;

#[derive(Default)]
pub struct Sections {
    /// `$$` and `$`, while labels only count and nothing is written.
    absolute: Option<(Value, Value)>,
    /// What `__SECT__` returns to.
    pub last_section: Option<String>,
    structure: Option<Name>,
    /// The open `istruc`s, and where each began.
    instances: Vec<(Name, Value)>,
}

impl Sections {
    pub fn is_absolute(&self) -> bool {
        self.absolute.is_some()
    }

    pub fn enter_absolute(&mut self, address: Value) {
        self.absolute = Some((address, address));
    }
}

impl Assembler<'_, '_> {
    /// `$`.
    pub(super) fn location(&self) -> Value {
        self.nasm.absolute.map_or_else(|| self.emitter.output.here(), |(_, here)| here)
    }

    /// `$$`.
    pub(super) fn section_start(&self) -> Value {
        let (here, size) = (self.emitter.output.here(), self.emitter.output.section().size);
        self.nasm.absolute.map_or(Value { number: here.number - i64::from(size), ..here }, |(start, _)| start)
    }

    pub(super) fn reserve(&mut self, bytes: usize) {
        match &mut self.nasm.absolute {
            Some((_, here)) => here.number = here.number.saturating_add(bytes as i64),
            None => self.emitter.output.fill(bytes, 0),
        }
    }

    /// `align 4[,statement]`. It counts from the start of the section, which it aligns too.
    pub(super) fn align(&mut self, with_code: bool, line: &mut Line) -> Result<()> {
        let alignment = self.alignment(line)?;
        let offset = self.location().number.wrapping_sub(self.section_start().number);
        let gap = offset.wrapping_neg().rem_euclid(alignment.into());
        let section = self.emitter.output.section_mut();
        if let (Placement::Floating { align }, None) = (&mut section.placement, self.nasm.absolute) {
            *align = alignment.max(*align);
        }
        if line.eat(b',') {
            self.times(gap, line.take_rest())?;
        } else if with_code && !self.nasm.is_absolute() {
            self.emitter.output.fill(gap as usize, NOP);
        } else {
            self.reserve(gap as usize);
        }
        Ok(())
    }

    fn alignment(&mut self, line: &mut Line) -> Result<u16> {
        let start = *line;
        let alignment = self.eval.bounded(line, "an alignment", 1, limits::ALIGNMENT)? as u16;
        match alignment.is_power_of_two() {
            true => Ok(alignment),
            false => Err(line.since(start).error("an alignment must be a power of two")),
        }
    }

    /// In a whole program it gives the address of the first byte, wherever it stands. In an object it fixes
    /// the address of what follows.
    pub(super) fn origin(&mut self, line: &mut Line) -> Result<()> {
        let start = *line;
        let address = self.eval.bounded(line, "an origin", 0, 0xffff)? as u16;
        let output = &mut self.emitter.output;
        if !self.options.whole_program {
            output.set_origin(address);
        } else if output.sections[0].start.replace(address).is_some_and(|earlier| earlier != address) {
            let error = line.since(start).error("the program already has an origin");
            return Err(error.help("`times N-($-$$) db 0` fills up to an offset"));
        }
        Ok(())
    }

    /// `section name [progbits|nobits] [align=n] [start=n] [vstart=n]`, or with commas as in other dialects.
    pub(super) fn section(&mut self, line: &mut Line) -> Result<()> {
        self.nasm.absolute = None;
        if line.tokens.iter().any(|token| token.kind == Kind::Mark(b',')) {
            self.emitter.section(line)?;
        } else {
            let name = take_unspaced(line);
            if name.is_empty() {
                return Err(line.expected("the section's name"));
            }
            self.switch_section(name.text());
            while !line.is_empty() {
                self.attribute(take_unspaced(line))?;
            }
        }
        self.nasm.last_section = Some(self.emitter.output.section().name.clone());
        Ok(())
    }

    fn switch_section(&mut self, name: &str) {
        let kind = match name {
            ".bss" => SectionKind::Ram,
            ".rodata" => SectionKind::Data,
            _ => SectionKind::Code,
        };
        self.emitter.output.switch_to(name, kind, Placement::Floating { align: DEFAULT_ALIGNMENT }, true);
    }

    pub(super) fn return_to_last_section(&mut self) {
        self.nasm.absolute = None;
        let first = self.emitter.output.first_segment_name();
        self.switch_section(self.nasm.last_section.clone().as_deref().unwrap_or(first));
    }

    fn attribute(&mut self, whole: Line) -> Result<()> {
        let mut line = whole;
        let word = line.take(1).text().to_ascii_lowercase();
        let is_empty = self.emitter.output.section().size == 0;
        match (word.as_str(), line.eat(b'=')) {
            ("nobits", false) if is_empty => self.emitter.output.section_mut().kind = SectionKind::Ram,
            ("progbits", false) if is_empty => self.emitter.output.section_mut().kind = SectionKind::Code,
            ("nobits" | "progbits" | "alloc" | "exec" | "noexec" | "write" | "nowrite", false) => {}
            ("align", true) => {
                let alignment = self.alignment(&mut line)?;
                if let Placement::Floating { align } = &mut self.emitter.output.section_mut().placement {
                    *align = if is_empty { alignment } else { alignment.max(*align) };
                }
            }
            ("start", true) => {
                let address = self.eval.bounded(&mut line, "a start", 0, 0xffff)? as u16;
                if self.options.whole_program {
                    self.emitter.output.section_mut().start = Some(address);
                } else if is_empty {
                    self.emitter.output.set_origin(address);
                }
            }
            ("vstart", true) => {
                let address = self.eval.bounded(&mut line, "a start", 0, u32::MAX.into())?;
                let size = i64::from(self.emitter.output.section().size);
                self.emitter.output.set_phase(Some(address + size));
            }
            ("follows", true) => {
                let output = &self.emitter.output;
                let is_ram = |section: &crate::emitter::Section| section.kind == SectionKind::Ram;
                let earlier = &output.sections[..output.section_number() as usize];
                let before = earlier.iter().rfind(|section| is_ram(output.section()) || !is_ram(section));
                let name = line.take_rest().text();
                if before.is_none_or(|section| section.name != name) {
                    return Err(whole.error("a section can only follow the one that is begun before it"));
                }
            }
            _ => {
                return Err(
                    whole.expected("`progbits`, `nobits`, `align=`, `start=`, `vstart=` or `follows=`")
                );
            }
        }
        line.expect_end()
    }

    /// `struc name[,offset]`.
    pub(super) fn structure(&mut self, line: &mut Line) -> Result<()> {
        let place = line.first();
        let name = line.name()?;
        let start = if line.eat(b',') { self.eval.expression(line)? } else { Value::constant(0) };
        self.nasm.enter_absolute(start);
        self.nasm.structure = Some(name);
        self.define_label(name, place);
        Ok(())
    }

    pub(super) fn end_structure(&mut self, head: Line) -> Result<()> {
        let name = self.nasm.structure.take().ok_or_else(|| head.error("`endstruc` has no `struc`"))?;
        let value = self.distance(self.section_start(), self.location(), head)?;
        let size = self.size_name(name);
        self.eval.define(size, Definition { value, role: Role::Constant, span: head.span() });
        self.return_to_last_section();
        Ok(())
    }

    pub(super) fn instance(&mut self, line: &mut Line) -> Result<()> {
        let instance = (line.name()?, self.location());
        self.nasm.instances.push(instance);
        Ok(())
    }

    /// `at field[,statement]`. A local name is the structure's own.
    pub(super) fn field(&mut self, head: Line, line: &mut Line) -> Result<()> {
        let &(name, start) = self.nasm.instances.last().ok_or_else(|| head.error("`at` has no `istruc`"))?;
        let structure = self.eval.symbols.refer(Key::InScope(None, name));
        let outer_label = self.eval.context.last_label.replace(structure);
        let field = self.eval.expression(line);
        self.eval.context.last_label = outer_label;
        let offset = self.distance(self.eval.symbols.value(structure), field?, head)?;
        self.pad_instance(start, offset, head)?;
        self.eval.here = self.location();
        if line.eat(b',') { self.times(1, line.take_rest()) } else { Ok(()) }
    }

    pub(super) fn end_instance(&mut self, head: Line) -> Result<()> {
        let (name, start) = self.nasm.instances.pop().ok_or_else(|| head.error("`iend` has no `istruc`"))?;
        let size = self.size_name(name);
        let size = self.eval.symbols.refer(Key::InScope(None, size));
        if !self.eval.symbols[size].exists() {
            return Err(head.error(format!("there is no structure `{}`", self.eval.names.text(name))));
        }
        self.pad_instance(start, self.eval.symbols.value(size), head)
    }

    fn pad_instance(&mut self, start: Value, offset: Value, place: Line) -> Result<()> {
        let filled = self.distance(start, self.location(), place)?;
        match self.distance(filled, offset, place)?.as_constant() {
            Some(gap) if (0..=ADDRESS_SPACE.into()).contains(&gap) => self.reserve(gap as usize),
            Some(_) => return Err(place.error("the data above runs past this point of the structure")),
            None => {}
        }
        Ok(())
    }

    fn distance(&self, from: Value, to: Value, place: Line) -> Result<Value> {
        to.binary(Binary::Subtract, from, self.eval.rules).map_err(|fault| place.error(fault))
    }

    fn size_name(&mut self, structure: Name) -> Name {
        self.eval.names.intern(&format!("{}_size", self.eval.names.text(structure)))
    }
}

/// Reads up to the next blank outside brackets.
fn take_unspaced<'a>(line: &mut Line<'a>) -> Line<'a> {
    let mut last = 0;
    loop {
        if line.peek_at(last) == Kind::Mark(b'(') {
            last = line.closing_bracket(last).unwrap_or(last);
        }
        if !line.touches_next(last) {
            return line.take(last + 1);
        }
        last += 1;
    }
}
