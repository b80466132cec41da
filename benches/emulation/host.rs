//! The host's files, processes and clock.

use std::path::Path;
use std::process::{Command, Output};

use ply8_build::Files;

pub struct Repository;

impl Files for Repository {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        Ok(std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).ok())
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
        entries
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect()
    }
}

/// Runs a command to its end. `arguments[0]` is the program.
pub fn run(folder: &Path, arguments: &[&str]) -> Output {
    let path = format!("{}:/usr/games", std::env::var("PATH").unwrap_or_default());
    let mut command = Command::new(arguments[0]);
    command
        .args(&arguments[1..])
        .current_dir(folder)
        .envs([("PATH", path.as_str()), ("SDL_VIDEODRIVER", "dummy")]);
    command.output().unwrap_or_else(|error| panic!("cannot run {}: {error}", arguments[0]))
}

/// The processor time that `work` takes, with that of any process that it waits for.
pub fn seconds_of(work: impl FnOnce()) -> f64 {
    let before = processor_seconds();
    work();
    processor_seconds() - before
}

/// How much `step` gets done in a second of processor time. It returns how much it did.
pub fn rate_of(mut step: impl FnMut() -> f64) -> f64 {
    let before = processor_seconds();
    let mut done = 0.0;
    while processor_seconds() < before + 1.0 {
        done += step();
    }
    done / (processor_seconds() - before)
}

fn processor_seconds() -> f64 {
    const TICKS_PER_SECOND: f64 = 100.0;
    let status = std::fs::read_to_string("/proc/self/stat").expect("this benchmark needs Linux");
    let after_name = status.rsplit(')').next().unwrap();
    // User and system time, of this process and of its children.
    let ticks = after_name.split_whitespace().skip(11).take(4).map(|field| field.parse::<f64>().unwrap());
    ticks.sum::<f64>() / TICKS_PER_SECOND
}
