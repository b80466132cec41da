//! Tells a line's label from its operation, and runs it.
//!
//! Real sources put labels at the margin without a colon, put instructions there too, and name labels like
//! instructions. So no word is reserved: its neighbours decide what it is.

use ply8_isa::Cpu;
use ply8_link::SectionKind;
use ply8_source::Diagnostic;

use crate::assembler::Assembler;
use crate::directives::{Assignment, Directive};
use crate::patches::Patches;
use crate::symbols::{Definition, Key, Role, SymbolId};
use crate::syntax::{Kind, Line, Locality, Name, Operation};
use crate::value::Value;
use crate::{Dialect, Result, limits};

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    /// Names and colons; a colon that follows no name is an anonymous label.
    pub labels: Line<'a>,
    /// The word of the operation, which may be unknown.
    pub head: Line<'a>,
    pub operation: Option<Operation>,
    pub operands: Line<'a>,
}

impl Statement<'_> {
    pub fn directive(&self) -> Option<Directive> {
        match self.operation? {
            Operation::Directive(directive) => Some(directive),
            _ => None,
        }
    }

    pub fn calls_macro(&self) -> bool {
        matches!(self.operation, Some(Operation::Macro(_)))
    }

    /// The name that an `equ` or the like defines.
    pub fn subject(&self) -> Result<Name> {
        match (self.labels.peek(), self.labels.peek_at(1), self.labels.peek_at(2)) {
            (Kind::Name(name), Kind::End | Kind::Mark(b':') | Kind::Pair(..), Kind::End) => Ok(name),
            _ => Err(self.head.error(format!("`{}` needs one name before it", self.head.text()))),
        }
    }
}

impl Assembler<'_, '_> {
    pub fn statement(&mut self, line: Line) -> Result<()> {
        if self.is_skipping() && !self.weighs_next_arm(line) {
            return self.skipped(self.split(line));
        }
        self.pass.here = self.pass.output.here();
        self.pass.patches.iter_mut().for_each(Patches::forget_last);
        let rewritten = self.rewrite(line)?;
        let line = rewritten.as_ref().map_or(line, |text| text.line(0));
        let statement = self.split(line);
        if !self.pass.records.is_empty() && self.member(line, &statement)? {
            return Ok(());
        }
        let fitted = !self.pass.output.overflows();
        self.run(&statement)?;
        if fitted && self.pass.output.overflows() {
            return Err(line.error("this runs past the end of memory at $FFFF"));
        }
        Ok(())
    }

    fn run(&mut self, statement: &Statement) -> Result<()> {
        let directive = statement.directive();
        let label = if statement.labels.is_empty() || directive.is_some_and(Directive::takes_label) {
            None
        } else {
            self.define_labels(statement.labels)
        };
        let written = self.pass.output.written;
        match statement.operation {
            Some(Operation::Instruction(mnemonic)) => {
                if self.pass.output.section().kind == SectionKind::Ram && self.dialect != Dialect::Dasm {
                    return Err(statement.head.error("a RAM section cannot hold instructions"));
                }
                self.instruction(mnemonic, statement)?;
            }
            Some(Operation::Directive(directive)) => self.directive(directive, *statement)?,
            Some(Operation::Macro(name)) => self.call_macro(name, *statement)?,
            None if statement.head.is_empty() => {}
            None => return Err(self.unknown_operation(statement.head)),
        }
        if let (Some(label), Dialect::Ca65) = (label, self.dialect) {
            self.define_size(label, (self.pass.output.written - written) as i64);
        }
        Ok(())
    }

    fn unknown_operation(&self, head: Line) -> Diagnostic {
        let Kind::Name(_) = head.peek() else { return head.expected("an instruction") };
        let word = head.text();
        let error = head.error(format!("`{word}` is not a {} instruction, a directive or a macro", self.cpu));
        if self.pass.errors.len() >= limits::DIAGNOSTICS {
            return error;
        }
        let macros = self.macros.names().map(|name| self.names.text(name));
        error.suggest(word, macros.chain(self.names.instructions.names()).chain(Directive::names()))
    }

