//! The passes.
//!
//! Every pass runs the whole source, and only the last one's errors count, since earlier ones may come from
//! values not yet known.

mod choice;
mod dispatch;
mod nasm;

use ply8_isa::Cpu;
use ply8_link::{Arrangement, Config, Part};
use ply8_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

pub use self::choice::assemble;
use crate::cpus::InstructionSet;
use crate::dialects::{Layout, MacroStyle};
use crate::emitter::Emitter;
use crate::evaluator::Evaluator;
use crate::listing::Entry;
use crate::preprocessor::{self, Preprocessor};
use crate::scopes::Scopes;
use crate::symbols::{Definition, Key, Role, Symbols};
use crate::syntax::{Line, Names};
use crate::value::Value;
use crate::{Assembly, Dialect, Loader, Options, Result, assembly, limits};

fn assemble_as(
    dialect: Dialect,
    sources: &mut Sources,
    file: FileId,
    options: &Options,
    loader: &mut Loader,
) -> Result<Assembly, Vec<Diagnostic>> {
    let rules = dialect.rules();
    let is_intel = options.cpu == Cpu::Z80 && (options.is_8080 || rules.has_intel_mnemonics);
    let instructions = if is_intel { InstructionSet::intel() } else { InstructionSet::of(options.cpu) };
    let name = sources.name(file).to_owned();
    // Growing the tables costs more than filling them, so they start at a guess of their final size.
    let expected_names = (sources.text(file).len() / 32).min(1 << 16);
    let mut assembler = Assembler {
        options,
        preprocessor: Preprocessor::new(rules, sources, loader),
        eval: Evaluator::new(
            Names::new(instructions, rules, expected_names),
            Symbols::with_capacity(expected_names),
            options.dialect.is_none(),
        ),
        emitter: Emitter::new(options, rules),
        scopes: Scopes::default(),
        nasm: nasm::Sections::default(),
        entry: None,
        listing: Vec::new(),
    };
    assembler.eval.link_time.is_allowed = rules.layout == Layout::Ld65 && !options.whole_program;
    assembler.settle(file)?;
    let Assembler { eval, emitter, entry, listing, .. } = assembler;
    assembly::FinalPass { options, eval, entry }.finish(name, emitter.output.sections, &listing)
}

struct Assembler<'a, 'l> {
    options: &'a Options,
    preprocessor: Preprocessor<'a, 'l>,
    eval: Evaluator,
    emitter: Emitter,
    scopes: Scopes,
    nasm: nasm::Sections,
    /// What `end` names.
    entry: Option<Value>,
    listing: Vec<Entry>,
}

impl Assembler<'_, '_> {
    /// Runs passes until one is final.
    fn settle(&mut self, root: FileId) -> Result<(), Vec<Diagnostic>> {
        let (mut passes, mut idle_passes, mut steps) = (0, 0, 0);
        loop {
            let grown_before = self.emitter.sizes.grown();
            self.run_pass(root)?;
            passes += 1;
            let changed = self.eval.symbols.finish_pass(self.eval.rules, &mut self.eval.link_time);
            let arrangement = self.options.config.as_ref().map(|config| self.arrange(config));
            let output = &mut self.emitter.output;
            let addresses = output.lay_out();
            let is_laid_out = match (&arrangement, &addresses) {
                (Some(_), _) => arrangement.as_ref() == output.arrangement(),
                (_, Some(addresses)) => output.agrees_with(addresses),
                _ => true,
            };
            if is_laid_out
                && (changed.is_none() || self.eval.apply_patches(self.options.cpu, &mut output.sections))
            {
                self.eval.report_unresolved();
                self.eval.report_hash_numbers();
                return Ok(());
            }
            idle_passes = if self.emitter.sizes.grown() > grown_before { 0 } else { idle_passes + 1 };
            steps += self.preprocessor.budget.steps;
            if idle_passes >= limits::IDLE_PASSES || steps > limits::STEPS {
                // A line that fails has no size, which alone can keep addresses moving.
                let error = self.eval.unsettled(changed, passes);
                return Err([std::mem::take(&mut self.eval.reports.errors), vec![error]].concat());
            }
            self.preprocessor.start_pass();
            self.eval.start_pass();
            self.eval.linker_symbols = arrangement.as_ref().map(|it| it.symbols.clone()).unwrap_or_default();
            self.emitter.start_pass(addresses, arrangement);
            (self.scopes, self.nasm, self.entry, self.listing) = Default::default();
        }
    }

