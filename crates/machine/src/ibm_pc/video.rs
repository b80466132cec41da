//! The MDA's text, and the CGA's text of 80 columns and graphics of four colours.

use crate::glyph::{character_of, glyph};
use crate::rgbi::rgbi;
use crate::sextant::sextant;
use crate::{Cell, FaultKind, Picture};

const ROWS: usize = 25;
const BELL: u8 = 7;
pub(super) const BACKSPACE: u8 = 8;
const TEXT_COLUMNS: usize = 80;
const BLANK: [u8; 2] = [b' ', 0x07];

const COLOUR_TEXT: u8 = 3;
const GRAPHICS: u8 = 4;
const MONOCHROME_TEXT: u8 = 7;
/// Black, and the bright cyan, magenta and white that the BIOS chooses for graphics. No dot is grey until it is shaded.
const PALETTE: [u8; 5] = [0, 11, 13, 15, 7];
const WHITE: u8 = 3;
const GREY: u8 = 4;
const DOTS: (usize, usize) = (320, 200);
const BLACK: [u8; 3] = [0; 3];
const GREEN: [[u8; 3]; 2] = [[0x20, 0xc0, 0x40], [0x90, 0xff, 0x98]];

/// Those of code page 437 beyond ASCII that can be shown. Each is drawn by where it has dots.
const SHAPES: [(u8, char, HasDot); 11] = [
    (0xb0, '░', |dot| (dot.x + 2 * dot.y) % 4 == 0),
    (0xb1, '▒', |dot| (dot.x + dot.y) % 2 == 0),
    (0xb3, '│', |dot| dot.right == 0),
    (0xbf, '┐', |dot| dot.is_on_corner(-1, 1)),
    (0xc0, '└', |dot| dot.is_on_corner(1, -1)),
    (0xc4, '─', |dot| dot.down == 0),
    (0xd9, '┘', |dot| dot.is_on_corner(-1, -1)),
    (0xda, '┌', |dot| dot.is_on_corner(1, 1)),
    (0xdb, '█', |_| true),
    (0xdc, '▄', |dot| dot.down >= 0),
    (0xdf, '▀', |dot| dot.down < 0),
];

type HasDot = fn(Dot) -> bool;

/// A place in a cell, from its top left and from its middle.
#[derive(Clone, Copy)]
struct Dot {
    x: usize,
    y: usize,
    right: isize,
    down: isize,
}

