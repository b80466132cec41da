//! nasm's statements. Its words are reserved, and few of its directives mean what they do elsewhere, so it
//! has its own way from a line to the emitter.

mod data;
mod sections;

use ply8_link::{ADDRESS_SPACE, SectionKind};
use ply8_source::Diagnostic;

pub use self::sections::Sections;
use super::Assembler;
use crate::Result;
use crate::cpus::Mnemonic;
use crate::evaluator::{Assignment, Linkage};
use crate::statement::Statement;
use crate::symbols::{Definition, Role};
use crate::syntax::{Kind, Line, Name, Operation};

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Instruction(Mnemonic),
    /// With the bytes in a unit.
    Data(usize),
    Reserve(usize),
    IncludeBinary,
    Equ,
    Times,
    Align,
    AlignReserving,
    Origin,
    Section,
    LastSection,
    Absolute,
    Structure,
    EndStructure,
    Instance,
    Field,
    EndInstance,
    Link(Linkage),
    Bits,
    Processor,
    Ignored,
}

const DIRECTIVES: &[(&str, Word)] = &[
    ("db", Word::Data(1)),
    ("dw", Word::Data(2)),
    ("dd", Word::Data(4)),
    ("dq", Word::Data(8)),
    ("resb", Word::Reserve(1)),
    ("resw", Word::Reserve(2)),
    ("resd", Word::Reserve(4)),
    ("resq", Word::Reserve(8)),
    ("rest", Word::Reserve(10)),
    ("incbin", Word::IncludeBinary),
    ("equ", Word::Equ),
    ("times", Word::Times),
    ("align", Word::Align),
    ("alignb", Word::AlignReserving),
    ("org", Word::Origin),
    ("section", Word::Section),
    ("segment", Word::Section),
    ("__sect__", Word::LastSection),
    ("__?sect?__", Word::LastSection),
    ("absolute", Word::Absolute),
    ("struc", Word::Structure),
    ("endstruc", Word::EndStructure),
    ("istruc", Word::Instance),
    ("at", Word::Field),
    ("iend", Word::EndInstance),
    ("global", Word::Link(Linkage::Export)),
    ("extern", Word::Link(Linkage::Either)),
    ("bits", Word::Bits),
    ("use16", Word::Ignored),
    ("use32", Word::Bits),
    ("cpu", Word::Processor),
];

/// Those that only exist in brackets, and concern nasm's own reports.
const IGNORED_IN_BRACKETS: [&str; 3] = ["map", "list", "warning"];

impl Assembler<'_, '_> {
    pub(super) fn nasm_statement(&mut self, line: Line) -> Result<()> {
        self.eval.forbid_patch();
        (self.eval.here, self.eval.section_start) = (self.location(), Some(self.section_start()));
        let (fitted, section) = (!self.emitter.output.overflows(), self.emitter.output.section_number());
        let outcome = self.preprocessor.nasm_line(&mut self.eval, line)?;
        if let Some(line) = outcome.line(line).filter(|line| !line.is_empty()) {
            self.labelled(line)?;
        }
        self.after_statement(line, fitted, section)
    }

    fn word(&self, token: Line) -> Option<Word> {
        let Kind::Name(name) = token.peek() else { return None };
        if let Some(Operation::Instruction(mnemonic)) = self.eval.names[name].operation {
            return Some(Word::Instruction(mnemonic));
        }
        let text = self.eval.names.text(name);
        DIRECTIVES.iter().find(|(spelling, _)| spelling.eq_ignore_ascii_case(text)).map(|&(_, word)| word)
    }

    /// The error for a word that a later CPU has as an instruction.
    fn refusal(&self, word: Line) -> Option<Diagnostic> {
        let reason = self.eval.names.instructions.syntax.refusal(&word.text().to_ascii_lowercase())?;
        Some(word.error(reason))
    }

    fn labelled(&mut self, mut line: Line) -> Result<()> {
        if let Some(directive) = line.inside(b'[') {
            return self.bracketed(directive);
        }
        let count = line.tokens.len();
        let has_colon = line.peek_at(1) == Kind::Mark(b':');
        let after = line.part(count.min(1 + usize::from(has_colon))..count);
        let Kind::Name(name) = line.peek() else { return self.operation(line) };
        if !has_colon && self.word(line).is_some() && self.word(after) != Some(Word::Equ) {
            return self.operation(line);
        }
        let label = line.take(1);
        if self.word(after) == Some(Word::Equ) {
            let (name, mut rest) = (self.eval.qualified(name), after.part(1..after.tokens.len()));
            self.eval.assign(Assignment::Constant, name, label.span(), &mut rest)?;
            return rest.expect_end();
        }
        if !has_colon && self.word(after).is_none() {
            let next = after.first();
            if let Some(error) = self.refusal(label).or_else(|| self.refusal(next)) {
                return Err(error);
            }
            if !after.is_empty() {
                return Err(self.unknown_word(label, next));
            }
            let warning = Diagnostic::warning("a word alone on a line is taken as a label").at(label.span());
            self.eval.report(warning.help("put a colon after it, if it is one"));
        }
        self.define_label(name, label);
        if after.is_empty() { Ok(()) } else { self.operation(after) }
    }

