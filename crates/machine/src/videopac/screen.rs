//! A frame of the video chip as pixels, and roughly as text.

use ply8_image::stand_ins::VIDEOPAC_CHARACTERS;

use super::objects::{Colour, PIXELS_PER_CLOCK, WIDTH, rgb};
use super::video::{Band, VISIBLE_LINES};
use crate::{Cell, Picture};

/// Text has a row for each row of the grid, and a column for the width of a character.
const ROW_LINES: usize = 24;
const ROWS: usize = VISIBLE_LINES / ROW_LINES;
const COLUMN_CLOCKS: usize = 8;
const COLUMNS: usize = WIDTH / PIXELS_PER_CLOCK / COLUMN_CLOCKS;

/// Black until the first frame is complete.
fn pixels(frame: &[Band], line: usize) -> [Colour; WIDTH] {
    let band = frame.iter().find(|band| band.lines.contains(&line));
    band.map_or([0; WIDTH], |band| band.registers.draw_line(line))
}

pub fn picture(frame: &[Band]) -> Picture {
    let pixels = (0..VISIBLE_LINES).flat_map(|line| pixels(frame, line)).map(rgb).collect();
    Picture { width: WIDTH, height: VISIBLE_LINES, pixels }
}

pub fn cells(frame: &[Band]) -> Vec<Vec<Cell>> {
    let blank_row = |row: usize| {
        // What is behind the characters is taken from the row's last line, which is least often under one.
        let behind = pixels(frame, (row + 1) * ROW_LINES - 1);
        let paper = |column: usize| rgb(behind[column * COLUMN_CLOCKS * PIXELS_PER_CLOCK]);
        (0..COLUMNS).map(|column| Cell { character: ' ', ink: [0; 3], paper: paper(column) }).collect()
    };
    let mut rows: Vec<Vec<Cell>> = (0..ROWS).map(blank_row).collect();
    for band in frame {
        for character in band.registers.characters().filter(|character| band.lines.contains(&character.y)) {
            let row = rows.get_mut(character.y / ROW_LINES);
            if let Some(cell) = row.and_then(|row| row.get_mut(character.x / COLUMN_CLOCKS)) {
                cell.character = VIDEOPAC_CHARACTERS.chars().nth(character.first_row / 8).unwrap_or(' ');
                cell.ink = rgb(character.colour);
            }
        }
    }
    rows
}

/// Text has no colour to tell the sides by, so on the grid, what has a reddish ink is in small letters.
pub fn text(frame: &[Band]) -> Vec<String> {
    let man = |cell: &Cell| {
        let letter = if cell.character == '●' { 'P' } else { cell.character };
        if cell.ink[1] < cell.ink[0] { letter.to_ascii_lowercase() } else { letter }
    };
    let plain = |(row, cells): (usize, &Vec<Cell>)| {
        cells.iter().map(|cell| if (1..=8).contains(&row) { man(cell) } else { cell.character }).collect()
    };
    cells(frame).iter().enumerate().map(plain).collect()
}
