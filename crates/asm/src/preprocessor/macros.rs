//! Defining and calling macros and repeats.

use std::rc::Rc;

use ply8_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::arguments::match_to_parameters;
use super::frames::FrameKind;
use crate::Result;
use crate::dialects::MacroStyle;
use crate::directives::Directive;
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::syntax::{Excerpt, Kind, Line, Name, Names, Text};

pub const MAX_ROUNDS: i64 = 1 << 20;
const MAX_WHILE_ROUNDS: usize = 100_000;
const PASTED_BLOCKS: [&str; 5] = ["macro", "rept", "irp", "irpc", "endm"];

/// The lines of a macro or repeat.
pub struct Body {
    pub lines: Excerpt,
    pub origins: Vec<Span>,
    pub parameters: Vec<Parameter>,
    /// The names that it declares `local`.
    pub locals: Vec<Name>,
    defined_at: Span,
    /// Whether each expansion has labels of its own.
    hides_labels: bool,
}

pub struct Parameter {
    pub name: Name,
    /// Whether it is written `#name`, as in MRAS.
    pub needs_hash: bool,
    pub default: String,
}

impl From<Name> for Parameter {
    fn from(name: Name) -> Parameter {
        Parameter { name, needs_hash: false, default: String::new() }
    }
}

#[derive(Default)]
pub struct Macros {
    bodies: FxHashMap<Name, Rc<Body>>,
    /// Each expansion is lexed once for all calls and passes.
    pub expansions: FxHashMap<(Rc<str>, Option<Span>), Rc<Text>>,
    pub cached_bytes: usize,
}

/// The rounds of a repeat that are still to come.
pub struct Repeat {
    body: Body,
    arguments: Box<dyn Iterator<Item = String>>,
    /// What a `while` asks before each.
    condition: Option<Rc<Text>>,
}

impl Macros {
    pub fn forget_bodies(&mut self) {
        self.bodies.clear();
    }

    pub fn delete(&mut self, line: &mut Line, names: &Names) -> Result<()> {
        let word = *line;
        let body = self.bodies.remove(&names[line.name()?].as_macro);
        body.map(drop).ok_or_else(|| word.error(format!("there is no macro `{}`", word.text())))
    }

    /// The macro that a word calls.
    pub fn find(&self, word: Name, names: &Names) -> Option<Name> {
        Some(names[word].as_macro).filter(|name| !self.bodies.is_empty() && self.bodies.contains_key(name))
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.bodies.keys().copied()
    }
}

impl Preprocessor<'_, '_> {
    /// `name macro a,b`, `.macro name a,b` or `mac name`.
    pub fn define_macro(
        &mut self,
        eval: &mut Evaluator,
        statement: &Statement,
        line: &mut Line,
    ) -> Result<()> {
        let mut body = self.take_body(eval, statement.head)?;
        let name = if statement.labels.is_empty() { line.name()? } else { statement.subject()? };
        line.eat(b',');
        while !line.is_empty() && self.rules.macros != MacroStyle::Dasm
            || matches!(line.peek(), Kind::Name(_))
        {
            if !take_option(&mut body, line) {
                line.eat(b'&');
                let (needs_hash, name) = (line.eat(b'#'), line.name()?);
                let has_default = self.rules.macros == MacroStyle::As && line.eat(b'=');
                let default = if has_default { line.take_operand().text() } else { "" }.to_owned();
                body.parameters.push(Parameter { name, needs_hash, default });
            }
            line.eat(b',');
        }
        line.take_rest();
        // Of two definitions, dasm keeps the first.
        if self.rules.macros == MacroStyle::Dasm && self.macros.find(name, &eval.names).is_some() {
            return Ok(());
        }
        match self.macros.bodies.insert(eval.names[name].as_macro, Rc::new(body)) {
            Some(earlier) if self.rules.macros == MacroStyle::Ca65 => {
                let error =
                    Diagnostic::error(format!("the macro `{}` is defined twice", eval.names.text(name)));
                Err(error.at(statement.head.origin()).label(earlier.defined_at, "first defined here"))
            }
            _ => Ok(()),
        }
    }

