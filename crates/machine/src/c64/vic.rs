//! The PAL VIC-II in its two high-resolution modes, text and bitmap.
//!
//! A picture is made on demand from the memory and registers of that moment. All that the chip does as time
//! passes is count raster lines, and hold the CPU on the bad lines, where it fetches a row of cells.

use std::sync::LazyLock;

use crate::sextant::sextant;
use crate::{FaultKind, Picture};

const LINE_CYCLES: u64 = 63;
const FRAME_LINES: u64 = 312;
pub(super) const BAD_LINE_CYCLES: u64 = 43;
const COLUMNS: usize = 40;
const ROWS: usize = 25;
const BORDER: usize = 32;

const CONTROL: usize = 0x11;
const RASTER: usize = 0x12;
const SPRITES: usize = 0x15;
const CONTROL_2: usize = 0x16;
const POINTERS: usize = 0x18;
const INTERRUPTS: usize = 0x1a;
const BORDER_COLOUR: usize = 0x20;
const BACKGROUND: usize = 0x21;
const REGISTERS: usize = 0x2f;

const DISPLAY_ON: u8 = 0x10;
const BITMAP: u8 = 0x20;

/// The colours that Philip Timmermann calculated from the chip's signal ("Colodore").
const PALETTE: [u32; 16] = [
    0x000000, 0xffffff, 0x813338, 0x75cec8, 0x8e3c97, 0x56ac4d, 0x2e2c9b, 0xedf171, 0x8e5029, 0x553800,
    0xc46c71, 0x4a4a4a, 0x7b7b7b, 0xa9ff9f, 0x706deb, 0xb2b2b2,
];

static FONT: LazyLock<Vec<u8>> = LazyLock::new(ply8_image::stand_ins::c64_font);
static ASCII: LazyLock<Vec<u8>> = LazyLock::new(ply8_image::stand_ins::ascii_font);

pub(super) fn character_rom(address: usize) -> u8 {
    FONT[address % FONT.len()]
}

pub(super) struct Vic {
    registers: [u8; REGISTERS],
    pub colours: [u8; 1024],
}

struct Cell {
    dots: [u8; 8],
    ink: u8,
    paper: u8,
}

impl Vic {
    /// With the display off.
    pub fn new(noise: &mut fastrand::Rng) -> Self {
        let mut vic = Self { registers: [0; REGISTERS], colours: [0; 1024] };
        noise.fill(&mut vic.registers[BORDER_COLOUR..]);
        noise.fill(&mut vic.colours);
        vic
    }

    pub fn read(&self, register: usize, now: u64) -> Option<u8> {
        let line = now / LINE_CYCLES % FRAME_LINES;
        match register {
            CONTROL => Some(self.registers[CONTROL] & 0x7f | (line >> 1) as u8 & 0x80),
            RASTER => Some(line as u8),
            _ => self.registers.get(register).copied(),
        }
    }

    pub fn write(&mut self, register: usize, value: u8) -> Result<(), FaultKind> {
        let lacking = match register {
            CONTROL if value & 0x40 != 0 => "extended colour mode",
            CONTROL_2 if value & 0x10 != 0 => "multicolour mode",
            SPRITES if value != 0 => "a sprite",
            INTERRUPTS if value != 0 => "a video interrupt",
            REGISTERS.. => "a register of the C128",
            _ => {
                self.registers[register] = value;
                return Ok(());
            }
        };
        Err(super::not_emulated(lacking))
    }

    pub fn is_on(&self) -> bool {
        self.registers[CONTROL] & DISPLAY_ON != 0
    }

    /// The first cycle after `now` at which a bad line starts if the display is on.
    pub fn next_bad_line(&self, now: u64) -> u64 {
        let first = 0x30 + u64::from(self.registers[CONTROL] & 7);
        let line = now / LINE_CYCLES + 1;
        let frame = line - line % FRAME_LINES;
        let row = (line - frame).saturating_sub(first).div_ceil(8);
        LINE_CYCLES * (frame + first + if row < ROWS as u64 { 8 * row } else { FRAME_LINES })
    }

    /// `fetch` reads the 16 KB that the chip sees.
    fn cells(&self, fetch: impl Fn(usize) -> u8) -> Vec<Cell> {
        let pointers = usize::from(self.registers[POINTERS]);
        let glyph_at = |address: usize| std::array::from_fn(|row| fetch(address + row));
        let cell = |index| {
            let code = fetch((pointers >> 4) * 0x400 + index);
            if !self.is_on() {
                Cell { dots: [0; 8], ink: 0, paper: self.registers[BORDER_COLOUR] }
            } else if self.registers[CONTROL] & BITMAP != 0 {
                Cell { dots: glyph_at((pointers & 8) * 0x400 + 8 * index), ink: code >> 4, paper: code }
            } else {
                let dots = glyph_at((pointers & 14) * 0x400 + 8 * usize::from(code));
                Cell { dots, ink: self.colours[index], paper: self.registers[BACKGROUND] }
            }
        };
        (0..COLUMNS * ROWS).map(cell).collect()
    }

    pub fn picture(&self, fetch: impl Fn(usize) -> u8) -> Picture {
        let cells = self.cells(fetch);
        Picture::draw(8 * COLUMNS + 2 * BORDER, 8 * ROWS + 2 * BORDER, |x, y| {
            let (x, y) = (x.wrapping_sub(BORDER), y.wrapping_sub(BORDER));
            let colour = if x < 8 * COLUMNS && y < 8 * ROWS {
                let cell = &cells[y / 8 * COLUMNS + x / 8];
                if cell.dots[y % 8] << (x % 8) >= 0x80 { cell.ink } else { cell.paper }
            } else {
                self.registers[BORDER_COLOUR]
            };
            rgb(colour)
        })
    }

    /// Reads each cell by its dots, in either mode. What is no character of the ROM becomes coarse blocks.
    pub fn text(&self, fetch: impl Fn(usize) -> u8) -> Vec<Vec<crate::Cell>> {
        let character = |cell: &Cell| match (b' '..=b'z')
            .find(|&code| ASCII.as_chunks().0[usize::from(code)] == cell.dots)
        {
            _ if cell.ink % 16 == cell.paper % 16 => ' ',
            Some(code) => char::from(code),
            None => {
                let pair = |row: usize| cell.dots[row] >> 5 & 1 | cell.dots[row] >> 1 & 2;
                sextant(pair(1) | pair(4) << 2 | pair(6) << 4)
            }
        };
        let coloured = |cell: &Cell| crate::Cell {
            character: character(cell),
            ink: rgb(cell.ink),
            paper: rgb(cell.paper),
        };
        self.cells(fetch).chunks(COLUMNS).map(|row| row.iter().map(coloured).collect()).collect()
    }
}

fn rgb(colour: u8) -> [u8; 3] {
    let [_, red, green, blue] = PALETTE[usize::from(colour % 16)].to_be_bytes();
    [red, green, blue]
}
