//! Arranges the view in the terminal's rows and columns.

use ply8_chess::{Color, Game, Position};
use ply8_drive::session::scene::{Chessboard, Content, Scene};
use ply8_machine::Light;

use super::command::HELP;
use super::paint::{CASE, LED_OFF, LED_ON, WOOD, square_colour};
use super::robot::{BEHIND_THE_TRAYS, Sight};
use crate::screen::{Rgb, Row, Spot, clock, coloured, cropped, plain, spots};
use crate::terminal::allows_colour;

/// What the window shows.
pub struct View {
    pub title: String,
    pub scene: Scene,
    pub game: Game,
    /// The machine's time.
    pub seconds: f64,
    pub is_paced: bool,
    pub is_thinking: bool,
    pub is_turned: bool,
    pub shows_help: bool,
    pub message: String,
    /// The last line of `debug_print`.
    pub printed: String,
}

const FAINT: Rgb = [0x88; 3];
const GAP: usize = 3;
const RECORD_ROWS: usize = 18;
const BLINK_SECONDS: f64 = 0.25;

/// A title, the scene with the moves or the help beside it, a message, and the line being typed. In a
/// window that is too low, the keys go first, and then rows from the top.
pub fn window(view: &View, line: &str, width: usize, height: usize) -> Vec<Row> {
    let state = if view.is_thinking { "thinking" } else { "your move" };
    let speed = if view.is_paced { "true speed" } else { "flat out" };
    let clock = clock(view.seconds);
    let title =
        [plain(&view.title), spots(&format!("  {clock} {speed}, {state}"), Some(FAINT), None)].concat();

    let mut body = scene(view);
    body.drain(..body.len().saturating_sub(height.saturating_sub(2)));
    let scene_width = widest(&body) + GAP;
    let aside = if view.shows_help {
        help()
    } else {
        record(view, width.saturating_sub(scene_width), RECORD_ROWS.min(height.saturating_sub(3)))
    };
    // Help that has no room beside the scene covers it.
    let column =
        if view.shows_help { scene_width.min(width.saturating_sub(widest(&aside))) } else { scene_width };
    body = beside(body, column, aside);
    body.extend(keys(&view.scene, width).into_iter().take(height.saturating_sub(body.len() + 2)));

    let typed = plain(line);
    let prompt = [&plain("> "), &typed[typed.len().saturating_sub(width.saturating_sub(3))..]].concat();
    let message =
        [plain(&view.message), spots(format!("  {}", view.printed).trim_end(), Some(FAINT), None)].concat();
    cropped([vec![title], body, vec![message, prompt]].concat(), width, height)
}

fn widest(rows: &[Row]) -> usize {
    rows.iter().map(Vec::len).max().unwrap_or(0)
}

fn beside(mut left: Vec<Row>, column: usize, right: Vec<Row>) -> Vec<Row> {
    left.resize(left.len().max(right.len()), Row::new());
    for (row, more) in left.iter_mut().zip(right) {
        row.resize(column, plain(" ")[0]);
        row.extend(more);
    }
    left
}

fn help() -> Vec<Row> {
    let row =
        |(usage, purpose): &(&str, &str)| [plain(&format!(" {usage:15}")), spots(purpose, Some(FAINT), None)];
    HELP.iter().map(|entry| row(entry).concat()).collect()
}

/// The moves, below a small diagram if there is room: a screen's own men lose much as text.
fn record(view: &View, width: usize, height: usize) -> Vec<Row> {
    let square = |row: usize, file: usize| {
        let seen = |index: usize| if view.is_turned { 7 - index } else { index };
        let (character, ink) = figure(Content::of(view.game.position(), seen(row), seen(file)));
        spots(&format!("{character} "), Some(ink), Some(WOOD[(row + file) % 2]))
    };
    let mut rows = Vec::new();
    if matches!(view.scene, Scene::Screen { .. }) && allows_colour() && width >= 16 && height > 9 {
        rows.extend((0..8).map(|row| (0..8).flat_map(|file| square(row, file)).collect()));
        rows.push(Row::new());
    }
    let moves = moves(&view.game, height - rows.len());
    [rows, moves].concat()
}

/// The last `count` full moves.
fn moves(game: &Game, count: usize) -> Vec<Row> {
    let mut lines: Vec<String> = Vec::new();
    for (position, &played) in game.positions().iter().zip(game.moves()).rev().take(count * 2).rev() {
        let (number, san) = (position.move_number(), position.san(played));
        match (position.side_to_move(), lines.last_mut()) {
            (Color::White, _) => lines.push(format!("{number:3}. {san:8}")),
            (Color::Black, Some(line)) => *line += &san,
            (Color::Black, None) => lines.push(format!("{number:3}. {:8}{san}", "...")),
        }
    }
    lines[lines.len().saturating_sub(count)..].iter().map(|line| plain(line)).collect()
}

