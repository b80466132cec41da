//! Single-line macros: `%define`, `%assign` and their kin.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::pieces::{self, BRACES, Piece};
use crate::limits;

/// What names stand for. A name may have several meanings, told apart by their numbers of arguments.
pub struct Overloads<T> {
    exact: FxHashMap<String, Vec<Rc<T>>>,
    /// By their names in lower case.
    any_case: FxHashMap<String, Vec<Rc<T>>>,
}

impl<T> Default for Overloads<T> {
    fn default() -> Self {
        Overloads { exact: FxHashMap::default(), any_case: FxHashMap::default() }
    }
}

impl<T> Overloads<T> {
    /// The latest first.
    pub fn of(&self, name: &str) -> impl Iterator<Item = &Rc<T>> + use<'_, T> {
        let any_case = (!self.any_case.is_empty()).then(|| self.any_case.get(&name.to_ascii_lowercase()));
        self.exact.get(name).into_iter().chain(any_case.flatten()).flat_map(|all| all.iter().rev())
    }

    pub fn has(&self, name: &str) -> bool {
        self.of(name).next().is_some()
    }

    pub fn add(&mut self, name: &str, ignores_case: bool, meaning: T) {
        let all = match ignores_case {
            true => self.any_case.entry(name.to_ascii_lowercase()),
            false => self.exact.entry(name.to_owned()),
        };
        all.or_default().push(Rc::new(meaning));
    }

    pub fn remove(&mut self, name: &str, is_meant: impl Fn(&T) -> bool) {
        let lists = [self.exact.get_mut(name), self.any_case.get_mut(&name.to_ascii_lowercase())];
        lists.into_iter().flatten().for_each(|all| all.retain(|meaning| !is_meant(meaning)));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.exact.keys().chain(self.any_case.keys()).map(String::as_str)
    }
}

pub struct Define {
    /// `None` without brackets.
    pub parameters: Option<Vec<String>>,
    pub body: String,
}

pub type Defines = Overloads<Define>;

/// An expansion that has passed a limit.
pub struct TooLong;

/// One line's expansion.
pub struct Expander<'a> {
    defines: &'a Defines,
    /// The macros whose bodies are being expanded, which do not expand again.
    active: Vec<Rc<Define>>,
    depth: usize,
    /// The bytes that have been read.
    pub work: usize,
}

impl Defines {
    pub fn define(&mut self, name: &str, ignores_case: bool, parameters: Option<Vec<String>>, body: &str) {
        let count = parameters.as_ref().map(Vec::len);
        self.remove(name, |earlier| earlier.parameters.as_ref().map(Vec::len) == count);
        self.add(name, ignores_case, Define { parameters, body: body.trim().to_owned() });
    }
}

