//! The Robot Adversary's table from above, with the player at the bottom.

use ply8_drive::session::scene::Content;
use ply8_machine::{Point, Table};

use super::paint::WOOD;
use crate::screen::Rgb;

/// The edges of what is shown, in squares from the shoulder. The elbow swings far behind that.
const LEFT: f64 = -6.5;
const FRONT: f64 = 10.35;
pub const BEHIND_THE_TRAYS: f64 = 0.35;
pub const BEHIND_THE_ELBOW: f64 = -4.4;

const TRAY: [Rgb; 2] = [[0x78, 0x80, 0x78], [0x6A, 0x72, 0x6A]];
const METAL: Rgb = [0x4A, 0x6C, 0x9C];
const CLAW_RAISED: Rgb = [0xF0, 0xC0, 0x40];
const CLAW_LOWERED: Rgb = [0xE0, 0x48, 0x28];
const ARM_RADIUS: f64 = 0.19;

/// A table as it is seen from one side or the other.
pub struct Sight<'a> {
    pub table: &'a Table,
    pub is_turned: bool,
    pub back: f64,
}

impl Sight<'_> {
    /// In squares.
    pub fn size(&self) -> Point {
        (-2.0 * LEFT, FRONT - self.back)
    }

    /// Where a point of the table appears, in squares from the top left corner.
    fn project(&self, (x, y): Point) -> Point {
        if self.is_turned { (-LEFT - x, FRONT - y) } else { (x - LEFT, y - self.back) }
    }

    /// The middle of each square and of each place in the trays, with its colour.
    pub fn places(&self) -> impl Iterator<Item = (Point, Rgb)> {
        (0..Table::PLACES).map(|place| {
            let colours = if place < 64 { WOOD } else { TRAY };
            (self.project(Table::middle(place)), colours[(place / 8 + place + 1) % 2])
        })
    }

    /// The men who stand.
    pub fn men(&self) -> impl Iterator<Item = (Point, Content)> {
        let standing = (0..Table::PLACES).filter_map(|place| Some((place, self.table.men[place]?)));
        standing.map(|(place, letter)| (self.project(Table::middle(place)), Content::lettered(letter)))
    }

    pub fn held_man(&self) -> Option<(Point, Content)> {
        self.table.held.map(|letter| (self.project(self.table.claw()), Content::lettered(letter)))
    }

    /// How far a point is from the edge of the arm, and from that of the claw: negative inside. Each has its colour.
    /// The claw is wider when it is open, and reddens as it goes down.
    pub fn arm(&self, (x, y): Point) -> [(f64, Rgb); 2] {
        let joints = self.table.joints.map(|joint| self.project(joint));
        let to_link = |link: &[Point]| {
            let ((ax, ay), (dx, dy)) =
                ((x - link[0].0, y - link[0].1), (link[1].0 - link[0].0, link[1].1 - link[0].1));
            let along = ((ax * dx + ay * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
            (ax - along * dx).hypot(ay - along * dy)
        };
        let to_arm = joints.windows(2).map(to_link).fold(f64::MAX, f64::min) - ARM_RADIUS;
        let to_claw = (x - joints[3].0).hypot(y - joints[3].1) - if self.table.is_open { 0.55 } else { 0.42 };
        let mix = |part: usize| {
            let (low, high) = (f64::from(CLAW_LOWERED[part]), f64::from(CLAW_RAISED[part]));
            (low + (high - low) * self.table.height) as u8
        };
        [(to_arm, METAL), (to_claw, std::array::from_fn(mix))]
    }
}
