//! The tokens of a configuration.

use std::ops::Range;

use super::{ConfigError, Name, Result};

pub struct Tokens<'a> {
    text: &'a str,
    /// The next token, which is empty at the end.
    place: Range<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Tokens<'a> {
        let mut tokens = Tokens { text, place: 0..0 };
        tokens.take();
        tokens
    }

    pub fn peek(&self) -> &'a str {
        &self.text[self.place.clone()]
    }

    pub fn take(&mut self) -> &'a str {
        let taken = self.peek();
        let mut rest = self.text[self.place.end..].trim_start();
        while rest.starts_with('#') {
            rest = rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
        }
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let length = match rest.chars().next() {
            None => 0,
            Some('"') => rest[1..].find(['"', '\n', '\r']).map_or(rest.len(), |inside| inside + 2),
            Some(first) if is_in_word(first) || first == '$' || first == '%' => {
                rest.len() - rest[1..].trim_start_matches(is_in_word).len()
            }
            Some(other) => other.len_utf8(),
        };
        let start = self.text.len() - rest.len();
        self.place = start..start + length;
        taken
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek().eq_ignore_ascii_case(token);
        if is_next {
            self.take();
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn name(&mut self) -> Result<Name> {
        if !self.peek().starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            return Err(self.expected("a name"));
        }
        Ok(Name { place: self.place.clone(), text: self.take().to_owned() })
    }

    /// Reads one of `words`, in either case.
    pub fn one_of(&mut self, words: &[&'static str]) -> Result<&'static str> {
        let found = words.iter().find(|word| self.eat(word));
        found.copied().ok_or_else(|| self.expected(&format!("one of `{}`", words.join("`, `"))))
    }

    pub fn expected(&self, wanted: &str) -> ConfigError {
        let found = &self.peek()[..self.peek().floor_char_boundary(40)];
        self.error(match found {
            "" => format!("expected {wanted}, found the end of the file"),
            _ => format!("expected {wanted}, found `{}`", found.escape_debug()),
        })
    }

    pub fn error(&self, message: String) -> ConfigError {
        ConfigError { message, place: Some(self.place.clone()) }
    }
}
