//! Replaces parameters in the text of a line, as the assemblers do that know no tokens in a macro's body.

use std::fmt::Write;

use super::macros::Body;
use crate::limits;
use crate::syntax::Names;

/// One expansion of a body.
pub struct Call<'a> {
    pub body: &'a Body,
    pub names: &'a Names,
    pub arguments: &'a [String],
    /// How many arguments were written, and their text.
    pub given: (usize, &'a str),
    /// What makes its local names unique.
    pub number: u32,
}

impl Call<'_> {
    /// The parameters and then the local names, each with its position.
    fn words(&self) -> impl Iterator<Item = (usize, &str)> {
        let parameters = self.body.parameters.iter().map(|parameter| parameter.name);
        parameters.chain(self.body.locals.iter().copied()).map(|name| self.names.text(name)).enumerate()
    }

    fn needs_hash(&self, position: usize) -> bool {
        self.body.parameters.get(position).is_some_and(|parameter| parameter.needs_hash)
    }

    /// A parameter such as `?loop` is a local name, unless it is given an argument.
    fn write(&self, position: usize, word: &str, text: &mut String) {
        let is_parameter = position < self.body.parameters.len();
        match self.arguments.get(position).filter(|argument| is_parameter && !argument.is_empty()) {
            _ if text.len() > limits::EXPANDED_BYTES => {}
            Some(argument) => text.push_str(argument),
            None if is_parameter && !word.starts_with('?') => {}
            None => drop(write!(text, "{}@{}", word.replace('?', "@"), self.number)),
        }
    }

    /// `&` and a backquote join words, `^` hides a parameter, and in a string only `&name` is one.
    pub fn substitute_words(&self, mut line: &str, inside_words: bool, text: &mut String) {
        let is_in_word = |c: char| c.is_alphanumeric() || "_.?@".contains(c);
        let (mut quote, mut follows_parameter) = (None, false);
        while let Some(first) = line.chars().next() {
            let sign = Some(first).filter(|&c| "#&^".contains(c));
            let start = usize::from(sign.is_some());
            let word = &line[start..line.len() - line[start..].trim_start_matches(is_in_word).len()];
            let drops_sign = std::mem::take(&mut follows_parameter) && first == '&';
            if word.is_empty() || (sign.is_some() && word.starts_with(|c: char| c.is_ascii_digit())) {
                match first {
                    '%' if line.starts_with("%%") => {
                        let _ = write!(text, "{}", self.given.0);
                        line = &line[1..];
                    }
                    '`' => {}
                    _ if drops_sign => {}
                    _ => text.push(first),
                }
                if matches!(first, '\'' | '"') {
                    quote = if quote == Some(first) { None } else { quote.or(Some(first)) };
                }
                line = &line[first.len_utf8()..];
                continue;
            }
            line = &line[start + word.len()..];
            let is_marked = matches!(sign, Some('#' | '&')) || line.starts_with('&');
            let fits = |&(position, own): &(usize, &str)| {
                let head = if inside_words { word.get(..own.len()) } else { Some(word) };
                head.is_some_and(|head| head.eq_ignore_ascii_case(own))
                    && self.needs_hash(position) == (sign == Some('#'))
            };
            let found = self.words().filter(fits).max_by_key(|(_, own)| own.len());
            let rest = match found {
                Some(_) if sign == Some('^') => word,
                Some((position, own)) if quote.is_none() || is_marked => {
                    self.write(position, own, text);
                    follows_parameter = true;
                    &word[own.len()..]
                }
                _ => {
                    text.extend(sign.filter(|_| !drops_sign));
                    word
                }
            };
            if inside_words
                && quote.is_none()
                && sign != Some('^')
                && !word.starts_with(|c: char| c.is_ascii_digit())
            {
                self.substitute_inside(rest, text);
            } else {
                text.push_str(rest);
            }
        }
    }

    fn substitute_inside(&self, mut word: &str, text: &mut String) {
        while let Some(first) = word.chars().next() {
            let fits = |&(position, own): &(usize, &str)| {
                !self.needs_hash(position)
                    && word.get(..own.len()).is_some_and(|head| head.eq_ignore_ascii_case(own))
            };
            match self.words().filter(fits).max_by_key(|(_, own)| own.len()) {
                Some((position, own)) => {
                    self.write(position, own, text);
                    word = &word[own.len()..];
                }
                None => {
                    text.push(first);
                    word = &word[first.len_utf8()..];
                }
            }
        }
    }

    /// Any mark ends a parameter's name, even `_`. `\name\` leaves no mark behind.
    pub fn substitute_between_marks(&self, mut line: &str, text: &mut String) {
        while let Some(first) = line.chars().next() {
            let length =
                line.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(line.len()).max(first.len_utf8());
            let word;
            (word, line) = line.split_at(length);
            match self.words().find(|(_, own)| own.eq_ignore_ascii_case(word)) {
                Some((position, own)) => {
                    if text.ends_with('\\') && line.starts_with('\\') {
                        text.pop();
                        line = &line[1..];
                    }
                    self.write(position, own, text);
                }
                None if word.eq_ignore_ascii_case("argcount") => drop(write!(text, "{}", self.given.0)),
                None if word.eq_ignore_ascii_case("allargs") && text.len() <= limits::EXPANDED_BYTES => {
                    text.push_str(self.given.1)
                }
                None => text.push_str(word),
            }
        }
    }
}
