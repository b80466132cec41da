//! `verify` passes what is right and, above all, fails what is wrong.

use crate::folder::{Folder, shared};

/// The bundled `micro`, with a fault in `play`.
fn engine_with(play: &str) -> String {
    format!(
        "use chess::*;
        use \"micro/engine.ply\" as sound;
        pub use sound::*;
        pub fn play(move: Move) -> bool {{ {play} }}"
    )
}

#[test]
fn the_micro_chess_passes() {
    let summary = Folder::with(&[]).run("verify --target microchess --json").exits(0).json();
    assert!(summary["passed"].as_u64() > Some(40) && summary["failed"] == 0, "{summary}");
}

#[test]
fn a_planted_rule_fault_is_caught_in_both_layers() {
    let no_long_castling = engine_with("!(move.from == E1 && move.to == C1) && sound::play(move)");
    let folder = Folder::with(&[("faulty.ply", &no_long_castling)]);
    let ran = folder.run("verify faulty.ply --target cpm --filter long␣castling --json").exits(1).tells(&[
        "games: long castling",
        "rules: long castling",
        "refuses a legal move",
        "r3kbnr/pppqpppp/2n5/3p1b2/3P1B2/2N5/PPPQPPPP/R3KBNR w KQkq - 6 5",
        "5. O-O-O (e1c1)",
    ]);
    assert_eq!([&ran.json()["passed"], &ran.json()["failed"]], [0, 2]);
}

#[test]
fn a_wrong_board_and_an_accepted_illegal_move_are_caught() {
    let folder = Folder::with(&[
        (
            "queens.ply",
            &engine_with("sound::play(Move { from: move.from, to: move.to, promotion: Kind::Queen })"),
        ),
        ("lenient.ply", &engine_with("sound::play(move) || move.to == E5")),
    ]);
    folder
        .run("verify queens.ply --target interp --filter each␣piece")
        .exits(1)
        .tells(&["a white queen on b8, but a white knight"]);
    folder
        .run("verify lenient.ply --target interp --filter illegal")
        .exits(1)
        .tells(&["accepts an illegal move", "e5"]);
}

#[test]
fn a_changed_byte_in_an_image_is_caught() {
    let folder = Folder::with(&[]);
    folder.run("build --target microchess").exits(0);
    let verify = || folder.run("verify --target microchess --images out --filter games:");
    verify().exits(0);

    // Masks in the search. One might be harmless to change, but not all of these.
    let listing = String::from_utf8(folder.read("out/microchess/main.lst")).unwrap();
    let largest = listing
        .split("\n\n")
        .filter(|section| section.contains("search.ply"))
        .max_by_key(|section| section.len())
        .unwrap();
    let masks = largest.lines().filter(|line| line.split_whitespace().any(|word| word == "ni"));
    let sound = folder.read("out/microchess/microchess.rom");
    let mut addresses = masks.map(|line| usize::from_str_radix(&line[..4], 16).unwrap());
    assert!(addresses.any(|address| {
        let mut changed = sound.clone();
        changed[address + 1] ^= 0xff;
        folder.write("out/microchess/microchess.rom", changed);
        let ran = verify();
        ran.status == 1 && ran.stderr.contains("position: ")
    }));
}

#[test]
fn wrong_claims_fail_and_deep_mates_are_skipped() {
    let folder = Folder::with(&[
        ("perft.epd", "4k3/8/8/8/8/8/8/4K2R w K - ;D1 15 ;D2 66 ;D3 1\n4k3/8/8/8/8/8/8/4K2R w - - ;D1 15"),
        (
            "mates.epd",
            "6k1/5ppp/8/8/8/8/8/R3K3 w - - dm 1; bm Ra7;\n6k1/8/8/8/8/8/8/R3K3 w - - dm 40; id \"deep\";",
        ),
        ("empty.epd", "# nothing\n"),
        ("bad.pgn", "1. e4 e5\n2. Ke3"),
    ]);
    let verify = |files: &str| folder.run(&format!("verify --target z80 --json {files}")).exits(1);
    let summary = verify("--perft perft.epd --depth 2").tells(&["counts 14 lines; expected 15"]).json();
    assert_eq!([&summary["passed"], &summary["failed"]], [1, 1]);
    let summary = verify("--mates mates.epd").tells(&["plays a1a8; expected a1a7"]).json();
    assert_eq!([&summary["passed"], &summary["failed"], &summary["skipped"]], [0, 1, 1]);
    verify("--perft empty.epd").tells(&["holds no position"]);
    verify("--games bad.pgn").tells(&["bad.pgn:2", "game 1, move 2. `Ke3` is illegal"]);
}

