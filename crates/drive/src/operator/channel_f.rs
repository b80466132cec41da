//! A person at the Channel F, who works the hand controller and reads the television picture.
//!
//! The picture is a grid of cells. The operator knows the letters, and learns the men from the starting position. A
//! king in the last row of the panel shows that the machine waits for a key: it goes at once on any key but the
//! stick, and is drawn last.

use std::collections::HashMap;

use cozy_chess::{Board, Color, File, Move, Piece, Rank, Square};
use ply8_machine::{Controls, Picture};

use super::{
    Activity, BoardArea, CursorKey, Feature, GAME_OVER, Glance, Men, NO_TAKE_BACK, Operator, OperatorError,
    Status, as_played, on_screen, poll, require_picture,
};

/// Emulated seconds that anything but a search may take.
const PATIENCE: f64 = 10.0;
const GLANCE: f64 = 0.04;
const STROKE: f64 = 0.05;

/// In pixels: the top left corner of the grid, the side of a cell, and the gap before the panel.
const CORNER: (usize, usize) = (3, 1);
const CELL: usize = 7;
const GAP: usize = 4;
const PANEL: std::ops::Range<usize> = 8..13;
const LEVEL_ROW: usize = 0;
const PLAYERS_ROW: usize = 1;
const MOVE_ROW: usize = 3;
const OFFER_ROW: usize = 4;
const STATUS_ROW: usize = 5;
const CURSOR_ROW: usize = 7;

const LEVEL_BUTTON: &str = "1";
const PLAYERS_BUTTON: &str = "2";
const HINT_BUTTON: &str = "3";
const SET_UP_BUTTON: &str = "4";
/// These end a set-up, with White or Black to move.
const BEGIN_BUTTONS: [&str; Color::NUM] = ["3", "4"];
const TAKE_BACK: &str = "TWIST LEFT";
const CLEAR: &str = "TWIST LEFT";
const GO: &str = "TWIST RIGHT";

const LETTERS: [(&str, [&str; 5]); 2] = [
    (
        "12345678ABCDEFGH",
        [
            "..#.. .###. .###. .#.#. .###. .###. .###. .###. .###. ####. .#### ####. ##### ##### .#### #...#",
            ".##.. ...#. ...#. .#.#. .#... .#... ...#. .#.#. #...# #...# #.... #...# #.... #.... #.... #...#",
            "..#.. .###. ..##. .###. .###. .###. ...#. .###. ##### ####. #.... #...# ####. ####. #..## #####",
            "..#.. .#... ...#. ...#. ...#. .#.#. ...#. .#.#. #...# #...# #.... #...# #.... #.... #...# #...#",
            ".###. .###. .###. ...#. .###. .###. ...#. .###. #...# ####. .#### ####. ##### #.... .###. #...#",
        ],
    ),
    (
        "IKLMNOPRTUVW- ",
        [
            ".###. #...# #.... #...# #...# .###. ####. ####. ##### #...# #...# #...# ..... .....",
            "..#.. #..#. #.... ##.## ##..# #...# #...# #...# ..#.. #...# #...# #...# ..... .....",
            "..#.. ###.. #.... #.#.# #.#.# #...# ####. ####. ..#.. #...# #...# #.#.# .###. .....",
            "..#.. #..#. #.... #...# #..## #...# #.... #..#. ..#.. #...# .#.#. ##.## ..... .....",
            ".###. #...# ##### #...# #...# .###. #.... #...# ..#.. .###. ..#.. #...# ..... .....",
        ],
    ),
];

/// The dots of a cell that differ from its corner, a bit each in reading order.
type Shape = u64;

