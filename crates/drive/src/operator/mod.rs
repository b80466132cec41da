//! A person at a machine, who reaches the program through its keys and display alone.
//!
//! Each front end has an operator. It knows the front end's manual and can see its own pieces,
//! but judges nothing: the checks compare what it reports with the referee.

mod channel_f;
mod console;
mod extras;
mod robot;
mod savant;
mod screen;
mod sensory;
mod videopac;

use std::fmt;

use cozy_chess::{Board, Color, Move, Piece, Rank, Square};
use ply8_build::Target;
use ply8_chess::Position;
use ply8_machine::{BootError, Controls, Fault, InputError, Picture, Stop};
use ply8_target::FrontEnd;

use crate::boot::Firmware;
use crate::raw::keys::Action;

pub use channel_f::ChannelFOperator;
pub use console::ConsoleOperator;
pub use extras::{Extra, Extras, Solution};
pub use robot::RobotOperator;
pub use savant::SavantOperator;
pub use screen::ScreenOperator;
pub use sensory::SensoryOperator;
pub use videopac::VideopacOperator;

/// As `level.ply` has them.
pub const LEVELS: u8 = 8;

/// The operator who knows the target's front end.
pub fn for_target(
    target: &Target,
    firmware: &Firmware,
    machine: Box<dyn Controls>,
) -> Result<Box<dyn Operator>, BootError> {
    let switch = |name: &str| firmware.switches.get(name).copied();
    let extras = Extras::of(switch);
    let (board, target) = (ply8_machine::Board::named(&target.description.board)?, &target.description);
    Ok(match board.front_end(target) {
        FrontEnd::Console => Box::new(ConsoleOperator::new(machine).with(extras)),
        FrontEnd::Screen => Box::new(ScreenOperator::new(machine, board.screens(target))?.with(extras)),
        FrontEnd::Sensory => Box::new(SensoryOperator::new(machine, switch)),
        FrontEnd::Savant => Box::new(SavantOperator::new(machine).with(extras)),
        FrontEnd::ChannelF => Box::new(ChannelFOperator::new(machine).with(switch)),
        FrontEnd::Robot => Box::new(RobotOperator::new(machine).with(extras)),
        FrontEnd::Videopac => Box::new(VideopacOperator::new(machine)),
    })
}

/// Lets time pass, which it does not once the program has ended.
pub(crate) fn pass(machine: &mut dyn Controls, seconds: f64) -> Result<(), OperatorError> {
    match machine.run_seconds(seconds)? {
        Stop::Exit => Err(OperatorError::Unexpected("the program has ended".into())),
        _ => Ok(()),
    }
}

/// Holds a key down for `seconds`, and then rests as long.
fn tap(machine: &mut dyn Controls, label: &str, seconds: f64) -> Result<(), OperatorError> {
    for down in [true, false] {
        machine.panel_mut().set_key(label, down)?;
        machine.run_seconds(seconds)?;
    }
    Ok(())
}

/// Looks every `interval`, and gives the first view that is `wanted`, if one comes within `seconds`.
fn poll<O: Operator, View>(
    operator: &mut O,
    seconds: f64,
    interval: f64,
    look: fn(&O) -> Result<View, OperatorError>,
    wanted: impl Fn(&View) -> bool,
) -> Result<Option<View>, OperatorError> {
    let end = operator.machine().seconds() + seconds;
    loop {
        let view = look(operator)?;
        if wanted(&view) {
            return Ok(Some(view));
        }
        if operator.machine().seconds() >= end {
            return Ok(None);
        }
        operator.machine().run_seconds(interval)?;
    }
}

fn require_picture(picture: Option<Picture>) -> Result<Picture, OperatorError> {
    picture.ok_or_else(|| OperatorError::Unexpected("the machine has no picture".into()))
}

/// The column and the row at which a screen shows a square, counted from the top left.
fn on_screen(square: Square, is_turned: bool) -> (usize, usize) {
    let place = if is_turned { square.flip_file() } else { square.flip_rank() };
    (place.file() as usize, place.rank() as usize)
}

