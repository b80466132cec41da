//! Files and macro expansions as lines of tokens.
//!
//! A file is lexed a block at a time, again in each pass. Its tokens would take several times the memory of
//! its text, and fresh memory costs more time than lexing does.

use std::ops::Range;
use std::rc::Rc;

use ply8_source::{Diagnostic, FileId, Sources, Span, is_line_end, without_padding};

use super::lexer::Lexer;
use super::raw_bytes::is_stand_in;
use super::{Line, Names, Token};
use crate::Result;

const BLOCK_BYTES: usize = 4096;

/// Old sources have the odd zero byte in a comment. More are the sign of a file that is not text.
const STRAY_ZEROS: usize = 4;

/// What the lexer reads of a file.
pub struct File {
    id: FileId,
    /// Without the padding at its end.
    length: usize,
    /// The text with stand-ins for raw bytes, if it needs any.
    with_stand_ins: Option<String>,
}

impl File {
    pub fn new(id: FileId, sources: &Sources, names: &mut Names) -> Result<File> {
        let text = without_padding(sources.text(id));
        let refusal =
            |reason: &str| Diagnostic::error(format!("cannot read `{}`: {reason}", sources.name(id)));
        if text.match_indices('\0').nth(STRAY_ZEROS).is_some() {
            return Err(refusal(
                "it holds zero bytes, so it is not text, or is UTF-16 without a byte-order mark",
            ));
        }
        let has_private_use = || !text.is_ascii() && text.contains(is_stand_in);
        let saved = sources.undecoded(id).or_else(|| has_private_use().then_some(text.as_bytes()));
        let hide = |saved| names.raw_bytes.hide(saved).ok_or_else(|| refusal("it is not text"));
        Ok(File { id, length: text.len(), with_stand_ins: saved.map(hide).transpose()? })
    }

    fn text<'a>(&'a self, sources: &'a Sources) -> &'a str {
        &self.with_stand_ins.as_deref().unwrap_or(sources.text(self.id))[..self.length]
    }
}

pub struct Text {
    pub source: Rc<str>,
    /// `None` if a macro made it, so that its tokens have no places of their own.
    pub block: Option<Block>,
    ends_in_comment: bool,
    tokens: Vec<Token>,
    lines: Vec<LineInfo>,
}

/// Some whole lines of a file: from `start` to the end of the line that is `size` bytes further.
#[derive(Clone)]
pub struct Block {
    file: Rc<File>,
    pub start: u32,
    size: usize,
    starts_in_comment: bool,
}

pub struct LineInfo {
    /// Where the line begins in the text.
    pub start: u32,
    /// Whether it begins a line of the text, and does not follow a separator.
    pub has_margin: bool,
    tokens: Range<u32>,
    /// The place of the statement in the user's files.
    pub origin: Span,
}

impl Block {
    pub fn first(file: Rc<File>) -> Block {
        Block { file, start: 0, size: BLOCK_BYTES, starts_in_comment: false }
    }
}

impl Text {
    pub fn of_block(block: Block, sources: &Sources, names: &mut Names) -> Text {
        let (file, offset) = (block.file.id, block.start);
        let rest = &block.file.text(sources)[offset as usize..];
        let least = rest.ceil_char_boundary(block.size);
        // A line that ends in a backslash may go on.
        let ends_block = |&at: &usize| !rest[..at].trim_end_matches([' ', '\t', '\r']).ends_with('\\');
        let mut line_ends = rest[least..].match_indices(is_line_end).map(|(further, _)| least + further);
        let end = line_ends.find(ends_block).map_or(rest.len(), |at| at + 1);
        let source = &rest[..end + usize::from(rest[..end].ends_with('\r') && rest[end..].starts_with('\n'))];
        Text::new(source.into(), Some(block), names, |_, tokens| {
            let (start, end) = tokens.first().zip(tokens.last()).map_or((0, 0), |(a, b)| (a.start, b.end));
            Span { file, start: offset + start, end: offset + end }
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
        let mut lexer =
            Lexer::new(&source, block.as_ref().is_some_and(|block| block.starts_in_comment), names);
        let guess = source.len().min(2 * BLOCK_BYTES);
        let (mut tokens, mut lines) = (Vec::with_capacity(guess / 3), Vec::with_capacity(guess / 12));
        // Even an empty text has a line.
        while lines.is_empty() || lexer.position < source.len() {
            let (start, first) = (lexer.position as u32, tokens.len());
            lexer.line(&mut tokens);
            let origin = origin(lines.len(), &tokens[first..]);
            let has_margin = start == 0 || is_line_end(source.as_bytes()[start as usize - 1].into());
            lines.push(LineInfo { start, has_margin, tokens: first as u32..tokens.len() as u32, origin });
        }
        Text { ends_in_comment: lexer.in_comment, source, block, tokens, lines }
    }

    /// The block that follows this one in its file.
    pub fn next_block(&self) -> Option<Block> {
        let block = self.block.as_ref()?;
        let start = block.start + self.source.len() as u32;
        let next =
            || Block { start, starts_in_comment: self.ends_in_comment, ..Block::first(block.file.clone()) };
        ((start as usize) < block.file.length).then(next)
    }

    /// This block with as much again after it, unless the file ends here.
    pub fn longer_block(&self) -> Option<Block> {
        self.next_block().and(Some(Block { size: 2 * self.source.len(), ..self.block.clone()? }))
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
