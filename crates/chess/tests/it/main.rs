mod book;
mod collections;
mod notation;
mod published;
mod referee;

use ply8_chess::{Game, pgn};
use ply8_source::{FileId, Sources};

/// The games of a file, or its first error with the line.
fn read_pgn(bytes: &[u8]) -> Result<Vec<Game>, String> {
    let mut sources = Sources::new();
    let file: FileId = sources.add("games.pgn", bytes).map_err(|error| error.message)?;
    pgn::read(sources.text(file), file)
        .map_err(|error| format!("{}: {}", sources.locate(error.span()).unwrap().line, error.message))
}

fn game(text: &str) -> Game {
    read_pgn(text.as_bytes()).unwrap_or_else(|error| panic!("{text}: {error}")).remove(0)
}