fn letters() -> HashMap<Shape, char> {
    let shape = |rows: &[&str; 5], index: usize| {
        let is_set = |dot: &usize| rows[dot / 5].as_bytes()[6 * index + dot % 5] == b'#';
        (0..25).filter(is_set).map(|dot| 1 << ((dot / 5 + 1) * CELL + dot % 5 + 1)).sum()
    };
    let band =
        |(text, rows): (&'static str, _)| text.char_indices().map(move |(i, it)| (shape(&rows, i), it));
    LETTERS.into_iter().flat_map(band).collect()
}

/// With the side whose colour it has: White is red, and Black blue.
fn figure(picture: &Picture, column: usize, row: usize) -> (Shape, Color) {
    let left = CORNER.0 + column * CELL + if PANEL.contains(&column) { GAP } else { 0 };
    let corner = (CORNER.1 + row * CELL) * picture.width + left;
    let pixel = |dot: usize| picture.pixels[corner + dot / CELL * picture.width + dot % CELL];
    let shape: Shape = (0..CELL * CELL).filter(|&dot| pixel(dot) != pixel(0)).map(|dot| 1 << dot).sum();
    let [red, _, blue] = pixel(shape.trailing_zeros() as usize % u64::BITS as usize);
    (shape, if red > blue { Color::White } else { Color::Black })
}

/// The cursor's square and a picked one have a man's colour.
fn is_marked(picture: &Picture, square: Square, is_turned: bool) -> bool {
    let (column, row) = on_screen(square, is_turned);
    let [_, green, _] = picture.pixels[(CORNER.1 + row * CELL) * picture.width + CORNER.0 + column * CELL];
    green < 0x80
}

/// The rows of the panel. A man is a small letter, and anything unknown a `?`.
struct Sidebar([String; 8]);

impl Sidebar {
    fn is_ready(&self) -> bool {
        self.0[CURSOR_ROW].ends_with('k')
    }

    fn status(&self) -> &str {
        self.0[STATUS_ROW].trim()
    }

    fn is_thinking(&self) -> bool {
        self.status() == "THINK"
    }

    fn is_refusal(&self) -> bool {
        self.status() == "WRONG"
    }

    fn cursor(&self) -> Option<Square> {
        self.0[CURSOR_ROW].get(1..3)?.to_lowercase().parse().ok()
    }

    /// The man on offer for a promotion.
    fn offer(&self) -> Option<Piece> {
        self.0[OFFER_ROW].trim().parse().ok()
    }

    fn setting(&self, row: usize) -> Option<u32> {
        self.0[row].chars().find_map(|character| character.to_digit(10))
    }
}

pub struct ChannelFOperator {
    machine: Box<dyn Controls>,
    letters: HashMap<Shape, char>,
    men: HashMap<Shape, Piece>,
    has_hint: bool,
    has_set_up: bool,
}

impl ChannelFOperator {
    pub fn new(machine: Box<dyn Controls>) -> Self {
        Self { machine, letters: letters(), men: HashMap::new(), has_hint: false, has_set_up: false }
    }

    /// `switch` gives what the build set a `bool` parameter to, if anything.
    pub fn with(self, switch: impl Fn(&str) -> Option<bool>) -> Self {
        Self {
            has_hint: switch("HAS_HINT") == Some(true),
            has_set_up: switch("HAS_SET_UP") == Some(true),
            ..self
        }
    }

    fn picture(&self) -> Result<Picture, OperatorError> {
        let picture = self.machine.panel().picture();
        let fits =
            |it: &Picture| it.width >= CORNER.0 + GAP + PANEL.end * CELL && it.height >= CORNER.1 + 8 * CELL;
        require_picture(picture.filter(fits))
    }

    fn sidebar(&self) -> Result<Sidebar, OperatorError> {
        let picture = self.picture()?;
        let character = |column, row| {
            let (shape, _) = figure(&picture, column, row);
            self.letters.get(&shape).copied().or(self.men.get(&shape).map(|&man| man.into())).unwrap_or('?')
        };
        Ok(Sidebar(std::array::from_fn(|row| PANEL.map(|column| character(column, row)).collect())))
    }

    fn cursor(&self) -> Result<Square, OperatorError> {
        self.sidebar()?.cursor().ok_or_else(|| self.unexpected("the cursor's square"))
    }

    fn wait(
        &mut self,
        seconds: f64,
        is_ready: impl Fn(&Sidebar) -> bool,
    ) -> Result<Option<Sidebar>, OperatorError> {
        poll(self, seconds, GLANCE, Self::sidebar, is_ready)
    }

    fn expect(&mut self, what: &str, is_ready: impl Fn(&Sidebar) -> bool) -> Result<Sidebar, OperatorError> {
        self.wait(PATIENCE, is_ready)?.ok_or_else(|| self.unexpected(what))
    }

    /// Rests first, so that the machine sees the last key go up.
    fn stroke(&mut self, labels: &[&str], seconds: f64) -> Result<(), OperatorError> {
        self.machine.run_seconds(GLANCE)?;
        labels.iter().try_for_each(|label| self.machine.panel_mut().set_key(label, true))?;
        self.machine.run_seconds(seconds)?;
        Ok(labels.iter().try_for_each(|label| self.machine.panel_mut().set_key(label, false))?)
    }

    fn press(&mut self, label: &str) -> Result<Sidebar, OperatorError> {
        self.stroke(&[label], STROKE)?;
        self.expect(&format!("an answer to {label}"), |sidebar| sidebar.is_ready() || sidebar.is_thinking())
    }

    /// Moves the cursor the shortest way, which may be over an edge.
    fn pick(&mut self, square: Square) -> Result<Sidebar, OperatorError> {
        let mut cursor = self.cursor()?;
        let is_turned = self.is_turned(cursor)?;
        while cursor != square {
            let mut labels = Vec::new();
            let mut step = |from: usize, to: usize, [more, less]: [&'static str; 2]| {
                let ahead = (to + 8 - from) % 8;
                labels.extend((ahead != 0).then_some(if (ahead <= 4) != is_turned { more } else { less }));
                (from + [0, 1, 1, 1, 1, 7, 7, 7][ahead]) % 8
            };
            let file = step(cursor.file() as usize, square.file() as usize, ["RIGHT", "LEFT"]);
            let rank = step(cursor.rank() as usize, square.rank() as usize, ["UP", "DOWN"]);
            cursor = Square::new(File::index(file), Rank::index(rank));
            self.stroke(&labels, STROKE)?;
            self.expect(&format!("the cursor on {cursor}"), |sidebar| sidebar.cursor() == Some(cursor))?;
        }
        self.press("PUSH")
    }

    /// Whether Black is at the bottom. The name of the cursor's square is in the panel.
    fn is_turned(&self, cursor: Square) -> Result<bool, OperatorError> {
        Ok(!is_marked(&self.picture()?, cursor, false))
    }

    fn select(&mut self, button: &str, row: usize, wanted: u32) -> Result<(), OperatorError> {
        for _ in 0..8 {
            if self.sidebar()?.setting(row) == Some(wanted) {
                return Ok(());
            }
            self.press(button)?;
        }
        Err(self.unexpected(&format!("the setting {wanted}")))
    }

    /// Takes the board for the starting position. False if it cannot be that, or two kinds of man look alike.
    fn learn_men(&mut self) -> Result<bool, OperatorError> {
        let (picture, start) = (self.picture()?, Board::default());
        let shape =
            |square: Square| figure(&picture, square.file() as usize, square.rank().flip() as usize).0;
        self.men =
            start.occupied().into_iter().filter_map(|it| Some((shape(it), start.piece_on(it)?))).collect();
        Ok(self.men.len() == Piece::NUM)
    }

    fn unexpected(&self, expected: &str) -> OperatorError {
        let rows = self.sidebar().map(|sidebar| sidebar.0.join("|")).unwrap_or_default();
        OperatorError::Unexpected(format!("expected {expected}, but the screen shows {rows:?}"))
    }
}

impl Operator for ChannelFOperator {
    fn machine(&mut self) -> &mut dyn Controls {
        self.machine.as_mut()
    }

    fn offers(&self, feature: Feature) -> bool {
        match feature {
            Feature::MoveNow
            | Feature::TakeBack
            | Feature::ReadPosition
            | Feature::Sound
            | Feature::Cursor => true,
            Feature::Hint => self.has_hint,
            Feature::SetUp => self.has_set_up,
            _ => false,
        }
    }

    fn wait_until_ready(&mut self) -> Result<(), OperatorError> {
        self.expect("the cursor's square", |sidebar| sidebar.cursor().is_some())?;
        if !self.learn_men()? {
            return Err(self.unexpected("the starting position, with six kinds of man"));
        }
        self.expect("a king", Sidebar::is_ready).map(drop)
    }

    fn new_game(&mut self) -> Result<(), OperatorError> {
        let level = self.sidebar()?.setting(LEVEL_ROW).ok_or_else(|| self.unexpected("a level"))?;
        self.stroke(&["RESET"], STROKE)?;
        self.expect("an empty screen", |sidebar| sidebar.cursor().is_none())?;
        self.wait_until_ready()?;
        self.select(LEVEL_BUTTON, LEVEL_ROW, level)
    }

    fn set_level(&mut self, level: u8) -> Result<(), OperatorError> {
        self.select(LEVEL_BUTTON, LEVEL_ROW, u32::from(level) + 1)
    }

    fn set_two_players(&mut self, on: bool) -> Result<(), OperatorError> {
        self.select(PLAYERS_BUTTON, PLAYERS_ROW, 1 + u32::from(on))
    }

    fn enter_move(&mut self, _: &Board, Move { from, to, promotion }: Move) -> Result<bool, OperatorError> {
        self.pick(from)?;
        let mut sidebar = self.pick(to)?;
        for _ in 0..Piece::NUM {
            let Some(offer) = sidebar.offer() else { return Ok(!sidebar.is_refusal()) };
            sidebar = self.press(if offer == promotion.unwrap_or(Piece::Queen) { "PUSH" } else { "PULL" })?;
        }
        Err(self.unexpected("the offer of each man for a promotion"))
    }

    fn go(&mut self) -> Result<(), OperatorError> {
        if self.press(GO)?.is_refusal() { Err(GAME_OVER) } else { Ok(()) }
    }

    fn read_reply(&mut self, position: &Board, seconds: f64) -> Result<Option<Move>, OperatorError> {
        let Some(sidebar) = self.wait(seconds, Sidebar::is_ready)? else { return Ok(None) };
        let reply = sidebar.0[MOVE_ROW].replace('-', "").to_lowercase().parse();
        let Move { from, to, .. } = reply.map_err(|_| self.unexpected("a move"))?;
        let arrived = self.read_position()?[to as usize];
        Ok(Some(as_played(position, from, to, arrived.map(|(_, piece)| piece))))
    }

    fn status(&mut self) -> Result<Status, OperatorError> {
        let sidebar = self.sidebar()?;
        let sidebar = if sidebar.is_refusal() { self.press("PULL")? } else { sidebar };
        match sidebar.status() {
            "" => Ok(Status::Playing),
            "CHECK" => Ok(Status::Check),
            "MATE" => Ok(Status::Mate),
            "DRAW" => Ok(Status::Draw),
            _ => Err(self.unexpected("the state of the game")),
        }
    }

    /// The machine looks at the controller only between nodes.
    fn move_now(&mut self) -> Result<(), OperatorError> {
        const HOLD: f64 = 0.5;
        if !self.sidebar()?.is_thinking() {
            return Ok(());
        }
        self.machine.panel_mut().set_key(GO, true)?;
        self.wait(HOLD, |sidebar| !sidebar.is_thinking())?;
        Ok(self.machine.panel_mut().set_key(GO, false)?)
    }

    fn take_back(&mut self, _: &Board, _: Move) -> Result<(), OperatorError> {
        if self.press(TAKE_BACK)?.is_refusal() { Err(NO_TAKE_BACK) } else { Ok(()) }
    }

    /// The machine picks the man, and puts the cursor where it would go.
    fn hint(&mut self, position: &Board) -> Result<Move, OperatorError> {
        if !self.has_hint {
            return Err(OperatorError::Unsupported(Feature::Hint));
        }
        let cursor = self.cursor()?;
        let (is_turned, sidebar) = (self.is_turned(cursor)?, self.press(HINT_BUTTON)?);
        if sidebar.is_refusal() {
            return Err(GAME_OVER);
        }
        let (picture, to) = (self.picture()?, sidebar.cursor());
        let from = Square::ALL.into_iter().find(|&it| Some(it) != to && is_marked(&picture, it, is_turned));
        let (from, to) = from.zip(to).ok_or_else(|| self.unexpected("two marked squares"))?;
        self.press("PULL")?;
        Ok(as_played(position, from, to, None))
    }

    fn set_up(&mut self, position: &Board) -> Result<(), OperatorError> {
        if !self.has_set_up {
            return Err(OperatorError::Unsupported(Feature::SetUp));
        }
        self.press(SET_UP_BUTTON)?;
        self.press(CLEAR)?;
        for (square, piece) in
            position.occupied().into_iter().filter_map(|it| Some((it, position.piece_on(it)?)))
        {
            self.pick(square)?;
            let recolour = (position.color_on(square) == Some(Color::Black)).then_some("PULL");
            std::iter::repeat_n("PUSH", piece as usize)
                .chain(recolour)
                .try_for_each(|key| self.press(key).map(drop))?;
        }
        let sidebar = self.press(BEGIN_BUTTONS[position.side_to_move() as usize])?;
        if sidebar.is_refusal() { Err(self.unexpected("a game")) } else { Ok(()) }
    }

    /// These keys cannot choose a man, so a pawn becomes a queen.
    fn press_cursor_key(&mut self, key: CursorKey) -> Result<(), OperatorError> {
        if self.sidebar()?.is_thinking() {
            return if key == CursorKey::Select { self.move_now() } else { Ok(()) };
        }
        self.expect("a king", Sidebar::is_ready)?;
        if key != CursorKey::Select {
            let before = self.sidebar()?.cursor();
            self.stroke(&[["UP", "DOWN", "LEFT", "RIGHT"][key as usize]], STROKE)?;
            self.expect("another square", |sidebar| sidebar.cursor().is_some_and(|it| Some(it) != before))?;
        } else if self.press("PUSH")?.offer().is_some() {
            self.press("PUSH")?;
        }
        Ok(())
    }

    fn glance(&mut self) -> Result<Glance, OperatorError> {
        let sidebar = self.sidebar()?;
        let activity = match (sidebar.is_ready(), sidebar.is_thinking()) {
            (true, _) if sidebar.status() == "EDIT" => Activity::SettingUp,
            (true, _) => Activity::Waiting(Some(figure(&self.picture()?, PANEL.end - 1, CURSOR_ROW).1)),
            (_, true) => Activity::Thinking,
            _ => Activity::Asking,
        };
        let two_players = sidebar.setting(PLAYERS_ROW).map(|players| players == 2);
        let level = sidebar.setting(LEVEL_ROW).and_then(|level| (level as u8).checked_sub(1));
        Ok(Glance { activity, men: self.read_position().ok(), two_players, level })
    }

    fn board_area(&self) -> Option<BoardArea> {
        let is_turned = self.is_turned(self.sidebar().ok()?.cursor()?).ok()?;
        Some(BoardArea { corner: CORNER, square: (CELL, CELL), is_turned })
    }

    fn cancel(&mut self) -> Result<(), OperatorError> {
        self.expect("a king", Sidebar::is_ready)?;
        // A pull only steps through the offers for a promotion, so that has to be finished.
        if self.sidebar()?.offer().is_some() {
            return Err(OperatorError::Refused("the machine still asks for the piece of a promotion"));
        }
        self.press("PULL").map(drop)
    }

    fn read_position(&mut self) -> Result<Men, OperatorError> {
        let cursor = self.cursor()?;
        let (is_turned, picture) = (self.is_turned(cursor)?, self.picture()?);
        let mut men = [None; Square::NUM];
        for square in Square::ALL {
            let (column, row) = on_screen(square, is_turned);
            let (shape, side) = figure(&picture, column, row);
            if shape != 0 {
                let piece =
                    self.men.get(&shape).ok_or_else(|| self.unexpected(&format!("a man on {square}")))?;
                men[square as usize] = Some((side, *piece));
            }
        }
        Ok(men)
    }
}
