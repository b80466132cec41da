//! Each shipped image plays in MAME, through its sensors and LEDs alone.

use ply8_drive::operator::{Operator, SensoryOperator};
use ply8_machine::{InputError, Lamp, Light};

use crate::mame::{Driver, Mame, Remote, play_ten_moves};

/// MAME's names for a board's LEDs and keys.
struct Layout {
    /// Rows of an output's name, less its column, and the lamps in that row.
    lamps: &'static [(&'static str, &'static [&'static str])],
    /// A label, the number of its input port, and its mask.
    keys: &'static [(&'static str, u8, u32)],
}

const MICRO_CHESS: Layout = Layout {
    lamps: &[
        ("0", &["a", "b", "c", "d", "e", "f"]),
        ("1", &["2", "1", "Set Up", "Verify", "g", "h"]),
        ("2", &["8", "7", "6", "5", "4", "3"]),
        ("3", &["White"]),
        ("5", &["Black"]),
    ],
    keys: &[("Level", 0, 0x01), ("Go", 0, 0x08), ("New Game", 0, 0x80)],
};

const CONSTELLATION: Layout = Layout {
    lamps: &[
        ("0", &["Error", "Verify", "Set Up", "Check", "Mate", "Draw", "Black", "White"]),
        ("1", &["8", "7", "6", "5", "4", "3", "2", "1"]),
        ("2", &["a", "b", "c", "d", "e", "f", "g", "h"]),
    ],
    keys: &[("Level", 6, 2), ("Go", 7, 1), ("New Game", 0, 1)],
};

impl Driver for Layout {
    fn key(&self, label: &str) -> Option<(String, u32)> {
        self.keys.iter().find(|key| key.0 == label).map(|&(_, port, mask)| (format!(":IN.{port}"), mask))
    }

    fn set_square(&mut self, mame: &Mame, square: u8, down: bool) -> Result<(), InputError> {
        mame.set_input(&format!(":board:RANK.{}", square / 8 + 1), 1 << (square % 8), down);
        Ok(())
    }

    fn lamps(&self, mame: &Mame) -> Vec<Lamp> {
        let mut outputs = Vec::new();
        for &(row, names) in self.lamps {
            // An LED with a row to itself is read from the output for any of that row.
            let output =
                |column| if names.len() == 1 { format!("{row}.a") } else { format!("{row}.{column}") };
            outputs.extend(names.iter().enumerate().map(|(column, &name)| (output(column), name)));
        }
        let reads: Vec<_> =
            outputs.iter().map(|(output, _)| format!("machine.output:get_value('{output}')")).collect();
        let levels = mame.eval(&format!("return string.char({})", reads.join(",")));
        let light = |level| if level == 0 { Light::Off } else { Light::On };
        outputs.iter().zip(levels).map(|(&(_, name), level)| Lamp { name, light: light(level) }).collect()
    }
}

fn play(target: &str, machine: &str, layout: Layout) {
    let folder = super::build(target);
    let mame = Mame::start(&folder.path("."), &[machine, "-rompath", "mame"]);
    // With Force Sensor held, a square is down just as long as it is pressed.
    mame.set_input(":board:UI", 1, true);
    let mut operator = SensoryOperator::new(Box::new(Remote::new(mame, layout)), |_| None);
    play_ten_moves(&mut operator);
    operator.new_game().unwrap();
}

#[test]
#[ignore = "needs MAME"]
fn the_micro_chess_plays() {
    play("microchess", "nmicro", MICRO_CHESS);
}

#[test]
#[ignore = "needs MAME"]
fn the_constellation_plays() {
    play("constellation", "const", CONSTELLATION);
}

#[test]
#[ignore = "needs MAME"]
fn the_super_constellation_plays() {
    play("super-constellation", "supercon", CONSTELLATION);
}

#[test]
#[ignore = "needs MAME"]
fn the_super_sensor_iv_plays() {
    play("super-sensor-iv", "ssensor4", CONSTELLATION);
}