    /// Takes the lines up to the matching end out of the current frame.
    fn take_body(&mut self, eval: &mut Evaluator, head: Line) -> Result<Body> {
        let frame = self.frames.last().expect("a statement comes from a frame");
        let (rest, is_file) = (frame.excerpt.clone(), matches!(frame.kind, FrameKind::File));
        let (mut depth, mut locals, mut steps) = (0, Vec::new(), 0);
        let length = rest.each_line().position(|line| {
            steps += 1 + line.tokens.len();
            let statement = self.split(&eval.names, line);
            // Macro-80 finds these even after a label that is still to be pasted together.
            let is_pasted =
                matches!(self.rules.macros, MacroStyle::Zmac { .. }) && statement.operation.is_none();
            let word_before_operands = || {
                statement.operands.tokens.iter().find_map(|token| match token.kind {
                    Kind::Name(name) => eval.names[name].directive().filter(|_| {
                        PASTED_BLOCKS.iter().any(|it| it.eq_ignore_ascii_case(eval.names.text(name)))
                    }),
                    _ => None,
                })
            };
            match if is_pasted { word_before_operands() } else { statement.directive() } {
                Some(directive) if directive.opens_body() => depth += 1,
                Some(Directive::EndBlock) => depth -= 1,
                Some(Directive::Local) if depth == 0 => locals.extend(names_in(statement.operands)),
                _ => {}
            }
            depth < 0
        });
        self.budget.spend(steps, head.origin())?;
        if let (None, true, Some(block)) = (length, is_file, rest.text.longer_block()) {
            self.read_block(eval, block, rest.lines.start)?;
            return self.take_body(eval, head);
        }
        let end = length.map_or(rest.lines.end, |length| rest.lines.start + length);
        if let Some(frame) = self.frames.last_mut() {
            frame.excerpt.lines.start = (end + 1).min(rest.lines.end);
        }
        if length.is_none() {
            return Err(head.error(format!("this `{}` never ends", head.text())).help("end it with `endm`"));
        }
        // A label before `endm` belongs to the body.
        let has_label = !self.split(&eval.names, rest.text.line(end)).labels.is_empty();
        let lines = Excerpt { lines: rest.lines.start..end + usize::from(has_label), ..rest };
        let origins = lines.each_line().map(|line| line.origin()).collect();
        Ok(Body {
            lines,
            origins,
            parameters: Vec::new(),
            locals,
            defined_at: head.origin(),
            hides_labels: self.rules.macros == MacroStyle::As,
        })
    }

    /// The `endm` that is left in a body for the sake of its label does nothing.
    pub fn end_block(&self, statement: &Statement) -> Result<()> {
        let ends_body = self
            .frames
            .last()
            .is_some_and(|frame| !matches!(frame.kind, FrameKind::File) && frame.excerpt.lines.is_empty());
        if ends_body {
            Ok(())
        } else {
            Err(statement.head.error(format!("`{}` ends no macro or repeat", statement.head.text())))
        }
    }

    pub fn call_macro(&mut self, eval: &mut Evaluator, name: Name, statement: Statement) -> Result<()> {
        let body = self.macros.bodies[&name].clone();
        let mut arguments = self.arguments(eval, statement.operands)?;
        let given = (arguments.len(), statement.operands.text());
        if self.rules.macros == MacroStyle::As {
            arguments = match_to_parameters(arguments, &body, eval);
        }
        if arguments.len() > body.parameters.len() && self.rules.macros == MacroStyle::Ca65 {
            let (name, wanted, given) = (eval.names.text(name), body.parameters.len(), arguments.len());
            let error = statement
                .operands
                .error(format!("`{name}` has {wanted} parameters, but {given} arguments are given"));
            return Err(error
                .label(body.defined_at, "defined here")
                .help("braces keep an argument with commas together"));
        }
        let at = statement.head.origin();
        let expansion = self.expand(eval, &body, &arguments, given, at)?;
        let outer_subroutine = eval.context.subroutine;
        self.enter(eval, expansion, FrameKind::Macro { outer_subroutine, arguments: given.0 }, at)?;
        self.hide_labels(eval, body.hides_labels);
        eval.context.subroutine = eval.context.new_block();
        Ok(())
    }

