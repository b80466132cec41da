//! A position and its legal moves.
//!
//! Everywhere outside this file a [`Move`] is as a player makes it: castling is the king's move of
//! two squares, and not cozy-chess's capture of the rook.

use cozy_chess::{BitBoard, Board, Color, File, Move, Piece, Rank, Square};

/// One side's rights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Castling {
    pub short: bool,
    pub long: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub(crate) board: Board,
    /// Kept here because the board's own count stops at 100.
    pub(crate) halfmove_clock: u32,
}

impl Position {
    pub fn start() -> Self {
        Self::default()
    }

    pub fn board(&self) -> &Board {
        &self.board
    }

    pub fn side_to_move(&self) -> Color {
        self.board.side_to_move()
    }

    pub fn piece_on(&self, square: Square) -> Option<(Color, Piece)> {
        self.board.color_on(square).zip(self.board.piece_on(square))
    }

    pub fn king(&self, side: Color) -> Square {
        self.board.king(side)
    }

    pub fn castling(&self, side: Color) -> Castling {
        let rights = self.board.castle_rights(side);
        Castling { short: rights.short.is_some(), long: rights.long.is_some() }
    }

    /// The square that a pawn has just passed over, whether or not it can be taken there.
    pub fn en_passant(&self) -> Option<Square> {
        self.board.en_passant().map(|file| Square::new(file, Rank::Sixth.relative_to(self.side_to_move())))
    }

    /// Plies since the last capture or pawn move.
    pub fn halfmove_clock(&self) -> u32 {
        self.halfmove_clock
    }

    pub fn move_number(&self) -> u16 {
        self.board.fullmove_number()
    }

    pub fn in_check(&self) -> bool {
        !self.board.checkers().is_empty()
    }

    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = Vec::with_capacity(48);
        self.board.generate_moves(|of_piece| {
            moves.extend(of_piece.into_iter().map(|found| self.as_played(found)));
            false
        });
        moves
    }

    pub fn is_legal(&self, played: Move) -> bool {
        self.legal_moves().contains(&played)
    }

    pub fn is_castling(&self, played: Move) -> bool {
        self.board.piece_on(played.from) == Some(Piece::King)
            && (played.from.file() as u8).abs_diff(played.to.file() as u8) == 2
    }

    pub fn is_en_passant(&self, played: Move) -> bool {
        self.board.piece_on(played.from) == Some(Piece::Pawn) && self.en_passant() == Some(played.to)
    }

    pub fn is_capture(&self, played: Move) -> bool {
        self.piece_on(played.to).is_some() || self.is_en_passant(played)
    }

    /// The position after a move, or `None` if it is illegal.
    pub fn after(&self, played: Move) -> Option<Position> {
        self.is_legal(played).then(|| self.after_legal(played))
    }

    /// The same men with the other side to move, or `None` in check.
    pub fn after_null_move(&self) -> Option<Position> {
        Some(Position {
            board: self.board.null_move()?,
            halfmove_clock: self.halfmove_clock.saturating_add(1),
        })
    }

    pub(crate) fn after_legal(&self, played: Move) -> Position {
        let Move { from, mut to, promotion } = played;
        if self.is_castling(played) {
            to = Square::new(if to.file() == File::G { File::H } else { File::A }, to.rank());
        }
        let mut board = self.board.clone();
        board.play_unchecked(Move { from, to, promotion });
        let halfmove_clock =
            if board.halfmove_clock() == 0 { 0 } else { self.halfmove_clock.saturating_add(1) };
        Position { board, halfmove_clock }
    }

    fn as_played(&self, found: Move) -> Move {
        let Move { from, mut to, promotion } = found;
        if self.board.colors(self.side_to_move()).has(to) {
            to = Square::new(if to.file() == File::H { File::G } else { File::C }, to.rank());
        }
        Move { from, to, promotion }
    }

    /// The number of lines of legal moves that are `depth` plies long.
    pub fn perft(&self, depth: u32) -> u64 {
        match depth {
            0 => 1,
            1 => self.legal_moves().len() as u64,
            _ => self.legal_moves().into_iter().map(|next| self.after_legal(next).perft(depth - 1)).sum(),
        }
    }

    pub fn is_checkmate(&self) -> bool {
        self.in_check() && self.legal_moves().is_empty()
    }

    /// Whether playing `key` forces mate in at most `moves` moves, itself included.
    pub fn forces_mate(&self, key: Move, moves: u32) -> bool {
        self.after(key).is_some_and(|next| next.is_lost_within(moves.saturating_sub(1)))
    }

    fn is_lost_within(&self, moves: u32) -> bool {
        let defences = self.legal_moves();
        if defences.is_empty() {
            return self.in_check();
        }
        moves > 0
            && defences.into_iter().map(|defence| self.after_legal(defence)).all(|next| {
                next.legal_moves().into_iter().any(|key| next.after_legal(key).is_lost_within(moves - 1))
            })
    }

    /// No series of moves can mate: bare kings, one knight, or bishops all on one colour.
    pub fn has_insufficient_material(&self) -> bool {
        let men = self.board.occupied() - self.board.pieces(Piece::King);
        let bishops = self.board.pieces(Piece::Bishop);
        let lone_knight = men.len() == 1 && men == self.board.pieces(Piece::Knight);
        let one_colour =
            bishops.is_subset(BitBoard::DARK_SQUARES) || bishops.is_subset(BitBoard::LIGHT_SQUARES);
        lone_knight || (men == bishops && one_colour)
    }

    /// The same in the sense of the repetition rule.
    pub fn repeats(&self, other: &Position) -> bool {
        self.board.same_position(&other.board)
    }
}
