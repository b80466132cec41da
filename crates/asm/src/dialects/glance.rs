//! A line that is split at its blanks, since its dialect is not yet known.

pub struct Glance<'a> {
    /// The line without its comment.
    pub code: &'a str,
    pub first: &'a str,
    pub second: &'a str,
    /// The first word, or the one after `label:`.
    pub word: &'a str,
    /// Likewise, but a word at the margin counts as a label too, unless it has a dot.
    pub operation: &'a str,
}

impl Glance<'_> {
    pub fn at(line: &str) -> Glance<'_> {
        // Strings could hold anything, and marks come before them.
        let code = &line[..line.find([';', '\'', '"']).unwrap_or(line.len())];
        let mut words = code.split_ascii_whitespace();
        let (first, second) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
        let word = if first.ends_with(':') { second } else { first };
        let is_label = code.starts_with(first) && !first.starts_with(['.', '*']);
        Glance { code, first, second, word, operation: if is_label { second } else { word } }
    }

    pub fn is_indented(&self) -> bool {
        self.code.starts_with([' ', '\t'])
    }

    /// Whether `word` is one of `marks`, with or without a dot.
    pub fn is_any(&self, marks: &[&str]) -> bool {
        is_among(self.word, marks)
    }

    /// The like for `operation`.
    pub fn operates(&self, marks: &[&str]) -> bool {
        is_among(self.operation, marks)
    }
}

fn is_among(word: &str, marks: &[&str]) -> bool {
    let word = word.strip_prefix('.').unwrap_or(word);
    marks.iter().any(|mark| mark.eq_ignore_ascii_case(word))
}