    /// `rept count[,counter[,first[,step]]]`, `while condition`, `irp name,a,b` or `irpc name,text`.
    pub fn repeat(
        &mut self,
        eval: &mut Evaluator,
        directive: Directive,
        head: Line,
        line: &mut Line,
    ) -> Result<()> {
        let (mut body, at) = (self.take_body(eval, head)?, head.origin());
        while self.rules.macros == MacroStyle::As && take_option(&mut body, line) {
            line.eat(b',');
        }
        let mut condition = None;
        let arguments: Box<dyn Iterator<Item = String>> = match directive {
            Directive::Repeat => {
                // dasm and AS take a negative count as none.
                let least = if matches!(self.rules.macros, MacroStyle::Dasm | MacroStyle::As) {
                    -MAX_ROUNDS
                } else {
                    0
                };
                let count = eval.bounded(line, "a repeat count", least, MAX_ROUNDS)?;
                if line.eat(b',') && !take_option(&mut body, line) {
                    body.parameters.push(line.name()?.into());
                }
                let first = if line.eat(b',') { eval.bounded(line, "a start", -0x8000, 0xffff)? } else { 0 };
                let step = if line.eat(b',') { eval.bounded(line, "a step", -0x8000, 0xffff)? } else { 1 };
                let text = |number: i64| if number < 0 { format!("[{number}]") } else { number.to_string() };
                Box::new((0..count).map(move |round| text(first + round * step)))
            }
            Directive::While => {
                condition = Some(self.lex_like(eval, format!(" {}", line.take_rest().text()), head)?);
                Box::new(std::iter::repeat_n(String::new(), MAX_WHILE_ROUNDS))
            }
            _ => {
                let needs_hash = line.eat(b'#');
                body.parameters.push(Parameter { needs_hash, ..line.name()?.into() });
                line.expect(b',')?;
                let list = line.take_rest();
                let items = if directive == Directive::ForEach {
                    self.list_items(eval, list)?
                } else {
                    self.list_characters(eval, list)?
                };
                Box::new(items.into_iter())
            }
        };
        self.next_round(eval, Box::new(Repeat { body, arguments, condition }), at)
    }

    /// Reads `lines` as they are, `count` times.
    pub fn repeat_lines(&mut self, eval: &mut Evaluator, lines: Excerpt, count: i64, at: Span) -> Result<()> {
        let (origins, parameters, locals) = Default::default();
        let body = Body { hides_labels: false, lines, origins, parameters, locals, defined_at: at };
        let arguments = Box::new((0..count).map(|_| String::new()));
        self.next_round(eval, Box::new(Repeat { condition: None, body, arguments }), at)
    }

    pub fn next_round(&mut self, eval: &mut Evaluator, mut repeat: Box<Repeat>, at: Span) -> Result<()> {
        let argument = match repeat.arguments.next() {
            Some(argument) => argument,
            None if repeat.condition.is_some() => {
                return Err(self.budget.exceed(at, format!("{MAX_WHILE_ROUNDS} rounds of `while`")));
            }
            None => return Ok(()),
        };
        self.budget.spend(4, at)?;
        if let Some(condition) = &repeat.condition {
            let condition = self.rewrite(eval, condition.line(0))?.unwrap_or(condition.clone());
            self.budget.spend(condition.line(0).tokens.len(), at)?;
            if eval.condition(&mut condition.line(0))? != Some(true) {
                return Ok(());
            }
        }
        let (body, hides_labels) = (&repeat.body, repeat.body.hides_labels);
        let is_plain = body.parameters.is_empty() && body.locals.is_empty();
        let lines =
            if is_plain { body.lines.clone() } else { self.expand(eval, body, &[argument], (1, ""), at)? };
        self.enter(eval, lines, FrameKind::Repeat(repeat), at)?;
        self.hide_labels(eval, hides_labels);
        Ok(())
    }

    /// Leaves the innermost macro. Except in ca65 and dasm, a repeat counts as one.
    pub fn exit_macro(&mut self, eval: &mut Evaluator, head: Line) -> Result<()> {
        let frame = self.frames.iter().rposition(|frame| match frame.kind {
            FrameKind::Macro { .. } => true,
            FrameKind::Repeat(_) => !matches!(self.rules.macros, MacroStyle::Ca65 | MacroStyle::Dasm),
            FrameKind::File => false,
        });
        self.abandon_frames(
            eval,
            frame.ok_or_else(|| head.error(format!("`{}` is outside any macro", head.text())))?,
        );
        Ok(())
    }
}

/// Reads one of AS's options in braces. All others than this one concern its listing.
fn take_option(body: &mut Body, line: &mut Line) -> bool {
    let is_option = line.peek() == Kind::Mark(b'{');
    if is_option && line.take_operand().text().eq_ignore_ascii_case("{globalsymbols}") {
        body.hides_labels = false;
    }
    is_option
}

fn names_in(line: Line) -> impl Iterator<Item = Name> {
    line.tokens.iter().filter_map(|token| if let Kind::Name(name) = token.kind { Some(name) } else { None })
}
