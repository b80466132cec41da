//! nasm's preprocessor: the `%` directives.
//!
//! A line gets the arguments of the macro that it is in, and then its single-line macros are expanded. That
//! happens as each line is reached, since `%rotate` and `%assign` change what the next one means. Frames,
//! conditions and includes are those of the other dialects.

mod conditions;
mod defines;
mod macros;
mod pieces;

use std::rc::Rc;

use ply8_source::{Diagnostic, Span};

use self::defines::{Defines, Expander, Overloads, TooLong};
use self::macros::{Call, Macro, Purpose, Recording, Signature};
use self::pieces::Piece;
use super::frames::FrameKind;
use super::macros::MAX_ROUNDS;
use super::{Inclusion, Preprocessor};
use crate::evaluator::Evaluator;
use crate::syntax::{Kind, Line, Text};
use crate::{Options, Result, limits};

#[derive(Default)]
pub struct State {
    defines: Defines,
    macros: Overloads<Macro>,
    calls: Vec<Call>,
    /// From `%push`: each one's name, and what makes its `%$` names unique.
    contexts: Vec<(String, u32)>,
    recording: Option<Recording>,
    /// The lines so far that ended in a backslash, and the first of them that is more than a comment.
    continued: String,
    continued_at: Option<Span>,
}

/// What the preprocessor leaves of a line.
pub enum Outcome {
    Nothing,
    Unchanged,
    Changed(Rc<Text>),
}

impl Outcome {
    pub fn line<'a>(&'a self, original: Line<'a>) -> Option<Line<'a>> {
        match self {
            Outcome::Nothing => None,
            Outcome::Unchanged => Some(original),
            Outcome::Changed(text) => Some(text.line(0)),
        }
    }
}

impl State {
    pub fn new(options: &Options) -> State {
        let mut state = State::default();
        let format = if options.whole_program { "bin" } else { "elf" };
        for (name, value) in
            [("NASM_MAJOR", "2"), ("NASM_MINOR", "16"), ("BITS", "16"), ("OUTPUT_FORMAT", format)]
        {
            state.defines.define(&format!("__{name}__"), false, None, value);
            state.defines.define(&format!("__?{name}?__"), false, None, value);
        }
        for (name, number) in &options.defines {
            state.defines.define(name, false, None, &number.to_string());
        }
        state
    }

    pub fn macro_names(&self) -> impl Iterator<Item = &str> {
        self.macros.names()
    }

    /// The error for a line, `%macro` or `%rep` that the source ends in.
    pub fn unfinished(&self) -> Option<Diagnostic> {
        if let Some(span) = self.continued_at {
            return Some(Diagnostic::error("the source ends after a `\\`").at(span));
        }
        let recording = self.recording.as_ref()?;
        let word = if recording.is_repeat() { "rep" } else { "macro" };
        Some(Diagnostic::error(format!("this `%{word}` has no `%end{word}`")).at(recording.opened_at))
    }
}

impl Preprocessor<'_, '_> {
    pub fn nasm_line(&mut self, eval: &mut Evaluator, line: Line) -> Result<Outcome> {
        // As in nasm, even a comment goes on after a backslash.
        let whole = line.whole_text();
        if let Some(start) = whole.strip_suffix('\\') {
            self.nasm.continued += start;
            if line.tokens.last().is_some_and(|token| token.kind == Kind::Mark(b'\\')) {
                self.nasm.continued_at.get_or_insert(line.origin());
            }
            return Ok(Outcome::Nothing);
        }
        if self.nasm.continued.is_empty() {
            return self.whole_line(eval, line);
        }
        self.nasm.continued_at = None;
        let joined = std::mem::take(&mut self.nasm.continued) + whole;
        let joined = self.lex_like(eval, joined, line)?;
        Ok(match self.whole_line(eval, joined.line(0))? {
            Outcome::Unchanged => Outcome::Changed(joined),
            outcome => outcome,
        })
    }

    fn whole_line(&mut self, eval: &mut Evaluator, line: Line) -> Result<Outcome> {
        let frames = self.frames.len();
        self.nasm.calls.retain(|call| call.frame < frames);
        let is_directive = line.peek() == Kind::Mark(b'%')
            && line.touches_next(0)
            && line.part(1..2).text().starts_with(|c: char| c.is_ascii_alphabetic());
        let head = line.part(0..if is_directive { 2 } else { 0 });
        let directive = head.text().trim_start_matches('%').to_ascii_lowercase();
        if let Some(recording) = self.nasm.recording.take() {
            self.record(eval, recording, line, &directive)?;
        } else if self.condition(eval, &directive, head, line)? || self.is_skipping() {
        } else if is_directive {
            self.directive(eval, &directive, head, line.part(2..line.tokens.len()))?;
        } else if self.has_macros(line) {
            let text = self.expanded(line)?;
            let rest = self.try_call(eval, &text, line.origin())?.unwrap_or(text);
            if rest != line.text() {
                return self.lex_like(eval, rest, line).map(Outcome::Changed);
            }
            return Ok(Outcome::Unchanged);
        } else {
            return Ok(Outcome::Unchanged);
        }
        Ok(Outcome::Nothing)
    }

