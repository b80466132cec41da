//! Drawings of the chess men, as shapes in a square of 100 by 100, from back to front.

use ply8_chess::Piece;

use self::Shape::{Disc, Polygon};

pub type Point = (f32, f32);

#[derive(Clone, Copy)]
pub enum Shape {
    Disc(Point, f32),
    Polygon(&'static [(u8, u8)]),
}

const FOOT: Shape = Polygon(&[(24, 87), (26, 77), (74, 77), (76, 87)]);

#[rustfmt::skip]
pub fn shapes(piece: Piece) -> &'static [Shape] {
    match piece {
        Piece::Pawn => &[
            Polygon(&[(44, 48), (56, 48), (59, 66), (69, 79), (70, 87), (30, 87), (31, 79), (41, 66)]),
            Polygon(&[(37, 53), (39, 45), (61, 45), (63, 53)]),
            Disc((50.0, 34.0), 12.0),
        ],
        Piece::Knight => &[
            Polygon(&[
                (32, 78), (36, 64), (49, 53), (48, 46), (38, 51), (29, 58), (21, 54), (19, 47), (30, 32),
                (37, 24), (37, 13), (47, 20), (58, 22), (68, 31), (74, 48), (73, 78),
            ]),
            Disc((39.0, 34.0), 1.5),
            FOOT,
        ],
        Piece::Bishop => &[
            Polygon(&[(42, 62), (58, 62), (64, 78), (36, 78)]),
            Polygon(&[
                (50, 20), (57, 27), (49, 43), (53, 45), (61, 31), (66, 42), (65, 52), (60, 60), (40, 60),
                (35, 52), (34, 42), (40, 30),
            ]),
            Polygon(&[(36, 59), (64, 59), (64, 66), (36, 66)]),
            Disc((50.0, 17.0), 5.0),
            FOOT,
        ],
        Piece::Rook => &[
            Polygon(&[(37, 38), (63, 38), (67, 78), (33, 78)]),
            Polygon(&[
                (28, 19), (38, 19), (38, 27), (45, 27), (45, 19), (55, 19), (55, 27), (62, 27), (62, 19),
                (72, 19), (72, 35), (66, 41), (34, 41), (28, 35),
            ]),
            FOOT,
        ],
        Piece::Queen => &[
            Polygon(&[
                (30, 78), (16, 32), (34, 54), (32, 22), (44, 51), (50, 17), (56, 51), (68, 22), (66, 54),
                (84, 32), (70, 78),
            ]),
            Disc((16.0, 31.0), 4.5), Disc((32.0, 21.0), 4.5), Disc((50.0, 16.0), 4.5),
            Disc((68.0, 21.0), 4.5), Disc((84.0, 31.0), 4.5),
            FOOT,
        ],
        Piece::King => &[
            Polygon(&[
                (46, 9), (54, 9), (54, 16), (61, 16), (61, 24), (54, 24), (54, 38), (46, 38), (46, 24),
                (39, 24), (39, 16), (46, 16),
            ]),
            Polygon(&[
                (32, 78), (20, 57), (19, 47), (25, 39), (35, 38), (50, 47), (65, 38), (75, 39), (81, 47),
                (80, 57), (68, 78),
            ]),
            Polygon(&[(50, 32), (58, 37), (59, 46), (50, 68), (41, 46), (42, 37)]),
            FOOT,
        ],
    }
}

impl Shape {
    /// How far a point is from the edge: negative inside.
    pub fn distance(self, (x, y): Point) -> f32 {
        let corners = match self {
            Disc((centre_x, centre_y), radius) => return (x - centre_x).hypot(y - centre_y) - radius,
            Polygon(corners) => corners.iter().map(|&(cx, cy)| (f32::from(cx) - x, f32::from(cy) - y)),
        };
        let (mut nearest, mut is_inside) = (f32::MAX, false);
        for ((ax, ay), (bx, by)) in corners.clone().zip(corners.cycle().skip(1)) {
            let (dx, dy) = (bx - ax, by - ay);
            let along = (-(ax * dx + ay * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
            nearest = nearest.min((ax + along * dx).hypot(ay + along * dy));
            is_inside ^= (ay > 0.0) != (by > 0.0) && ax - ay / dy * dx > 0.0;
        }
        if is_inside { -nearest } else { nearest }
    }
}