/// Works the keys without looking at what they do.
fn perform(machine: &mut dyn Controls, action: &Action) -> Result<(), OperatorError> {
    const STEP: f64 = 0.02;
    let no_such_key = |_| NO_SUCH_KEY;
    match action {
        Action::Press { label, seconds } => [true, false].into_iter().try_for_each(|down| {
            machine.panel_mut().set_key(label, down).map_err(no_such_key)?;
            pass(machine, *seconds)
        }),
        Action::Type(text) => {
            machine.panel_mut().type_text(text).map_err(no_such_key)?;
            // A terminal is still typing until the program reads, which it may never do.
            let end = machine.seconds() + text.len() as f64 / 4.0;
            while machine.panel().is_typing() && machine.seconds() < end {
                pass(machine, STEP)?;
            }
            Ok(())
        }
        Action::Wait(seconds) => pass(machine, *seconds),
    }
}

/// Whether a key's label, such as `Level / Bishop`, has this among its names.
pub(crate) fn is_named(label: &str, name: &str) -> bool {
    label.split(" / ").any(|part| part == name)
}

/// The men of a position.
pub fn men_of(position: &Board) -> Men {
    Square::ALL.map(|square| position.color_on(square).zip(position.piece_on(square)))
}

/// From a man's letter in FEN.
pub(crate) fn man(letter: char) -> Option<(Color, Piece)> {
    let side = if letter.is_ascii_uppercase() { Color::White } else { Color::Black };
    Some((side, letter.to_ascii_lowercase().try_into().ok()?))
}

pub fn letter((side, piece): (Color, Piece)) -> char {
    if side == Color::White { char::from(piece).to_ascii_uppercase() } else { piece.into() }
}

/// The move between two squares. If it promotes, that is to `piece`, or for want of one to a queen.
fn as_played(position: &Board, from: Square, to: Square, piece: Option<Piece>) -> Move {
    let promotes =
        position.piece_on(from) == Some(Piece::Pawn) && matches!(to.rank(), Rank::First | Rank::Eighth);
    Move { from, to, promotion: promotes.then(|| piece.unwrap_or(Piece::Queen)) }
}

/// A legal move in standard notation.
fn notation(position: &Board, played: Move) -> Option<String> {
    Position::from_fen(&position.to_string()).ok().filter(|it| it.is_legal(played)).map(|it| it.san(played))
}

/// A move that a machine has written as its squares or in flawless standard notation, perhaps all in capitals.
fn read_move(position: &Board, word: &str) -> Option<Move> {
    word.to_lowercase().parse().ok().or_else(|| {
        let position = Position::from_fen(&position.to_string()).ok()?;
        let spelled: Vec<_> = position.legal_moves().into_iter().map(|it| (it, position.san(it))).collect();
        let exact = spelled.iter().find(|(_, san)| san == word);
        exact.or_else(|| spelled.iter().find(|(_, san)| san.to_uppercase() == word)).map(|it| it.0)
    })
}

/// What only some front ends offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    MoveNow,
    TakeBack,
    Hint,
    SetUp,
    /// The machine shows where it believes the men to be.
    ReadPosition,
    /// The game survives a power cycle.
    Battery,
    Sound,
    /// The game can be written to a disk.
    Save,
    /// Arrow keys move a cursor over the board and a menu.
    Cursor,
    Extra(Extra),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CursorKey {
    Up,
    Down,
    Left,
    Right,
    Select,
}

/// What a display shows to someone who has not been told what was done to it.
pub struct Glance {
    pub activity: Activity,
    /// `None` while the board is half drawn.
    pub men: Option<Men>,
    pub two_players: Option<bool>,
    /// Counted from 0.
    pub level: Option<u8>,
}

/// Where a machine's picture has the board, in its pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BoardArea {
    pub corner: (usize, usize),
    pub square: (usize, usize),
    /// Whether Black is at the bottom.
    pub is_turned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// With the side to move, if that is shown.
    Waiting(Option<Color>),
    Thinking,
    SettingUp,
    /// A square that is touched names its man.
    Verifying,
    /// For the rest of a move, or for a man.
    Asking,
}

