//! From text to lines of tokens. Nothing here fails: what cannot be read becomes a token that says so,
//! since a comment-like title or a skipped `if` may hold anything.

mod lexer;
mod line;
mod literals;
mod names;
pub mod quotes;
mod raw_bytes;
mod text;

pub use lexer::{Kind, Token, dotted_operator};
pub use line::Line;
pub use literals::{digits, parse_number};
pub use names::{Locality, Name, Names, Operation};
pub use text::{Block, Excerpt, File, Text};
