//! Algebraic notation: read in all its spellings, written in the standard one.

use std::fmt;

use cozy_chess::{Color, File, Piece, Rank, Square};
use ply8_source::Diagnostic;

use crate::{Move, Position};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MoveError {
    Unreadable,
    Illegal,
    /// It could be any of these.
    Ambiguous(Vec<String>),
}

/// Completes a sentence that begins with the move.
impl fmt::Display for MoveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            MoveError::Unreadable => write!(f, "is not a move"),
            MoveError::Illegal => write!(f, "is illegal"),
            MoveError::Ambiguous(moves) => write!(f, "is ambiguous: it could be {}", moves.join(" or ")),
        }
    }
}

impl std::error::Error for MoveError {}

impl MoveError {
    /// A move that cannot be read may be sound in another notation, so that is only a warning.
    pub(crate) fn diagnostic(&self, subject: impl fmt::Display) -> Diagnostic {
        match self {
            MoveError::Unreadable => Diagnostic::warning(format!("{subject} {self}")),
            MoveError::Illegal | MoveError::Ambiguous(_) => Diagnostic::error(format!("{subject} {self}")),
        }
    }
}

/// What a written move says; the position supplies the rest.
#[derive(Default)]
struct Pattern {
    piece: Option<Piece>,
    from_file: Option<File>,
    from_rank: Option<Rank>,
    to_file: Option<File>,
    to_rank: Option<Rank>,
    promotion: Option<Piece>,
    /// Whether it must be castling, or must not.
    castles: Option<bool>,
}

impl Pattern {
    fn read(text: &str) -> Option<Pattern> {
        let mut letters = essentials(text);
        match letters.to_ascii_uppercase().replace('0', "O").as_str() {
            "OO" => {
                return Some(Pattern { to_file: Some(File::G), castles: Some(true), ..Pattern::default() });
            }
            "OOO" => {
                return Some(Pattern { to_file: Some(File::C), castles: Some(true), ..Pattern::default() });
            }
            _ => {}
        }
        // `B1C3` is a pair of squares in capitals, but `B1c3` is a bishop's move.
        if !letters.contains(char::is_lowercase) && letters.to_ascii_lowercase().parse::<Move>().is_ok() {
            letters.make_ascii_lowercase();
        }
        let mut rest = letters.as_bytes();
        let mut pattern = Pattern::default();
        if let [first @ (b'K' | b'Q' | b'R' | b'B' | b'N' | b'P' | b'k' | b'q' | b'r' | b'n'), more @ ..] =
            rest
        {
            (pattern.piece, rest) = (piece(*first), more);
        }
        if let [more @ .., last @ (b'Q' | b'R' | b'B' | b'N' | b'q' | b'r' | b'b' | b'n')] = rest
            && matches!(more.last(), Some(b'1' | b'8'))
        {
            (pattern.promotion, rest) = (piece(*last), more);
        }
        pattern.to_rank = take_last(&mut rest);
        pattern.to_file = Some(take_last(&mut rest)?);
        pattern.from_rank = take_last(&mut rest);
        pattern.from_file = take_last(&mut rest);

        if pattern.from_file.is_none() || pattern.from_rank.is_none() {
            pattern.castles = Some(false);
            if *pattern.piece.get_or_insert(Piece::Pawn) == Piece::Pawn {
                // `d5` is never a capture, and only a capture such as `ed` may leave the rank out.
                let is_capture = pattern.from_file.is_some_and(|file| Some(file) != pattern.to_file);
                pattern.from_file = pattern.from_file.or(pattern.to_file);
                return (rest.is_empty() && (is_capture || pattern.to_rank.is_some())).then_some(pattern);
            }
        }
        (rest.is_empty() && pattern.to_rank.is_some()).then_some(pattern)
    }

    fn fits(&self, position: &Position, candidate: Move) -> bool {
        fn allows<T: PartialEq>(written: Option<T>, actual: T) -> bool {
            written.is_none_or(|written| written == actual)
        }
        allows(self.piece.map(Some), position.board.piece_on(candidate.from))
            && allows(self.from_file, candidate.from.file())
            && allows(self.from_rank, candidate.from.rank())
            && allows(self.to_file, candidate.to.file())
            && allows(self.to_rank, candidate.to.rank())
            && allows(self.promotion.map(Some), candidate.promotion)
            && allows(self.castles, position.is_castling(candidate))
    }
}