impl Expander<'_> {
    pub fn new(defines: &Defines) -> Expander<'_> {
        Expander { defines, active: Vec::new(), depth: 0, work: 0 }
    }

    /// Expands, joins what `%+` stands between, and expands what that made.
    pub fn expand(&mut self, text: &str) -> Result<String, TooLong> {
        let mut text = text.to_owned();
        loop {
            let mut expanded = String::with_capacity(text.len());
            self.expand_into(&text, &mut expanded)?;
            match paste(&expanded) {
                Some(pasted) => text = pasted,
                None => return Ok(expanded),
            }
        }
    }

    /// Replaces only each `%[text]`, by the expansion of the text.
    pub fn expand_indirections(&mut self, text: &str) -> Result<String, TooLong> {
        let (mut rest, mut output) = (text, String::with_capacity(text.len()));
        while let Some((_, piece, after)) = pieces::first(rest) {
            let inside = after.strip_prefix('[').filter(|_| piece == "%");
            match inside.and_then(|inside| pieces::split_at(inside, &["]"], &[("[", "]")])) {
                Some((inside, _, after)) => {
                    let inside = self.nested(inside.len(), |this| this.expand_indirections(inside))?;
                    output += &self.expand(&inside)?;
                    rest = after;
                }
                None => (output, rest) = (output + piece, after),
            }
        }
        Ok(output)
    }

    fn nested<T>(
        &mut self,
        work: usize,
        run: impl FnOnce(&mut Self) -> Result<T, TooLong>,
    ) -> Result<T, TooLong> {
        (self.work, self.depth) = (self.work + 1 + work, self.depth + 1);
        if self.work > limits::EXPANDED_LINE_BYTES || self.depth > limits::NESTING {
            return Err(TooLong);
        }
        let result = run(self);
        self.depth -= 1;
        result
    }

    fn expand_into(&mut self, text: &str, output: &mut String) -> Result<(), TooLong> {
        self.nested(text.len(), |this| {
            let mut rest = text;
            while let Some((kind, piece, after)) = pieces::first(rest) {
                rest = after;
                match (kind == Piece::Name).then(|| this.find(piece, after)).flatten() {
                    Some((define, arguments, after)) => {
                        rest = after;
                        this.apply(define, piece, &arguments, output)?;
                    }
                    None => *output += piece,
                }
            }
            Ok(())
        })
    }

    /// The macro that `name` calls, its arguments, and the text after them.
    fn find<'t>(&mut self, name: &str, after: &'t str) -> Option<(Rc<Define>, Vec<&'t str>, &'t str)> {
        let is_idle = |define: &&Rc<Define>| !self.active.iter().any(|active| Rc::ptr_eq(active, define));
        let mut candidates = self.defines.of(name).filter(is_idle).peekable();
        if candidates.peek()?.parameters.is_none() {
            return Some((candidates.next()?.clone(), Vec::new(), after));
        }
        let (mut rest, mut arguments) = (after.trim_start().strip_prefix('(')?, Vec::new());
        self.work += rest.len();
        loop {
            let (argument, end, after) = pieces::split_at(rest, &[",", ")"], &[("(", ")"), BRACES])?;
            arguments.push(pieces::without_braces(argument));
            rest = after;
            if end == ")" {
                break;
            }
        }
        let fits =
            |define: &&Rc<Define>| define.parameters.as_ref().is_some_and(|it| it.len() == arguments.len());
        Some((candidates.find(fits)?.clone(), arguments, rest))
    }

    fn apply(
        &mut self,
        define: Rc<Define>,
        name: &str,
        arguments: &[&str],
        output: &mut String,
    ) -> Result<(), TooLong> {
        let mut expanded = vec![String::new(); arguments.len()];
        for (argument, expanded) in arguments.iter().zip(&mut expanded) {
            self.expand_into(argument, expanded)?;
        }
        let mut body = String::with_capacity(define.body.len());
        for (_, piece) in pieces::all(&define.body) {
            match define.parameters.iter().flatten().position(|parameter| parameter == piece) {
                Some(position) => body += &expanded[position],
                None if matches!(piece, "?" | "??") && body.ends_with('%') => {
                    body.replace_range(body.len() - 1.., name)
                }
                None => body += piece,
            }
            if body.len() > limits::EXPANDED_LINE_BYTES {
                return Err(TooLong);
            }
        }
        self.active.push(define);
        let outcome = self.expand_into(&body, output);
        self.active.pop();
        outcome
    }
}

/// The text without each `%+` and the blanks around it. `None` if it has none.
fn paste(text: &str) -> Option<String> {
    let (mut rest, mut output) = (Some(text).filter(|text| text.contains("%+"))?, String::new());
    while let Some((_, piece, after)) = pieces::first(rest) {
        match after.strip_prefix('+').filter(|_| piece == "%") {
            Some(after) => {
                output.truncate(output.trim_end().len());
                rest = after.trim_start();
            }
            None => (output, rest) = (output + piece, after),
        }
    }
    (output.len() < text.len()).then_some(output)
}
