//! The `#[test]` functions of the bundled engines, with each setting that chooses other code.

use crate::folder::Folder;

/// The bundled `micro`, but for an index that is out of bounds in every search.
pub const FAILS_TO_THINK: &str = "use \"micro/engine.ply\" as sound;
    pub use sound::*;
    var counts: [u8; 2];
    pub fn think() { counts[sound::side_to_move() as u8 + 9] += 1; sound::think(); }";

#[track_caller]
fn passes(arguments: &str) {
    let summary = Folder::with(&[]).run(&format!("test --json --engine {arguments}")).exits(0).json();
    assert!(summary["passed"].as_u64() > Some(0), "no test ran");
}

#[test]
fn micro() {
    passes("micro --target interp");
}

#[test]
fn gambiet() {
    passes("gambiet --target interp");
}

#[test]
fn mychess_with_a_hash_table() {
    passes("mychess --target interp -D HASH_ENTRIES=256");
}

#[test]
fn mychess_with_the_described_horizon_and_one_generator() {
    passes("mychess --target interp -D CAPTURE_SEARCH=false -D SPECIALISE=false");
}

#[test]
fn extreme_parameters_work() {
    let settings = [
        "micro -D FRAMES=2 -D BOOK_MOVES=0 -D FIXED_DEPTH=0 -D MACHINE_SPEED=0 -D RECORD_PLIES=1",
        "micro -D FRAMES=254 -D BOOK_MOVES=1 -D MACHINE_SPEED=65535 -D TICKS_PER_SECOND=364 -D FIXED_DEPTH=2",
        "gambiet -D MAX_PLY=4 -D LINE_PLIES=1 -D TRAIL_PLIES=1 -D TAKE_BACK_PLIES=1 -D HASH_ENTRIES=1 \
            -D CAPTURE_ROOM=0 -D PONDER=true -D FIXED_DEPTH=255 -D TICKS_PER_SECOND=1",
        "gambiet -D MAX_PLY=126 -D LINE_PLIES=22 -D TRAIL_PLIES=128 -D TAKE_BACK_PLIES=128 -D CAPTURE_ROOM=255",
        "mychess -D MAX_PLY=127 -D TRAIL_PLIES=127 -D LINE_PLIES=1 -D BOOK_MOVES=65535",
    ];
    let script = "level 8\na3\nh3\nplayers 2\nundo\nplayers 1\ngo\n";
    for setting in settings {
        let ran = Folder::with(&[])
            .run_with_input(&format!("play --target z80 --opt none --engine {setting}"), script);
        assert_eq!((ran.status, ran.stderr.contains("error")), (0, false), "{setting}: {ran:?}");
    }
}

#[test]
fn parameters_out_of_range_are_refused_by_name() {
    let ranges = [
        ("micro", "FRAMES", &[0, 1, 255][..]),
        ("micro", "TICKS_PER_SECOND", &[0, 365]),
        ("micro", "RECORD_PLIES", &[0, 65_535]),
        ("mychess", "MAX_PLY", &[0, 3, 128, 255]),
        ("mychess", "LINE_PLIES", &[0, 23, 255]),
        ("gambiet", "TRAIL_PLIES", &[0, 239, 255]),
        ("gambiet", "TAKE_BACK_PLIES", &[0, 3, 128, 255]),
        ("gambiet", "HASH_ENTRIES", &[3, 32_768]),
    ];
    for (engine, name, values) in ranges {
        for value in values {
            let ran = Folder::with(&[])
                .run(&format!("build --target z80 --engine {engine} -D {name}={value}"))
                .exits(1);
            let errors: Vec<_> = ran.stderr.lines().filter(|line| line.starts_with("error: ")).collect();
            assert!(errors.iter().any(|error| error.contains(name)), "{name}={value}: {}", ran.stderr);
        }
    }
}

/// A build that lacks a few bytes of RAM falls back to `--opt size`, and searches a quarter slower.
#[test]
fn the_full_machines_still_get_a_speed_build() {
    for target in ["constellation", "microchess", "trs80", "videopac"] {
        let built = Folder::with(&[]).run(&format!("build --json --target {target}")).exits(0).json();
        let program = &built[0]["programs"][0];
        assert!(program["speed_bytes"].as_u64() > Some(0), "{target}: {program}");
    }
}
