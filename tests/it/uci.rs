//! `uci`, as a script and as a GUI would use it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Child;

use crate::folder::Folder;

const OPENING: &str = "position startpos moves a2a3 h7h6 e2e4 e7e5 g1f3 b8c6";

fn script(target: &str, commands: &str) -> Vec<String> {
    let ran = Folder::with(&[]).run_with_input(&format!("uci --target {target}"), commands).exits(0);
    ran.stdout.lines().map(str::to_owned).collect()
}

/// For each search, the value of a field in its last `info`.
fn finals(lines: &[String], field: &str) -> Vec<i64> {
    let lasts = lines.windows(2).filter(|pair| pair[1].starts_with("bestmove")).map(|pair| &pair[0]);
    lasts
        .map(|info| info.split(' ').skip_while(|&word| word != field).nth(1).expect(info).parse().unwrap())
        .collect()
}

#[test]
fn limits_are_kept_in_emulated_time() {
    let limits = [
        "depth 2",
        "nodes 3000",
        "movetime 20000",
        "wtime 60000 btime 1 movestogo 1",
        "wtime 600000 btime 1 winc 1000",
    ];
    let commands = limits.map(|limit| format!("ucinewgame\n{OPENING}\ngo {limit}\n")).concat();
    let lines = script("z80 --engine gambiet", &commands.repeat(2));
    assert_eq!(lines[..lines.len() / 2], lines[lines.len() / 2..]);

    let times = finals(&lines, "time");
    assert_eq!(finals(&lines, "depth")[0], 2);
    assert!((3000..3030).contains(&finals(&lines, "nodes")[1]), "{lines:?}");
    assert!(
        (19_000..=21_000).contains(&times[2]) && times[3] < 60_000 && (5000..45_000).contains(&times[4]),
        "{times:?}"
    );
}

const BACK_RANK: &str = "position fen 6k1/5ppp/8/8/8/8/5PPP/3R2K1 w";

fn best_moves(lines: &[String]) -> Vec<&str> {
    lines.iter().filter_map(|line| line.strip_prefix("bestmove ")?.split(' ').next()).collect()
}

#[test]
fn what_is_not_understood_is_skipped_and_the_rest_obeyed() {
    let fools = "f2f3 e7e5 g2g4";
    let cases = [
        (format!("{BACK_RANK} KQkq - 0 1\r"), "go depth 2", "d1d8"),
        (format!("{BACK_RANK} - e6 -4 x"), "joho go fast depth 2", "d1d8"),
        (format!("hello\nsetoption name Hash value 1\n{BACK_RANK}"), "go depth x", "d1d8"),
        (BACK_RANK.to_owned(), "go nodes movetime 1500.5", "d1d8"),
        (BACK_RANK.to_owned(), "go wtime -20 btime -20 winc -1", "d1d8"),
        (format!("position startpos now moves {fools} please"), "go depth 2", "d8h4"),
        ("position startpos moves f2f3 0000 g2g4 e7e5 0000".to_owned(), "go depth 2", "d8h4"),
        (
            "position fen 8/8/8/8/8/5k2/r7/4K2R w K - moves e1h1 f3g3 f1f8 a2a3 g1h1 a3a2 f8h8".to_owned(),
            "go depth 2",
            "a2a1",
        ),
        // None of these may leave the position before it in force.
        ("position".to_owned(), "go depth 2", "0000"),
        (format!("position startpos moves {fools} e5e3"), "go depth 2", "0000"),
        (format!("position startpos moves {fools} e5e9"), "go movetime 10", "0000"),
        ("position fen 8/8/8/8/8/8/8/8 w - -".to_owned(), "go infinite\nstop", "0000"),
        (format!("{BACK_RANK} - - moves {}", "g1h1 g8h8 h1g1 h8g8 ".repeat(60_000)), "go depth 2", "0000"),
    ];
    let commands =
        cases.each_ref().map(|(position, go, _)| format!("{BACK_RANK}\n{position}\n{go}\n")).concat();
    let lines = script("microchess", &commands);
    assert_eq!(best_moves(&lines), cases.map(|case| case.2), "{lines:#?}");
}

#[test]
fn searchmoves_gives_the_best_of_those_moves() {
    let cases = [
        ("depth 2 searchmoves h2h3", "h2h3"),
        ("searchmoves h2h3 d1d8 g2g3 depth 2", "d1d8"),
        // The rook on a1 mates unless the king has a way out.
        ("depth 3 searchmoves b2b3 g2g3 b2b4", "g2g3"),
        ("searchmoves b2b3 h2h3 movetime 20000", "h2h3"),
        ("nodes 1 searchmoves e1e2 b2b3", "b2b3"),
        ("infinite searchmoves b2b4\nstop", "b2b4"),
    ];
    let threat = "position fen r5k1/5ppp/8/8/8/8/1P3PPP/6K1 w";
    let commands = cases
        .iter()
        .enumerate()
        .map(|(index, (go, _))| format!("{}\ngo {go}\n", if index < 2 { BACK_RANK } else { threat }));
    let commands: String = commands.collect();
    for engine in ["micro", "mychess"] {
        let lines = script(&format!("interp --engine {engine}"), &commands);
        assert_eq!(best_moves(&lines), cases.map(|case| case.1), "{lines:#?}");
        assert!(finals(&lines, "time")[3] <= 20_500, "{lines:#?}");
    }
}