#[test]
fn an_unusable_item_is_named_and_skipped_and_the_rest_checked() {
    let (shuffled, back_rank) =
        ("[Variant \"fischerandom\"]\n1. e4 *\n", "6k1/5ppp/8/8/8/8/5PPP/3R2K1 w - -");
    let folder = Folder::with(&[
        ("games.pgn", &format!("{shuffled}1. c4 e5 2. -- Nf6 3. g3 *")),
        ("illegal.pgn", "1. e5 *\n1. e4 *"),
        ("shuffled.pgn", shuffled),
        ("mates.epd", &format!("{back_rank} bm #-1;\n{back_rank} bm #1; 00:00;")),
        ("perft.epd", &format!("8/8 w - - ;D1 1\n{back_rank} 0 1; D1 20\0\n")),
    ]);
    for (files, status, passed, remark) in [
        ("--games games.pgn", 0, 1, "null move"),
        ("--games illegal.pgn", 1, 1, "illegal.pgn:1"),
        ("--games shuffled.pgn", 1, 0, "every check was skipped"),
        ("--mates mates.epd", 0, 1, "mates.epd:1"),
        ("--perft perft.epd", 0, 1, "perft.epd:1"),
    ] {
        let summary = folder
            .run(&format!("verify --target interp --json {files}"))
            .exits(status)
            .tells(&[remark])
            .json();
        assert_eq!([&summary["passed"], &summary["failed"], &summary["skipped"]], [passed, 0, 1], "{files}");
    }
}

/// Runs `verify`, and gives the number of checks that passed and of those that were skipped.
fn counts(arguments: &str) -> [u64; 2] {
    let summary = Folder::with(&[]).run(&format!("verify --json {arguments}")).exits(0).json();
    ["passed", "skipped"].map(|key| summary[key].as_u64().unwrap())
}

/// Perft to depth 3, the mates, and every position of the reference games, on a target of each CPU.
fn passes_the_published_suites(engine: &str, targets: [&str; 3], mates: u64) {
    let [perft, problems, games] =
        ["perft.epd", "mates.epd", "reference-games.pgn"].map(|name| shared(&format!("chess/{name}")));
    let targets = targets.map(|target| format!("--target {target}")).join(" ");
    let arguments =
        format!("--engine {engine} {targets} --perft {perft} --depth 3 --mates {problems} --games {games}");
    assert_eq!(counts(&arguments), [3 * (165 + mates + 8), 3 * (96 - mates)]);
}

#[test]
#[ignore = "needs ../shared"]
fn micro_passes_the_published_suites() {
    passes_the_published_suites("micro", ["cpm", "constellation", "microchess"], 79);
}

#[test]
#[ignore = "needs ../shared"]
fn gambiet_passes_the_published_suites() {
    passes_the_published_suites("gambiet", ["z80", "6502", "f8"], 96);
}

#[test]
#[ignore = "needs ../shared"]
fn mychess_passes_the_published_suites() {
    passes_the_published_suites("mychess", ["z80", "6502", "f8"], 96);
}

#[test]
#[ignore = "needs ../shared"]
fn a_game_of_269_moves_replays() {
    let game = shared("chess/pgn/long-draw-269-moves.pgn");
    for engine in ["gambiet", "mychess"] {
        // The filter keeps `games` and `rules`, and leaves out the searches.
        assert_eq!(
            counts(&format!("--games {game} --engine {engine} --target 6502 --filter s:␣game")),
            [2, 0]
        );
    }
}