    /// Takes a line apart, without any effect.
    pub fn split<'a>(&self, line: Line<'a>) -> Statement<'a> {
        let mut rest = line;
        match (rest.peek(), rest.peek_at(1)) {
            // Most lines: an indented operation, and no sign that it is a label.
            (first, second @ (Kind::End | Kind::Name(_) | Kind::Number(_) | Kind::Mark(b'#' | b'(')))
                if let (false, operation @ Some(_), None) =
                    (rest.at_margin(), self.operation(first), self.operation(second)) =>
            {
                return Statement { labels: rest.take(0), head: rest.take(1), operation, operands: rest };
            }
            (Kind::Mark(b'*' | b'.' | b'$'), Kind::Mark(b'=')) => {
                let directive =
                    if self.dialect == Dialect::Ca65 { Directive::Phase } else { Directive::Origin };
                let operation = Some(Operation::Directive(directive));
                return Statement { labels: rest.take(0), head: rest.take(2), operation, operands: rest };
            }
            (Kind::Mark(b'*'), _) if rest.at_margin() => {
                let nothing = rest.take(0);
                return Statement { labels: nothing, head: nothing, operation: None, operands: nothing };
            }
            (Kind::Name(name), _) if self.is_bare_label(name, rest) => drop(rest.take(1)),
            _ => {}
        }
        while let Some(length) = label_length(rest) {
            rest.take(length);
        }
        let labels = rest.since(line);
        // Some assemblers write `#include`.
        if rest.peek() == Kind::Mark(b'#') && rest.touches_next(0) {
            rest.take(1);
        }
        let operation = match (rest.peek(), self.operation(rest.peek())) {
            _ if !labels.is_empty() && self.is_variable_assignment(rest) => {
                Some(Operation::Directive(Directive::Assign(Assignment::Variable)))
            }
            (Kind::Mark(b'=') | Kind::Pair(b':', b'='), _) => {
                Some(Operation::Directive(Directive::Assign(Assignment::Sign)))
            }
            (_, operation) => operation,
        };
        Statement { labels, head: rest.take(1), operation, operands: rest }
    }

    fn operation(&self, token: Kind) -> Option<Operation> {
        let Kind::Name(name) = token else { return None };
        self.macros.find(name, &self.names).map(Operation::Macro).or(self.names[name].operation)
    }

    /// The Z80's `set` has two operands, and the directive has one.
    fn is_variable_assignment(&self, mut line: Line) -> bool {
        self.cpu == Cpu::Z80
            && line.take(1).text().eq_ignore_ascii_case("set")
            && !line.take_operand().is_empty()
            && line.is_empty()
    }

    /// Whether the word that begins `line` is a label, although no colon follows it.
    fn is_bare_label(&self, word: Name, line: Line) -> bool {
        let next = line.peek_at(1);
        if label_length(line).is_some() {
            return false;
        }
        let next_operation = self.operation(next);
        let defines =
            matches!(next_operation, Some(Operation::Directive(directive)) if directive.names_its_label());
        if matches!(next, Kind::Mark(b'=') | Kind::Pair(b':', b'=')) || (defines && self.can_define(line)) {
            return true;
        }
        let Some(operation) = self.operation(line.peek()) else {
            return line.at_margin() || next_operation.is_some();
        };
        if !line.at_margin() {
            return false;
        }
        if self.dialect == Dialect::Ca65 && self.names.text(word).starts_with('.') {
            return false;
        }
        if self.dialect == Dialect::Dasm {
            let ends_block = matches!(operation, Operation::Directive(directive) if directive.ends_block());
            let is_dotted = self.names.text(word).starts_with('.');
            return next_operation.is_some() || (next == Kind::End && (is_dotted || !ends_block));
        }
        let stands_alone = match operation {
            Operation::Instruction(mnemonic) => self.names.instructions.stands_alone(mnemonic),
            Operation::Directive(directive) => directive.stands_alone(),
            Operation::Macro(_) => return false,
        };
        match (next_operation, line.peek_at(2)) {
            (None, _) => next == Kind::End && !stands_alone,
            (Some(Operation::Directive(Directive::Data(_) | Directive::Space(_))), third)
                if third != Kind::End =>
            {
                true
            }
            (Some(_), Kind::Name(_) | Kind::Number(_) | Kind::Quoted | Kind::Mark(b'(' | b'#')) => true,
            // `jp halt` is a jump, and `error ret` is a label.
            (Some(_), _) => {
                stands_alone || matches!(operation, Operation::Directive(d) if !d.takes_symbols())
            }
        }
    }

    /// Tells `neg equ 5` and `push macro` from `jmp set` and `dw macro+1`.
    fn can_define(&self, line: Line) -> bool {
        if self.dialect == Dialect::Ca65 && line.text().starts_with('.') {
            return false;
        }
        self.operation(line.peek()).is_none()
            || line.at_margin()
            || !matches!(line.peek_at(2), Kind::End | Kind::Mark(b',' | b'+' | b'-'))
    }

    /// Defines each label at the current address, and gives the last that has a name.
    pub fn define_labels(&mut self, mut labels: Line) -> Option<SymbolId> {
        let mut last = None;
        while !labels.is_empty() {
            let token = labels.take(1);
            let role = Role::Label(self.pass.output.section_number());
            let definition = Definition { value: self.pass.output.here(), role, span: token.span() };
            self.pass.output.section_mut().is_referenced = true;
            let Kind::Name(name) = token.peek() else {
                let id = self.symbols.id(Key::Anonymous(self.pass.context.anonymous_labels));
                self.symbols[id].definition = Some(definition);
                self.pass.context.anonymous_labels += 1;
                continue;
            };
            let id = self.define(name, definition);
            if self.names[name].locality == Locality::Scope {
                self.pass.context.last_label = Some(id);
            }
            // `name::` exports the label.
            self.symbols[id].exported |= labels.peek() == Kind::Pair(b':', b':');
            labels.take(matches!(labels.peek(), Kind::Mark(b':') | Kind::Pair(..)).into());
            last = Some(id);
        }
        last
    }

    pub fn define_size(&mut self, of: SymbolId, size: i64) {
        let id = self.symbols.id(Key::SizeOf(of));
        let span = ply8_source::Span::NONE;
        self.symbols[id].definition =
            Some(Definition { value: Value::constant(size), role: Role::Constant, span });
    }
}

/// How many tokens the label with a colon at the head of `line` has.
fn label_length(line: Line) -> Option<usize> {
    match (line.peek(), line.peek_at(1)) {
        (Kind::Name(_), Kind::Mark(b':') | Kind::Pair(b':', b':')) if !takes_colon_operand(line) => Some(2),
        (Kind::Mark(b':'), _) => Some(1),
        _ => None,
    }
}

/// Whether the colon after the first word begins an operand, as in `bne :+` and `lda ::name`.
fn takes_colon_operand(line: Line) -> bool {
    match (line.peek_at(1), line.peek_at(2)) {
        (Kind::Mark(b':'), Kind::Mark(b'+' | b'-')) => true,
        (Kind::Pair(b':', b':'), Kind::Name(_)) => !line.touches_next(0),
        _ => false,
    }
}
