//! Portable Game Notation. The reader keeps tags and main lines, and passes over notes and variations.

mod tokens;
mod write;

use std::iter::Peekable;

use ply8_source::{Diagnostic, FileId, Severity, Sources, Span};

use crate::{Game, Parsed, Position};
use tokens::{Token, Tokens};
pub use write::write;

/// What a `Variant` tag may say of ordinary chess.
const ORDINARY: [&str; 9] =
    ["", "?", "-", "standard", "normal", "chess", "classical", "orthodox", "from position"];

/// The games of a file, one at a time.
pub fn games(text: &str, file: FileId) -> impl Iterator<Item = Parsed<Game>> {
    let mut tokens = Tokens::new(text, file).peekable();
    (1..).map_while(move |number| Reader { number, ..Reader::default() }.read(&mut tokens))
}

/// Reads a file in which every game must be sound.
pub fn read(text: &str, file: FileId) -> Result<Vec<Game>, Diagnostic> {
    games(text, file).map(Parsed::whole).collect()
}

/// The first game of a file, which must be sound.
pub fn first(sources: &Sources, file: FileId) -> Result<Game, Diagnostic> {
    let first = games(sources.text(file), file).next();
    let first = first.ok_or_else(|| Diagnostic::error(format!("`{}` holds no game", sources.name(file))))?;
    first.whole().map_err(|problem| Diagnostic { severity: Severity::Error, ..problem })
}

/// Reads one game.
#[derive(Default)]
struct Reader {
    number: usize,
    game: Game,
    /// Counts those too that are not played.
    plies: usize,
    /// After either of these, the rest of the moves mean nothing.
    flaw: Option<Diagnostic>,
    null_move: Option<Diagnostic>,
}

impl Reader {
    fn read(mut self, tokens: &mut Peekable<Tokens>) -> Option<Parsed<Game>> {
        while let Some((token, span)) = tokens.next_if(|(token, _)| !self.ends_before(token)) {
            match token {
                Token::Tag(name, value) => self.tag(name, value, span),
                Token::Move(text) => self.play(text, span),
                Token::Malformed(cause) => self.spoil(cause, span),
                Token::Result(result) if self.has_begun() => {
                    if self.game.tag("Result").is_none() {
                        self.game.tags.push(("Result".to_owned(), result.to_owned()));
                    }
                    break;
                }
                Token::Result(_) | Token::FirstMoveNumber => {}
            }
        }
        let has_begun = self.has_begun();
        match (self.flaw, self.null_move) {
            (Some(flaw), _) => Some(Parsed::Unusable(flaw)),
            (None, Some(null_move)) => Some(Parsed::Partial(self.game, null_move)),
            (None, None) => has_begun.then_some(Parsed::Whole(self.game)),
        }
    }

    /// Whether a token belongs to the next game.
    fn ends_before(&self, token: &Token) -> bool {
        match token {
            // What is malformed between two games spoils neither.
            Token::Tag("Event", _) => self.plies > 0 || self.game.tag("Event").is_some() || self.is_litter(),
            Token::Tag(..) => self.plies > 0,
            // Games without tags or results are parted only by their numbering.
            Token::FirstMoveNumber => {
                let is_past_first = self.game.position().move_number() > 1 || self.plies > 1;
                self.plies > 0 && is_past_first || self.is_litter()
            }
            _ => false,
        }
    }

    fn has_begun(&self) -> bool {
        self.plies > 0 || !self.game.tags.is_empty()
    }

    fn is_litter(&self) -> bool {
        self.flaw.is_some() && !self.has_begun()
    }

    fn tag(&mut self, name: &str, value: String, span: Span) {
        let text = value.trim();
        if name.eq_ignore_ascii_case("Variant") && !ORDINARY.contains(&text.to_lowercase().as_str()) {
            // It explains whatever is wrong with the FEN.
            self.flaw = None;
            self.spoil(&format!("it is of the variant `{text:.40}`, not ordinary chess"), span);
        } else if name.eq_ignore_ascii_case("FEN") && !text.is_empty() {
            match Position::from_fen(text) {
                Ok(start) => {
                    let tags = std::mem::take(&mut self.game.tags);
                    self.game = Game::new(start);
                    self.game.tags = tags;
                }
                Err(cause) => self.spoil(&cause, span),
            }
        }
        self.game.tags.push((name.to_owned(), value));
    }

    fn play(&mut self, text: &str, span: Span) {
        self.plies += 1;
        if self.flaw.is_some() || self.null_move.is_some() {
            return;
        }
        let parsed = self.game.position().parse_move(text);
        let Err(cause) = parsed.and_then(|played| self.game.play(played)) else { return };
        let position = self.game.position();
        let subject = format!("game {}, move {} `{text:.40}`", self.number, position.numbering());
        if tokens::is_null_move(text) {
            let message = format!("{subject} is a null move, so the game is used up to there");
            self.null_move = Some(Diagnostic::warning(message).at(span));
        } else {
            let note = format!("the position is {}", position.to_fen());
            self.flaw = Some(cause.diagnostic(subject).at(span).note(note));
        }
    }

    fn spoil(&mut self, cause: &str, span: Span) {
        self.flaw
            .get_or_insert_with(|| Diagnostic::warning(format!("game {}: {cause}", self.number)).at(span));
    }
}
