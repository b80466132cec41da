//! Our own character ROM, and the reading of a screen by it.

use std::sync::LazyLock;

use crate::Cell;
use crate::glyph::character_of;
use crate::sextant::sextant;

static FONT: LazyLock<Vec<u8>> = LazyLock::new(ply8_image::stand_ins::c64_font);

pub(crate) fn character_rom(address: usize) -> u8 {
    FONT[address % FONT.len()]
}

/// What is no character of the ROM, plain or reversed, becomes coarse blocks.
pub(crate) fn read(dots: [u8; 8], ink: [u8; 3], paper: [u8; 3]) -> Cell {
    if ink == paper {
        return Cell { character: ' ', ink, paper };
    }
    if let Some(character) = character_of(dots) {
        return Cell { character, ink, paper };
    }
    if let Some(character) = character_of(dots.map(|row| !row)).filter(|&character| character != ' ') {
        return Cell { character, ink: paper, paper: ink };
    }
    let pair = |row: usize| dots[row] >> 5 & 1 | dots[row] >> 1 & 2;
    Cell { character: sextant(pair(1) | pair(4) << 2 | pair(6) << 4), ink, paper }
}