fn scene(view: &View) -> Vec<Row> {
    match &view.scene {
        Scene::Screen { cells, .. } if allows_colour() => coloured(cells),
        Scene::Chessboard(board @ Chessboard { table: Some(table), .. }) if allows_colour() => {
            let lit = board.indicators().filter(|lamp| lamp.light != Light::Off);
            let lamps = lit.map(|lamp| [spots("● ", Some(LED_ON), None), plain(lamp.name)].concat());
            let mut rows = robot_table(&Sight { table, is_turned: board.is_turned, back: BEHIND_THE_TRAYS });
            let mut lamps = lamps.collect::<Vec<_>>().join(&plain(" ")[..]);
            lamps.truncate(widest(&rows));
            rows.push(lamps);
            rows
        }
        Scene::Chessboard(board) if allows_colour() => {
            let blink_is_lit = ((view.seconds / BLINK_SECONDS) as u64).is_multiple_of(2);
            chess_computer(board, view.game.position(), blink_is_lit)
        }
        scene => scene.text(view.game.position()).iter().map(|line| plain(line)).collect(),
    }
}

/// Squares are two rows high, so half blocks draw the borders between the rows that have the men.
fn chess_computer(board: &Chessboard, position: &Position, blink_is_lit: bool) -> Vec<Row> {
    let led = |light: Option<Light>| match light {
        None => plain(" "),
        Some(light) if light == Light::On || light == Light::Blinking && blink_is_lit => {
            spots("●", Some(LED_ON), None)
        }
        Some(_) => spots("·", Some(LED_OFF), None),
    };
    let colour = |row: usize, file: usize| (row < 8).then(|| square_colour(board, row, file));
    let border = |row: usize| {
        let halves = (0..8).flat_map(|file| match row.checked_sub(1) {
            None => spots("▄▄▄▄▄", colour(row, file), None),
            Some(above) => spots("▀▀▀▀▀", colour(above, file), colour(row, file)),
        });
        plain("    ").into_iter().chain(halves).collect()
    };
    let mut rows: Vec<Row> = vec![border(0)];
    for (row, (label, light)) in board.ranks().enumerate() {
        let squares = (0..8).flat_map(|file| {
            let (character, ink) = figure(board.content(row, file, position));
            spots(&format!("  {character}  "), Some(ink), colour(row, file))
        });
        rows.push([led(light), plain(&format!(" {label} ")), squares.collect()].concat());
        rows.push(border(row + 1));
    }
    let files =
        board.files().flat_map(|(label, light)| [plain(&format!(" {label} ")), led(light), plain(" ")]);
    rows.push(plain("    ").into_iter().chain(files.flatten()).collect());

    let lamps = board.indicators().map(|lamp| [led(Some(lamp.light)), plain(" "), plain(lamp.name)].concat());
    beside(rows, 46, lamps.collect())
}

/// A square is four by four half blocks. A man hides those of his cell, and the arm hides him.
fn robot_table(sight: &Sight) -> Vec<Row> {
    const BLOCKS: f64 = 4.0;
    let places: Vec<_> = sight.places().collect();
    let point = |column: usize, half: usize| ((column as f64 + 0.5) / BLOCKS, (half as f64 + 0.5) / BLOCKS);
    let arm =
        |point| sight.arm(point).into_iter().rfind(|&(distance, _)| distance < 0.0).map(|(_, colour)| colour);
    let colour = |(x, y): (f64, f64)| {
        let is_under = |((middle_x, middle_y), _): &&((f64, f64), Rgb)| {
            (x - middle_x).abs().max((y - middle_y).abs()) < 0.5
        };
        arm((x, y)).or(places.iter().find(is_under).map(|&(_, colour)| colour)).unwrap_or(CASE)
    };
    let spot = |column, row: usize| {
        let [ink, paper] = [0, 1].map(|half| Some(colour(point(column, 2 * row + half))));
        Spot { character: '▀', ink, paper }
    };
    let (width, height) =
        ((sight.size().0 * BLOCKS).round() as usize, (sight.size().1 * BLOCKS / 2.0).round() as usize);
    let mut rows: Vec<Row> =
        (0..height).map(|row| (0..width).map(|column| spot(column, row)).collect()).collect();
    for ((x, y), man) in sight.men().filter(|&(middle, _)| arm(middle).is_none()).chain(sight.held_man()) {
        let (character, ink) = figure(man);
        let cells = rows.get_mut((y * BLOCKS / 2.0) as usize);
        if let Some(spot) = cells.and_then(|row| row.get_mut((x * BLOCKS - 0.5) as usize)) {
            *spot = Spot { character, ink: Some(ink), paper: Some(colour((x, y))) };
        }
    }
    rows
}

/// The keys of a board, by the first of their labels.
fn keys(scene: &Scene, width: usize) -> Vec<Row> {
    let Scene::Chessboard(board) = scene else { return Vec::new() };
    let mut rows: Vec<Row> = Vec::new();
    for key in &board.keys {
        let key = spots(&format!("[{}]", key.split(" / ").next().unwrap_or(key)), Some(FAINT), None);
        match rows.last_mut().filter(|row| row.len() + key.len() <= width) {
            Some(row) => row.extend(key),
            None => rows.push(key),
        }
    }
    rows
}

fn figure(content: Content) -> (char, Rgb) {
    /// In the order of `Piece`.
    const FIGURES: [char; 6] = ['♟', '♞', '♝', '♜', '♛', '♚'];
    match content {
        Content::Empty => (' ', [0; 3]),
        Content::Mark => ('▪', [0; 3]),
        Content::Man(side, piece) => (FIGURES[piece as usize], [[0xFF; 3], [0; 3]][side as usize]),
    }
}
