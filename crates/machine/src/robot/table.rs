//! The robot's table as a person sees it.

/// In squares from the shoulder: x runs towards file h, and y towards the player.
pub type Point = (f64, f64);

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The FEN letter of the man at each place: the squares from a1, and then the four columns of the trays from the
    /// left, each from the player's end.
    pub men: [Option<char>; Self::PLACES],
    /// The shoulder, the elbow, the bend after it, and the claw.
    pub joints: [Point; 4],
    /// Of the claw, from 0 on the table to 1.
    pub height: f64,
    pub is_open: bool,
    pub held: Option<char>,
}

impl Table {
    pub const PLACES: usize = 96;
    /// How far from a place's middle the claw can take a man, or set one down.
    pub const GRASP: f64 = 0.2;

    /// The men at the start of a game.
    pub fn starting_men() -> [Option<char>; Self::PLACES] {
        let letters = format!("RNBQKBNRPPPPPPPP{}pppppppprnbqkbnr", " ".repeat(32));
        std::array::from_fn(|place| letters.chars().nth(place).filter(|&letter| letter != ' '))
    }

    pub fn middle(place: usize) -> Point {
        let (high, low) = (place / 8, (place % 8) as f64);
        match high.checked_sub(8) {
            None => (low - 3.5, 9.6 - high as f64),
            Some(column) => ([-5.9, -4.9, 4.9, 5.9][column], 8.6 - low),
        }
    }

    /// The place whose middle is within `reach` of a point.
    pub fn place_near(point: Point, reach: f64) -> Option<usize> {
        (0..Self::PLACES).find(|&place| Self::is_near(place, point, reach))
    }

    pub(super) fn is_near(place: usize, (x, y): Point, reach: f64) -> bool {
        let (middle_x, middle_y) = Self::middle(place);
        let (across, down) = (x - middle_x, y - middle_y);
        across * across + down * down <= reach * reach
    }

    /// Such as `e4`.
    pub fn name(place: usize) -> String {
        match place / 8 {
            rank @ ..8 => format!("{}{}", char::from(b'a' + place as u8 % 8), rank + 1),
            8 | 9 => "the left tray".to_owned(),
            _ => "the right tray".to_owned(),
        }
    }

    pub fn claw(&self) -> Point {
        self.joints[3]
    }

    pub fn place_under_claw(&self) -> Option<usize> {
        Self::place_near(self.claw(), Self::GRASP)
    }
}
