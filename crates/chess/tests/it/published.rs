//! Other people's files, with the counts that python-chess and Stockfish give for them.

use ply8_chess::epd;
use ply8_source::FileId;

use crate::read_pgn;

fn shared(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../../shared/chess/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn records(name: &str) -> Vec<epd::Record> {
    epd::read(&ply8_source::decode(&shared(name)), FileId(0)).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn every_game_replays() {
    for (name, games, plies) in [
        ("openings.pgn", 100, 800),
        ("pgn/8bit-era.pgn", 11, 1114),
        ("pgn/zero-castling.pgn", 8, 760),
        ("pgn/cct13-annotated-crlf.pgn", 3, 274),
        ("pgn/gui-log-bom-crlf.pgn", 2, 158),
        ("pgn/long-draw-269-moves.pgn", 1, 538),
        ("pgn/kasparov-deep-blue-1997.pgn", 6, 519),
        ("pgn/chessbase-empty-line.pgn", 1, 134),
        ("pgn/uci-moves.pgn", 1, 113),
        ("pgn/latin1-names.pgn", 1, 121),
    ] {
        let read = read_pgn(&shared(name)).unwrap();
        assert_eq!((read.len(), read.iter().map(|game| game.moves().len()).sum()), (games, plies), "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_referee_agrees_with_the_suites() {
    let [perft, mates, tactics] = ["perft.epd", "mates.epd", "wac200.epd"].map(records);
    assert_eq!(
        [perft.len(), mates.len(), tactics.len(), records("bratko-kopec.epd").len()],
        [165, 96, 200, 24]
    );
    for record in perft {
        assert_eq!(record.perft[2], (3, record.position.perft(3)));
    }
    for record in mates {
        let mut keys = record.position.legal_moves();
        keys.retain(|&key| record.position.forces_mate(key, record.mate_in.unwrap()));
        assert_eq!(keys, record.best_moves);
    }
}