#[test]
fn a_fault_is_told_once_and_its_search_answered() {
    let folder = Folder::with(&[("faulty.ply", crate::engines::FAILS_TO_THINK)]);
    let ran = folder.run_with_input("uci faulty.ply --target interp", "go depth 1\n").exits(1);
    assert!(
        ran.stderr.starts_with("error: index 9 is out of bounds") && ran.stderr.contains("faulty.ply:"),
        "{ran:?}"
    );
    assert!(ran.stdout.ends_with("\nbestmove 0000\n"), "{ran:?}");
}

#[test]
fn a_cached_image_is_used_only_while_it_is_sound_and_its_inputs_are_the_same() {
    let engine = "use \"micro/engine.ply\" as micro; pub use micro::*;";
    let folder = Folder::with(&[("mine.ply", engine), ("a.pgn", "1. a3"), ("b.pgn", "1. b3")]);
    let start = |book: &str| {
        let mut command = folder.command(&format!("uci mine.ply --target 6502 --opt none -D BOOK={book}"));
        let mut child = command.env("PLY8_CACHE", folder.path("cache")).spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"go movetime 1000\n").unwrap();
        child
    };
    let answer = |child: Child| String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let plays = |book: &str, expected: &str| {
        assert!(answer(start(book)).ends_with(&format!("bestmove {expected}\n")))
    };
    let entries =
        || fs::read_dir(folder.path("cache")).unwrap().map(|it| it.unwrap().path()).collect::<Vec<_>>();

    for child in [start("a.pgn"), start("a.pgn")] {
        assert!(answer(child).ends_with("bestmove a2a3\n"));
    }
    let [entry] = &entries()[..] else { panic!("{:?}", entries()) };
    // An entry that is built again is a new file, which a link to the old one does not follow.
    let (sound, link) = (fs::read(entry).unwrap(), folder.path("link"));
    fs::hard_link(entry, &link).unwrap();
    plays("a.pgn", "a2a3");
    let mut damaged = sound.clone();
    let digit = (sound.len() / 3..).find(|&at| sound[at] == b'1').unwrap();
    damaged[digit] = b'0';
    fs::write(&link, &damaged).unwrap();
    assert!(fs::read(entry).unwrap() == damaged, "it was built again");
    plays("a.pgn", "a2a3");
    assert!(fs::read(entry).unwrap() == sound);

    plays("b.pgn", "b2b3");
    folder.write("a.pgn", "1. c3");
    plays("a.pgn", "c2c3");
    // This file was looked for before, and not found.
    folder.write("micro/engine.ply", "broken");
    assert_eq!(answer(start("a.pgn")), "");
}

#[test]
fn damaged_positions_are_refused_or_can_be_searched() {
    let rounds = std::env::var("PLY8_MUTATIONS").map_or(150, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let mut damaged = || {
        let mut fen = *b"r3k2r/1P2q3/2n5/3pP3/4b3/1N3Q2/p4B2/R3K2R w KQkq d6 0 1";
        for _ in 0..random.u8(1..5) {
            let at = random.usize(..fen.len());
            let others: &[u8] = if fen[at].is_ascii_alphabetic() { b"PNBRQQKpnbrqqk1" } else { b"0369 -/" };
            fen[at] = others[random.usize(..others.len())];
        }
        format!("position fen {}\ngo depth 1\n", String::from_utf8_lossy(&fen))
    };
    let commands: String = (0..rounds).map(|_| damaged()).collect();
    for engine in ["micro", "gambiet", "mychess"] {
        let lines = script(&format!("interp --engine {engine}"), &commands);
        let count = |start: &str| lines.iter().filter(|line| line.starts_with(start)).count();
        assert_eq!(count("bestmove"), rounds, "{engine}: {:?}", lines.last());
        assert!((1..rounds).contains(&count("bestmove 0000")));
    }
}

#[test]
fn a_finished_game_has_no_move() {
    let lines = script("interp", "position startpos moves f2f3 e7e5 g2g4 d8h4\ngo depth 1\n");
    assert_eq!(lines, ["info depth 0 score mate 0", "bestmove 0000"]);
}

#[test]
fn an_open_search_waits_for_the_gui() {
    let folder = Folder::with(&[]);
    let mut child = folder.command("uci --target 6502").spawn().unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut exchange = |command: &str, answer: &str| {
        writeln!(input, "{command}").unwrap();
        let heard = output
            .by_ref()
            .map(Result::unwrap)
            .find(|line| line.starts_with(answer) || line.starts_with("bestmove"));
        assert!(heard.as_ref().is_some_and(|line| line.starts_with(answer)), "{command}: {heard:?}");
    };
    exchange("uci", "uciok");
    for (go, end) in
        [("infinite", "stop"), ("ponder movetime 100", "ponderhit"), ("ponder wtime 9 btime 9", "stop")]
    {
        exchange(&format!("{OPENING}\ngo {go}"), "info depth 3");
        exchange("isready", "readyok");
        exchange(end, "bestmove");
    }
    exchange("go infinite\nquit", "bestmove");
    assert!(child.wait().unwrap().success());
}