    fn has_macros(&self, line: Line) -> bool {
        line.tokens.iter().enumerate().any(|(position, token)| match token.kind {
            Kind::Name(_) => {
                let name = line.text_of(token);
                self.nasm.defines.has(name) || (position < 3 && self.nasm.macros.has(name))
            }
            kind => kind == Kind::Mark(b'%'),
        })
    }

    /// The text with arguments, local names and `%[ ]` replaced.
    fn substituted(&mut self, line: Line) -> Result<String> {
        let text = self.substitute(line)?;
        match text.contains("%[") {
            true => self.with_expander(line, |expander| expander.expand_indirections(&text)),
            false => Ok(text),
        }
    }

    /// The text with all but calls of multi-line macros replaced.
    fn expanded(&mut self, line: Line) -> Result<String> {
        let text = self.substituted(line)?;
        self.expand_text(&text, line)
    }

    fn expand_text(&mut self, text: &str, place: Line) -> Result<String> {
        self.with_expander(place, |expander| expander.expand(text))
    }

    fn with_expander(
        &mut self,
        place: Line,
        run: impl FnOnce(&mut Expander) -> Result<String, TooLong>,
    ) -> Result<String> {
        let mut expander = Expander::new(&self.nasm.defines);
        let outcome = run(&mut expander);
        self.budget.spend(expander.work / 4, place.origin())?;
        let (bytes, depth) = (limits::EXPANDED_LINE_BYTES, limits::NESTING);
        let limit = || format!("{bytes} bytes, or {depth} levels, in the expansion of one line");
        outcome.map_err(|TooLong| self.budget.exceed(place.origin(), limit()))
    }

    /// The value of an expression whose macros are expanded. 0 while it is unknown.
    fn number(&mut self, eval: &mut Evaluator, text: &str, place: Line) -> Result<i64> {
        let text = self.lex_like(eval, text.to_owned(), place)?;
        let mut line = text.line(0);
        let number = eval.constant(&mut line)?;
        line.expect_end().map(|()| number.unwrap_or(0))
    }

    fn directive(&mut self, eval: &mut Evaluator, directive: &str, head: Line, operands: Line) -> Result<()> {
        match directive {
            "macro" | "imacro" | "rep" => {
                let purpose = self.purpose(eval, directive, operands);
                let nothing = Purpose::Nothing { is_repeat: directive == "rep" };
                let (purpose, outcome) =
                    purpose.map_or_else(|error| (nothing, Err(error)), |it| (it, Ok(())));
                self.nasm.recording = Some(Recording::new(purpose, head.origin()));
                outcome?;
            }
            "endmacro" | "endm" | "endrep" => {
                return Err(head.error(format!("`{}` ends nothing", head.text())));
            }
            "unmacro" => {
                let signature = self.signature(operands)?;
                self.nasm.macros.remove(&signature.name, |it| it.signature.counts == signature.counts);
            }
            "exitmacro" | "exitrep" => {
                let frame = self.frames.iter().rposition(|frame| match frame.kind {
                    FrameKind::Repeat(_) => directive == "exitrep",
                    FrameKind::Macro { .. } => directive == "exitmacro",
                    _ => false,
                });
                let frame =
                    frame.ok_or_else(|| head.error(format!("`{}` has nothing to leave", head.text())))?;
                self.abandon_frames(eval, frame);
            }
            "rotate" => {
                let text = self.expanded(operands)?;
                let count = self.number(eval, &text, operands)?;
                self.rotate(count, head)?;
            }
            "undef" => {
                let text = self.substituted(operands)?;
                self.nasm.defines.remove(text.trim(), |_| true);
            }
            "include" => {
                let text = self.expanded(operands)?;
                let path = self.lex_like(eval, text, operands)?;
                self.include(eval, Inclusion::Plain, &mut path.line(0))?;
            }
            "push" | "pop" | "repl" => self.change_context(eval, directive, head, operands)?,
            "error" | "fatal" | "warning" => {
                let text = self.expanded(operands)?;
                let text =
                    string(eval, &text).map_or(text, |bytes| String::from_utf8_lossy(&bytes).into_owned());
                let report =
                    if directive == "warning" { Diagnostic::warning(text) } else { Diagnostic::error(text) };
                eval.report(report.at(head.origin()));
            }
            "line" | "pragma" => {}
            _ => self.define(eval, directive, head, operands)?,
        }
        Ok(())
    }