/// The letters and digits that tell a move, with figurines as letters.
fn essentials(text: &str) -> String {
    let is_suffix = |c| "+#!?†‡‼⁉⁈⁇".contains(c);
    let text = text.trim().trim_end_matches(is_suffix);
    let text = ["e.p.", "e.p", "ep", "ch"].iter().find_map(|mark| text.strip_suffix(mark)).unwrap_or(text);
    let letters = text.trim_end_matches(is_suffix).chars().filter(|&c| !"xX×:-‐‑–—−=/() ".contains(c));
    let letter_of = |c| "♔♕♖♗♘♙♚♛♜♝♞♟".chars().position(|figurine| figurine == c).map(|at| b"KQRBNP"[at % 6]);
    letters.map(|c| letter_of(c).map_or(c, char::from)).collect()
}

fn piece(letter: u8) -> Option<Piece> {
    Piece::try_from(char::from(letter.to_ascii_lowercase())).ok()
}

fn take_last<T: TryFrom<char>>(letters: &mut &[u8]) -> Option<T> {
    let (&last, rest) = letters.split_last()?;
    let taken = T::try_from(char::from(last)).ok()?;
    *letters = rest;
    Some(taken)
}

pub(crate) fn looks_like_move(text: &str) -> bool {
    Pattern::read(text).is_some_and(|pattern| pattern.to_rank.is_some() || pattern.castles == Some(true))
}

impl Position {
    /// Reads `Nf3`, `Ng1-f3`, `g1f3`, `♘f3`, `0-0`, `e8(Q)` and their like, with any marks after them.
    pub fn parse_move(&self, text: &str) -> Result<Move, MoveError> {
        let pattern = Pattern::read(text).ok_or(MoveError::Unreadable)?;
        let mut moves = self.legal_moves();
        moves.retain(|&candidate| pattern.fits(self, candidate));
        match moves[..] {
            [only] => Ok(only),
            [] => Err(MoveError::Illegal),
            _ => Err(MoveError::Ambiguous(moves.into_iter().map(|candidate| self.san(candidate)).collect())),
        }
    }

    /// What stands before a move: `12.` for White, and `12...` for Black.
    pub fn numbering(&self) -> String {
        format!("{}{}", self.move_number(), if self.side_to_move() == Color::White { "." } else { "..." })
    }

    /// Standard algebraic notation; an illegal move is written as its two squares.
    pub fn san(&self, played: Move) -> String {
        let (Some(next), Some(piece)) = (self.after(played), self.board.piece_on(played.from)) else {
            return played.to_string();
        };
        let letter = |piece: Piece| char::from(piece).to_ascii_uppercase();
        let capture = if self.is_capture(played) { "x" } else { "" };
        let mut text = match piece {
            Piece::King if self.is_castling(played) && played.to.file() == File::G => "O-O".to_owned(),
            Piece::King if self.is_castling(played) => "O-O-O".to_owned(),
            Piece::Pawn if capture.is_empty() => played.to.to_string(),
            Piece::Pawn => format!("{}x{}", played.from.file(), played.to),
            _ => format!("{}{}{capture}{}", letter(piece), self.disambiguation(played, piece), played.to),
        };
        text.extend(played.promotion.into_iter().flat_map(|piece| ['=', letter(piece)]));
        if next.in_check() {
            text.push(if next.is_checkmate() { '#' } else { '+' });
        }
        text
    }

    fn disambiguation(&self, played: Move, piece: Piece) -> String {
        let moves = self.legal_moves().into_iter();
        let rivals: Vec<Square> = moves
            .filter(|other| other.to == played.to && other.from != played.from)
            .map(|other| other.from)
            .filter(|&from| self.board.piece_on(from) == Some(piece))
            .collect();
        if rivals.is_empty() {
            String::new()
        } else if rivals.iter().all(|rival| rival.file() != played.from.file()) {
            played.from.file().to_string()
        } else if rivals.iter().all(|rival| rival.rank() != played.from.rank()) {
            played.from.rank().to_string()
        } else {
            played.from.to_string()
        }
    }
}
