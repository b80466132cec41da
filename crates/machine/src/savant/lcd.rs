//! The Savant's LCD: 8 rows by 51 columns, driven a row at a time from two shift registers.
//!
//! A row is a file of the board, and each square has six columns. What the segments look like is not
//! known, nor which ones make a king or a pawn, nor where most indicators are: those are our choice.

use crate::{Lamp, Light};

const ROWS: usize = 8;
/// A row that has not been driven for this part of a second has faded.
const FADES_PER_SECOND: u32 = 25;

/// The indicators in each row of columns 24, 25 and 26.
const INDICATORS: [[&str; ROWS]; 3] = [
    ["White", "Black", "", "", "", "", "", ""],
    ["Winner", "Computer", "Player", "Printer", "Sound", "Your Move", "Computing", "Trace Mode"],
    ["Check", "Mate", "Draw", "Capture", "Alert", "Error", "Set Up", "En Passant"],
];
const FIRST_INDICATOR_COLUMN: usize = 24;

/// The columns of rank 1; each further rank has the three below.
const ANY_MAN: usize = 50;
const BLACK: usize = 23;
const SHAPE: [usize; 4] = [49, 48, 22, 21];

pub struct Lcd {
    /// The HLCD0538 and the HLCD0539, with the bit written last in position 0.
    shifters: [u64; 2],
    /// A bit for each column, and when the row was driven so.
    rows: [(u64, u64); ROWS],
    fade_cycles: u64,
}

impl Lcd {
    pub fn new(clock_hz: u32, noise: &mut fastrand::Rng) -> Self {
        let fade_cycles = (clock_hz / FADES_PER_SECOND).into();
        Self { shifters: [noise.u64(..), noise.u64(..)], rows: [(0, 0); ROWS], fade_cycles }
    }

    pub fn shift(&mut self, bits: [bool; 2]) {
        for (shifter, bit) in self.shifters.iter_mut().zip(bits) {
            *shifter = *shifter << 1 | u64::from(bit);
        }
    }

    pub fn latch(&mut self, now: u64) {
        let [first, second] = self.shifters;
        let columns = first >> 8 & 0xFF_FFFF | (second >> 5 & 0x7FF_FFFF) << 24;
        for row in (0..ROWS).filter(|row| first >> row & 1 != 0) {
            self.rows[row] = (columns, now);
        }
    }

    pub fn segments(&self, now: u64) -> Segments {
        Segments(
            self.rows
                .map(|(columns, driven_at)| if now < driven_at + self.fade_cycles { columns } else { 0 }),
        )
    }
}

/// For each row of the Savant's LCD, a bit for each column that is on.
pub struct Segments(pub [u64; ROWS]);

impl Segments {
    fn is_on(&self, row: usize, column: usize) -> bool {
        self.0[row] >> column & 1 != 0
    }

    pub fn indicators(&self) -> Vec<Lamp> {
        let places = (0..INDICATORS.len()).flat_map(|column| (0..ROWS).map(move |row| (row, column)));
        let lamps = places.map(|(row, column)| Lamp {
            name: INDICATORS[column][row],
            light: if self.is_on(row, FIRST_INDICATOR_COLUMN + column) { Light::On } else { Light::Off },
        });
        lamps.filter(|lamp| !lamp.name.is_empty()).collect()
    }

    /// The ranks from the top. A man is its FEN letter, an empty square `.` and a marked one `*`.
    pub fn board(&self) -> Vec<String> {
        (0..8).rev().map(|rank| (0..ROWS).map(|file| self.square(file, rank)).collect()).collect()
    }

    fn square(&self, file: usize, rank: usize) -> char {
        let is_on = |column: usize| self.is_on(file, column - 3 * rank);
        let letter = match (is_on(ANY_MAN), SHAPE.map(is_on).map(u8::from)) {
            (false, [0, 0, 0, 0]) if !is_on(BLACK) => '.',
            (false, [0, 0, 0, 1]) if !is_on(BLACK) => '*',
            (true, [0, 0, 0, 0]) => 'P',
            (true, [0, 0, 1, 0]) => 'N',
            (true, [0, 1, 0, 1]) => 'B',
            (true, [1, 0, 0, 0]) => 'R',
            (true, [1, 0, 0, 1]) => 'Q',
            (true, [1, 1, 0, 1]) => 'K',
            _ => '?',
        };
        if is_on(BLACK) { letter.to_ascii_lowercase() } else { letter }
    }
}
