//! Hands each statement to the part whose job it is.

use ply8_link::SectionKind;
use ply8_source::Diagnostic;

use super::Assembler;
use crate::Dialect;
use crate::dialects::{Layout, ca65};
use crate::directives::Directive;
use crate::emitter::Unit;
use crate::statement::Statement;
use crate::syntax::{Kind, Line, Operation};
use crate::{Result, limits};

impl Assembler<'_, '_> {
    pub(super) fn statement(&mut self, line: Line) -> Result<()> {
        let Assembler { preprocessor, eval, emitter, .. } = self;
        if let Some(end) = preprocessor.comment_end {
            preprocessor.comment_end.take_if(|_| line.whole_text().contains(end));
            return Ok(());
        }
        if preprocessor.is_skipping() && !preprocessor.weighs_next_arm(eval, line) {
            return preprocessor.skipped(eval, preprocessor.split(&eval.names, line));
        }
        eval.here = emitter.output.here();
        eval.forbid_patch();
        let rewritten = preprocessor.rewrite(eval, line)?;
        let line = rewritten.as_ref().map_or(line, |text| text.line(0));
        let statement = preprocessor.split(&eval.names, line);
        if self.scopes.is_in_record() && self.scopes.member(eval, line, &statement)? {
            return Ok(());
        }
        let (fitted, section) = (!emitter.output.overflows(), emitter.output.section_number());
        self.run(&statement)?;
        self.after_statement(line, fitted, section)
    }

    /// The statement began in `section`, which until then `fitted` in memory or did not.
    pub(super) fn after_statement(&mut self, line: Line, fitted: bool, section: u32) -> Result<()> {
        if std::mem::take(&mut self.eval.uses_here) {
            self.emitter.output.sections[section as usize].is_referenced = true;
        }
        if fitted && self.emitter.output.overflows() {
            return Err(line.error("this runs past the end of memory at $FFFF"));
        }
        Ok(())
    }

    fn run(&mut self, statement: &Statement) -> Result<()> {
        let label =
            if statement.labels.is_empty() || statement.directive().is_some_and(Directive::takes_label) {
                None
            } else {
                self.eval.define_labels(statement.labels, &mut self.emitter.output)
            };
        let written = self.emitter.output.written;
        match statement.operation {
            Some(Operation::Instruction(mnemonic)) => {
                if self.emitter.output.section().kind == SectionKind::Ram
                    && self.eval.rules.layout != Layout::AbsoluteWithDummies
                {
                    return Err(statement.head.error("a RAM section cannot hold instructions"));
                }
                let syntax = self.eval.names.instructions.syntax;
                syntax.assemble(&mut self.emitter, &mut self.eval, mnemonic, statement)?;
            }
            Some(Operation::Directive(directive)) => self.directive(directive, *statement)?,
            Some(Operation::Macro(name)) => self.preprocessor.call_macro(&mut self.eval, name, *statement)?,
            None if statement.head.is_empty() => {}
            None => return Err(self.unknown_operation(statement.head)),
        }
        if let (Some(label), true) = (label, self.eval.rules.symbols.have_sizes) {
            self.eval.define_size(label, (self.emitter.output.written - written) as i64);
        }
        Ok(())
    }

    fn unknown_operation(&self, head: Line) -> Diagnostic {
        let Kind::Name(_) = head.peek() else { return head.expected("an instruction") };
        let (word, names) = (head.text(), &self.eval.names);
        let error =
            head.error(format!("`{word}` is not a {} instruction, a directive or a macro", self.options.cpu));
        if self.eval.reports.errors.len() >= limits::DIAGNOSTICS {
            return error;
        }
        let macros = self.preprocessor.macros.names().map(|name| names.text(name));
        let directives = Directive::spellings(names.rules).map(|(name, _)| name as &str);
        error.suggest(word, macros.chain(names.instructions.names()).chain(directives))
    }

