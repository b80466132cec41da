//! The passes.
//!
//! Every pass runs the whole source, and only the last one's errors count, since earlier ones may come from
//! values not yet known. The sizes of 6502 instructions can chase one another; after a few passes they may
//! only grow, so that layout always ends.

use std::rc::Rc;

use ply8_isa::Cpu;
use ply8_link::Placement;
use ply8_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::directives::{Condition, Macros, OpenScope, Record, Repeat};
use crate::listing::Entry;
use crate::output::{Addresses, Output};
use crate::patches::Patches;
use crate::rewrite::Replacement;
use crate::symbols::{Context, Definition, Key, Role, SymbolId, Symbols};
use crate::syntax::{Block, Excerpt, Line, Name, Names, Text};
use crate::value::{Step, Value};
use crate::{Assembly, Dialect, Loader, Options, Result, limits};

/// The passes in which an instruction may still shrink.
const FREE_PASSES: u32 = 8;

/// Assembles `file` and all that it includes.
pub fn assemble(
    sources: &mut Sources,
    file: FileId,
    options: &Options,
    loader: &mut Loader,
) -> Result<Assembly, Vec<Diagnostic>> {
    let dialect = options.dialect.unwrap_or_else(|| Dialect::detect(options.cpu, sources.text(file)));

    let name = sources.name(file).to_owned();
    // Growing the tables costs more than filling them, so they start at a guess of their final size.
    let expected_names = (sources.text(file).len() / 32).min(1 << 16);
    let mut assembler = Assembler {
        cpu: options.cpu,
        dialect,
        options,
        sources,
        loader,
        names: Names::new(options.cpu, dialect, expected_names),
        symbols: Symbols::with_capacity(expected_names),
        macros: Macros::default(),
        files: Files::default(),
        grown: FxHashSet::default(),
        earlier_placements: Vec::new(),
        steps: Vec::new(),
        stack: Vec::new(),
        pass: Pass::new(1, dialect, options.whole_program.then(Addresses::default)),
    };
    assembler.settle(file)?;
    assembler.finish(name)
}

pub struct Assembler<'a, 'l> {
    pub cpu: Cpu,
    pub dialect: Dialect,
    pub options: &'a Options,
    pub sources: &'a mut Sources,
    pub loader: &'a mut Loader<'l>,
    pub names: Names,
    pub symbols: Symbols,
    pub macros: Macros,
    pub files: Files,
    /// The instructions with a choice of size, counted from the start of the pass, that must stay long.
    grown: FxHashSet<u32>,
    /// The placement of each section of the last pass, for labels that lie further down.
    pub earlier_placements: Vec<Placement>,
    /// The expression last read.
    pub steps: Vec<Step>,
    pub stack: Vec<Value>,
    pub pass: Pass,
}

/// What the loader gave, by including file and path, so that each file is read once.
#[derive(Default)]
pub struct Files {
    pub texts: FxHashMap<(String, String), FileId>,
    pub binaries: FxHashMap<(String, String), Rc<[u8]>>,
    /// From dasm's `incdir`.
    pub folders: Vec<String>,
}

/// All that starts afresh with each pass.
pub struct Pass {
    pub number: u32,
    pub output: Output,
    /// Only in the first pass.
    pub patches: Option<Patches>,
    pub context: Context,
    /// The value of `$`: the address at the start of the statement.
    pub here: Value,
    pub frames: Vec<Frame>,
    pub conditions: Vec<Condition>,
    pub open_scopes: Vec<OpenScope>,
    pub records: Vec<Record>,
    pub replacements: FxHashMap<Name, Rc<Replacement>>,
    /// Segments to return to, from `.pushseg`.
    pub saved_segments: Vec<String>,
    /// The replacements of `.charmap`.
    pub character_map: FxHashMap<u8, u8>,
    /// Whether values are cut to size without complaint, as `.feature force_range` asks.
    pub truncates: bool,
    pub entry: Option<Value>,
    pub exports: Vec<(SymbolId, Span)>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// What `echo` printed.
    pub messages: Vec<String>,
    pub listing: Vec<Entry>,
    /// The first use of each symbol that no pass has defined, with the macro call that it lies in.
    pub undefined: Vec<(SymbolId, Span, Option<Span>)>,
    /// The first expression whose value was unknown.
    pub first_unknown: Option<Span>,
    size_choices: u32,
    steps: u64,
    pub expanded_bytes: usize,
    /// Whether a limit was passed.
    stopped: bool,
}

