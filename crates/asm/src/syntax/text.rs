//! Files and macro expansions as lines of tokens.
//!
//! A file is lexed a block at a time, again in each pass. Its tokens would take several times the memory of
//! its text, and fresh memory costs more time than lexing does.

use std::ops::Range;
use std::rc::Rc;

use ply8_source::{FileId, Sources, Span};

use super::lexer::Lexer;
use super::{Line, Names, Token};

const BLOCK_BYTES: usize = 4096;

pub struct Text {
    pub source: Rc<str>,
    /// `None` if a macro made it, so that its tokens have no places of their own.
    pub block: Option<Block>,
    ends_in_comment: bool,
    tokens: Vec<Token>,
    lines: Vec<LineInfo>,
}

/// Some whole lines of a file: from `start` to the end of the line that is `size` bytes further.
#[derive(Clone, Copy)]
pub struct Block {
    file: FileId,
    pub start: u32,
    size: usize,
    starts_in_comment: bool,
}

pub struct LineInfo {
    /// Where the line begins in the text.
    pub start: u32,
    tokens: Range<u32>,
    /// The place of the statement in the user's files.
    pub origin: Span,
}

impl Block {
    pub fn first(file: FileId) -> Block {
        Block { file, start: 0, size: BLOCK_BYTES, starts_in_comment: false }
    }
}

impl Text {
    pub fn of_block(block: Block, sources: &Sources, names: &mut Names) -> Text {
        let rest = &sources.text(block.file)[block.start as usize..];
        let least = rest.ceil_char_boundary(block.size);
        let source = &rest[..rest[least..].find('\n').map_or(rest.len(), |further| least + further + 1)];
        Text::new(source.into(), Some(block), names, |_, tokens| {
            let (start, end) = tokens.first().zip(tokens.last()).map_or((0, 0), |(a, b)| (a.start, b.end));
            Span { file: block.file, start: block.start + start, end: block.start + end }
        })
    }

    /// `source` was made, line for line, from what lies at `origins`. Further lines count as the last.
    pub fn of_expansion(source: Rc<str>, origins: &[Span], names: &mut Names) -> Text {
        Text::new(source, None, names, |number, _| {
            *origins.get(number).or(origins.last()).unwrap_or(&Span::NONE)
        })
    }

    fn new(
        source: Rc<str>,
        block: Option<Block>,
        names: &mut Names,
        origin: impl Fn(usize, &[Token]) -> Span,
    ) -> Text {
        let mut lexer = Lexer::new(&source, block.is_some_and(|block| block.starts_in_comment), names);
        let guess = source.len().min(2 * BLOCK_BYTES);
        let (mut tokens, mut lines) = (Vec::with_capacity(guess / 3), Vec::with_capacity(guess / 12));
        // Even an empty text has a line.
        while lines.is_empty() || lexer.position < source.len() {
            let (start, first) = (lexer.position as u32, tokens.len());
            lexer.line(&mut tokens);
            let origin = origin(lines.len(), &tokens[first..]);
            lines.push(LineInfo { start, tokens: first as u32..tokens.len() as u32, origin });
        }
        Text { ends_in_comment: lexer.in_comment, source, block, tokens, lines }
    }

    /// The block that follows this one in its file.
    pub fn next_block(&self, sources: &Sources) -> Option<Block> {
        let block = self.block?;
        let start = block.start + self.source.len() as u32;
        let next = Block { start, starts_in_comment: self.ends_in_comment, ..Block::first(block.file) };
        ((start as usize) < sources.text(block.file).len()).then_some(next)
    }

    /// This block with as much again after it, unless the file ends here.
    pub fn longer_block(&self, sources: &Sources) -> Option<Block> {
        self.next_block(sources).and(Some(Block { size: 2 * self.source.len(), ..self.block? }))
    }

    pub fn line(&self, number: usize) -> Line<'_> {
        let info = &self.lines[number];
        Line::new(self, info, &self.tokens[info.tokens.start as usize..info.tokens.end as usize])
    }
}

/// Some lines of a text.
#[derive(Clone)]
pub struct Excerpt {
    pub text: Rc<Text>,
    pub lines: Range<usize>,
}

impl Excerpt {
    pub fn all_of(text: Rc<Text>) -> Excerpt {
        Excerpt { lines: 0..text.lines.len(), text }
    }

    pub fn each_line(&self) -> impl Iterator<Item = Line<'_>> {
        self.lines.clone().map(|number| self.text.line(number))
    }
}
