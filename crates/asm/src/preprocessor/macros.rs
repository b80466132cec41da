//! Defining and calling macros and repeats.

use std::rc::Rc;

use ply8_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::frames::FrameKind;
use crate::Result;
use crate::dialects::MacroStyle;
use crate::directives::Directive;
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::syntax::{Excerpt, Kind, Line, Name, Names, Text};

pub const MAX_ROUNDS: i64 = 1 << 20;

/// The lines of a macro or repeat.
pub struct Body {
    pub lines: Excerpt,
    pub origins: Vec<Span>,
    pub parameters: Vec<Name>,
    /// The names that it declares `local`.
    pub locals: Vec<Name>,
    defined_at: Span,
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
}

impl Macros {
    pub fn forget_bodies(&mut self) {
        self.bodies.clear();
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
            line.eat(b'&');
            body.parameters.push(line.name()?);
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
            match statement.directive() {
                Some(
                    Directive::Macro | Directive::Repeat | Directive::ForEach | Directive::ForEachCharacter,
                ) => depth += 1,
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
        Ok(Body { lines, origins, parameters: Vec::new(), locals, defined_at: head.origin() })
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
        let arguments = arguments(statement.operands, self.rules.macros);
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
        let expansion = self.expand(eval, &body, &arguments, statement.operands.text(), at)?;
        let outer_subroutine = eval.context.subroutine;
        self.enter(eval, expansion, FrameKind::Macro { outer_subroutine, arguments: arguments.len() }, at)?;
        eval.context.subroutine = eval.context.new_block();
        Ok(())
    }

    /// `rept count[,counter[,first[,step]]]`, `irp name,a,b` or `irpc name,text`.
    pub fn repeat(
        &mut self,
        eval: &mut Evaluator,
        directive: Directive,
        head: Line,
        line: &mut Line,
    ) -> Result<()> {
        let mut body = self.take_body(eval, head)?;
        let rounds: Box<dyn Iterator<Item = String>> = if directive == Directive::Repeat {
            let count = eval.bounded(line, "a repeat count", 0, MAX_ROUNDS)?;
            if line.eat(b',') {
                body.parameters.push(line.name()?);
            }
            let first = if line.eat(b',') { eval.bounded(line, "a start", -0x8000, 0xffff)? } else { 0 };
            let step = if line.eat(b',') { eval.bounded(line, "a step", -0x8000, 0xffff)? } else { 1 };
            let text = |number: i64| if number < 0 { format!("[{number}]") } else { number.to_string() };
            Box::new((0..count).map(move |round| text(first + round * step)))
        } else {
            body.parameters.push(line.name()?);
            line.expect(b',')?;
            let list = line.take_rest();
            let items: Vec<_> = if directive == Directive::ForEach {
                arguments(without_angle_brackets(list), self.rules.macros)
                    .into_iter()
                    .map(str::to_owned)
                    .collect()
            } else {
                without_angle_brackets(list)
                    .text()
                    .trim_matches(['"', '\''])
                    .chars()
                    .map(String::from)
                    .collect()
            };
            Box::new(items.into_iter())
        };
        self.next_round(eval, Box::new(Repeat { body, arguments: rounds }), head.origin())
    }

    /// Reads `lines` as they are, `count` times.
    pub fn repeat_lines(&mut self, eval: &mut Evaluator, lines: Excerpt, count: i64, at: Span) -> Result<()> {
        let (origins, parameters, locals) = Default::default();
        let body = Body { lines, origins, parameters, locals, defined_at: at };
        let arguments = Box::new((0..count).map(|_| String::new()));
        self.next_round(eval, Box::new(Repeat { body, arguments }), at)
    }

    pub fn next_round(&mut self, eval: &mut Evaluator, mut repeat: Box<Repeat>, at: Span) -> Result<()> {
        let Some(argument) = repeat.arguments.next() else { return Ok(()) };
        self.budget.spend(4, at)?;
        let body = &repeat.body;
        let is_plain = body.parameters.is_empty() && body.locals.is_empty();
        let lines =
            if is_plain { body.lines.clone() } else { self.expand(eval, body, &[&argument], "", at)? };
        self.enter(eval, lines, FrameKind::Repeat(repeat), at)
    }

    /// Leaves the innermost macro. In pasmo's dialect a repeat counts as one.
    pub fn exit_macro(&mut self, eval: &mut Evaluator, head: Line) -> Result<()> {
        let frame = self.frames.iter().rposition(|frame| match frame.kind {
            FrameKind::Macro { .. } => true,
            FrameKind::Repeat(_) => self.rules.macros == MacroStyle::Intel,
            FrameKind::File => false,
        });
        self.abandon_frames(
            eval,
            frame.ok_or_else(|| head.error(format!("`{}` is outside any macro", head.text())))?,
        );
        Ok(())
    }
}

fn names_in(line: Line) -> impl Iterator<Item = Name> {
    line.tokens.iter().filter_map(|token| if let Kind::Name(name) = token.kind { Some(name) } else { None })
}

fn without_angle_brackets(line: Line) -> Line {
    let count = line.tokens.len();
    let is_enclosed =
        line.peek() == Kind::Mark(b'<') && line.peek_at(count.wrapping_sub(1)) == Kind::Mark(b'>');
    if is_enclosed { line.part(1..count - 1) } else { line }
}

/// Splits at every comma, as the usual tools do. ca65's `{x,y}` and the others' `<x,y>` are one argument.
pub fn arguments(mut line: Line<'_>, style: MacroStyle) -> Vec<&str> {
    let mut arguments = Vec::new();
    let mut has_angles = style == MacroStyle::Intel;
    while !line.is_empty() {
        let ends_argument = |position: usize| matches!(line.peek_at(position), Kind::End | Kind::Mark(b','));
        let group_end = match line.peek() {
            Kind::Mark(b'{') if style == MacroStyle::Ca65 => {
                line.closing_bracket(0).or(Some(line.tokens.len()))
            }
            Kind::Mark(b'<') if has_angles => {
                let end = (1..line.tokens.len())
                    .find(|&end| line.peek_at(end) == Kind::Mark(b'>') && ends_argument(end + 1));
                has_angles = end.is_some();
                end
            }
            _ => None,
        };
        arguments.push(match group_end {
            Some(end) => line.take(end + 1).part(1..end).text(),
            None => line.take((0..).find(|&position| ends_argument(position)).unwrap_or(0)).text(),
        });
        if line.eat(b',') && line.is_empty() {
            arguments.push("");
        }
    }
    arguments
}
