//! Files and macro expansions as lines of tokens.

use std::ops::Range;
use std::rc::Rc;

use ply8_source::{FileId, Span};

use super::lexer::Lexer;
use super::{Line, Names, Token};

pub struct Text {
    pub source: Rc<str>,
    tokens: Vec<Token>,
    /// Where each line starts in `source` and in `tokens`, and then where the last one ends.
    starts: Vec<(u32, u32)>,
}

impl Text {
    pub fn new(source: Rc<str>, names: &mut Names) -> Text {
        let mut lexer = Lexer { names, in_comment: false };
        let (mut tokens, mut starts) = (Vec::new(), Vec::new());
        let mut offset = 0;
        for line in source.split('\n') {
            starts.push((offset as u32, tokens.len() as u32));
            lexer.line(line, offset, &mut tokens);
            offset += line.len() + 1;
        }
        starts.push((offset as u32, tokens.len() as u32));
        Text { source, tokens, starts }
    }

    /// A line whose faults are all reported at `origin`.
    pub fn line(&self, number: usize, origin: Span) -> Line<'_> {
        let ((start, first), (_, last)) = (self.starts[number], self.starts[number + 1]);
        Line::new(&self.source, start, &self.tokens[first as usize..last as usize], origin)
    }
}

/// Some lines of a text, and where in the user's files they came from.
#[derive(Clone)]
pub struct Excerpt {
    text: Rc<Text>,
    pub lines: Range<usize>,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    File(FileId),
    /// The text was made, line for line, from a macro's body, whose lines lie at these places.
    Expansion(Rc<[Span]>),
}

impl Excerpt {
    pub fn of_file(text: Rc<Text>, file: FileId) -> Excerpt {
        Excerpt { lines: 0..text.starts.len() - 1, text, origin: Origin::File(file) }
    }

    pub fn of_expansion(text: Rc<Text>, origins: Rc<[Span]>) -> Excerpt {
        Excerpt { lines: 0..origins.len(), text, origin: Origin::Expansion(origins) }
    }

    pub fn part(&self, lines: Range<usize>) -> Excerpt {
        Excerpt { lines, ..self.clone() }
    }

    pub fn line(&self, number: usize) -> Line<'_> {
        match &self.origin {
            Origin::File(file) => self.text.line(number, Span::NONE).in_file(*file),
            Origin::Expansion(origins) => self.text.line(number, origins[number]),
        }
    }

    pub fn each_line(&self) -> impl Iterator<Item = Line<'_>> {
        self.lines.clone().map(|number| self.line(number))
    }
}
