//! What a machine looks like at one moment.

use ply8_chess::{Color, Piece, Position, Square};
use ply8_machine::{Cell, Lamp, Light, Panel, PanelKind, Table};

use crate::operator::{letter, man};

/// The lines of a terminal that stay in view.
pub const PAPER_LINES: usize = 24;

#[derive(Clone, PartialEq)]
pub enum Scene {
    /// The same in colour and in plain text.
    Screen {
        cells: Vec<Vec<Cell>>,
        text: Vec<String>,
    },
    Chessboard(Chessboard),
    /// The last lines that a console has printed.
    Paper(Vec<String>),
}

#[derive(Clone, PartialEq)]
pub struct Chessboard {
    /// What an LCD shows on each square, in the ranks from the top. On a board without one stand the
    /// player's own men.
    pub lcd: Option<Vec<String>>,
    pub lamps: Vec<Lamp>,
    pub keys: Vec<&'static str>,
    /// A robot's men and arm, in place of the player's own men.
    pub table: Option<Box<Table>>,
    /// Whether it is seen from Black's side.
    pub is_turned: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Empty,
    Man(Color, Piece),
    Mark,
}

impl Content {
    /// Rows count from the top.
    pub fn of(position: &Position, row: usize, file: usize) -> Self {
        let man = position.piece_on(Square::index((7 - row) * 8 + file));
        man.map_or(Self::Empty, |(side, piece)| Self::Man(side, piece))
    }

    /// From a man's letter in FEN, or a dot.
    pub fn lettered(letter: char) -> Self {
        match man(letter) {
            Some((side, piece)) => Self::Man(side, piece),
            None if letter == '.' => Self::Empty,
            None => Self::Mark,
        }
    }
}

impl Scene {
    pub fn of(kind: PanelKind, panel: &dyn Panel) -> Self {
        match kind {
            PanelKind::Chessboard => Self::Chessboard(Chessboard {
                lcd: panel.screen_text(),
                lamps: panel.lamps(),
                keys: panel.keys(),
                table: panel.table().map(Box::new),
                is_turned: false,
            }),
            PanelKind::Screen => Self::Screen {
                cells: panel.screen_cells().unwrap_or_default(),
                text: panel.screen_text().unwrap_or_default(),
            },
            PanelKind::Terminal => Self::Paper(paper(panel.printed())),
        }
    }

    /// Only a board can be looked at from the other side.
    pub fn turned(self, is_turned: bool) -> Self {
        match self {
            Self::Chessboard(board) => Self::Chessboard(Chessboard { is_turned, ..board }),
            other => other,
        }
    }

    pub fn text(&self, position: &Position) -> Vec<String> {
        match self {
            Self::Screen { text, .. } | Self::Paper(text) => text.clone(),
            Self::Chessboard(board) => board.text(position),
        }
    }
}

/// Acts as a plain terminal: it knows the line feed and the backspace.
pub(crate) fn paper(printed: &[u8]) -> Vec<String> {
    let line = |bytes: &[u8]| {
        let mut line = String::new();
        for &byte in bytes {
            match byte {
                8 => drop(line.pop()),
                b' '..=b'~' => line.push(byte.into()),
                _ => {}
            }
        }
        line
    };
    let mut lines: Vec<_> = printed.rsplit(|&byte| byte == b'\n').take(PAPER_LINES).map(line).collect();
    lines.reverse();
    lines
}

impl Chessboard {
    pub fn is_lcd(&self) -> bool {
        self.lcd.is_some()
    }

    pub fn content(&self, row: usize, file: usize, position: &Position) -> Content {
        let (row, file) = (self.seen(row), self.seen(file));
        match (&self.lcd, &self.table) {
            (Some(lcd), _) => {
                Content::lettered(lcd.get(row).and_then(|rank| rank.chars().nth(file)).unwrap_or('.'))
            }
            (_, Some(table)) => Content::lettered(table.men[(7 - row) * 8 + file].unwrap_or('.')),
            _ => Content::of(position, row, file),
        }
    }

    /// The labels of the rows from the top, each with its LED if it has one.
    pub fn ranks(&self) -> impl Iterator<Item = (char, Option<Light>)> {
        (0..8).map(|row| self.edge(char::from(b'8' - self.seen(row) as u8)))
    }

    pub fn files(&self) -> impl Iterator<Item = (char, Option<Light>)> {
        (0..8).map(|file| self.edge(char::from(b'a' + self.seen(file) as u8)))
    }

    /// The row or the file of the board that is seen at this place.
    fn seen(&self, index: usize) -> usize {
        if self.is_turned { 7 - index } else { index }
    }

    fn edge(&self, label: char) -> (char, Option<Light>) {
        (label, self.lamps.iter().find(|lamp| lamp.name.chars().eq([label])).map(|lamp| lamp.light))
    }

    /// The lamps that are not along the edges.
    pub fn indicators(&self) -> impl Iterator<Item = &Lamp> {
        self.lamps.iter().filter(|lamp| lamp.name.len() > 1)
    }

    fn text(&self, position: &Position) -> Vec<String> {
        let square = |row, file| match self.content(row, file, position) {
            Content::Empty => [' ', '.'],
            Content::Mark => [' ', '*'],
            Content::Man(side, piece) => [' ', letter((side, piece))],
        };
        let rank = |(row, (label, _))| {
            format!("{label} {}", (0..8).flat_map(|file| square(row, file)).collect::<String>())
        };
        let files: String = self.files().map(|(label, _)| format!(" {label}")).collect();
        self.ranks()
            .enumerate()
            .map(rank)
            .chain([format!("  {files}")])
            .chain(self.table.as_deref().into_iter().flat_map(arm_text))
            .chain(lamps_text(&self.lamps))
            .collect()
    }
}

/// A line for those that are lit and one for those that blink, if there are any.
pub(crate) fn lamps_text(lamps: &[Lamp]) -> impl Iterator<Item = String> {
    [("Lit", Light::On), ("Blinking", Light::Blinking)].into_iter().filter_map(|(word, light)| {
        let names: Vec<_> = lamps.iter().filter(|it| it.light == light).map(|it| it.name).collect();
        (!names.is_empty()).then(|| format!("{word}: {}", names.join(", ")))
    })
}

/// What is in the trays, and what the claw is doing.
fn arm_text(table: &Table) -> [String; 2] {
    let trays: String = table.men[Square::NUM..].iter().flatten().collect();
    let place = table.place_under_claw().map_or("no square".to_owned(), Table::name);
    let height = if table.height < 0.5 { "down on" } else { "above" };
    let grip = match table.held {
        Some(man) => format!("holding {man}"),
        None if table.is_open => "open".to_owned(),
        None => "closed".to_owned(),
    };
    [format!("Trays: {trays}"), format!("Claw: {height} {place}, {grip}")]
}