/// A file, macro call or repeat that is being read.
pub struct Frame {
    /// The lines still to come.
    pub excerpt: Excerpt,
    pub kind: FrameKind,
    /// The statement that opened it.
    pub opened_at: Span,
    /// How many conditions were open then.
    pub conditions: usize,
}

pub enum FrameKind {
    File,
    Macro { outer_subroutine: u32, arguments: usize },
    Repeat(Box<Repeat>),
}

impl Pass {
    fn new(number: u32, dialect: Dialect, addresses: Option<Addresses>) -> Pass {
        Pass {
            number,
            output: Output::new(dialect, addresses),
            patches: (number == 1).then(Patches::default),
            context: Context::default(),
            here: Value::UNKNOWN,
            frames: Vec::new(),
            conditions: Vec::new(),
            open_scopes: Vec::new(),
            records: Vec::new(),
            replacements: FxHashMap::default(),
            saved_segments: Vec::new(),
            character_map: FxHashMap::default(),
            truncates: false,
            entry: None,
            exports: Vec::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
            messages: Vec::new(),
            listing: Vec::new(),
            undefined: Vec::new(),
            first_unknown: None,
            size_choices: 0,
            steps: 0,
            expanded_bytes: 0,
            stopped: false,
        }
    }
}

impl Assembler<'_, '_> {
    /// Runs passes until one is final.
    fn settle(&mut self, root: FileId) -> Result<(), Vec<Diagnostic>> {
        let (mut idle_passes, mut steps) = (0, 0);
        loop {
            let grown_before = self.grown.len();
            self.run_pass(root);
            if self.pass.stopped {
                return Err(std::mem::take(&mut self.pass.errors));
            }
            let changed = self.symbols.finish_pass(self.dialect);
            let addresses = self.pass.output.lay_out();
            let is_laid_out =
                addresses.as_ref().is_none_or(|addresses| self.pass.output.agrees_with(addresses));
            let is_patched = is_laid_out && changed.is_some() && self.apply_patches();
            if is_patched {
                self.pass.first_unknown = None;
            }
            if is_patched || (is_laid_out && changed.is_none()) {
                self.report_unresolved();
                return Ok(());
            }
            idle_passes = if self.grown.len() > grown_before { 0 } else { idle_passes + 1 };
            steps += self.pass.steps;
            if idle_passes >= limits::IDLE_PASSES || steps > limits::STEPS {
                // A line that fails has no size, which alone can keep addresses moving.
                let error = self.unsettled(changed);
                return Err([std::mem::take(&mut self.pass.errors), vec![error]].concat());
            }
            self.earlier_placements =
                self.pass.output.sections.iter().map(|section| section.placement).collect();
            self.symbols.start_pass();
            self.macros.start_pass(self.dialect);
            self.pass = Pass::new(self.pass.number + 1, self.dialect, addresses);
        }
    }

    fn run_pass(&mut self, root: FileId) {
        for (name, number) in &self.options.defines {
            let name = self.names.intern(name);
            let id = self.symbols.id(Key::InScope(None, name));
            let value = Value::constant(*number);
            self.symbols[id].definition = Some(Definition { value, role: Role::Constant, span: Span::NONE });
        }
        if let Err(error) = self.enter_file(root, Span::NONE) {
            self.report(error);
        }
        while let Some(frame) = self.pass.frames.last_mut().filter(|_| !self.pass.stopped) {
            let outcome = match frame.excerpt.lines.next() {
                Some(number) => {
                    let text = frame.excerpt.text.clone();
                    self.run_line(text.line(number))
                }
                None => match frame.excerpt.text.next_block(self.sources) {
                    Some(block) if !matches!(frame.kind, FrameKind::Repeat(_)) => self.read_block(block, 0),
                    _ => self.leave_frame(),
                },
            };
            if let Err(error) = outcome {
                self.report(error);
            }
        }
        self.report_open_scopes();
    }