    fn define_label(&mut self, name: Name, place: Line) {
        let (value, output) = (self.location(), &mut self.emitter.output);
        let role =
            if self.nasm.is_absolute() { Role::Constant } else { Role::Label(output.section_number()) };
        output.section_mut().is_referenced |= role != Role::Constant;
        let full_name = self.eval.qualified(name);
        let id = self.eval.define(full_name, Definition { value, role, span: place.span() });
        if !self.eval.names.text(name).starts_with('.') {
            self.eval.context.last_label = Some(id);
        }
    }

    fn unknown_word(&self, word: Line, next: Line) -> Diagnostic {
        const MASM: [&str; 9] =
            [".model", ".code", ".data", ".stack", "assume", "proc", "endp", "ends", "title"];
        if MASM.iter().any(|mark| [word, next].iter().any(|word| mark.eq_ignore_ascii_case(word.text()))) {
            return word.error("this seems to be a source for MASM or TASM, whose syntax is not read");
        }
        if !matches!(word.peek(), Kind::Name(_)) {
            return word.expected("an instruction");
        }
        let cpu = self.options.cpu;
        let error = word
            .error(format!("`{}` is not an instruction of the {cpu}, a directive or a macro", word.text()));
        let known =
            self.eval.names.instructions.names().chain(DIRECTIVES.iter().map(|(name, _)| *name as &str));
        error.suggest(word.text(), known.chain(self.preprocessor.nasm.macro_names()))
    }

    /// `[section .data]` and the like, which unlike the plain forms leave `__SECT__` as it is.
    fn bracketed(&mut self, line: Line) -> Result<()> {
        let head = line.first().text();
        if IGNORED_IN_BRACKETS.iter().any(|word| word.eq_ignore_ascii_case(head)) {
            return Ok(());
        }
        let last_section = self.nasm.last_section.clone();
        let outcome = self.operation(line);
        self.nasm.last_section = last_section;
        outcome
    }

    fn operation(&mut self, mut line: Line) -> Result<()> {
        let (head, line) = (line.take(1), &mut line);
        let Some(word) = self.word(head) else {
            return Err(self.refusal(head).unwrap_or_else(|| self.unknown_word(head, head)));
        };
        match word {
            Word::Instruction(mnemonic) => {
                self.require_room_for_bytes(head)?;
                let statement =
                    Statement { labels: line.take(0), head, operation: None, operands: line.take_rest() };
                let syntax = self.eval.names.instructions.syntax;
                syntax.assemble(&mut self.emitter, &mut self.eval, mnemonic, &statement)?;
            }
            Word::Data(unit) => self.data_list(unit, line.take_rest(), 0)?,
            Word::Reserve(unit) => {
                let count = self.eval.bounded(line, "a size", 0, ADDRESS_SPACE.into())?;
                self.reserve(count as usize * unit);
            }
            Word::IncludeBinary => {
                self.require_room_for_bytes(head)?;
                self.emitter.output.emit(&self.preprocessor.include_binary(&mut self.eval, line)?);
            }
            Word::Equ => return Err(head.error("`equ` needs one name before it")),
            Word::Times => {
                let count = self.eval.bounded(line, "a count", 0, ADDRESS_SPACE.into())?;
                self.times(count, line.take_rest())?;
            }
            Word::Align | Word::AlignReserving => self.align(word == Word::Align, line)?,
            Word::Origin => self.origin(line)?,
            Word::Section => self.section(line)?,
            Word::LastSection => self.return_to_last_section(),
            Word::Absolute => {
                let address = self.eval.expression(line)?;
                self.nasm.enter_absolute(address);
            }
            Word::Structure => self.structure(line)?,
            Word::EndStructure => self.end_structure(head)?,
            Word::Instance => self.instance(line)?,
            Word::Field => self.field(head, line)?,
            Word::EndInstance => self.end_instance(head)?,
            Word::Link(linkage) => self.link(linkage, line)?,
            Word::Bits if line.take_rest().text() == "16" => {}
            Word::Bits => return Err(head.error("the 8086 runs only 16-bit code")),
            Word::Processor => {
                let name = line.take_rest();
                if let Err(error) = self.emitter.processor(self.eval.names.instructions, head, name) {
                    self.eval.report(Diagnostic::warning(error.message).at(name.span()));
                }
            }
            Word::Ignored => {}
        }
        line.expect_end()
    }

    fn require_room_for_bytes(&self, head: Line) -> Result<()> {
        if self.nasm.is_absolute() || self.emitter.output.section().kind == SectionKind::Ram {
            return Err(head.error("this section holds no bytes, so it can only reserve room"));
        }
        Ok(())
    }

    /// `$` stays the address of the line.
    fn times(&mut self, count: i64, statement: Line) -> Result<()> {
        if matches!(
            self.word(statement),
            Some(Word::Times | Word::Align | Word::AlignReserving | Word::Field)
        ) {
            return Err(statement.error("this cannot be repeated"));
        }
        self.eval.forbid_patch();
        let errors = self.eval.reports.errors.len();
        for _ in 0..count {
            self.preprocessor.budget.spend(statement.tokens.len(), statement.origin())?;
            self.operation(statement)?;
            if self.eval.reports.errors.len() > errors || self.emitter.output.overflows() {
                break;
            }
        }
        Ok(())
    }

    /// What follows a colon, such as `function`, is for other object formats.
    fn link(&mut self, linkage: Linkage, line: &mut Line) -> Result<()> {
        loop {
            let mut item = line.take_operand();
            self.eval.linkage(linkage, false, &mut item.take(1))?;
            if !item.eat(b':') {
                item.expect_end()?;
            }
            if !line.eat(b',') {
                return Ok(());
            }
        }
    }
}
