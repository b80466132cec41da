//! What a machine looks like, as the page draws it.

use ply8_drive::session::Frame;
use ply8_drive::session::scene::{Chessboard, Scene};
use ply8_machine::{Light, Picture, Point, Table};
use serde::Serialize;
use serde_bytes::ByteBuf;

use crate::Update;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Sight {
    /// The text is for those who cannot see the picture.
    Screen {
        width: usize,
        height: usize,
        rgba: ByteBuf,
        text: Vec<String>,
    },
    Paper {
        lines: Vec<String>,
    },
    Board {
        lamps: Vec<(&'static str, &'static str)>,
        lcd: Option<String>,
        robot: Option<Robot>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Robot {
    /// The middle of each square and of each place in the trays, with the man who stands there.
    places: Vec<(Point, Option<char>)>,
    joints: [Point; 4],
    height: f64,
    is_open: bool,
    held: Option<char>,
}

/// Passes on only what differs from the last frame.
#[derive(Default)]
pub struct Watcher(Option<Frame>);

impl Watcher {
    pub fn look(&mut self, frame: Frame, update: &mut Update) {
        if self.0.as_ref().is_none_or(|last| last.scene != frame.scene || last.picture != frame.picture) {
            update.sight = Some(Sight::of(&frame));
            self.0 = Some(frame);
        }
    }
}

impl Sight {
    fn of(frame: &Frame) -> Sight {
        match (&frame.scene, &frame.picture) {
            (Scene::Chessboard(board), _) => Sight::of_board(board),
            (Scene::Screen { text, .. }, Some(Picture { width, height, pixels })) => {
                let rgba: Vec<_> =
                    pixels.iter().map(|&[red, green, blue]| [red, green, blue, 0xFF]).collect();
                let rgba = ByteBuf::from(rgba.into_flattened());
                Sight::Screen { width: *width, height: *height, rgba, text: text.clone() }
            }
            (Scene::Screen { text: lines, .. } | Scene::Paper(lines), _) => {
                Sight::Paper { lines: lines.clone() }
            }
        }
    }

    fn of_board(board: &Chessboard) -> Sight {
        let word = |light| match light {
            Light::Off => "off",
            Light::On => "on",
            Light::Blinking => "blinking",
        };
        Sight::Board {
            lamps: board.lamps.iter().map(|lamp| (lamp.name, word(lamp.light))).collect(),
            lcd: board.lcd.as_ref().map(|ranks| ranks.iter().rev().map(String::as_str).collect()),
            robot: board.table.as_deref().map(|&Table { men, joints, height, is_open, held }| {
                let places = (0..Table::PLACES).map(Table::middle).zip(men).collect();
                Robot { places, joints, height, is_open, held }
            }),
        }
    }
}
