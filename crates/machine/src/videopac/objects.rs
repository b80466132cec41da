//! What the video chip's registers put on a line: back to front, the background, the grid, the
//! characters and the sprites. X is in chip clocks and Y in lines.

use std::ops::{Index, Range};
use std::sync::LazyLock;

use ply8_image::stand_ins::videopac_font;

static CHARACTER_SET: LazyLock<Vec<u8>> = LazyLock::new(videopac_font);
const CHARACTER_SET_SIZE: usize = 512;

pub const CONTROL: u8 = 0xA0;
pub const GRID_ON: u8 = 0x08;
pub const OBJECTS_ON: u8 = 0x20;
const GRID_DOTS: u8 = 0x40;
const GRID_BOXES: u8 = 0x80;

const SPRITE_SHAPES: u8 = 0x80;
const COLOURS: u8 = 0xA3;
const HORIZONTAL_SEGMENTS: u8 = 0xC0;
const BOTTOM_SEGMENTS: u8 = 0xD0;
const VERTICAL_SEGMENTS: u8 = 0xE0;

const OBJECT_LEFT: usize = 5;
const GRID_LEFT: usize = 13;
const GRID_TOP: usize = 24;
const CELL_WIDTH: usize = 16;
const CELL_HEIGHT: usize = 24;

/// A sprite can be shifted by half a clock, so a clock is two pixels.
pub const PIXELS_PER_CLOCK: usize = 2;
pub const WIDTH: usize = 180 * PIXELS_PER_CLOCK;

/// Bit 0 is red, 1 green, 2 blue and 3 bright.
pub type Colour = u8;
const BRIGHT: Colour = 8;

pub fn rgb(colour: Colour) -> [u8; 3] {
    let base = if colour & BRIGHT == 0 { 0 } else { 0x49 };
    [1, 2, 4].map(|gun| if colour & gun == 0 { base } else { base + 0xB6 })
}

#[derive(Clone)]
pub struct Registers(pub [u8; 256]);

impl Index<u8> for Registers {
    type Output = u8;

    fn index(&self, address: u8) -> &u8 {
        &self.0[usize::from(address)]
    }
}

/// A single character, or one of a quad's four.
#[derive(Clone, Copy)]
pub struct Character {
    pub x: usize,
    pub y: usize,
    rows: usize,
    /// Where its top row is in the character set.
    pub first_row: usize,
    pub colour: Colour,
}

impl Character {
    pub fn lines(&self) -> Range<usize> {
        self.y..self.y + 2 * self.rows
    }
}

impl Registers {
    /// Those that are on show; none while objects are switched off.
    pub fn characters(&self) -> impl Iterator<Item = Character> {
        let singles = (0x10..0x40).step_by(4).map(|at| self.character(at, at, at));
        let quads = (0x40..0x80).step_by(4).map(|at| self.character(at, at & 0xF0, at | 0x0C));
        singles.chain(quads).take(if self[CONTROL] & OBJECTS_ON == 0 { 0 } else { usize::MAX })
    }

    /// The character at `own`, in a group that is placed by its `first` and as high as its `last`.
    fn character(&self, own: u8, first: u8, last: u8) -> Character {
        let y = usize::from(self[first] & !1);
        let first_row = |at: u8| {
            (usize::from(u16::from_le_bytes([self[at + 2], self[at + 3]])) + y / 2) % CHARACTER_SET_SIZE
        };
        Character {
            x: OBJECT_LEFT + usize::from(self[first + 1]) + usize::from(own - first) * 4,
            y,
            rows: 8 - (first_row(last) + 1) % 8,
            first_row: first_row(own),
            colour: self[own + 3] >> 1 & 7 | BRIGHT,
        }
    }

