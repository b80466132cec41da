//! Draws the VIC-II's picture a line at a time: graphics in every mode, then sprites, then the border.
//!
//! The counters are those of Christian Bauer's description of the chip, stepped once a line. So a change of a
//! register shows from a line's start, and never from its middle.

use super::vic::*;

pub(super) const FRAME_LINES: usize = 312;
pub(super) const WIDTH: usize = 384;
pub(super) const HEIGHT: usize = 264;
/// The raster line of the picture's first row.
const TOP_LINE: usize = 19;
/// In the picture: where the display begins, and where a sprite with an X of 0 does.
const DISPLAY_LEFT: usize = 32;
const SPRITE_LEFT: usize = 8;
/// A sprite's X goes round after so many dots.
const LINE_DOTS: usize = 504;
const SPRITE_ROWS: u8 = 21;
const SPRITE_POINTERS: usize = 0x3f8;
const BLACK: u8 = 0;

/// The number of each pixel's colour, row by row.
pub(super) type Frame = Vec<u8>;

pub(super) struct Beam {
    pub frame: Frame,
    /// Whether the display was on at the first line that can be a bad one.
    is_on: bool,
    is_in_border: bool,
    /// The first cell of the row, and the line within it. Between rows the chip may be idle.
    first_cell: usize,
    row_line: Option<usize>,
    /// The code and the colour of each cell, from the last bad line.
    cells: [(u8, u8); COLUMNS],
    /// How far each sprite that is being shown has come, in half rows.
    sprites: [Option<u8>; 8],
}

#[derive(Default)]
pub(super) struct Drawn {
    /// Those that the CPU loses.
    pub cycles: u64,
    pub sprite_collisions: u8,
    pub background_collisions: u8,
}

struct Dots {
    colours: [u8; LINE_DOTS],
    /// Where the graphics hide a sprite that is behind them, and collide with any.
    is_foreground: [bool; LINE_DOTS],
}

impl Beam {
    /// At the top of a frame.
    pub fn new() -> Self {
        Self {
            frame: vec![BLACK; WIDTH * HEIGHT],
            is_on: false,
            is_in_border: true,
            first_cell: 0,
            row_line: None,
            cells: [(0, 0); COLUMNS],
            sprites: [None; 8],
        }
    }

    pub fn draw(&mut self, line: usize, vic: &Vic, fetch: Fetch) -> Drawn {
        let mut drawn = Drawn::default();
        if self.begin_line(line, vic, fetch) {
            drawn.cycles = BAD_LINE_CYCLES;
        }
        let mut dots =
            Dots { colours: [vic.registers[BACKGROUNDS]; LINE_DOTS], is_foreground: [false; LINE_DOTS] };
        if !self.is_in_border {
            self.draw_graphics(&mut dots, vic, fetch);
        }
        self.draw_sprites(line, &mut dots, &mut drawn, vic, fetch);
        if (TOP_LINE..TOP_LINE + HEIGHT).contains(&line) {
            let row = &mut self.frame[(line - TOP_LINE) * WIDTH..][..WIDTH];
            row.fill(vic.registers[BORDER_COLOUR]);
            let (left, right) = (DISPLAY_LEFT, DISPLAY_LEFT + 8 * COLUMNS);
            let window =
                if vic.registers[CONTROL_2] & FULL_SIZE != 0 { left..right } else { left + 7..right - 9 };
            if !self.is_in_border {
                row[window.clone()].copy_from_slice(&dots.colours[window]);
            }
        }
        if self.row_line == Some(7) {
            self.first_cell = (self.first_cell + COLUMNS) % 1024;
        }
        self.row_line = self.row_line.map(|line| line + 1).filter(|&line| line < 8);
        drawn
    }

    /// True for a bad line.
    fn begin_line(&mut self, line: usize, vic: &Vic, fetch: Fetch) -> bool {
        let control = vic.registers[CONTROL];
        let (top, bottom) = if control & FULL_SIZE != 0 { (51, 251) } else { (55, 247) };
        match line {
            0 => self.first_cell = 0,
            FIRST_BAD_LINE => self.is_on = vic.is_on(),
            _ if line == top && vic.is_on() => self.is_in_border = false,
            _ if line == bottom => self.is_in_border = true,
            _ => {}
        }
        let may_be_bad = self.is_on && (FIRST_BAD_LINE..FIRST_BAD_LINE + 8 * ROWS).contains(&line);
        let is_bad = may_be_bad && line % 8 == usize::from(control & 7);
        if is_bad {
            self.row_line = Some(0);
            self.cells = std::array::from_fn(|column| {
                let cell = (self.first_cell + column) % 1024;
                (fetch(vic.screen_address() + cell), vic.colours[cell])
            });
        }
        is_bad
    }

