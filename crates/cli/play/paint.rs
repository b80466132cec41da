//! Pictures of the machines that have no screen of their own, and PNG files.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use ply8_chess::{Color, Position};
use ply8_drive::session::scene::{Chessboard, Content, PAPER_LINES, Scene};
use ply8_machine::{Light, Picture};

use super::men::{self, Point, Shape};
use super::robot::{BEHIND_THE_ELBOW, Sight};
use crate::screen::Rgb;

pub const LED_ON: Rgb = [0xFF, 0x38, 0x28];
pub const LED_OFF: Rgb = [0x5C, 0x30, 0x2C];
pub const CASE: Rgb = [0x26, 0x24, 0x23];
const KEY: Rgb = [0x45, 0x42, 0x40];
const LETTERING: Rgb = [0xDC, 0xD6, 0xC8];
const PHOSPHOR: Rgb = [0x68, 0xE8, 0x80];
pub const WOOD: [Rgb; 2] = [[0xCC, 0xAE, 0x80], [0x98, 0x70, 0x48]];
const GLASS: [Rgb; 2] = [[0xA8, 0xB4, 0x94], [0x86, 0x94, 0x76]];
const IVORY: Rgb = [0xFA, 0xF6, 0xEA];
const EBONY: Rgb = [0x38, 0x36, 0x34];
const OUTLINE: Rgb = [0x0C; 3];

const FONT: (FontWeight, RasterHeight) = (FontWeight::Regular, RasterHeight::Size16);
const LETTER_WIDTH: usize = get_raster_width(FONT.0, FONT.1);
const LETTER_HEIGHT: usize = FONT.1.val();

const SQUARE: usize = 56;
const MARGIN: usize = 48;
const BOARD_END: usize = MARGIN + 8 * SQUARE;
const KEY_HEIGHT: usize = 24;
const NARROWEST_KEY: usize = 140;

pub fn square_colour(board: &Chessboard, row: usize, file: usize) -> Rgb {
    (if board.is_lcd() { GLASS } else { WOOD })[(row + file) % 2]
}

pub fn png(picture: &Picture) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.width as u32, picture.height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::High);
    encoder.write_header()?.write_image_data(picture.pixels.as_flattened())?;
    Ok(file)
}

/// A screen at least 640 pixels wide, and as near to a television's shape as whole pixels come.
pub fn enlarged(screen: Picture) -> Picture {
    let across = 640usize.div_ceil(screen.width);
    let down = ((screen.width * across * 3 / 4 + screen.height / 2) / screen.height).max(1);
    let (width, height) = (screen.width * across, screen.height * down);
    let pixel = |index: usize| screen.pixels[index / width / down * screen.width + index % width / across];
    Picture { width, height, pixels: (0..width * height).map(pixel).collect() }
}

pub fn scene(title: &str, scene: &Scene, position: &Position) -> Picture {
    match scene {
        Scene::Chessboard(board) => chess_computer(title, board, position),
        scene => terminal(&scene.text(position)),
    }
}

fn terminal(lines: &[String]) -> Picture {
    let mut canvas = Canvas::new(84 * LETTER_WIDTH, (PAPER_LINES + 2) * LETTER_HEIGHT, OUTLINE);
    for (row, line) in lines.iter().enumerate() {
        canvas.write((2 * LETTER_WIDTH, (row + 1) * LETTER_HEIGHT), line, PHOSPHOR);
    }
    canvas.0
}

fn chess_computer(title: &str, board: &Chessboard, position: &Position) -> Picture {
    let sight = board.table.as_deref().map(|table| Sight {
        table,
        is_turned: board.is_turned,
        back: BEHIND_THE_ELBOW,
    });
    let (across, down) = sight.as_ref().map_or((8.0, 8.0), Sight::size);
    let (width, height) = (MARGIN + in_pixels(across), MARGIN + in_pixels(down));
    let panel = width + MARGIN / 2;
    let labels = board.keys.iter().map(|label| label.chars().count() + 2);
    let names = board.indicators().map(|lamp| lamp.name.chars().count() + 3);
    let key_width = NARROWEST_KEY.max(labels.chain(names).max().unwrap_or(0) * LETTER_WIDTH);
    let columns = [panel, panel + key_width + 8];
    let mut canvas = Canvas::new(columns[1] + key_width + MARGIN / 2, height + MARGIN + 8, CASE);
    canvas.write((MARGIN, (MARGIN - LETTER_HEIGHT) / 2), title, LETTERING);
    match &sight {
        Some(sight) => canvas.draw_table(sight),
        None => canvas.draw_board(board, position),
    }
    let indicator_rows = board.indicators().count().div_ceil(2);
    for (index, lamp) in board.indicators().enumerate() {
        let (x, y) = (columns[index / indicator_rows], MARGIN + index % indicator_rows * (LETTER_HEIGHT + 2));
        canvas.draw_led((x + 8, y + LETTER_HEIGHT / 2), lamp.light);
        canvas.write((x + 24, y), lamp.name, LETTERING);
    }
    let key_rows = board.keys.len().div_ceil(2);
    let keys_top = height + MARGIN / 2 - key_rows * KEY_HEIGHT;
    for (index, label) in board.keys.iter().enumerate() {
        let (x, y) = (columns[index % 2], keys_top + index / 2 * KEY_HEIGHT);
        canvas.fill((x, y), (key_width, KEY_HEIGHT - 4), KEY);
        canvas.write((x + (key_width - label.chars().count() * LETTER_WIDTH) / 2, y + 2), label, LETTERING);
    }
    canvas.0
}