    /// One of `lines` on which the boxes of two characters meet, which upsets a real chip.
    pub fn overlap_in(&self, lines: &Range<usize>) -> Option<usize> {
        let shown: Vec<_> = self
            .characters()
            .map(|character| (character.x, intersection(&character.lines(), lines)))
            .filter(|(_, lines)| !lines.is_empty())
            .collect();
        shown.iter().enumerate().find_map(|(index, (x, lines))| {
            let mut near = shown[..index].iter().filter(|(other_x, _)| x.abs_diff(*other_x) < 8);
            near.find_map(|(_, other_lines)| intersection(lines, other_lines).next())
        })
    }

    pub fn draw_line(&self, line: usize) -> [Colour; WIDTH] {
        let mut pixels = Line([red_first(self[COLOURS] >> 3); WIDTH]);
        if self[CONTROL] & GRID_ON != 0 && line >= GRID_TOP {
            self.draw_grid(line - GRID_TOP, &mut pixels);
        }
        for character in self.characters().filter(|character| character.lines().contains(&line)) {
            let dots = CHARACTER_SET[(character.first_row + (line - character.y) / 2) % CHARACTER_SET_SIZE];
            pixels.draw_dots(character.x * PIXELS_PER_CLOCK, 1, dots.reverse_bits(), character.colour);
        }
        if self[CONTROL] & OBJECTS_ON != 0 {
            (0..4).rev().for_each(|sprite| self.draw_sprite(sprite, line, &mut pixels));
        }
        pixels.0
    }

    fn draw_grid(&self, line: usize, pixels: &mut Line) {
        let colour = red_first(self[COLOURS]) | self[COLOURS] >> 3 & BRIGHT;
        let (row, on_edge) = (line / CELL_HEIGHT, line % CELL_HEIGHT < 3);
        for column in 0..10 {
            let vertical = row < 8 && self[VERTICAL_SEGMENTS + column] >> row & 1 != 0;
            let horizontal = [self[HORIZONTAL_SEGMENTS + column], self[BOTTOM_SEGMENTS + column] & 1];
            let clocks = if on_edge && column < 9 && u16::from_le_bytes(horizontal) >> row & 1 != 0 {
                CELL_WIDTH + 2
            } else if vertical && self[CONTROL] & GRID_BOXES != 0 {
                CELL_WIDTH
            } else if vertical || on_edge && row <= 8 && self[CONTROL] & GRID_DOTS != 0 {
                2
            } else {
                continue;
            };
            pixels.fill((GRID_LEFT + usize::from(column) * CELL_WIDTH) * PIXELS_PER_CLOCK, clocks, colour);
        }
    }

    fn draw_sprite(&self, sprite: u8, line: usize, pixels: &mut Line) {
        let [y, x, attribute] = [0, 1, 2].map(|field| usize::from(self[sprite * 4 + field]));
        let scale = if attribute & 4 == 0 { 1 } else { 2 };
        let Some(row @ 0..8) = line.checked_sub(y).map(|down| down / (2 * scale)) else { return };
        let shifted = (attribute & 1 != 0) != (attribute & 2 != 0 && row % 2 == 0);
        let left = (OBJECT_LEFT + x) * PIXELS_PER_CLOCK + usize::from(shifted) * scale;
        let dots = self[SPRITE_SHAPES + sprite * 8 + row as u8];
        pixels.draw_dots(left, scale, dots, (attribute >> 3 & 7) as Colour | BRIGHT);
    }
}

struct Line([Colour; WIDTH]);

impl Line {
    fn fill(&mut self, left: usize, clocks: usize, colour: Colour) {
        self.0.iter_mut().skip(left).take(clocks * PIXELS_PER_CLOCK).for_each(|pixel| *pixel = colour);
    }

    /// Bit 0 of `dots` is the leftmost.
    fn draw_dots(&mut self, left: usize, dot_clocks: usize, dots: u8, colour: Colour) {
        for dot in (0..8).filter(|dot| dots >> dot & 1 != 0) {
            self.fill(left + dot * dot_clocks * PIXELS_PER_CLOCK, dot_clocks, colour);
        }
    }
}

/// The grid's and the background's colours have blue in the lowest bit.
fn red_first(bits: u8) -> Colour {
    bits.reverse_bits() >> 5
}

fn intersection(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}
