//! The cycles of the engines beside the first release's, and their bytes; bytes and cycles of the kernels beside
//! the best peer's; and the time that compiling takes beside SDCC's.

mod engines;
mod kernels;

use std::process::Command;
use std::time::{Duration, Instant};

use kernels::{CPUS, KERNELS, geometric_mean, ply8_json};

const PEERS: [&str; 4] = ["SDCC", "oscar64", "assembly", "Open Watcom"];
const ENGINES: [&str; 3] = ["micro", "gambiet", "mychess"];

fn main() {
    time_engines();
    size_engines();
    (0..CPUS.len()).for_each(compare_kernels);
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

fn time_engines() {
    if !engines::shared().exists() {
        return println!("engines: not timed; that needs {}\n", engines::shared().display());
    }
    println!(
        "{:<10} {:<14} {:>13} {:>13} {:>6}",
        "engine", "target", "cycles a node", "the release's", "share"
    );
    for row in &engines::ROWS {
        let (now, then) = (row.cycles_a_node(), row.released_cycles_a_node());
        println!("{:<10} {:<14} {now:>13.0} {then:>13.0} {:>6.2}", row.engine, row.target, now / then);
    }
    println!();
}

fn size_engines() {
    println!("bytes of the bundled engines with the console, at --opt size");
    for engine in ENGINES {
        let sizes = ply8_json(&["size", "--engine", engine, "--opt", "size"]);
        let columns = sizes.as_array().into_iter().flatten();
        let columns = columns.map(|entry| {
            format!("{:>5} {:>6}", entry["cpu"].as_str().unwrap_or(""), entry["rom"].to_string())
        });
        println!("{engine:<10} {}", columns.collect::<Vec<_>>().join("   "));
    }
    println!();
}

fn compare_compile_time() {
    let (scratch, sources) =
        (tempfile::tempdir().expect("a scratch folder"), engines::shared().join("bench"));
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
