//! Multi-line macros and `%rep`, and the `%` words that stand for arguments and local names.

use std::ops::RangeInclusive;
use std::rc::Rc;

use ply8_source::{Diagnostic, Span};

use super::pieces::{self, is_name_character};
use crate::Result;
use crate::evaluator::Evaluator;
use crate::preprocessor::Preprocessor;
use crate::preprocessor::frames::FrameKind;
use crate::syntax::{Excerpt, Line, Text};

/// `name 1-3+ defaults`.
pub struct Signature {
    pub name: String,
    pub counts: RangeInclusive<usize>,
    /// Whether the last parameter takes all the rest of the line.
    is_greedy: bool,
    defaults: Vec<String>,
}

pub struct Macro {
    pub signature: Signature,
    body: Rc<Text>,
}

/// A macro that is being expanded.
pub struct Call {
    called: Rc<Macro>,
    arguments: Vec<String>,
    /// `%00`.
    label: String,
    /// What makes its `%%` names unique.
    number: u32,
    /// How many frames lie below its own.
    pub frame: usize,
}

/// The lines of a `%macro` or `%rep` so far.
pub struct Recording {
    purpose: Purpose,
    pub opened_at: Span,
    /// How many more of its kind are open inside it.
    depth: usize,
    text: String,
    origins: Vec<Span>,
}

pub enum Purpose {
    Macro {
        signature: Signature,
        ignores_case: bool,
    },
    Repeat(i64),
    /// Its first line is faulty.
    Nothing {
        is_repeat: bool,
    },
}

impl Signature {
    pub fn read(text: &str) -> Option<Signature> {
        fn count(text: &str) -> Option<(usize, &str)> {
            let rest = text.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
            Some((text[..text.len() - rest.len()].trim().parse::<u16>().ok()?.into(), rest))
        }
        let (name, rest) = pieces::name(text)?;
        let (least, rest) = count(rest)?;
        let (most, rest) = match rest.strip_prefix('-') {
            Some(rest) if let Some(rest) = rest.strip_prefix('*') => (usize::MAX, rest),
            Some(rest) => count(rest)?,
            None => (least, rest),
        };
        let (is_greedy, rest) = rest.strip_prefix('+').map_or((false, rest), |rest| (true, rest));
        let rest = rest.trim_start().trim_start_matches(".nolist");
        let defaults =
            pieces::arguments(rest, if is_greedy { most.saturating_sub(least) } else { usize::MAX });
        Some(Signature { name: name.to_owned(), counts: least..=most, is_greedy, defaults })
    }

    fn accepts(&self, count: usize) -> bool {
        self.counts.contains(&count) || (self.is_greedy && count > *self.counts.end())
    }
}

impl Recording {
    pub fn new(purpose: Purpose, opened_at: Span) -> Recording {
        Recording { purpose, opened_at, depth: 0, text: String::new(), origins: Vec::new() }
    }

    pub fn is_repeat(&self) -> bool {
        matches!(self.purpose, Purpose::Repeat(_) | Purpose::Nothing { is_repeat: true })
    }
}

impl Preprocessor<'_, '_> {
    /// Adds a line to the recording, or ends that. `directive` is the line's, in lower case.
    pub(super) fn record(
        &mut self,
        eval: &mut Evaluator,
        mut recording: Recording,
        line: Line,
        directive: &str,
    ) -> Result<()> {
        match (recording.is_repeat(), directive) {
            (true, "rep") | (false, "macro" | "imacro") => recording.depth += 1,
            (true, "endrep") | (false, "endmacro" | "endm") if recording.depth > 0 => recording.depth -= 1,
            (true, "endrep") | (false, "endmacro" | "endm") => {
                let Recording { purpose, opened_at, text, origins, .. } = recording;
                let body = self.lex_expansion(eval, text, &origins, opened_at)?;
                return match purpose {
                    Purpose::Macro { signature, ignores_case } => {
                        let name = signature.name.clone();
                        self.nasm
                            .macros
                            .remove(&name, |earlier| earlier.signature.counts == signature.counts);
                        self.nasm.macros.add(&name, ignores_case, Macro { signature, body });
                        Ok(())
                    }
                    Purpose::Repeat(count) => {
                        self.repeat_lines(eval, Excerpt::all_of(body), count, opened_at)
                    }
                    Purpose::Nothing { .. } => Ok(()),
                };
            }
            _ => {}
        }
        recording.text.extend([line.text(), "\n"]);
        recording.origins.push(line.origin());
        self.nasm.recording = Some(recording);
        Ok(())
    }

