//! The rules of chess as a referee knows them, and the notations that people save games in.
//!
//! Internal to ply8: this API may change in any release.

pub mod book;
pub mod epd;
mod fen;
mod game;
mod parsed;
pub mod pgn;
mod position;
mod san;

pub use cozy_chess::{Color, File, Move, Piece, Rank, Square};
pub use fen::placement;
pub use game::{Ending, Game};
pub use parsed::{Parsed, Problems};
pub use position::{Castling, Position};
pub use san::MoveError;
