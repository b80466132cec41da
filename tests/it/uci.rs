//! `uci`, as a script and as a GUI would use it.

use std::io::{BufRead, BufReader, Write};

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

#[test]
fn bad_lines_change_nothing() {
    let bad = [
        "hello",
        "position",
        "position startpos moves e2e5",
        "position fen 8/8/8/8/8/8/8/8 w - -",
        "go depth x",
        "setoption name Hash value 1",
    ];
    let commands =
        format!("position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1\r\n{}\ngo depth 2\nquit\n", bad.join("\n"));
    let lines = script("microchess", &commands);
    assert_eq!(lines.iter().filter(|line| line.starts_with("info string")).count(), bad.len(), "{lines:?}");
    assert_eq!((finals(&lines, "mate"), lines.last().unwrap().as_str()), (vec![1], "bestmove a1a8"));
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
        assert!((1..rounds).contains(&count("info string")));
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
