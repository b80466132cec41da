//! Chess in the bytes of the harness's protocol, which `docs/engines.md` gives.
//!
//! It lies beneath both the compiler, whose speed builds train on the harness, and the crates that drive machines.
//!
//! Internal to ply8: this API may change in any release.

mod script;
pub mod training;

use ply8_chess::{Color, Ending, Move, Piece, Position, Square};

pub use script::Script;

/// The channel's two registers, counted from its address.
pub const DATA: u16 = 0;
pub const SIGNAL: u16 = 1;

/// The first byte of a command.
#[derive(Clone, Copy)]
pub enum Opcode {
    Describe = 0,
    NewGame = 1,
    SetUp = 2,
    Show = 3,
    Play = 4,
    TakeBack = 5,
    Status = 6,
    Perft = 7,
    Think = 8,
    Recall = 10,
    Evaluate = 11,
    AllowPruning = 12,
}

const NOWHERE: u8 = 0x88;
pub const POSITION_BYTES: usize = 68;

fn square(square: Square) -> u8 {
    square.rank() as u8 * 16 + square.file() as u8
}

fn read_square(byte: u8) -> Option<Square> {
    (byte & NOWHERE == 0).then(|| Square::index(usize::from((byte >> 4) * 8 + (byte & 7))))
}

fn kind(piece: Option<Piece>) -> u8 {
    piece.map_or(0, |piece| piece as u8 + 1)
}

fn read_kind(byte: u8) -> Option<Piece> {
    Piece::try_index(usize::from(byte).checked_sub(1)?)
}

pub fn chess_move(played: Move) -> [u8; 3] {
    [square(played.from), square(played.to), kind(played.promotion)]
}

fn read_move([from, to, promotion]: [u8; 3]) -> Result<Move, String> {
    let squares = read_square(from).zip(read_square(to));
    let (from, to) = squares
        .ok_or_else(|| format!("the engine's move goes from {from:#04x} to {to:#04x}, off the board"))?;
    Ok(Move { from, to, promotion: read_kind(promotion) })
}

/// What a search has found, or the book.
pub struct Finding {
    pub depth: u8,
    pub score: i16,
    /// Each move, or why its bytes are none.
    pub line: Vec<Result<Move, String>>,
}

/// Takes from `next` just the bytes that it needs.
pub fn read_finding<E>(mut next: impl FnMut() -> Result<u8, E>) -> Result<Finding, E> {
    let (depth, score, length) = (next()?, i16::from_le_bytes([next()?, next()?]), next()?);
    let line = (0..length).map(|_| Ok(read_move([next()?, next()?, next()?])));
    Ok(Finding { depth, score, line: line.collect::<Result<_, _>>()? })
}

pub fn position(position: &Position) -> Vec<u8> {
    let man =
        |square| position.piece_on(square).map_or(0, |(side, piece)| kind(Some(piece)) + 8 * side as u8);
    let rights = |side| u8::from(position.castling(side).short) + 2 * u8::from(position.castling(side).long);
    let state = [
        position.side_to_move() as u8,
        rights(Color::White) + 4 * rights(Color::Black),
        position.en_passant().map_or(NOWHERE, square),
        position.halfmove_clock().min(100) as u8,
    ];
    Square::ALL.into_iter().map(man).chain(state).collect()
}

/// The bytes that set up a position, and then give commands that have no arguments.
pub fn commands_in(start: &Position, commands: &[Opcode]) -> Vec<u8> {
    [Opcode::SetUp as u8]
        .into_iter()
        .chain(position(start))
        .chain(commands.iter().map(|&it| it as u8))
        .collect()
}

/// The answer to [`Opcode::Evaluate`]: `None` from an engine that has no static score.
pub fn read_evaluation(bytes: [u8; 2]) -> Option<i16> {
    Some(i16::from_le_bytes(bytes)).filter(|&score| score != i16::MIN)
}

/// The first way in which an engine's position is not the referee's.
pub fn difference(shown: &[u8], expected: &Position, counts_plies: bool) -> Option<String> {
    let wanted = position(expected);
    let can_take_en_passant = expected.legal_moves().into_iter().any(|reply| expected.is_en_passant(reply));
    let matters = |index: usize| match index {
        66 => can_take_en_passant || shown[index] != NOWHERE,
        67 => counts_plies && expected.halfmove_clock() < 100,
        _ => true,
    };
    let index = (0..POSITION_BYTES).find(|&index| shown[index] != wanted[index] && matters(index))?;
    let (has, wants) = (shown[index], wanted[index]);
    Some(match Square::try_index(index) {
        Some(square) => {
            format!("the engine has {} on {square}, but {} is there", man_name(has), man_name(wants))
        }
        None => {
            let field =
                ["side to move", "castling rights", "en passant square", "count of quiet plies"][index - 64];
            format!("the engine has {has:#04x} for the {field}, but it is {wants:#04x}")
        }
    })
}

fn man_name(byte: u8) -> String {
    let side = if byte < 8 { "white" } else { "black" };
    read_kind(byte & 7).map_or("nothing".into(), |piece| format!("a {side} {piece:?}").to_lowercase())
}

pub fn read_outcome(byte: u8) -> Result<Option<Ending>, String> {
    use Ending::*;
    let outcomes = [
        None,
        Some(Checkmate),
        Some(Stalemate),
        Some(Repetition),
        Some(FiftyMoves),
        Some(InsufficientMaterial),
    ];
    outcomes
        .get(usize::from(byte))
        .copied()
        .ok_or_else(|| format!("the engine's outcome is {byte}, which means nothing"))
}