    fn run_line(&mut self, line: Line) -> Result<()> {
        self.spend(1 + line.tokens.len(), line.origin())?;
        let (reported, written) = (self.pass.errors.len(), self.pass.output.written);
        if !line.is_empty()
            && let Err(error) = self.statement(line)
        {
            self.report(error);
        }
        if self.options.listing {
            self.spend(8 + line.whole_text().len() / 8, line.origin())?;
            self.pass.listing.push(Entry::new(line, &self.pass.output, self.pass.output.written - written));
        }
        if line.is_expanded() && self.pass.errors.len() > reported {
            let text = &line.text()[..line.text().floor_char_boundary(200)];
            for error in self.pass.errors.iter_mut().skip(reported) {
                error.notes.push(format!("the line expands to `{text}`"));
            }
        }
        if self.pass.output.written > limits::OUTPUT_BYTES {
            return Err(self.limit(line.origin(), format!("{} MiB of output", limits::OUTPUT_BYTES >> 20)));
        }
        if self.pass.output.sections.len() > limits::SECTIONS {
            return Err(self.limit(line.origin(), format!("{} sections", limits::SECTIONS)));
        }
        Ok(())
    }

    /// Counts work against the limit.
    pub fn spend(&mut self, steps: usize, at: Span) -> Result<()> {
        self.pass.steps += steps as u64;
        if self.pass.steps > limits::STEPS_PER_PASS {
            let what = format!("{} tokens, counting every repeat and macro call", limits::STEPS_PER_PASS);
            return Err(self.limit(at, what));
        }
        Ok(())
    }

    /// Stops the run, and gives the only error that it reports.
    pub fn limit(&mut self, at: Span, what: String) -> Diagnostic {
        self.pass.stopped = true;
        self.pass.errors.clear();
        Diagnostic::error(format!("the source passes the limit of {what}")).at(at)
    }

    pub fn enter(&mut self, excerpt: Excerpt, kind: FrameKind, opened_at: Span) -> Result<()> {
        if self.pass.frames.len() > limits::NESTING {
            let what = format!("{} nested includes, macro calls and repeats", limits::NESTING);
            return Err(self
                .limit(opened_at, what)
                .help("a file that includes itself, or a macro that calls itself, needs an `if` to end it"));
        }
        self.pass.frames.push(Frame { excerpt, kind, opened_at, conditions: self.pass.conditions.len() });
        Ok(())
    }

    pub fn enter_file(&mut self, file: FileId, opened_at: Span) -> Result<()> {
        let excerpt = self.lex_block(Block::first(file))?;
        self.enter(excerpt, FrameKind::File, opened_at)
    }

    /// Makes the current frame go on in `block`, at the line of this number.
    pub fn read_block(&mut self, block: Block, line: usize) -> Result<()> {
        let mut excerpt = self.lex_block(block)?;
        excerpt.lines.start = line;
        self.pass.frames.last_mut().expect("a block belongs to a frame").excerpt = excerpt;
        Ok(())
    }

    fn lex_block(&mut self, block: Block) -> Result<Excerpt> {
        let text = Text::of_block(block, self.sources, &mut self.names);
        self.spend(text.source.len() / 8, text.line(0).origin())?;
        Ok(Excerpt::all_of(Rc::new(text)))
    }

    fn leave_frame(&mut self) -> Result<()> {
        let Some(frame) = self.pass.frames.pop() else { return Ok(()) };
        self.close_conditions(frame.conditions);
        match frame.kind {
            FrameKind::File => {}
            FrameKind::Macro { outer_subroutine, .. } => self.pass.context.subroutine = outer_subroutine,
            FrameKind::Repeat(repeat) => self.next_round(repeat, frame.opened_at)?,
        }
        Ok(())
    }

    /// Whether the next instruction that has a choice takes its long form.
    pub fn choose_long(&mut self, needs_long: bool) -> bool {
        self.pass.size_choices += 1;
        if needs_long && self.pass.number > FREE_PASSES {
            self.grown.insert(self.pass.size_choices);
        }
        needs_long || self.grown.contains(&self.pass.size_choices)
    }

    /// Defines `name` where the pass now is.
    pub fn define(&mut self, name: Name, definition: Definition) -> SymbolId {
        let id = self.symbols.id(self.pass.context.key(name, &self.names));
        if let Err(earlier) = self.symbols.define(id, definition) {
            let error = Diagnostic::error(format!("`{}` is defined twice", self.names.text(name)));
            let error = error.at(definition.span).label(earlier.span, "first defined here");
            self.report(if earlier.span.is_none() {
                error.note("it was defined before the source was read, as by -D")
            } else {
                error
            });
        }
        id
    }
}
