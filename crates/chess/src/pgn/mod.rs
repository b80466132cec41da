//! Portable Game Notation. The reader keeps tags and main lines, and passes over notes and variations.

mod tokens;
mod write;

use ply8_source::{Diagnostic, FileId, Span};

use crate::{Color, Game, Position};
use tokens::{Token, Tokens};
pub use write::write;

/// More errors than this would only bury the first.
const MAX_ERRORS: usize = 20;

/// Reads every game of a file whose text `ply8_source` has decoded.
pub fn read(text: &str, file: FileId) -> Result<Vec<Game>, Vec<Diagnostic>> {
    let mut reader = Reader::default();
    for token in Tokens::new(&ply8_source::with_line_feeds(text), file) {
        match token {
            Ok((token, span)) => reader.take(token, span),
            Err(error) => reader.errors.push(error),
        }
        if reader.errors.len() >= MAX_ERRORS {
            break;
        }
    }
    reader.end_game();
    if reader.errors.is_empty() { Ok(reader.games) } else { Err(reader.errors) }
}

#[derive(Default)]
struct Reader {
    games: Vec<Game>,
    current: Game,
    in_moves: bool,
    /// After one bad move, the rest of that game means nothing.
    is_spoilt: bool,
    errors: Vec<Diagnostic>,
}

impl Reader {
    fn take(&mut self, token: Token<'_>, span: Span) {
        match token {
            Token::Tag(name, value) => {
                if self.in_moves || (name == "Event" && self.current.tag(name).is_some()) {
                    self.end_game();
                }
                if name.eq_ignore_ascii_case("FEN") && !value.trim().is_empty() {
                    self.set_up(&value, span);
                }
                self.current.tags.push((name.to_owned(), value));
            }
            // Games without tags or results are parted only by their numbering.
            Token::FirstMoveNumber if self.in_moves && self.current.position().move_number() > 1 => {
                self.end_game()
            }
            Token::FirstMoveNumber => {}
            Token::Move(text) => self.play(text, span),
            Token::Result(result) if self.has_begun() => {
                if self.current.tag("Result").is_none() {
                    self.current.tags.push(("Result".to_owned(), result.to_owned()));
                }
                self.end_game();
            }
            Token::Result(_) => {}
        }
    }

    fn set_up(&mut self, fen: &str, span: Span) {
        match Position::from_fen(fen) {
            Ok(start) => {
                let tags = std::mem::take(&mut self.current.tags);
                self.current = Game::new(start);
                self.current.tags = tags;
            }
            Err(cause) => {
                self.spoil(Diagnostic::error(format!("game {}: {cause}", self.games.len() + 1)).at(span))
            }
        }
    }

    fn play(&mut self, text: &str, span: Span) {
        self.in_moves = true;
        if self.is_spoilt {
            return;
        }
        let parsed = self.current.position().parse_move(text);
        if let Err(cause) = parsed.and_then(|played| self.current.play(played)) {
            let position = self.current.position();
            let dots = if position.side_to_move() == Color::White { "." } else { "..." };
            let (game, number) = (self.games.len() + 1, position.move_number());
            let error = Diagnostic::error(format!("game {game}, move {number}{dots} `{text:.40}` {cause}"));
            self.spoil(error.at(span).note(format!("the position is {}", position.to_fen())));
        }
    }

    fn spoil(&mut self, error: Diagnostic) {
        self.errors.push(error);
        self.is_spoilt = true;
    }

    fn has_begun(&self) -> bool {
        self.in_moves || !self.current.tags.is_empty()
    }

    fn end_game(&mut self) {
        if self.has_begun() {
            self.games.push(std::mem::take(&mut self.current));
        }
        (self.in_moves, self.is_spoilt) = (false, false);
    }
}
