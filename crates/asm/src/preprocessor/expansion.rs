//! Makes the text of a macro call, or of one round of a repeat.
//!
//! The body is copied as text, line for line, with arguments in place of parameters; the copy is then
//! lexed and read like a file. That serves every style, and makes pasting a matter of leaving out a sign.

use std::fmt::Write;
use std::rc::Rc;

use ply8_source::Span;

use super::Preprocessor;
use super::macros::Body;
use super::substitution::Call;
use crate::dialects::MacroStyle;
use crate::evaluator::Evaluator;
use crate::syntax::{Excerpt, Kind, Line, Name, Text};
use crate::{Result, limits};

const PASTE: Kind = Kind::Pair(b'#', b'#');

impl Preprocessor<'_, '_> {
    pub fn expand(
        &mut self,
        eval: &mut Evaluator,
        body: &Body,
        arguments: &[String],
        given: (usize, &str),
        at: Span,
    ) -> Result<Excerpt> {
        let block = eval.context.new_block();
        let mut text = String::new();
        for line in body.lines.each_line() {
            let start = text.len();
            let call = Call { body, names: &eval.names, arguments, given, number: block };
            let indent = if line.at_margin() { "" } else { " " };
            match self.rules.macros {
                MacroStyle::Zmac { inside_words } => {
                    call.substitute_words(&[indent, line.text()].concat(), inside_words, &mut text)
                }
                MacroStyle::As => call.substitute_between_marks(&[indent, line.text()].concat(), &mut text),
                _ => self.substitute_names(eval, line, body, arguments, block, &mut text),
            }
            if self.rules.macros == MacroStyle::Dasm && text[start..].contains('{') {
                let copied = text.split_off(start);
                substitute_numbers(&copied, arguments, given.1, &mut text);
            }
            text.push('\n');
            self.budget
                .spend(line.tokens.len() * (1 + (body.parameters.len() + body.locals.len()) / 16), at)?;
            if text.len() > limits::EXPANDED_BYTES {
                break;
            }
        }
        Ok(Excerpt::all_of(self.lex_expansion(eval, text, &body.origins, at)?))
    }

    /// Lexes text that was made for the statement `like`, and gives all of it that one's place.
    pub fn lex_like(&mut self, eval: &mut Evaluator, text: String, like: Line) -> Result<Rc<Text>> {
        self.lex_expansion(eval, text, &[like.origin()], like.origin())
    }

    pub fn lex_expansion(
        &mut self,
        eval: &mut Evaluator,
        text: String,
        origins: &[Span],
        at: Span,
    ) -> Result<Rc<Text>> {
        self.budget.expanded_bytes += text.len();
        if self.budget.expanded_bytes > limits::EXPANDED_BYTES {
            return Err(self
                .budget
                .exceed(at, format!("{} MiB of text made by macros", limits::EXPANDED_BYTES >> 20)));
        }
        let key = (Rc::from(text), origins.first().copied());
        if let Some(known) = self.macros.expansions.get(&key) {
            return Ok(known.clone());
        }
        let lexed = Rc::new(Text::of_expansion(key.0.clone(), origins, &mut eval.names));
        self.macros.cached_bytes += lexed.source.len();
        if self.macros.cached_bytes <= limits::EXPANDED_BYTES {
            self.macros.expansions.insert(key, lexed.clone());
        }
        Ok(lexed)
    }

