//! What the lamps of a sensory board mean.

use std::fmt;

use cozy_chess::{Color, File, Piece, Rank, Square};
use ply8_machine::{Lamp, Light};

use crate::operator::Status;

/// The Micro Chess has these words beside rank LEDs.
const WORDS_ON_RANKS: [(&str, Rank); 3] =
    [("Check", Rank::First), ("Mate", Rank::Third), ("Error", Rank::Seventh)];

/// The lamps that are lit or blinking.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Lamps {
    lit: Vec<&'static str>,
    has_status_row: bool,
}

impl Lamps {
    pub(super) fn new(lamps: &[Lamp]) -> Self {
        Self {
            lit: lamps.iter().filter(|lamp| lamp.light != Light::Off).map(|lamp| lamp.name).collect(),
            has_status_row: lamps.iter().any(|lamp| lamp.name == "Check"),
        }
    }

    pub(super) fn shows(&self, word: &str) -> bool {
        let on_rank = |&(label, rank): &(&str, Rank)| label == word && self.ranks().contains(&rank);
        self.lit.contains(&word)
            || !self.has_status_row && self.files().is_empty() && WORDS_ON_RANKS.iter().any(on_rank)
    }

    pub(super) fn shows_side(&self, side: Color) -> bool {
        self.shows(if side == Color::White { "White" } else { "Black" })
    }

    /// The side lamp, if just one is lit.
    pub(super) fn side(&self) -> Option<Color> {
        Color::ALL.into_iter().find(|&side| self.shows_side(side) && !self.shows_side(!side))
    }

    pub(super) fn square(&self) -> Option<Square> {
        match (&self.files()[..], &self.ranks()[..]) {
            (&[file], &[rank]) => Some(Square::new(file, rank)),
            _ => None,
        }
    }

    /// A file lamp alone names a man.
    pub(super) fn piece(&self) -> Option<Piece> {
        match (&self.files()[..], &self.ranks()[..]) {
            (&[file], []) => Piece::try_index(file as usize),
            _ => None,
        }
    }

    /// A rank lamp alone is a number, here counted from 0.
    pub(super) fn number(&self) -> Option<u8> {
        match (&self.files()[..], &self.ranks()[..]) {
            ([], &[rank]) => Some(rank as u8),
            _ => None,
        }
    }

    pub(super) fn shows_two_players(&self) -> bool {
        self.files().is_empty() && self.ranks().contains(&Rank::Second)
    }

    pub(super) fn status(&self) -> Status {
        match (self.shows("Check"), self.shows("Mate"), self.shows("Draw")) {
            (true, true, _) => Status::Mate,
            (_, true, _) | (_, _, true) => Status::Draw,
            (true, ..) => Status::Check,
            _ => Status::Playing,
        }
    }

    fn files(&self) -> Vec<File> {
        self.lit.iter().filter_map(|name| name.parse().ok()).collect()
    }

    fn ranks(&self) -> Vec<Rank> {
        self.lit.iter().filter_map(|name| name.parse().ok()).collect()
    }
}

impl fmt::Display for Lamps {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.lit.is_empty() { f.write_str("nothing") } else { f.write_str(&self.lit.join(", ")) }
    }
}