    /// If `text` calls a macro, enters it, and gives what is left to assemble first: a label or nothing.
    pub(super) fn try_call(&mut self, eval: &mut Evaluator, text: &str, at: Span) -> Result<Option<String>> {
        let Some((first, rest)) = pieces::name(text) else { return Ok(None) };
        let after_colon = rest.trim_start().strip_prefix(':');
        let unlabelled = after_colon.is_none().then_some(("", first, rest));
        let word = eval.names.intern(first);
        let is_label = after_colon.is_some() || !eval.names[word].is_instruction();
        let labelled = pieces::name(after_colon.unwrap_or(rest)).filter(|_| is_label);
        for (label, name, rest) in
            unlabelled.into_iter().chain(labelled.map(|(name, rest)| (first, name, rest)))
        {
            let is_idle = |it: &&Rc<Macro>| !self.nasm.calls.iter().any(|call| Rc::ptr_eq(&call.called, it));
            let candidates: Vec<_> = self.nasm.macros.of(name).filter(is_idle).cloned().collect();
            if candidates.is_empty() {
                continue;
            }
            let count = pieces::arguments(rest, usize::MAX).len();
            if let Some(called) = candidates.into_iter().find(|it| it.signature.accepts(count)) {
                let takes_label = called.body.source.contains("%00");
                self.enter_macro(eval, called, label, rest, at)?;
                return Ok(Some(if label.is_empty() || takes_label {
                    String::new()
                } else {
                    format!("{label}:")
                }));
            }
            let word = eval.names.intern(name);
            if !eval.names[word].is_instruction()
                && (label.is_empty() || after_colon.is_some())
                && !is_data(rest)
            {
                let error = Diagnostic::error(format!("no macro `{name}` takes {count} arguments"));
                return Err(error.at(at).help("braces keep an argument with commas together"));
            }
        }
        Ok(None)
    }

    fn enter_macro(
        &mut self,
        eval: &mut Evaluator,
        called: Rc<Macro>,
        label: &str,
        arguments: &str,
        at: Span,
    ) -> Result<()> {
        let Signature { counts, is_greedy, defaults, .. } = &called.signature;
        let mut arguments = pieces::arguments(arguments, if *is_greedy { *counts.end() } else { usize::MAX });
        arguments.extend(defaults.iter().skip(arguments.len().saturating_sub(*counts.start())).cloned());
        let kind = FrameKind::Macro { outer_subroutine: eval.context.subroutine, arguments: arguments.len() };
        let frame = self.frames.len();
        self.enter(eval, Excerpt::all_of(called.body.clone()), kind, at)?;
        let number = eval.context.new_block();
        self.nasm.calls.push(Call { called, arguments, label: label.to_owned(), number, frame });
        Ok(())
    }

    pub(super) fn rotate(&mut self, count: i64, head: Line) -> Result<()> {
        let call = self.nasm.calls.last_mut().ok_or_else(|| head.error("`%rotate` is outside any macro"))?;
        let places = count.checked_rem_euclid(call.arguments.len() as i64).unwrap_or(0);
        call.arguments.rotate_left(places as usize);
        Ok(())
    }

