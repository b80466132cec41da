//! The Videopac and Savant programs: what they offer beyond the checks of `verify`, and how they fare in MAME.

use ply8_chess::Square;
use ply8_drive::operator::{SavantOperator, VideopacOperator};
use ply8_machine::{InputError, Lamp, Light, Machine, Picture, SavantSegments};

use crate::folder::Folder;
use crate::mame::{Driver, Mame, Remote, play_and_compare};

fn switch_on(target: &str) -> Box<dyn Machine> {
    let folder = Folder::with(&[]);
    folder.run(&format!("build --target {target} --engine gambiet --opt size")).exits(0);
    let mut machine = crate::novag::switch_on(target, &folder.path("out"));
    machine.run_seconds(0.5).unwrap();
    machine
}

/// Keys, and the line that the screen then shows; `~` stands for any character.
const VIDEOPAC_DIALOGUE: &[(&str, &str)] = &[
    ("", "SPACE LISTS KEYS"),
    ("           ", "N NEW GAME"),
    (" ", "SPACE LISTS KEYS"),
    ("U", "      NOT ALLOWED"),
    // Keys that cannot come next are passed over.
    ("TE9K2+E", "      WHITE E2-E█"),
    ("\x08", "      WHITE █"),
    ("E2E4Q\n", "E2-E4 BLACK █"),
    ("NN", "E2-E4 BLACK █"),
    ("L", "E2-E4 LEVEL 2 █"),
    ("97", "E2-E4 LEVEL 7"),
    ("PXC1K\n", "SETUP NOT ALLOWED"),
    ("SH8KB7PD4QD4 \n", "      WHITE █"),
    ("B7B8\n", "      Q R B N █"),
    ("KPN", "B7-B8 DRAW NO MATE"),
    ("U", "      WHITE █"),
    ("B7B8\nQ", "B7-B8 BLACK █"),
    ("M", "B7-B8~~ C1-~~ -~~~~"),
    // N ends the search first.
    ("N", "C1-~~ NEW GAME? █"),
    ("Y", "      WHITE █"),
];

#[test]
fn the_videopac_answers_each_key_on_its_line_of_text() {
    let mut machine = switch_on("videopac");
    for (keys, expected) in VIDEOPAC_DIALOGUE {
        machine.panel_mut().type_text(keys).unwrap();
        machine.run_seconds(0.5 + 0.14 * keys.len() as f64).unwrap();
        let line = machine.panel().screen_text().unwrap()[9].clone();
        let padded = format!("  {expected:20}");
        assert!(
            line.chars().zip(padded.chars()).all(|(seen, wanted)| wanted == '~' || seen == wanted),
            "{keys:?}: {line}"
        );
    }
    machine.panel_mut().type_text("R").unwrap();
    machine.run_seconds(0.5).unwrap();
    let top = machine.panel().screen_text().unwrap().into_iter().take(2).map(|row| row.replace(' ', ""));
    assert_eq!(top.collect::<Vec<_>>(), ["HGFEDCBA", "1RNBKQBNR"]);
}

#[test]
fn the_savant_turns_its_board_and_its_touch_squares_together() {
    let mut machine = switch_on("savant");
    let mut stroke = |name: &str| {
        for down in [true, false] {
            match name.parse::<Square>() {
                Ok(place) => machine.panel_mut().set_square(place as u8, down).unwrap(),
                Err(_) => machine.panel_mut().set_key(name, down).unwrap(),
            }
            machine.run_seconds(0.2).unwrap();
        }
        let lit = machine.panel().lamps().into_iter().filter(|lamp| lamp.light == Light::On);
        (
            machine.panel().screen_text().unwrap(),
            lit.map(|lamp| lamp.name).collect::<Vec<_>>(),
            machine.panel_mut().take_tones().len(),
        )
    };
    let (ranks, lit, _) = stroke("Change Color");
    assert_eq!((&*ranks[7], lit), ("rnbkqbnr", vec!["Black", "Sound", "Your Move"]));
    assert_eq!(ranks.concat().matches('*').count(), 1);

    stroke("Classic Game");
    stroke("Sound");
    stroke("a2");
    let (ranks, lit, tones) = stroke("a3");
    assert_eq!((&*ranks[5], lit, tones), ("p.......", vec!["White", "Player", "Your Move"], 0));
    assert_eq!(stroke("New Game").0[7], "RNBQKBNR");
}

fn start_mame(folder: &Folder, target: &str, media: &[&str]) -> Mame {
    folder.run(&format!("build --target {target} --stand-ins")).exits(0);
    Mame::start(&folder.path("."), &[&[target, "-rompath", "out/mame"], media].concat())
}

struct Videopac;

impl Driver for Videopac {
    fn key(&self, label: &str) -> Option<(String, u32)> {
        let at = "0123456789~~ ?LP+WERTUIOQSDFGHJKAZXCVBM.-*/=YN\x08\n".find(label)?;
        Some((format!(":KEY.{}", at / 8), 1 << (at % 8)))
    }

    fn picture(&self, mame: &Mame) -> Option<Picture> {
        Some(mame.picture())
    }
}

#[test]
#[ignore = "needs MAME"]
fn the_videopac_plays_in_mame() {
    let folder = Folder::with(&[]);
    let mame = start_mame(&folder, "videopac", &["-hashpath", "out/mame/hash", "-cart", "ply8"]);
    play_and_compare(&mut VideopacOperator::new(Box::new(Remote::new(mame, Videopac))));
}

struct Savant;

fn segments(mame: &Mame) -> SavantSegments {
    let rows = mame.eval(
        "local rows = '' for row = 0, 7 do local bits = 0
         for column = 0, 50 do bits = bits | math.min(machine.output:get_value(row .. '.' .. column), 1) << column end
         rows = rows .. string.pack('<I8', bits) end return rows",
    );
    SavantSegments(std::array::from_fn(|row| u64::from_le_bytes(rows.as_chunks().0[row])))
}

impl Driver for Savant {
    fn key(&self, label: &str) -> Option<(String, u32)> {
        let keys = [("Return", 1, 4), ("Set Level", 2, 2), ("New Game", 2, 3), ("Go", 2, 4)];
        keys.iter().find(|key| key.0 == label).map(|(_, row, number)| (format!(":IN.{row}"), 1 << number))
    }

    fn set_square(&mut self, mame: &Mame, square: u8, down: bool) -> Result<(), InputError> {
        // Without Force Sensor, MAME turns each touch into a pulse of its own length.
        mame.set_input(":board:UI", 1, true);
        mame.set_input(&format!(":board:RANK.{}", square / 8 + 1), 1 << (square % 8), down);
        Ok(())
    }

    fn lamps(&self, mame: &Mame) -> Vec<Lamp> {
        segments(mame).indicators()
    }

    fn screen_text(&self, mame: &Mame) -> Option<Vec<String>> {
        Some(segments(mame).board())
    }
}

#[test]
#[ignore = "needs MAME"]
fn the_savant_plays_in_mame() {
    let folder = Folder::with(&[]);
    let mame = start_mame(&folder, "savant", &[]);
    play_and_compare(&mut SavantOperator::new(Box::new(Remote::new(mame, Savant))));
}