    fn directive(&mut self, directive: Directive, whole: Statement) -> Result<()> {
        let Assembler { preprocessor, eval, emitter, scopes, .. } = self;
        let (head, line) = (whole.head, &mut { whole.operands });
        match directive {
            Directive::Data(unit) => emitter.data(eval, unit, line)?,
            Directive::TextWithZero => {
                emitter.data(eval, Unit::Byte, line)?;
                emitter.output.emit(&[0]);
            }
            Directive::TextOrRun => emitter.text_or_run(eval, line)?,
            Directive::Contested
                if eval.names.instructions.syntax.other_dialects().contains(&Dialect::Zmac) =>
            {
                let error = head.error("assemblers disagree on `dc`: it is a list of bytes to dasm, but a run or a marked string to zmac");
                return Err(error.help("write `db`, or say `--dialect zmac`"));
            }
            Directive::Contested => emitter.data(eval, Unit::Byte, line)?,
            Directive::MappedData(unit) => {
                let list = preprocessor.mapped_list(eval, line)?;
                emitter.data(eval, unit, &mut list.line(0))?;
            }
            Directive::Prefix(byte) => emitter.output.emit(&[byte]),
            Directive::Skip => emitter.space(eval, Unit::Byte, line)?,
            Directive::Hex => emitter.hex(line.take_rest())?,
            Directive::Space(unit) => emitter.space(eval, unit, line)?,
            Directive::IncludeBinary => emitter.output.emit(&preprocessor.include_binary(eval, line)?),
            Directive::Tag => emitter.output.reserve(scopes.tag_size(eval, line)? as usize),
            // dasm's `. = address` is an `rorg` where one is in force.
            Directive::Origin
                if head.tokens.len() == 2
                    && emitter.output.is_phased()
                    && eval.rules.layout == Layout::AbsoluteWithDummies =>
            {
                emitter.move_to(eval, Directive::Phase, whole.labels, line)?
            }
            Directive::Origin | Directive::Phase | Directive::Align => {
                emitter.move_to(eval, directive, whole.labels, line)?
            }
            Directive::EndPhase => emitter.output.set_phase(None),
            Directive::Section => emitter.section(line)?,
            Directive::Segment => emitter.segment(eval, line)?,
            Directive::RelocatableSegment => emitter.relocatable_segment(head, line)?,
            Directive::AddressSpace => emitter.address_space(line)?,
            Directive::StandardSegment => {
                emitter.switch_segment(&head.text()[1..].to_ascii_uppercase(), false)
            }
            Directive::Seg(kind) => emitter.seg(kind, line.take_rest()),
            Directive::PushSegment => emitter.push_segment(),
            Directive::PopSegment => emitter.pop_segment(head)?,
            Directive::Processor => emitter.processor(eval.names.instructions, head, line.take_rest())?,
            Directive::AssumeBank => emitter.modes.banks.assume(eval, line)?,
            Directive::PromoteJumps => emitter.modes.promotes_jumps = eval.condition(line)? == Some(true),

            Directive::Assign(_)
                if eval.rules.symbols.alias_registers && preprocessor.define_alias(eval, &whole)? =>
            {
                line.take_rest();
            }
            Directive::Assign(assignment) => eval.assignment(assignment, &whole, line)?,
            Directive::Link(linkage, zero_page) => eval.linkage(linkage, zero_page, line)?,
            Directive::Enumerate { restarts } => eval.enumerate(restarts, line)?,
            Directive::Publish { is_qualified } => eval.publish(is_qualified, line)?,
            Directive::AutoImport => {
                eval.imports_undefined = is_on(line.take_rest()) && !self.options.whole_program
            }
            Directive::MapCharacter => eval.map_character(line)?,
            Directive::CharacterSet => eval.character_set(line)?,
            Directive::CodePage => eval.characters.switch(line)?,
            Directive::PushCharacterMap => eval.characters.push(head)?,
            Directive::PopCharacterMap => eval.characters.pop(head)?,
            Directive::Subroutine => {
                line.take_rest();
                eval.context.subroutine = eval.context.new_block();
            }
            Directive::Error | Directive::Warning | Directive::Print | Directive::PrintDelimited => {
                eval.message(directive, head, line)
            }
            Directive::Assert => eval.assert(line, self.options.whole_program)?,

            Directive::Procedure => scopes.procedure(eval, &mut emitter.output, head, line)?,
            Directive::Scope => scopes.scope(eval, &mut emitter.output, head, line)?,
            Directive::EndScope => scopes.end_scope(eval, &mut emitter.output, head)?,
            Directive::EndSection => {
                line.take_rest();
                scopes.end_scope(eval, &mut emitter.output, head)?;
            }
            // A macro's local names were made unique when it was expanded.
            Directive::Local if preprocessor.is_expanding() => drop(line.take_rest()),
            Directive::Local => scopes.local(eval, line)?,
            Directive::Record(kind) => scopes.open_record(eval, &mut emitter.output, kind, head, line)?,
            Directive::EndRecord => scopes.end_record(eval, &mut emitter.output, head)?,

            Directive::Define => preprocessor.define_replacement(eval, &whole, line)?,
            Directive::Function => preprocessor.define_function(eval, &whole, line)?,
            Directive::Undefine => drop(preprocessor.replacements.remove(&line.name()?)),
            Directive::MacroPackage => preprocessor.macro_package(eval, line)?,
            Directive::If(test) => preprocessor.open_condition(eval, test, head, line)?,
            Directive::ElseIf | Directive::Case | Directive::Else => {
                preprocessor.next_arm(eval, directive, head, line)?
            }
            Directive::EndIf => preprocessor.end_condition(head, line)?,
            Directive::Macro => preprocessor.define_macro(eval, &whole, line)?,
            Directive::DeleteMacro => preprocessor.macros.delete(line, &eval.names)?,
            Directive::Repeat | Directive::While | Directive::ForEach | Directive::ForEachCharacter => {
                preprocessor.repeat(eval, directive, head, line)?
            }
            Directive::EndBlock => preprocessor.end_block(&whole)?,
            Directive::ExitMacro => preprocessor.exit_macro(eval, head)?,
            Directive::Include(inclusion) => preprocessor.include(eval, inclusion, line)?,
            Directive::Comment => {
                let mut text = line.take_rest().text().chars();
                preprocessor.comment_end = text.next().filter(|&end| !text.as_str().contains(end));
            }
            Directive::IncludeFolder => preprocessor.include_folder(line)?,
            Directive::End => {
                if !line.is_empty() {
                    self.entry = Some(eval.expression(line)?);
                }
                preprocessor.end(eval);
            }

            Directive::Feature => self.feature(line)?,
            Directive::MrasCommand => {
                let error = head.error(format!(
                    "`{}` is a command to MRAS, and a comment to other assemblers",
                    head.text()
                ));
                return Err(error.help("say `--dialect mras`, or begin a comment with `;`"));
            }
            Directive::Unsupported => return Err(head.error(format!("`{}` is not supported", head.text()))),
            Directive::Ignored => drop(line.take_rest()),
        }
        line.expect_end()
    }

    /// ca65's `.feature`. Most only allow a spelling, and those spellings are allowed anyway.
    fn feature(&mut self, line: &mut Line) -> Result<()> {
        while !line.is_empty() {
            let mut feature = line.take_operand();
            line.take(1);
            let (name, is_on) = (feature.take(1).text().to_ascii_lowercase(), is_on(feature));
            match name.as_str() {
                "org_per_seg" => self.emitter.output.shares_phase = !is_on,
                "force_range" => self.emitter.truncates = is_on,
                _ if ca65::set_feature(&mut self.eval.names.lexer_rules, &name, is_on) => {
                    self.preprocessor.lex_again(&mut self.eval)?
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Reads the `+`, `-`, `on` or `off` of a switch.
fn is_on(line: Line) -> bool {
    line.text() != "-" && !line.text().eq_ignore_ascii_case("off")
}