/// What the display says of the position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Playing,
    Check,
    Mate,
    /// Stalemate, or any other draw that the engine knows.
    Draw,
}

impl Status {
    /// From lamps that bear these words.
    fn of_lamps(is_lit: impl Fn(&str) -> bool) -> Status {
        let lamps = [("Mate", Status::Mate), ("Draw", Status::Draw), ("Check", Status::Check)];
        lamps.into_iter().find(|(word, _)| is_lit(word)).map_or(Status::Playing, |(_, status)| status)
    }
}

/// The men on the squares a1, b1 and so on to h8.
pub type Men = [Option<(Color, Piece)>; Square::NUM];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OperatorError {
    Fault(Fault),
    /// The machine did not do what its manual says. The text gives what was expected and seen.
    Unexpected(String),
    Unsupported(Feature),
    /// The machine declines as its manual allows, and is as it was before.
    Refused(&'static str),
}

const NO_SUCH_KEY: OperatorError = OperatorError::Refused("this machine has no such key");
const GAME_OVER: OperatorError = OperatorError::Refused("the game is over");
const NO_TAKE_BACK: OperatorError = OperatorError::Refused("the machine cannot take back this move");
const NO_REDO: OperatorError = OperatorError::Refused("the machine has no move to play again");

fn lacks<T>(extra: Extra) -> Result<T, OperatorError> {
    Err(OperatorError::Unsupported(Feature::Extra(extra)))
}

/// Moves are written as a person would say them: castling is the king's two steps, not
/// cozy-chess's capture of the rook. `position` is always the position before the move.
pub trait Operator: Send {
    fn machine(&mut self) -> &mut dyn Controls;

    fn offers(&self, feature: Feature) -> bool;

    /// Whether the front end takes back by replaying its own record, which works with any engine.
    fn keeps_record(&self) -> bool {
        false
    }

    /// How long `read_reply` has watched the machine's arm so far, if it has one.
    fn arm_seconds(&self) -> Option<f64> {
        None
    }

    /// Waits until the machine, just switched on, is ready for a move.
    fn wait_until_ready(&mut self) -> Result<(), OperatorError>;

    /// Leaves the operator to move as White against the machine, at the same level as before.
    fn new_game(&mut self) -> Result<(), OperatorError>;

    /// `level` counts from 0, as in `level.ply`.
    fn set_level(&mut self, level: u8) -> Result<(), OperatorError>;

    /// With two players the machine only checks the moves.
    fn set_two_players(&mut self, on: bool) -> Result<(), OperatorError>;

    /// Enters a move, legal or not. False if the machine refuses it. With one player, an accepted
    /// move sets the machine thinking unless it ends the game.
    fn enter_move(&mut self, position: &Board, chess_move: Move) -> Result<bool, OperatorError>;

    /// Has the machine play the side to move, which also changes sides. Only with one player.
    fn go(&mut self) -> Result<(), OperatorError>;

    /// Waits up to `seconds` of emulated time for the machine's move, and carries it out.
    /// `None` if the machine is still thinking.
    fn read_reply(&mut self, position: &Board, seconds: f64) -> Result<Option<Move>, OperatorError>;

    /// Only while the machine waits for a move.
    fn status(&mut self) -> Result<Status, OperatorError>;

    /// Cuts the search short. `read_reply` comes next.
    fn move_now(&mut self) -> Result<(), OperatorError> {
        Err(OperatorError::Unsupported(Feature::MoveNow))
    }

    /// Takes back the last ply, `chess_move`. The machine then waits for a move.
    fn take_back(&mut self, _position: &Board, _chess_move: Move) -> Result<(), OperatorError> {
        Err(OperatorError::Unsupported(Feature::TakeBack))
    }

    /// The move that the machine suggests, which is not made.
    fn hint(&mut self, _position: &Board) -> Result<Move, OperatorError> {
        Err(OperatorError::Unsupported(Feature::Hint))
    }

    /// Sets up the men and the side to move. The machine then waits for a move.
    fn set_up(&mut self, _position: &Board) -> Result<(), OperatorError> {
        Err(OperatorError::Unsupported(Feature::SetUp))
    }

    /// Asks for the game to be saved as `GAME.PGN`, in place of any such file. False if the machine says it was not.
    fn save(&mut self) -> Result<bool, OperatorError> {
        Err(OperatorError::Unsupported(Feature::Save))
    }

    fn read_position(&mut self) -> Result<Men, OperatorError> {
        Err(OperatorError::Unsupported(Feature::ReadPosition))
    }

    fn press_cursor_key(&mut self, _key: CursorKey) -> Result<(), OperatorError> {
        Err(OperatorError::Unsupported(Feature::Cursor))
    }

    /// Works the keys as the player asks, whatever they may do. `glance` tells what came of it.
    fn strike(&mut self, _position: &Board, action: &Action) -> Result<(), OperatorError> {
        perform(self.machine(), action)
    }

    /// Names a square, while the machine is setting up or verifying.
    fn touch(&mut self, square: Square) -> Result<(), OperatorError> {
        perform(self.machine(), &Action::Type(square.to_string()))
    }

    fn glance(&mut self) -> Result<Glance, OperatorError>;

    /// Gives up what the player's own keys have left half done, so that the machine waits for a move.
    fn cancel(&mut self) -> Result<(), OperatorError>;

    /// Whether a pawn on the board may stand for a promoted piece.
    fn has_stand_ins(&self) -> bool {
        false
    }

    /// `None` without a picture, and while it cannot be told.
    fn board_area(&self) -> Option<BoardArea> {
        None
    }

    /// Plays the move that was taken back last. The machine then waits for a move.
    fn redo(&mut self, _position: &Board) -> Result<(), OperatorError> {
        lacks(Extra::Redo)
    }

    /// Turns the board round, and gives the side that is then at the bottom.
    fn turn(&mut self) -> Result<Color, OperatorError> {
        lacks(Extra::Turn)
    }

    /// The seconds that White and Black have used.
    fn clocks(&mut self) -> Result<[u32; 2], OperatorError> {
        lacks(Extra::Clocks)
    }

    /// That of the last search, as it is written.
    fn expected_line(&mut self) -> Result<Vec<String>, OperatorError> {
        lacks(Extra::Line)
    }

    /// Asks for `GAME.PGN` in place of the game in hand. Gives the machine's complaint, if it has one.
    fn load(&mut self) -> Result<Option<String>, OperatorError> {
        lacks(Extra::Load)
    }

    /// The search is stopped after `seconds`.
    fn solve_mate(&mut self, _position: &Board, _seconds: f64) -> Result<Option<Solution>, OperatorError> {
        lacks(Extra::MateSolver)
    }

    /// The move that the machine would play, which is not made. The search is stopped after `seconds`.
    fn best_move(&mut self, _position: &Board, _seconds: f64) -> Result<Move, OperatorError> {
        lacks(Extra::BestMove)
    }

    /// The squares that the machine shows for a man.
    fn show_moves(&mut self, _from: Square) -> Result<Vec<Square>, OperatorError> {
        lacks(Extra::ShowMoves)
    }
}

/// Completes "this machine cannot".
impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::MoveNow => "be made to move now",
            Self::TakeBack => "take back moves",
            Self::Hint => "give hints",
            Self::SetUp => "set up positions",
            Self::ReadPosition => "show its position",
            Self::Battery => "keep a game without power",
            Self::Sound => "make a sound",
            Self::Save => "save games",
            Self::Cursor => "be worked with arrow keys",
            Self::Extra(extra) => extra.ability(),
        })
    }
}

impl fmt::Display for OperatorError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fault(fault) => fault.fmt(f),
            Self::Unexpected(what) => f.write_str(what),
            Self::Unsupported(feature) => write!(f, "this machine cannot {feature}"),
            Self::Refused(why) => f.write_str(why),
        }
    }
}

impl From<Fault> for OperatorError {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<InputError> for OperatorError {
    fn from(error: InputError) -> Self {
        Self::Unexpected(error.to_string())
    }
}