    /// Copies a line without its comment, replacing parameters and making local names unique.
    fn substitute_names(
        &mut self,
        eval: &mut Evaluator,
        line: Line,
        body: &Body,
        arguments: &[String],
        block: u32,
        text: &mut String,
    ) {
        let argument = |name: Name| {
            let position = body.parameters.iter().position(|parameter| parameter.name == name)?;
            Some(arguments.get(position).map_or("", String::as_str))
        };
        let is_parameter = |token: Kind| matches!(token, Kind::Name(name) if argument(name).is_some() || body.locals.contains(&name));
        for (position, token) in line.tokens.iter().enumerate() {
            let is_joined = match position.checked_sub(1) {
                Some(before) => {
                    line.touches_next(before) || [line.peek_at(before), token.kind].contains(&PASTE)
                }
                None => line.at_margin(),
            };
            if !is_joined {
                text.push(' ');
            }
            let written = line.text_of(token);
            match token.kind {
                Kind::Name(name) if body.locals.contains(&name) => drop(write!(text, "{written}@{block}")),
                Kind::Name(name) => text.push_str(argument(name).unwrap_or(written)),
                PASTE => {}
                Kind::Mark(b'&')
                    if self.rules.macros == MacroStyle::Intel
                        && self.pastes(eval, line, position, is_parameter, text) => {}
                Kind::Quoted if self.rules.macros == MacroStyle::Intel && written.contains('&') => {
                    let parameters = body
                        .parameters
                        .iter()
                        .map(|it| (eval.names.text(it.name), argument(it.name).unwrap_or("")));
                    substitute_in_string(written, parameters, text);
                }
                _ => text.push_str(written),
            }
            if text.len() > limits::EXPANDED_BYTES {
                return;
            }
        }
    }

    /// Whether the `&` at `position` marks a parameter or joins one to a word. After a value it is "and".
    fn pastes(
        &mut self,
        eval: &mut Evaluator,
        line: Line,
        position: usize,
        is_parameter: impl Fn(Kind) -> bool,
        text: &str,
    ) -> bool {
        let (left, right) = (line.peek_at(position.wrapping_sub(1)), line.peek_at(position + 1));
        let touches_left = position > 0 && line.touches_next(position - 1);
        if !line.touches_next(position) || !(is_parameter(right) || (touches_left && is_parameter(left))) {
            return false;
        }
        let word = &text[text.trim_end_matches(|c: char| c.is_alphanumeric() || "_.@?$".contains(c)).len()..];
        let makes_label = (0..position).all(|earlier| line.touches_next(earlier));
        match (word.chars().next(), left) {
            (Some('0'..='9' | '$'), _) => {
                line.part(position + 1..position + 2).text().eq_ignore_ascii_case("h")
            }
            (Some(_), _) => {
                let word = eval.names.intern(word);
                makes_label || !eval.symbol_exists(word)
            }
            (None, Kind::Name(name)) => {
                position == 1 || eval.names[name].operation.is_some() || eval.names[name].operator.is_some()
            }
            (None, _) => !matches!(left, Kind::Number(_) | Kind::Quoted | Kind::Mark(b')' | b']' | b'$')),
        }
    }
}

/// dasm's `{1}`, which works inside words too, but not in strings. `{0}` is all the arguments.
fn substitute_numbers(line: &str, arguments: &[String], all_arguments: &str, text: &mut String) {
    let mut in_string = false;
    for (index, piece) in line.split('{').enumerate() {
        let numbered =
            piece.split_once('}').and_then(|(number, rest)| Some((number.parse::<usize>().ok()?, rest)));
        match numbered.filter(|_| !in_string) {
            _ if index == 0 => text.push_str(piece),
            Some(_) if text.len() > limits::EXPANDED_BYTES => return,
            Some((0, rest)) => text.extend([all_arguments, rest]),
            Some((number, rest)) => text.extend([arguments.get(number - 1).map_or("", String::as_str), rest]),
            None => text.extend(["{", piece]),
        }
        in_string ^= piece.matches('"').count() % 2 == 1;
    }
}

/// `'&name'` puts an argument inside a string.
fn substitute_in_string<'a>(
    quoted: &str,
    parameters: impl Iterator<Item = (&'a str, &'a str)> + Clone,
    text: &mut String,
) {
    let mut pieces = quoted.split('&');
    text.extend(pieces.next());
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let word = &piece[..piece.len() - rest.len()];
        match parameters.clone().find(|&(name, _)| name == word) {
            Some(_) if text.len() > limits::EXPANDED_BYTES => return,
            Some((_, argument)) => text.extend([argument, rest]),
            None => text.extend(["&", piece]),
        }
    }
}
