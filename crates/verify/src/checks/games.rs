//! The games and positions that come with the checks.

use ply8_chess::{Game, Move, epd, pgn};
use ply8_source::FileId;

const SOUND: &str = "the bundled games and positions are read by a test";

pub fn reference() -> Vec<Game> {
    pgn::read(include_str!("../../data/reference-games.pgn"), FileId(0)).expect(SOUND)
}

pub fn rules() -> Vec<Game> {
    pgn::read(include_str!("../../data/rules.pgn"), FileId(0)).expect(SOUND)
}

/// With the referee's counts.
pub fn perft() -> Vec<epd::Record> {
    let mut records = epd::read(include_str!("../../data/perft.epd"), FileId(0)).expect(SOUND);
    for record in &mut records {
        let counts = (1..=4).map(|depth| (depth, record.position.perft(depth)));
        record.perft = counts.take_while(|&(_, lines)| lines < 9000).collect();
    }
    records
}

pub fn mates() -> Vec<epd::Record> {
    epd::read(include_str!("../../data/mates.epd"), FileId(0)).expect(SOUND)
}

/// A game from the starting position.
pub fn opening(moves: &str) -> Game {
    pgn::read(moves, FileId(0)).expect(SOUND).remove(0)
}

/// The illegal moves that a game's `Refuse` tag lists for the position after so many plies.
pub fn to_refuse(game: &Game, plies: usize) -> Vec<Move> {
    let lists = game.tag("Refuse").unwrap_or("").split(';').map(str::split_whitespace);
    let moves = lists.filter_map(|mut words| (words.next()?.parse() == Ok(plies)).then_some(words)).flatten();
    moves
        .filter_map(|word| word.parse().ok())
        .filter(|&tried| !game.positions()[plies].is_legal(tried))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bundled_data_is_what_it_claims() {
        assert_eq!(reference().iter().map(|game| game.moves().len()).collect::<Vec<_>>(), [121, 127]);
        for game in rules() {
            let listed =
                game.tag("Refuse").unwrap_or("").split([' ', ';']).filter(|word| word.len() == 4).count();
            let tried = (0..game.moves().len()).map(|plies| to_refuse(&game, plies).len());
            assert_eq!(tried.sum::<usize>(), listed, "{:?}", game.tags);
        }
        assert!(perft().iter().all(|record| record.perft.len() >= 2));
        for record in mates() {
            let has_mate_in = |moves| {
                record.position.legal_moves().into_iter().any(|key| record.position.forces_mate(key, moves))
            };
            let moves = record.mate_in.unwrap();
            assert!(has_mate_in(moves) && (moves == 1 || !has_mate_in(moves - 1)), "{:?}", record.id);
        }
    }
}