    fn draw_graphics(&self, dots: &mut Dots, vic: &Vic, fetch: Fetch) {
        let registers = &vic.registers;
        let is_multicolour = registers[CONTROL_2] & MULTICOLOUR != 0;
        let [is_bitmap, is_extended] = [BITMAP, EXTENDED_COLOUR].map(|mode| registers[CONTROL] & mode != 0);
        let is_invalid = is_extended && (is_bitmap || is_multicolour);
        let left = DISPLAY_LEFT + usize::from(registers[CONTROL_2] & 7);
        for (column, &(code, colour)) in self.cells.iter().enumerate() {
            let (code, colour, address) = match self.row_line {
                Some(line) => {
                    (code, colour, vic.dots_address((self.first_cell + column) % 1024, code) + line)
                }
                None => (0, BLACK, if is_extended { 0x39ff } else { 0x3fff }),
            };
            let (pattern, background) = (fetch(address), |index| registers[BACKGROUNDS + index]);
            let has_pairs = is_multicolour && (is_bitmap || colour & 8 != 0);
            // A single dot counts as the pair 00 or 11.
            let palette = match (has_pairs, is_bitmap) {
                _ if is_invalid => [BLACK; 4],
                (true, true) => [background(0), code >> 4, code, colour],
                (true, false) => [background(0), background(1), background(2), colour & 7],
                (false, _) => {
                    let [paper, ink] = vic.paper_and_ink(code, colour);
                    [paper, paper, ink, ink]
                }
            };
            for dot in 0..8 {
                let pair =
                    if has_pairs { pattern >> (6 - (dot & 6)) & 3 } else { (pattern >> (7 - dot) & 1) * 3 };
                dots.colours[left + 8 * column + dot] = palette[usize::from(pair)];
                dots.is_foreground[left + 8 * column + dot] = pair >= 2;
            }
        }
    }

    fn draw_sprites(&mut self, line: usize, dots: &mut Dots, drawn: &mut Drawn, vic: &Vic, fetch: Fetch) {
        let registers = &vic.registers;
        // The sprites that have a dot at each place. The first of them is in front.
        let mut present = [0u8; LINE_DOTS];
        let mut shown = 0;
        for (sprite, progress) in self.sprites.iter_mut().enumerate() {
            let (bit, has) = (1 << sprite, |register: usize| registers[register] >> sprite & 1 != 0);
            let line_above = (line + FRAME_LINES - 1) % FRAME_LINES;
            let begins = has(SPRITES) && registers[2 * sprite + 1] == line_above as u8;
            let Some(half_rows) = progress.or(begins.then_some(0)) else { continue };
            *progress =
                Some(half_rows + 2 - u8::from(has(SPRITES_TALL))).filter(|&next| next < 2 * SPRITE_ROWS);
            shown += 1;

            let block = usize::from(fetch(vic.screen_address() + SPRITE_POINTERS + sprite));
            let row = 64 * block + 3 * usize::from(half_rows / 2);
            let pattern = u32::from_be_bytes([0, fetch(row), fetch(row + 1), fetch(row + 2)]);
            let x = usize::from(has(SPRITE_X_HIGH)) << 8 | usize::from(registers[2 * sprite]);
            let scale = 1 + usize::from(has(SPRITES_WIDE));
            let shared = &registers[SHARED_SPRITE_COLOURS..];
            let palette = [BLACK, shared[0], registers[SPRITE_COLOURS + sprite], shared[1]];
            for step in (0..24 * scale).filter(|_| x < LINE_DOTS) {
                let (dot, at) = (step / scale, (SPRITE_LEFT + x + step) % LINE_DOTS);
                let pair = match has(SPRITES_MULTICOLOUR) {
                    true => pattern >> (22 - (dot & !1)) & 3,
                    false => (pattern >> (23 - dot) & 1) * 2,
                };
                if pair == 0 {
                    continue;
                }
                if present[at] != 0 {
                    drawn.sprite_collisions |= present[at] | bit;
                } else if !(has(SPRITES_BEHIND) && dots.is_foreground[at]) {
                    dots.colours[at] = palette[pair as usize];
                }
                drawn.background_collisions |= u8::from(dots.is_foreground[at]) * bit;
                present[at] |= bit;
            }
        }
        // The CPU stops three cycles before the first sprite's two.
        drawn.cycles += if shown == 0 { 0 } else { 3 + 2 * shown };
    }
}