    /// Where a configuration puts the sections of this pass.
    fn arrange(&self, config: &Config) -> Arrangement {
        let sections = self.emitter.output.sections.iter().filter(|section| section.is_used());
        let parts: Vec<_> =
            sections.map(|section| Part::new(&section.name, section.size, section.placement)).collect();
        let (symbols, names) = (&self.eval.symbols, &self.eval.names);
        let exported =
            symbols.iter().filter(|(_, symbol)| symbol.exported).filter_map(|(_, symbol)| match symbol.key {
                Key::InScope(_, name) => Some((names.text(name), symbol.value()?.as_constant()?)),
                _ => None,
            });
        let values: FxHashMap<_, _> =
            exported.chain(self.options.defines.iter().map(|(name, value)| (&**name, *value))).collect();
        config.arrange(&parts, &|name| values.get(name).copied())
    }

    /// Fails only if a limit is passed.
    fn run_pass(&mut self, root: FileId) -> Result<(), Vec<Diagnostic>> {
        for (name, number) in &self.options.defines {
            let name = self.eval.names.intern(name);
            let id = self.eval.symbols.id(Key::InScope(None, name));
            let value = Value::constant(*number);
            self.eval.symbols[id].definition =
                Some(Definition { value, role: Role::Constant, span: Span::NONE });
        }
        if self.eval.rules.macros == MacroStyle::Nasm {
            self.preprocessor.nasm = preprocessor::nasm::State::new(self.options);
        }
        self.preprocessor.enter_file(&mut self.eval, root, Span::NONE)?;
        while !self.preprocessor.budget.is_exceeded {
            let outcome = match self.preprocessor.next_line(&mut self.eval) {
                Ok(Some((text, number))) => self.run_line(text.line(number)),
                Ok(None) => {
                    self.scopes.report_open_scopes(&mut self.eval);
                    self.preprocessor.nasm.unfinished().into_iter().for_each(|error| self.eval.report(error));
                    return Ok(());
                }
                Err(error) => Err(error),
            };
            if let Err(error) = outcome {
                self.fail(error);
            }
        }
        Err(std::mem::take(&mut self.eval.reports.errors))
    }

    fn fail(&mut self, error: Diagnostic) {
        if self.preprocessor.budget.is_exceeded {
            self.eval.reports.errors.clear();
        }
        self.eval.report(error);
    }

    fn run_line(&mut self, line: Line) -> Result<()> {
        self.preprocessor.budget.spend(1 + line.tokens.len(), line.origin())?;
        let (reported, written) = (self.eval.reports.errors.len(), self.emitter.output.written);
        let outcome = match self.eval.rules.macros {
            MacroStyle::Nasm => self.nasm_statement(line),
            _ if line.is_empty() && self.preprocessor.comment_end.is_none() => Ok(()),
            _ => self.statement(line),
        };
        if let Err(error) = outcome {
            self.fail(error);
        }
        let (output, budget) = (&self.emitter.output, &mut self.preprocessor.budget);
        if self.options.listing {
            budget.spend(8 + line.whole_text().len() / 8, line.origin())?;
            self.listing.push(Entry::new(line, output, output.written - written));
        }
        if line.is_expanded() && self.eval.reports.errors.len() > reported {
            let text = &line.text()[..line.text().floor_char_boundary(200)];
            for error in self.eval.reports.errors.iter_mut().skip(reported) {
                error.notes.push(format!("the line expands to `{text}`"));
            }
        }
        if output.written > limits::OUTPUT_BYTES {
            return Err(budget.exceed(line.origin(), format!("{} MiB of output", limits::OUTPUT_BYTES >> 20)));
        }
        if output.sections.len() > limits::SECTIONS {
            return Err(budget.exceed(line.origin(), format!("{} sections", limits::SECTIONS)));
        }
        Ok(())
    }
}
