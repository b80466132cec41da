//! A file of games or positions, of which some may be unusable.

use std::path::Path;

use ply8_build::Report;
use ply8_chess::{Game, Problems, epd, pgn};
use ply8_source::{FileId, Sources};

use crate::failure::Outcome;
use crate::{disk, terminal};

/// Its items come one at a time, each as what can be used of it, or else as the message of its problem.
pub struct Collection {
    sources: Sources,
    file: FileId,
    problems: Problems,
}

impl Collection {
    pub fn open(path: &Path) -> Outcome<Collection> {
        let mut sources = Sources::new();
        let file = disk::read_text(&mut sources, path)?;
        Ok(Collection { sources, file, problems: Problems::default() })
    }

    /// Reads it as PGN.
    pub fn games(&mut self) -> impl Iterator<Item = Result<Game, String>> {
        pgn::games(self.sources.text(self.file), self.file).map(|game| self.problems.sift(game))
    }

    /// Reads it as EPD.
    pub fn records(&mut self) -> impl Iterator<Item = Result<epd::Record, String>> {
        epd::records(self.sources.text(self.file), self.file).map(|record| self.problems.sift(record))
    }

    /// Prints the problems of what has been read. True if a move was illegal or ambiguous.
    #[must_use]
    pub fn tell_problems(self) -> bool {
        let has_illegal_moves = self.problems.has_errors();
        terminal::tell(&Report::new(&self.sources, self.problems.into_diagnostics()));
        has_illegal_moves
    }
}
