//! Cuts the operands of a macro call into arguments.

use super::Preprocessor;
use super::macros::Body;
use crate::Result;
use crate::dialects::MacroStyle;
use crate::evaluator::Evaluator;
use crate::syntax::{Kind, Line};

impl Preprocessor<'_, '_> {
    pub(super) fn arguments(&mut self, eval: &mut Evaluator, line: Line) -> Result<Vec<String>> {
        match self.rules.macros {
            MacroStyle::Zmac { .. } => self.text_arguments(eval, line.text(), line),
            style => Ok(token_arguments(line, style).into_iter().map(str::to_owned).collect()),
        }
    }

    /// The items of an `irp`.
    pub(super) fn list_items(&mut self, eval: &mut Evaluator, list: Line) -> Result<Vec<String>> {
        let items = self.arguments(eval, list)?;
        match (self.rules.macros, &items[..]) {
            (MacroStyle::Zmac { .. }, [inner]) => self.text_arguments(eval, inner, list),
            (MacroStyle::Zmac { .. }, _) => Ok(items),
            _ => self.arguments(eval, without_angle_brackets(list)),
        }
    }

    /// The characters of an `irpc`.
    pub(super) fn list_characters(&mut self, eval: &mut Evaluator, list: Line) -> Result<Vec<String>> {
        let text = match self.rules.macros {
            MacroStyle::Zmac { .. } => self.arguments(eval, list)?.into_iter().next().unwrap_or_default(),
            _ => without_angle_brackets(list).text().trim_matches(['"', '\'']).to_owned(),
        };
        Ok(text.chars().map(String::from).collect())
    }

    /// As in Macro-80: `<...>` groups, `^` hides a mark, and `%` gives the value of what follows.
    fn text_arguments(&mut self, eval: &mut Evaluator, text: &str, place: Line) -> Result<Vec<String>> {
        let (mut arguments, mut rest) = (Vec::new(), Some(text).filter(|text| !text.trim().is_empty()));
        while let Some(text) = rest.map(str::trim_start) {
            let (mut argument, after) = first_text_argument(text);
            if text.starts_with('%') {
                let expression = self.lex_like(eval, argument.split_off(1), place)?;
                let mut expression = expression.line(0);
                argument = eval.constant(&mut expression)?.unwrap_or(0).to_string();
                expression.expect_end()?;
            }
            arguments.push(argument);
            rest = after;
        }
        Ok(arguments)
    }
}

/// An argument, and what follows its comma.
fn first_text_argument(text: &str) -> (String, Option<&str>) {
    let (mut argument, mut depth, mut quote) = (String::new(), 0, None);
    let mut characters = text.char_indices().peekable();
    while let Some((at, c)) = characters.next() {
        match (c, quote) {
            (_, Some(open)) if c == open => quote = None,
            (_, Some(_)) => {}
            ('\'' | '"', _)
                if depth == 0 && text[at + 1..].contains(c) && !argument.ends_with(char::is_alphanumeric) =>
            {
                quote = Some(c)
            }
            ('<', _) if at == 0 || depth > 0 => {
                depth += 1;
                if depth == 1 {
                    continue;
                }
            }
            ('>', _) if depth == 1 => return (argument, text[at..].split_once(',').map(|(_, rest)| rest)),
            ('>', _) if depth > 1 => depth -= 1,
            (',', _) if depth == 0 => return (argument.trim_end().to_owned(), Some(&text[at + 1..])),
            ('^', _)
                if depth == 0
                    && let Some((_, hidden)) = characters.next_if(|(_, next)| ",^% \t".contains(*next)) =>
            {
                argument.push(hidden);
                continue;
            }
            _ => {}
        }
        argument.push(c);
    }
    (argument, None)
}

/// Puts AS's `name=value` arguments in their places, and the defaults in the empty ones.
pub fn match_to_parameters(given: Vec<String>, body: &Body, eval: &Evaluator) -> Vec<String> {
    let mut arguments = vec![String::new(); given.len().max(body.parameters.len())];
    for (position, argument) in given.into_iter().enumerate() {
        let place_of = |word: &str| {
            body.parameters.iter().position(|it| eval.names.text(it.name).eq_ignore_ascii_case(word.trim()))
        };
        match argument.split_once('=').and_then(|(word, value)| Some((place_of(word)?, value))) {
            Some((place, value)) if !value.starts_with('=') => arguments[place] = value.trim().to_owned(),
            _ => arguments[position] = argument,
        }
    }
    for (argument, parameter) in arguments.iter_mut().zip(&body.parameters).filter(|(it, _)| it.is_empty()) {
        argument.clone_from(&parameter.default);
    }
    arguments
}

fn without_angle_brackets(line: Line) -> Line {
    let count = line.tokens.len();
    let is_enclosed =
        line.peek() == Kind::Mark(b'<') && line.peek_at(count.wrapping_sub(1)) == Kind::Mark(b'>');
    if is_enclosed { line.part(1..count - 1) } else { line }
}

/// Splits at every comma, as the usual tools do. ca65's `{x,y}` and the others' `<x,y>` are one argument.
pub fn token_arguments(mut line: Line<'_>, style: MacroStyle) -> Vec<&str> {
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
            None if style == MacroStyle::As => line.take_operand().text(),
            None => line.take((0..).find(|&position| ends_argument(position)).unwrap_or(0)).text(),
        });
        if line.eat(b',') && line.is_empty() {
            arguments.push("");
        }
    }
    arguments
}
