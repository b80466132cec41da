//! Plays the scripts beside this file. A paragraph is one dialogue, from power-on. A line is
//! `PRESS, PRESS -> LAMP, LAMP`: squares and keys, then all the lamps that must be lit. Among those,
//! `(silence)` means that the presses made no sound.

use std::collections::BTreeSet;

use cozy_chess::Square;
use ply8_machine::{Controls, Light};

const HOLD_SECONDS: f64 = 0.15;
/// Longer than any beep and any check of a move.
const REST_SECONDS: f64 = 0.8;
const PATIENCE_SECONDS: f64 = 20.0;

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn press(machine: &mut dyn Controls, name: &str) {
    for (down, seconds) in [(true, HOLD_SECONDS), (false, REST_SECONDS)] {
        match name.parse::<Square>() {
            Ok(square) => machine.panel_mut().set_square(square as u8, down).unwrap(),
            Err(_) => machine.panel_mut().set_key(name, down).unwrap(),
        }
        machine.run_seconds(seconds).unwrap();
    }
}

fn lit(machine: &dyn Controls) -> BTreeSet<&'static str> {
    machine.panel().lamps().iter().filter(|lamp| lamp.light != Light::Off).map(|lamp| lamp.name).collect()
}

fn check(target: &str, script: &str) {
    let folder = super::build(target);
    for dialogue in script.split("\n\n") {
        let mut machine = super::switch_on(target, &folder.path("."));
        machine.run_seconds(REST_SECONDS).unwrap();
        let title = dialogue.lines().next().unwrap();
        for line in dialogue.lines().filter(|line| !line.starts_with('#')) {
            let (presses, lamps) = line.split_once("->").expect("a line has an arrow");
            machine.panel_mut().take_tones();
            items(presses).for_each(|name| press(machine.as_mut(), name));
            let mut expected: BTreeSet<_> = items(lamps).collect();
            let is_silent = expected.remove("(silence)");
            let deadline = machine.seconds() + PATIENCE_SECONDS;
            while lit(machine.as_ref()) != expected && machine.seconds() < deadline {
                machine.run_seconds(0.1).unwrap();
            }
            assert_eq!(lit(machine.as_ref()), expected, "{title}\n{line}");
            assert_eq!(
                machine.panel_mut().take_tones().is_empty(),
                is_silent,
                "the sound of: {title}\n{line}"
            );
        }
    }
}

#[test]
fn the_micro_chess_follows_its_manual() {
    check("microchess", include_str!("microchess.txt"));
}

#[test]
fn the_constellation_follows_its_manual() {
    check("constellation", include_str!("constellation.txt"));
}
