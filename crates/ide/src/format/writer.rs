//! Hands the tokens and comments of a file to the printer, in their order.
//!
//! A comment that ends a line breaks every group around it. So it is written as far out as it can be: after the
//! groups that end before it, and before those that begin after it.

use std::collections::VecDeque;

use ply8_lang::syntax::{Kind, Node};

use super::printer::{Group, Piece};
use crate::{line_breaks, tokens};

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    is_comment: bool,
    /// The line breaks before it.
    breaks: usize,
}

pub struct Writer<'a> {
    /// Those still to be written.
    tokens: VecDeque<Token<'a>>,
    pub pieces: Vec<Piece<'a>>,
    last: &'a str,
}

impl<'a> Writer<'a> {
    pub fn new(tree: &Node, text: &'a str) -> Self {
        let (mut all, mut breaks) = (VecDeque::new(), 1);
        for token in tokens(tree) {
            let text = &text[token.text_range()];
            match token.kind() {
                Kind::Whitespace => breaks += line_breaks(text),
                Kind::Padding => {}
                kind => {
                    let breaks = std::mem::take(&mut breaks);
                    all.push_back(Token { text: text.trim_end(), is_comment: kind == Kind::Comment, breaks });
                }
            }
        }
        all.push_back(Token { text: "", is_comment: false, breaks: 1 });
        Writer { tokens: all, pieces: Vec::new(), last: "" }
    }

    /// The next token that is no comment, and how many comments come before it.
    fn next(&self) -> (usize, Token<'a>) {
        self.tokens
            .iter()
            .copied()
            .enumerate()
            .find(|(_, token)| !token.is_comment)
            .expect("an empty token is last")
    }

    /// Whether the next token was on a later line than the last.
    pub fn is_on_new_line(&self) -> bool {
        self.tokens.iter().take(self.next().0 + 1).any(|token| token.breaks > 0)
    }

    pub fn is_at_comment(&self) -> bool {
        self.tokens[0].is_comment
    }

    pub fn token(&mut self) {
        self.comments(false);
        let token = self.tokens.pop_front().expect("the layout asks for each token once");
        self.write(token.text);
    }

    fn write(&mut self, text: &'a str) {
        self.last = text;
        self.pieces.push(Piece::Text(text));
    }

    /// Writes this, if anything, in place of the comma that may come next.
    pub fn comma(&mut self, comma: Option<Piece<'a>>) {
        if !self.is_on_new_line() {
            self.comments(false);
            self.pieces.pop_if(|piece| *piece == Piece::Space);
        }
        if let (position, Token { text: ",", breaks, .. }) = self.next() {
            self.tokens.remove(position);
            self.tokens[position].breaks = self.tokens[position].breaks.max(breaks.min(1));
        }
        self.pieces.extend(comma);
    }

    /// A space or a possible line break.
    pub fn gap(&mut self, gap: Piece<'a>) {
        self.remarks();
        self.pieces.push(gap);
    }

    pub fn open(&mut self, group: Group) {
        self.comments(false);
        self.pieces.push(Piece::Open(group));
    }

    pub fn close(&mut self) {
        self.pieces.push(Piece::Close);
    }

    /// The comments on the rest of the line, if no code follows them there.
    fn remarks(&mut self) {
        let count = self.tokens.iter().take_while(|token| token.is_comment && token.breaks == 0).count();
        if self.tokens[count].breaks > 0 {
            for left in (0..count).rev() {
                let text = self.tokens.pop_front().expect("they have been counted").text;
                self.pieces.extend(if left == 0 {
                    vec![Piece::Remark(text)]
                } else {
                    vec![Piece::Space, Piece::Text(text)]
                });
            }
        }
    }

    /// All the comments before the next token. `is_between` two statements or elements, an empty line is kept.
    pub fn comments(&mut self, mut is_between: bool) {
        self.remarks();
        while let Some(comment) = self.tokens.pop_front_if(|token| token.is_comment) {
            match comment.breaks {
                0 if matches!(self.last, "(" | "[") => {}
                0 => self.pieces.push(Piece::Space),
                2.. if is_between => self.pieces.push(Piece::EmptyLine),
                _ => self.pieces.push(Piece::HardLine),
            }
            self.write(comment.text);
            is_between = true;
            match self.tokens[0] {
                Token { breaks: 1.., .. } => self.pieces.push(Piece::HardLine),
                Token { text: "," | ";" | ")" | "]", .. } => {}
                _ => self.pieces.push(Piece::Space),
            }
        }
        if is_between && self.tokens[0].breaks > 1 && !matches!(self.tokens[0].text, "}" | ")" | "]") {
            self.tokens[0].breaks = 1;
            self.pieces.push(Piece::EmptyLine);
        }
    }
}
