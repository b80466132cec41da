//! The engines of the first release, compiled for speed. Their source is fixed, so their cycles measure the compiler.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const DEPTH: u8 = 3;

pub struct Row {
    pub engine: &'static str,
    pub target: &'static str,
    kilohertz: u64,
    /// Of the eight searches, with the release's compiler.
    nodes: u64,
    milliseconds: u64,
}

const fn row(
    engine: &'static str,
    target: &'static str,
    kilohertz: u64,
    nodes: u64,
    milliseconds: u64,
) -> Row {
    Row { engine, target, kilohertz, nodes, milliseconds }
}

pub const ROWS: [Row; 8] = [
    row("mychess", "6502", 1000, 12_033, 87_618),
    row("gambiet", "6502", 1000, 17_281, 114_262),
    row("mychess", "z80", 4000, 12_033, 67_580),
    row("gambiet", "z80", 4000, 17_281, 83_645),
    row("micro", "f8", 2000, 18_607, 255_096),
    row("gambiet", "f8", 2000, 17_281, 304_500),
    row("mychess", "constellation", 2000, 12_033, 44_280),
    row("micro", "microchess", 2250, 18_607, 226_902),
];

pub fn shared() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared")
}

impl Row {
    pub fn released_cycles_a_node(&self) -> f64 {
        (self.milliseconds * self.kilohertz) as f64 / self.nodes as f64
    }

    /// Searches every third Bratko-Kopec position. Other nodes than the release's are a panic.
    pub fn cycles_a_node(&self) -> f64 {
        let suite = std::fs::read_to_string(shared().join("chess/bratko-kopec.epd"))
            .expect("the positions are there");
        let positions =
            suite.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).skip(2).step_by(3);
        let mut child = Command::new(env!("CARGO_BIN_EXE_ply8"))
            .env("PLY8_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"))
            .args(["uci", "--target", self.target, "--engine", self.engine, "--opt", "speed", "--no-book"])
            .arg(shared().join(format!("released/ee7c0ea/from-{}/engine.ply", self.engine)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("ply8 starts");
        let mut input = child.stdin.take().expect("it is piped");
        let mut output =
            BufReader::new(child.stdout.take().expect("it is piped")).lines().map_while(Result::ok);
        let (mut nodes, mut milliseconds) = (0, 0);
        for position in positions {
            let fen = position.split(' ').take(4).collect::<Vec<_>>().join(" ");
            writeln!(input, "ucinewgame\nposition fen {fen} 0 1\ngo depth {DEPTH}").expect("ply8 listens");
            let reports = output.by_ref().take_while(|line| !line.starts_with("bestmove"));
            let last = reports.filter(|line| line.contains(" nodes ")).last().expect("a search reports");
            nodes += field(&last, "nodes");
            milliseconds += field(&last, "time");
        }
        drop(input);
        child.wait().expect("ply8 ends with its input");
        assert_eq!(nodes, self.nodes, "{} on {}", self.engine, self.target);
        (milliseconds * self.kilohertz) as f64 / nodes as f64
    }
}

fn field(report: &str, name: &str) -> u64 {
    let number = report.split(' ').skip_while(|word| *word != name).nth(1);
    number.and_then(|number| number.parse().ok()).expect("a number follows")
}