fn in_pixels(squares: f64) -> usize {
    (squares * SQUARE as f64).round() as usize
}

struct Canvas(Picture);

type Pixel = (usize, usize);

impl Canvas {
    fn new(width: usize, height: usize, colour: Rgb) -> Self {
        Self(Picture { width, height, pixels: vec![colour; width * height] })
    }

    /// Lays `colour` over an area, as thickly at each pixel of it as `cover` says, from 0 to 1.
    fn coat(
        &mut self,
        (left, top): Pixel,
        (width, height): Pixel,
        colour: Rgb,
        cover: impl Fn(Pixel) -> f32,
    ) {
        for y in top..self.0.height.min(top + height) {
            for x in left..self.0.width.min(left + width) {
                let cover = cover((x - left, y - top)).clamp(0.0, 1.0);
                for (old, new) in self.0.pixels[y * self.0.width + x].iter_mut().zip(colour) {
                    *old = (f32::from(*old) * (1.0 - cover) + f32::from(new) * cover).round() as u8;
                }
            }
        }
    }

    fn fill(&mut self, corner: Pixel, size: Pixel, colour: Rgb) {
        self.coat(corner, size, colour, |_| 1.0);
    }

    fn write(&mut self, (left, top): Pixel, text: &str, colour: Rgb) {
        for (column, character) in text.chars().enumerate() {
            let Some(glyph) = get_raster(character, FONT.0, FONT.1) else { continue };
            let cover = |(x, y): Pixel| f32::from(glyph.raster()[y][x]) / 200.0;
            self.coat((left + column * LETTER_WIDTH, top), (glyph.width(), glyph.height()), colour, cover);
        }
    }

    /// `shape` is in hundredths of a square. `spread` moves its edge outwards by some pixels.
    fn draw_shape(&mut self, corner: Pixel, shape: Shape, spread: f32, colour: Rgb) {
        let scale = SQUARE as f32 / 100.0;
        let point = |(x, y): Pixel| -> Point { ((x as f32 + 0.5) / scale, (y as f32 + 0.5) / scale) };
        self.coat(corner, (SQUARE, SQUARE), colour, |pixel| {
            0.5 + spread - shape.distance(point(pixel)) * scale
        });
    }

    fn draw_content(&mut self, corner: Pixel, content: Content) {
        match content {
            Content::Empty => {}
            Content::Mark => self.draw_shape(corner, Shape::Disc((50.0, 50.0), 12.0), 0.0, EBONY),
            Content::Man(side, piece) => {
                for &shape in men::shapes(piece) {
                    self.draw_shape(corner, shape, 0.9, OUTLINE);
                    self.draw_shape(corner, shape, -0.7, if side == Color::White { IVORY } else { EBONY });
                }
            }
        }
    }

    fn draw_board(&mut self, board: &Chessboard, position: &Position) {
        for (row, file) in (0..64).map(|square| (square / 8, square % 8)) {
            let corner = (MARGIN + file * SQUARE, MARGIN + row * SQUARE);
            self.fill(corner, (SQUARE, SQUARE), square_colour(board, row, file));
            self.draw_content(corner, board.content(row, file, position));
        }
        for (index, ((rank, rank_light), (file, file_light))) in board.ranks().zip(board.files()).enumerate()
        {
            let middle = MARGIN + index * SQUARE + SQUARE / 2;
            self.write((MARGIN - 2 * LETTER_WIDTH, middle - LETTER_HEIGHT / 2), &rank.to_string(), LETTERING);
            self.write((middle - LETTER_WIDTH / 2, BOARD_END + 4), &file.to_string(), LETTERING);
            rank_light.into_iter().for_each(|light| self.draw_led((MARGIN / 3, middle), light));
            file_light.into_iter().for_each(|light| self.draw_led((middle, BOARD_END + 34), light));
        }
    }

    fn draw_table(&mut self, sight: &Sight) {
        let corner_of = |(x, y)| (MARGIN + in_pixels(x) - SQUARE / 2, MARGIN + in_pixels(y) - SQUARE / 2);
        sight.places().for_each(|(middle, colour)| self.fill(corner_of(middle), (SQUARE, SQUARE), colour));
        sight.men().for_each(|(middle, man)| self.draw_content(corner_of(middle), man));
        let size = (in_pixels(sight.size().0), in_pixels(sight.size().1));
        let in_squares = |pixels: usize| pixels as f64 / SQUARE as f64;
        for (part, (_, colour)) in sight.arm((0.0, 0.0)).into_iter().enumerate() {
            let distance = |(x, y)| sight.arm((in_squares(x), in_squares(y)))[part].0 as f32;
            self.coat((MARGIN, MARGIN), size, colour, |pixel| 0.5 - distance(pixel) * SQUARE as f32);
        }
        sight.held_man().into_iter().for_each(|(middle, man)| self.draw_content(corner_of(middle), man));
    }

    /// A still picture catches a blinking LED while it is lit.
    fn draw_led(&mut self, (x, y): Pixel, light: Light) {
        const REACH: usize = 12;
        let distance = |(x, y): Pixel| (x as f32 + 0.5 - REACH as f32).hypot(y as f32 + 0.5 - REACH as f32);
        let (corner, size) = ((x - REACH, y - REACH), (2 * REACH, 2 * REACH));
        if light == Light::Off {
            self.coat(corner, size, LED_OFF, |pixel| 5.5 - distance(pixel));
        } else {
            let glow = |distance: f32| (5.5 - distance).max(0.7 * (1.0 - distance / REACH as f32));
            self.coat(corner, size, LED_ON, |pixel| glow(distance(pixel)));
        }
    }
}
