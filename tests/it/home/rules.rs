//! `verify` fails a driver that would harm a real machine or lose a game.

use std::collections::BTreeSet;
use std::path::Path;

use ply8_target::Target;

use crate::folder::{Folder, Ran};

/// Verifies a copy of a bundled target in which one file has `line` replaced.
fn verify_with(target: &str, (file, line, replacement): (&str, &str, &str), arguments: &str) -> Ran {
    let folder = Folder::with(&[]);
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("targets").join(target).read_dir().unwrap() {
        let entry = entry.unwrap();
        let (name, mut text) = (entry.file_name(), std::fs::read_to_string(entry.path()).unwrap());
        if name == file {
            assert!(text.contains(line), "{file} has no `{line}`");
            text = text.replace(line, replacement);
        }
        folder.write(name.to_str().unwrap(), text);
    }
    folder.run(&format!("verify --target target.toml --engine micro --opt size {arguments}"))
}

#[test]
fn a_c64_driver_that_asserts_the_serial_bus_fails_on_every_medium() {
    let ran = verify_with("c64", ("display.ply", "= 0x3F;", "= 3;"), "--filter noise␣1 --json");
    assert_eq!(ran.exits(1).tells(&["$03 to $DD02", "motor", "display.ply"]).json()["failed"], 3);
}

#[test]
fn a_start_up_that_leaves_either_trs80_in_32_columns_fails() {
    for (line, port) in [("out (MODEL_3_MODE),a", "port $EC"), ("out (CASSETTE),a ", "port $FF")] {
        verify_with("trs80", ("start.asm", line, ""), "--filter noise␣1")
            .exits(1)
            .tells(&["32 columns", port]);
    }
}

#[test]
fn a_cpm_driver_that_loses_a_game_to_the_bdos_fails() {
    verify_with("cpm", ("disk.ply", "", ""), "--filter save").exits(0);
    for (change, cause) in [
        (("disk.ply", "bdos(0, Call::ResetDisks);", ""), "a change to an empty disk"),
        (("disk.ply", "bdos(drive as u16, Call::SelectDrive);", ""), "another drive"),
        (("start.asm", "jr nc,.disk", ""), "Bad Sector"),
    ] {
        verify_with("cpm", change, "--filter save").exits(1).tells(&[cause]);
    }
}

#[test]
fn build_names_the_stand_ins_where_mame_needs_them() {
    let folder = Folder::with(&[("main.ply", "fn main() { loop {} }")]);
    for (arguments, is_named) in [("c64", true), ("trs80", true), ("c64 --stand-ins", false), ("cpm", false)]
    {
        let ran = folder.run(&format!("build main.ply --target {arguments}")).exits(0);
        assert_eq!(ran.stdout.contains("--stand-ins"), is_named, "{}", ran.stdout);
    }
}

#[test]
fn a_target_that_names_no_front_end_has_its_boards() {
    let layout = "[[screen]]\npicture = [384, 192]\ncorner = [0, 0]\nsquare = [36, 24]\nmargin = 6\ntop_label = [48, 1]\nprompt_row = 6";
    for line in ["front_end = \"screen\"", layout] {
        verify_with("trs80", ("target.toml", line, ""), "--filter cas,␣noise␣1").exits(0);
    }
    verify_with("trs80", ("target.toml", "[384, 192]", "[400, 200]"), "--filter cas,␣noise␣1")
        .exits(1)
        .tells(&["no `[[screen]]`", "384 by 192"]);
}

#[test]
fn every_board_but_the_generic_one_has_a_bundled_target() {
    let bundled = Path::new(env!("CARGO_MANIFEST_DIR")).join("targets").read_dir().unwrap();
    let texts =
        bundled.filter_map(|entry| std::fs::read_to_string(entry.unwrap().path().join("target.toml")).ok());
    let named: BTreeSet<_> =
        texts.map(|text| Target::parse(&text).unwrap().board).chain([Target::GENERIC.into()]).collect();
    assert_eq!(named, ply8_machine::BOARDS.iter().map(|board| board.name.to_owned()).collect());
}
