//! Whole machines: against MAME, and against their own bare CPU.

use std::path::Path;

use ply8_build::{Build, Options, Target, Toolchain};
use ply8_drive::boot::Firmware;
use ply8_drive::harness::HarnessImage;

use crate::host::{rate_of, run, seconds_of};

const MAME_OPTIONS: &str = "-noreadconfig -video none -sound none -nothrottle -skip_gameinfo -seconds_to_run";
/// MAME's start-up is taken out by timing two runs. The second must take so many seconds longer.
const LEAST_DIFFERENCE: f64 = 2.0;
const SEARCH_DEPTH: u8 = 3;

pub fn compare_with_mame(toolchain: &Toolchain, targets: &[Target]) {
    println!("\nShipped images waiting for a move, in times real speed");
    println!("{:<20}{:>8}{:>8}{:>8}", "machine", "ply8", "MAME", "ratio");
    for target in targets.iter().filter(|target| !target.description.start.mame.is_empty()) {
        let mut options = Options::default();
        options.stand_ins = true;
        let build = toolchain.build(target, &options).unwrap();
        let firmware = Firmware::first_of(&build).unwrap();
        let mut machine = firmware.switch_on(target, &firmware.setup(0)).unwrap();
        let ours = rate_of(|| machine.run_seconds(2.0).map(|_| 2.0).unwrap());
        match mame_speed(&build, tempfile::tempdir().unwrap().path()) {
            Some(theirs) => println!("{:<20}{ours:>8.0}{theirs:>8.1}{:>8.1}", target.name(), ours / theirs),
            None => println!("{:<20}{ours:>8.0}  not in this MAME", target.name()),
        }
    }
}

/// Starts MAME by the line that `build` prints.
fn mame_speed(build: &Build, folder: &Path) -> Option<f64> {
    for image in build.images() {
        let path = folder.join(&image.path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, &image.bytes).unwrap();
    }
    let line = build.target().description.start.mame[0]
        .replace("{mame}", "mame")
        .replace("{dir}", build.target().name());
    run(folder, &["mame", "-listfull", line.split(' ').nth(1)?]).status.success().then_some(())?;
    let time = |seconds: u32| {
        let line = format!("{line} {MAME_OPTIONS} {seconds}");
        let arguments: Vec<_> = line.split(' ').map(|word| word.trim_matches('"')).collect();
        seconds_of(|| assert!(run(folder, &arguments).status.success(), "`{line}` failed"))
    };
    let start_up = time(1);
    let (seconds, difference) = std::iter::successors(Some(30), |seconds| Some(seconds * 4))
        .map(|seconds| (seconds, time(seconds + 1) - start_up))
        .find(|run| run.1 >= LEAST_DIFFERENCE)?;
    Some(f64::from(seconds) / difference)
}

pub fn compare_harnesses(toolchain: &Toolchain, targets: &[Target]) {
    println!("\nHarness builds searching to depth {SEARCH_DEPTH}, in millions of emulated cycles a second");
    println!("{:<20}{:>8}{:>8}{:>8}", "machine", "machine", "bare", "ratio");
    for target in targets {
        let bare = toolchain.target(&target.description.main_program().cpu.to_string()).unwrap();
        let [machine, bare] =
            [target, &bare].map(|host| search_speed(toolchain, host, target.default_engine()));
        println!("{:<20}{machine:>8.0}{bare:>8.0}{:>8.2}", target.name(), machine / bare);
    }
}

fn search_speed(toolchain: &Toolchain, target: &Target, engine: &str) -> f64 {
    let mut options = Options::default();
    options.engine = Some(engine.to_owned());
    let image = HarnessImage::emulated(&toolchain.harness(target, &options, None).unwrap()).unwrap();
    let mut harness = image.start(0).unwrap();
    let seconds = rate_of(|| {
        harness.new_game().unwrap();
        harness.think_to_depth(SEARCH_DEPTH).unwrap().1.seconds
    });
    seconds * f64::from(target.description.main_program().clock) / 1e6
}