    fn purpose(&mut self, eval: &mut Evaluator, directive: &str, operands: Line) -> Result<Purpose> {
        if directive != "rep" {
            return Ok(Purpose::Macro {
                signature: self.signature(operands)?,
                ignores_case: directive == "imacro",
            });
        }
        let text = self.expanded(operands)?;
        match self.number(eval, &text, operands)? {
            count @ ..=MAX_ROUNDS => Ok(Purpose::Repeat(count.max(0))),
            count => {
                Err(operands.error(format!("a repeat count of {count} is out of range (0 to {MAX_ROUNDS})")))
            }
        }
    }

    fn signature(&mut self, operands: Line) -> Result<Signature> {
        let signature = Signature::read(&self.substituted(operands)?);
        signature.ok_or_else(|| operands.error("expected a name and the number of its parameters"))
    }

    fn change_context(
        &mut self,
        eval: &mut Evaluator,
        directive: &str,
        head: Line,
        operands: Line,
    ) -> Result<()> {
        let name = self.substituted(operands)?;
        match (directive, self.nasm.contexts.last_mut()) {
            ("push", _) => self.nasm.contexts.push((name, eval.context.new_block())),
            (_, None) => return Err(head.error(format!("`{}` has no `%push`", head.text()))),
            ("repl", Some((top, _))) => *top = name,
            (_, Some((top, _))) if name.is_empty() || top.eq_ignore_ascii_case(&name) => {
                drop(self.nasm.contexts.pop())
            }
            (_, Some((top, _))) => {
                return Err(operands.error(format!("the context is `{top}`, not `{name}`")));
            }
        }
        Ok(())
    }

    /// The directives that make a single-line macro. With an `i` in front, its name ignores case.
    fn define(&mut self, eval: &mut Evaluator, directive: &str, head: Line, operands: Line) -> Result<()> {
        const KINDS: [&str; 8] =
            ["define", "xdefine", "assign", "defstr", "deftok", "strlen", "substr", "strcat"];
        let kind = directive.strip_prefix('i').unwrap_or(directive);
        if !KINDS.contains(&kind) {
            let error = head.error(format!("`{}` is not a directive that is supported", head.text()));
            return Err(
                error.suggest(directive, KINDS.into_iter().chain(["macro", "endmacro", "include", "endif"]))
            );
        }
        let text = self.substituted(operands)?;
        let (name, mut rest) = pieces::name(&text).ok_or_else(|| operands.expected("a name"))?;
        let mut parameters = None;
        if let Some(list) = rest.strip_prefix('(').filter(|_| kind.ends_with("define")) {
            let (list, after) = list.split_once(')').ok_or_else(|| operands.error("this `(` has no `)`"))?;
            (parameters, rest) = (Some(list.split(',').map(|name| name.trim().to_owned()).collect()), after);
        }
        let rest = if kind == "define" { rest.to_owned() } else { self.expand_text(rest, operands)? };
        let string =
            |eval: &Evaluator, text| string(eval, text).ok_or_else(|| operands.error("expected a string"));
        let body = match kind {
            "assign" => self.number(eval, &rest, operands)?.to_string(),
            "defstr" => pieces::quote(&eval.names.raw_bytes.restore(rest.trim())),
            "deftok" => String::from_utf8_lossy(&string(eval, &rest)?).into_owned(),
            "strlen" => string(eval, &rest)?.len().to_string(),
            "strcat" => {
                let strings = pieces::without_blanks(&rest).filter(|(_, piece)| *piece != ",");
                pieces::quote(
                    &strings.map(|(_, piece)| string(eval, piece)).collect::<Result<Vec<_>>>()?.concat(),
                )
            }
            "substr" => {
                let (_, whole, numbers) = pieces::first(rest.trim_start()).unwrap_or((Piece::Blank, "", ""));
                let (whole, numbers) = (string(eval, whole)?, numbers.trim_start().trim_start_matches(','));
                let (start, length) = numbers.split_once(',').unwrap_or((numbers, "1"));
                let (start, length) =
                    (self.number(eval, start, operands)?, self.number(eval, length, operands)?);
                let tail = whole.get(start.saturating_sub(1).max(0) as usize..).unwrap_or_default();
                // A negative length counts from the end.
                let length = if length < 0 { length + 1 + tail.len() as i64 } else { length };
                pieces::quote(&tail[..length.clamp(0, tail.len() as i64) as usize])
            }
            _ => rest.clone(),
        };
        self.nasm.defines.define(name, kind != directive, parameters, &body);
        Ok(())
    }
}

/// The bytes of a text that is one string.
fn string(eval: &Evaluator, text: &str) -> Option<Vec<u8>> {
    match pieces::first(text.trim())? {
        (Piece::Quoted, quoted, "") => Some(eval.names.string_bytes(quoted)),
        _ => None,
    }
}
