//! How compile time and memory grow with a program, and how soon one that is far too large is refused.
//!
//! Needs GNU `time`. Arguments pick shapes, CPUs and levels.

mod shapes;

use std::path::Path;
use std::process::Command;

use shapes::{SHAPES, Shape};

const CPUS: [&str; 4] = ["z80", "6502", "f8", "8086"];
const LEVELS: [&str; 3] = ["none", "size", "speed"];
/// Shapes, sizes and targets.
const HOPELESS: [(&str, usize, &str); 5] = [
    ("branches", 20_000, "z80"),
    ("returns", 20_000, "z80"),
    ("straight", 10_000, "z80"),
    ("branches", 3_000, "microchess"),
    ("straight", 1_500, "microchess"),
];
/// Short builds are repeated for this many seconds, since the clock ticks in hundredths.
const LEAST_SECONDS: f64 = 0.5;

struct Cost {
    seconds: f64,
    megabytes: f64,
    /// The first line of the error, if it was refused.
    error: Option<String>,
}

fn main() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let names = chosen(SHAPES.iter().map(|shape| shape.name).chain(["hopeless"]).collect());
    println!(
        "{:<11} {:<5} {:<6} {:>5} {:>8} {:>8} {:>6} {:>7}",
        "shape", "cpu", "opt", "size", "seconds", "at 10x", "ratio", "memory"
    );
    for shape in SHAPES.iter().filter(|shape| names.contains(&shape.name)) {
        for cpu in chosen(CPUS.into()) {
            for opt in chosen(LEVELS.into()) {
                let [small, large] =
                    [1, 10].map(|times| measure(folder.path(), shape, shape.size * times, cpu, opt));
                println!(
                    "{:<11} {cpu:<5} {opt:<6} {:>5} {:>8.3} {:>8.3} {:>6.1} {:>7.1}  {}",
                    shape.name,
                    shape.size,
                    small.seconds,
                    large.seconds,
                    large.seconds / small.seconds,
                    large.megabytes / small.megabytes,
                    large.error.unwrap_or_default()
                );
            }
        }
    }
    for (name, size, target) in HOPELESS.into_iter().filter(|_| names.contains(&"hopeless")) {
        let shape = SHAPES.iter().find(|shape| shape.name == name).expect("it is a shape");
        let cost = measure(folder.path(), shape, size, target, "speed");
        let error = cost.error.expect("it does not fit");
        println!("{name} of {size} for {target}: {:.1} s, {:.0} MB, {error}", cost.seconds, cost.megabytes);
    }
}

/// Those that the arguments name, or else all.
fn chosen(all: Vec<&str>) -> Vec<&str> {
    let named: Vec<&str> =
        all.iter().copied().filter(|name| std::env::args().any(|arg| arg == *name)).collect();
    if named.is_empty() { all } else { named }
}

/// The processor time and the peak memory of `ply8 build`.
fn measure(folder: &Path, shape: &Shape, size: usize, target: &str, opt: &str) -> Cost {
    std::fs::write(folder.join("main.ply"), (shape.source)(size)).expect("the folder can be written");
    let mut repeats = 1;
    loop {
        let script = format!(
            "for _ in $(seq {repeats}); do \"$0\" build main.ply --target {target} --opt {opt}; done"
        );
        let mut command = Command::new("time");
        command.args(["-f", "%U %S %M", "sh", "-c", &script, env!("CARGO_BIN_EXE_ply8")]);
        let output = command.current_dir(folder).output().expect("GNU time is installed");
        let report = String::from_utf8_lossy(&output.stderr);
        let figures = report.lines().last().unwrap_or_default().split(' ');
        let figures: Vec<f64> = figures.map(|figure| figure.parse().expect("time prints numbers")).collect();
        let seconds = figures[0] + figures[1];
        if seconds >= LEAST_SECONDS {
            let error = report.lines().find(|line| line.starts_with("error")).map(str::to_owned);
            return Cost { seconds: seconds / f64::from(repeats), megabytes: figures[2] / 1024.0, error };
        }
        repeats = (f64::from(repeats) * 1.3 * LEAST_SECONDS / seconds.max(0.01)).ceil() as u32;
    }
}
