//! What the robot's lamps and table mean.

use cozy_chess::{Color, Piece};
use ply8_machine::{Light, Panel, Table};

use crate::operator::{Men, Status, is_named, man};

/// How near to its place at home the claw is when it is parked.
const PARKED_WITHIN: f64 = 0.1;
const HOME: (f64, f64) = (-0.04, 1.92);

#[derive(Clone, PartialEq)]
pub(super) struct View {
    pub lit: Vec<&'static str>,
    pub table: Table,
}

impl View {
    pub fn of(panel: &dyn Panel) -> Option<Self> {
        let lit = panel.lamps().into_iter().filter(|lamp| lamp.light != Light::Off).map(|lamp| lamp.name);
        Some(Self { lit: lit.collect(), table: panel.table()? })
    }

    pub fn shows(&self, label: &str) -> bool {
        self.lit.iter().any(|name| is_named(name, label))
    }

    pub fn is_waiting(&self) -> bool {
        self.shows("Human") && !self.shows("Robot")
    }

    /// The arm has stopped, or points at a square that is not as it should be.
    pub fn needs_help(&self) -> bool {
        self.shows("Human") && self.shows("Robot")
    }

    pub fn is_parked(&self) -> bool {
        let (x, y) = self.table.claw();
        !self.table.is_open && (x - HOME.0).hypot(y - HOME.1) < PARKED_WITHIN
    }

    pub fn has_refused(&self) -> bool {
        !self.shows("Verify") && (self.shows("Illegal") || self.shows("Discrepancy"))
    }

    pub fn side(&self) -> Color {
        if self.shows("Black") { Color::Black } else { Color::White }
    }

    pub fn named_man(&self) -> Option<(Color, Piece)> {
        let piece = Piece::ALL.into_iter().find(|piece| self.shows(&format!("{piece:?}")));
        piece.filter(|_| self.shows("Verify")).map(|piece| (self.side(), piece))
    }

    pub fn status(&self) -> Status {
        Status::of_lamps(|word| self.shows(word))
    }

    /// Those that stand on the board.
    pub fn men(&self) -> Men {
        std::array::from_fn(|square| self.table.men[square].and_then(man))
    }

    /// The places in his side's tray where such a man belongs, from the player's end.
    pub fn tray_places(letter: char) -> impl DoubleEndedIterator<Item = usize> {
        const COLUMNS: [&str; 4] = ["RNBQKBNR", "PPPPPPPP", "pppppppp", "rnbqkbnr"];
        (64..Table::PLACES).filter(move |place| COLUMNS[place / 8 - 8].as_bytes()[place % 8] == letter as u8)
    }
}
