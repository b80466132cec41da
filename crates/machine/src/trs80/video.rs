//! The TRS-80's screen: 64 by 16 cells, each a character or two by three blocks.

use std::sync::LazyLock;

use crate::Picture;
use crate::sextant::sextant;

pub(super) const SIZE: usize = COLUMNS * ROWS;
const COLUMNS: usize = 64;
const ROWS: usize = 16;
const CELL_WIDTH: usize = 6;
const CELL_HEIGHT: usize = 12;
const BLOCKS: u8 = 0x80;
const LIT: [u8; 3] = [0xe6, 0xee, 0xff];
const DARK: [u8; 3] = [0x0c, 0x0e, 0x12];

static FONT: LazyLock<Vec<u8>> = LazyLock::new(ply8_image::stand_ins::trs80_font);

/// A stock Model I has no chip for bit 6, and makes it up from bits 5 and 7.
pub(super) fn as_stored(byte: u8) -> u8 {
    byte & !0x40 | if byte & 0xa0 == 0 { 0x40 } else { 0 }
}

/// Whether every model shows `byte` alike.
pub(super) fn is_portable(byte: u8) -> bool {
    matches!(byte, b' '..=b'Z' | b'_' | 0x80..=0xbf)
}

pub(super) fn text(cells: &[u8; SIZE]) -> Vec<String> {
    let character = |&cell: &u8| if cell >= BLOCKS { sextant(cell) } else { char::from(cell) };
    cells.chunks(COLUMNS).map(|row| row.iter().map(character).collect()).collect()
}

pub(super) fn picture(cells: &[u8; SIZE]) -> Picture {
    Picture::draw(COLUMNS * CELL_WIDTH, ROWS * CELL_HEIGHT, |x, y| {
        let cell = cells[y / CELL_HEIGHT * COLUMNS + x / CELL_WIDTH];
        let (x, y) = (x % CELL_WIDTH, y % CELL_HEIGHT);
        let dots = if cell >= BLOCKS {
            cell >> (y / 4 * 2 + x / 3)
        } else {
            FONT[usize::from(cell) * 8..][..8]
                .get(y.wrapping_sub(1))
                .map_or(0, |row| row >> (CELL_WIDTH - 1 - x))
        };
        if dots & 1 == 1 { LIT } else { DARK }
    })
}
