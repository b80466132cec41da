//! Bytes and cycles of the kernels beside the best peer's, the same for the engines, and the time
//! that compiling takes beside SDCC's.

mod kernels;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use kernels::{CPUS, KERNELS, geometric_mean, ply8_json};

const PEERS: [&str; 4] = ["SDCC", "oscar64", "assembly", "Open Watcom"];
/// The clocks of the bare targets, in cycles a millisecond.
const CLOCKS: [u64; 4] = [4000, 1000, 2000, 4773];
const ENGINES: [&str; 3] = ["micro", "gambiet", "mychess"];
const POSITION: &str = "r2q1rk1/pp2bppp/2n1pn2/3p1b2/3P1B2/2N1PN2/PP2BPPP/R2Q1RK1 w - - 0 10";
const DEPTH: u8 = 3;

fn main() {
    (0..CPUS.len()).for_each(compare_kernels);
    measure_engines();
    compare_compile_time();
}

fn compare_kernels(cpu: usize) {
    println!("{}, against {}", CPUS[cpu], PEERS[cpu]);
    println!(
        "{:<10} {:>10} {:>6} {:>5} {:>14} {:>10} {:>5} {:>11}",
        "kernel", "size bytes", "peer", "ratio", "speed cycles", "peer", "ratio", "speed bytes"
    );
    let mut ratios = [Vec::new(), Vec::new()];
    for kernel in &KERNELS {
        let [size, speed] = ["size", "speed"].map(|opt| kernel.run(CPUS[cpu], opt, 0));
        let [bytes, cycles] = [0, 1].map(|measure| match kernel.peers[cpu] {
            Some(peer) => {
                let ratio = [size.bytes, speed.cycles][measure] as f64 / peer[measure] as f64;
                ratios[measure].push(ratio);
                (peer[measure].to_string(), format!("{ratio:.2}"))
            }
            None => ("-".into(), "-".into()),
        });
        println!(
            "{:<10} {:>10} {:>6} {:>5} {:>14} {:>10} {:>5} {:>11}",
            kernel.name, size.bytes, bytes.0, bytes.1, speed.cycles, cycles.0, cycles.1, speed.bytes
        );
    }
    println!(
        "{:<28} {:>5.2} {:>31.2}\n",
        "geometric mean",
        geometric_mean(&ratios[0]),
        geometric_mean(&ratios[1])
    );
}

fn measure_engines() {
    println!("engines: bytes with the console at --opt size, and cycles to depth {DEPTH} at --opt speed");
    println!(
        "{:<10} {:<5} {:>7} {:>7} {:>12} {:>13}",
        "engine", "cpu", "bytes", "nodes", "cycles", "cycles a node"
    );
    for engine in ENGINES {
        let sizes = ply8_json(&["size", "--engine", engine, "--opt", "size"]);
        for (cpu, clock) in CPUS.into_iter().zip(CLOCKS) {
            let size = sizes
                .as_array()
                .into_iter()
                .flatten()
                .find(|entry| entry["cpu"] == cpu)
                .expect("each CPU is listed");
            let (nodes, milliseconds) = search(engine, cpu);
            let (bytes, cycles) = (size["rom"].to_string(), milliseconds * clock);
            println!("{engine:<10} {cpu:<5} {bytes:>7} {nodes:>7} {cycles:>12} {:>13}", cycles / nodes);
        }
    }
    println!();
}

/// The nodes and the emulated milliseconds of one search.
fn search(engine: &str, cpu: &str) -> (u64, u64) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ply8"));
    command.env("PLY8_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    command.args(["uci", "--target", cpu, "--engine", engine, "--opt", "speed"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("ply8 starts");
    let (mut input, output) =
        (child.stdin.take().expect("it is piped"), child.stdout.take().expect("it is piped"));
    writeln!(input, "position fen {POSITION}\ngo depth {DEPTH}").expect("ply8 listens");
    let lines =
        BufReader::new(output).lines().map_while(Result::ok).take_while(|line| !line.starts_with("bestmove"));
    let last = lines.filter(|line| line.contains(" nodes ")).last().expect("a search reports");
    drop(input);
    child.wait().expect("ply8 ends with its input");
    let field = |name: &str| {
        last.split(' ')
            .skip_while(|word| *word != name)
            .nth(1)
            .and_then(|number| number.parse().ok())
            .expect("a number follows")
    };
    (field("nodes"), field("time"))
}

fn compare_compile_time() {
    let (scratch, sources) = (
        tempfile::tempdir().expect("a scratch folder"),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/bench"),
    );
    let time = |program: &str, args: &[&str]| {
        let start = Instant::now();
        let output = Command::new(program).args(args).current_dir(scratch.path()).output();
        output.is_ok_and(|output| output.status.success()).then(|| start.elapsed())
    };
    let sdcc = KERNELS.iter().map(|kernel| {
        time("sdcc", &["-mz80", "-c", &sources.join(kernel.name).with_extension("c").to_string_lossy()])
    });
    let Some(sdcc) = sdcc.sum::<Option<Duration>>() else {
        return println!(
            "compile time: not measured; it needs sdcc, and the kernels in C in {}",
            sources.display()
        );
    };
    for opt in ["size", "speed"] {
        let ours = KERNELS.iter().map(|kernel| {
            time(env!("CARGO_BIN_EXE_ply8"), &["build", &kernel.path(), "--target", "z80", "--opt", opt])
        });
        let ours = ours.sum::<Option<Duration>>().expect("the kernels build");
        let ratio = ours.as_secs_f64() / sdcc.as_secs_f64();
        println!(
            "compile time for the Z80 at --opt {opt}: {ours:.2?}, against {sdcc:.2?} for `sdcc -mz80 -c`: {ratio:.2}"
        );
    }
}