impl Dot {
    /// Whether it is on one of two lines that leave the middle in these directions.
    fn is_on_corner(self, right: isize, down: isize) -> bool {
        self.down == 0 && self.right * right >= 0 || self.right == 0 && self.down * down >= 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Adapter {
    Cga,
    Mda,
}

pub(super) struct Video {
    pub adapter: Adapter,
    pub mode: u8,
    memory: Vec<u8>,
    /// The cell that is printed to next.
    cursor: usize,
}

impl Video {
    pub fn new(adapter: Adapter) -> Self {
        let (mode, size) =
            if adapter == Adapter::Mda { (MONOCHROME_TEXT, 0x1000) } else { (COLOUR_TEXT, 0x4000) };
        Self { adapter, mode, memory: BLANK.repeat(size / 2), cursor: 0 }
    }

    pub fn cell(&mut self, address: u32) -> Option<&mut u8> {
        let start = if self.adapter == Adapter::Mda { 0xb_0000 } else { 0xb_8000 };
        self.memory.get_mut(address.checked_sub(start)? as usize)
    }

    pub fn set_mode(&mut self, mode: u8) -> Result<(), FaultKind> {
        *self = Self::new(self.adapter);
        if (self.adapter, mode) == (Adapter::Cga, GRAPHICS) {
            self.mode = mode;
            self.memory.fill(0);
        }
        if mode == self.mode {
            return Ok(());
        }
        Err(FaultKind::Board(format!("the video mode {mode}, which this adapter lacks or is not emulated")))
    }

    pub fn move_cursor(&mut self, [row, column]: [u8; 2]) {
        self.cursor =
            usize::from(row).min(ROWS - 1) * TEXT_COLUMNS + usize::from(column).min(TEXT_COLUMNS - 1);
    }

    pub fn columns(&self) -> usize {
        if self.mode == GRAPHICS { 40 } else { TEXT_COLUMNS }
    }

    /// As a teletype, in the text modes.
    pub fn print(&mut self, byte: u8) {
        match byte {
            _ if self.mode == GRAPHICS => {}
            b'\r' => self.cursor -= self.cursor % TEXT_COLUMNS,
            b'\n' => self.cursor += TEXT_COLUMNS,
            BELL => {}
            BACKSPACE => self.cursor -= (self.cursor % TEXT_COLUMNS).min(1),
            _ => {
                self.memory[2 * self.cursor] = byte;
                self.cursor += 1;
            }
        }
        if self.cursor >= ROWS * TEXT_COLUMNS {
            self.memory.copy_within(2 * TEXT_COLUMNS..2 * ROWS * TEXT_COLUMNS, 0);
            self.memory.as_chunks_mut().0[(ROWS - 1) * TEXT_COLUMNS..].fill(BLANK);
            self.cursor -= TEXT_COLUMNS;
        }
    }

    pub fn cells(&self) -> Vec<Vec<Cell>> {
        self.cells_of(|x, y| self.pixel(x, y))
    }

    /// A thin outline is lost in coarse blocks, so here the white that black encloses is grey.
    pub fn shaded_cells(&self) -> Vec<Vec<Cell>> {
        if self.mode != GRAPHICS {
            return self.cells();
        }
        let mut dots: Vec<_> = (0..DOTS.0 * DOTS.1).map(|at| self.pixel(at % DOTS.0, at / DOTS.0)).collect();
        shade_enclosed(&mut dots);
        let shaded = self.cells_of(|x, y| dots[y * DOTS.0 + x]);
        let row = |(plain, shaded): (Vec<Cell>, Vec<Cell>)| {
            plain
                .into_iter()
                .zip(shaded)
                .map(|(plain, shaded)| if plain.character.is_ascii_graphic() { plain } else { shaded })
                .collect()
        };
        self.cells().into_iter().zip(shaded).map(row).collect()
    }

    fn cells_of(&self, pixel: impl Fn(usize, usize) -> u8) -> Vec<Vec<Cell>> {
        let cell = |row: usize, column: usize| match self.mode {
            GRAPHICS => read_dots(std::array::from_fn(|y| {
                std::array::from_fn(|x| pixel(8 * column + x, 8 * row + y))
            })),
            _ => self.text_cell(row, column),
        };
        (0..ROWS).map(|row| (0..self.columns()).map(|column| cell(row, column)).collect()).collect()
    }

    /// Of one size for each adapter, whatever the mode.
    pub fn picture(&self) -> Picture {
        if self.mode == GRAPHICS {
            return Picture::draw(640, 400, |x, y| graphics_colour(self.pixel(x / 2, y / 2)));
        }
        let (width, height) = if self.adapter == Adapter::Mda { (9, 14) } else { (8, 16) };
        let cells = self.cells();
        Picture::draw(TEXT_COLUMNS * width, ROWS * height, |x, y| {
            let (cell, x, y) = (cells[y / height][x / width], x % width, y % height);
            let [right, down] = [(x, width), (y, height)].map(|(at, size)| at as isize - size as isize / 2);
            let is_lit = match SHAPES.iter().find(|shape| shape.1 == cell.character) {
                Some((.., has_dot)) => has_dot(Dot { x, y, right, down }),
                None => u16::from(glyph(cell.character as u8)[y * 8 / height]) << x & 0x80 != 0,
            };
            if is_lit { cell.ink } else { cell.paper }
        })
    }

    fn text_cell(&self, row: usize, column: usize) -> Cell {
        let [code, attribute] = self.memory.as_chunks().0[row * TEXT_COLUMNS + column];
        let shape = || SHAPES.iter().find(|shape| shape.0 == code).map_or(' ', |shape| shape.1);
        let (ink, paper) = match (self.adapter, attribute & 0x77) {
            (Adapter::Cga, _) => (rgbi(attribute & 15), rgbi(attribute >> 4 & 7)),
            (Adapter::Mda, 0x00) => (BLACK, BLACK),
            (Adapter::Mda, 0x70) => (BLACK, GREEN[0]),
            (Adapter::Mda, _) => (GREEN[usize::from(attribute >> 3 & 1)], BLACK),
        };
        Cell { character: if code.is_ascii_graphic() { code.into() } else { shape() }, ink, paper }
    }

    /// Even lines come first in memory, and odd ones 8 KB later.
    fn pixel(&self, x: usize, y: usize) -> u8 {
        self.memory[y % 2 * 0x2000 + y / 2 * 80 + x / 4] >> (6 - x % 4 * 2) & 3
    }
}

/// Reads a cell of graphics by its dots. What is no character of the font becomes coarse blocks of its two commonest
/// colours.
fn read_dots(pixels: [[u8; 8]; 8]) -> Cell {
    let cell =
        |character, ink, paper| Cell { character, ink: graphics_colour(ink), paper: graphics_colour(paper) };
    let other_than = |colour| pixels.as_flattened().iter().copied().find(|&pixel| pixel != colour);
    // No glyph has a dot in its last corner.
    let paper = pixels[7][7];
    let Some(ink) = other_than(paper) else { return cell(' ', paper, paper) };
    let dots = pixels.map(|line| line.iter().fold(0, |bits, &pixel| bits << 1 | u8::from(pixel != paper)));
    if let Some(character) = character_of(dots) {
        return cell(character, ink, paper);
    }
    let mut colours = [0, 1, 2, WHITE, GREY];
    colours.sort_by_key(|&colour| pixels.as_flattened().iter().filter(|&&pixel| pixel == colour).count());
    let [.., ink, paper] = colours;
    let is_inked = |block: usize| {
        let lines = pixels[[0..3, 3..5, 5..8][block / 2].clone()].iter();
        let dots = lines.flat_map(|line| &line[block % 2 * 4..][..4]);
        dots.map(|&pixel| i32::from(pixel == ink) - i32::from(pixel == paper)).sum::<i32>() > 0
    };
    cell(sextant((0..6).map(|block| u8::from(is_inked(block)) << block).sum()), ink, paper)
}

/// Turns grey each patch of white that touches no colour but black.
fn shade_enclosed(dots: &mut [u8]) {
    let mut is_reached: Vec<_> = dots.iter().map(|&dot| dot != 0 && dot != WHITE).collect();
    let mut frontier: Vec<_> = (0..dots.len()).filter(|&at| is_reached[at]).collect();
    while let Some(at) = frontier.pop() {
        for next in [at.wrapping_sub(1), at + 1, at.wrapping_sub(DOTS.0), at + DOTS.0] {
            if dots.get(next) == Some(&WHITE) && !std::mem::replace(&mut is_reached[next], true) {
                frontier.push(next);
            }
        }
    }
    dots.iter_mut()
        .zip(is_reached)
        .filter(|(dot, is_reached)| **dot == WHITE && !is_reached)
        .for_each(|(dot, _)| *dot = GREY);
}

fn graphics_colour(pixel: u8) -> [u8; 3] {
    rgbi(PALETTE[usize::from(pixel)])
}
