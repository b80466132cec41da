//! The descriptor that each board has in its module.

use ply8_target::{FrontEnd, ScreenLayout, Target};

use crate::{BOARDS, BootError, Machine, Setup};

pub struct Board {
    /// As `target.toml` writes it.
    pub name: &'static str,
    pub panel: PanelKind,
    /// What a target has that names no `front_end`, and no `[[screen]]`.
    pub(crate) front_end: FrontEnd,
    pub(crate) screens: &'static [ScreenLayout],
    /// Switches it on, with the files of the setup in its sockets or drive.
    pub boot: fn(&Setup) -> Result<Box<dyn Machine>, BootError>,
}

/// What there is to look at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PanelKind {
    Terminal,
    Screen,
    /// Squares to press, with keys and lamps.
    Chessboard,
}

impl Board {
    pub fn named(name: &str) -> Result<&'static Self, BootError> {
        BOARDS.iter().find(|board| board.name == name).ok_or_else(|| BootError::UnknownBoard(name.to_owned()))
    }

    pub fn front_end(&self, target: &Target) -> FrontEnd {
        target.front_end.unwrap_or(self.front_end)
    }

    pub fn screens<'a>(&self, target: &'a Target) -> &'a [ScreenLayout] {
        if target.screens.is_empty() { self.screens } else { &target.screens }
    }
}
