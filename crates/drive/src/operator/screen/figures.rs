//! Tells the men on a screen by what they looked like in the starting position.

use std::collections::HashMap;

use cozy_chess::{Color, Piece, Square};
use ply8_machine::Picture;
use ply8_target::ScreenLayout;

use crate::operator::on_screen;

type Man = Option<(Color, Piece)>;

/// What stands on a square, by rows: its pixels of the layout's ink, or else all but those of the colour in its corner.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Figure(Vec<Vec<Option<[u8; 3]>>>);

impl Figure {
    pub fn on(layout: &ScreenLayout, picture: &Picture, square: Square, is_turned: bool) -> Self {
        let (column, row) = on_screen(square, is_turned);
        let [width, height, margin] = [layout.square.0, layout.square.1, layout.margin].map(usize::from);
        let left = usize::from(layout.corner.0) + column * width;
        let top = usize::from(layout.corner.1) + row * height;
        let row = |y: usize| &picture.pixels[(top + y) * picture.width + left..][margin..width - margin];
        let ground = row(0)[0];
        let is_figure = |pixel: &[u8; 3]| layout.ink.map_or(*pixel != ground, |ink| *pixel == ink);
        Self(
            (0..height)
                .map(|y| row(y).iter().map(|&pixel| Some(pixel).filter(is_figure)).collect())
                .collect(),
        )
    }

    /// Where each row begins, with its colour there, and ends.
    fn outline(&self) -> impl Iterator<Item = Option<((usize, [u8; 3]), usize)>> {
        self.0.iter().map(|row| {
            let first = row.iter().enumerate().find_map(|(x, pixel)| Some((x, (*pixel)?)));
            first.zip(row.iter().rposition(Option::is_some))
        })
    }
}

#[derive(Default)]
pub(super) struct Figures(HashMap<Figure, Man>);

impl Figures {
    /// False if another man looks the same.
    pub fn learn(&mut self, figure: Figure, man: Man) -> bool {
        *self.0.entry(figure).or_insert(man) == man
    }

    /// In black and white, a man looks different on the two colours of square, and the starting position has only one
    /// king and one queen on each. The other side's is the one with the same outline.
    pub fn recognise(&self, figure: &Figure) -> Option<Man> {
        if let Some(&man) = self.0.get(figure) {
            return Some(man);
        }
        let alike = self.0.iter().filter(|(known, _)| known.outline().eq(figure.outline()));
        match alike.map(|(_, &man)| man).collect::<Vec<_>>()[..] {
            [Some((side, piece @ (Piece::King | Piece::Queen)))] => Some(Some((!side, piece))),
            _ => None,
        }
    }
}