    /// Replaces `%1`, `%0`, `%%name`, `%$name` and their kin.
    pub(super) fn substitute(&mut self, line: Line) -> Result<String> {
        let (mut rest, mut output) = (line.text(), String::new());
        while let Some((_, piece, after)) = pieces::first(rest) {
            rest = after;
            if piece != "%" {
                output += piece;
                continue;
            }
            let (word, after) = match after.strip_prefix('{').and_then(|inside| inside.split_once('}')) {
                Some(braced) => braced,
                None => after.split_at(reference_length(after)),
            };
            let is_braced = rest.starts_with('{');
            match self.reference(word, is_braced).map_err(|fault| line.error(fault))? {
                Some(text) => {
                    self.budget.spend(text.len() / 4, line.origin())?;
                    (output, rest) = (output + &text, after);
                }
                None => output.push('%'),
            }
        }
        Ok(output)
    }

    /// What `word` stands for after a `%`, if anything.
    fn reference(&self, word: &str, is_braced: bool) -> Result<Option<String>, String> {
        if word.starts_with('$') {
            let name = word.trim_start_matches('$');
            let context = self.nasm.contexts.iter().nth_back(word.len() - name.len() - 1);
            let (_, number) = context.ok_or_else(|| format!("`%{word}` needs a context from `%push`"))?;
            return Ok(Some(format!("..@{number}.{name}")));
        }
        let Some(call) = self.nasm.calls.last() else { return Ok(None) };
        let count = call.arguments.len();
        // A negative number counts from the end.
        let position = |text: &str| match text.parse::<isize>().ok()? {
            number @ 1.. => Some(number.unsigned_abs() - 1),
            number => count.checked_sub(number.unsigned_abs()),
        };
        let argument = |position: usize| call.arguments.get(position).cloned().unwrap_or_default();
        Ok(match word.as_bytes() {
            b"0" => Some(count.to_string()),
            b"00" => Some(call.label.clone()),
            b"?" | b"??" => Some(call.called.signature.name.clone()),
            [b'%', _, ..] => Some(format!("..@{}.{}", call.number, &word[1..])),
            [b'+', b'0'..=b'9', ..] => position(&word[1..]).map(argument),
            [b'-', b'0'..=b'9', ..] if !is_braced => position(&word[1..]).map(|it| opposite(&argument(it))),
            _ => match word.split_once(':').map(|(from, to)| (position(from), position(to))) {
                Some((Some(from), Some(to))) if from.max(to) < count => {
                    let mut range = call.arguments[from.min(to)..=from.max(to)].to_vec();
                    if from > to {
                        range.reverse();
                    }
                    Some(range.join(","))
                }
                Some(_) => return Err(format!("`%{{{word}}}` is outside the {count} arguments")),
                None => position(word).map(argument),
            },
        })
    }
}

/// Whether what follows a name makes that name a label.
fn is_data(text: &str) -> bool {
    const WORDS: [&str; 8] = ["equ", "db", "dw", "dd", "resb", "resw", "resd", "times"];
    pieces::name(text).is_some_and(|(word, _)| WORDS.iter().any(|it| it.eq_ignore_ascii_case(word)))
}

/// How much of the text after a `%` belongs to it.
fn reference_length(text: &str) -> usize {
    let run = |belongs: fn(char) -> bool| 1 + text[1..].find(|c| !belongs(c)).unwrap_or(text.len() - 1);
    match text.as_bytes().first() {
        Some(b'%' | b'$') => run(is_name_character),
        Some(b'+' | b'-' | b'0'..=b'9') => run(|c| c.is_ascii_digit()),
        Some(b'?') => run(|c| c == '?'),
        _ => 0,
    }
}

/// The condition code that holds when this one does not.
fn opposite(condition: &str) -> String {
    match condition.to_ascii_lowercase().as_str() {
        "pe" => "po".to_owned(),
        "po" => "pe".to_owned(),
        condition => condition.strip_prefix('n').map_or_else(|| format!("n{condition}"), str::to_owned),
    }
}
